"""Making dates and times, and writing them out."""

import re
import time
from collections.abc import Callable

import numpy as np

from formula_repl.errors import RxError, advise, suggestion
from formula_repl.library.base.dates.parsing import (
    DATE_FORMATS,
    TIME_FORMATS,
    guess_format,
    read_times,
)
from formula_repl.library.base.text.text_vectors import for_each_setting, map_text, text_of
from formula_repl.printing.values.calendar import time_texts
from formula_repl.printing.values.formatting import Justify
from formula_repl.printing.values.vectors import vector_lines
from formula_repl.runtime.assignment import name_in
from formula_repl.runtime.builtins.converters import NoEffect, Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin, constant
from formula_repl.runtime.context import Context
from formula_repl.values.calendar import Civil
from formula_repl.values.clock import DAY, from_clock
from formula_repl.values.coerce import as_floats, as_kind, as_text, describe, text_items
from formula_repl.values.core import Floats, Value, Vector, doubles, doubles_or_na, scalar, strings
from formula_repl.values.environment import LazyDots, Promise
from formula_repl.values.extract import elements_at
from formula_repl.values.held import Held, single_text
from formula_repl.values.spans import Period
from formula_repl.values.times import clock_seconds, dates, is_moment, seconds_of, times, zone_name

_ONE = np.ones(1)
_FULL_DATE = re.compile(r"[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}")
# Each whole-number part of a broken-down time, from its clock's reading.
_PARTS: dict[str, Callable[[Floats], Floats]] = {
    "min": lambda clock: clock % 3600 // 60,
    "hour": lambda clock: clock % DAY // 3600,
    "mday": lambda clock: Civil.of(clock / DAY).day,
    "mon": lambda clock: Civil.of(clock / DAY).month - 1,
    "year": lambda clock: Civil.of(clock / DAY).year - 1900,
    "wday": lambda clock: (clock // DAY + 4) % 7,
    "yday": lambda clock: clock // DAY - Civil(Civil.of(clock / DAY).year, _ONE, _ONE).days(),
}

# A spreadsheet's day numbers for the years 2000 to 2050.
_SERIALS = (36525, 55000)


def _is_text(x: Vector) -> bool:
    return x.kind == "character" or x.inherits("factor")


def _plain_numbers(x: Vector, target: str) -> Floats:
    if not x.is_numeric or (x.kind == "logical" and not x.missing().all()):
        raise RxError(f"cannot convert {describe(x)} to a {target}")
    return as_floats(x)


def _quick_date(x: Held) -> Held | None:
    if (text := single_text(x)) is None or not _FULL_DATE.fullmatch(text):
        return None
    try:
        return dates(np.array([np.datetime64(text).astype(np.int64)], dtype=float))
    except ValueError:
        return None


@builtin("as.Date", generic=True, quick=_quick_date)
def as_date(
    x: Vector,
    format: Vector | None = None,
    tryFormats: Strings | None = None,
    *,
    origin: Vector | None = None,
    tz: str | None = None,
) -> Vector:
    """Convert text, times or counts of days to dates. Text not like 2024-03-15 needs a `format`.

    > as.Date("15/03/2024", format = "%d/%m/%Y") + 0:1
    [1] "2024-03-15" "2024-03-16"
    """
    if x.inherits("Date"):
        return x
    if _is_text(x):
        texts = as_text(x)
        templates = [] if format is None else as_text(format).data.tolist()
        templates = templates or [guess_format(texts, tryFormats or DATE_FORMATS, fit_all=False)]
        days = np.floor(read_times(texts, templates, "UTC") / DAY)
    elif is_moment(x):
        # By position, the second argument is a zone for a time and an origin for a number.
        zone = tz if format is None or not len(format) else as_text(format).data[0]
        days = np.floor(clock_seconds(x, zone or "UTC") / DAY)
    else:
        days = _plain_numbers(x, "date")
        if format is not None and any("%" in text for text in text_items(format)):
            raise RxError("a format reads text, not numbers", hint="Use as.character(x) first.")
        if (start := origin or format) is not None:
            days = days + _single(as_date(start), "origin")
        elif (
            len(known := days[~np.isnan(days)])
            and _SERIALS[0] < known.min() <= known.max() < _SERIALS[1]
        ):
            advise('these dates fall after 2070; for a spreadsheet\'s give origin = "1899-12-30"')
    return dates(days).with_names(x.attr("names"))


def _single(moment: Vector, name: str) -> float:
    if len(moment) != 1:
        raise RxError(f"'{name}' must be a single date")
    return float(as_floats(moment)[0])


@builtin("as.POSIXct", generic=True)
def as_time(
    x: Vector,
    tz: str | None = None,
    format: Strings | None = None,
    *,
    tryFormats: Strings | None = None,
    origin: Vector | None = None,
) -> Vector:
    """Convert text, dates or counts of seconds to times, in the zone `tz`.

    > as.POSIXct("2024-03-15 09:30", tz = "UTC") + 60
    [1] "2024-03-15 09:31:00 UTC"
    """
    zone = zone_name(x) if tz is None else tz
    if _is_text(x):
        texts = as_text(x)
        templates = format or [guess_format(texts, tryFormats or TIME_FORMATS, fit_all=True)]
        if (
            not format
            and templates[0] in DATE_FORMATS
            and any(":" in text for text in as_text(x).data)
        ):
            advise("only the dates were read, not the times of day; describe those with format =")
        seconds = read_times(texts, templates, zone)
    elif x.inherits("POSIXlt"):
        seconds = from_clock(clock_seconds(x), zone)
    elif is_moment(x):
        seconds = seconds_of(x)
    else:
        start = 0 if origin is None else _single(as_time(origin, "UTC"), "origin")
        seconds = _plain_numbers(x, "time") + start
    return times(seconds, zone).with_names(x.attr("names"))


def like_moment(x: Vector, model: Vector) -> Vector:
    """Text, dates or times as the same kind of thing as `model`. Anything else is left alone."""
    if not (is_moment(x) or _is_text(x)):
        return x
    return (
        as_date(x)
        if model.inherits("Date")
        else as_time(x, zone_name(x if is_moment(x) else model))
    )


@builtin("[<-.Date", "[[<-.Date", "[<-.POSIXt", "[[<-.POSIXt")
def replace_moments(context: Context, x: Vector, dots: LazyDots, value: Vector) -> Value:
    """Replace some dates or times. Text is read as a date or time first."""
    operator = context.name.partition(".")[0]
    arguments = [(None, x.with_class()), *dots.arguments, ("value", like_moment(value, x))]
    return context.call_with(operator, arguments).with_class(*x.classes)


@builtin("as.POSIXlt")
def as_broken_down_time(x: Vector, tz: str | None = None, format: Strings | None = None) -> Vector:
    """A time whose parts can be read with $: sec, min, hour, mday, mon, year, wday and yday.

    > as.POSIXlt("2024-03-15")$year + 1900
    [1] 2024
    """
    return as_time(x, tz, format).with_class("POSIXlt", "POSIXt")


@builtin("$.POSIXlt")
def time_part(x: Vector, name: Promise) -> Vector:
    """One part of each time. Months and days of the year count from 0, and years from 1900."""
    if (part := name_in(name.node) or "") == "sec":
        return doubles_or_na(clock_seconds(x) % 60)
    if part not in _PARTS:
        raise RxError(f"a time has no part named '{part}'", hint=suggestion(part, _PARTS))
    return as_kind(doubles_or_na(_PARTS[part](clock_seconds(x))), "integer")


@builtin("strptime")
def strptime(context: Context, x: Vector, format: Strings, tz: str = "") -> Vector:
    """Read times from text by a format.

    > strptime("15.03.24 09:30", "%d.%m.%y %H:%M", tz = "UTC")
    [1] "2024-03-15 09:30:00 UTC"
    """
    return as_broken_down_time(text_of(context, x), tz, format)


@builtin("ISOdate", "ISOdatetime")
def iso_time(
    context: Context,
    year: Vector,
    month: Vector,
    day: Vector,
    hour: Vector | None = None,
    min: Vector | None = None,
    sec: Vector | None = None,
    tz: str | None = None,
) -> Vector:
    """Times from their parts. ISOdate assumes noon in GMT.

    > ISOdate(2024, 3, 15)
    [1] "2024-03-15 12:00:00 GMT"
    """
    parts = (year, month, day, hour or scalar(12), min or scalar(0), sec or scalar(0))
    texts = map_text(lambda *fields: " ".join(fields), *map(as_text, parts))
    zone = ("GMT" if context.name == "ISOdate" else "") if tz is None else tz
    return as_time(texts, zone, ["%Y %m %d %H %M %OS"])


@builtin("Sys.time")
def now() -> Vector:
    """The time now.

    > class(Sys.time())
    [1] "POSIXct" "POSIXt"
    """
    return times(np.array([time.time()])).without("tzone")


@builtin("Sys.Date")
def today() -> Vector:
    """Today's date.

    > class(Sys.Date())
    [1] "Date"
    """
    return dates(np.floor(clock_seconds(now()) / DAY))


@builtin("date")
def now_as_text(x: Vector | None = None) -> Vector:
    """The date and time now, as text. Given times, as in lubridate, it gives their dates.

    > nchar(date())
    [1] 24
    """
    if x is not None:
        return dates(clock_seconds(x if is_moment(x) else as_time(x, "UTC")) // DAY)
    return time_texts(now(), "%c")


@builtin("format.Date", "format.POSIXct", "format.POSIXlt", "strftime")
def format_time(
    x: Vector,
    format: Strings | None = None,
    tz: str | None = None,
    usetz: bool = False,
    *,
    trim: NoEffect[bool] = False,
    justify: NoEffect[Justify] = "left",
    na_encode: NoEffect[bool] = True,
    digits: int | None = None,
) -> Vector:
    """Write dates or times by a format: %Y year, %m month, %d day, %H:%M:%S time, %B month name.

    > format(as.Date("2024-03-15"), "%d %B %Y")
    [1] "15 March 2024"
    """
    # The last four arguments are those of any format(). Every date has one width without them.
    x = x if is_moment(x) else as_time(x, tz)
    first, *others = format or [""]
    if digits and not first and x.inherits("POSIXt") and (np.nan_to_num(seconds_of(x)) % 1).any():
        raise RxError(
            "'digits' cannot add fractions of a second", hint='Use format = "%F %H:%M:%OS3".'
        )
    if others and len(x):
        count = max(len(x), len(others) + 1)
        x = elements_at(x, np.arange(count) % len(x))
        texts = for_each_setting(
            lambda rows, own: time_texts(elements_at(x, rows), own, tz or None),
            [strings([first, *others])],
            count,
        ).with_names(x.attr("names"))
    else:
        texts = time_texts(x, first, tz or None)
    return map_text("{} {}".format, texts, time_texts(x, "%Z", tz or None)) if usetz else texts


@builtin("as.character.Date", "as.character.POSIXt")
def time_as_text(x: Vector, format: str = "") -> Vector:
    """Dates or times as text, with any fraction of a second. Midnight is its date alone."""
    return time_texts(x, format).bare() if format else as_text(x)


@builtin("print.Date", "print.POSIXct", "print.POSIXlt")
def print_time(
    context: Context, x: Vector, *, digits: int | None = None, quote: bool = True
) -> Invisible:
    """Show dates, or times with their zone."""
    if len(x):
        texts = format_time(x, usetz=not x.inherits("Date"), digits=digits)
        context.write_lines(vector_lines(texts, context.style._replace(quote=quote)))
    else:
        context.write(f"{(x.classes or ['Date'])[0]} of length 0\n")
    return Invisible(x)


@builtin("weekdays", "months", "quarters")
def calendar_name(context: Context, x: Vector, abbreviate: bool = False) -> Vector:
    """The name of each date's day of the week, month or quarter.

    > weekdays(as.Date("2024-03-15"))
    [1] "Friday"
    """
    if context.name == "months" and x.is_numeric and not x.classes:
        return Period.of(as_floats(x), "month").to_value()
    if not is_moment(x):
        raise RxError(f"{context.name}() needs dates, not {describe(x)}", hint="Use as.Date().")
    if context.name == "quarters":
        return map_text(lambda month: f"Q{(int(month) + 2) // 3}", time_texts(x, "%m"))
    directive = "%A" if context.name == "weekdays" else "%B"
    return time_texts(x, directive.lower() if abbreviate else directive)


@constant(".leap.seconds")
def leap_seconds() -> Value:
    """The moments just after each leap second, as the IERS has announced them."""
    january = (*range(1973, 1981), 1988, 1990, 1991, 1996, 1999, 2006, 2009, 2017)
    july = (1972, 1981, 1982, 1983, 1985, 1992, 1993, 1994, 1997, 2012, 2015)
    months = np.array([*(f"{y}-01" for y in january), *(f"{y}-07" for y in july)], "datetime64[s]")
    moments = doubles(np.sort(months).astype(float)).with_class("POSIXct", "POSIXt")
    return moments.with_attr("tzone", scalar("GMT"))
