"""A list of many plain vectors, such as `strsplit` gives, held as one long vector."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TypeGuard

import numpy as np

from formula_repl.numerics.segments import Segments
from formula_repl.values.combine import concatenate
from formula_repl.values.core import Array, Ints, Mask, Value, Vector, object_array


def cut_up(vector: Vector, slices: Sequence[slice]) -> list[Vector]:
    """Stretches of a vector, each with all of its attributes."""
    kind, data, na, attrs = vector.kind, vector.data, vector.na, vector.attrs
    if na is None:
        return [Vector(kind, data[own], None, attrs) for own in slices]
    return [Vector(kind, data[own], na[own], attrs) for own in slices]


class Ragged(Vector):
    """Each segment of `flat` is an element. They become vectors only if someone looks."""

    kind = "list"

    def __init__(self, flat: Vector, segments: Segments) -> None:
        self.flat = flat
        self.segments = segments

    @classmethod
    def of_texts(cls, lists: Iterable[Sequence[str]], na: Mask | None = None) -> "Ragged":
        """Where `na` is set, a single NA stands in place of the list."""
        flat: list[str] = []
        ends = [0]
        for texts in lists:
            flat += texts
            ends.append(len(flat))
        pieces = cls(Vector("character", object_array(flat)), Segments(np.diff(ends)))
        return pieces if na is None else pieces.with_na(na)

    @classmethod
    def of_rows(cls, columns: Sequence[Vector]) -> "Ragged":
        """An element for each row of some columns."""
        count, height = len(columns), len(columns[0])
        by_rows = np.arange(count * height).reshape(count, height).ravel("F")
        return cls(concatenate(columns).take(by_rows), Segments(np.full(height, count)))

    def with_na(self, na: Mask) -> "Ragged":
        """With a single NA in place of some elements."""
        segments = Segments(np.where(na, 1, self.segments.counts))
        positions = segments.spread(np.where(na, -1, self.segments.starts)) + segments.places
        return Ragged(self.flat.take_or_na(positions), segments)

    def at(self, places: Ints | int) -> Vector:
        """From each element, what lies at a place counted from 0, or NA."""
        is_there = (places >= 0) & (places < self.segments.counts)
        return self.flat.take_or_na(np.where(is_there, self.segments.starts + places, -1))

    def __len__(self) -> int:
        return self.segments.size

    @cached_property
    def data(self) -> Array:  # type: ignore[override]
        return object_array(cut_up(self.flat, self.segments.slices()))


def is_ragged(x: Value) -> TypeGuard[Ragged]:
    """Is x still in one piece? Once its elements exist, they may have been written into."""
    return type(x) is Ragged and "data" not in vars(x)
