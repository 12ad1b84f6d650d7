"""Turn an R argument into what a builtin's annotation asks for, or say why it cannot be.

| Annotation | Accepts |
|---|---|
| `Value`, `Vector` | anything; any vector or list, with NULL as an empty one |
| `bool`, `int`, `float`, `str` | one value that is not NA |
| `Literal["a", "b"]` | one of those strings, or an abbreviation |
| `Numbers` | a numeric `Vector`, with its attributes |
| `Doubles`, `Integers`, `Strings` | an array with NaN for NA; an array with no NA; a list |
| `Function` | a function, or its name |
| a class with `from_value` | what that accepts: `Frame`, `Factor`, `Matrix`, `Formula` |
| any other class | an instance, or a `Record` with one as its payload |
| `A | B`, `A | None` | the first that fits; NULL gives None |
| `NoEffect[A]` | an `A` that the builtin never reads, because it could change no result |

A failed conversion raises `MustBeError`, and the caller adds whose argument it was.
"""

import math
from collections.abc import Callable, Iterator
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin

import numpy as np

from formula_repl.errors import MustBeError, advise, listing
from formula_repl.values.coerce import TRUTHS, as_floats, as_vector, text_items
from formula_repl.values.core import NULL, Floats, Ints, Scalar, Value, Vector
from formula_repl.values.environment import Environment, Function
from formula_repl.values.record import Record

Converter = Callable[[Value, Environment], Any]

NUMERIC = "numeric"


class Dot(NamedTuple):
    name: str | None
    value: Value


class Dots:
    """The arguments that `...` collected, evaluated. Iterating gives (name, value) pairs."""

    def __init__(self, items: list[Dot]) -> None:
        self.labels = [name for name, _ in items]
        self.values = [value for _, value in items]

    @classmethod
    def of(cls, labels: list[str | None], values: list[Value]) -> "Dots":
        dots = cls.__new__(cls)
        dots.labels, dots.values = labels, values
        return dots

    def __iter__(self) -> Iterator[Dot]:
        return map(Dot, self.labels, self.values)

    def __len__(self) -> int:
        return len(self.values)

    @property
    def names(self) -> list[str] | None:
        """A name, or "", for each; None if none is named."""
        return [name or "" for name in self.labels] if any(self.labels) else None

    @property
    def named(self) -> dict[str, Value]:
        return {name: value for name, value in self if name} if any(self.labels) else {}

    @property
    def unnamed(self) -> list[Value]:
        return [value for name, value in zip(self.labels, self.values, strict=True) if not name]


class UnknownChoiceError(MustBeError):
    """Its message lacks a subject, which whoever knows the argument or the function supplies."""

    def __init__(self, text: str, choices: tuple[str, ...]) -> None:
        super().__init__("one of " + listing((f'"{choice}"' for choice in choices), 30))
        self.text = text


def choose(text: str, choices: tuple[str, ...]) -> str:
    """The choice that `text` spells or abbreviates."""
    fits = [text] if text in choices else [c for c in choices if text and c.startswith(text)]
    if len(fits) != 1:
        raise UnknownChoiceError(text, choices)
    return fits[0]


def _vector(value: Value, _env: Environment) -> Vector:
    if isinstance(value, Vector):
        return value
    if value is not NULL:
        raise MustBeError("a vector")
    return as_vector(value)


def _numbers(value: Value, _env: Environment) -> Vector:
    if isinstance(value, Vector) and value.is_numeric:
        return value
    if value is not NULL:
        raise MustBeError(NUMERIC)
    return as_vector(value)


def _doubles(value: Value, env: Environment) -> Floats:
    return as_floats(_numbers(value, env))


def _integers(value: Value, env: Environment) -> Ints:
    numbers = _doubles(value, env)
    if np.count_nonzero(np.abs(numbers) < 2**53) < len(numbers):
        raise MustBeError("whole numbers, with no NA")
    return numbers.astype(np.int64)


def _strings(value: Value, env: Environment) -> list[str]:
    return text_items(_vector(value, env))


def _single(value: Value) -> Any:
    if type(value) is Scalar:
        return value.item
    is_single = isinstance(value, Vector) and len(value) == 1 and not value.inherits("factor")
    return value.items()[0] if isinstance(value, Vector) and is_single else None


def _flag(value: Value, _env: Environment) -> bool:
    item = _single(value)
    item = TRUTHS.get(item) if isinstance(item, str) else item
    if not isinstance(item, (int, float)) or math.isnan(item):
        raise MustBeError("TRUE or FALSE")
    if item not in (0, 1):
        # As in median(1, 2), where the 2 lands on na.rm.
        advise(f"{item:g} stands where TRUE or FALSE belongs, and counts as TRUE; is c() missing?")
    return bool(item)


def _number(value: Value, _env: Environment) -> float:
    item = _single(value)
    if not isinstance(item, (int, float)) or math.isnan(item):
        raise MustBeError("a single number")
    return float(item)


def _whole_number(value: Value, _env: Environment) -> int:
    item = _single(value)
    if not isinstance(item, (int, float)) or not abs(item) < 2**53:
        raise MustBeError("a single whole number")
    return int(item)


def _string(value: Value, _env: Environment) -> str:
    item = text_items(value)[0] if value.inherits("factor") and len(value) == 1 else _single(value)
    if not isinstance(item, str):
        raise MustBeError("a single string")
    return item


def _function(value: Value, env: Environment) -> Function:
    name = _single(value)
    found = env.find_function(name) if isinstance(name, str) else value
    if not isinstance(found, Function):
        raise MustBeError("a function, or the name of one")
    return found


Numbers = Annotated[Vector, _numbers]
Doubles = Annotated[Floats, _doubles]
Integers = Annotated[Ints, _integers]
Strings = Annotated[list[str], _strings]

NO_EFFECT = "no effect"
_Argument = TypeVar("_Argument")
NoEffect = Annotated[_Argument, NO_EFFECT]

_BY_TYPE: dict[Any, Converter] = {
    Value: lambda value, _env: value,
    Vector: _vector,
    bool: _flag,
    int: _whole_number,
    float: _number,
    str: _string,
    Function: _function,
}


def converter_for(annotation: Any) -> Converter:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        custom: list[Converter] = [part for part in parts[1:] if part is not NO_EFFECT]
        return custom[-1] if custom else converter_for(parts[0])
    if origin in (Union, UnionType):
        return _first_of([converter_for(p) for p in parts if p is not NoneType], NoneType in parts)
    if origin is Literal:
        return _choice(parts)
    if annotation in _BY_TYPE:
        return _BY_TYPE[annotation]
    if hasattr(annotation, "from_value"):
        return lambda value, _env: annotation.from_value(value)
    return _instance_of(annotation)


def _choice(choices: tuple[str, ...]) -> Converter:
    def convert(value: Value, _env: Environment) -> str:
        # As for match.arg, passing on the whole list of choices means the first.
        given = text_items(value) if isinstance(value, Vector) else []
        is_one = len(given) == 1 or (bool(given) and tuple(given) == choices)
        return choose(given[0] if is_one else "", choices)

    return convert


def _first_of(converters: list[Converter], optional: bool) -> Converter:
    def convert(value: Value, env: Environment) -> Any:
        if optional and value is NULL:
            return None
        problems = []
        for converter in converters:
            try:
                return converter(value, env)
            except MustBeError as error:
                problems.append(error)
        raise MustBeError(", or ".join(problem.expected for problem in problems)) from problems[0]

    return convert


def _instance_of(kind: type) -> Converter:
    def convert(value: Value, _env: Environment) -> Any:
        if isinstance(value, kind):
            return value
        if isinstance(value, Record) and isinstance(value.payload, kind):
            value.require_unaltered("call")
            return value.payload
        raise MustBeError(f"{getattr(kind, 'description', 'of type ' + kind.__name__.lower())}")

    return convert
