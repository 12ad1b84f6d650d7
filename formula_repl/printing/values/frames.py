"""Data frames as lines."""

from collections.abc import Callable, Iterator

import numpy as np

from formula_repl.printing.layout import Column, Side, grid_lines, pad_all, shortened
from formula_repl.printing.style import Style
from formula_repl.printing.values.cells import cell_texts, label_texts
from formula_repl.printing.values.vectors import omission_line, vector_lines
from formula_repl.syntax.literals import quote
from formula_repl.values.coerce import as_text, text_items
from formula_repl.values.core import Value, Vector, strings
from formula_repl.values.frame import Frame, is_frame

_PROTECTED_WIDTH = 12

# Gives the text of a column whose class has its own `format`, such as a date.
FormatClassed = Callable[[Vector], Value]


def frame_lines(
    frame: Frame,
    style: Style,
    format_classed: FormatClassed = as_text,
    row_labels: list[str] | None = None,
) -> Iterator[str]:
    if not frame.columns:
        yield f"data frame with 0 columns and {frame.nrow} row{'s' * (frame.nrow != 1)}"
        return
    if not frame.nrow:
        yield from vector_lines(strings(frame.names), style._replace(quote=False, right=False))
        yield "<0 rows> (or 0-length row.names)"
        return
    shown = min(frame.nrow, max(style.max_print // len(frame.columns), 1))
    top = frame if shown == frame.nrow else frame.take_rows(np.arange(shown))
    side: Side = "right" if style.right else "left"
    columns = [
        Column(
            label_texts(strings([name]))[0],
            [quote(cell) for cell in cells] if style.quote else cells,
            side,
        )
        for name, cells in column_texts(top, style, format_classed)
    ]
    labels = label_texts(top.row_names) if row_labels is None else row_labels[:shown]
    yield from grid_lines(labels, columns, style.width, style.gap)
    if shown < frame.nrow:
        yield omission_line(f"{frame.nrow - shown} rows")


def column_texts(
    frame: Frame, style: Style, format_classed: FormatClassed = as_text
) -> Iterator[tuple[str, list[str]]]:
    """The header and cells of each printed column. A matrix column gives several."""
    style = style._replace(quote=False)
    for name, column in frame.items():
        if is_frame(column):
            parts = list(column_texts(Frame.from_value(column), style, format_classed))
        elif len(dim := column.dim or ()) == 2 and not column.inherits("Surv"):
            cells, headers = _cells(column.bare(), style, format_classed), column.dimnames[1]
            names = text_items(headers) if headers else map(str, range(1, dim[1] + 1))
            parts = [
                (n or f"V{j + 1}", cells[j * dim[0] : (j + 1) * dim[0]])
                for j, n in enumerate(names)
            ]
        else:
            parts = [(name, _cells(column, style, format_classed))]
        for part, cells in parts:
            yield name if len(parts) == 1 else f"{name}.{part}", cells


def _cells(column: Vector, style: Style, format_classed: FormatClassed) -> list[str]:
    if column.inherits("factor"):
        return cell_texts(as_text(column), style)
    if column.kind == "list" and column.inherits("AsIs"):
        texts = (", ".join(text_items(i)) if isinstance(i, Vector) else "?" for i in column.data)
        return [shortened(text, _PROTECTED_WIDTH) for text in texts]
    if column.kind == "list":
        return [_joined(item, style) for item in column.data]
    if set(column.classes) - {"AsIs", "table"}:
        return cell_texts(as_text(format_classed(column)), style)
    cells = cell_texts(column, style._replace(na_print=None) if column.is_numeric else style)
    return pad_all(cells) if column.is_numeric else cells


def _joined(item: Value, style: Style) -> str:
    if isinstance(item, Vector) and item.kind == "double":
        return ", ".join(cell_texts(item, style))
    return ", ".join(text_items(item)) if isinstance(item, Vector) else item.type_name
