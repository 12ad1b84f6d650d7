"""Graphical parameters: those of one call, over the standing ones that `par()` sets.

A value that makes no sense gives a warning and the default, so looks never stop a script.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from formula_repl.errors import advise
from formula_repl.plotting.colours import channels_of
from formula_repl.plotting.labels import label_text
from formula_repl.values.coerce import as_floats, as_vector, describe, text_items
from formula_repl.values.core import NULL, Floats, Value, Vector
from formula_repl.values.record import Wrappable, wrap

# In a call these two are of the marks: a further scaling, and the fill of shapes 21 to 25.
_NOT_INHERITED = ("cex", "bg")
# Parameters that may hold a value for each thing drawn.
_RECYCLED = "col bg border cex lty lwd pch font type pos at line density angle".split()


@dataclass(frozen=True)
class Look:
    """In keyword arguments, an underscore stands for R's dot, and None for nothing given."""

    given: Mapping[str, Value]
    standing: Mapping[str, Value]
    palette: Sequence[str]
    scipen: int = 0

    def __contains__(self, name: str) -> bool:
        return name in self.given

    def but(self, **changes: Wrappable) -> "Look":
        return replace(self, given={**self.given, **_as_values(changes)})

    def defaulting(self, **defaults: Wrappable) -> "Look":
        return replace(self, given={**_as_values(defaults), **self.given})

    def only(self, *names: str) -> "Look":
        return replace(self, given={k: v for k, v in self.given.items() if k in names})

    def without(self, *names: str) -> "Look":
        return self.only(*(self.given.keys() - names))

    def taking(self, **sources: str) -> "Look":
        """Each of these parameters takes the value of another, where that has one."""
        values = {name: self.value(source) for name, source in sources.items()}
        return self.but(**{name: value for name, value in values.items() if value is not NULL})

    def at(self, place: int) -> "Look":
        """The look of one among several things, such as the lines of a legend."""
        recycled = {name: self.vector(name) for name in _RECYCLED if name in self}
        return self.but(**{k: v.element(place % len(v)) for k, v in recycled.items() if len(v)})

    def value(self, name: str) -> Value:
        inherited = NULL if name in _NOT_INHERITED else self.standing.get(name, NULL)
        return self.given.get(name, inherited)

    def vector(self, name: str) -> Vector:
        """Empty if there is none."""
        value = self.value(name)
        if value is not NULL and not (isinstance(value, Vector) and value.kind != "list"):
            advise(f"'{name}' cannot be {describe(value)}, so it is skipped")
            return as_vector(NULL)
        return as_vector(value)

    def numbers(self, name: str, *default: float) -> Floats:
        """What was given, with NaN for NA, or else the default."""
        vector = self.vector(name)
        return as_floats(vector) if len(vector) else np.array(default, dtype=float)

    def number(self, name: str, default: float = 0) -> float:
        first = float(self.numbers(name, default)[0])
        return first if math.isfinite(first) else default

    def tuple(self, name: str, *default: float) -> list[float]:
        """As many finite numbers as the default has."""
        numbers = self.numbers(name, *default)
        if len(numbers) != len(default) or not np.isfinite(numbers).all():
            advise(f"'{name}' needs {len(default)} numbers, so it is skipped")
            return list(default)
        return [float(number) for number in numbers]

    def sizes(self, name: str) -> Floats:
        """Multiples of a usual size, such as `cex` and `lwd`. NA draws nothing."""
        return np.minimum(np.fmax(self.numbers(name, 1), 0), 100)

    def flag(self, name: str, default: bool = False) -> bool:
        return bool(self.number(name, default))

    def word(self, name: str, default: str = "") -> str:
        return next(iter(text_items(self.vector(name))), default)

    def label(self, name: str) -> str:
        """As matplotlib text."""
        return label_text(self.value(name))

    def colours(self, name: str = "col") -> Floats:
        """One or more rows of red, green, blue and opacity. Nothing given is transparent."""
        vector = self.vector(name)
        return (
            channels_of(vector, self.palette, forgiving=True) if len(vector) else np.zeros((1, 4))
        )


def _as_values(things: Mapping[str, Wrappable]) -> dict[str, Value]:
    return {k.replace("_", "."): wrap(thing) for k, thing in things.items() if thing is not None}
