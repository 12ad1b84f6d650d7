"""Constants, variables and function definitions."""

from formula_repl.errors import ObjectNotFoundError, RxError
from formula_repl.runtime.evaluator import Evaluator
from formula_repl.runtime.hints import variable_hint
from formula_repl.syntax.nodes import EMPTY, Call, Constant, Lambda, Name, Node
from formula_repl.values.core import Value, Vector
from formula_repl.values.environment import Closure, Code, CompiledPromise, Environment, Promise
from formula_repl.values.held import BARE_KINDS, Held, bare


def compile_constant(evaluator: Evaluator, value: Value) -> Code:
    held = bare(value)

    def constant(_env: Environment) -> Held:
        evaluator.visible = True
        return held

    return constant


def compile_function(evaluator: Evaluator, definition: Lambda) -> Code:
    def function(env: Environment) -> Held:
        evaluator.visible = True
        return Closure(definition, env)

    return function


def compile_variable(evaluator: Evaluator, node: Name, *, borrows: bool = False) -> Code:
    """What is borrowed may be looked at but not kept, and so it stays writable in place."""
    name = node.name
    if name.startswith("..") and name[2:].isdecimal():
        return _numbered_dot(evaluator, node, int(name[2:]))

    def variable(env: Environment) -> Held:
        scope = env
        while (held := scope.variables.get(name)) is None and scope.parent is not None:
            scope = scope.parent
        evaluator.visible = True
        if type(held) is float or type(held) is int:
            return held
        if type(held) is Vector:
            if not borrows:
                held.owner = None
            return held
        if type(held) is not CompiledPromise:
            if held is None and (held := scope.binding(name)) is None:
                raise _unbound(node, env)
            if not isinstance(held, Promise):
                return held if type(held) is bool else bare(held)
        if (known := held.held) is None:
            # As in R, an argument that is run here is as visible as its code leaves it.
            known = held.held = held.code(held.env)
        return known

    return variable


def compile_operand(evaluator: Evaluator, node: Node) -> Code:
    """Code whose visibility does not matter, so that brackets around it cost nothing."""
    while isinstance(node, Call) and node.head == "(" and len(node.operands) == 1:
        node = node.operands[0]
    return evaluator.compile(node)


def number_in(node: Node) -> Held | None:
    """The bare number that a constant stands for, which can be had without running its code."""
    return node.value if type(node) is Constant and type(node.value) in BARE_KINDS else None


def _numbered_dot(evaluator: Evaluator, node: Name, place: int) -> Code:
    def dot(env: Environment) -> Held:
        if not 1 <= place <= len(arguments := evaluator.dots(env).arguments):
            raise RxError(f"the ... list has no element {place}", node.span)
        evaluator.visible = True
        promise = arguments[place - 1].promise
        return bare(promise.force()) if promise.held is None else promise.held

    return dot


def _unbound(node: Name, env: Environment) -> RxError:
    if node is EMPTY:
        return RxError("an argument is empty", hint="Is there a comma too many?")
    return ObjectNotFoundError(node.name, node.span, hint=variable_hint(node.name, env))
