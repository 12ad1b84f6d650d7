"""The log-likelihood of a fit, and the criteria that penalise it."""

import math
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.models.families.glm.fit import GlmFit, Regression
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.values.core import Floats


class LogLikelihood(NamedTuple):
    """`value` is NaN for a quasi-likelihood, and `df` counts the parameters."""

    value: float
    df: float
    nobs: float

    def penalised(self, k: float) -> float:
        return k * self.df - 2 * self.value


class Criterion(NamedTuple):
    """What selection minimises: `k` for each parameter. With a known `scale`, Mallows' Cp."""

    k: float = 2
    scale: float = 0

    def misfit(self, residual_ss: Floats, rows: int) -> Floats:
        """Minus twice the normal log-likelihood, but for a constant."""
        return residual_ss / self.scale - rows if self.scale else rows * np.log(residual_ss / rows)

    def of(self, fit: Regression) -> tuple[int, float]:
        """What `extractAIC` gives: the parameters counted, and the criterion."""
        count = fit.frame.nrow - fit.df_residual
        if isinstance(fit, GlmFit):
            return count, math.nan if fit.aic is None else fit.aic + (self.k - 2) * count
        misfit = self.misfit(np.array(fit.residual_ss), fit.frame.nrow)
        return count, float(misfit) + self.k * count


def log_likelihood(fit: Regression, *, restricted: bool = False) -> LogLikelihood:
    if isinstance(fit, LinearFit):
        return _normal_likelihood(fit, restricted)
    if restricted:
        raise RxError("a restricted likelihood is available only for a fit from lm()")
    value = math.nan if fit.log_likelihood is None else fit.log_likelihood
    return LogLikelihood(value, fit.parameter_count, fit.frame.nrow)


def _normal_likelihood(fit: LinearFit, restricted: bool) -> LogLikelihood:
    n, weights = fit.df_residual if restricted else fit.nobs, fit.prior_weights
    value = -n * (np.log(math.tau * fit.residual_ss / np.float64(n)) + 1) / 2
    if weights is not None:
        value += np.log(weights[weights > 0]).sum() / 2
    if restricted:
        value -= np.log(np.abs(np.diag(fit.solution.triangle))).sum()
    return LogLikelihood(float(value), fit.rank + 1, n)
