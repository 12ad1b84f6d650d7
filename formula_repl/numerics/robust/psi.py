"""Psi functions: how hard a residual of u scales pulls on a robust fit (Huber, 1981)."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from formula_repl.numerics.arrays import Floats


@dataclass(frozen=True)
class Psi(ABC):
    @abstractmethod
    def weight(self, u: Floats) -> Floats:
        """psi(u) / u."""

    @abstractmethod
    def slope(self, u: Floats) -> Floats: ...


@dataclass(frozen=True)
class Huber(Psi):
    """The pull grows up to k, and then stays."""

    k: float = 1.345

    def weight(self, u: Floats) -> Floats:
        return self.k / np.maximum(np.abs(u), self.k)

    def slope(self, u: Floats) -> Floats:
        return np.where(np.abs(u) <= self.k, 1.0, 0.0)


@dataclass(frozen=True)
class Hampel(Psi):
    """The pull grows up to a, stays until b, and falls to nothing at c."""

    a: float = 2
    b: float = 4
    c: float = 8

    def weight(self, u: Floats) -> Floats:
        left = np.interp(np.abs(u), [self.b, self.c], [1, 0])
        return Huber(self.a).weight(u) * left

    def slope(self, u: Floats) -> Floats:
        size, fall = np.abs(u), -self.a / (self.c - self.b)
        return np.select([size <= self.a, size <= self.b, size <= self.c], [1.0, 0.0, fall], 0.0)


@dataclass(frozen=True)
class Bisquare(Psi):
    """Tukey's: the pull falls smoothly to nothing at c."""

    c: float = 4.685

    def weight(self, u: Floats) -> Floats:
        return np.square(self._room(u))

    def slope(self, u: Floats) -> Floats:
        room = self._room(u)
        return room * (5 * room - 4)

    def _room(self, u: Floats) -> Floats:
        return np.asarray(np.maximum(1 - np.square(u / self.c), 0))
