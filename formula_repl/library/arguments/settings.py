"""For a function with dozens of options: a dataclass of them, filled from its `...`."""

from dataclasses import fields
from typing import TYPE_CHECKING, Annotated, TypeVar, get_type_hints

from formula_repl.errors import MustBeError, RxError, advise, suggestion
from formula_repl.runtime.builtins.converters import Dot, Dots, converter_for
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import NULL, Value, Vector
from formula_repl.values.environment import Environment

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Settings = TypeVar("Settings", bound="DataclassInstance")
_MOST_DIGITS = 20


def _digits(value: Value, env: Environment) -> int:
    digits: int = converter_for(int)(value, env)
    if not 0 <= digits <= _MOST_DIGITS:
        raise MustBeError(f"a whole number from 0 to {_MOST_DIGITS}")
    return digits


def _elements(value: Value, _env: Environment) -> list[Value]:
    if isinstance(value, Vector) and value.kind == "list" and not value.classes:
        return [value.element(place) for place in range(len(value))]
    return [] if value is NULL else [value]


def _flags(value: Value, env: Environment) -> list[bool]:
    given, flag = as_vector(value), converter_for(bool)
    return [flag(given.element(at), env) for at in range(len(given))] or [flag(value, env)]


Digits = Annotated[int, _digits]
# A plain list's elements, or any other value alone.
Elements = Annotated[list[Value], _elements]
Flags = Annotated[list[bool], _flags]


def option_names(*kinds: "type[DataclassInstance]") -> list[str]:
    return [field.name.replace("_", ".") for kind in kinds for field in fields(kind)]


def settings_of(context: Context, kind: type[Settings], dots: Dots) -> Settings:
    """Each field is converted as a parameter of that name and type would be. NULL leaves it."""
    hints, given, chosen = get_type_hints(kind, include_extras=True), dots.named, {}
    for field, name in zip(fields(kind), option_names(kind), strict=True):
        if given.get(name, NULL) is not NULL:
            try:
                chosen[field.name] = converter_for(hints[field.name])(given[name], context.env)
            except RxError as error:
                raise RxError(f"'{name}' of {context.name}() {error.message}") from None
    return kind(**chosen)


def other_than(dots: Dots, names: list[str]) -> list[Dot]:
    return [dot for dot in dots if dot.name not in names]


def require_known(context: Context, dots: Dots, known: list[str], skipped: str = "") -> None:
    """`skipped` lists options that could change only the look."""
    for name, _ in other_than(dots, known):
        if name not in skipped.split():
            raise unknown_option(context, name, known)
        advise(f"{context.name}() skips '{name}', which changes only the look")


def unknown_option(context: Context, name: str | None, known: list[str]) -> RxError:
    if not name:
        return RxError(f"the options of {context.name}() need names")
    return RxError(f"{context.name}() has no argument '{name}'", hint=suggestion(name, known))
