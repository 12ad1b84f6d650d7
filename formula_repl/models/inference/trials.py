"""Refit a model with other terms, keeping only what a test needs of the result."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from formula_repl.formula.design import Design
from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.submodels import design_of_terms
from formula_repl.models.families.glm.fit import GlmFit, Regression, deviance_of
from formula_repl.models.families.linear.fit import response_less_offset
from formula_repl.numerics.solver.irls import Iterated, Problem, irls, working_residuals
from formula_repl.numerics.solver.least_squares import least_squares


class Trial(NamedTuple):
    """One model that was tried. `score` is Rao's statistic against the fit, if it is asked for."""

    rank: int
    deviance: float
    score: float = np.nan

    @classmethod
    def of_linear(cls, frame: ModelFrame, design: Design, tol: float) -> "Trial":
        solution = least_squares(design, response_less_offset(frame), frame.weights, tol)
        return cls(len(solution.kept), solution.residual_ss)

    @classmethod
    def of_glm(cls, iterated: Iterated, score: float = np.nan) -> "Trial":
        return cls(len(iterated.solution.kept), iterated.point.deviance, score)


def without_terms(fit: Regression, left_out: Collection[int], *, scores: bool = False) -> Trial:
    """The fit less the terms at these places."""
    if not left_out:
        return Trial(fit.rank, deviance_of(fit))
    places = (place for place in range(len(fit.terms.terms)) if place not in left_out)
    design = design_of_terms(fit.frame, fit.recipe, places)
    if not isinstance(fit, GlmFit):
        return Trial.of_linear(fit.frame, design, fit.tol)
    smaller = irls(design, fit.problem)
    score = score_statistic(fit.problem, smaller, fit.design) if scores else np.nan
    return Trial.of_glm(smaller, score)


def score_statistic(problem: Problem, smaller: Iterated, larger: Design) -> float:
    """Rao's statistic: how much of a fit's working residuals a larger design explains."""
    residuals = working_residuals(problem, smaller.point)
    effects = least_squares(larger, residuals, smaller.weights, problem.control.tol).effects
    return float(np.sum(effects[int(larger.has_intercept) :] ** 2))
