"""Whole numbers in a row, as `1:n` gives them."""

from functools import cached_property

import numpy as np

from formula_repl.values.core import Array, Vector
from formula_repl.values.limits import require_memory

_LONG = 2**22


class LongCount(Vector):
    """It takes no memory until its data is read, which a `for` loop never does."""

    kind = "integer"

    def __init__(self, numbers: range) -> None:
        self.numbers = numbers

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def data(self) -> Array:  # type: ignore[override]
        require_memory(len(self))
        return np.arange(self.numbers.start, self.numbers.stop, self.numbers.step)


def counted(numbers: range) -> Vector:
    if len(numbers) > _LONG:
        return LongCount(numbers)
    return Vector("integer", np.arange(numbers.start, numbers.stop, numbers.step))
