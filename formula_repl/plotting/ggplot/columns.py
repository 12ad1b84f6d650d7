"""Columns on their way between R's vectors and plotnine's data frames."""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from formula_repl.errors import RxError
from formula_repl.io.pandas.to_python import column_to_pandas
from formula_repl.values.coerce import as_floats, describe
from formula_repl.values.core import Value, Vector, doubles_or_na, strings
from formula_repl.values.factor import Factor, is_categorical
from formula_repl.values.frame import Frame

Column: TypeAlias = "pd.Series[Any]"


def checked(name: str, value: Value, height: int) -> Vector:
    """An aesthetic's values, of which there must be one, or one for each row."""
    if not isinstance(value, Vector) or value.kind == "list":
        hint = "Is the column's name misspelt?" if value.type_name == "closure" else ""
        raise RxError(f"the aesthetic '{name}' must be a vector, not {describe(value)}", hint=hint)
    if len(value) not in (1, height):
        raise RxError(
            f"the aesthetic '{name}' has {len(value)} values, but the data has {height} rows"
        )
    return value.without("dim", "dimnames")


def to_column(vector: Vector) -> Column:
    """Text becomes a category, so that its order is R's."""
    if is_categorical(vector):
        return column_to_pandas(Factor.from_value(vector).to_value())
    is_dated = vector.inherits("Date") or vector.inherits("POSIXct")
    # pandas has no infinite dates, and a date scale takes numbers too.
    if is_dated and not np.isinf(as_floats(vector)).any():
        return column_to_pandas(vector)
    return pd.Series(as_floats(vector))


def stretched(column: Column, height: int) -> Column:
    if len(column) == height:
        return column
    return column.take(np.zeros(height, dtype=int)).reset_index(drop=True)


def to_vector(column: Column) -> Vector:
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = [str(level) for level in column.cat.categories]
        return Factor(np.asarray(column.cat.codes, np.int64), levels).to_value()
    if pd.api.types.is_numeric_dtype(column):
        return doubles_or_na(column.to_numpy(float))
    return strings(None if gap else str(x) for x, gap in zip(column, column.isna(), strict=True))


def to_frame(table: pd.DataFrame) -> Frame:
    return Frame.of({str(name): to_vector(column) for name, column in table.items()})
