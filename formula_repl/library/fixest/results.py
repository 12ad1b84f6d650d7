"""A fixest fit's summary, coefficients and predictions, under any standard errors."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.new_rows import NewRows
from formula_repl.library.arguments.fits import fit_from
from formula_repl.library.arguments.new_data import NewData, predictors_as_newdata
from formula_repl.library.base.text.printing import style_with
from formula_repl.library.base.text.regex_dialects import compile_pattern
from formula_repl.library.fixest.several import several_value
from formula_repl.library.fixest.vcov_requests import under
from formula_repl.library.stats.models.confint import Level, wald_intervals
from formula_repl.models.families.panel.packages.fixest import FixestFit
from formula_repl.models.families.panel.packages.references import by_first_rows
from formula_repl.models.families.panel.standard_errors import SmallSample
from formula_repl.models.inference.coefficients import CoefficientTable
from formula_repl.models.inference.delta_method import prediction_errors
from formula_repl.models.protocol import Model
from formula_repl.numerics.distributions.tails import t_multiplier
from formula_repl.printing.models.fixest import fit_lines
from formula_repl.runtime.builtins.converters import Dots, Integers, NoEffect, Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_vector, text_items
from formula_repl.values.core import NULL, Floats, Value, Vector, doubles, doubles_or_na, integers
from formula_repl.values.frame import Frame
from formula_repl.values.matrix import matrix

_Optional = Value | None


def matching(names: list[str], keep: list[str] | None, drop: list[str] | None) -> list[int]:
    """The names that fit a pattern in `keep` and none in `drop`. A leading ! turns one round."""

    def fits(name: str, patterns: list[str]) -> bool:
        return any(
            bool(compile_pattern(p.removeprefix("!")).search(name)) != p.startswith("!")
            for p in patterns
        )

    return [
        at for at, n in enumerate(names) if (not keep or fits(n, keep)) and not fits(n, drop or [])
    ]


@builtin("print.fixest")
def print_fixest(
    context: Context, x: FixestFit, n: int | None = None, digits: int | None = None
) -> Invisible:
    """Show a fit's table of coefficients, or its first `n` rows, and its measures."""
    context.write_lines(fit_lines(x, style_with(context, digits), n))
    return Invisible(context.value_of("x"))


@builtin("summary.fixest")
def summary_fixest(
    context: Context,
    object: FixestFit,
    vcov: _Optional = None,
    cluster: _Optional = None,
    ssc: SmallSample | None = None,
    *,
    stage: Integers | None = None,
    se: _Optional = None,
    lean: NoEffect[bool] = False,
) -> Value:
    """The fit under other standard errors, or with `stage = 1` its first stages.

    > se(summary(feols(mpg ~ wt | cyl, mtcars), vcov = "hetero"))[["wt"]]
    [1] 0.6575919
    """
    fit = replace(under(context, object, vcov, cluster, ssc, se), is_summary=True)
    if stage is None or not fit.stage.endogenous:
        return fit.to_value()
    firsts = {f"First stage: {name}": first for name, first in fit.first_stages().items()}
    if not len(stage) or not set(stage.tolist()) <= {1, 2}:
        raise RxError("'stage' must be 1, 2 or both")
    stages = [
        item for at in stage for item in (firsts.items() if at == 1 else [("Second stage", fit)])
    ]
    if len(stages) == 1:
        return stages[0][1].to_value()
    return several_value([({"iv": title}, each) for title, each in stages])


@builtin("vcov.fixest")
def vcov_fixest(
    context: Context,
    object: FixestFit,
    vcov: _Optional = None,
    se: _Optional = None,
    cluster: _Optional = None,
    ssc: SmallSample | None = None,
    *,
    attr: NoEffect[bool] = False,
    complete: NoEffect[bool] = True,
) -> Vector:
    """The covariances of the coefficients, with the name of their kind."""
    fit = under(context, object, vcov, cluster, ssc, se)
    return fit.with_kind(fit.estimates.covariance_value()).with_class(
        "fixest_vcov", "matrix", "array"
    )


@builtin("print.fixest_vcov")
def print_vcov(context: Context, x: Vector, *, dots: Dots) -> Invisible:
    """Show covariances under the name of their kind."""
    context.write(f"VCOV type:  {''.join(text_items(x.attrs.get('vcov_type', NULL)))} \n")
    context.call_with("print", [(None, x.without("class", "vcov_type")), *dots])
    return Invisible(x)


@builtin("coeftable", generic=True)
def coeftable(
    context: Context,
    object: Model,
    vcov: _Optional = None,
    ssc: SmallSample | None = None,
    cluster: _Optional = None,
    keep: Strings | None = None,
    drop: Strings | None = None,
    *,
    se: _Optional = None,
) -> Vector:
    """The estimates of any fit with their tests. `keep` and `drop` choose rows by patterns.

    > coeftable(feols(mpg ~ wt | cyl, mtcars))[, "t value"]
    [1] -4.252065
    """
    fit = FixestFit.behind(context.value_of("object"))
    if fit is None and (vcov or cluster or ssc or se):
        raise RxError("other standard errors can be asked only of a fit from feols() or its kin")
    fit = fit and under(context, fit, vcov, cluster, ssc, se)
    table = (fit or object).table
    rows = matching(table.names, keep, drop)
    chosen = CoefficientTable(
        [table.names[at] for at in rows], *(column[rows] for column in table[1:])
    )
    return fit.with_kind(chosen.to_value()) if fit else chosen.to_value()


@builtin("se", generic=True)
def se(context: Context, object: Model, *, dots: Dots) -> Vector:
    """The standard errors of a fit. It takes the arguments of `coeftable`.

    > se(feols(mpg ~ wt | cyl, mtcars), cluster = ~gear)[["wt"]] > 0
    [1] TRUE
    """
    return _column(context, object, dots, 1)


@builtin("tstat", generic=True)
def tstat(context: Context, object: Model, *, dots: Dots) -> Vector:
    """Each estimate over its standard error. It takes the arguments of `coeftable`.

    > tstat(feols(mpg ~ wt | cyl, mtcars))[["wt"]]
    [1] -4.252065
    """
    return _column(context, object, dots, 2)


@builtin("pvalue", generic=True)
def pvalue(context: Context, object: Model, *, dots: Dots) -> Vector:
    """The p-value of each estimate. It takes the arguments of `coeftable`.

    > pvalue(feols(mpg ~ wt | cyl, mtcars))[["wt"]]
    [1] 0.0002130435
    """
    return _column(context, object, dots, 3)


def _column(context: Context, fit: Model, dots: Dots, place: int) -> Vector:
    table = as_vector(context.call_with("coeftable", [(None, fit.to_value()), *dots]))
    numbers = doubles(table.data.reshape(4, -1)[place], table.dimnames[0])
    return numbers.with_attr("vcov_type", table.attrs.get("vcov_type"))


@builtin("confint.fixest")
def confint_fixest(
    context: Context,
    object: FixestFit,
    parm: Vector | None = None,
    level: Level = 0.95,
    vcov: _Optional = None,
    se: _Optional = None,
    cluster: _Optional = None,
    ssc: SmallSample | None = None,
) -> Vector:
    """Confidence intervals, as a data frame."""
    fit = under(context, object, vcov, cluster, ssc, se)
    limits = wald_intervals(fit.estimates, parm, level, fit.table.df)
    return fit.with_kind(as_vector(context.call("as.data.frame", limits)))


@builtin("tidy.fixest")
def tidy_fixest(
    context: Context,
    x: FixestFit,
    conf_int: bool = False,
    conf_level: Level = 0.95,
    *,
    exponentiate: bool = False,
    dots: Dots,
) -> Value:
    """The coefficients as a tibble, under the standard errors that `summary` would give."""
    fit = context.call_with("summary", [(None, x.to_value()), *dots])
    given = {"conf.int": conf_int, "conf.level": conf_level, "exponentiate": exponentiate}
    return context.call_with("tidy.default", [(None, fit), *given.items()])


@builtin("predict.fixest", prepare=predictors_as_newdata)
def predict_fixest(
    context: Context,
    object: FixestFit,
    newdata: NewData | None = None,
    type: Literal["response", "link"] = "response",
    se_fit: bool = False,
    interval: Literal["none", "confidence", "prediction"] = "none",
    level: Level = 0.95,
    fixef: bool = False,
    *,
    sample: Literal["estimation", "original"] = "estimation",
    vcov: _Optional = None,
    ssc: SmallSample | None = None,
) -> Vector | Frame:
    """Predict from a fit. A level of an effect that it has not seen gives NA.

    > predict(feols(mpg ~ wt | cyl, mtcars), data.frame(wt = 3, cyl = 4))
    [1] 24.37395
    """
    fit, rows = (
        under(context, object, vcov, None, ssc),
        NewRows(object.frame, newdata, context.evaluator.evaluate),
    )

    def padded(numbers: Floats) -> Vector:
        return _by_original_row(fit, numbers, newdata is None and sample == "original")

    if fixef:
        shares = zip(fit.absorbed, fit.effects_on(rows, by_first_rows(fit).values), strict=True)
        return Frame.of({each.name: padded(share) for each, share in shares})
    own = fit.second_stage_fitted if type == "response" or fit.instruments else fit.linear_predictor
    values = own if newdata is None else fit.predict(rows, type)
    if not se_fit and interval == "none":
        return padded(values)
    if fit.absorbed:
        raise RxError("predictions have no standard errors here, since the fixed effects have none")
    errors = prediction_errors(fit, rows, type)
    columns = {"fit": values, "se.fit": errors}
    if interval != "none":
        if math.isnan(fit.r_squared):
            raise RxError("intervals of predictions need a fit from feols()")
        spread = np.hypot(errors, fit.sigma) if interval == "prediction" else errors
        reach = t_multiplier(level, fit.covariance.df) * spread
        columns |= {"ci_low": values - reach, "ci_high": values + reach}
    return Frame.of({name: padded(column) for name, column in columns.items()})


@builtin("fitted.fixest")
def fitted_fixest(
    object: FixestFit, type: Literal["response", "link"] = "response", na_rm: bool = True
) -> Vector:
    """The fitted values. With `na.rm = FALSE`, each row that was dropped has NA."""
    is_link = type == "link" and object.instruments is None
    return _by_original_row(
        object, object.linear_predictor if is_link else object.second_stage_fitted, not na_rm
    )


@builtin("residuals.fixest")
def residuals_fixest(
    object: FixestFit,
    type: Literal["response", "deviance", "pearson", "working"] = "response",
    na_rm: bool = True,
) -> Vector:
    """The residuals. With `na.rm = FALSE`, each row that was dropped has NA."""
    return _by_original_row(object, object.residuals_of(type), not na_rm)


def _by_original_row(fit: FixestFit, numbers: Floats, pads: bool) -> Vector:
    if pads:
        whole = np.full(len(fit.frame.source.row_names), np.nan)
        whole[fit.frame.positions] = numbers
        numbers = whole
    return doubles_or_na(numbers)


@builtin("obs")
def obs(x: FixestFit) -> Vector:
    """The numbers of the rows that a fit used.

    > head(obs(feols(Ozone ~ Wind | Month, airquality, notes = FALSE)))
    [1] 1 2 3 4 6 7
    """
    return integers(x.frame.positions + 1)


@builtin("model.matrix.fixest")
def model_matrix_fixest(context: Context, object: FixestFit, data: NewData | None = None) -> Vector:
    """The columns that have coefficients, for the fitted rows or for `data`."""
    columns, rows = (
        object.regressors.at(object.listed),
        NewRows(object.frame, data, context.evaluator.evaluate),
    )
    return matrix(np.transpose(columns.of(rows.design(columns.recipe))), None, columns.names)


@builtin("AIC.fixest")
def aic_fixest(context: Context, object: Value, *, dots: Dots, k: float = 2) -> Floats:
    """Akaike's criterion of each fit. A linear fit's variance is not counted."""
    fits = (fit_from(context, fit, FixestFit) for fit in (object, *dots.values))
    return np.array([fit.criteria.penalised(k) for fit in fits])


@builtin("BIC.fixest")
def bic_fixest(context: Context, object: Value, *, dots: Dots) -> Floats:
    """Schwarz's criterion of each fit. A linear fit's variance is not counted."""
    fits = (fit_from(context, fit, FixestFit) for fit in (object, *dots.values))
    return np.array([fit.criteria.bic for fit in fits])


@builtin("deviance.fixest")
def deviance_fixest(object: FixestFit) -> float:
    """The deviance: for a linear fit, the weighted sum of squared residuals."""
    return object.deviance
