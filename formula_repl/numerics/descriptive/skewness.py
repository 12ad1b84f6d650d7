"""Skewness and excess kurtosis, of the three types of Joanes and Gill (1998)."""

import numpy as np

from formula_repl.numerics.arrays import Floats


def skewness_and_kurtosis(x: Floats, kind: int) -> tuple[float, float]:
    n, deviations = np.float64(len(x)), x - x.mean()
    second, third, fourth = (np.mean(deviations**power) for power in (2, 3, 4))
    skew, excess = third / second**1.5, fourth / second**2 - 3
    if kind == 2:
        unbiased = ((n + 1) * excess + 6) * (n - 1) / ((n - 2) * (n - 3))
        return float(skew * np.sqrt(n * (n - 1)) / (n - 2)), float(unbiased)
    if kind == 3:
        return float(skew * (1 - 1 / n) ** 1.5), float((excess + 3) * (1 - 1 / n) ** 2 - 3)
    return float(skew), float(excess)
