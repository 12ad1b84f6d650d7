"""Dates (days since 1970), times (seconds since then, and a zone) and lengths of time."""

from collections.abc import Sequence
from datetime import tzinfo
from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.values.clock import DAY, clock_at, find_zone
from formula_repl.values.coerce import as_floats, text_items
from formula_repl.values.core import Floats, Value, Vector, doubles_or_na, scalar

Unit = Literal["secs", "mins", "hours", "days", "weeks"]
UNIT_SECONDS = {"secs": 1, "mins": 60, "hours": 3600, "days": DAY, "weeks": 7 * DAY}
_UNIT_ATTRIBUTES = ("class", "units", "tzone")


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


def clock_seconds(x: Vector, zone: str | None = None) -> Floats:
    """What the clock on the wall reads at each moment, as seconds since it read 1970."""
    return clock_at(seconds_of(x), zone_of(x, zone))


def _first_text(attribute: Vector | None) -> str:
    return text_items(attribute)[0] if attribute is not None and len(attribute) else ""
