"""Running totals and extremes, differences, and extremes taken in parallel."""

from collections.abc import Callable
from functools import partial

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.numerics.sums import running_product, running_total
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.evaluator import QuickRoute
from formula_repl.values.arithmetic import are_integers, binary, compare
from formula_repl.values.coerce import as_floats, as_kind, as_vector, common_kind, describe
from formula_repl.values.combine import chosen, recycle
from formula_repl.values.core import (
    LARGEST_INTEGER,
    NULL,
    Floats,
    Ints,
    Mask,
    Value,
    Vector,
    integers,
    masked,
)
from formula_repl.values.extract import extract
from formula_repl.values.frame import rows_at
from formula_repl.values.held import NUMBER_KINDS, Held, bare, is_doubles, is_plain
from formula_repl.values.limits import require_memory
from formula_repl.values.matrix import row_count, shaped
from formula_repl.values.segmented import segments_of, window
from formula_repl.values.times import in_unit_of

_RUNNING: dict[str, Callable[[Floats], Floats]] = {
    "cumsum": running_total,
    "cumprod": running_product,
    "cummax": partial(np.maximum.accumulate, axis=-1),
    "cummin": partial(np.minimum.accumulate, axis=-1),
}


def _quick(running: Callable[[Floats], Floats]) -> QuickRoute:
    return lambda x: Vector("double", running(x.data)) if is_doubles(x) and not x.attrs else None


def _quick_cumsum(x: Held) -> Held | None:
    if not is_plain(x) or x.attrs or x.kind not in NUMBER_KINDS or not len(x.data):
        return None
    if x.kind == "double":
        return Vector("double", running_total(x.data))
    totals = np.add.accumulate(x.data, 0, np.int64)
    return Vector("integer", totals) if are_integers(totals) else None


_QUICK = {name: _quick(running) for name, running in _RUNNING.items()} | {"cumsum": _quick_cumsum}


@builtin("cumsum", "cumprod", "cummax", "cummin", group="Math", quick=_QUICK)
@window
def cumulative(context: Context, x: Vector) -> Vector:
    """The total, product, largest or smallest so far. All is NA from the first NA on.

    > cumsum(c(1, 2, NA, 4))
    [1]  1  3 NA NA
    """
    if x.inherits("factor"):
        raise RxError(f"‘{context.name}’ not meaningful for factors")
    segments = segments_of(x)

    def onwards(flags: Mask | None) -> Mask | None:
        if flags is None or not flags.any():
            return None
        return segments.along(_RUNNING["cummax"], flags.astype(float)) > 0

    is_converted = x.kind in ("character", "list") or context.value_of("x") is NULL
    x = as_kind(x, "double") if is_converted else x
    numbers = segments.along(_RUNNING[context.name], as_floats(x))
    result = masked("double", numbers, onwards(x.na))
    if x.kind == "double" or context.name == "cumprod":
        return result.with_names(x.name_vector)
    if (too_big := onwards(np.abs(numbers) > LARGEST_INTEGER)) is not None:
        warn("integer overflow in 'cumsum'; use 'cumsum(as.numeric(.))'")
    return as_kind(masked("double", result.data, too_big), "integer").with_names(x.name_vector)


def _quick_diff(x: Held) -> Held | None:
    is_series = is_doubles(x) and not x.attrs and len(x.data) > 1
    return bare(Vector("double", x.data[1:] - x.data[:-1])) if is_series else None


@builtin("diff", "diff.default", generic=True, quick=_quick_diff)
def diff(context: Context, x: Vector, lag: int = 1, differences: int = 1) -> Value:
    """Each element, or row, minus the one `lag` places before it.

    > diff(c(1, 4, 9, 16))
    [1] 3 5 7
    """
    if lag < 1 or differences < 1:
        raise RxError("'lag' and 'differences' must be integers >= 1")
    if len(x) and not x.is_numeric:
        raise RxError(f"diff() needs numbers or dates, not {describe(x)}")
    if lag * differences >= row_count(x):
        return context.call("[", x, 0)
    for _ in range(differences):
        rows = np.arange(row_count(x))
        later, earlier = _rows(x, rows[lag:]), _rows(x, rows[:-lag])
        x = (
            as_vector(context.call("-", later, earlier))
            if x.classes
            else binary("-", later, earlier)
        )
    return x


@builtin("stats::embed")
def embed(x: Vector, dimension: int = 1) -> Vector:
    """A series beside its lags: each row holds one value and those just before it.

    > embed(1:3, 2)
         [,1] [,2]
    [1,]    2    1
    [2,]    3    2
    """
    if len(x.dim or ()) > 1 or not 1 <= dimension <= len(x):
        raise RxError("embed() needs a vector, and a dimension from 1 to its length")
    require_memory((nrow := len(x) - dimension + 1) * dimension, "a matrix")
    places = np.arange(dimension)[::-1, None] + np.arange(nrow)
    return shaped(x.take(places.ravel()), (nrow, dimension))


def _quick_parallel(extreme: np.ufunc) -> QuickRoute:
    def route(x: Held, y: Held, /) -> Held | None:
        if type(x) is float and is_doubles(y) and not y.attrs:
            left, right, attrs = x, y.data, y.attrs
        elif is_doubles(x) and (type(y) is float or (is_doubles(y) and len(y) == len(x))):
            left, right, attrs = x.data, y if type(y) is float else y.data, x.attrs
        else:
            return None
        return bare(Vector("double", extreme(right, left), None, attrs))

    return route


_QUICK_PARALLEL = {"pmin": _quick_parallel(np.minimum), "pmax": _quick_parallel(np.maximum)}


@builtin("pmin", "pmax", quick=_QUICK_PARALLEL)
def parallel_extreme(context: Context, dots: Dots, na_rm: bool = False) -> Vector:
    """The smallest, or the largest, at each position.

    > pmax(c(-2, 3), 0)
    [1] 0 3
    """
    parts = [as_vector(value) for value in dots.values]
    if not parts or any(part.kind == "list" or part.inherits("factor") for part in parts):
        raise RxError(f"{context.name}() needs vectors of numbers, dates or text")
    parts = [in_unit_of(part, parts[0]) for part in parts]
    length = max(map(len, parts)) if all(map(len, parts)) else 0
    if length and any(length % len(part) for part in parts):
        warn("an argument will be fractionally recycled")
    kind = common_kind(["integer", *(part.kind for part in parts)])
    result, *others = (as_kind(part.take(slice(length)), kind) for part in parts)
    result = recycle(result, length)
    for other in others:
        other = other if len(other) == 1 else recycle(other, length)
        # The first that is missing wins, unless those are to be removed.
        gaps = result.missing()
        by_gaps = gaps & ~other.missing() if na_rm else other.missing() & ~gaps
        is_beyond = compare("<" if context.name == "pmin" else ">", other, result).data
        result = chosen(is_beyond | by_gaps, other, result)
    kept = parts[0].attrs if len(parts[0]) == length else parts[0].only("class", "tzone", "units")
    return result.with_attrs(kept)


def _rows(x: Vector, positions: Ints) -> Vector:
    return extract(x, [integers(positions + 1)]) if len(x.dim or ()) == 1 else rows_at(x, positions)
