"""Loading data sets by name."""

from formula_repl.datasets.packaged import (
    has_collection,
    is_refused,
    load_packaged,
    packaged_names,
    packages_with,
    refusal,
    require_collection,
    stored_together,
)
from formula_repl.datasets.shipped import load_shipped, shipped_names
from formula_repl.errors import RxError, listing, suggestion
from formula_repl.library.base.language.packages import attached_packages
from formula_repl.runtime.assignment import name_in
from formula_repl.runtime.builtins.converters import Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import Value
from formula_repl.values.environment import Environment, LazyDots


@builtin("data")
def data(
    context: Context,
    dots: LazyDots,
    list_: Strings | None = None,
    package: str | None = None,
    envir: Environment | None = None,
) -> Invisible:
    """Put a fresh copy of a data set in the workspace. With no name, list the sets.

    > data(cars); nrow(cars)
    [1] 50
    """
    names = [name_in(promise.node) or "" for _, promise in dots] + (list_ or [])
    if not names:
        context.write_lines(sorted(_names_in(package), key=str.lower))
    for name in names:
        for member, value in _load(context, name, package).items():
            (context.evaluator.workspace if envir is None else envir).set(member, value)
    return Invisible(names)


def _names_in(package: str | None) -> list[str]:
    if package is None or package == "datasets":
        return shipped_names()
    require_collection(f"The data of {package}")
    return packaged_names(package)


def _load(context: Context, name: str, package: str | None) -> dict[str, Value]:
    """The set of that name, with any that are stored beside it."""
    for owner in attached_packages(context) if package is None else [package, f"{package}Data"]:
        members, served = stored_together(owner, name), packaged_names(owner)
        if wanted := [member for member in members if member in served]:
            return {member: load_packaged(owner, member) for member in wanted}
        if is_refused(owner, members[0]):
            raise refusal(owner, members[0])
    owners, members = packages_with(name), stored_together("datasets", name)
    is_served_elsewhere = package not in (None, "datasets") and owners and has_collection()
    if members[0] in shipped_names() and not is_served_elsewhere:
        return {member: load_shipped(member) for member in members}
    hint = suggestion(name, _names_in(package))
    if owners or not hint:
        require_collection(f"The data set '{name}' is not shipped. Finding it in a package")
    if owners:
        hint = f'It is in {listing(owners)}: try data({name}, package = "{owners[0]}").'
    raise RxError(f"data set '{name}' not found", hint=hint)
