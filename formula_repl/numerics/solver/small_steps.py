"""The steps of an iteration on a small design, which is spelt out once for them all."""

import numpy as np

from formula_repl.numerics.arrays import Floats, Ints
from formula_repl.numerics.lapack import inverse_or_nan
from formula_repl.numerics.solver.blocks import CompactRows, PlainRows, Problem, Rows, as_compact
from formula_repl.numerics.solver.least_squares import Solver

# The most that inverting the cross-products may magnify their rounding errors.
_MOST_MAGNIFICATION = 1e5
# A column that varies by far less than this share of its mean may be constant but for rounding.
_LEAST_SPREAD = 1e-4


class SmallSteps:
    """Weighted least squares by the normal equations, for as long as they are well conditioned.

    It solves for the change in the coefficients, so its error shrinks as the iteration settles.
    """

    def __init__(self, design: CompactRows) -> None:
        self._x = design.whole
        if design.has_intercept:
            self._centre = np.add.reduce(self._x) / design.shape[0]
            self._centre[0] = 0.0
        else:
            self._centre = np.zeros(design.shape[1])
        self._columns = (self._x - self._centre).T
        self._noise = [
            (_LEAST_SPREAD * mean) * (_LEAST_SPREAD * mean) for mean in self._centre.tolist()
        ]
        self._is_sound = bool(design.shape[1])

    def goal(self, target: Floats, weights: Floats, start: Floats | None) -> Floats | None:
        """The coefficients that fit `target`, or None if that needs the full solver."""
        if not self._is_sound:
            return None
        weighted = self._columns * weights
        products = weighted.dot(self._columns.T)
        inverse = inverse_or_nan(products)
        squares, variances = products.diagonal().tolist(), inverse.diagonal().tolist()
        magnification = 0.0
        for square, variance, noise in zip(squares, variances, self._noise, strict=True):
            magnification += (square + noise * squares[0]) * abs(variance)
        self._is_sound = magnification <= _MOST_MAGNIFICATION
        if not self._is_sound:
            return None
        step: Floats = inverse.dot(
            weighted.dot(target if start is None else target - self._x.dot(start))
        )
        step[0] -= self._centre.dot(step)
        return step if start is None else start + step


class StepsWithoutAliased:
    """Which columns follow from others does not depend on the weights, so it is found once."""

    def __init__(self, design: Rows, kept: Ints, tol: float) -> None:
        self._kept, self._width, self._tol = kept, design.shape[1], tol
        self._rows = as_compact(PlainRows(design.block(slice(None))[:, kept], design.has_intercept))
        self._quick = SmallSteps(self._rows)

    def goal(self, target: Floats, weights: Floats, start: Floats | None) -> Floats | None:
        found = self._quick.goal(target, weights, None if start is None else start[self._kept])
        if found is None:
            solver = Solver.of(Problem(self._rows, target, weights), self._tol)
            if len(solver.kept) < len(self._kept):
                return None
            found = solver.first_coefficients
        goal = np.zeros(self._width)
        goal[self._kept] = found
        return goal
