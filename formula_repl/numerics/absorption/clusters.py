"""Sums of scores within clusters, plain or corrected for the bias of few clusters."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from formula_repl.numerics.absorption.effects import Effect
from formula_repl.numerics.absorption.regression import cross_products
from formula_repl.numerics.arrays import Floats, Ints

_BATCH_CELLS = 2**20
# A direction in which a cluster's residuals keep less variance than this is fitted exactly.
_FITTED_EXACTLY = 1e-10


def clustered_products(scores: Floats, clusters: Effect) -> Floats:
    """The cross-products of the clusters' totals. Each row of `scores` is one coefficient's."""
    totals = np.array([clusters.totals(score) for score in scores])
    return cross_products(totals.reshape(len(scores), clusters.size))


class Corrected(NamedTuple):
    covariance: Floats
    df: Floats


def bias_reduced(
    basis: Floats, weights: Floats | None, loadings: Floats, residuals: Floats, clusters: Effect
) -> Corrected:
    """CR2, with Satterthwaite's degrees of freedom for each coefficient.

    See Bell and McCaffrey (2002), and Pustejovsky and Tipton (2018). The columns of `basis`
    span the model and are orthonormal under the weights. A column of `loadings` holds the
    multipliers of the response that give one coefficient.

    Under errors of one variance the residuals have covariance I - UJU', where U has few
    columns. Each cluster's loadings are stretched by the inverse root of its block of that,
    which takes only a small decomposition, and clusters of one size are done together.
    """
    width, count = basis.shape[1], loadings.shape[1]
    spans, middle = basis, np.eye(width)
    if weights is not None:
        weighted = basis * weights[:, None]
        spans = np.hstack([basis, weighted])
        middle = np.block([[-weighted.T @ weighted, middle], [middle, 0 * middle]])
    covariance, trace, squares = np.zeros((count, count)), np.zeros(count), np.zeros(count)
    overlaps = np.zeros((count, *middle.shape))
    for rows in _batches(clusters, len(middle)):
        axes, upper = np.linalg.qr(spans[rows])
        shares, turns = np.linalg.eigh(upper @ middle @ upper.swapaxes(1, 2))
        left = 1 - shares
        gains = np.where(left > _FITTED_EXACTLY, left.clip(_FITTED_EXACTLY) ** -0.5, 0)
        axes = axes @ turns
        stretched = axes @ (gains[:, :, None] * (axes.swapaxes(1, 2) @ loadings[rows]))
        totals = np.einsum("cik,ci->ck", stretched, residuals[rows])
        covariance += totals.T @ totals
        own = np.sum(stretched**2, axis=1).T
        shared = (spans[rows].swapaxes(1, 2) @ stretched).transpose(2, 0, 1)
        lost = np.sum(shared @ middle * shared, axis=2)
        trace += np.sum(own - lost, axis=1)
        squares += np.sum(own * (own - 2 * lost), axis=1)
        overlaps += shared.swapaxes(1, 2) @ shared
    overlaps = overlaps @ middle
    return Corrected(covariance, trace**2 / (squares + np.einsum("kij,kji->k", overlaps, overlaps)))


def _batches(clusters: Effect, width: int) -> Iterator[Ints]:
    """Tables of row numbers, with a row for each of some clusters of one size."""
    order, sizes = np.argsort(clusters.codes, kind="stable"), np.bincount(clusters.codes)
    starts = np.cumsum(sizes) - sizes
    for size in np.unique(sizes).tolist():
        rows = order[starts[sizes == size, None] + np.arange(size)]
        step = max(1, _BATCH_CELLS // (size * width))
        yield from (rows[start : start + step] for start in range(0, len(rows), step))
