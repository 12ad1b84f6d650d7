"""Asking where, and whether, conditions hold; and choosing by them."""

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.library.base.vectors import quick
from formula_repl.runtime.builtins.converters import Dots, Integers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.arrays import titles_of
from formula_repl.values.coerce import as_floats, as_kind, as_vector, describe
from formula_repl.values.combine import concatenate
from formula_repl.values.core import Ints, Scalar, Value, Vector, integers, na_vector
from formula_repl.values.environment import Promise
from formula_repl.values.frame import is_frame
from formula_repl.values.matrix import shaped
from formula_repl.values.segmented import Known, reduction, segments_of


@builtin("which", quick=quick.which)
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


@builtin("which.max", "which.min")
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


@builtin("any", "all", group="Summary", quick=quick.QUANTIFIERS)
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


@builtin("isTRUE", "isFALSE")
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
    sources, picks = [na_vector("logical")], np.zeros(len(test), dtype=np.int64)
    for promise, chosen in ((yes, flags.data), (no, ~flags.data & ~flags.missing())):
        if not np.count_nonzero(chosen):
            continue
        if not len(source := as_vector(promise.force())):
            raise RxError("replacement has length zero")
        picks[chosen] = sum(map(len, sources)) + chosen.nonzero()[0] % len(source)
        sources.append(source)
    kept = test.only("names", "dim", "dimnames") if test.inherits("factor") else test.attrs
    return concatenate(sources).take(picks).with_attrs(kept)


def _named_positions(x: Vector, positions: Ints) -> Vector:
    return integers(positions + 1, x.name_vector and x.name_vector.take(positions))


def _as_flags(part: Vector) -> Vector:
    if len(part) and (part.kind == "character" or part.inherits("factor")):
        raise RxError(f"expected TRUE and FALSE, not {describe(part)}")
    if len(part) and part.kind in ("double", "list"):
        warn(f"coercing argument of type '{part.kind}' to logical")
    return as_kind(part, "logical")
