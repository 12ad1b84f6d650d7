"""Verbs that choose and order rows."""

import math
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.base.frames.group_parts import PerRow
from formula_repl.library.dplyr.groups import with_keys
from formula_repl.library.dplyr.mask import GroupMask
from formula_repl.library.rlang.quoting import Code, code_of, codes_of
from formula_repl.numerics.segments import Segments
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import Call, Embedded, Name, Node
from formula_repl.values.coerce import as_floats, as_vector, describe
from formula_repl.values.combine import concatenate
from formula_repl.values.core import NULL, Ints, Vector, doubles
from formula_repl.values.environment import LazyDots, Promise
from formula_repl.values.frame import Frame
from formula_repl.values.frame_index import columns_named
from formula_repl.values.grouping import distinct_rows, rank_keys, row_order
from formula_repl.values.limits import require_memory
from formula_repl.values.tibble import as_tibble, group_names, rows_of


@builtin("filter", "filter_out", generic=True, snake_case=True)
def filter_(context: Context, _data: Frame, dots: LazyDots, _by: Promise | None = None) -> Frame:
    """Keep the rows where every condition is TRUE. `filter_out` drops them instead.

    > filter(cars, dist > 90, speed < 25)$dist
    [1]  92  93 120
    """
    mask, kept = GroupMask.of(context, _data, _by), np.ones(_data.nrow, dtype=bool)
    for code in codes_of(context, dots):
        if code.name:
            hint = f"To compare, write {code.name} == value."
            raise RxError("a condition of filter() has a name", code.node.span, hint=hint)
        condition = mask.one_column(code, code.title)
        if condition.kind != "logical" or len(condition) != _data.nrow:
            message = f"a condition must be TRUE or FALSE for each row, not {describe(condition)}"
            raise RxError(message, code.node.span)
        kept &= condition.data
    return rows_of(_data, np.flatnonzero(kept if context.name != "filter_out" else ~kept))


@builtin("arrange", generic=True, snake_case=True)
def arrange(context: Context, _data: Frame, dots: LazyDots, _by_group: bool = False) -> Frame:
    """Sort the rows, with NA last. Text sorts by code point, so capitals come first.

    > arrange(cars, desc(dist))$dist[1:3]
    [1] 120  93  92
    """
    mask = GroupMask.of(context, as_tibble(_data))
    keys = [_data.column(name) for name in group_names(_data) if _by_group]
    for code in codes_of(context, dots):
        if code.name == ".locale":
            raise RxError("`.locale` of arrange() is not supported")
        inner = _within_desc(code.node)
        columns = filter(None, mask.new_columns(Code(None, inner or code.node, code.env)).values())
        keys += (doubles(-rank_keys(column)) for column in columns) if inner else columns
    return rows_of(_data, row_order(keys, _data.nrow))


def _within_desc(node: Node) -> Node | None:
    """The x of desc(x). Around a whole key it only turns the order round, and is never called."""
    if not isinstance(node, Call) or len(node.args) != 1 or isinstance(node.function, Embedded):
        return None
    return node.operands[0] if deparse(node.function) in ("desc", "dplyr::desc") else None


@builtin("distinct", generic=True, snake_case=True)
def distinct(context: Context, _data: Frame, dots: LazyDots, _keep_all: bool = False) -> Frame:
    """The first row for each combination of values.

    > distinct(ToothGrowth, dose)$dose
    [1] 0.5 1.0 2.0
    """
    frame, names = with_keys(context, _data, codes_of(context, dots))
    names = (
        [*(key for key in group_names(_data) if key not in names), *names] if names else frame.names
    )
    keys = columns_named(frame, names)
    return rows_of(frame if _keep_all else keys, distinct_rows(keys.columns, frame.nrow).firsts)


def _sliced(mask: GroupMask, frame: Frame, places: Iterable[Ints]) -> Frame:
    """The rows at these places within each group, one group after another."""
    chosen = [start + own for start, own in zip(mask.segments.starts, places, strict=True)]
    return rows_of(frame, mask.order[np.concatenate(chosen)])


@builtin("slice", generic=True, snake_case=True)
def slice_(context: Context, _data: Frame, dots: LazyDots, _by: Promise | None = None) -> Frame:
    """Rows by their position in each group. Negative positions leave rows out.

    > slice(cars, c(1, n()))
      speed dist
    1     4    2
    2    25   85
    """
    mask, codes = GroupMask.of(context, _data, _by), codes_of(context, dots)
    if any(code.name for code in codes):
        raise RxError("the arguments of slice() take no names", hint="Try slice_head(n = ).")
    found = mask.stretches(codes[0]._replace(name="at"), ()) if len(codes) == 1 else None
    if found and (places := _sliced_at_once(mask.segments, found["at"])) is not None:
        return rows_of(_data, mask.order[places])
    values = [mask.evaluate(code) for code in codes]
    wanted = (concatenate([as_vector(v[i]) for v in values]) for i in range(mask.count))
    return _sliced(mask, _data, map(_slice_places, wanted, mask.sizes))


def _sliced_at_once(groups: Segments, wanted: PerRow) -> Ints | None:
    """The places among all the groups' rows, if the positions are numbers of one sign."""
    if wanted.vector.kind not in ("integer", "double"):
        return None
    numbers, spread = as_floats(wanted.vector), wanted.segments.spread
    is_there = (np.abs(numbers) >= 1) & (np.abs(numbers) <= spread(groups.counts))
    places: Ints = (spread(groups.starts) + np.abs(numbers) - 1)[is_there].astype(np.int64)
    if not (numbers < 0).any():
        return places
    is_all_left_out = (numbers < 0).all() and wanted.segments.counts.all()
    return np.delete(np.arange(groups.counts.sum()), places) if is_all_left_out else None


def _slice_places(wanted: Vector, size: int) -> Ints:
    if wanted.kind not in ("integer", "double") and not wanted.missing().all():
        raise RxError(f"slice() takes row numbers, not {describe(wanted)}", hint="Try filter().")
    numbers = as_floats(wanted)
    if (numbers < 0).any() and (numbers > 0).any():
        raise RxError("slice() cannot mix positive and negative positions")
    places = np.abs(numbers[(np.abs(numbers) >= 1) & (np.abs(numbers) <= size)]).astype(int) - 1
    return np.delete(np.arange(size), places) if (numbers < 0).any() else places


def _how_many(size: int, n: float | None, prop: float | None, *, may_exceed: bool = False) -> int:
    """A negative number or share counts the rows to leave out."""
    if n is not None and prop is not None:
        raise RxError("give `n` or `prop`, but not both")
    wanted = (1 if n is None else n) if prop is None else prop * size if size else 0
    if wanted < 0:
        return math.ceil(max(size + wanted, 0))
    if may_exceed:
        require_memory(wanted)
    return math.floor(wanted if may_exceed else min(wanted, size))


def _quotas(segments: Segments, n: float | None, prop: float | None) -> Ints:
    """For each row, how many rows of its group are wanted."""
    sizes, codes = np.unique(segments.counts, return_inverse=True)
    return segments.spread(np.array([_how_many(size, n, prop) for size in sizes.tolist()])[codes])


@builtin("slice_head", "slice_tail", snake_case=True)
def slice_end(
    context: Context,
    _data: Frame,
    *,
    n: float | None = None,
    prop: float | None = None,
    by: Promise | None = None,
) -> Frame:
    """The first or the last rows of each group.

    > slice_tail(cars, n = 2)$dist
    [1] 120  85
    """
    mask = GroupMask.of(context, _data, by)
    places = mask.segments.places
    if context.name == "slice_tail":
        places = mask.segments.spread(mask.segments.counts) - 1 - places
    return rows_of(_data, mask.order[places < _quotas(mask.segments, n, prop)])


@builtin("slice_min", "slice_max", snake_case=True)
def slice_extreme(
    context: Context,
    _data: Frame,
    order_by: Promise,
    *,
    n: float | None = None,
    prop: float | None = None,
    by: Promise | None = None,
    with_ties: bool = True,
    na_rm: bool = False,
) -> Frame:
    """The rows of each group with the smallest or the largest values, in order.

    > slice_max(cars, dist, n = 2)$dist
    [1] 120  93
    """
    mask = GroupMask.of(context, _data, by)
    keys = rank_keys(mask.one_column(code_of(context, order_by), "order_by"))[mask.order]
    keys, segments = -keys if context.name == "slice_max" else keys, mask.segments
    order = segments.order(keys)
    keys, places = keys[order], segments.places
    if with_ties:
        places = segments.lowest_places(keys)
    kept = places < _quotas(segments, n, prop)
    return rows_of(_data, mask.order[order[kept & ~np.isnan(keys) if na_rm else kept]])


@builtin("top_n", snake_case=True)
def top_n(context: Context, x: Frame, n: float, wt: Promise | None = None) -> Frame:
    """The rows with the n largest values, or with a negative n the smallest, in their old order.

    > top_n(cars, 2, dist)$dist
    [1]  93 120
    """
    mask = GroupMask.of(context, x)
    if wt is None and not x.names:
        raise RxError("top_n() needs a column to rank by")
    code = code_of(context, wt) if wt else Code(None, Name(x.names[-1]), context.env)
    keys = rank_keys(mask.one_column(code, "wt"))[mask.order]
    is_top = mask.segments.ranks(-keys if n > 0 else keys, "min") <= abs(n)
    return rows_of(x, np.sort(mask.order[is_top]))


def _sampled(
    mask: GroupMask,
    frame: Frame,
    count: Callable[[int], int],
    replace: bool,
    weight: Promise | None,
) -> Frame:
    context = mask.context
    weights = mask.evaluate(code_of(context, weight)) if weight else [NULL] * mask.count
    draws = (
        context.call("sample.int", size, count(size), replace=replace, prob=prob)
        for size, prob in zip(mask.sizes, weights, strict=True)
    )
    return _sliced(mask, frame, (as_vector(draw).data - 1 for draw in draws))


@builtin("slice_sample", snake_case=True)
def slice_sample(
    context: Context,
    _data: Frame,
    *,
    n: float | None = None,
    prop: float | None = None,
    by: Promise | None = None,
    weight_by: Promise | None = None,
    replace: bool = False,
) -> Frame:
    """Rows drawn at random from each group.

    > set.seed(1); slice_sample(cars, n = 2)$dist
    [1] 22 32
    """
    count = partial(_how_many, n=n, prop=prop, may_exceed=replace)
    return _sampled(GroupMask.of(context, _data, by), _data, count, replace, weight_by)


@builtin("sample_n", "sample_frac", snake_case=True)
def sample_rows(
    context: Context,
    tbl: Frame,
    size: float = 1,
    replace: bool = False,
    weight: Promise | None = None,
) -> Frame:
    """So many rows, or such a share of them, drawn at random from each group.

    > nrow(sample_frac(cars, 0.8))
    [1] 40
    """
    if not 0 <= size < math.inf:
        raise RxError("`size` must be a positive number")

    def count(rows: int) -> int:
        return int(size) if context.name == "sample_n" else round(size * rows)

    return _sampled(GroupMask.of(context, tbl), tbl, count, replace, weight)
