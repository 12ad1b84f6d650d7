"""Cut the predictors' box into cells, and blend a surface from what is known at their corners.

A corner holds a value and a slope along each predictor. The surface is linear in those, so
blending is a sparse matrix, with a row for each point and 1 + d columns for each corner.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from formula_repl.numerics.arrays import Floats, Ints, Mask

# The box reaches beyond the data by this share of their range.
_MARGIN = 0.005


class Cell(NamedTuple):
    """A box. If it is cut in two, points on the cut belong to the lower half."""

    low: Floats
    high: Floats
    axis: int = 0
    halves: "tuple[Cell, ...]" = ()

    def corners(self) -> list[tuple[float, ...]]:
        return list(product(*zip(self.low.tolist(), self.high.tolist(), strict=True)))

    def leaves(self, points: Floats, rows: Ints) -> "Iterator[tuple[Cell, Ints]]":
        """Each uncut cell, with those of the rows that lie in it."""
        if not self.halves:
            yield self, rows
            return
        lower, upper = self.halves
        is_lower = points[rows, self.axis] <= lower.high[self.axis]
        yield from lower.leaves(points, rows[is_lower])
        yield from upper.leaves(points, rows[~is_lower])


class _Share(NamedTuple):
    """For each of some points, how much it takes of one of the numbers held at the corners."""

    rows: Ints
    columns: Ints
    amounts: Floats


class KdTree:
    def __init__(self, x: Floats, capacity: int, may_cut: Mask) -> None:
        low, high = x.min(axis=0), x.max(axis=0)
        margin = _MARGIN * np.maximum(high - low, 1e-10 * np.abs(x).max(axis=0) + 1e-30)
        self.root = _divided(Cell(low - margin, high + margin), x, capacity, may_cut)
        cells = self.root.leaves(x, np.arange(0))
        corners = dict.fromkeys(corner for cell, _ in cells for corner in cell.corners())
        self.vertices = np.array(list(corners))
        self._width = 1 + x.shape[1]
        self._first_column = {corner: place * self._width for place, corner in enumerate(corners)}

    def blending(self, points: Floats) -> csr_array:
        shares: list[_Share] = []
        for cell, rows in self.root.leaves(points, np.arange(len(points))):
            if len(rows) and points.shape[1] == 2:
                # A Coons patch: the edges' parts, less the corners', which they count twice.
                shares += self._from_edges(cell, points[rows], rows)
                inner = self._from_corners(cell, points[rows], rows)
                shares += (share._replace(amounts=-share.amounts) for share in inner)
            elif len(rows):
                shares += self._from_corners(cell, points[rows], rows)
        rows, columns, amounts = map(np.concatenate, zip(*shares, strict=True))
        shape = len(points), len(self.vertices) * self._width
        return csr_array((amounts, (rows, columns)), shape=shape)

    def _from_corners(self, cell: Cell, points: Floats, rows: Ints) -> Iterator[_Share]:
        """A product of cubics, one along each axis."""
        of_values, of_slopes = hermite(points, cell.low, cell.high)
        axes = np.arange(points.shape[1])
        for corner, ends in zip(cell.corners(), product((0, 1), repeat=len(axes)), strict=True):
            columns = np.full(len(rows), self._first_column[corner])
            values, slopes = of_values[ends, :, axes], of_slopes[ends, :, axes]
            yield _Share(rows, columns, values.prod(axis=0))
            for axis in axes:
                others = values[axes != axis].prod(axis=0)
                yield _Share(rows, columns + 1 + axis, slopes[axis] * others)

    def _from_edges(self, cell: Cell, points: Floats, rows: Ints) -> Iterator[_Share]:
        """An edge passes through its neighbours' corners too, so that the surface has no steps."""
        for across, along in ((0, 1), (1, 0)):
            inward = hermite(points[:, across], cell.low[across], cell.high[across])
            for edge, value, slope in zip((cell.low, cell.high), *inward, strict=True):
                on_edge = np.flatnonzero(self.vertices[:, across] == edge[across])
                on_edge = on_edge[np.argsort(self.vertices[on_edge, along])]
                stops, at = self.vertices[on_edge, along], points[:, along]
                after = np.searchsorted(stops, at).clip(1, len(stops) - 1)
                lengthwise = hermite(at, stops[after - 1], stops[after])
                for end, height, rise in zip((after - 1, after), *lengthwise, strict=True):
                    columns = on_edge[end] * self._width
                    yield _Share(rows, columns, value * height)
                    yield _Share(rows, columns + 1 + along, value * rise)
                    yield _Share(rows, columns + 1 + across, slope * height)


def hermite(at: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """What a cubic takes of the values at its two ends, and of the slopes there."""
    width = high - low
    gone = (at - low) / width
    left = 1 - gone
    values = np.array([left * left * (1 + 2 * gone), gone * gone * (1 + 2 * left)])
    return values, np.array([gone * left * left, -gone * gone * left]) * width


def _divided(cell: Cell, x: Floats, capacity: int, may_cut: Mask) -> Cell:
    """Cut at the median of the predictor that varies most, until no cell is too full."""
    if len(x) <= capacity:
        return cell
    axis = int(np.argmax(np.where(may_cut, np.ptp(x, axis=0), -1)))
    x = x[np.argsort(x[:, axis], kind="stable")]
    last = _last_of_lower_half(x[:, axis])
    cut = x[last, axis]
    if not cell.low[axis] < cut < cell.high[axis]:
        return cell
    is_axis = np.arange(x.shape[1]) == axis
    lower = Cell(cell.low, np.where(is_axis, cut, cell.high))
    upper = Cell(np.where(is_axis, cut, cell.low), cell.high)
    halves = (
        _divided(lower, x[: last + 1], capacity, may_cut),
        _divided(upper, x[last + 1 :], capacity, may_cut),
    )
    return cell._replace(axis=axis, halves=halves)


def _last_of_lower_half(ordered: Floats) -> int:
    """The end of the run of ties nearest to the middle; of two as near, the later."""
    middle = (len(ordered) - 1) // 2
    ends = np.flatnonzero(np.diff(ordered))[::-1]
    # The search goes outwards in both directions, for only as far as it can go upwards.
    ends = ends[middle - ends <= len(ordered) - 2 - middle]
    return int(ends[np.argmin(np.abs(ends - middle))]) if len(ends) else middle
