"""A least-squares problem as the solver reads it: a block of rows at a time.

A factor's columns are never spelt out on the fast path. They are a `Strand`: a code
for each row, which picks one row of a small coding matrix.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from formula_repl.lazy import cached_property
from formula_repl.numerics.arrays import Floats, Ints

# Up to this many numbers, a design is simply spelt out.
FEW_CELLS = 2**14
# A block of this many numbers stays in the cache, and repays the calls made for each column.
_BLOCK_CELLS = 2**18
_LEAST_BLOCK_ROWS = 2048
MOST_BLOCK_ROWS = 16384
_NARROW, _FEW_NARROW_CELLS = 40, 2**17


class Rows(Protocol):
    """A design matrix that can produce any block of its rows."""

    @property
    def shape(self) -> tuple[int, int]: ...

    @property
    def has_intercept(self) -> bool:
        """Is the first column all ones?"""

    def block(self, rows: slice) -> Floats: ...


class PlainRows(NamedTuple):
    """A design that is held as a matrix."""

    numbers: Floats
    has_intercept: bool

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.numbers), self.numbers.shape[1]

    def block(self, rows: slice) -> Floats:
        return self.numbers[rows]


class Strand(NamedTuple):
    """The design's columns at `places` are `coding[codes] * values[:, None]`.

    Strands with equal `factors` have the same codes.
    """

    places: Ints
    coding: Floats
    factors: tuple[int, ...]


class Coded(NamedTuple):
    """A strand on some rows. With no `values`, each is 1."""

    codes: Ints
    values: Floats | None


class Layout(NamedTuple):
    """Where the columns that involve no factor are, the intercept first, and the rest."""

    dense_places: Ints
    strands: list[Strand]

    def dense_and(self, place: int) -> Ints:
        """The dense columns' places, and then that of y."""
        return np.concatenate((self.dense_places, (place,)))


class CompactRows(ABC):
    """A design matrix that can also give its rows with factors as codes."""

    shape: tuple[int, int]
    has_intercept: bool

    @abstractmethod
    def block(self, rows: slice) -> Floats: ...

    @abstractmethod
    def compact(self, rows: slice) -> tuple[list[NDArray[Any]], list[Coded]]:
        """The dense columns after the intercept, and the strands, in the layout's order."""

    @property
    @abstractmethod
    def layout(self) -> Layout: ...

    @property
    def is_small(self) -> bool:
        """Is it one block, and too narrow for the codes of its factors to save much?"""
        cells = self.shape[0] * self.shape[1]
        return cells <= FEW_CELLS or (cells <= _FEW_NARROW_CELLS and self.shape[1] <= _NARROW)

    @cached_property
    def whole(self) -> Floats:
        """Every row, kept for a small design that an iteration reads again and again."""
        return self.block(slice(None))

    def varying_shares(self) -> Floats:
        """For each column, the share of its size by which the numbers in it vary, if small."""
        return np.ones(self.shape[1])


class DenseRows(CompactRows):
    """Any design, read as if it had no factors."""

    def __init__(self, design: Rows) -> None:
        self._design = design
        self.shape, self.has_intercept = design.shape, design.has_intercept

    def block(self, rows: slice) -> Floats:
        return self._design.block(rows)

    def compact(self, rows: slice) -> tuple[list[NDArray[Any]], list[Coded]]:
        return list(self.block(rows).T[int(self.has_intercept) :]), []

    @property
    def layout(self) -> Layout:
        return Layout(np.arange(self.shape[1]), [])


def as_compact(design: Rows) -> CompactRows:
    return design if isinstance(design, CompactRows) else DenseRows(design)


class Block(NamedTuple):
    """`dense` has a row for each dense column and a last one for y. It may be overwritten."""

    rows: slice
    dense: Floats
    coded: list[Coded]
    weights: Floats | None


class Mergeable(Protocol):
    def merge(self, other: Self, /) -> Self:
        """The summary of these rows followed by the other's."""


Summary = TypeVar("Summary", bound=Mergeable)


class Source(Protocol):
    """All the rows of a problem, in one part or in many."""

    @property
    def shape(self) -> tuple[int, int]: ...

    @property
    def has_intercept(self) -> bool: ...

    @property
    def weighted_row_count(self) -> int:
        """The rows whose weight is not zero."""

    def total(self, summarise: "Callable[[Problem], Summary]") -> Summary:
        """Summarise each part, and merge the summaries."""


class Problem:
    """Rows that are in memory. `is_part` if they are only some of those being fitted."""

    def __init__(
        self, design: Rows, y: Floats, weights: Floats | None, *, is_part: bool = False
    ) -> None:
        self.design = as_compact(design)
        self.y, self.weights, self.is_part = y, weights, is_part
        self.shape, self.has_intercept = design.shape, design.has_intercept

    @property
    def weighted_row_count(self) -> int:
        return len(self.y) if self.weights is None else int(np.count_nonzero(self.weights))

    @property
    def has_few_cells(self) -> bool:
        return self.shape[0] * self.shape[1] <= FEW_CELLS

    def without_codes(self) -> "Problem":
        """The same problem with its factors spelt out."""
        return Problem(DenseRows(self.design), self.y, self.weights, is_part=self.is_part)

    def total(self, summarise: "Callable[[Problem], Summary]") -> Summary:
        return summarise(self)

    def slices(self, width: int) -> list[slice]:
        if len(self.y) <= _LEAST_BLOCK_ROWS:
            return [slice(0, _LEAST_BLOCK_ROWS)] if len(self.y) else []
        step = min(max(_BLOCK_CELLS // width, _LEAST_BLOCK_ROWS), MOST_BLOCK_ROWS)
        return [slice(start, start + step) for start in range(0, len(self.y), step)]

    def weights_at(self, rows: slice) -> Floats | None:
        return None if self.weights is None else self.weights[rows]

    def spelt_out(self, rows: slice) -> Floats:
        """Every column of some rows, and then y."""
        y = self.y[rows]
        both = np.empty((len(y), self.shape[1] + 1), order="F")
        both[:, :-1] = self.design.whole[rows] if self.design.is_small else self.design.block(rows)
        both[:, -1] = y
        return both

    def block(self, rows: slice, shift: Floats) -> Block:
        """Some rows, with `shift` taken from the dense columns and y."""
        columns, coded = self.design.compact(rows)
        columns.append(self.y[rows])
        first = int(self.has_intercept)
        dense = np.empty((len(shift), len(columns[-1])))
        dense[:first] = 1
        for column, amount, out in zip(columns, shift[first:].tolist(), dense[first:], strict=True):
            np.subtract(column, amount, out=out)
        return Block(rows, dense, coded, self.weights_at(rows))

    def blocks(self, shift: Floats) -> Iterator[Block]:
        return (self.block(rows, shift) for rows in self.slices(len(shift)))


def product(first: Floats | None, second: Floats | None) -> Floats | None:
    """Multiply two columns, where None stands for all ones."""
    if first is None or second is None:
        return second if first is None else first
    return first * second


def cell_sums(codes: Ints, values: Floats | None, count: int) -> Floats:
    """The total of the values that have each code."""
    return np.bincount(codes, values, count).astype(np.float64, copy=False)
