"""Asking where, and whether, conditions hold; and choosing by them."""

import math
from collections.abc import Callable

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.runtime.builtins.converters import Dots, Integers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.evaluator import QuickRoute
from formula_repl.values.arrays import titles_of
from formula_repl.values.coerce import as_floats, as_kind, as_vector, describe
from formula_repl.values.combine import chosen, concatenate
from formula_repl.values.core import NULL, Floats, Ints, Scalar, Value, Vector, integers, na_vector
from formula_repl.values.environment import Promise
from formula_repl.values.frame import is_frame
from formula_repl.values.held import Held, bare, is_flags, is_numbers
from formula_repl.values.matrix import shaped
from formula_repl.values.segmented import Known, reduction, segments_of

_NA = na_vector("logical")


def _quick_which(x: Held) -> Held | None:
    return bare(_named_positions(x, x.data.nonzero()[0])) if is_flags(x) else None


@builtin("which", quick=_quick_which)
def which(x: Vector, arr_ind: bool = False, useNames: bool = True) -> Vector:
    """The positions that are TRUE; with `arr.ind`, their rows and columns.

    > which(c(a = 5, b = 1, c = 7) > 2)
    a c
    1 3
    """
    if x.kind != "logical":
        raise RxError("argument to 'which' is not logical")
    positions = np.flatnonzero(x.data)
    if not arr_ind or x.dim is None:
        return _named_positions(x if useNames else x.bare(), positions)
    places = array_ind(positions + 1, np.array(x.dim))
    if not useNames:
        return places
    rows = x.dimnames[0] and x.dimnames[0].take(positions % max(x.dim[0], 1))
    usual = ["row", "col"] if len(x.dim) == 2 else [f"dim{n + 1}" for n in range(len(x.dim))]
    titles = titles_of(x)
    return shaped(places, places.dim or (), rows, titles if any(titles) else usual)


@builtin("arrayInd")
def array_ind(ind: Integers, _dim: Integers) -> Vector:
    """The row and column of each position in an array of this shape.

    > arrayInd(5, c(2, 3))
         [,1] [,2]
    [1,]    1    3
    """
    if not len(_dim) or (_dim < 0).any() or (len(ind) and not _dim.all()):
        raise RxError("'.dim' must be the extents of an array")
    strides = np.cumprod([1, *np.maximum(_dim[:-1], 1)])
    places = (ind - 1) // strides[:, None] % np.maximum(_dim, 1)[:, None] + 1
    return shaped(integers(places.ravel()), (len(ind), len(_dim)))


def _quick_place(find: Callable[[Floats], np.intp]) -> QuickRoute:
    def route(x: Held) -> Held | None:
        if not is_numbers(x) or not len(x.data) or x.name_vector is not None:
            return None
        # numpy stops at a NaN, where R passes over it.
        return None if math.isnan(x.data.item(place := find(x.data))) else int(place) + 1

    return route


_QUICK_PLACES = {
    "which.max": _quick_place(np.ndarray.argmax),
    "which.min": _quick_place(np.ndarray.argmin),
}


@builtin("which.max", "which.min", quick=_QUICK_PLACES)
@reduction
def which_extreme(context: Context, x: Vector) -> Vector:
    """The position of the first largest or smallest element, passing over NA.

    > which.max(c(a = 2, b = 9, c = 9))
    b
    2
    """
    numbers, segments = as_floats(x), segments_of(x)
    extremes = segments.reduce(np.fmax if context.name == "which.max" else np.fmin, numbers, np.nan)
    found = np.flatnonzero(numbers == segments.spread(extremes))
    filled = segments.starts[~np.isnan(extremes)]
    return _named_positions(x, found[found.searchsorted(filled)] - filled)


def _quick_any(x: Held) -> Held | None:
    return bool(np.count_nonzero(x.data)) if is_flags(x) else x if type(x) is bool else None


def _quick_all(x: Held) -> Held | None:
    if is_flags(x):
        return bool(np.count_nonzero(x.data) == len(x.data))
    return x if type(x) is bool else None


@builtin("any", "all", group="Summary", quick={"any": _quick_any, "all": _quick_all})
@reduction
def any_or_all(context: Context, dots: Dots, na_rm: bool = False) -> Vector:
    """Is any, or is every, element TRUE? The answer is NA when it hangs on an NA.

    > all(c(TRUE, NA, FALSE))
    [1] FALSE
    """
    parts = [p for v in map(as_vector, dots.values) for p in (v.data if is_frame(v) else [v])]
    flags = _as_flags(parts[0]) if len(parts) == 1 else concatenate(list(map(_as_flags, parts)))
    known, is_any = Known.of(flags, na_rm), context.name == "any"
    operation = np.logical_or if is_any else np.logical_and
    answers = known.segments.reduce(operation, known.values.data, not is_any)
    if known.unknown is not None:
        known = known._replace(unknown=known.unknown & (answers != is_any))
    return known.summaries("logical", answers)


@builtin("isTRUE", "isFALSE", quick={"isTRUE": lambda x: x if type(x) is bool else None})
def is_truth(context: Context, x: Value) -> bool:
    """Is this exactly one TRUE, or exactly one FALSE?

    > isTRUE(c(TRUE, TRUE))
    [1] FALSE
    """
    is_flag = isinstance(x, Vector) and x.kind == "logical" and len(x) == 1
    return is_flag and as_vector(x).items() == [context.name == "isTRUE"]


@builtin("ifelse")
def ifelse(test: Vector, yes: Promise, no: Promise) -> Vector:
    """For each element of the test, that of `yes` where it is TRUE, or else that of `no`.

    > ifelse(c(1, 5, NA) > 2, "high", "low")
    [1] "low"  "high" NA
    """
    if type(test) is Scalar and test.kind == "logical":
        only = (yes if test.item else no).force()
        if type(only) is Scalar:
            return only
    flags = as_kind(test, "logical")
    has_yes = (count := int(np.count_nonzero(flags.data))) > 0
    has_no = count + (0 if flags.na is None else int(np.count_nonzero(flags.na))) < len(flags)
    result = chosen(flags.data, _branch(yes, has_yes), _branch(no, has_no))
    if flags.na is not None:
        result = chosen(flags.na, _NA, result)
    kept = test.only("names", "dim", "dimnames") if test.inherits("factor") else test.attrs
    return result.with_attrs(kept) if kept else result


def _branch(promise: Promise, is_needed: bool) -> Vector:
    if not is_needed:
        return _NA
    if (source := promise.force()) is NULL:
        raise RxError("replacement has length zero")
    return as_vector(source) if len(source) else na_vector(as_vector(source).kind)


def _named_positions(x: Vector, positions: Ints) -> Vector:
    names = x.name_vector
    return integers(positions + 1, None if names is None else names.take(positions))


def _as_flags(part: Vector) -> Vector:
    if len(part) and (part.kind == "character" or part.inherits("factor")):
        raise RxError(f"expected TRUE and FALSE, not {describe(part)}")
    if len(part) and part.kind in ("double", "list"):
        warn(f"coercing argument of type '{part.kind}' to logical")
    return as_kind(part, "logical")
