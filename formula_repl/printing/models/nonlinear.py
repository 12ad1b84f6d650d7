"""A nonlinear fit, and its summary."""

from collections.abc import Iterator

from formula_repl.models.families.nonlinear.fit import NonlinearFit
from formula_repl.printing.models.coefficients import coefficient_lines
from formula_repl.printing.models.linear import missingness_text
from formula_repl.printing.style import Style
from formula_repl.printing.values.any_value import plain_lines
from formula_repl.syntax.deparse import deparse
from formula_repl.values.core import doubles


def fit_lines(fit: NonlinearFit, style: Style) -> Iterator[str]:
    yield "Nonlinear regression model"
    yield f"  model: {deparse(fit.formula.node)}"
    yield f"   data: {deparse(fit.data_code)}"
    yield from plain_lines(doubles(fit.solution.parameters, fit.curve.names), style)
    weighted = "" if fit.prior_weights is None else "weighted "
    yield f" {weighted}residual sum-of-squares: {style.number(fit.deviance)}"
    yield from _convergence_lines(fit, style)


def summary_lines(fit: NonlinearFit, style: Style) -> Iterator[str]:
    yield from ("", f"Formula: {deparse(fit.formula.node)}", "", "Parameters:")
    yield from coefficient_lines(fit.table.to_value(), style)
    spread = f"{style.number(fit.sigma)} on {fit.df_residual} degrees of freedom"
    yield from ("", f"Residual standard error: {spread}")
    yield from _convergence_lines(fit, style)
    if dropped := len(fit.frame.omitted):
        yield f"  ({missingness_text(dropped)})"
    yield ""


def _convergence_lines(fit: NonlinearFit, style: Style) -> Iterator[str]:
    yield from ("", f"Number of iterations to convergence: {fit.solution.steps} ")
    yield f"Achieved convergence tolerance: {style.number(fit.solution.offset)}"
