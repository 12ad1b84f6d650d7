"""Nonlinear least squares."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.checks import check_frame
from formula_repl.formula.new_rows import NewRows
from formula_repl.formula.terms import formula_text
from formula_repl.library.arguments.fits import fit_from
from formula_repl.library.arguments.new_data import NewData, predictors_as_newdata
from formula_repl.library.base.text.printing import style_with
from formula_repl.library.stats.models.confint import Level, chosen_coefficients, profile_table
from formula_repl.library.stats.models.extractors import measure_of, padded_part
from formula_repl.library.stats.models.lm import statistics_style
from formula_repl.library.stats.models.model_setup import row_options
from formula_repl.library.stats.tests.htest import numeric_sample
from formula_repl.models.families.nonlinear.curve import curve_and_frame
from formula_repl.models.families.nonlinear.fit import (
    NonlinearFit,
    NonlinearSummary,
    fit_nonlinear,
    profile_limits,
)
from formula_repl.models.inference.anova_table import AnovaTable, drops, f_tests, numbered_models
from formula_repl.models.inference.comparable import require_same_response
from formula_repl.models.protocol import Model
from formula_repl.numerics.gauss_newton import Control
from formula_repl.printing.models.nonlinear import fit_lines, summary_lines
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.mask import data_mask
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import Value, Vector, doubles, doubles_or_na, scalar
from formula_repl.values.environment import Promise
from formula_repl.values.language import Formula

_DEFAULTS = Control()


@builtin("nls")
def nls(
    context: Context,
    formula: Formula,
    data: Vector | None = None,
    start: Vector | None = None,
    control: Vector | None = None,
    *,
    subset: Promise | None = None,
    weights: Promise | None = None,
    na_action: Value | None = None,
) -> NonlinearFit:
    """Fit a curve whose parameters are named, with their first guesses, in `start`.

    Derivatives are numerical, so a poorly determined parameter may differ from R's in late digits.

    > round(coef(nls(dist ~ a * speed^b, cars, start = list(a = 1, b = 1))), 2)
       a    b
    0.59 1.55
    """
    if start is None or not (names := start.names) or "" in names:
        raise RxError("nls() needs starting values, as in start = list(a = 1)")
    guesses = [numeric_sample(start.element(place), "'start'") for place in range(len(start))]
    sizes = {name: len(guess) for name, guess in zip(names, guesses, strict=True)}
    if len(sizes) < len(names) or 0 in sizes.values():
        raise RxError("'start' must name each parameter once, with its value")
    scope, evaluate = data_mask(data, formula.env), context.evaluator.evaluate
    options = row_options(context, subset, weights, None, na_action)
    row_names = None if data is None else data.attr("row.names")
    curve, frame = curve_and_frame(formula, sizes, scope, evaluate, options, row_names)
    check_frame(frame)
    rows, stopping = NewRows(frame, None, evaluate), _control(context, control)
    return fit_nonlinear(context.matched_call(), rows, curve, np.concatenate(guesses), stopping)


@builtin("nls.control")
def nls_control(
    maxiter: int = _DEFAULTS.maxiter,
    tol: float = _DEFAULTS.tol,
    minFactor: float = _DEFAULTS.min_factor,
) -> dict[str, float]:
    """Settings for `nls`.

    > nls.control(maxiter = 200)$maxiter
    [1] 200
    """
    if min(maxiter, tol, minFactor) <= 0:
        raise RxError("'maxiter', 'tol' and 'minFactor' must be positive")
    return {"maxiter": float(maxiter), "tol": tol, "minFactor": minFactor}


@builtin("print.nls")
def print_nls(context: Context, x: NonlinearFit, digits: int | None = None) -> Invisible:
    """Show a nonlinear fit."""
    context.write_lines(fit_lines(x, style_with(context, digits, for_statistics=True)))
    return Invisible(context.value_of("x"))


@builtin("summary.nls")
def summarise_nls(object: NonlinearFit) -> NonlinearSummary:
    """The parameters with their approximate standard errors."""
    return NonlinearSummary(object)


@builtin("print.summary.nls")
def print_summary_nls(
    context: Context,
    x: NonlinearSummary,
    digits: int | None = None,
    *,
    signif_stars: bool | None = None,
) -> Invisible:
    """Show the summary of a nonlinear fit."""
    context.write_lines(summary_lines(x.fit, statistics_style(context, digits, signif_stars)))
    return Invisible(context.value_of("x"))


@builtin("predict.nls", prepare=predictors_as_newdata)
def predict_nls(context: Context, object: NonlinearFit, newdata: NewData | None = None) -> Vector:
    """The fitted curve, at new data if there are any."""
    rows = NewRows(object.frame, newdata, context.evaluator.evaluate)
    values = object.fitted if newdata is None else object.predict(rows, "response")
    return rows.pad(doubles_or_na(values))


@builtin("residuals.nls")
def residuals_nls(
    context: Context, object: NonlinearFit, type: Literal["response", "pearson"] = "response"
) -> Value:
    """The response less the curve. Pearson's are weighted, and over their standard deviation."""
    if type == "response":
        return padded_part(context.value_of("object"), "residuals")
    scaled = object.frame.pad(doubles(object.solution.residuals / object.sigma))
    return scaled.with_attr("label", scalar("Standardized residuals"))


@builtin("confint.nls")
def confint_nls(
    context: Context, object: NonlinearFit, parm: Vector | None = None, level: Level = 0.95
) -> Vector:
    """Profile intervals for the parameters of a nonlinear fit."""
    names = object.curve.names
    limits = {
        names[place]: profile_limits(object, place, level, context.evaluator.evaluate)
        for place in chosen_coefficients(names, parm).tolist()
    }
    return profile_table(limits, level, percent="%")


@builtin("anova.nls")
def anova_nls(context: Context, object: NonlinearFit, dots: Dots) -> AnovaTable:
    """The F test of each nonlinear fit, or linear one, against the one before it."""
    if not dots:
        raise RxError("anova() of a fit from nls() needs a second fit to compare it with")
    fits = [object, *(fit_from(context, value, Model, name) for name, value in dots)]
    require_same_response(fits)
    df = np.array([fit.df_residual for fit in fits], dtype=float)
    sums = np.array([measure_of(fit, "deviance", "anova") for fit in fits])
    larger = np.arange(len(fits)) - (drops(df) < 0)
    ratios, p_values = f_tests(drops(sums), drops(df), (sums / df)[larger], df[larger])
    columns = {"Res.Df": df, "Res.Sum Sq": sums, "Df": drops(df), "Sum Sq": drops(sums)}
    models = numbered_models([formula_text(fit.formula) for fit in fits])
    tests = {"F value": ratios, "Pr(>F)": p_values}
    return AnovaTable(["Analysis of Variance Table\n", models], None, columns | tests)


def _control(context: Context, control: Vector | None) -> Control:
    if control is None:
        return _DEFAULTS
    settings = context.call("unlist", context.call("do.call", "nls.control", control))
    maxiter, tol, min_factor = as_vector(settings).items()
    return Control(int(maxiter), tol, min_factor)
