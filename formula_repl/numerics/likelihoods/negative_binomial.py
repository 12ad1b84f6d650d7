"""Estimate the negative binomial's theta, alone or with the coefficients (Lawless, 1987).

The two are nearly uncorrelated, so a Newton step for each in turn settles in a few rounds.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from formula_repl.numerics import special
from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.optimisation.newton import Surface, maximise
from formula_repl.numerics.solver.blocks import Problem as LinearProblem
from formula_repl.numerics.solver.families import POISSON, NegativeBinomial, Observed
from formula_repl.numerics.solver.irls import Point, Problem, point_at, working_problem
from formula_repl.numerics.solver.least_squares import Rows, Solver

# The squared length of a round's move, in standard errors.
_SETTLED, _NEARLY_SETTLED = 1e-11, 1e-6
_MOST_HALVINGS = 30
_ROUNDING = 1e-13


class Theta(NamedTuple):
    value: float
    standard_error: float


NO_OVERDISPERSION = Theta(math.inf, math.nan)


class ThetaLikelihood:
    """The likelihood of theta for given means. Gamma functions are taken once for each count."""

    def __init__(self, observed: Observed) -> None:
        self._y, self._weights = observed.y, observed.weights
        self._counts, places = np.unique(observed.y, return_inverse=True)
        self._totals = np.bincount(places, observed.weights)

    def estimate(self, means: Floats) -> Theta:
        excess = float(self._weights @ ((self._y - means) ** 2 - self._y))
        # This is twice the score for 1 / theta at zero.
        if excess <= 0:
            return NO_OVERDISPERSION
        return self.improve(means, float(self._weights @ means**2) / excess)

    def improve(self, means: Floats, theta: float, most_steps: int = 100) -> Theta:
        # Far out the likelihood is too flat to find the way back.
        ceiling = math.log(max(1e4, 100 * theta))

        def likelihood(at: Floats) -> Surface:
            return self._surface(means, np.exp(at[0])) if at[0] < ceiling else Surface.impossible()

        found = maximise(likelihood, np.log([theta]), most_steps=most_steps)
        theta = math.exp(found.at[0])
        return Theta(theta, theta * math.sqrt(found.covariance[0, 0]))

    def _surface(self, means: Floats, theta: float) -> Surface:
        """In the logarithm of theta."""
        y, weights, totals, shifted = self._y, self._weights, self._totals, self._counts + theta
        logs, inverse = np.log1p(means / theta), 1 / (means + theta)
        ways = (
            -special.betaln(theta, self._counts + 1)
            - np.log(shifted)
            - self._counts * np.log(theta)
        )
        mean_log, shortfalls = weights @ logs, (means - y) * inverse
        value = totals @ ways - theta * mean_log - weights @ (y * logs)
        score = (
            totals @ (special.digamma(shifted) - special.digamma(theta))
            - mean_log
            + weights @ shortfalls
        )
        bend = totals @ (special.polygamma(1, shifted) - special.polygamma(1, theta))
        bend += weights @ (inverse * (means / theta - shortfalls))
        information = -theta * (theta * bend + score)
        return Surface(float(value), np.array([theta * score]), np.array([[information]]))


class Joint(NamedTuple):
    problem: Problem
    point: Point
    theta: Theta
    converged: bool


def fit_jointly(design: Rows, problem: Problem, poisson: Point) -> Joint:
    """Climb from the Poisson fit, which is the answer if the counts vary no more than it allows."""
    likelihood, point = ThetaLikelihood(problem.observed), poisson
    theta, move = likelihood.estimate(point.means), 0.0
    if theta is NO_OVERDISPERSION:
        return Joint(problem, point, theta, True)
    for _ in range(problem.control.most_steps):
        point, move = _improve_coefficients(design, _with_theta(problem, theta), point)
        before, theta = theta, likelihood.improve(point.means, theta.value)
        move += ((theta.value - before.value) / theta.standard_error) ** 2
        if move < _SETTLED:
            break
    return Joint(_with_theta(problem, theta), point, theta, move < _NEARLY_SETTLED)


def _with_theta(problem: Problem, theta: Theta) -> Problem:
    family = NegativeBinomial(problem.family.link, theta.value, is_dispersion_one=True)
    return problem._replace(family=family)


def _improve_coefficients(design: Rows, problem: Problem, before: Point) -> tuple[Point, float]:
    """One step that lowers the deviance, and its squared length in standard errors."""
    family, observed = problem.family, problem.observed
    assert isinstance(family, NegativeBinomial) and before.coefficients is not None
    target, weights = working_problem(problem, before)
    if family.link == POISSON.link:
        # The observed information, unlike the expected, does not overshoot at a wild count.
        ratios = (observed.y + family.theta) / (before.means + family.theta)
        weights *= ratios
        target += (observed.y / before.means - 1) * (1 / ratios - 1)
    goal = Solver.of(LinearProblem(design, target, weights), problem.control.tol).first_coefficients
    ceiling = family.deviance(observed, before.means) * (1 + _ROUNDING)
    for _ in range(_MOST_HALVINGS):
        point = point_at(design, problem, goal)
        move = float(weights @ (point.eta - before.eta) ** 2)
        is_better = point.deviance <= ceiling or move < _NEARLY_SETTLED
        if is_better and family.allows(point.eta, point.means):
            return point, move
        goal = (goal + before.coefficients) / 2
    return before, 0.0


def theta_by_deviance(observed: Observed, means: Floats, df: float) -> float:
    """The theta at which the deviance equals its degrees of freedom."""
    return _theta_where(lambda family: family.deviance(observed, means) - df)


def theta_by_moments(observed: Observed, means: Floats, df: float) -> float:
    """The theta at which Pearson's statistic equals its degrees of freedom."""
    squares = observed.weights * (observed.y - means) ** 2
    return _theta_where(lambda family: float(np.sum(squares / family.variance(means))) - df)


def _theta_where(excess: Callable[[NegativeBinomial], float]) -> float:
    from scipy.optimize import brentq

    def at_log(log_theta: float) -> float:
        return excess(NegativeBinomial(POISSON.link, math.exp(log_theta)))

    if not at_log(-40) < 0:
        return math.nan
    return math.exp(brentq(at_log, -40, 40)) if at_log(40) > 0 else math.inf
