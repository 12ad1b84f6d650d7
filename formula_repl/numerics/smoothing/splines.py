"""B-spline bases (de Boor, 1978), and the interpolating spline of Forsythe, Malcolm and Moler."""

import math

import numpy as np

from formula_repl.numerics.arrays import Floats


def b_spline_basis(x: Floats, inner: Floats, ends: Floats, degree: int) -> Floats:
    """A column for each basis function. Past the ends, the outer polynomials carry on."""
    return _basis(x, inner, ends, degree, derivative=0)


def natural_basis(x: Floats, inner: Floats, ends: Floats, *, intercept: bool) -> Floats:
    """Cubic splines with no curvature at the ends, which are straight beyond them."""
    within = np.clip(x, *ends)
    basis = _basis(within, inner, ends, 3, derivative=0)
    if (beyond := within != x).any():
        slopes = _basis(within[beyond], inner, ends, 3, derivative=1)
        basis[beyond] += (x - within)[beyond, None] * slopes
    first = int(not intercept)
    curvature = _basis(ends, inner, ends, 3, derivative=2)[:, first:]
    flat_at_ends = np.linalg.qr(curvature.T, mode="complete").Q[:, 2:]
    return np.asarray(basis[:, first:] @ flat_at_ends)


def _basis(x: Floats, inner: Floats, ends: Floats, degree: int, derivative: int) -> Floats:
    """Only `degree + 1` functions are not zero at a point, so the recurrence carries just those."""
    knots = np.concatenate([ends.repeat(degree + 1), inner])
    knots.sort()
    count = len(knots) - degree - 1
    wide = (knots[1 : count + 1] > knots[:count]).nonzero()[0].tolist()
    span = knots.searchsorted(x, side="right") - 1
    span = np.minimum(np.maximum(span, max(wide[0], degree)), wide[-1])
    # A row for each knot around each point's span.
    near = knots[span + np.arange(1 - degree, degree + 1)[:, None]]
    values = np.ones((1, len(x)))
    for order in range(1, degree + 1):
        left, right = near[degree - order : degree], near[degree : degree + order]
        shares, values = values / (right - left), np.zeros((order + 1, len(x)))
        is_differenced = order > degree - derivative
        values[1:] = order * shares if is_differenced else (x - left) * shares
        values[:-1] += -order * shares if is_differenced else (right - x) * shares
    basis = np.zeros((len(x), count), order="F")
    basis[np.arange(len(x)), span + np.arange(-degree, 1)[:, None]] = values
    return basis


def interpolate_cubic(x: Floats, y: Floats, at: Floats) -> Floats:
    """The cubic spline through points with rising x, as R's `spline` draws it by default.

    At each end, its third derivative is that of the cubic through the four nearest points.
    """
    if len(x) <= 4:
        return np.asarray(np.polynomial.Polynomial.fit(x, y, len(x) - 1)(at))
    from scipy.linalg import solve_banded

    widths = np.diff(x)
    bands = np.array([[0, 1, *widths[1:]], [-1, *2 * (widths[:-1] + widths[1:]), 1], [*widths, 0]])
    bands[2, -2] = -1
    first = widths[0] * _third_derivative(x[:4], y[:4])
    last = widths[-1] * _third_derivative(x[-4:], y[-4:])
    curvatures = solve_banded((1, 1), bands, [first, *6 * np.diff(np.diff(y) / widths), last])
    piece = np.clip(np.searchsorted(x, at) - 1, 0, len(widths) - 1)
    after = (at - x[piece]) / widths[piece]
    before = 1 - after
    bend = (before**3 - before) * curvatures[piece] + (after**3 - after) * curvatures[piece + 1]
    return np.asarray(before * y[piece] + after * y[piece + 1] + bend * widths[piece] ** 2 / 6)


def _third_derivative(x: Floats, y: Floats) -> float:
    for gap in (1, 2, 3):
        y = np.diff(y) / (x[gap:] - x[:-gap])
    return math.factorial(3) * float(y[0])
