"""Making tibbles, and moving row names in and out of columns."""

import re
from collections.abc import Mapping
from itertools import takewhile
from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.base.frames.frames import as_long_frame, plain_frame
from formula_repl.library.rlang.quoting import codes_of
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.mask import data_mask
from formula_repl.syntax.deparse import label
from formula_repl.values.coerce import as_text
from formula_repl.values.core import NULL, Value, Vector, integers, is_list, list_of
from formula_repl.values.environment import LazyDots
from formula_repl.values.frame import Frame, RowNumbers, is_frame
from formula_repl.values.frame_build import checked_row_names, matrix_as_frame
from formula_repl.values.frame_index import without_columns
from formula_repl.values.language import Formula, is_formula
from formula_repl.values.stacking import stack_alike, stack_frames
from formula_repl.values.tibble import as_tibble, common_size, extended, repaired, sized

NameRepair = Literal[
    "check_unique", "unique", "unique_quiet", "universal", "universal_quiet", "minimal"
]


def tibble_of(columns: Mapping[str, Value]) -> Frame:
    """A tibble in which single values are repeated to the length of the other columns."""
    size = common_size(list(columns.values()))
    stretched = [sized(column, size, name) for name, column in columns.items()]
    return as_tibble(Frame(columns, stretched, RowNumbers(size)))


def with_first_column(frame: Frame, name: str, column: Vector) -> Frame:
    if name in frame.names:
        raise RxError(f"there is already a column named '{name}'")
    return Frame([name, *frame.names], [column, *frame.columns], None, frame.attrs)


def repaired_as(names: list[str], repair: NameRepair) -> list[str]:
    """Column names under one of the tidyverse's rules for blank and repeated ones."""
    if repair == "minimal":
        return names
    if repair.startswith("universal"):
        names = [
            name and re.sub(r"^(?=[\d_])", ".", re.sub(r"[^\w.]", ".", name)) for name in names
        ]
    if repair == "check_unique" and repaired(names) != names:
        raise RxError("each column needs a name of its own", hint='Try .name_repair = "unique".')
    return repaired(names)


@builtin("tibble", "data_frame")
def tibble(context: Context, dots: LazyDots) -> Frame:
    """A data frame that prints briefly. Each column may use those before it.

    > tibble(x = 1:2, y = x / 3)
    # A tibble: 2 × 2
          x     y
      <int> <dbl>
    1     1 0.333
    2     2 0.667
    """
    frame = tibble_of({})
    for code in codes_of(context, dots):
        if code.name in (".rows", ".name_repair", ".before", ".after"):
            raise RxError(f"`{code.name}` of {context.name}() is not supported")
        value = context.evaluate(code.node, data_mask(frame.to_value(), code.env))
        is_spliced = is_frame(value) and not code.name
        added = dict(Frame.from_value(value).items()) if is_spliced else {code.title: value}
        if repeated := added.keys() & frame.names:
            raise RxError(f"the column name '{repeated.pop()}' is used twice")
        frame = frame if value is NULL else tibble_of({**dict(frame.items()), **added})
    return frame


@builtin("tribble")
def tribble(dots: Dots) -> Frame:
    """A tibble written a row at a time, under headings such as ~dose.

    > tribble(~dose, ~sex, 1, "F", 2, "M")$sex
    [1] "F" "M"
    """
    names = [label(Formula.from_value(v).right) for v in takewhile(is_formula, dots.values)]
    cells = dots.values[len(names) :]
    if not names or len(cells) % len(names):
        raise RxError(f"{len(cells)} values do not fill the rows of {len(names)} columns")
    return tibble_of({name: _column(cells[i :: len(names)]) for i, name in enumerate(names)})


def _column(cells: list[Value]) -> Vector:
    singles = [c for c in cells if isinstance(c, Vector) and len(c) == 1 and not is_list(c)]
    return stack_alike(singles) if len(singles) == len(cells) else list_of(cells)


@builtin("as_tibble", "as.tibble", generic=True, snake_case=True)
def to_tibble(
    x: Vector,
    *,
    _name_repair: NameRepair = "check_unique",
    rownames: str | None = None,
) -> Frame:
    """A data frame, matrix, table or list as a tibble. `rownames` names a column to keep them in.

    > as_tibble(mtcars, rownames = "model")$model[1]
    [1] "Mazda RX4"
    """
    if is_frame(x):
        frame = Frame.from_value(x)
    elif x.inherits("table"):
        frame = as_long_frame(x, responseName="n", stringsAsFactors=False)
    elif len(x.dim or ()) == 2:
        frame = matrix_as_frame(x)
        if _name_repair != "check_unique" and x.dimnames[1] is None:
            frame = frame.with_columns([""] * len(frame.columns), frame.columns)
    elif not is_list(x):
        frame = Frame(["value"], [x.without("names")], x.name_vector)
    elif len(set(x.names or ()) - {""}) == len(x):
        frame = tibble_of(dict(zip(x.names or (), x.data, strict=True)))
    else:
        raise RxError("each element of the list needs a name of its own to be a column")
    if _name_repair != "check_unique":
        frame = frame.with_columns(repaired_as(frame.names, _name_repair), frame.columns)
    return as_tibble(with_first_column(frame, rownames, frame.row_labels) if rownames else frame)


@builtin("is_tibble")
def is_tibble(x: Value) -> bool:
    """Is this a tibble?

    > is_tibble(cars)
    [1] FALSE
    """
    return x.inherits("tbl_df")


@builtin("enframe")
def enframe(x: Vector, name: str | None = "name", value: str = "value") -> Frame:
    """A vector as a tibble of its names and its values.

    > enframe(c(a = 1, b = 2))$name
    [1] "a" "b"
    """
    labels = {name: x.name_vector or integers(np.arange(len(x)) + 1)} if name else {}
    return tibble_of({**labels, value: x.without("names", "dim", "dimnames")})


@builtin("deframe")
def deframe(x: Frame) -> Vector:
    """A data frame's second column, named by its first.

    > deframe(tibble(name = "a", value = 1))
    a
    1
    """
    if len(x.columns) not in (1, 2):
        raise RxError("deframe() needs one column or two")
    return x.columns[-1].with_names(as_text(x.columns[0])) if x.columns[1:] else x.columns[0]


@builtin("rownames_to_column", snake_case=True)
def rownames_to_column(_data: Frame, var: str = "rowname") -> Frame:
    """Move the row names into a first column.

    > rownames_to_column(mtcars, "model")$model[1]
    [1] "Mazda RX4"
    """
    return with_first_column(_data, var, _data.row_labels)


@builtin("rowid_to_column", snake_case=True)
def rowid_to_column(_data: Frame, var: str = "rowid") -> Frame:
    """Number the rows in a first column.

    > names(rowid_to_column(cars))
    [1] "rowid" "speed" "dist"
    """
    return with_first_column(_data, var, integers(np.arange(_data.nrow) + 1))


@builtin("column_to_rownames", snake_case=True)
def column_to_rownames(_data: Frame, var: str = "rowname") -> Frame:
    """Make one column the row names of a plain data frame.

    > column_to_rownames(tibble(id = "a", x = 1), "id")
      x
    a 1
    """
    names = checked_row_names(_data.column(var), _data.nrow)
    rest = plain_frame(without_columns(_data, [var]))
    return Frame(rest.names, rest.columns, names)


@builtin("remove_rownames", snake_case=True)
def remove_rownames(_data: Frame) -> Frame:
    """Number the rows afresh.

    > rownames(remove_rownames(mtcars))[1]
    [1] "1"
    """
    return Frame(_data.names, _data.columns, RowNumbers(_data.nrow), _data.attrs)


@builtin("add_column", snake_case=True)
def add_column(context: Context, _data: Frame, dots: LazyDots) -> Frame:
    """Add columns at the end.

    > names(add_column(cars, id = 1:50))
    [1] "speed" "dist"  "id"
    """
    added = tibble(context, dots).items()
    return extended(_data, [(name, sized(column, _data.nrow, name)) for name, column in added])


@builtin("add_row", snake_case=True)
def add_row(context: Context, _data: Frame, dots: LazyDots, _before: int | None = None) -> Frame:
    """Add rows at the end, or before a given row. Columns that are left out get NA.

    > nrow(add_row(cars, speed = 30))
    [1] 51
    """
    added = tibble(context, dots)
    for name in added.names:
        _data.column(name)
    joined = stack_frames([_data, added], stack_alike)
    start = _data.nrow if _before is None else min(max(_before - 1, 0), _data.nrow)
    order = np.insert(np.arange(_data.nrow), start, np.arange(_data.nrow, joined.nrow))
    return joined.take_rows(order, renumber=True)
