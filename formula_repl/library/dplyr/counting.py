"""Counting the rows of each group."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.base.vectors.totals import sum_
from formula_repl.library.dplyr.groups import group_by, like_source
from formula_repl.library.dplyr.mask import GroupMask
from formula_repl.library.rlang.quoting import code_of
from formula_repl.runtime.builtins.converters import Dot, Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector, describe
from formula_repl.values.core import Vector, integers
from formula_repl.values.environment import LazyDots, Promise
from formula_repl.values.frame import Frame
from formula_repl.values.segmented import Segmented
from formula_repl.values.tibble import (
    Grouping,
    group_names,
    rows_of,
)


def _counts(context: Context, frame: Frame, wt: Promise | None) -> tuple[Grouping, Vector]:
    mask = GroupMask.of(context, frame)
    if wt is None:
        return mask.grouping, integers(mask.grouping.groups.counts())
    weights = mask.one_column(code_of(context, wt), "wt")
    if not weights.is_numeric:
        raise RxError(f"`wt` must be numbers, not {describe(weights)}")
    in_order = Segmented(weights.take(mask.order), mask.segments)
    totals = as_vector(sum_(Dots([Dot(None, in_order)]), na_rm=True))
    return mask.grouping, totals.take(slice(mask.grouping.groups.size))


def _with_count(frame: Frame, counts: Vector, name: str | None, sort: bool) -> Frame:
    if name is None:
        name = "n"
        while name in frame.names:
            name += "n"
    result = frame.with_column(name, counts)
    return rows_of(result, np.argsort(-as_floats(counts), kind="stable")) if sort else result


@builtin("count", "tally", generic=True, snake_case=True)
def count(
    context: Context,
    x: Frame,
    dots: LazyDots,
    wt: Promise | None = None,
    sort: bool = False,
    name: str | None = None,
    _drop: bool | None = None,
) -> Frame:
    """Count the rows for each combination of values. `tally` counts those of each group.

    > count(mtcars, am)
      am  n
    1  0 19
    2  1 13
    """
    keys = group_names(x)
    if context.name == "tally":
        if len(dots) > (wt is None):
            raise RxError("tally() takes one column of weights", hint="Try count().")
        wt, dots, keys = wt or next((p for _, p in dots), None), LazyDots([]), keys[:-1]
    grouping, counts = _counts(context, group_by(context, x, dots, True, _drop), wt)
    return like_source(_with_count(grouping.keys, counts, name, sort), x, keys)


@builtin("add_count", snake_case=True)
def add_count(
    context: Context,
    x: Frame,
    dots: LazyDots,
    wt: Promise | None = None,
    sort: bool = False,
    name: str | None = None,
) -> Frame:
    """Add a column with the number of rows that share each row's values.

    > add_count(mtcars, am)$n[1]
    [1] 13
    """
    frame = group_by(context, x, dots, _add=True)
    grouping, counts = _counts(context, frame, wt)
    frame = Frame(frame.names, frame.columns, frame.row_names, x.attrs)
    return _with_count(frame, counts.take(grouping.groups.codes), name, sort)


@builtin("add_tally", snake_case=True)
def add_tally(
    context: Context,
    x: Frame,
    wt: Promise | None = None,
    sort: bool = False,
    name: str | None = None,
) -> Frame:
    """Add a column with the number of rows in each row's group.

    > add_tally(group_by(mtcars, am))$n[1]
    [1] 13
    """
    return add_count(context, x, LazyDots([]), wt, sort, name)
