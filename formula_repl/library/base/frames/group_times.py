"""Differences of times in all groups at once. Each group has the unit that suits its own."""

from collections.abc import Callable

import numpy as np

from formula_repl.library.base.frames.group_parts import (
    Case,
    DeclinedError,
    Elapsed,
    Operands,
    Part,
    PerGroup,
    PerRow,
    as_rows,
    count_of,
    value_of,
)
from formula_repl.values.core import Value, Vector, masked, scalar
from formula_repl.values.times import UNIT_SECONDS, durations

_UNITS = ("secs", "mins", "hours", "days")


def chooses_units(name: str, operands: Operands) -> bool:
    """Is this a difference whose units depend on the times?"""
    parts = [given for _, given in operands if not isinstance(given, Case)]
    vectors = [value_of(part) for part in parts]
    if all(isinstance(part, Value) for part in parts):
        return False
    if name == "difftime":
        units = dict(operands).get("units")
        return not (isinstance(units, Vector) and units.items() in ([u] for u in UNIT_SECONDS))
    is_moment = [vector.inherits("POSIXt") or vector.inherits("Date") for vector in vectors]
    has_time = any(vector.inherits("POSIXt") for vector in vectors)
    return name == "-" and has_time and is_moment == [True, True]


def difference(operands: Operands, difftime: Callable[[Operands], Part]) -> Part | Elapsed:
    if [label for label, _ in operands] != [None, None]:
        raise DeclinedError
    found = difftime([*operands, ("units", scalar("secs"))])
    if not isinstance(found, PerGroup | PerRow):
        raise DeclinedError
    seconds, segments, _ = as_rows(found, count_of(found))
    sizes = np.where(np.isfinite(seconds.data), np.abs(seconds.data), np.inf)
    least = segments.reduce(np.minimum, sizes, np.inf)
    lengths = np.array([UNIT_SECONDS[unit] for unit in _UNITS], dtype=float)
    turns = np.searchsorted(lengths[1:], np.where(least < np.inf, least, 0), side="right")
    unit_seconds = segments.spread(lengths[turns])
    amounts = masked("double", seconds.data / unit_seconds, seconds.na)
    if (turns == turns[0]).all():
        return found._replace(vector=durations(amounts, _UNITS[turns[0]]))
    return Elapsed(found._replace(vector=amounts), unit_seconds)


def as_number(elapsed: Elapsed, options: Operands) -> Part:
    """What `as.numeric` gives."""
    amounts = elapsed.amounts.vector
    match options:
        case []:
            return elapsed.amounts
        case [("units", Vector() as units)] if units.items() in ([u] for u in UNIT_SECONDS):
            numbers = amounts.data * (elapsed.unit_seconds / UNIT_SECONDS[units.data[0]])
            return elapsed.amounts._replace(vector=masked("double", numbers, amounts.na))
    raise DeclinedError
