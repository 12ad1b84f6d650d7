"""Fixed effects and clusters: from variables to level codes, and from new rows to known levels."""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError, listing, note
from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.new_rows import NewRows
from formula_repl.numerics.absorption.absorber import Absorber
from formula_repl.numerics.absorption.effects import Effect, components
from formula_repl.syntax.deparse import label
from formula_repl.syntax.nodes import Node
from formula_repl.values.coerce import as_floats, describe, text_items
from formula_repl.values.core import Floats, Ints, Vector
from formula_repl.values.grouping import Groups, value_groups

# The exact rank takes the eigenvalues of a matrix with a row for each level outside the largest.
MOST_LEVELS_DECOMPOSED = 3000


class Absorbed(NamedTuple):
    """`firm^year[x]` has the factors firm and year, and the slope x."""

    name: str
    factors: tuple[Node, ...]
    slopes: tuple[Node, ...] = ()
    has_intercept: bool = True

    @classmethod
    def of(cls, variable: Node) -> "Absorbed":
        return cls(label(variable), (variable,))

    @property
    def variables(self) -> tuple[Node, ...]:
        return *self.factors, *self.slopes

    def effect(self, columns: Mapping[str, Vector]) -> Effect:
        factors = [_levels_of(label(node), columns[label(node)]) for node in self.factors]
        slopes = tuple(_slope(label(node), columns[label(node)]) for node in self.slopes)
        levels = reduce(crossed, factors)
        return Effect(levels.codes, levels.size, slopes, self.has_intercept)

    def level_names(self, frame: ModelFrame, effect: Effect) -> list[str]:
        rows = Groups(effect.codes, effect.size).first_rows()
        texts = [_texts(frame.columns[label(node)], rows) for node in self.factors]
        return ["_".join(parts) for parts in zip(*texts, strict=True)]

    def codes_for(self, rows: NewRows, effect: Effect) -> Ints:
        """The fitted level of each row, matched by label, with -1 if there is none."""
        if rows.data is None:
            return effect.codes
        names, known = [label(node) for node in self.factors], Groups(effect.codes, effect.size)
        fitted = [_texts(rows.frame.columns[name], known.first_rows()) for name in names]
        place = {level: code for code, level in enumerate(zip(*fitted, strict=True))}
        columns = rows.columns(names)
        given = reduce(crossed, (Effect(*value_groups(column)) for column in columns))
        firsts = Groups(given.codes, given.size).first_rows()
        levels = list(zip(*(_texts(column, firsts) for column in columns), strict=True))
        codes = np.array([place.get(level, -1) for level in levels], dtype=np.int64)
        is_missing = np.any([column.missing()[firsts] for column in columns], axis=0)
        if unseen := ["_".join(levels[at]) for at in np.flatnonzero((codes < 0) & ~is_missing)]:
            note(f"The fit has no effect for {self.name} {listing(unseen, 5)}: those rows get NA.")
        return np.where(is_missing, -1, codes)[given.codes]

    def multipliers(self, rows: NewRows) -> list[Floats | float]:
        """What a level's intercept and each of its slopes multiply."""
        slopes = rows.columns([label(node) for node in self.slopes])
        return [*[1.0] * self.has_intercept, *map(as_floats, slopes)]


def crossed(first: Effect, second: Effect) -> Effect:
    """The pairs of levels that occur."""
    return Effect(
        *Groups(first.codes * second.size + second.codes, first.size * second.size).occupied()
    )


def nominal_count(effects: Sequence[Effect]) -> int:
    """The effects' parameters, if all that they share is one constant."""
    constants = sum(effect.has_intercept for effect in effects)
    return sum(effect.parameter_count for effect in effects) - max(constants - 1, 0)


def connected_count(effects: Sequence[Effect]) -> int:
    """The same, allowing for the disconnected groups of the first two effects."""
    plain = [effect for effect in effects if effect.has_intercept][:2]
    return nominal_count(effects) - (int(components(*plain)[0].max()) if len(plain) == 2 else 0)


def exact_count(effects: Sequence[Effect]) -> int:
    """The rank of the effects' columns, unless they are too many to decompose."""
    is_pair = len(effects) == 2 and not any(effect.slopes for effect in effects)
    others = sum(sorted(effect.parameter_count for effect in effects)[:-1])
    if others <= (200 if is_pair else MOST_LEVELS_DECOMPOSED):
        return Absorber(effects).rank
    if not is_pair:
        note("The fixed effects are too many to count exactly: only the first two are compared.")
    return connected_count(effects)


def _levels_of(name: str, column: Vector) -> Effect:
    if len(column.dim or ()) > 1 and len(column) > (column.dim or (0,))[0]:
        raise RxError(f"'{name}' must be one column of labels, not {describe(column)}")
    return Effect(*value_groups(column))


def _slope(name: str, column: Vector) -> Floats:
    if not column.is_numeric or len(column.dim or ()) > 1:
        raise RxError(f"the slope '{name}' must be numbers, not {describe(column)}")
    if not np.isfinite(numbers := as_floats(column)).all():
        raise RxError(f"the slope '{name}' has infinite values")
    return numbers


def _texts(column: Vector, rows: Ints) -> list[str]:
    """Labels that are the same for 100000L and 1e5, and that tell long identifiers apart."""
    chosen = column.take(rows).with_attrs(column.only("levels", "class", "tzone"))
    texts = text_items(chosen)
    if chosen.kind != "double" or chosen.classes:
        return texts
    return [
        f"{x:.0f}" if x % 1 == 0 else t for x, t in zip(chosen.data.tolist(), texts, strict=True)
    ]
