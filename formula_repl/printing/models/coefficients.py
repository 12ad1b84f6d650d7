"""Tables of estimates and tests, with p-values and significance stars."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from formula_repl.numerics.arrays import EPSILON
from formula_repl.numerics.rounding import round_to, zap_small
from formula_repl.printing.layout import Column, grid_lines, pad_all, widest
from formula_repl.printing.style import Style
from formula_repl.printing.values.cells import label_texts
from formula_repl.values.core import Floats, Mask, Vector

LEGEND = "0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1"
_STARS = ((0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, "."))


class Roles(NamedTuple):
    """Which columns of a table hold what, counted from 0. The defaults fit `summary(lm)`."""

    # Estimates and standard errors, which share one format.
    estimates: Sequence[int] = (0, 1)
    statistics: Sequence[int] = (2,)
    # Columns in which rounding noise is shown as zero, such as sums of squares.
    zapped: Sequence[int] = ()
    last_is_p_value: bool = True


def stars(p_value: float) -> str:
    return next((mark for limit, mark in _STARS if p_value <= limit), " ")


def p_value_texts(
    p_values: Sequence[float | None], style: Style, eps: float = EPSILON, na: str = "NA"
) -> list[str]:
    """P-values to `style.digits`, the small ones apart from the rest, and `<2e-16` below `eps`."""
    texts = [na] * len(p_values)
    known = {i: p for i, p in enumerate(p_values) if p is not None and not math.isnan(p)}
    smallest_fixed = 1e-4 if style.digits > 1 else 1e-3
    shown: list[str] = []
    for small in (False, True):
        group = {i: p for i, p in known.items() if p >= eps and (p < smallest_fixed) == small}
        for place, text in zip(group, pad_all(style.numbers([*group.values()])), strict=True):
            texts[place] = text
            shown.append(text)
    # The limit gives up digits, and then its space, to be no wider than its neighbours.
    digits, room = max(1, style.digits - 2), widest(shown)
    if shown and digits + 6 > room:
        digits = max(1, min(digits, room - 7))
    limit = ("<" if digits == 1 and room <= 6 else "< ") + style.with_digits(digits).number(eps)
    return [limit if known.get(place, 1) < eps else text for place, text in enumerate(texts)]


def coefficient_lines(
    table: Vector,
    style: Style,
    roles: Roles = Roles(),  # noqa: B008
    *,
    na: str = "NA",
    legend: bool = True,
    statistic_digits: int | None = None,
    eps: float = EPSILON,
) -> Iterator[str]:
    """A numeric matrix as R's `printCoefmat` shows it."""
    (nrow, ncol), (rows, headers) = table.dim or (0, 0), table.dimnames
    if statistic_digits is None:
        statistic_digits = max(1, min(5, style.digits - 1))
    numbers = table.data.astype(float).reshape(ncol, nrow)
    missing = np.zeros_like(numbers, bool) if table.na is None else table.na.reshape(ncol, nrow)
    count = ncol - roles.last_is_p_value
    texts = _number_columns(numbers[:count], missing[:count], style, roles, statistic_digits)
    p_values = numbers[-1].tolist() if roles.last_is_p_value else []
    if roles.last_is_p_value:
        texts.append(p_value_texts(p_values, style.with_digits(statistic_digits), eps, "NaN"))
    names = label_texts(headers) if headers else [f"[,{j + 1}]" for j in range(ncol)]
    columns = [
        Column(name, [na if gap else text for text, gap in zip(cells, gaps, strict=True)])
        for name, cells, gaps in zip(names, texts, missing, strict=True)
    ]
    starred = style.signif_stars and any(p < 0.1 for p in p_values)
    if starred:
        columns.append(Column("", [stars(p) for p in p_values], "left"))
    labels = label_texts(rows) if rows else pad_all([f"[{i + 1},]" for i in range(nrow)])
    yield from grid_lines(labels, columns, style.width)
    if starred and legend:
        yield from legend_lines(style)


def legend_lines(style: Style) -> list[str]:
    legend = LEGEND if style.fancy_quotes else LEGEND.replace("‘", "'").replace("’", "'")
    if style.width >= len(legend) + 16:
        return ["---", f"Signif. codes:  {legend}"]
    return ["---", "Signif. codes:  ", legend]


def _number_columns(
    numbers: Floats, missing: Mask, style: Style, roles: Roles, statistic_digits: int
) -> list[list[str]]:
    def written(cells: Floats, gaps: Mask) -> list[str]:
        items = [None if gap else cell for cell, gap in zip(cells.tolist(), gaps, strict=True)]
        return pad_all(style.numbers(items))

    numbers = np.array(
        [zap_small(c, style.digits) if j in roles.zapped else c for j, c in enumerate(numbers)]
    )
    texts = list(map(written, numbers, missing))
    if roles.estimates:
        shared = numbers[list(roles.estimates)]
        sizes = np.abs(shared[np.isfinite(shared) & (shared != 0)])
        leading = math.floor(math.log10(sizes.min())) + 1 if len(sizes) else 1
        rounded = round_to(shared.ravel(), max(1, style.digits - leading))
        cells = np.array(written(rounded, missing[list(roles.estimates)].ravel()))
        for place, column in zip(
            roles.estimates, cells.reshape(shared.shape).tolist(), strict=True
        ):
            texts[place] = column
    for place in roles.statistics:
        texts[place] = written(round_to(numbers[place], statistic_digits), missing[place])
    # Nothing that is not zero may look like zero, except a test statistic.
    lost = [
        (j, i)
        for j, column in enumerate(texts)
        for i, text in enumerate(column)
        if j not in roles.statistics and not missing[j, i] and float(text) == 0 != numbers[j, i]
    ]
    finer = style.with_digits(max(1, style.digits - 1)).numbers([numbers[cell] for cell in lost])
    for (j, i), text in zip(lost, pad_all(finer), strict=True):
        texts[j][i] = text
    return texts
