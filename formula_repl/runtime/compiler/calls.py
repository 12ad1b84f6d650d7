"""Calls of functions. Each place in the code remembers its way into the function it last called."""

from collections.abc import Callable, Sequence

from formula_repl.errors import RxError
from formula_repl.runtime.compiler.leaves import compile_variable
from formula_repl.runtime.evaluator import Entry, Evaluator, QuickRoute
from formula_repl.runtime.matching import DOTS
from formula_repl.syntax.nodes import Call, Name, Node
from formula_repl.values.coerce import describe
from formula_repl.values.environment import (
    Argument,
    Closure,
    Code,
    CompiledPromise,
    Environment,
    Function,
    Promise,
    never_run,
)
from formula_repl.values.held import Held, bare, boxed

_UNLINKED = object(), Entry(()), None, list[tuple[Node, Code]]()


def place(error: RxError, node: Call) -> None:
    """An error belongs to the innermost call that it passes through."""
    error.span = error.span or node.span
    error.call = error.call or node


def is_dots(node: Node) -> bool:
    return type(node) is Name and node.name == DOTS


def has_only_operands(node: Call) -> bool:
    return bool(node.args) and not any(name or is_dots(value) for name, value in node.args)


def compile_call(evaluator: Evaluator, node: Call) -> Code:
    if any(map(is_dots, node.operands)):
        return _call_with_dots(evaluator, node)
    head, find = node.head, _finder(evaluator, node)
    # A closure is known by its definition, and a builtin by itself.
    linked: tuple[object, Entry, QuickRoute | None, list[tuple[Node, Code]]] = _UNLINKED

    def call(env: Environment) -> Held:
        nonlocal linked
        try:
            function: Held
            scope = env
            while (function := scope.variables.get(head)) is None and scope.parent is not None:
                scope = scope.parent
            known, entry, quick, operands = linked
            if known is not (function.definition if type(function) is Closure else function):
                function = function if isinstance(function, Function) else find(env)
                identity = function.definition if type(function) is Closure else function
                if known is not identity:
                    _, entry, quick, operands = linked = identity, *_link(evaluator, function, node)
            promises = []
            if quick is None:
                for operand, code in operands:
                    promises.append(CompiledPromise(operand, env, code))
                return entry.run(evaluator, function, promises, node, env, None)
            helds = []
            for _, code in operands:
                helds.append(code(env))
            if (result := quick(*helds)) is not None:
                evaluator.visible = True
                return result
            for (operand, code), held in zip(operands, helds, strict=True):
                promises.append(CompiledPromise(operand, env, code, held))
            return entry.run(evaluator, function, promises, node, env, None)
        except RxError as error:
            place(error, node)
            raise

    return call


def compile_arguments(
    evaluator: Evaluator, args: Sequence[tuple[str | None, Node]]
) -> Callable[[Environment], list[Argument]]:
    """Code that makes promises for some arguments, with any `...` spread out."""
    parts = [
        (name, node, None if is_dots(node) else evaluator.compile(node)) for name, node in args
    ]

    def arguments(env: Environment) -> list[Argument]:
        made = []
        for name, node, code in parts:
            if code is None:
                made += evaluator.dots(env).arguments
            else:
                made.append(Argument(name, CompiledPromise(node, env, code)))
        return made

    return arguments


def call_with_values(
    evaluator: Evaluator, node: Call, env: Environment, helds: Sequence[Held | None]
) -> Held:
    """Call an operator as a function, when its first operands have been evaluated already.

    None stands for one that has not.
    """
    promises: list[Promise] = []
    for position, operand in enumerate(node.operands):
        if position < len(helds) and helds[position] is not None:
            promises.append(CompiledPromise(operand, env, never_run, helds[position]))
        else:
            promises.append(Promise(operand, env, evaluator.evaluate))
    function = evaluator.function_named(node.head, env)
    return evaluator.entry(function, node.args).run(evaluator, function, promises, node, env, None)


def _link(
    evaluator: Evaluator, function: Function, node: Call
) -> tuple[Entry, QuickRoute | None, list[tuple[Node, Code]]]:
    entry = evaluator.entry(function, node.args)
    operands = [(operand, evaluator.compile(operand)) for operand in node.operands]
    if entry.only_measures and isinstance(subject := node.operands[0], Name):
        operands[0] = subject, compile_variable(evaluator, subject, borrows=True)
    return entry, entry.quick_route(evaluator), operands


def _call_with_dots(evaluator: Evaluator, node: Call) -> Code:
    find, arguments = _finder(evaluator, node), compile_arguments(evaluator, node.args)

    def call(env: Environment) -> Held:
        try:
            return bare(evaluator.apply(find(env), arguments(env), node, env))
        except RxError as error:
            place(error, node)
            raise

    return call


def _finder(evaluator: Evaluator, node: Call) -> Callable[[Environment], Function]:
    if node.head:
        return lambda env: evaluator.function_named(node.head, env, node.function)
    code = evaluator.compile(node.function)

    def computed(env: Environment) -> Function:
        if not isinstance(found := boxed(code(env)), Function):
            raise RxError("attempt to apply non-function", hint=f"It is {describe(found)}.")
        return found

    return computed
