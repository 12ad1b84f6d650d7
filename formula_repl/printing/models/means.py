"""Tables of marginal means and their contrasts, as emmeans prints them."""

from collections.abc import Iterator, Sequence

import numpy as np

from formula_repl.models.inference.effects.means import Means
from formula_repl.numerics.rounding import round_to, zap_small
from formula_repl.printing.layout import Column, Side, grid_lines, pad_all
from formula_repl.printing.style import Style
from formula_repl.printing.values.calendar import readable_texts
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import Floats, Vector, doubles_or_na
from formula_repl.values.frame import Frame, rows_at
from formula_repl.values.grouping import Groups, row_groups

_RATIOS = ("t.ratio", "z.ratio", "F.ratio", "T.square")


def means_lines(
    table: Frame,
    style: Style,
    estimate: str = "",
    by: Sequence[str] = (),
    notes: Sequence[str] = (),
    digits: int | None = None,
) -> Iterator[str]:
    """A block for each group of `by`. Without `digits`, there are as many as the errors warrant."""
    own = style.with_digits(digits or useful_digits(table, estimate))
    cells = {
        name: _cells(name, column, own, style.digits, rounds_errors=digits is None)
        for name, column in table.items()
    }
    if estimate in cells:
        is_lost = table.column(estimate).missing()
        cells[estimate] = [
            "nonEst" if lost else c for c, lost in zip(cells[estimate], is_lost, strict=True)
        ]
    columns, keys = [], []
    for name, column in table.items():
        side: Side = "right" if column.is_numeric and column.kind != "logical" else "left"
        if name in by:
            keys.append([f"{name} = {text.rstrip()}" for text in pad_all(cells[name], side)])
        else:
            header, *padded = pad_all([name, *cells[name]], side)
            columns.append(Column(header, padded))
    groups = row_groups([*map(table.column, by)], table.nrow) if by else Groups.whole(table.nrow)
    for rows in groups.by_appearance().rows():
        if by:
            yield f"{', '.join(texts[rows[0]] for texts in keys)}:"
        part = [Column(header, [texts[row] for row in rows]) for header, texts, _ in columns]
        yield from grid_lines([""] * len(rows), part, style.width)
        yield ""
    yield from (f"{note} " for note in notes)


def grid_outline(grid: Means, style: Style) -> Iterator[str]:
    yield "'emmGrid' object with variables:"
    for name, column in grid.labels.items():
        levels = rows_at(column, grid.cells([name]).first_rows())
        texts = readable_texts(levels)
        if levels.kind == "double" and not levels.classes:
            texts = pad_all(style.with_digits(5).numbers(levels.items()))
        kind = "" if name in grid.fit.predictors else "multivariate response levels: "
        yield f"    {name} = {kind}{', '.join(texts)}"
    if grid.nesting:
        nests = (f"{inner} %in% {'*'.join(outers)}" for inner, outers in grid.nesting.items())
        yield f"Nesting structure:  {', '.join(nests)}"
    if grid.scale:
        yield f"Transformation: “{grid.scale.name}” "
    if (unseen := grid.quantities.unseen) is not None:
        yield f"Some things are non-estimable (null space dim = {unseen.shape[1]})"


def useful_digits(table: Frame, estimate: str) -> int:
    if not {estimate, "SE"} <= {*table.names}:
        return 7
    values, errors = (as_floats(table.column(name)) for name in (estimate, "SE"))
    ratios = np.abs(values[errors > 0]) / errors[errors > 0]
    return int(np.clip(np.round(0.95 + np.log10(np.nanmax(ratios, initial=1))), 3, 7))


def p_value_cells(p_values: Floats) -> list[str]:
    return ["NA" if np.isnan(p) else "<0.0001" if p < 1e-4 else f"{p:.4f}" for p in p_values]


def _cells(name: str, column: Vector, style: Style, most: int, *, rounds_errors: bool) -> list[str]:
    if column.kind != "double" or column.classes:
        return pad_all(readable_texts(column), "right" if column.is_numeric else "left")
    numbers = as_floats(column)
    if name == "p.value":
        return p_value_cells(numbers)
    numbers = zap_small(numbers, most)
    if name in _RATIOS:
        texts = (f"{ratio + 0:.3f}".replace("inf", "Inf") for ratio in round_to(numbers, 3))
        return [text.replace("nan", "NA") for text in texts]
    if name == "df":
        numbers = round_to(numbers, 2)
    if name == "SE" and rounds_errors:
        numbers = np.array([float(f"{error:.3g}") for error in numbers])
    return style.numbers(doubles_or_na(numbers).items())
