"""A linear model fitted to a dataset by blocks, with the solver that fits rows in memory.

A first pass finds the levels and checks the rows. The solver then makes its own passes.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import ClassVar

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.formula.design import Design
from formula_repl.formula.frame import ModelFrame, RowOptions, model_frame
from formula_repl.formula.recipe import ContrastChoice, Recipe, build_recipe
from formula_repl.formula.terms import Terms
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.models.streaming.block_code import Rewriter
from formula_repl.models.streaming.block_frames import (
    BlockReader,
    Sandbox,
    Survey,
    columns_used,
    detached,
    measure_block,
)
from formula_repl.models.streaming.rowless import RowlessDesign, RowlessFrame, absent_array
from formula_repl.numerics.solver.blocks import Problem, Summary
from formula_repl.numerics.solver.least_squares import Solver
from formula_repl.numerics.solver.sketch import Sketch
from formula_repl.syntax.nodes import Call, Node
from formula_repl.values.core import NULL, Floats, Value
from formula_repl.values.dataset import Dataset
from formula_repl.values.environment import Environment, Evaluate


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


def fit_streamed(
    call: Call,
    stream: Stream,
    terms: Terms,
    options: RowOptions,
    choose_contrasts: Callable[[ModelFrame], ContrastChoice],
    tol: float,
) -> StreamedFit:
    rewriter = Rewriter(stream)
    written = [*terms.variables, options.subset, options.weights, options.offset]
    code = {node: rewriter.variable(node) for node in written if node is not None}
    reader = BlockReader(detached(terms), options, code, stream.sandbox)
    columns = columns_used(list(code.values()), stream.columns)
    survey = stream.data.total(columns, reader.survey, "Checking")
    if survey is None or survey.examples is None or not survey.weighted:
        raise RxError(f"the data has no rows to fit: {_why_no_rows(survey)}")
    for message in survey.warnings:
        warn(message)
    examples = _example_frame(stream, terms, reader, dict(survey.examples.columns))
    recipe = build_recipe(examples, choose_contrasts(examples))
    solution, sketch = Solver.of(_Blocks(stream.data, columns, reader, recipe, survey), tol).solve()
    assert sketch is not None
    frame = RowlessFrame.like(examples, survey.fitted, survey.omitted)
    solution = replace(solution, residuals=absent_array(survey.fitted))
    return StreamedFit(call, frame, recipe, solution, tol, survey, sketch)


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


class _Blocks:
    """A dataset as a source of rows for the solver."""

    def __init__(
        self, data: Dataset, columns: list[str], reader: BlockReader, recipe: Recipe, survey: Survey
    ) -> None:
        self._data, self._columns, self._reader = data, columns, reader
        self._recipe = replace(recipe, terms=reader.terms)
        self.shape = survey.fitted, len(recipe.assign)
        self.has_intercept = recipe.terms.has_intercept
        self.weighted_row_count = survey.weighted

    def total(self, summarise: Callable[[Problem], Summary]) -> Summary:
        on_block = partial(self._reader.summarise, self._recipe, summarise)
        found = self._data.total(self._columns, on_block, "Fitting")
        if found is None or found.rows != self.shape[0]:
            raise RxError("the dataset changed while it was being fitted")
        return found.summary
