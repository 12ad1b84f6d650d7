"""The error families of generalized linear models (McCullagh and Nelder, 1989)."""

import math
import sys
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from formula_repl.numerics import special
from formula_repl.numerics.arrays import Floats, greatest, least
from formula_repl.numerics.solver.links import LINKS, Link


class Observed(NamedTuple):
    """A response and its prior weights. `trials` is given for counts of hits and misses."""

    y: Floats
    weights: Floats
    trials: Floats | None = None


@dataclass(frozen=True)
class Family(ABC):
    link: Link

    # The likelihood is a density.
    is_continuous: ClassVar[bool] = False
    is_quasi: ClassVar[bool] = False
    # The mean alone settles the variance, so the data can vary more than the family allows.
    can_be_overdispersed: ClassVar[bool] = False
    canonical_link: ClassVar[str | None] = None

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    def dispersion(self) -> float | None:
        """None where it has to be estimated."""
        return None

    @property
    def likelihood_parameters(self) -> int:
        """How many the likelihood has besides the coefficients."""
        return int(self.dispersion is None)

    @property
    def mean_range(self) -> tuple[float, float]:
        return -math.inf, math.inf

    @property
    def plain(self) -> "Family":
        """Binomial for quasibinomial, Poisson for quasipoisson, and otherwise itself."""
        return self

    @property
    def is_for_proportions(self) -> bool:
        return isinstance(self.plain, Binomial)

    @property
    def is_for_counts(self) -> bool:
        return isinstance(self.plain, Poisson | NegativeBinomial)

    @property
    def has_canonical_link(self) -> bool:
        return self.link.name == self.plain.canonical_link

    def is_binary(self, y: Floats) -> bool:
        """Is each response a plain hit or miss?"""
        return self.is_for_proportions and bool(np.isin(y, (0, 1)).all())

    @abstractmethod
    def variance(self, mu: Floats) -> Floats: ...

    @abstractmethod
    def unit_deviance(self, y: Floats, mu: Floats) -> Floats: ...

    @abstractmethod
    def log_likelihood(self, observed: Observed, mu: Floats, deviance: float) -> float:
        """NaN for a quasi-likelihood."""

    def first_means(self, observed: Observed) -> Floats:
        return observed.y

    def size(self, observed: Observed) -> float:
        """What the likelihood divides the deviance by, to estimate the dispersion."""
        return float(observed.weights.sum())

    def deviance(self, observed: Observed, means: Floats) -> float:
        return float(observed.weights.dot(self.unit_deviance(observed.y, means)))

    def deviance_residuals(self, observed: Observed, means: Floats) -> Floats:
        shares = observed.weights * self.unit_deviance(observed.y, means)
        return np.copysign(np.sqrt(np.maximum(shares, 0)), observed.y - means)

    def pearson_residuals(self, observed: Observed, means: Floats) -> Floats:
        return (observed.y - means) * np.sqrt(observed.weights / self.variance(means))

    def residuals(self, kind: str, observed: Observed, eta: Floats, means: Floats) -> Floats:
        """Of R's type "deviance", "pearson" or "response"; any other gives the working ones."""
        if kind == "deviance":
            return self.deviance_residuals(observed, means)
        if kind == "pearson":
            return self.pearson_residuals(observed, means)
        plain = observed.y - means
        return plain if kind == "response" else plain / self.link.slope(eta)

    def allows(self, eta: Floats, means: Floats) -> bool:
        low, high = self.mean_range
        is_inside = low < least(means) and greatest(means) < high
        return is_inside and least(eta) > self.link.eta_above and greatest(eta) < math.inf


class Gaussian(Family):
    name = "gaussian"
    is_continuous = True
    canonical_link = "identity"

    def size(self, observed: Observed) -> float:
        return len(observed.y)

    def variance(self, mu: Floats) -> Floats:
        return np.ones_like(mu)

    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        return (y - mu) ** 2

    def log_likelihood(self, observed: Observed, mu: Floats, deviance: float) -> float:
        n = len(observed.y)
        spread = np.log(math.tau * deviance / n)
        return float(np.log(observed.weights).sum() - n * (spread + 1)) / 2


class Binomial(Family):
    name = "binomial"
    can_be_overdispersed = True
    canonical_link = "logit"
    mean_range = 0, 1
    dispersion = 1.0

    def variance(self, mu: Floats) -> Floats:
        return mu * (1.0 - mu)

    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        return 2.0 * (y_log_ratio(y, mu) + y_log_ratio(1.0 - y, 1.0 - mu))

    def deviance(self, observed: Observed, means: Floats) -> float:
        """Plain hits and misses need only the log of each one's chance."""
        misses = 1.0 - observed.y
        if misses.dot(observed.y):
            return super().deviance(observed, means)
        misses -= means
        # Rounding the reciprocal, as R does, shows in the tiny deviance of a separated fit.
        ratios = np.reciprocal(np.abs(misses, out=misses), out=misses)
        return 2 * float(observed.weights.dot(np.log(ratios, out=ratios)))

    def log_likelihood(self, observed: Observed, mu: Floats, deviance: float) -> float:
        y, weights, trials = observed
        trials = trials if trials is not None and trials.max() > 1 else weights
        size, hits = np.round(trials), np.round(trials * y)
        logs = hits * np.log(mu) + (size - hits) * np.log1p(-mu)
        if size.max() > 1:
            logs += log_factorial(size) - log_factorial(hits) - log_factorial(size - hits)
        return float(np.divide(weights, trials, out=np.zeros_like(y), where=trials > 0) @ logs)

    def first_means(self, observed: Observed) -> Floats:
        trials = observed.weights if observed.trials is None else observed.trials
        return (trials * observed.y + 0.5) / (trials + 1)


class Poisson(Family):
    name = "poisson"
    can_be_overdispersed = True
    canonical_link = "log"
    mean_range = 0, math.inf
    dispersion = 1.0

    def variance(self, mu: Floats) -> Floats:
        return mu

    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        return 2.0 * (y_log_ratio(y, mu) - (y - mu))

    def log_likelihood(self, observed: Observed, mu: Floats, deviance: float) -> float:
        y = observed.y
        if not is_whole(y, 1e-7):
            return -math.inf
        return float(observed.weights @ (y * np.log(mu) - mu - log_factorial(y)))

    def first_means(self, observed: Observed) -> Floats:
        return observed.y + 0.1


@dataclass(frozen=True)
class NegativeBinomial(Family):
    """Counts whose variance is mu + mu^2 / theta. An infinite theta is the Poisson limit."""

    theta: float
    # As in R, a glm estimates a dispersion on top of a theta that it is given.
    is_dispersion_one: bool = False
    mean_range = 0, math.inf

    @property
    def name(self) -> str:
        shown = "Inf" if self.theta == math.inf else f"{round(self.theta, 4):.7g}"
        return f"Negative Binomial({shown})"

    @property
    def dispersion(self) -> float | None:
        return 1.0 if self.is_dispersion_one else None

    @property
    def likelihood_parameters(self) -> int:
        return 0

    def variance(self, mu: Floats) -> Floats:
        return mu + mu * mu / self.theta

    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        if self.theta == math.inf:
            return POISSON.unit_deviance(y, mu)
        # The ratio nears 1 as theta grows, and 0 as it shrinks.
        if self.theta > 1:
            logs = np.log1p((y - mu) / (mu + self.theta))
        else:
            logs = np.log((y + self.theta) / (mu + self.theta))
        return 2 * (y_log_ratio(y, mu) - (y + self.theta) * logs)

    def log_likelihood(self, observed: Observed, mu: Floats, deviance: float) -> float:
        y, theta = observed.y, self.theta
        if theta == math.inf:
            return float(observed.weights @ (y * np.log(mu) - mu - log_factorial(y)))
        counts, places = np.unique(y, return_inverse=True)
        ways = -special.betaln(theta, counts + 1) - np.log(theta + counts)
        logs = ways[places] - y * np.log1p(theta / mu) - theta * np.log1p(mu / theta)
        return float(observed.weights @ logs)

    def first_means(self, observed: Observed) -> Floats:
        return np.where(observed.y == 0, 1 / 6, observed.y)


class Gamma(Family):
    name = "Gamma"
    is_continuous = True
    canonical_link = "inverse"
    mean_range = 0, math.inf

    def variance(self, mu: Floats) -> Floats:
        return np.square(mu)

    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        return 2 * ((y - mu) / mu - np.log(y / mu))

    def log_likelihood(self, observed: Observed, mu: Floats, deviance: float) -> float:
        y, weights, _ = observed
        if deviance <= 0:
            return math.nan
        shape = float(weights.sum()) / deviance
        scaled = shape * y / mu
        return float(weights @ (shape * np.log(scaled) - scaled - np.log(y) - math.lgamma(shape)))


class InverseGaussian(Family):
    name = "inverse.gaussian"
    is_continuous = True
    canonical_link = "1/mu^2"
    mean_range = 0, math.inf

    def variance(self, mu: Floats) -> Floats:
        return mu**3

    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        return (y - mu) ** 2 / (y * mu**2)

    def log_likelihood(self, observed: Observed, mu: Floats, deviance: float) -> float:
        y, weights, _ = observed
        n = weights.sum()
        return -float(n * (np.log(math.tau * deviance / n) + 1) + 3 * weights @ np.log(y)) / 2


@dataclass(frozen=True)
class Quasi(Family):
    """The variance of the family `like`, with a free dispersion and so no likelihood."""

    like: Family
    is_quasi = True

    @property
    def name(self) -> str:
        return f"quasi{self.like.name}"

    @property
    def mean_range(self) -> tuple[float, float]:
        return self.like.mean_range

    @property
    def plain(self) -> Family:
        return self.like

    def variance(self, mu: Floats) -> Floats:
        return self.like.variance(mu)

    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        return self.like.unit_deviance(y, mu)

    def log_likelihood(self, observed: Observed, mu: Floats, deviance: float) -> float:
        return math.nan

    def first_means(self, observed: Observed) -> Floats:
        return self.like.first_means(observed)


class QuasiByVariance(Quasi):
    """Known only by how the variance depends on the mean, so the response may be any number."""

    name = "quasi"

    @property
    def plain(self) -> Family:
        return self

    def first_means(self, observed: Observed) -> Floats:
        low, high = self.mean_range
        if high == 1:
            return observed.y.clip(0.001, 0.999)
        return np.where(observed.y == low, 0.1, observed.y)


def y_log_ratio(y: Floats, mu: Floats) -> Floats:
    """y log(y / mu), which is zero where y is."""
    result = y / mu
    np.log(np.maximum(result, sys.float_info.min, out=result), out=result)
    result *= y
    return result


def log_factorial(counts: Floats) -> Floats:
    if counts.max() <= 1:
        return np.zeros_like(counts)
    return np.asarray(special.gammaln(counts + 1))


def is_whole(x: Floats, tolerance: float) -> bool:
    return greatest(np.abs(x - np.rint(x)).ravel()) <= tolerance


GAUSSIAN = Gaussian(LINKS["identity"])
BINOMIAL = Binomial(LINKS["logit"])
POISSON = Poisson(LINKS["log"])
GAMMA = Gamma(LINKS["inverse"])
INVERSE_GAUSSIAN = InverseGaussian(LINKS["1/mu^2"])
FAMILIES: dict[str, Family] = {
    family.name: family
    for family in (
        *(GAUSSIAN, BINOMIAL, POISSON, GAMMA, INVERSE_GAUSSIAN),
        *(Quasi(BINOMIAL.link, BINOMIAL), Quasi(POISSON.link, POISSON)),
    )
}
QUASI_BY_VARIANCE = {
    variance: QuasiByVariance(LINKS["identity"], like)
    for variance, like in (
        ("constant", GAUSSIAN),
        ("mu(1-mu)", BINOMIAL),
        ("mu", POISSON),
        ("mu^2", GAMMA),
        ("mu^3", INVERSE_GAUSSIAN),
    )
}
