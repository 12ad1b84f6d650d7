"""stringr's functions that need no pattern. NA gives NA."""

import re
from collections.abc import Callable
from functools import reduce
from typing import Literal

import numpy as np
import regex

from formula_repl.errors import RxError
from formula_repl.library.base.text.text_vectors import (
    changed_whole,
    map_text,
    shaped_text,
    sliced,
    text_of,
    trimmed,
)
from formula_repl.library.stringr.patterns import require_recyclable
from formula_repl.printing.layout import display_width
from formula_repl.runtime.builtins.converters import Dots, Numbers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_kind, as_text
from formula_repl.values.core import NULL, Value, Vector, masked, scalar, strings
from formula_repl.values.limits import require_memory
from formula_repl.values.packed import collapsed, in_bulk
from formula_repl.values.texts import character_counts, pasted, with_na_as

_FIRST_LETTER = regex.compile(r"\w")
_WORD = regex.compile(r"\w+(?:['.]\w+)*")
# Python would start a word after a digit or one of these marks, and is trusted only with Latin.
_MISLEADS_PYTHON = re.compile(r"[0-9_'.][A-Za-zÀ-ÿ]|[^\0-\x7fÀ-ÿ]")
_SPACES = " \t\n\v\f\r\x1c\x1d\x1e\x1f\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)


def _along(function: Callable[..., object], *vectors: Vector) -> Vector:
    require_recyclable(*vectors)
    return map_text(function, *vectors)


@builtin("str_length")
def length(context: Context, string: Value) -> Vector:
    """The number of characters in each string.

    > str_length("slope")
    [1] 5
    """
    texts = shaped_text(context, string)
    return masked("integer", character_counts(texts), texts.na, texts.attrs)


@builtin("str_sub")
def substring(
    context: Context, string: Value, start: Numbers | None = None, end: Numbers | None = None
) -> Vector:
    """The characters from `start` to `end`. A negative position counts from the end.

    > str_sub("regression", -4)
    [1] "sion"
    """

    def stretch(first: int, last: int) -> slice:
        return slice(first - 1 if first > 0 else first, (last + 1 or None) if last < 0 else last)

    texts = shaped_text(context, string)
    bounds = [as_kind(bound, "integer") for bound in (start or scalar(1), end or scalar(-1))]
    if all(len(bound) == 1 and bound.na is None for bound in bounds):
        part = stretch(*(bound.data.item() for bound in bounds))
        return sliced(texts, part.start, part.stop)
    return _along(lambda text, first, last: text[stretch(first, last)], texts, *bounds)


@builtin("str_to_lower", "str_to_upper", "str_to_title")
def change_case(context: Context, string: Value) -> Vector:
    """Turn text to lower case, to upper case, or to a capital for each word.

    > str_to_title("low temp")
    [1] "Low Temp"
    """
    change = {"str_to_lower": str.lower, "str_to_upper": str.upper}.get(context.name, _titled)
    return changed_whole(change, shaped_text(context, string))


def _titled(text: str) -> str:
    if not _MISLEADS_PYTHON.search(text):
        return text.title()
    return _WORD.sub(lambda word: word[0].capitalize(), text)


@builtin("str_trim")
def trim(
    context: Context, string: Value, side: Literal["both", "left", "right"] = "both"
) -> Vector:
    """Remove the space around each string.

    > str_trim(" a ")
    [1] "a"
    """
    return trimmed(shaped_text(context, string), side, _SPACES)


@builtin("str_squish")
def squish(context: Context, string: Value) -> Vector:
    """Trim each string, and leave single spaces within it.

    > str_squish(" a   b ")
    [1] "a b"
    """
    return map_text(lambda text: " ".join(text.split()), shaped_text(context, string))


@builtin("str_pad")
def pad(
    context: Context,
    string: Value,
    width: Numbers,
    side: Literal["left", "right", "both"] = "left",
    pad: str = " ",
) -> Vector:
    """Add characters to one side, or both, until each string is `width` wide.

    > str_pad(7, 3, pad = "0")
    [1] "007"
    """
    if len(pad) != 1:
        raise RxError("'pad' must be one character")
    texts, widths = shaped_text(context, string), as_kind(width.bare(), "integer")
    require_memory(widths.data.max(initial=0) * max(len(texts), len(widths)) / 8)

    def padded(text: str, least: int) -> str:
        room = max(least - display_width(text), 0)
        before = {"left": room, "right": 0, "both": room // 2}[side]
        return pad * before + text + pad * (room - before)

    # Each of these characters is one column wide.
    joined = collapsed(texts, "")
    is_single = len(widths) == 1 and widths.na is None
    if side == "both" or not (is_single and joined.isascii() and joined.isprintable()):
        return _along(padded, texts, widths)
    justify, in_arrow = (str.rjust, "utf8_lpad") if side == "left" else (str.ljust, "utf8_rpad")
    found = in_bulk(texts, in_arrow, max(widths.data.item(), 0), pad)
    return found or map_text(justify, texts, widths, scalar(pad))


@builtin("str_c")
def join(context: Context, dots: Dots, sep: str = "", collapse: str | None = None) -> Vector:
    """Like paste0, but NA gives NA.

    > str_c("x", c(1, NA))
    [1] "x1" NA
    """
    texts = [text_of(context, value) for value in dots.values if value is not NULL]
    require_recyclable(*texts)
    joined = strings(())
    if texts and all(map(len, texts)):
        joined = pasted(texts, sep, reduce(np.logical_or, (own.missing() for own in texts)))
    if collapse is None:
        return joined
    return strings([collapsed(joined, collapse) if joined.na is None else None])


@builtin("str_flatten")
def flatten(
    context: Context,
    string: Value,
    collapse: str = "",
    last: str | None = None,
    na_rm: bool = False,
) -> Vector:
    """Join the strings into one. `last` goes between the last two.

    > str_flatten(c("a", "b", "c"), ", ", last = " and ")
    [1] "a, b and c"
    """
    texts = text_of(context, string)
    if texts.na is not None and not na_rm:
        return strings([None])
    parts = texts.data[~texts.missing()].tolist()
    if last is not None and len(parts) > 1:
        parts[-2:] = [last.join(parts[-2:])]
    return scalar(collapse.join(parts))


@builtin("str_to_sentence")
def to_sentence(context: Context, string: Value) -> Vector:
    """Lower case, with a capital at the start.

    > str_to_sentence("LOW TEMP")
    [1] "Low temp"
    """
    return map_text(
        lambda text: _FIRST_LETTER.sub(lambda m: m[0].upper(), text.lower(), 1),
        shaped_text(context, string),
    )


@builtin("str_trunc")
def truncate(
    context: Context,
    string: Value,
    width: int,
    side: Literal["right", "left", "center"] = "right",
    ellipsis: str = "...",
) -> Vector:
    """Shorten the strings that are longer than `width`.

    > str_trunc("regression", 7)
    [1] "regr..."
    """
    if (room := width - len(ellipsis)) < 0:
        raise RxError("`width` is shorter than `ellipsis`")
    before = {"right": room, "left": 0, "center": (room + 1) // 2}[side]

    def shortened(text: str) -> str:
        if len(text) <= width:
            return text
        return text[:before] + ellipsis + text[len(text) - room + before :]

    return map_text(shortened, shaped_text(context, string))


@builtin("str_sub<-")
def set_substring(
    context: Context, string: Value, start: int = 1, end: int = -1, *, value: Vector
) -> Vector:
    """Replace the characters from `start` to `end`.

    > x <- "slope"; str_sub(x, 1, 2) <- "R"; x
    [1] "Rope"
    """

    def replaced(text: str, new: str) -> str:
        first, last = (
            max(place + len(text) + 1, 0) if place < 0 else place for place in (start, end)
        )
        return text[: max(first - 1, 0)] + new + text[max(last, first - 1) :]

    return _along(replaced, shaped_text(context, string), as_text(value))


@builtin("str_replace_na")
def replace_missing(context: Context, string: Value, replacement: str = "NA") -> Vector:
    """Put some text in place of NA.

    > str_replace_na(c("a", NA))
    [1] "a"  "NA"
    """
    return with_na_as(text_of(context, string), replacement)


@builtin("str_flatten_comma")
def flatten_with_commas(
    context: Context, string: Value, last: str | None = None, na_rm: bool = False
) -> Vector:
    """Join the strings with commas. Between only two, `last` loses its comma.

    > str_flatten_comma(c("a", "b"), ", and ")
    [1] "a and b"
    """
    ending = last.removeprefix(",") if last and len(string) == 2 else last
    return flatten(context, string, ", ", ending, na_rm)
