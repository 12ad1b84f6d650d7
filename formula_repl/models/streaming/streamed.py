"""A linear model fitted to a dataset by blocks, with the solver that fits rows in memory.

A first pass finds the levels and checks the rows. The solver then makes its own passes.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.formula.design import Design
from formula_repl.formula.frame import ModelFrame, RowOptions, model_frame
from formula_repl.formula.recipe import Recipe
from formula_repl.formula.terms import Terms
from formula_repl.lazy import cached_property
from formula_repl.models.families.linear.fit import LinearFit, numeric_response
from formula_repl.models.streaming.block_code import Rewriter
from formula_repl.models.streaming.block_frames import (
    BlockReader,
    Counted,
    Sandbox,
    Survey,
    columns_used,
    detached,
    measure_block,
)
from formula_repl.models.streaming.rowless import RowlessDesign, RowlessFrame, absent_array
from formula_repl.numerics.solver.blocks import Problem, Summary
from formula_repl.numerics.solver.families import Family
from formula_repl.numerics.solver.least_squares import Solver
from formula_repl.numerics.solver.sketch import Sketch
from formula_repl.syntax.nodes import Call, Node
from formula_repl.values.core import NULL, Floats, Value
from formula_repl.values.dataset import Dataset
from formula_repl.values.environment import Environment, Evaluate
from formula_repl.values.frame import Frame


@dataclass(frozen=True)
class StreamedFit(LinearFit):
    keeps_rows: ClassVar[bool] = False

    survey: Survey
    sketch: Sketch

    @cached_property
    def design(self) -> Design:
        return RowlessDesign(self.recipe, self.survey.fitted)

    @cached_property
    def nobs(self) -> int:
        return self.survey.weighted

    @property
    def has_unequal_weights(self) -> bool:
        return self.survey.least_weight != self.survey.greatest_weight

    @cached_property
    def residual_quartiles(self) -> Floats:
        return self.sketch.five_numbers() if self.residual_ss else np.zeros(5)

    @property
    def has_exact_quartiles(self) -> bool:
        return self.sketch.is_exact or not self.residual_ss


@dataclass(frozen=True)
class Stream:
    """A dataset, and the session in which a formula about it was written."""

    data: Dataset
    env: Environment
    evaluate: Evaluate
    sandbox: Sandbox

    @property
    def columns(self) -> list[str]:
        return self.data.names

    def constant(self, node: Node) -> Value:
        # The empty columns are there to be suggested for a misspelt name.
        return self.evaluate(node, Environment(self.env, dict.fromkeys(self.columns, NULL)))

    def is_builtin(self, function: str) -> bool:
        return self.env.find_function(function) is self.sandbox()[0].find_function(function)

    def measure(self, node: Node, summarise: Callable[[Floats], Summary]) -> Summary:
        on_block = partial(measure_block, node, self.sandbox, summarise)
        found = self.data.total(columns_used([node], self.columns), on_block, "Measuring")
        if found is None:
            raise RxError("the data has no rows to fit: it is empty")
        return found


class Surveyed(NamedTuple):
    """A dataset after the first pass: how to read it, and a frame with every level of the whole."""

    data: Dataset
    columns: list[str]
    reader: BlockReader
    survey: Survey
    examples: ModelFrame

    @classmethod
    def of(cls, stream: Stream, terms: Terms, options: RowOptions, family: Family) -> "Surveyed":
        reader = reader_for(stream, terms, options)
        columns = columns_used(list(reader.code.values()), stream.columns)
        survey = stream.data.total(columns, partial(reader.survey, family), "Checking")
        if survey is None or survey.examples is None or not survey.weighted:
            raise RxError(f"the data has no rows to fit: {_why_no_rows(survey)}")
        for message in survey.warnings:
            warn(message)
        examples = _example_frame(stream, terms, reader, dict(survey.examples.columns))
        return cls(stream.data, columns, reader, survey, examples)

    @property
    def frame(self) -> ModelFrame:
        return RowlessFrame.like(self.examples, self.survey.fitted, self.survey.omitted)

    def total(self, on_block: Callable[[Frame], Counted[Summary] | None]) -> Summary:
        found = self.data.total(self.columns, on_block, "Fitting")
        if found is None or found.rows != self.survey.fitted:
            raise RxError("the dataset changed while it was being fitted")
        return found.summary


def reader_for(stream: Stream, terms: Terms, options: RowOptions) -> BlockReader:
    rewriter = Rewriter(stream)
    written = [*terms.variables, options.subset, options.weights, options.offset]
    code = {node: rewriter.variable(node) for node in written if node is not None}
    return BlockReader(detached(terms), options, code, stream.sandbox)


def fit_streamed(call: Call, rows: Surveyed, recipe: Recipe, tol: float) -> StreamedFit:
    numeric_response(rows.examples)
    own = replace(recipe, terms=rows.reader.terms)
    source = Blocks(rows, recipe, partial(rows.reader.summarise, own))
    solution, sketch = Solver.of(source, tol).solve()
    assert sketch is not None
    solution = replace(solution, residuals=absent_array(rows.survey.fitted))
    return StreamedFit(call, rows.frame, recipe, solution, tol, rows.survey, sketch)


def _why_no_rows(survey: Survey | None) -> str:
    if survey is not None and survey.fitted:
        return "every weight is zero"
    return "every row has a missing value" if survey and survey.omitted else "it is empty"


def _example_frame(
    stream: Stream, terms: Terms, reader: BlockReader, columns: dict[str, Value]
) -> ModelFrame:
    """Its source holds the rewritten code, so new rows get the whole data's constants."""

    def evaluate(node: Node, scope: Environment) -> Value:
        return stream.evaluate(reader.code[node], scope)

    options = reader.options._replace(subset=None)
    frame = model_frame(terms, Environment(stream.env, columns), evaluate, options)
    code = {name: reader.code[node] for name, node in frame.source.code.items()}
    inputs = {name: value for name, value in frame.source.inputs.items() if name in columns}
    return replace(frame, source=frame.source._replace(code=code, inputs=inputs))


class Blocks:
    """A dataset as a source of rows for the solver. `on_block` takes a summariser and a block."""

    def __init__(self, rows: Surveyed, recipe: Recipe, on_block: Callable[..., Any]) -> None:
        self._rows, self._on_block = rows, on_block
        self.shape = rows.survey.fitted, len(recipe.assign)
        self.has_intercept = recipe.terms.has_intercept
        self.weighted_row_count = rows.survey.weighted
        # The answers of passes that have been made already, along with something else.
        self.known: dict[Callable[[Problem], Any], Any] = {}

    def total(self, summarise: Callable[[Problem], Summary]) -> Summary:
        found: Summary = self.known.get(summarise) or self._rows.total(
            partial(self._on_block, summarise)
        )
        return found
