"""A generalized linear fit and its summary as lines."""

import math
from collections.abc import Iterator

import numpy as np

from formula_repl.models.families.glm.fit import GlmFit
from formula_repl.models.families.glm.summary import GlmSummary
from formula_repl.numerics.likelihoods.negative_binomial import Theta
from formula_repl.numerics.rounding import zap_small
from formula_repl.numerics.sums import quantiles
from formula_repl.printing.layout import pad_all
from formula_repl.printing.models.linear import (
    MOST_RESIDUAL_DF_LISTED,
    QUARTILE_NAMES,
    call_lines,
    correlation_lines,
    estimate_lines,
    missingness_lines,
    rounded_text,
    table_lines,
)
from formula_repl.printing.style import Style
from formula_repl.syntax.deparse import deparse_lines
from formula_repl.syntax.nodes import Node
from formula_repl.values.core import Vector, doubles


def glm_lines(fit: GlmFit, call: Node, style: Style) -> Iterator[str]:
    first, *rest = deparse_lines(call)
    yield from ("", f"Call:  {first}", *rest, "")
    if fit.names:
        yield from ("Coefficients:", *estimate_lines(fit.coefficients, style))
    else:
        yield from ("No coefficients", "")
    yield ""
    yield f"Degrees of Freedom: {fit.df_null} Total (i.e. Null);  {fit.df_residual} Residual"
    yield from missingness_lines(fit.omitted_count)
    yield f"Null Deviance:\t    {rounded_text(fit.null_deviance, style)} "
    aic = (
        "NA" if math.isnan(fit.log_likelihood.aic) else rounded_text(fit.log_likelihood.aic, style)
    )
    yield f"Residual Deviance: {rounded_text(fit.deviance, style)} \tAIC: {aic}"


def glm_summary_lines(
    summary: GlmSummary,
    call: Node,
    table: Vector,
    style: Style,
    *,
    full_digits: int,
    residuals: bool,
) -> Iterator[str]:
    """The dispersion alone has `full_digits`, those of the session."""
    fit, digits = summary.fit, style.digits
    dispersion = style.with_digits(full_digits).number(summary.dispersion)
    yield from call_lines(call)
    if residuals:
        yield from ("Deviance Residuals: ", *_residual_lines(fit, style), "")
    yield from table_lines(table, fit.solution.kept, fit.names, style)
    yield ""
    yield f"(Dispersion parameter for {fit.family.name} family taken to be {dispersion})"
    yield ""
    deviances = style.with_digits(max(5, digits + 1)).numbers([fit.null_deviance, fit.deviance])
    dfs = pad_all([str(fit.df_null), str(fit.df_residual)])
    for name, deviance, df in zip(("    Null", "Residual"), pad_all(deviances), dfs, strict=True):
        yield f"{name} deviance: {deviance}  on {df}  degrees of freedom"
    yield from missingness_lines(fit.omitted_count)
    yield f"AIC: {style.with_digits(max(4, digits + 1)).number(fit.aic_value.items()[0])}"
    yield from ("", f"Number of Fisher Scoring iterations: {fit.iterations}")
    if summary.correlation is not None and fit.rank > 1:
        yield from correlation_lines(summary.correlation, fit.estimated_names, style)
    yield ""


def theta_lines(theta: Theta, log_likelihood: float, style: Style) -> Iterator[str]:
    """Theta has as many decimals as give its standard error three figures."""
    error = theta.standard_error
    decimals = max(2 - math.floor(math.log10(error)), 0) if 0 < error < math.inf else 0
    value, spread = (style.numbers([round(x, decimals)], nsmall=decimals)[0] for x in theta)
    yield from ("", f"              Theta:  {value} ", f"          Std. Err.:  {spread} ", "")
    twice = style.numbers([round(2 * log_likelihood, 3)], nsmall=decimals)[0]
    yield f" 2 x log-likelihood:  {twice} "


def _residual_lines(fit: GlmFit, style: Style) -> Iterator[str]:
    residuals = fit.deviance_residuals
    if fit.df_residual <= MOST_RESIDUAL_DF_LISTED:
        shown = fit.by_row(zap_small(residuals, style.digits + 1))
    else:
        quartiles = quantiles(residuals, np.linspace(0, 1, len(QUARTILE_NAMES)))
        shown = doubles(zap_small(quartiles, style.digits + 1), QUARTILE_NAMES)
    return estimate_lines(shown, style)
