"""Exact quartiles of many numbers, without the copy that sorting them would take."""

import math
from collections.abc import Callable

import numpy as np

from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.sums import quantiles

_BLOCK = 2**15
# A sample of one block's size places a quartile well within this share of the numbers.
_MARGIN = 0.015


def five_numbers(read: Callable[[slice], Floats], count: int) -> Floats:
    """The least, the quartiles and the greatest of the numbers that `read` gives by slices."""
    if count > 2 * _BLOCK:
        blocks = [slice(start, start + _BLOCK) for start in range(0, count, _BLOCK)]
        sample = read(slice(None, None, count // _BLOCK))
        inner = [_bracketed(read, blocks, count, sample, share) for share in (0.25, 0.5, 0.75)]
        if not np.isnan(inner).any():
            extremes = np.array([(x.min(), x.max()) for x in map(read, blocks)])
            return np.array([extremes.min(), *inner, extremes.max()])
    return quantiles(read(slice(None)), (0, 0.25, 0.5, 0.75, 1))


def _bracketed(
    read: Callable[[slice], Floats], blocks: list[slice], count: int, sample: Floats, share: float
) -> float:
    """Sort only the numbers near the sample's quantile. NaN if the sample was misleading."""
    low, high = quantiles(sample, (share - _MARGIN, share + _MARGIN))
    below, near = 0, []
    for x in map(read, blocks):
        below += int(np.count_nonzero(x < low))
        near.append(x[(x >= low) & (x <= high)])
    candidates, place = np.sort(np.concatenate(near)), (count - 1) * share - below
    if not 0 <= place <= len(candidates) - 1:
        return math.nan
    return float(quantiles(candidates[math.floor(place) : math.ceil(place) + 1], [place % 1])[0])
