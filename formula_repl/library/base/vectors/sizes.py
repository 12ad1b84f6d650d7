"""The length of a value, and its rows and columns."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.dispatch import has_script_method
from formula_repl.runtime.evaluator import QuickRoute
from formula_repl.values.arrays import extents_of
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import NULL, Scalar, Value, Vector, integers
from formula_repl.values.extract import elements_at
from formula_repl.values.frame import is_frame
from formula_repl.values.held import BARE_KINDS, Held, bare, is_plain
from formula_repl.values.matrix import row_count
from formula_repl.values.record import Wrappable
from formula_repl.values.replace import lengthen


def _quick_length(x: Held) -> Held | None:
    if type(x) is Vector:
        return None if "class" in x.attrs else len(x.data)
    return 1 if type(x) in BARE_KINDS or type(x) is Scalar else 0 if x is NULL else None


@builtin("length", generic=True, only_measures=True, quick=_quick_length)
def length(x: Value) -> int:
    """The number of elements; for a data frame, of columns.

    > length(c(4, 8, 15))
    [1] 3
    """
    return len(x)


def length_of(context: Context, x: Value) -> int:
    """The length, as any method of the script's has it."""
    if has_script_method("length", x, context.env):
        return int(as_vector(context.call("length", x)).data[0])
    return len(x)


@builtin("length<-")
def set_length(x: Vector, value: int) -> Vector:
    """Cut a vector short, or pad it with NA.

    > x <- 1:2; length(x) <- 3; x
    [1]  1  2 NA
    """
    if value < 0:
        raise RxError("a length cannot be negative")
    return elements_at(x, np.arange(value)) if value < len(x) else lengthen(x, value)


def _quick_dim(x: Held) -> Held | None:
    return bare(x.attrs["dim"].bare()) if is_plain(x) and "dim" in x.attrs else None


def _quick_extent(axis: int) -> QuickRoute:
    def route(x: Held) -> Held | None:
        is_bare = type(x) is Vector and "class" not in x.attrs
        extents = x.dim or () if is_bare else ()
        return extents[axis] if len(extents) == 2 else None

    return route


@builtin("dim", generic=True, only_measures=True, quick=_quick_dim)
def dim(x: Value) -> Value:
    """The rows and columns of a matrix or data frame.

    > dim(cars)
    [1] 50  2
    """
    extents = extents_of(x)
    return NULL if extents is None else integers(extents)


@builtin("nrow", only_measures=True, quick=_quick_extent(0))
def nrow(context: Context, x: Value) -> Wrappable:
    """The number of rows; NULL for a plain vector.

    > nrow(cars)
    [1] 50
    """
    if has_script_method("dim", x, context.env):
        return context.call("[", context.call("dim", x), 1)
    return row_count(x) if x.dim or is_frame(x) else NULL


@builtin("ncol", only_measures=True, quick=_quick_extent(1))
def ncol(context: Context, x: Value) -> Wrappable:
    """The number of columns; NULL for a plain vector.

    > ncol(cars)
    [1] 2
    """
    if has_script_method("dim", x, context.env):
        return context.call("[", context.call("dim", x), 2)
    return NULL if (shape := dim(x)) is NULL else as_vector(shape).take_or_na(np.array([1]))


@builtin("NROW", only_measures=True)
def any_nrow(context: Context, x: Value) -> int:
    """The number of rows, counting a vector as one column.

    > NROW(1:3)
    [1] 3
    """
    return row_count(x) if x.dim or is_frame(x) else length_of(context, x)


@builtin("NCOL", only_measures=True)
def any_ncol(context: Context, x: Value) -> Wrappable:
    """The number of columns, counting a vector as one.

    > NCOL(1:3)
    [1] 1
    """
    return ncol(context, x) if len(dim(x)) > 1 else int(x is not NULL)
