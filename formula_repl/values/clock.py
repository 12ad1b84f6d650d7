"""Time zones, and what their clocks and calendars read at a count of seconds since 1970."""

import re
import time
from bisect import bisect_left
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from formula_repl.errors import RxError
from formula_repl.values.core import Floats, Ints, Vector, doubles, masked, object_array, strings
from formula_repl.values.distinct import for_distinct

DAY = 86400
# What stands for a skipped reading: as much later as the clocks jumped, the jump's moment, or NA.
Skipped: TypeAlias = Literal["later", "jump", "na"]
Repeated: TypeAlias = Literal["first", "second"]
# A zone's changes are found for half a year at a time. No two come within three days.
_STRETCH, _STEADY = 2**24, 2**18
# Just within the years 1 to 9999.
_EARLIEST, _LATEST = -719_160 * DAY, 2_932_894 * DAY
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
    return seconds + (0.0 if zone is UTC else _Offsets.around(seconds, zone).at(seconds))


def from_clock(
    clock: Floats, zone: str, *, skipped: Skipped = "later", repeated: Repeated = "first"
) -> Floats:
    """The moments at which a zone's clocks give these readings.

    Clocks skip some readings as they go forward, and repeat some as they go back.
    """
    if (where := find_zone(zone)) is UTC:
        return clock + 0.0
    offsets = _Offsets.around(clock, where)
    before, after = offsets.at(clock - DAY), offsets.at(clock + DAY)
    first, second = clock - before, clock - after
    is_first, is_second = offsets.at(first) == before, offsets.at(second) == after
    if skipped != "later":
        instead = np.nan if skipped == "na" else offsets.starts[offsets.places(first)]
        first = np.where(is_first, first, instead)
    return np.where(is_second & (~is_first | (repeated == "second")), second, first)


class _Offsets(NamedTuple):
    """How many seconds a zone's clocks are ahead of UTC, from each of some moments on."""

    starts: Floats
    amounts: Floats

    @classmethod
    def around(cls, seconds: Floats, zone: tzinfo | None) -> "_Offsets":
        """Enough of them for any moment within some months of these."""
        stretches = (np.fmin(np.fmax(seconds, _EARLIEST), _LATEST) // _STRETCH).astype(np.int64)
        lowest = int(stretches.min(initial=0))
        used = np.flatnonzero(np.bincount(stretches - lowest)) + lowest
        wanted = sorted({own + step for own in used.tolist() for step in (-1, 0, 1)})
        changes = [pair for own in wanted for pair in _changes(own * _STRETCH, zone, time.tzname)]
        return cls(*np.array([(-np.inf, 0), *changes]).T)

    def places(self, seconds: Floats) -> Ints:
        return self.starts.searchsorted(seconds, "right") - 1

    def at(self, seconds: Floats) -> Floats:
        return self.amounts[self.places(seconds)]


@lru_cache(maxsize=4096)
def _changes(start: int, zone: tzinfo | None, _local: object) -> list[tuple[int, float]]:
    """The offset as a stretch starts, and each new one in it, with the second that brings it."""

    def offset(second: int) -> float:
        moment = moment_at(min(max(second, _EARLIEST), _LATEST), zone)
        return (moment.utcoffset() or timedelta()).total_seconds()

    found = [(start, offset(start))]
    for end in range(start + _STEADY, start + _STRETCH + 1, _STEADY):
        if (new := offset(end)) != found[-1][1]:
            seconds = range(end - _STEADY, end + 1)
            found.append((seconds[bisect_left(seconds, True, key=lambda s: offset(s) == new)], new))
    return found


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
