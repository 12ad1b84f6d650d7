"""Sums and means that carry extra precision, as R's do, and sample quantiles."""

import math
from collections.abc import Sequence

import numpy as np

from formula_repl.numerics.arrays import Floats, Ints

# Up to here a sum is exact. Past it, numpy's pairwise sums of blocks are added exactly.
_EXACT_UP_TO = 4096


def total(x: Floats) -> float:
    if len(x) > _EXACT_UP_TO:
        x = np.add.reduceat(x, np.arange(0, len(x), _EXACT_UP_TO // 4))
    try:
        return math.fsum(x.tolist())
    except (OverflowError, ValueError):
        return float(x.sum())


def mean(x: Floats) -> float:
    if not len(x):
        return math.nan
    first = total(x) / len(x)
    if not math.isfinite(first):
        return first
    if len(x) > _EXACT_UP_TO:
        return first + total(x - first) / len(x)
    return first + math.fsum(x.tolist() + [-first] * len(x)) / len(x)


def running_total(x: Floats) -> Floats:
    """Carried in the machine's long double, where it has one."""
    return np.cumsum(x, axis=-1, dtype=np.longdouble).astype(float)


def running_product(x: Floats) -> Floats:
    return np.cumprod(x, axis=-1, dtype=np.longdouble).astype(float)


def totals_along(x: Floats, axis: int, divisor: Ints | int = 1) -> Floats:
    """The sum of each column (axis 0) or row, divided before its extra digits are dropped."""
    return np.asarray(x.sum(axis=axis, dtype=np.longdouble) / divisor, dtype=float)


def variance(x: Floats) -> float:
    """With divisor n - 1."""
    return total((x - mean(x)) ** 2) / (len(x) - 1) if len(x) > 1 else math.nan


def quantiles(x: Floats, probabilities: Sequence[float] | Floats) -> Floats:
    """R's default quantiles (Hyndman and Fan's type 7) of numbers with no NaN."""
    places = (len(x) - 1) * np.asarray(probabilities, dtype=float)
    low, high = np.floor(places).astype(int), np.ceil(places).astype(int)
    ordered = np.sort(x)
    below, above, share = ordered[low], ordered[high], places - low
    between: Floats = (1 - share) * below + share * above
    return np.where(below == above, below, between)
