"""A minimum of a function of several variables.

These are algorithms 19 and 21 of Nash's Compact Numerical Methods (1990), which R's
`optim` documents. They stop at a loose tolerance, so the digits printed depend on each step.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from formula_repl.numerics.arrays import Floats

Surface: TypeAlias = Callable[[Floats], float]
Gradient: TypeAlias = Callable[[Floats], Floats]
# The lower bounds and the upper ones.
Box: TypeAlias = tuple[Floats, Floats]

CONVERGED, OUT_OF_STEPS, DEGENERATE, STALLED = 0, 1, 10, 52
_SUCCESSES = (
    "CONVERGENCE: REL_REDUCTION_OF_F <= FACTR*EPSMCH",
    "CONVERGENCE: NORM OF PROJECTED GRADIENT <= PGTOL",
)
# The height of a point where the function is not finite.
_WALL = 1e35


class Limits(NamedTuple):
    steps: int
    relative: float
    absolute: float


class Minimum(NamedTuple):
    x: Floats
    height: float
    evaluations: int | None
    gradients: int | None
    status: int
    message: str | None = None


def nelder_mead(f: Surface, start: Floats, height: float, limits: Limits) -> Minimum:
    """Roll a simplex downhill from `start`, where the function has the given height."""
    evaluations = 1

    def measure(x: Floats) -> float:
        nonlocal evaluations
        evaluations += 1
        return value if math.isfinite(value := f(x)) else _WALL

    n, step = len(start), 0.1 * np.abs(start).max() or 0.1
    corners = np.vstack([start, start + step * np.eye(n)])
    heights = np.array([height, *map(measure, corners[1:])])
    close_enough = limits.relative * (abs(height) + limits.relative)
    size, low, status = n * step, 0, CONVERGED
    while True:
        lowest = int(heights.argmin())
        low = lowest if heights[lowest] < heights[low] else low
        high = int(heights.argmax())
        if heights[high] <= heights[low] + close_enough or heights[low] <= limits.absolute:
            break
        if not _replace_worst(measure, corners, heights, low, high):
            others = np.arange(n + 1) != low
            corners[others] = 0.5 * (corners[others] - corners[low]) + corners[low]
            if (shrunk := np.abs(corners - corners[low]).sum()) >= size:
                status = DEGENERATE
                break
            size = shrunk
            if evaluations <= limits.steps:
                heights[others] = [measure(corner) for corner in corners[others]]
        if evaluations > limits.steps:
            status = OUT_OF_STEPS
            break
    return Minimum(corners[low], float(heights[low]), evaluations, None, status)


def _replace_worst(f: Surface, corners: Floats, heights: Floats, low: int, high: int) -> bool:
    """Reflect the highest corner, then extend or contract. False if the simplex must shrink."""
    worst, best = heights[high], heights[low]
    centre = sum(corners, -corners[high]) / (len(corners) - 1)
    reflected = 2 * centre - corners[high]
    reflected_height = f(reflected)
    if reflected_height < worst:
        corners[high], heights[high] = reflected, reflected_height
    extends = reflected_height < best
    trial = 2 * reflected - centre if extends else 0.5 * corners[high] + 0.5 * centre
    if (trial_height := f(trial)) < heights[high]:
        corners[high], heights[high] = trial, trial_height
    return bool(heights[high] < worst)


def variable_metric(
    f: Surface, gradient: Gradient, x: Floats, height: float, limits: Limits
) -> Minimum:
    """Quasi-Newton steps, with the BFGS update of an inverse Hessian."""
    n, slope = len(x), gradient(x)
    evaluations = gradients = restarted_at = 1
    inverse, latest = np.eye(n), height
    while True:
        if restarted_at == gradients:
            inverse = np.eye(n)
        direction, is_stuck = -inverse @ slope, True
        if (descent := float(direction @ slope)) < 0:
            moved, step, tried = _backtrack(f, x, height, direction, descent)
            evaluations, latest = evaluations + len(tried), tried[-1] if tried else latest
            is_flat = abs(latest - height) <= limits.relative * (abs(height) + limits.relative)
            is_done = is_flat or latest <= limits.absolute
            is_stuck = is_done or _is_same_point(moved, x)
            x, height = moved, latest if is_done or not is_stuck else height
        if is_stuck and restarted_at == gradients:
            return Minimum(x, height, evaluations, gradients, CONVERGED)
        if is_stuck:
            restarted_at = gradients
            continue
        before, slope, gradients = slope, gradient(x), gradients + 1
        if gradients >= limits.steps:
            return Minimum(x, height, evaluations, gradients, OUT_OF_STEPS)
        if step @ (slope - before) <= 0 or gradients - restarted_at > 2 * n:
            restarted_at = gradients
        else:
            inverse = _updated(inverse, step, slope - before)


def _backtrack(
    f: Surface, x: Floats, height: float, direction: Floats, descent: float
) -> tuple[Floats, Floats, list[float]]:
    """Shorten a step until it goes far enough down. Gives its end, itself and the heights tried."""
    length, tried = 1.0, []
    while not _is_same_point(moved := x + length * direction, x):
        tried.append(f(moved))
        if -math.inf < tried[-1] <= height + descent * length * 1e-4:
            break
        length *= 0.2
    return moved, length * direction, tried


def _is_same_point(a: Floats, b: Floats) -> bool:
    return np.array_equal(10 + a, 10 + b)


def _updated(inverse: Floats, step: Floats, change: Floats) -> Floats:
    curvature, image = step @ change, inverse @ change
    along = np.outer((1 + image @ change / curvature) * step, step)
    return np.asarray(inverse + (along - np.outer(image, step) - np.outer(step, image)) / curvature)


def within_box(
    f: Surface, gradient: Gradient, x: Floats, box: Box, steps: int, factr: float, pgtol: float
) -> Minimum:
    """L-BFGS-B, remembering five steps."""
    from scipy.optimize import fmin_l_bfgs_b

    bounds = list(zip(*box, strict=True))
    x, height, report = fmin_l_bfgs_b(
        f, x, gradient, bounds=bounds, m=5, factr=factr, pgtol=pgtol, maxiter=steps + 1
    )
    status = (CONVERGED, OUT_OF_STEPS, STALLED)[report["warnflag"]]
    message = _SUCCESSES["GRAD" in report["task"]] if status == CONVERGED else report["task"]
    return Minimum(x, height, report["funcalls"], report["funcalls"], status, message)


def central_differences(
    f: Callable[[Floats], Floats | float], x: Floats, steps: Floats, box: Box | None = None
) -> Floats:
    """A row of derivatives for each coordinate. A step that would leave the box is cut short."""
    ahead = steps if box is None else np.minimum(steps, box[1] - x)
    behind = steps if box is None else np.minimum(steps, x - box[0])
    moves = zip(np.diag(ahead), np.diag(behind), ahead + behind, strict=True)
    return np.array([(f(x + up) - f(x - down)) / (span or 1) for up, down, span in moves])
