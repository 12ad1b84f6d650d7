"""The probabilities at which a quantile plot expects each of n ordered values."""

import numpy as np

from formula_repl.numerics.arrays import Floats


def plotting_positions(n: int, offset: float | None = None) -> Floats:
    """Blom's for up to ten values, and the midpoints for more."""
    if offset is None:
        offset = 3 / 8 if n <= 10 else 1 / 2
    return (np.arange(1, n + 1) - offset) / (n + 1 - 2 * offset)


def by_rank(values: Floats) -> Floats:
    """Each value's position, in the order given. NaN stays NaN."""
    count = int(np.count_nonzero(~np.isnan(values)))
    positions = np.full(len(values), np.nan)
    positions[np.argsort(values, kind="stable")[:count]] = plotting_positions(count)
    return positions


def line_through(x: Floats, y: Floats) -> tuple[float, float]:
    """The intercept and slope of the line through two points, such as the quartiles."""
    slope = (y[1] - y[0]) / (x[1] - x[0])
    return float(y[0] - slope * x[0]), float(slope)
