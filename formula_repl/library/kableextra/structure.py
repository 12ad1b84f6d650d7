"""kableExtra's additions to a table: upper headers, groups of rows and footnotes."""

from collections.abc import Iterator
from itertools import count, cycle
from string import ascii_lowercase
from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.kableextra.changes import places, styled, table_in, with_extras
from formula_repl.printing.tables.table import Extras, Span
from formula_repl.runtime.builtins.converters import Integers, NoEffect, Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_vector, text_items
from formula_repl.values.core import Value, Vector
from formula_repl.values.environment import LazyDots
from formula_repl.values.frame import is_frame

_SYMBOLS = "*†‡§¶"
_INDENT = "padding-left:2em;"


@builtin("add_header_above", snake_case=True)
def add_header_above(
    context: Context, kable_input: Value, header: Vector, *, dots: NoEffect[LazyDots]
) -> Value:
    """Put titles over the columns. `header` gives the number of columns under each.

    > k <- add_header_above(kable(head(trees, 2)), c(" ", Size = 2))
    > grepl('colspan="2">Size<', k)
    [1] TRUE
    """
    table, spans = table_in(context, kable_input), [*_spans(header)]
    if (total := sum(span.length for span in spans)) != len(table.columns):
        raise RxError(f"the new header spans {total} columns, but there are {len(table.columns)}")
    headers = [spans, *table.extras.upper_headers]
    return with_extras(context, kable_input, table.extras._replace(upper_headers=headers))


@builtin("pack_rows", "group_rows", snake_case=True)
def pack_rows(
    context: Context,
    kable_input: Value,
    group_label: str = "",
    start_row: int | None = None,
    end_row: int | None = None,
    index: Vector | None = None,
    *,
    indent: bool = True,
    dots: NoEffect[LazyDots],
) -> Value:
    """Put a title above some rows. Or `index` gives the number of rows under each title.

    > grepl(">Small<", pack_rows(kable(head(trees, 3)), "Small", 1, 2))
    [1] TRUE
    """
    table = table_in(context, kable_input)
    if index is not None:
        groups = [span for span in _spans(index) if span.title.strip() and span.length]
    elif start_row is None or end_row is None or end_row < start_row:
        raise RxError(f"{context.name}() needs 'index', or a 'start_row' and a later 'end_row'")
    else:
        groups = [Span(group_label, start_row - 1, end_row - start_row + 1)]
    ends = np.array([end for group in groups for end in (group.first + 1, sum(group[1:]))])
    places(ends, len(table.columns[0].cells), "row")
    extras = table.extras._replace(groups=[*table.extras.groups, *groups])
    rows = [row for group in groups for row in range(group.first, group.first + group.length)]
    return with_extras(context, kable_input, _indented(extras, rows) if indent else extras)


@builtin("add_indent", snake_case=True)
def add_indent(
    context: Context, kable_input: Value, positions: Integers, *, dots: NoEffect[LazyDots]
) -> Value:
    """Indent the first cell of some rows.

    > grepl("padding-left", add_indent(kable(head(trees, 3)), 2))
    [1] TRUE
    """
    table = table_in(context, kable_input)
    rows = places(positions, len(table.columns[0].cells), "row")
    return with_extras(context, kable_input, _indented(table.extras, rows))


@builtin("collapse_rows", snake_case=True)
def collapse_rows(
    context: Context,
    kable_input: Value,
    columns: Integers | None = None,
    *,
    dots: NoEffect[LazyDots],
) -> Value:
    """Show a value once where it repeats down a column.

    > k <- collapse_rows(kable(head(cars, 2)), 1)
    """
    table = table_in(context, kable_input)
    width = len(table.columns)
    chosen = range(width) if columns is None else places(columns, width, "column")
    return with_extras(context, kable_input, table.extras._replace(collapsed=chosen))


@builtin("footnote", snake_case=True)
def footnote(
    context: Context,
    kable_input: Value,
    general: Strings | None = None,
    number: Strings | None = None,
    alphabet: Strings | None = None,
    symbol: Strings | None = None,
    footnote_order: Strings | None = None,
    *,
    general_title: str = "Note: ",
    number_title: str = "",
    alphabet_title: str = "",
    symbol_title: str = "",
    dots: NoEffect[LazyDots],
) -> Value:
    """Put notes under a table: plain ones, or those marked with numbers, letters or symbols.

    > grepl("In feet", footnote(kable(head(trees, 2)), general = "In feet"))
    [1] TRUE
    """
    kinds = {
        "general": (general_title, general),
        "number": (number_title, number),
        "alphabet": (alphabet_title, alphabet),
        "symbol": (symbol_title, symbol),
    }
    extras = table_in(context, kable_input).extras
    notes = [*extras.notes]
    for kind in dict.fromkeys([*(name for name in footnote_order or () if name in kinds), *kinds]):
        title, texts = kinds[kind]
        if texts and title:
            notes.append((title, ""))
        notes += zip(_marks(kind), texts or (), strict=False)
    return with_extras(context, kable_input, extras._replace(notes=notes))


@builtin("add_footnote", snake_case=True)
def add_footnote(
    context: Context,
    input: Value,
    label: Strings,
    notation: Literal["alphabet", "number", "symbol", "none"] = "alphabet",
    *,
    dots: NoEffect[LazyDots],
) -> Value:
    """Put notes under a table, marked in one way.

    > grepl("<sup>a</sup> In feet", add_footnote(kable(head(trees, 2)), "In feet"))
    [1] TRUE
    """
    extras = table_in(context, input).extras
    notes = [*extras.notes, *zip(_marks(notation), label, strict=False)]
    return with_extras(context, input, extras._replace(notes=notes))


@builtin("footnote_marker_number", "footnote_marker_alphabet", "footnote_marker_symbol")
def footnote_marker(context: Context, x: int, format: NoEffect[str | None] = None) -> str:
    """The raised mark of a footnote, for a cell of a table with `escape = FALSE`.

    > footnote_marker_symbol(2)
    [1] "<sup>†</sup>"
    """
    if not 1 <= x <= len(ascii_lowercase):
        raise RxError(f"'x' must be from 1 to {len(ascii_lowercase)}")
    marks = _marks(context.name.rpartition("_")[2])
    return f"<sup>{[next(marks) for _ in range(x)][-1]}</sup>"


def _marks(kind: str) -> Iterator[str]:
    if kind == "number":
        return map(str, count(1))
    if kind == "symbol":
        return (symbol * times for times in count(1) for symbol in _SYMBOLS)
    return cycle(ascii_lowercase if kind == "alphabet" else [""])


def _spans(given: Vector) -> Iterator[Span]:
    """From c(" ", A = 2), in which a title with no number spans one; or a frame of the two."""
    if is_frame(given) and len(given) == 2:
        titles, lengths = (text_items(as_vector(column)) for column in given.data)
    else:
        titles, lengths = given.names or [""] * len(given), text_items(given)
    first = 0
    for title, length in zip(titles, lengths, strict=True):
        if not (title or given.is_numeric):
            title, length = length, "1"
        if not length.isdecimal():
            raise RxError(f"the title '{title}' must span a whole number, not {length}")
        yield Span(title, first, int(length))
        first += int(length)


def _indented(extras: Extras, rows: list[int]) -> Extras:
    return styled(extras, (((row, 0), _INDENT) for row in rows))
