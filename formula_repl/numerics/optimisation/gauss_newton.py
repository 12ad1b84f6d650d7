"""Nonlinear least squares, after Bates and Watts (1988), section 2.2."""

import math
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.solver.triangle import column_norms, inverted, triangle_of

Residuals = Callable[[Floats], Floats]
# Told of each point: the residual sum of squares, the offset and the parameters.
Tracer = Callable[[float, float, Floats], None]

_NUDGE = math.sqrt(sys.float_info.epsilon)
# A parameter's slopes must add this share of their norm to those before them.
_TOL = 1e-7
_TRIES_PER_STEP = 10
_TIGHT: dict[str, Any] = {"ftol": 1e-14, "xtol": 1e-12, "gtol": None}
_HINT = "Try starting values nearer the answer, or fewer parameters."


class Control(NamedTuple):
    maxiter: int = 50
    tol: float = 1e-5
    min_factor: float = 1 / 1024
    # Give the last point, with its `problem`, rather than fail.
    warn_only: bool = False
    # Added to the residuals' scale in the test of convergence, so that an exact fit can pass.
    scale_offset: float = 0


class Solution(NamedTuple):
    parameters: Floats
    residuals: Floats
    # The derivatives of the fitted values, a column for each parameter.
    slopes: Floats
    unscaled_covariance: Floats
    steps: int
    # How much of the residuals a further step could explain, relative to the rest.
    offset: float
    # Why it stopped short, if it did.
    problem: str = ""

    @classmethod
    def at(
        cls, residuals_at: Residuals, parameters: Floats, steps: int = 0, problem: str = ""
    ) -> "Solution":
        """For a point that was reached some other way."""
        here = _Tangent.at(residuals_at, parameters, residuals_at(parameters), 0)
        return here.solution(steps, problem)


class _Tangent(NamedTuple):
    parameters: Floats
    residuals: Floats
    slopes: Floats
    inverse_triangle: Floats
    step: Floats
    offset: float

    @classmethod
    def at(
        cls, residuals_at: Residuals, parameters: Floats, residuals: Floats, scale_offset: float
    ) -> "_Tangent":
        slopes, count = _slopes(residuals_at, parameters, residuals), len(parameters)
        upper = triangle_of(np.array([*slopes.T, residuals]).T)
        triangle, explained = upper[:count, :count], upper[:count, -1]
        added = np.abs(triangle.diagonal())
        if len(added) < count or np.count_nonzero(added <= _TOL * column_norms(triangle)):
            raise RxError("singular gradient", hint=_HINT)
        inverse = inverted(triangle)
        floor = scale_offset * math.sqrt(len(residuals) - count)
        length, rest = math.hypot(*explained.tolist()), math.hypot(*upper[count:, -1], floor)
        offset = float(np.divide(length, rest)) if length else 0.0
        return cls(parameters, residuals, slopes, inverse, inverse @ explained, offset)

    def solution(self, steps: int, problem: str = "") -> Solution:
        covariance = self.inverse_triangle @ self.inverse_triangle.T
        return Solution(*self[:3], covariance, steps, self.offset, problem)


def gauss_newton(
    residuals_at: Residuals, start: Floats, control: Control, trace: Tracer | None = None
) -> Solution:
    """A step is halved until it helps, and the next may be twice as long."""
    parameters, residuals, factor = start, residuals_at(start), 1.0
    for steps in range(control.maxiter):
        here = _Tangent.at(residuals_at, parameters, residuals, control.scale_offset)
        if trace:
            trace(float(residuals @ residuals), here.offset, parameters)
        if here.offset <= control.tol:
            return here.solution(steps)
        while True:
            if factor < control.min_factor:
                problem = (
                    f"step factor {factor:g} reduced below 'minFactor' of {control.min_factor:g}"
                )
                return _stopped(here.solution(steps, problem), control)
            moved = parameters + factor * here.step
            if (tried := residuals_at(moved)) @ tried <= residuals @ residuals:
                break
            factor /= 2
        parameters, residuals, factor = moved, tried, min(2 * factor, 1)
    problem = f"number of iterations exceeded maximum of {control.maxiter}"
    if not control.warn_only:
        raise RxError(problem, hint=_HINT)
    last = Solution.at(residuals_at, parameters, control.maxiter, problem)
    return _stopped(last._replace(offset=here.offset), control)


def within_bounds(
    residuals_at: Residuals,
    start: Floats,
    bounds: Floats,
    control: Control,
    trace: Tracer | None = None,
) -> Solution:
    """By a trust region. `bounds` has a row of lower limits and one of upper limits."""
    from scipy.optimize import least_squares

    def slopes_at(parameters: Floats) -> Floats:
        """A nudge turns back from an upper limit, past which the curve may be undefined."""
        residuals = residuals_at(parameters)
        if trace:
            trace(float(residuals @ residuals), math.nan, parameters)
        nudges = _NUDGE * np.maximum(np.abs(parameters), np.where(start, np.abs(start), 1) / 100)
        nudges = np.where(parameters + nudges > bounds[1], -nudges, nudges)
        moved = [residuals_at(parameters + nudge) - residuals for nudge in np.diag(nudges)]
        return np.asarray(np.column_stack(moved) / nudges)

    most = _TRIES_PER_STEP * control.maxiter
    found = least_squares(
        residuals_at, start, slopes_at, tuple(bounds), x_scale="jac", max_nfev=most, **_TIGHT
    )
    best = np.choose(found.active_mask + 1, [bounds[0], found.x, bounds[1]])
    problem = "" if found.success else "function evaluation limit reached without convergence"
    solution = Solution.at(residuals_at, best, (found.njev or 1) - 1, problem)
    return _stopped(solution, control) if problem else solution


def _stopped(solution: Solution, control: Control) -> Solution:
    if not control.warn_only:
        raise RxError(solution.problem, hint=_HINT)
    warn(solution.problem)
    return solution


def _slopes(residuals_at: Residuals, parameters: Floats, residuals: Floats) -> Floats:
    """The derivatives of the fitted values, by forward differences."""
    nudges = _NUDGE * np.where(parameters, np.abs(parameters), 1)
    changes = [residuals - residuals_at(parameters + nudge) for nudge in np.diag(nudges)]
    slopes: Floats = np.array(changes).T / nudges
    return slopes


def linear_part(columns: Floats, response: Floats) -> tuple[Floats, Floats]:
    """The best multiples of some columns, and what they leave of the response."""
    if not np.isfinite(columns).all():
        raise RxError("Missing value or an infinity produced when evaluating the model")
    lengths = np.linalg.norm(columns, axis=0)
    lengths[lengths == 0] = 1
    multiples = np.linalg.lstsq(columns / lengths, response)[0] / lengths
    return multiples, response - columns @ multiples
