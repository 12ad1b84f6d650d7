"""The model frame: each variable of a formula, evaluated, on the rows that a fit uses."""

import math
from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain
from typing import Literal, NamedTuple

import numpy as np

from formula_repl.errors import MissingValuesError, ObjectNotFoundError, RxError, listing, warn
from formula_repl.formula.early_rows import EarlyRows, by_row_inputs, described_rows
from formula_repl.formula.kept_rows import KeptRows, numbers_at
from formula_repl.formula.terms import Terms
from formula_repl.lazy import cached_property
from formula_repl.syntax.deparse import label
from formula_repl.syntax.nodes import Node, variable_names
from formula_repl.values.coerce import as_floats, describe
from formula_repl.values.core import NULL, Floats, Ints, Mask, Value, Vector, integers
from formula_repl.values.environment import Environment, Evaluate, Promise
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame, RowNumbers, as_row_labels, row_names_at, rows_at
from formula_repl.values.matrix import flagged_rows, row_count, shaped
from formula_repl.values.subscripts import select

NaAction = Literal["na.omit", "na.exclude", "na.fail", "na.pass"]

WEIGHTS, OFFSET = "(weights)", "(offset)"
# Fewer rows than this are simply copied when some are dropped.
_MANY_ROWS = 2**16
# `dot` is quicker to call than `sum`, but on more numbers than this it wakes BLAS's threads.
_SHORT = 10_000
_NO_ROWS = np.zeros(0, dtype=np.int64)


class RowOptions(NamedTuple):
    """The arguments of a fit that choose and weigh rows. The code is run inside the data."""

    subset: Node | None = None
    weights: Node | None = None
    offset: Node | None = None
    na_action: NaAction = "na.omit"
    drop_unused_levels: bool = True
    early: EarlyRows | None = None


class Evaluated(NamedTuple):
    """The variables on every row of the data, and what they were computed from."""

    code: dict[str, Node]
    columns: dict[str, Vector]
    inputs: dict[str, Value]
    row_names: Vector
    # The rows that calls were run on, or None for all. Their results are NA on the others.
    seen: Ints | None = None

    def as_seen(self) -> "Evaluated":
        if self.seen is None:
            return self
        columns, names = _take(self.columns, self.row_names, self.seen)
        inputs, _ = _take(by_row_inputs(self.inputs, self.row_names), self.row_names, self.seen)
        return Evaluated(self.code, columns, self.inputs | inputs, names)


@dataclass(frozen=True, eq=False)
class ModelFrame:
    """`columns` follow `terms.variables`, then come `(weights)` and `(offset)` if given."""

    terms: Terms
    columns: dict[str, Vector]
    row_names: Vector
    source: Evaluated
    # The rows after `subset`, and which of those were then left out for missing values.
    chosen_row_names: Vector
    omitted: Ints
    na_action: NaAction
    # The places in the data of the rows that `subset` chose, or None for all of them.
    chosen: Ints | None = None

    @property
    def nrow(self) -> int:
        return len(self.row_names)

    @cached_property
    def row_labels(self) -> Vector:
        return as_row_labels(self.row_names)

    @cached_property
    def variables(self) -> list[Vector]:
        return list(self.columns.values())[: len(self.terms.variables)]

    @cached_property
    def coded(self) -> dict[str, Vector]:
        """The columns with text as factors, since finding its levels is slow."""
        return {
            name: _as_factor(column) if column.kind == "character" else column
            for name, column in self.columns.items()
        }

    @cached_property
    def doubtful(self) -> list[str]:
        """The columns that may have a missing or infinite value. The others have none."""
        return _doubtful(self.columns)

    @cached_property
    def weights(self) -> Floats | None:
        return as_floats(self.columns[WEIGHTS]) if WEIGHTS in self.columns else None

    @property
    def weights_or_ones(self) -> Floats:
        return np.ones(self.nrow) if self.weights is None else self.weights

    @cached_property
    def offset(self) -> Floats | None:
        """The sum of the offset terms and the offset argument."""
        if not (self.terms.offsets or OFFSET in self.columns):
            return None
        parts = [self.variables[place] for place in self.terms.offsets]
        parts += [self.columns[OFFSET]] if OFFSET in self.columns else []
        return reduce(np.add, map(as_floats, parts))

    @cached_property
    def positions(self) -> Ints:
        """The place in the data of each of these rows."""
        chosen = np.arange(len(self.chosen_row_names)) if self.chosen is None else self.chosen
        return np.delete(chosen, self.omitted)

    def with_terms(self, terms: Terms) -> "ModelFrame":
        """For other terms over the same variables."""
        other = replace(self, terms=terms)
        vars(other)["coded"] = self.coded
        return other

    def without_rows(self, unwanted: Mask) -> "ModelFrame":
        """Leave out more rows, such as singletons, as if they had missing values."""
        columns, names = _take(self.columns, self.row_names, np.flatnonzero(~unwanted))
        places = np.delete(np.arange(len(self.chosen_row_names)), self.omitted)
        columns = _with_used_levels(columns)
        omitted = np.union1d(self.omitted, places[unwanted])
        return replace(self, columns=columns, row_names=names, omitted=omitted)

    def omitted_rows(self) -> Vector | None:
        """The `na.action` part of a fit."""
        if not len(self.omitted):
            return None
        names = as_row_labels(self.chosen_row_names).take(self.omitted)
        return integers(self.omitted + 1, names).with_class(self.na_action.removeprefix("na."))

    def pad(self, by_row: Vector) -> Vector:
        """Under `na.exclude`, put NA back for the omitted rows of a vector or matrix."""
        if self.na_action != "na.exclude" or not len(self.omitted):
            return by_row
        positions = np.full(len(self.chosen_row_names), -1)
        positions[np.delete(np.arange(len(positions)), self.omitted)] = np.arange(self.nrow)
        padded, labels = rows_at(by_row, positions), as_row_labels(self.chosen_row_names)
        if padded.dim is None:
            return padded.with_names(labels if by_row.name_vector else None)
        return shaped(padded, padded.dim, labels, padded.dimnames[1])

    def to_frame(self) -> Frame:
        return Frame.of(self.columns, self.row_names)


def model_frame(
    terms: Terms,
    scope: Environment,
    evaluate: Evaluate,
    options: RowOptions = RowOptions(),  # noqa: B008
    row_names: Vector | None = None,
) -> ModelFrame:
    """Evaluate a formula's variables in `scope`, then apply `subset` and drop missing rows."""
    source = _evaluate_variables(terms, scope, evaluate, options, row_names)
    columns, chosen, positions = source.columns, source.row_names, None
    if options.subset is not None and (subset := evaluate(options.subset, scope)) is not NULL:
        positions = select(subset, len(chosen), as_row_labels(chosen)).positions
        columns, chosen = _take(columns, chosen, positions)
    doubtful = _doubtful(columns)
    incomplete = None if options.na_action == "na.pass" else _incomplete_rows(columns, doubtful)
    kept, omitted = chosen, _NO_ROWS
    if incomplete is not None:
        if options.na_action == "na.fail":
            raise MissingValuesError(f"missing values in {listing(names_with_missing(columns))}")
        columns, kept = _take(columns, chosen, np.flatnonzero(~incomplete))
        omitted = np.flatnonzero(incomplete)
    if options.drop_unused_levels:
        columns = _with_used_levels(columns)
    frame = ModelFrame(terms, columns, kept, source, chosen, omitted, options.na_action, positions)
    vars(frame)["doubtful"] = doubtful
    return frame


def names_with_missing(columns: dict[str, Vector]) -> list[str]:
    return [name for name, column in columns.items() if column.missing().any()]


def as_variable(name: str, node: Node, value: Value) -> Vector:
    if not isinstance(value, Vector) or value.kind == "list":
        hint = "Is it a column that the data lacks?" if not isinstance(value, Vector) else ""
        message = f"the variable '{name}' is {describe(value)}, which a model cannot use"
        raise RxError(message, node.span, hint=hint)
    return value


def _evaluate_variables(
    terms: Terms,
    scope: Environment,
    evaluate: Evaluate,
    options: RowOptions,
    row_names: Vector | None,
) -> Evaluated:
    code = dict(zip(map(label, terms.variables), terms.predvars or terms.variables, strict=True))
    if options.weights:
        code[WEIGHTS] = options.weights
    if options.offset:
        code[OFFSET] = options.offset
    columns, early = {}, None
    if options.early and row_names:
        early = options.early.scope(code.values(), _inputs(code, scope), scope, evaluate, row_names)
    for name, node in list(code.items()):
        if early and early.is_for(node):
            columns[name] = early.spread(name, as_variable(name, node, evaluate(node, early.scope)))
            continue
        try:
            value = evaluate(node, scope)
        except ObjectNotFoundError as error:
            if scope is terms.formula.env:
                hint = f"If it is a column, give its data frame with data =. {error.hint}"
                error.hint = hint.strip()
            raise
        if value is NULL and name in (WEIGHTS, OFFSET):
            del code[name]
        else:
            columns[name] = as_variable(name, node, value)
    first = next(iter(columns), None)
    heights = list(map(row_count, columns.values()))
    nrow = heights[0] if heights else len(row_names or ())
    for name, height in zip(columns, heights, strict=True):
        if height != nrow:
            hint = f"'{first}' has {nrow} rows and '{name}' has {height}."
            message = f"variable lengths differ (found for '{name}')"
            raise RxError(message, code[name].span, hint=hint)
    if row_names is None or len(row_names) != nrow:
        response = columns[first] if first and terms.has_response else None
        names = response and (response.dimnames[0] if response.dim else response.name_vector)
        row_names = names or RowNumbers(nrow)
    return Evaluated(code, columns, _inputs(code, scope), row_names, early.rows if early else None)


def _inputs(code: dict[str, Node], scope: Environment) -> dict[str, Value]:
    """The values that the variables were computed from, before anyone can change them."""
    inputs = {}
    for name in chain.from_iterable(map(variable_names, code.values())):
        held = scope.held(name)
        was_read = held is not None and not (isinstance(held, Promise) and not held.value)
        if was_read and (value := scope.find(name)) is not None:
            inputs[name] = value
    return inputs


def _take(
    columns: dict[str, Vector], row_names: Vector, positions: Ints
) -> tuple[dict[str, Vector], Vector]:
    taken: dict[str, Vector] = {}
    is_tall = len(positions) >= _MANY_ROWS
    can_wait = is_tall and 0 <= positions.min() <= positions.max() < len(row_names)
    for name, column in columns.items():
        if can_wait and column.kind == "double" and not column.attrs:
            taken[name] = KeptRows(column, positions)
            continue
        taken[name] = described_rows(column, positions)
    return taken, row_names_at(row_names, positions)


def _doubtful(columns: dict[str, Vector]) -> list[str]:
    names = []
    for name, column in columns.items():
        if column.kind == "double":
            # A sum is the quickest test, though large numbers can overflow it.
            numbers = numbers_at(column, slice(None))
            total = numbers.dot(numbers) if len(numbers) <= _SHORT else np.add.reduce(numbers)
            if not math.isfinite(total):
                names.append(name)
        elif column.na is not None:
            names.append(name)
    return names


def _incomplete_rows(columns: dict[str, Vector], doubtful: list[str]) -> Mask | None:
    incomplete = None
    for column in map(columns.__getitem__, doubtful):
        if np.count_nonzero(missing := column.missing()):
            rows = flagged_rows(missing, row_count(column))
            incomplete = rows if incomplete is None else incomplete | rows
    return incomplete


def _with_used_levels(columns: dict[str, Vector]) -> dict[str, Vector]:
    return {
        name: _drop_unused_levels(name, column) if column.attrs else column
        for name, column in columns.items()
    }


def _drop_unused_levels(name: str, column: Vector) -> Vector:
    if not column.inherits("factor"):
        return column
    counts = np.bincount(column.data, minlength=len(column.attrs.get("levels", NULL)) + 1)[1:]
    if np.count_nonzero(counts) == len(counts):
        return column
    if "contrasts" in column.attrs:
        warn(f"contrasts dropped from factor {name} due to missing levels")
    return Factor.from_value(column).drop_unused().to_value()


def _as_factor(text: Vector) -> Vector:
    factor = Factor.from_value(text).to_value()
    return factor.with_attrs({**text.only("dim", "contrasts"), **factor.attrs})
