"""The likelihood of ordered categories (McCullagh, 1980).

A row falls in category k if its hidden score, x b plus noise, lies between thresholds k - 1 and
k. The parameters are b and then the thresholds.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from formula_repl.numerics.arrays import Floats, Ints
from formula_repl.numerics.likelihoods.latent import FAR, Latent
from formula_repl.numerics.optimisation.newton import Surface

_BLOCK_ROWS = 8192


class _Shares(NamedTuple):
    """A row's probability, and over it the density and its slope at each of its two thresholds."""

    probability: Floats
    lower: Floats
    upper: Floats
    lower_slope: Floats
    upper_slope: Floats

    @property
    def bends(self) -> tuple[Floats, Floats, Floats]:
        """The information of the lower threshold, of the upper, and minus what they share."""
        lower, upper = self.lower, self.upper
        return lower * lower + self.lower_slope, upper * upper - self.upper_slope, lower * upper


def category_probabilities(latent: Latent, eta: Floats, thresholds: Floats) -> Floats:
    """A column for each category."""
    bounds = np.concatenate([[-FAR], thresholds, [FAR]]) - eta[:, None]
    return latent.between(bounds[:, :-1], bounds[:, 1:])


def row_scores(latent: Latent, x: Floats, eta: Floats, codes: Ints, thresholds: Floats) -> Floats:
    """The derivatives of each row's log-probability."""
    bounds, rows = np.concatenate([[-FAR], thresholds, [FAR]]), np.arange(len(x))
    shares = _shares(latent, bounds[codes] - eta, bounds[codes + 1] - eta)
    by_bound = np.zeros((len(x), len(bounds)))
    by_bound[rows, codes], by_bound[rows, codes + 1] = -shares.lower, shares.upper
    return np.column_stack([x * (shares.lower - shares.upper)[:, None], by_bound[:, 1:-1]])


def unequal_slopes_statistic(
    latent: Latent, x: Floats, eta: Floats, codes: Ints, thresholds: Floats, weights: Floats
) -> float:
    """Rao's score statistic for giving each threshold slopes of its own. `x` has an intercept."""
    bounds, width = np.concatenate([[-FAR], thresholds, [FAR]]), x.shape[1]
    score, information = np.zeros((len(bounds), width)), np.zeros((len(bounds), width) * 2)
    for low, high in pairwise(range(len(bounds))):
        rows = (codes == low) & (weights > 0)
        shares = _shares(latent, bounds[low] - eta[rows], bounds[high] - eta[rows])
        own, weighted = x[rows], x[rows].T * weights[rows]
        score[low] -= weighted @ shares.lower
        score[high] += weighted @ shares.upper
        low_bend, high_bend, shared = (weighted * bend @ own for bend in shares.bends)
        information[low, :, low] += low_bend
        information[high, :, high] += high_bend
        information[low, :, high] = information[high, :, low] = -shared
    real = score[1:-1].ravel()
    return float(real @ np.linalg.lstsq(information[1:-1, :, 1:-1].reshape(len(real), -1), real)[0])


class CumulativeLikelihood:
    """Rows are taken a category at a time, so that a block touches just two thresholds."""

    def __init__(self, latent: Latent, x: Floats, codes: Ints, weights: Floats) -> None:
        self._latent, self._width = latent, x.shape[1]
        self._totals = np.bincount(codes, weights)
        self._blocks: list[tuple[int, Ints, Floats, Floats]] = []
        for code in range(len(self._totals)):
            own = np.flatnonzero((codes == code) & (weights > 0))
            for rows in np.split(own, range(_BLOCK_ROWS, len(own), _BLOCK_ROWS)):
                self._blocks.append((code, rows, x.T.take(rows, axis=1), weights[rows]))

    def start(self) -> Floats:
        """The fit with no slopes."""
        shares = np.cumsum(self._totals)[:-1] / self._totals.sum()
        return np.concatenate([np.zeros(self._width), [*map(self._latent.quantile, shares)]])

    def __call__(self, at: Floats, offset: Floats | None = None) -> Surface:
        width = self._width
        bounds = np.concatenate([[-FAR], at[width:], [FAR]])
        if not (np.diff(bounds) > 0).all():
            return Surface.impossible()
        # The open ends get places too, which are cut out at the end.
        size, value = len(at) + 2, 0.0
        gradient, information = np.zeros(size), np.zeros((size, size))
        for code, rows, columns, weights in self._blocks:
            eta = at[:width] @ columns if offset is None else at[:width] @ columns + offset[rows]
            shares = _shares(self._latent, bounds[code] - eta, bounds[code + 1] - eta)
            value += float(weights @ np.log(shares.probability))
            lower, upper = weights * shares.lower, weights * shares.upper
            low_bend, high_bend, shared = (weights * bend for bend in shares.bends)
            pair = slice(width + code, width + code + 2)
            gradient[:width] += columns @ (lower - upper)
            gradient[pair] += -lower.sum(), upper.sum()
            with_slopes = np.array([shared - low_bend, shared - high_bend])
            information[:width, :width] -= columns * with_slopes.sum(axis=0) @ columns.T
            information[pair, :width] += with_slopes @ columns.T
            between = -shared.sum()
            information[pair, pair] += [[low_bend.sum(), between], [between, high_bend.sum()]]
        information[:width, width:] = information[width:, :width].T
        real = np.delete(np.arange(size), [width, size - 1])
        return Surface(value, gradient[real], information[np.ix_(real, real)])


def _shares(latent: Latent, lower: Floats, upper: Floats) -> _Shares:
    probability = latent.between(lower, upper)
    (low, low_slope), (high, high_slope) = latent.density(lower), latent.density(upper)
    return _Shares(
        probability, *(part / probability for part in (low, high, low_slope, high_slope))
    )
