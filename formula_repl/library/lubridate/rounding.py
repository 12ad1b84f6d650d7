"""Rounding dates and times to a unit, such as "month" or "15 minutes"."""

import re

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.lubridate.parts import into_week, moments_of, week_start_of
from formula_repl.library.lubridate.spans import unit_named
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.calendar import Civil
from formula_repl.values.clock import DAY
from formula_repl.values.core import Floats, Vector
from formula_repl.values.spans import AVERAGE_SECONDS, at_clock
from formula_repl.values.times import clock_seconds, seconds_of, times, zone_name

_MONTHS_IN = {"bimonth": 2, "quarter": 3, "halfyear": 6}
# The seconds in the next larger unit, from whose start the multiples of a unit count.
_LARGER = {"second": 60, "minute": 3600, "hour": DAY}


def _bounds(clock: Floats, unit: str, week_start: int) -> tuple[Floats, Floats]:
    """The clock readings at the start and at the end of the stretch that holds each reading."""
    digits, name = re.findall(r"(?s)^\s*(\d{0,6})\s*(.*)", unit)[0]
    count = int(digits or 1) * _MONTHS_IN.get(name.removesuffix("s"), 1)
    name = "month" if name.removesuffix("s") in _MONTHS_IN else unit_named(name)
    if not count or (name == "week" and count > 1):
        raise RxError(f'cannot round to "{unit}"')
    if name in _LARGER:
        step, origin = count * AVERAGE_SECONDS[name], clock - clock % _LARGER[name]
        start = clock - (clock - origin) % step
        return start, np.minimum(start + step, origin + _LARGER[name])
    days = clock // DAY
    date, one = Civil.of(days), np.ones(1)
    if name == "week":
        start = days - into_week(days, week_start)
        end = start + 7
    elif name == "day":
        start = days - (date.day - 1) % count
        end = np.minimum(start + count, Civil(date.year, date.month + 1, one).days())
    elif name == "month":
        first = date.month - (date.month - 1) % count
        start, end = (
            Civil(date.year, m, one).days() for m in (first, np.minimum(first + count, 13))
        )
    else:
        first = date.year - date.year % count
        start, end = (Civil(y, one, one).days() for y in (first, first + count))
    return start * DAY, end * DAY


def _moments_at(clock: Floats, x: Vector) -> Vector:
    """An hour that the clocks go through twice stays the one that x was in."""
    found = at_clock(clock, x, "jump")
    if found.inherits("Date"):
        return found
    nearby = times(seconds_of(x) + clock - clock_seconds(x), zone_name(x))
    return times(np.where(clock_seconds(nearby) == clock, nearby.data, found.data), zone_name(x))


@builtin("floor_date", snake_case=True)
def floor_date(
    context: Context, x: Vector, unit: str = "seconds", week_start: int | None = None
) -> Vector:
    """The start of the day, week, month or other unit that holds each date or time.

    > floor_date(ymd("2024-03-15"), "month")
    [1] "2024-03-01"
    """
    x = moments_of(x)
    return _moments_at(_bounds(clock_seconds(x), unit, week_start_of(context, week_start))[0], x)


@builtin("ceiling_date", snake_case=True)
def ceiling_date(
    context: Context,
    x: Vector,
    unit: str = "seconds",
    change_on_boundary: bool | None = None,
    week_start: int | None = None,
) -> Vector:
    """The start of the next unit. A time on a boundary stays there, but a date moves on.

    > ceiling_date(ymd("2024-03-01"), "month")
    [1] "2024-04-01"
    """
    clock = clock_seconds(x := moments_of(x))
    start, end = _bounds(clock, unit, week_start_of(context, week_start))
    moves_on = x.inherits("Date") if change_on_boundary is None else change_on_boundary
    return _moments_at(end if moves_on else np.where(clock == start, start, end), x)


@builtin("round_date", snake_case=True)
def round_date(
    context: Context, x: Vector, unit: str = "second", week_start: int | None = None
) -> Vector:
    """The nearest start of a unit. Halfway goes up.

    > round_date(ymd_hm("2024-03-15 09:38"), "15 minutes")
    [1] "2024-03-15 09:45:00 UTC"
    """
    clock = clock_seconds(x := moments_of(x))
    start, end = _bounds(clock, unit, week_start_of(context, week_start))
    return _moments_at(np.where(clock - start < end - clock, start, end), x)
