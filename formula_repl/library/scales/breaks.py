"""Functions that choose where an axis has its ticks."""

from formula_repl.runtime.builtins.declaration import Builtin, Declaration, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import Value


@builtin("pretty_breaks", "breaks_pretty")
def pretty_breaks(n: int = 5) -> Value:
    """A function that gives about n round numbers over a range.

    > pretty_breaks(2)(c(0, 97))
    [1]   0  50 100
    """

    def breaks(context: Context, x: Value) -> Value:
        """Round numbers that cover x."""
        return context.call("pretty", x, n)

    return Builtin("breaks", breaks, Declaration(("breaks",)))
