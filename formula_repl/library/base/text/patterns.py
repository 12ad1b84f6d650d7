"""Finding, replacing and splitting text by regular expression."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import cycle

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.library.base.text.regex_dialects import (
    Match,
    Pattern,
    all_matches,
    compile_pattern,
    replacer,
    replacing_all,
    splitter,
    suited_to,
)
from formula_repl.library.base.text.text_vectors import map_text, shaped_text, text_of
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_kind, as_text, as_vector, describe
from formula_repl.values.core import (
    TRUE,
    Value,
    Vector,
    integers,
    list_of,
    logicals,
    masked,
    scalar,
    strings,
)
from formula_repl.values.distinct import for_distinct
from formula_repl.values.ragged import Ragged

_Span = tuple[int, int]
_NO_MATCH = (-2, -3)


def _first(argument: Vector, name: str) -> str | None:
    if not len(argument):
        raise RxError(f"invalid '{name}' argument: it is empty")
    if len(argument) > 1:
        warn(f"argument '{name}' has length > 1 and only the first element will be used")
    text: str | None = as_text(argument).items()[0]
    return text


def _compiled(pattern: Vector, ignore_case: bool, perl: bool, fixed: bool) -> Pattern:
    if (source := _first(pattern, "pattern")) is None:
        raise RxError("the pattern is NA", hint="To find missing values, use is.na().")
    if fixed and ignore_case:
        warn("argument 'ignore.case = TRUE' will be ignored")
    return compile_pattern(source, ignore_case=ignore_case, perl=perl, fixed=fixed)


@builtin("grepl")
def grepl(
    context: Context,
    pattern: Vector,
    x: Value,
    ignore_case: bool = False,
    perl: bool = False,
    fixed: bool = False,
) -> Vector:
    """Does each string hold a match for the pattern?

    > grepl("^s", names(cars))
    [1]  TRUE FALSE
    """
    compiled = _compiled(pattern, ignore_case, perl, fixed)
    return logicals(for_distinct(partial(holding, compiled), text_of(context, x)).data)


def holding(pattern: Pattern, texts: Vector, *, at_start: bool = False) -> Vector:
    """Which strings hold a match? NA gives NA."""
    pattern = suited_to(pattern, texts)
    matches = map(pattern.match if at_start else pattern.search, texts.data.tolist())
    return masked("logical", np.fromiter(map(bool, matches), bool, len(texts)), texts.na)


@builtin("grep")
def grep(
    context: Context,
    pattern: Vector,
    x: Value,
    ignore_case: bool = False,
    perl: bool = False,
    value: bool = False,
    fixed: bool = False,
    *,
    invert: bool = False,
) -> Vector:
    """The positions of the strings that match, or with `value` the strings.

    > grep("Width", names(iris), value = TRUE)
    [1] "Sepal.Width" "Petal.Width"
    """
    texts = text_of(context, x)
    found = grepl(context, pattern, texts, ignore_case, perl, fixed).data != invert
    if not value:
        return integers(np.flatnonzero(found) + 1)
    names = x.attr("names")
    return texts.take(found).with_names(names and names.take(found))


@builtin("sub", "gsub")
def substitute_matches(
    context: Context,
    pattern: Vector,
    replacement: Vector,
    x: Value,
    ignore_case: bool = False,
    perl: bool = False,
    fixed: bool = False,
) -> Vector:
    """Replace the first match in each string, or with gsub every match.

    > gsub("[$,]", "", c("$1,200", "$35"))
    [1] "1200" "35"
    """
    compiled, texts = _compiled(pattern, ignore_case, perl, fixed), shaped_text(context, x)
    if (template := _first(replacement, "replacement")) is None:
        return map_text(lambda text: None if compiled.search(text) else text, texts)
    replace = replacer(template, perl=perl, fixed=fixed)
    compiled = suited_to(compiled, texts)
    if context.name == "sub":
        return map_text(partial(compiled.sub, replace), texts, scalar(1))
    return map_text(replacing_all(compiled, replace), texts)


@builtin("strsplit")
def strsplit(x: Vector, split_: Vector, fixed: bool = False, perl: bool = False) -> Vector:
    """Cut each string at the matches of `split`, giving a list. "" gives single characters.

    > strsplit("2024-03-15", "-")[[1]]
    [1] "2024" "03"   "15"
    """
    if x.kind != "character":
        raise RxError(
            "non-character argument", hint=f"It is {describe(x)}: use as.character() first."
        )

    def cutter(separator: str | None) -> Callable[[str], Iterable[str]]:
        if not separator:
            return list if separator == "" else lambda text: [text]
        return splitter(suited_to(compile_pattern(separator, perl=perl, fixed=fixed), x))

    cutters = cycle(map(cutter, as_text(split_).items() or [""]))
    pairs = zip(x.items(), cutters, strict=False)
    pieces = Ragged.of_texts([None] if text is None else cut(text) for text, cut in pairs)
    return pieces.with_names(x.attr("names"))


def _positions(spans: Iterable[_Span | None], is_ascii: bool) -> Vector:
    """Where matches start, counted from 1, with their lengths as an attribute."""
    spans = list(spans)
    lengths = integers(span and span[1] - span[0] for span in spans)
    attrs = {"match.length": lengths}
    if is_ascii:
        attrs |= {"index.type": scalar("chars"), "useBytes": TRUE}
    return integers(span and span[0] + 1 for span in spans).with_attrs(attrs)


def _span(match: "Match | None") -> _Span:
    return _NO_MATCH if match is None else match.span()


@builtin("regexpr", "gregexpr", "regexec")
def match_positions(
    context: Context,
    pattern: Vector,
    text: Value,
    ignore_case: bool = False,
    perl: bool = False,
    fixed: bool = False,
) -> Vector:
    """Where the first match starts, or -1. gregexpr lists all, and regexec the first's groups.

    > as.integer(regexpr("[0-9]+", c("ab12", "c")))
    [1]  3 -1
    """
    compiled, texts = _compiled(pattern, ignore_case, perl, fixed), text_of(context, text).items()
    is_ascii = compiled.pattern.isascii() and all(map(str.isascii, filter(None, texts)))
    if context.name == "regexpr":
        firsts = (None if t is None else _span(compiled.search(t)) for t in texts)
        return _positions(firsts, is_ascii)

    def spans(subject: str) -> list[_Span]:
        if context.name == "gregexpr":
            return [match.span() for match in all_matches(compiled, subject)]
        match = compiled.search(subject)
        return [] if match is None else [match.span(g) for g in range(compiled.groups + 1)]

    return list_of(
        _positions([None] if t is None else spans(t) or [_NO_MATCH], is_ascii) for t in texts
    )


@builtin("regmatches")
def regmatches(context: Context, x: Value, m: Vector) -> Vector:
    """The text that regexpr, gregexpr or regexec found.

    > regmatches("a12b345", gregexpr("[0-9]+", "a12b345"))[[1]]
    [1] "12"  "345"
    """
    texts, names = text_of(context, x).data.tolist(), x.attr("names")
    if len(texts) != len(m):
        raise RxError("'x' and 'm' must have the same length")
    if m.kind != "list":
        found = as_kind(m, "integer").data > 0
        return _matched(texts, m).take(found).with_names(names and names.take(found))
    parts = []
    for text, positions in zip(texts, map(as_vector, m.data), strict=True):
        has_match = len(positions) and as_kind(positions, "integer").data[0] > 0
        parts.append(_matched([text] * len(positions), positions) if has_match else strings(()))
    return list_of(parts, names)


def _matched(texts: list[str], positions: Vector) -> Vector:
    lengths = positions.attr("match.length")
    if lengths is None or len(lengths) != len(positions):
        raise RxError("'m' must be a result of regexpr(), gregexpr() or regexec()")
    starts, sizes = (as_kind(part, "integer").data.tolist() for part in (positions, lengths))
    rows = zip(texts, starts, sizes, strict=True)
    return strings(text[start - 1 : start - 1 + size] for text, start, size in rows)
