"""The triangle of a QR decomposition, by blocks, and R's rule for aliased columns."""

import math
from collections.abc import Iterable
from functools import lru_cache
from itertools import repeat
from operator import gt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from formula_repl.numerics.arrays import Floats, Ints
from formula_repl.numerics.lapack import inverse_or_nan, packed_qr
from formula_repl.numerics.solver.blocks import Problem

# A column that varies by less than this share of its size is constant but for rounding.
_ROUNDING_NOISE = 1e-14
_PANEL = 64


class Triangle(NamedTuple):
    """R in the QR of the weighted columns and then y, each less its `centre`.

    It has fewer rows than columns if the data does. With no intercept, the centre is zero.
    """

    centre: Floats
    upper: Floats

    def merge(self, other: "Triangle") -> "Triangle":
        """Both must have the same centre."""
        return Triangle(self.centre, triangle_of(np.vstack([self.upper, other.upper])))

    def about_means(self) -> "Triangle":
        """The same columns centred at their weighted means. The first must be the intercept."""
        upper, root_weight = self.upper.copy(), self.upper[0, 0]
        means = self.centre + upper[0] / root_weight
        means[0] = 0
        # What rounding the means left out stays in the first row.
        upper[0] -= root_weight * (means - self.centre)
        return Triangle(means, upper)

    def floors(self, tolerances: Iterable[float], norms: list[float]) -> list[float]:
        """A column is aliased if it adds no more than this to those before it."""
        noise = _ROUNDING_NOISE * abs(self.upper.item(0))
        return [
            max(tol * norm, noise * abs(centre))
            for tol, norm, centre in zip(tolerances, norms, self.centre.tolist(), strict=False)
        ]

    @property
    def norms(self) -> list[float]:
        norms: list[float] = column_norms(self.upper).tolist()
        return norms

    def dependencies(self, lost: Ints) -> Floats:
        """For each column at `lost`, multipliers of all the columns that take it away."""
        kept = np.delete(np.arange(len(self.centre) - 1), lost)
        multipliers = np.zeros((len(self.centre), len(lost)))
        rows = self.upper[kept]
        multipliers[kept] = -np.linalg.solve(rows[:, kept], rows[:, lost])
        multipliers[lost, np.arange(len(lost))] = 1
        return multipliers.T

    def is_full_rank(self, tol: float, norms: list[float]) -> bool:
        width = len(self.centre) - 1
        added = map(abs, self.upper.diagonal().tolist()[:width])
        return len(self.upper) >= width and all(map(gt, added, self.floors(repeat(tol), norms)))

    def without_aliased(self, tolerances: Iterable[float]) -> tuple["Triangle", Ints]:
        """Drop each column that adds less than its tolerance of its norm to those before it.

        The columns are taken a panel at a time, so that most of the work is matrix products.
        """
        work, width = self.upper.copy(), len(self.centre) - 1
        floors = np.array(self.floors(tolerances, self.norms))
        kept: list[int] = []
        for start in range(0, width, _PANEL):
            rank, end = len(kept), min(start + _PANEL, width)
            # Below these rows, the panel is still zero.
            rows = slice(rank, min(end, len(work)))
            chosen = _independent(work[rows, start:end], floors[start:end]) + start
            kept += chosen.tolist()
            if len(chosen) and (rank < start or len(chosen) < end - start):
                turn, top = np.linalg.qr(work[rows, chosen], mode="complete")
                work[rows, start:] = turn.T @ work[rows, start:]
                work[rows, chosen] = top
        rank, upper = len(kept), work[:, [*kept, width]]
        if rank < len(upper):
            upper[rank, -1] = math.hypot(*upper[rank:, -1])
        return Triangle(self.centre[[*kept, width]], upper[: rank + 1]), np.array(kept, np.int64)


def triangle_by_blocks(problem: Problem, centre: Floats) -> Triangle:
    upper = np.zeros((0, len(centre)))
    for rows in problem.slices(len(centre)):
        block = _centred(problem.spelt_out(rows), centre, problem.weights_at(rows))
        upper = triangle_of(np.vstack([upper, triangle_of(block)]))
    return Triangle(centre, upper)


def triangle_at_once(problem: Problem) -> tuple[Triangle, Floats]:
    """For a few rows. Also gives the centred columns and y, unweighted."""
    both, weights = problem.spelt_out(slice(None)), problem.weights
    if problem.has_intercept:
        centre = np.add.reduce(both) if weights is None else weights.dot(both)
        # The intercept's total is that of the weights.
        centre /= centre.item(0)
        centre[0] = 0.0
        both -= centre
    else:
        centre = np.zeros(both.shape[1])
    weighted = both.copy("F") if weights is None else both * np.sqrt(weights)[:, None]
    return Triangle(centre, triangle_of(weighted)), both


def column_norms(matrix: Floats) -> Floats:
    """Safe from overflow, unlike a sum of squares."""
    if matrix.size > _PANEL**2:
        largest = np.abs(matrix).max(axis=0)
        scaled = matrix / np.where(largest > 0, largest, 1)
        return np.asarray(largest * np.sqrt(np.einsum("ij,ij->j", scaled, scaled)))
    norms: Floats = np.hypot.reduce(matrix, axis=0, initial=0.0)
    return norms


def _centred(block: Floats, centre: Floats, weights: Floats | None) -> Floats:
    block -= centre
    if weights is not None:
        block *= np.sqrt(weights)[:, None]
    return block


def triangle_of(matrix: Floats) -> Floats:
    """R in the QR of `matrix`, which may be overwritten."""
    upper = packed_qr(matrix)[0][: matrix.shape[1]].copy()
    upper[_below_diagonal(*upper.shape)] = 0.0
    return upper


@lru_cache(maxsize=8)
def _below_diagonal(height: int, width: int) -> NDArray[np.bool_]:
    """Kept, since making it takes as long as the QR of a small fit."""
    return np.tri(height, width, -1, dtype=np.bool_)


def inverted(upper: Floats) -> Floats:
    """The inverse of an upper triangle, by halves, which spares the zeros their arithmetic."""
    if len(upper) <= _PANEL:
        return inverse_or_nan(upper)
    half, inverse = len(upper) // 2, np.zeros_like(upper)
    first = inverse[:half, :half] = inverted(upper[:half, :half])
    last = inverse[half:, half:] = inverted(upper[half:, half:])
    inverse[:half, half:] = -(first @ upper[:half, half:]) @ last
    return inverse


def _independent(panel: Floats, floors: Floats) -> Ints:
    """The columns that add more than their floor to those before them, by Gram-Schmidt twice."""
    basis, chosen = np.empty((panel.shape[1], len(panel))), list[int]()
    for place in np.flatnonzero(column_norms(panel) > floors).tolist():
        column, known = panel[:, place], basis[: len(chosen)]
        for _ in range(2):
            column = column - (known @ column) @ known
        if len(chosen) < len(panel) and (length := math.hypot(*column.tolist())) > floors[place]:
            basis[len(chosen)] = column / length
            chosen.append(place)
    return np.array(chosen, dtype=np.int64)
