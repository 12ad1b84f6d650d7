"""Reversing, sorting and ranking."""

from typing import Annotated, Literal

import numpy as np

from formula_repl.errors import MustBeError, RxError
from formula_repl.numerics.segments import Segments, Whole
from formula_repl.runtime.builtins.converters import Dots, Integers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.dispatch import has_script_method
from formula_repl.values.coerce import as_floats, as_kind, as_vector
from formula_repl.values.core import NULL, Floats, Ints, Value, Vector, doubles_or_na, masked
from formula_repl.values.environment import Environment
from formula_repl.values.extract import elements_at
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.held import Held, is_plain
from formula_repl.values.ordering import order_positions, sort_key
from formula_repl.values.record import Wrappable
from formula_repl.values.segmented import segments_of, window

Method = Literal["auto", "shell", "quick", "radix"]
Ties = Literal["average", "first", "last", "random", "max", "min"]


def _placement(value: Value, _env: Environment) -> bool | None:
    if not (isinstance(value, Vector) and value.is_numeric and len(value) == 1):
        raise MustBeError("TRUE, FALSE or NA")
    return None if value.missing()[0] else bool(value.data[0])


# Where missing values go: last, first, or with None, nowhere.
Placement = Annotated[bool | None, _placement]


def _quick_rev(x: Held) -> Held | None:
    return Vector(x.kind, x.data[::-1].copy()) if is_plain(x) and not x.attrs else None


@builtin("rev", "rev.default", generic=True, quick=_quick_rev)
def rev(context: Context, x: Value) -> Value:
    """The elements in reverse order.

    > rev(1:3)
    [1] 3 2 1
    """
    return _rearranged(context, x, np.arange(len(x))[::-1]) if len(x) else x


@builtin("sort", "sort.default", "sort.int", generic=True)
def sort(
    context: Context,
    x: Value,
    decreasing: bool = False,
    na_last: Placement = None,
    *,
    method: Method = "auto",
    index_return: bool = False,
    partial: Integers | None = None,
) -> Wrappable:
    """The elements in order, without any NA. Asking for a `partial` sort gives a whole one.

    > sort(c(b = 3, a = NA, c = 1))
    c b
    1 3
    """
    if x is NULL:
        return NULL
    if is_frame(x):
        raise RxError("cannot sort a data frame", hint="Order its rows: d[order(d$x), ].")
    vector = as_vector(x)
    positions = order_positions([_key(context, vector, method)], [decreasing], na_last)
    ordered = _rearranged(context, x if partial is None else x.without("names"), positions)
    if index_return:
        return {"x": ordered, "ix": np.cumsum(~vector.missing())[positions]}
    return ordered


@builtin("order")
def order(
    context: Context,
    dots: Dots,
    na_last: Placement = True,
    decreasing: Integers | None = None,
    method: Method = "auto",
) -> Ints:
    """The positions that would sort the first argument, with ties settled by the next.

    > order(c(2, 1, 2), c(9, 5, 7))
    [1] 2 3 1
    """
    keys = [_key(context, as_vector(value), method) for value in dots.values]
    directions = [False] if decreasing is None else (decreasing != 0).tolist()
    if not keys:
        return np.zeros(0, dtype=np.int64)
    if len(directions) not in (1, len(keys)):
        raise RxError("'decreasing' must be TRUE or FALSE, or one of those for each key")
    return order_positions(keys, directions * (len(keys) // len(directions)), na_last) + 1


@builtin("sort_by")
def sort_by(context: Context, x: Vector, y: Vector, decreasing: bool = False) -> Value:
    """Elements, or a data frame's rows, in the order of y, which may be a list of keys.

    > sort_by(c("a", "b", "c"), c(3, 1, 2))
    [1] "b" "c" "a"
    """
    keys = [as_vector(key) for key in y.data] if y.kind == "list" else [y]
    positions = as_vector(context.call("order", *keys, decreasing=decreasing)).data
    if is_frame(x):
        return Frame.from_value(x).take_rows(positions - 1).to_value()
    return context.call("[", x, positions)


@builtin("is.unsorted")
def is_unsorted(x: Vector, na_rm: bool = False, strictly: bool = False) -> Vector:
    """Is any element smaller than the one before it?

    > is.unsorted(c(1, 3, 2))
    [1] TRUE
    """
    missing = x.missing()
    key = sort_key(x)[~missing]
    falls = key[1:] <= key[:-1] if strictly else key[1:] < key[:-1]
    unknown = len(x) > 1 and missing.any() and not na_rm
    return masked("logical", np.array([falls.any()]), np.array([unknown]))


@builtin("xtfrm", generic=True)
def xtfrm(x: Vector) -> Vector:
    """Numbers that sort as x does.

    > xtfrm(c("b", "a"))
    [1] 2 1
    """
    if x.kind in ("character", "list"):
        keys = np.where(x.missing(), np.nan, sort_key(x))
        return as_kind(doubles_or_na(Whole(len(x)).ranks(keys, "min")), "integer")
    return x.with_attrs(x.only("names"))


@builtin("rank")
@window
def rank(
    context: Context,
    x: Vector,
    na_last: Literal["keep"] | Placement = True,
    ties_method: Ties = "average",
) -> Vector:
    """Each element's place in order. Ties share the average of their places.

    > rank(c(10, 30, 10))
    [1] 1.5 3.0 1.5
    """
    missing, segments = x.missing(), segments_of(x)
    present = segments.where(~missing)
    key = sort_key(x)[~missing].astype(float)
    if ties_method == "random":
        noise = as_floats(as_vector(context.call("runif", len(key))))
        key = np.argsort(np.lexsort((noise, key))).astype(float)
    ranks = np.zeros(len(x))
    ranks[~missing] = _ranks(key, ties_method, present)
    if len(key) < len(x):
        absent = segments.where(missing)
        if na_last is False:
            ranks[~missing] += present.spread(absent.counts)
        ranks[missing] = absent.places + 1 + (absent.spread(present.counts) if na_last else 0)
    kind: Literal["double", "integer"] = "double" if ties_method == "average" else "integer"
    result = as_kind(masked("double", ranks, missing if na_last == "keep" else None), kind)
    result = result.with_names(x.name_vector)
    return elements_at(result, np.flatnonzero(~missing)) if na_last is None else result


def _rearranged(context: Context, x: Value, positions: Ints) -> Value:
    """Only a vector with attributes can have a method of its own for `[`."""
    if isinstance(x, Vector) and not x.attrs:
        return x.take(positions)
    return context.call("[", x, positions + 1)


def _key(context: Context, vector: Vector, method: Method) -> Vector:
    """The radix method alone sorts text by code point."""
    if is_frame(vector) and len(vector) == 1:
        return _key(context, as_vector(vector.element(0)), method)
    if has_script_method("xtfrm", vector, context.env):
        return as_vector(context.call("xtfrm", vector))
    if method == "radix" and vector.kind == "character":
        return masked("integer", np.unique(vector.data, return_inverse=True)[1], vector.na)
    return vector


def _ranks(key: Floats, ties: Ties, segments: Segments) -> Floats:
    if ties in ("first", "random"):
        return segments.ranks(key, "first")
    if ties == "last":
        return np.asarray(segments.spread(segments.counts) + 1 - segments.ranks(-key, "first"))
    return segments.ranks(key, ties)
