"""Spread a long table into a grid, or gather a grid into a long table."""

import numpy as np

from formula_repl.errors import RxError, note
from formula_repl.runtime.builtins.converters import Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Name, Node, head_of, variable_names
from formula_repl.values.coerce import as_vector, text_items
from formula_repl.values.combine import combine
from formula_repl.values.core import Ints, Vector, integers, strings
from formula_repl.values.extract import elements_at
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.grouping import grid_places, row_groups
from formula_repl.values.language import Formula
from formula_repl.values.limits import require_memory
from formula_repl.values.matrix import shaped
from formula_repl.values.stacking import stack_vectors


@builtin("acast", "dcast")
def cast(
    context: Context, data: Frame, formula: Formula, *, value_var: str | None = None
) -> Vector | Frame:
    """Lay one column out by `rows ~ columns`: acast as a matrix, dcast as a data frame.

    > acast(data.frame(a = c(1, 2), b = "u", z = c(5, 6)), a ~ b, value.var = "z")
      u
    1 5
    2 6
    """
    if formula.response is None:
        raise RxError("the formula needs two sides, as in rows ~ columns")
    if value_var is None:
        value_var = "value" if "value" in data.names or not data.names else data.names[-1]
        note(f"Using {value_var} as value column: use value.var to override.")
    (down, rows), (across, columns) = (_margin(data, s) for s in (formula.response, formula.right))
    require_memory(rows.nrow * columns.nrow)
    places = np.full((rows.nrow, columns.nrow), -1)
    places[down, across] = np.arange(data.nrow)
    if np.count_nonzero(places >= 0) < data.nrow:
        hint = "Summarise them first, as with aggregate()."
        raise RxError(f"several rows fall in one cell of {context.name}()", hint=hint)
    values = data.column(value_var)
    if context.name == "acast":
        cells = values.take_or_na(places.ravel(order="F"))
        return shaped(cells, places.shape, _labels(rows), _labels(columns))
    spread = [elements_at(values, column) for column in places.T]
    return Frame([*rows.names, *_labels(columns)], [*rows.columns, *spread])


def _margin(data: Frame, side: Node) -> tuple[Ints, Frame]:
    """Each row's place along one side of the grid, and the values that head those places."""
    if not _is_sum_of_names(side):
        raise RxError("each side of the formula must be column names, joined by +")
    keys = Frame.of({name: data.column(name) for name in variable_names(side)})
    codes = row_groups(keys.columns, data.nrow).codes
    return codes, keys.take_rows(np.unique(codes, return_index=True)[1], renumber=True)


def _is_sum_of_names(node: Node) -> bool:
    operands = getattr(node, "operands", ())
    return isinstance(node, Name) or (head_of(node) == "+" and all(map(_is_sum_of_names, operands)))


def _labels(keys: Frame) -> list[str]:
    return ["_".join(parts) for parts in zip(*map(text_items, keys.columns), strict=True)]


@builtin("melt")
def melt(
    context: Context,
    data: Vector,
    id_vars: Vector | None = None,
    measure_vars: Vector | None = None,
    variable_name: str = "variable",
    *,
    value_name: str = "value",
    varnames: Strings | None = None,
    na_rm: bool = False,
) -> Frame:
    """Stack the measured columns of a data frame, or the cells of a matrix, in one column.

    > melt(head(cars, 1), id.vars = "speed")
      speed variable value
    1     4     dist     2
    """
    if is_frame(data):
        frame = Frame.from_value(data)
        ids, measured = _roles(frame, id_vars, measure_vars)
        rows, which = grid_places([frame.nrow, len(measured)])
        keys = {name: elements_at(frame.column(name), rows) for name in ids}
        keys[variable_name] = Factor(which, measured).to_value()
        columns = [frame.column(name) for name in measured]
        parts = [strings(text_items(c)) if c.inherits("factor") else c for c in columns]
        is_alike = len({tuple(part.classes) for part in parts}) == 1
        values = stack_vectors(parts) if is_alike else as_vector(combine(parts)).bare()
    elif data.dim:
        keys, values = _cell_keys(context, data, varnames), data.bare()
    else:
        raise RxError("melt() needs a data frame or a matrix")
    long = Frame.of(keys | {value_name: values})
    return long.take_rows(np.flatnonzero(~values.missing())) if na_rm else long


def _roles(
    frame: Frame, ids: Vector | None, measured: Vector | None
) -> tuple[list[str], list[str]]:
    def names(chosen: Vector) -> list[str]:
        if not chosen.is_numeric:
            return text_items(chosen)
        return text_items(strings(frame.names).take_or_na(chosen.data.astype(int) - 1))

    def others(taken: list[str]) -> list[str]:
        return [name for name in frame.names if name not in taken]

    if measured is not None:
        return names(ids) if ids else others(names(measured)), names(measured)
    if ids is None:
        ids = strings(name for name, column in frame.items() if not column.is_numeric)
        note(f"Using {', '.join(names(ids)) or 'no columns'} as id variables")
    return names(ids), others(names(ids))


def _cell_keys(context: Context, array: Vector, names: list[str] | None) -> dict[str, Vector]:
    sizes = array.dim or ()
    titles = names or (array.attr("dimnames") or strings(())).names or [""] * len(sizes)
    if len(titles) != len(sizes):
        raise RxError("'varnames' needs a name for each dimension")
    keys = {}
    for axis, (places, labels) in enumerate(zip(grid_places(sizes), array.dimnames, strict=True)):
        key = integers(places + 1)
        if labels is not None:
            key = as_vector(context.call("type.convert", labels, **{"as.is": True})).take(places)
        if labels is not None and key.kind == "character":
            key = Factor(places, text_items(labels)).merge_equal_levels().to_value()
        keys[titles[axis] or f"Var{axis + 1}"] = key
    return keys
