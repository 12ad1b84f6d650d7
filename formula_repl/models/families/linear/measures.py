"""The sums of squares of a linear fit, and the error measures that follow from them."""

import math
from typing import NamedTuple

import numpy as np

from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.numerics.rounding import significant
from formula_repl.numerics.solver.misfit import linear_combination
from formula_repl.values.core import Floats

_MOST_DIGITS = 15


class ErrorMeasures(NamedTuple):
    """The sums are weighted, and are those behind `summary`'s R-squared and F."""

    n: int
    df_residual: int
    sse: float
    ssr: float

    @classmethod
    def of(cls, fit: LinearFit) -> "ErrorMeasures":
        return cls(fit.nobs, fit.df_residual, fit.residual_ss, fit.model_ss)

    @property
    def ssto(self) -> float:
        return self.sse + self.ssr

    @property
    def mse(self) -> float:
        """With divisor n."""
        return self.sse / self.n

    @property
    def rmse(self) -> float:
        return math.sqrt(self.mse)


def baseline(fit: LinearFit) -> Floats:
    """What SSR and SSTO are measured from: any offset, plus the mean if there is an intercept."""
    offset = np.zeros(fit.frame.nrow) if fit.frame.offset is None else fit.frame.offset
    if not fit.terms.has_intercept:
        return offset
    return offset + float(np.average(fit.response - offset, weights=fit.prior_weights))


def faithful_digits(fit: LinearFit, least: int) -> int:
    """How many digits the coefficients need for their equation to give the fitted values."""
    exact = np.nan_to_num(fit.solution.coefficients)
    scatter = fit.sigma if fit.sigma > 0 else float(np.std(fit.response))
    for digits in range(least, _MOST_DIGITS):
        drift = linear_combination(fit.design, significant(exact, digits) - exact)
        if np.abs(drift).max() <= max(scatter / 50, 1e-9 * np.abs(fit.response).max()):
            return digits
    return _MOST_DIGITS
