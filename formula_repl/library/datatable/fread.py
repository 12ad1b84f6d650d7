"""fread, giving a plain data frame, and fwrite."""

from dataclasses import replace
from math import inf
from typing import Literal

import numpy as np

from formula_repl.errors import RxError, listing, warn
from formula_repl.io.column_types import Typist
from formula_repl.io.delimited.layout import Layout
from formula_repl.io.delimited.reader import DelimitedFile
from formula_repl.io.delimited.records import WHITE_SPACE, Dialect
from formula_repl.io.notation import Notation
from formula_repl.io.spellings import is_number
from formula_repl.library.arguments.sources import one_character, opened
from formula_repl.library.base.frames.frames import with_text_as_factors
from formula_repl.library.readr.read import opened_or_literal, row_limit
from formula_repl.library.utils.read import column_classes, places_of_words, typed_column
from formula_repl.runtime.builtins.converters import NoEffect, Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import Vector, strings
from formula_repl.values.frame import Frame
from formula_repl.values.frame_build import make_names


@builtin("fread")
def fread(
    context: Context,
    input: Vector | None = None,
    *,
    file: Vector | None = None,
    text: Strings | None = None,
    sep: str = "auto",
    dec: str | None = None,
    header: bool | None = None,
    nrows: float = inf,
    skip: int | None = None,
    na_strings: Strings | None = None,
    select: Vector | None = None,
    drop: Vector | None = None,
    colClasses: Vector | None = None,
    col_names: Strings | None = None,
    check_names: bool = False,
    encoding: Literal["unknown", "UTF-8", "Latin-1"] = "unknown",
    quote: str = '"',
    fill: bool = False,
    nThread: NoEffect[int] = 1,
    stringsAsFactors: bool = False,
    data_table: NoEffect[bool] = False,
    showProgress: NoEffect[bool] = False,
) -> Frame:
    """Read a delimited file as a plain data frame, never a data.table. Names stay as written.

    Unless `header` is given, the first row is names if it holds no number.

    > fread("x;y\\n1;a")
      x y
    1 1 a
    """
    raw, report = opened_or_literal(context, input) if input else opened(context, file, text)
    layout = Layout(
        Dialect(_separator(sep), quote),
        finds_separator=sep == "auto",
        finds_spaces=True,
        header=header is not False,
        skip=skip and max(skip, 0),
        row_limit=row_limit(nrows),
        fills=fill,
        notes_padding=False,
        encoding="latin1" if encoding == "Latin-1" else "",
    )
    table = DelimitedFile(raw, layout, report)
    if header is None and any(map(is_number, table.header or ())):
        table = DelimitedFile(raw, replace(layout, header=False), report)
    notation = Notation(
        one_character(dec or ".", "dec"),
        mark_is_given=dec is not None,
        na_strings=["NA"] if na_strings is None else na_strings,
        na_is_given=na_strings is not None,
        has_short_forms=False,
    )
    written = [""] * table.has_row_names + (table.header or [""] * table.width)
    names = [name or f"V{place}" for place, name in enumerate(written, 1)]
    classes = column_classes(_by_column(colClasses, names), names, rows_named=False)
    dropped = _places(drop, names, "drop") if drop else []
    wanted = _places(select, names, "select") if select else range(len(names))
    places = [place for place in wanted if place not in dropped and classes[place] != "NULL"]
    columns = table.columns(places_of_words(classes), notation)
    typist = Typist(columns, notation, table.dialect.separator, report)
    typed = [typed_column(context, typist, names[n], columns[n], classes[n]) for n in places]
    if col_names is not None and len(col_names) != len(places):
        raise RxError(f"'col.names' has {len(col_names)} names for {len(places)} columns")
    names = col_names or [names[place] for place in places]
    frame = Frame(make_names(names) if check_names else names, typed)
    report.publish()
    return with_text_as_factors(frame) if stringsAsFactors else frame


def _separator(sep: str) -> str:
    if sep in ("auto", " "):
        return "," if sep == "auto" else WHITE_SPACE
    return one_character(sep, "sep")


def _places(choice: Vector, names: list[str], argument: str) -> list[int]:
    """Columns by name or by number from 1."""
    if choice.kind == "list" or choice.names:
        raise RxError(f"'{argument}' must be names or numbers", hint="Give types in 'colClasses'.")
    known = {key: place for place, name in enumerate(names) for key in (name, place + 1)}
    if unknown := [key for key in choice.items() if key not in known]:
        warn(f"'{argument}' names columns that the file does not have: {listing(unknown)}")
    return [known[key] for key in choice.items() if key in known]


def _by_column(classes: Vector | None, names: list[str]) -> Vector | None:
    """list(character = c("a", "b")) as c(a = "character", b = "character")."""
    if classes is None or classes.kind != "list":
        return classes
    groups = zip(classes.names or (), map(as_vector, classes.data), strict=False)
    found = {names[n]: cls for cls, picks in groups for n in _places(picks, names, "colClasses")}
    return strings(found.values(), found)


@builtin("fwrite")
def fwrite(
    context: Context,
    x: Frame,
    file: Vector | None = None,
    append: bool = False,
    *,
    sep: str = ",",
    na: str = "",
    col_names: bool | None = None,
    row_names: bool = False,
) -> None:
    """Write a data frame, quoting only where needed and with NA as an empty cell.

    > fwrite(data.frame(x = c(1.5, NA), g = "a"))
    x,g
    1.5,a
    ,a
    """
    if row_names:
        x = Frame(["", *x.names], [x.row_labels, *x.columns])
    rounded = (_to_15_digits(column) for column in x.columns)
    context.call(
        "write_delim",
        x.with_columns(x.names, rounded),
        file or "",
        delim=sep,
        na=na,
        append=append,
        col_names=col_names,
    )


def _to_15_digits(column: Vector) -> Vector:
    if column.kind != "double" or column.attrs:
        return column
    text = "%.15g " * len(column) % tuple(column.data.tolist())
    return Vector("double", np.array(text.split(), dtype=np.float64), column.na)
