"""A session as a saved file sees it, and which of its variables have been saved."""

import pkgutil
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from formula_repl.library.catalogue import entry_for, load, owners_of
from formula_repl.runtime.builtins.declaration import Builtin
from formula_repl.runtime.evaluator import Evaluator, SessionState
from formula_repl.syntax.nodes import Node
from formula_repl.values.core import Scalar, Value
from formula_repl.values.environment import Environment, Function, Promise


class StoredClass(NamedTuple):
    """A line of stored_classes.txt."""

    name: str
    place: str
    fields: tuple[str, ...]

    def resolve(self) -> type:
        kind: type = pkgutil.resolve_name(f"formula_repl.{self.place}")
        return kind


def place_of(kind: type) -> str:
    return f"{kind.__module__.removeprefix('formula_repl.')}:{kind.__qualname__}"


@cache
def stored_classes() -> list[StoredClass]:
    text = (pkgutil.get_data(__name__, "stored_classes.txt") or b"").decode()
    lines = [line.split() for line in text.splitlines() if line and not line.startswith("#")]
    return [StoredClass(name, place, tuple(fields)) for name, place, *fields in lines]


class SessionHost:
    """The `Host` of io/rds."""

    def __init__(self, evaluator: Evaluator, origins: list[Any] | None = None) -> None:
        self.origins = origins
        self._evaluator = evaluator
        self.workspace = evaluator.workspace
        self.library = evaluator.library
        self._names = {stored.place: stored.name for stored in stored_classes()}
        self._classes = {stored.name: stored for stored in stored_classes()}

    def builtin_name(self, function: Function) -> str | None:
        if isinstance(function, Builtin):
            for name in (f"{owner}::{function.name}" for owner in owners_of(function.name)):
                found = self.builtin_named(name)
                if isinstance(found, Builtin) and found.function is function.function:
                    return name
        return None

    def builtin_named(self, name: str) -> Value | None:
        entry = entry_for(name) or entry_for(name.partition("::")[2])
        return entry and load(entry)

    def promise(self, code: Node, env: Environment) -> Promise:
        return Promise(code, env, self._evaluator.evaluate)

    def class_name(self, kind: type) -> str | None:
        return self._names.get(place_of(kind))

    def class_named(self, name: str) -> type | None:
        return self._classes[name].resolve() if name in self._classes else None


class SavedValues(SessionState):
    """The values that are in a file, known by identity, since a value never changes."""

    def __init__(self) -> None:
        # Has the user said what to do with the rest, as with q("no")?
        self.is_settled = False
        self._values: WeakValueDictionary[int, Value] = WeakValueDictionary()
        # A single number may be boxed afresh each time that it is read.
        self._scalars: dict[str, object] = {}

    def add(self, variables: Mapping[str, Value]) -> None:
        for name, value in variables.items():
            if isinstance(value, Scalar):
                self._scalars[name] = value.item
            elif not isinstance(value, Environment):
                self._values[id(value)] = value

    def unsaved(self, workspace: Environment) -> list[str]:
        return [name for name in workspace.names() if not self._has(name, workspace.binding(name))]

    def _has(self, name: str, value: Value | None) -> bool:
        if isinstance(value, Scalar):
            return bool(self._scalars.get(name) == value.item)
        return id(value) in self._values
