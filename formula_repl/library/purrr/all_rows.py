"""A function of several vectors' elements, found for them all in one pass."""

from collections.abc import Sequence
from functools import partial

from formula_repl.library.base.frames.at_once import AtOnce, Lazy
from formula_repl.library.base.frames.group_parts import PerGroup, is_plain
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Arg, Call, Embedded, Name
from formula_repl.values.core import Vector
from formula_repl.values.environment import Environment, Function

# For fewer rows than this, a call for each is the quicker.
_WORTH_TRYING = 20


def for_all_rows(
    context: Context, function: Function, inputs: Sequence[Vector], tags: Sequence[str] | None
) -> Vector | None:
    """The one plain value that the function makes of each row, or None if it must be called."""
    columns = {f"x{place}": column.without("names") for place, column in enumerate(inputs)}
    size = len(inputs[0])
    if size < _WORTH_TRYING or not all(is_plain(c) and len(c) == size for c in columns.values()):
        return None
    parts: dict[str, Lazy] = {name: partial(PerGroup, column) for name, column in columns.items()}
    pairs = zip(tags or [""] * len(columns), columns, strict=True)
    call = Call(Embedded(function), tuple(Arg(tag or None, Name(name)) for tag, name in pairs))
    env = Environment(context.env)
    found = AtOnce(context, {env: parts}).attempt(call, env)
    return found.vector if isinstance(found, PerGroup) and not found.vector.attrs else None
