"""Reading dates and times from text, by a format such as "%d/%m/%Y"."""

import math
import re
from collections.abc import Callable, Sequence
from datetime import date
from functools import lru_cache

import numpy as np

from formula_repl.errors import RxError, advise
from formula_repl.library.base.dates.fields import field_numbers
from formula_repl.library.base.text.matching import holding
from formula_repl.library.base.text.regex_dialects import compile_pattern
from formula_repl.printing.values.calendar import DIRECTIVE, MONTHS, WEEKDAYS, expand_shorthands
from formula_repl.values.calendar import Civil
from formula_repl.values.clock import DAY, from_clock
from formula_repl.values.core import Floats, Vector
from formula_repl.values.distinct import without_repeats
from formula_repl.values.texts import character_counts

DATE_FORMATS = ("%Y-%m-%d", "%Y/%m/%d")
TIME_FORMATS = (
    *(f"{day} {clock}" for clock in ("%H:%M:%OS", "%H:%M") for day in DATE_FORMATS),
    *DATE_FORMATS,
)


def _names(names: Sequence[str]) -> str:
    return "|".join([*names, *(name[:3] for name in names)])


# Each directive's field, and the text that it matches. No digit is given back once read.
_FIELDS = {
    "%Y": ("year", r"\d{1,4}+"),
    "%y": ("short_year", r"\d\d?+"),
    "%m": ("month", r"\d\d?+"),
    **dict.fromkeys(("%b", "%B"), ("month_name", _names(MONTHS))),
    **dict.fromkeys(("%a", "%A"), ("weekday", _names(WEEKDAYS))),
    **dict.fromkeys(("%d", "%e"), ("day", r"\d\d?+")),
    "%j": ("day_of_year", r"\d{1,3}+"),
    "%H": ("hour", r"\d\d?+"),
    "%I": ("short_hour", r"\d\d?+"),
    "%p": ("half", "AM|PM"),
    "%M": ("minute", r"\d\d?+"),
    "%S": ("second", r"\d\d?+"),
    "%OS": ("second", r"\d\d?+(?:\.\d+)?"),
    "%z": ("offset", r"Z|[-+]\d\d(?::?\d\d)?"),
}
_MONTH_NUMBERS = {name[:3].lower(): number for number, name in enumerate(MONTHS, 1)}
_YEAR_LAST = r"\s*[0-9][0-9]?(?:-[0-9][0-9]?-|/[0-9][0-9]?/)[0-9]"
_LAST_SHORT_YEAR = 68


class _Reader:
    def __init__(self, template: str) -> None:
        self.fields: list[str] = []
        parts = re.split(f"({DIRECTIVE.pattern}|\\s+)", expand_shorthands(template))
        self.pattern = re.compile("".join(map(self._part, parts)), re.IGNORECASE | re.ASCII)
        self.has_digits = bool(re.search(r"\d", DIRECTIVE.sub("", template)))

    def _part(self, part: str) -> str:
        if part.isspace():
            return r"\s*"
        if part == "%%" or not part.startswith("%"):
            return re.escape(part.removeprefix("%"))
        if (known := _FIELDS.get(part.rstrip("0123456789"))) is None:
            raise RxError(f"{part} cannot be used in a format for reading dates")
        self.fields.append(known[0])
        return f" *({known[1]})"

    def read(self, texts: Vector) -> Floats:
        """Clock readings in seconds, or NaN. Whatever follows a match is ignored."""
        if not self.fields:
            return np.full(len(texts), np.nan)
        readers = {n: FIELD_READERS.get(field, float) for n, field in enumerate(self.fields, 1)}
        columns = field_numbers(texts, self.pattern.match, readers, minds_digits=self.has_digits)
        found = dict(zip(self.fields, columns, strict=True))
        clock = clock_readings(found, len(texts))
        return np.where(np.isnan(found[self.fields[0]]), np.nan, clock)


_reader_for = lru_cache(maxsize=64)(_Reader)


def clock_readings(found: dict[str, Floats], count: int) -> Floats:
    """Seconds since 1970 from the numbers in each field, or NaN for a time that cannot be."""
    return _days(found, count) * DAY + _time_of_day(found)


def _days(found: dict[str, Floats], count: int) -> Floats:
    today = Civil(*(np.full(count, float(part)) for part in date.today().timetuple()[:3]))
    year = found.get("short_year", found.get("year", today.year))
    if "day_of_year" in found:
        days = Civil(year, np.ones(count), found["day_of_year"]).days()
        return np.where(Civil.of(days).year == year, days, np.nan)
    month = found.get("month_name", found.get("month"))
    if month is not None and "day" not in found:
        return np.full(count, np.nan)
    days = Civil(
        year, today.month if month is None else month, found.get("day", today.day)
    ).valid_days()
    return np.where(year >= 1, days, np.nan)


def _time_of_day(found: dict[str, Floats]) -> Floats:
    zero = np.zeros(1)
    hour, minute, second = (found.get(name, zero) for name in ("hour", "minute", "second"))
    if "short_hour" in found:
        hour = found["short_hour"] + found.get("half", zero)
    seconds = hour * 3600 + minute * 60 + second
    is_valid = (seconds <= DAY) & (minute <= 59) & (second < 61)
    return np.where(is_valid, seconds - found.get("offset", zero), np.nan)


def _seconds_east(offset: str) -> float:
    digits = offset[1:].replace(":", "")
    seconds = int(digits[:2] or 0) * 3600 + int(digits[2:] or 0) * 60
    return -seconds if offset[0] == "-" else seconds


# The fields that are not just the number that they spell.
FIELD_READERS: dict[str, Callable[[str], float]] = {
    "short_year": lambda text: int(text) + (2000 if int(text) <= _LAST_SHORT_YEAR else 1900),
    "month_name": lambda text: _MONTH_NUMBERS[text[:3].lower()],
    "short_hour": lambda text: int(text) % 12 if 1 <= int(text) <= 12 else math.nan,
    "half": lambda text: 12 if text.upper() == "PM" else 0,
    "offset": _seconds_east,
    "weekday": lambda _text: 0,
}


def read_times(texts: Vector, templates: Sequence[str], zone: str) -> Floats:
    """Seconds since 1970 for each text, with NaN where it does not fit its format."""
    (distinct, places), seconds = without_repeats(texts), np.empty(len(texts))
    for template in dict.fromkeys(templates):
        reader = _reader_for(template)
        clock = reader.read(distinct)
        if len(read := np.flatnonzero(~np.isnan(clock))):
            _advise_on_short_years(distinct.take(read[:1]).data[0], reader)
        is_own = np.array([other == template for other in templates])
        rows = np.resize(is_own, len(texts)) if len(templates) > 1 else slice(None)
        moments = clock if "offset" in reader.fields else from_clock(clock, zone)
        seconds[rows] = moments[places[rows]]
    unread = distinct.take(places[np.isnan(seconds)]).data
    if example := next((text for text in unread if text.strip() not in ("", "NA")), None):
        advise(
            f'text such as "{example}" is not a date in the format "{templates[0]}", so it is NA'
        )
    return seconds


def _advise_on_short_years(text: str, reader: _Reader) -> None:
    """Warn of a year read by the wrong one of %Y and %y, which R lets pass."""
    if (match := reader.pattern.match(text)) is None:
        return
    if "year" in reader.fields and len(match[reader.fields.index("year") + 1]) <= 2:
        advise(f'%Y reads "{text}" as a date in the first century; a two-digit year needs %y')
    if reader.fields[-1:] == ["short_year"] and text[match.end() :][:1].isdigit():
        advise(f'%y reads only two digits of the year in "{text}"; a full year needs %Y')


def guess_format(texts: Vector, candidates: Sequence[str], *, fit_all: bool) -> str:
    """The first format that reads the first text, or with `fit_all` every text."""
    given = without_repeats(texts)[0]
    given = given.take(character_counts(given) > 0)
    year_last = holding(compile_pattern(_YEAR_LAST, perl=True), given, at_start=True)
    unclear = next(iter(given.take(year_last.data).data), None)
    if unclear and set(candidates) <= set(TIME_FORMATS):
        mark = "/" if "/" in unclear else "-"
        year = "%Y" if re.search(r"\d{4}", unclear) else "%y"
        raise RxError(
            f'the date "{unclear}" is ambiguous: it does not start with a four-digit year',
            hint=f'Say which part is which, with format = "%d{mark}%m{mark}{year}"'
            f' or format = "%m{mark}%d{mark}{year}".',
        )
    for template in candidates:
        read = _reader_for(template).read
        if not (
            np.isnan(read(given.take(slice(1)))).any() or (fit_all and np.isnan(read(given)).any())
        ):
            return template
    raise RxError(
        "character string is not in a standard unambiguous format",
        hint='Describe the text with format =, such as format = "%d %B %Y".',
    )
