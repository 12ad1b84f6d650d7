"""The numbers behind histograms and box plots."""

import math
from typing import NamedTuple

import numpy as np

from formula_repl.numerics.arrays import Floats, Ints, Mask
from formula_repl.numerics.descriptive.order_statistics import five_numbers
from formula_repl.numerics.rounding import significant
from formula_repl.numerics.sums import quantiles, variance


def sturges(x: Floats) -> int:
    """Each of these rules suggests a number of bins for one or more finite numbers."""
    return math.ceil(math.log2(len(x)) + 1)


def scott(x: Floats) -> int:
    return _bins_of_width(x, 3.5 * math.sqrt(variance(x)))


def freedman_diaconis(x: Floats) -> int:
    """Where the middle half of the data is all one value, look ever further out for a spread."""
    rounded = significant(x, 5)
    for tail in 0.5 ** np.arange(2, 10):
        low, high = quantiles(rounded, (tail, 1 - tail))
        if high > low:
            return _bins_of_width(x, (high - low) / (1 - 2 * tail))
    return scott(x)


def _bins_of_width(x: Floats, spread: float) -> int:
    bins = np.ptp(x) / spread * len(x) ** (1 / 3) if spread > 0 else 1
    return max(1, math.ceil(bins)) if math.isfinite(bins) else 1


def bin_counts(x: Floats, breaks: Floats, *, right: bool, include_lowest: bool) -> Ints:
    """How many fall in each bin. A value that misses a break only by rounding is on it."""
    widths = np.diff(breaks)
    typical = (
        np.ptp(x) if len(breaks) <= 3 else np.median(widths) if len(breaks) > 5 else widths.min()
    )
    nudges = np.full(len(breaks), 1e-7 * typical * (1 if right else -1))
    edge = 0 if right else -1
    if include_lowest:
        nudges[edge] *= -1
    places = np.searchsorted(breaks + nudges, x, side="left" if right else "right")
    if include_lowest:
        places[x == breaks[edge]] = 1 if right else len(widths)
    return np.bincount(places, minlength=len(breaks) + 1)[1:-1]


class Box(NamedTuple):
    """Whisker, hinge, median, hinge and whisker; and which values lie beyond the whiskers."""

    stats: Floats
    size: int
    is_outlier: Mask

    @classmethod
    def of(cls, x: Floats, reach: float = 1.5) -> "Box":
        """Whiskers go to the last values within `reach` box lengths, or for 0 to the extremes."""
        known = x[~np.isnan(x)]
        stats = five_numbers(known) if len(known) else np.full(5, np.nan)
        limit = reach * (stats[3] - stats[1]) if reach else np.inf
        is_outlier = (x < stats[1] - limit) | (x > stats[3] + limit)
        if is_outlier.any():
            stats[0], stats[4] = np.nanmin(x[~is_outlier]), np.nanmax(x[~is_outlier])
        return cls(stats, len(known), is_outlier)

    @property
    def notch(self) -> Floats:
        """Roughly, two medians differ if these intervals do not overlap (McGill et al., 1978)."""
        reach = 1.58 * (self.stats[3] - self.stats[1]) / np.sqrt(self.size)
        return np.array([self.stats[2] - reach, self.stats[2] + reach])
