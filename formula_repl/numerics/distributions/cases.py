"""Tests and choices that let one formula serve both arrays and single numbers.

A single number is a `np.float64`. It has the arithmetic of an array, at a tenth of the cost,
but functions such as `np.where` would make an array of it.
"""

from collections.abc import Callable
from typing import TypeAlias, cast

import numpy as np

from formula_repl.numerics.arrays import Floats, Mask

Formula: TypeAlias = Callable[..., Floats]
Bound: TypeAlias = Floats | float
# To mypy a single number is an array, as it is to the formulas.
single = cast(Callable[[float], Floats], np.float64)

# On fewer elements, working out both formulas is quicker than parting them.
_WORTH_PARTING = 200


def everywhere(condition: Mask | bool) -> bool:
    if isinstance(condition, np.ndarray):
        return int(np.count_nonzero(condition)) == condition.size
    return bool(condition)


def is_between(x: Floats, low: Bound, high: Bound) -> bool:
    """Is all of x strictly between the bounds? A NaN is not."""
    if isinstance(low, np.ndarray) or isinstance(high, np.ndarray):
        return everywhere((low < x) & (x < high))
    if isinstance(x, np.ndarray):
        return x.size > 0 and low < x.item(x.argmin()) and x.item(x.argmax()) < high
    return low < x < high


def is_whole(x: Floats) -> bool:
    return everywhere(x == np.rint(x))


def either(condition: Mask, yes: Bound, no: Bound) -> Floats:
    if isinstance(condition, np.ndarray):
        return np.where(condition, yes, no)
    return yes if condition else no


def by_case(condition: Mask, yes: Formula, no: Formula, *arguments: Floats) -> Floats:
    """Like `either`, but a formula is worked out only where it is wanted."""
    if not isinstance(condition, np.ndarray):
        return (yes if condition else no)(*arguments)
    if (count := np.count_nonzero(condition)) in (0, condition.size):
        return (yes if count else no)(*arguments)
    if condition.size < _WORTH_PARTING or any(
        x.size > 1 and x.shape != (condition.size,) for x in arguments
    ):
        return np.where(condition, yes(*arguments), no(*arguments))
    result = np.empty(condition.size)
    for formula, places in (yes, condition.nonzero()[0]), (no, (~condition).nonzero()[0]):
        result[places] = formula(*(x[places] if x.size > 1 else x for x in arguments))
    return result
