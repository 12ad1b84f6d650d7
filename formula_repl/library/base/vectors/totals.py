"""Totals, means and extremes."""

import math
from collections.abc import Callable

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.numerics import sums
from formula_repl.numerics.segments import Segments
from formula_repl.runtime.builtins.converters import Dot, Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.evaluator import QuickRoute
from formula_repl.values.coerce import as_floats, as_vector, describe, text_items
from formula_repl.values.collation import sorted_codes
from formula_repl.values.combine import combine, concatenate
from formula_repl.values.core import (
    LARGEST_INTEGER,
    Floats,
    Kind,
    Value,
    Vector,
    is_list,
    na_vector,
)
from formula_repl.values.extract import element_attributes
from formula_repl.values.frame import is_frame
from formula_repl.values.held import Held, complete_numbers, gathered, is_numbers, unnamed
from formula_repl.values.segmented import Known, reduction
from formula_repl.values.times import in_one_unit


def pooled(dots: Dots, function: str) -> Vector:
    """All the elements of all the arguments, a data frame's columns included."""
    for name in dots.named:
        if name.replace("_", ".").lower().startswith(("na.", "rm.", "narm")):
            raise RxError(f"unused argument ({name} = ...)", hint="Did you mean 'na.rm'?")
    parts = list(map(as_vector, dots.values))
    if all(part.kind != "list" and not element_attributes(part) for part in parts):
        return parts[0].bare() if len(parts) == 1 else concatenate(parts)
    parts = [column for part in parts for column in (part.data if is_frame(part) else [part])]
    for part in parts:
        is_ordered = part.inherits("ordered") and function in ("min", "max", "range")
        if part.kind == "list" or (part.inherits("factor") and not is_ordered):
            raise RxError(f"‘{function}’ is not meaningful for {describe(part)}")
    if len({tuple(text_items(p.attrs["levels"])) for p in parts if p.inherits("ordered")}) > 1:
        raise RxError(f"‘{function}’ needs ordered factors with the same levels")
    parts = list(in_one_unit(parts))
    joined = parts[0].bare() if len(parts) == 1 else concatenate(parts)
    return joined.with_attrs(element_attributes(parts[0].without("contrasts")) if parts else {})


def _quick_sum(*given: Held, na_rm: Held = False) -> Held | None:
    subject = given[0] if len(given) == 1 and type(given[0]) is Vector else gathered(given)
    if (x := complete_numbers(subject, na_rm)) is None:
        return None
    if x.kind == "double":
        return sums.total(x.data)
    whole = int(np.count_nonzero(x.data) if x.kind == "logical" else np.add.reduce(x.data))
    return whole if abs(whole) <= LARGEST_INTEGER else None


@builtin("sum", group="Summary", quick=_quick_sum)
@reduction
def sum_(dots: Dots, na_rm: bool = False) -> Value:
    """The total of all the arguments.

    > sum(c(1, NA, 3), na.rm = TRUE)
    [1] 4
    """
    x = _numeric(pooled(dots, "sum"))
    known = Known.of(x, na_rm)
    if x.kind == "double":
        attrs = x.attrs if x.inherits("difftime") else {}
        return known.summaries("double", known.segments.totals(known.values.data), attrs)
    totals = known.segments.reduce(np.add, known.values.data, 0, np.int64)
    totals = totals if known.unknown is None else np.where(known.unknown, 0, totals)
    if x.kind == "integer" and max(map(abs, totals.tolist())) > LARGEST_INTEGER:
        return known.summaries("double", totals.astype(float))
    return known.summaries("integer", totals)


def _quick_prod(x: Held) -> Held | None:
    return float(np.multiply.reduce(as_floats(x))) if is_numbers(x) else None


@builtin("prod", group="Summary", quick=_quick_prod)
@reduction
def prod(dots: Dots, na_rm: bool = False) -> Value:
    """The product of all the arguments.

    > prod(1:5)
    [1] 120
    """
    known = Known.of(_numeric(pooled(dots, "prod")), na_rm)
    return known.summaries("double", known.segments.reduce(np.multiply, as_floats(known.values), 1))


def _quick_extreme(
    of_numbers: Callable[..., Held], find: Callable[[Floats], np.intp]
) -> QuickRoute:
    def route(*given: Held, na_rm: Held = False) -> Held | None:
        if len(given) == 1 and (x := complete_numbers(given[0], na_rm)) is not None:
            return x.data.item(find(x.data)) if len(x.data) and x.kind != "logical" else None
        kind: type = int
        if Vector in map(type, given):
            given = tuple(map(unnamed, given))
        for number in given:
            if type(number) is float and number == number:
                kind = float
            elif type(number) is not int:
                return None
        return kind(of_numbers(given)) if given and type(na_rm) is bool else None

    return route


_quick_min = _quick_extreme(min, np.ndarray.argmin)
_quick_max = _quick_extreme(max, np.ndarray.argmax)


def _quick_range(*given: Held, na_rm: Held = False) -> Held | None:
    return gathered((_quick_min(*given, na_rm=na_rm), _quick_max(*given, na_rm=na_rm)))


@builtin("min", "max", group="Summary", quick={"min": _quick_min, "max": _quick_max})
@reduction
def extreme(context: Context, dots: Dots, na_rm: bool = False) -> Vector:
    """The smallest or the largest of all the arguments.

    > max(c(3, 9), 4)
    [1] 9
    """
    return _extreme(pooled(dots, context.name), context.name, na_rm)


@builtin("range", group="Summary", quick=_quick_range)
def range_(dots: Dots, na_rm: bool = False, finite: bool = False) -> Vector:
    """The smallest and the largest.

    > range(c(3, 9, 4))
    [1] 3 9
    """
    flat = [Dot(n, combine([v], recursive=True) if is_list(v) else v) for n, v in dots]
    x = pooled(Dots(flat), "range")
    if finite and x.kind == "double":
        x = x.take(np.isfinite(x.data)).with_attrs(x.attrs)
    ends = [_extreme(x, which, na_rm or finite) for which in ("min", "max")]
    return concatenate(ends).with_attrs(x.attrs)


def _quick_mean(x: Held, *, na_rm: Held = False) -> Held | None:
    if (known := complete_numbers(x, na_rm)) is None:
        return None
    if known.kind == "logical" and len(known.data):
        return int(np.count_nonzero(known.data)) / len(known.data)
    return sums.mean(as_floats(known))


@builtin("mean", "mean.default", generic=True, quick=_quick_mean)
@reduction
def mean(context: Context, x: Value, trim: float = 0, na_rm: bool = False) -> Value:
    """The average, perhaps after trimming a share of the values from each end.

    > mean(c(1, 2, 9))
    [1] 4
    """
    is_slip = trim and len(x) == 1 and all(name != "trim" for name, _ in context.node.args)
    if not 0 <= trim <= 0.5 or is_slip:
        hint = "To average several numbers, join them first: mean(c(1, 2, 9))."
        raise RxError("the second argument of mean() is 'trim', a share up to 0.5", hint=hint)
    if not (isinstance(x, Vector) and x.is_numeric):
        warn("argument is not numeric or logical: returning NA")
        return na_vector("double")
    attrs = element_attributes(x) if not x.inherits("AsIs") else {}
    known = Known.of(x, na_rm)
    numbers, segments = as_floats(known.values), known.segments
    if trim:
        numbers, segments = _trimmed(numbers, segments, trim)
    return known.summaries("double", segments.means(numbers), attrs)


def _trimmed(numbers: Floats, segments: Segments, share: float) -> tuple[Floats, Segments]:
    """A NaN stays, to spoil its mean."""
    counts, ordered = segments.spread(segments.counts), segments.along(np.sort, numbers)
    cut = np.minimum(np.floor(counts * share), (counts - 1) // 2)
    kept = ((segments.places >= cut) & (segments.places < counts - cut)) | np.isnan(ordered)
    return ordered[kept], segments.where(kept)


def _numeric(x: Vector) -> Vector:
    if not x.is_numeric:
        raise RxError(f"invalid 'type' ({x.kind}) of argument")
    return x


def _extreme(x: Vector, which: str, na_rm: bool) -> Vector:
    attrs = {} if x.inherits("AsIs") else x.attrs
    values, segments, unknown = known = Known.of(x, na_rm)
    operation = np.minimum if which == "min" else np.maximum
    kind: Kind
    if x.kind == "character":
        distinct, codes = sorted_codes(values)
        kind, found = x.kind, distinct.take_or_na(segments.reduce(operation, codes, -1)).data
    elif x.kind == "double":
        kind, found = x.kind, segments.reduce(operation, values.data, 0)
    else:
        kind, found = "integer", segments.reduce(operation, values.data, 0, np.int64)
    empty = segments.counts == 0
    if not np.count_nonzero(empty if unknown is None else empty & ~unknown):
        return known.summaries(kind, found, attrs)
    limit = math.inf if which == "min" else -math.inf
    warn(f"no non-missing arguments to {which}; returning {'Inf' if limit > 0 else '-Inf'}")
    attrs = {} if x.inherits("factor") else attrs
    return known.summaries("double", np.where(empty, limit, found).astype(float), attrs)
