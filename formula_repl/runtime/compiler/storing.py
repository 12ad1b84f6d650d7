"""`<-`, `=` and `<<-`, to a name or to a part of what a name holds."""

from collections.abc import Callable
from functools import partial

from formula_repl.errors import RxError
from formula_repl.runtime.assignment import Layer, name_in, replaced
from formula_repl.runtime.compiler import control
from formula_repl.runtime.compiler.calls import compile_arguments, place
from formula_repl.runtime.compiler.cells import Subscripts, matrix_cell, position_of
from formula_repl.runtime.compiler.in_place import Step, assign_in_place, overwrite
from formula_repl.runtime.compiler.indexing import compile_counter, compile_subscripts, is_indexing
from formula_repl.runtime.evaluator import Evaluator
from formula_repl.syntax.nodes import Call, Name, Node
from formula_repl.values.core import Vector
from formula_repl.values.environment import (
    Argument,
    Code,
    CompiledPromise,
    Environment,
    Function,
    Promise,
    never_run,
    notice_bindings,
)
from formula_repl.values.held import Held, bare

# Gives the environment that an assignment changes. None stands for the one that it runs in.
_Home = Callable[[Environment], Environment] | None


def _assignment(evaluator: Evaluator, node: Call, _ending: str) -> Code:
    target, calls = node.operands[0], list[Call]()
    while isinstance(target, Call) and target.args:
        calls.insert(0, target)
        target = target.args[0].value
    if not (name := name_in(target)):
        hint = "To compare two values, write ==." if node.head == "=" else ""
        return control.failing(node, "only a variable can be assigned to", target, hint)
    notice_bindings((name,))
    home = _enclosing_home(evaluator, name) if node.head == "<<-" else None
    if not calls:
        return _to_name(evaluator, node, name, home)
    rule = _to_elements if all(map(is_indexing, calls)) else _through_functions
    return rule(evaluator, node, Name(name, target.span), calls, home)


def _to_name(evaluator: Evaluator, node: Call, name: str, home: _Home) -> Code:
    source = evaluator.compile(node.operands[1])
    is_reserved = name in control.RULES or name in RULES

    def assign(env: Environment) -> Held:
        held = source(env)
        if is_reserved and isinstance(held, Function):
            control.failing(node, f"'{name}' is part of the syntax, and cannot be redefined")(env)
        (env if home is None else home(env)).variables[name] = held
        evaluator.visible = False
        return held

    return assign


def _to_elements(
    evaluator: Evaluator, node: Call, variable: Name, calls: list[Call], home: _Home
) -> Code:
    """`x[i] <- v`, `d$y[i] <- v` and the like, which may be done in place."""
    name, source, rebound = variable.name, evaluator.compile(node.operands[1]), evaluator.rebound
    *path, (operator, last_subscripts) = [(c.head, compile_subscripts(evaluator, c)) for c in calls]
    functions = {function for call in calls for function in (call.head, f"{call.head}<-")}
    by_functions = partial(_through_functions, evaluator, node, variable, calls, home)

    def store(env: Environment, scope: Environment, steps: list[Step], held: Held) -> None:
        evaluator.conditions.call = node
        if not assign_in_place(scope, name, steps, held, env):
            pairs = zip(calls, steps, strict=True)
            layers = [_layer(evaluator, call, subscripts, env) for call, (_, subscripts) in pairs]
            _replace(evaluator, variable, scope, layers, _known(node.operands[1], env, held))

    def assign(env: Environment) -> Held:
        try:
            if rebound and not rebound.isdisjoint(functions):
                return by_functions()(env)
            held = source(env)
            steps, last = _steps(path, env) if path else (), last_subscripts(env)
            scope = env if home is None else home(env)
            if steps or not overwrite(scope.variables.get(name), scope, operator, last, held):
                store(env, scope, [*steps, (operator, last)], held)
            evaluator.visible = False
            return held
        except RxError as error:
            place(error, node)
            raise

    given = calls[0].operands[1:]
    if path or home or operator == "$" or len(given) > 2:
        return assign
    counter, subscript = compile_counter(evaluator, given[0])
    last_counter, last_subscript = compile_counter(evaluator, given[-1])

    def assign_element(env: Environment) -> Held:
        """The same for `x[i] <- v`, with no further call where a loop fills a vector of doubles."""
        position: Held
        try:
            if rebound and not rebound.isdisjoint(functions):
                return assign(env)
            held = source(env)
            i = position = env.variables.get(counter)
            if type(i) is not int:
                i = subscript(env)
                position = i if type(i) is int else position_of(i)
            x = env.variables.get(name)
            if (
                type(held) is float and type(x) is Vector and x.owner is env
                and x.kind == "double" and x.na is None and 0 < position <= len(x.data)
            ):  # fmt: skip
                x.data[position - 1] = held
            elif not overwrite(x, env, operator, (i,), held):
                store(env, env, [(operator, (i,))], held)
            evaluator.visible = False
            return held
        except RxError as error:
            place(error, node)
            raise

    def assign_cell(env: Environment) -> Held:
        """The same for `x[i, j] <- v`."""
        try:
            if rebound and not rebound.isdisjoint(functions):
                return assign(env)
            held, variables = source(env), env.variables
            if type(i := variables.get(counter)) is not int:
                i = subscript(env)
            if type(j := variables.get(last_counter)) is not int:
                j = last_subscript(env)
            x = variables.get(name)
            if (
                type(held) is float and type(x) is Vector and x.owner is env and x.kind == "double"
                and x.na is None and (position := matrix_cell(x, i, j)) is not None
            ):  # fmt: skip
                x.data[position] = held
            elif not overwrite(x, env, operator, (i, j), held):
                store(env, env, [(operator, (i, j))], held)
            evaluator.visible = False
            return held
        except RxError as error:
            place(error, node)
            raise

    return assign_element if len(given) == 1 else assign_cell


def _steps(
    path: list[tuple[str, Callable[[Environment], Subscripts]]], env: Environment
) -> list[Step]:
    return [(operator, subscripts(env)) for operator, subscripts in path]


def _through_functions(
    evaluator: Evaluator, node: Call, variable: Name, calls: list[Call], home: _Home
) -> Code:
    source = evaluator.compile(node.operands[1])
    parts = [(call, compile_arguments(evaluator, call.args[1:])) for call in calls]

    def assign(env: Environment) -> Held:
        try:
            held = source(env)
            layers = [(call, arguments(env)) for call, arguments in parts]
            scope = env if home is None else home(env)
            _replace(evaluator, variable, scope, layers, _known(node.operands[1], env, held))
            evaluator.visible = False
            return held
        except RxError as error:
            place(error, node)
            raise

    return assign


def _replace(
    evaluator: Evaluator, variable: Name, scope: Environment, layers: list[Layer], new: Promise
) -> None:
    whole = scope.find(variable.name) or evaluator.evaluate(variable, scope)
    scope.variables[variable.name] = bare(replaced(evaluator, whole, layers, new))


def _layer(evaluator: Evaluator, call: Call, subscripts: Subscripts, env: Environment) -> Layer:
    promises = (
        Promise(operand, env, evaluator.evaluate) if held is None else _known(operand, env, held)
        for operand, held in zip(call.operands[1:], subscripts, strict=True)
    )
    return call, [Argument(None, promise) for promise in promises]


def _known(node: Node, env: Environment, held: Held) -> Promise:
    return CompiledPromise(node, env, never_run, held)


def _enclosing_home(evaluator: Evaluator, name: str) -> _Home:
    def home(env: Environment) -> Environment:
        scope = env.parent
        while scope is not None and scope is not evaluator.library:
            if name in scope.variables:
                return scope
            scope = scope.parent
        return evaluator.workspace

    return home


RULES = dict.fromkeys(("<-", "=", "<<-"), control.taking(_assignment, 2))
