"""Iteratively reweighted least squares, with R's starting values and stopping rule."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.solver.blocks import Problem as LinearProblem
from formula_repl.numerics.solver.blocks import as_compact
from formula_repl.numerics.solver.families import Family, Observed
from formula_repl.numerics.solver.least_squares import Rows, Solution, Solver
from formula_repl.numerics.solver.misfit import linear_combination

_NEEDS_START = "Give starting coefficients with start =, or try another link."


class Control(NamedTuple):
    """Stop when the deviance changes by less than `epsilon` of itself."""

    epsilon: float = 1e-8
    maxit: int = 25

    @property
    def tol(self) -> float:
        """The solver's threshold for an aliased column."""
        return min(1e-7, self.epsilon / 1000)


class Problem(NamedTuple):
    """Everything about a fit but its design."""

    family: Family
    observed: Observed
    offset: Floats | None
    control: Control


class Point(NamedTuple):
    """The fit at some coefficients, which are unknown before the first step."""

    coefficients: Floats | None
    eta: Floats
    means: Floats
    deviance: float


class Iterated(NamedTuple):
    """`solution` and `weights` are those of the last step, which led from `before` to `point`."""

    solution: Solution
    weights: Floats
    point: Point
    before: Point
    deviances: list[float]
    converged: bool
    at_boundary: bool


def irls(
    design: Rows, problem: Problem, eta: Floats | None = None, start: Floats | None = None
) -> Iterated:
    """Fit from a linear predictor `eta`, or coefficients `start`, or else from the data."""
    design = as_compact(design)
    point = _first_point(design, problem, eta, start)
    deviances: list[float] = []
    at_boundary = False
    while True:
        before = point
        target, weights = working_problem(problem, before)
        solver = Solver.of(LinearProblem(design, target, weights), problem.control.tol)
        point, was_shortened = _step(design, problem, before, solver.first_coefficients)
        at_boundary |= was_shortened
        deviances.append(point.deviance)
        change = abs(point.deviance - before.deviance) / (abs(point.deviance) + 0.1)
        converged = change < problem.control.epsilon
        if converged or len(deviances) >= problem.control.maxit:
            break
    solution = solver.solve().solution
    if solution.is_refined and not was_shortened:
        point = _step(design, problem, before, np.nan_to_num(solution.coefficients))[0]
    if was_shortened and point.coefficients is not None:
        reached = np.where(np.isnan(solution.coefficients), np.nan, point.coefficients)
        solution = replace(solution, coefficients=reached)
    return Iterated(solution, weights, point, before, deviances, converged, at_boundary)


def working_residuals(problem: Problem, point: Point) -> Floats:
    return (problem.observed.y - point.means) / problem.family.link.slope(point.eta)


def _first_point(design: Rows, problem: Problem, eta: Floats | None, start: Floats | None) -> Point:
    family = problem.family
    if eta is not None:
        point = _at_eta(problem, eta, start)
    elif start is not None or not design.shape[1]:
        point = _at_coefficients(design, problem, np.zeros(0) if start is None else start)
    else:
        point = _at_eta(problem, family.link.apply(family.first_means(problem.observed)), None)
    if not family.allows(point.eta, point.means):
        raise RxError("cannot find valid starting values: please specify some", hint=_NEEDS_START)
    return point


def _at_coefficients(design: Rows, problem: Problem, coefficients: Floats) -> Point:
    eta = linear_combination(design, coefficients)
    return _at_eta(problem, eta if problem.offset is None else eta + problem.offset, coefficients)


def _at_eta(problem: Problem, eta: Floats, coefficients: Floats | None) -> Point:
    means = problem.family.link.inverse(eta)
    return Point(coefficients, eta, means, problem.family.deviance(problem.observed, means))


def working_problem(problem: Problem, point: Point) -> tuple[Floats, Floats]:
    """The response and weights of the linear model that approximates the fit at this point."""
    family, observed = problem.family, problem.observed
    slope = family.link.slope(point.eta)
    target = observed.y - point.means
    target /= slope
    target += point.eta
    if problem.offset is not None:
        target -= problem.offset
    weights = slope * slope
    weights /= family.variance(point.means)
    weights *= observed.weights
    if not math.isfinite(weights @ target):
        raise RxError("the fit diverged: its working weights are not finite", hint=_NEEDS_START)
    return target, weights


def _step(design: Rows, problem: Problem, before: Point, goal: Floats) -> tuple[Point, bool]:
    """Move to the coefficients `goal`, halving the step until the means are possible ones."""
    for halvings in range(problem.control.maxit + 1):
        point = _at_coefficients(design, problem, goal)
        if math.isfinite(point.deviance) and problem.family.allows(point.eta, point.means):
            if halvings:
                warn("step size truncated: out of bounds")
            return point, halvings > 0
        if before.coefficients is None:
            break
        goal = (goal + before.coefficients) / 2
    message = "no valid set of coefficients has been found: please supply starting values"
    raise RxError(message, hint=_NEEDS_START)
