"""Iteratively reweighted least squares, with R's starting values and stopping rule."""

import math
from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.solver.blocks import Problem as LinearProblem
from formula_repl.numerics.solver.blocks import Source, as_compact
from formula_repl.numerics.solver.families import Family, Observed
from formula_repl.numerics.solver.least_squares import Rows, Solution, Solver
from formula_repl.numerics.solver.misfit import linear_combination
from formula_repl.numerics.solver.small_steps import SmallSteps, StepsWithoutAliased

_NEEDS_START = "Give starting coefficients with start =, or try another link."
_MOST_GROWTH = 100


class Control(NamedTuple):
    """Stop when the deviance changes by less than `epsilon` of itself."""

    epsilon: float = 1e-8
    maxit: int = 25
    # Also halve a step that overshoots, which R's glm does not.
    descends: bool = False

    @property
    def most_steps(self) -> int:
        """Halved steps are short, so more are allowed."""
        return 4 * self.maxit if self.descends else self.maxit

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


class Cases(Protocol):
    """The rows of a fit, which may be in memory or be read by blocks."""

    def at(self, coefficients: Floats) -> Point | None:
        """None if the means there are impossible ones."""

    def linearised(self, point: Point) -> tuple[Source, Floats]:
        """The weighted linear model that approximates the fit at a point, and its weights."""


class _InMemory(NamedTuple):
    design: Rows
    problem: Problem

    def at(self, coefficients: Floats) -> Point | None:
        point = point_at(self.design, self.problem, coefficients)
        return point if is_possible(self.problem, point) else None

    def linearised(self, point: Point) -> tuple[Source, Floats]:
        target, weights = working_problem(self.problem, point)
        return LinearProblem(self.design, target, weights), weights


def irls(
    design: Rows, problem: Problem, eta: Floats | None = None, start: Floats | None = None
) -> Iterated:
    """Fit from a linear predictor `eta`, or coefficients `start`, or else from the data."""
    design = as_compact(design)
    first = first_point(design, problem, eta, start)
    steps = SmallSteps(design) if design.is_small else None
    return iterate(_InMemory(design, problem), first, problem.control, steps)


def iterate(
    cases: Cases,
    point: Point,
    control: Control,
    steps: SmallSteps | StepsWithoutAliased | None = None,
) -> Iterated:
    deviances: list[float] = []
    at_boundary = False
    while True:
        before, goal, solver = point, None, None
        source, weights = cases.linearised(before)
        if steps and isinstance(source, LinearProblem):
            goal = steps.goal(source.y, weights, before.coefficients)
        if goal is None:
            solver = Solver.of(source, control.tol)
            goal = solver.first_coefficients
            has_aliased = solver.centred is not None and 0 < len(solver.kept) < len(goal)
            if has_aliased and not deviances and isinstance(source, LinearProblem):
                steps = StepsWithoutAliased(source.design, solver.kept, control.tol)
        point, was_shortened = _step(cases, control, before, goal)
        at_boundary |= was_shortened
        deviances.append(point.deviance)
        change = abs(point.deviance - before.deviance) / (abs(point.deviance) + 0.1)
        converged = change < control.epsilon
        if converged or len(deviances) >= control.most_steps:
            break
    solution = (solver or Solver.of(source, control.tol)).solve().solution
    if solution.is_refined and not was_shortened:
        point = cases.at(np.nan_to_num(solution.coefficients)) or point
    if was_shortened and point.coefficients is not None:
        reached = np.where(np.isnan(solution.coefficients), np.nan, point.coefficients)
        solution = replace(solution, coefficients=reached)
    return Iterated(solution, weights, point, before, deviances, converged, at_boundary)


def is_possible(problem: Problem, point: Point) -> bool:
    return math.isfinite(point.deviance) and problem.family.allows(point.eta, point.means)


def working_residuals(problem: Problem, point: Point) -> Floats:
    return (problem.observed.y - point.means) / problem.family.link.slope(point.eta)


def first_point(design: Rows, problem: Problem, eta: Floats | None, start: Floats | None) -> Point:
    family = problem.family
    if eta is not None:
        point = _at_eta(problem, eta, start)
    elif start is not None or not design.shape[1]:
        point = point_at(design, problem, np.zeros(0) if start is None else start)
    else:
        point = _at_eta(problem, family.link.apply(family.first_means(problem.observed)), None)
    if not family.allows(point.eta, point.means):
        raise RxError("cannot find valid starting values: please specify some", hint=_NEEDS_START)
    return point


def point_at(design: Rows, problem: Problem, coefficients: Floats) -> Point:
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
    if not math.isfinite(weights.dot(target)):
        raise RxError("the fit diverged: its working weights are not finite", hint=_NEEDS_START)
    return target, weights


def _step(cases: Cases, control: Control, before: Point, goal: Floats) -> tuple[Point, bool]:
    """Move to the coefficients `goal`, halving the step until the means are possible ones."""
    must_descend = control.descends and before.coefficients is not None
    was_outside = False
    for _ in range(control.most_steps + 1):
        point = cases.at(goal)
        was_outside |= point is None and not must_descend
        if point and not (must_descend and _overshoots(before, point, control)):
            if was_outside:
                warn("step size truncated: out of bounds")
            return point, was_outside
        if before.coefficients is None:
            break
        goal = (goal + before.coefficients) / 2
    message = "no valid set of coefficients has been found: please supply starting values"
    raise RxError(message, hint=_NEEDS_START)


def _overshoots(before: Point, point: Point, control: Control) -> bool:
    """Scoring comes down only slowly from means that are far too high."""
    if (point.means > _MOST_GROWTH * before.means).any():
        return True
    return point.deviance > before.deviance + control.epsilon * (abs(before.deviance) + 0.1)
