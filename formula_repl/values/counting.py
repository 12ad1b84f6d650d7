"""Whole numbers in a row, as `1:n` gives them."""

from functools import cached_property

import numpy as np

from formula_repl.values.core import Array, Vector
from formula_repl.values.limits import require_memory

_LONG = 2**22
# A short run is a view of these, which is quicker to make than a new array.
_FIRST = np.arange(4096)
_FIRST.flags.writeable = False


class LongCount(Vector):
    """It takes no memory until its data is read, which a `for` loop never does."""

    kind = "integer"
    run: range

    def __init__(self, run: range) -> None:
        self.run = run

    def __len__(self) -> int:
        return len(self.run)

    @cached_property
    def data(self) -> Array:  # type: ignore[override]
        require_memory(len(self))
        return np.arange(self.run.start, self.run.stop, self.run.step)


def counted(run: range) -> Vector:
    start, stop = run.start, run.stop
    if run.step == 1 and 0 <= start <= stop <= len(_FIRST):
        vector = Vector("integer", _FIRST[start:stop])
    elif len(run) > _LONG:
        return LongCount(run)
    else:
        vector = Vector("integer", np.arange(start, stop, run.step))
    vector.run = run
    return vector
