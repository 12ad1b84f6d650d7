"""The environment that holds every builtin, constant and shipped data set.

Importing hundreds of functions would slow each start, so the catalogue only reads
their names out of the source text, and imports a topic when one is first used.

A name belongs to the package that its folder's `__init__.py` states as `PACKAGE`, unless it
is declared as "package::name". That file may also list, as `PASSES_ON`, the packages or the
single functions that it re-exports, and as `ATTACHES` the packages that `library` loads with it.
"""

from collections.abc import Iterable
from functools import cache, lru_cache
from importlib import import_module
from typing import NamedTuple

from formula_repl.datasets.shipped import load_shipped, shipped_names
from formula_repl.library.declared_names import declared_names, split_name
from formula_repl.library.origins import homes_of, origin
from formula_repl.runtime.builtins.declaration import Builtin, declaration_of
from formula_repl.runtime.hints import DATA_TABLE_HINT, slip_hint
from formula_repl.values.core import Value
from formula_repl.values.environment import Environment
from formula_repl.values.record import wrap

# Whose function a name is when several packages have one, and none of them is attached.
DEFAULT_OWNERS = {
    "between": "dplyr",
    "filter": "dplyr",
    "lag": "dplyr",
    "lmer": "lme4",
    "lead": "dplyr",
    "pvalue": "fixest",
    "r2": "fixest",
    "recode": "dplyr",
}


class Entry(NamedTuple):
    package: str
    name: str
    module: str


class Library(Environment):
    """It also answers to "package::name"."""

    label = "base"

    def __init__(self) -> None:
        super().__init__(None)
        self._data_sets = set(shipped_names())
        # Each package that the script has asked for, and whether we have any of it.
        self.requested: dict[str, bool] = {}

    def binding(self, name: str) -> Value | None:
        found = self.variables.get(name)
        if found is None and (entry := entry_for(name)):
            found = self.variables[name] = load(entry)
        elif found is None and name in self._data_sets:
            found = self.variables[name] = load_shipped(name)
        return found

    def hint_for(self, name: str) -> str:
        from formula_repl.datasets.packaged import packages_with

        owners = packages_with(name)
        # A short name, above all a lower-case one, is more likely a slip than a forgotten data set.
        is_distinctive = len(name) > (9 if name.islower() else 3)
        if owners and is_distinctive:
            return f"For the data set, first call library({owners[0]})."
        # A function may be passed by name, as in sapply(d, skewness).
        is_loaded = not self.requested.keys().isdisjoint(homes_of(name))
        if is_loaded and len(name) > 1:
            return origin(name, self.requested)
        return f"If it is a column: {DATA_TABLE_HINT}" if "data.table" in self.requested else ""

    def hint_for_function(self, name: str) -> str:
        if known := origin(name, self.requested):
            return known
        lacking = [package for package, is_provided in self.requested.items() if not is_provided]
        if not lacking or slip_hint(name, self.names()):
            return ""
        return f"It may belong to {' or '.join(lacking)}, which formula-repl does not provide."

    def names(self) -> Iterable[str]:
        return {**declared_names().modules, **dict.fromkeys(self._data_sets), **self.variables}


def entries() -> list[Entry]:
    return [
        Entry(package, name, module)
        for name, owners in declared_names().modules.items()
        for package, module in owners.items()
    ]


def packages() -> Iterable[str]:
    return declared_names().folders


def owners_of(name: str) -> list[str]:
    """The packages that declare a name."""
    return list(declared_names().modules.get(name, ()))


@lru_cache(maxsize=4096)
def entry_for(name: str) -> Entry | None:
    """What a bare name means by default, or what "package::name" means."""
    if owners := declared_names().modules.get(name):
        owner = DEFAULT_OWNERS.get(name) or min(owners)
        return Entry(owner, name, owners[owner])
    package, bare = split_name(name)
    if not package or not (owners := declared_names().modules.get(bare)):
        return None
    for source in (package, *stated(package, "PASSES_ON")):
        if (owner := source.removesuffix(f"::{bare}")) in owners:
            return Entry(owner, bare, owners[owner])
    return None


def contested_names(package: str) -> list[str]:
    """The package's own names that another package declares too."""
    return [name for name in DEFAULT_OWNERS if package in declared_names().modules[name]]


def stated(package: str, setting: str) -> tuple[str, ...]:
    """`PASSES_ON` or `ATTACHES`, from the package's folder."""
    folder = declared_names().folders.get(package)
    return getattr(import_module(folder), setting, ()) if folder else ()


def builtins() -> dict[str, Builtin]:
    """Every builtin, by the shortest name that reaches it. This imports the whole library."""
    found = {}
    for entry in entries():
        if isinstance(value := load(entry), Builtin):
            is_default = entry_for(entry.name) == entry
            found[entry.name if is_default else f"{entry.package}::{entry.name}"] = value
    return dict(sorted(found.items()))


@cache
def load(entry: Entry) -> Value:
    for function in vars(import_module(entry.module)).values():
        declaration = declaration_of(function)
        if declaration and entry.name in declaration.names and function.__module__ == entry.module:
            if declaration.is_constant:
                return wrap(function())
            return Builtin(entry.name, function, declaration)
    raise LookupError(f"{entry.name} is declared in the text of {entry.module} only")
