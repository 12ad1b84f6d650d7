"""Reductions and running values within consecutive stretches of an array.

With a table's rows in order of group, each group is a segment, and one pass serves them all.
A whole array is the case of one segment.

    Segments(np.array([2, 1])).totals(np.array([1.0, 2.0, 5.0]))    # [3.0, 5.0]
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from formula_repl.numerics import sums
from formula_repl.numerics.arrays import Floats, Ints, Mask
from formula_repl.numerics.keys import order_by_keys, run_starts, stable_order

Array: TypeAlias = NDArray[Any]


class Segments:
    """`size` stretches of `counts` elements each, end to end. Any may be empty."""

    def __init__(self, counts: Ints) -> None:
        self.counts = counts
        self.size = len(counts)

    @cached_property
    def starts(self) -> Ints:
        return np.cumsum(self.counts) - self.counts

    @cached_property
    def places(self) -> Ints:
        """Each element's place in its segment, from 0."""
        return np.arange(self.counts.sum()) - self.spread(self.starts)

    def spread(self, each: Array) -> Array:
        """A value for each segment, repeated for each of its elements."""
        return np.repeat(each, self.counts)

    def is_like(self, other: "Segments") -> bool:
        return self is other or np.array_equal(self.counts, other.counts)

    def slices(self) -> list[slice]:
        ends = np.cumsum(self.counts).tolist()
        return list(map(slice, [0, *ends], ends))

    def where(self, kept: Mask) -> "Segments":
        """The segments of `x[kept]`."""
        return Segments(self.count(kept))

    def reduce(
        self, operation: np.ufunc, x: Array, empty: float, dtype: type | None = None
    ) -> Array:
        """Each segment's elements combined by an operation, or `empty` if it has none."""
        filled = self.counts > 0
        found = operation.reduceat(x, self.starts[filled], dtype=dtype)
        result = np.full(self.size, empty, dtype=found.dtype)
        result[filled] = found
        return result

    def count(self, flags: Mask) -> Ints:
        return self.reduce(np.add, flags, 0, np.int64)

    def totals(self, x: Floats) -> Floats:
        """Carried, like R's, in the machine's long double."""
        return self.reduce(np.add, x, 0, np.longdouble).astype(float)

    def means(self, x: Floats) -> Floats:
        """A second pass takes out the rounding of the first."""
        first = self.reduce(np.add, x, 0, np.longdouble) / self.counts
        error = self.reduce(np.add, x - self.spread(first), 0) / self.counts
        return np.where(np.isfinite(first), first + error, first).astype(float)

    def variances(self, x: Floats) -> Floats:
        """With divisor n - 1."""
        return self.totals((x - self.spread(self.means(x))) ** 2) / (self.counts - 1)

    def along(self, function: Callable[[Array], Array], x: Floats) -> Array:
        """Run a function along each segment. It works on the last axis, padded with NaN.

        Segments of about one length become the rows of one matrix, at least half full.
        """
        # Even with nothing to work on, the function settles the type of the result.
        result = np.empty(len(x), dtype=function(x[:0]).dtype)
        magnitudes = np.frexp(self.counts)[1]
        for magnitude in np.flatnonzero(np.bincount(magnitudes)).tolist():
            chosen = magnitudes == magnitude
            counts = self.counts[chosen]
            inside = np.arange(counts.max()) < counts[:, None]
            own, rows = self.spread(chosen), np.full(inside.shape, np.nan)
            rows[inside] = x[own]
            result[own] = function(rows)[inside]
        return result

    def order(self, keys: Floats) -> Ints:
        """The positions that sort each segment, with ties as they came and NaN last."""
        return order_by_keys([self.spread(np.arange(self.size)), keys])

    def run_starts(self, keys: Floats) -> Mask:
        """Which keys start a segment, or differ from the one before?"""
        return np.asarray(run_starts(keys) | (self.places == 0))

    def lowest_places(self, ordered: Floats) -> Ints:
        """For keys that are sorted within each segment, the place of the first equal one."""
        firsts = np.where(self.run_starts(ordered), np.arange(len(ordered)), 0)
        return self.places[np.maximum.accumulate(firsts)]

    def ranks(
        self, keys: Floats, ties: Literal["first", "min", "max", "average", "dense"]
    ) -> Floats:
        """Ranks from 1 within each segment. NaN stays NaN."""
        order, places = self.order(keys), self.places
        if ties != "first" and not (starts := self.run_starts(keys[order])).all():
            firsts, runs = np.flatnonzero(starts), np.cumsum(starts) - 1
            if ties == "dense":
                places = runs - runs[np.arange(len(keys)) - places]
            else:
                share = {"min": 0, "average": 0.5, "max": 1}[ties]
                places = (places[firsts] + share * (np.bincount(runs) - 1))[runs]
        ranks = np.empty(len(keys))
        ranks[order] = places + 1
        return np.where(np.isnan(keys), np.nan, ranks)

    def order_statistics(self, x: Floats, places: Ints) -> Floats:
        """The sorted elements at some places, from 0, with a row of places for each segment."""
        ordered = np.append(self.along(np.sort, x), np.nan)
        positions = self.starts[:, None] + np.clip(places, 0, self.counts[:, None] - 1)
        return ordered[np.where(self.counts[:, None] > 0, positions, -1)]


class Whole(Segments):
    """One segment. It has no use for positions, and its sums can afford to be exact."""

    size = 1

    def __init__(self, length: int) -> None:
        self.length = length

    @cached_property
    def counts(self) -> Ints:  # type: ignore[override]
        return np.array([self.length])

    @cached_property
    def places(self) -> Ints:
        return np.arange(self.length)

    def where(self, kept: Mask) -> Segments:
        return Whole(int(np.count_nonzero(kept)))

    def reduce(
        self, operation: np.ufunc, x: Array, empty: float, dtype: type | None = None
    ) -> Array:
        if not self.length:
            return np.full(1, empty, dtype=dtype or x.dtype)
        return np.asarray(operation.reduce(x, dtype=dtype, keepdims=True))

    def totals(self, x: Floats) -> Floats:
        return np.array([sums.total(x)])

    def means(self, x: Floats) -> Floats:
        return np.array([sums.mean(x)])

    def variances(self, x: Floats) -> Floats:
        return np.array([sums.variance(x)])

    def along(self, function: Callable[[Array], Array], x: Floats) -> Array:
        return function(x)

    def order(self, keys: Floats) -> Ints:
        return stable_order(keys)
