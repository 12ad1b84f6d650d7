"""Weighted least squares, by the quickest method that costs no printed digit.

1. The rows are reduced to a triangle: from their cross-products if those are well
   conditioned, and otherwise by QR. With an intercept the columns are centred first, so
   a predictor far from zero, such as a timestamp, is judged by how it varies.
2. Aliasing follows R: columns keep their order, and one that adds less than `tol` of
   its norm to those before it is left out.
3. A second pass finds the residuals, and from them a correction to the estimates.
4. If rounding may still show, that pass is repeated in double-doubles until it cannot.

Each pass is a summary that merges, so the rows may be in memory, in files or on a cluster.
"""

import math
from dataclasses import dataclass
from functools import partial
from operator import mul
from typing import Literal, NamedTuple

import numpy as np

from formula_repl.lazy import cached_property
from formula_repl.numerics.arrays import EPSILON, Floats, Ints, Mask
from formula_repl.numerics.solver.blocks import Problem, Source
from formula_repl.numerics.solver.blocks import Rows as Rows
from formula_repl.numerics.solver.cross_products import cross_products
from formula_repl.numerics.solver.double_double import Wide
from formula_repl.numerics.solver.estimable import estimable_rows
from formula_repl.numerics.solver.misfit import (
    Residuals,
    combination_norms,
    plain_misfit,
    precise_misfit,
)
from formula_repl.numerics.solver.sketch import Sketch
from formula_repl.numerics.solver.triangle import (
    Triangle,
    column_norms,
    inverted,
    triangle_at_once,
    triangle_by_blocks,
)

DEFAULT_TOL = 1e-7
# A fit is refined if the bound on a coefficient's relative error is above the first of these.
# A tall, well-conditioned fit would take ten times as long, so it is held to the second.
_WANTED_ERROR, _TALL_WANTED_ERROR = 1e-13, 1e-8
# With nearly orthogonal columns, only a coefficient close to zero can be that far out.
_PLAIN_WANTED_ERROR = 1e-11
# Residuals below this share of the terms that they are the difference of have lost digits.
_NEAR_PERFECT = 3e-3
_MOST_REFINEMENTS = 8
# Rounding alone can leave a column nearly this share of its norm.
_LEAST_TOL = 1e-12

Method = Literal["cross-products", "QR"]


@dataclass(frozen=True, eq=False)
class Solution:
    """`triangle` is R in the QR of the weighted `kept` columns, each less its `centre`."""

    coefficients: Floats
    kept: Ints
    centre: Floats
    triangle: Floats
    # Q'y: its squares are the sums of squares that the kept columns add, in order.
    effects: Floats
    residuals: Floats
    residual_ss: float
    # Each aliased column as a combination of the kept ones: a column of multipliers each.
    aliases: Floats
    method: Method
    is_refined: bool

    @cached_property
    def inverse_triangle(self) -> Floats:
        return inverted(self.triangle)

    @cached_property
    def unscaled_covariance(self) -> Floats:
        """The inverse of X'WX, for the kept columns."""
        root = _uncentred(self.inverse_triangle, self.centre)
        covariance: Floats = root.dot(root.T)
        return covariance

    def predict(self, x: Floats) -> Floats:
        if len(self.kept) == len(self.coefficients):
            return x @ self.coefficients
        return x[:, self.kept] @ self.coefficients[self.kept]

    def estimable(self, x: Floats, tol: float) -> Mask:
        """In which rows do the aliased columns follow from the others, as in the fitted ones?"""
        aliased = x[:, np.isnan(self.coefficients)]
        return estimable_rows(x[:, self.kept], aliased, self.aliases, tol)

    def orthonormal(self, x: Floats) -> Floats:
        """Rows of the design in the basis of Q. Their squared lengths are x'(X'WX)^-1 x."""
        x = x if len(self.kept) == len(self.coefficients) else x[:, self.kept]
        # By columns, which is how a design lies in memory.
        centred = np.multiply.outer(-self.centre, x[:, 0] if x.shape[1] else np.zeros(len(x)))
        centred += x.T
        return (self.inverse_triangle.T @ centred).T


class Outcome(NamedTuple):
    """A solution, and a sketch in place of its residuals if the rows came in parts."""

    solution: Solution
    sketch: Sketch | None


def least_squares(design: Rows, y: Floats, weights: Floats | None, tol: float) -> Solution:
    """Fit y on the design. An aliased column's coefficient is NaN."""
    return Solver.of(Problem(design, y, weights), tol).solve().solution


def _centred(source: Source, triangle: Triangle) -> Triangle:
    return triangle.about_means() if source.has_intercept else triangle


def _are_aliases_real(source: Source, triangle: Triangle, tol: float) -> bool:
    """Measure, on the rows, what each column that Cholesky's method passed over adds."""
    lost = np.flatnonzero(triangle.upper.diagonal()[:-1] == 0)
    if not len(lost):
        return True
    measure = partial(
        combination_norms, centre=triangle.centre, multipliers=triangle.dependencies(lost)
    )
    centred = _centred(source, triangle)
    floors = np.array(centred.floors(_tolerances(source, tol), centred.norms))
    return bool((source.total(measure).values <= floors[lost]).all())


class _Shares(NamedTuple):
    values: Floats

    @classmethod
    def of(cls, problem: Problem) -> "_Shares":
        return cls(problem.design.varying_shares())

    def merge(self, other: "_Shares") -> "_Shares":
        return _Shares(np.minimum(self.values, other.values))


def _tolerances(source: Source, tol: float) -> Floats:
    """For each column and y. A product of a number far from zero is judged by how that varies."""
    scaled: Floats = tol * np.append(source.total(_Shares.of).values, 1)
    return np.maximum(scaled, min(tol, _LEAST_TOL))


class Solver:
    """Improves `estimates`, which are for the kept columns and y, each less its centre."""

    @classmethod
    def of(cls, source: Source, tol: float) -> "Solver":
        """Reduce the rows to a triangle: in one pass, if they are well conditioned."""
        rows, width = source.shape
        if isinstance(source, Problem) and (source.has_few_cells or rows < 2 * width):
            triangle, centred = triangle_at_once(source)
            return cls(source, triangle, tol, "QR", centred)
        products = source.total(cross_products)
        method: Method = "cross-products"
        upper = products.triangle()
        if upper is None or not _are_aliases_real(source, upper, tol):
            upper, method = source.total(partial(triangle_by_blocks, centre=products.means)), "QR"
        return cls(source, _centred(source, upper), tol, method)

    def __init__(
        self,
        source: Source,
        every_column: Triangle,
        tol: float,
        method: Method,
        centred: Floats | None = None,
    ) -> None:
        """`centred` has the columns and y, if they are few enough to have been spelt out."""
        self.centred = centred
        self.source, self.every_column, self.method = source, every_column, method
        (centre, upper), self.kept = every_column, np.arange(source.shape[1])
        self.norms = every_column.norms
        if not every_column.is_full_rank(tol, self.norms):
            reduced, self.kept = every_column.without_aliased(_tolerances(source, tol))
            (centre, upper), self.norms = reduced, reduced.norms
        rank = len(self.kept)
        self.centre, self.y_centre = centre[:-1], centre.item(-1)
        self.triangle, self.effects = upper[:rank, :rank], upper[:rank, -1].copy()
        self.inverse = inverted(self.triangle)
        self.estimates = self.inverse.dot(self.effects)
        # One more step makes that as good as back substitution.
        self.estimates += self.inverse.dot(self.effects - self.triangle.dot(self.estimates))

    @property
    def first_coefficients(self) -> Floats:
        """With no further pass, and zero for an aliased column: enough for an iteration."""
        return self.spread(self._coefficients())

    def solve(self) -> Outcome:
        if self.centred is None or not isinstance(self.source, Problem):
            outcome = self.finish(self.correct())
        else:
            by_row = self.centred[:, -1] - self.centred[:, :-1].dot(self.spread(self.estimates))
            outcome = self.finish(Residuals.of(self.source, by_row))
        if isinstance(self.source, Problem) and not outcome.solution.residual_ss:
            weights = self.source.weights
            outcome.solution.residuals[slice(None) if weights is None else weights > 0] = 0
        return outcome

    def _coefficients(self) -> Floats:
        coefficients: Floats = self.estimates.copy()
        if self.source.has_intercept:
            coefficients[0] = coefficients[0] - self.centre.dot(coefficients) + self.y_centre
        return coefficients

    def spread(self, numbers: Floats, filler: float = 0) -> Floats:
        """From the kept columns to all of them."""
        if len(numbers) == self.source.shape[1]:
            return numbers
        full = np.full(self.source.shape[1], filler, dtype=np.float64)
        full[self.kept] = numbers
        return full

    def correct(self) -> Residuals:
        """One step in doubles, which wins back what cross-products lose to QR."""
        centre, estimates = self.every_column.centre, self.spread(self.estimates)
        misfit = self.source.total(partial(plain_misfit, centre=centre, estimates=estimates))
        if self.method == "cross-products":
            step = misfit.gradient.rounded[self.kept] @ self.inverse
            self.estimates = self.estimates + self.inverse @ step
            self.effects += step
        return misfit.residuals

    def finish(self, residuals: Residuals) -> Outcome:
        coefficients = self._coefficients()
        # The size of the terms whose difference is the residuals.
        size = self.norms[-1] + _absolute_sum(self.norms, self.estimates.tolist())
        spreads = column_norms(self.inverse.T).tolist()
        # About the number of columns if they are orthogonal, and more the less they are.
        condition = _absolute_sum(self.norms, spreads)
        bounds = self._error_bounds(spreads, size, residuals.norm * condition)
        wanted = _TALL_WANTED_ERROR
        if self.method == "QR":
            wanted = _PLAIN_WANTED_ERROR if condition < 3 * len(self.kept) else _WANTED_ERROR
        is_refined = residuals.norm < _NEAR_PERFECT * size
        for bound, coefficient in zip(bounds, coefficients.tolist(), strict=True):
            is_refined = is_refined or bound > wanted * abs(coefficient)
        if is_refined and (
            refined := self._refined(coefficients, np.array(bounds), size, condition)
        ):
            coefficients, residuals = refined
            # The intercept's own effect is left alone, since centring made it accurate.
            first = int(self.source.has_intercept)
            self.effects[first:] = self.triangle[first:] @ coefficients
        if self.source.has_intercept:
            self.effects[0] += self.triangle.item(0) * self.y_centre
        is_saturated = len(self.kept) == self.source.weighted_row_count
        solution = Solution(
            self.spread(coefficients, np.nan),
            self.kept,
            self.centre,
            self.triangle,
            self.effects,
            residuals.by_row,
            0.0 if is_saturated else residuals.sum_of_squares,
            self._aliases(),
            self.method,
            is_refined,
        )
        vars(solution)["inverse_triangle"] = self.inverse
        return Outcome(solution, residuals.sketch)

    def _aliases(self) -> Floats:
        """The triangle has the same cross-products as the rows, so it serves in their place."""
        (centre, upper), rank = self.every_column, len(self.kept)
        if rank == self.source.shape[1]:
            return np.zeros((rank, 0))
        lost = np.delete(np.arange(self.source.shape[1]), self.kept)
        basis = upper[:, self.kept] @ self.inverse
        multipliers = _uncentred(self.inverse @ (basis.T @ upper[:, lost]), self.centre)
        multipliers[:1] += centre[lost]
        return multipliers

    def _error_bounds(
        self, spreads: list[float], size: float, magnified_residuals: float
    ) -> list[float]:
        """How far each coefficient moves, to first order, if the data moves by its rounding.

        `spreads` are the lengths of the inverse triangle's rows.
        """
        if self.method == "QR":
            size += magnified_residuals
        bounds = [EPSILON * size * spread for spread in spreads]
        if self.source.has_intercept:
            first_row = self.inverse[0] - self.centre.dot(self.inverse)
            bounds[0] = EPSILON * (size * math.hypot(*first_row.tolist()) + self._offsets())
        return bounds

    def _offsets(self) -> float:
        """The size of the terms whose difference is the intercept."""
        return abs(self.y_centre) + _absolute_sum(self.centre.tolist(), self.estimates.tolist())

    @np.errstate(over="ignore", invalid="ignore")
    def _refined(
        self, start: Floats, bounds: Floats, size: float, condition: float
    ) -> tuple[Floats, Residuals] | None:
        """Newton steps on X'W(y - Xb) = 0. Each gains the digits that QR alone would give.

        None if the numbers are so large that splitting them overflows.
        """
        best = trial = Wide.of(start)
        residuals, last_change = None, math.inf
        # Below these, a coefficient or the residuals are zero as far as 32 digits can tell.
        floors = 64 * EPSILON * bounds
        residual_floor = 64 * EPSILON**2 * (size + self._offsets() * self.norms[0])
        # A step leaves far less than this share of the error that it set out to remove.
        share_left = EPSILON * self.source.shape[0] * (16 * condition) ** 2
        for _ in range(_MOST_REFINEMENTS):
            step, found = self._newton_step(trial)
            if not (change := math.hypot(*step)) < last_change:
                break
            best, residuals, last_change = trial, found, change
            correction = _uncentred(self.inverse @ step, self.centre)
            trial = trial.plus(Wide.of(correction))
            error = np.fmin(np.abs(correction), share_left * change * bounds / (EPSILON * size))
            is_settled = error <= np.maximum(EPSILON * np.abs(best.high), floors)
            if is_settled.all() and change <= max(_WANTED_ERROR * found.norm, residual_floor):
                best = trial
                break
        if residuals is None:
            return None
        if residuals.norm <= residual_floor:
            residuals = residuals._replace(sum_of_squares=0.0)
        return np.where(np.abs(best.high) <= floors, 0, best.high), residuals

    def _newton_step(self, coefficients: Wide) -> tuple[Floats, Residuals]:
        """The step in the basis of Q, and the residuals before it."""
        spread = Wide(self.spread(coefficients.high), self.spread(coefficients.low))
        gradient, residuals = self.source.total(partial(precise_misfit, coefficients=spread))
        gradient = gradient.at(self.kept)
        centred = gradient.plus(gradient.at(slice(1)).times(-self.centre))
        return centred.rounded @ self.inverse, residuals


def _absolute_sum(first: list[float], second: list[float]) -> float:
    """Of their products. There is one for each column, which is too few to repay a numpy call."""
    return float(sum(map(abs, map(mul, first, second))))


def _uncentred(rows: Floats, centre: Floats) -> Floats:
    """From coefficients of centred columns to those of the columns as they are."""
    result = rows.copy()
    result[:1] -= centre.dot(rows)
    return result
