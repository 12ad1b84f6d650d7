"""Evaluate a fit's variables on new rows, so that each means what it meant in the fit.

`I(x - mean(x))` keeps the fitted rows' mean, and `poly`, `scale` and the splines keep
their constants at any depth. A call that is not known to work row by row is run on
the new rows and the fitted rows together. If that changes the fitted rows' values,
as for `rank(x)`, the term cannot be carried over and is refused.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import cast

import numpy as np

from formula_repl.errors import RxError, listing
from formula_repl.formula.design import Design
from formula_repl.formula.frame import OFFSET, WEIGHTS, ModelFrame, as_variable
from formula_repl.formula.recipe import Recipe
from formula_repl.lazy import cached_property
from formula_repl.numerics.arrays import known_range
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import Arg, Call, Embedded, Node, function_name, variable_names
from formula_repl.values import clock, times
from formula_repl.values.coerce import as_floats, as_text, describe
from formula_repl.values.combine import concatenate
from formula_repl.values.core import FALSE, Floats, Value, Vector, doubles_or_na
from formula_repl.values.environment import Environment, Evaluate
from formula_repl.values.extract import element_attributes
from formula_repl.values.factor import Factor, is_categorical
from formula_repl.values.frame import Frame, is_frame, rows_at
from formula_repl.values.likeness import are_identical
from formula_repl.values.matrix import Matrix, matrix, row_count

ROW_BY_ROW = {
    *"+ - * / ^ %% %/% ( == != < > <= >= & | ! I offset ifelse pmin pmax cbind".split(),
    *"log log2 log10 log1p exp sqrt abs sin cos tan round floor ceiling is.na".split(),
}


class NewRows:
    """The rows of `data` as a fit with this frame sees them, or with None its own rows.

    A variable is evaluated when it is asked for, so new data needs only what is used.
    """

    def __init__(self, frame: ModelFrame, data: Frame | None, evaluate: Evaluate) -> None:
        self.frame, self.data, self.evaluate = frame, data, evaluate
        self.nrow = frame.nrow if data is None else data.nrow
        self._carrier = None if data is None else _Carrier(frame, data, evaluate)
        self._columns: dict[str, Vector] = {}

    @property
    def labels(self) -> Vector:
        return self.frame.row_labels if self.data is None else self.data.row_labels

    def columns(self, names: Sequence[str]) -> list[Vector]:
        """Columns of the model frame, by their names there. Text comes as a factor or as text."""
        if self._carrier is None:
            return [self.frame.coded[name] for name in names]
        lacking = [name for name in names if name not in self._columns]
        self._carrier.require(lacking)
        self._columns |= {name: self._carrier.column(name) for name in lacking}
        return [self._columns[name] for name in names]

    def design(self, recipe: Recipe) -> Design:
        """For the fixed terms, or for any other part of the formula."""
        names = list(self.frame.columns)
        used = recipe.terms.used_variables
        found = dict(zip(used, self.columns([names[place] for place in used]), strict=True))
        return Design(recipe, [found.get(place) for place in range(len(names))], self.nrow)

    @cached_property
    def offset(self) -> Floats | None:
        names = list(self.frame.columns)
        offsets = [names[place] for place in self.frame.terms.offsets] + [OFFSET] * (
            OFFSET in names
        )
        return np.sum([*map(as_floats, self.columns(offsets))], axis=0) if offsets else None

    def pad(self, by_row: Vector) -> Vector:
        """Under `na.exclude`, the fit's own rows get NA for those that it omitted."""
        return self.frame.pad(by_row) if self.data is None else by_row


def row_inputs(frame: ModelFrame) -> list[str]:
    """The names in a fit's formula and offset that had a value for each row."""
    source = frame.source
    code = (node for name, node in source.code.items() if name != WEIGHTS)
    names = dict.fromkeys(name for node in code for name in variable_names(node))
    return [
        name
        for name in names
        if isinstance(value := source.inputs.get(name), Vector)
        and row_count(value) == len(source.row_names)
    ]


def fitted_data(frame: ModelFrame) -> Frame:
    """The variables behind a fit's formula, as they were, on the rows that it used."""
    inputs = frame.source.inputs
    columns = {n: rows_at(cast(Vector, inputs[n]), frame.positions) for n in row_inputs(frame)}
    return Frame.of(columns, frame.row_names)


def fitted_ranges(frame: ModelFrame, names: Collection[str]) -> dict[str, tuple[float, float]]:
    """The least and greatest fitted value of each of these variables that is a varying number."""
    ranges: dict[str, tuple[float, float]] = {}
    for name in (name for name in row_inputs(frame) if name in names):
        column = cast(Vector, frame.source.inputs[name])
        if column.kind in ("double", "integer") and not (is_categorical(column) or column.dim):
            is_whole = frame.chosen is None and not len(frame.omitted)
            numbers = as_floats(column) if is_whole else as_floats(column)[frame.positions]
            low, high = known_range(numbers)
            if low < high:
                ranges[name] = low, high
    return ranges


class _Carrier:
    """Gives any column of a model frame on new data."""

    def __init__(self, frame: ModelFrame, data: Frame, evaluate: Evaluate) -> None:
        self._source, self._data, self._evaluate = frame.source.as_seen(), data, evaluate
        self._row_inputs = set(row_inputs(frame))
        self._fitted_scope = Environment(frame.terms.formula.env, dict(self._source.inputs))
        self._carried: dict[Node, Node] = {}
        self._given = dict(reversed(list(data.items())))
        for name in self._row_inputs & self._given.keys():
            self._given[name] = _in_fitted_unit(name, self._given[name], frame.source.inputs[name])

    def require(self, names: Sequence[str]) -> None:
        """Say at once everything that these columns need and the new data lacks."""
        needed = [n for name in names for n in self._needs(self.carried(self._source.code[name]))]
        lacking = [name for name in dict.fromkeys(needed) if name not in self._given]
        for name in lacking:
            if is_frame(self._source.inputs[name]) and not self._is_fitted_data(name):
                raise RxError(
                    f"the formula reads '{name}' directly, so it cannot use new data",
                    hint=f"Fit it with plain column names, as in lm(y ~ x, data = {name}).",
                )
        if lacking := [name for name in lacking if not is_frame(self._source.inputs[name])]:
            hint = f"It has {listing(self._data.names) or 'no columns'}."
            raise RxError(f"the new data lacks {listing(lacking)}", hint=hint)

    def column(self, name: str) -> Vector:
        written = self._source.code[name]
        node = self.carried(written)
        needs = self._needs(node)
        if needs and all(map(self._is_fitted_data, needs)):
            return self._source.columns[name]
        column = None
        if needs and self._is_row_by_row(node, outermost=True):
            scope = Environment(self._fitted_scope, dict(self._given))
            column = as_variable(name, written, self._evaluate(node, scope))
        elif needs:
            column = self._beside_fitted_rows(name, node, needs)
        if column is None or row_count(column) != self._data.nrow:
            raise self._refusal(name, node)
        return column

    def _refusal(self, name: str, node: Node) -> RxError:
        again = as_variable(name, node, self._evaluate(node, self._fitted_scope))
        if not _agree(again, self._source.columns[name]):
            return RxError(
                f"{name} no longer gives the values that were fitted",
                hint="Has a function that it calls changed since? If so, fit the model again.",
            )
        return RxError(
            f"{name} depends on the other rows, so it cannot be found for new ones",
            hint="Store it as a column, and work it out for new rows by the fitted rows' rule.",
        )

    def _needs(self, node: Node) -> list[str]:
        return [name for name in variable_names(node) if name in self._row_inputs]

    def _is_fitted_data(self, name: str) -> bool:
        fitted = self._source.inputs[name]
        if name in self._given or not is_frame(fitted):
            return name in self._given and are_identical(self._given[name], fitted)
        columns = Frame.from_value(fitted).items()
        return all(n in self._given and are_identical(self._given[n], old) for n, old in columns)

    def carried(self, node: Node) -> Node:
        """The code with whatever it learnt from the fitted rows written in as constants."""
        if not isinstance(node, Call) or not self._needs(node):
            return node
        if node not in self._carried:
            self._carried[node] = self._carried_call(node)
        return self._carried[node]

    def _carried_call(self, node: Call) -> Node:
        value: Value | None = None
        # The `~` of case_when() only pairs two columns, and has no value of its own to keep.
        if (function := function_name(node)) not in ROW_BY_ROW and function != "~":
            known = self._source.columns.get(deparse(node))
            value = known or self._evaluate(node, self._fitted_scope)
            if row_count(value) != len(self._source.row_names):
                return Embedded(value)
        args = tuple(Arg(name, self.carried(operand)) for name, operand in node.args)
        node = Call(node.function, args, node.span)
        return (
            node
            if value is None
            else _with_constants(node, value, self._fitted_scope, self._row_inputs)
        )

    def _is_row_by_row(self, node: Node, *, outermost: bool = False) -> bool:
        if not isinstance(node, Call) or not self._needs(node):
            return True
        function = function_name(node)
        # Levels are matched by label afterwards, so a plain factor(x) may find its own.
        is_plain_factor = outermost and function in ("factor", "as.factor") and len(node.args) == 1
        known = (
            function in ROW_BY_ROW
            or is_plain_factor
            or (
                isinstance(node.args[-1].value, Embedded)
                and bool(_learnt(node, self._fitted_scope))
            )
        )
        return known and all(map(self._is_row_by_row, node.operands))

    def _beside_fitted_rows(self, name: str, node: Node, needs: list[str]) -> Vector | None:
        fitted = self._source.columns[name]
        # One fitted row comes twice, which shows up a rank even if the new rows are all beyond.
        again = np.append(np.arange(len(self._source.row_names)), 0)
        inputs = {n: cast(Vector, self._source.inputs[n]) for n in needs}
        joined = {n: stacked(n, self._given[n], rows_at(inputs[n], again)) for n in needs}
        value = self._evaluate(node, Environment(self._fitted_scope, joined))
        both, count = as_variable(name, node, value), self._data.nrow
        rows = np.arange(count + len(again))
        if row_count(both) != len(rows):
            return None
        unchanged = _agree(rows_at(both, rows[count:]), rows_at(fitted, again))
        return rows_at(both, rows[:count]) if unchanged else None


def _in_fitted_unit(name: str, new: Vector, fitted: Value) -> Vector:
    """A date counts days and a time seconds, so one cannot stand for the other as it is."""
    if new.inherits("difftime") and fitted.inherits("difftime"):
        units = times.units_of(fitted)
        amounts = times.seconds_of(new) / times.UNIT_SECONDS[units]
        return times.durations(doubles_or_na(amounts), units)
    if fitted.inherits("Date") and new.inherits("POSIXt"):
        return times.dates(times.clock_seconds(new) / clock.DAY)
    if fitted.inherits("POSIXt") and new.inherits("Date"):
        zone = times.zone_name(fitted)
        return times.times(clock.from_clock(times.seconds_of(new), zone), zone)
    if times.is_moment(fitted) and is_categorical(new) and not new.missing().all():
        what, cure = ("dates", "as.Date") if fitted.inherits("Date") else ("times", "as.POSIXct")
        message = f"'{name}' was fitted as {what}, but here it is {describe(new)}"
        raise RxError(message, hint=f"Convert it first, with {cure}().")
    return new


def _learnt(node: Call, env: Environment) -> Mapping[str, str]:
    """For a function such as `poly`, the attribute of its result that each argument should take."""
    function = env.find_function(deparse(node.function).replace(":::", "::"))
    return function.remembers if function else {}


def _with_constants(node: Call, value: Value, env: Environment, data: Collection[str]) -> Call:
    """The call with the constants that its `value` records, in place of its other settings."""
    learnt = _learnt(node, env)
    if not learnt or ("coefs" in learnt and "coefs" not in value.attrs):
        return node
    kept = [arg for arg in node.args if any(name in data for name in variable_names(arg.value))]
    constants = [Arg(arg, Embedded(value.attrs.get(name, FALSE))) for arg, name in learnt.items()]
    return Call(node.function, (*kept, *constants), node.span)


def code_for_new_rows(frame: ModelFrame, evaluate: Evaluate | None) -> list[Node]:
    """Each variable with the fitted rows' constants written in: those inside it need `evaluate`."""
    source, count = frame.source, len(frame.terms.variables)
    if evaluate is not None:
        carrier = _Carrier(frame, Frame([], []), evaluate)
        return [carrier.carried(node) for node in source.code.values()][:count]
    env, data = frame.terms.formula.env, row_inputs(frame)
    return [
        _with_constants(node, source.columns[name], env, data) if isinstance(node, Call) else node
        for name, node in source.code.items()
    ][:count]


def stacked(name: str, new: Vector, fitted: Value) -> Value:
    """The new rows above the fitted ones, in the fitted column's type."""
    if not isinstance(fitted, Vector) or fitted.kind == "list":
        raise RxError(f"'{name}' is {describe(fitted)}, which cannot take new rows")
    if fitted.inherits("factor"):
        both = Factor.from_value(concatenate([as_text(new), as_text(fitted)]))
        known = Factor.from_value(fitted)
        levels = list(dict.fromkeys(known.levels + Factor.from_value(new).levels))
        return both.with_levels(levels)._replace(ordered=known.ordered).to_value()
    if len(fitted.dim or ()) == 2:
        rows = np.vstack([Matrix.from_value(new).numbers, Matrix.from_value(fitted).numbers])
        return matrix(rows, None, fitted.dimnames[1])
    new = as_text(new) if new.inherits("factor") else new
    return concatenate([new, fitted]).with_attrs(element_attributes(fitted))


def _agree(again: Vector, fitted: Vector) -> bool:
    if is_categorical(again) or is_categorical(fitted):
        return as_text(again).items() == as_text(fitted).items()
    first, second = as_floats(again), as_floats(fitted)
    return len(first) == len(second) and np.allclose(first, second, 1e-12, 0, equal_nan=True)
