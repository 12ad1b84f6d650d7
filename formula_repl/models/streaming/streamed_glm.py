"""A generalized linear model fitted to a dataset by blocks, with the iteration used in memory.

Each step is one pass, which finds the deviance and the next step's cross-products together.
"""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np

from formula_repl.errors import RxError, advise
from formula_repl.formula.design import Design
from formula_repl.formula.recipe import Recipe
from formula_repl.lazy import cached_property
from formula_repl.models.families.glm.fit import GlmFit, check_start, warn_of_trouble
from formula_repl.models.families.glm.response import observed_response
from formula_repl.models.families.glm.separation import separated_rows, separation_text
from formula_repl.models.likelihood import LogLikelihood
from formula_repl.models.streaming.block_fits import BlockModel, BlockRows, portable
from formula_repl.models.streaming.rowless import RowlessDesign, absent_array
from formula_repl.models.streaming.streamed import Blocks, Surveyed
from formula_repl.numerics.solver.blocks import Source
from formula_repl.numerics.solver.cross_products import CrossProducts, cross_products
from formula_repl.numerics.solver.families import Family, Observed
from formula_repl.numerics.solver.irls import (
    Control,
    Iterated,
    Point,
    Problem,
    is_possible,
    iterate,
)
from formula_repl.numerics.solver.least_squares import Solution
from formula_repl.syntax.nodes import Call
from formula_repl.values.core import Floats


class GlmTotals(NamedTuple):
    """What the rows add up to at the estimates."""

    nobs: int
    log_likelihood: float
    pearson_ss: float
    null_deviance: float
    separated: int
    least_mean: float
    greatest_mean: float

    def merge(self, other: "GlmTotals") -> "GlmTotals":
        return GlmTotals(
            self.nobs + other.nobs,
            self.log_likelihood + other.log_likelihood,
            self.pearson_ss + other.pearson_ss,
            self.null_deviance + other.null_deviance,
            self.separated + other.separated,
            min(self.least_mean, other.least_mean),
            max(self.greatest_mean, other.greatest_mean),
        )


@dataclass(frozen=True)
class StreamedGlmFit(GlmFit):
    keeps_rows: ClassVar[bool] = False

    totals: GlmTotals

    @cached_property
    def design(self) -> Design:
        return RowlessDesign(self.recipe, self.frame.nrow)

    @cached_property
    def nobs(self) -> int:
        return self.totals.nobs

    @cached_property
    def null_deviance(self) -> float:
        return self.totals.null_deviance

    @property
    def pearson_ss(self) -> float:
        return self.totals.pearson_ss

    @cached_property
    def log_likelihood(self) -> LogLikelihood:
        count = self.rank + (self.family.dispersion is None)
        return LogLikelihood(self.totals.log_likelihood, count, self.frame.nrow)


def fit_streamed_glm(
    call: Call,
    rows: Surveyed,
    recipe: Recipe,
    family: Family,
    control: Control,
    start: Floats | None,
) -> StreamedGlmFit:
    check_start(start, recipe)
    if rows.examples.variables[0].inherits("factor"):
        observed_response(rows.examples, family)
    cases = _Cases(rows, BlockModel.of(rows.reader, recipe, family, rows.examples))
    iterated, sums = cases.fitted(control, start), cases.sums
    null_coefficients = np.zeros(len(recipe.names))
    if recipe.terms.has_intercept and rows.examples.offset is not None:
        alone = replace(recipe, terms=replace(recipe.terms, terms=()), pieces=[])
        null = _Cases(rows, BlockModel.of(rows.reader, alone, family, rows.examples))
        null_coefficients[0] = null.fitted(control, None).solution.coefficients[0]
    elif recipe.terms.has_intercept:
        null_coefficients[0] = family.link.apply(np.array([sums.response / sums.weight]))[0]
    at = portable(iterated.solution), iterated.before.coefficients, null_coefficients
    on_block = partial(_totals, *at, iterated.point.deviance / sums.size)
    totals = rows.total(partial(cases.model.summarise, on_block))
    warn_of_trouble(family, iterated, totals.least_mean, totals.greatest_mean)
    if totals.separated:
        advise(separation_text(totals.separated, totals.nobs))
    absent, frame = absent_array(rows.survey.fitted), rows.frame
    iterated = iterated._replace(solution=replace(iterated.solution, residuals=absent))
    problem = Problem(family, Observed(absent, absent), frame.offset, control)
    solved = recipe, iterated.solution, control.tol
    return StreamedGlmFit(call, frame, *solved, problem, iterated, {}, totals)


def _totals(
    solution: Solution, before: Floats | None, null: Floats, mean_deviance: float, rows: BlockRows
) -> GlmTotals:
    fit, (family, observed, *_) = rows.fit(solution, before), rows.problem
    # Given its share of the whole deviance, a block's likelihood is its share of the whole one.
    likelihood = family.log_likelihood(observed, fit.fitted, mean_deviance * family.size(observed))
    null_deviance = rows.point(null).deviance if np.isfinite(null).all() else 0.0
    separated, means = separated_rows(fit.problem, fit.iterated), fit.fitted
    return GlmTotals(
        fit.nobs, likelihood, fit.pearson_ss, null_deviance, separated, means.min(), means.max()
    )


class _Sums(NamedTuple):
    """One pass at some coefficients. `products` is None if the means there are impossible."""

    deviance: float
    products: CrossProducts | None
    weight: float
    response: float
    size: float

    @classmethod
    def of(cls, coefficients: Floats | None, rows: BlockRows) -> "_Sums":
        point, (family, observed, *_) = rows.point(coefficients), rows.problem
        can_step = is_possible(rows.problem, point)
        products = cross_products(rows.linearised(point)) if can_step else None
        weight, response = float(observed.weights.sum()), float(observed.weights @ observed.y)
        return cls(point.deviance, products, weight, response, family.size(observed))

    def merge(self, other: "_Sums") -> "_Sums":
        return _Sums(
            self.deviance + other.deviance,
            self.products and other.products and self.products.merge(other.products),
            self.weight + other.weight,
            self.response + other.response,
            self.size + other.size,
        )


class _Cases:
    """A dataset as the rows of an iteration. `sums` are those of the last possible point."""

    def __init__(self, rows: Surveyed, model: BlockModel) -> None:
        self.rows, self.model = rows, model
        self.sums = _Sums(math.nan, None, 0, 0, 0)
        self._absent = absent_array(rows.survey.fitted)

    def fitted(self, control: Control, start: Floats | None) -> Iterated:
        if not self.model.recipe.names:
            raise RxError("the model has no coefficients")
        if (first := self.at(start)) is None:
            raise RxError("cannot find valid starting values: please specify some")
        return iterate(self, first, control)

    def at(self, coefficients: Floats | None) -> Point | None:
        sums = self.rows.total(partial(self.model.summarise, partial(_Sums.of, coefficients)))
        if sums.products is None:
            return None
        self.sums = sums
        return Point(coefficients, self._absent, self._absent, sums.deviance)

    def linearised(self, point: Point) -> tuple[Source, Floats]:
        on_block = partial(self.model.summarise_linearised, point.coefficients)
        source = Blocks(self.rows, self.model.recipe, on_block)
        source.known[cross_products] = self.sums.products
        return source, self._absent
