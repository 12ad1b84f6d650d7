"""F tests of repeated measures, which assume that all contrasts among them vary alike.

See Greenhouse and Geisser (1959), Huynh and Feldt (1976) with Lecoutre's (1991) correction, and
for Mauchly's test Anderson (2003), section 10.7.
"""

import math
from typing import NamedTuple

import numpy as np

from formula_repl.models.families.linear.multivariate import Products
from formula_repl.numerics.distributions.laws import CHI_SQUARED
from formula_repl.numerics.distributions.tails import f_upper
from formula_repl.values.core import Floats


class WithinTest(NamedTuple):
    """Both sets of products are of orthonormal contrasts."""

    hypothesis: Products
    error: Products

    @classmethod
    def of(cls, hypothesis: Products, error: Products, mixing: Floats) -> "WithinTest":
        """From the products of the mixtures in the columns of `mixing`."""
        straightening = np.linalg.inv(np.linalg.qr(mixing)[1])
        return cls(hypothesis.mixed(straightening), error.mixed(straightening))

    @property
    def size(self) -> int:
        return len(self.error.sums)

    @property
    def sums_and_df(self) -> list[float]:
        return [float(n) for own in self for n in (np.trace(own.sums), own.df * self.size)]

    @property
    def ratio(self) -> float:
        above, df_above, below, df_below = self.sums_and_df
        return float(np.divide(above / df_above, below / df_below))

    def p_value(self, epsilon: float = 1) -> float:
        df = (min(epsilon, 1) * own.df * self.size for own in self)
        return float(f_upper(self.ratio, *df))

    @property
    def greenhouse_geisser(self) -> float:
        return float(np.trace(self.error.sums) ** 2 / (self.size * np.sum(self.error.sums**2)))

    @property
    def huynh_feldt(self) -> float:
        df, effective = self.error.df, self.size * self.greenhouse_geisser
        return float(np.divide((df + 1) * effective - 2, self.size * (df - effective)))

    @property
    def mauchly(self) -> tuple[float, float]:
        """The statistic, and its p-value to the second order."""
        size, df = self.size, self.error.df
        if df < size:
            return math.nan, math.nan
        log_ratio = np.linalg.slogdet(self.error.sums * size / np.trace(self.error.sums))[1]
        scale, count = df - (2 * size**2 + size + 2) / (6 * size), size * (size + 1) / 2 - 1
        weight = (size**2 - 4) * (size - 1) * (2 * size**3 + 6 * size**2 + 3 * size + 2)
        first, second = (
            CHI_SQUARED.at(-scale * log_ratio, n, lower=False) for n in (count, count + 4)
        )
        return float(np.exp(log_ratio)), float(
            first + weight / (288 * (size * scale) ** 2) * (second - first)
        )
