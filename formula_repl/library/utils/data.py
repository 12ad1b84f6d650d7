"""Loading data sets by name."""

from formula_repl.datasets.packaged import (
    load_packaged,
    packaged_names,
    packages_with,
    require_collection,
)
from formula_repl.datasets.shipped import load_shipped, shipped_names
from formula_repl.errors import RxError, listing, suggestion
from formula_repl.library.base.language.packages import attached_packages
from formula_repl.runtime.assignment import name_in
from formula_repl.runtime.builtins.converters import Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import Value
from formula_repl.values.environment import LazyDots


@builtin("data")
def data(
    context: Context, dots: LazyDots, list_: Strings | None = None, package: str | None = None
) -> Invisible:
    """Put a fresh copy of a data set in the workspace. With no name, list the sets.

    > data(cars); nrow(cars)
    [1] 50
    """
    names = [name_in(promise.node) or "" for _, promise in dots] + (list_ or [])
    package = None if package == "datasets" else package
    if not names:
        context.write_lines(sorted(_names_in(package), key=str.lower))
    for name in names:
        context.evaluator.workspace.set(name, _load(context, name, package))
    return Invisible(names)


def _names_in(package: str | None) -> list[str]:
    if package is None:
        return shipped_names()
    require_collection(f"The data of {package}")
    return packaged_names(package)


def _load(context: Context, name: str, package: str | None) -> Value:
    owners = packages_with(name)
    for owner in attached_packages(context) if package is None else [package, f"{package}Data"]:
        if owner in owners:
            return load_packaged(owner, name).to_value()
    if name in shipped_names() and (package is None or not owners):
        return load_shipped(name)
    hint = suggestion(name, _names_in(package))
    if owners:
        hint = f'It is in {listing(owners)}: try data({name}, package = "{owners[0]}").'
    elif not hint:
        require_collection(f"The data set '{name}' is not shipped. Finding it in a package")
    raise RxError(f"data set '{name}' not found", hint=hint)
