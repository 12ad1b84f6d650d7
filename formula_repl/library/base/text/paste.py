"""Joining values into text, and writing it out."""

from collections.abc import Iterable, Iterator
from itertools import cycle

from formula_repl.errors import RxError
from formula_repl.library.base.text import quick
from formula_repl.library.base.text.text_vectors import text_of
from formula_repl.printing.layout import display_width
from formula_repl.printing.style import Style
from formula_repl.runtime.builtins.converters import Dots, Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_kind, describe, text_items
from formula_repl.values.core import NULL, Value, Vector, scalar
from formula_repl.values.distinct import for_distinct
from formula_repl.values.language import Language
from formula_repl.values.packed import collapsed
from formula_repl.values.texts import pasted, with_na_as


def texts_of(context: Context, value: Value) -> list[str]:
    """A value as strings, by its class's own `as.character` if it has one."""
    return text_items(text_of(context, value))


@builtin("paste", quick=quick.paste)
def paste(
    context: Context,
    dots: Dots,
    sep: str = " ",
    collapse: str | None = None,
    recycle0: bool = False,
) -> Vector:
    """Join the arguments element by element; `collapse` then joins the results into one.

    > paste("x", 1:2, sep = "_", collapse = " + ")
    [1] "x_1 + x_2"
    """
    columns = [with_na_as(text_of(context, value)) for value in dots.values]
    if recycle0 and not all(map(len, columns)):
        columns = []
    if len(columns) == 1:
        joined = columns[0]
    elif len(long := [column for column in columns if len(column) > 1]) == 1:
        # Equal results then share one string, which makes them quick to group and match.
        joined = for_distinct(
            lambda own: pasted([own if column is long[0] else column for column in columns], sep),
            long[0],
        )
    else:
        joined = pasted(columns, sep)
    return joined if collapse is None else scalar(collapsed(joined, collapse))


@builtin("paste0", quick=quick.paste0)
def paste0(
    context: Context, dots: Dots, collapse: str | None = None, recycle0: bool = False
) -> Vector:
    """Like paste, with nothing between the pieces.

    > paste0("x", 1:2)
    [1] "x1" "x2"
    """
    return paste(context, dots, "", collapse, recycle0)


@builtin("cat")
def cat(
    context: Context,
    dots: Dots,
    file: Vector | None = None,
    sep: Strings | None = None,
    fill: Vector | None = None,
    labels: Strings | None = None,
    append: bool = False,
) -> None:
    """Write values as they are, with no quotes and no final newline.

    > cat("n =", 12, "\\n")
    n = 12
    """
    style, separators = context.style, sep or [" "]
    words = list(_all_words(dots.values, style))
    width = 0 if fill is None or not len(fill) else int(as_kind(fill, "integer").data[0])
    width = style.width if width and fill is not None and fill.kind == "logical" else width
    followers = cycle(separators)
    if width > 0:
        text = _filled(words, followers, width, cycle(f"{label} " for label in labels or ()))
    else:
        text = "".join([*(word + next(followers) for word in words[:-1]), *words[-1:]])
        text += "\n" * any("\n" in separator for separator in separators)
    _write(context, text, file, append=append)


@builtin("write")
def write(
    context: Context,
    x: Vector,
    file: Vector,
    ncolumns: int | None = None,
    append: bool = False,
    sep: str = " ",
) -> None:
    """Write values in rows: five numbers or one string to a row. The file "" is the screen.

    > write(1:4, "", ncolumns = 2)
    1 2
    3 4
    """
    words, count = _words(x, context.style), ncolumns or (1 if x.kind == "character" else 5)
    if count < 1:
        raise RxError("'ncolumns' must be at least 1")
    rows = (sep.join(words[start : start + count]) for start in range(0, len(words), count))
    _write(context, "\n".join(rows) + "\n", file, append=append)


def _filled(words: list[str], separators: Iterator[str], width: int, labels: Iterator[str]) -> str:
    """Lines no longer than `width`, counting the separator that ends each."""
    lines = [next(labels, "")]
    for place, word in enumerate(words):
        separator = next(separators)
        if place and display_width(lines[-1] + word + separator) > width:
            lines.append(next(labels, ""))
        lines[-1] += word + separator * (place < len(words) - 1)
    return "\n".join(lines) + "\n"


def _all_words(values: Iterable[Value], style: Style) -> Iterator[str]:
    """An empty argument still takes a separator, unless it is a NULL after the first."""
    for place, value in enumerate(values):
        if value is not NULL or not place:
            yield from _words(value, style) or [""]


def _words(value: Value, style: Style) -> list[str]:
    if value is NULL:
        return []
    if isinstance(value, Language) and value.type_name == "symbol":
        return text_items(value)
    if not isinstance(value, Vector):
        raise RxError(f"cat() cannot write {describe(value)}", hint="Use print().")
    if value.kind == "list":
        if any(len(item) != 1 or item.type_name == "list" for item in value.data):
            raise RxError(f"cat() cannot write {describe(value)}", hint="Use print().")
        return [word for item in value.data for word in _words(item, style)]
    if value.kind == "double":
        return [style.number(item) for item in value.items()]
    return text_items(value.bare())


def _write(context: Context, text: str, file: Vector | None, *, append: bool) -> None:
    if file is None:
        context.write(text)
        return
    # Imported here to keep the start of a small script quick.
    from formula_repl.library.base.system.text_files import write_text

    write_text(context, text, file, append=append)
