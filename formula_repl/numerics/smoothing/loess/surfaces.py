"""A surface of local polynomials: fitted afresh at each point, or blended from a few."""

from collections.abc import Iterator
from functools import cached_property
from itertools import combinations_with_replacement
from typing import NamedTuple, Protocol

import numpy as np
from scipy.sparse import csr_array

from formula_repl.numerics.arrays import Floats, Ints
from formula_repl.numerics.smoothing.loess.kd_tree import KdTree
from formula_repl.numerics.smoothing.loess.options import LoessOptions

# A singular value below this share of the largest counts as zero.
_SINGULAR = 100 * np.finfo(float).eps


class Surface(Protocol):
    """A smoother. At any points, its values are L y for a matrix L that does not depend on y."""

    polynomials: "LocalPolynomials"

    def values(self, y: Floats, points: Floats) -> Floats: ...

    def variances(self, of_y: Floats, points: Floats) -> Floats: ...

    def trace(self) -> float:
        """Of L at the data's own points."""

    def matrix(self) -> Floats:
        """L at the data's own points."""


def make_surface(x: Floats, weights: Floats, options: LoessOptions) -> Surface:
    polynomials = LocalPolynomials(x, weights, options)
    return _Direct(polynomials) if options.surface == "direct" else _Blended(polynomials)


class _Operator(NamedTuple):
    """From the response at some rows, `matrix` gives a value and then each slope."""

    rows: Ints
    matrix: Floats


class LocalPolynomials:
    def __init__(self, x: Floats, weights: Floats, options: LoessOptions) -> None:
        self.x, self.weights, self.options = x, weights, options
        axes = range(x.shape[1])
        self.is_local = np.array([axis not in options.parametric for axis in axes])
        pairs = combinations_with_replacement(axes, 2) if options.degree == 2 else ()
        self._products = [(a, b) for a, b in pairs if a != b or a not in options.drop_square]
        self._by_axis = np.ascontiguousarray(x.T)
        # Some neighbourhood had too few different values, so a pseudoinverse settled its fit.
        self.met_singular = False

    def operators(self, points: Floats) -> Iterator[_Operator]:
        return map(self._operator, points)

    def _operator(self, point: Floats) -> _Operator:
        offsets = self._by_axis - point[:, None]
        rows, weights = self._neighbours(np.square(offsets[self.is_local]).sum(axis=0))
        offsets, roots = offsets[:, rows], np.sqrt(weights)
        terms = [np.ones(len(rows)), *(offsets if self.options.degree else ())]
        design = np.array(terms + [offsets[a] * offsets[b] for a, b in self._products]) * roots
        lengths = np.sqrt(np.square(design).sum(axis=1, keepdims=True))
        lengths[lengths == 0] = 1
        left, sizes, right = np.linalg.svd((design / lengths).T, full_matrices=False)
        rank = int((sizes > _SINGULAR * sizes[0]).sum())
        self.met_singular |= rank < len(design)
        inverse = (right[:rank].T / sizes[:rank] / lengths)[: len(terms)]
        matrix = np.zeros((1 + len(point), len(rows)))
        matrix[: len(terms)] = inverse @ left[:, :rank].T * roots
        return _Operator(rows, matrix)

    def _neighbours(self, squared_distances: Floats) -> tuple[Ints, Floats]:
        """The rows that count, and their tricube weights."""
        span, n = self.options.span, len(self.x)
        last = min(n, int(n * span + 1e-5)) - 1
        reach = np.partition(squared_distances, last)[last] * max(span, 1)
        counts = self.weights > 0
        rows = np.flatnonzero((squared_distances < reach) & counts)
        if not len(rows):
            # With nothing in reach, the nearest rows say more than a fit of zero would.
            rows = np.flatnonzero((squared_distances == squared_distances[counts].min()) & counts)
            return rows, self.weights[rows]
        shares = squared_distances[rows] / reach
        rest = 1 - shares * np.sqrt(shares)
        return rows, rest * rest * rest * self.weights[rows]


class _Direct:
    def __init__(self, polynomials: LocalPolynomials) -> None:
        self.polynomials = polynomials

    def values(self, y: Floats, points: Floats) -> Floats:
        return np.array([own[0] @ y[rows] for rows, own in self.polynomials.operators(points)])

    def variances(self, of_y: Floats, points: Floats) -> Floats:
        operators = self.polynomials.operators(points)
        return np.array([own[0] ** 2 @ of_y[rows] for rows, own in operators])

    def trace(self) -> float:
        operators = enumerate(self.polynomials.operators(self.polynomials.x))
        return float(sum(own[0, rows == row].sum() for row, (rows, own) in operators))

    def matrix(self) -> Floats:
        x = self.polynomials.x
        whole = np.zeros((len(x), len(x)))
        for row, (rows, own) in enumerate(self.polynomials.operators(x)):
            whole[row, rows] = own[0]
        return whole


class _Blended:
    """L is the tree's blending times the operators at its vertices."""

    def __init__(self, polynomials: LocalPolynomials) -> None:
        self.polynomials = polynomials
        x, options = polynomials.x, polynomials.options
        self.tree = KdTree(x, int(len(x) * (options.span * options.cell)), polynomials.is_local)
        operators = polynomials.operators(self.tree.vertices)
        lines = [(rows, line) for rows, matrix in operators for line in matrix]
        columns, amounts = map(np.concatenate, zip(*lines, strict=True))
        starts = np.cumsum([0, *(len(rows) for rows, _ in lines)])
        self.at_vertices = csr_array((amounts, columns, starts), shape=(len(lines), len(x)))

    @cached_property
    def at_data(self) -> csr_array:
        return self.tree.blending(self.polynomials.x)

    def values(self, y: Floats, points: Floats) -> Floats:
        blending = self.at_data if points is self.polynomials.x else self.tree.blending(points)
        return np.asarray(blending @ (self.at_vertices @ y))

    def variances(self, of_y: Floats, points: Floats) -> Floats:
        covariance = (self.at_vertices * of_y).tocsr() @ self.at_vertices.T
        blending = self.tree.blending(points)
        return np.asarray(((blending @ covariance) * blending).sum(axis=1))

    def trace(self) -> float:
        return float((self.at_data.T.tocsr() * self.at_vertices).sum())

    def matrix(self) -> Floats:
        return np.asarray(self.at_data @ self.at_vertices.toarray())
