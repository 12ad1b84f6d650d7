"""Moving row names in and out of columns."""

import numpy as np

from formula_repl.library.base.frames.frames import plain_frame
from formula_repl.library.tibble.building import with_first_column
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.values.core import Value, integers
from formula_repl.values.frame import Frame, RowNumbers, is_frame
from formula_repl.values.frame_build import checked_row_names
from formula_repl.values.frame_index import without_columns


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


@builtin("has_rownames", snake_case=True)
def has_rownames(_data: Value) -> bool:
    """Is this a data frame whose rows have names, not just their numbers?

    > has_rownames(mtcars)
    [1] TRUE
    """
    return is_frame(_data) and Frame.from_value(_data).has_row_names
