"""A typed view of a time series: rows at equal steps of time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import NULL, Floats, Ints, Value, Vector, doubles, integers, list_of
from formula_repl.values.matrix import row_count

# Times this close, in steps, are the same.
SLACK = 1e-5


class Series(NamedTuple):
    """`values` is a vector, or a matrix with a column for each series."""

    values: Vector
    start: float
    frequency: float

    @classmethod
    def from_value(cls, x: Vector) -> "Series":
        """Anything with no time base counts its rows from 1."""
        if not len(x):
            raise RxError("a time series must have one or more observations")
        start, _, frequency = as_floats(x.attr("tsp") or doubles([1, 1, 1])).tolist()
        return cls(x.without("tsp", "class"), start, frequency)

    def to_value(self) -> Vector:
        is_multiple = len(self.values) > self.nrow
        timed = self.values.with_attr("tsp", doubles([self.start, self.end, self.frequency]))
        return timed.with_class(*(("mts", "ts", "matrix", "array") if is_multiple else ("ts",)))

    @property
    def nrow(self) -> int:
        return row_count(self.values)

    @property
    def end(self) -> float:
        return self.start + (self.nrow - 1) / self.frequency

    @property
    def times(self) -> Floats:
        return np.linspace(self.start, self.end, self.nrow)

    @property
    def calendar(self) -> tuple[Ints, Ints] | None:
        """Each row's year, and its period from 1. None if the rows fall between periods."""
        first = self.start * self.frequency
        if abs(first - round(first)) > SLACK or self.frequency != round(self.frequency):
            return None
        years, periods = np.divmod(round(first) + np.arange(self.nrow), round(self.frequency))
        return years, periods + 1

    def row_at(self, time: float) -> float:
        return (time - self.start) * self.frequency

    def rows(self, first: int, stop: int) -> "Series":
        """The rows from `first` up to `stop`, with NA for those beyond either end."""
        rows, width = np.arange(first, stop), len(self.values) // self.nrow
        cells = rows + self.nrow * np.arange(width)[:, None]
        cells[:, (rows < 0) | (rows >= self.nrow)] = -1
        values = self.values.take_or_na(cells.ravel())
        if self.values.dim:
            values = values.with_attr("dim", integers([len(rows), width]))
            if labels := self.values.attr("dimnames"):
                values = values.with_attr("dimnames", list_of([NULL, labels.element(1)]))
        return Series(values, self.start + first / self.frequency, self.frequency)


def with_series_as_columns(data: Value | None) -> Value | None:
    """Several series as a list of plain columns, to serve as a model's data. Else unchanged."""
    if not isinstance(data, Vector) or {"ts", "zoo"}.isdisjoint(data.classes):
        return data
    if len(data.dim or ()) != 2 or not len(data):
        return data
    nrow = row_count(data)
    columns = (data.take(slice(first, first + nrow)) for first in range(0, len(data), nrow))
    return list_of(columns, data.dimnames[1])


def aligned(all_series: Sequence[Series], *, union: bool) -> list[Series]:
    """The series over the same times: those of any of them, or those of them all."""
    base = all_series[0]
    if any(abs(series.frequency - base.frequency) > SLACK for series in all_series):
        raise RxError("not all series have the same frequency")
    shifts = np.array([base.row_at(series.start) for series in all_series])
    firsts = np.round(shifts).astype(int)
    if np.abs(shifts - firsts).max() > SLACK * base.frequency:
        raise RxError("the series are not measured at the same moments")
    stops = firsts + [series.nrow for series in all_series]
    first, stop = (firsts.min(), stops.max()) if union else (firsts.max(), stops.min())
    if first >= stop:
        raise RxError("non-intersecting series")
    return [s.rows(first - own, stop - own) for s, own in zip(all_series, firsts, strict=True)]
