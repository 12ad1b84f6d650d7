"""Robust regression. Its class includes "lm", so each method here stands in front of lm's."""

from typing import Literal

from formula_repl.errors import RxError, warn
from formula_repl.formula.checks import refuse_random_effects
from formula_repl.library.arguments.confidence import Level
from formula_repl.library.arguments.estimates import CovarianceSource
from formula_repl.library.arguments.new_data import NewData, predictors_as_newdata
from formula_repl.library.base.text.printing import style_with
from formula_repl.library.broom.augment import augment
from formula_repl.library.broom.tidy import coefficient_columns, tibble_of
from formula_repl.library.car.term_tests import AnovaType, anova
from formula_repl.library.mass.psi import psi_of
from formula_repl.library.stats.models.lm import summary_parts
from formula_repl.library.stats.models.model_setup import (
    contrast_choice,
    frame_of,
    row_options,
    terms_of,
)
from formula_repl.library.stats.models.predict import predict_lm
from formula_repl.models.families.linear.fit import fit_linear
from formula_repl.models.families.robust.fit import RobustFit, Start, fit_robustly
from formula_repl.models.families.robust.summary import RobustSummary
from formula_repl.models.inference.anova_table import AnovaTable
from formula_repl.numerics.robust.m_estimates import Settings
from formula_repl.printing.models.robust import robust_lines, robust_summary_lines
from formula_repl.runtime.builtins.converters import Dots, NoEffect, choose
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import Value, Vector, doubles, is_list
from formula_repl.values.environment import Promise
from formula_repl.values.extract import member
from formula_repl.values.frame import Frame
from formula_repl.values.matrix import Matrix
from formula_repl.values.record import Record, Wrappable


@builtin("rlm")
def rlm(
    context: Context,
    formula: Value,
    data: Value | None = None,
    weights: Promise | None = None,
    *,
    init: Value | None = None,
    psi: Value | None = None,
    scale_est: Literal["MAD", "Huber", "proposal 2"] = "MAD",
    k2: float = 1.345,
    maxit: int = 20,
    acc: float = 1e-4,
    test_vec: Literal["resid", "coef", "w"] = "resid",
    k: float | None = None,
    a: float | None = None,
    b: float | None = None,
    c: float | None = None,
    subset: Promise | None = None,
    na_action: Value | None = None,
    method: Literal["M", "MM"] = "M",
    wt_method: Literal["inv.var", "case"] = "inv.var",
    model: NoEffect[bool] = True,
    x_ret: NoEffect[bool] = True,
    y_ret: bool = False,
    contrasts: Vector | None = None,
) -> Record:
    """Fit a linear model in which rows with large residuals count for less. `$w` has the weights.

    `method = "MM"` also resists outlying predictors. `k`, `a`, `b` and `c` tune `psi`.

    > coef(MASS::rlm(dist ~ speed, cars))
    (Intercept)       speed
     -16.527535    3.773429
    """
    if maxit < 1 or not k2 > 0 or not acc >= 0:
        raise RxError("'maxit' and 'k2' must be above zero, and 'acc' not below it")
    constants = {"k": k, "a": a, "b": b, "c": c}
    if method == "MM":
        start: Start = "S"
        settings = Settings(
            psi_of(None, "psi.bisquare", constants), "fixed", k2, maxit, acc, test_vec
        )
        if init is not None or psi is not None or scale_est != "MAD":
            warn("method = \"MM\" sets its own 'init', 'psi' and 'scale.est'")
    else:
        start, chosen = _start_of(init), psi_of(psi, "psi.huber", constants)
        rule: Literal["MAD", "Huber"] = "MAD" if scale_est == "MAD" else "Huber"
        settings = Settings(chosen, rule, k2, maxit, acc, test_vec)
    terms = terms_of(context, formula, data)
    refuse_random_effects(terms)
    frame = frame_of(context, terms, data, row_options(context, subset, weights, None, na_action))
    call = context.call_with_dots("init", "c")
    plain = fit_linear(call, frame, contrast_choice(context, frame, contrasts))
    record = fit_robustly(plain, settings, start, wt_method == "case").to_value()
    return record.with_part("y", plain.by_row(plain.response)) if y_ret else record


def _start_of(init: Value | None) -> Start:
    if init is None:
        return "ls"
    given = as_vector(member(init, "coef") if is_list(init) else init)
    if given.is_numeric:
        return as_floats(given)
    return "ls" if choose("".join(text_items(given)), ("ls", "lts")) == "ls" else "lts"


@builtin("print.rlm")
def print_rlm(context: Context, x: RobustFit, digits: int | None = None) -> Invisible:
    """Show a robust fit's call, coefficients and scale."""
    record = context.value_of("x")
    call = member(record, "call").to_syntax()
    context.write_lines(robust_lines(x, call, style_with(context, digits)))
    return Invisible(record)


@builtin("summary.rlm")
def summary_rlm(
    context: Context,
    object: RobustFit,
    method: Literal["XtX", "XtWX"] = "XtX",
    correlation: bool = False,
) -> Record:
    """The coefficients of a robust fit, with errors from its design or its reweighted design."""
    fit = object
    unscaled = fit.solution.unscaled_covariance if method == "XtX" else fit.reweighted_covariance
    summary = RobustSummary(fit, unscaled, correlation).to_value()
    return summary.with_part("call", member(context.value_of("object"), "call"))


@builtin("print.summary.rlm")
def print_summary_rlm(context: Context, x: Record, digits: int | None = None) -> Invisible:
    """Show the summary of a robust fit."""
    summary, call, table = summary_parts(x, RobustSummary)
    digits, cells = (
        style_with(context, digits, for_statistics=True).digits,
        Matrix.from_value(table),
    )
    context.write_lines(robust_summary_lines(summary, call, cells, digits, context.style))
    return Invisible(x)


@builtin("predict.rlm", prepare=predictors_as_newdata)
def predict_rlm(
    context: Context,
    object: RobustFit,
    newdata: NewData | None = None,
    scale: float | None = None,
    *,
    se_fit: bool = False,
    interval: Literal["none", "confidence", "prediction"] = "none",
    level: Level = 0.95,
    type: Literal["response", "terms"] = "response",
) -> Wrappable:
    """Predict as from a linear fit whose sigma is known, and is the robust scale."""
    sigma = object.reweighted.scale if scale is None else scale
    return predict_lm(
        context, object.as_linear, newdata, se_fit, sigma, interval=interval, level=level, type=type
    )


@builtin("residuals.rlm")
def residuals_rlm(context: Context, object: RobustFit, dots: Dots) -> Value:
    """The residuals of a robust fit, of any type that a linear fit has."""
    return context.call_with("residuals.lm", [(None, object.as_linear), *dots])


@builtin("plot.rlm")
def plot_rlm(context: Context, x: RobustFit, dots: Dots) -> None:
    """Draw a linear fit's diagnostic plots for the robust residuals."""
    context.call_with("plot.lm", [(None, x.as_linear), *dots])


@builtin("hatvalues.rlm")
def hatvalues_rlm(model: RobustFit) -> Vector:
    """The leverages under the final weights."""
    return model.frame.pad(model.by_row(model.leverages))


@builtin("sigma.rlm")
def sigma_rlm(object: RobustFit) -> float:
    """The root of the residuals' mean square. The robust scale is `$s`."""
    return object.as_linear.sigma


@builtin("anova.rlm")
def anova_rlm(object: RobustFit, dots: Dots) -> AnovaTable:
    """The sums of squares under the final weights, which give no tests."""
    if dots:
        message = "to be compared, 'object' must be a fit by least squares, not a fit from rlm()"
        raise RxError(message, hint="Use waldtest(smaller, larger), or Anova(fit).")
    return object.sums_of_squares()


@builtin("car::Anova.rlm")
def term_tests_rlm(
    context: Context,
    mod: RobustFit,
    type: AnovaType = "II",
    test_statistic: Literal["F", "Chisq"] = "F",
    vcov__: CovarianceSource | None = None,
) -> AnovaTable:
    """Type II or III Wald tests of a robust fit's terms."""
    return anova(context, mod, type, test_statistic, vcov__)


@builtin("broom::tidy.rlm")
def tidy_rlm(
    context: Context, x: RobustFit, conf_int: bool = False, conf_level: Level = 0.95
) -> Frame:
    """A row for each coefficient of a robust fit."""
    columns = coefficient_columns(context, x, conf_level if conf_int else None)
    return tibble_of({name: column for name, column in columns.items() if name != "p.value"})


@builtin("broom::augment.rlm")
def augment_rlm(
    context: Context,
    x: RobustFit,
    data: Frame | None = None,
    newdata: Frame | None = None,
    se__fit: bool = False,
) -> Frame:
    """The rows of a robust fit, or new ones, with their fitted values."""
    rows = augment(context, x, data, newdata, se__fit=se__fit)
    if newdata is not None:
        return rows
    hat = doubles(x.leverages)
    return rows.with_column(".hat", hat if rows.nrow == len(hat) else x.frame.pad(hat).bare())
