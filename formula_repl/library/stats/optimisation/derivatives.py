"""Derivatives of quoted code."""

from formula_repl.errors import RxError
from formula_repl.runtime.builtins.converters import Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.derivative import derivative
from formula_repl.syntax.gradient_code import gradient_code
from formula_repl.syntax.nodes import EMPTY, Arg, Lambda
from formula_repl.values.coerce import text_items
from formula_repl.values.core import NULL, Value, Vector, list_of
from formula_repl.values.environment import Closure
from formula_repl.values.language import Formula, as_node, is_formula, quoted


@builtin("D")
def differentiate(expr: Value, name: str) -> Value:
    """The derivative of an expression in one of its variables, as another expression.

    > D(quote(a * x^3), "x")
    a * (3 * x^2)
    """
    if isinstance(expr, Vector) and expr.inherits("expression") and len(expr):
        expr = expr.element(0)
    return quoted(derivative(as_node(expr), name))


@builtin("deriv", "deriv3")
def deriv(
    context: Context,
    expr: Value,
    namevec: Strings,
    function_arg: Value | None = None,
    *,
    hessian: bool | None = None,
) -> Value:
    """Code, or a function, that gives an expression's value with its "gradient" attached.

    `function.arg` is TRUE, the names of the function's parameters, or a function to take them from.
    deriv3() also attaches the "hessian".

    > attr(deriv(~ x^3, "x", TRUE)(2), "gradient")[1]
    [1] 12
    """
    if isinstance(expr, Vector) and expr.inherits("expression") and len(expr):
        expr = expr.element(0)
    if not namevec:
        raise RxError("'namevec' must name the variables")
    node = Formula.from_value(expr).right if is_formula(expr) else as_node(expr)
    code = gradient_code(
        node, namevec, hessian=context.name == "deriv3" if hessian is None else hessian
    )
    if isinstance(function_arg, Closure):
        return Closure(
            Lambda(function_arg.definition.parameters, code), context.evaluator.workspace
        )
    given = text_items(function_arg or NULL)
    if given in ([], ["FALSE"]):
        return list_of([quoted(code)]).with_class("expression")
    parameters = tuple(Arg(name, EMPTY) for name in (namevec if given == ["TRUE"] else given))
    return Closure(Lambda(parameters, code), context.evaluator.workspace)
