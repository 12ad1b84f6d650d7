"""What each row of a generalised model says about its own linear predictor."""

import math
from typing import NamedTuple

import numpy as np

from formula_repl.numerics import special
from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.solver.families import (
    Binomial,
    Family,
    Gamma,
    Gaussian,
    Observed,
    Poisson,
)

_STEP = 1e-5


class Rows(NamedTuple):
    """`scores` are the log-likelihood's slopes in eta, and `weights` its expected curvature."""

    eta: Floats
    means: Floats
    scores: Floats
    weights: Floats


class Response:
    def __init__(self, family: Family, observed: Observed) -> None:
        self.family, self.observed = family, observed
        # Then the observed curvature is the expected one.
        self.is_canonical = family.has_canonical_link and isinstance(
            family, Binomial | Poisson | Gaussian
        )
        self.eta_has_units = family.link.name in ("identity", "sqrt", "inverse", "1/mu^2")

    def means(self, eta: Floats) -> Floats:
        means = self.family.link.inverse(eta)
        if not self.family.allows(eta, means):
            raise FloatingPointError
        return means

    def at(self, eta: Floats) -> Rows:
        means = self.means(eta)
        scores = self.observed.weights * (self.observed.y - means)
        variances = self.family.variance(means)
        if self.is_canonical:
            return Rows(eta, means, scores, self.observed.weights * variances)
        slopes = self.family.link.slope(eta)
        ratios = slopes / variances
        return Rows(eta, means, scores * ratios, self.observed.weights * slopes * ratios)

    def deviance(self, means: Floats) -> float:
        return self.family.deviance(self.observed, means)

    def curvatures(self, rows: Rows) -> tuple[Floats, Floats]:
        """The observed weights, and the slope in eta of the expected ones."""
        if self.is_canonical:
            # These variances are quadratic in the mean, so the difference is exact.
            variance = self.family.variance
            return rows.weights, rows.weights * (
                variance(rows.means + 0.5) - variance(rows.means - 0.5)
            )
        step = _STEP * (np.abs(rows.eta) + 1e-100) if self.eta_has_units else _STEP
        above, below = self.at(rows.eta + step), self.at(rows.eta - step)
        return (below.scores - above.scores) / (2 * step), (above.weights - below.weights) / (
            2 * step
        )

    def misfit(self, means: Floats, deviance: float) -> float:
        """Minus twice the log-likelihood. As in lme4, an estimated dispersion adds two."""
        assert self.family.log_likelihood is not None
        value = -2 * self.family.log_likelihood(self.observed, means, deviance)
        return value + 2 if self.family.dispersion is None else value

    def misfit_slope(self, means: Floats, deviance: float) -> float:
        """In the deviance, on which alone it depends."""
        if self.family.dispersion is not None:
            return 1.0
        total = float(self.observed.weights.sum())
        if isinstance(self.family, Gamma):
            shape = total / deviance
            return 2 * shape**2 * (math.log(shape) - float(special.digamma(shape)))
        return (len(means) if isinstance(self.family, Gaussian) else total) / deviance
