"""Totals, means and extremes."""

import math

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.numerics import sums
from formula_repl.runtime.builtins.converters import Dot, Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_kind, as_vector, describe
from formula_repl.values.collation import text_key
from formula_repl.values.combine import combine, concatenate
from formula_repl.values.core import LARGEST_INTEGER, Value, Vector, is_list, na_vector, scalar
from formula_repl.values.extract import element_attributes
from formula_repl.values.frame import is_frame


def present(x: Vector, na_rm: bool) -> Vector | None:
    """The elements to summarise, or None when an NA makes the answer NA."""
    if na_rm:
        return x.take(~x.missing())
    return None if x.na is not None else x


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
    joined = parts[0].bare() if len(parts) == 1 else concatenate(parts)
    return joined.with_attrs(element_attributes(parts[0].without("contrasts")) if parts else {})


@builtin("sum", group="Summary")
def sum_(dots: Dots, na_rm: bool = False) -> Value:
    """The total of all the arguments.

    > sum(c(1, NA, 3), na.rm = TRUE)
    [1] 4
    """
    x = _numeric(pooled(dots, "sum"))
    if (known := present(x, na_rm)) is None:
        return na_vector("double" if x.kind == "double" else "integer")
    if x.kind == "double":
        return scalar(sums.total(known.data)).with_attrs(x.attrs if x.inherits("difftime") else {})
    if abs(total := int(known.data.sum())) > LARGEST_INTEGER:
        return scalar(float(total))
    return scalar(total)


@builtin("prod", group="Summary")
def prod(dots: Dots, na_rm: bool = False) -> Value:
    """The product of all the arguments.

    > prod(1:5)
    [1] 120
    """
    known = present(_numeric(pooled(dots, "prod")), na_rm)
    return na_vector("double") if known is None else scalar(float(as_floats(known).prod()))


@builtin("min", "max", group="Summary")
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


@builtin("mean", "mean.default", generic=True)
def mean(x: Value, trim: float = 0, na_rm: bool = False) -> Value:
    """The average, perhaps after trimming a share of the values from each end.

    > mean(c(1, 2, 9))
    [1] 4
    """
    if not 0 <= trim <= 0.5 or (trim and len(x) == 1):
        hint = "To average several numbers, join them first: mean(c(1, 2, 9))."
        raise RxError("the second argument of mean() is 'trim', a share up to 0.5", hint=hint)
    if not (isinstance(x, Vector) and x.is_numeric):
        warn("argument is not numeric or logical: returning NA")
        return na_vector("double")
    attrs = element_attributes(x) if not x.inherits("AsIs") else {}
    if (known := present(x, na_rm)) is None:
        return na_vector("double").with_attrs(attrs)
    numbers = as_floats(known)
    if trim and len(numbers) and not np.isnan(numbers).any():
        cut = min(math.floor(len(numbers) * trim), (len(numbers) - 1) // 2)
        numbers = np.sort(numbers)[cut : len(numbers) - cut]
    return scalar(sums.mean(numbers)).with_attrs(attrs)


def _numeric(x: Vector) -> Vector:
    if not x.is_numeric:
        raise RxError(f"invalid 'type' ({x.kind}) of argument")
    return x


def _extreme(x: Vector, which: str, na_rm: bool) -> Vector:
    x = as_kind(x, "integer") if x.kind == "logical" else x
    attrs = {} if x.inherits("AsIs") else x.attrs
    if (known := present(x, na_rm)) is None:
        return na_vector(x.kind).with_attrs(attrs)
    if not len(known):
        limit = math.inf if which == "min" else -math.inf
        warn(f"no non-missing arguments to {which}; returning {'Inf' if limit > 0 else '-Inf'}")
        return scalar(limit)
    if x.kind == "character":
        return scalar((min if which == "min" else max)(set(known.items()), key=text_key))
    item = known.data.min() if which == "min" else known.data.max()
    return scalar(item.item()).with_attrs(attrs)
