"""Calling functions, and what a function can ask about its own call."""

from itertools import repeat

from formula_repl.errors import RxError
from formula_repl.runtime.assignment import name_in
from formula_repl.runtime.builtins.converters import Strings, choose
from formula_repl.runtime.builtins.declaration import Builtin, Invisible, builtin
from formula_repl.runtime.compiler.choosing import Choices
from formula_repl.runtime.context import Context
from formula_repl.runtime.evaluator import formals_of
from formula_repl.syntax.nodes import EMPTY, Arg, Call, Embedded, Name
from formula_repl.values.bind import bound_alike
from formula_repl.values.coerce import describe, text_items
from formula_repl.values.core import NULL, Value, Vector, strings
from formula_repl.values.environment import Environment, Function, LazyDots, Promise
from formula_repl.values.language import Language, as_node
from formula_repl.values.record import Wrappable


@builtin("invisible")
def invisible(x: Value = NULL) -> Invisible:
    """Return a value without printing it.

    > f <- function() invisible(7)
    > f()
    > f() + 1
    [1] 8
    """
    return Invisible(x)


@builtin("identity", "force", quick=lambda x: x)
def identity(x: Value) -> Value:
    """Return x, having evaluated it.

    > identity(3)
    [1] 3
    """
    return x


@builtin("withVisible")
def with_visible(context: Context, x: Promise) -> dict[str, Wrappable]:
    """A value, and whether it would have been printed.

    > withVisible(invisible(1))$visible
    [1] FALSE
    """
    context.evaluator.visible = True
    return {"value": x.force(), "visible": context.evaluator.visible}


@builtin("%||%")
def or_else(x: Value, y: Promise) -> Value:
    """The left side, or the right side if that is NULL.

    > NULL %||% 2
    [1] 2
    """
    return y.force() if x is NULL else x


@builtin("missing")
def missing(context: Context, x: Promise) -> bool:
    """Was this argument left out of the call?

    > f <- function(n) missing(n)
    > f()
    [1] TRUE
    """
    frame, name = context.frame, name_in(x.node)
    if name is None or name not in formals_of(frame.function).names:
        raise RxError("missing() needs the name of one of the function's arguments")
    binding = frame.env.binding(name)
    if isinstance(binding, LazyDots):
        return not len(binding)
    return isinstance(binding, Promise) and (binding.is_default or binding.is_empty)


@builtin("switch", keeps_visibility=True)
def switch(EXPR: Value, dots: LazyDots) -> Value | None:
    """Run the choice with this name or number. An empty one falls through to the next.

    > switch("b", a = 1, b = , c = 3, 99)
    [1] 3
    """
    position = Choices([(name, promise.node) for name, promise in dots]).position_for(EXPR)
    return None if position is None else dots.arguments[position].promise.force()


@builtin("match.arg")
def match_arg(
    context: Context, arg: Value, choices: Strings | None = None, several_ok: bool = False
) -> list[str]:
    """Complete an argument from its choices, which by default are its default value.

    > f <- function(type = c("linear", "log")) match.arg(type)
    > f("lo")
    [1] "log"
    """
    if choices is None:
        frame, name = context.frame, name_in(context.code_of("arg") or EMPTY)
        default = dict(frame.function.definition.parameters).get(name, EMPTY)
        choices = text_items(context.evaluate(default, frame.env))
    given = text_items(arg)
    if not given or given == choices:
        return choices if several_ok else choices[:1]
    if len(given) > 1 and not several_ok:
        raise RxError("'arg' must be of length 1")
    if several_ok:
        given = [t for t in given if t and any(choice.startswith(t) for choice in choices)] or given
    try:
        return [choose(text, tuple(choices)) for text in given]
    except RxError:
        shown = ", ".join(f"“{choice}”" for choice in choices)
        raise RxError(f"'arg' should be one of {shown}") from None


@builtin("do.call", keeps_visibility=True)
def do_call(
    context: Context,
    what: Value,
    args: Vector,
    quote: bool = False,
    envir: Environment | None = None,
) -> Value:
    """Call a function with the arguments in a list.

    > do.call(paste, list("a", "b", sep = "-"))
    [1] "a-b"
    """
    if args.kind != "list":
        raise RxError("second argument must be a list")
    if not isinstance(what, Function) and (what.type_name != "character" or len(what) != 1):
        raise RxError(f"'what' must be a function or its name, not {describe(what)}")
    function = Embedded(what) if isinstance(what, Function) else Name(text_items(what)[0])
    env = envir or context.env
    found = what if isinstance(what, Function) else env.find_function(text_items(what)[0])
    name = found.name if isinstance(found, Builtin) else ""
    if name in ("rbind", "cbind") and (matrix := bound_alike(args, as_rows=name == "rbind")):
        context.evaluator.visible = True
        return matrix
    names, parts = args.names or [""] * len(args), args.data.tolist()
    labels = [name or None for name in names]
    call = Call(function, tuple(map(Arg, labels, map(as_node, parts))), context.node.span)
    if found is None or (not quote and any(isinstance(part, Language) for part in parts)):
        return context.evaluate(call, env)
    # Values need no compiling.
    promises = map(Promise.of, parts, repeat(env), call.operands)
    return context.evaluator.apply(found, zip(labels, promises, strict=True), call, env)


@builtin("match.fun")
def match_fun(FUN: Function) -> Function:
    """A function, given itself or its name.

    > match.fun("sqrt")(9)
    [1] 3
    """
    return FUN


@builtin("on.exit")
def on_exit(
    context: Context, expr: Promise | None = None, add: bool = False, after: bool = True
) -> None:
    """Run some code when the current function ends, however it ends.

    > f <- function() { on.exit(cat("bye\\n")); cat("hi\\n") }
    > f()
    hi
    bye
    """
    frame = context.frame
    kept, new = frame.on_exit if add else (), () if expr is None else (expr.node,)
    frame.on_exit = (*kept, *new) if after else (*new, *kept)


@builtin("match.call")
def match_call(context: Context) -> Language:
    """The call of the current function, with every argument named.

    > f <- function(size, rate) match.call()
    > f(r = 2, 10)
    f(size = 10, rate = 2)
    """
    frame = context.frame
    return Language(frame.matched.as_call(frame.call.function, formals_of(frame.function)))


@builtin("nargs")
def nargs(context: Context) -> int:
    """How many arguments the current function was given.

    > (function(...) nargs())(1, 2)
    [1] 2
    """
    return len(context.frame.arguments)


@builtin("...length")
def dots_length(context: Context) -> int:
    """How many arguments `...` holds.

    > (function(...) ...length())(1, 2)
    [1] 2
    """
    return len(context.evaluator.dots(context.env))


@builtin("...elt")
def dots_element(context: Context, n: int) -> Value:
    """One of the arguments that `...` holds.

    > (function(...) ...elt(2))(5, 6)
    [1] 6
    """
    arguments = list(context.evaluator.dots(context.env))
    if not 1 <= n <= len(arguments):
        raise RxError(f"the ... list has no element {n}")
    return arguments[n - 1].promise.force()


@builtin("...names")
def dots_names(context: Context) -> Value:
    """The names of the arguments that `...` holds.

    > (function(...) ...names())(a = 1, 2)
    [1] "a" ""
    """
    names = [name or "" for name, _ in context.evaluator.dots(context.env)]
    return strings(names) if any(names) else NULL


@builtin("Recall", keeps_visibility=True)
def recall(context: Context, dots: LazyDots) -> Value:
    """Call the current function again.

    > (function(n) if (n < 2) 1 else n * Recall(n - 1))(4)
    [1] 24
    """
    return context.call_with(context.frame.function, dots)
