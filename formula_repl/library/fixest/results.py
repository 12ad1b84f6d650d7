"""A fixest fit's summary and coefficients, under any standard errors."""

import math
from dataclasses import replace

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.arguments.confidence import Level
from formula_repl.library.arguments.fits import fit_from
from formula_repl.library.arguments.matrices import require_square
from formula_repl.library.base.text.printing import style_with
from formula_repl.library.base.text.regex_dialects import compile_pattern
from formula_repl.library.fixest.several import several_value
from formula_repl.library.fixest.vcov_requests import under
from formula_repl.library.stats.models.confint import wald_intervals
from formula_repl.models.families.panel.cohorts import Averaging
from formula_repl.models.families.panel.packages.fixest import FixestFit
from formula_repl.models.families.panel.standard_errors import SmallSample
from formula_repl.models.inference.coefficients import CoefficientTable
from formula_repl.models.protocol import Model
from formula_repl.printing.models.fixest import fit_lines
from formula_repl.runtime.builtins.converters import Dots, Integers, NoEffect, Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_vector, text_items
from formula_repl.values.core import NULL, Floats, Value, Vector, doubles, doubles_or_na
from formula_repl.values.matrix import Matrix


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
    vcov: Value | None = None,
    cluster: Value | None = None,
    ssc: SmallSample | None = None,
    *,
    stage: Integers | None = None,
    se: Value | None = None,
    agg: Vector | None = None,
    lean: NoEffect[bool] = False,
) -> Value:
    """The fit under other standard errors, or with `stage = 1` its first stages.

    > se(summary(feols(mpg ~ wt | cyl, mtcars), vcov = "hetero"))[["wt"]]
    [1] 0.6575919
    """
    fit = replace(under(context, object, vcov, cluster, ssc, se), is_summary=True)
    fit = _averaged(fit, agg)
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


@builtin("coef.fixest")
def coef_fixest(
    object: FixestFit,
    keep: Strings | None = None,
    drop: Strings | None = None,
    *,
    collin: bool = False,
    agg: bool = True,
    complete: NoEffect[bool] = True,
) -> Value:
    """The coefficients. `collin` adds the collinear ones as NA, and `agg = FALSE` averages none."""
    estimates = object.reported if agg else object.estimates
    found = dict(zip(estimates.names, estimates.values.tolist(), strict=True))
    names = object.column_names if collin and object.averaging is None else estimates.names
    names = [names[at] for at in matching(names, keep, drop)]
    return doubles([found.get(name) for name in names], names) if names else NULL


@builtin("aggregate.fixest")
def aggregate_fixest(x: FixestFit, agg: Vector) -> Vector:
    """The tests of a `sunab()`'s effects, averaged by "period" or "cohort", or all as "att"."""
    table = _averaged(x, agg).table
    rows = [at for at, name in enumerate(table.names) if name not in x.estimates.names]
    return _rows_of(table, rows).to_value()


def _averaged(fit: FixestFit, agg: Vector | None) -> FixestFit:
    if agg is None:
        return fit
    kinds: dict[str, Averaging] = {"true": "period", "false": "none"}
    kinds |= {"att": "att", "period": "period", "cohort": "cohort"}
    kind = "".join(text_items(agg)).lower()
    if fit.averaging is None or kind not in kinds:
        raise RxError(
            """'agg' must be "att", "period", "cohort" or FALSE, for a fit with sunab()"""
        )
    return replace(fit, averaging=kinds[kind])


def _rows_of(table: CoefficientTable, rows: list[int]) -> CoefficientTable:
    return CoefficientTable(
        [table.names[at] for at in rows], *(column[rows] for column in table[1:])
    )


@builtin("vcov.fixest")
def vcov_fixest(
    context: Context,
    object: FixestFit,
    vcov: Value | None = None,
    se: Value | None = None,
    cluster: Value | None = None,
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
    vcov: Value | None = None,
    ssc: SmallSample | None = None,
    cluster: Value | None = None,
    keep: Strings | None = None,
    drop: Strings | None = None,
    *,
    se: Value | None = None,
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
    chosen = _rows_of(table, matching(table.names, keep, drop))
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
    vcov: Value | None = None,
    se: Value | None = None,
    cluster: Value | None = None,
    ssc: SmallSample | None = None,
) -> Vector:
    """Confidence intervals, as a data frame."""
    fit = under(context, object, vcov, cluster, ssc, se)
    limits = wald_intervals(fit.reported, parm, level, fit.table.df)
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


@builtin("sigma.fixest")
def sigma_fixest(object: FixestFit) -> float:
    """The root of the deviance for each residual degree of freedom."""
    return math.sqrt(object.deviance / object.df_residual) if object.df_residual else math.nan


@builtin("se.fixest_vcov", "se.matrix")
def errors_of_covariance(object: Matrix) -> Vector:
    """The square roots of a covariance matrix's diagonal."""
    require_square(object.numbers, "object")
    return doubles_or_na(np.sqrt(np.diag(object.numbers)), object.rows)
