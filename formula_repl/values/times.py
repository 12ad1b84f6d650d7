"""Dates (days since 1970), times (seconds since then, and a zone) and lengths of time."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.values.coerce import as_floats, text_items
from formula_repl.values.core import Floats, Value, Vector, doubles_or_na, scalar

DAY = 86400
Unit = Literal["secs", "mins", "hours", "days", "weeks"]
UNIT_SECONDS = {"secs": 1, "mins": 60, "hours": 3600, "days": DAY, "weeks": 7 * DAY}
_UNIT_ATTRIBUTES = ("class", "units", "tzone")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def dates(days: Floats) -> Vector:
    return doubles_or_na(days).with_class("Date")


def times(seconds: Floats, zone: str = "") -> Vector:
    return doubles_or_na(seconds).with_class("POSIXct", "POSIXt").with_attr("tzone", scalar(zone))


def durations(amounts: Vector, units: str) -> Vector:
    return amounts.without("tzone").with_class("difftime").with_attr("units", scalar(units))


def is_moment(x: Value) -> bool:
    """Is this a date or a time?"""
    return x.inherits("Date") or x.inherits("POSIXt")


def seconds_of(x: Vector) -> Floats:
    """Dates, times or lengths of time in seconds."""
    if x.inherits("difftime"):
        return as_floats(x) * UNIT_SECONDS[units_of(x)]
    return as_floats(x) * DAY if x.inherits("Date") else as_floats(x)


def units_of(x: Value) -> str:
    units = _first_text(x.attr("units"))
    if units not in UNIT_SECONDS:
        raise RxError("a time difference needs units of secs, mins, hours, days or weeks")
    return units


def in_unit_of(x: Vector, model: Value) -> Vector:
    """A date, time or length of time, counted as `model` is. Anything else is left alone."""
    if "class" not in x.attrs:
        return x
    if x.inherits("difftime") and model.inherits("difftime") and units_of(x) != units_of(model):
        amounts = seconds_of(x) / UNIT_SECONDS[units_of(model)]
    elif x.inherits("Date") and model.inherits("POSIXt"):
        amounts = seconds_of(x)
    elif x.inherits("POSIXt") and model.inherits("Date"):
        amounts = np.floor(seconds_of(x) / DAY)
    else:
        return x
    unit = {name: model.attrs[name] for name in _UNIT_ATTRIBUTES if name in model.attrs}
    return doubles_or_na(amounts).with_attrs({**x.without(*_UNIT_ATTRIBUTES).attrs, **unit})


def in_one_unit(parts: Sequence[Vector]) -> Sequence[Vector]:
    """Parts that can be joined: unlike lengths of time in seconds, and moments as the first is."""
    timed = [part for part in parts if "class" in part.attrs and _has_unit(part)]
    if len(timed) < 2:
        return parts
    is_mixed = len({units_of(part) for part in timed if part.inherits("difftime")}) > 1
    model = durations(scalar(0.0), "secs") if is_mixed else timed[0]
    return [in_unit_of(part, model) for part in parts]


def _has_unit(x: Value) -> bool:
    return is_moment(x) or x.inherits("difftime")


def zone_name(x: Value) -> str:
    """The zone that x is shown in; "" is this machine's."""
    return "UTC" if x.inherits("Date") else _first_text(x.attr("tzone"))


def zone_of(x: Value, name: str | None = None) -> tzinfo | None:
    """The zone of that name, or else x's own. A date has no time of day to move."""
    return find_zone(zone_name(x) if name is None or x.inherits("Date") else name)


def find_zone(name: str) -> tzinfo | None:
    """None stands for this machine's zone, as it does for `datetime`."""
    if name in ("", "UTC"):
        return UTC if name else None
    if offset := re.fullmatch(r"(?:UTC)?([-+])([01]\d):?([0-5]\d)", name):
        sign, hours, minutes = offset.groups()
        shift = timedelta(hours=int(sign + hours), minutes=int(sign + minutes))
        return timezone(shift, sign + hours + minutes.replace("00", ""))
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        hint = 'Use a name such as "UTC" or "America/New_York".'
        raise RxError(f"unknown time zone '{name}'", hint=hint) from None


def moment_at(seconds: float, zone: tzinfo | None) -> datetime:
    try:
        moment = _EPOCH + timedelta(seconds=seconds)
        return _in_local_zone(moment) if zone is None else moment.astimezone(zone)
    except (OverflowError, ValueError):
        raise RxError("a date must lie in the years 1 to 9999") from None


def _in_local_zone(moment: datetime) -> datetime:
    try:
        return moment.astimezone()
    except OSError:
        # Windows knows no time up to 1970 or after 3000. The calendar repeats every 400 years.
        shift = timedelta(days=146_097) * ((moment.year - 1971) // 400)
        return (moment - shift).astimezone() + shift


def clock_seconds(x: Vector, zone: str | None = None) -> Floats:
    """What the clock on the wall reads at each moment, as seconds since it read 1970."""
    return clock_at(seconds_of(x), zone_of(x, zone))


def clock_at(seconds: Floats, zone: tzinfo | None) -> Floats:
    return seconds + _offsets(seconds, zone, lambda second: moment_at(second, zone))


def from_clock(clock: Floats, zone: str) -> Floats:
    """The moments at which a zone's clocks give these readings."""
    where = find_zone(zone)

    def moment(reading: float) -> datetime:
        local = moment_at(reading, UTC).replace(tzinfo=where)
        return local if where else _in_local_zone(local)

    return clock - _offsets(clock, where, moment)


def _offsets(seconds: Floats, zone: tzinfo | None, moment: Callable[[float], datetime]) -> Floats:
    if zone is UTC:
        return np.zeros(len(seconds))
    # Clocks change only on the quarter hour, so each quarter is looked up once.
    quarters = np.where(np.isfinite(seconds), seconds, 0) // 900 * 900
    distinct, places = np.unique(quarters, return_inverse=True)
    offsets = [(moment(start).utcoffset() or timedelta()).total_seconds() for start in distinct]
    return np.array(offsets, dtype=float)[places]


def _first_text(attribute: Vector | None) -> str:
    return text_items(attribute)[0] if attribute is not None and len(attribute) else ""
