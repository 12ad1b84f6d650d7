"""Symbolic differentiation. Terms are ordered and simplified as R leaves them."""

from collections.abc import Callable

from formula_repl.errors import RxError
from formula_repl.syntax.nodes import Call, Constant, Name, Node, call, head_of


def derivative(node: Node, variable: str) -> Node:
    if isinstance(node, Constant | Name):
        return Constant(float(isinstance(node, Name) and node.name == variable))
    if not isinstance(node, Call):
        raise RxError("expression must not be a function or a vector")
    slopes = [derivative(operand, variable) for operand in node.operands]
    if len(slopes) == 1 and node.head in _UNARY:
        return _UNARY[node.head](node.operands[0], *slopes)
    if len(slopes) == 2 and node.head in _BINARY:
        return _BINARY[node.head](*node.operands, *slopes)
    hint = "A function is differentiated only with one argument." if node.head in _UNARY else ""
    raise RxError(f"Function '{node.head}' is not in the derivatives table", hint=hint)


def _number(node: Node) -> float | None:
    if isinstance(node, Constant) and isinstance(node.value, int | float):
        return float(node.value)
    return None


def _negated(node: Node) -> Node | None:
    """The x of -x."""
    is_negation = isinstance(node, Call) and node.head == "-" and len(node.args) == 1
    return node.operands[0] if isinstance(node, Call) and is_negation else None


def _negative(a: Node) -> Node:
    return a if _number(a) == 0 else _negated(a) or call("-", a)


def _plus(a: Node, b: Node) -> Node:
    if 0 in (_number(a), _number(b)):
        return b if _number(a) == 0 else a
    if size := _negated(a):
        return _minus(b, size)
    return _minus(a, size) if (size := _negated(b)) else call("+", a, b)


def _minus(a: Node, b: Node) -> Node:
    if 0 in (_number(a), _number(b)):
        return a if _number(b) == 0 else _negative(b)
    if size := _negated(a):
        return _negative(_plus(size, b))
    if size := _negated(b):
        return call("+", a, size)
    return call("-", call("(", a) if head_of(a) == "-" else a, b)


def _times(a: Node, b: Node) -> Node:
    if _number(a) == 0 or _number(b) == 1:
        return a
    if _number(b) == 0 or _number(a) == 1:
        return b
    return _sign_outside(_times, a, b) or call("*", a, b)


def _over(a: Node, b: Node) -> Node:
    if _number(a) == 0 or _number(b) == 1:
        return a
    return _sign_outside(_over, a, b) or call("/", a, b)


def _sign_outside(operation: Callable[[Node, Node], Node], a: Node, b: Node) -> Node | None:
    if size := _negated(a):
        return _negative(operation(size, b))
    return _negative(operation(a, size)) if (size := _negated(b)) else None


def _power(a: Node, b: Node) -> Node:
    if _number(b) == 0:
        return _ONE
    return a if _number(b) == 1 or _number(a) == 0 else call("^", a, b)


def _power_rule(u: Node, v: Node, du: Node, dv: Node) -> Node:
    if (exponent := _number(v)) is not None:
        return _times(v, _times(du, _power(u, Constant(exponent - 1))))
    through_base = _times(_power(u, _minus(v, _ONE)), _times(v, du))
    return _plus(through_base, _times(_power(u, v), _times(call("log", u), dv)))


def _chained(outer: str) -> Callable[[Node, Node], Node]:
    return lambda u, du: _times(call(outer, u), du)


_ZERO, _HALF, _ONE, _TWO = (Constant(number) for number in (0.0, 0.5, 1.0, 2.0))
# Each rule takes the operands, then their derivatives.
_BINARY: dict[str, Callable[..., Node]] = {
    "+": lambda _u, _v, du, dv: _plus(du, dv),
    "-": lambda _u, _v, du, dv: _minus(du, dv),
    "*": lambda u, v, du, dv: _plus(_times(du, v), _times(u, dv)),
    "/": lambda u, v, du, dv: _minus(_over(du, v), _over(_times(u, dv), _power(v, _TWO))),
    "^": _power_rule,
}
_UNARY: dict[str, Callable[..., Node]] = {
    "(": lambda _u, du: du,
    "+": lambda _u, du: du,
    "-": lambda _u, du: _negative(du),
    "exp": _chained("exp"),
    "sin": _chained("cos"),
    "sinh": _chained("cosh"),
    "cosh": _chained("sinh"),
    "pnorm": _chained("dnorm"),
    "cos": lambda u, du: _negative(_times(call("sin", u), du)),
    "tan": lambda u, du: _over(du, _power(call("cos", u), _TWO)),
    "atan": lambda u, du: _over(du, _plus(_ONE, _power(u, _TWO))),
    "log": lambda u, du: _over(du, u),
    "sqrt": lambda u, du: _power_rule(u, _HALF, du, _ZERO),
    "dnorm": lambda u, du: _negative(_times(u, _times(call("dnorm", u), du))),
    "log1p": lambda u, du: _over(du, _plus(_ONE, u)),
    "log2": lambda u, du: _over(du, _times(u, call("log", _TWO))),
    "log10": lambda u, du: _over(du, _times(u, call("log", Constant(10.0)))),
    "expm1": _chained("exp"),
    "tanh": lambda u, du: _over(du, _power(call("cosh", u), _TWO)),
    "asin": lambda u, du: _over(du, call("sqrt", _minus(_ONE, _power(u, _TWO)))),
    "acos": lambda u, du: _negative(_over(du, call("sqrt", _minus(_ONE, _power(u, _TWO))))),
    "gamma": lambda u, du: _times(du, _times(call("gamma", u), call("digamma", u))),
    "lgamma": lambda u, du: _times(du, call("digamma", u)),
    "digamma": lambda u, du: _times(du, call("trigamma", u)),
}
