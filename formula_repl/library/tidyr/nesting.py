"""Columns of tables."""

from collections.abc import Iterator

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.rlang.quoting import codes_of
from formula_repl.library.tidyselect.selection import choose_columns, chosen_names
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import NULL, Value, Vector, is_list, list_of, na_vector
from formula_repl.values.environment import LazyDots, Promise
from formula_repl.values.frame import Frame, RowNumbers, is_frame, rows_at
from formula_repl.values.frame_index import columns_at, without_columns
from formula_repl.values.matrix import row_count
from formula_repl.values.pieces import frame_pieces
from formula_repl.values.stacking import stack_alike
from formula_repl.values.tibble import Grouping, as_tibble, extended, group_names, grouped_like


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
    cells = {
        name: list(data.column(name).data) for name in chosen if not is_frame(data.column(name))
    }
    if keep_empty:
        cells = {name: [*_never_empty(items)] for name, items in cells.items()}
    sizes = {tuple(map(row_count, items)) for items in cells.values()}
    if len(sizes) > 1:
        raise RxError("the columns to unnest differ in size within a row")
    rows = np.repeat(np.arange(data.nrow), np.array(sizes.pop() if sizes else 1, dtype=int))
    columns: list[tuple[str, Vector]] = []
    for name, column in data.items():
        if name in cells:
            column = stack_alike([as_vector(item) for item in cells[name] if item is not NULL])
        else:
            column = rows_at(column, rows)
        is_spread = name in chosen and is_frame(column)
        prefix = "" if names_sep is None else name + names_sep
        inner = Frame.from_value(column).items() if is_spread else ()
        columns += [(prefix + own, part) for own, part in inner] if is_spread else [(name, column)]
    return grouped_like(extended(Frame([], [], RowNumbers(len(rows))), columns), data)


def _never_empty(items: list[Value]) -> Iterator[Value]:
    """A row of NA in place of each item that has no rows."""
    example = next((as_vector(item) for item in items if item is not NULL), na_vector("logical"))
    for item in items:
        yield item if row_count(item) else rows_at(example, np.array([-1]))
