"""Time zones, and what their clocks and calendars read at a count of seconds since 1970."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone, tzinfo

import numpy as np

from formula_repl.errors import RxError
from formula_repl.values.core import Floats, Vector, masked

DAY = 86400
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
    # Clocks change only on the quarter hour, so each quarter is looked up once.
    quarters = np.where(np.isfinite(seconds), seconds, 0) // 900 * 900
    distinct, places = np.unique(quarters, return_inverse=True)
    offsets = [(moment(start).utcoffset() or timedelta()).total_seconds() for start in distinct]
    return np.array(offsets, dtype=float)[places]


def moment_texts(seconds: Floats, zone: str) -> Vector:
    """Moments as text, with any fraction of a second. Midnight is its date alone."""
    is_known = np.isfinite(seconds)
    distinct, places = np.unique(np.where(is_known, seconds, 0).round(6), return_inverse=True)
    whole = np.floor(distinct)
    clocks = clock_at(whole, find_zone(zone)).tolist()
    texts = [
        f"{moment_at(clock, UTC).isoformat(' ')[:19]}{f'{part:.6f}'[1:].rstrip('.0')}"
        for clock, part in zip(clocks, (distinct - whole).tolist(), strict=True)
    ]
    short = np.array([text.removesuffix(" 00:00:00") for text in texts], dtype=object)[places]
    is_endless = np.isinf(seconds)
    short[is_endless] = np.where(seconds[is_endless] > 0, "Inf", "-Inf").tolist()
    return masked("character", short, np.isnan(seconds))
