"""Tables from a formula, tables with margins, and flat tables."""

import math
from collections.abc import Iterator

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.arguments.drawn_data import draws_data
from formula_repl.library.base.frames.frames import as_long_frame
from formula_repl.library.base.frames.tables import (
    as_table,
    axes_of,
    cross_classified,
    nan_as_na,
    table,
)
from formula_repl.library.base.text.printing import style_with
from formula_repl.library.base.vectors.factors import factor_of
from formula_repl.library.stats.descriptive.aggregate import formula_columns
from formula_repl.printing.values.flat_tables import flat_table_lines
from formula_repl.runtime.builtins.converters import Numbers, Strings, converter_for
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import label
from formula_repl.syntax.nodes import Call, Name, Node, variable_names
from formula_repl.values.arrays import has_titles, titled, titles_of
from formula_repl.values.coerce import as_floats, as_kind, as_vector, class_of
from formula_repl.values.combine import concatenate
from formula_repl.values.core import (
    NULL,
    Floats,
    Value,
    Vector,
    doubles_or_na,
    integers,
    is_list,
    list_of,
    strings,
)
from formula_repl.values.environment import Function, LazyDots, Promise
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame
from formula_repl.values.grouping import Groups, cells_of
from formula_repl.values.language import Formula, Language, is_formula


@builtin("xtabs")
@draws_data(times=3, uses=3)
def xtabs(
    context: Context,
    formula: Formula,
    data: Value | None = None,
    subset: Promise | None = None,
    na_action: Function | None = None,
    *,
    na_rm: bool = False,
    addNA: bool = False,
    drop_unused_levels: bool = False,
) -> Vector:
    """Count the combinations of a formula's right side, or total its left side for each.

    > xtabs(~ am + vs, mtcars)["1", "0"]
    [1] 6
    """
    if data is not None and data.inherits("table"):
        data = context.call("as.data.frame", data)
    values, keys = formula_columns(context, formula, data, subset, na_action or "na.pass")
    if not keys.columns or not all(column.is_numeric for column in values.columns):
        raise RxError("xtabs() needs groups on the right of ~, and numbers or nothing on the left")
    factors = [factor_of(context, nan_as_na(key)) for key in keys.columns]
    factors = [f.with_na_level() if addNA and (f.codes < 0).any() else f for f in factors]
    factors = [f.drop_unused() if drop_unused_levels else f for f in factors]
    cells, titles = cells_of(factors), keys.names
    totals = [_group_totals(column, cells, na_rm) for column in values.columns]
    if len(totals) > 1:
        factors, titles = [*factors, Factor(cells.codes, values.names)], [*titles, ""]
    result = cross_classified(concatenate(totals or [integers(cells.counts())]), factors, titles)
    return result.with_class("xtabs", "table").with_attr("call", Language(context.matched_call()))


def _group_totals(column: Vector, groups: Groups, na_rm: bool) -> Vector:
    if not column.is_numeric or len(column) != len(groups.codes):
        raise RxError("only a column of numbers can be totalled")
    weights = np.where(column.missing() & na_rm, 0, as_floats(column))
    totals = doubles_or_na(
        np.bincount(groups.codes + 1, weights, groups.size + 1)[1:].astype(float)
    )
    return totals if column.kind == "double" else as_kind(totals, "integer")


@builtin("addmargins")
def add_margins(
    context: Context,
    A: Numbers,
    margin: Vector | None = None,
    FUN: Function | Vector | None = None,
    quiet: bool = False,
) -> Vector:
    """Add totals to a table, along every dimension or along those in `margin`.

    `FUN` may be a list with a function, or a list of functions, for each of those dimensions.

    > c(addmargins(table(mtcars$am)))
      0   1 Sum
     19  13  32
    """
    if not A.dim:
        raise RxError("'A' must be an array or table")
    axes = list(range(len(A.dim))) if margin is None else axes_of(A, margin)
    titles, labels = titles_of(A) if has_titles(A) else None, list(A.dimnames)
    summaries = _summaries(context, FUN, len(axes))
    if FUN is not None and len(axes) > 1 and not quiet:
        order = [f"{turn}: {titles[axis] if titles else ''}" for turn, axis in enumerate(axes, 1)]
        context.write_lines(["Margins computed over dimensions", "in the following order:", *order])

    def summary(numbers: Floats, function: Function | str) -> float:
        result = as_vector(context.call(function, doubles_or_na(numbers)))
        if len(result) != 1:
            raise RxError("'FUN' of addmargins() must give one number")
        return float(as_floats(result)[0])

    if not len(A):
        raise RxError("an empty table has no margins")
    cells = as_floats(A).reshape(A.dim, order="F")
    for axis, own in zip(axes, summaries, strict=True):
        labels[axis] = concatenate([labels[axis] or strings([""] * A.dim[axis]), strings(own)])
        edges = (np.apply_along_axis(summary, axis, cells, function) for function in own.values())
        cells = np.concatenate([cells, *(np.expand_dims(edge, axis) for edge in edges)], axis)
    attrs = {"dim": integers(cells.shape), "dimnames": list_of((n or NULL for n in labels), titles)}
    result = doubles_or_na(cells.ravel("F")).with_attrs(attrs)
    return result.with_class("table", *class_of(result)) if A.inherits("table") else result


def _summaries(
    context: Context, given: Function | Vector | None, count: int
) -> list[dict[str, Function | str]]:
    """For each margin, its functions under their names."""
    code, as_function = context.code_of("FUN") or Name("Sum"), converter_for(Function)
    if not isinstance(given, Vector):
        return [{label(code): given or "sum"}] * count

    def named(items: Vector, node: Node) -> Iterator[tuple[str, Value, Node]]:
        nodes = (
            node.operands
            if isinstance(node, Call) and len(node.args) == len(items)
            else [node] * len(items)
        )
        for place, (name, own) in enumerate(
            zip(items.names or [""] * len(items), nodes, strict=True)
        ):
            yield name or label(own), items.element(place), own

    if len(given) not in (1, count):
        raise RxError("'FUN' needs a function, or a list of them, for each margin")
    groups = [
        named(as_vector(item), node) if is_list(item) else [(name, item, node)]
        for name, item, node in named(given, code)
    ]
    found = [{name: as_function(item, context.env) for name, item, _ in group} for group in groups]
    return found * (count // len(found))


@builtin("ftable", generic=True)
def ftable(
    context: Context,
    dots: LazyDots,
    row_vars: Vector | None = None,
    col_vars: Vector | None = None,
    dnn: Strings | None = None,
) -> Vector:
    """Lay out a table of several dimensions flat, with the last, or a formula's left, on top.

    > dim(ftable(table(mtcars$cyl, mtcars$am, mtcars$vs)))
    [1] 6 2
    """
    first = dots.arguments[0].promise.force() if len(dots) else NULL
    if is_formula(first):
        x, row_vars, col_vars = _by_formula(context, Formula.from_value(first), dots)
    elif first.inherits("ftable"):
        x = ftable_as_table(as_vector(first))
    else:
        x = as_vector(first) if len(dots) == 1 and first.dim else table(context, dots)
    if dnn is not None:
        if len(dnn) != len(x.dimnames):
            raise RxError("'dnn' must name each dimension")
        x = titled(x, x.dim or (), x.dimnames, dnn)
    dim = x.dim or ()
    down, across = (axes_of(x, v) if v else None for v in (row_vars, col_vars))
    if across is None:
        across = [len(dim) - 1] if down is None else [a for a in range(len(dim)) if a not in down]
    if down is None:
        down = [axis for axis in range(len(dim)) if axis not in across]
    if len({*down, *across}) < len(down + across):
        raise RxError("'row.vars' and 'col.vars' can use each dimension only once")
    if len(kept := down + across) < len(dim):
        x = as_vector(context.call("marginSums", x, np.array(kept) + 1))
        dim, down, across = x.dim or (), [*range(len(down))], [*range(len(down), len(kept))]
    places = np.arange(len(x)).reshape(dim, order="F").transpose(across + down).ravel()
    titles, labels = titles_of(x), as_table(x).dimnames
    attrs: dict[str, Value] = {
        "dim": integers(math.prod(dim[axis] for axis in axes) for axes in (down, across)),
        "class": strings(["ftable"]),
    }
    for name, axes in (("row.vars", down), ("col.vars", across)):
        attrs[name] = list_of((labels[a] or NULL for a in axes), [titles[a] for a in axes])
    return x.take(places).with_attrs(attrs)


def _by_formula(
    context: Context, formula: Formula, dots: LazyDots
) -> tuple[Vector, Vector | None, Vector | None]:
    """The table for a formula such as across ~ down, and the names on each side, if any."""
    sides = [variable_names(side) for side in (formula.right, formula.response) if side]
    if len(sides) != 2 or len(dots) != 2 or dots.arguments[1].name not in (None, "data"):
        raise RxError("ftable() takes a formula such as a ~ b + c, and then only the data")
    data, names = dots.arguments[1].promise.force(), [*sides[0], *sides[1]]
    if "." not in names:
        data = context.call("marginSums" if data.inherits("table") else "[", data, names)
    counts = data if data.inherits("table") else context.call("table", data)
    down, across = (None if "." in side else strings(side) for side in sides)
    return as_vector(counts), down, across


@builtin("as.data.frame.ftable")
def ftable_as_frame(x: Vector) -> Frame:
    """A flat table as a data frame with a row for each cell."""
    return as_long_frame(ftable_as_table(x))


@builtin("as.table.ftable")
def ftable_as_table(x: Vector) -> Vector:
    """A flat table with a dimension for each variable again."""
    down, across = (x.attr(name) for name in ("row.vars", "col.vars"))
    if down is None or across is None:
        raise RxError("'x' must be an \"ftable\" object")
    labels = [as_vector(levels) for levels in (*down.data, *across.data)]
    # In a flat table the last variable of each side varies fastest.
    order = [*reversed(range(len(down))), *reversed(range(len(down), len(labels)))]
    places = np.arange(len(x)).reshape([len(labels[axis]) for axis in order], order="F")
    cells = x.take(places.transpose(order).ravel("F"))
    titles = [*(down.names or ()), *(across.names or ())]
    return titled(cells, [len(levels) for levels in labels], labels, titles).with_class("table")


@builtin("print.ftable")
def print_ftable(context: Context, x: Vector, digits: int | None = None) -> Invisible:
    """A flat table, with each label shown where it changes."""
    if len(x.dim or ()) != 2 or not {"row.vars", "col.vars"} <= x.attrs.keys():
        raise RxError("'x' must be an \"ftable\" object")
    context.write_lines(flat_table_lines(x, style_with(context, digits)))
    return Invisible(x)
