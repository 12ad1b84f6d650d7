"""The parts of dates and times."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.base.dates.dates import as_time
from formula_repl.printing.values.calendar import MONTHS, WEEKDAYS
from formula_repl.runtime.builtins.converters import Doubles, converter_for
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.calendar import Civil
from formula_repl.values.clock import DAY
from formula_repl.values.coerce import as_floats, as_kind, as_text, as_vector, describe
from formula_repl.values.core import Floats, Vector, doubles_or_na, masked
from formula_repl.values.factor import Factor
from formula_repl.values.spans import Period, aligned, at_clock
from formula_repl.values.times import clock_seconds, dates, is_moment

_SUNDAY = 7


def moments_of(x: Vector) -> Vector:
    if is_moment(x):
        return x
    if x.is_numeric and not x.missing().all():
        raise RxError(f"expected dates or times, not {describe(x)}", hint="Read them with ymd().")
    return as_time(x, "UTC")


def _clock(x: Vector) -> Floats:
    return clock_seconds(moments_of(x))


def _date(x: Vector) -> Civil:
    return Civil.of(_clock(x) // DAY)


def _whole(numbers: Floats) -> Vector:
    return as_kind(doubles_or_na(numbers), "integer")


def _labelled(numbers: Floats, names: list[str], abbreviate: bool) -> Vector:
    levels = [name[:3] if abbreviate else name for name in names]
    return Factor(np.nan_to_num(numbers).astype(np.int64) - 1, levels, ordered=True).to_value()


def _day_of_year(days: Floats) -> Floats:
    return days - Civil(Civil.of(days).year, np.ones(1), np.ones(1)).days() + 1


def into_week(days: Floats, week_start: int) -> Floats:
    """Days since the week began. 1970 began on a Thursday, and Monday is 1."""
    if not 1 <= week_start <= _SUNDAY:
        raise RxError("`week_start` must be from 1 for Monday to 7 for Sunday")
    return (days + 4 - week_start) % 7


def week_start_of(context: Context, given: int | None) -> int:
    option = context.option("lubridate.week.start")
    return given if given is not None else converter_for(int | None)(option, context.env) or _SUNDAY


@builtin("year")
def year(x: Vector) -> Vector:
    """The year of each date.

    > year(ymd("2024-03-15"))
    [1] 2024
    """
    return doubles_or_na(Period.from_value(x).year if x.inherits("Period") else _date(x).year)


@builtin("month")
def month(x: Vector, label: bool = False, abbr: bool = True) -> Vector:
    """The month of each date, as a number or with `label` as an ordered factor.

    > month(ymd("2024-03-15"))
    [1] 3
    """
    if x.inherits("Period"):
        return doubles_or_na(Period.from_value(x).month)
    is_number = x.is_numeric and not x.classes and np.isin(x.data[~x.missing()], range(1, 13)).all()
    numbers = as_floats(x) if is_number else _date(x).month
    return _labelled(numbers, list(MONTHS), abbr) if label else doubles_or_na(numbers)


@builtin("day", "mday")
def day(x: Vector) -> Vector:
    """The day of the month.

    > day(ymd("2024-03-15"))
    [1] 15
    """
    return doubles_or_na(Period.from_value(x).day) if x.inherits("Period") else _whole(_date(x).day)


@builtin("yday")
def day_of_year(x: Vector) -> Vector:
    """The day of the year, from 1.

    > yday(ymd("2024-03-15"))
    [1] 75
    """
    return doubles_or_na(_day_of_year(_clock(x) // DAY))


@builtin("wday", snake_case=True)
def weekday(
    context: Context,
    x: Vector,
    label: bool = False,
    abbr: bool = True,
    week_start: int | None = None,
) -> Vector:
    """The day of the week, from 1 for Sunday, or with `label` as an ordered factor.

    > wday(ymd("2024-03-15"))
    [1] 6
    """
    start = week_start_of(context, week_start)
    numbers = into_week(_clock(x) // DAY, start) + 1
    names = [*WEEKDAYS[start - 1 :], *WEEKDAYS[: start - 1]]
    return _labelled(numbers, names, abbr) if label else doubles_or_na(numbers)


@builtin("week")
def week(x: Vector) -> Vector:
    """The week of the year, counted in sevens from 1 January.

    > week(ymd("2024-03-15"))
    [1] 11
    """
    return doubles_or_na((_day_of_year(_clock(x) // DAY) - 1) // 7 + 1)


@builtin("isoweek", "isoyear", "epiweek", "epiyear")
def standard_week(context: Context, x: Vector) -> Vector:
    """The week, or the year that it belongs to. ISO weeks start on Monday, and the CDC's on Sunday.

    > isoweek(ymd("2021-01-03"))
    [1] 53
    """
    days = _clock(x) // DAY
    middle = days - into_week(days, 1 if context.name.startswith("iso") else _SUNDAY) + 3
    return (week if context.name.endswith("week") else year)(dates(middle))


@builtin("quarter", snake_case=True)
def quarter(
    x: Vector,
    type: Literal["quarter", "year.quarter"] = "quarter",
    fiscal_start: int = 1,
    with_year: bool = False,
) -> Vector:
    """The quarter of the year. A fiscal year takes the number of the year that it ends in.

    > quarter(ymd("2024-05-15"), with_year = TRUE)
    [1] 2024.2
    """
    date = _date(x)
    months = date.year * 12 + date.month - 1 + (1 - fiscal_start) % 12
    quarters = months % 12 // 3 + 1
    if with_year or type == "year.quarter":
        return doubles_or_na(months // 12 + quarters / 10)
    return _whole(quarters)


@builtin("hour")
def hour(x: Vector) -> Vector:
    """The hour of each time.

    > hour(ymd_hm("2024-03-15 09:30"))
    [1] 9
    """
    return _whole(Period.from_value(x).hour if x.inherits("Period") else _clock(x) % DAY // 3600)


@builtin("minute")
def minute(x: Vector) -> Vector:
    """The minute of each time.

    > minute(ymd_hm("2024-03-15 09:30"))
    [1] 30
    """
    return _whole(Period.from_value(x).minute if x.inherits("Period") else _clock(x) % 3600 // 60)


@builtin("second")
def second(x: Vector) -> Vector:
    """The second of each time.

    > second(ymd_hms("2024-03-15 09:30:05"))
    [1] 5
    """
    return doubles_or_na(Period.from_value(x).second if x.inherits("Period") else _clock(x) % 60)


@builtin("year<-", "month<-", "day<-", "hour<-", "minute<-", "second<-")
def set_part(context: Context, x: Vector, value: Doubles) -> Vector:
    """Change one part of each date or time.

    > d <- ymd("2024-03-15"); day(d) <- 1; d
    [1] "2024-03-01"
    """
    unit = context.name.removesuffix("<-")
    change = np.subtract(*aligned(value, as_floats(as_vector(context.call(unit, x)))))
    return at_clock(Period.of(change, unit).after(_clock(x)), x)


@builtin("leap_year")
def leap_year(date: Vector) -> Vector:
    """Is each year, or each date's year, a leap year?

    > leap_year(c(1900, 2024))
    [1] FALSE  TRUE
    """
    years = as_floats(date) if date.is_numeric and not date.classes else _date(date).year
    lengths = Civil(years, np.array([2.0]), np.ones(1)).month_length()
    return masked("logical", lengths == 29, np.isnan(years))


@builtin("days_in_month")
def days_in_month(x: Vector) -> Vector:
    """The length of each date's month.

    > days_in_month(ymd("2024-02-15"))
    Feb
     29
    """
    return _whole(_date(x).month_length()).with_names(as_text(month(x, label=True)))


@builtin("decimal_date")
def decimal_date(date: Vector) -> Vector:
    """The year, plus the share of it that has passed.

    > decimal_date(ymd("2024-07-02"))
    [1] 2024.5
    """
    years = _date(date).year
    start, end = (Civil(years + step, np.ones(1), np.ones(1)).days() for step in (0, 1))
    return doubles_or_na(years + (_clock(date) / DAY - start) / (end - start))
