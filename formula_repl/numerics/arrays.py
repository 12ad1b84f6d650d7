"""Names for the array types that the numerical code passes around, and their precision."""

import math
import sys
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]

# The gap between 1 and the next double.
EPSILON = sys.float_info.epsilon


def least(numbers: Floats | Ints) -> float:
    """NaN if any is. On a short array this takes a fifth of the time of `min`."""
    return float(numbers.item(numbers.argmin()))


def greatest(numbers: Floats | Ints) -> float:
    return float(numbers.item(numbers.argmax()))


def has_nan(numbers: Floats) -> bool:
    """For one dimension. `argmax` stops at a NaN, and makes no array on the way."""
    return len(numbers) > 0 and math.isnan(numbers.item(numbers.argmax()))


def known_range(numbers: Floats) -> tuple[float, float]:
    """The least and the greatest of those that are not NaN. With none, both are NaN."""
    if len(numbers) and not math.isnan(low := least(numbers)):
        return low, greatest(numbers)
    low, high = (way.reduce(numbers, initial=np.nan) for way in (np.fmin, np.fmax))
    return float(low), float(high)
