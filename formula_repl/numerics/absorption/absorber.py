"""Take fixed effects out of columns, in two passes over the rows.

The first pass sums each column within each level. The effects are then solved for from those
sums alone: the largest exactly, and the others from its Schur complement. The second pass
subtracts them. No step alternates over the rows, so a poorly connected panel costs little more.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from formula_repl.numerics.absorption.complement import Complement
from formula_repl.numerics.absorption.effects import Effect
from formula_repl.numerics.absorption.regression import dot, spread_norms
from formula_repl.numerics.absorption.strands import Strand, strands_of
from formula_repl.numerics.arrays import Floats


class Within(NamedTuple):
    """What the effects leave of some columns. Here each column is a row of `columns`.

    `norms` are their weighted sizes about their `means` before, to judge collinearity by.
    `multipliers` are those of the strands, with a column for each of `columns`.
    """

    columns: Floats
    norms: Floats
    means: Floats
    multipliers: list[Floats]


class Absorber:
    def __init__(self, effects: Sequence[Effect], weights: Floats | None = None) -> None:
        self._effects, self._weights = effects, weights
        by_size = sorted(effects, key=lambda effect: -effect.parameter_count)
        largest, *others = [strands_of(effect, weights) for effect in by_size] or [[]]
        self._largest: list[Strand] = largest
        self._others = [strand for strands in others for strand in strands]
        self._complement = Complement(largest, self._others, weights) if others else None

    @property
    def rank(self) -> int:
        """How many parameters the effects really have. This takes a dense complement."""
        own = sum(int(np.count_nonzero(strand.squares)) for strand in self._largest)
        return own + (self._complement.root.shape[1] if self._complement else 0)

    def within(self, given: Sequence[Floats]) -> Within:
        strands, weights = [*self._largest, *self._others], self._weights
        columns = np.empty((len(given), len(given[0])))
        scratch = np.empty(columns.shape[1])
        squares, means = np.zeros(len(given)), np.zeros(len(given))
        totals = [np.empty((strand.size, len(given))) for strand in strands]
        has_constant = any(effect.has_intercept for effect in self._effects)
        total_weight = len(scratch) if weights is None else weights.sum()
        for place, (values, column) in enumerate(zip(given, columns, strict=True)):
            # Centred first, so that a column far from zero keeps its digits.
            if has_constant:
                means[place] = (
                    values.sum() if weights is None else dot(weights, values)
                ) / total_weight
            np.subtract(values, means[place], out=column)
            weighted = column if weights is None else np.multiply(column, weights, out=scratch)
            squares[place] = dot(weighted, column)
            for strand, total in zip(strands, totals, strict=True):
                total[:, place] = strand.totals(weighted)
        multipliers = self._solve(totals, squares)
        for place, column in enumerate(columns):
            for strand, by_level in zip(strands, multipliers, strict=True):
                column -= strand.spread(np.ascontiguousarray(by_level[:, place]), scratch)
        return Within(columns, spread_norms(squares, means**2 * total_weight), means, multipliers)

    def coefficients(self, within: Within, combination: Floats) -> list[Floats]:
        """The effects in a combination of the columns: one of the many ways to share them out.

        Each effect's have a row for its intercepts, if it has them, and one for each slope.
        """
        strands = list(zip([*self._largest, *self._others], within.multipliers, strict=True))
        found = [
            np.sum([s.recipe * (m @ combination) for s, m in strands if s.effect is effect], axis=0)
            for effect in self._effects
        ]
        for effect, coefficients in zip(self._effects, found, strict=True):
            if effect.has_intercept:
                coefficients[0] += within.means @ combination
                break
        return found

    def leverages(self) -> Floats:
        """Each row's share in its own fit by the effects alone. This takes a dense complement."""
        total = np.zeros(len(self._largest[0].effect.codes))
        for strand in self._largest:
            total += strand.spread(np.sqrt(strand.inverse_squares)) ** 2
        if (complement := self._complement) is not None:
            strands = [*self._largest, *self._others]
            for axis in complement.root.T:
                parts = [-given_up.ravel() for given_up in complement.followers(axis[:, None])]
                parts += [axis[at] for at in complement.places]
                total += sum(s.spread(part) for s, part in zip(strands, parts, strict=True)) ** 2
        return total if self._weights is None else total * self._weights

    def _solve(self, totals: list[Floats], squares: Floats) -> list[Floats]:
        count = len(self._largest)
        alone = [
            total * strand.inverse_squares[:, None]
            for strand, total in zip(self._largest, totals[:count], strict=True)
        ]
        if self._complement is None:
            return alone
        explained = sum(np.einsum("ij,ij->j", a, b) for a, b in zip(alone, totals, strict=False))
        right = np.vstack(totals[count:]) - self._complement.gathered(alone)
        solution = self._complement.solve(right, squares - explained, squares)
        given_up = self._complement.followers(solution)
        return [
            *(own - lost for own, lost in zip(alone, given_up, strict=True)),
            *(solution[at] for at in self._complement.places),
        ]
