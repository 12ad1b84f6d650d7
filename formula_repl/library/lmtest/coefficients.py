"""Tests and intervals for each coefficient, under any covariance matrix."""

import math

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.arguments.confidence import Level
from formula_repl.library.arguments.estimates import (
    CovarianceSource,
    Estimated,
    coefficients_among,
    estimates_of,
    is_scripted,
    residual_df_of,
)
from formula_repl.library.base.language.packages import attached_packages
from formula_repl.library.stats.models.confint import wald_intervals
from formula_repl.models.inference.coefficients import CoefficientTable
from formula_repl.models.inference.wald import Estimates
from formula_repl.models.protocol import HasLikelihood, Model
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import text_items
from formula_repl.values.core import NULL, Value, Vector, doubles_or_na, masked, scalar
from formula_repl.values.matrix import Matrix


@builtin("coeftest", generic=True)
def coeftest(
    context: Context,
    x: Estimated,
    vcov__: CovarianceSource | None = None,
    df: float | None = None,
    *,
    dots: Dots,
    save: bool = False,
) -> Vector:
    """Test each coefficient against zero: by t, or by z for a glm or with `df = Inf`.

    `vcov.` is a covariance matrix, or a function of the fit that takes any further arguments.

    > coeftest(lm(dist ~ speed, cars), vcov. = sandwich::vcovHC, type = "HC1")[, "t value"]
    (Intercept)       speed
      -3.107961    9.664266
    """
    estimates, freedom = estimates_of(context, x, vcov__, dots), _freedom(context, x, df)
    if x.inherits("polr") and "AER" in attached_packages(context):
        # AER's method tests the thresholds too, and by z.
        freedom = math.inf if df is None else freedom
    else:
        estimates = coefficients_among(estimates, x)
    table = CoefficientTable.of(estimates, freedom)
    cells, fit = table.to_value(), Model.behind(x)
    attrs: dict[str, Value] = {
        "method": scalar(f"{'z' if math.isinf(freedom) else 't'} test of coefficients"),
        "df": scalar(freedom if df is None else df),
    }
    if fit is not None:
        attrs["nobs"] = scalar(fit.nobs)
    if isinstance(fit, HasLikelihood) and fit.keeps_rows:
        attrs["logLik"] = context.call("logLik", x)
    aliased = np.tile(np.isnan(estimates.values), 4)
    result = masked("double", cells.data, aliased, {**cells.with_class("coeftest").attrs, **attrs})
    return result.with_attr("object", x if save else None)


@builtin("print.coeftest")
def print_coeftest(context: Context, x: Vector, dots: Dots) -> Invisible:
    """Show the table under the name of its test."""
    context.write(f"\n{''.join(text_items(x.attrs.get('method', NULL)))}:\n\n")
    table = x.with_attrs(x.only("dim", "dimnames"))
    context.call_with("printCoefmat", [(None, table), *dots])
    context.write("\n")
    return Invisible(x)


@builtin("coef.coeftest")
def coef_coeftest(object: Matrix) -> Vector:
    """The estimates in a table from `coeftest`."""
    estimates = _tabled(object)
    return doubles_or_na(estimates.values, estimates.names)


@builtin("confint.coeftest")
def confint_coeftest(
    context: Context, object: Matrix, parm: Vector | None = None, level: Level = 0.95
) -> Vector:
    """Intervals from the standard errors in a table from `coeftest`."""
    df = Matrix.from_value(context.value_of("object").attrs.get("df", scalar(0))).numbers.max()
    return wald_intervals(_tabled(object), parm, level, df if df > 0 else math.inf)


@builtin("coefci", generic=True)
def coefci(
    context: Context,
    x: Estimated,
    parm: Vector | None = None,
    level: Level = 0.95,
    vcov__: CovarianceSource | None = None,
    df: float | None = None,
    *,
    dots: Dots,
) -> Vector:
    """The confidence intervals that go with `coeftest`.

    > coefci(lm(dist ~ speed, cars), "speed", vcov. = sandwich::vcovHC)
             2.5 %  97.5 %
    speed 3.072788 4.79203
    """
    estimates = coefficients_among(estimates_of(context, x, vcov__, dots), x)
    return wald_intervals(estimates, parm, level, _freedom(context, x, df))


def _freedom(context: Context, model: Value, df: float | None) -> float:
    if df is None:
        fit = Model.behind(model)
        is_own = fit is not None and not is_scripted(context, "df.residual", model)
        df = fit.wald_df if fit and is_own else residual_df_of(context, model)
    return df if df and df > 0 else math.inf


def _tabled(table: Matrix) -> Estimates:
    if table.rows is None or table.numbers.shape[1] != 4:
        raise RxError("'object' must be a table from coeftest()")
    return Estimates(text_items(table.rows), table.numbers[:, 0], np.diag(table.numbers[:, 1] ** 2))
