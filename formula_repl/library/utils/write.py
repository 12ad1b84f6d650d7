"""Writing tables to text files."""

from functools import partial
from typing import Literal

from formula_repl.errors import RxError, warn
from formula_repl.library.base.system.text_files import write_text
from formula_repl.printing.tables.delimited import (
    Speller,
    delimited_lines,
    plain_cells,
    quoted,
    quoted_cells,
)
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_text, as_vector, describe, text_items
from formula_repl.values.core import TRUE, Vector, na_vector, strings
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.frame_build import build_frame, matrix_as_frame
from formula_repl.values.labelled import is_labelled


@builtin("write.table")
def write_table(
    context: Context,
    x: Vector,
    file: Vector | None = None,
    append: bool = False,
    quote: Vector = TRUE,
    sep: str = " ",
    eol: str = "\n",
    na: str = "NA",
    dec: str = ".",
    row_names: Vector = TRUE,
    col_names: Vector = TRUE,
    qmethod: Literal["escape", "double"] = "escape",
    fileEncoding: str = "",
) -> None:
    """Write a data frame or matrix to a file, or to the console. The file is replaced whole.

    > write.table(data.frame(x = 1.5, g = "a"), sep = ";", row.names = FALSE)
    "x";"g"
    1.5;"a"
    """
    frame = flat_frame(context, x)
    enquote = partial(quoted, escape="\\" if qmethod == "escape" else '"')
    label = str if quote.items() == [False] else enquote
    plain = partial(plain_cells, na=na, mark=dec, scipen=context.style.scipen)
    columns, spellers = [], list[Speller]()
    if (labels := _labels(row_names, frame.row_labels, "row.names")) is not None:
        columns.append(labels)
        spellers.append(partial(quoted_cells, na=label("NA"), quote=label))
    for place, column in enumerate(frame.columns, 1):
        is_text = column.kind == "character" or column.inherits("factor")
        is_chosen = quote.kind == "logical" or place in quote.items()
        columns.append(spelt_out(context, column))
        text = partial(quoted_cells, na=na, quote=label if is_text and is_chosen else str)
        spellers.append(text if columns[-1].kind == "character" else plain)
    names = _header(col_names, frame, has_row_names=labels is not None)
    if append and names is not None:
        warn("appending column names to file")
    header = [] if names is None else [sep.join(map(label, names)) + eol]
    lines = [*header, *delimited_lines(columns, spellers, sep, eol)]
    write_text(context, "".join(lines), file, append=append, encoding=fileEncoding)


@builtin("write.csv", "write.csv2")
def write_csv(
    context: Context,
    x: Vector,
    file: Vector | None = None,
    *,
    quote: Vector = TRUE,
    eol: str = "\n",
    na: str = "NA",
    row_names: Vector = TRUE,
    fileEncoding: str = "",
    col_names: Vector | None = None,
    sep: str | None = None,
) -> None:
    """Write with commas, or for write.csv2 with semicolons and decimal commas.

    As in R, `col.names` and `sep` cannot be changed, and trying draws a warning.

    > write.csv(data.frame(x = 1.5, g = "a"))
    "","x","g"
    "1",1.5,"a"
    """
    for fixed in filter(context.code_of, ("col.names", "sep")):
        warn(f"attempt to set '{fixed}' ignored")
    sep, dec = (",", ".") if context.name == "write.csv" else (";", ",")
    header = TRUE if row_names.items() == [False] else na_vector("logical")
    write_table(
        context, x, file, False, quote, sep, eol, na, dec, row_names, header, "double", fileEncoding
    )


def flat_frame(context: Context, x: Vector) -> Frame:
    """Anything as a data frame whose columns are plain vectors."""
    if x.kind == "list" and x.classes and not is_frame(x) and "call" in (x.names or ()):
        raise RxError(f"{describe(x)} is not a table", hint="For its coefficients, use tidy(fit).")
    if len(x.dim or ()) == 2 and not is_frame(x):
        frame = matrix_as_frame(x.without("class"))
        # Unlike a data frame's, a matrix's row names may repeat.
        return Frame(frame.names, frame.columns, x.dimnames[0] or frame.row_names)
    frame = Frame.from_value(x if is_frame(x) else _as_frame(context, x))
    if any(column.dim or is_frame(column) for column in frame.columns):
        flat = build_frame((name, name, column) for name, column in frame.items())
        frame = frame.with_columns(flat.names, flat.columns)
    if lists := [name for name, column in frame.items() if column.kind == "list"]:
        raise RxError(f"the column '{lists[0]}' is a list, which cannot be written as text")
    return frame


def _as_frame(context: Context, x: Vector) -> Vector:
    name = None if x.kind == "list" or x.dim else "x"
    return as_vector(context.call_with("data.frame", [(name, x)]))


def spelt_out(context: Context, column: Vector) -> Vector:
    """Factors, dates and the like as text; plain vectors as they are."""
    if set(column.classes) <= {"AsIs", "difftime"} or is_labelled(column):
        return column.bare()
    return as_text(context.call("as.character", column))


def _labels(choice: Vector, own: Vector, argument: str) -> Vector | None:
    """TRUE gives the table's own labels, FALSE none, and anything else is the labels."""
    if choice.kind == "logical" and len(choice) == 1:
        return None if choice.items() == [False] else own
    if len(choice) != len(own):
        raise RxError(f"'{argument}' must be TRUE, FALSE or {len(own)} names")
    return as_text(choice)


def _header(choice: Vector, frame: Frame, *, has_row_names: bool) -> list[str] | None:
    """NA asks for a blank name above the row names."""
    names = _labels(choice, strings(frame.names), "col.names")
    has_corner = choice.kind == "logical" and choice.items() == [None]
    if has_corner and not has_row_names:
        raise RxError("'col.names = NA' makes no sense when 'row.names = FALSE'")
    return None if names is None else [""] * has_corner + text_items(names)
