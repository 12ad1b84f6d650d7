"""Sums and means that carry extra precision, as R's do, and sample quantiles."""

import math
from collections.abc import Sequence

import numpy as np

from formula_repl.numerics.arrays import EPSILON, Floats, Ints

# Up to here a sum is exact. Past it, numpy's pairwise sums of blocks are added exactly.
_EXACT_UP_TO = 4096
# A long double that is wider than a double is as good, and past a few numbers much quicker.
_WIDE_UP_TO = _EXACT_UP_TO if np.finfo(np.longdouble).eps < EPSILON else 0
_FEW_TO_ADD, _FEW_TO_AVERAGE = 48, 16


def total(x: Floats) -> float:
    if _FEW_TO_ADD < len(x) <= _WIDE_UP_TO:
        return _wide(x)
    parts = x
    if len(x) > _EXACT_UP_TO:
        parts = np.add.reduceat(x, np.arange(0, len(x), _EXACT_UP_TO // 4))
    return found if math.isfinite(found := _exact_total(parts.tolist())) else _wide(x)


def _wide(x: Floats, divisor: int = 1) -> float:
    """A long double also has the room for a sum that passes the largest double on its way."""
    return float(np.add.reduce(x, None, np.longdouble) / divisor)


def _exact_total(items: list[float]) -> float:
    try:
        return math.fsum(items)
    except (OverflowError, ValueError):
        return math.nan


def mean(x: Floats) -> float:
    if not (count := len(x)):
        return math.nan
    if _FEW_TO_AVERAGE < count <= _WIDE_UP_TO:
        return _wide(x, count)
    if count > _EXACT_UP_TO:
        first = total(x) / count
        return first + total(x - first) / count if math.isfinite(first) else _wide(x, count)
    if not math.isfinite(first := _exact_total(items := x.tolist()) / count):
        return _wide(x, count)
    return first + math.fsum(items + [-first] * count) / count


def running_total(x: Floats) -> Floats:
    """Carried in the machine's long double, where it has one."""
    return np.add.accumulate(x, -1, np.longdouble).astype(float)


def running_product(x: Floats) -> Floats:
    return np.multiply.accumulate(x, -1, np.longdouble).astype(float)


def totals_along(x: Floats, axis: int, divisor: Ints | int = 1) -> Floats:
    """The sum of each column (axis 0) or row, divided before its extra digits are dropped."""
    return np.asarray(x.sum(axis=axis, dtype=np.longdouble) / divisor, dtype=float)


def variance(x: Floats) -> float:
    """With divisor n - 1."""
    if len(x) < 2:
        return math.nan
    deviations = x - mean(x)
    return total(deviations * deviations) / (len(x) - 1)


def quantiles(x: Floats, probabilities: Sequence[float] | Floats) -> Floats:
    """R's default quantiles (Hyndman and Fan's type 7) of numbers with no NaN."""
    places = (len(x) - 1) * np.asarray(probabilities, dtype=float)
    low, high = np.floor(places).astype(int), np.ceil(places).astype(int)
    ordered = np.sort(x)
    below, above, share = ordered[low], ordered[high], places - low
    between: Floats = (1 - share) * below + share * above
    return np.where(below == above, below, between)
