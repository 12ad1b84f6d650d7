"""Two tests of what a residual plot is read for: a curve, and a spread that changes."""

import math
from typing import NamedTuple

import numpy as np

from formula_repl.models.diagnostics.auxiliary import (
    added_columns_test,
    line_in,
    powers_of,
    spread_of_fit,
)
from formula_repl.models.families.linear.fit import LinearFit

SIGNIFICANCE = 0.05
# Below this share of the whole, a sum of squares is only rounding.
_NEGLIGIBLE = 1e-18


class Check(NamedTuple):
    """`p_value` is None where the test cannot be made, and `test` then says why."""

    test: str
    p_value: float | None = None

    @property
    def found(self) -> bool:
        return self.p_value is not None and self.p_value < SIGNIFICANCE


def curvature(fit: LinearFit) -> Check:
    """Ramsey's RESET: do the squares and cubes of the fitted values add anything?"""
    if reason := _why_untestable(fit):
        return Check(reason)
    powers = powers_of(fit.fitted[:, None], [2, 3], centred=fit.terms.has_intercept)
    test = added_columns_test(fit.design, powers, fit.residuals, fit.prior_weights)
    if not test.df_model:
        return Check("each group has its own mean")
    if not test.df_residual:
        return Check("there are too few rows")
    return Check("Ramsey's RESET test", test.p_value)


def uneven_spread(fit: LinearFit) -> Check:
    """Koenker's form of the Breusch-Pagan test: do squared residuals follow the fitted values?"""
    if reason := _why_untestable(fit):
        return Check(reason)
    test = spread_of_fit(fit, line_in(fit.fitted), studentised=True)
    return Check("Breusch-Pagan test", test.p_value)


def _why_untestable(fit: LinearFit) -> str:
    if fit.df_residual < 2:
        return "there are too few rows"
    if fit.residual_ss <= _NEGLIGIBLE * (fit.model_ss + fit.residual_ss):
        return "the fit is exact"
    if np.ptp(fit.fitted) <= 1e-9 * math.sqrt(fit.residual_ss / fit.nobs):
        return "the fitted values are all the same"
    return ""
