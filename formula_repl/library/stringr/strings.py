"""The commonest of stringr's functions. Patterns follow Perl's dialect, and NA gives NA."""

from collections.abc import Callable
from typing import Literal

import numpy as np
import regex

from formula_repl.errors import RxError
from formula_repl.library.base.text.regex_dialects import Pattern, compile_pattern, replacer
from formula_repl.library.base.text.text_vectors import map_text, shaped_text, text_of
from formula_repl.printing.layout import display_width
from formula_repl.runtime.builtins.converters import Dots, Numbers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_kind, as_text
from formula_repl.values.core import NULL, Kind, Value, Vector, list_of, masked, scalar, strings
from formula_repl.values.extract import elements_at
from formula_repl.values.limits import require_memory
from formula_repl.values.matrix import shaped

_WORD = regex.compile(r"\w+(?:['.]\w+)*")


@builtin("fixed", "regex", snake_case=True)
def pattern_kind(context: Context, pattern: Vector, ignore_case: bool = False) -> Vector:
    """Mark a pattern as plain text, or with regex as a regular expression.

    > str_detect(c("a.b", "acb"), fixed("."))
    [1]  TRUE FALSE
    """
    marked = as_text(pattern).with_class(f"stringr_{context.name}", "stringr_pattern")
    return marked.with_attr("ignore_case", scalar(True) if ignore_case else None)


def _along(function: Callable[..., object], *vectors: Vector, kind: Kind = "character") -> Vector:
    """Only a single value is recycled."""
    if len({len(vector) for vector in vectors} - {1}) > 1:
        raise RxError("the arguments must have the same length, or length 1")
    return map_text(function, *vectors, kind=kind)


def _search(
    function: Callable[..., object], texts: Vector, pattern: Vector, *more: Vector, kind: Kind
) -> Vector:
    """Call `function` with each compiled pattern, text and further argument."""
    ignore_case = "ignore_case" in pattern.attrs

    def apply(text: str, source: str, *rest: str) -> object:
        if pattern.inherits("stringr_fixed"):
            source = regex.escape(source)
        # For stringr, symbols such as $ and + are not punctuation.
        source = source.replace("[:punct:]", r"\p{P}")
        return function(compile_pattern(source, ignore_case=ignore_case, perl=True), text, *rest)

    return _along(apply, texts, as_text(pattern), *more, kind=kind)


@builtin("str_detect", "str_starts", "str_ends")
def detect(context: Context, string: Value, pattern: Vector, negate: bool = False) -> Vector:
    """Does each string hold the pattern, or start or end with it?

    > str_detect(c("speed", "dist"), "ee")
    [1]  TRUE FALSE
    """

    def holds(compiled: Pattern, text: str) -> bool:
        if context.name == "str_ends":
            compiled = regex.compile(f"(?:{compiled.pattern})$", compiled.flags)
        find = compiled.match if context.name == "str_starts" else compiled.search
        return bool(find(text)) != negate

    return _search(holds, shaped_text(context, string), pattern, kind="logical")


@builtin("str_subset")
def subset(context: Context, string: Value, pattern: Vector, negate: bool = False) -> Vector:
    """The strings that hold the pattern.

    > str_subset(names(cars), "ee")
    [1] "speed"
    """
    if len(pattern) != 1:
        raise RxError("str_subset() takes one pattern")
    found = detect(context, string, pattern, negate).data
    return elements_at(shaped_text(context, string), np.flatnonzero(found))


@builtin("str_count")
def count(context: Context, string: Value, pattern: Vector) -> Vector:
    """How often the pattern occurs in each string.

    > str_count("banana", "a")
    [1] 3
    """
    texts = shaped_text(context, string)
    return _search(lambda p, text: len(p.findall(text)), texts, pattern, kind="integer")


@builtin("str_extract")
def extract(context: Context, string: Value, pattern: Vector, group: int = 0) -> Vector:
    """The first match in each string, or NA.

    > str_extract(c("12 kg", "none"), "[0-9]+")
    [1] "12" NA
    """

    def first(compiled: Pattern, text: str) -> str | None:
        if not 0 <= group <= compiled.groups:
            raise RxError(f"the pattern has no group {group}")
        return match[group] if (match := compiled.search(text)) else None

    return _search(first, shaped_text(context, string), pattern, kind="character")


@builtin("str_extract_all", "str_split")
def pieces(context: Context, string: Value, pattern: Vector) -> Vector:
    """A list of all the matches in each string, or with str_split of the text between them.

    > str_split("a, b", ", ")[[1]]
    [1] "a" "b"
    """

    def cut(compiled: Pattern, text: str) -> Vector:
        if not compiled.pattern:
            return strings(text)
        if context.name == "str_split":
            return strings(compiled.split(text)[:: compiled.groups + 1])
        return strings(match[0] for match in compiled.finditer(text))

    found = _search(cut, shaped_text(context, string), pattern, kind="list")
    return list_of((item or strings([None]) for item in found.data), found.attr("names"))


@builtin("str_split_fixed")
def split_into_columns(context: Context, string: Value, pattern: Vector, n: int) -> Vector:
    """A matrix of the first n pieces of each string. The last keeps the remainder.

    > str_split_fixed("a-b-c", "-", 2)[1, ]
    [1] "a"   "b-c"
    """
    if n < 1:
        raise RxError("`n` must be at least 1")
    require_memory(n * max(len(string), 1))

    def cut(compiled: Pattern, text: str) -> Vector:
        found = compiled.split(text, n - 1)[:: compiled.groups + 1] if n > 1 else [text]
        return strings(found + [""] * (n - len(found)))

    found = _search(cut, text_of(context, string), pattern, kind="list")
    rows = [row.items() if isinstance(row, Vector) else [None, *[""] * n] for row in found.data]
    return shaped(strings(row[j] for j in range(n) for row in rows), (len(rows), n))


@builtin("word")
def word(
    context: Context,
    string: Value,
    start: int = 1,
    end: int | None = None,
    sep: Vector | None = None,
) -> Vector:
    """The words from one position to another. A negative position counts from the end.

    > word("Mazda RX4 Wag", 2, -1)
    [1] "RX4 Wag"
    """

    def chosen(compiled: Pattern, text: str) -> str | None:
        edges = [0, *(edge for gap in compiled.finditer(text) for edge in gap.span()), len(text)]
        count = len(edges) // 2
        first, last = (place + (count + 1) * (place < 0) for place in (start, end or start))
        is_there = 1 <= first <= count and 1 <= last <= count
        return text[edges[2 * first - 2] : edges[2 * last - 1]] if is_there else None

    return _search(chosen, text_of(context, string), sep or scalar(" "), kind="character")


@builtin("str_replace", "str_replace_all")
def replace(
    context: Context, string: Value, pattern: Vector, replacement: Vector | None = None
) -> Vector:
    """Replace the first match, or every match. Named patterns give several replacements.

    > str_replace_all("a-b-c", "-", "+")
    [1] "a+b+c"
    """
    texts, limit = shaped_text(context, string), int(not context.name.endswith("_all"))

    def substitute(compiled: Pattern, text: str, template: str) -> str:
        return compiled.sub(replacer(template), text, count=limit)

    def replaced(texts: Vector, pattern: Vector, new: Vector) -> Vector:
        """NA in place of a match makes the whole string NA, and leaves the others alone."""
        result = _search(substitute, texts, pattern, strings(new.data), kind="character")
        if new.na is None:
            return result
        lost = (detect(context, texts, pattern).data & new.na) | result.missing()
        return masked("character", result.data, lost, result.attrs)

    if replacement is not None:
        return replaced(texts, pattern, as_text(replacement))
    if pattern.names is None:
        raise RxError('argument "replacement" is missing, with no default')
    for old, new in zip(pattern.names, as_text(pattern).items(), strict=True):
        texts = replaced(texts, scalar(old), strings([new]))
    return texts


@builtin("str_remove", "str_remove_all")
def remove(context: Context, string: Value, pattern: Vector) -> Vector:
    """Delete the first match, or every match.

    > str_remove_all("$1,200", "[$,]")
    [1] "1200"
    """
    return replace(context, string, pattern, scalar(""))


@builtin("str_length")
def length(context: Context, string: Value) -> Vector:
    """The number of characters in each string.

    > str_length("slope")
    [1] 5
    """
    return map_text(len, shaped_text(context, string), kind="integer")


@builtin("str_sub")
def substring(
    context: Context, string: Value, start: Numbers | None = None, end: Numbers | None = None
) -> Vector:
    """The characters from `start` to `end`. A negative position counts from the end.

    > str_sub("regression", -4)
    [1] "sion"
    """

    def stretch(text: str, first: int, last: int) -> str:
        return text[first - (first > 0) : (last + 1 or None) if last < 0 else last]

    bounds = (as_kind(bound, "integer") for bound in (start or scalar(1), end or scalar(-1)))
    return _along(stretch, shaped_text(context, string), *bounds)


@builtin("str_to_lower", "str_to_upper", "str_to_title")
def change_case(context: Context, string: Value) -> Vector:
    """Turn text to lower case, to upper case, or to a capital for each word.

    > str_to_title("low temp")
    [1] "Low Temp"
    """

    def titled(text: str) -> str:
        return _WORD.sub(lambda word: word[0].capitalize(), text)

    change = {"str_to_lower": str.lower, "str_to_upper": str.upper}.get(context.name, titled)
    return map_text(change, shaped_text(context, string))


@builtin("str_trim")
def trim(
    context: Context, string: Value, side: Literal["both", "left", "right"] = "both"
) -> Vector:
    """Remove the space around each string.

    > str_trim(" a ")
    [1] "a"
    """
    strip = {"both": str.strip, "left": str.lstrip, "right": str.rstrip}[side]
    return map_text(strip, shaped_text(context, string))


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
    width: int,
    side: Literal["left", "right", "both"] = "left",
    pad: str = " ",
) -> Vector:
    """Add characters to one side, or both, until each string is `width` wide.

    > str_pad(7, 3, pad = "0")
    [1] "007"
    """
    if len(pad) != 1:
        raise RxError("'pad' must be one character")
    require_memory(width * len(string) / 8)

    def padded(text: str) -> str:
        room = max(width - display_width(text), 0)
        before = {"left": room, "right": 0, "both": room // 2}[side]
        return pad * before + text + pad * (room - before)

    return map_text(padded, shaped_text(context, string))


@builtin("str_c")
def join(context: Context, dots: Dots, sep: str = "", collapse: str | None = None) -> Vector:
    """Like paste0, but NA gives NA.

    > str_c("x", c(1, NA))
    [1] "x1" NA
    """
    texts = [text_of(context, value) for value in dots.values if value is not NULL]
    joined = _along(lambda *parts: sep.join(parts), *texts) if texts else strings(())
    if collapse is None:
        return joined
    return strings([collapse.join(joined.data) if joined.na is None else None])
