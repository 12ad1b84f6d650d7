"""Reading dates and times from text, by a format such as "%d/%m/%Y"."""

import math
import re
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, timedelta
from functools import cache
from itertools import compress

import numpy as np

from formula_repl.errors import RxError, advise
from formula_repl.printing.values.calendar import DIRECTIVE, MONTHS, WEEKDAYS, expand_shorthands
from formula_repl.values.core import Floats
from formula_repl.values.times import DAY, from_clock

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
_YEAR_LAST = re.compile(r"\s*\d\d?([-/])\d\d?\1\d")
_LAST_SHORT_YEAR = 68
_DAY_FIELDS = ("year", "short_year", "month", "month_name", "day", "day_of_year")

_Row = tuple[str, ...]


class _Reader:
    def __init__(self, template: str) -> None:
        self.fields: list[str] = []
        parts = re.split(f"({DIRECTIVE.pattern}|\\s+)", expand_shorthands(template))
        self.pattern = re.compile("".join(map(self._part, parts)), re.IGNORECASE | re.ASCII)

    def _part(self, part: str) -> str:
        if part.isspace():
            return r"\s*"
        if part == "%%" or not part.startswith("%"):
            return re.escape(part.removeprefix("%"))
        if (known := _FIELDS.get(part.rstrip("0123456789"))) is None:
            raise RxError(f"{part} cannot be used in a format for reading dates")
        self.fields.append(known[0])
        return f" *({known[1]})"

    def read(self, texts: Sequence[str]) -> Floats:
        """Clock readings in seconds, or NaN. Whatever follows a match is ignored."""
        rows = [
            None if match is None else match.groups() for match in map(self.pattern.match, texts)
        ]
        in_day = [field in _DAY_FIELDS for field in self.fields]
        days = self._read_part(rows, in_day, _midnight)
        return days + self._read_part(rows, [not flag for flag in in_day], _time_of_day)

    def _read_part(
        self,
        rows: list[_Row | None],
        wanted: list[bool],
        seconds: Callable[[dict[str, str]], float],
    ) -> Floats:
        """Days and times of day are read apart, since each repeats more than the pair does."""

        @cache
        def read(parts: _Row) -> float:
            try:
                return seconds(dict(zip(compress(self.fields, wanted), parts, strict=True)))
            except (ValueError, OverflowError):
                return math.nan

        return np.array([math.nan if r is None else read(tuple(compress(r, wanted))) for r in rows])


def _midnight(found: dict[str, str]) -> float:
    today = date.today()
    year = int(found.get("year", today.year))
    if "short_year" in found:
        year = int(found["short_year"])
        year += 2000 if year <= _LAST_SHORT_YEAR else 1900
    if "day_of_year" in found:
        day = datetime(year, 1, 1, tzinfo=UTC) + timedelta(int(found["day_of_year"]) - 1)
        if day.year != year:
            raise ValueError
        return day.timestamp()
    month = _MONTH_NUMBERS.get(found.get("month_name", "")[:3].lower()) or found.get("month")
    if month is not None and "day" not in found:
        raise ValueError
    day = datetime(year, int(month or today.month), int(found.get("day", today.day)), tzinfo=UTC)
    return day.timestamp()


def _time_of_day(found: dict[str, str]) -> float:
    hour, minute, second = (float(found.get(name, 0)) for name in ("hour", "minute", "second"))
    if "short_hour" in found:
        if not 1 <= (hour := int(found["short_hour"])) <= 12:
            raise ValueError
        hour = hour % 12 + 12 * (found.get("half", "").upper() == "PM")
    seconds = hour * 3600 + minute * 60 + second
    if seconds > DAY or minute > 59 or second >= 61:
        raise ValueError
    offset = found.get("offset", "Z").replace(":", "")
    minutes_east = int(offset[1:3] or 0) * 60 + int(offset[3:] or 0)
    return seconds - 60 * (-minutes_east if offset[0] == "-" else minutes_east)


def read_times(texts: Sequence[str | None], templates: Sequence[str], zone: str) -> Floats:
    """Seconds since 1970 for each text, with NaN where it does not fit its format."""
    distinct = list(dict.fromkeys(text or "" for text in texts))
    place_of = {text: place for place, text in enumerate(distinct)}
    places = np.array([place_of[text or ""] for text in texts], dtype=np.int64)
    seconds = np.empty(len(texts))
    for template in dict.fromkeys(templates):
        reader = _Reader(template)
        clock = reader.read(distinct)
        if len(read := np.flatnonzero(~np.isnan(clock))):
            _advise_on_short_years(distinct[read[0]], reader)
        rows = np.resize([other == template for other in templates], len(texts))
        seconds[rows] = (clock if "offset" in reader.fields else from_clock(clock, zone))[
            places[rows]
        ]
    unread = (distinct[place] for place in places[np.isnan(seconds)].tolist())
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


def guess_format(texts: Sequence[str | None], candidates: Sequence[str], *, fit_all: bool) -> str:
    """The first format that reads the first text, or with `fit_all` every text."""
    given = [text for text in dict.fromkeys(texts) if text]
    unclear = next(filter(_YEAR_LAST.match, given), None)
    if unclear and set(candidates) <= set(TIME_FORMATS):
        mark = "/" if "/" in unclear else "-"
        year = "%Y" if re.search(r"\d{4}", unclear) else "%y"
        raise RxError(
            f'the date "{unclear}" is ambiguous: it does not start with a four-digit year',
            hint=f'Say which part is which, with format = "%d{mark}%m{mark}{year}"'
            f' or format = "%m{mark}%d{mark}{year}".',
        )
    for template in candidates:
        read = _Reader(template).read
        if not (np.isnan(read(given[:1])).any() or (fit_all and np.isnan(read(given)).any())):
            return template
    raise RxError(
        "character string is not in a standard unambiguous format",
        hint='Describe the text with format =, such as format = "%d %B %Y".',
    )
