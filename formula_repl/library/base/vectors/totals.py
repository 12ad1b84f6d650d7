"""Totals, means and extremes."""

import math

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.library.base.vectors import quick
from formula_repl.numerics.segments import Segments
from formula_repl.runtime.builtins.converters import Dot, Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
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
from formula_repl.values.segmented import Known, reduction
from formula_repl.values.times import in_one_unit


def pooled(dots: Dots, function: str) -> Vector:
    """All the elements of all the arguments, a data frame's columns included."""
    for name in dots.named:
        if name.replace("_", ".").lower().startswith(("na.", "rm.", "narm")):
            raise RxError(f"unused argument ({name} = ...)", hint="Did you mean 'na.rm'?")
    parts = [p for v in map(as_vector, dots.values) for p in (v.data if is_frame(v) else [v])]
    for part in parts:
        is_ordered = part.inherits("ordered") and function in ("min", "max", "range")
        if part.kind == "list" or (part.inherits("factor") and not is_ordered):
            raise RxError(f"‘{function}’ is not meaningful for {describe(part)}")
    if len({tuple(text_items(p.attrs["levels"])) for p in parts if p.inherits("ordered")}) > 1:
        raise RxError(f"‘{function}’ needs ordered factors with the same levels")
    parts = list(in_one_unit(parts))
    joined = parts[0].bare() if len(parts) == 1 else concatenate(parts)
    return joined.with_attrs(element_attributes(parts[0].without("contrasts")) if parts else {})


@builtin("sum", group="Summary", quick=quick.total)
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
    if x.kind == "integer" and max(map(abs, totals.tolist())) > LARGEST_INTEGER:
        return known.summaries("double", totals.astype(float))
    return known.summaries("integer", totals)


@builtin("prod", group="Summary")
@reduction
def prod(dots: Dots, na_rm: bool = False) -> Value:
    """The product of all the arguments.

    > prod(1:5)
    [1] 120
    """
    known = Known.of(_numeric(pooled(dots, "prod")), na_rm)
    return known.summaries("double", known.segments.reduce(np.multiply, as_floats(known.values), 1))


@builtin("min", "max", group="Summary", quick=quick.EXTREMES)
@reduction
def extreme(context: Context, dots: Dots, na_rm: bool = False) -> Vector:
    """The smallest or the largest of all the arguments.

    > max(c(3, 9), 4)
    [1] 9
    """
    return _extreme(pooled(dots, context.name), context.name, na_rm)


@builtin("range", group="Summary")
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


@builtin("mean", "mean.default", generic=True, quick=quick.mean)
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
