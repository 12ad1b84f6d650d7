"""Reading dates and times by the order of their parts, whatever lies between those."""

import re
from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.library.base.dates.fields import field_numbers
from formula_repl.library.base.dates.parsing import FIELD_READERS, clock_readings, read_times
from formula_repl.library.base.text.text_vectors import map_text, text_of
from formula_repl.printing.values.calendar import MONTHS
from formula_repl.runtime.builtins.converters import Dots, Doubles, Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.calendar import Civil
from formula_repl.values.clock import DAY, from_clock
from formula_repl.values.coerce import as_floats, as_text, as_vector
from formula_repl.values.core import Floats, Vector
from formula_repl.values.distinct import without_repeats
from formula_repl.values.spans import aligned
from formula_repl.values.stacking import stack_vectors
from formula_repl.values.texts import character_counts
from formula_repl.values.times import clock_seconds, dates, is_moment, seconds_of, times, zone_name

_MONTH_NAME = "|".join([*MONTHS, "Sept", *(month[:3] for month in MONTHS)])
_MONTH_WORD = rf"(?<![a-z])(?:{_MONTH_NAME})(?![a-z])"
# Any words may stand around the parts and between them, but no other digit.
_BEFORE, _BETWEEN, _AFTER = r"\D*?\b", r"\D*?", r"\D*"
_CLOCK_END = r"(?:\s*(?P<half>[AP]M)\b)?(?:\D*?(?P<offset>Z\b|[-+]\d\d(?::?\d\d)?))?"
_FIELDS = {"y": "year", "m": "month", "d": "day", "H": "hour", "M": "minute", "S": "second"}
_SYNONYMS = str.maketrans("YbBIhs", "ymmHHS")
_DEFAULTS = {"year": 1970, "month": 1, "day": 1}


@cache
def _patterns(order: str) -> list[re.Pattern[str]]:
    """Numbers of any width that stand apart, or else two digits each."""
    if not order or len(set(order)) < len(order) or not set(order) <= _FIELDS.keys():
        raise RxError(
            f'"{order}" is no order of parts: use each of y, m, d, H, M and S at most once'
        )
    patterns = []
    for digits, end in ((r"\d\d?", r"(?!(?<=\d)\d)"), (r"\d\d", "")):
        special = {"y": r"\d{4}|\d\d", "m": f"{digits}|{_MONTH_WORD}", "S": digits + r"(?:\.\d+)?"}
        parts = [f"(?P<{_FIELDS[letter]}>{special.get(letter, digits)}){end}" for letter in order]
        source = _BEFORE + _BETWEEN.join(parts) + (_CLOCK_END if "H" in order else "") + _AFTER
        patterns.append(re.compile(source, re.IGNORECASE | re.ASCII))
    return patterns


def _number(field: str, text: str) -> float:
    if field == "year" and len(text) == 2:
        field = "short_year"
    elif field == "month" and text.isalpha():
        field = "month_name"
    return FIELD_READERS.get(field, float)(text.upper())


def _read(texts: Vector, order: str, zone: str) -> Floats:
    """The moment that each text names, or NaN."""
    apart, packed = _patterns(order)
    readers = {group: partial(_number, field) for field, group in apart.groupindex.items()}
    columns = field_numbers(texts, lambda t: apart.fullmatch(t) or packed.fullmatch(t), readers)
    found = {name: np.full(len(texts), float(value)) for name, value in _DEFAULTS.items()}
    found.update(zip(apart.groupindex, columns, strict=True))
    in_zone = partial(from_clock, zone=zone, skipped="na", repeated="second")
    if "half" not in found:
        return in_zone(clock_readings(found, len(texts)))
    half, offset = found.pop("half"), found.pop("offset")
    found["hour"] = np.where(
        np.isnan(half) | (found["hour"] > 12), found["hour"], found["hour"] % 12 + half
    )
    clock = clock_readings(found, len(texts))
    return np.where(np.isnan(offset), in_zone(clock), clock - offset)


def _parsed(
    context: Context, x: Vector, orders: Sequence[str], zone: str, truncated: int, quiet: bool
) -> Floats:
    """Each text is read by the first order that fits, less up to `truncated` of its last parts."""
    is_number = x.is_numeric and not x.classes
    texts = map_text("{:.0f}".format, x.bare()) if is_number else text_of(context, x)
    distinct, places = without_repeats(texts)
    if is_number:
        # A number has lost any zero that it began with.
        distinct = map_text(lambda text: text.zfill(len(text) + len(text) % 2), distinct)
    seconds = np.full(len(distinct), np.nan)
    for order in orders:
        for kept in range(len(order), max(len(order) - truncated, 1) - 1, -1):
            unread = np.isnan(seconds)
            seconds[unread] = _read(distinct.take(unread), order[:kept], zone)
    failures = np.count_nonzero(character_counts(distinct.take(places[np.isnan(seconds)[places]])))
    if failures and not quiet:
        is_all = np.isnan(seconds).all()
        warn(
            "All formats failed to parse. No formats found."
            if is_all
            else f" {failures} failed to parse."
        )
    return np.asarray(seconds[places])


@builtin("ymd", "ydm", "mdy", "myd", "dmy", "dym", "ym", "my", snake_case=True)
def read_date(
    context: Context, dots: Dots, quiet: bool = False, tz: str | None = None, truncated: int = 0
) -> Vector:
    """Read dates whose year, month and day come in the order of the function's name.

    > dmy(c("1/12/2023", "4 July 2022"))
    [1] "2023-12-01" "2022-07-04"
    """
    seconds = _parsed(context, _pooled(dots), [context.name], tz or "UTC", truncated, quiet)
    return dates(seconds / DAY) if tz is None else times(seconds, tz)


@builtin(
    "ymd_hms",
    "ymd_hm",
    "ymd_h",
    "dmy_hms",
    "dmy_hm",
    "dmy_h",
    "mdy_hms",
    "mdy_hm",
    "mdy_h",
    snake_case=True,
)
def read_time(
    context: Context, dots: Dots, quiet: bool = False, tz: str = "UTC", truncated: int = 0
) -> Vector:
    """Read times whose parts come in the order of the function's name.

    > ymd_hms("2024-03-15T09:30:00+01:00")
    [1] "2024-03-15 08:30:00 UTC"
    """
    date, _, clock = context.name.partition("_")
    return times(_parsed(context, _pooled(dots), [date + clock.upper()], tz, truncated, quiet), tz)


def _pooled(dots: Dots) -> Vector:
    if options := dots.named:
        raise RxError(f"unused argument ({next(iter(options))} = ...)")
    return stack_vectors([as_vector(value) for value in dots.values])


@builtin("parse_date_time", snake_case=True)
def parse_date_time(
    context: Context,
    x: Vector,
    orders: Strings,
    tz: str = "UTC",
    truncated: int = 0,
    quiet: bool = False,
) -> Vector:
    """Read times, each by the first of several orders that fits.

    > parse_date_time(c("2024-03-15", "15.03.2024 09:30"), c("ymd", "dmy HM"))
    [1] "2024-03-15 00:00:00 UTC" "2024-03-15 09:30:00 UTC"
    """
    letters = [re.sub(r"[\W_aApzO]", "", order).translate(_SYNONYMS) for order in orders]
    return times(_parsed(context, x, letters, tz, truncated, quiet), tz)


@builtin("as_date", snake_case=True)
def to_date(
    context: Context, x: Vector, tz: str | None = None, format: Strings | None = None
) -> Vector:
    """Dates from text, from counts of days, or from times as their own zone shows them.

    > as_date(ymd_hm("2024-03-15 23:30", tz = "America/New_York"))
    [1] "2024-03-15"
    """
    if is_moment(x):
        return dates(clock_seconds(x, tz) // DAY)
    if x.is_numeric:
        return dates(as_floats(x))
    return dates(seconds_of(to_time(context, x, "UTC", format)) // DAY)


@builtin("as_datetime", snake_case=True)
def to_time(
    context: Context, x: Vector, tz: str | None = None, format: Strings | None = None
) -> Vector:
    """Times from text, from dates or from counts of seconds.

    > as_datetime(86400)
    [1] "1970-01-02 UTC"
    """
    zone = (zone_name(x) if is_moment(x) else "UTC") if tz is None else tz
    if x.inherits("Date"):
        return times(from_clock(seconds_of(x), zone), zone)
    if x.is_numeric:
        return times(as_floats(x), zone)
    if format:
        return times(read_times(as_text(x), format, zone), zone)
    return times(_parsed(context, x, ["ymdHMS"], zone, 3, False), zone)


@builtin("make_datetime", snake_case=True)
def make_time(
    year: Doubles | None = None,
    month: Doubles | None = None,
    day: Doubles | None = None,
    hour: Doubles | None = None,
    min: Doubles | None = None,
    sec: Doubles | None = None,
    tz: str = "UTC",
) -> Vector:
    """Times from their parts.

    > make_datetime(2024, 3, 15, 9)
    [1] "2024-03-15 09:00:00 UTC"
    """
    given = zip((year, month, day, hour, min, sec), (1970.0, 1.0, 1.0, 0.0, 0.0, 0.0), strict=True)
    *date, hours, minutes, seconds = aligned(
        *(np.array([usual]) if part is None else part for part, usual in given)
    )
    clock = Civil(*date).valid_days() * DAY + hours * 3600 + minutes * 60 + seconds
    return times(from_clock(clock, tz, skipped="jump", repeated="second"), tz)


@builtin("make_date", snake_case=True)
def make_date(
    year: Doubles | None = None, month: Doubles | None = None, day: Doubles | None = None
) -> Vector:
    """Dates from their parts.

    > make_date(2024, 1:2)
    [1] "2024-01-01" "2024-02-01"
    """
    return dates(seconds_of(make_time(year, month, day)) / DAY)
