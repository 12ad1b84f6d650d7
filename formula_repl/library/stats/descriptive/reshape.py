"""`reshape`: repeated measurements side by side, or one under another."""

import re
from typing import Literal

import numpy as np

from formula_repl.errors import RxError, advise, warn
from formula_repl.runtime.builtins.converters import Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_vector, text_items
from formula_repl.values.core import Value, Vector, integers, is_list, strings
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame, rows_at
from formula_repl.values.frame_index import select_columns, without_columns
from formula_repl.values.stacking import stack_vectors
from formula_repl.values.tibble import Grouping

# Each column of the long table, and the wide table's columns that fill it, in time order.
Sources = dict[str, list[str]]


@builtin("reshape")
def reshape(
    context: Context,
    data: Frame,
    varying: Vector | None = None,
    v_names: Strings | None = None,
    timevar: str = "time",
    idvar: Strings | None = None,
    *,
    times: Vector | None = None,
    drop: Vector | None = None,
    direction: Literal["wide", "long"],
    new_row_names: Vector | None = None,
    sep: str = ".",
) -> Frame:
    """Go from a row for each subject to a row for each subject and time, or back.

    > reshape(data.frame(x.1 = 5, x.2 = 7), c("x.1", "x.2"), direction = "long")
        time x id
    1.1    1 5  1
    1.2    2 7  1
    """
    keys, dropped = idvar or ["id"], select_columns(data, drop).names if drop else []
    if direction == "wide" and varying is None:
        result = _wide(without_columns(data, dropped), v_names, timevar, keys, sep)
    elif direction == "long" and varying is not None and len(varying):
        sources, stamps = _sources(context, data, varying, v_names, sep)
        result = _long(without_columns(data, dropped), sources, timevar, keys, times or stamps)
    else:
        raise RxError("'varying' is needed to go long, and is not supported to go wide")
    if new_row_names is not None:
        result = Frame.from_value(context.call("row.names<-", result, new_row_names))
    return result


def _sources(
    context: Context, data: Frame, varying: Vector, names: list[str] | None, sep: str
) -> tuple[Sources, Vector]:
    """Which columns are stacked together, and the times that they stand for."""
    parts: list[Value] = list(varying.data) if is_list(varying) else [varying]
    groups = [select_columns(data, part).names for part in parts]
    if not is_list(varying) and names is None:
        return _guessed(context, groups[0], sep)
    if not is_list(varying) and names:
        # R deals the columns out to the names in alphabetical order, whatever order they came in.
        dealt = Factor.from_value(strings(names)).levels
        if dealt != names:
            advise("'v.names' is not sorted, so the columns get mixed up: give 'varying' as a list")
        groups = [groups[0][names.index(name) :: len(names)] for name in dealt]
    if not all(groups) or len(names or groups) != len(groups):
        raise RxError("'v.names' must have one name for each set of columns in 'varying'")
    sources = dict(zip(names or [group[0] for group in groups], groups, strict=True))
    return sources, integers(range(1, len(groups[0]) + 1))


def _guessed(context: Context, columns: list[str], sep: str) -> tuple[Sources, Vector]:
    """Read names such as x.1 as a variable and a time."""
    sources: Sources = {}
    stamps: dict[str, None] = {}
    for column in columns:
        pieces = column.split(sep) if sep else re.split(r"(?<=[A-Za-z])(?=\d)", column, maxsplit=1)
        if len(pieces) != 2:
            hint = "Give 'v.names', or the 'sep' that stands between a name and its time."
            raise RxError("failed to guess time-varying variables from their names", hint=hint)
        sources.setdefault(pieces[0], []).append(column)
        stamps[pieces[1]] = None
    are_numbers = all(re.fullmatch(r"\d+", stamp) for stamp in stamps)
    times = strings(stamps)
    return sources, as_vector(context.call("as.numeric", times)) if are_numbers else times


def _long(data: Frame, sources: Sources, timevar: str, keys: list[str], times: Vector) -> Frame:
    if any(len(columns) != len(times) for columns in sources.values()):
        raise RxError("each set of columns in 'varying' must have one column for each time")
    turn, rows = np.divmod(np.arange(data.nrow * len(times)), max(data.nrow, 1))
    fixed = without_columns(data, [name for columns in sources.values() for name in columns])
    result = fixed.take_rows(rows, renumber=True).with_column(timevar, rows_at(times, turn))
    for name, columns in sources.items():
        result = result.with_column(name, stack_vectors([data.column(c) for c in columns]))
    if keys[0] not in result.names:
        result = result.with_column(keys[0], integers(rows + 1))
    pieces = (text_items(result.column(name)) for name in [*keys, timevar])
    labels = strings(map(".".join, zip(*pieces, strict=True)))
    if len(set(labels.items())) < len(labels):
        raise RxError("duplicate 'row.names' are not allowed", hint="'idvar' must tell rows apart.")
    return Frame(result.names, result.columns, labels, data.attrs)


def _wide(data: Frame, names: list[str] | None, timevar: str, keys: list[str], sep: str) -> Frame:
    subjects = Grouping.by_appearance(data, keys).groups
    turns, times = Grouping.by_appearance(data, [timevar])
    cells = turns.subdivided(subjects)
    if cells.counts().max(initial=0) > 1:
        warn("several rows match one subject and time: the first is taken")
    names = names or without_columns(data, [*keys, timevar]).names
    result = without_columns(data, [*names, timevar]).take_rows(subjects.first_rows())
    places = cells.first_rows().reshape(turns.size, subjects.size)
    for time, rows in zip(text_items(times.columns[0]), places, strict=True):
        for name in names:
            result = result.with_column(name + sep + time, rows_at(data.column(name), rows))
    return result
