"""Least squares and two-stage least squares on columns that have had their effects taken out.

The rows are reduced once, to a triangle whose columns have the same cross-products as the
data's. Every regression among those columns, such as a first stage or a test of the
instruments, is then a regression on that triangle's few rows.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from formula_repl.numerics.arrays import Floats

_BLOCK_CELLS = 2**17
# Cross-products lose the square of the condition number, so QR takes over beyond this one.
_WELL_CONDITIONED = 300
_ROUNDING_SHARE = 1e-14


class Regression(NamedTuple):
    """`kept` are the places of the columns that have coefficients."""

    kept: list[int]
    coefficients: Floats
    # The inverse of the triangle of the kept columns, or of their first-stage predictions.
    root: Floats
    residual_ss: float

    @property
    def unscaled_covariance(self) -> Floats:
        return self.root @ self.root.T

    def misfit_weights(self, width: int, response: int) -> Floats:
        """The multipliers of all the columns that give the residuals."""
        multipliers = np.zeros(width)
        multipliers[self.kept], multipliers[response] = -self.coefficients, 1
        return multipliers


class Reduced(NamedTuple):
    """`norms` are the columns' sizes before the effects were taken out.

    A column is collinear if it adds less than `tol` of that size to those before it.
    """

    upper: Floats
    norms: Floats
    tol: float

    @classmethod
    def of(cls, columns: Floats, weights: Floats | None, norms: Floats, tol: float) -> "Reduced":
        upper = triangle_of(columns, weights)
        # Beside an intercept a column is judged by how it varies, so that timestamps survive.
        if columns[0, 0] == 1 and (columns[0] == 1).all():
            norms = spread_norms(np.sum(upper[1:] ** 2, axis=0), upper[0] ** 2)
        return cls(upper, norms, tol)

    def independent(self, places: Sequence[int]) -> list[int]:
        return self._independent(self.upper, places)

    def regress(
        self, response: int, places: Sequence[int], instruments: Sequence[int] | None = None
    ) -> Regression:
        """With `instruments`, which include the exogenous columns, this takes two stages."""
        rows = self.upper if instruments is None else self.projected(instruments)
        kept = self._independent(rows, places)
        basis, upper = np.linalg.qr(rows[:, kept])
        root = np.asarray(np.linalg.inv(upper))
        coefficients = root @ (basis.T @ rows[:, response])
        misfit = self.upper[:, response] - self.upper[:, kept] @ coefficients
        return Regression(kept, coefficients, root, float(misfit @ misfit))

    def projected(self, places: Sequence[int]) -> Floats:
        """Every column's prediction from some of them."""
        basis = np.linalg.qr(self.upper[:, self.independent(places)]).Q
        return np.asarray(basis @ (basis.T @ self.upper))

    def squares(self, place: int) -> float:
        return float(self.upper[:, place] @ self.upper[:, place])

    def _independent(self, rows: Floats, places: Sequence[int]) -> list[int]:
        upper, norms = np.asarray(np.linalg.qr(rows[:, places], mode="r")), self.norms[list(places)]
        if len(upper) == len(places) and (np.abs(upper.diagonal()) > self.tol * norms).all():
            return list(places)
        basis, kept = np.zeros((len(places), len(upper))), list[int]()
        for place, column, norm in zip(places, upper.T, norms, strict=True):
            earlier = basis[: len(kept)]
            # Gram-Schmidt is accurate if it is done twice.
            for _ in range(2):
                column = column - earlier @ column @ earlier
            if (size := np.linalg.norm(column)) > self.tol * norm:
                basis[len(kept)] = column / size
                kept.append(place)
        return kept


def spread_norms(about_mean: Floats, of_mean: Floats) -> Floats:
    """From the two parts of sums of squares. The mean counts only for the rounding it brings."""
    return np.asarray(np.sqrt(about_mean + _ROUNDING_SHARE * of_mean))


def triangle_of(columns: Floats, weights: Floats | None) -> Floats:
    """R in the QR of the weighted columns, each of which is a row of `columns`."""
    width, nrow = columns.shape
    step = max(4 * width, _BLOCK_CELLS // width)
    blocks = [slice(start, start + step) for start in range(0, nrow, step)]

    def weighted(rows: slice) -> Floats:
        return columns[:, rows] if weights is None else columns[:, rows] * np.sqrt(weights[rows])

    if len(blocks) > 1:
        products = np.sum([cross_products(weighted(rows)) for rows in blocks], axis=0)
        with suppress(np.linalg.LinAlgError):
            upper = np.linalg.cholesky(products).T
            if np.linalg.cond(upper / np.sqrt(products.diagonal())) < _WELL_CONDITIONED:
                return np.asarray(upper)
    upper = np.zeros((0, width))
    for rows in blocks:
        upper = np.asarray(np.linalg.qr(np.vstack([upper, weighted(rows).T]), mode="r"))
    return upper


def cross_products(columns: Floats) -> Floats:
    """A few long columns are quicker one pair at a time."""
    if len(columns) > 6:
        return columns @ columns.T
    products = np.empty((len(columns), len(columns)))
    for i, column in enumerate(columns):
        for j in range(i + 1):
            products[i, j] = products[j, i] = dot(column, columns[j])
    return products


def dot(first: Floats, second: Floats) -> float:
    """Not by BLAS, whose threads gain nothing here, and wait for each other on a busy machine."""
    return float(np.einsum("i,i", first, second))
