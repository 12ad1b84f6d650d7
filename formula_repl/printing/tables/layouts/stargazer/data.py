"""The lines of stargazer's tables of data: summaries of columns, or the cells themselves."""

from collections.abc import Callable, Sequence

import numpy as np

from formula_repl.numerics.sums import quantiles
from formula_repl.printing.tables.grid import Cell, Row, cell, label
from formula_repl.printing.tables.layouts.stargazer.look import NOTHING, Line, Look
from formula_repl.printing.tables.table import holds_plain_numbers
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import Floats, Vector


def _quantile(probability: float) -> Callable[[Floats], float]:
    return lambda x: float(quantiles(x, [probability])[0])


# By stargazer's code, in its order.
SUMMARIES: dict[str, tuple[str, Callable[[Floats], float]]] = {
    "n": ("N", len),
    "mean": ("Mean", np.mean),
    "sd": ("St. Dev.", lambda x: float(np.std(x, ddof=1)) if len(x) > 1 else np.nan),
    "min": ("Min", np.min),
    "p25": ("Pctl(25)", _quantile(0.25)),
    "median": ("Median", _quantile(0.5)),
    "p75": ("Pctl(75)", _quantile(0.75)),
    "max": ("Max", np.max),
}


def summary_cells(column: Vector, codes: Sequence[str], look: Look) -> Row:
    """A column of whole numbers has its quantiles shown as short as they are."""
    x = as_floats(column)
    x = x[~np.isnan(x)]
    is_whole = bool((x == np.round(x)).all())

    def summary(code: str) -> Cell:
        value = SUMMARIES[code][1](x) if len(x) or code == "n" else np.nan
        is_short = code == "n" or (is_whole and code not in ("mean", "sd"))
        return cell(look.figure(value, int(value % 1 != 0) if is_short else None))

    return [*map(summary, codes)]


def value_cells(column: Vector, texts: Sequence[str], look: Look) -> Row:
    if not holds_plain_numbers(column):
        return [
            cell("" if lost else text) for text, lost in zip(texts, column.missing(), strict=True)
        ]
    numbers = as_floats(column)
    are_whole = np.isclose(numbers, np.round(numbers), rtol=0, atol=NOTHING)
    pairs = zip(
        np.where(are_whole, np.round(numbers) + 0, numbers).tolist(), are_whole, strict=True
    )
    return [cell(look.figure(number, 0 if is_whole else None)) for number, is_whole in pairs]


def data_lines(
    header: Row | None, body: Sequence[Row], notes: Sequence[str], *, is_summary: bool
) -> list[Line]:
    width = len(header or body[0])
    lines = [Line("double")]
    if header:
        lines += [Line("titles" if is_summary else "plain", header), Line("rule")]
    lines += [Line("plain" if is_summary else "values", row) for row in body]
    return [*lines, Line("rule"), *(Line("note", [cell(label(n), span=width)]) for n in notes)]
