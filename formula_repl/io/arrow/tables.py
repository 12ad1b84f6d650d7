"""Arrow tables as data frames."""

from typing import Any

import numpy as np
import pyarrow as pa

from formula_repl.errors import RxError
from formula_repl.values.coerce import text_items
from formula_repl.values.core import (
    LARGEST_INTEGER,
    Array,
    Vector,
    doubles_or_na,
    masked,
    na_vector,
    scalar,
    strings,
)
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame, RowNumbers

_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


def frame_from_arrow(table: pa.Table) -> Frame:
    whole = (column.combine_chunks() for column in table.unify_dictionaries().columns)
    columns = map(_column, table.column_names, whole)
    return Frame(table.column_names, columns, RowNumbers(table.num_rows))


def _column(name: str, column: "pa.Array[Any]") -> Vector:
    kind = column.type
    na = _numpy(column.is_null()) if column.null_count else None
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return Vector("double", _floats(column), na)
    if pa.types.is_integer(kind):
        whole = _filled(column, 0)
        if whole.min(initial=0) >= -LARGEST_INTEGER and whole.max(initial=0) <= LARGEST_INTEGER:
            return Vector("integer", whole.astype(np.int64, copy=False), na)
        return Vector("double", _floats(column), na)
    if pa.types.is_boolean(kind):
        return Vector("logical", _filled(column, False), na)
    if isinstance(column, pa.DictionaryArray):
        levels = text_items(_column(name, column.dictionary))
        codes = _filled(column.indices.cast(pa.int64()), -1)
        return Factor(codes, levels, kind.ordered).merge_equal_levels().to_value()
    if kind in (pa.string(), pa.large_string(), pa.string_view()):
        # Each distinct string becomes a Python object only once.
        coded = column.cast(pa.large_string()).dictionary_encode()
        words = strings([*coded.dictionary.to_pylist(), ""])
        return masked("character", words.data[_filled(coded.indices, -1)], na)
    if pa.types.is_date(kind):
        return doubles_or_na(_floats(column.cast(pa.date32()).cast(pa.int32()))).with_class("Date")
    if pa.types.is_timestamp(kind):
        seconds = doubles_or_na(_floats(column.cast(pa.int64())) / _PER_SECOND[kind.unit])
        return seconds.with_class("POSIXct", "POSIXt").with_attr("tzone", scalar(kind.tz or "UTC"))
    if pa.types.is_null(kind):
        return na_vector("logical", len(column))
    raise RxError(f"the column '{name}' has the type {kind}, which is not supported")


def _floats(column: "pa.Array[Any]") -> Array:
    return _numpy(column.cast(pa.float64(), safe=False))


def _filled(column: "pa.Array[Any]", filler: int) -> Array:
    return _numpy(column.fill_null(pa.scalar(filler, column.type)) if column.null_count else column)


def _numpy(column: "pa.Array[Any]") -> Array:
    return column.to_numpy(zero_copy_only=False)
