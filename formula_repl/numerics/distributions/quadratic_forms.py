"""The tails of a weighted sum of squared standard normals."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.optimisation.brent import find_minimum


def chance_negative(weights: Floats) -> float:
    """Invert the moment generating function along a line through its saddlepoint (Rice, 1980).

    Nothing cancels on that line, so even a tiny chance keeps its digits.
    """
    from scipy.integrate import quad

    if weights.min() >= 0 or weights.max() <= 0:
        return float(weights.min() < 0)
    scaled = weights / -weights.min()

    def log_integrand(s: complex) -> complex:
        return complex(-np.log(1 + scaled * s).sum() / 2 - np.log(s))

    saddle = find_minimum(lambda s: log_integrand(s).real, 0, 1, 1e-8)
    peak = log_integrand(saddle).real
    width = min(saddle, 1 - saddle)

    def height(t: float) -> float:
        return float(np.exp(log_integrand(complex(saddle, t * width)) - peak).real)

    area = quad(height, 0, math.inf, epsabs=0, epsrel=1e-10, limit=200, full_output=True)[0]
    return min(1.0, float(area) * width * math.exp(peak) / math.pi)


def chance_above(statistic: float, weights: Floats, df: float = math.inf) -> float:
    """That the sum, with positive weights, passes `statistic` times a mean of `df` more squares.

    The path leaves the saddlepoint at a slant, along which the integrand soon dies away.
    """
    if not statistic > 0 or math.isinf(statistic):
        return math.nan if math.isnan(statistic) else float(statistic <= 0)
    statistic, weights = statistic / weights.max(), weights / weights.max()

    def log_integrand(s: NDArray[Any]) -> NDArray[Any]:
        level = s * statistic / 2 if math.isinf(df) else df * np.log1p(s * statistic / df) / 2
        return np.asarray(-np.log1p(-np.outer(s, weights)).sum(axis=1) / 2 - level - np.log(s))

    candidates = 1 / (1 + np.exp(np.linspace(-20, 20, 800)))
    saddle = candidates[log_integrand(candidates).argmin()]
    spacing = 0.05
    path = min(saddle, 1 - saddle) * np.exp(np.arange(-30, 60, spacing) + 3j * math.pi / 8)
    area = (np.exp(log_integrand(saddle + path)) * path).imag.sum() * spacing
    return min(1.0, max(0.0, float(area) / math.pi))
