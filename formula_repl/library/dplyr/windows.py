"""Functions of a whole column, or of each of its groups: offsets, ranks and single elements."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.dplyr.mask import GroupMask
from formula_repl.numerics.segments import Segments
from formula_repl.numerics.sums import running_total
from formula_repl.runtime.builtins.converters import Dots, Numbers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.arithmetic import negate
from formula_repl.values.coerce import as_floats, as_kind, as_vector
from formula_repl.values.collation import sorted_codes
from formula_repl.values.core import (
    Floats,
    Ints,
    Value,
    Vector,
    doubles_or_na,
    integers,
    is_list,
    masked,
)
from formula_repl.values.frame import annotated_rows_at, incomplete_rows, is_frame
from formula_repl.values.grouping import rank_keys, row_groups
from formula_repl.values.matrix import row_count
from formula_repl.values.segmented import reduction, row_segments, segments_of, window
from formula_repl.values.stacking import stack_alike, with_filler
from formula_repl.values.tibble import common_size, sized


def _order(x: Vector, order_by: Vector | None) -> Ints:
    if len(x.dim or ()) > 2:
        raise RxError("`x` must be a vector, a matrix or a data frame, not a larger array")
    if order_by is None:
        return np.arange(row_count(x))
    return row_segments(x).order(rank_keys(sized(order_by, row_count(x), "order_by")))


def _taken(x: Vector, places: Ints, default: Vector | None, segments: Segments) -> Vector:
    """The rows at some places, and where a place is -1, the default for its segment."""
    if default is None:
        return annotated_rows_at(x, places)
    if segments.size > 1 and row_count(default) == segments.size:
        pool, turns = stack_alike([x, default]), segments.spread(np.arange(segments.size))
    else:
        pool, turns = with_filler(x, default), np.zeros(1, dtype=np.int64)
    return annotated_rows_at(pool, np.where(places < 0, row_count(x) + turns, places))


@builtin("lag", "lead", snake_case=True)
@window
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
    if x.inherits("ts") and context.name == "lag" and default is None and order_by is None:
        # dplyr refuses a time series, so a script that lags one means the function of stats.
        return as_vector(context.call("stats::lag", x, n))
    if n < 0:
        raise RxError("`n` must not be negative")
    order, segments = _order(x, order_by), row_segments(x)
    step = n if context.name == "lead" else -n
    wanted = segments.places + step
    inside = (wanted >= 0) & (wanted < segments.spread(segments.counts))
    places = np.empty_like(order)
    places[order] = np.where(inside, np.roll(order, -step), -1)
    return _taken(x, places, default, segments)


@builtin("nth", snake_case=True)
@reduction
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
    order, segments = _order(x, order_by), row_segments(x)
    if na_rm:
        kept = ~incomplete_rows(x)[order]
        order, segments = order[kept], segments.where(kept)
    positions = segments.starts + (n - 1 if n > 0 else segments.counts + n)
    exists = (segments.counts >= abs(n)) & (n != 0)
    places = np.append(order, -1)[np.where(exists, positions, -1)]
    found = _taken(x, places, default, Segments(np.ones(segments.size, dtype=np.int64)))
    if is_frame(x):
        return found
    return found.element(0) if is_list(x) else found.without("names")


@builtin("first", "last", snake_case=True)
@reduction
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
@window
def descending(x: Vector) -> Vector:
    """Numbers that sort in the opposite order to x.

    > desc(c(2, 5))
    [1] -2 -5
    """
    if x.kind not in ("character", "list"):
        return negate(x.bare())
    # As in `sort`, and unlike in the rest of dplyr, text is in the order of a dictionary.
    keys = rank_keys(x) if is_list(x) else np.where(x.missing(), np.nan, sorted_codes(x)[1])
    return _whole(-row_segments(x).ranks(keys, "min"))


def _whole(numbers: Floats) -> Vector:
    return as_kind(doubles_or_na(numbers), "integer")


def _ranked(context: Context, x: Vector | None) -> Vector:
    return integers(np.arange(GroupMask.current(context).size)) if x is None else x


def _known_counts(keys: Floats, segments: Segments) -> Ints:
    """For each element, how many of its segment are not NA."""
    return segments.spread(segments.count(~np.isnan(keys)))


@builtin("row_number")
@window
def row_number(context: Context, x: Vector | None = None) -> Vector:
    """Ranks with ties broken by position. With no argument, inside a verb, 1 to n.

    > row_number(c(20, 10, 20))
    [1] 2 1 3
    """
    x = _ranked(context, x)
    return _whole(row_segments(x).ranks(rank_keys(x), "first"))


@builtin("min_rank", "dense_rank")
@window
def rank(context: Context, x: Vector) -> Vector:
    """Ranks in which ties share the lowest. `dense_rank` leaves no gap after them.

    > min_rank(c(10, 10, 20))
    [1] 1 1 3
    """
    ties: Literal["min", "dense"] = "dense" if context.name == "dense_rank" else "min"
    return _whole(row_segments(x).ranks(rank_keys(x), ties))


@builtin("percent_rank", "cume_dist")
@window
def relative_rank(context: Context, x: Vector) -> Vector:
    """The share of the other values that are smaller, or of all values that are no larger.

    > percent_rank(c(10, 20, 30))
    [1] 0.0 0.5 1.0
    """
    keys, segments = rank_keys(x), row_segments(x)
    known = _known_counts(keys, segments)
    if context.name == "cume_dist":
        return masked("double", (known + 1 - segments.ranks(-keys, "min")) / known, np.isnan(keys))
    return masked("double", (segments.ranks(keys, "min") - 1) / (known - 1), np.isnan(keys))


@builtin("ntile")
@window
def ntile(context: Context, x: Vector | None = None, n: int = 0) -> Vector:
    """Deal the values, in order, into n groups of nearly equal size. The larger come first.

    > ntile(c(5, 1, 4, 2, 3), 2)
    [1] 2 1 2 1 1
    """
    if n < 1:
        raise RxError("`n` of ntile() must be a positive number of groups")
    x = _ranked(context, x)
    keys, segments = rank_keys(x), row_segments(x)
    places = np.nan_to_num(segments.ranks(keys, "first") - 1).astype(np.int64)
    size, larger = np.divmod(_known_counts(keys, segments), n)
    in_larger = places < larger * (size + 1)
    in_smaller = (places - larger) // np.maximum(size, 1)
    tiles = np.where(in_larger, places // (size + 1), in_smaller) + 1
    return masked("integer", tiles, np.isnan(keys))


@builtin("cummean")
@window
def cumulative_mean(x: Numbers) -> Vector:
    """The mean of the values so far.

    > cummean(c(2, 4, 9))
    [1] 2 3 5
    """
    segments = segments_of(x)
    return doubles_or_na(segments.along(running_total, as_floats(x)) / (segments.places + 1))


@builtin("cumall", "cumany")
@window
def cumulative_truth(context: Context, x: Numbers) -> Vector:
    """Have all the values so far been TRUE, or with `cumany`, has any?

    > cumall(c(TRUE, FALSE, TRUE))
    [1]  TRUE FALSE FALSE
    """
    flags, is_any = as_kind(x, "logical"), context.name == "cumany"
    settled, unknown = (
        segments_of(x).along(running_total, marks.astype(float)) > 0
        for marks in ((flags.data == is_any) & ~flags.missing(), flags.missing())
    )
    return masked("logical", settled == is_any, unknown & ~settled)


@builtin("n_distinct")
@reduction
def n_distinct(dots: Dots, na_rm: bool = False) -> Vector:
    """How many different values, or combinations of values, there are.

    > n_distinct(mtcars$cyl)
    [1] 3
    """
    vectors = [
        as_vector(p) for v in dots.values for p in (as_vector(v).data if is_frame(v) else [v])
    ]
    size = common_size(vectors)
    columns = [sized(vector, size, "...") for vector in vectors]
    if not columns:
        return integers([0])
    codes, segments = row_groups(columns, size).codes, row_segments(columns[0])
    if na_rm:
        kept = ~np.any([incomplete_rows(column) for column in columns], axis=0)
        codes, segments = codes[kept], segments.where(kept)
    ordered = segments.along(np.sort, codes.astype(float))
    return integers(segments.count(segments.run_starts(ordered)))
