"""pandas, numpy and plain Python objects as R values. The original is never shared."""

from collections.abc import Mapping
from datetime import date
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_list_like, is_scalar

from formula_repl.errors import RxError
from formula_repl.io.dask_dataset import DaskDataset
from formula_repl.values.coerce import text_items
from formula_repl.values.core import (
    LARGEST_INTEGER,
    NULL,
    Array,
    Attributes,
    Kind,
    Mask,
    Value,
    Vector,
    doubles_or_na,
    integers,
    list_of,
    masked,
    scalar,
    strings,
)
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame, RowNumbers
from formula_repl.values.record import View

_DAY = 86_400


def from_python(thing: Any) -> Value:
    if thing is None:
        return NULL
    if isinstance(thing, Value):
        return thing
    if isinstance(thing, pd.DataFrame):
        return frame_from_pandas(thing).to_value()
    if type(thing).__module__.partition(".")[0] == "dask":
        return DaskDataset(thing, frame_from_pandas)
    if isinstance(thing, View):
        return thing.to_value()
    if isinstance(thing, pd.Series):
        return column_from_pandas(thing).with_names(_labels(thing.index))
    if hasattr(thing, "__arrow_c_stream__") or hasattr(thing, "__arrow_c_array__"):
        from formula_repl.io.arrow.tables import from_arrow

        return from_arrow(thing)
    if isinstance(thing, Mapping):
        return list_of(map(from_python, thing.values()), map(str, thing))
    if isinstance(thing, np.ndarray) and thing.ndim != 1:
        cells = column_from_pandas(pd.Series(thing.ravel(order="F")))
        return cells.with_attr("dim", integers(thing.shape) if thing.ndim else None)
    if is_scalar(thing) or isinstance(thing, date):
        return column_from_pandas(pd.Series([thing]))
    if not is_list_like(thing, allow_sets=False):
        hint = "Call its collect() first." if hasattr(thing, "collect") else ""
        raise RxError(f"a Python {type(thing).__name__} cannot be used as an R value", hint=hint)
    if isinstance(thing, list | tuple) and any(
        is_list_like(item) or isinstance(item, View) for item in thing
    ):
        return list_of(map(from_python, thing))
    return column_from_pandas(pd.Series(thing))


def frame_from_pandas(table: pd.DataFrame) -> Frame:
    row_names = _labels(table.index) or RowNumbers(len(table))
    row_names.origin = table.index
    # From pandas 3, a shallow copy is not changed by changes to the original.
    snapshot = table.copy(deep=int(pd.__version__.partition(".")[0]) < 3)
    columns = [_PendingColumn(snapshot, place) for place in range(table.shape[1])]
    return Frame(map(str, table.columns.tolist()), columns, row_names)


class _PendingColumn(Vector):
    """Converted when it is first read, since a fit uses few of a wide frame's columns."""

    def __init__(self, table: pd.DataFrame, place: int) -> None:
        self._length = len(table)
        self._converted = cache(lambda: column_from_pandas(table.iloc[:, place]))

    def __len__(self) -> int:
        return self._length

    def with_attrs(self, attrs: Attributes) -> Vector:  # type: ignore[override]
        return self._converted().with_attrs(attrs)

    @cached_property
    def kind(self) -> Kind:  # type: ignore[override]
        return self._converted().kind

    @cached_property
    def data(self) -> Array:  # type: ignore[override]
        return self._converted().data

    @cached_property
    def na(self) -> Mask | None:  # type: ignore[override]
        return self._converted().na

    @cached_property
    def attrs(self) -> Attributes:  # type: ignore[override]
        return self._converted().attrs


def column_from_pandas(column: "pd.Series[Any]") -> Vector:
    """NaN is pandas' missing value, so it becomes NA."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = text_items(_level_labels(column.cat.categories))
        codes = np.array(column.cat.codes, dtype=np.int64)
        return Factor(codes, levels, bool(column.cat.ordered)).to_value()
    if column.dtype == np.float64:
        return doubles_or_na(column.to_numpy(copy=True))
    content, na = infer_dtype(column, skipna=True), column.isna().to_numpy()
    if content in ("boolean", "empty"):
        return masked("logical", column.to_numpy(bool, copy=True, na_value=False), na)
    if content in ("integer", "floating", "mixed-integer-float", "integer-na", "decimal"):
        numbers = column.to_numpy(float, copy=True, na_value=np.nan)
        if content == "integer" and np.abs(numbers[~na]).max(initial=0) <= LARGEST_INTEGER:
            return masked("integer", np.where(na, 0, numbers).astype(np.int64), na)
        return doubles_or_na(numbers)
    if content in ("datetime64", "datetime", "date", "period"):
        return _moments(column.dt.start_time if content == "period" else column)
    if content in ("timedelta64", "timedelta"):
        days = pd.to_timedelta(column).dt.total_seconds().to_numpy(float, na_value=np.nan) / _DAY
        return doubles_or_na(days).with_class("difftime").with_attr("units", scalar("days"))
    if content == "string":
        # Each distinct string becomes a Python object only once.
        places, words = column.factorize()
        return Vector("character", np.append(np.asarray(words, object), "")[places], na)
    return strings(None if gap else str(item) for item, gap in zip(column, na, strict=True))


def _level_labels(categories: "pd.Index[Any]") -> Vector:
    labels = column_from_pandas(categories.to_series())
    return strings(categories.astype(str)) if labels.attrs else labels


def _moments(column: "pd.Series[Any]") -> Vector:
    """Dates if every time is a midnight with no zone, and otherwise date-times."""
    zone = getattr(column.dtype, "tz", None)
    since_epoch = pd.to_datetime(column, utc=True) - pd.Timestamp(0, unit="s", tz="UTC")
    seconds = np.array(since_epoch.dt.total_seconds(), dtype=np.float64)
    if zone is None and not np.nan_to_num(seconds % _DAY).any():
        return doubles_or_na(seconds / _DAY).with_class("Date")
    moments = doubles_or_na(seconds).with_class("POSIXct", "POSIXt")
    return moments.with_attr("tzone", scalar(str(zone or "UTC")))


def _labels(index: "pd.Index[Any]") -> Vector | None:
    """An index as names, unless it only counts the rows or repeats itself."""
    if index.equals(pd.RangeIndex(len(index))) or not index.is_unique:
        return None
    return _IndexLabels(index)


class _IndexLabels(Vector):
    """Spelt out only if someone looks: results go back to pandas with the index itself."""

    kind = "character"

    def __init__(self, index: "pd.Index[Any]") -> None:
        self.origin = self._index = index

    def __len__(self) -> int:
        return len(self._index)

    @cached_property
    def data(self) -> Array:  # type: ignore[override]
        return strings(map(str, self._index)).data

    def take(self, positions: Array | slice) -> Vector:
        return _IndexLabels(self._index[positions])
