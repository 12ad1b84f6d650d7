"""A Python object that R code sees as a classed list, such as a fit."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, Protocol, Self, TypeAlias, runtime_checkable

import numpy as np

from formula_repl.errors import RxError, listing
from formula_repl.lazy import cached_property
from formula_repl.values.core import (
    NULL,
    Array,
    Value,
    Vector,
    doubles,
    integers,
    list_of,
    logicals,
    object_array,
    scalar,
    strings,
)


@runtime_checkable
class View(Protocol):
    """A typed Python view of an R value, such as a `Frame`."""

    def to_value(self) -> Value: ...


Wrappable: TypeAlias = (
    "Value | View | bool | int | float | str | np.generic | Array"
    " | Sequence[Wrappable] | Mapping[str, Wrappable] | None"
)
Part: TypeAlias = "Wrappable | Callable[[], Wrappable]"


def wrap(thing: Wrappable) -> Value:
    """The R value for a Python one. Dicts become named lists, and 2-D arrays matrices."""
    if isinstance(thing, Value):
        return thing
    if isinstance(thing, (int, float, str)):
        return scalar(thing)
    if thing is None:
        return NULL
    if isinstance(thing, np.generic):
        return wrap(thing.item())
    if isinstance(thing, np.ndarray):
        if thing.ndim == 1 and thing.dtype == np.float64:
            return Vector("double", thing)
        build = {"b": logicals, "i": integers, "u": integers, "f": doubles}.get(thing.dtype.kind)
        flat = thing.ravel(order="F")
        vector = strings(flat.tolist()) if build is None else build(flat)
        return vector.with_attr("dim", integers(thing.shape)) if thing.ndim > 1 else vector
    if hasattr(thing, "to_value"):
        return thing.to_value()
    if isinstance(thing, Mapping):
        return list_of(map(wrap, thing.values()), thing.keys())
    if all(isinstance(item, str) for item in thing):
        return strings(map(str, thing))
    return list_of(map(wrap, thing))


@lru_cache(maxsize=256)
def fixed_texts(*texts: str) -> Vector:
    """The names or classes of a kind of result, which all the results of that kind share."""
    return strings(texts)


class LazyList(Vector):
    """A named list whose parts become values when read. A part may be a function that gives it."""

    kind = "list"

    def __init__(self, parts: Mapping[str, Part], classes: Sequence[str] = ()) -> None:
        self._parts: list[Any] = list(parts.values())
        names = fixed_texts(*parts)
        self.attrs = (
            {"names": names, "class": fixed_texts(*classes)} if classes else {"names": names}
        )

    def __len__(self) -> int:
        return len(self._parts)

    @cached_property
    def data(self) -> Array:  # type: ignore[override]
        return object_array([self.element(position) for position in range(len(self))])

    def element(self, position: int) -> Value:
        part = self._parts[position]
        value = self._parts[position] = self._value_of(part() if callable(part) else part)
        return value

    _value_of = staticmethod(wrap)

    def with_parts(self, changes: Mapping[str, Part]) -> Self:
        """With some parts, which it must have, replaced. None of the others is computed."""
        twin = self.with_attrs(self.attrs)
        vars(twin).pop("data", None)
        twin._parts = list(map(changes.get, self.names or (), self._parts))
        return twin


class Record(LazyList):
    """A list backed by a Python `payload`."""

    # Parts that R code has since overwritten, which the payload therefore no longer describes.
    replaced: frozenset[str] = frozenset()

    def __init__(self, payload: object, parts: Mapping[str, Part], classes: Sequence[str]) -> None:
        super().__init__(parts, classes)
        self.payload = payload

    def with_part(self, name: str, value: Value) -> "Record":
        if name in (names := self.names or ()) and value is not NULL:
            result = self.with_parts({name: value})
            result.replaced = self.replaced | {name}
            return result
        parts = dict(zip(names, self._parts, strict=False))
        changed = self.replaced | ({name} & parts.keys())
        parts[name] = value
        if value is NULL:
            del parts[name]
        result = Record(self.payload, parts, self.classes)
        result.attrs = {**self.attrs, "names": result.attrs["names"]}
        result.replaced = changed
        return result

    def require_unaltered(self, *harmless: str) -> None:
        if altered := self.replaced.difference(harmless):
            raise RxError(
                f"this object's {listing(sorted(altered))} has been overwritten,"
                " so its other parts no longer agree with it"
            )


def present(parts: Mapping[str, Part]) -> dict[str, Part]:
    return {name: part for name, part in parts.items() if part is not None}
