"""Tests of what residuals are read for: a curve, and a spread that changes or is too wide."""

import math

import numpy as np

from formula_repl.models.diagnostics.auxiliary import (
    added_columns_test,
    line_in,
    powers_of,
    spread_of_fit,
)
from formula_repl.models.meaning import Finding
from formula_repl.models.regression import Regression
from formula_repl.models.statistic import ChiSquareTest
from formula_repl.syntax.nodes import Name

# Below this share of the whole, a sum of squares is only rounding.
_NEGLIGIBLE = 1e-18
_LOOK = 'See plot(m, "residuals")'


def curvature(fit: Regression) -> Finding:
    """Ramsey's RESET: do the squares and cubes of the linear predictor add anything?"""
    if reason := _why_untestable(fit):
        return Finding.untestable("Curvature", reason)
    powers = powers_of(fit.linear_predictors[:, None], [2, 3], centred=fit.terms.has_intercept)
    test = added_columns_test(fit.design, powers, fit.residuals_of("working"), fit.solver_weights)
    if not test.df_model:
        return Finding.untestable("Curvature", "each group has its own mean")
    if not test.df_residual:
        return Finding.untestable("Curvature", "there are too few rows")
    look = "See plot(m, 1)" if fit.is_generalised else _LOOK
    advice = f"The residuals bend. {look}, then try {_remedy_for_curvature(fit)}."
    return Finding.of_test("Curvature", "Ramsey's RESET test", test.p_value, advice)


def uneven_spread(fit: Regression) -> Finding:
    """Koenker's form of the Breusch-Pagan test: do squared residuals follow the fitted values?"""
    if reason := _why_untestable(fit):
        return Finding.untestable("Uneven spread", reason)
    test, remedy = spread_of_fit(fit, line_in(fit.fitted), studentised=True), "weights"
    if fit.response.min() > 0 and isinstance(fit.terms.variables[0], Name):
        remedy = f"log({fit.terms.variable_labels[0]}), or weights"
    advice = f"Errors change in size with the fitted value. {_LOOK}, then try {remedy}."
    return Finding.of_test("Uneven spread", "Breusch-Pagan test", test.p_value, advice)


def overdispersion(pearson_ss: float, df_residual: int, advice: str) -> Finding:
    """Do counts vary more than their family allows?"""
    evidence = f"Pearson's statistic is {pearson_ss / df_residual:.3g} times its df"
    p_value = ChiSquareTest(pearson_ss, df_residual).p_value
    return Finding.of_test("Overdispersion", evidence, p_value, advice)


def _remedy_for_curvature(fit: Regression) -> str:
    terms = fit.terms
    used = sorted({variable for term in terms.terms for variable in term})
    numeric = [variable for variable in used if variable not in fit.recipe.categoricals]
    if not numeric:
        return "an interaction between the factors"
    if len(used) > 1:
        return "an interaction, or a curve in one of the numeric predictors"
    if isinstance(terms.variables[numeric[0]], Name):
        return f"poly({terms.variable_labels[numeric[0]]}, 2) or a logarithm"
    return "a more flexible curve, such as a spline from ns()"


def _why_untestable(fit: Regression) -> str:
    residual_ss = fit.solution.residual_ss
    model_ss = float(np.sum(fit.solution.effects[int(fit.terms.has_intercept) :] ** 2))
    if fit.df_residual < 2:
        return "there are too few rows"
    if residual_ss <= _NEGLIGIBLE * (model_ss + residual_ss):
        return "the fit is exact"
    if np.ptp(fit.linear_predictors) <= 1e-9 * math.sqrt(residual_ss / fit.nobs):
        return "the fitted values are all the same"
    return ""
