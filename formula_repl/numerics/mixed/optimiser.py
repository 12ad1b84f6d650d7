"""Minimise a deviance, given its gradient and a cheap guess at its Hessian.

Each step is Newton's on the guess, which secants correct. If that is slow, or stalls, the
Hessian is measured by differences of the gradient. Convergence is judged by the fall in the
deviance that one more step promises, which does not depend on how parameters are scaled.
"""

import math
from collections.abc import Callable
from contextvars import ContextVar
from typing import NamedTuple, TypeAlias

import numpy as np

from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.optimisation.descent import central_differences

_MOST_STEPS = 200
_PROMISED_FALL = 1e-10
# A search that rounding error stops has still converged if it promises no more than this.
_NEGLIGIBLE_FALL = 1e-4
_ROUNDING = 1e-13
_STEPS_BEFORE_MEASURING = 10
# Shares of a parameter's size.
_LONGEST_STEP = 3.0
_SHORT_STEP = 0.3

# Called at each step of any search, so that a long fit can show that it is moving.
on_step: ContextVar[Callable[[], None]] = ContextVar("on_step", default=lambda: None)


class Point(NamedTuple):
    value: float
    gradient: Floats
    curvature: Floats


class Minimum(NamedTuple):
    at: Floats
    value: float
    curvature: Floats
    converged: bool


# It raises LinAlgError or ArithmeticError where it has no value.
Objective: TypeAlias = Callable[[Floats], Point]


def minimise(objective: Objective, start: Floats, tolerance: float = _PROMISED_FALL) -> Minimum:
    at, point = start, objective(start)
    if not len(at):
        return Minimum(at, point.value, point.curvature, True)
    correction = np.zeros_like(point.curvature)
    measure_at, is_measured, fall = _STEPS_BEFORE_MEASURING, False, math.inf
    for count in range(_MOST_STEPS):
        on_step.get()()
        if count >= measure_at:
            correction = _measured_correction(objective, at, point)
            measure_at, is_measured = count + 2 + len(at) // 3, True
        step, downhill = _newton_step(point.curvature + correction, point.gradient)
        fall = -float(point.gradient @ step) / 2
        if fall < tolerance:
            if downhill is None:
                return Minimum(at + step, point.value - fall, point.curvature + correction, True)
            step = downhill * _SHORT_STEP * _size(at)
        found = _line_search(objective, at, point, step)
        if found is None or (fall < tolerance and found[1].value > point.value - tolerance):
            if is_measured:
                break
            measure_at = count
            continue
        step, reached = found
        if np.abs(step).max() < _SHORT_STEP * _size(at):
            correction = _secant_correction(correction, step, point, reached)
        else:
            correction = np.zeros_like(correction)
        at, point, is_measured = at + step, reached, False
    return Minimum(at, point.value, point.curvature + correction, fall < _NEGLIGIBLE_FALL)


def differences(function: Callable[[Floats], Floats], at: Floats, share: float = 1e-4) -> Floats:
    """The derivatives of an array in each parameter, which runs along the first axis."""
    return central_differences(function, at, share * np.maximum(np.abs(at), 0.1))


def hessian(objective: Objective, at: Floats, gradient: Floats) -> Floats:
    """By forward differences from the gradient at `at`: good to about five digits."""
    steps = 3e-6 * np.maximum(np.abs(at), 0.1)
    rows = np.array([objective(at + move).gradient - gradient for move in np.diag(steps)])
    rows /= steps[:, None]
    return np.asarray((rows + rows.T) / 2)


def _size(at: Floats) -> float:
    return max(float(np.abs(at).max()), 0.5)


def _measured_correction(objective: Objective, at: Floats, point: Point) -> Floats:
    try:
        return hessian(objective, at, point.gradient) - point.curvature
    except (np.linalg.LinAlgError, ArithmeticError):
        return np.zeros_like(point.curvature)


def _newton_step(curvature: Floats, gradient: Floats) -> tuple[Floats, Floats | None]:
    """A step that goes down even where the surface bends down, and that direction if any."""
    diagonal = np.abs(curvature.diagonal())
    scales = 1 / np.sqrt(diagonal + 1e-14 * diagonal.max() + 1e-30)
    values, vectors = np.linalg.eigh(curvature * scales * scales[:, None])
    vectors *= scales[:, None]
    step = -vectors @ (gradient @ vectors / np.maximum(np.abs(values), 1e-9))
    if values[0] > -1e-4:
        return step, None
    return step, vectors[:, 0] / np.abs(vectors[:, 0]).max()


def _line_search(
    objective: Objective, at: Floats, point: Point, step: Floats
) -> tuple[Floats, Point] | None:
    longest = _LONGEST_STEP * _size(at)
    step = step * (longest / max(float(np.abs(step).max()), longest))
    allowance = _ROUNDING * abs(point.value)
    for _ in range(12):
        slope = float(point.gradient @ step)
        try:
            reached = objective(at + step)
        except (np.linalg.LinAlgError, ArithmeticError):
            step = step / 4
            continue
        rise = reached.value - point.value
        if rise <= 0.05 * slope + allowance:
            return step, reached
        # Move to the lowest point of the parabola through what is known.
        share = -slope / (2 * (rise - slope)) if rise > slope else 0
        step = step * min(max(share, 0.2), 0.5)
        allowance = 0
    return None


def _secant_correction(correction: Floats, step: Floats, before: Point, after: Point) -> Floats:
    """The symmetric change of rank one that explains how the gradient moved."""
    guess = (before.curvature + after.curvature) / 2 + correction
    miss = after.gradient - before.gradient - guess @ step
    along = float(miss @ step)
    if along**2 <= 1e-4 * float(miss @ miss) * float(step @ step):
        return correction
    return correction + np.outer(miss, miss) / along
