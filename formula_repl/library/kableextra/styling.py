"""kableExtra's looks: of a whole table, of its rows and columns, and of single cells."""

import re
from collections.abc import Iterator
from html import escape as escaped
from itertools import cycle, product

from formula_repl.errors import RxError
from formula_repl.library.kableextra.changes import places, styled, table_in, with_extras
from formula_repl.runtime.builtins.converters import Dots, Integers, NoEffect, Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Value, strings
from formula_repl.values.environment import LazyDots

_SWITCHES = {
    "bold": "font-weight:bold;",
    "italic": "font-style:italic;",
    "monospace": "font-family:monospace;",
    "underline": "text-decoration:underline;",
    "strikeout": "text-decoration:line-through;",
    "border_left": "border-left:1px solid;",
    "border_right": "border-right:1px solid;",
    "hline_after": "border-bottom:1px solid;",
}
_SETTINGS = {
    "color": "color:{};",
    "background": "background-color:{};",
    "width": "width:{};",
    "font_size": "font-size:{}px;",
}
# A colour or a length, which may come from data, and so must not be able to fetch anything.
_PLAIN_VALUE = re.compile(r"[#\w.%]+|rgba?\([\d ,.]+\)")


@builtin(
    "kable_styling",
    "kable_classic",
    "kable_classic_2",
    "kable_minimal",
    "kable_material",
    "kable_material_dark",
    "kable_paper",
    "scroll_box",
    "landscape",
    snake_case=True,
)
def kable_styling(
    context: Context,
    kable_input: Value,
    bootstrap_options: Strings | None = None,
    *,
    lightable_options: Strings | None = None,
    full_width: bool | None = None,
    position: str = "center",
    dots: NoEffect[LazyDots],
) -> Value:
    """Make a table "striped" or "bordered", widen it, or set it to one side.

    The themes all give a page's own look, and a wide table always scrolls.

    > grepl("striped", kable_styling(kable(1), "striped", full_width = FALSE))
    [1] TRUE
    """
    asked = {
        *(bootstrap_options or ()),
        *(lightable_options or ()),
        position.removeprefix("float_"),
    }
    classes = sorted(asked & {"striped", "bordered", "left", "right"})
    if full_width:
        classes.append("wide")
    extras = table_in(context, kable_input).extras
    return with_extras(context, kable_input, extras._replace(classes=[*extras.classes, *classes]))


@builtin("row_spec", snake_case=True)
def row_spec(context: Context, kable_input: Value, row: Integers, dots: Dots) -> Value:
    """Give rows `bold`, `italic`, `color`, `background` and the like. Row 0 is the header.

    > grepl("font-weight:bold", row_spec(kable(1:2), 2, bold = TRUE))
    [1] TRUE
    """
    table = table_in(context, kable_input)
    rows = places(row, len(table.columns[0].cells), "row", least=0)
    style = next(_styles(dots))
    cells = product(rows, range(len(table.columns)))
    return with_extras(context, kable_input, styled(table.extras, ((at, style) for at in cells)))


@builtin("column_spec", snake_case=True)
def column_spec(
    context: Context, kable_input: Value, column: Integers, width: str | None = None, *, dots: Dots
) -> Value:
    """Give columns a `width`, or the looks of `row_spec`, which may differ from row to row.

    > grepl("color:red", column_spec(kable(1:2), 1, color = c("red", "blue")))
    [1] TRUE
    """
    table = table_in(context, kable_input)
    columns = places(column, len(table.columns), "column")
    rows = zip(range(len(table.columns[0].cells)), _styles(dots), strict=False)
    wide = _css("width", width or "")
    styles = (((row, place), style + wide) for row, style in rows for place in columns)
    return with_extras(context, kable_input, styled(table.extras, styles))


@builtin("cell_spec", snake_case=True)
def cell_spec(
    context: Context,
    x: Value,
    format: NoEffect[str | None] = None,
    *,
    escape: bool = True,
    dots: Dots,
) -> Value:
    """Cells as HTML with the looks of `row_spec`, for a table with `escape = FALSE`.

    > cat(cell_spec(1, bold = TRUE), "\\n")
    <span style="font-weight:bold;">1</span>
    """
    texts = text_items(context.call("as.character", x))
    return strings(
        f'<span style="{style}">{escaped(text) if escape else text}</span>'
        for text, style in zip(texts, _styles(dots), strict=False)
    )


@builtin("text_spec", snake_case=True)
def text_spec(
    context: Context, x: Value, format: NoEffect[str | None] = None, *, dots: Dots
) -> Value:
    """Like `cell_spec`, for inline code.

    > cat(text_spec("low", color = "red"), "\\n")
    <span style="color:red;">low</span>
    """
    return context.call("asis_output", context.call("cell_spec", x, **dots.named))


def _styles(dots: Dots) -> Iterator[str]:
    """The CSS for one cell after another, with each argument recycled."""
    each = [
        cycle([_css(name, text) for text in text_items(value, na="")] or [""])
        for name, value in dots.named.items()
        if name in _SWITCHES or name in _SETTINGS
    ]
    while True:
        yield "".join(map(next, each))


def _css(name: str, text: str) -> str:
    if not text or name in _SWITCHES:
        return "" if text in ("", "FALSE") else _SWITCHES[name]
    if not _PLAIN_VALUE.fullmatch(text):
        raise RxError(f"'{name}' must be a colour or a size, not '{text}'")
    return _SETTINGS[name].format(text)
