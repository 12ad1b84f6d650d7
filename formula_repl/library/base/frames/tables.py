"""Counting into tables, and their margins and proportions."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from formula_repl.errors import RxError, listing
from formula_repl.library.base.vectors.factors import factor_of, level_texts, without_levels
from formula_repl.runtime.builtins.converters import Numbers, Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import label
from formula_repl.syntax.nodes import Name
from formula_repl.values.arithmetic import binary
from formula_repl.values.arrays import has_titles, titles_of
from formula_repl.values.coerce import as_floats, as_kind, as_vector
from formula_repl.values.core import (
    NULL,
    Array,
    Value,
    Vector,
    integers,
    is_list,
    list_of,
    masked,
    strings,
)
from formula_repl.values.environment import LazyDots
from formula_repl.values.factor import NA_LEVEL, Factor
from formula_repl.values.frame_build import letter_labels
from formula_repl.values.grouping import cells_of
from formula_repl.values.subscripts import select


def cross_classified(
    cells: Vector, factors: Sequence[Factor], titles: Sequence[str] | None
) -> Vector:
    """Cells as the array whose dimensions are these factors."""
    labels = [factor.labels if factor.levels else NULL for factor in factors]
    dim = integers(len(factor.levels) for factor in factors)
    return cells.with_attrs({"dim": dim, "dimnames": list_of(labels, titles)})


@builtin("table")
def table(
    context: Context,
    dots: LazyDots,
    exclude: Vector | None = None,
    useNA: Literal["no", "ifany", "always"] | None = None,
    dnn: Strings | None = None,
    deparse_level: int = 1,
) -> Vector:
    """Count each value, or each combination of values. NA is left out unless `useNA` asks.

    > c(table(c("a", "b", "a")))
    a b
    2 1
    """
    titles, values = _classifiers(dots, deparse_level)
    excluded = level_texts(context, exclude)
    if useNA is None:
        useNA = "ifany" if context.code_of("exclude") and NA_LEVEL not in excluded else "no"
    if useNA == "no" and context.code_of("exclude") is None:
        values = list(map(nan_as_na, values))
    factors = [_counted_levels(factor_of(context, x), excluded, useNA) for x in values]
    if dnn is not None and len(dnn) != len(factors):
        raise RxError("'dnn' must have one name for each variable")
    counts = integers(cells_of(factors).counts())
    result = cross_classified(counts, factors, dnn or titles).with_class("table")
    if dnn is None and context.code_of("dnn"):
        return result.with_attr("dimnames", result.attrs["dimnames"].without("names"))
    return result


def nan_as_na(x: Vector) -> Vector:
    """A table leaves out NaN along with NA, where a factor would make it a level."""
    return Vector(x.kind, x.data, x.missing(), x.attrs) if x.kind == "double" else x


def _classifiers(dots: LazyDots, deparse_level: int) -> tuple[list[str], list[Vector]]:
    values = [as_vector(promise.force()) for _, promise in dots]
    titles = [
        name or (label(p.node) if deparse_level > (not isinstance(p.node, Name)) else "")
        for name, p in dots
    ]
    if len(values) == 1 and is_list(whole := values[0]):
        titles = whole.names or [f"{titles[0]}.{i + 1}" for i in range(len(whole))]
        values = [as_vector(part) for part in whole.data]
    if not values:
        raise RxError("nothing to tabulate")
    if len({len(value) for value in values}) > 1:
        raise RxError("all arguments must have the same length")
    return titles, values


def _counted_levels(factor: Factor, excluded: list[str], use_na: str) -> Factor:
    if use_na == "always" or (use_na == "ifany" and (factor.codes < 0).any()):
        factor, excluded = factor.with_na_level(), without_levels(excluded, [NA_LEVEL])
    return factor.with_levels(without_levels(factor.levels, excluded))


@builtin("as.table", generic=True)
def as_table(x: Vector) -> Vector:
    """Treat a matrix or a named vector as a table. Missing labels become A, B, C.

    > dimnames(as.table(c(3, 4)))[[1]]
    [1] "A" "B"
    """
    if x.kind == "list" or not len(x):
        raise RxError("cannot coerce to a table")
    dim, labels = x.dim or (len(x),), x.dimnames or [x.name_vector]
    filled = [own or strings(letter_labels(n)) for own, n in zip(labels, dim, strict=True)]
    attrs = {
        "dim": integers(dim),
        "dimnames": list_of(filled, titles_of(x) if has_titles(x) else None),
    }
    return x.with_attrs(attrs).with_class("table")


@builtin("is.table")
def is_table(x: Value) -> bool:
    """Is this a table?

    > is.table(table(1))
    [1] TRUE
    """
    return x.inherits("table")


def axes_of(x: Vector, margin: Vector) -> list[int]:
    """The dimensions that `margin` numbers or names, counted from 0."""
    count, titles = len(x.dim or ()), titles_of(x)
    axes: list[int] = select(margin, count, strings(titles)).positions.tolist()
    if not all(0 <= axis < count for axis in axes) or len(set(axes)) < len(axes):
        known = f" ({listing(titles)})" if titles and all(titles) else ""
        raise RxError(f"'margin' must choose among the table's {count} dimensions{known}")
    return axes


def _totals(x: Vector, axes: list[int]) -> tuple[Array, Array]:
    """Sums over all other dimensions, which stay with extent 1, and which of the sums are NA."""
    dim = x.dim or (len(x),)
    others = tuple(axis for axis in range(len(dim)) if axis not in axes)
    na = np.zeros(len(x), dtype=bool) if x.na is None else x.na
    sums = as_floats(x).reshape(dim, order="F").sum(others, keepdims=True)
    return sums, np.asarray(na.reshape(dim, order="F").any(others, keepdims=True))


@builtin("margin.table", "marginSums")
def margin_table(context: Context, x: Numbers, margin: Vector | None = None) -> Value:
    """The totals for each level of some of a table's dimensions.

    > c(margin.table(table(mtcars$am, mtcars$vs), 1))
     0  1
    19 13
    """
    if margin is None or not len(margin):
        return context.call("sum", x)
    axes = axes_of(x, margin)
    sums, na = (np.moveaxis(a, axes, range(len(axes))).ravel("F") for a in _totals(x, axes))
    cells = as_kind(masked("double", sums, na), "double" if x.kind == "double" else "integer")
    titles, dim = titles_of(x), x.dim or ()
    attrs: dict[str, Value] = {"dim": integers(dim[axis] for axis in axes)}
    if "dimnames" in x.attrs:
        labels = (x.dimnames[axis] or NULL for axis in axes)
        attrs["dimnames"] = list_of(labels, [titles[a] for a in axes] if has_titles(x) else None)
    return cells.with_attrs({**attrs, **x.only("class")})


@builtin("prop.table", "proportions")
def proportions(context: Context, x: Vector, margin: Vector | None = None) -> Value:
    """Each cell as a share of the total, or with `margin` 1 or 2, of its row or column.

    > prop.table(c(a = 1, b = 3))
       a    b
    0.25 0.75
    """
    if margin is None or not len(margin):
        return context.call("/", x, context.call("sum", x))
    if not x.is_numeric or not x.dim:
        raise RxError("'x' is not an array of numbers")
    sums, na = (np.broadcast_to(a, x.dim).ravel("F") for a in _totals(x, axes_of(x, margin)))
    return binary("/", x, masked("double", sums, na))
