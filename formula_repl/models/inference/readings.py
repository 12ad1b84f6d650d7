"""Which rows each coefficient compares, in the data's own words."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.new_rows import row_inputs
from formula_repl.formula.recipe import Piece, Recipe
from formula_repl.models.meaning import logged
from formula_repl.syntax.deparse import label
from formula_repl.syntax.nodes import Call, function_name, variable_names
from formula_repl.values.coerce import as_floats


class Step(NamedTuple):
    """One way in which two rows differ, which moves a column of the design by `size`."""

    words: str
    size: float = 1


class Reading(NamedTuple):
    """With no `steps` a coefficient is a baseline, and with several a difference of differences."""

    steps: list[Step]
    conditions: list[str]
    # The variables of a curve that it is one part of, and so cannot be read alone.
    curve: list[str]
    # The variables that the conditions set to zero, though no row has that.
    extrapolated: list[str]


class Reader:
    def __init__(self, frame: ModelFrame, recipe: Recipe) -> None:
        self._frame, self._recipe, self._terms = frame, recipe, recipe.terms
        self._used = sorted({variable for term in recipe.terms.terms for variable in term})
        data = row_inputs(frame)
        self._inputs = {place: self._data_in(place, data) for place in self._used}
        self._uses = Counter(name for names in self._inputs.values() for name in names)

    def baseline(self) -> Reading:
        return self._reading([], [], self._used)

    def column_names(self, term: int) -> list[str]:
        return [self._recipe.names[p] for p in np.flatnonzero(self._recipe.column_terms == term)]

    def of_column(self, term: int, column: int) -> Reading:
        """For the coefficient of one of a term's columns."""
        pieces, own = self._recipe.pieces[term], set(self._terms.terms[term])
        if curve := [name for piece in pieces for name in self._curve_in(piece)]:
            return Reading([], [], list(dict.fromkeys(curve)), [])
        places = np.unravel_index(column, [len(piece.names) for piece in pieces], order="F")
        steps, conditions = [], []
        for piece, place in zip(pieces, map(int, places), strict=True):
            if piece.coding is None:
                steps.append(self._numeric_step(piece.variable))
            elif piece.coding.matrix.shape[1] < len(piece.coding.matrix):
                steps.append(self._contrast_step(piece, place))
            else:
                factor = self._recipe.categoricals[piece.variable]
                conditions.append(f'{factor.name} is "{factor.levels[place]}"')
        # A term inside a larger one holds where that one's other variables add nothing.
        crossed = {v for other in self._terms.terms if own < set(other) for v in other}
        others = [v for v in self._used if v not in own and (v in crossed or not steps)]
        return self._reading(steps, conditions, others)

    def _reading(self, steps: list[Step], conditions: list[str], at_zero: list[int]) -> Reading:
        conditions = list(dict.fromkeys([*conditions, *map(self._zero_of, at_zero)]))
        return Reading(steps, conditions, [], [*self._never_zero(at_zero)])

    def _data_in(self, variable: int, data: list[str]) -> list[str]:
        node = self._terms.variables[variable]
        names = [name for name in variable_names(node) if name in data]
        # In d$x and d$z the frame is shared, and the columns are not.
        is_member = any(self._frame.source.inputs[name].type_name == "list" for name in names)
        return variable_names(node, members=True)[1:] or [label(node)] if is_member else names

    def _curve_in(self, piece: Piece) -> list[str]:
        names = self._inputs[piece.variable]
        if piece.coding is None and len(piece.names) > 1:
            return names or [self._name(piece.variable)]
        return [name for name in names if self._uses[name] > 1]

    def _name(self, variable: int) -> str:
        return label(self._terms.variables[variable])

    def _numeric_step(self, variable: int) -> Step:
        node, column = self._terms.variables[variable], self._frame.variables[variable]
        if found := logged(node):
            return Step(f"10% more {label(found[0])}", math.log(1.1, found[1]))
        if isinstance(node, Call) and function_name(node) == "scale" and len(node.args) == 1:
            return Step(f"one standard deviation more of {label(node.operands[0])}")
        if column.inherits("Date") or column.inherits("POSIXt"):
            return Step(f"one day later in {label(node)}", 1 if column.inherits("Date") else 86400)
        return Step(f"one more unit of {label(node)}")

    def _contrast_step(self, piece: Piece, place: int) -> Step:
        factor = self._recipe.categoricals[piece.variable]
        codes, levels = factor.contrasts.matrix, factor.levels
        level = levels[int(codes[:, place].argmax())]
        if (baseline := self._baseline_level(piece.variable)) is not None:
            return Step(f'{factor.name} "{level}" rather than "{baseline}"')
        if np.array_equal(codes, np.vstack([np.eye(len(levels) - 1), -np.ones(len(levels) - 1)])):
            return Step(f'{factor.name} "{level}" rather than the average of its levels')
        return Step(f"one more unit of the contrast {piece.names[place]}")

    def _baseline_level(self, variable: int) -> str | None:
        """Under treatment coding, the level whose row is all zeros."""
        factor = self._recipe.categoricals[variable]
        codes = factor.contrasts.matrix
        is_dummy = np.isin(codes, (0, 1)).all() and (codes.sum(axis=0) == 1).all()
        blank = np.flatnonzero(~codes.any(axis=1))
        return factor.levels[blank[0]] if is_dummy and len(blank) == 1 else None

    def _zero_of(self, variable: int) -> str:
        node, name = self._terms.variables[variable], self._name(variable)
        if variable in self._recipe.categoricals:
            if (baseline := self._baseline_level(variable)) is not None:
                return f'{name} is "{baseline}"'
            if np.allclose(self._recipe.categoricals[variable].contrasts.matrix.sum(axis=0), 0):
                return f"the levels of {name} are averaged"
            return f"the contrasts of {name} are 0"
        if found := logged(node):
            return f"{label(found[0])} is 1"
        if isinstance(node, Call) and function_name(node) == "scale" and len(node.args) == 1:
            return f"{label(node.operands[0])} is at its mean"
        return f"{name} is 0"

    def _never_zero(self, variables: list[int]) -> Iterator[str]:
        for variable in (v for v in variables if v not in self._recipe.categoricals):
            numbers = as_floats(self._frame.variables[variable])
            if not numbers.min() <= 0 <= numbers.max():
                yield self._name(variable)
