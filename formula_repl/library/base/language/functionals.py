"""Functions that fold, filter, make or inspect other functions."""

from dataclasses import dataclass

import numpy as np

from formula_repl.errors import RxError, listing
from formula_repl.library.base.vectors.apply import mapply, simplified, walked
from formula_repl.runtime.builtins.converters import Dot, Dots, Strings
from formula_repl.runtime.builtins.declaration import Builtin, builtin
from formula_repl.runtime.context import OWN_VALUE, Context
from formula_repl.runtime.evaluator import Dispatch, Evaluator, Primitive
from formula_repl.runtime.matching import DOTS
from formula_repl.syntax.nodes import (
    EMPTY,
    Arg,
    Call,
    Constant,
    Embedded,
    Lambda,
    Name,
    Special,
    call,
)
from formula_repl.syntax.parser import parse
from formula_repl.values.coerce import as_kind, as_vector
from formula_repl.values.core import NULL, Value, Vector, list_of, na_vector
from formula_repl.values.environment import Argument, Closure, Environment, Function
from formula_repl.values.extract import elements_at
from formula_repl.values.held import Held, bare, boxed, each_held
from formula_repl.values.language import as_node, quoted


@dataclass
class _Mapper(Primitive):
    """The body of a function that `Vectorize` made. It maps over that function's arguments."""

    function: Function
    varying: list[str]
    simplify: bool
    use_names: bool

    def invoke(
        self,
        evaluator: Evaluator,
        arguments: list[Argument],
        call: Call,
        env: Environment,
        dispatch: Dispatch | None,
    ) -> Value:
        context = Context(evaluator, env, call, "Vectorize")
        matched = context.frame.matched
        given = [Dot(name, p.force()) for name, p in (*matched.bound.items(), *matched.dots)]
        mapped = Dots([dot for dot in given if dot.name in self.varying])
        fixed = Dots([dot for dot in given if dot.name not in self.varying])
        more = list_of(fixed.values, fixed.names)
        result = mapply(context, self.function, mapped, more, self.simplify, self.use_names)
        evaluator.visible = True
        return result


@builtin("Reduce")
def reduce(
    context: Context,
    f: Function,
    x: Value,
    init: Value | None = None,
    right: bool = False,
    accumulate: bool = False,
    simplify: bool = True,
) -> Value:
    """Combine the elements two at a time, each with the result so far.

    > Reduce(`+`, 1:4, accumulate = TRUE)
    [1]  1  3  6 10
    """
    direction = slice(None, None, -1 if right else 1)
    items = list(each_held(walked(context, x)))[direction]
    if context.code_of("init") is not None:
        items.insert(0, bare(init or NULL))
    if not items:
        return NULL
    so_far, function = items[0], context.repeater(f, [Arg(None, OWN_VALUE)] * 2)
    steps = [boxed(so_far)]
    for item in items[1:]:
        so_far = function(item, so_far) if right else function(so_far, item)
        if accumulate:
            steps.append(boxed(so_far))
    if not accumulate:
        return boxed(so_far)
    results = list_of(steps[direction])
    return simplified(context, results, simplify and all(len(step) == 1 for step in steps))


@builtin("Filter")
def filter_(context: Context, f: Function, x: Value) -> Value:
    """The elements for which a function gives TRUE.

    > Filter(function(n) n > 1, 1:3)
    [1] 2 3
    """
    test = context.repeater(f, [Arg(None, OWN_VALUE)])
    passes = [_holds(test(item)) for item in each_held(walked(context, x))]
    return context.call("[", x, np.flatnonzero(passes) + 1)


@builtin("Find", "Position")
def find(context: Context, f: Function, x: Value, right: bool = False) -> Value:
    """The first element for which a function gives TRUE, or its position.

    > Position(function(n) n > 4, c(2, 6, 9))
    [1] 2
    """
    numbered = list(enumerate(each_held(walked(context, x)), 1))
    test = context.repeater(f, [Arg(None, OWN_VALUE)])
    for place, item in reversed(numbered) if right else numbered:
        if _holds(test(item)):
            return boxed(item if context.name == "Find" else place)
    return NULL if context.name == "Find" else na_vector("integer")


@builtin("Negate")
def negate(context: Context, f: Function) -> Closure:
    """A function that gives the opposite answer.

    > Negate(is.na)(c(1, NA))
    [1]  TRUE FALSE
    """
    body = call("!", call("f", Name(DOTS)))
    scope = Environment(context.evaluator.library, {"f": f})
    return Closure(Lambda((Arg(DOTS, EMPTY),), body), scope)


@builtin("Vectorize")
def vectorize(
    context: Context,
    FUN: Function,
    vectorize_args: Strings | None = None,
    SIMPLIFY: bool = True,
    USE_NAMES: bool = True,
) -> Function:
    """Make a function of single values work on whole vectors.

    > Vectorize(function(n) sum(1:n))(1:3)
    [1] 1 3 6
    """
    parameters = _parameters(FUN)
    if not (names := [name for name, _ in parameters if name and name != DOTS]):
        return FUN
    if strangers := set(vectorize_args or ()) - set(names):
        raise RxError(f"the function has no argument called {listing(sorted(strangers))}")
    mapper = _Mapper(FUN, names if vectorize_args is None else vectorize_args, SIMPLIFY, USE_NAMES)
    body = Call(Embedded(mapper), ())
    return Closure(Lambda(parameters, body), context.evaluator.library)


@builtin("formals")
def formals(fun: Function) -> Value:
    """A function's parameters, with their defaults.

    > formals(function(x, n = 2) x^n)$n
    [1] 2
    """
    if not (parameters := _parameters(fun)):
        return NULL
    return list_of((quoted(default) for _, default in parameters), (n or "" for n, _ in parameters))


@builtin("args")
def args(context: Context, name: Function) -> Closure:
    """A function with the same parameters and no body, to see how to call it.

    > names(formals(args(function(x, n = 2) x^n)))
    [1] "x" "n"
    """
    return Closure(Lambda(_parameters(name), Constant(Special.NULL)), context.evaluator.workspace)


@builtin("body")
def body(fun: Function) -> Value:
    """The code of a function that was written in R.

    > body(function(x) x^2)
    x^2
    """
    return quoted(fun.definition.body) if isinstance(fun, Closure) else NULL


@builtin("formals<-")
def set_formals(fun: Closure, value: Vector) -> Closure:
    """Change a function's parameters, or their defaults.

    > f <- function(x, n = 2) x^n; formals(f)$n <- 3; f(2)
    [1] 8
    """
    names = value.names or []
    if len(set(names) - {""}) != len(value):
        raise RxError("each parameter needs a name of its own")
    parameters = tuple(Arg(name, as_node(value.element(i))) for i, name in enumerate(names))
    return Closure(Lambda(parameters, fun.definition.body), fun.env)


@builtin("body<-")
def set_body(fun: Closure, value: Value) -> Closure:
    """Change a function's code.

    > f <- function(x) x; body(f) <- quote(x^2); f(3)
    [1] 9
    """
    code = as_vector(value).element(0) if value.inherits("expression") and len(value) else value
    return Closure(Lambda(fun.definition.parameters, as_node(code)), fun.env)


@builtin("as.function")
def as_function(
    context: Context, x: Function | Vector, envir: Environment | None = None
) -> Function:
    """A function from a list of its parameters and, last, its code.

    > as.function(alist(x = , x + 1))(2)
    [1] 3
    """
    if isinstance(x, Function):
        return x
    if not len(x):
        raise RxError("the list needs at least the function's code")
    bare_function = Closure(Lambda((), as_node(x.element(len(x) - 1))), envir or context.env)
    return set_formals(bare_function, elements_at(x, np.arange(len(x) - 1)))


@builtin("methods::formalArgs")
def formal_args(def_: Function) -> list[str]:
    """The names of a function's parameters.

    > formalArgs(function(x, n = 2) x^n)
    [1] "x" "n"
    """
    return [name or "" for name, _ in _parameters(def_)]


def _parameters(function: Function) -> tuple[Arg, ...]:
    definition = function.to_syntax()
    if isinstance(function, Builtin):
        definition = parse(f"function({', '.join(function.signature.describe())}) NULL")[0]
    return definition.parameters if isinstance(definition, Lambda) else ()


def _holds(verdict: Held) -> bool:
    if type(verdict) is bool:
        return verdict
    answer = as_kind(as_vector(boxed(verdict)), "logical")
    if len(answer) > 1:
        raise RxError(f"the function must give one TRUE or FALSE, not {len(answer)}")
    return any(answer.items())
