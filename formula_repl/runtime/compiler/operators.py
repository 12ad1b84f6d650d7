"""Arithmetic, comparison and logic: in plain Python for bare numbers, unless R could differ."""

import math
import operator
from collections.abc import Callable

from formula_repl.errors import RxError
from formula_repl.runtime.compiler import plain_vectors
from formula_repl.runtime.compiler.calls import call_with_values, compile_call, place
from formula_repl.runtime.compiler.leaves import compile_operand, number_in
from formula_repl.runtime.evaluator import Evaluator, QuickRoute
from formula_repl.syntax.nodes import Call, Name, Node
from formula_repl.values.arithmetic import binary, logical_not, negate
from formula_repl.values.core import LARGEST_INTEGER, Vector
from formula_repl.values.environment import Code, CompiledPromise, Environment
from formula_repl.values.held import BARE_KINDS, Held, bare, boxed


def _power(base: float, exponent: float) -> float:
    if exponent == 2:
        return float(base) * base
    return math.nan if base < 0 and exponent % 1 else math.pow(base, exponent)


def _quotient(x: float, y: float) -> float:
    return x / y if math.isinf(x) else x // y


# Each raises an error for what it cannot answer, as for any `Value`.
_ARITHMETIC: dict[str, Callable[[Held, Held], Held]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": _power,
    "%%": operator.mod,
    "%/%": _quotient,
}
_TESTS: dict[str, Callable[[Held, Held], bool]] = {
    **plain_vectors.COMPARISONS_OF_ONE,
    "&": lambda x, y: bool(x and y),
    "|": lambda x, y: bool(x or y),
}


def quick_operator(head: str) -> QuickRoute:
    """The route of an arithmetic operator that is called as a function, as by `Reduce`."""
    on_numbers = _ARITHMETIC[head]

    def route(x: Held, y: Held, /) -> Held | None:
        if type(x) not in BARE_KINDS or type(y) not in BARE_KINDS:
            return plain_vectors.calculated(head, x, y)
        try:
            result = on_numbers(x, y)
        except (ArithmeticError, ValueError):
            return None
        return result if type(result) is float or abs(result) <= LARGEST_INTEGER else None

    return route


def _operator(evaluator: Evaluator, node: Call) -> Code:
    head, operands = node.head, node.operands
    if len(operands) == 1 and head in ("-", "!"):
        return _unary(evaluator, node)
    if len(operands) != 2 or head == "!":
        return compile_call(evaluator, node)
    if _is_total(head, constant := number_in(operands[1])):
        return _with_constant(evaluator, node, constant)
    return (_arithmetic if head in _ARITHMETIC else _test)(evaluator, node)


def _side(evaluator: Evaluator, operand: Node) -> tuple[str | None, Code]:
    """An operand's name, under which a local number is found without a call, and its code."""
    return operand.name if type(operand) is Name else None, compile_operand(evaluator, operand)


def _is_total(head: str, constant: Held | None) -> bool:
    """With this on its right, does the operator give R's answer for every number but NaN?"""
    if type(constant) is not float or not math.isfinite(constant):
        return False
    if head in ("/", "%%", "%/%"):
        return constant != 0
    return head != "^" or constant == 2


def _with_constant(evaluator: Evaluator, node: Call, constant: Held) -> Code:
    head, rebound, (name, left) = node.head, evaluator.rebound, _side(evaluator, node.operands[0])
    on_numbers = _ARITHMETIC.get(head) or _TESTS[head]

    def operate(env: Environment) -> Held:
        x: Held
        try:
            if rebound and head in rebound:
                return call_with_values(evaluator, node, env, ())
            if name is None:
                x = left(env)
            elif type(x := env.variables.get(name)) is int:
                evaluator.visible = True
                return on_numbers(x, constant)
            elif type(x) is not float:
                x = x.held if type(x) is CompiledPromise and x.held is not None else left(env)
            evaluator.visible = True
            if (type(x) is float and x == x) or type(x) is int:
                return on_numbers(x, constant)
            return _on_values(evaluator, node, env, x, constant)
        except RxError as error:
            place(error, node)
            raise

    return operate


def _arithmetic(evaluator: Evaluator, node: Call) -> Code:
    head, on_numbers, rebound = node.head, _ARITHMETIC[node.head], evaluator.rebound
    (name, left), (other_name, right) = (_side(evaluator, operand) for operand in node.operands)
    constant = number_in(node.operands[0])

    def operate(env: Environment) -> Held:
        x: Held
        y: Held
        try:
            if rebound and head in rebound:
                return call_with_values(evaluator, node, env, ())
            if name is None:
                x = constant or left(env)
            elif type(x := env.variables.get(name)) is not float and type(x) is not int:
                x = left(env)
            if other_name is None or type(y := env.variables.get(other_name)) not in BARE_KINDS:
                y = right(env)
            evaluator.visible = True
            if type(x) is not Vector and type(y) is not Vector:
                try:
                    result = on_numbers(x, y)
                    if type(result) is float or abs(result) <= LARGEST_INTEGER:
                        return result
                except (ArithmeticError, TypeError, ValueError):
                    pass
            return _on_values(evaluator, node, env, x, y)
        except RxError as error:
            place(error, node)
            raise

    return operate


def _test(evaluator: Evaluator, node: Call) -> Code:
    head, on_numbers, rebound = node.head, _TESTS[node.head], evaluator.rebound
    (name, left), (other_name, right) = (_side(evaluator, operand) for operand in node.operands)

    def test(env: Environment) -> Held:
        x: Held
        y: Held
        try:
            if rebound and head in rebound:
                return call_with_values(evaluator, node, env, ())
            if name is None or type(x := env.variables.get(name)) not in BARE_KINDS:
                x = left(env)
            if other_name is None or type(y := env.variables.get(other_name)) not in BARE_KINDS:
                y = right(env)
            evaluator.visible = True
            # NaN is unequal to itself. In R, a comparison with it is NA.
            if type(x) in BARE_KINDS and type(y) in BARE_KINDS and x == x and y == y:
                return on_numbers(x, y)
            return _on_values(evaluator, node, env, x, y)
        except RxError as error:
            place(error, node)
            raise

    return test


def _on_values(evaluator: Evaluator, node: Call, env: Environment, x: Held, y: Held) -> Held:
    route = plain_vectors.calculated if node.head in _ARITHMETIC else plain_vectors.tested
    if (result := route(node.head, x, y)) is not None:
        return result
    left, right = boxed(x), boxed(y)
    if "class" in left.attrs or "class" in right.attrs:
        return call_with_values(evaluator, node, env, (x, y))
    evaluator.conditions.call = node
    return bare(binary(node.head, left, right))


def _unary(evaluator: Evaluator, node: Call) -> Code:
    head, rebound = node.head, evaluator.rebound
    operand = compile_operand(evaluator, node.operands[0])
    on_number, on_vector = (operator.neg, negate) if head == "-" else (operator.not_, logical_not)

    def operate(env: Environment) -> Held:
        try:
            if rebound and head in rebound:
                return call_with_values(evaluator, node, env, ())
            x = operand(env)
            evaluator.visible = True
            if type(x) in BARE_KINDS and x == x:
                return on_number(x)
            if "class" in (value := boxed(x)).attrs:
                return call_with_values(evaluator, node, env, (x,))
            return bare(on_vector(value))
        except RxError as error:
            place(error, node)
            raise

    return operate


RULES = dict.fromkeys((*_ARITHMETIC, *_TESTS, "!"), _operator)
