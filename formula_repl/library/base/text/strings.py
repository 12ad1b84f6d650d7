"""Measuring, cutting and recasing strings."""

import string
from collections.abc import Callable
from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.base.text import quick
from formula_repl.library.base.text.regex_dialects import compile_pattern
from formula_repl.library.base.text.text_vectors import (
    changed_whole,
    map_text,
    shaped_text,
    sliced,
    text_of,
    trimmed,
)
from formula_repl.printing.layout import Side, clip, display_width, pad, widest
from formula_repl.printing.paragraphs import wrap_paragraphs
from formula_repl.printing.values.calendar import MONTHS
from formula_repl.runtime.builtins.converters import Numbers, Strings
from formula_repl.runtime.builtins.declaration import builtin, constant
from formula_repl.runtime.context import Context
from formula_repl.syntax.literals import escape
from formula_repl.syntax.literals import quote as quoted
from formula_repl.values.coerce import as_floats, as_kind, as_text, text_items
from formula_repl.values.combine import make_unique, recycle
from formula_repl.values.core import FALSE, Value, Vector, logicals, masked, scalar, strings
from formula_repl.values.frame_build import make_name, make_names
from formula_repl.values.limits import require_memory
from formula_repl.values.packed import in_bulk
from formula_repl.values.texts import character_counts, stretches

_WHITESPACE = "[ \t\r\n]"
_SHAPE = ("names", "dim", "dimnames")


@constant("letters")
def lower_case_letters() -> list[str]:
    """The letters a to z."""
    return list(string.ascii_lowercase)


@constant("LETTERS")
def upper_case_letters() -> list[str]:
    """The letters A to Z."""
    return list(string.ascii_uppercase)


@constant("month.name")
def month_names() -> list[str]:
    """January to December."""
    return list(MONTHS)


@constant("month.abb")
def month_abbreviations() -> list[str]:
    """Jan to Dec."""
    return [month[:3] for month in MONTHS]


@builtin("nchar", quick=quick.character_count)
def nchar(
    x: Value, type: Literal["chars", "bytes", "width"] = "chars", *, keepNA: bool | None = None
) -> Vector:
    """The number of characters in each string.

    > nchar(c("slope", ""))
    [1] 5 0
    """
    if x.inherits("factor"):
        raise RxError("'nchar()' requires a character vector", hint="Use as.character() first.")
    texts = as_text(x)
    keeps_na = type != "width" if keepNA is None else keepNA
    if type == "chars":
        sizes = character_counts(texts) + 2 * texts.missing()
    else:
        measure = display_width if type == "width" else lambda text: len(text.encode())
        sizes = np.fromiter(map(measure, text_items(texts)), dtype=np.int64, count=len(texts))
    return masked("integer", sizes, texts.na if keeps_na else None, x.only(*_SHAPE))


@builtin("nzchar")
def nzchar(x: Vector) -> Vector:
    """Does each string hold anything?

    > nzchar(c("a", ""))
    [1]  TRUE FALSE
    """
    texts = as_text(x)
    return logicals(texts.data.astype(bool) | texts.missing()).with_attrs(x.only(*_SHAPE))


def _stretch(text: str, first: int, last: int) -> str:
    return text[max(first - 1, 0) : max(last, 0)]


def _bounds(x: Vector, *bounds: Vector) -> list[Vector]:
    if len(x) and not all(map(len, bounds)):
        raise RxError("invalid substring arguments: a position is empty")
    whole = (as_kind(bound, "integer") for bound in bounds)
    return [b if len(b) == 1 or not len(x) else recycle(b, len(x)) for b in whole]


def _stretches(texts: Vector, first: Vector, last: Vector) -> Vector:
    if len(first) == len(last) == 1 and first.na is last.na is None:
        return sliced(texts, max(first.data.item() - 1, 0), max(last.data.item(), 0))
    if not all(0 < len(bound) <= len(texts) for bound in (first, last)):
        return map_text(_stretch, texts, first, last)
    first, last = recycle(first, len(texts)), recycle(last, len(texts))
    na = texts.missing() | first.missing() | last.missing()
    found = stretches(texts, np.maximum(first.data - 1, 0), np.maximum(last.data, 0), na)
    return found.with_attrs(texts.attrs)


@builtin("substr", quick=quick.substring)
def substr(context: Context, x: Value, start: Numbers, stop: Numbers) -> Vector:
    """The characters from `start` to `stop` of each string.

    > substr("2024-03-15", 1, 4)
    [1] "2024"
    """
    texts = shaped_text(context, x)
    return _stretches(texts, *_bounds(texts, start, stop))


@builtin("substring")
def substring(context: Context, text: Value, first: Numbers, last: Numbers | None = None) -> Vector:
    """Like substr, but `last` may be left out, and one string can give many pieces.

    > substring("abc", 1:3)
    [1] "abc" "bc"  "c"
    """
    bounds = (as_kind(bound, "integer") for bound in (first, last or scalar(1_000_000)))
    return _stretches(shaped_text(context, text), *bounds)


@builtin("substr<-")
def replace_substr(x: Vector, start: Numbers, stop: Numbers, value: Vector) -> Vector:
    """Overwrite the characters from `start` to `stop`.

    > x <- "abcd"; substr(x, 2, 3) <- "XY"; x
    [1] "aXYd"
    """
    if x.kind != "character":
        raise RxError("replacing substrings in a non-character object")

    def overwrite(text: str, first: int, last: int, new: str) -> str:
        new, first = new[: len(_stretch(text, first, last))], max(first, 1)
        return text[: first - 1] + new + text[first - 1 + len(new) :]

    return map_text(overwrite, x, *_bounds(x, start, stop), as_text(value))


def _upper(text: str) -> str:
    """R changes letter for letter, so the German sharp s stays."""
    return "ß".join(map(str.upper, text.split("ß")))


_CASES = {"toupper": _upper, "tolower": str.lower}


@builtin("toupper", "tolower", quick={n: quick.of_one_text(f) for n, f in _CASES.items()})
def change_case(context: Context, x: Value) -> Vector:
    """Turn letters to upper case, or with tolower to lower case.

    > toupper("aic")
    [1] "AIC"
    """
    return changed_whole(_CASES[context.name], shaped_text(context, x))


@builtin("chartr")
def chartr(context: Context, old: str, new: str, x: Value) -> Vector:
    """Swap each character in `old` for the one at the same place in `new`.

    > chartr("a-c", "A-C", "cabin")
    [1] "CABin"
    """
    ranges = compile_pattern("(.)-(.)")
    old, new = (
        ranges.sub(lambda m: "".join(map(chr, range(ord(m[1]), ord(m[2]) + 1))), letters)
        for letters in (old, new)
    )
    if len(old) > len(new):
        raise RxError("'old' is longer than 'new'")
    table = str.maketrans(old, new[: len(old)])
    return changed_whole(lambda text: text.translate(table), shaped_text(context, x))


@builtin("trimws")
def trimws(
    context: Context,
    x: Value,
    which: Literal["both", "left", "right"] = "both",
    whitespace: str = _WHITESPACE,
) -> Vector:
    """Remove the space around each string.

    > trimws("  a b ")
    [1] "a b"
    """
    if whitespace == _WHITESPACE:
        return trimmed(shaped_text(context, x), which, _WHITESPACE[1:-1])
    ends = {"left": f"^(?:{whitespace})+", "right": rf"(?:{whitespace})+\Z"}
    space = compile_pattern(ends.get(which) or "|".join(ends.values()), perl=True)
    return map_text(lambda text: space.sub("", text), shaped_text(context, x))


@builtin("startsWith", quick=quick.starts_with)
def starts_with(x: Vector, prefix: Vector) -> Vector:
    """Does each string begin with this text?

    > startsWith(names(iris), "Sepal")
    [1]  TRUE  TRUE FALSE FALSE FALSE
    """
    return _has_end(str.startswith, "starts_with", x, prefix)


@builtin("endsWith", quick=quick.ends_with)
def ends_with(x: Vector, suffix: Vector) -> Vector:
    """Does each string end with this text?

    > endsWith("data.csv", ".csv")
    [1] TRUE
    """
    return _has_end(str.endswith, "ends_with", x, suffix)


def _has_end(test: Callable[[str, str], bool], in_arrow: str, x: Vector, end: Vector) -> Vector:
    if x.kind != "character" or end.kind != "character":
        raise RxError("non-character object(s)", hint="Use as.character() first.")
    is_single = len(end) == 1 and end.na is None
    found = in_bulk(x.bare(), in_arrow, end.data[0]) if is_single else None
    return found or map_text(test, x.bare(), end.bare(), kind="logical")


@builtin("strrep")
def strrep(context: Context, x: Value, times: Numbers) -> Vector:
    """Repeat each string.

    > strrep("-", 10)
    [1] "----------"
    """
    texts, counts = shaped_text(context, x), as_kind(times, "integer")
    if (counts.data < 0).any():
        raise RxError("invalid 'times' value: it cannot be negative")
    require_memory(int(counts.data.max(initial=0)) * sum(map(len, texts.data)) / 8, "a string")
    return map_text(str.__mul__, texts, counts)


@builtin("strtrim")
def strtrim(context: Context, x: Value, width: Numbers) -> Vector:
    """Cut each string down to a printed width.

    > strtrim("regression", 3)
    [1] "reg"
    """
    if not (as_floats(width) >= 0).all():
        raise RxError("invalid 'width' argument: it cannot be negative or NA")
    texts = shaped_text(context, x)
    return map_text(clip, texts, *_bounds(texts, width))


@builtin("strwrap")
def strwrap(
    context: Context,
    x: Value,
    width: float | None = None,
    indent: int = 0,
    exdent: int = 0,
    prefix: str = "",
    *,
    initial: str | None = None,
) -> list[str]:
    """Break paragraphs into lines shorter than `width`.

    > strwrap("one two three four", 10)
    [1] "one two" "three"   "four"
    """
    width = (0.9 * context.style.width if width is None else width) - display_width(prefix)
    texts = text_items(text_of(context, x))
    lines = [line for text in texts for line in wrap_paragraphs(text, width, indent, exdent)]
    first = prefix if initial is None else initial
    return [(prefix if place else first) + line for place, line in enumerate(lines)]


@builtin("sQuote", "dQuote")
def put_in_quotes(context: Context, x: Value, q: bool | None = None) -> Vector:
    """Put single quotes, or with dQuote double ones, around text. They curl unless q = FALSE.

    > sQuote("x", FALSE)
    [1] "'x'"
    """
    curly, straight = ("‘’", "''") if context.name == "sQuote" else ("“”", '""')
    is_curly = context.style.fancy_quotes if q is None else q
    left, right = tuple(curly if is_curly else straight)
    return strings(left + text + right for text in text_items(text_of(context, x)))


@builtin("encodeString")
def encode_string(
    x: Vector, width: Numbers = FALSE, quote: str = "", *, justify: Side = "left"
) -> Vector:
    """Spell out escapes as print does, with optional quotes and padding.

    > writeLines(encodeString("a\\tb", quote = "'"))
    'a\\tb'
    """
    gap = "NA" if quote else "<NA>"
    texts = [
        gap if text is None else quoted(text, quote) if quote else escape(text)
        for text in as_text(x).items()
    ]
    given = as_kind(width, "integer").items()
    field = given[0] if given and given[0] is not None else widest(texts)
    return strings(pad(text, field, justify) for text in texts).with_attrs(x.only(*_SHAPE))


@builtin("make.names")
def syntactic_names(names: Vector, unique: bool = False) -> list[str]:
    """Turn text into names that need no backticks.

    > make.names(c("low temp", "2nd"))
    [1] "low.temp" "X2nd"
    """
    texts = text_items(names)
    return make_names(texts) if unique else list(map(make_name, texts))


@builtin("make.unique")
def unique_names(names: Strings, sep: str = ".") -> list[str]:
    """Number the repeats of each name.

    > make.unique(c("x", "x", "y"))
    [1] "x"   "x.1" "y"
    """
    return make_unique(names, sep)
