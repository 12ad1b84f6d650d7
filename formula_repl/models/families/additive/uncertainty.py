"""The covariances of an additive fit, its degrees of freedom, and the test of each smooth."""

import math
from typing import NamedTuple

import numpy as np

from formula_repl.lazy import cached_property
from formula_repl.models.families.additive.smooths import Smooth
from formula_repl.numerics.additive.penalised import inverse_and_log_volume
from formula_repl.numerics.arrays import EPSILON, Floats, Mask
from formula_repl.numerics.distributions.quadratic_forms import chance_above

_NEGLIGIBLE = EPSILON**0.8
# A weak prior on each log smoothing parameter, for one that the data leave unbounded.
_PRIOR_PRECISION = 0.1


class Search(NamedTuple):
    """How the smoothing parameters were found. Derivatives are by the logs of those estimated."""

    parameters: Floats
    is_estimated: Mask
    score: float
    # The scale at which a marginal likelihood is highest, or None for another criterion.
    scale: float | None
    gradient: Floats
    hessian: Floats
    # Of the coefficients.
    drift: Floats
    steps: int
    converged: bool
    # Was the theta of a negative binomial family estimated with them?
    has_theta: bool = False


class SmoothTest(NamedTuple):
    edf: float
    reference_df: float
    chi_square: float
    p_value: float


class Posterior:
    """Its arguments are in the solver's coordinates, and what it gives is in the coefficients'."""

    def __init__(
        self,
        axes: Floats,
        gram: Floats,
        ridge: Floats,
        inverse: Floats,
        smooths: list[Smooth],
        search: Search,
    ) -> None:
        self._axes, self._ridge, self._smooths, self._search = axes, ridge, smooths, search
        sizes = np.linalg.norm(axes, axis=1, keepdims=True)
        sizes[sizes == 0] = 1
        self._back = np.linalg.pinv(axes / sizes, EPSILON) / sizes.T
        self._gram, self._inverse = gram, inverse
        self.unscaled = axes @ inverse @ axes.T
        self._shrinkage = np.eye(len(ridge)) - inverse * ridge
        self.edf = self._diagonal(self._shrinkage)

    def _diagonal(self, mapping: Floats) -> Floats:
        return np.asarray(np.einsum("ij,ji->i", self._axes @ mapping, self._back))

    @cached_property
    def reference_df(self) -> Floats:
        """Those of the fit with its smoothing bias taken out, which suit tests better."""
        return self._diagonal(self._shrinkage @ (2 * np.eye(len(self._ridge)) - self._shrinkage))

    @cached_property
    def frequentist(self) -> Floats:
        return np.asarray(self._axes @ self._shrinkage @ self._inverse @ self._axes.T)

    @cached_property
    def gram(self) -> Floats:
        return np.asarray(self._back.T @ self._gram @ self._back)

    @cached_property
    def _penalties(self) -> list[tuple[Smooth, Floats]]:
        """Each penalty on its own smooth's coefficients, times its smoothing parameter."""
        found, parameters = [], iter(self._search.parameters)
        for smooth in self._smooths:
            back = np.linalg.inv(smooth.axes)
            found += [
                (smooth, back.T * (own * next(parameters)) @ back) for own in smooth.penalties
            ]
        return found

    def smoothing_error(self, scale: float) -> Floats:
        """What doubt about the smoothing parameters adds to the covariance.

        It moves the coefficients, and also their covariance's root (Wood, Pya and Saefken, 2016).
        """
        search = self._search
        bends, directions = np.linalg.eigh(search.hessian)
        shifts = search.drift @ directions[:, bends > 0] / np.sqrt(bends[bends > 0])
        total = shifts @ shifts.T
        try:
            root = np.linalg.cholesky(self.unscaled[::-1, ::-1])[::-1, ::-1]
        except np.linalg.LinAlgError:
            return np.asarray(total)
        estimated = [
            pair for pair, own in zip(self._penalties, search.is_estimated, strict=True) if own
        ]
        for mixture in (directions / np.sqrt(np.maximum(bends, 0) + _PRIOR_PRECISION)).T:
            change = np.zeros_like(root)
            for share, (smooth, penalty) in zip(mixture, estimated, strict=True):
                change[smooth.places, smooth.places] += share * penalty
            turned = root.T @ change @ root
            slope = root @ (np.triu(turned) - np.diag(turned.diagonal()) / 2)
            total += scale * slope @ slope.T
        return np.asarray(total)

    def test(self, smooth: Smooth, coefficients: Floats, scale: float, df: float) -> SmoothTest:
        """That it is zero. `df` is that of `scale`: infinite if it is known."""
        places, own = smooth.places, coefficients[smooth.places]
        edf, rank = float(self.edf[places].sum()), float(self.reference_df[places].sum())
        if smooth.can_vanish:
            root, weights, count = self._as_variance_component(smooth)
            statistic = float(np.sum((root @ own) ** 2)) / scale
            p_value = chance_above(statistic, weights, df) if count else math.nan
            return SmoothTest(edf, count, statistic, p_value)
        root = _root(self.gram[places, places])
        variances, directions = np.linalg.eigh(
            root @ self.unscaled[places, places] @ root.T * scale
        )
        count = int((variances > _NEGLIGIBLE * variances.max()).sum())
        # The sign of each direction is that of its first basis function.
        directions = directions * np.where(root[:, 0] @ directions < 0, -1, 1)
        z = (root @ own @ directions / np.sqrt(variances))[::-1][:count]
        return SmoothTest(edf, *_fractional_rank_test(z, min(rank, count), df))

    def _as_variance_component(self, smooth: Smooth) -> tuple[Floats, Floats, int]:
        """The root of its precision, its statistic's null weights, and the rank that the data give.

        See Wood (2013), A simple test for random effects in regression models.
        """
        places = smooth.places
        is_own = self._axes[places].any(axis=0)
        mixed, rest = self._gram[np.ix_(~is_own, is_own)], np.ix_(~is_own, ~is_own)
        others = inverse_and_log_volume((self._gram + np.diag(self._ridge))[rest])[0]
        information = self._gram[np.ix_(is_own, is_own)] - mixed.T @ others @ mixed
        root = _root(information + np.diag(self._ridge[is_own])) @ self._back[is_own, places]
        tolerance = _NEGLIGIBLE * self._gram.diagonal()[is_own].sum()
        count = int((np.linalg.eigvalsh(information) > tolerance).sum())
        covariance = self.frequentist[places, places].copy()
        for other in self._smooths:
            if other is not smooth and other.term.kind == "re":
                is_other = self._axes[other.places].any(axis=0) & (self._ridge > 0)
                leaks = self._axes[places] @ self._shrinkage[:, is_other]
                covariance += leaks / self._ridge[is_other] @ leaks.T
        weights = np.linalg.eigvalsh(root @ covariance @ root.T)
        return root, weights[weights > _NEGLIGIBLE * weights.max()], count


def _root(gram: Floats) -> Floats:
    sizes, directions = np.linalg.eigh(gram)
    return np.asarray((directions * np.sqrt(np.maximum(sizes, 0))).T)


def _fractional_rank_test(z: Floats, rank: float, df: float) -> tuple[float, float, float]:
    """Wald's test on the leading `rank` standardised components, of which the last counts in part.

    See Wood (2013), On p-values for smooth components of an extended generalized additive model.
    """
    if not len(z):
        return 0, 0, math.nan
    whole, part = divmod(max(rank, 1), 1)
    count = int(whole)
    if not part:
        statistic = float(z[:count] @ z[:count])
        return count, statistic, chance_above(statistic, np.ones(count), df)
    plain = float(z[:count] @ z[:count] + part * z[count] ** 2)
    crossed = math.sqrt(2 * part * (1 - part)) * z[count - 1] * z[count]
    larger = (1 + part + math.sqrt(1 - part**2)) / 2
    weights = np.array([*[1] * (count - 1), larger, 1 + part - larger])
    # The sign of the cross term is arbitrary, so the p-value is the mean over both.
    p_values = [chance_above(plain + sign * crossed, weights, df) for sign in (1, -1)]
    return rank, plain + crossed, sum(p_values) / 2
