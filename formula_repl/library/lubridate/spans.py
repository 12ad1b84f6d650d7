"""Periods, durations and intervals: making them, and their arithmetic."""

import re

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.library.base.dates.fields import field_numbers
from formula_repl.library.lubridate.parsing import to_time
from formula_repl.runtime.builtins.converters import Dots, Doubles
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.arithmetic import COMPARISONS, binary
from formula_repl.values.clock import DAY
from formula_repl.values.coerce import as_floats, as_text, as_vector, describe
from formula_repl.values.core import Floats, Vector, doubles_or_na, integers, masked
from formula_repl.values.environment import LazyDots
from formula_repl.values.extract import elements_at
from formula_repl.values.spans import (
    AVERAGE_SECONDS,
    Interval,
    Period,
    aligned,
    exact_duration,
    is_span,
    moved_by,
)
from formula_repl.values.stacking import stack_vectors
from formula_repl.values.times import clock_seconds, is_moment, seconds_of, times, zone_name

_ONE = np.ones(1)


def unit_named(text: str) -> str:
    """The unit that text such as "mins" or "years" names."""
    stem = text.removesuffix("s") or text
    fits = [unit for unit in AVERAGE_SECONDS if stem and unit.startswith(stem)]
    if len(fits) != 1:
        raise RxError(
            f'"{text}" is no unit of time', hint=f"Use one of {', '.join(AVERAGE_SECONDS)}."
        )
    return fits[0]


@builtin("years", "weeks", "days", "hours", "minutes", "seconds")
def period_in_unit(context: Context, x: Doubles | None = None) -> Vector:
    """A period, which moves the calendar or the clock by so much. `months` makes one too.

    > ymd("2024-02-28") + days(2) + months(1)
    [1] "2024-04-01"
    """
    return Period.of(_ONE if x is None else x, unit_named(context.name)).to_value()


@builtin("dyears", "dmonths", "dweeks", "ddays", "dhours", "dminutes", "dseconds")
def duration_in_unit(context: Context, x: Doubles | None = None) -> Vector:
    """A duration, which is an exact number of seconds. A year has 365.25 days.

    > dhours(2)
    [1] "7200s (~2 hours)"
    """
    return exact_duration(
        (_ONE if x is None else x) * AVERAGE_SECONDS[unit_named(context.name[1:])]
    )


@builtin("period", "duration")
def span_of_units(
    context: Context, num: Doubles | None = None, units: str = "second", *, dots: Dots
) -> Vector:
    """A period or a duration, from a number and its unit, or from named units.

    > period(day = 1, hours = 6)
    [1] "1d 6H 0M 0S"
    """
    amounts = [(name or "", as_floats(as_vector(value))) for name, value in dots]
    amounts += [] if num is None else [(units, num)]
    if context.name == "duration":
        seconds = aligned(np.zeros(1), *(n * AVERAGE_SECONDS[unit_named(u)] for u, n in amounts))
        return exact_duration(np.sum(seconds, axis=0))
    return _total([Period(), *(Period.of(n, unit_named(u)) for u, n in amounts)])


def _total(periods: list[Period]) -> Vector:
    return Period(
        *(np.sum(aligned(*parts), axis=0) for parts in zip(*periods, strict=True))
    ).to_value()


@builtin("hms", "hm", "ms")
def read_period(context: Context, x: Vector) -> Vector:
    """Read hours, minutes and seconds as a period.

    > hm("09:30")
    [1] "9H 30M 0S"
    """
    units = [{"h": "hour", "m": "minute", "s": "second"}[letter] for letter in context.name]
    numbers = (r"(-?\d++(?:\.\d+)?)" if unit == "second" else r"(-?\d++)" for unit in units)
    pattern = re.compile(r"\D*?".join(["", *numbers, ""]))
    readers = dict.fromkeys(range(1, len(units) + 1), float)
    columns = field_numbers(as_text(x), pattern.fullmatch, readers)
    if (np.isnan(columns[0]) & ~x.missing()).any():
        warn("Some strings failed to parse")
    return Period(**dict(zip(units, columns, strict=True))).to_value()


@builtin("interval", "%--%")
def interval(context: Context, start: Vector, end: Vector, tzone: str | None = None) -> Vector:
    """The time from each start to its end.

    > interval(ymd("2000-03-15"), ymd("2024-03-14")) %/% years(1)
    [1] 23
    """
    zone = zone_name(to_time(context, start)) if tzone is None else tzone
    first, last = aligned(*(seconds_of(to_time(context, x, zone)) for x in (start, end)))
    return Interval(times(np.array(first), zone), last - first).to_value()


@builtin("int_start")
def interval_start(int: Interval) -> Vector:
    """When each interval starts.

    > int_start(ymd("2024-03-15") %--% ymd("2024-03-16"))
    [1] "2024-03-15 UTC"
    """
    return int.start


@builtin("int_end")
def interval_end(int: Interval) -> Vector:
    """When each interval ends.

    > int_end(ymd("2024-03-15") %--% ymd("2024-03-16"))
    [1] "2024-03-16 UTC"
    """
    return int.end


@builtin("%within%")
def within(context: Context, a: Vector, b: Interval) -> Vector:
    """Does each moment, or each interval, lie in the interval? Its ends count.

    > ymd("2024-03-15") %within% interval("2024-01-01", "2024-12-31")
    [1] TRUE
    """
    own = Interval.from_value(a if a.inherits("Interval") else interval(context, a, a))
    first, last, start, end = aligned(*map(seconds_of, (own.start, own.end, b.start, b.end)))
    low, high = np.minimum(start, end), np.maximum(start, end)
    inside = (np.minimum(first, last) >= low) & (np.maximum(first, last) <= high)
    return masked("logical", inside, np.isnan(first + last + low))


@builtin("time_length", "int_length", "period_to_seconds")
def length_in(x: Vector, unit: str = "second") -> Vector:
    """The length of a span of time in some unit. An interval counts true months and years.

    > time_length(interval("2023-02-01", "2023-03-01"), "month")
    [1] 1
    """
    name = unit_named(unit)
    if x.inherits("Interval") and name in ("year", "month"):
        return doubles_or_na(Interval.from_value(x).periods(Period.of(_ONE, name), "next"))
    return doubles_or_na(_seconds(x) / AVERAGE_SECONDS[name])


@builtin("as.numeric.Interval", "as.numeric.Period", "as.numeric.Duration")
def span_as_number(x: Vector, units: str = "seconds") -> Vector:
    """The length in some unit, where every year has 365.25 days."""
    return length_in(x.bare(), units)


def _seconds(x: Vector) -> Floats:
    if not x.is_numeric or is_moment(x):
        raise RxError(f"expected a span of time, not {describe(x)}")
    return seconds_of(x)


@builtin("as.duration")
def as_duration(x: Vector) -> Vector:
    """A span of time, or a number of seconds, as a duration.

    > as.duration(ymd("2024-03-16") - ymd("2024-03-15"))
    [1] "86400s (~1 days)"
    """
    return exact_duration(_seconds(x))


@builtin("as.period", "seconds_to_period")
def as_period(x: Vector) -> Vector:
    """A span of time, or a number of seconds, as a period.

    > as.period(interval("2000-01-15", "2024-03-20"))
    [1] "24y 2m 5d 0H 0M 0S"
    """
    if x.inherits("Period"):
        return x
    months, seconds = np.zeros(1), _seconds(x)
    if x.inherits("Interval"):
        span = Interval.from_value(x)
        months = np.trunc(span.periods(Period(month=_ONE)))
        reached = Period(month=months).after(clock_seconds(span.start), overflow="last")
        seconds = clock_seconds(span.end) - reached
    days, hours, minutes = (
        np.trunc(np.fmod(seconds, a) / b) for a, b in ((np.inf, DAY), (DAY, 3600), (3600, 60))
    )
    return Period(
        np.trunc(months / 12), np.fmod(months, 12), days, hours, minutes, np.fmod(seconds, 60)
    ).to_value()


@builtin("%m+%", "%m-%")
def add_with_rollback(context: Context, e1: Vector, e2: Period) -> Vector:
    """Add or subtract months, stopping at the end of a month that is too short.

    > ymd("2024-01-31") %m+% months(1)
    [1] "2024-02-29"
    """
    if not is_moment(e1):
        raise RxError(f"expected dates or times, not {describe(e1)}")
    return moved_by(e1, e2.to_value(), 1 if context.name == "%m+%" else -1, overflow="last")


@builtin("[<-.Period", "[<-.Interval", "[[<-.Period", "[[<-.Interval")
def replace_spans(context: Context, x: Vector, dots: LazyDots, value: Vector) -> Vector:
    """Replace some periods or intervals with others."""
    old, new = integers(np.arange(len(x))), integers(np.arange(len(value)) + len(x))
    places = as_vector(context.call_with("[<-", [(None, old), *dots, ("value", new)]))
    return elements_at(stack_vectors([x, value]), np.where(places.missing(), -1, places.data))


@builtin("Ops.Period", "Ops.Duration", "Ops.Interval")
def span_operator(context: Context, e1: Vector, e2: Vector | None = None) -> Vector:
    """Spans of time can be compared, added, scaled, and divided by each other."""
    operator = context.generic
    if e2 is None and operator == "-":
        operator, e2 = "*", doubles_or_na(-_ONE)
    if e2 is None:
        raise RxError(f"unary {operator} is not defined for spans of time")
    if is_moment(e2) and operator == "+":
        return moved_by(e2, e1, 1)
    if operator == "*" and not is_span(e1):
        e1, e2 = e2, e1
    is_ratio = operator in ("/", "%/%") and (is_span(e2) or e2.inherits("difftime"))
    if is_ratio and e1.inherits("Interval") and e2.inherits("Period"):
        counts = Interval.from_value(e1).periods(Period.from_value(e2))
        return doubles_or_na(counts if operator == "/" else np.trunc(counts))
    result = binary(operator, doubles_or_na(_seconds(e1)), doubles_or_na(_seconds(e2)))
    if is_ratio or operator in COMPARISONS:
        return result
    if e1.inherits("Period") and operator == "*" and not is_span(e2):
        return Period.from_value(e1).times(as_floats(e2)).to_value()
    if e1.inherits("Period") and e2.inherits("Period") and operator in ("+", "-"):
        other = Period.from_value(e2).times(1 if operator == "+" else -1)
        return _total([Period.from_value(e1), other])
    if {*e1.classes, *e2.classes} <= {"Duration", "difftime"} and operator in ("+", "-", "*", "/"):
        return exact_duration(result.data)
    raise RxError(f"{operator} is not defined for {describe(e1)} and {describe(e2)}")
