"""Links: how a mean follows from a linear predictor, eta (McCullagh and Nelder, 1989).

Means and slopes stay EPSILON from their limits, so that no working weight is zero.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from formula_repl.numerics import special
from formula_repl.numerics.arrays import EPSILON, Floats, greatest

_LARGEST_LOGIT = 30


@dataclass(frozen=True)
class Link(ABC):
    name: ClassVar[str]
    eta_above: ClassVar[float] = -math.inf

    @abstractmethod
    def apply(self, mu: Floats) -> Floats:
        """The linear predictor that gives these means."""

    @abstractmethod
    def inverse(self, eta: Floats) -> Floats:
        """The means."""

    @abstractmethod
    def slope(self, eta: Floats) -> Floats:
        """d mean / d eta."""


class Identity(Link):
    name = "identity"

    def apply(self, mu: Floats) -> Floats:
        return mu

    def inverse(self, eta: Floats) -> Floats:
        return eta

    def slope(self, eta: Floats) -> Floats:
        return np.ones_like(eta)


class Log(Link):
    name = "log"

    def apply(self, mu: Floats) -> Floats:
        return np.log(mu)

    def inverse(self, eta: Floats) -> Floats:
        return _positive(np.exp(eta))

    slope = inverse


class SquareRoot(Link):
    name = "sqrt"
    eta_above = 0

    def apply(self, mu: Floats) -> Floats:
        return np.sqrt(mu)

    def inverse(self, eta: Floats) -> Floats:
        return np.square(eta)

    def slope(self, eta: Floats) -> Floats:
        return 2 * eta


class Reciprocal(Link):
    name = "inverse"

    def apply(self, mu: Floats) -> Floats:
        return np.reciprocal(mu)

    def inverse(self, eta: Floats) -> Floats:
        return np.reciprocal(eta)

    def slope(self, eta: Floats) -> Floats:
        return -1 / eta**2


class ReciprocalSquare(Link):
    name = "1/mu^2"
    eta_above = 0

    def apply(self, mu: Floats) -> Floats:
        return mu**-2

    def inverse(self, eta: Floats) -> Floats:
        return eta**-0.5

    def slope(self, eta: Floats) -> Floats:
        return -(eta**-1.5) / 2


class Logit(Link):
    name = "logit"

    def apply(self, mu: Floats) -> Floats:
        return np.log(mu / (1 - mu))

    def inverse(self, eta: Floats) -> Floats:
        odds = _odds(eta)
        odds /= 1.0 + odds
        return odds

    def slope(self, eta: Floats) -> Floats:
        odds = _odds(eta)
        odds /= np.square(1.0 + odds)
        return odds


class Probit(Link):
    name = "probit"

    def apply(self, mu: Floats) -> Floats:
        return np.asarray(special.ndtri(mu))

    def inverse(self, eta: Floats) -> Floats:
        return _probability(special.ndtr(eta))

    def slope(self, eta: Floats) -> Floats:
        return _positive(np.exp(-(eta**2) / 2) / math.sqrt(math.tau))


class Cauchit(Link):
    name = "cauchit"

    def apply(self, mu: Floats) -> Floats:
        return np.tan(math.pi * (mu - 0.5))

    def inverse(self, eta: Floats) -> Floats:
        return _probability(np.arctan2(1, -eta) / math.pi)

    def slope(self, eta: Floats) -> Floats:
        return _positive(1 / (math.pi * (1 + eta**2)))


class ComplementaryLogLog(Link):
    name = "cloglog"

    def apply(self, mu: Floats) -> Floats:
        return np.log(-np.log1p(-mu))

    def inverse(self, eta: Floats) -> Floats:
        return _probability(-np.expm1(-np.exp(eta)))

    def slope(self, eta: Floats) -> Floats:
        return _positive(np.exp(eta - np.exp(eta)))


LINKS: dict[str, Link] = {
    link.name: link
    for link in (
        *(Identity(), Log(), SquareRoot(), Reciprocal(), ReciprocalSquare()),
        *(Logit(), Probit(), Cauchit(), ComplementaryLogLog()),
    )
}


def _odds(eta: Floats) -> Floats:
    odds = np.exp(eta)
    if eta.size and not greatest(np.abs(eta).ravel()) <= _LARGEST_LOGIT:
        odds[eta < -_LARGEST_LOGIT] = EPSILON
        odds[eta > _LARGEST_LOGIT] = 1 / EPSILON
    return odds


def _probability(p: Floats) -> Floats:
    return np.clip(p, EPSILON, 1 - EPSILON)


def _positive(x: Floats) -> Floats:
    return np.maximum(x, EPSILON)
