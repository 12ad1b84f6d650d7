"""Selecting from a data frame and assigning into one."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from formula_repl.errors import RxError, listing, suggestion
from formula_repl.numerics.arrays import greatest, least
from formula_repl.values.coerce import as_text, as_vector, describe
from formula_repl.values.combine import concatenate, make_unique
from formula_repl.values.core import (
    NULL,
    Ints,
    Value,
    Vector,
    integers,
    list_of,
    na_vector,
    strings,
)
from formula_repl.values.extract import elements_at
from formula_repl.values.frame import Frame, is_frame, rows_at
from formula_repl.values.limits import require_memory
from formula_repl.values.matrix import row_count
from formula_repl.values.replace import replace, replace_at
from formula_repl.values.subscripts import Selection, Subscript, select

# Up to this many names are simply searched for, one by one.
_FEW = 8


def select_columns(frame: Frame, subscript: Subscript) -> Frame:
    if subscript is None:
        return frame
    chosen, unknown = _selected(frame.names, subscript)
    if chosen and not 0 <= min(chosen) <= max(chosen) < len(frame.names):
        hint = f"The columns are {listing(frame.names)}."
        if unknown:
            hint = f"There is no '{unknown[0]}'. {suggestion(unknown[0], frame.names) or hint}"
        raise RxError("undefined columns selected", hint=hint)
    names = make_unique([frame.names[position] for position in chosen])
    columns = [frame.columns[position] for position in chosen]
    return Frame(names, columns, frame.row_names, {"class": frame.attrs["class"]})


def columns_at(frame: Frame, places: Sequence[int]) -> Frame:
    """Some columns by position from 0, with all the frame's attributes."""
    return frame.with_columns((frame.names[i] for i in places), (frame.columns[i] for i in places))


def without_columns(frame: Frame, names: Sequence[str]) -> Frame:
    unwanted = set(names)
    return columns_at(frame, [i for i, name in enumerate(frame.names) if name not in unwanted])


def columns_named(frame: Frame, names: Sequence[str]) -> Frame:
    return frame.with_columns(names, map(frame.column, names))


def row_positions(frame: Frame, subscript: Subscript) -> Selection:
    by_name = isinstance(subscript, Vector) and subscript.kind == "character"
    selection = select(subscript, frame.nrow, frame.row_labels if by_name else None)
    if not selection.new_names:
        return selection
    # The rows of an analysis of variance have names that are padded with spaces.
    labels = frame.row_labels.data.tolist()
    wanted = set(selection.new_names)
    trimmed = [name.rstrip() if name.rstrip() in wanted else name for name in labels]
    return select(subscript, frame.nrow, strings(trimmed))


def extract_cells(frame: Frame, rows: Subscript, columns: Subscript, drop: bool | None) -> Value:
    """`frame[rows, columns]`. One column becomes a vector unless `drop` is false."""
    frame = select_columns(frame, columns)
    if len(frame.columns) == 1 and drop is not False:
        column = frame.columns[0]
        return (
            column if rows is None else frame.rows_of(column, row_positions(frame, rows).positions)
        )
    if rows is not None:
        frame = frame.take_rows(row_positions(frame, rows).positions)
    return list_of(frame.columns, frame.names) if drop and frame.nrow == 1 else frame.to_value()


def fit_column(frame: Frame, value: Value) -> Vector:
    """A value as a whole column, repeated if it divides the height evenly."""
    if not isinstance(value, Vector):
        raise RxError(f"a data frame cannot have {describe(value)} as a column")
    height = row_count(value)
    if height != frame.nrow:
        if not height or height > frame.nrow or frame.nrow % height:
            rows = "row" if height == 1 else "rows"
            raise RxError(f"replacement has {height} {rows}, data has {frame.nrow}")
        value = rows_at(value, np.arange(frame.nrow) % height)
    return value.without("names") if "names" in value.attrs and value.kind != "list" else value


def replace_columns(frame: Frame, subscript: Subscript, values: list[Value]) -> Frame:
    """Put each value, in turn, in a selected column. NULL removes the column."""
    names = list(frame.names)
    columns: list[Value] = [*frame.columns]
    for turn, position in enumerate(_column_places(names, subscript)):
        value = values[turn % len(values)]
        columns += [NULL] * (position + 1 - len(columns))
        columns[position] = NULL if value is NULL else fit_column(frame, value)
    if NULL in columns:
        names = [name for name, column in zip(names, columns, strict=True) if column is not NULL]
        columns = [column for column in columns if column is not NULL]
    return frame.with_columns(names, cast("list[Vector]", columns))


def replace_cells(frame: Frame, rows: Subscript, columns: Subscript, value: Value) -> Frame:
    """`frame[rows, columns] <- value`, adding rows and columns as needed."""
    names = list(frame.names)
    places = _column_places(names, columns)
    if rows is None:
        values = _split_value(value, frame.nrow, len(places))
        return replace_columns(frame, columns, values) if places else frame
    positions, new_names = row_positions(frame, rows)
    if len(positions) and least(positions) < 0:
        raise RxError("missing values are not allowed in subscripted assignments of data frames")
    if len(positions) and (last := int(greatest(positions))) >= frame.nrow:
        frame = _add_rows(frame, last + 1, new_names)
    result = frame.columns + [na_vector("logical", frame.nrow) for _ in names[len(frame.names) :]]
    if len(places) > 1 and value.inherits("factor"):
        value = as_text(value)
    values = _split_value(value, len(positions), len(places)) if len(positions) else []
    for turn, place in enumerate(places if values else ()):
        result[place] = _replace_rows(result[place], positions, values[turn % len(values)])
    return frame.with_columns(names, result)


def replace_where(frame: Frame, mask: Vector, value: Value) -> Frame:
    """`frame[mask] <- value`, for a logical matrix of the frame's shape."""
    if mask.dim != (frame.nrow, len(frame.columns)):
        raise RxError("a logical matrix must have the shape of the data frame that it indexes")
    values, wanted = as_vector(value), int(mask.data.sum())
    if wanted and len(values) not in (1, wanted):
        raise RxError(f"replacement has {len(values)} items, need {wanted}")
    columns, used = [], 0
    for column, chosen in zip(frame.columns, mask.data.reshape(mask.dim[::-1]), strict=True):
        if count := int(chosen.sum()):
            piece = elements_at(values, np.arange(used, used + count) % len(values))
            column = replace_at(column, Selection(np.flatnonzero(chosen)), piece)
        columns.append(column)
        used += count
    return frame.with_columns(frame.names, columns)


def _selected(names: list[str], subscript: Subscript) -> tuple[list[int], tuple[str, ...]]:
    """The positions of some columns, and the names asked for that are not among theirs."""
    if isinstance(subscript, Vector) and subscript.kind == "character" and len(subscript) <= _FEW:
        wanted = subscript.items()
        if all(wanted) and all(map(names.__contains__, wanted)):
            return list(map(names.index, wanted)), ()
        if len(wanted) == 1 and wanted[0]:
            return [len(names)], (wanted[0],)
    by_name = isinstance(subscript, Vector) and subscript.kind == "character"
    positions, unknown = select(subscript, len(names), strings(names) if by_name else None)
    return positions.tolist(), unknown


def _column_places(names: list[str], subscript: Subscript) -> list[int]:
    """The selected columns' positions. Names for new columns are added to `names`."""
    positions, new_names = _selected(names, subscript)
    added = sorted({position for position in positions if position >= len(names)})
    if -1 in positions or added != list(range(len(names), len(names) + len(added))):
        raise RxError("new columns would leave holes after existing columns")
    names += new_names or [f"V{position + 1}" for position in added]
    return positions


def _split_value(value: Value, height: int, width: int) -> list[Value]:
    """What goes into each selected column."""
    if value is NULL:
        return [NULL]
    vector = as_vector(value)
    if vector.kind == "list":
        return list(vector.data) or [NULL]
    if width == 1 and len(vector.dim or ()) == 2 and row_count(vector) == height:
        return [vector]
    if len(vector) == 1 or width == 1:
        return [vector]
    if not len(vector) or height * width % len(vector):
        raise RxError(f"replacement has {len(vector)} items, need {height * width}")
    cells = np.arange(height * width).reshape(width, height) % len(vector)
    return [elements_at(vector, column) for column in cells]


def _replace_rows(column: Vector, positions: Ints, value: Value) -> Vector:
    height = row_count(value)
    if not height or len(positions) % height:
        raise RxError(f"replacement has {height} rows, data has {len(positions)}")
    if len(column.dim or ()) == 2:
        return replace(column, [integers(positions + 1), None], value)
    if is_frame(column):
        return replace_cells(
            Frame.from_value(column), integers(positions + 1), None, value
        ).to_value()
    return replace_at(column, Selection(positions), as_vector(value))


def _add_rows(frame: Frame, nrow: int, new_names: tuple[str, ...]) -> Frame:
    require_memory(nrow * max(len(frame.columns), 1), "a data frame")
    grown = frame.take_rows(np.arange(nrow), renumber=True)
    if not new_names and not frame.has_row_names:
        return grown
    added = strings(new_names) if new_names else integers(np.arange(frame.nrow, nrow) + 1)
    row_names = concatenate([frame.row_names, added])
    if len(set(row_names.data.tolist())) < nrow:
        row_names = strings(make_unique(as_text(row_names).data.tolist()))
    return Frame(grown.names, grown.columns, row_names, grown.attrs)
