"""Dropping and filling in missing values."""

import re
from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.dplyr.mask import GroupMask
from formula_repl.library.rlang.quoting import codes_of
from formula_repl.library.tidyselect.selection import choose_columns
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import Ints, Vector, is_list
from formula_repl.values.environment import LazyDots, Promise
from formula_repl.values.frame import Frame, incomplete_rows, is_frame, rows_at
from formula_repl.values.frame_index import columns_at
from formula_repl.values.stacking import with_filler
from formula_repl.values.tibble import gaps_in, rows_of


@builtin("drop_na", generic=True)
def drop_na(context: Context, data: Frame, dots: LazyDots) -> Frame:
    """Drop the rows with a missing value in any column, or in any of those chosen.

    > nrow(drop_na(airquality, Ozone))
    [1] 116
    """
    chosen = choose_columns(context, data, codes_of(context, dots))
    checked = columns_at(data, list(chosen)) if chosen else data
    return rows_of(data, np.flatnonzero(~incomplete_rows(checked.to_value())))


@builtin("replace_na", generic=True)
def replace_na(data: Vector, replace: Vector) -> Vector:
    """Put a value in place of NA. For a data frame, give a list with one for each column.

    > replace_na(c(1, NA), 0)
    [1] 1 0
    """
    if is_frame(data):
        if not is_list(replace):
            raise RxError("`replace` must be a list, such as list(x = 0)")
        frame = Frame.from_value(data)
        fillers = dict(zip(replace.names or (), replace.data, strict=False))
        columns = (
            replace_na(column, as_vector(fillers[name])) if name in fillers else column
            for name, column in frame.items()
        )
        return frame.with_columns(frame.names, columns).to_value()
    if not (gaps := gaps_in(data)).any():
        return data
    places = np.where(gaps, len(data), np.arange(len(data)))
    return rows_at(with_filler(data.without("dim"), replace), places).with_names(data.name_vector)


@builtin("fill", generic=True, snake_case=True)
def fill(
    context: Context,
    data: Frame,
    dots: LazyDots,
    _direction: Literal["down", "up", "downup", "updown"] = "down",
    _by: Promise | None = None,
) -> Frame:
    """Fill each NA with the nearest value above it in its group, or below it.

    > fill(data.frame(x = c(1, NA, 3)), x)$x
    [1] 1 1 3
    """
    groups = GroupMask.of(context, data, _by).grouping.groups
    orders = {"down": groups.order(), "up": groups.order()[::-1]}
    columns = list(data.columns)
    for place in choose_columns(context, data, codes_of(context, dots)):
        for direction in re.findall("down|up", _direction):
            columns[place] = _carried(columns[place], orders[direction], groups.codes)
    return data.with_columns(data.names, columns)


def _carried(column: Vector, order: Ints, codes: Ints) -> Vector:
    is_source = ~incomplete_rows(column)[order] | (np.diff(codes[order], prepend=-1) != 0)
    sources = np.empty_like(order)
    sources[order] = order[np.maximum.accumulate(np.where(is_source, np.arange(len(order)), 0))]
    return rows_at(column, sources)
