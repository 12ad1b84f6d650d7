"""R values as pandas, numpy and plain Python objects, which the caller is free to change."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from formula_repl.syntax.deparse import deparse
from formula_repl.values.coerce import as_floats, text_items
from formula_repl.values.core import NULL, NumberLabels, Value, Vector
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame, RowNumbers, is_frame
from formula_repl.values.frame_build import build_frame
from formula_repl.values.language import Language

# Before pandas 3, the type "str" would turn NA into the text "None".
_TEXT = pd.Series([""]).dtype
_SECONDS = {"secs": 1, "mins": 60, "hours": 3_600, "days": 86_400, "weeks": 604_800}


def to_python(value: Value, convert_part: Callable[[Value], Any] | None = None) -> Any:
    """`convert_part` converts the parts of a list, for a caller that knows further types."""
    if value is NULL:
        return None
    if isinstance(value, Language):
        return deparse(value.node)
    if not isinstance(value, Vector):
        return value
    if is_frame(value):
        return frame_to_pandas(Frame.from_value(value))
    if value.kind == "list":
        parts, names = [*map(convert_part or to_python, value.data)], value.names or []
        return (
            dict(zip(names, parts, strict=True))
            if len(set(names) - {""}) == len(parts) > 0
            else parts
        )
    if len(dim := value.dim or ()) > 1:
        cells = np.asarray(column_to_pandas(value)).reshape(dim, order="F")
        if len(dim) > 2 or "dimnames" not in value.attrs:
            return cells.copy()
        rows, columns = (None if names is None else index_of(names) for names in value.dimnames)
        return pd.DataFrame(cells, rows, columns, copy=True)
    series = column_to_pandas(value)
    if value.name_vector is not None:
        return series.set_axis(index_of(value.name_vector))
    if len(value) != 1:
        return series
    item = None if value.na is not None and value.kind != "double" else series.iloc[0]
    return item.item() if isinstance(item, np.generic) else item


def frame_to_pandas(frame: Frame) -> pd.DataFrame:
    # Building it again spreads any matrix column over plain ones.
    is_flat = all(column.dim is None and column.kind != "list" for column in frame.columns)
    flat = (
        frame if is_flat else build_frame((name, name, _spreadable(c)) for name, c in frame.items())
    )
    cells = {place: _cells(column) for place, column in enumerate(flat.columns)}
    table = pd.DataFrame(cells, index_of(frame.row_names))
    table.columns = pd.Index(flat.names)
    return table


def _cells(column: Vector) -> Any:
    is_plain = not column.attrs and (
        column.kind == "double" or (column.is_numeric and column.na is None)
    )
    return column.data if is_plain else column_to_pandas(column).array


def column_to_pandas(column: Vector) -> "pd.Series[Any]":
    if column.inherits("factor"):
        codes, levels, ordered = Factor.from_value(column)
        return pd.Series(pd.Categorical.from_codes(codes, pd.Index(levels), ordered))
    if column.inherits("Date"):
        return pd.Series(pd.to_datetime(as_floats(column), unit="D"))
    if column.inherits("POSIXct"):
        moments = pd.to_datetime(np.rint(as_floats(column) * 1e6), unit="us")
        zone = "".join(text_items(column.attrs.get("tzone", NULL))[:1])
        return pd.Series(
            moments if zone in ("", "UTC") else moments.tz_localize("UTC").tz_convert(zone)
        )
    if column.inherits("difftime"):
        unit = _SECONDS[text_items(column.attrs["units"])[0]]
        return pd.Series(pd.to_timedelta(as_floats(column) * unit, unit="s"))
    if column.kind == "list":
        return pd.Series([to_python(item) for item in column.data], dtype=object)
    if column.kind == "character":
        return pd.Series(column.items(), dtype=_TEXT)
    if column.na is None or column.kind == "double":
        return pd.Series(column.data, copy=True)
    return pd.Series(column.items(), dtype="boolean" if column.kind == "logical" else "Int64")


def index_of(names: Vector) -> "pd.Index[Any]":
    """Names as an index. Row numbers count from 0, unless they came from an index."""
    if names.origin is not None:
        original: pd.Index[Any] = names.origin.copy()
        return original
    numbers = names.numbers if isinstance(names, NumberLabels) else names
    if isinstance(numbers, RowNumbers):
        return pd.RangeIndex(len(numbers))
    index: pd.Index[Any] = pd.Index(
        numbers.data - 1 if numbers.kind == "integer" else numbers.items()
    )
    return index


def _spreadable(column: Vector) -> Vector:
    if column.kind == "list" and not is_frame(column):
        return column.with_class("AsIs")
    return column.without("class") if column.dim else column
