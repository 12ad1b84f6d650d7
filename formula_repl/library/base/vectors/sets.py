"""Distinct values, membership and set operations."""

import math
from itertools import count, filterfalse, repeat
from operator import ne
from typing import Any

import numpy as np

from formula_repl.errors import RxError
from formula_repl.numerics.keys import first_places
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.arrays import permuted, simple_columns
from formula_repl.values.coerce import as_kind, as_text, as_vector
from formula_repl.values.combine import match_positions
from formula_repl.values.core import NULL, Ints, Mask, Value, Vector, integers, logicals, masked
from formula_repl.values.extract import element_attributes, elements_at, extract
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.grouping import distinct_rows
from formula_repl.values.held import BARE_KINDS, NUMBER_KINDS, Held, is_plain, single_text
from formula_repl.values.matrix import row_count

# Up to this many elements, Python's sets and dictionaries are quicker than arrays.
_FEW = 400


def _few_items(x: Held) -> list[Any] | None:
    """The elements of a short vector with no attributes and no gaps, as Python compares them."""
    if type(x) is not Vector or x.attrs or x.na is not None or x.kind == "list":
        return None
    if len(x.data) > _FEW:
        return None
    items: list[Any] = x.data.tolist()
    return None if x.kind == "double" and any(map(math.isnan, items)) else items


def _both_few(x: Held, y: Held) -> tuple[list[Any], list[Any]] | None:
    if (left := _few_items(x)) is None or (right := _few_items(y)) is None:
        return None
    return (left, right) if (x.kind == "character") == (y.kind == "character") else None


def _quick_unique(x: Held) -> Held | None:
    if (items := _few_items(x)) is None:
        return None
    return Vector(x.kind, np.fromiter(dict.fromkeys(items), x.data.dtype))


def _quick_duplicated(x: Held) -> Held | None:
    if (items := _few_items(x)) is None:
        return None
    seen: dict[object, int] = {}
    firsts = map(seen.setdefault, items, count())
    return Vector("logical", np.fromiter(map(ne, firsts, count()), bool, len(items)))


def _place_of_one(x: Held, table: Held) -> int | None:
    """Where a single number or string first comes, from 1, or 0 if it is not there."""
    if not is_plain(table) or not len(table.data):
        return None
    if table.kind == "character":
        if (text := single_text(x)) is None:
            return None
        texts = table.data.tolist()
        return texts.index(text) + 1 if text in texts else 0
    if type(x) not in BARE_KINDS or x != x or table.kind not in NUMBER_KINDS:
        return None
    place = int((is_equal := table.data == x).argmax())
    return place + 1 if is_equal[place] else 0


def _quick_match(x: Held, table: Held) -> Held | None:
    if (both := _both_few(x, table)) is None:
        return _place_of_one(x, table) or None
    wanted, items = both
    first = dict(zip(reversed(items), range(len(items), 0, -1), strict=True))
    places = np.fromiter(map(first.get, wanted, repeat(0)), np.int64, len(wanted))
    return Vector("integer", places, places == 0)


def _quick_setdiff(x: Held, y: Held) -> Held | None:
    if (both := _both_few(x, y)) is None:
        return None
    kept = filterfalse(set(both[1]).__contains__, dict.fromkeys(both[0]))
    return Vector(x.kind, np.fromiter(kept, x.data.dtype))


@builtin("unique", "unique.default", generic=True, quick=_quick_unique)
def unique(x: Value, *, fromLast: bool = False, MARGIN: int = 1) -> Value:
    """The distinct elements, or the distinct rows of a matrix or data frame.

    > unique(c(3, 1, 3, 2))
    [1] 3 1 2
    """
    if x is NULL:
        return NULL
    vector = as_vector(x)
    kept = np.flatnonzero(~duplicated(vector, fromLast=fromLast, MARGIN=MARGIN).data)
    if is_frame(vector):
        return Frame.from_value(vector).take_rows(kept).to_value()
    if len(vector.dim or ()) == 2:
        chosen = integers(kept + 1)
        return extract(vector, [chosen, None] if MARGIN == 1 else [None, chosen], drop=False)
    return elements_at(vector.without("contrasts", "names", "dim", "dimnames"), kept)


@builtin("duplicated", "duplicated.default", generic=True, quick=_quick_duplicated)
def duplicated(x: Vector, *, fromLast: bool = False, MARGIN: int = 1) -> Vector:
    """Which elements, or rows, repeat an earlier one?

    > duplicated(c(3, 1, 3))
    [1] FALSE FALSE  TRUE
    """
    if MARGIN not in (1, 2):
        raise RxError("'MARGIN' must be 1 for rows or 2 for columns")
    is_matrix = len(x.dim or ()) == 2
    if is_frame(x):
        firsts, codes = distinct_rows(simple_columns(Frame.from_value(x)).columns, row_count(x))
    elif is_matrix and len(x):
        rows = x if MARGIN == 1 else permuted(x, (1, 0))
        firsts, codes = distinct_rows([rows], row_count(rows))
    else:
        firsts, codes = distinct_rows([x], len(x))
    if fromLast:
        firsts = len(codes) - 1 - first_places(codes[::-1], len(firsts))
    flags = np.ones(len(codes), dtype=bool)
    flags[firsts] = False
    return logicals(flags, x.dimnames[MARGIN - 1] if is_matrix and len(x) else None)


@builtin("anyDuplicated", generic=True)
def any_duplicated(x: Vector) -> int:
    """The position of the first repeat, or 0 if there is none.

    > anyDuplicated(c(3, 1, 3))
    [1] 3
    """
    flags = duplicated(x).data
    return int(flags.argmax()) + 1 if flags.any() else 0


@builtin("match", quick=_quick_match)
def match(x: Vector, table: Vector, nomatch: Vector | None = None) -> Vector:
    """Where each element first occurs in a table.

    > match(c("b", "z"), c("a", "b"))
    [1]  2 NA
    """
    places = _places(x, table)
    if nomatch is None or not len(nomatch) or nomatch.missing()[0]:
        return masked("integer", places + 1, places < 0)
    return integers(np.where(places < 0, as_kind(nomatch, "integer").data[0], places + 1))


def _quick_in(x: Held, table: Held) -> Held | None:
    if both := _both_few(x, table):
        return Vector("logical", np.fromiter(map(set(both[1]).__contains__, both[0]), bool))
    return None if (place := _place_of_one(x, table)) is None else place > 0


@builtin("%in%", "is.element", quick={"%in%": _quick_in})
def is_in(x: Vector, table: Vector) -> Mask:
    """Which elements occur in the table?

    > c(1, 5) %in% 1:3
    [1]  TRUE FALSE
    """
    return _places(x, table) >= 0


@builtin("union", generic=True)
def union(context: Context, x: Value, y: Value) -> Value:
    """The distinct elements that are in either.

    > union(1:3, 2:5)
    [1] 1 2 3 4 5
    """
    return unique(context.call("c", *_comparable(x, y)))


@builtin("intersect", generic=True)
def intersect(context: Context, x: Value, y: Value) -> Value:
    """The distinct elements of x that are also in y.

    > intersect(1:3, 2:5)
    [1] 2 3
    """
    if x is NULL or y is NULL:
        return NULL
    left, right = map(as_vector, _comparable(x, y))
    shared = context.call("[", left, is_in(left, right))
    return unique(context.call("c", shared, context.call("[", right, 0)))


@builtin("setdiff", generic=True, quick=_quick_setdiff)
def setdiff(context: Context, x: Value, y: Value) -> Value:
    """The distinct elements of x that are not in y.

    > setdiff(1:3, 2:5)
    [1] 1
    """
    left, right = _comparable(x, y)
    return unique(context.call("[", left, ~is_in(as_vector(left), as_vector(right))))


@builtin("setequal", generic=True)
def setequal(x: Vector, y: Vector) -> bool:
    """Do they hold the same values, whatever the order and the repeats?

    > setequal(c(1, 2, 2), 2:1)
    [1] TRUE
    """
    return bool(is_in(x, y).all() and is_in(y, x).all())


def _places(x: Vector, table: Vector) -> Ints:
    for dates, other in ((x, table), (table, x)):
        if dates.inherits("Date") and (other.kind == "character" or other.inherits("factor")):
            return match_positions(as_text(x), as_text(table))
    return match_positions(x, table)


def _comparable(x: Value, y: Value) -> list[Value]:
    """Values of one class keep it. Otherwise they become plain vectors."""
    if x.classes == y.classes and element_attributes(x):
        return [x, y]
    return [as_text(v) if v.inherits("factor") else v.with_attrs({}) for v in (x, y)]
