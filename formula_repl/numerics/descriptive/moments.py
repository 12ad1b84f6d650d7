"""The count, mean, spread and range of numbers that are seen a block at a time."""

import math
from typing import NamedTuple

import numpy as np

from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.sums import mean, total


class Moments(NamedTuple):
    """Of the numbers that are present. `squares` are about their mean."""

    missing: int
    present: int = 0
    mean: float = math.nan
    squares: float = 0.0
    least: float = math.inf
    greatest: float = -math.inf

    @classmethod
    def of(cls, numbers: Floats) -> "Moments":
        x = numbers[~np.isnan(numbers)]
        if not len(x):
            return cls(len(numbers))
        centre = mean(x)
        squares = total((x - centre) ** 2)
        return cls(len(numbers) - len(x), len(x), centre, squares, float(x.min()), float(x.max()))

    @property
    def variance(self) -> float:
        return self.squares / (self.present - 1) if self.present > 1 else math.nan

    def squares_about(self, centre: float) -> float:
        return self.squares + self.present * (self.mean - centre) ** 2

    def merge(self, other: "Moments") -> "Moments":
        missing, present = self.missing + other.missing, self.present + other.present
        if not (self.present and other.present):
            return (self if self.present else other)._replace(missing=missing)
        centre = self.mean + (other.mean - self.mean) * other.present / present
        squares = self.squares_about(centre) + other.squares_about(centre)
        extremes = min(self.least, other.least), max(self.greatest, other.greatest)
        return Moments(missing, present, centre, squares, *extremes)
