"""The Python objects behind a fit, as a table of R values, and back.

A single number, string or truth value stands for itself, and NULL for None. Anything else is a
row of the table, `list(type, contents)`, and `list(n)` stands for row n. A row refers only to
earlier ones, and what two fields share is stored once. docs/saving.md describes each type.
"""

from collections.abc import Iterable, Mapping
from enum import Enum
from functools import cache
from inspect import signature
from typing import Any

import numpy as np

from formula_repl.io.rds.code import node_of, pairs_in
from formula_repl.io.rds.host import Host, LaterVersionError, UnsavableError
from formula_repl.io.rds.trimming import TrimmedScope, Trimmer, free_names
from formula_repl.syntax.nodes import Node
from formula_repl.values.coerce import text_items
from formula_repl.values.core import (
    LARGEST_INTEGER,
    NULL,
    Array,
    Value,
    Vector,
    doubles,
    integers,
    list_of,
    logicals,
    scalar,
    strings,
)
from formula_repl.values.environment import Environment
from formula_repl.values.factor import NA_LEVEL
from formula_repl.values.frame import RowNumbers
from formula_repl.values.language import Language

_COLLECTIONS: dict[str, Any] = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}


@cache
def field_names(kind: type) -> tuple[str, ...]:
    """What is stored of a class: its constructor's arguments, which it keeps by those names."""
    return ("name",) if issubclass(kind, Enum) else tuple(signature(kind).parameters)


class Packer:
    def __init__(self, host: Host, trimmer: Trimmer) -> None:
        self._host = host
        self._trimmer = trimmer
        self._rows: list[Value] = []
        # The things are kept here too, so that no other is given the same id.
        self._references: dict[int, tuple[object, Value]] = {}
        self._names: list[str] = []
        self._scopes: list[tuple[TrimmedScope, Environment]] = []

    def table(self, payload: object) -> Vector:
        """The rows for a payload, which is the last of them."""
        self._packed(payload)
        for scope, env in self._scopes:
            self._trimmer.fill(scope, env, self._names)
        return list_of(self._rows)

    def _packed(self, thing: Any) -> Value:
        if thing is None:
            return NULL
        if _is_text(thing) or type(thing) in (bool, float) or (type(thing) is int and _fits(thing)):
            return scalar(thing)
        if id(thing) not in self._references:
            kind, contents = self._row(thing)
            self._rows.append(list_of([scalar(kind), contents]))
            self._references[id(thing)] = thing, list_of([scalar(len(self._rows))])
        return self._references[id(thing)][1]

    def _row(self, thing: Any) -> tuple[str, Value]:
        kind: type = type(thing)
        if name := self._host.class_name(kind):
            fields = field_names(kind)
            return name, list_of([self._packed(getattr(thing, field)) for field in fields], fields)
        origins = self._host.origins
        if isinstance(thing, Vector) and thing.origin is not None and origins is not None:
            plain = thing.with_attrs(thing.attrs)
            plain.origin = None
            origins.append(thing.origin)
            return "indexed", self._all([len(origins), plain])
        if isinstance(thing, RowNumbers) and not thing.attrs:
            return "row numbers", scalar(len(thing))
        if isinstance(thing, Environment):
            self._scopes.append((TrimmedScope(self._host.workspace), thing))
            return "value", self._scopes[-1][0]
        if isinstance(thing, Value):
            return "value", thing
        if isinstance(thing, Node):
            self._names += free_names(thing)
            return "code", Language(thing)
        if isinstance(thing, np.ndarray):
            return "array", self._array(thing)
        if isinstance(thing, np.generic):
            return "number", self._array(np.array(thing))
        if thing is NA_LEVEL:
            return "missing level", NULL
        if type(thing) is int:
            return "integer", scalar(str(thing))
        if type(thing) in _COLLECTIONS.values():
            return type(thing).__name__, self._all(thing)
        if isinstance(thing, Mapping):
            return "dict", list_of([self._all(thing.keys()), self._all(thing.values())])
        raise UnsavableError(f"Python's {type(thing).__name__}")

    def _all(self, things: Iterable[Any]) -> Vector:
        items = list(things)
        if all(map(_is_text, items)):
            return strings(items)
        return list_of([self._packed(item) for item in items])

    def _array(self, array: Array) -> Vector:
        # The order is kept because it decides the order of sums, and so their last digits.
        order = "F" if np.isfortran(array) else "C"
        flat = array.ravel("F" if order == "F" else "C")
        kind = flat.dtype.kind
        if kind == "b":
            data = logicals(flat)
        elif kind == "f" and flat.itemsize <= 8:
            data = doubles(flat)
        elif kind in "iu" and _fits(flat.min(initial=0)) and _fits(flat.max(initial=0)):
            data = integers(flat)
        elif kind in "iufU":
            data = strings(flat.astype(str).tolist())
        else:
            data = self._all(flat)
        name = "str" if kind == "U" else "longdouble" if flat.dtype.char == "g" else flat.dtype.name
        return list_of([scalar(name), integers(array.shape), scalar(order), data])


def _is_text(thing: object) -> bool:
    return type(thing) is str and thing is not NA_LEVEL


def _fits(number: int) -> bool:
    return -LARGEST_INTEGER <= number <= LARGEST_INTEGER


class Unpacker:
    """Only the classes that the host lists are built, and only by their constructors."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._things: dict[int, Any] = {}

    def payload(self, table: Value) -> Any:
        for number, row in enumerate(_elements(table), 1):
            kind, contents = _elements(row)
            self._things[number] = self._thing(text_items(kind)[0], contents)
        return self._things[len(self._things)]

    def _unpacked(self, value: Value) -> Any:
        if value is NULL:
            return None
        (item,) = _vector(value).items()
        return self._things[_vector(item).items()[0]] if isinstance(item, Value) else item

    def _thing(self, kind: str, contents: Value) -> Any:
        if kind in _COLLECTIONS:
            return _COLLECTIONS[kind](self._all(contents))
        match kind:
            case "value":
                return contents
            case "indexed":
                number, labels = self._all(contents)
                labels.origin = (self._host.origins or [])[number - 1]
                return labels
            case "row numbers":
                return RowNumbers(int(_vector(contents).items()[0]))
            case "missing level":
                return NA_LEVEL
            case "code":
                return node_of(contents)
            case "array":
                return self._array(contents)
            case "number":
                return self._array(contents)[()]
            case "integer":
                return int(text_items(contents)[0])
            case "dict":
                keys, values = map(self._all, _elements(contents))
                return dict(zip(keys, values, strict=True))
        return self._instance(kind, {k or "": self._unpacked(v) for k, v in pairs_in(contents)})

    def _instance(self, name: str, fields: dict[str, Any]) -> Any:
        kind: Any = self._host.class_named(name)
        if kind is None:
            raise LaterVersionError
        if issubclass(kind, Enum):
            return kind[fields["name"]]
        # A class whose fields have changed says here what its older ones become.
        if hasattr(kind, "upgraded_fields"):
            fields = kind.upgraded_fields(fields)
        if fields.keys() - field_names(kind):
            raise LaterVersionError
        return kind(**fields)

    def _all(self, value: Value) -> list[Any]:
        vector = _vector(value)
        return list(map(self._unpacked, vector.data)) if vector.kind == "list" else vector.items()

    def _array(self, contents: Value) -> Array:
        name, shape, order, data = map(_vector, _elements(contents))
        flat = data.data
        if data.kind == "list":
            flat = np.fromiter(self._all(data), dtype=object, count=len(data))
        dtype = np.dtype(text_items(name)[0])
        is_fortran = text_items(order) == ["F"]
        return flat.astype(dtype, copy=False).reshape(
            shape.items(), order="F" if is_fortran else "C"
        )


def _vector(value: Value) -> Vector:
    if not isinstance(value, Vector):
        raise ValueError("a vector was expected")
    return value


def _elements(value: Value) -> list[Value]:
    return [element for _, element in pairs_in(value)]
