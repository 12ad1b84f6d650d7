"""Spans of time: periods of the calendar, exact durations, and intervals between two moments.

Each is a vector of its length in seconds. What else an element needs is in the attribute
`fields`, a list of vectors that is subscripted along with it.
"""

from typing import Literal, NamedTuple

import numpy as np

from formula_repl.errors import MustBeError, RxError
from formula_repl.values.calendar import Civil
from formula_repl.values.clock import DAY, Skipped, from_clock
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import Floats, Value, Vector, doubles_or_na, list_of
from formula_repl.values.times import clock_seconds, dates, seconds_of, times, zone_name

YEAR = 365.25 * DAY
AVERAGE_SECONDS = {
    "year": YEAR,
    "month": YEAR / 12,
    "week": 7 * DAY,
    "day": DAY,
    "hour": 3600,
    "minute": 60,
    "second": 1,
}
# What a month after 31 January is: nothing, the last of February, or the first of March.
Overflow = Literal["na", "last", "next"]
_NONE = np.zeros(1)


class Period(NamedTuple):
    """A change in what the calendar and the clock read."""

    year: Floats = _NONE
    month: Floats = _NONE
    day: Floats = _NONE
    hour: Floats = _NONE
    minute: Floats = _NONE
    second: Floats = _NONE

    @classmethod
    def of(cls, amount: Floats, unit: str) -> "Period":
        if unit != "second" and (amount[np.isfinite(amount)] % 1).any():
            raise RxError("a period must be a whole number of its unit", hint="Try ddays().")
        return cls(day=7 * amount) if unit == "week" else cls(**{unit: amount})

    @classmethod
    def from_value(cls, value: Value) -> "Period":
        return cls(*map(as_floats, _fields(value, "Period", len(cls._fields))))

    def to_value(self) -> Vector:
        parts = [np.array(part) for part in aligned(*self)]
        seconds = sum(p * AVERAGE_SECONDS[u] for u, p in zip(self._fields, parts, strict=True))
        fields = list_of(map(doubles_or_na, parts), self._fields)
        return doubles_or_na(np.asarray(seconds)).with_attr("fields", fields).with_class("Period")

    def times(self, factor: Floats | float) -> "Period":
        return Period(*(np.multiply(*aligned(part, np.atleast_1d(factor))) for part in self))

    def after(self, clock: Floats, *, overflow: Overflow = "na") -> Floats:
        """Clock readings this much later."""
        clock, years, months, days, hours, minutes, seconds = aligned(clock, *self)
        if years.any() or months.any():
            date = Civil.of(clock // DAY)
            date = Civil(date.year + years, date.month + months, date.day)
            last = date.month_length()
            instead = {"na": last * np.nan, "last": last, "next": last + 1}[overflow]
            day = np.where(date.day > last, instead, date.day)
            clock = date._replace(day=day).days() * DAY + clock % DAY
        return clock + days * DAY + hours * 3600 + minutes * 60 + seconds


class Interval(NamedTuple):
    """`start` holds times."""

    start: Vector
    seconds: Floats

    @classmethod
    def from_value(cls, value: Value) -> "Interval":
        (start,) = _fields(value, "Interval", 1)
        return cls(start, as_floats(as_vector(value)))

    def to_value(self) -> Vector:
        fields = list_of([self.start], ["start"])
        return doubles_or_na(self.seconds).with_attr("fields", fields).with_class("Interval")

    @property
    def end(self) -> Vector:
        return times(seconds_of(self.start) + self.seconds, zone_name(self.start))

    def periods(self, period: Period, overflow: Overflow = "last") -> Floats:
        """How many periods fit: the whole ones, and then a share of the next."""
        start, end, length = aligned(
            clock_seconds(self.start), clock_seconds(self.end), period.to_value().data
        )

        def reached(count: Floats) -> Floats:
            return period.times(count).after(start, overflow=overflow)

        sign = np.where(end < start, -1, 1)
        whole = np.rint((end - start) / length)
        step = sign * np.sign(length)
        whole -= np.where(sign * (reached(whole) - end) > 0, step, 0)
        return np.asarray(
            whole + step * (end - reached(whole)) / (reached(whole + step) - reached(whole))
        )


def exact_duration(seconds: Floats) -> Vector:
    return doubles_or_na(seconds).with_class("Duration")


def is_span(x: Value) -> bool:
    return x.inherits("Period") or x.inherits("Duration") or x.inherits("Interval")


def aligned(*parts: Floats) -> list[Floats]:
    if len({len(part) for part in parts} - {1}) > 1:
        raise RxError("the arguments must have the same length, or length 1")
    return list(np.broadcast_arrays(*parts))


def at_clock(clock: Floats, model: Vector, skipped: Skipped = "na") -> Vector:
    """The moments with these clock readings in the model's zone: dates, if it and they are."""
    if model.inherits("Date") and not np.nan_to_num(clock % DAY).any():
        return dates(clock / DAY)
    return times(from_clock(clock, zone_name(model), skipped=skipped), zone_name(model))


def moved_by(moment: Vector, span: Vector, sign: int, *, overflow: Overflow = "na") -> Vector:
    if span.inherits("Period"):
        period = Period.from_value(span).times(sign)
        return at_clock(period.after(clock_seconds(moment), overflow=overflow), moment)
    seconds = np.add(*aligned(seconds_of(moment), sign * as_floats(span)))
    return (
        at_clock(seconds, moment) if moment.inherits("Date") else times(seconds, zone_name(moment))
    )


def _fields(value: Value, name: str, count: int) -> list[Vector]:
    fields = value.attr("fields") if value.inherits(name) else None
    if fields is None or len(fields) != count or any(len(f) != len(value) for f in fields.data):
        raise MustBeError(f"of class {name}")
    return list(fields.data)
