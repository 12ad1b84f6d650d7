"""Text with R code in braces."""

import re
import textwrap
from collections.abc import Iterator

from formula_repl.errors import RxError, Source
from formula_repl.runtime.builtins.converters import Dots, Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.parser import parse
from formula_repl.values.coerce import as_text, text_items
from formula_repl.values.core import NULL, Value, Vector, scalar, strings
from formula_repl.values.environment import Environment
from formula_repl.values.texts import pasted, with_na_as

_QUOTED = r"""(["'`])(?:\\.|(?!\1).)*\1"""


def _pieces(template: str, opener: str, closer: str) -> Iterator[tuple[str, bool]]:
    """The stretches of a template, each with whether it is code. A doubled brace is text."""
    left, right = re.escape(opener), re.escape(closer)
    in_text = re.compile(f"{left}{left}|{right}{right}|{left}")
    in_code = re.compile(f"{right}|{left}|{_QUOTED}", re.DOTALL)
    start = 0
    while mark := in_text.search(template, start):
        yield template[start : mark.start()], False
        start = mark.end()
        if mark[0] != opener:
            yield mark[0][: len(mark[0]) // 2], False
            continue
        depth = 1
        for inner in in_code.finditer(template, start):
            depth += {opener: 1, closer: -1}.get(inner[0], 0)
            if not depth:
                break
        else:
            raise RxError(f"a '{opener}' in the template has no '{closer}'")
        yield template[start : inner.start()], True
        start = inner.end()
    yield template[start:], False


def _trimmed(template: str) -> str:
    """Without a blank first and last line, or the indent that the later lines share."""
    first, newline, rest = template.partition("\n")
    if not newline:
        return template
    rest = re.sub(r"(\n|^)[ \t]*\Z", "", textwrap.dedent(rest))
    text = f"{first}\n{rest}" if first.strip() and rest else rest or first.lstrip()
    return text.replace("\\\n", "")


def _glued(texts: list[str | None]) -> Vector:
    return strings(texts).with_class("glue", "character")


@builtin("glue", "stringr::str_glue", snake_case=True)
def glue(
    context: Context,
    dots: Dots,
    _sep: str = "",
    _envir: Environment | None = None,
    _open: str = "{",
    _close: str = "}",
    _na: str = "NA",
    _trim: bool = True,
) -> Vector:
    """Join some text, and replace each piece of code in braces by its value.

    > n <- 3; glue("{n} rows, half is {n / 2}")
    3 rows, half is 1.5
    """
    scope = Environment(_envir or context.env)
    for name, value in dots.named.items():
        scope.set(name, value)
    if not _open or not _close or any(len(part) > 1 for part in dots.unnamed):
        raise RxError("each part of a template, and '.open' and '.close', must be one string")
    template = _sep.join(text for part in dots.unnamed for text in text_items(part))
    parts = [
        _texts(context, text, scope, _na) if is_code else scalar(text)
        for text, is_code in _pieces(_trimmed(template) if _trim else template, _open, _close)
    ]
    count = max(map(len, parts)) if all(map(len, parts)) else 0
    if count and any(len(part) not in (1, count) for part in parts):
        raise RxError(f"the values in a template must have length 1 or {count}")
    return pasted(parts if count else []).with_class("glue", "character")


def _texts(context: Context, code: str, scope: Environment, na: str) -> Vector:
    value: Value = NULL
    for statement in parse(Source(code, "")):
        value = context.evaluate(statement, scope)
    return with_na_as(as_text(context.call("as.character", value)), na)


@builtin("glue_data", "stringr::str_glue_data", snake_case=True)
def glue_data(context: Context, _x: Vector, dots: Dots) -> Value:
    """Like glue, with names found first in a data frame or list.

    > glue_data(head(cars, 1), "{speed} mph")
    4 mph
    """
    scope = Environment(context.env)
    for place, name in enumerate(_x.names or ()):
        scope.set(name, _x.element(place))
    return context.call_with("glue", [*dots, (".envir", scope)])


@builtin("glue_collapse", snake_case=True)
def glue_collapse(x: Vector, sep: str = "", *, last: str = "") -> Vector:
    """Join the elements, with `last` before the final one.

    > glue_collapse(1:3, ", ", last = " and ")
    1, 2 and 3
    """
    texts = as_text(x).items()
    if None in texts:
        return _glued([None])
    is_list = last and len(texts) > 1
    return _glued([sep.join(texts[:-1]) + last + texts[-1] if is_list else sep.join(texts)])


@builtin("print.glue")
def print_glue(context: Context, x: Strings) -> Invisible:
    """Show each string on a line of its own, with no quotes."""
    context.write_lines(x)
    return Invisible(context.value_of("x"))
