"""readr's writers."""

import re
from functools import partial
from pathlib import Path
from typing import Literal

from formula_repl.errors import RxError
from formula_repl.library.base.system.text_files import write_text
from formula_repl.library.utils.write import flat_frame, spelt_out
from formula_repl.printing.tables.delimited import (
    delimited_lines,
    quoted,
    quoted_cells,
    shortest_cells,
)
from formula_repl.printing.values.calendar import time_texts
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_text, as_vector
from formula_repl.values.core import Vector, scalar, strings
from formula_repl.values.frame import Frame

_COMPRESSORS = {".gz": "gzfile", ".bz2": "bzfile", ".xz": "xzfile"}
_SEPARATORS = {"write_csv": ",", "write_csv2": ";", "write_tsv": "\t", "write_delim": " "}


@builtin("write_csv", "write_csv2", "write_tsv", "write_delim", snake_case=True)
def write_delim(
    context: Context,
    x: Frame,
    file: Vector,
    *,
    delim: str | None = None,
    na: str = "NA",
    append: bool = False,
    col_names: bool | None = None,
    quote: Literal["needed", "all", "none"] | None = None,
    eol: str = "\n",
) -> Invisible:
    """Write a data frame with no row names, quoting only where needed and keeping every digit.

    > write_csv(data.frame(x = 1 / 3, g = "a,b"), stdout())
    x,g
    0.3333333333333333,"a,b"
    """
    name = file.items()[0] if file.kind == "character" and len(file) == 1 else ""
    if name and name.endswith(".zip"):
        raise RxError(f"{context.name}() cannot write a zip archive", hint="Use the ending .gz.")
    if (opener := _COMPRESSORS.get(Path(name or "").suffix)) and not file.inherits("connection"):
        file = as_vector(context.call(opener, name))
    quote = quote or ("none" if context.name == "write_tsv" else "needed")
    separator = delim or _SEPARATORS[context.name]
    needs_quotes = re.compile(re.escape(separator) + '|["\n\r]').search

    def label(text: str) -> str:
        if quote == "all" or (quote == "needed" and needs_quotes(text)):
            return quoted(text)
        return text.replace('"', '""')

    frame = flat_frame(context, x.to_value())
    columns = [_spelt_out(context, column) for column in frame.columns]
    text = partial(quoted_cells, na=na, quote=label, marks=separator + '"\n\r')
    plain = partial(shortest_cells, na=na, mark="," if context.name == "write_csv2" else ".")
    spellers = [text if column.kind == "character" else plain for column in columns]
    has_header = not append if col_names is None else col_names
    header = [separator.join(map(label, frame.names)) + eol] * has_header
    lines = [*header, *delimited_lines(columns, spellers, separator, eol)]
    write_text(context, "".join(lines), file, append=append)
    return Invisible(x)


def _spelt_out(context: Context, column: Vector) -> Vector:
    if not column.inherits("POSIXct"):
        return spelt_out(context, column)
    in_utc = column.with_attr("tzone", scalar("UTC"))
    if not (column.data[~column.missing()] % 1).any():
        return time_texts(in_utc, "%Y-%m-%dT%H:%M:%SZ")
    clock = as_text(context.call("as.character", in_utc)).items()
    return strings(text and _with_time(text).replace(" ", "T") + "Z" for text in clock)


def _with_time(text: str) -> str:
    return text if " " in text else f"{text} 00:00:00"
