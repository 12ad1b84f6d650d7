"""Periods, durations and intervals as text."""

import math

from formula_repl.digits import format_number
from formula_repl.library.base.dates.dates import format_time
from formula_repl.library.base.text.text_vectors import map_text
from formula_repl.printing.values.vectors import vector_lines
from formula_repl.runtime.builtins.converters import Dots, NoEffect
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import Vector, doubles_or_na
from formula_repl.values.spans import (
    AVERAGE_SECONDS,
    Interval,
    Period,
)


def _period_text(*parts: float) -> str:
    words = [format_number(part, 15) + letter for part, letter in zip(parts, "ymdHMS", strict=True)]
    first = next((place for place, part in enumerate(parts) if part), len(parts) - 1)
    return " ".join(words[first:])


def _duration_text(seconds: float) -> str:
    text = format_number(seconds, 15) + "s"
    for unit, size in AVERAGE_SECONDS.items():
        if unit not in ("month", "second") and size <= abs(seconds) < math.inf:
            return f"{text} (~{format_number(round(seconds / size, 2), 15)} {unit}s)"
    return text


@builtin(
    "format.Period",
    "format.Duration",
    "format.Interval",
    "as.character.Period",
    "as.character.Duration",
    "as.character.Interval",
)
def span_texts(x: Vector, dots: NoEffect[Dots]) -> Vector:
    """Each span of time in words."""
    if x.inherits("Interval"):
        span = Interval.from_value(x)
        ends = (format_time(moments, usetz=True) for moments in (span.start, span.end))
        return map_text("{}--{}".format, *ends)
    if x.inherits("Period"):
        return map_text(_period_text, *map(doubles_or_na, Period.from_value(x)))
    return map_text(_duration_text, doubles_or_na(as_floats(x)))


@builtin("print.Period", "print.Duration", "print.Interval")
def print_span(context: Context, x: Vector) -> Invisible:
    """Show spans of time."""
    style = context.style._replace(quote=not x.inherits("Interval"))
    context.write_lines(vector_lines(span_texts(x, Dots([])), style))
    return Invisible(x)
