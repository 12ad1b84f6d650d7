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
    if weights.min() >= 0 or weights.max() <= 0:
        return float(weights.min() < 0)
    scaled = weights / -weights.min()

    def log_integrand(s: float) -> float:
        return float(-np.log1p(scaled * s).sum() / 2 - math.log(s))

    saddle = find_minimum(log_integrand, 0, 1, 1e-4)
    # At a height t above the saddle, each factor is its value there times (1 + i t rate)^-power.
    rates = np.append(scaled / (1 + scaled * saddle), 1 / saddle)
    powers = np.append(np.full(len(scaled), 0.5), 1)
    width, spacing = 1 / math.sqrt(powers @ rates**2), 0.1
    steps = np.arange(spacing / 2, 40, spacing)
    slopes = np.outer(width * np.sinh(steps), rates)
    heights = np.exp(np.log1p(slopes**2) @ powers / -2) * np.cos(np.arctan(slopes) @ powers)
    area = float(heights @ np.cosh(steps)) * width * spacing
    return min(1.0, area * math.exp(log_integrand(saddle)) / math.pi)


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
