"""The random effects' design Z, held as a few columns and a level code for each grouping.

The effects are b = Λu, where u is standard normal and Λ repeats one small `factor` T for each
level of a grouping. T T' is that grouping's covariance, relative to the residual variance.

The long axis comes last throughout: a grouping's effects are (width, levels), and its blocks of
Z'Z are (width, width, levels). All groupings' effects are stacked into one vector.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, combinations_with_replacement
from typing import NamedTuple, TypeAlias

import numpy as np

from formula_repl.numerics.arrays import Floats, Ints

# A symmetric matrix with the pattern of Z'Z: the blocks of each pair of groupings, first <= second.
Blocks: TypeAlias = dict[tuple[int, int], Floats]
Factors: TypeAlias = Sequence[Floats]


class Grouping(NamedTuple):
    """Each row's level, from 0, and the (width, rows) values that its effects multiply."""

    codes: Ints
    levels: int
    columns: Floats

    @property
    def width(self) -> int:
        return len(self.columns)

    @property
    def size(self) -> int:
        return self.width * self.levels


class Cells(NamedTuple):
    """The pairs of levels of two groupings that share a row, and each row's pair."""

    first: Ints
    second: Ints
    of_row: Ints


def distinct(keys: Ints, limit: int) -> tuple[Ints, Ints]:
    """The sorted distinct keys, all below `limit`, and each key's place among them."""
    if limit > 16 * len(keys):
        return np.unique(keys, return_inverse=True)
    is_seen = np.zeros(limit, dtype=bool)
    is_seen[keys] = True
    seen = np.flatnonzero(is_seen)
    places = np.empty(limit, dtype=np.int64)
    places[seen] = np.arange(len(seen))
    return seen, places[keys]


def sums_by(codes: Ints, count: int, values: Floats) -> Floats:
    """Add up the last axis within each code."""
    rows = values.reshape(math.prod(values.shape[:-1]), values.shape[-1])
    sums = [np.bincount(codes, row, count) for row in rows]
    return np.array(sums, dtype=float).reshape(*values.shape[:-1], count)


class Effects:
    """Z. The grouping with the most effects must come first."""

    def __init__(self, groupings: Sequence[Grouping]) -> None:
        self.groupings = groupings
        self.starts = [0, *accumulate(grouping.size for grouping in groupings)]
        self.size = self.starts[-1]

    @cached_property
    def cells(self) -> dict[tuple[int, int], Cells]:
        cells = {}
        for g, h in combinations_with_replacement(range(len(self.groupings)), 2):
            first, second = self.groupings[g], self.groupings[h]
            if g == h:
                cells[g, h] = Cells(np.arange(first.levels), np.arange(first.levels), first.codes)
                continue
            keys = first.codes * second.levels + second.codes
            seen, of_row = distinct(keys, first.levels * second.levels)
            cells[g, h] = Cells(seen // second.levels, seen % second.levels, of_row)
        return cells

    def with_columns(self, columns: Sequence[Floats]) -> "Effects":
        """The same levels, with other values in each grouping's columns."""
        pairs = zip(self.groupings, columns, strict=True)
        other = Effects([grouping._replace(columns=values) for grouping, values in pairs])
        other.cells = self.cells
        return other

    def places(self, pair: tuple[int, int]) -> tuple[Ints, Ints]:
        """The row and the column in Z'Z of each number in a pair's blocks."""
        (g, h), cells = pair, self.cells[pair]
        first, second = self.groupings[g], self.groupings[h]
        rows = self.starts[g] + first.levels * np.arange(first.width)[:, None, None] + cells.first
        columns = self.starts[h] + second.levels * np.arange(second.width)[:, None] + cells.second
        rows, columns = np.broadcast_arrays(rows, columns)
        return rows, columns

    def split(self, stacked: Floats) -> Iterator[Floats]:
        """Views of each grouping's part of the last axis, as (..., width, levels)."""
        for grouping, start in zip(self.groupings, self.starts, strict=False):
            part = stacked[..., start : start + grouping.size]
            yield part.reshape(*stacked.shape[:-1], grouping.width, grouping.levels)

    def stack(self, parts: Sequence[Floats], leading: tuple[int, ...]) -> Floats:
        flat = [p.reshape(*leading, g.size) for p, g in zip(parts, self.groupings, strict=True)]
        return flat[0] if len(flat) == 1 else np.concatenate([np.empty((*leading, 0)), *flat], -1)

    def scale(self, factors: Factors, stacked: Floats) -> Floats:
        """Λu, for each row u."""
        parts = [factor @ part for factor, part in zip(factors, self.split(stacked), strict=True)]
        return self.stack(parts, stacked.shape[:-1])

    def scale_back(self, factors: Factors, stacked: Floats) -> Floats:
        """Λ'v, for each row v."""
        return self.scale([factor.T for factor in factors], stacked)

    def outer_sums(self, left: Floats, right: Floats) -> list[Floats]:
        """The derivative of left'Λ right in each factor, summed over any leading axis."""
        return [
            (a @ b.swapaxes(-1, -2)).reshape(-1, a.shape[-2], a.shape[-2]).sum(axis=0)
            for a, b in zip(self.split(left), self.split(right), strict=True)
        ]

    def spread(self, stacked: Floats) -> Floats:
        """Zb: what the effects add to each row."""
        total = np.zeros(len(self.groupings[0].codes))
        for grouping, part in zip(self.groupings, self.split(stacked), strict=True):
            for column, effects in zip(grouping.columns, part, strict=True):
                total += column * effects[grouping.codes]
        return total

    def gather(self, values: Floats) -> Floats:
        """Z'v, for a vector v or for each row of a matrix."""
        if values.ndim > 1:
            return np.array([self.gather(row) for row in values]).reshape(len(values), self.size)
        return self.stack(
            [sums_by(g.codes, g.levels, g.columns * values) for g in self.groupings], ()
        )

    def cross_products(self, weights: Floats | None = None) -> Blocks:
        """Z'WZ."""
        blocks = {}
        for (g, h), cells in self.cells.items():
            left, right = self.groupings[g].columns, self.groupings[h].columns
            block = np.empty((len(left), len(right), len(cells.first)))
            for i, column in enumerate(left):
                weighted = column if weights is None else column * weights
                start = i if g == h else 0
                block[i, start:] = sums_by(cells.of_row, len(cells.first), weighted * right[start:])
                if g == h:
                    block[i, :i] = block[:i, i]
            blocks[g, h] = block
        return blocks

    def times(self, blocks: Blocks, stacked: Floats) -> Floats:
        """The symmetric matrix `blocks` times each row of `stacked`."""
        parts = list(self.split(stacked))
        totals = [np.einsum("abl,...bl->...al", blocks[g, g], p) for g, p in enumerate(parts)]
        for (g, h), cells in self.cells.items():
            if g != h:
                across = np.einsum(
                    "abc,...bc->...ac", blocks[g, h], parts[h].take(cells.second, -1)
                )
                totals[g] += sums_by(cells.first, self.groupings[g].levels, across)
                back = np.einsum("abc,...ac->...bc", blocks[g, h], parts[g].take(cells.first, -1))
                totals[h] += sums_by(cells.second, self.groupings[h].levels, back)
        return self.stack(totals, stacked.shape[:-1])

    def row_forms(self, blocks: Blocks) -> Floats:
        """z'Mz for each row z of Z, where M is the symmetric matrix `blocks`."""
        total = np.zeros(len(self.groupings[0].codes))
        for (g, h), cells in self.cells.items():
            block = blocks[g, h] if g == h else 2 * blocks[g, h]
            for left, row in zip(self.groupings[g].columns, block, strict=True):
                for right, values in zip(self.groupings[h].columns, row, strict=True):
                    total += left * right * values[cells.of_row]
        return total


def sandwiched(factors: Factors, blocks: Blocks) -> Blocks:
    """Λ'MΛ."""
    scaled = {}
    for (g, h), block in blocks.items():
        half = factors[h].T @ block
        scaled[g, h] = (factors[g].T @ half.reshape(len(half), -1)).reshape(block.shape)
    return scaled


def log_determinant_slopes(factors: Factors, products: Blocks, inverse: Blocks) -> list[Floats]:
    """The derivative in each factor of log |A|, given Z'WZ and the inverse of A = Λ'Z'WZΛ + I."""
    slopes = [np.zeros_like(factor) for factor in factors]
    for (g, h), block in products.items():
        sums = block.reshape(-1, block.shape[2]) @ inverse[g, h].reshape(-1, block.shape[2]).T
        sums = 2 * sums.reshape(block.shape[:2] * 2)
        slopes[g] += np.einsum("abcd,bd->ac", sums, factors[h])
        if g != h:
            slopes[h] += np.einsum("abcd,ac->bd", sums, factors[g])
    return slopes
