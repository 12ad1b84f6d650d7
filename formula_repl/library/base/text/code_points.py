"""Characters as numbers, and whole numbers written in other bases."""

import re
import sys

from formula_repl.errors import RxError
from formula_repl.library.base.text.text_vectors import map_text, text_of
from formula_repl.runtime.builtins.converters import Numbers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_kind
from formula_repl.values.core import LARGEST_INTEGER, Value, Vector, integers, strings

_LARGEST_BASE = 36
_DIGITS = re.compile(r"\s*[-+]?(0x)?(\w{1,99})", re.ASCII | re.IGNORECASE)
_SURROGATES = range(0xD800, 0xE000)


@builtin("strtoi")
def strtoi(context: Context, x: Value, base: int = 0) -> Vector:
    """Read whole numbers in a base. With none, 0x starts base 16 and 0 starts base 8.

    > strtoi(c("101", "2"), base = 2)
    [1]  5 NA
    """
    if base and not 2 <= base <= _LARGEST_BASE:
        raise RxError(f"'base' must be from 2 to {_LARGEST_BASE}")
    return map_text(lambda text: _whole_number(text, base), text_of(context, x), kind="integer")


def _whole_number(text: str, base: int) -> int | None:
    if "_" in text or not (found := _DIGITS.fullmatch(text)):
        return None
    try:
        number = int(text, base or (16 if found[1] else 8 if found[2][0] == "0" else 10))
    except ValueError:
        return None
    return number if abs(number) <= LARGEST_INTEGER else None


@builtin("utf8ToInt")
def code_points(x: Vector) -> Vector:
    """The Unicode number of each character in a string.

    > utf8ToInt("Hi")
    [1]  72 105
    """
    if x.kind != "character" or len(x) != 1:
        raise RxError("argument should be a character vector of length 1")
    return integers([None] if x.na is not None else map(ord, x.data[0]))


@builtin("intToUtf8")
def from_code_points(x: Numbers, multiple: bool = False) -> Vector:
    """The string that Unicode numbers spell, or with `multiple` a string for each.

    > intToUtf8(c(72, 105))
    [1] "Hi"
    """
    characters = list(map(_character, as_kind(x, "integer").items()))
    if multiple:
        return strings(characters)
    return strings([None if None in characters else "".join(filter(None, characters))])


def _character(number: int | None) -> str | None:
    if number is None or number in _SURROGATES or not 0 <= number <= sys.maxunicode:
        return None
    return chr(number) if number else ""
