"""The cubic smoothing spline: Green and Silverman (1994); Hastie and Tibshirani (1990).

It minimises sum w (y - f(x))² + lambda * integral f''², over B-splines in x scaled to [0, 1].
As R's manual has it, lambda = ratio * 256^(3 spar - 1), where the ratio balances the two terms.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.interpolate import BSpline
from scipy.optimize import minimize_scalar
from scipy.sparse import csr_array

from formula_repl.errors import RxError
from formula_repl.numerics.arrays import Floats

_MOST_KNOTS = 2000
# R's numbers are those of a penalty in which this stands for a third.
_THIRD = 0.333


@dataclass(frozen=True)
class Curve:
    knots: Floats
    coefficients: Floats
    low: float
    width: float

    def at(self, x: Floats, derivative: int = 0) -> Floats:
        """Beyond the data, it goes straight on."""
        spline, places = BSpline(self.knots, self.coefficients, 3), (x - self.low) / self.width
        inside = np.clip(places, 0, 1)
        values = spline(inside, derivative) / self.width**derivative
        if derivative == 0:
            return np.asarray(values + spline(inside, 1) * (places - inside))
        return np.where((derivative > 1) & (places != inside), 0, values)


class Solution(NamedTuple):
    curve: Curve
    # At each distinct x.
    fitted: Floats
    inverse: Floats
    df: float


class Search(NamedTuple):
    spar: float
    # As in R, that of the last fit tried, which is within the tolerance of the best.
    smoothing: float
    iterations: int


def usual_knot_count(n: int) -> int:
    """Every value is a knot up to 49 of them. Then the count grows ever more slowly."""
    if n < 50:
        return n
    if n >= 3200:
        return int(200 + (n - 3200) ** 0.2)
    return int(2 ** np.interp(n, (50, 200, 800, 3200), np.log2((50, 100, 140, 200))))


class SplineProblem:
    """The data, with tied values of x merged, and their cross-products."""

    def __init__(
        self, x: Floats, y: Floats, weights: Floats, tolerance: float, knots: Callable[[int], int]
    ) -> None:
        self.y, self.weights = y, weights * (weights > 0).sum() / weights.sum()
        order = np.argsort(x, kind="stable")
        rounded = np.round((x - x.mean()) / tolerance)
        _, first, self.ties = np.unique(rounded[order], return_index=True, return_inverse=True)
        self.x, self.ties = x[order][first], self.ties[np.argsort(order)]
        self.totals: Floats = np.asarray(np.bincount(self.ties, self.weights), float)
        if (self.totals > 0).sum() < 4:
            raise RxError("need at least four unique 'x' values")
        self.means = np.bincount(self.ties, self.weights * y) / np.where(
            self.totals, self.totals, 1
        )
        if not 2 <= (count := knots(len(self.x))) <= min(len(self.x), _MOST_KNOTS):
            most = min(len(self.x), _MOST_KNOTS)
            raise RxError(f"this spline can have from 2 to {most} knots, not {count}")
        places = (self.x - self.x[0]) / np.ptp(self.x)
        inner = places[np.linspace(1, len(places), count).astype(int) - 1]
        self.knots = np.pad(inner, 3, mode="edge")
        self.basis = BSpline.design_matrix(places, self.knots, 3)
        self.gram: Floats = (self.basis.T @ csr_array(self.basis * self.totals[:, None])).toarray()
        self.moments: Floats = np.asarray(self.basis.T @ (self.totals * self.means))
        self.penalty = _roughness(self.knots)
        middle = slice(2, -3) if count > 3 else slice(None)
        self.ratio = float(
            self.gram.diagonal()[middle].sum() / self.penalty.diagonal()[middle].sum()
        )

    def smoothing_for(self, spar: float) -> float:
        return float(self.ratio * np.power(256.0, 3 * spar - 1))

    @cached_property
    def _with_lines(self) -> tuple[Floats, Floats, Floats]:
        """A change of basis, and the cross-products and the penalty after it.

        The first and last B-splines give way to two straight lines, which have exactly no
        penalty. Otherwise rounding error would flatten the line under heavy smoothing.
        """
        change = np.eye(len(self.gram))
        change[:, -1] = np.convolve(self.knots[1:-1], np.full(3, 1 / 3), "valid")
        change[:, 0] = 1 - change[:, -1]
        return change, change.T @ self.gram @ change, np.pad(self.penalty[1:-1, 1:-1], 1)

    def solve(self, smoothing: float) -> Solution:
        change, gram, penalty = self._with_lines
        sides = np.column_stack([change.T @ self.moments, change.T])
        try:
            solved = change @ np.linalg.solve(gram + smoothing * penalty, sides)
        except np.linalg.LinAlgError:
            raise RxError("the smoothing parameter is too small, or too large") from None
        coefficients, inverse = solved[:, 0].copy(), solved[:, 1:]
        curve = Curve(self.knots, coefficients, float(self.x[0]), float(np.ptp(self.x)))
        return Solution(
            curve,
            np.asarray(self.basis @ coefficients),
            inverse,
            float((inverse * self.gram).sum()),
        )

    def leverages(self, found: Solution) -> Floats:
        """Each distinct x lies under four B-splines."""
        columns, values = self.basis.indices.reshape(-1, 4), self.basis.data.reshape(-1, 4)
        blocks = found.inverse[columns[:, :, None], columns[:, None, :]]
        return np.asarray(np.einsum("ni,nij,nj->n", values, blocks, values) * self.totals)

    def misfit(self, found: Solution) -> float:
        """Of the means at each distinct x."""
        return float(self.totals @ (self.means - found.fitted) ** 2)

    def generalised_cv(self, found: Solution, offset: float, cost: float) -> float:
        mean_square = np.average((self.y - found.fitted[self.ties]) ** 2, weights=self.weights)
        return float(mean_square / (1 - (offset + cost * found.df) / self.weights.sum()) ** 2)

    def leave_one_out(self, found: Solution) -> float:
        shares = self.weights / np.where(self.totals, self.totals, 1)[self.ties]
        misses = (self.y - found.fitted[self.ties]) / (
            1 - self.leverages(found)[self.ties] * shares
        )
        return float(np.average(misses**2, weights=self.weights))

    def leave_each_x_out(self, found: Solution) -> float:
        """What R minimises. It differs from `leave_one_out` where values of x are tied."""
        misses = (self.means - found.fitted) / (1 - self.leverages(found))
        within = self.weights @ (self.y - self.means[self.ties]) ** 2
        return float((within + self.totals @ misses**2) / len(self.x))

    def search(self, score: Callable[[Solution], float]) -> Search:
        """By Brent's method, with R's range and tolerance."""
        tried = []

        def objective(spar: float) -> float:
            tried.append(self.smoothing_for(spar))
            return float(np.nan_to_num(score(self.solve(tried[-1])), nan=1e100))

        best = minimize_scalar(
            objective, bounds=(-1.5, 1.5), method="bounded", options={"xatol": 1e-4}
        )
        return Search(float(best.x), tried[-1], len(tried))


def _roughness(knots: Floats) -> Floats:
    """The integrals of products of second derivatives, which are straight between knots."""
    edges = knots[3:-3]
    bends = BSpline(knots, np.eye(len(knots) - 4), 3)(edges, 2)
    starts, rises, widths = bends[:-1], np.diff(bends, axis=0), np.diff(edges)[:, None]
    mixed = (starts * widths).T @ rises
    squares = (starts * widths).T @ starts + _THIRD * (rises * widths).T @ rises
    return np.asarray(squares + (mixed + mixed.T) / 2)
