"""The summaries of `ivreg`, `lm_robust`, `iv_robust` and `felm` as lines."""

import math
from collections.abc import Iterator

import numpy as np

from formula_repl.models.families.panel.fit import PanelFit
from formula_repl.models.families.panel.packages.estimatr import EstimatrFit
from formula_repl.models.families.panel.packages.felm import FelmFit
from formula_repl.models.families.panel.packages.ivreg import IvregSummary, diagnostics_table
from formula_repl.models.statistic import FTest
from formula_repl.numerics.rounding import zap_small
from formula_repl.numerics.sums import quantiles
from formula_repl.printing.models.coefficients import (
    Roles,
    coefficient_lines,
    legend_lines,
    p_value_texts,
)
from formula_repl.printing.models.linear import (
    QUARTILE_NAMES,
    c_format,
    call_lines,
    missingness_lines,
    rounded_text,
)
from formula_repl.printing.style import Style
from formula_repl.printing.values.any_value import plain_lines
from formula_repl.printing.values.vectors import vector_lines
from formula_repl.syntax.deparse import deparse_lines
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import Floats, Vector, doubles

_DIAGNOSTIC_ROLES = Roles(estimates=(0, 1), statistics=(2,))


def ivreg_lines(summary: IvregSummary, table: Vector, style: Style) -> Iterator[str]:
    fit, tests = summary.fit, summary.diagnostics
    yield from (*call_lines(fit.call), "Residuals:", *_quartile_lines(_quartiles(fit), style))
    yield from ("", "Coefficients:", *coefficient_lines(table, style, legend=tests is None))
    if tests is not None:
        yield from ("", "Diagnostic tests:")
        yield from coefficient_lines(tests, style, _DIAGNOSTIC_ROLES, legend=False)
        if style.signif_stars and (_has_stars(table) or _has_stars(tests)):
            yield from legend_lines(style)
    yield ""
    sigma, df = rounded_text(fit.sigma, style), Style().number(summary.df)
    yield f"Residual standard error: {sigma} on {df} degrees of freedom"
    if (test := summary.wald).df_model:
        plain, adjusted = (c_format(x, style.digits) for x in _r_squares(fit, fit.r_squared))
        yield f"Multiple R-Squared: {plain},\tAdjusted R-squared: {adjusted} "
        is_chi_square = math.isinf(summary.df)
        statistic = c_format(test.statistic * (test.df_model if is_chi_square else 1), style.digits)
        freedom = f"{test.df_model}" if is_chi_square else f"{test.df_model} and {df}"
        yield f"Wald test: {statistic} on {freedom} DF,  p-value: {_p_text(test, style)} "
    yield ""


def robust_lines(fit: EstimatrFit, style: Style) -> Iterator[str]:
    yield from call_lines(fit.call)
    weighted = "" if fit.prior_weights is None else "Weighted, "
    yield f"{weighted}Standard error type:  {fit.errors.label} "
    lost = f" ({len(fit.collinear)} not defined because the design matrix is rank deficient)"
    yield from (
        "",
        f"Coefficients:{lost * bool(fit.collinear)}",
        *plain_lines(fit.wide_table, style),
        "",
    )
    model = " (proj. model)" * bool(fit.absorbed)
    shares = {"": fit.r_squared} | ({model: fit.within_r_squared} if fit.absorbed else {})
    for which, share in shares.items():
        plain, adjusted = (c_format(x, style.digits) for x in _r_squares(fit, share))
        yield f"Multiple R-squared{which}:  {plain} ,\tAdjusted R-squared{which}:  {adjusted} "
    if (test := fit.f_test).df_model and fit.errors.label != "none":
        yield f"F-statistic{model}: {_test_text(test, style)},  p-value: {_p_text(test, style)}"
    if fit.diagnostics:
        table = diagnostics_table(fit.diagnostics, ["numdf", "dendf", "value", "p.value"])
        yield from ("", "Diagnostics:", *coefficient_lines(table, style, _DIAGNOSTIC_ROLES))


def felm_lines(fit: FelmFit, table: Vector, style: Style) -> Iterator[str]:
    call = "NULL" if fit.predicts else " ".join(deparse_lines(fit.call))
    yield from ("", "Call:", f"   {call} ", "")
    yield f"{'Weighted ' * (fit.prior_weights is not None)}Residuals:"
    yield from (*_quartile_lines(zap_small(_quartiles(fit), style.digits + 1), style), "")
    yield "Coefficients:"
    if not fit.column_names:
        yield from ("(No coefficients)", "", "")
        return
    yield from (*coefficient_lines(table, style), "")
    sigma = rounded_text(fit.sigma, style)
    yield f"Residual standard error: {sigma} on {fit.df_residual} degrees of freedom"
    yield from missingness_lines(len(fit.frame.omitted))
    for which, share in (("full", fit.r_squared), ("proj", fit.projected_r_squared)):
        plain, adjusted = (c_format(x, style.digits) for x in _r_squares(fit, share))
        yield f"Multiple R-squared({which} model): {plain}   Adjusted R-squared: {adjusted} "
    full = "full model" if fit.errors.label == "IID" else "full model, *iid*"
    for title, test in {full: fit.full_test, **fit.further_tests()}.items():
        text = f"{' ' * (title == 'proj model')}{_test_text(test, style)}"
        yield f"F-statistic({title}):{text}, p-value: {_p_text(test, style)} "
    yield from ("", "")


def _quartiles(fit: PanelFit) -> Floats:
    return quantiles(fit.scaled_residuals, np.linspace(0, 1, 5))


def _quartile_lines(quartiles: Floats, style: Style) -> Iterator[str]:
    yield from vector_lines(doubles(quartiles, QUARTILE_NAMES), style)


def _r_squares(fit: PanelFit, r_squared: float) -> tuple[float, float]:
    return r_squared, fit.adjusted(r_squared)


def _has_stars(table: Vector) -> bool:
    return bool(np.any(as_floats(table).reshape(4, -1)[-1] < 0.1))


def _test_text(test: FTest, style: Style) -> str:
    return (
        f"{c_format(test.statistic, style.digits)} on {test.df_model} and {test.df_residual:.0f} DF"
    )


def _p_text(test: FTest, style: Style) -> str:
    return p_value_texts([test.p_value], style)[0]
