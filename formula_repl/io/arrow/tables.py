"""Arrow tables as data frames, and back."""

from typing import Any

import numpy as np
import pyarrow as pa

from formula_repl.errors import RxError, advise
from formula_repl.io.spellings import LARGEST_EXACT
from formula_repl.values.coerce import as_floats, text_items
from formula_repl.values.core import (
    LARGEST_INTEGER,
    NULL,
    Array,
    Vector,
    doubles_or_na,
    integers,
    list_of,
    masked,
    na_vector,
    scalar,
    strings,
)
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame, RowNumbers, rows_at
from formula_repl.values.tibble import as_tibble
from formula_repl.values.times import durations, seconds_of, zone_name

_ARROW_TYPES: dict[str, pa.DataType] = {
    "logical": pa.bool_(),
    "integer": pa.int32(),
    "double": pa.float64(),
    "character": pa.string(),
}
_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


def from_arrow(thing: Any) -> Vector:
    """A table or a column of any library that speaks Arrow's C interface, such as polars."""
    is_stream = hasattr(thing, "__arrow_c_stream__")
    column: Any = pa.chunked_array(thing if is_stream else [pa.array(thing)])
    if not pa.types.is_struct(column.type):
        return frame_from_arrow(pa.table({"": column})).columns[0]
    columns = map(_as_polars_means, column.type, column.flatten())
    return frame_from_arrow(
        pa.Table.from_arrays([*columns], [f.name for f in column.type])
    ).to_value()


def _as_polars_means(field: Any, column: Any) -> Any:
    """A Categorical's levels are in no order, and an Enum's are listed but not ranked."""
    marks = b" ".join(field.metadata or ())
    if b"_PL_CATEGORICAL" in marks or b"_PL_ENUM" in marks:
        levels = [chunk.dictionary.cast(pa.large_string()) for chunk in column.chunks]
        parts: Any = map(pa.DictionaryArray.from_arrays, (c.indices for c in column.chunks), levels)
        unranked: Any = pa.dictionary(field.type.index_type, pa.large_string())
        column = pa.chunked_array([*parts], unranked)
    return column.cast(pa.large_string()) if b"_PL_CATEGORICAL" in marks else column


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
        long = whole[(whole > LARGEST_EXACT) | (whole < -LARGEST_EXACT)].tolist()
        if any(float(number) != number for number in long):
            advise(f"'{name}' is read as text, as a number cannot hold all of its digits")
            return _column(name, column.cast(pa.string()))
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
    if pa.types.is_duration(kind) or pa.types.is_time(kind):
        ticks = column.view(pa.int64() if kind.bit_width == 64 else pa.int32())
        return durations(doubles_or_na(_floats(ticks) / _PER_SECOND[kind.unit]), "secs")
    return _nested(name, column)


def _nested(name: str, column: Any) -> Vector:
    """A struct is a data frame, and a list, a map or bytes is a list with a vector for each row."""
    kind = column.type
    if isinstance(kind, pa.BaseExtensionType):
        return _column(name, column.storage)
    if pa.types.is_struct(kind):
        names = [field.name for field in kind]
        fields = map(_column, names, column.flatten())
        return as_tibble(Frame(names, fields, RowNumbers(len(column)))).to_value()
    if pa.types.is_map(kind):
        return _nested(name, column.cast(pa.list_(pa.struct([kind.key_field, kind.item_field]))))
    if not pa.types.is_nested(kind):
        return list_of(NULL if item is None else integers(item) for item in column.to_pylist())
    if not hasattr(column, "value_lengths"):
        raise RxError(f"the column '{name}' has the type {kind}, which is not supported")
    items, lengths = _column(name, column.flatten()), _filled(column.value_lengths(), 0)
    ends, is_null = np.cumsum(lengths), _numpy(column.is_null())
    rows = zip((ends - lengths).tolist(), ends.tolist(), is_null.tolist(), strict=True)
    return list_of(NULL if gap else rows_at(items, np.arange(*span)) for *span, gap in rows)


def _floats(column: "pa.Array[Any]") -> Array:
    return _numpy(column.cast(pa.float64(), safe=False))


def _filled(column: "pa.Array[Any]", filler: int) -> Array:
    return _numpy(column.fill_null(pa.scalar(filler, column.type)) if column.null_count else column)


def _numpy(column: "pa.Array[Any]") -> Array:
    return column.to_numpy(zero_copy_only=False)


def frame_to_arrow(frame: Frame) -> pa.Table:
    columns = [_to_arrow(name, column) for name, column in frame.items()]
    return pa.Table.from_arrays(columns, names=frame.names)


def _to_arrow(name: str, column: Vector) -> "pa.Array[Any]":
    if column.kind == "list" or column.dim:
        raise RxError(f"the column '{name}' is a list or a matrix, which cannot be written")
    if column.inherits("factor"):
        factor = Factor.from_value(column)
        codes: Any = pa.array(factor.codes.astype(np.int32), mask=factor.codes < 0)
        levels = pa.array(factor.levels, pa.string())
        return pa.DictionaryArray.from_arrays(codes, levels, ordered=column.inherits("ordered"))
    if column.inherits("Date"):
        days = np.floor(np.nan_to_num(as_floats(column))).astype(np.int32)
        return pa.array(days, pa.date32(), mask=column.missing())
    if column.inherits("POSIXct") or column.inherits("difftime"):
        ticks = np.rint(np.nan_to_num(seconds_of(column)) * 1e6).astype(np.int64)
        is_span = column.inherits("difftime")
        kind = pa.duration("us") if is_span else pa.timestamp("us", zone_name(column) or "UTC")
        return pa.array(ticks, kind, mask=column.missing())
    return pa.array(column.data, _ARROW_TYPES[column.kind], mask=column.na)
