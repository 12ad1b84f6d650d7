"""Dates, times and lengths of time as text. Names are English on every machine."""

import math
import re
from collections.abc import Callable, Mapping
from datetime import datetime, tzinfo
from functools import lru_cache

import numpy as np

from formula_repl.printing.layout import pad_all
from formula_repl.printing.style import Style
from formula_repl.values.calendar import Civil
from formula_repl.values.clock import DAY, clock_at, moment_at
from formula_repl.values.coerce import text_items
from formula_repl.values.combine import recycle
from formula_repl.values.core import Floats, Ints, Vector, doubles, masked, scalar, strings
from formula_repl.values.distinct import Distinct, without_repeats
from formula_repl.values.texts import pasted
from formula_repl.values.times import clock_seconds, is_moment, seconds_of, units_of, zone_of

MONTHS = tuple(
    "January February March April May June July August September October November December".split()
)
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
SHORTHANDS = {
    "%F": "%Y-%m-%d",
    "%T": "%H:%M:%S",
    "%X": "%H:%M:%S",
    "%R": "%H:%M",
    "%D": "%m/%d/%y",
    "%x": "%m/%d/%y",
    "%r": "%I:%M:%S %p",
    "%c": "%a %b %e %H:%M:%S %Y",
    "%h": "%b",
}
DIRECTIVE = re.compile(r"%OS\d?|%-?.", re.DOTALL)

_FIELDS: Mapping[str, Callable[[datetime], object]] = {
    "Y": lambda moment: moment.year,
    "m": lambda moment: f"{moment.month:02}",
    "d": lambda moment: f"{moment.day:02}",
    "B": lambda moment: MONTHS[moment.month - 1],
    "b": lambda moment: MONTHS[moment.month - 1][:3],
    "A": lambda moment: WEEKDAYS[moment.weekday()],
    "a": lambda moment: WEEKDAYS[moment.weekday()][:3],
    "e": lambda moment: f"{moment.day:2}",
    "k": lambda moment: f"{moment.hour:2}",
    "l": lambda moment: f"{(moment.hour - 1) % 12 + 1:2}",
    "p": lambda moment: "AM" if moment.hour < 12 else "PM",
    "s": lambda moment: int(moment.timestamp()),
    "n": lambda _moment: "\n",
    "t": lambda _moment: "\t",
}
# So few moments are quickest written one by one.
_FEW = 12
# Seconds that are far past any date, and still fit an integer.
_FURTHEST = 1e15
# The seconds between changes in each directive for the time of day.
_CLOCK_STEPS = {"S": 1, "M": 60, **dict.fromkeys("HIklp", 3600)}
# Which of year, month and day settles each directive.
_DATE_PARTS = {"Y": 0, "y": 0, "m": 1, "b": 1, "B": 1, "d": 2, "e": 2}
# The directives that Python's strftime treats alike on every platform.
_PORTABLE = frozenset("yHIMSjUWVGuwzZ%")


def expand_shorthands(template: str) -> str:
    return DIRECTIVE.sub(lambda match: SHORTHANDS.get(match[0], match[0]), template)


def time_texts(x: Vector, template: str = "", zone: str | None = None) -> Vector:
    """Dates or times as text, with their names. With no template, as briefly as shows them all."""
    parts, where = _parts_of(template or _shortest_template(x, zone)), zone_of(x, zone)
    if len(x) <= _FEW:
        return _few_texts(x, parts, where)
    distinct, places = without_repeats(doubles(seconds_of(x)))
    seconds = distinct.data
    is_finite = np.isfinite(seconds)
    known = seconds[is_finite]
    clock = np.floor(clock_at(known, where)).clip(-_FURTHEST, _FURTHEST).astype(np.int64)
    columns = [
        _field_texts(part, known, clock, where) if DIRECTIVE.match(part) else scalar(part)
        for part in parts
    ]
    texts = recycle(pasted(columns), len(known))
    if len(known) < len(seconds):
        cells = np.where(seconds > 0, "Inf", "-Inf").astype(object)
        cells[is_finite] = texts.data
        texts = masked("character", cells, np.isnan(seconds))
    return texts.take(places).with_names(x.attr("names"))


@lru_cache(maxsize=64)
def _parts_of(template: str) -> list[str]:
    """Plain text and directives, in turn."""
    return re.split(f"({DIRECTIVE.pattern})", expand_shorthands(template))


def _few_texts(x: Vector, parts: list[str], zone: tzinfo | None) -> Vector:
    def text(seconds: float) -> str | None:
        if not math.isfinite(seconds):
            return None if math.isnan(seconds) else "Inf" if seconds > 0 else "-Inf"
        moment, filled = moment_at(seconds, zone), parts.copy()
        filled[1::2] = [_field(directive, moment) for directive in parts[1::2]]
        return "".join(filled)

    return strings(map(text, seconds_of(x).tolist()), x.attr("names"))


def _shortest_template(x: Vector, zone: str | None) -> str:
    return "%F" if x.inherits("Date") or not (clock_seconds(x, zone) % DAY >= 1).any() else "%F %T"


def readable_texts(x: Vector) -> list[str]:
    """As `text_items`, but a date or a time is written as one."""
    return text_items(time_texts(x) if is_moment(x) else x)


def _field_texts(directive: str, seconds: Floats, clock: Ints, zone: tzinfo | None) -> Vector:
    """One directive for each moment. Moments that must agree on it are worked out once."""
    keys: Floats | Ints
    if directive.startswith("%OS") or directive[-1] == "s":
        keys = seconds
    elif directive[-1] in "zZ":
        keys = np.floor(seconds) - clock
    elif (step := _CLOCK_STEPS.get(directive[-1])) is not None:
        keys = clock // step % (24 if step == 3600 else 60)
    elif (part := _DATE_PARTS.get(directive[-1])) is not None:
        keys = Civil.of((clock // DAY).astype(float))[part]
    elif directive[-1] in "aAuw":
        keys = clock // DAY % 7
    else:
        keys = clock // DAY
    firsts, places = Distinct.of(doubles(keys))
    texts = [_field(directive, moment_at(second, zone)) for second in seconds[firsts].tolist()]
    return strings(texts).take(places)


def _field(directive: str, moment: datetime) -> str:
    if directive.startswith("%OS"):
        return f"{moment:%S.%f}"[: 3 + int(directive[3:] or 0)].rstrip(".")
    letter = directive[-1]
    if letter in _FIELDS:
        text = str(_FIELDS[letter](moment))
    else:
        text = moment.strftime("%" + letter) if letter in _PORTABLE else directive
    return text.lstrip("0 ") or "0" if directive[1:-1] == "-" else text


def duration_texts(x: Vector, style: Style) -> list[str]:
    """Lengths of time, each followed by its unit."""
    texts = style.numbers(x.items())
    return [f"{text} {units_of(x)}" for text in pad_all(texts)]
