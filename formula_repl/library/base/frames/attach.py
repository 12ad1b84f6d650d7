"""Making a data frame's columns visible by name."""

from itertools import pairwise

from formula_repl.errors import RxError, listing, note
from formula_repl.library.base.language.packages import STANDARD_PACKAGES
from formula_repl.runtime.assignment import name_in
from formula_repl.runtime.builtins.converters import NoEffect
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.mask import data_mask
from formula_repl.syntax.deparse import label
from formula_repl.syntax.nodes import EMPTY
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Vector
from formula_repl.values.environment import Environment, Promise


@builtin("attach")
def attach(
    context: Context, what: Vector, *, name: str | None = None, warn_conflicts: bool = True
) -> Invisible:
    """Let a copy of each column be found by its name alone. Your own variables come first.

    > attach(cars); mean(speed); detach(cars)
    [1] 15.4
    """
    workspace = context.evaluator.workspace
    layer = data_mask(what, workspace.parent or context.evaluator.library)
    layer.label = name or label(context.code_of("what") or EMPTY)
    workspace.parent = layer
    if warn_conflicts and (hidden := [n for n in layer.names() if n in workspace.variables]):
        note(f"Variables of your own hide these columns of {layer.label}: {listing(hidden)}.")
    return Invisible(layer)


@builtin("detach")
def detach(
    context: Context,
    name: Promise | None = None,
    *,
    unload: NoEffect[bool] = False,
    character_only: bool = False,
) -> None:
    """Undo `attach`: by name or position, or else the latest. A package stays available.

    > attach(cars); detach(); exists("speed")
    [1] FALSE
    """
    wanted = None
    if name is not None:
        written = name_in(name.node) or label(name.node)
        wanted = "".join(text_items(name.force())) if character_only else written
    if wanted is not None and wanted.startswith("package:"):
        return
    layers = pairwise([context.evaluator.workspace, *_attached(context)])
    for position, (below, layer) in enumerate(layers, 2):
        if wanted in (None, layer.label, str(position)):
            below.parent = layer.parent
            return
    if wanted is not None:
        raise RxError("invalid 'name' argument", hint=f"{wanted} is not attached.")


@builtin("search")
def search(context: Context) -> list[str]:
    """Where names are looked for, in order.

    > attach(cars); search()[1:2]
    [1] ".GlobalEnv" "cars"
    """
    packages = [f"package:{name}" for name in STANDARD_PACKAGES if name != "base"]
    layers = [layer.label for layer in _attached(context)]
    return [".GlobalEnv", *layers, *packages, "Autoloads", "package:base"]


def _attached(context: Context) -> list[Environment]:
    """The environments between the workspace and the library, latest first."""
    return list(context.evaluator.workspace.chain())[1:-1]
