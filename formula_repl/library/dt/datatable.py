"""`datatable`, which shows a whole data frame: as text in a terminal, as a table on a page."""

from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.printing.layout import Column
from formula_repl.printing.tables.html import table_html
from formula_repl.printing.tables.table import Extras, Table, holds_plain_numbers
from formula_repl.printing.values.frames import column_texts, frame_lines
from formula_repl.runtime.builtins.converters import NoEffect
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.arrays import simple_columns
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Value, Vector
from formula_repl.values.environment import LazyDots, Promise
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.frame_build import matrix_as_frame
from formula_repl.values.record import Record


class DataTable(NamedTuple):
    frame: Frame
    labels: list[str] | None
    caption: str

    def to_value(self) -> Record:
        return Record(self, {"x": {"data": self.frame}}, ["datatables"])


@builtin("datatable")
def datatable(
    data: Vector,
    options: NoEffect[Promise | None] = None,
    *,
    rownames: Vector | None = None,
    colnames: Vector | None = None,
    caption: str = "",
    dots: NoEffect[LazyDots],
) -> DataTable:
    """Show a data frame or matrix. The options for paging, filters and looks are skipped.

    > datatable(head(cars, 2), options = list(pageLength = 5))
      speed dist
    1     4    2
    2     4   10
    """
    if not is_frame(data) and len(data.dim or ()) != 2:
        raise RxError("'data' of datatable() must be a data frame or a matrix")
    frame = simple_columns(Frame.from_value(data) if is_frame(data) else matrix_as_frame(data))
    if colnames is not None:
        frame = frame.with_columns(_headers(frame.names, colnames), frame.columns)
    return DataTable(frame, _labels(frame, rownames), caption)


@builtin("print.datatables")
def print_datatable(context: Context, x: DataTable) -> Invisible:
    """Show a table from `datatable`, as far as the option `max.print` allows."""

    def formatted(column: Vector) -> Value:
        return context.call("format", column)

    frame, style = x.frame, context.style._replace(quote=False, right=True)
    lines = frame_lines(frame, style, formatted, x.labels or [""] * frame.nrow)
    text = "".join(line + "\n" for line in [*[x.caption] * bool(x.caption), *lines])
    shown = min(frame.nrow, max(style.max_print // max(len(frame.columns), 1), 1))
    texts = column_texts(frame.take_rows(np.arange(shown)), style, formatted)
    columns = [
        Column(header, cells, "right" if holds_plain_numbers(column) else "left")
        for (header, cells), column in zip(texts, frame.columns, strict=True)
    ]
    if x.labels:
        columns.insert(0, Column("", x.labels[:shown], "left"))
    cut = f" (the first {shown} of {frame.nrow} rows)" if shown < frame.nrow else ""
    table = Table(columns, (x.caption + cut).strip(), has_labels=bool(x.labels))
    context.console.write_table(
        text, table_html(table._replace(extras=Extras(classes=["rx-datatable"])))
    )
    return Invisible(context.value_of("x"))


def _labels(frame: Frame, rownames: Vector | None) -> list[str] | None:
    if rownames is None or rownames.kind == "logical":
        return text_items(frame.row_labels) if rownames is None or rownames.data.all() else None
    if len(rownames) != frame.nrow:
        raise RxError("'rownames' must be TRUE, FALSE or a name for each row")
    return text_items(rownames)


def _headers(names: list[str], colnames: Vector) -> list[str]:
    """`colnames` has a header for each column, or is like c(new = "old")."""
    given = text_items(colnames)
    if colnames.names and set(given) <= set(names):
        renamed = dict(zip(given, colnames.names, strict=True))
        return [renamed.get(name, name) for name in names]
    if len(given) - len(names) not in (0, 1):
        raise RxError("'colnames' must have a name for each column, or be like c(new = \"old\")")
    return given[len(given) - len(names) :]
