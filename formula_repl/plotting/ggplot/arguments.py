"""Read a component's R arguments as the Python values that plotnine takes."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

from formula_repl.errors import MustBeError, RequirementError, RxError, advise, listing
from formula_repl.plotting.colours import channels_of, from_channels
from formula_repl.plotting.fonts import USUAL_FONT
from formula_repl.plotting.ggplot.spec import Component, Host
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import NULL, Value, Vector

Reader: TypeAlias = Callable[[Value], Any]
Options: TypeAlias = dict[str, Any]

_POINTS_IN = {"pt": 1.0, "mm": 72 / 25.4, "cm": 72 / 2.54, "in": 72.0, "li": 13.2, "np": 360.0}
_LINE_TYPES = "blank solid dashed dotted dotdash longdash twodash".split()
_SHAPE_NAMES = {
    "circle": 19,
    "circle open": 1,
    "circle filled": 21,
    "circle small": 16,
    "bullet": 20,
    "square": 15,
    "square open": 0,
    "square filled": 22,
    "plus": 3,
    "cross": 4,
    "asterisk": 8,
    "diamond": 18,
    "diamond open": 5,
    "diamond filled": 23,
    "triangle": 17,
    "triangle open": 2,
    "triangle filled": 24,
}


class Setting(NamedTuple):
    """What a plot is being built for."""

    host: Host
    # Turns strings or plotmath into the text of labels.
    letter: Callable[[Value], list[str]]
    # Should each mark remember its row of the data, as a tooltip needs?
    numbers_rows: bool = False
    # The device's font, for text whose theme names none.
    font: str = USUAL_FONT

    def title(self, value: Value) -> str:
        return "\n".join(self.letter(value))


class Arguments:
    """A component's arguments, each taken once. Those left at the end get a warning."""

    def __init__(self, component: Component) -> None:
        self.owner = component.name
        self.left = dict(component.arguments)

    def __contains__(self, name: str) -> bool:
        return name in self.left

    def value(self, *names: str) -> Value | None:
        """The argument under any of these names, unless it is missing or NULL."""
        found = [self.left.pop(name, NULL) for name in names]
        return next((value for value in found if value is not NULL), None)

    def take(self, name: str, read: Reader, default: Any = None) -> Any:
        """An argument that could change a number, so that a bad one is an error."""
        value = self.value(name)
        try:
            return default if value is None else read(value)
        except RxError as error:
            raise RxError(self._complaint(name, error), hint=error.hint) from None

    def options(self, readers: Mapping[str, Reader]) -> Options:
        return {name: self.take(name, read) for name, read in self._given(readers)}

    def looks(self, readers: Mapping[str, Reader]) -> Options:
        """Like `options`, for arguments that only change how things look."""
        found = {}
        for name, read in self._given(readers):
            try:
                found[name] = self.take(name, read)
            except RxError as error:
                advise(f"{error.message}, so it is skipped")
        return found

    def refuse(self, *names: str) -> None:
        if given := [name for name in names if self.value(name)]:
            raise RxError(f"{self.owner}() does not support '{given[0].replace('_', '.')}'")

    def finish(self) -> None:
        if skipped := [name.replace("_", ".") for name, v in self.left.items() if v is not NULL]:
            advise(f"{self.owner}() skips what it cannot use: {listing(skipped)}")

    def _given(self, readers: Mapping[str, Reader]) -> list[tuple[str, Reader]]:
        return [(k, read) for k, read in readers.items() if self.left.get(k, NULL) is not NULL]

    def _complaint(self, name: str, error: RxError) -> str:
        if not isinstance(error, RequirementError):
            return error.message
        return f"'{name.replace('_', '.')}' of {self.owner}() {error.message}"


def numbers(value: Value) -> list[float]:
    if not (isinstance(value, Vector) and value.is_numeric):
        raise MustBeError("numeric")
    found: list[float] = as_floats(value).tolist()
    return found


def number(value: Value) -> float:
    found = numbers(value)
    if len(found) != 1 or not math.isfinite(found[0]):
        raise MustBeError("a single number")
    return found[0]


def positive(value: Value) -> float:
    if number(value) <= 0:
        raise MustBeError("greater than 0")
    return number(value)


def count(value: Value) -> int:
    if not 1 <= number(value) <= 1e6:
        raise MustBeError("between 1 and a million")
    return int(number(value))


def flag(value: Value) -> bool:
    if value.type_name not in ("logical", "double", "integer") or len(value) != 1:
        raise MustBeError("TRUE or FALSE")
    return bool(number(value))


def pair(value: Value) -> tuple[float | None, ...]:
    """Two limits, with None for an NA."""
    if len(found := numbers(value)) != 2:
        raise MustBeError("two numbers")
    return tuple(None if math.isnan(end) else end for end in found)


def text(value: Value) -> str:
    if value.type_name != "character" or len(value) != 1:
        raise MustBeError("a single string")
    return text_items(value)[0]


def one_of(choices: str) -> Reader:
    def read(value: Value) -> str:
        fits = [choice for choice in choices.split() if choice.startswith(text(value))]
        if text(value) not in fits and len(fits) != 1:
            raise MustBeError(f"one of {listing(choices.split())}")
        return min(fits, key=len)

    return read


def points(value: Value) -> list[float]:
    """Lengths made by `unit`, in points. Bare numbers are points already."""
    units = text_items(value.attrs.get("units", NULL)) or ["pt"]
    sizes = [_POINTS_IN.get(unit[:2], 1.0) for unit in units]
    return [length * sizes[place % len(sizes)] for place, length in enumerate(numbers(value))]


def length(value: Value) -> float:
    number(value)
    return points(value)[0]


def colours(value: Value) -> list[str]:
    found = from_channels(channels_of(as_vector(value), forgiving=True))
    # plotnine applies `alpha` only to a colour that has no opacity of its own.
    return [code.removesuffix("FF") for code in found]


def shapes(value: Value) -> list[float | str]:
    """R's `pch` for each shape. NA draws nothing."""
    items = as_vector(value).items()
    return ["" if item is None else _SHAPE_NAMES.get(item, item) for item in items]


def line_types(value: Value) -> list[str]:
    """The name or the dash pattern of each line type."""
    numbered = {n: _LINE_TYPES[n and (n - 1) % 6 + 1] for n in range(100)}
    items = as_vector(value).items()
    return ["blank" if item is None else str(numbered.get(item, item)) for item in items]


def element(value: Value) -> Any:
    if len(value) != 1:
        raise MustBeError("a single value")
    return as_vector(value).items()[0]


def single(read: Callable[[Value], list[Any]]) -> Reader:
    def read_one(value: Value) -> Any:
        if len(found := read(value)) != 1:
            raise MustBeError("a single value")
        return found[0]

    return read_one


def opacities(value: Value) -> list[float]:
    return [1.0 if math.isnan(share) else min(max(share, 0), 1) for share in numbers(value)]


# How to read the values of each aesthetic that has a scale, when they are given by hand.
LOOKS: Mapping[str, Callable[[Value], list[Any]]] = {
    "color": colours,
    "fill": colours,
    "alpha": opacities,
    "shape": shapes,
    "linetype": line_types,
    "size": numbers,
    "linewidth": numbers,
    "stroke": numbers,
}
