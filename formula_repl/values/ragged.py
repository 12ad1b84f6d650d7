"""A list of many plain vectors, such as `strsplit` gives, held as one long vector."""

from collections.abc import Iterable
from functools import cached_property
from typing import TypeGuard

import numpy as np

from formula_repl.numerics.segments import Segments
from formula_repl.values.core import Array, Value, Vector, object_array, strings


class Ragged(Vector):
    """Each segment of `flat` is an element. They become vectors only if someone looks."""

    kind = "list"

    def __init__(self, flat: Vector, segments: Segments) -> None:
        self.flat = flat
        self.segments = segments

    @classmethod
    def of_texts(cls, lists: Iterable[Iterable[str | None]]) -> "Ragged":
        flat: list[str | None] = []
        ends = [0]
        for texts in lists:
            flat += texts
            ends.append(len(flat))
        return cls(strings(flat), Segments(np.diff(ends)))

    def __len__(self) -> int:
        return self.segments.size

    @cached_property
    def data(self) -> Array:  # type: ignore[override]
        starts, counts = self.segments.starts, self.segments.counts
        slices = map(slice, starts.tolist(), (starts + counts).tolist())
        return object_array(list(map(self.flat.take, slices)))


def is_ragged(x: Value) -> TypeGuard[Ragged]:
    """Is x still in one piece? Once its elements exist, they may have been written into."""
    return type(x) is Ragged and "data" not in vars(x)
