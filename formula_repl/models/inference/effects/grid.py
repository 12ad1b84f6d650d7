"""The variables behind a fit, their typical values, and grids that cross chosen ones."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from formula_repl.errors import RxError, listing, suggestion
from formula_repl.formula.frame import OFFSET
from formula_repl.formula.new_rows import fitted_data
from formula_repl.lazy import cached_property
from formula_repl.models.inference.effects.named_columns import names_in, with_plain_names
from formula_repl.models.protocol import Model
from formula_repl.numerics import sums
from formula_repl.syntax.nodes import variable_names
from formula_repl.values.coerce import as_floats, as_text, describe
from formula_repl.values.combine import match_positions
from formula_repl.values.core import Floats, Ints, Vector, doubles
from formula_repl.values.extract import element_attributes
from formula_repl.values.factor import Factor, is_categorical
from formula_repl.values.frame import Frame, RowNumbers, incomplete_rows, is_frame, rows_at
from formula_repl.values.grouping import Groups, combinations, grid_places, value_groups
from formula_repl.values.likeness import are_identical
from formula_repl.values.limits import require_memory
from formula_repl.values.matrix import Matrix, matrix, row_count


@dataclass(frozen=True)
class Variable:
    """A column of the data. It is categorical if the fit treats it so, as in `factor(cyl)`."""

    name: str
    values: Vector
    is_categorical: bool

    @classmethod
    def of(cls, name: str, values: Vector) -> "Variable":
        return cls(name, values, is_categorical(values))

    def on_rows(self, rows: Ints) -> "Variable":
        return Variable(self.name, rows_at(self.values, rows), self.is_categorical)

    @cached_property
    def groups(self) -> Groups:
        return level_groups(self.values)

    @cached_property
    def levels(self) -> Vector:
        """The values that occur, in order."""
        levels = rows_at(self.values.without("names"), self.groups.first_rows())
        return rows_at(levels, np.flatnonzero(~levels.missing()))

    @cached_property
    def numbers(self) -> Floats:
        """Those that are not missing."""
        if self.values.dim and row_count(self.values) != len(self.values):
            hint = "Put its columns in the formula one by one."
            raise RxError(f"'{self.name}' is a matrix, so it has no one value to vary", hint=hint)
        numbers = as_floats(self.values)
        return numbers[~np.isnan(numbers)]

    @property
    def is_matrix(self) -> bool:
        return row_count(self.values) != len(self.values)

    @property
    def is_binary(self) -> bool:
        """Does it hold only the numbers 0 and 1?"""
        is_plain = not (self.is_categorical or self.is_matrix)
        return is_plain and bool(((self.numbers == 0) | (self.numbers == 1)).all())

    def holding(self, numbers: Floats | Sequence[float]) -> Vector:
        """Other numbers in this variable's unit, such as dates."""
        return doubles(numbers).with_attrs(element_attributes(self.values))

    @property
    def mean(self) -> Vector:
        if self.is_matrix:
            whole = Matrix.from_value(self.values)
            return matrix(np.nanmean(whole.numbers, axis=0)[None], None, whole.columns)
        return self.holding([sums.mean(self.numbers)])

    @property
    def mode(self) -> Vector:
        """Of several that are as common, the first to appear."""
        counts = np.where(self.values.missing(), 0, self.groups.counts()[self.groups.codes])
        return rows_at(self.values.without("names"), np.array([np.argmax(counts)]))

    @property
    def typical(self) -> Vector:
        return self.mode if self.is_categorical else self.mean

    def spanned(self, count: int) -> Vector:
        """Its levels, or evenly spaced values from the least to the greatest."""
        if self.is_categorical or self.is_binary:
            return self.levels
        return self.holding(np.linspace(self.numbers.min(), self.numbers.max(), count))

    def given(self, values: Vector) -> Vector:
        """Values that a user chose, in this variable's own type."""
        if not len(values):
            raise RxError(f"'{self.name}' needs at least one value")
        if not self.is_categorical:
            if is_categorical(values) and values.kind != "logical":
                raise RxError(f"'{self.name}' needs numbers, not {describe(values)}")
            return values.without("names")
        known = as_text(self.levels)
        places = match_positions(as_text(values), known)
        if len(new := as_text(values).take((places < 0) & ~values.missing()).items()):
            hint = f"Its levels are {listing(known.items())}."
            raise RxError(f"'{self.name}' has no level {listing(new)}", hint=hint)
        return rows_at(self.levels, places)


class Inputs:
    """The variables of a fit, on the rows that it used, or on the complete rows of other data."""

    def __init__(self, fit: Model, data: Frame | None = None) -> None:
        self.fit, self.frame = fit, with_plain_names(fit.frame)
        self.data, self.case_weights = fitted_data(self.frame), fit.prior_weights
        if data is not None and not is_as_fitted(data, fit):
            own = columns_of(data, self.data.names)
            self.data = rows_of(own, np.flatnonzero(~incomplete_rows(own.to_value())))
            self.case_weights = None
        for name, column in self.data.items():
            if is_frame(column):
                raise RxError(
                    f"the formula reads '{name}' directly, so its variables cannot be varied",
                    hint=f"Fit it with plain column names, as in lm(y ~ x, data = {name}).",
                )
        self.predictors = [name for name in fit.predictors if name in self.data.names]
        self._variables: dict[str, Variable] = {}

    @cached_property
    def responses(self) -> list[str]:
        named = names_in(self.fit.formula.response) if self.fit.formula.response else []
        return [n for n in named if n in self.data.names and n not in self.predictors]

    @cached_property
    def exposures(self) -> list[str]:
        """Those that only an offset uses."""
        frame = self.fit.frame
        nodes = [frame.terms.variables[place] for place in frame.terms.offsets]
        nodes += [frame.source.code[OFFSET]] if OFFSET in frame.source.code else []
        named = dict.fromkeys(name for node in nodes for name in names_in(node))
        return [n for n in named if n in self.data.names and n not in self.predictors]

    def __getitem__(self, name: str) -> Variable:
        if name not in self.data.names:
            hint = suggestion(name, self.data.names) or f"It uses {listing(self.predictors)}."
            raise RxError(f"'{name}' is not a variable of the fit", hint=hint)
        if name not in self._variables:
            values = self.data.column(name)
            is_coded = is_categorical(values) or self._names_levels(name, values)
            self._variables[name] = Variable(name, values, is_coded)
        return self._variables[name]

    def is_made_a_factor(self, name: str) -> bool:
        """Does a term such as `cut(x, 3)` turn this variable into a factor?"""
        source = self.frame.source
        return any(
            column.inherits("factor") and name in variable_names(source.code[label])
            for label, column in source.columns.items()
        )

    def _names_levels(self, name: str, values: Vector) -> bool:
        if values.dim or name in self.responses or name in self.exposures:
            return False
        # What is left is a grouping, for which a value between two others means nothing.
        if name not in self.predictors:
            return True
        frame = self.frame
        return any(
            variable_names(frame.source.code[label]) == [name]
            and len(Factor.from_value(column).levels) == value_groups(values).size
            for label, column in frame.coded.items()
            if column.inherits("factor")
        )

    def grid(self, chosen: Mapping[str, Vector]) -> Frame:
        """Every combination of the chosen values, with the other variables at typical ones."""
        others = {name: self[name].typical for name in self.data.names if name not in chosen}
        return crossed({**chosen, **others})


def is_as_fitted(data: Frame, fit: Model) -> bool:
    """Is this the data that the fit read, unchanged in the columns that it used?"""
    inputs = fit.frame.source.inputs
    shared = [name for name in data.names if name in inputs]
    return bool(shared) and all(are_identical(data.column(name), inputs[name]) for name in shared)


def level_groups(column: Vector) -> Groups:
    """Equal values, in the order of a factor's levels."""
    if column.kind == "character":
        column = Factor.from_value(column).to_value()
    return value_groups(column).occupied()


def groups_by(data: Frame, names: Sequence[str]) -> tuple[Groups, Frame]:
    """The combinations that occur, with the last name varying fastest, and their values."""
    columns = [data.column(name) for name in names]
    if not columns:
        return Groups.whole(data.nrow), Frame([], [], RowNumbers(1))
    groups = combinations([level_groups(column) for column in columns], data.nrow)
    return groups, rows_of(Frame(names, columns), groups.first_rows())


def crossed(columns: Mapping[str, Vector]) -> Frame:
    """The first varies fastest."""
    sizes = [row_count(column) for column in columns.values()]
    require_memory(math.prod(sizes) * len(sizes), "a grid of every combination")
    taken = map(rows_at, columns.values(), grid_places(sizes))
    return Frame(columns, taken, RowNumbers(math.prod(sizes)))


def rows_of(data: Frame, places: Sequence[int] | Ints) -> Frame:
    """Numbered afresh, with none of the frame's attributes."""
    rows = np.asarray(places, dtype=np.int64)
    return Frame(data.names, [rows_at(c, rows) for c in data.columns], RowNumbers(len(rows)))


def columns_of(data: Frame, names: Sequence[str]) -> Frame:
    return Frame(names, map(data.column, names), RowNumbers(data.nrow))


def beside(*parts: Frame) -> Frame:
    """Of columns with one name, the first is kept."""
    columns: dict[str, Vector] = {}
    for part in parts:
        columns |= {name: column for name, column in part.items() if name not in columns}
    return Frame.of(columns, RowNumbers(parts[0].nrow))


def with_value(data: Frame, name: str, value: Vector) -> Frame:
    """The same rows, had they all this one value."""
    return data.with_column(name, rows_at(value, np.zeros(data.nrow, dtype=np.int64)))


def counterfactual(data: Frame, chosen: Frame) -> Frame:
    """All the rows once for each row of `chosen`, which replaces those columns."""
    own, others = grid_places([data.nrow, chosen.nrow])
    kept = columns_of(data, [name for name in data.names if name not in chosen.names])
    return beside(rows_of(kept, own), rows_of(chosen, others))
