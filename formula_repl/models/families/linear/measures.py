"""The sums of squares of a linear fit, and the error measures that follow from them."""

import math
from typing import NamedTuple

import numpy as np

from formula_repl.models.diagnostics.influence import Influence
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.values.core import Floats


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


def leave_one_out_rmse(fit: LinearFit) -> float:
    """The RMSE of predicting each row from a fit to the others. NaN if a row is irreplaceable."""
    return math.sqrt(np.mean(Influence(fit).predictive ** 2))
