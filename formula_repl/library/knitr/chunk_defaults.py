"""`opts_chunk` and `opts_knit`: settings that a report reads, and a plain script only keeps."""

from collections.abc import Mapping

from formula_repl.errors import RxError
from formula_repl.runtime.builtins.converters import Dots, Strings
from formula_repl.runtime.builtins.declaration import Builtin, Declaration, Invisible, constant
from formula_repl.runtime.context import Context
from formula_repl.runtime.evaluator import SessionState
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import NULL, Value, is_list
from formula_repl.values.record import Wrappable, wrap

_CHUNK_DEFAULTS: Mapping[str, Wrappable] = {
    **dict.fromkeys(("eval", "echo", "include", "message", "warning"), True),
    "error": False,
    "results": "markup",
    "collapse": False,
    "comment": "##",
    "fig.width": 7.0,
    "fig.height": 5.0,
    "fig.align": "default",
    "fig.show": "asis",
}


class KnitSettings(SessionState):
    def __init__(self) -> None:
        self.values: dict[str, Value] = {}


class ChunkDefaults(KnitSettings):
    def __init__(self) -> None:
        self.values = {name: wrap(value) for name, value in _CHUNK_DEFAULTS.items()}


class CurrentOptions(KnitSettings):
    """Those of the chunk that is running."""


@constant("opts_current")
def opts_current() -> dict[str, Value]:
    """`opts_current$get("label")` reads an option of the chunk that is running."""
    return accessors("opts_current", CurrentOptions)


@constant("opts_chunk")
def opts_chunk() -> dict[str, Value]:
    """`opts_chunk$set(echo = FALSE)` sets an option for all later chunks; `$get` reads one."""
    return accessors("opts_chunk", ChunkDefaults)


@constant("opts_knit")
def opts_knit() -> dict[str, Value]:
    """`opts_knit$set(root.dir = "..")` chooses the folder in which later chunks run."""
    return accessors("opts_knit", KnitSettings)


def accessors(owner: str, kind: type[KnitSettings]) -> dict[str, Value]:
    """The functions `get`, `set` and `restore` for one kind of settings."""

    def get(
        context: Context, name: Strings | None = None, default: bool = False, drop: bool = True
    ) -> Wrappable:
        values = (kind() if default else context.state(kind)).values
        if name is None:
            return dict(values)
        found = {each: values.get(each, NULL) for each in name}
        return found[name[0]] if drop and len(name) == 1 else found

    def set_(context: Context, dots: Dots) -> Invisible:
        changes, values = dots.named, context.state(kind).values
        for given in dots.unnamed:
            if not is_list(given):
                raise RxError(f"{owner}$set() needs named options, such as echo = FALSE")
            changes.update(zip(as_vector(given).names or (), as_vector(given).data, strict=False))
        before = {name: values.get(name, NULL) for name in changes}
        values.update(changes)
        return Invisible(before)

    def restore(context: Context) -> None:
        context.state(kind).values = kind().values

    return {
        name: Builtin(f"{owner}${name}", function, Declaration((name,)))
        for name, function in (("get", get), ("set", set_), ("restore", restore))
    }
