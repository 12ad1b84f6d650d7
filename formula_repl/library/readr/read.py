"""readr's readers of delimited text."""

from math import inf
from typing import Literal

from formula_repl.errors import RxError
from formula_repl.io.cells import Column, Report, Words
from formula_repl.io.column_types import Typist
from formula_repl.io.delimited.layout import Layout
from formula_repl.io.delimited.reader import DelimitedFile
from formula_repl.io.delimited.records import WHITE_SPACE, Dialect
from formula_repl.io.notation import Notation
from formula_repl.io.spellings import OTHER_MARK
from formula_repl.library.arguments.sources import one_character, opened, selected_columns
from formula_repl.library.readr.columns import collected, collectors_for, locale_settings
from formula_repl.library.utils.sources import used_width
from formula_repl.runtime.builtins.converters import Dots, NoEffect, Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import text_items
from formula_repl.values.core import NULL, TRUE, Value, Vector, strings
from formula_repl.values.environment import Promise
from formula_repl.values.frame import Frame
from formula_repl.values.tibble import as_tibble, repaired

_SEPARATORS = {"read_csv": ",", "read_csv2": ";", "read_tsv": "\t", "read_table": WHITE_SPACE}


@builtin("read_csv", "read_csv2", "read_tsv", "read_table", snake_case=True)
def read_csv(
    context: Context,
    file: Vector,
    col_names: Vector = TRUE,
    col_types: Vector | None = None,
    *,
    col_select: Promise | None = None,
    delim: str | None = None,
    locale: Vector | None = None,
    na: Strings | None = None,
    quote: str = '"',
    comment: str = "",
    trim_ws: bool | None = None,
    skip: int | None = None,
    n_max: float = inf,
    skip_empty_rows: bool | None = None,
    escape_double: NoEffect[bool] = True,
    guess_max: NoEffect[float] = inf,
    name_repair: Literal["unique", "minimal"] = "unique",
    show_col_types: NoEffect[bool] = False,
    progress: NoEffect[bool] = False,
) -> Frame:
    """Read a file, URL or text with a newline in it as a tibble.

    Names stay as written, numbers are doubles, and dates that start with the year are parsed.
    Every row has a say in its column's type and doubled quotes are always understood, so
    `guess_max` and `escape_double` change nothing.

    > read_csv("day,n\\n2024-03-15,2")
    # A tibble: 1 × 2
      day            n
      <date>     <dbl>
    1 2024-03-15     2
    """
    settings = locale_settings(locale)
    separator = one_character(delim, "delim") if delim else _SEPARATORS[context.name]
    layout = Layout(
        Dialect(separator, quote, one_character(comment, "comment"), trim_ws is not False),
        finds_separator=delim is None,
        header=col_names.items() == [True],
        no_header="" if context.code_of("col_names") else "col_names = FALSE",
        skip=skip and max(skip, 0),
        row_limit=row_limit(n_max),
        skips_blank_rows=skip_empty_rows,
        allows_row_names=False,
        notes_padding=False,
        encoding=settings.get("encoding", ""),
    )
    notation = Notation(
        settings.get("decimal_mark", "," if context.name == "read_csv2" else "."),
        mark_is_given="decimal_mark" in settings,
        na_strings=["", "NA"] if na is None else na,
        na_is_given=na is not None,
        expects_thousands=True,
        mark_argument='locale = locale(decimal_mark = "{}")',
        na_argument="na",
    )
    raw, report = opened_or_literal(context, file)
    table = DelimitedFile(raw, layout, report)
    # Unlike read.csv, readr trims what is in quotes too.
    padding = "" if trim_ws is False else " \t"
    written = _written_names(table, col_names, padding)
    names = repaired(written) if name_repair == "unique" else written
    collectors = collectors_for(col_types, names)
    verbatim = {place for place, collector in enumerate(collectors) if collector.type != "guess"}
    columns = table.columns(verbatim | table.places_of_codes(), notation)
    columns = columns[: used_width(written, columns, report)]
    columns = [_trimmed(column, padding) for column in columns]
    typist = Typist(columns, notation, table.dialect.separator, report)
    kept = [e for e in zip(names, columns, collectors, strict=False) if e[2].type != "skip"]
    frame = Frame((name for name, *_ in kept), (collected(typist, *entry) for entry in kept))
    report.publish()
    return selected_columns(context, as_tibble(frame), col_select)


@builtin("read_delim", snake_case=True)
def read_delim(context: Context, file: Vector, delim: str | None = None, *, dots: Dots) -> Value:
    """Like read_csv, with the separator second. If it is not given, it is found from the file.

    > read_delim("a|b\\n1|2", "|")$b
    [1] 2
    """
    return context.call_with("read_csv", [(None, file), ("delim", delim or NULL), *dots])


def row_limit(n_max: float) -> int | None:
    return int(n_max) if 0 <= n_max < 2**53 else None


def opened_or_literal(context: Context, file: Vector) -> tuple[bytes, Report]:
    """Text with a newline in it, or inside I(), is the data itself."""
    texts = text_items(file) if file.kind == "character" else []
    if file.inherits("AsIs") or any("\n" in text for text in texts):
        return opened(context, None, texts)
    return opened(context, file)


def _trimmed(column: Column, padding: str) -> Column:
    if isinstance(column, Words):
        return column.respelt([word.strip(padding) for word in column.distinct])
    return column


def _written_names(table: DelimitedFile, col_names: Vector, padding: str) -> list[str]:
    header = [name.strip(padding) for name in table.header or ()]
    names = header or (text_items(col_names) if col_names.kind == "character" else [])
    return (names + [f"X{n}" for n in range(len(names) + 1, table.width + 1)])[: table.width]


@builtin("locale", snake_case=True)
def locale(
    *,
    decimal_mark: Literal[".", ","] | None = None,
    grouping_mark: Literal[".", ","] | None = None,
    encoding: str | None = None,
) -> Vector:
    """How a file writes its numbers and its letters, for readr's readers.

    > read_csv('x\\n"1,234"', locale = locale(decimal_mark = ","))$x
    [1] 1.234
    """
    if decimal_mark is not None and decimal_mark == grouping_mark:
        raise RxError("'decimal_mark' and 'grouping_mark' must differ")
    mark = decimal_mark or (grouping_mark and OTHER_MARK[grouping_mark])
    given = {k: v for k, v in {"decimal_mark": mark, "encoding": encoding}.items() if v}
    return strings(given.values(), given)
