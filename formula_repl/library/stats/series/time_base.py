"""Making a time series, reading its times, and taking a stretch of it."""

import math

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.library.base.vectors.indexing import subscripts_of
from formula_repl.runtime.builtins.converters import Doubles, Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import Floats, Value, Vector, doubles
from formula_repl.values.environment import LazyDots
from formula_repl.values.extract import extract
from formula_repl.values.frame import is_frame, rows_at
from formula_repl.values.matrix import shaped
from formula_repl.values.series import SLACK, Series


@builtin("ts")
def ts(
    context: Context,
    data: Vector,
    start: Doubles | None = None,
    end: Doubles | None = None,
    frequency: float = 1,
    deltat: float | None = None,
    *,
    names: Strings | None = None,
) -> Vector:
    """Give rows a time base. A time is a number, or a year and a period, as in `c(2000, 3)`.

    > ts(1:3, start = c(2000, 2), frequency = 4)
         Qtr2 Qtr3 Qtr4
    2000    1    2    3
    """
    if is_frame(data):
        data = as_vector(context.call("data.matrix", data))
    if not len(data) or data.kind == "list" or len(data.dim or ()) > 2:
        raise RxError("'data' must be a vector or a matrix, with one or more observations")
    if not 0 < (frequency if deltat is None else deltat) < math.inf:
        raise RxError("'frequency' and 'deltat' must be positive")
    frequency = frequency if deltat is None else 1 / deltat
    if frequency > 1 and abs(frequency - round(frequency)) < SLACK:
        frequency = round(frequency)
    if len(dim := data.dim or ()) == 2:
        labels = data.attr("dimnames")
        given = names or (labels and as_vector(labels.element(1)).items())
        data = shaped(data, dim, None, given or [f"Series {n + 1}" for n in range(dim[1])])
    else:
        data = data.with_attrs(data.only("names", "levels"))
    series = Series(data, 1.0 if start is None else _time(start, frequency), frequency)
    if end is None:
        return series.to_value()
    last = _time(end, frequency)
    if start is None:
        return series._replace(start=last - (series.nrow - 1) / frequency).to_value()
    count = math.floor(series.row_at(last) + 1.01)
    if count < 1:
        raise RxError("'start' cannot be after 'end'")
    rows = np.arange(count) % series.nrow + 1
    recycled = extract(data, [doubles(rows), None] if data.dim else [doubles(rows)], drop=False)
    return series._replace(values=recycled).to_value()


def _time(given: Floats, frequency: float) -> float:
    if len(given) not in (1, 2) or not np.isfinite(given).all():
        raise RxError("a time must be a number, or a year and a period, as in c(2000, 3)")
    return float(given[0] if len(given) == 1 else given[0] + (given[1] - 1) / frequency)


@builtin("as.ts")
def as_ts(context: Context, x: Vector) -> Vector:
    """A time series that starts at 1, unless x has a time base already.

    > end(as.ts(c(5, 7, 9)))
    [1] 3 1
    """
    return Series.from_value(x).to_value() if "tsp" in x.attrs else ts(context, x)


@builtin("is.ts")
def is_ts(x: Value) -> bool:
    """Is this a time series?

    > is.ts(Nile)
    [1] TRUE
    """
    return x.inherits("ts")


@builtin("tsp")
def tsp(x: Value) -> Vector | None:
    """A series' first time, last time and frequency.

    > tsp(Nile)
    [1] 1871 1970    1
    """
    return x.attr("tsp")


@builtin("frequency", generic=True)
def frequency_(x: Vector) -> float:
    """How many rows a series has in each unit of time.

    > frequency(AirPassengers)
    [1] 12
    """
    return Series.from_value(x).frequency


@builtin("time", generic=True)
def time_(x: Vector) -> Vector:
    """The time of each row of a series.

    > range(time(Nile))
    [1] 1871 1970
    """
    series = Series.from_value(x)
    times = series._replace(values=doubles(series.times)).to_value()
    return times if x.inherits("ts") else times.without("class")


@builtin("cycle", generic=True)
def cycle(x: Vector) -> Vector:
    """Each row's period of the year, from 1.

    > cycle(UKgas)[1:5]
    [1] 1 2 3 4 1
    """
    series = Series.from_value(x)
    first = round(series.start % 1 * series.frequency)
    periods = (first + np.arange(series.nrow)) % series.frequency + 1
    return series._replace(values=doubles(periods)).to_value()


@builtin("start", generic=True)
def start_(x: Vector) -> Vector:
    """The year and period of a series' first row.

    > start(AirPassengers)
    [1] 1949    1
    """
    return _moment(Series.from_value(x), 0)


@builtin("end", generic=True)
def end_(x: Vector) -> Vector:
    """The year and period of a series' last row.

    > end(AirPassengers)
    [1] 1960   12
    """
    return _moment(Series.from_value(x), -1)


def _moment(series: Series, row: int) -> Vector:
    return doubles([part[row] for part in series.calendar or [series.times]])


@builtin("window", generic=True)
def window(
    x: Vector,
    start: Doubles | None = None,
    end: Doubles | None = None,
    frequency: float | None = None,
    deltat: float | None = None,
    extend: bool = False,
) -> Vector:
    """The stretch of a series between two times. `extend` pads it with NA.

    > sum(window(Nile, 1871, 1872))
    [1] 2280
    """
    series = Series.from_value(x)
    first, stop = 0, series.nrow
    slack = SLACK * series.frequency
    if start is not None:
        first = math.ceil(series.row_at(_time(start, series.frequency)) - slack)
    if end is not None:
        stop = math.floor(series.row_at(_time(end, series.frequency)) + slack) + 1
    if first < 0 and not extend:
        warn("'start' value not changed")
        first = 0
    if stop > series.nrow and not extend:
        warn("'end' value not changed")
        stop = series.nrow
    if first >= stop:
        raise RxError("'start' cannot be after 'end'")
    kept = series.rows(first, stop)
    if frequency is None and deltat is None:
        return kept.to_value()
    step = series.frequency * deltat if deltat else series.frequency / (frequency or math.inf)
    if not 1 - SLACK < step < math.inf or abs(step - round(step)) > SLACK:
        raise RxError("the new frequency must divide the series' own")
    thinned = rows_at(kept.values, np.arange(0, kept.nrow, round(step)))
    return Series(thinned, kept.start, series.frequency / round(step)).to_value()


@builtin("[.ts")
def select_from_series(x: Vector, dots: LazyDots, drop: bool = True) -> Vector:
    """Whole columns are still series. Any other selection is plain."""
    subscripts = subscripts_of(dots)
    if len(subscripts) != 2 or subscripts[0] is not None:
        return extract(x, subscripts, drop=drop)
    series = Series.from_value(x)
    columns = extract(series.values, subscripts, drop=drop)
    return series._replace(values=columns).to_value() if series.nrow > 1 else columns


@builtin("head.ts")
def head_of_series(x: Vector, n: int = 6) -> Vector:
    """The first rows, with their times."""
    series = Series.from_value(x)
    count = _kept(series, n)
    return series.rows(0, count).to_value() if count else series.rows(0, 0).values


@builtin("tail.ts")
def tail_of_series(x: Vector, n: int = 6) -> Vector:
    """The last rows, with their times."""
    series = Series.from_value(x)
    last = series.rows(series.nrow - _kept(series, n), series.nrow)
    return last.to_value() if last.nrow else last.values


def _kept(series: Series, n: int) -> int:
    return min(n, series.nrow) if n >= 0 else max(series.nrow + n, 0)
