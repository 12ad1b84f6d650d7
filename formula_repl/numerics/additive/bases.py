"""Bases for smooth curves, each with the matrix that measures its wiggliness.

See Wood (2017), Generalized Additive Models, sections 5.3 and 5.5, and Wood (2003), Thin plate
regression splines. In one variable a thin plate spline is a natural cubic spline, so it is
evaluated from its neighbouring knots alone.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.random.random_stream import Stream
from formula_repl.numerics.random.sampling import without_replacement

# With more distinct points than this, a thin plate rests on a sample of them: the one mgcv draws.
_MOST_KNOTS = 2000
_SMALL_EIGENPROBLEM = 150
_BLOCK_CELLS = 2**16


@dataclass(frozen=True)
class CubicSplines:
    """Each column of `heights` and `bends` is a spline's value and second derivative by knot.

    Beyond the knots they go on in straight lines, or if cyclic they repeat.
    """

    knots: Floats
    heights: Floats
    bends: Floats
    is_cyclic: bool = False

    def combined(self, mixtures: Floats) -> "CubicSplines":
        return replace(self, heights=self.heights @ mixtures, bends=self.bends @ mixtures)

    def at(self, points: Floats) -> Floats:
        x, knots = points[:, 0], self.knots
        if self.is_cyclic:
            x = knots[0] + (x - knots[0]) % (knots[-1] - knots[0])
        left = np.clip(np.searchsorted(knots, x) - 1, 0, len(knots) - 2)
        gaps = np.diff(knots)[left]
        share = (x - knots[left]) / gaps
        inside, rest = np.clip(share, 0, 1), 1 - share
        # share^3 - share and its mirror image, each continued along its tangent.
        rising = inside**2 * (3 * share - 2 * inside) - share
        falling = (1 - inside) ** 2 * (3 * rest - 2 * (1 - inside)) - rest
        weights = np.stack([rest, share, falling * gaps**2 / 6, rising * gaps**2 / 6], axis=1)
        ends = self.heights[:-1], self.heights[1:], self.bends[:-1], self.bends[1:]
        table, values = np.stack(ends, axis=1), np.empty((len(x), self.heights.shape[1]))
        for rows in _blocks(len(x), table[0].size):
            np.matmul(weights[rows, None], table[left[rows]], out=values[rows, None])
        return values


@dataclass(frozen=True)
class ThinPlates:
    """Surfaces over a plane. `mixtures` weighs a bump at each knot, and then 1, x and y."""

    centre: Floats
    knots: Floats
    mixtures: Floats

    def combined(self, mixtures: Floats) -> "ThinPlates":
        return replace(self, mixtures=self.mixtures @ mixtures)

    def at(self, points: Floats) -> Floats:
        points, count = points - self.centre, len(self.knots)
        values = _planes(points) @ self.mixtures[count:]
        for rows in _blocks(len(points), count):
            values[rows] += _bumps(points[rows], self.knots) @ self.mixtures[:count]
        return values


class Penalised(NamedTuple):
    """Some functions, their penalty, and how many of their combinations it leaves free."""

    functions: CubicSplines | ThinPlates
    penalty: Floats
    free: int


def cubic_regression(knots: Floats) -> Penalised:
    """For each knot, the natural spline that is 1 there and 0 at the others."""
    overlaps, differences = (matrix[1:-1] for matrix in _spline_equations(knots))
    bends = np.linalg.solve(overlaps[:, 1:-1], differences)
    splines = CubicSplines(knots, np.eye(len(knots)), np.pad(bends, ((1, 1), (0, 0))))
    return Penalised(splines, differences.T @ bends, 2)


def cyclic_cubic(knots: Floats) -> Penalised:
    """The last knot is the first again."""
    joining = np.eye(len(knots) - 1)[np.arange(len(knots)) % (len(knots) - 1)]
    overlaps, differences = (joining.T @ matrix @ joining for matrix in _spline_equations(knots))
    bends = np.linalg.solve(overlaps, differences)
    return Penalised(CubicSplines(knots, joining, joining @ bends, True), differences.T @ bends, 1)


def _spline_equations(knots: Floats) -> tuple[Floats, Floats]:
    """Slopes agree at a knot where the first matrix times the bends is the second times heights."""
    gaps, steps = np.diff(knots)[:, None], np.diff(np.eye(len(knots)), axis=0)
    overlaps = np.abs(steps).T @ (np.abs(steps) * gaps) / 4 + steps.T @ (steps * gaps) / 12
    return overlaps, -steps.T @ (steps / gaps)


def thin_plate(points: Floats, distinct: Floats, size: int) -> Penalised:
    """The `size` least wiggly directions of the thin plate spline with a knot at each point."""
    centre = points.mean(axis=0)
    if len(distinct) > max(_MOST_KNOTS, size):
        stream = Stream()
        stream.seed(1)
        chosen = without_replacement(stream, len(distinct), max(_MOST_KNOTS, size))
        distinct = distinct[np.sort(chosen)]
    knots = distinct - centre
    planes, (sizes, directions) = _planes(knots), _largest_eigenpairs(knots, size)
    free = planes.shape[1]
    # Bumps must cancel far away, so their weights are orthogonal to the planes.
    allowed = np.linalg.qr((directions.T @ planes)[::-1], "complete")[0][::-1, : free - 1 : -1]
    weights = directions @ allowed
    penalty = np.pad(allowed.T @ (allowed * sizes[:, None]), (0, free))
    if knots.shape[1] > 1:
        mixtures = np.pad(weights, ((0, free), (0, free)))
        mixtures[-free:, -free:] = np.eye(free)
        return Penalised(ThinPlates(centre, knots, mixtures), penalty, free)
    # A knot far out at each end carries the straight lines, however close the last two are.
    span = np.ptp(knots)
    knots_and_ends = np.vstack([knots[0] - span, knots, knots[-1] + span])
    at_ends = _bumps(knots_and_ends[[0, -1]], knots) @ weights
    heights = np.vstack([at_ends[0], directions * sizes @ allowed, at_ends[1]])
    bends = np.pad(distance_sums(knots[:, 0], weights.T, 1).T / 2, ((1, 1), (0, free)))
    heights = np.hstack([heights, _planes(knots_and_ends)])
    return Penalised(CubicSplines((knots_and_ends + centre)[:, 0], heights, bends), penalty, free)


def distance_sums(x: Floats, weights: Floats, power: int) -> Floats:
    """For each of the rising x[i], the sum of weights[..., j] |x[i] - x[j]|^power, an odd power.

    The binomial theorem turns the sums below and above each point into running totals.
    """
    sums, terms = np.zeros(weights.shape), weights
    for degree in range(power + 1):
        below, above = terms.cumsum(-1), terms[..., ::-1].cumsum(-1)[..., ::-1]
        sums = sums * x + math.comb(power, degree) * (below - above)
        terms = terms * -x
    return sums


def _largest_eigenpairs(knots: Floats, count: int) -> tuple[Floats, Floats]:
    """The bumps' largest in size, in falling order of value, each with a positive first element."""
    size = len(knots)
    if size <= max(_SMALL_EIGENPROBLEM, 3 * count):
        values, vectors = np.linalg.eigh(_bumps(knots, knots))
    else:
        from scipy.sparse.linalg import LinearOperator, eigsh

        def along_a_line(weights: Floats) -> Floats:
            return distance_sums(knots[:, 0], weights.ravel(), 3) / 12

        is_line = knots.shape[1] == 1
        bumps = (
            LinearOperator((size, size), along_a_line, dtype=float)
            if is_line
            else _bumps(knots, knots)
        )
        values, vectors = eigsh(bumps, count, v0=np.random.default_rng(0).normal(size=size))
    chosen = np.argsort(-np.abs(values))[:count]
    chosen = chosen[np.argsort(-values[chosen])]
    return values[chosen], vectors[:, chosen] * np.where(vectors[0, chosen] < 0, -1, 1)


def _bumps(points: Floats, knots: Floats) -> Floats:
    across = points[:, :1] - knots[:, 0]
    squares = across * across
    if points.shape[1] == 1:
        squares *= np.abs(across, out=across)
        return np.divide(squares, 12, out=squares)
    up = np.subtract(points[:, 1:], knots[:, 1], out=across)
    squares += np.square(up, out=up)
    logs = np.log(np.maximum(squares, np.finfo(float).tiny, out=up), out=up)
    squares *= logs
    return np.divide(squares, 16 * np.pi, out=squares)


def _planes(points: Floats) -> Floats:
    return np.column_stack([np.ones(len(points)), points])


def _blocks(count: int, width: int) -> list[slice]:
    step = _BLOCK_CELLS // width + 1
    return [slice(start, start + step) for start in range(0, count, step)]
