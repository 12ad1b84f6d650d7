"""`kable`, which sets a data frame or matrix as a plain table."""

from collections.abc import Sequence
from itertools import cycle
from typing import Literal, TypeAlias

from formula_repl.errors import RxError, advise
from formula_repl.library.base.text.paste import texts_of
from formula_repl.numerics.rounding import round_to
from formula_repl.printing.layout import Column, Side
from formula_repl.printing.tables.html import table_html
from formula_repl.printing.tables.kable import html_source, latex_source, pipe_lines, simple_lines
from formula_repl.printing.tables.table import SIDES, Sheet, Table, holds_plain_numbers
from formula_repl.runtime.builtins.converters import Dots, Doubles, NoEffect, Strings, converter_for
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import NULL, Value, Vector, object_array, scalar
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.limits import require_memory

TableFormat: TypeAlias = Literal["pipe", "markdown", "simple", "pandoc", "html", "latex"]

_SYNONYMS = {"markdown": "pipe", "pandoc": "simple"}


class Kables(Vector):
    """Several tables, to stand side by side."""

    def __init__(self, kables: Sequence["Kable"], caption: str) -> None:
        lines = [f"Table: {caption}", ""] if caption else []
        lines += (line for kable in kables for line in (*text_items(kable), ""))
        attrs = {"format": kables[0].attrs["format"], "class": scalar("knitr_kable")}
        super().__init__("character", object_array(lines[:-1]), None, attrs)
        self.tables, self.caption = [kable.table for kable in kables], caption


class Kable(Vector):
    """The lines of a table, which keep the table itself for a page to show."""

    def __init__(self, lines: Sequence[str], format: str, table: Table) -> None:
        attrs = {"format": scalar(format), "class": scalar("knitr_kable")}
        super().__init__("character", object_array(lines), None, attrs)
        self.table = table


@builtin("kable", "kableExtra::kbl")
def kable(
    context: Context,
    x: Vector,
    format: TableFormat | None = None,
    digits: Doubles | None = None,
    row_names: Vector | None = None,
    col_names: Vector | None = None,
    align: Strings | None = None,
    caption: str | None = None,
    label: Value | None = None,
    format_args: Vector | None = None,
    escape: bool = True,
    *,
    padding: int = 1,
    table_attr: str = "",
    booktabs: bool = False,
    dots: Dots,
) -> Vector:
    """Set a data frame or matrix as a table, with numbers rounded to `digits` decimals.

    > kable(head(trees, 2), digits = 0, align = "lcr")
    |Girth | Height | Volume|
    |:-----|:------:|------:|
    |8     |   70   |     10|
    |9     |   65   |     10|
    """
    for name in dots.named:
        advise(f"{context.name}() skips '{name}', which does not apply to this kind of table")
    if x.kind == "list" and len(x) and not x.classes and not x.dim and all(map(_is_table, x.data)):
        given = {"digits", "row.names", "col.names", "align", "format.args", "escape", "format"}
        shared = {name: context.value_of(name) for name in given if context.code_of(name)}
        return kables([context.call("kable", each, **shared) for each in x.data], caption or "")
    sheet = _sheet(context, x)
    decimals = [context.style.digits] if digits is None or not len(digits) else digits.tolist()
    columns = [
        Column(header, _cell_texts(context, column, places, format_args), side)
        for header, column, places, side in zip(
            sheet.headers or cycle([""]), sheet.columns, cycle(decimals), _sides(sheet, align)
        )
    ]
    if has_labels := _shows_labels(sheet, row_names):
        labels = sheet.labels or [str(number + 1) for number in range(sheet.nrow)]
        columns.insert(0, Column(" ", [label.strip() for label in labels], "left"))
    table = Table(columns, caption or "", bool(sheet.headers), has_labels, allows_html=not escape)
    if context.code_of("col.names") is not None:
        table = _with_headers(table, col_names)
    chosen = format or _default_format(context)
    if (chosen := _SYNONYMS.get(chosen, chosen)) == "html":
        return Kable([html_source(table, table_attr, escaped=escape)], chosen, table)
    if chosen == "latex":
        return Kable([latex_source(table, booktabs=booktabs, escaped=escape)], chosen, table)
    require_memory(padding * len(columns) * (sheet.nrow + 2) / 4, "a table")
    write = pipe_lines if chosen == "pipe" else simple_lines
    return Kable(write(table, padding), chosen, table)


def kables(tables: Sequence[Value], caption: str) -> Kables:
    if not tables or not all(isinstance(table, Kable) for table in tables):
        raise RxError("'x' must be a list of tables from kable()")
    return Kables([table for table in tables if isinstance(table, Kable)], caption)


@builtin("kables")
def side_by_side(x: Vector, format: NoEffect[str | None] = None, caption: str = "") -> Kables:
    """Set a list of tables from `kable` side by side on a page.

    > k <- kables(list(kable(head(cars)), kable(head(women))))
    """
    return kables([*x.data], caption)


@builtin("print.knitr_kable")
def print_kable(context: Context, x: Vector) -> Invisible:
    """Show a table from `kable`."""
    is_source = text_items(x.attrs.get("format", NULL)) in (["html"], ["latex"])
    text = "\n".join([*([] if is_source else ["", ""]), *text_items(x), ""])
    if isinstance(x, Kable):
        context.console.write_table(text, table_html(x.table, context.console.label_html))
    elif isinstance(x, Kables):
        label = context.console.label_html
        tables = "".join(table_html(table, label) for table in x.tables)
        caption = f'<span class="caption">{label(x.caption)}</span>'
        context.console.write_table(text, f'{caption}<div class="side-by-side">{tables}</div>')
    else:
        context.console.write_markdown(text)
    return Invisible(x)


def _is_table(x: Value) -> bool:
    return is_frame(x) or (isinstance(x, Vector) and len(x.dim or ()) == 2)


def _default_format(context: Context) -> str:
    try:
        option = context.option("knitr.table.format")
        return str(converter_for(TableFormat | None)(option, context.env) or "pipe")
    except RxError as error:
        raise RxError(f"the option 'knitr.table.format' {error.message}") from None


def _sheet(context: Context, x: Vector) -> Sheet:
    if len(x.dim or ()) == 2:
        sheet = Sheet.of_matrix(x)
    elif is_frame(x):
        sheet = Sheet.of_frame(Frame.from_value(x))
    elif x.kind == "list":
        hint = "For a fit or a test, use kable(tidy(x))."
        raise RxError("kable() needs a data frame, a matrix or a vector, not a list", hint=hint)
    elif x.inherits("table") and x.dim:
        sheet = Sheet.of_frame(Frame.from_value(context.call("as.data.frame", x)))
    else:
        sheet = Sheet([x.bare() if x.inherits("table") else x], ["x"], x.names)
    if not sheet.columns:
        raise RxError("kable() needs at least one column")
    return sheet


def _cell_texts(
    context: Context, column: Vector, decimals: float, format_args: Vector | None
) -> list[str]:
    shown: Value = column
    if holds_plain_numbers(column):
        rounded = Vector("double", round_to(as_floats(column), decimals), column.na)
        options = as_vector(format_args or NULL)
        named = {name: options.element(place) for place, name in enumerate(options.names or ())}
        shown = context.call("format", rounded, **{"trim": scalar(True)} | named)
    texts = [text.strip() for text in texts_of(context, shown)]
    if (gap := context.option("knitr.kable.NA")) is NULL:
        return texts
    filler = "".join(text_items(gap))
    return [filler if lost else text for text, lost in zip(texts, column.missing(), strict=True)]


def _sides(sheet: Sheet, align: list[str] | None) -> list[Side]:
    if not (letters := "".join(align or ())):
        return ["right" if holds_plain_numbers(column) else "left" for column in sheet.columns]
    if not SIDES.keys() >= set(letters):
        raise RxError('\'align\' must be made of the letters "l", "c" and "r"')
    return [SIDES[letter] for letter, _ in zip(cycle(letters), sheet.columns)]


def _shows_labels(sheet: Sheet, row_names: Vector | None) -> bool:
    if row_names is None or row_names.missing().all():
        return sheet.has_telling_labels
    if not row_names.is_numeric or len(row_names) != 1:
        raise RxError("'row.names' of kable() must be TRUE, FALSE or NA")
    return bool(row_names.data[0])


def _with_headers(table: Table, names: Vector | None) -> Table:
    """NULL takes the header away, and NA keeps it. The row names need no header of their own."""
    if names is not None and len(names) == 1 and names.missing()[0]:
        return table
    count = len(table.columns)
    headers = [""] * count if names is None else text_items(names)
    if table.has_labels and len(headers) == count - 1:
        headers.insert(0, " ")
    if len(headers) != count:
        needed = count - table.has_labels
        raise RxError(f"'col.names' has {len(headers)} names, but there are {needed} columns")
    columns = [c._replace(header=header) for c, header in zip(table.columns, headers, strict=True)]
    return table._replace(columns=columns, has_header=names is not None)
