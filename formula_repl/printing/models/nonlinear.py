"""A nonlinear fit, and its summary."""

import math
from collections.abc import Iterator

from formula_repl.models.families.nonlinear.fit import NonlinearFit, NonlinearSummary
from formula_repl.printing.models.coefficients import coefficient_lines
from formula_repl.printing.models.linear import correlation_lines, missingness_text
from formula_repl.printing.style import Style
from formula_repl.printing.values.any_value import plain_lines
from formula_repl.syntax.deparse import deparse
from formula_repl.values.core import Floats, doubles
from formula_repl.values.matrix import Matrix


def fit_lines(fit: NonlinearFit, style: Style) -> Iterator[str]:
    yield "Nonlinear regression model"
    yield f"  model: {deparse(fit.formula.node)}"
    yield f"   data: {deparse(fit.data_code)}"
    yield from plain_lines(doubles(fit.solution.parameters, fit.curve.names), style)
    weighted = "" if fit.prior_weights is None else "weighted "
    yield f" {weighted}residual sum-of-squares: {style.number(fit.deviance)}"
    yield from _convergence_lines(fit, style)


def summary_lines(summary: NonlinearSummary, style: Style) -> Iterator[str]:
    fit = summary.fit
    yield from ("", f"Formula: {deparse(fit.formula.node)}", "", "Parameters:")
    yield from coefficient_lines(fit.table.to_value(), style)
    spread = f"{style.number(fit.sigma)} on {fit.df_residual} degrees of freedom"
    yield from ("", f"Residual standard error: {spread}")
    if summary.shows_correlation and len(fit.curve.names) > 1:
        numbers = Matrix.from_value(summary.correlation).numbers
        yield from correlation_lines(numbers, fit.curve.names, style, "Parameter Estimates")
    yield from _convergence_lines(fit, style)
    if dropped := len(fit.frame.omitted):
        yield f"  ({missingness_text(dropped)})"
    yield ""


def _convergence_lines(fit: NonlinearFit, style: Style) -> Iterator[str]:
    solution = fit.solution
    if fit.bounds is not None:
        ending = solution.problem or "relative convergence (4)"
        yield from ("", f'Algorithm "port", convergence message: {ending}')
        return
    until = "till stop" if solution.problem else "to convergence"
    yield from ("", f"Number of iterations {until}: {solution.steps} ")
    yield f"Achieved convergence tolerance: {style.number(solution.offset)}"
    if solution.problem:
        yield f"Reason stopped: {solution.problem}"


def trace_line(deviance: float, offset: float, parameters: Floats, style: Style) -> str:
    closeness = "" if math.isnan(offset) else f" ({offset:.2e})"
    values = " ".join(map(style.number, parameters.tolist()))
    return f"{deviance:<#{style.digits + 4}.{style.digits}g}{closeness}: par = ({values})"
