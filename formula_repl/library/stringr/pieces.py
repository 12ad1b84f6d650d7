"""Cutting strings into several pieces each."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.base.text.matching import pieces
from formula_repl.library.base.text.regex_dialects import Pattern, suited_to
from formula_repl.library.base.text.text_vectors import shaped_text
from formula_repl.library.stringr.patterns import search
from formula_repl.numerics.segments import Segments
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.combine import concatenate
from formula_repl.values.core import LARGEST_INTEGER, Value, Vector, scalar
from formula_repl.values.limits import require_memory
from formula_repl.values.matrix import shaped
from formula_repl.values.ragged import Ragged, is_ragged


def _lists(cut: Callable[[Pattern, Vector], Vector], texts: Vector, pattern: Vector) -> Vector:
    return search(cut, texts.without("dim", "dimnames"), pattern)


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


def _between(compiled: Pattern, texts: Vector, most: int | None = None) -> Ragged:
    if compiled.pattern or most == 1:
        return pieces(compiled, texts, most)

    def letters(text: str) -> Sequence[str]:
        return text if most is None or most >= len(text) else [*text[: most - 1], text[most - 1 :]]

    return Ragged.of_texts(map(letters, texts.data.tolist()), texts.na)


@builtin("str_extract_all")
def extract_all(context: Context, string: Value, pattern: Vector, simplify: bool = False) -> Vector:
    """A list of all the matches in each string, or with `simplify` a matrix.

    > str_extract_all("a1 b22", "[0-9]+")[[1]]
    [1] "1"  "22"
    """

    def matches(compiled: Pattern, texts: Vector) -> Vector:
        if not compiled.pattern:
            return _between(compiled, texts)
        suited = suited_to(compiled, texts)
        find = (lambda t: [m[0] for m in suited.finditer(t)]) if suited.groups else suited.findall
        return Ragged.of_texts(map(find, texts.data.tolist()), texts.na)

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
    most = int(n) if n < LARGEST_INTEGER else None
    found = _lists(partial(_between, most=most), shaped_text(context, string), pattern)
    return _as_matrix(found, most or 0) if simplify else found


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

    def chosen(compiled: Pattern, texts: Vector) -> Vector:
        found = _between(compiled, texts)
        return found.at(i - 1 if i > 0 else found.segments.counts + i)

    return search(chosen, shaped_text(context, string), pattern)
