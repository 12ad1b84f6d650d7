"""Stepping through the calendar: sequences of dates, and grouping them into periods."""

import re
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.base.dates.dates import as_date, as_time, time_as_text
from formula_repl.runtime.builtins.converters import choose
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.clock import DAY, from_clock
from formula_repl.values.coerce import describe
from formula_repl.values.core import Floats, Value, Vector, doubles_or_na, scalar
from formula_repl.values.extract import element_attributes
from formula_repl.values.limits import require_memory
from formula_repl.values.record import Wrappable
from formula_repl.values.times import (
    UNIT_SECONDS,
    clock_seconds,
    is_moment,
    seconds_of,
    times,
    zone_name,
)

_UNIT_SECONDS = {**UNIT_SECONDS, "DSTdays": DAY}
_UNIT_MONTHS = {"months": 1, "quarters": 3, "years": 12}
_MEAN_MONTH = 365.25 * DAY / 12
# 1970 began on a Thursday.
_FIRST_MONDAY = 4 * DAY


class _Step(NamedTuple):
    """So many of a unit. Months and their multiples vary in length."""

    size: float
    unit: str

    @classmethod
    def of(cls, by: Vector, like: Vector) -> "_Step":
        if len(by) != 1 or by.missing()[0] or by.kind == "list":
            raise RxError("the step between dates must be one number, or text such as '2 weeks'")
        if by.kind != "character":
            is_days = like.inherits("Date") and not by.inherits("difftime")
            return cls(float(seconds_of(by)[0]), "days" if is_days else "secs")
        count, name = re.findall(r"(?s)^(?:(-?\d{1,9}) )?(.*)", by.data[0])[0]
        try:
            return cls(int(count or 1), choose(name, (*_UNIT_SECONDS, *_UNIT_MONTHS)))
        except RxError as error:
            raise RxError(f"the unit of '{by.data[0]}' {error.message}") from None

    @property
    def seconds(self) -> float:
        """The length of a step, on average."""
        return self.size * (_UNIT_SECONDS.get(self.unit) or _UNIT_MONTHS[self.unit] * _MEAN_MONTH)

    def walk(self, start: float, count: float, zone: str) -> Floats:
        """Moments a step apart. A day past the end of a short month spills into the next."""
        require_memory(count)
        steps = np.arange(int(count), dtype=float)
        if self.unit in UNIT_SECONDS:
            return start + steps * self.seconds
        clock = clock_seconds(times(np.array([start]), zone))
        if self.unit == "DSTdays":
            return from_clock(clock + steps * self.seconds, zone)
        month = _months_at(clock)
        later = month + steps * self.size * _UNIT_MONTHS[self.unit]
        return from_clock(_month_starts(later) + clock - _month_starts(month), zone)


def _months_at(clock: Floats) -> Floats:
    return np.floor(clock).astype("datetime64[s]").astype("datetime64[M]").astype(float)


def _month_starts(months: Floats) -> Floats:
    return months.astype("datetime64[M]").astype("datetime64[s]").astype(float)


def _like(seconds: Floats, model: Vector) -> Vector:
    numbers = seconds / DAY if model.inherits("Date") else seconds
    return doubles_or_na(numbers).with_attrs(element_attributes(model))


def _one_moment(x: Vector, like: Vector, name: str) -> float:
    seconds = seconds_of(as_date(x) if like.inherits("Date") else as_time(x))
    if len(seconds) != 1 or not np.isfinite(seconds[0]):
        raise RxError(f"'{name}' must be a single date or time that is not NA")
    return float(seconds[0])


@builtin("seq.Date", "seq.POSIXt")
def date_sequence(
    from_: Vector,
    to: Vector | None = None,
    by: Vector | None = None,
    length_out: int | None = None,
    along_with: Value | None = None,
) -> Vector:
    """Dates or times in steps, such as by = "month" or by = "2 weeks"."""
    from_ = from_ if is_moment(from_) else as_date(from_)
    start, zone = _one_moment(from_, from_, "from"), zone_name(from_)
    count = length_out if along_with is None else len(along_with)
    if (to is None and count is None) or None not in (to, by, count) or (count or 0) < 0:
        raise RxError("a sequence of dates needs two of 'to', 'by' and 'length.out'")
    step = _Step.of(by or scalar("day"), from_)
    if to is None:
        return _like(step.walk(start, count or 0, zone), from_)
    end = _one_moment(to, from_, "to")
    if count is not None:
        require_memory(count)
        return _like(np.linspace(start, end, count), from_)
    if by is None and end < start:
        step = step._replace(size=-1)
    if not step.size or (end - start) * step.size < 0:
        raise RxError("wrong sign in 'by' argument")
    moments = step.walk(start, (end - start) / step.seconds + 2, zone)
    return _like(moments[(end - moments) * step.size >= 0], from_)


def _period_starts(clock: Floats, unit: str, *, from_monday: bool = True) -> Floats:
    """The clock reading at the start of the period that holds each reading."""
    known = np.isfinite(clock)
    if unit in _UNIT_MONTHS:
        months = _months_at(np.where(known, clock, 0))
        return np.where(known, _month_starts(months - months % _UNIT_MONTHS[unit]), clock)
    origin = _FIRST_MONDAY if from_monday else _FIRST_MONDAY - DAY
    return clock - (clock - origin) % _UNIT_SECONDS[unit]


@builtin("trunc.Date", "trunc.POSIXt")
def truncate_time(x: Vector, units: Vector | None = None) -> Vector:
    """The start of the minute, hour, day, month or year."""
    if not is_moment(x):
        raise RxError(f"'x' must be a date or a time, not {describe(x)}")
    unit = _Step.of(units or scalar("days" if x.inherits("Date") else "secs"), x).unit
    return _like(from_clock(_period_starts(clock_seconds(x), unit), zone_name(x)), x)


@builtin("cut.Date", "cut.POSIXt")
def cut_dates(
    context: Context,
    x: Vector,
    breaks: Vector,
    labels: Vector | None = None,
    start_on_monday: bool = True,
    right: bool = False,
    *,
    include_lowest: bool = False,
) -> Value:
    """Group dates into periods such as "month", or between given dates."""
    if is_moment(breaks):
        edges = np.sort(seconds_of(breaks))
    elif breaks.kind == "character":
        edges = _period_edges(x, _Step.of(breaks, x), start_on_monday, right)
    else:
        raise RxError("'breaks' must be dates, or a period such as \"month\"")
    names = labels or time_as_text(_like(edges[:-1], x))
    options: dict[str, Wrappable] = {
        "labels": names,
        "right": right,
        "include.lowest": include_lowest,
    }
    return context.call("cut", doubles_or_na(seconds_of(x)), edges, **options)


def _period_edges(x: Vector, step: _Step, from_monday: bool, right: bool) -> Floats:
    clock = clock_seconds(x)
    if not len(clock := clock[np.isfinite(clock)]) or step.size < 1:
        raise RxError("cut() needs at least one date, and a period longer than nothing")
    first = _period_starts(clock.min(keepdims=True), step.unit, from_monday=from_monday)[0]
    if right and step.unit in _UNIT_MONTHS:
        raise RxError("right = TRUE cannot be used with months, quarters or years")
    edges = step.walk(first, (clock.max() - first) / step.seconds + 3, "UTC")
    return from_clock(edges[: np.searchsorted(edges, clock.max(), "right") + 1], zone_name(x))
