"""Functions of a whole column: offsets, ranks and single elements."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.dplyr.mask import GroupMask
from formula_repl.runtime.builtins.converters import Dots, Doubles
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.arithmetic import negate
from formula_repl.values.coerce import as_kind, as_vector
from formula_repl.values.core import Floats, Ints, Value, Vector, doubles_or_na, is_list, masked
from formula_repl.values.frame import incomplete_rows, is_frame, rows_at
from formula_repl.values.grouping import ranks, row_groups, value_groups
from formula_repl.values.matrix import row_count
from formula_repl.values.stacking import with_filler
from formula_repl.values.tibble import common_size, sized


def _order(size: int, order_by: Vector | None) -> Ints:
    return (
        np.arange(size)
        if order_by is None
        else value_groups(sized(order_by, size, "order_by")).order()
    )


def _taken(x: Vector, places: Ints, default: Vector | None) -> Vector:
    """The elements at some places, and the default where a place is -1."""
    if default is None:
        return rows_at(x, places)
    return rows_at(with_filler(x, default), np.where(places < 0, row_count(x), places))


@builtin("lag", "lead", snake_case=True)
def shifted(
    context: Context,
    x: Vector,
    n: int = 1,
    default: Vector | None = None,
    order_by: Vector | None = None,
) -> Vector:
    """Each element's predecessor, or for `lead` its successor, n places away.

    > lag(1:3)
    [1] NA  1  2
    """
    if n < 0:
        raise RxError("`n` must not be negative")
    order = _order(size := row_count(x), order_by)
    sources = np.arange(size) + (n if context.name == "lead" else -n)
    places = np.empty_like(order)
    places[order] = np.append(order, -1)[np.where((sources < 0) | (sources >= size), -1, sources)]
    return _taken(x, places, default)


@builtin("nth", snake_case=True)
def nth(
    x: Vector,
    n: int,
    order_by: Vector | None = None,
    default: Vector | None = None,
    na_rm: bool = False,
) -> Value:
    """One element by position, counted from the end if negative, or NA if there is none.

    > nth(c(5, 6, 7), -2)
    [1] 6
    """
    order = _order(row_count(x), order_by)
    if na_rm:
        order = order[~incomplete_rows(x)[order]]
    place = order[n - 1 if n > 0 else n] if 0 < abs(n) <= len(order) else -1
    found = _taken(x, np.array([place]), default)
    if is_frame(x):
        return found
    return found.element(0) if is_list(x) else found.without("names")


@builtin("first", "last", snake_case=True)
def first(
    context: Context,
    x: Vector,
    order_by: Vector | None = None,
    default: Vector | None = None,
    na_rm: bool = False,
) -> Value:
    """The first or the last element.

    > last(c(5, 6, 7))
    [1] 7
    """
    return nth(x, 1 if context.name == "first" else -1, order_by, default, na_rm)


@builtin("desc")
def descending(x: Vector) -> Vector:
    """Numbers that sort in the opposite order to x.

    > desc(c(2, 5))
    [1] -2 -5
    """
    return negate(x.bare()) if x.kind not in ("character", "list") else _whole(-ranks(x))


def _whole(numbers: Floats) -> Vector:
    return as_kind(doubles_or_na(numbers), "integer")


def _row_numbers(context: Context, x: Vector | None) -> Floats:
    if x is None:
        return np.arange(1.0, GroupMask.current(context).size + 1)
    return np.where(x.missing(), np.nan, np.argsort(value_groups(x).order()) + 1)


@builtin("row_number")
def row_number(context: Context, x: Vector | None = None) -> Vector:
    """Ranks with ties broken by position. With no argument, inside a verb, 1 to n.

    > row_number(c(20, 10, 20))
    [1] 2 1 3
    """
    return _whole(_row_numbers(context, x))


@builtin("min_rank", "dense_rank")
def rank(context: Context, x: Vector) -> Vector:
    """Ranks in which ties share the lowest. `dense_rank` leaves no gap after them.

    > min_rank(c(10, 10, 20))
    [1] 1 1 3
    """
    return _whole(ranks(x, dense=context.name == "dense_rank"))


@builtin("percent_rank", "cume_dist")
def relative_rank(context: Context, x: Vector) -> Vector:
    """The share of the other values that are smaller, or of all values that are no larger.

    > percent_rank(c(10, 20, 30))
    [1] 0.0 0.5 1.0
    """
    known = np.count_nonzero(~x.missing())
    if context.name == "cume_dist":
        return masked("double", (known + 1 - ranks(x, descending=True)) / known, x.missing())
    return masked("double", (ranks(x) - 1) / (known - 1), x.missing())


@builtin("ntile")
def ntile(context: Context, x: Vector | None = None, n: int = 0) -> Vector:
    """Deal the values, in order, into n groups of nearly equal size. The larger come first.

    > ntile(c(5, 1, 4, 2, 3), 2)
    [1] 2 1 2 1 1
    """
    if n < 1:
        raise RxError("`n` of ntile() must be a positive number of groups")
    places = _row_numbers(context, x) - 1
    size, larger = divmod(int(np.count_nonzero(~np.isnan(places))), n)
    in_larger = places < larger * (size + 1)
    return _whole(np.where(in_larger, places // (size + 1), (places - larger) // max(size, 1)) + 1)


@builtin("cummean")
def cumulative_mean(x: Doubles) -> Vector:
    """The mean of the values so far.

    > cummean(c(2, 4, 9))
    [1] 2 3 5
    """
    return doubles_or_na(np.cumsum(x) / np.arange(1, len(x) + 1))


@builtin("n_distinct")
def n_distinct(dots: Dots, na_rm: bool = False) -> int:
    """How many different values, or combinations of values, there are.

    > n_distinct(mtcars$cyl)
    [1] 3
    """
    vectors = [
        as_vector(p) for v in dots.values for p in (as_vector(v).data if is_frame(v) else [v])
    ]
    size = common_size(vectors)
    columns = [sized(vector, size, "...") for vector in vectors]
    codes = row_groups(columns, size).codes
    if na_rm and columns:
        codes = codes[~np.any([incomplete_rows(column) for column in columns], axis=0)]
    return int(np.count_nonzero(np.bincount(codes)))
