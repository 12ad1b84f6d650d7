"""Time zones, and the time now."""

from formula_repl.library.base.dates.dates import now
from formula_repl.library.lubridate.parts import moments_of
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.clock import DAY, find_zone, from_clock
from formula_repl.values.core import Value, Vector
from formula_repl.values.times import clock_seconds, dates, seconds_of, times, zone_name


@builtin("tz")
def zone(x: Value) -> str:
    """The name of the zone that times are shown in.

    > tz(ymd_h("2024-03-15 09"))
    [1] "UTC"
    """
    return zone_name(x)


@builtin("with_tz")
def with_zone(time: Vector, tzone: str = "") -> Vector:
    """The same moments, as the clocks of another zone show them.

    > with_tz(ymd_h("2024-03-15 09"), "Europe/Paris")
    [1] "2024-03-15 10:00:00 CET"
    """
    find_zone(tzone)
    return times(seconds_of(moments_of(time)), tzone)


@builtin("force_tz")
def force_zone(time: Vector, tzone: str = "") -> Vector:
    """The moments at which the clocks of another zone read the same.

    > force_tz(ymd_h("2024-03-15 09"), "Europe/Paris")
    [1] "2024-03-15 09:00:00 CET"
    """
    if zone_name(time := moments_of(time)) == tzone:
        return with_zone(time, tzone)
    return times(from_clock(clock_seconds(time), tzone, skipped="na", repeated="second"), tzone)


@builtin("now")
def time_now(tzone: str = "") -> Vector:
    """The time now.

    > tz(now("UTC"))
    [1] "UTC"
    """
    return with_zone(now(), tzone)


@builtin("today")
def today(tzone: str = "") -> Vector:
    """Today's date.

    > class(today())
    [1] "Date"
    """
    return dates(clock_seconds(time_now(tzone)) // DAY)


@builtin("is.Date", "is.POSIXct", "is.POSIXt")
def is_of_class(context: Context, x: Value) -> bool:
    """Is this a date, or a time?

    > is.Date(today())
    [1] TRUE
    """
    return x.inherits(context.name.removeprefix("is."))
