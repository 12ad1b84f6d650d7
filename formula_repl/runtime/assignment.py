"""Assignment through replacement functions.

`names(x)[2] <- v` reads `x`, then `names(x)`, and writes back in the reverse
order through `[<-` and `names<-`. Each argument on the way is evaluated once.
"""

from collections.abc import Sequence

from formula_repl.runtime.evaluator import Evaluator
from formula_repl.syntax.nodes import EMPTY, Call, Constant, Name, Node
from formula_repl.values.core import NULL, Value, Vector
from formula_repl.values.environment import Argument, Promise

# One call on the left of an assignment, and its arguments after the first.
Layer = tuple[Call, list[Argument]]


def name_in(node: Node) -> str | None:
    """The name that a symbol or a string gives, as on the left of `<-` or the right of `$`."""
    if isinstance(node, Name):
        return node.name
    return node.value if isinstance(node, Constant) and isinstance(node.value, str) else None


def replaced(evaluator: Evaluator, whole: Value, layers: Sequence[Layer], new: Promise) -> Value:
    """`whole` with the part that the layers lead to, innermost first, changed."""
    (call, arguments), env = layers[0], new.env
    given = [Argument(None, Promise.of(whole, env, call.args[0].value)), *arguments]
    name = call.head
    if isinstance(call.function, Call) and call.function.head == "::":
        name = name_in(call.function.args[-1].value) or ""
    if len(layers) > 1:
        getter = evaluator.function_named(name, env, call.function)
        is_new = name == "$" and _lacks_column(whole, call)
        part = NULL if is_new else evaluator.apply(getter, given, call, env)
        new = Promise.of(replaced(evaluator, part, layers[1:], new), env)
    setter = evaluator.function_named(name + "<-", env, call.function if name else EMPTY)
    return evaluator.apply(setter, [*given, Argument("value", new)], call, env)


def _lacks_column(whole: Value, call: Call) -> bool:
    """`d$new[i] <- v` makes a column, so reading it first is no slip for `$` to point out."""
    if not isinstance(whole, Vector) or whole.classes != ["data.frame"]:
        return False
    wanted = name_in(call.args[-1].value) or ""
    return not any(name.startswith(wanted) for name in whole.names or ())
