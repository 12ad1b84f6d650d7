"""Making tibbles."""

import re
from collections.abc import Mapping
from itertools import takewhile
from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.base.frames.frames import as_long_frame
from formula_repl.library.rlang.quoting import as_function, codes_of
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.mask import data_mask
from formula_repl.syntax.deparse import label
from formula_repl.values.coerce import as_text, text_items
from formula_repl.values.core import NULL, Value, Vector, integers, is_list, list_of, strings
from formula_repl.values.environment import Function, LazyDots
from formula_repl.values.extract import element_at
from formula_repl.values.frame import Frame, RowNumbers, is_frame
from formula_repl.values.frame_build import matrix_as_frame
from formula_repl.values.frame_index import columns_at
from formula_repl.values.language import Formula, is_formula
from formula_repl.values.record import wrap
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


@builtin("tibble", "data_frame", snake_case=True)
def tibble(
    context: Context, dots: LazyDots, _name_repair: NameRepair | Function | Formula = "check_unique"
) -> Frame:
    """A data frame that prints briefly. Each column may use those before it.

    > tibble(x = 1:2, y = x / 3)
    # A tibble: 2 × 2
          x     y
      <int> <dbl>
    1     1 0.333
    2     2 0.667
    """
    names: list[str] = []
    columns: list[Vector] = []
    for code in codes_of(context, dots):
        if code.name in (".rows", ".before", ".after"):
            raise RxError(f"`{code.name}` of {context.name}() is not supported")
        so_far = Frame(names, columns, RowNumbers(common_size(columns))).to_value()
        value = context.evaluate(code.node, data_mask(so_far, code.env))
        if value is NULL:
            continue
        is_spliced = is_frame(value) and not code.name
        added = dict(Frame.from_value(value).items()) if is_spliced else {code.title: value}
        if _name_repair == "check_unique" and (repeated := added.keys() & names):
            raise RxError(f"the column name '{repeated.pop()}' is used twice")
        names, parts = [*names, *added], [*columns, *added.values()]
        size = common_size(parts)
        columns = [sized(part, size, name) for name, part in zip(names, parts, strict=True)]
    if isinstance(_name_repair, str):
        names = repaired_as(names, _name_repair)
    else:
        renamed = text_items(context.call(as_function(context, wrap(_name_repair)), strings(names)))
        if len(renamed) != len(names):
            raise RxError("`.name_repair` must give a name for each column")
        names = renamed
    return as_tibble(Frame(names, columns, RowNumbers(common_size(columns))))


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


@builtin("as_tibble_row", snake_case=True)
def as_row(x: Vector, _name_repair: NameRepair = "check_unique") -> Frame:
    """A named vector, such as a fit's coefficients, as a tibble of one row.

    > names(as_tibble_row(c(a = 1, b = 2)))
    [1] "a" "b"
    """
    names = repaired_as(x.names or [""] * len(x), _name_repair)
    cells = [sized(element_at(x, place), 1, name) for place, name in enumerate(names)]
    return as_tibble(Frame(names, cells, RowNumbers(1)))


@builtin("as_tibble_col", snake_case=True)
def as_column(x: Vector, column_name: str = "value") -> Frame:
    """A vector as a tibble of one column.

    > names(as_tibble_col(1:3))
    [1] "value"
    """
    return tibble_of({column_name: x})


@builtin("tibble_row")
def tibble_row(context: Context, dots: LazyDots) -> Frame:
    """A tibble of one row. What is not a vector, such as a fit, goes into a list.

    > class(tibble_row(fit = lm(dist ~ speed, cars))$fit)
    [1] "list"
    """
    cells: dict[str, Value] = {}
    for code in codes_of(context, dots):
        value = context.evaluate(code.node, data_mask(wrap(cells), code.env))
        is_object = not isinstance(value, Vector) or (
            is_list(value) and value.classes and not is_frame(value)
        )
        cells[code.title] = list_of([value]) if is_object else sized(value, 1, code.title)
    return tibble_of(cells)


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


@builtin("add_column", snake_case=True)
def add_column(
    context: Context,
    _data: Frame,
    dots: LazyDots,
    _before: int | str | None = None,
    _after: int | str | None = None,
) -> Frame:
    """Add columns at the end, or before or after a given one.

    > names(add_column(cars, id = 1:50))
    [1] "speed" "dist"  "id"
    """
    added = tibble(context, dots).items()
    result = extended(_data, [(name, sized(column, _data.nrow, name)) for name, column in added])
    if (beside := _after if _before is None else _before) is None:
        return result
    if isinstance(beside, str):
        _data.column(beside)
        beside = _data.names.index(beside) + 1
    old = range(len(_data.names))
    start = max(beside if _before is None else beside - 1, 0)
    return columns_at(result, [*old[:start], *range(len(old), len(result.names)), *old[start:]])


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
