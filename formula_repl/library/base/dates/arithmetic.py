"""Arithmetic on dates, times and the differences between them."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.base.dates.dates import as_date, as_time, like_moment
from formula_repl.library.base.text.printing import show, style_with
from formula_repl.library.base.text.text_vectors import map_text
from formula_repl.runtime.builtins.converters import Dots, Numbers
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.arithmetic import COMPARISONS, binary, negate
from formula_repl.values.coerce import as_floats, as_kind, as_text, as_vector
from formula_repl.values.core import Value, Vector, doubles_or_na, scalar
from formula_repl.values.extract import elements_at
from formula_repl.values.spans import exact_duration, is_span, moved_by
from formula_repl.values.times import (
    UNIT_SECONDS,
    Unit,
    durations,
    is_moment,
    seconds_of,
    units_of,
)


def _plain(x: Vector) -> Vector:
    return x.without("class", "units", "tzone")


def _amounts(x: Vector, units: str) -> Vector:
    """A time difference as a count of these units. Plain numbers are that already."""
    if not x.inherits("difftime") or units_of(x) == units:
        return _plain(x)
    return binary("*", _plain(x), scalar(UNIT_SECONDS[units_of(x)] / UNIT_SECONDS[units]))


@builtin("Ops.Date", "Ops.POSIXt", "Ops.difftime")
def time_operator(context: Context, e1: Vector, e2: Vector | None = None) -> Vector:
    """Dates and times can be compared, subtracted, and moved by a number or a difference."""
    operator = context.generic
    if context.code_of("e2") is None:
        if not e1.inherits("difftime") or operator not in ("+", "-"):
            raise RxError(f"unary {operator} is not defined for dates and times")
        return negate(e1) if operator == "-" else e1
    e2 = e2 or doubles_or_na(np.zeros(0))
    if e1.classes == ["Date"] and operator in COMPARISONS and e2.classes == ["Date"]:
        return binary(operator, e1, e2)
    if is_span(e2) and is_moment(e1) and operator in ("+", "-"):
        return moved_by(e1, e2, 1 if operator == "+" else -1)
    if is_span(e2) and e1.inherits("difftime"):
        return as_vector(context.call(operator, exact_duration(seconds_of(e1)), e2))
    if not (is_moment(e1) or is_moment(e2)):
        return _duration_operator(operator, e1, e2)
    moment, other = (e1, e2) if is_moment(e1) else (e2, e1)
    if operator in COMPARISONS:
        is_mixed = is_moment(other) and other.inherits("Date") != moment.inherits("Date")
        like = next(e for e in (e1, e2) if not e.inherits("Date")) if is_mixed else moment
        return binary(operator, *(_plain(like_moment(e, like)) for e in (e1, e2)))
    if operator == "-" and is_moment(e1) and is_moment(e2):
        if e1.inherits("Date") and e2.inherits("Date"):
            return durations(as_kind(binary("-", _plain(e1), _plain(e2)), "double"), "days")
        return difftime(e1, e2)
    if not is_moment(other) and (operator == "+" or (operator == "-" and moment is e1)):
        return _moved(operator, moment, other)
    noun = "Date" if moment.inherits("Date") else "POSIXt"
    hint = "For arithmetic on the underlying numbers, use as.numeric()."
    raise RxError(f'{operator} not defined for "{noun}" objects', hint=hint)


def _moved(operator: str, moment: Vector, by: Vector) -> Vector:
    is_date = moment.inherits("Date")
    step = _amounts(by, "days" if is_date else "secs")
    if is_date and by.inherits("difftime"):
        step = doubles_or_na(np.rint(as_floats(step)))
    moved = binary(operator, _plain(moment), step).with_attr("tzone", moment.attr("tzone"))
    return moved.with_class("Date") if is_date else moved.with_class("POSIXct", "POSIXt")


def _duration_operator(operator: str, e1: Vector, e2: Vector) -> Vector:
    given = [units_of(e) for e in (e1, e2) if e.inherits("difftime")]
    units = given[0] if len(set(given)) == 1 else "secs"
    is_ratio = operator == "/" and len(given) == 2
    is_scaling = len(given) == 1 and (
        operator == "*" or (operator == "/" and e1.inherits("difftime"))
    )
    if not (operator in COMPARISONS or operator in ("+", "-") or is_ratio or is_scaling):
        hint = "For arithmetic on the underlying numbers, use as.numeric()."
        raise RxError(f"'{operator}' not defined for \"difftime\" objects", hint=hint)
    result = binary(operator, _amounts(e1, units), _amounts(e2, units))
    return result if operator in COMPARISONS or is_ratio else durations(result, units)


@builtin("difftime")
def difftime(
    time1: Vector,
    time2: Vector,
    tz: str | None = None,
    units: Literal["auto", "secs", "mins", "hours", "days", "weeks"] = "auto",
) -> Vector:
    """The time from `time2` to `time1`.

    > difftime(as.Date("2024-03-15"), as.Date("2024-03-01"), units = "weeks")
    Time difference of 2 weeks
    """
    seconds = binary("-", _plain(as_time(time1, tz)), _plain(as_time(time2, tz)))
    chosen: str = units
    if units == "auto":
        sizes = np.abs(seconds.data[np.isfinite(seconds.data)])
        least = sizes.min() if len(sizes) else 0
        chosen = next((u for u in ("days", "hours", "mins") if least >= UNIT_SECONDS[u]), "secs")
    return durations(binary("/", seconds, scalar(float(UNIT_SECONDS[chosen]))), chosen)


@builtin("as.difftime")
def as_difftime(tim: Numbers, *, units: Unit) -> Vector:
    """Numbers as lengths of time.

    > as.difftime(90, units = "mins")
    Time difference of 90 mins
    """
    return tim if tim.inherits("difftime") else durations(as_kind(tim, "double"), units)


@builtin("units")
def units(x: Value) -> str:
    """The units of a time difference.

    > units(as.Date("2024-03-15") - as.Date("2024-03-01"))
    [1] "days"
    """
    return units_of(x)


@builtin("units<-")
def set_units(x: Vector, value: Unit) -> Vector:
    """Express a time difference in other units.

    > gap <- as.difftime(90, units = "mins"); units(gap) <- "hours"; gap
    Time difference of 1.5 hours
    """
    return durations(_amounts(durations(x, units_of(x)), value), value)


@builtin("as.numeric.difftime")
def duration_as_number(x: Vector, units: Unit | None = None) -> Vector:
    """The number in a time difference, perhaps in other units."""
    return as_kind(_amounts(x, units or units_of(x)).bare(), "double")


@builtin("diff.Date", "diff.POSIXt", "diff.difftime")
def successive_differences(
    context: Context, x: Vector, lag: int = 1, differences: int = 1
) -> Value:
    """The time from each element to the one `lag` later."""
    if lag < 1 or differences < 1:
        raise RxError("'lag' and 'differences' must be integers >= 1")
    for _ in range(min(differences, len(x))):
        later, earlier = np.arange(lag, len(x)), np.arange(max(len(x) - lag, 0))
        x = as_vector(context.call("-", elements_at(x, later), elements_at(x, earlier)))
    return x


@builtin("julian")
def julian(x: Vector, origin: Vector | None = None) -> Vector:
    """The days since `origin`, which is the start of 1970 unless given.

    > as.numeric(julian(as.Date("1970-02-01")))
    [1] 31
    """
    start = as_date(origin or scalar(0))
    return binary("-", _plain(as_date(x)), _plain(start)).with_attr("origin", start)


@builtin("format.difftime")
def format_duration(context: Context, x: Vector, dots: Dots) -> Vector:
    """Each length of time with its unit."""
    numbers = context.call_with("format", [(None, _plain(x)), *dots])
    return map_text(lambda text: f"{text} {units_of(x)}", as_text(numbers)).with_attrs(
        _plain(x).attrs
    )


@builtin("print.difftime")
def print_duration(context: Context, x: Vector, digits: int | None = None) -> Invisible:
    """Show lengths of time under the name of their unit."""
    style, unit = style_with(context, digits), units_of(x)
    if not len(x):
        context.write("difftime of length 0\n")
    elif len(x) == 1 and x.dim is None:
        context.write(
            f"Time difference of {style.number(as_kind(x, 'double').items()[0])} {unit}\n"
        )
    else:
        context.write(f"Time differences in {unit}\n")
        show(context, _plain(x), style)
    return Invisible(x)
