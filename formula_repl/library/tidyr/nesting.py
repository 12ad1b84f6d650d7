"""Columns of tables, and of lists."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple, TypeAlias

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.rlang.quoting import codes_of
from formula_repl.library.tidyselect.selection import choose_columns, chosen_names
from formula_repl.numerics.segments import Segments
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_vector
from formula_repl.values.combine import concatenate
from formula_repl.values.core import (
    NULL,
    Ints,
    Value,
    Vector,
    integers,
    is_list,
    list_of,
    na_vector,
    strings,
)
from formula_repl.values.environment import LazyDots, Promise
from formula_repl.values.extract import element_at
from formula_repl.values.frame import Frame, RowNumbers, is_frame, rows_at
from formula_repl.values.frame_index import columns_at, without_columns
from formula_repl.values.matrix import row_count
from formula_repl.values.pieces import frame_pieces
from formula_repl.values.ragged import is_ragged
from formula_repl.values.stacking import stack_alike
from formula_repl.values.tibble import Grouping, as_tibble, extended, group_names, grouped_like

Columns: TypeAlias = list[tuple[str, Vector]]


@builtin("nest", generic=True, snake_case=True)
def nest(
    context: Context, _data: Frame, dots: LazyDots, _by: Promise | None = None, _key: str = "data"
) -> Frame:
    """One row for each group, with the group's other columns as a tibble in the column `data`.

    > sapply(nest(mtcars, .by = am)$data, nrow)
    [1] 13 19
    """
    codes = codes_of(context, dots)
    if len(codes) > 1 and any(code.name for code in codes):
        raise RxError("nest() can make only one column of tibbles")
    keys = chosen_names(context, _data, _by) or sorted(group_names(_data), key=_data.names.index)
    if codes:
        chosen = choose_columns(context, _data, (code._replace(name=None) for code in codes))
        inner = columns_at(_data, list(chosen))
        keys = keys if _by else without_columns(_data, inner.names).names
    else:
        inner = without_columns(_data, keys)
    groups, outer = Grouping.by_appearance(_data, keys)
    parts = frame_pieces(as_tibble(inner), groups)
    name = (codes[0].name if codes else None) or _key
    return grouped_like(extended(outer, [(name, list_of(parts))]), _data)


@builtin("unnest", generic=True, snake_case=True)
def unnest(
    context: Context,
    data: Frame,
    cols: Promise,
    *,
    keep_empty: bool = False,
    names_sep: str | None = None,
) -> Frame:
    """Spread a column of tables or vectors into rows, repeating the other columns.

    > unnest(tibble(id = 1:2, x = list(1:2, 3L)), x)$id
    [1] 1 1 2
    """
    chosen = [name for name in chosen_names(context, data, cols) if is_list(data.column(name))]
    lists = [name for name in chosen if not is_frame(data.column(name))]

    def spread(name: str, column: Vector) -> Columns:
        if name not in chosen or not is_frame(column):
            return [(name, column)]
        prefix = "" if names_sep is None else name + names_sep
        return [(prefix + own, part) for own, part in Frame.from_value(column).items()]

    cells = {name: _Cells.of(data.column(name)) for name in lists}
    return _in_place(_lengthened(data, cells, keep_empty)[0], spread)


@builtin("unnest_longer", snake_case=True)
def unnest_longer(
    context: Context,
    data: Frame,
    col: Promise,
    values_to: str = "{col}",
    indices_to: str | None = None,
    indices_include: bool | None = None,
    keep_empty: bool = False,
) -> Frame:
    """Give each element in a column of lists a row. Their names or places may go beside them.

    > unnest_longer(tibble(x = list(c(a = 1, b = 2), c(c = 3))), x)$x_id
    [1] "a" "b" "c"
    """
    cells = {name: _Cells.of(data.column(name)) for name in chosen_names(context, data, col)}
    cells = {name: own.with_names(data.column(name)) for name, own in cells.items()}
    frame, places = _lengthened(data, cells, keep_empty)

    def spread(name: str, column: Vector) -> Columns:
        if name not in cells:
            return [(name, column)]
        title, labels = values_to.replace("{col}", name), cells[name].labels
        values = [(title, _simplified(column))]
        if not (bool(indices_to or labels) if indices_include is None else indices_include):
            return values
        indices = labels or integers(cells[name].segments.places + 1)
        heading = (indices_to or f"{title}_id").replace("{col}", name)
        return [(heading, indices.take_or_na(places[name])), *values]

    return _in_place(frame, spread)


@builtin("unnest_wider", snake_case=True)
def unnest_wider(
    context: Context, data: Frame, col: Promise, names_sep: str | None = None
) -> Frame:
    """Give each name in a column of records a column of its own.

    > names(unnest_wider(tibble(x = list(list(a = 1), list(a = 2, b = 3))), x))
    [1] "a" "b"
    """
    chosen = chosen_names(context, data, col)

    def spread(name: str, column: Vector) -> Columns:
        if name not in chosen:
            return [(name, column)]
        prefix = "" if names_sep is None else name + names_sep
        if is_frame(column):
            return [(prefix + own, part) for own, part in Frame.from_value(column).items()]
        fields: dict[str, list[Value]] = defaultdict(lambda: [NULL] * len(column))
        for row in range(len(column)):
            record = as_vector(element_at(column, row))
            for place, field in enumerate(record.names or [""] * len(record)):
                if not (field or prefix):
                    raise RxError(f"`{name}` has parts with no name", hint="Give `names_sep`.")
                fields[field or str(place + 1)][row] = element_at(record, place)
        return [(prefix + field, _simplified(list_of(own))) for field, own in fields.items()]

    return _in_place(data, spread)


class _Cells(NamedTuple):
    """What a column holds, end to end, with a segment for each of its rows."""

    values: Vector
    segments: Segments
    labels: Vector | None = None

    @classmethod
    def of(cls, column: Vector) -> "_Cells":
        if is_ragged(column):
            return cls(column.flat, column.segments)
        if is_frame(column) or not is_list(column):
            return cls(column, Segments(np.ones(row_count(column), dtype=np.int64)))
        items = column.data.tolist()
        values = stack_alike([as_vector(item) for item in items if item is not NULL])
        return cls(values, Segments(np.fromiter(map(row_count, items), np.int64, len(items))))

    def with_names(self, column: Vector) -> "_Cells":
        """With the names that the column's elements have, if any has them."""
        if is_ragged(column) or not is_list(column) or is_frame(self.values):
            return self
        items = list(map(as_vector, column.data.tolist()))
        if not any(item.name_vector for item in items):
            return self
        labels = concatenate([item.name_vector or strings([""] * len(item)) for item in items])
        return _Cells(self.values.with_names(labels), self.segments, labels)


def _lengthened(
    data: Frame, cells: Mapping[str, _Cells], keep_empty: bool
) -> tuple[Frame, dict[str, Ints]]:
    """A row for each value in the cells, and the values' places, with -1 for an empty cell's."""
    sizes = np.ones(data.nrow, dtype=np.int64)
    for own in cells.values():
        counts = np.maximum(own.segments.counts, keep_empty)
        if ((counts != sizes) & (counts != 1) & (sizes != 1)).any():
            raise RxError("the columns to unnest differ in size within a row")
        sizes = np.where(counts == 1, sizes, counts)
    rows, places = Segments(sizes), {}
    for name, own in cells.items():
        counts, starts = rows.spread(own.segments.counts), rows.spread(own.segments.starts)
        places[name] = np.where(counts > 0, starts + np.minimum(rows.places, counts - 1), -1)
    sources = rows.spread(np.arange(data.nrow))
    columns = (
        rows_at(cells[name].values, places[name]) if name in cells else rows_at(column, sources)
        for name, column in data.items()
    )
    return Frame(data.names, columns, RowNumbers(len(sources)), data.attrs), places


def _in_place(data: Frame, spread: Callable[[str, Vector], Columns]) -> Frame:
    """With some columns in the place of each."""
    columns = [pair for name, column in data.items() for pair in spread(name, column)]
    return grouped_like(extended(Frame([], [], RowNumbers(data.nrow)), columns), data)


def _simplified(column: Vector) -> Vector:
    """A list as a vector, if each element is one value or none, and they can share a type."""
    if not is_list(column) or is_frame(column):
        return column
    gap = na_vector("logical")
    items = [item if len(item) else gap for item in column.data.tolist()]
    if all(isinstance(item, Vector) and item.kind != "list" and len(item) == 1 for item in items):
        with suppress(RxError):
            return stack_alike(items).with_names(column.name_vector)
    return column
