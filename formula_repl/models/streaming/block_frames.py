"""The model frame of one block of a dataset. All of this may run in another process."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Generic, NamedTuple

import numpy as np

from formula_repl.errors import RxError, listener
from formula_repl.formula.checks import check_columns
from formula_repl.formula.design import Design
from formula_repl.formula.frame import ModelFrame, RowOptions, as_variable, model_frame
from formula_repl.formula.new_rows import stacked
from formula_repl.formula.recipe import Recipe
from formula_repl.formula.terms import Terms
from formula_repl.models.families.glm.response import observed_response
from formula_repl.models.families.linear.fit import response_less_offset
from formula_repl.models.streaming.block_code import for_any_block, read_as_codes
from formula_repl.numerics.solver.blocks import Problem, Summary
from formula_repl.numerics.solver.families import Family
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import Node, variable_names
from formula_repl.values.coerce import as_floats, as_vector, class_of
from formula_repl.values.core import NULL, Floats, Ints, Value, Vector
from formula_repl.values.dataset import merged
from formula_repl.values.environment import Environment, Evaluate
from formula_repl.values.factor import Factor, is_categorical
from formula_repl.values.frame import Frame, RowNumbers, rows_at
from formula_repl.values.limits import require_memory

# Gives an environment with only the builtins, and a way to run code in it.
Sandbox = Callable[[], tuple[Environment, Evaluate]]


class Examples(NamedTuple):
    """A row for each level of each factor. Their model frame has the levels of the whole."""

    columns: dict[str, Vector]
    levels: list[tuple[str, str]]

    def merge(self, other: "Examples") -> "Examples":
        known = set(self.levels)
        new = np.flatnonzero([level not in known for level in other.levels])
        if not len(new):
            return self
        levels = [other.levels[row] for row in new] + self.levels
        require_memory(len(levels) ** 2, f"coding {len(levels):,} levels, a matrix")
        columns = {
            name: _joined(name, rows_at(other.columns[name], new), column)
            for name, column in self.columns.items()
        }
        return Examples(columns, levels)


class Survey(NamedTuple):
    """What the first pass learns. `examples` is None until some row can be fitted."""

    types: dict[str, str]
    warnings: list[str]
    omitted: int
    fitted: int = 0
    weighted: int = 0
    least_weight: float = np.inf
    greatest_weight: float = -np.inf
    examples: Examples | None = None

    def merge(self, other: "Survey") -> "Survey":
        for name, kind in other.types.items():
            if self.types.get(name, kind) != kind:
                raise RxError(
                    f"'{name}' is {self.types[name]} in one block and {kind} in another",
                    hint="Give it one type. Times with no zone are dates if all are midnights.",
                )
        return Survey(
            self.types | other.types,
            list(dict.fromkeys(self.warnings + other.warnings)),
            self.omitted + other.omitted,
            self.fitted + other.fitted,
            self.weighted + other.weighted,
            min(self.least_weight, other.least_weight),
            max(self.greatest_weight, other.greatest_weight),
            merged(self.examples, other.examples),
        )


@dataclass(frozen=True)
class Counted(Generic[Summary]):
    rows: int
    summary: Summary

    def merge(self, other: "Counted[Summary]") -> "Counted[Summary]":
        return Counted(self.rows + other.rows, self.summary.merge(other.summary))


@dataclass(frozen=True)
class BlockReader:
    """`code` has the rewritten form of each variable and option. No session is held."""

    terms: Terms
    options: RowOptions
    code: Mapping[Node, Node]
    sandbox: Sandbox

    def survey(self, family: Family, block: Frame) -> Survey:
        with quietly() as warnings:
            frame = self.frame(block)
            if frame.nrow:
                check_columns(frame)
                # A factor is judged later, when all its levels are known.
                if not (frame.terms.has_response and frame.variables[0].inherits("factor")):
                    observed_response(frame, family)
        types = {name: _type(column) for name, column in block.items() if not _is_blank(column)}
        survey = Survey(types, warnings, len(frame.omitted))
        if not frame.nrow:
            return survey
        weights = frame.weights_or_ones
        return survey._replace(
            fitted=frame.nrow,
            weighted=int(np.count_nonzero(weights)),
            least_weight=float(weights.min()),
            greatest_weight=float(weights.max()),
            examples=_examples(block, frame),
        )

    def summarise(
        self, recipe: Recipe, summarise: Callable[[Problem], Summary], block: Frame
    ) -> Counted[Summary] | None:
        with quietly():
            if not (frame := self.frame(block)).nrow:
                return None
            design = Design(recipe, frame.variables, frame.nrow)
            problem = Problem(design, response_less_offset(frame), frame.weights, is_part=True)
            return Counted(frame.nrow, summarise(problem))

    def frame(self, block: Frame) -> ModelFrame:
        builtins, evaluate = self.sandbox()

        def evaluate_rewritten(node: Node, scope: Environment) -> Value:
            value = _on_block(for_any_block(self.code[node]), block, scope, evaluate)
            if node is self.options.subset and value is not NULL and value.type_name != "logical":
                raise RxError("the subset of a dataset must be a condition on its rows", node.span)
            return value

        scope = Environment(builtins, dict(block.items()))
        options = self.options._replace(drop_unused_levels=False)
        return model_frame(self.terms, scope, evaluate_rewritten, options, RowNumbers(block.nrow))


def measure_block(
    node: Node, sandbox: Sandbox, summarise: Callable[[Floats], Summary], block: Frame
) -> Summary:
    builtins, evaluate = sandbox()
    with quietly():
        value = _on_block(node, block, Environment(builtins, dict(block.items())), evaluate)
        column = as_variable(deparse(node), node, value)
        if not (column.is_numeric or _is_blank(column)) or len(column) != block.nrow:
            raise RxError(f"{deparse(node)} must be one column of numbers", node.span)
        return summarise(as_floats(column))


def detached(terms: Terms) -> Terms:
    """Without the formula's environment, which cannot be sent to another process."""
    return replace(terms, formula=terms.formula._replace(env=Environment(None)))


def columns_used(code: list[Node], names: list[str]) -> list[str]:
    used = {name for node in code for name in variable_names(node)}
    return [name for name in names if name in used]


def _on_block(node: Node, block: Frame, scope: Environment, evaluate: Evaluate) -> Value:
    for name in read_as_codes(node) & set(block.names):
        if block.column(name).inherits("factor"):
            message = f"the codes of the factor '{name}' cannot be found by blocks"
            raise RxError(message, node.span, hint=f"For its labels, use as.character({name}).")
    return evaluate(node, scope)


def _examples(block: Frame, frame: ModelFrame) -> Examples:
    # A first row stands for the numeric variables, in case there is no factor.
    levels, places = [("", "")], [np.zeros(1, dtype=np.int64)]
    for name, column in frame.coded.items():
        if is_categorical(column):
            codes, labels, _ = Factor.from_value(column)
            present, rows = _a_row_for_each(codes, len(labels))
            levels += [(name, labels[code]) for code in present]
            places.append(rows)
    rows = as_vector(frame.row_names).data[np.concatenate(places)] - 1
    return Examples({name: rows_at(column, rows) for name, column in block.items()}, levels)


def _a_row_for_each(codes: Ints, count: int) -> tuple[Ints, Ints]:
    rows = np.full(count, -1)
    rows[codes] = np.arange(len(codes))
    present = np.flatnonzero(rows >= 0)
    return present, rows[present]


def _joined(name: str, later: Vector, earlier: Vector) -> Vector:
    """A column that is all NA has no type of its own."""
    if _is_blank(earlier) and not _is_blank(later):
        earlier = rows_at(later, np.full(len(earlier), -1))
    return as_vector(stacked(name, later, earlier))


def _is_blank(column: Vector) -> bool:
    return not len(column) or (column.na is not None and bool(column.na.all()))


def _type(column: Vector) -> str:
    return class_of(column)[0].replace("integer", "numeric")


class _Collector:
    def __init__(self) -> None:
        self.warnings: list[str] = []

    def warn(self, message: str) -> None:
        self.warnings.append(message)

    advise = note = warn


@contextmanager
def quietly() -> Iterator[list[str]]:
    """Collect warnings, which would otherwise come once for each block of each pass."""
    token = listener.set(collector := _Collector())
    try:
        with np.errstate(all="ignore"):
            yield collector.warnings
    finally:
        listener.reset(token)
