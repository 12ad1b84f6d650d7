"""Several linear hypotheses about a fit, tested together (Hothorn, Bretz and Westfall, 2008)."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from formula_repl.errors import RxError, listing, suggestion, warn
from formula_repl.lazy import cached_property
from formula_repl.models.inference.effects import contrasts
from formula_repl.models.inference.effects.contrasts import ContrastSet
from formula_repl.models.inference.effects.quantities import Quantities
from formula_repl.models.inference.effects.simultaneous import Method, Side, Simultaneous
from formula_repl.models.inference.wald import Estimates
from formula_repl.models.protocol import Model
from formula_repl.syntax.nodes import Call
from formula_repl.values.core import Floats
from formula_repl.values.factor import Factor


def _all_pairs(levels: list[str], _sizes: Floats) -> ContrastSet:
    pairs = [(high, low) for low, high in combinations(range(len(levels)), 2)]
    return contrasts.differences(levels, pairs, "mvt")


def _from_grand_mean(levels: list[str], sizes: Floats) -> ContrastSet:
    return ContrastSet(levels, np.eye(len(levels)) - sizes / sizes.sum())


def _from_the_rest(levels: list[str], sizes: Floats) -> ContrastSet:
    others = sizes * (1 - np.eye(len(levels)))
    return _numbered(np.eye(len(levels)) - others / others.sum(axis=1, keepdims=True))


def _about_each_gap(levels: list[str], sizes: Floats) -> ContrastSet:
    after = sizes * np.triu(np.ones((len(levels) - 1, len(levels))), 1)
    before = sizes - after
    return _numbered(after / after.sum(axis=1)[:, None] - before / before.sum(axis=1)[:, None])


def _highest_against_first(levels: list[str], sizes: Floats) -> ContrastSet:
    rows = _about_each_gap(levels, sizes).multipliers[::-1].clip(0)
    rows[:, 0] = -1
    return _numbered(rows)


def _numbered(rows: Floats) -> ContrastSet:
    return ContrastSet([f"C {place + 1}" for place in range(len(rows))], rows)


# By multcomp's names, each from the levels and their sizes.
COMPARISONS: dict[str, Callable[[list[str], Floats], ContrastSet]] = {
    "Dunnett": lambda levels, _: contrasts.against(levels, [0]),
    "Tukey": _all_pairs,
    "Sequen": lambda levels, _: contrasts.consecutive(levels),
    "AVE": _from_the_rest,
    "Changepoint": _about_each_gap,
    "Williams": _highest_against_first,
    "GrandMean": _from_grand_mean,
}


@dataclass(frozen=True)
class MainEffect:
    """A factor that is a term of a fit, and the coefficients that code it."""

    levels: list[str]
    sizes: Floats
    # A row for each level, and a column for each of the fit's estimates that is not aliased.
    coding: Floats
    is_relative: bool

    @classmethod
    def of(cls, fit: Model, name: str) -> "MainEffect":
        recipe, own = fit.fixed_recipe, fit.estimates.without_aliased()
        mains = {
            recipe.terms.variable_labels[pieces[0].variable].strip("`"): (place, pieces[0])
            for place, pieces in enumerate(recipe.pieces if recipe else ())
            if recipe and len(pieces) == 1 and pieces[0].coding
        }
        if recipe is None or name not in mains:
            hint = suggestion(name, mains) or f"Its factors are {listing(mains) or 'none'}."
            raise RxError(f"'{name}' is not a factor among the terms of the fit", hint=hint)
        place, piece = mains[name]
        columns = [recipe.names[at] for at in np.flatnonzero(recipe.column_terms == place)]
        if piece.coding is None or not {*columns} <= {*own.names}:
            hint = "emmeans() compares the levels that can be compared."
            raise RxError(f"the fit lacks one coefficient for each contrast of '{name}'", hint=hint)
        if any(piece.variable in term and len(term) > 1 for term in recipe.terms.terms):
            warn("covariate interactions found -- default contrast might be inappropriate")
        levels = recipe.categoricals[piece.variable].levels
        coding = np.zeros((len(levels), len(own.names)))
        coding[:, [*map(own.names.index, columns)]] = piece.coding.matrix
        sizes = Factor.from_value(fit.frame.variables[piece.variable]).with_levels(levels).counts()
        return cls(levels, sizes.astype(np.float64), coding, len(columns) < len(levels))

    def on_coefficients(self, multipliers: Floats) -> Floats:
        if multipliers.shape[1] != len(self.levels):
            raise RxError(f"each contrast needs a multiplier for each of {listing(self.levels)}")
        if self.is_relative and not np.allclose(multipliers.sum(axis=1), 0):
            hint = "Otherwise the result depends on which level is the baseline."
            raise RxError("the multipliers of a factor's levels must sum to zero", hint=hint)
        return multipliers @ self.coding


@dataclass(frozen=True)
class LinearHypotheses:
    """That `multipliers` times the coefficients equal `targets`, or lie to one side of them."""

    call: Call
    coefficients: Estimates
    names: list[str]
    multipliers: Floats
    targets: Floats
    side: Side
    df: float
    # If they compare factors' levels: each one's factor, and the kind of each factor's contrasts.
    factors: list[str]
    kinds: list[str]
    # If they are all the pairs of one factor, its levels.
    levels: list[str]

    @cached_property
    def quantities(self) -> Quantities:
        return Quantities.of(self.coefficients).combined(self.multipliers)

    @property
    def ratios(self) -> Floats:
        return (self.quantities.values - self.targets) / self.quantities.errors

    def family(self, method: Method) -> Simultaneous:
        return Simultaneous(self.quantities, np.full(len(self.names), self.df), method, self.side)
