"""`str`, a compact view of any value."""

from formula_repl.errors import RxError
from formula_repl.library.base.text.printing import style_with
from formula_repl.printing.values.structure import Outline
from formula_repl.runtime.builtins.declaration import Builtin, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import EMPTY, Lambda
from formula_repl.values.core import Value
from formula_repl.values.environment import Closure, Function


@builtin("str", "str.default", generic=True)
def structure(
    context: Context,
    object: Value,
    max_level: int | None = None,
    vec_len: int | None = None,
    digits_d: int = 3,
    *,
    give_attr: bool = True,
    give_length: bool = True,
    list_len: int = 99,
) -> None:
    """Show the type and first elements of a value, and of each of its parts.

    > str(list(n = 1:3, name = "a"))
    List of 2
     $ n   : int [1:3] 1 2 3
     $ name: chr "a"
    """
    if min(vec_len or 0, list_len) < 0:
        raise RxError("'vec.len' and 'list.len' cannot be negative")
    style = style_with(context, digits_d)
    outline = Outline(style, _parameters, vec_len, max_level, list_len, give_attr, give_length)
    context.write_lines(outline.lines(object))


def _parameters(function: Function) -> str:
    if isinstance(function, Closure):
        head = deparse(Lambda(function.definition.parameters, EMPTY))
        return head.strip().removeprefix("function").strip()[1:-1]
    return ", ".join(function.signature.describe()) if isinstance(function, Builtin) else "..."
