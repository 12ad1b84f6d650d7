"""Set operations on the rows of two tables."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import Value, Vector
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.grouping import distinct_rows
from formula_repl.values.matrix import row_count
from formula_repl.values.stacking import stack_alike, stack_frames


def _stacked(x: Frame, y: Frame) -> Frame:
    if sorted(x.names) != sorted(y.names):
        raise RxError("`x` and `y` must have the same columns")
    return stack_frames([x, y], stack_alike)


@builtin("union_all")
def union_all(x: Vector, y: Vector) -> Vector:
    """The rows, or the elements, of both, repeats included.

    > nrow(union_all(cars, cars))
    [1] 100
    """
    if is_frame(x):
        return _stacked(Frame.from_value(x), Frame.from_value(y)).to_value()
    return stack_alike([x, y])


@builtin("union.data.frame", "intersect.data.frame", "setdiff.data.frame")
def combine_rows(context: Context, x: Frame, y: Frame) -> Frame:
    """The distinct rows that are in either table, in both, or in the first alone."""
    both = _stacked(x, y)
    rows, codes = distinct_rows(both.columns, both.nrow)
    if (operation := context.generic.partition(".")[0]) != "union":
        is_in_y = np.isin(codes[rows], codes[x.nrow :])
        rows = rows[(rows < x.nrow) & (is_in_y == (operation == "intersect"))]
    kept = both.take_rows(rows, renumber=True)
    return Frame(kept.names, kept.columns, kept.row_names, x.attrs)


@builtin("symdiff")
def symmetric_difference(context: Context, x: Vector, y: Vector) -> Value:
    """The rows, or the elements, that are in one but not both.

    > symdiff(1:3, 2:4)
    [1] 1 4
    """
    return context.call("union", context.call("setdiff", x, y), context.call("setdiff", y, x))


@builtin("setequal.data.frame")
def have_same_rows(context: Context, x: Vector, y: Vector) -> bool:
    """Do two tables hold the same rows, whatever the order and the repeats?"""
    return not row_count(symmetric_difference(context, x, y))
