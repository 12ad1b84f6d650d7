"""Time zones, and what their clocks and calendars read at a count of seconds since 1970."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone, tzinfo

import numpy as np

from formula_repl.errors import RxError
from formula_repl.values.core import Floats, Vector, doubles, masked, object_array, strings
from formula_repl.values.distinct import Distinct, for_distinct

DAY = 86400
_QUARTER = 900
# Fewer moments than this seldom share a day.
_FEW = 2000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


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
    seconds = np.where(np.isfinite(seconds), seconds, 0)

    def at(starts: Floats) -> Floats:
        found = [(moment(start).utcoffset() or timedelta()).total_seconds() for start in starts]
        return np.array(found, dtype=float)

    def by_quarter(some: Floats) -> Floats:
        """Clocks change only on the quarter hour, so each quarter is looked up once."""
        firsts, places = Distinct.of(doubles(quarters := np.floor(some / _QUARTER) * _QUARTER))
        return at(quarters[firsts])[places]

    if len(seconds) < _FEW:
        return by_quarter(seconds)
    # Nor do they change twice in a day.
    firsts, places = Distinct.of(doubles(days := np.floor(seconds / DAY)))
    mornings, nights = at(days[firsts] * DAY), at(days[firsts] * DAY + DAY - _QUARTER)
    offsets, changes = mornings[places], (mornings != nights)[places]
    offsets[changes] = by_quarter(seconds[changes])
    return offsets


def moment_texts(seconds: Floats, zone: str) -> Vector:
    """Moments as text, with any fraction of a second. Midnight is its date alone."""
    return for_distinct(lambda own: _moment_texts(own.data, find_zone(zone)), doubles(seconds))


def _moment_texts(seconds: Floats, zone: tzinfo | None) -> Vector:
    if not len(seconds):
        return strings(())
    known = np.where(np.isfinite(seconds), seconds, 0).round(6)
    clocks = clock_at(whole := np.floor(known), zone)
    for extreme in (clocks.min(), clocks.max()):
        # This refuses a year that is out of range.
        moment_at(extreme, UTC)
    joined = "\0".join(np.datetime_as_string(clocks.astype("datetime64[s]")).tolist())
    texts = object_array(joined.replace("T00:00:00", "").replace("T", " ").split("\0"))
    for place in np.flatnonzero(known != whole).tolist():
        if fraction := f"{known[place] - whole[place]:.6f}"[1:].rstrip(".0"):
            texts[place] += " 00:00:00" * (" " not in texts[place]) + fraction
    is_endless = np.isinf(seconds)
    texts[is_endless] = np.where(seconds[is_endless] > 0, "Inf", "-Inf").tolist()
    return masked("character", texts, np.isnan(seconds))
