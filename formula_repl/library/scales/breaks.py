"""Functions that choose where an axis has its ticks."""

from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import EMPTY, Arg, Constant, Lambda, Name, call
from formula_repl.values.environment import Closure


@builtin("pretty_breaks", "breaks_pretty")
def pretty_breaks(context: Context, n: int = 5) -> Closure:
    """A function that gives about n round numbers over a range.

    > pretty_breaks(2)(c(0, 97))
    [1]   0  50 100
    """
    body = call("pretty", Name("x"), Constant(n))
    return Closure(Lambda((Arg("x", EMPTY),), body), context.evaluator.library)
