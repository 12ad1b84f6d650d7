"""Cutting strings into several pieces each."""

import math
from collections.abc import Callable, Iterable

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.base.text.regex_dialects import Pattern
from formula_repl.library.base.text.text_vectors import map_text, shaped_text
from formula_repl.library.stringr.patterns import search
from formula_repl.numerics.segments import Segments
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.combine import concatenate
from formula_repl.values.core import Value, Vector, scalar
from formula_repl.values.limits import require_memory
from formula_repl.values.matrix import shaped
from formula_repl.values.ragged import Ragged, is_ragged


def _lists(cut: Callable[[Pattern, str], Iterable[str]], texts: Vector, pattern: Vector) -> Vector:
    def pieces(compiled: Pattern, own: Vector) -> Vector:
        return Ragged.of_texts([None] if t is None else cut(compiled, t) for t in own.items())

    return search(pieces, texts.without("dim", "dimnames"), pattern)


def _as_matrix(lists: Vector, least_width: int = 0) -> Vector:
    """A row for each element, filled out with empty strings."""
    if not is_ragged(lists):
        counts = np.array(list(map(len, lists.data)), dtype=np.int64)
        lists = Ragged(concatenate(lists.data.tolist()), Segments(counts))
    counts, starts = lists.segments.counts, lists.segments.starts
    width = max(int(counts.max(initial=0)), least_width)
    require_memory(width * max(len(counts), 1))
    columns = np.arange(width)[:, None]
    positions = np.where(columns < counts, starts + columns, -1).ravel()
    return shaped(concatenate([lists.flat, scalar("")]).take(positions), (len(counts), width))


def _between(compiled: Pattern, text: str, most: float = math.inf) -> list[str]:
    if most < 2:
        return [text]
    if not compiled.pattern:
        return list(text) if most >= len(text) else [*text[: int(most) - 1], text[int(most) - 1 :]]
    return compiled.split(text, int(most) - 1 if most < math.inf else 0)[:: compiled.groups + 1]


@builtin("str_extract_all")
def extract_all(context: Context, string: Value, pattern: Vector, simplify: bool = False) -> Vector:
    """A list of all the matches in each string, or with `simplify` a matrix.

    > str_extract_all("a1 b22", "[0-9]+")[[1]]
    [1] "1"  "22"
    """

    def matches(compiled: Pattern, text: str) -> Iterable[str]:
        if not compiled.pattern:
            return text
        return (
            [m[0] for m in compiled.finditer(text)] if compiled.groups else compiled.findall(text)
        )

    found = _lists(matches, shaped_text(context, string), pattern)
    return _as_matrix(found) if simplify else found


@builtin("str_split")
def split(
    context: Context, string: Value, pattern: Vector, n: float = math.inf, simplify: bool = False
) -> Vector:
    """A list of the text between the matches in each string, in n pieces at most.

    > str_split("a, b", ", ")[[1]]
    [1] "a" "b"
    """
    if n < 1:
        raise RxError("`n` must be at least 1")
    found = _lists(lambda p, text: _between(p, text, n), shaped_text(context, string), pattern)
    return _as_matrix(found, int(n) if n < math.inf else 0) if simplify else found


@builtin("str_split_fixed")
def split_into_columns(context: Context, string: Value, pattern: Vector, n: int) -> Vector:
    """A matrix of the first n pieces of each string. The last keeps the remainder.

    > str_split_fixed("a-b-c", "-", 2)[1, ]
    [1] "a"   "b-c"
    """
    return split(context, string, pattern, n, simplify=True)


@builtin("str_split_1")
def split_one(context: Context, string: str, pattern: Vector) -> Value:
    """The pieces of one string, as a vector.

    > str_split_1("a-b", "-")
    [1] "a" "b"
    """
    if len(pattern) != 1:
        raise RxError("str_split_1() takes one pattern")
    return split(context, scalar(string), pattern).element(0)


@builtin("str_split_i")
def one_piece(context: Context, string: Value, pattern: Vector, i: int) -> Vector:
    """One piece of each string, counted from the end if i is negative.

    > str_split_i(c("a-b", "c"), "-", 2)
    [1] "b" NA
    """
    if not i:
        raise RxError("`i` must not be 0")

    def chosen(compiled: Pattern, text: str) -> str | None:
        pieces = _between(compiled, text)
        return pieces[i - 1 if i > 0 else i] if abs(i) <= len(pieces) else None

    def pieces(compiled: Pattern, own: Vector) -> Vector:
        return map_text(lambda text: chosen(compiled, text), own)

    return search(pieces, shaped_text(context, string), pattern)
