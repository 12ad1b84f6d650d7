"""The distributions of the hidden score that ordered categories are cut from.

Each keeps its precision in both tails, and takes `FAR` for the open ends of the outer categories.
"""

import math
from abc import ABC, abstractmethod
from statistics import NormalDist

import numpy as np

from formula_repl.numerics import special
from formula_repl.numerics.arrays import Floats

FAR = 1e60
# Beyond this a Gumbel density is zero, and its exponentials would overflow.
_GUMBEL_REACH = 100


class Latent(ABC):
    @abstractmethod
    def between(self, lower: Floats, upper: Floats) -> Floats:
        """The probability of each interval."""

    @abstractmethod
    def density(self, z: Floats) -> tuple[Floats, Floats]:
        """The density and its derivative."""

    @abstractmethod
    def quantile(self, p: float) -> float: ...


class Symmetric(Latent):
    @abstractmethod
    def below(self, z: Floats) -> Floats: ...

    def between(self, lower: Floats, upper: Floats) -> Floats:
        # An interval is mirrored to the left, where small probabilities keep their digits.
        return self.below(np.minimum(upper, -lower)) - self.below(np.minimum(lower, -upper))


class Logistic(Symmetric):
    def below(self, z: Floats) -> Floats:
        return np.asarray(1 / (1 + np.exp(-z.clip(-700, 700))))

    def density(self, z: Floats) -> tuple[Floats, Floats]:
        odds = np.exp(-np.minimum(np.abs(z), 700))
        share = 1 / (1 + odds)
        density = odds * share * share
        return density, np.copysign(density * (2 * share - 1), -z)

    def quantile(self, p: float) -> float:
        return math.log(p / (1 - p))


class Normal(Symmetric):
    def below(self, z: Floats) -> Floats:
        return np.asarray(special.ndtr(z))

    def density(self, z: Floats) -> tuple[Floats, Floats]:
        density = np.exp(-z * z / 2) / math.sqrt(math.tau)
        return density, -z * density

    def quantile(self, p: float) -> float:
        return NormalDist().inv_cdf(p)


class Cauchy(Symmetric):
    def below(self, z: Floats) -> Floats:
        return np.arctan2(1, -z) / math.pi

    def density(self, z: Floats) -> tuple[Floats, Floats]:
        density = 1 / (math.pi * (1 + z * z))
        return density, -math.tau * z * density * density

    def quantile(self, p: float) -> float:
        return math.tan(math.pi * (p - 0.5))


class SmallestExtreme(Latent):
    """The share below z is 1 - exp(-exp(z))."""

    def between(self, lower: Floats, upper: Floats) -> Floats:
        low, high = (np.exp(np.minimum(z, _GUMBEL_REACH)) for z in (lower, upper))
        return np.asarray(-np.exp(-low) * np.expm1(low - high))

    def density(self, z: Floats) -> tuple[Floats, Floats]:
        hazard = np.exp(np.minimum(z, _GUMBEL_REACH))
        density = hazard * np.exp(-hazard)
        return density, density * (1 - hazard)

    def quantile(self, p: float) -> float:
        return math.log(-math.log1p(-p))


class LargestExtreme(SmallestExtreme):
    """Its mirror image."""

    def between(self, lower: Floats, upper: Floats) -> Floats:
        return super().between(-upper, -lower)

    def density(self, z: Floats) -> tuple[Floats, Floats]:
        density, slope = super().density(-z)
        return density, -slope

    def quantile(self, p: float) -> float:
        return -super().quantile(1 - p)


LATENTS: dict[str, Latent] = {
    "logistic": Logistic(),
    "probit": Normal(),
    "loglog": LargestExtreme(),
    "cloglog": SmallestExtreme(),
    "cauchit": Cauchy(),
}
