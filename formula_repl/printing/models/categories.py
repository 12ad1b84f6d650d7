"""Ordinal and multinomial fits, and their summaries, as lines."""

from collections.abc import Iterable, Iterator

import numpy as np

from formula_repl.models.families.multinomial.fit import MultinomialFit
from formula_repl.models.families.ordinal.fit import OrdinalFit
from formula_repl.models.protocol import HasLikelihood
from formula_repl.numerics.rounding import round_to
from formula_repl.printing.layout import Column, grid_lines, pad_all
from formula_repl.printing.models.linear import missingness_text
from formula_repl.printing.style import Style
from formula_repl.printing.values.any_value import plain_lines
from formula_repl.syntax.deparse import deparse_lines
from formula_repl.syntax.nodes import Node
from formula_repl.values.coerce import text_items
from formula_repl.values.core import NULL, Floats, doubles
from formula_repl.values.matrix import Matrix, matrix


def ordinal_lines(fit: OrdinalFit, call: Node, style: Style) -> Iterator[str]:
    slopes = fit.coefficient_estimates
    shown = plain_lines(doubles(slopes.values, slopes.names), style) if slopes.names else None
    return _ordinal_lines(fit, call, shown, plain_lines(fit.thresholds, style), style)


def ordinal_summary_lines(
    fit: OrdinalFit, call: Node, table: Matrix, digits: int, style: Style
) -> Iterator[str]:
    """`style` has the digits of the deviance, and `digits` those of the tables."""
    count, names, brief = len(fit.slope_columns), fit.estimates.names, style.with_digits(digits)
    headers = text_items(table.columns or NULL)
    slopes = plain_lines(matrix(table.numbers[:count], names[:count], headers), brief)
    # R lays out these with the slopes, so that all share their width.
    cells = rounded_cells(table.numbers, digits, style)[count:]
    thresholds = text_table_lines(names[count:], headers, cells, style)
    return _ordinal_lines(fit, call, slopes if count else None, thresholds, style)


def _ordinal_lines(
    fit: OrdinalFit,
    call: Node,
    slopes: Iterable[str] | None,
    thresholds: Iterable[str],
    style: Style,
) -> Iterator[str]:
    yield from ("Call:", *deparse_lines(call), "")
    yield from ("No coefficients",) if slopes is None else ("Coefficients:", *slopes)
    yield from ("", "Intercepts:", *thresholds, *_deviance_lines(fit, style, nsmall=2))
    if len(fit.frame.omitted):
        yield f"({missingness_text(len(fit.frame.omitted))})"


def multinomial_lines(fit: MultinomialFit, call: Node, style: Style) -> Iterator[str]:
    yield from ("Call:", *deparse_lines(call), "", "Coefficients:")
    yield from plain_lines(fit.by_category(fit.estimates.values), style)
    yield from _deviance_lines(fit, style)


def multinomial_summary_lines(
    fit: MultinomialFit, call: Node, with_ratios: bool, digits: int, style: Style
) -> Iterator[str]:
    table, brief = fit.table, style.with_digits(digits)
    parts = [table.estimates, table.standard_errors, table.statistics][: 3 if with_ratios else 2]
    yield from ("Call:", *deparse_lines(call))
    if fit.is_binary:
        headers = ["Values", "Std. Err.", "Value/SE"][: len(parts)]
        yield from ("", "Coefficients:")
        yield from plain_lines(matrix(np.column_stack(parts), table.names, headers), brief)
    else:
        titles = "Coefficients:", "Std. Errors:", "Value/SE (Wald statistics):"
        for title, numbers in zip(titles, parts, strict=False):
            yield from ("", title, *plain_lines(fit.by_category(numbers), brief))
    yield from _deviance_lines(fit, style)


def _deviance_lines(fit: HasLikelihood, style: Style, nsmall: int = 0) -> Iterator[str]:
    likelihood = fit.log_likelihood
    deviance, aic = (style.numbers([likelihood.penalised(k)], nsmall=nsmall)[0] for k in (0, 2))
    yield from ("", f"Residual Deviance: {deviance} ", f"AIC: {aic} ")


def rounded_cells(numbers: Floats, decimals: int, style: Style) -> list[list[str]]:
    """The rows of a matrix whose cells are all formatted alike."""
    cells = pad_all(style.numbers(round_to(numbers.ravel(), decimals).tolist()))
    width = numbers.shape[1]
    return [cells[start : start + width] for start in range(0, len(cells), width)]


def text_table_lines(
    rows: list[str], headers: Iterable[str], cells: list[list[str]], style: Style
) -> Iterator[str]:
    columns = [Column(name, [row[j] for row in cells], "left") for j, name in enumerate(headers)]
    return grid_lines(rows, columns, style.width)


def lower_triangle_lines(
    correlation: Floats, names: list[str], decimals: int, style: Style
) -> Iterator[str]:
    if len(names) < 2:
        return
    below = np.tril_indices(len(names), -1)
    texts = iter(rounded_cells(correlation[below][:, None], decimals, style))
    size = len(names) - 1
    cells = [[next(texts)[0] if j <= i else "" for j in range(size)] for i in range(size)]
    yield from ("", "Correlation of Coefficients:")
    yield from text_table_lines(names[1:], names[:-1], cells, style)
