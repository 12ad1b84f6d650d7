"""How a tibble prints and is indexed."""

import sys

from formula_repl.errors import RxError, suggestion, warn
from formula_repl.library.base.vectors.indexing import subscripts_of
from formula_repl.printing.values.tibble_cells import CellStyle
from formula_repl.printing.values.tibbles import glimpse_lines, tibble_lines
from formula_repl.runtime.assignment import name_in
from formula_repl.runtime.builtins.converters import NoEffect, converter_for
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import NULL, Value, Vector
from formula_repl.values.environment import LazyDots, Promise
from formula_repl.values.frame import Frame, RowNumbers, is_frame
from formula_repl.values.frame_index import row_positions, select_columns
from formula_repl.values.tibble import regrouped

_MOST_DIGITS = 15


def _setting(context: Context, name: str, default: float) -> float:
    """An option that may be set under either package's name."""
    values = (context.option(f"{package}.{name}") for package in ("pillar", "tibble"))
    given = next((value for value in values if value is not NULL), None)
    return default if given is None else float(converter_for(float)(given, context.env))


def _count(number: float) -> int:
    return int(max(min(number, sys.maxsize), 0))


def _cell_style(context: Context) -> CellStyle:
    digits = min(max(_count(_setting(context, "sigfig", 3)), 1), _MOST_DIGITS)
    return CellStyle(digits, lambda column: context.call("format", column))


@builtin("print.tbl_df")
def print_tibble(
    context: Context,
    x: Frame,
    width: float | None = None,
    *,
    n: float | None = None,
    digits: NoEffect[int | None] = None,
) -> Invisible:
    """Up to 20 rows, or the first 10 of more, unless `n` says. `digits` has no effect, as in R."""
    if n is None or n < 0:
        is_short = x.nrow <= _setting(context, "print_max", 20)
        n = x.nrow if is_short else _setting(context, "print_min", 10)
    line_width = context.style.width
    width = _setting(context, "width", line_width) if width is None else width
    context.write_lines(tibble_lines(x, _count(n), _count(width), line_width, _cell_style(context)))
    return Invisible(x)


@builtin("glimpse", generic=True)
def glimpse(context: Context, x: Value, width: int | None = None) -> Invisible:
    """Show each column of a data frame on a line, with its type and first values.

    > glimpse(head(cars, 3))
    Rows: 3
    Columns: 2
    $ speed <dbl> 4, 4, 7
    $ dist  <dbl> 2, 10, 4
    """
    if is_frame(x):
        style = context.style._replace(width=max(width or context.style.width, 1))
        context.write_lines(glimpse_lines(Frame.from_value(x), style, _cell_style(context)))
    else:
        context.call("str", x)
    return Invisible(x)


@builtin("[.tbl_df")
def select_from_tibble(context: Context, x: Frame, dots: LazyDots, drop: bool = False) -> Value:
    """As for a data frame, but one column stays a tibble and the rows are numbered afresh."""
    *rows, columns = subscripts_of(dots) or [None]
    if len(rows) > 1:
        raise RxError("incorrect number of dimensions", hint="A tibble has rows and columns.")
    if not rows and columns is not None and len(columns.dim or ()) == 2:
        return context.call("[.data.frame", x, columns)
    frame = select_columns(x, columns)
    if rows and rows[0] is not None:
        frame = frame.take_rows(row_positions(frame, rows[0]).positions, renumber=True)
    if drop and rows and len(frame.columns) == 1:
        return frame.columns[0]
    return regrouped(Frame(frame.names, frame.columns, RowNumbers(frame.nrow), x.attrs)).to_value()


@builtin("$.tbl_df")
def tibble_column(x: Vector, name: Promise) -> Value:
    """A column by its full name."""
    wanted = name_in(name.node) or ""
    if (column := x.get(wanted)) is None:
        hint = suggestion(wanted, x.names or ())
        warn(f"Unknown or uninitialised column: `{wanted}`. {hint}".strip())
    return column or NULL
