"""Running code among a data frame's columns: with, within, subset and transform."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.mask import data_mask
from formula_repl.values.coerce import describe
from formula_repl.values.core import NULL, Value, Vector, integers, list_of, logicals, strings
from formula_repl.values.environment import Environment, LazyDots, Promise
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.frame_build import build_frame, make_names
from formula_repl.values.frame_index import replace_columns
from formula_repl.values.matrix import row_count


@builtin("with", generic=True, keeps_visibility=True)
def with_(context: Context, data: Value, expr: Promise) -> Value:
    """Run code in which the columns of a data frame are variables.

    > with(cars, max(dist / speed))
    [1] 5.714286
    """
    return context.evaluate(expr.node, data_mask(data, expr.env))


@builtin("within", generic=True)
def within(context: Context, data: Vector, expr: Promise) -> Value:
    """A data frame with the changes that some code makes to its columns.

    > within(data.frame(x = 1:2), y <- x * 10)
      x  y
    1 1 10
    2 2 20
    """
    mask = data_mask(data, expr.env)
    context.evaluate(expr.node, mask)
    old = data.names or []
    # R adds the newest variable first.
    names = [*old, *(name for name in reversed(list(mask.names())) if name not in old)]
    values = {name: mask.get(name) or NULL for name in names}
    if is_frame(data):
        frame = Frame.from_value(data)
        return replace_columns(frame, strings(values), list(values.values())).to_value()
    kept = {name: value for name, value in values.items() if value is not NULL}
    return list_of(kept.values(), kept)


@builtin("subset", generic=True)
def subset(
    context: Context,
    x: Vector,
    subset: Promise | None = None,
    select: Promise | None = None,
    drop: bool = False,
) -> Value:
    """The rows where a condition is TRUE, and the columns that `select` names.

    > subset(cars, dist > 100, select = speed)
       speed
    49    24
    """
    rows = logicals([True])
    if subset is not None:
        scope = data_mask(x, subset.env) if is_frame(x) else subset.env
        rows = _true_only(context.evaluate(subset.node, scope))
    if not is_frame(x) and len(x.dim or ()) != 2:
        return context.call("[", x, rows)
    names = x.name_vector if is_frame(x) else x.dimnames[1]
    columns: Value = logicals([True] * (x.dim[1] if x.dim else len(x)))
    if select is not None:
        places = {name: integers([i]) for i, name in enumerate(names.items() if names else (), 1)}
        columns = context.evaluate(select.node, Environment(select.env, {**places}))
    if len(rows) == 1:
        rows = logicals(np.repeat(rows.data, row_count(x)))
    return context.call("[", x, rows, columns, drop=drop)


def _true_only(condition: Value) -> Vector:
    if not isinstance(condition, Vector) or condition.kind != "logical":
        raise RxError("'subset' must be logical", hint=f"It is {describe(condition)}.")
    return logicals(condition.data)


@builtin("transform", generic=True)
def transform(context: Context, _data: Vector, dots: LazyDots) -> Frame:
    """A data frame with columns added or replaced. Each is computed from the old columns.

    > transform(data.frame(x = 1:2), y = x * 10)
      x  y
    1 1 10
    2 2 20
    """
    frame = Frame.from_value(_data) if is_frame(_data) else build_frame([(None, "X_data", _data)])
    data = frame.to_value()
    added: list[tuple[str | None, str, Value]] = []
    for name, promise in dots:
        if name is None:
            raise RxError("each new column of transform() needs a name", promise.node.span)
        value = context.evaluate(promise.node, data_mask(data, promise.env))
        if name in frame.names:
            frame = replace_columns(frame, strings([name]), [value])
        else:
            added.append((name, name, value))
    if not added:
        return frame
    joined = build_frame([(None, "", frame.to_value()), *added])
    return joined.with_columns(make_names(joined.names), joined.columns)
