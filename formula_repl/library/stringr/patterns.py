"""stringr's functions of a pattern. Patterns follow Perl's dialect, and NA gives NA."""

from collections.abc import Callable
from functools import partial
from typing import cast

import numpy as np
import regex

from formula_repl.errors import RxError
from formula_repl.library.base.text import bulk_matching
from formula_repl.library.base.text.matching import first_groups, holding
from formula_repl.library.base.text.regex_dialects import (
    Match,
    Pattern,
    Replacement,
    compile_pattern,
    literal_of,
    stringr_replacer,
    suited_to,
)
from formula_repl.library.base.text.text_vectors import (
    for_each_setting,
    map_text,
    shaped_text,
    text_of,
)
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_text, text_items
from formula_repl.values.combine import recycle
from formula_repl.values.core import TRUE, Ints, Value, Vector, masked, na_vector, scalar, strings
from formula_repl.values.environment import Function
from formula_repl.values.extract import elements_at
from formula_repl.values.packed import collapsed

_SPECIAL = regex.compile(r"[][\\^$.|?*+(){}]")
_PLAIN_TESTS: dict[str, Callable[[str, str], bool]] = {
    "str_starts": str.startswith,
    "str_ends": str.endswith,
}


@builtin("fixed", "regex", snake_case=True)
def pattern_kind(
    context: Context,
    pattern: Vector,
    ignore_case: bool = False,
    multiline: bool = False,
    *,
    dotall: bool = False,
) -> Vector:
    """Mark a pattern as plain text, or with regex as a regular expression.

    > str_detect(c("a.b", "acb"), fixed("."))
    [1]  TRUE FALSE
    """
    marked = as_text(pattern).with_class(f"stringr_{context.name}", "stringr_pattern")
    flags = ("m" if multiline else "") + ("s" if dotall else "")
    marked = marked.with_attr("flags", scalar(flags) if flags else None)
    return marked.with_attr("ignore_case", TRUE if ignore_case else None)


def require_recyclable(*vectors: Vector) -> None:
    if len({len(vector) for vector in vectors} - {1}) > 1:
        raise RxError("the arguments must have the same length, or length 1")


def compiled_pattern(source: str, marks: Value) -> Pattern:
    """`marks` is the argument that the source came from, which `fixed` may have marked."""
    if marks.inherits("stringr_fixed"):
        source = regex.escape(source)
    if flags := marks.attr("flags"):
        source = f"(?{text_items(flags)[0]}){source}"
    # For stringr, symbols such as $ and + are not punctuation.
    source = source.replace("[:punct:]", r"\p{P}")
    return compile_pattern(source, ignore_case="ignore_case" in marks.attrs, perl=True)


def search(
    function: Callable[..., Vector], texts: Vector, pattern: Vector, *more: Vector
) -> Vector:
    """Call `function` with each compiled pattern, all its strings, and its further arguments.

    An NA pattern makes its strings NA.
    """
    require_recyclable(texts, pattern, *more)
    settings = [as_text(pattern), *more]

    def run(own: Vector, source: str | None, *rest: object) -> Vector:
        own = own if source is not None else na_vector("character", len(own))
        return function(compiled_pattern(source or "", pattern), own, *rest)

    if not all(map(len, settings)):
        return function(compile_pattern(""), strings(()), *[""] * len(more))
    if (count := max(map(len, settings))) == 1 or not len(texts):
        return run(texts.bare(), *(each.items()[0] for each in settings)).with_attrs(texts.attrs)
    whole = recycle(texts, count)
    joined = for_each_setting(lambda rows, *row: run(whole.take(rows), *row), settings, count)
    return joined.with_attrs(texts.attrs if len(texts) == count else {})


def _as_plain_texts(pattern: Vector) -> Vector | None:
    """Patterns that are all plain text, such as a column of names, need no compiling."""
    if not pattern.attrs.keys().isdisjoint(("flags", "ignore_case")):
        return None
    sources = as_text(pattern)
    is_plain = pattern.inherits("stringr_fixed") or not _SPECIAL.search(collapsed(sources, ""))
    return sources if is_plain else None


@builtin("str_detect", "str_starts", "str_ends")
def detect(context: Context, string: Value, pattern: Vector, negate: bool = False) -> Vector:
    """Does each string hold the pattern, or start or end with it?

    > str_detect(c("speed", "dist"), "ee")
    [1]  TRUE FALSE
    """

    def holds(compiled: Pattern, texts: Vector) -> Vector:
        if context.name == "str_ends":
            compiled = compiled_pattern(f"(?:{compiled.pattern})$", pattern.without("class"))
        return holding(compiled, texts, at_start=context.name == "str_starts")

    texts = shaped_text(context, string)
    if len(pattern) > 1 and (plain := _as_plain_texts(pattern)):
        require_recyclable(texts, pattern)
        test = _PLAIN_TESTS.get(context.name, str.__contains__)
        found = map_text(test, texts, plain, kind="logical")
    else:
        found = search(holds, texts, pattern)
    return masked("logical", found.data != negate, found.na, found.attrs)


@builtin("str_which")
def which(context: Context, string: Value, pattern: Vector, negate: bool = False) -> Ints:
    """The positions of the strings that hold the pattern.

    > str_which(names(cars), "st")
    [1] 2
    """
    if len(pattern) != 1:
        raise RxError(f"{context.name}() takes one pattern")
    return np.flatnonzero(detect(context, string, pattern, negate).data) + 1


@builtin("str_subset")
def subset(context: Context, string: Value, pattern: Vector, negate: bool = False) -> Vector:
    """The strings that hold the pattern.

    > str_subset(names(cars), "ee")
    [1] "speed"
    """
    return elements_at(shaped_text(context, string), which(context, string, pattern, negate) - 1)


@builtin("str_count")
def count(context: Context, string: Value, pattern: Vector | None = None) -> Vector:
    """How often the pattern occurs in each string.

    > str_count("banana", "a")
    [1] 3
    """

    def counts(compiled: Pattern, texts: Vector) -> Vector:
        if found := bulk_matching.counts(compiled, texts):
            return found
        if literal := literal_of(compiled):
            return map_text(str.count, texts, scalar(literal), kind="integer")
        find = suited_to(compiled, texts).findall if compiled.pattern else str
        return map_text(lambda text: len(find(text)), texts, kind="integer")

    return search(counts, shaped_text(context, string), pattern or scalar(""))


@builtin("str_extract")
def extract(context: Context, string: Value, pattern: Vector, group: int = 0) -> Vector:
    """The first match in each string, or NA.

    > str_extract(c("12 kg", "none"), "[0-9]+")
    [1] "12" NA
    """

    def firsts(compiled: Pattern, texts: Vector) -> Vector:
        if not 0 <= group <= compiled.groups:
            raise RxError(f"the pattern has no group {group}")
        return first_groups(compiled, texts, [group])[0]

    return search(firsts, shaped_text(context, string), pattern)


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

    def words(compiled: Pattern, texts: Vector) -> Vector:
        return map_text(partial(chosen, suited_to(compiled, texts)), texts)

    return search(words, text_of(context, string), sep or scalar(" "))


@builtin("str_replace", "str_replace_all")
def replace(
    context: Context, string: Value, pattern: Vector, replacement: Vector | Function | None = None
) -> Vector:
    """Replace the first match, or every match. Named patterns give several replacements.

    > str_replace_all("a-b-c", "-", "+")
    [1] "a+b+c"
    """
    texts, limit = shaped_text(context, string), int(not context.name.endswith("_all"))

    def computed(match: Match) -> str:
        return "".join(text_items(context.call(cast(Function, replacement), match[0])))

    def substitute(compiled: Pattern, own: Vector, template: str | None) -> Vector:
        if template is None:
            return map_text(lambda text: None if compiled.search(text) else text, own)
        new: Replacement = computed
        if not isinstance(replacement, Function):
            if found := bulk_matching.replaced(compiled, own, template, bool(limit)):
                return found
            new = stringr_replacer(template)
        return map_text(partial(suited_to(compiled, own).sub, new), own, scalar(limit))

    if replacement is not None:
        templates = scalar("") if isinstance(replacement, Function) else as_text(replacement)
        is_text = isinstance(replacement, Vector) and templates.na is None
        if is_text and max(len(pattern), len(templates)) > 1:
            require_recyclable(texts, pattern, templates)
            if (plain := _as_plain_texts(pattern)) and "\\" not in collapsed(templates, ""):
                return map_text(str.replace, texts, plain, templates, scalar(limit or -1))
        return search(substitute, texts, pattern, templates)
    if pattern.names is None:
        raise RxError('argument "replacement" is missing, with no default')
    for old, new in zip(pattern.names, as_text(pattern).items(), strict=True):
        texts = search(substitute, texts, scalar(old), strings([new]))
    return texts


@builtin("str_remove", "str_remove_all")
def remove(context: Context, string: Value, pattern: Vector) -> Vector:
    """Delete the first match, or every match.

    > str_remove_all("$1,200", "[$,]")
    [1] "1200"
    """
    return replace(context, string, pattern, scalar(""))
