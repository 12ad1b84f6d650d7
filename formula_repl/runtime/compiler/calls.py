"""Calls of functions. Each place in the code remembers its way into the function it last called."""

from collections.abc import Callable, Sequence
from itertools import repeat

from formula_repl.errors import RxError
from formula_repl.runtime.builtins.quick_routes import QuickEntry
from formula_repl.runtime.compiler.leaves import compile_operand, compile_variable, number_in
from formula_repl.runtime.evaluator import Entry, Evaluator
from formula_repl.runtime.matching import DOTS
from formula_repl.syntax.nodes import EMPTY, Call, Name, Node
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
from formula_repl.values.held import Held, bare, boxed, is_object

# Calls a function from one place, with the arguments that are written there.
_Way = Callable[[Function, Environment], Held]
_UNLINKED = object()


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
    known: object = _UNLINKED
    way: _Way = _never_taken

    def call(env: Environment) -> Held:
        nonlocal known, way
        try:
            function: Held
            scope = env
            while (function := scope.variables.get(head)) is None and scope.parent is not None:
                scope = scope.parent
            if known is not (function.definition if type(function) is Closure else function):
                if type(function) is CompiledPromise:
                    function = function.held
                function = function if isinstance(function, Function) else find(env)
                identity = function.definition if type(function) is Closure else function
                if known is not identity:
                    way, known = _way_into(evaluator, function, node), identity
            return way(function, env)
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


def compile_optional(evaluator: Evaluator, node: Node) -> Code:
    """Its code gives None for a gap, or for an argument that was itself left out."""
    if node is EMPTY:
        return lambda _env: None
    code = compile_operand(evaluator, node)
    if not isinstance(node, Name):
        return code
    name = node.name

    def variable(env: Environment) -> Held:
        held = env.variables.get(name)
        if type(held) is int or type(held) is float:
            return held
        if isinstance(held, Promise) and held.held is None and not held.is_default:
            return None if held.is_empty else code(env)
        return code(env)

    return variable


def _never_taken(_function: Function, _env: Environment) -> Held:
    raise AssertionError


def _way_into(evaluator: Evaluator, function: Function, node: Call) -> _Way:
    entry = evaluator.entry(function, node.args)
    codes = [evaluator.compile(operand) for operand in node.operands]
    if entry.only_measures and isinstance(subject := node.operands[0], Name):
        codes[0] = compile_variable(evaluator, subject, borrows=True)
    lazy = _lazy_way(evaluator, entry, node, codes)
    if type(entry) is QuickEntry and entry.can_run_as_written(node.operands):
        return _quick_way(evaluator, entry, node, codes, lazy)
    return lazy


def _lazy_way(evaluator: Evaluator, entry: Entry, node: Call, codes: list[Code]) -> _Way:
    # Every call shares the promise of a number, which needs no environment.
    shared: list[Promise] = [
        CompiledPromise(operand, evaluator.library, never_run, number_in(operand))
        for operand in node.operands
    ]
    own = [(i, p.node, codes[i]) for i, p in enumerate(shared) if p.held is None]

    def with_any(function: Function, env: Environment) -> Held:
        promises = shared.copy()
        for position, operand, code in own:
            promises[position] = CompiledPromise(operand, env, code)
        return entry.run(evaluator, function, promises, node, env, None)

    def with_one(function: Function, env: Environment) -> Held:
        promise = CompiledPromise(node.operands[0], env, codes[0])
        return entry.run(evaluator, function, (promise,), node, env, None)

    return with_one if len(own) == len(shared) == 1 else with_any


def _quick_way(
    evaluator: Evaluator, entry: QuickEntry, node: Call, codes: list[Code], lazy: _Way
) -> _Way:
    """The arguments get promises only if the route declines."""
    route, generic, rebound = entry.route_in(evaluator), entry.generic, evaluator.rebound
    has_lazy_methods = entry.has_lazy_methods
    eager = [*codes[:1], *(compile_optional(evaluator, operand) for operand in node.operands[1:])]

    def declined(function: Function, env: Environment, helds: Sequence[Held]) -> Held:
        promises = list(map(CompiledPromise, node.operands, repeat(env), codes, helds))
        return entry.behind.run(evaluator, function, promises, node, env, None)

    def with_one(function: Function, env: Environment) -> Held:
        if rebound and generic in rebound:
            return lazy(function, env)
        if (result := route(held := eager[0](env))) is None:
            return declined(function, env, (held,))
        evaluator.visible = True
        return result

    def with_two(function: Function, env: Environment) -> Held:
        if rebound and generic in rebound:
            return lazy(function, env)
        x = eager[0](env)
        y = None if has_lazy_methods and is_object(x) else eager[1](env)
        if y is None or (result := route(x, y)) is None:
            return declined(function, env, (x, y))
        evaluator.visible = True
        return result

    def with_any(function: Function, env: Environment) -> Held:
        if rebound and generic in rebound:
            return lazy(function, env)
        helds: list[Held] = []
        for code in eager:
            is_for_method = has_lazy_methods and helds and is_object(helds[0])
            if is_for_method or (held := code(env)) is None:
                return declined(function, env, helds + [None] * len(codes))
            helds.append(held)
        if (result := route(*helds)) is None:
            return declined(function, env, helds)
        evaluator.visible = True
        return result

    return {1: with_one, 2: with_two}.get(len(codes), with_any)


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
