"""`pander`, which writes any value as Markdown: prose, a list or a table."""

from collections.abc import Callable, Mapping
from html import escape

from formula_repl.errors import RxError, advise
from formula_repl.library.pander import results
from formula_repl.library.pander.settings import Settings
from formula_repl.library.pander.tables import Block, cell_texts, table_block
from formula_repl.printing.tables.table import Sheet
from formula_repl.printing.values.flat_tables import flat_columns
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse
from formula_repl.values.coerce import as_text, as_vector, describe, text_items
from formula_repl.values.core import NULL, Value, Vector, scalar, strings
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.language import is_formula
from formula_repl.values.times import is_moment

_RESULTS: Mapping[str, Callable[[Settings, Value], list[Block]]] = {
    "lm": results.fit_blocks,
    "summary.lm": results.summary_blocks,
    "summary.glm": results.summary_blocks,
    "anova": results.anova_blocks,
    "aov": results.aov_blocks,
    "summary.aov": results.aov_blocks,
    "htest": results.htest_blocks,
}
_TABULAR_CLASSES = {"table", "summaryDefault", "matrix"}


@builtin("pander", generic=True)
def pander(context: Context, x: Value, caption: Vector | None = None, *, dots: Dots) -> None:
    """Write a value as Markdown, which a report shows as prose or as a table.

    Fits, their summaries, analyses of variance, tests, data frames, matrices and named vectors
    become tables. A table takes `digits`, `round`, `big.mark`, `missing`, `style`, `justify`,
    `split.table`, `split.cells`, `row.names`, `col.names` and the `emphasize.` arguments.

    > pander(c(1.5, 2, 10 / 3)); cat("\\n")
    _1.5_, _2_ and _3.333_
    """
    _write(context, _blocks(_settings(context, caption, dots), x))


@builtin("pandoc.table")
def pandoc_table(context: Context, t: Vector, caption: Vector | None = None, *, dots: Dots) -> None:
    """Write a data frame, matrix or vector as a Markdown table, with the arguments of `pander`.

    > pandoc.table(c(low = 1, high = 2), style = "rmarkdown")
    | low | high |
    |:---:|:----:|
    |  1  |  2   |
    """
    _write(context, [table_block(_settings(context, caption, dots), _sheet(t))])


def _settings(context: Context, caption: Vector | None, dots: Dots) -> Settings:
    return Settings.of(context, None if caption is None else " ".join(text_items(caption)), dots)


def _write(context: Context, blocks: list[Block]) -> None:
    for text, html in blocks:
        if html is not None:
            context.console.write_table(text, html)
        elif text:
            context.console.write_markdown(text)


def _blocks(settings: Settings, x: Value) -> list[Block]:
    if method := next((_RESULTS[name] for name in x.classes if name in _RESULTS), None):
        return method(settings, x)
    if not isinstance(x, Vector):
        return [] if x is NULL else [_code_block(settings, x)]
    if x.inherits("ftable") or (x.inherits("table") and len(x.dim or ()) > 2):
        return [table_block(settings, _flat_sheet(settings.context, x))]
    if is_frame(x) or _TABULAR_CLASSES & {*x.classes} or (len(x.dim or ()) > 1 and not x.classes):
        return [table_block(settings, _sheet(x))]
    if not len(x):
        return []
    if x.kind == "list" or (x.classes and not (x.inherits("factor") or is_moment(x))):
        return [_list_block(settings, x)]
    return [_vector_block(settings, x)]


def _sheet(x: Vector) -> Sheet:
    if is_frame(x):
        return Sheet.of_frame(Frame.from_value(x))
    if len(x.dim or ()) > 2:
        hint = "Use as.data.frame() on it, or choose one layer."
        raise RxError("pander cannot show an array of more than two dimensions", hint=hint)
    return Sheet.of_matrix(x) if len(x.dim or ()) == 2 else Sheet.of_row(x)


def _flat_sheet(context: Context, x: Vector) -> Sheet:
    is_flat = len(x.dim or ()) == 2 and {"row.vars", "col.vars"} <= x.attrs.keys()
    columns = flat_columns(x if is_flat else as_vector(context.call("ftable", x)), context.style)
    return Sheet([strings(map(str.strip, column.cells)) for column in columns], None)


def _code_block(settings: Settings, x: Value) -> Block:
    if x.type_name not in ("language", "symbol"):
        raise RxError(f"pander cannot show {describe(x)}")
    code = deparse(x.to_syntax())
    if not is_formula(x):
        return Block(f"`{code}`")
    prefix = settings.text("formula.caption.prefix")
    return Block(f"{code}\n\n{prefix}{settings.caption}\n\n" if settings.caption else code)


def _vector_block(settings: Settings, x: Vector) -> Block:
    for name in sorted(settings.arguments.keys() & {"digits", "round"}):
        advise(
            f"pander() does not apply '{name}' to a plain vector: use panderOptions() or round()"
        )
    mark, settings = settings.text("p.wrap"), settings.options_only()
    if is_moment(x):
        x = as_text(settings.context.call("format", x, settings.text("date")))
    if x.name_vector is not None:
        return table_block(settings, Sheet.of_row(as_text(x) if x.inherits("factor") else x))
    if x.kind == "character" and len(x) == 1:
        return Block(text_items(x)[0])
    (texts,) = cell_texts(settings._replace(arguments={"big.mark": scalar("")}), [x])
    *earlier, last = (mark + text + mark for text in texts)
    start = settings.text("p.sep").join(earlier) + settings.text("p.copula") if earlier else ""
    return Block(start + last)


def _list_block(settings: Settings, x: Vector) -> Block:
    lines, html = _bullets(settings, x)
    return Block("\n".join(["", "", *lines, "", "<!-- end of list -->", "", "", ""]), html)


def _bullets(settings: Settings, x: Vector) -> tuple[list[str], str]:
    """The lines of a bulleted list, and its HTML."""
    lines, items = [], []
    for place, name in enumerate(x.names or [""] * len(x)):
        (first, *rest), html = _item(settings, x.element(place))
        lines.append(" ".join(["  *", *[f"**{name}**:"] * bool(name), first]).rstrip())
        lines += (f"    {line}".rstrip() for line in rest)
        items.append(f"<li>{f'<strong>{escape(name)}</strong>: ' if name else ''}{html}</li>")
    return lines, "\n".join(["<ul>", *items, "</ul>"])


def _item(settings: Settings, x: Value) -> tuple[list[str], str]:
    """What follows a bullet on its own line and below it, and the same as HTML."""
    is_result = is_frame(x) or _RESULTS.keys() & {*x.classes}
    if isinstance(x, Vector) and x.kind == "list" and len(x) and not is_result:
        lines, html = _bullets(settings, x)
        return ["", "", *lines, ""], html
    blocks = _blocks(settings.options_only(), x)
    text = "".join(block.text for block in blocks)
    if all(block.html is None for block in blocks):
        unmarked = settings._replace(arguments={"p.wrap": scalar("")})
        first, *rest = text.split("\n")
        lines = ["    " * bool(rest) + first, *rest]
        return lines, escape("".join(block.text for block in _blocks(unmarked, x)))
    html = "\n".join(block.html or escape(block.text) for block in blocks)
    return ["", *text.removesuffix("\n").split("\n")], html
