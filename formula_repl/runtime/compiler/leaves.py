"""Constants, variables and function definitions."""

from formula_repl.errors import ObjectNotFoundError, RxError
from formula_repl.runtime.evaluator import Evaluator
from formula_repl.runtime.hints import variable_hint
from formula_repl.syntax.nodes import EMPTY, Lambda, Name
from formula_repl.values.core import Value, Vector
from formula_repl.values.environment import Closure, Code, Environment, Promise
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

    def variable(env: Environment) -> Held:
        held = env.variables.get(name)
        if held is None and (held := env.held(name)) is None:
            held = _unbound(evaluator, node, env)
        if type(held) is Vector:
            if not borrows and held.owner is not None:
                held.owner = None
        elif type(held) not in BARE_KINDS:
            if not isinstance(held, Promise):
                held = bare(held)
            elif held.held is not None:
                held = held.held
            else:
                # As in R, an argument that is run here is as visible as its code leaves it.
                evaluator.visible = True
                result = held.held = held.code(held.env)
                return result
        evaluator.visible = True
        return held

    return variable


def _unbound(evaluator: Evaluator, node: Name, env: Environment) -> Held:
    name = node.name
    if node is EMPTY:
        raise RxError("an argument is empty", hint="Is there a comma too many?")
    if name.startswith("..") and name[2:].isdecimal():
        arguments, place = evaluator.dots(env).arguments, int(name[2:])
        if not 1 <= place <= len(arguments):
            raise RxError(f"the ... list has no element {place}", node.span)
        return arguments[place - 1].promise
    raise ObjectNotFoundError(name, node.span, hint=variable_hint(name, env))
