"""A robust fit and its summary as lines."""

from collections.abc import Iterator

from formula_repl.models.families.robust.fit import RobustFit
from formula_repl.models.families.robust.summary import RobustSummary
from formula_repl.numerics.descriptive.association import as_correlation
from formula_repl.printing.models.categories import (
    lower_triangle_lines,
    rounded_cells,
    text_table_lines,
)
from formula_repl.printing.models.linear import (
    MOST_RESIDUAL_DF_LISTED,
    QUARTILE_NAMES,
    missingness_lines,
    rounded_text,
)
from formula_repl.printing.style import Style
from formula_repl.printing.values.vectors import vector_lines
from formula_repl.syntax.deparse import deparse_lines
from formula_repl.syntax.nodes import Node
from formula_repl.values.coerce import text_items
from formula_repl.values.core import NULL, doubles
from formula_repl.values.matrix import Matrix


def robust_lines(fit: RobustFit, call: Node, style: Style) -> Iterator[str]:
    found, steps = fit.reweighted, len(fit.reweighted.changes)
    yield from ("Call:", *deparse_lines(call))
    if found.converged:
        yield f"Converged in {steps} iterations"
    else:
        yield f"Ran {steps} iterations without convergence"
    yield from ("", "Coefficients:")
    yield from vector_lines(doubles(found.coefficients, fit.recipe.names), style)
    yield from ("", f"Degrees of freedom: {fit.nobs} total; {fit.df_residual} residual")
    yield from missingness_lines(len(fit.frame.omitted))
    yield f"Scale estimate: {rounded_text(found.scale, style.with_digits(3))} "


def robust_summary_lines(
    summary: RobustSummary, call: Node, table: Matrix, digits: int, style: Style
) -> Iterator[str]:
    """`style` has the session's digits, and `digits` are the decimals of the table."""
    brief = style.with_digits(digits)
    fit, (first, *rest) = summary.fit, deparse_lines(call)
    yield from ("", f"Call: {first}", *rest, "Residuals:")
    if fit.df_residual > MOST_RESIDUAL_DF_LISTED:
        yield from vector_lines(doubles(fit.as_linear.residual_quartiles, QUARTILE_NAMES), brief)
    else:
        yield from vector_lines(fit.by_row(fit.as_linear.weighted_residuals), brief)
    rows, headers = (text_items(labels or NULL) for labels in (table.rows, table.columns))
    cells = rounded_cells(table.numbers, digits, style)
    yield from ("", "Coefficients:", *text_table_lines(rows, headers, cells, style), "")
    scale = rounded_text(fit.reweighted.scale, brief)
    yield f"Residual standard error: {scale} on {fit.df_residual} degrees of freedom"
    yield from missingness_lines(len(fit.frame.omitted))
    if summary.has_correlation:
        correlation = as_correlation(summary.unscaled_covariance)
        yield from lower_triangle_lines(correlation, fit.recipe.names, digits, style)
