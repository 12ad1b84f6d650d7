"""fread, giving a plain data frame."""

from dataclasses import replace
from math import inf

from formula_repl.io.column_types import Typist
from formula_repl.io.delimited.reader import DelimitedFile, Layout
from formula_repl.io.delimited.records import Dialect
from formula_repl.io.notation import Notation
from formula_repl.io.spellings import is_number
from formula_repl.library.arguments.sources import one_character, opened
from formula_repl.library.base.frames.frames import with_text_as_factors
from formula_repl.library.readr.read import opened_or_literal, row_limit
from formula_repl.runtime.builtins.converters import NoEffect, Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import Vector
from formula_repl.values.frame import Frame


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
    fill: bool = False,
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
        Dialect("," if sep == "auto" else one_character(sep, "sep")),
        finds_separator=sep == "auto",
        header=header is not False,
        skip=skip and max(skip, 0),
        row_limit=row_limit(nrows),
        fills=fill,
        notes_padding=False,
    )
    table = DelimitedFile(raw, layout, report)
    if header is None and any(map(is_number, table.header or ())):
        table = DelimitedFile(raw, replace(layout, header=False), report)
    notation = Notation(
        one_character(dec or ".", "dec"),
        mark_is_given=dec is not None,
        na_strings=["NA"] if na_strings is None else na_strings,
        na_is_given=na_strings is not None,
    )
    written = [""] * table.has_row_names + (table.header or [""] * table.width)
    names = [name or f"V{place}" for place, name in enumerate(written, 1)]
    columns = table.columns((), notation)
    typist = Typist(columns, notation, table.dialect.separator, report)
    frame = Frame(names, map(typist.guessed, names, columns))
    report.publish()
    return with_text_as_factors(frame) if stringsAsFactors else frame
