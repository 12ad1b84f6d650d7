"""Arithmetic, comparison and logic: in plain Python for bare numbers, unless R could differ."""

import operator
from collections.abc import Callable

import numpy as np

from formula_repl.errors import RxError
from formula_repl.runtime.compiler.calls import call_with_values, compile_call, place
from formula_repl.runtime.evaluator import Evaluator
from formula_repl.syntax.nodes import Call, Constant, Name
from formula_repl.values.arithmetic import ARITHMETIC, COMPARISONS, binary, logical_not, negate
from formula_repl.values.core import LARGEST_INTEGER, Scalar, Vector
from formula_repl.values.environment import Code, Environment
from formula_repl.values.held import BARE_KINDS, Held, bare, boxed, plain_numbers


def _power(base: float, exponent: float) -> float:
    # Python's own power can differ from numpy's in the last bit.
    return float(base) * base if exponent == 2 else float(np.power(float(base), float(exponent)))


_ON_NUMBERS: dict[str, Callable[[Held, Held], Held]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": _power,
    "%%": operator.mod,
    "%/%": operator.floordiv,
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
    if len(node.operands) == 2 and node.head in _ON_NUMBERS:
        return _binary(evaluator, node)
    if len(node.operands) == 1 and node.head in ("-", "!"):
        return _unary(evaluator, node)
    return compile_call(evaluator, node)


def _binary(evaluator: Evaluator, node: Call) -> Code:
    head, on_numbers, rebound = node.head, _ON_NUMBERS[node.head], evaluator.rebound
    first, second = node.operands
    left, right = evaluator.compile(first), evaluator.compile(second)
    # A local number on the left, or a constant on the right, is read without a call.
    name = first.name if type(first) is Name else None
    known = second.value if type(second) is Constant and type(second.value) in BARE_KINDS else None

    def operate(env: Environment) -> Held:
        try:
            if rebound and head in rebound:
                return call_with_values(evaluator, node, env, ())
            x: Held = None if name is None else env.variables.get(name)
            # Two tests of identity take half the time of one look into `BARE_KINDS`.
            if not (is_number := type(x) is float or type(x) is int):
                x = left(env)
                is_number = type(x) is float or type(x) in BARE_KINDS
            y = right(env) if known is None else known
            evaluator.visible = True
            if is_number and (type(y) is float or type(y) in BARE_KINDS):
                try:
                    result = on_numbers(x, y)
                except ArithmeticError:
                    result = None
                # NaN is unequal to itself. In R, a comparison with it is NA.
                if type(result) is float:
                    if result == result:
                        return result
                elif type(result) is bool:
                    if x == x and y == y:
                        return result
                elif result is not None and -LARGEST_INTEGER <= result <= LARGEST_INTEGER:
                    return result
            return _on_vectors(evaluator, node, env, x, y)
        except RxError as error:
            place(error, node)
            raise

    return operate


def _on_vectors(evaluator: Evaluator, node: Call, env: Environment, x: Held, y: Held) -> Held:
    if (result := _on_plain_values(node.head, x, y)) is not None:
        return result
    left, right = boxed(x), boxed(y)
    if "class" in left.attrs or "class" in right.attrs:
        return call_with_values(evaluator, node, env, (x, y))
    evaluator.conditions.call = node
    return bare(binary(node.head, left, right))


def _on_plain_values(operator: str, x: Held, y: Held) -> Held | None:
    """Two strings, or complete vectors that need no recycling and whose attributes cannot clash."""
    if type(x) is Scalar and type(y) is Scalar and x.kind == y.kind == "character":
        return _ON_NUMBERS[operator](x.item, y.item) if operator in ("==", "!=") else None
    if (left := plain_numbers(x)) is None or (right := plain_numbers(y)) is None:
        return None
    if left is x:
        if right is y:
            return None
        attrs, has_doubles = y.attrs, type(x) is float or y.kind == "double"
    elif right is y:
        attrs, has_doubles = x.attrs, type(y) is float or x.kind == "double"
    elif len(left) == len(right) and (not y.attrs or not x.attrs or _are_alike(x, y)):
        attrs, has_doubles = x.attrs or y.attrs, "double" in (x.kind, y.kind)
    else:
        return None
    if operator in ARITHMETIC and has_doubles:
        return bare(Vector("double", ARITHMETIC[operator](left, right), None, attrs))
    if operator not in COMPARISONS or attrs or _has_nan(left) or _has_nan(right):
        return None
    return bare(Vector("logical", COMPARISONS[operator](left, right)))


def _are_alike(x: Vector, y: Vector) -> bool:
    """Are both matrices of one shape, or both named, with nothing else to be merged?"""
    layout = x.attrs.keys()
    if layout != y.attrs.keys():
        return False
    return layout == {"names"} or (layout <= {"dim", "dimnames"} and x.dim == y.dim)


def _has_nan(numbers: Held) -> bool:
    if type(numbers) in BARE_KINDS:
        return bool(numbers != numbers)
    return bool(np.count_nonzero(np.isnan(numbers)))


def _unary(evaluator: Evaluator, node: Call) -> Code:
    head, operand, rebound = node.head, evaluator.compile(node.operands[0]), evaluator.rebound
    on_number, on_vector = (operator.neg, negate) if head == "-" else (operator.not_, logical_not)

    def operate(env: Environment) -> Held:
        try:
            if rebound and head in rebound:
                return call_with_values(evaluator, node, env, ())
            x = operand(env)
            evaluator.visible = True
            if type(x) in BARE_KINDS and x == x:
                return on_number(x)
            if "class" in boxed(x).attrs:
                return call_with_values(evaluator, node, env, (x,))
            return bare(on_vector(boxed(x)))
        except RxError as error:
            place(error, node)
            raise

    return operate


RULES = dict.fromkeys((*_ON_NUMBERS, "!"), _operator)
