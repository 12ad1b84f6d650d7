"""Reading tables from text files."""

from collections.abc import Sequence
from typing import NamedTuple

from formula_repl.errors import RxError, listing, warn
from formula_repl.io.cells import Column, Words
from formula_repl.io.column_types import Typist, plain_column
from formula_repl.io.delimited.layout import Layout
from formula_repl.io.delimited.reader import DelimitedFile
from formula_repl.io.delimited.records import WHITE_SPACE, Dialect
from formula_repl.io.notation import Notation, Numerals
from formula_repl.io.spellings import has_year_last
from formula_repl.library.arguments.sources import one_character, opened
from formula_repl.library.base.frames.frames import with_row_names
from formula_repl.library.utils.sources import used_width
from formula_repl.runtime.builtins.converters import Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_text, as_vector, text_items
from formula_repl.values.core import Kind, Vector, list_of, scalar
from formula_repl.values.factor import text_as_factor
from formula_repl.values.frame import Frame
from formula_repl.values.frame_build import checked_row_names, make_names

_KINDS: dict[str, Kind] = {
    "logical": "logical",
    "integer": "integer",
    "numeric": "double",
    "double": "double",
    **dict.fromkeys(("character", "factor", "Date", "POSIXct"), "character"),
}


class _Defaults(NamedTuple):
    separator: str
    mark: str = "."
    quotes: str = '"'
    comment: str = ""
    header: bool | None = True


_DEFAULTS = {
    "read.csv": _Defaults(","),
    "read.csv2": _Defaults(";", ","),
    "read.delim": _Defaults("\t"),
    "read.delim2": _Defaults("\t", ","),
    "read.table": _Defaults(WHITE_SPACE, quotes="\"'", comment="#", header=None),
}


@builtin("read.csv", "read.csv2", "read.delim", "read.delim2", "read.table")
def read_table(
    context: Context,
    file: Vector | None = None,
    header: bool | None = None,
    sep: str | None = None,
    quote: str | None = None,
    dec: str | None = None,
    *,
    numerals: Numerals | None = None,
    row_names: Vector | None = None,
    col_names: Strings | None = None,
    as_is: Vector | None = None,
    na_strings: Strings | None = None,
    colClasses: Vector | None = None,
    nrows: int = -1,
    skip: int | None = None,
    check_names: bool = True,
    fill: bool | None = None,
    strip_white: bool | None = None,
    blank_lines_skip: bool | None = None,
    comment_char: str | None = None,
    flush: bool = False,
    stringsAsFactors: bool = False,
    fileEncoding: str = "",
    encoding: str = "unknown",
    text: Strings | None = None,
) -> Frame:
    """Read a file, URL or `text` as a data frame.

    Cells are parted by commas for read.csv, semicolons for read.csv2, tabs for read.delim and
    white space for read.table. What no argument settles is worked out from the file, and a
    note says what was assumed.

    > read.csv(text = "x,y\\n1,a\\n2,b")
      x y
    1 1 a
    2 2 b
    """
    usual = _DEFAULTS[context.name]
    if quote is None:
        quote = "" if context.code_of("quote") else usual.quotes
    dialect = Dialect(
        usual.separator if sep is None else one_character(sep, "sep"),
        quote,
        usual.comment if comment_char is None else one_character(comment_char, "comment.char"),
        strips=strip_white is not False,
    )
    layout = Layout(
        dialect,
        finds_separator=sep is None,
        header=usual.header if header is None else header,
        no_header="header = FALSE" if header is None else "",
        skip=skip and max(skip, 0),
        row_limit=nrows if nrows > 0 else None,
        width=len(col_names or ()),
        fills=bool(usual.header or blank_lines_skip is False) if fill is None else fill,
        flushes=flush,
        skips_blank_rows=blank_lines_skip,
        notes_padding=strip_white is None,
        encoding=_encoding(file, fileEncoding, encoding),
    )
    gaps = ["NA"] if na_strings is None else na_strings
    notation = Notation(
        one_character(dec or usual.mark, "dec"),
        mark_is_given=dec is not None,
        # A spelling such as " ?" must still be found once the cells have lost their spaces.
        na_strings=[*gaps, *(gap.strip() for gap in gaps if strip_white is None)],
        na_is_given=na_strings is not None,
        numerals=numerals,
    )
    wanted = None if nrows <= 0 else nrows + (layout.skip or 0) + bool(layout.header)
    raw, report = opened(context, file, text, lines=wanted)
    table = DelimitedFile(raw, layout, report)
    names = _column_names(table, col_names, check_names)
    classes = column_classes(colClasses, names, table.has_row_names)
    frame = _typed_frame(context, table, names, classes, notation)
    kept_as_text = _kept_as_text(as_is, stringsAsFactors, names)
    settled = kept_as_text | {name for name, cls in zip(names, classes, strict=True) if cls}
    frame = frame.with_columns(
        frame.names, (c if name in settled else text_as_factor(c) for name, c in frame.items())
    )
    report.publish()
    if table.has_row_names and context.code_of("row.names") is None:
        row_names = scalar(1)
    return frame if row_names is None else _with_named_rows(frame, row_names)


def _encoding(file: Vector | None, of_file: str, of_text: str) -> str:
    """Text and connections are in UTF-8 already."""
    if file is None or file.inherits("connection"):
        return ""
    return of_file or ("latin1" if of_text == "latin1" else "")


def _column_names(table: DelimitedFile, given: list[str] | None, check: bool) -> list[str]:
    count = table.width - table.has_row_names
    if given is not None and len(given) != count:
        raise RxError(f"'{table.name}' has {count} columns, but 'col.names' has {len(given)}")
    names = given or table.header or [f"V{n}" for n in range(1, count + 1)]
    return ["row.names"] * table.has_row_names + (make_names(names) if check else names)


def column_classes(given: Vector | None, names: list[str], rows_named: bool) -> list[str | None]:
    """The class that is demanded of each column, or None."""
    wanted = [] if given is None else as_text(given).items()
    if unknown := [cls for cls in wanted if cls not in (None, "NULL", *_KINDS)]:
        hint = f"The classes are {listing(_KINDS)} and NULL."
        raise RxError(f"'colClasses' cannot be \"{unknown[0]}\"", hint=hint)
    if given is not None and given.names:
        by_name = dict(zip(given.names, wanted, strict=True))
        if not by_name.keys() <= set(names):
            warn("not all columns named in 'colClasses' exist")
        classes = [by_name.get(name) for name in names]
    else:
        classes = [wanted[place % len(wanted)] if wanted else None for place in range(len(names))]
    return ["character", *classes[1:]] if rows_named else classes


def places_of_words(classes: Sequence[str | None]) -> set[int]:
    """The columns whose class calls for a look at each cell's spelling."""
    return {place for place, cls in enumerate(classes) if cls and _KINDS.get(cls) != "double"}


def _typed_frame(
    context: Context,
    table: DelimitedFile,
    names: list[str],
    classes: Sequence[str | None],
    notation: Notation,
) -> Frame:
    verbatim = places_of_words(classes)
    if notation.numerals in ("warn.loss", "no.loss"):
        verbatim = set(range(len(classes)))
    columns = table.columns(verbatim, notation)
    if table.header is not None and context.code_of("col.names") is None:
        written = names[: table.has_row_names] + table.header
        columns = columns[: used_width(written, columns, table.report)]
    typist = Typist(columns, notation, table.dialect.separator, table.report)
    kept = [entry for entry in zip(names, columns, classes, strict=False) if entry[2] != "NULL"]
    return Frame(
        (name for name, *_ in kept), (typed_column(context, typist, *entry) for entry in kept)
    )


def typed_column(
    context: Context, typist: Typist, name: str, cells: Column, cls: str | None
) -> Vector:
    if cls is None:
        return typist.guessed(name, cells)
    column = typist.demanded(name, cells, _KINDS[cls])
    if cls not in ("Date", "POSIXct"):
        return text_as_factor(column) if cls == "factor" else column
    if doubtful := next(filter(has_year_last, text_items(column)), None):
        raise RxError(
            f"'{typist.report.name}': \"{doubtful}\" in '{name}' does not start with its year",
            hint='Read it as text, then use as.Date(x, format = "%d/%m/%Y") or "%m/%d/%Y".',
        )
    return as_vector(context.call(f"as.{cls}", column))


def _kept_as_text(as_is: Vector | None, as_factors: bool, names: list[str]) -> set[str]:
    """`as.is` picks columns by name, by number or by flags."""
    if as_is is None or not len(as_is):
        return set() if as_factors else set(names)
    picks = as_is.items()
    if as_is.kind == "logical":
        return {name for place, name in enumerate(names) if picks[place % len(picks)]}
    chosen = {name for place, name in enumerate(names, 1) if name in picks or place in picks}
    if len(chosen) < len(picks):
        raise RxError("'as.is' picks a column that does not exist")
    return chosen


def _with_named_rows(frame: Frame, row_names: Vector) -> Frame:
    """With a single row too, one name or number picks the column that holds the names."""
    if len(row_names) != 1 or frame.nrow != 1 or not frame.columns:
        return with_row_names(frame, row_names)
    pick = row_names.items()[0]
    places = (n for n, name in enumerate(frame.names) if pick in (name, n + 1))
    if (place := next(places, None)) is None:
        return with_row_names(frame, row_names)
    names, columns = list(frame.names), list(frame.columns)
    del names[place]
    labels = checked_row_names(columns.pop(place), 1)
    return Frame(names, columns, labels)


@builtin("type.convert")
def type_convert(
    x: Vector, na_strings: Strings | None = None, as_is: bool = True, dec: str = "."
) -> Vector:
    """Turn text into logicals or numbers where every element allows it; a list, by columns.

    > type.convert(c("1", "2", "NA"), as.is = TRUE)
    [1]  1  2 NA
    """
    if x.kind == "list":
        parts = (type_convert(as_vector(part), na_strings, as_is, dec) for part in x.data)
        return list_of(parts).with_attrs(x.attrs)
    # No text holds a NUL, so one can stand for NA.
    gaps = ["\0", *(["NA"] if na_strings is None else na_strings)]
    notation = Notation(one_character(dec or ".", "dec"), na_strings=gaps)
    words = Words.of(text_items(x, na="\0"))
    column = plain_column(words, notation) or notation.text(words)
    column = column if as_is else text_as_factor(column)
    return column.with_attrs({**column.attrs, **x.only("dim", "dimnames")})
