"""Plots of residuals that look for a curve, with their tests."""

import math
from contextlib import nullcontext
from typing import Literal

import numpy as np

from formula_repl.errors import RxError, listing
from formula_repl.library.car.residual_plots import COSMETIC, ink, shared_pages, term_labels
from formula_repl.library.graphics.surface import look_of
from formula_repl.library.stats.diagnostics.plots import predictor_plot
from formula_repl.models.diagnostics.influence import Influence
from formula_repl.models.diagnostics.partial import Predictor, main_effects, t_for_adding
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.models.regression import Regression
from formula_repl.numerics.distributions.tails import normal_two_sided, t_two_sided
from formula_repl.plotting.base import marks
from formula_repl.plotting.base.look import Look
from formula_repl.printing.models.coefficients import Roles, coefficient_lines
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import Floats, Value, doubles, doubles_or_na
from formula_repl.values.factor import is_categorical
from formula_repl.values.matrix import matrix


@builtin("residualPlots")
def residual_plots(
    context: Context,
    model: LinearFit,
    terms: Value | None = None,
    *,
    type: Literal["pearson"] = "pearson",
    fitted: bool = True,
    tests: bool = True,
    plot: bool = True,
    dots: Dots,
) -> Invisible:
    """Draw the residuals against each predictor and the fitted values, and test for curves.

    Each test is of adding that variable's square. For the fitted values it is Tukey's.

    > residualPlots(lm(dist ~ speed, data = cars))
               Test stat Pr(>|Test stat|)
    speed         1.5153           0.1364
    Tukey test    1.5153           0.1297
    """
    look, wanted = look_of(context, dots, COSMETIC), term_labels(model, terms)
    predictors = [e for e in main_effects(model) if model.terms.labels[e.term] in wanted]
    rows = {model.terms.labels[e.term]: _curvature(model, e) for e in predictors}
    if fitted:
        predictors.append(_fitted_values(model))
        rows["Tukey test"] = _curvature(model, predictors[-1])
    with shared_pages(context, len(predictors), "", look) if plot else nullcontext(look) as own:
        for predictor in predictors if plot else ():
            _draw_residuals(context, predictor, model.weighted_residuals, own)
    table = matrix(
        np.array([*rows.values()]).reshape(-1, 2), rows, ["Test stat", "Pr(>|Test stat|)"]
    )
    if tests and rows:
        roles = Roles(estimates=(), statistics=(0,))
        context.write_lines(coefficient_lines(table, context.style.with_digits(5), roles, na=""))
    return Invisible(table if tests else None)


@builtin("residualPlot")
def residual_plot(
    context: Context,
    model: Regression,
    variable: str = "fitted",
    type: Literal["pearson", "rstandard", "rstudent"] = "pearson",
    *,
    dots: Dots,
) -> Invisible:
    """Draw the residuals against the fitted values or one predictor, and give the test for a curve.

    > print(residualPlot(lm(dist ~ speed, data = cars)))
         Test    Pvalue
    1.5152647 0.1297054
    """
    known = {model.terms.labels[e.term]: e for e in main_effects(model)}
    known["fitted"] = _fitted_values(model)
    if variable not in known:
        raise RxError(f"'variable' must be one of {listing(known)}")
    look, influence, y = (
        look_of(context, dots, COSMETIC),
        Influence(model),
        model.residuals_of("pearson"),
    )
    if type != "pearson":
        look, y = look.defaulting(ylab=f"{type.title()} residuals"), np.full(len(y), np.nan)
        y[influence.rows] = (
            influence.studentised if type == "rstudent" else influence.standardised(pearson=False)
        )
    _draw_residuals(context, known[variable], y, look)
    if (linear := LinearFit.behind(context.value_of("model"))) is None:
        return Invisible(None)
    test: Floats = np.array(_curvature(linear, known[variable]))
    return Invisible(doubles_or_na(test, ["Test", "Pvalue"]))


def _fitted_values(fit: Regression) -> Predictor:
    if fit.is_generalised:
        return Predictor(-1, "Linear Predictor", doubles(fit.linear_predictors))
    return Predictor(-1, "Fitted values", doubles(fit.fitted))


def _curvature(fit: LinearFit, predictor: Predictor) -> tuple[float, float]:
    """There is no test for a factor, or for a term of several columns."""
    if predictor.term < 0:
        statistic = t_for_adding(fit, fit.fitted**2)
        return statistic, normal_two_sided(statistic)
    if is_categorical(predictor.values) or fit.recipe.widths[predictor.term] > 1:
        return math.nan, math.nan
    x = as_floats(predictor.values)
    statistic = t_for_adding(fit, (x - x.mean() * fit.terms.has_intercept) ** 2)
    return statistic, t_two_sided(statistic, fit.df_residual - 1)


def _draw_residuals(context: Context, predictor: Predictor, y: Floats, look: Look) -> None:
    panel, x = predictor_plot(context, predictor, y, look.defaulting(ylab="Pearson residuals"))
    marks.horizontal_lines(panel, 0, look.only().but(lty=2, col="gray40"))
    marks.points(panel, x, y, look.without("lwd"))
    if not is_categorical(predictor.values) and len(np.unique(x)) > 2:
        at = np.linspace(x.min(), x.max(), 100)
        marks.line(panel, at, np.asarray(np.polynomial.Polynomial.fit(x, y, 2)(at)), ink(look))
