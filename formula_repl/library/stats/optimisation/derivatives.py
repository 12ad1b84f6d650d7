"""Derivatives of quoted code."""

from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.syntax.derivative import derivative
from formula_repl.values.core import Value, Vector
from formula_repl.values.language import as_node, quoted


@builtin("D")
def differentiate(expr: Value, name: str) -> Value:
    """The derivative of an expression in one of its variables, as another expression.

    > D(quote(a * x^3), "x")
    a * (3 * x^2)
    """
    if isinstance(expr, Vector) and expr.inherits("expression") and len(expr):
        expr = expr.element(0)
    return quoted(derivative(as_node(expr), name))
