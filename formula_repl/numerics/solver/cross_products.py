"""X'WX by blocks, with factors counted by code, and its triangle where that is safe."""

from contextlib import suppress
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from formula_repl.numerics.arrays import Floats, Ints, least
from formula_repl.numerics.solver.blocks import (
    MOST_BLOCK_ROWS,
    Block,
    Layout,
    Problem,
    cell_sums,
    product,
)
from formula_repl.numerics.solver.triangle import Triangle, inverted

# The most that inverting the cross-products may magnify their rounding errors.
_MOST_MAGNIFICATION = 1e5
# A column that adds less than this share of its sum of squares may be aliased.
_NEGLIGIBLE = 1e-9
# Sums of squares outside this range may have underflowed or overflowed in part.
_SAFE_RANGE = 1e-200, 1e200
_SAMPLED_ROWS = 1009
_LANES, _MOST_CELLS_IN_LANES = 32, 2048
_TURNS, _EVERY_LANE = np.arange(MOST_BLOCK_ROWS) % _LANES, np.ones(_LANES)


class CrossProducts(NamedTuple):
    """The weighted cross-products of the columns and then y, each less its `centre`."""

    centre: Floats
    sums: Floats
    has_intercept: bool

    @property
    def means(self) -> Floats:
        """Zero for the intercept, and for every column if there is none."""
        if not self.has_intercept or not self.sums[0, 0]:
            return self.centre
        means: Floats = self.centre + self.sums[0] / self.sums[0, 0]
        means[0] = 0
        return means

    def merge(self, other: "CrossProducts") -> "CrossProducts":
        weight = self.sums[0, 0] + other.sums[0, 0]
        share = other.sums[0, 0] / weight if self.has_intercept and weight else 0
        centre = self.centre + share * (other.centre - self.centre)
        return self._replace(centre=centre, sums=self._about(centre) + other._about(centre))

    def triangle(self) -> Triangle | None:
        """By Cholesky's method, or None if squaring the condition number would cost too much.

        A column that seems to follow from those before it gets a row of zeros. Cross-products
        have too few digits to be sure of that, so the caller must check it against the rows.
        """
        squares = self.sums.diagonal().tolist()
        low, high = _SAFE_RANGE
        if not (squares[-1] and all(low < square < high for square in squares if square)):
            return None
        norms = np.sqrt([square or 1.0 for square in squares])
        upper = _cholesky(self.sums / (norms[:, None] * norms))
        kept = upper.diagonal()[:-1].nonzero()[0]
        inverse = inverted(upper.take(kept, 0).take(kept, 1))
        if not np.abs(inverse @ inverse.T).sum(axis=0).max(initial=0) <= _MOST_MAGNIFICATION:
            return None
        return Triangle(self.centre, upper * norms)

    def _about(self, centre: Floats) -> Floats:
        """Moving the centre adds a multiple of the intercept to each column."""
        move = self.centre - centre
        half = np.outer(move, self.sums[0] + self.sums[0, 0] * move / 2)
        moved: Floats = self.sums + half + half.T
        return moved


@np.errstate(over="ignore", invalid="ignore")
def cross_products(problem: Problem) -> CrossProducts:
    layout, width = problem.design.layout, problem.shape[1]
    places = layout.dense_and(width)
    centre = np.zeros(width + 1)
    if problem.has_intercept:
        centre[places] = _rough_means(problem, len(places))
    tally = _Tally(layout)
    for block in problem.blocks(centre[places]):
        tally.add(block)
    return CrossProducts(centre, tally.by_column(width), problem.has_intercept)


def _cholesky(scaled: Floats) -> Floats:
    """In column order, passing over each column that adds next to nothing."""
    with suppress(np.linalg.LinAlgError):
        upper: Floats = np.asarray(np.linalg.cholesky(scaled)).T
        if least(upper.diagonal()) ** 2 > _NEGLIGIBLE:
            return upper
    upper = np.zeros_like(scaled)
    for k in np.flatnonzero(scaled.diagonal()).tolist():
        row = scaled[k, k:] - upper[:k, k] @ upper[:k, k:]
        if row[0] > _NEGLIGIBLE:
            upper[k, k:] = row / np.sqrt(row[0])
    return upper


def _rough_means(problem: Problem, count: int) -> Floats:
    """Any point near the means prevents cancellation, so a sample saves a pass."""
    rows = slice(None, None, max(len(problem.y) // _SAMPLED_ROWS, 1))
    _, dense, _, weights = problem.block(rows, np.zeros(count))
    means: Floats = (
        np.add.reduce(dense, 1) if weights is None or not weights.any() else dense.dot(weights)
    )
    # The intercept's total is that of the weights.
    means /= means[0]
    means[0] = 0
    return means


class _Cells:
    """Sums by code. Rows take turns among lanes, since one long running sum drifts."""

    def __init__(self, codes: Ints, count: int) -> None:
        self._count, self._lanes = count, _LANES if count <= _MOST_CELLS_IN_LANES else 1
        self._codes = codes * _LANES + _TURNS[: len(codes)] if self._lanes > 1 else codes

    def sums(self, values: Floats | None) -> Floats:
        by_lane = cell_sums(self._codes, values, self._count * self._lanes)
        return by_lane if self._lanes == 1 else by_lane.reshape(-1, _LANES) @ _EVERY_LANE


class _Tally:
    """Running sums by cell. The coding matrices are applied once, at the end."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        width, strands = len(layout.dense_places) + 1, layout.strands
        self._dense = np.zeros((width, width))
        self._by_cell = [np.zeros((width, len(strand.coding))) for strand in strands]
        # For strands with the same codes, only the diagonal of their table is kept.
        self._tables = {
            (i, j): np.zeros(len(a.coding) * (1 if a.factors == b.factors else len(b.coding)))
            for (i, a), (j, b) in combinations_with_replacement(enumerate(strands), 2)
        }

    def add(self, block: Block) -> None:
        strands, dense = self._layout.strands, block.dense
        weighted = [product(values, block.weights) for _, values in block.coded]
        cells = [_Cells(c.codes, len(s.coding)) for c, s in zip(block.coded, strands, strict=True)]
        for own, values, sums in zip(cells, weighted, self._by_cell, strict=True):
            for column, total in zip(dense, sums, strict=True):
                total += own.sums(product(column, values))
        for (i, j), table in self._tables.items():
            joint, other = cells[i], block.coded[j]
            if strands[i].factors != strands[j].factors:
                codes = block.coded[i].codes * len(strands[j].coding) + other.codes
                joint = _Cells(codes, len(table))
            table += joint.sums(product(weighted[i], other.values))
        if block.weights is not None:
            dense *= np.sqrt(block.weights)
        self._dense += dense @ dense.T

    def by_column(self, width: int) -> Floats:
        strands, places = self._layout.strands, self._layout.dense_and(width)
        sums = np.zeros((width + 1, width + 1))
        parts = [(places, places, self._dense)]
        for strand, by_cell in zip(strands, self._by_cell, strict=True):
            parts.append((places, strand.places, by_cell @ strand.coding))
        for (i, j), table in self._tables.items():
            a, b = strands[i], strands[j]
            is_diagonal = a.factors == b.factors
            left = (
                a.coding.T * table if is_diagonal else a.coding.T @ table.reshape(len(a.coding), -1)
            )
            parts.append((a.places, b.places, left @ b.coding))
        for rows, columns, part in parts:
            sums[rows[:, None], columns], sums[columns[:, None], rows] = part, part.T
        return sums
