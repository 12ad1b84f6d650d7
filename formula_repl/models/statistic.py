"""A test statistic with its degrees of freedom, and so its p-value."""

import math
from typing import NamedTuple

import numpy as np

from formula_repl.numerics.distributions.tails import chi_square_upper, f_upper


class FTest(NamedTuple):
    statistic: float
    df_model: int
    df_residual: float

    @property
    def p_value(self) -> float:
        return f_upper(*self)


class ChiSquareTest(NamedTuple):
    statistic: float
    df: int

    @property
    def p_value(self) -> float:
        if self.df == 1:
            # The usual case needs no scipy.
            return math.erfc(math.sqrt(self.statistic / 2))
        return float(chi_square_upper(np.array(self.statistic), self.df))
