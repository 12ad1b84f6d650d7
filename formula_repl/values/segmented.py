"""Vectors that hold many groups end to end, and the functions that know what to do with them.

A function marked `@reduction` gives one value for each segment of its first argument, and one
marked `@window` a value for each element. Each asks `segments_of`, so the same code serves an
ordinary vector, as one segment. Only `library/base/frames/at_once.py` makes a `Segmented`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from formula_repl.numerics.segments import Segments, Whole
from formula_repl.values.core import (
    NO_ATTRIBUTES,
    Array,
    Attributes,
    Kind,
    Mask,
    Scalar,
    Value,
    Vector,
    masked,
)
from formula_repl.values.matrix import row_count

Implementation = TypeVar("Implementation", bound=Callable[..., Any])

REDUCTIONS: set[Callable[..., Any]] = set()
WINDOWS: set[Callable[..., Any]] = set()


def reduction(function: Implementation) -> Implementation:
    REDUCTIONS.add(function)
    return function


def window(function: Implementation) -> Implementation:
    WINDOWS.add(function)
    return function


class Segmented(Vector):
    def __init__(self, vector: Vector, segments: Segments) -> None:
        super().__init__(vector.kind, vector.data, vector.na, vector.attrs)
        self.segments = segments


def segments_of(x: Value) -> Segments:
    """The segments of x's elements."""
    return x.segments if type(x) is Segmented else Whole(len(x))


def row_segments(x: Value) -> Segments:
    """The segments of x's rows, for what also takes a matrix or a data frame."""
    return x.segments if type(x) is Segmented else Whole(row_count(x))


class Known(NamedTuple):
    """The elements to summarise, and the segments whose summary an NA makes NA."""

    values: Vector
    segments: Segments
    unknown: Mask | None = None

    @classmethod
    def of(cls, x: Vector, na_rm: bool, *, nan_is_na: bool = False) -> "Known":
        segments = segments_of(x)
        gaps = x.missing() if na_rm or nan_is_na else x.na
        if gaps is None or not gaps.any():
            return cls(x, segments)
        unknown = None if na_rm else segments.count(gaps) > 0
        return cls(x.take(~gaps), segments.where(~gaps), unknown)

    def with_at_least(self, count: int) -> "Known":
        """The summary of a segment with fewer elements is NA too."""
        few = self.segments.counts < count
        return Known(
            self.values, self.segments, few if self.unknown is None else few | self.unknown
        )

    def summaries(self, kind: Kind, data: Array, attrs: Attributes = NO_ATTRIBUTES) -> Vector:
        """The vector with a summary for each segment."""
        if len(data) == 1 and not attrs and (self.unknown is None or not self.unknown[0]):
            return Scalar(kind, data.item())
        return masked(kind, data, self.unknown, attrs)
