"""The environment that holds every builtin, constant and shipped data set.

Importing hundreds of functions would slow each start, so the catalogue only reads
their names out of the source text, and imports a topic when one is first used.
"""

import os
import re
from collections.abc import Iterable
from functools import cache
from importlib import import_module

from formula_repl.datasets.packaged import packages_with
from formula_repl.datasets.shipped import load_shipped, shipped_names
from formula_repl.runtime.builtins.declaration import Builtin, declaration_of
from formula_repl.values.core import Value
from formula_repl.values.environment import Environment
from formula_repl.values.record import wrap

_DECLARATION = re.compile(rb'\n@(?:builtin|constant)\(((?:\s*"[^"]+",?)+)')


class Library(Environment):
    label = "base"

    def __init__(self) -> None:
        super().__init__(None)
        self._modules = modules_by_name()
        self._data_sets = set(shipped_names())

    def binding(self, name: str) -> Value | None:
        found = self.variables.get(name)
        if found is None and name in self._modules:
            found = self.variables[name] = _load(name)
        elif found is None and name in self._data_sets:
            found = self.variables[name] = load_shipped(name)
        return found

    def hint_for(self, name: str) -> str:
        owners = packages_with(name)
        # A short or lower-case name is more likely a slip than a forgotten data set.
        is_distinctive = len(name) > 3 and not name.islower()
        return (
            f"For the data set, first call library({owners[0]})."
            if owners and is_distinctive
            else ""
        )

    def names(self) -> Iterable[str]:
        return {**self._modules, **dict.fromkeys(self._data_sets), **self.variables}


@cache
def modules_by_name() -> dict[str, str]:
    """The module that declares each name."""
    modules = {}
    root = os.path.dirname(__file__)
    for folder, _, files in os.walk(root):
        package = f"{__package__}{folder.removeprefix(root).replace(os.sep, '.')}"
        for file in files:
            if file.endswith(".py"):
                with open(os.path.join(folder, file), "rb") as source:
                    declared = b"".join(_DECLARATION.findall(source.read())).decode()
                module = f"{package}.{file.removesuffix('.py')}"
                modules.update(dict.fromkeys(declared.split('"')[1::2], module))
    return modules


def builtins() -> dict[str, Builtin]:
    """Every builtin by name. This imports the whole library."""
    loaded = {name: _load(name) for name in sorted(modules_by_name())}
    return {name: value for name, value in loaded.items() if isinstance(value, Builtin)}


@cache
def _load(name: str) -> Value:
    for function in vars(import_module(modules_by_name()[name])).values():
        if (declaration := declaration_of(function)) and name in declaration.names:
            if declaration.is_constant:
                return wrap(function())
            return Builtin(name, function, declaration)
    raise LookupError(f"{name} is declared in the text of {modules_by_name()[name]} only")
