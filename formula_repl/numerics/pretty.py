"""Round, equally spaced numbers that cover a range."""

import math
import sys

import numpy as np

from formula_repl.numerics.arrays import Floats

# An end this close to a break, in steps, counts as on it.
_SLACK = 1e-10
# The share of a lone value's size that serves as its step.
_SHRINK = 0.75
_ROUND_NUMBERS = np.array([1.0, 2.0, 5.0, 10.0])


def pretty(
    low: float,
    high: float,
    n: int = 5,
    min_n: int | None = None,
    high_u_bias: float = 1.5,
    u5_bias: float | None = None,
) -> Floats:
    """About n intervals, and at least `min_n`, each 1, 2 or 5 times a power of ten."""
    min_n = n // 3 if min_n is None else min_n
    u5_bias = 0.5 + 1.5 * high_u_bias if u5_bias is None else u5_bias
    step = _round_step(_ideal_step(low, high, n, min_n), high_u_bias, u5_bias)
    first, last = math.floor(low / step + _SLACK), math.ceil(high / step - _SLACK)
    if (short := min_n - (last - first)) > 0:
        # Widen on both sides, giving an odd step to the side nearer zero.
        below = (short + 1) // 2 if first >= 0 else short // 2
        first, last = first - below, last + short - below
    breaks = np.linspace(min(first * step, low), max(last * step, high), last - first + 1)
    return np.where(np.abs(breaks) < 1e-14 * step, 0.0, breaks)


def _round_step(ideal: float, high_bias: float, five_bias: float) -> float:
    """The round step for an ideal one.

    Widening a range bit by bit shows R's step change at 1.4, 2.8 and 7 times a power of ten.
    Varying the biases shows why: each border cuts the gap between two steps as 1 to the bias.
    """
    steps = _ROUND_NUMBERS * 10.0 ** math.floor(math.log10(ideal))
    biases = np.array([high_bias, five_bias, high_bias])
    behind, ahead = ideal - steps[:-1], steps[1:] - ideal
    borders_passed = np.count_nonzero(behind * biases > ahead)
    return float(steps[borders_passed])


def _ideal_step(low: float, high: float, n: int, min_n: int) -> float:
    size = max(abs(low), abs(high)) or 1.0
    if high - low > 4 * size * max(n, 1) * sys.float_info.epsilon:
        ideal = (high - low) / max(n, 1)
    else:
        # The step for a lone value changes as if its size grew ten times more slowly past 10.
        ideal = min(size, 10 + (size - 10) / 10) * _SHRINK / max(min_n, 1)
    return min(max(ideal, sys.float_info.min), sys.float_info.max / 10)
