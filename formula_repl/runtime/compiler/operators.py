"""Arithmetic, comparison and logic: in plain Python for bare numbers, unless R could differ."""

import math
import operator
from collections.abc import Callable

from formula_repl.errors import RxError
from formula_repl.runtime.compiler import plain_vectors
from formula_repl.runtime.compiler.calls import call_with_values, compile_call, place
from formula_repl.runtime.compiler.leaves import compile_operand, number_in
from formula_repl.runtime.evaluator import Evaluator
from formula_repl.syntax.nodes import Call, Name
from formula_repl.values.arithmetic import binary, logical_not, negate
from formula_repl.values.core import LARGEST_INTEGER, Vector
from formula_repl.values.environment import Code, Environment
from formula_repl.values.held import BARE_KINDS, Held, bare, boxed


def _power(base: float, exponent: float) -> float:
    return float(base) * base if exponent == 2 else math.pow(base, exponent)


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
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "&": lambda x, y: bool(x and y),
    "|": lambda x, y: bool(x or y),
}


def _operator(evaluator: Evaluator, node: Call) -> Code:
    if len(node.operands) == 2 and node.head != "!":
        return (_arithmetic if node.head in _ARITHMETIC else _test)(evaluator, node)
    if len(node.operands) == 1 and node.head in ("-", "!"):
        return _unary(evaluator, node)
    return compile_call(evaluator, node)


def _sides(evaluator: Evaluator, node: Call) -> tuple[str | None, Code, Held | None, Code]:
    """A local number on the left, or a constant on the right, is read without a call."""
    first, second = node.operands
    left, right = compile_operand(evaluator, first), compile_operand(evaluator, second)
    return first.name if type(first) is Name else None, left, number_in(second), right


def _arithmetic(evaluator: Evaluator, node: Call) -> Code:
    head, on_numbers, rebound = node.head, _ARITHMETIC[node.head], evaluator.rebound
    name, left, known, right = _sides(evaluator, node)

    def operate(env: Environment) -> Held:
        x: Held
        try:
            if rebound and head in rebound:
                return call_with_values(evaluator, node, env, ())
            if name is None or (
                type(x := env.variables.get(name)) is not float and type(x) is not int
            ):
                x = left(env)
            y = right(env) if known is None else known
            evaluator.visible = True
            if type(x) is not Vector and type(y) is not Vector:
                try:
                    result = on_numbers(x, y)
                    if type(result) is float or abs(result) <= LARGEST_INTEGER:
                        return result
                except (ArithmeticError, TypeError, ValueError):
                    pass
            elif (result := plain_vectors.calculated(head, x, y)) is not None:
                return result
            return _on_vectors(evaluator, node, env, x, y)
        except RxError as error:
            place(error, node)
            raise

    return operate


def _test(evaluator: Evaluator, node: Call) -> Code:
    head, on_numbers, rebound = node.head, _TESTS[node.head], evaluator.rebound
    name, left, known, right = _sides(evaluator, node)

    def test(env: Environment) -> Held:
        x: Held
        try:
            if rebound and head in rebound:
                return call_with_values(evaluator, node, env, ())
            if name is None or (
                type(x := env.variables.get(name)) is not float and type(x) is not int
            ):
                x = left(env)
            y = right(env) if known is None else known
            evaluator.visible = True
            if type(x) in BARE_KINDS and type(y) in BARE_KINDS:
                # NaN is unequal to itself. In R, a comparison with it is NA.
                if x == x and y == y:
                    return on_numbers(x, y)
            elif (result := plain_vectors.tested(head, x, y)) is not None:
                return result
            return _on_vectors(evaluator, node, env, x, y)
        except RxError as error:
            place(error, node)
            raise

    return test


def _on_vectors(evaluator: Evaluator, node: Call, env: Environment, x: Held, y: Held) -> Held:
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
