"""Inserting, replacing and counting elements, and runs of them."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.base.vectors.apply import elements_of
from formula_repl.runtime.builtins.converters import Doubles, Integers
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.console import captured_output
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_kind, as_vector
from formula_repl.values.combine import combine
from formula_repl.values.core import Ints, Value, Vector, integers, list_of, masked, strings
from formula_repl.values.extract import elements_at, member
from formula_repl.values.limits import require_memory
from formula_repl.values.ragged import is_ragged


@builtin("append")
def append(context: Context, x: Value, values: Value, after: int | None = None) -> Value:
    """Add values at the end, or after some position.

    > append(1:3, 9, after = 1)
    [1] 1 9 2 3
    """
    if after is None or after >= len(x):
        has_class = "class" in x.attrs or "class" in values.attrs
        return context.call("c", x, values) if has_class else combine([x, values])
    if after <= 0:
        return context.call("c", values, x)
    before, rest = (context.call("[", x, sign * np.arange(1, after + 1)) for sign in (1, -1))
    return context.call("c", before, values, rest)


@builtin("replace", runs_first=("values",))
def replace(context: Context, x: Value, list: Value, values: Value) -> Value:
    """A copy of x with the selected elements changed.

    > replace(1:3, 2, NA)
    [1]  1 NA  3
    """
    return context.call("[<-", x, list, value=values)


@builtin("utils::modifyList")
def modify_list(context: Context, x: Vector, val: Vector) -> Value:
    """A list with some parts replaced, at any depth. A part given as NULL is removed.

    > modifyList(list(n = 5, sd = 1), list(sd = 2))$sd
    [1] 2
    """
    if x.kind != "list" or val.kind != "list":
        raise RxError("both arguments must be lists")
    for name, new in zip(val.names or (), val.data, strict=False):
        if isinstance(old := x.get(name), Vector) and old.kind == new.type_name == "list":
            new = modify_list(context, old, new)
        x = as_vector(context.call("[[<-", x, name, value=new)) if name else x
    return x


@builtin("lengths")
def lengths(context: Context, x: Value, use_names: bool = True) -> Vector:
    """The length of each element of a list.

    > lengths(list(1:3, "a"))
    [1] 3 1
    """
    items = elements_of(context, x)
    counts = items.segments.counts if is_ragged(items) else map(len, items.data)
    if isinstance(x, Vector) and x.dim:
        return integers(counts).with_attrs(
            x.only("dim", "dimnames") if use_names else x.only("dim")
        )
    return integers(counts, items.name_vector if use_names else None)


@builtin("tabulate")
def tabulate(bin: Vector, nbins: int | None = None) -> Ints:
    """How often each of 1, 2, 3 ... occurs.

    > tabulate(c(1, 3, 3))
    [1] 1 0 2
    """
    if bin.kind not in ("integer", "double"):
        raise RxError("'bin' must be numeric or a factor")
    numbers = as_kind(bin, "integer").data
    if (nbins := int(numbers.max(initial=1)) if nbins is None else nbins) < 0:
        raise RxError("'nbins' cannot be negative")
    require_memory(nbins)
    return np.bincount(numbers[(numbers > 0) & (numbers <= nbins)] - 1, minlength=nbins)


@builtin("findInterval", runs_first=("vec",))
def find_interval(
    x: Doubles,
    vec: Doubles,
    rightmost_closed: bool = False,
    all_inside: bool = False,
    left_open: bool = False,
) -> Vector:
    """How many of the sorted break points lie at or below each value.

    > findInterval(c(55, 70, 95), c(60, 70, 80))
    [1] 0 2 3
    """
    if np.isnan(vec).any() or (vec[1:] < vec[:-1]).any():
        raise RxError("'vec' must be sorted non-decreasingly and not contain NAs")
    places = np.searchsorted(vec, x, side="left" if left_open else "right")
    if rightmost_closed and len(vec):
        places += (x == vec[0]) if left_open else -1 * (x == vec[-1])
    return masked(
        "integer", np.clip(places, 1, len(vec) - 1) if all_inside else places, np.isnan(x)
    )


@builtin("rle")
def rle(x: Vector) -> Vector:
    """The lengths and values of the runs of equal elements.

    > rle(c(5, 5, 2))$lengths
    [1] 2 1
    """
    if x.kind == "list" or x.attrs.keys() - {"names"}:
        raise RxError("'x' must be a vector of an atomic type")
    is_last = np.ones(len(x), dtype=bool)
    is_last[:-1] = x.data[1:] != x.data[:-1]
    if x.na is not None:
        is_last[:-1] |= x.na[1:] | x.na[:-1]
    [ends] = is_last.nonzero()
    lengths = ends + 1
    lengths[1:] = ends[1:] - ends[:-1]
    # As in R, each length takes the name of the element that ends its run by differing.
    names = x.names and strings([*x.names, ""]).take(ends + 1)
    parts = [integers(lengths, names or None), elements_at(x, ends)]
    return list_of(parts, ["lengths", "values"]).with_class("rle")


@builtin("inverse.rle")
def inverse_rle(context: Context, x: Value) -> Value:
    """The vector that some runs describe.

    > inverse.rle(list(lengths = 2:1, values = c(5, 2)))
    [1] 5 5 2
    """
    return context.call("rep", member(x, "values"), member(x, "lengths"))


@builtin("print.rle")
def print_rle(context: Context, x: Value) -> Invisible:
    """Show the first runs."""
    context.write("Run Length Encoding\n")
    for part in ("lengths", "values"):
        with captured_output(context.evaluator) as pieces:
            context.call("str", member(x, part), **{"digits.d": context.style.digits})
        context.write(f"  {part:7}:{''.join(pieces)}")
    return Invisible(x)


@builtin("sequence")
def sequence(nvec: Integers, from_: Integers | None = None, by: Integers | None = None) -> Ints:
    """1 to n for each n, joined.

    > sequence(c(2, 3))
    [1] 1 2 1 2 3
    """
    if (nvec < 0).any():
        raise RxError("a length cannot be negative")
    require_memory(total := int(nvec.sum()))
    first, step = (
        np.repeat(np.resize(1 if v is None else v, len(nvec)), nvec) for v in (from_, by)
    )
    return np.asarray(first + step * (np.arange(total) - np.repeat(np.cumsum(nvec) - nvec, nvec)))
