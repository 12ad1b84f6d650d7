"""A minimum or a root of a function of one variable, by Brent's methods (1973).

They stop at a loose tolerance, so the digits printed depend on each step being his.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from formula_repl.numerics.arrays import EPSILON

Curve: TypeAlias = Callable[[float], float]
# An argument, and the function's value there.
Point: TypeAlias = tuple[float, float]

_GOLDEN_SHARE = (3 - math.sqrt(5)) / 2


class Root(NamedTuple):
    x: float
    steps: int
    precision: float
    converged: bool = True


def find_minimum(f: Curve, low: float, high: float, tol: float) -> float:
    """Golden sections, with a parabola through the best three points wherever that is safe."""
    x = low + _GOLDEN_SHARE * (high - low)
    best = second = third = (x, f(x))
    step = earlier_step = 0.0
    while True:
        x, middle = best[0], (low + high) / 2
        least = math.sqrt(EPSILON) * abs(x) + tol / 3
        if abs(x - middle) <= 2 * least - (high - low) / 2:
            return x
        p, q = _parabola_step(best, second, third) if abs(earlier_step) > least else (0.0, 0.0)
        if abs(p) < abs(q * earlier_step / 2) and q * (low - x) < p < q * (high - x):
            earlier_step, step = step, p / q
            if min(x + step - low, high - (x + step)) < 2 * least:
                step = least if x < middle else -least
        else:
            earlier_step = (high if x < middle else low) - x
            step = _GOLDEN_SHARE * earlier_step
        u = x + (step if abs(step) >= least else least if step > 0 else -least)
        trial = (u, f(u))
        if trial[1] <= best[1]:
            low, high = (low, x) if u < x else (x, high)
            best, second, third = trial, best, second
            continue
        low, high = (u, high) if u < x else (low, u)
        if trial[1] <= second[1] or second[0] == x:
            second, third = trial, second
        elif trial[1] <= third[1] or third[0] in (x, second[0]):
            third = trial


def _parabola_step(best: Point, second: Point, third: Point) -> tuple[float, float]:
    """The step to the vertex as a fraction p / q, with q not negative."""
    (x, fx), (w, fw), (v, fv) = best, second, third
    r, q = (x - w) * (fx - fv), (x - v) * (fx - fw)
    p, q = (x - v) * q - (x - w) * r, 2 * (q - r)
    return (-p, q) if q > 0 else (p, -q)


def find_root(f: Curve, low: Point, high: Point, tol: float, most_steps: int = 1000) -> Root:
    """Bisection, with interpolation wherever that is safe. The ends must differ in sign."""
    if low[1] == 0 or high[1] == 0:
        return Root(low[0] if low[1] == 0 else high[0], 0, 0.0)
    previous, best, opposite = low, high, low
    for steps in range(most_steps + 1):
        last_step = best[0] - previous[0]
        if abs(opposite[1]) < abs(best[1]):
            previous, best, opposite = best, opposite, best
        least = 2 * EPSILON * abs(best[0]) + tol / 2
        span = opposite[0] - best[0]
        step = span / 2
        if abs(step) <= least or best[1] == 0:
            return Root(best[0], steps, abs(span))
        if abs(last_step) >= least and abs(previous[1]) > abs(best[1]):
            p, q = _interpolated_step(previous, best, opposite)
            if p < 0.75 * span * q - abs(least * q) / 2 and p < abs(last_step * q / 2):
                step = p / q
        x = best[0] + (step if abs(step) >= least else math.copysign(least, step))
        previous, best = best, (x, f(x))
        if best[1] != 0 and (best[1] > 0) == (opposite[1] > 0):
            opposite = previous
    return Root(best[0], most_steps, math.nan, converged=False)


def _interpolated_step(previous: Point, best: Point, opposite: Point) -> tuple[float, float]:
    """A secant step, or an inverse quadratic one, as a fraction p / q with p not negative."""
    (a, fa), (b, fb), (c, fc) = previous, best, opposite
    s = fb / fa
    if a == c:
        p, q = (c - b) * s, 1 - s
    else:
        q, r = fa / fc, fb / fc
        p = s * ((c - b) * q * (q - r) - (b - a) * (r - 1))
        q = (q - 1) * (r - 1) * (s - 1)
    return (p, -q) if p > 0 else (-p, q)
