"""A linear fit and its summary as lines."""

import math
from collections.abc import Iterator

import numpy as np

from formula_repl.models.families.linear.summary import LinearSummary
from formula_repl.numerics.rounding import round_to, significant, zap_small
from formula_repl.printing.layout import Column, grid_lines, named_lines, pad_all
from formula_repl.printing.models.coefficients import coefficient_lines, p_value_texts
from formula_repl.printing.style import Style
from formula_repl.printing.values.cells import cell_texts
from formula_repl.printing.values.vectors import vector_lines
from formula_repl.syntax.deparse import deparse_lines
from formula_repl.syntax.nodes import Node
from formula_repl.values.core import Floats, Ints, Vector, doubles
from formula_repl.values.extract import extract
from formula_repl.values.matrix import shaped

MOST_RESIDUAL_DF_LISTED = 5
QUARTILE_NAMES = ("Min", "1Q", "Median", "3Q", "Max")


def call_lines(call: Node) -> list[str]:
    return ["", "Call:", *deparse_lines(call), ""]


def estimate_lines(coefficients: Vector, style: Style) -> Iterator[str]:
    return named_lines(coefficients.names or [], cell_texts(coefficients, style), style.width, 2)


def fit_lines(call: Node, coefficients: Vector, style: Style) -> list[str]:
    if not len(coefficients):
        return [*call_lines(call), "No coefficients", ""]
    return [*call_lines(call), "Coefficients:", *estimate_lines(coefficients, style), ""]


def summary_lines(summary: LinearSummary, call: Node, table: Vector, style: Style) -> Iterator[str]:
    """`call` and `table` come apart from the summary because R code may replace them."""
    fit = summary.fit
    yield from call_lines(call)
    yield from _residual_lines(summary, style)
    yield ""
    yield from table_lines(table, fit.solution.kept, fit.names, style)
    yield ""
    sigma = rounded_text(summary.sigma, style)
    yield f"Residual standard error: {sigma} on {fit.df_residual} degrees of freedom"
    yield from missingness_lines(fit.omitted_count)
    if (test := summary.f_test) is not None:
        r_squared, adjusted, statistic = (
            c_format(number, style.digits)
            for number in (summary.r_squared, summary.adjusted_r_squared, test.statistic)
        )
        yield f"Multiple R-squared:  {r_squared},\tAdjusted R-squared:  {adjusted} "
        yield (
            f"F-statistic: {statistic} on {test.df_model} and {test.df_residual} DF,"
            f"  p-value: {p_value_texts([test.p_value], style)[0]}"
        )
    if summary.correlation is not None and fit.rank > 1:
        yield from correlation_lines(summary.correlation, fit.estimated_names, style)
    yield ""


def table_lines(table: Vector, kept: Ints, names: list[str], style: Style) -> Iterator[str]:
    """The table of the estimated coefficients, with a row of NA for each aliased one."""
    if not names:
        yield "No Coefficients"
        return
    if aliased := len(names) - len(kept):
        yield f"Coefficients: ({aliased} not defined because of singularities)"
        rows = np.zeros(len(names), dtype=np.int64)
        rows[kept] = np.arange(len(kept)) + 1
        cells = extract(table, [Vector("integer", rows, rows == 0), None], drop=False)
        table = shaped(cells, cells.dim or (), names, table.dimnames[1])
    else:
        yield "Coefficients:"
    yield from coefficient_lines(table, style)


def rounded_text(number: float, style: Style) -> str:
    """A number with no more than `style.digits` figures, even before the point."""
    return style.number(float(significant(np.array(number), style.digits)))


def missingness_text(omitted: int) -> str:
    return f"{omitted} observation{'s' * (omitted != 1)} deleted due to missingness"


def missingness_lines(omitted: int) -> list[str]:
    return [f"  ({missingness_text(omitted)})"] if omitted else []


def correlation_lines(
    correlation: Floats, names: list[str], style: Style, of: str = "Coefficients"
) -> Iterator[str]:
    """The lower triangle, to two decimals."""
    size = len(names)
    cells = pad_all(style.numbers(round_to(correlation.ravel(), 2).tolist(), nsmall=2))
    columns = [
        Column(names[j], [cells[i * size + j] if i > j else "" for i in range(1, size)], "left")
        for j in range(size - 1)
    ]
    yield from ("", f"Correlation of {of}:", *grid_lines(names[1:], columns, style.width))


def _residual_lines(summary: LinearSummary, style: Style) -> Iterator[str]:
    fit = summary.fit
    heading = "Weighted Residuals" if fit.has_unequal_weights else "Residuals"
    yield f"{heading}:" if fit.has_exact_quartiles else f"{heading} (quartiles are approximate):"
    if fit.df_residual > MOST_RESIDUAL_DF_LISTED or not fit.keeps_rows:
        quartiles = zap_small(fit.residual_quartiles, style.digits + 1)
        yield from vector_lines(doubles(quartiles, QUARTILE_NAMES), style)
    elif fit.df_residual > 0:
        yield from vector_lines(doubles(fit.weighted_residuals, fit.frame.row_labels), style)
    else:
        yield f"ALL {fit.rank} residuals are 0: no residual degrees of freedom!"


def c_format(number: float, digits: int) -> str:
    """As `formatC` writes a number when given only its digits."""
    if not math.isfinite(number):
        return Style().number(number).rjust(digits + 1)
    return f"{number:{digits + 1}.{digits}g}"
