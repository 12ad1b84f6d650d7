"""Raising and handling errors, warnings and messages."""

from functools import partial
from typing import Literal

from formula_repl.errors import RxError
from formula_repl.runtime.builtins.converters import Dots, NoEffect, Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.conditions import (
    ADVICE,
    NOTE,
    Handler,
    Jump,
    Muffle,
    condition_message,
    error_condition,
    make_condition,
)
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse, deparse_lines
from formula_repl.values.coerce import as_vector, class_of, text_items
from formula_repl.values.core import NULL, TRUE, Value, Vector, list_of, scalar
from formula_repl.values.environment import Function, LazyDots, Promise
from formula_repl.values.extract import member
from formula_repl.values.language import Language

_LONGEST_TRY_LINE = 75


class _Caught(Jump):
    """Unwinds to the `tryCatch` that owns `handler`."""

    def __init__(self, owner: object, handler: Function, condition: Value) -> None:
        self.owner, self.handler, self.condition = owner, handler, condition


def _condition(context: Context, dots: Dots, with_call: bool, kind: str, end: str = "") -> Value:
    """The condition that was passed, or a simple one whose message joins the arguments."""
    if len(dots) == 1 and dots.values[0].inherits("condition"):
        return dots.values[0]
    frames = context.evaluator.frames
    frame = context.evaluator.frame_of(context.env) or (frames[-1] if frames else None)
    text = "".join(piece for value in dots.values for piece in text_items(value)) + end
    call = frame.call if frame and with_call else None
    return make_condition(text, call, f"simple{kind.title()}", kind)


@builtin("stop")
def stop(context: Context, dots: Dots, call__: bool = True) -> None:
    """Raise an error whose message joins the arguments.

    > tryCatch(stop("only ", 2, " rows"), error = conditionMessage)
    [1] "only 2 rows"
    """
    condition = _condition(context, dots, call__, "error")
    error = RxError(condition_message(condition))
    error.condition = condition
    raise error


@builtin("warning")
def warning(
    context: Context, dots: Dots, call__: bool = True, immediate__: NoEffect[bool] = True
) -> Invisible:
    """Give a warning, on standard error, and go on.

    > tryCatch(warning("careful"), warning = conditionMessage)
    [1] "careful"
    """
    condition = _condition(context, dots, call__, "warning")
    context.evaluator.conditions.signal_warning(condition)
    return Invisible(condition_message(condition))


@builtin("message", "packageStartupMessage")
def message(context: Context, dots: Dots, appendLF: bool = True) -> None:
    """Write a line to standard error.

    > tryCatch(message("fitting"), message = conditionMessage)
    [1] "fitting\\n"
    """
    condition = _condition(context, dots, True, "message", "\n" * appendLF)
    conditions = context.evaluator.conditions
    if conditions.signal(condition):
        conditions.console.write_message(condition_message(condition))


@builtin("stopifnot")
def stopifnot(context: Context, dots: LazyDots) -> None:
    """Stop at the first argument that is not all TRUE. Its name, if any, is the message.

    > tryCatch(stopifnot(1 < 2, 2 < 1), error = conditionMessage)
    [1] "2 < 1 is not TRUE"
    """
    for name, promise in dots:
        value = promise.force()
        is_logical = isinstance(value, Vector) and value.kind == "logical"
        if value is TRUE or (is_logical and as_vector(value).data.all()):
            continue
        verdict = "are not all TRUE" if len(value) > 1 else "is not TRUE"
        error = RxError(name or f"{deparse(promise.node)} {verdict}", promise.node.span)
        frame = context.evaluator.frame_of(context.env)
        error.call = frame and frame.call
        raise error


@builtin("tryCatch", keeps_visibility=True)
def try_catch(
    context: Context, expr: Promise | None = None, *, dots: Dots, finally_: Promise | None = None
) -> Value:
    """Run expr. If it signals a condition with a handler here, give that handler's value.

    > tryCatch(log(-1), warning = function(w) NA, finally = cat("done\\n"))
    done
    [1] NA
    """
    handlers = _handlers(dots)

    def exit_to(name: str, function: Function) -> Handler:
        def leave(condition: Value) -> None:
            raise _Caught(handlers, function, condition)

        return Handler(name, leave)

    try:
        try:
            with context.evaluator.conditions.handling([exit_to(*pair) for pair in handlers]):
                return NULL if expr is None else expr.force()
        except _Caught as caught:
            if caught.owner is not handlers:
                raise
            handler, condition = caught.handler, caught.condition
        except RxError as error:
            condition = error_condition(error)
            if not (fitting := [f for name, f in handlers if condition.inherits(name)]):
                raise
            handler = fitting[0]
        return context.call(handler, condition)
    finally:
        if finally_ is not None:
            visible = context.evaluator.visible
            finally_.force()
            context.evaluator.visible = visible


@builtin("withCallingHandlers", keeps_visibility=True)
def with_calling_handlers(context: Context, expr: Promise, dots: Dots) -> Value:
    """Run expr, calling a handler for each condition without leaving it.

    > withCallingHandlers({ warning("w"); 1 }, warning = function(w) invokeRestart("muffleWarning"))
    [1] 1
    """
    handlers = [Handler(name, partial(context.call, f)) for name, f in _handlers(dots)]
    try:
        with context.evaluator.conditions.handling(handlers):
            return expr.force()
    except RxError as error:
        for name, run in handlers:
            if error_condition(error).inherits(name):
                run(error_condition(error))
        raise


@builtin("invokeRestart")
def invoke_restart(context: Context, r: Literal["muffleWarning", "muffleMessage"]) -> None:
    """From a calling handler, keep the warning or message from being shown.

    > withCallingHandlers(message("hi"), message = function(m) invokeRestart("muffleMessage"))
    """
    if not context.evaluator.conditions.is_signalling:
        raise RxError(f"no 'restart' '{r}' found")
    raise Muffle


@builtin("try", keeps_visibility=True)
def try_(context: Context, expr: Promise, silent: bool = False) -> Value | Invisible:
    """Run expr. An error is reported and returned as a "try-error", and the script goes on.

    > class(try(stop("no"), silent = TRUE))
    [1] "try-error"
    """
    try:
        return expr.force()
    except RxError as error:
        condition = error_condition(error)
        if not silent:
            context.evaluator.conditions.console.write_message(f"Error: {error}\n")
    context.evaluator.conditions.last_error = _error_text(condition)
    text = scalar(_error_text(condition))
    return Invisible(text.with_class("try-error").with_attr("condition", condition))


@builtin("suppressWarnings", keeps_visibility=True)
def suppress_warnings(context: Context, expr: Promise) -> Value:
    """Run expr without showing its warnings.

    > suppressWarnings(sqrt(-1))
    [1] NaN
    """
    return _muffled(context, expr, "warning", ADVICE)


@builtin("suppressMessages", "suppressPackageStartupMessages", keeps_visibility=True)
def suppress_messages(context: Context, expr: Promise) -> Value:
    """Run expr without showing its messages.

    > suppressMessages({ message("hidden"); 1 })
    [1] 1
    """
    return _muffled(context, expr, "message", NOTE)


@builtin("conditionMessage")
def condition_message_(c: Value) -> Value:
    """The message of a caught condition.

    > conditionMessage(simpleError("too few rows"))
    [1] "too few rows"
    """
    return member(c, "message")


@builtin("conditionCall")
def condition_call(c: Value) -> Value:
    """The call that raised a caught condition.

    > f <- function(n) stop("no")
    > tryCatch(f(2), error = conditionCall)
    f(2)
    """
    return member(c, "call")


@builtin("simpleError", "simpleWarning", "simpleMessage")
def simple_condition(context: Context, message: str, call: Language | None = None) -> Value:
    """Make a condition, to pass to stop, warning or message.

    > class(simpleWarning("careful"))
    [1] "simpleWarning" "warning"       "condition"
    """
    kind = context.name.removeprefix("simple").lower()
    return make_condition(message, call.node if call else None, context.name, kind)


@builtin("simpleCondition")
def bare_condition(message: str, call: Language | None = None) -> Value:
    """Make a condition that is neither an error, a warning nor a message.

    > class(simpleCondition("done"))
    [1] "simpleCondition" "condition"
    """
    return make_condition(message, call.node if call else None, "simpleCondition")


@builtin("errorCondition", "warningCondition")
def custom_condition(
    context: Context,
    message: str,
    dots: Dots,
    class_: Strings | None = None,
    call: Language | None = None,
) -> Value:
    """Make an error or a warning with a class, and any named parts, of your own.

    > tryCatch(stop(errorCondition("few", n = 2, class = "small")), small = function(e) e$n)
    [1] 2
    """
    names = ["message", "call", *(name or "" for name, _ in dots)]
    parts = list_of([scalar(message), call or NULL, *dots.values], names)
    return parts.with_class(*(class_ or ()), context.name.removesuffix("Condition"), "condition")


@builtin("print.condition")
def print_condition(context: Context, x: Value) -> Invisible:
    """Show a condition's class, call and message."""
    call = member(x, "call")
    place = "" if call is NULL else f" in {deparse_lines(call.to_syntax())[0]}"
    context.write(f"<{class_of(x)[0]}{place}: {condition_message(x)}>\n")
    return Invisible(x)


def _handlers(dots: Dots) -> list[tuple[str, Function]]:
    handlers = []
    for name, handler in dots:
        if not name or not isinstance(handler, Function):
            raise RxError("each handler must be a named function, as in error = function(e) NA")
        handlers.append((name, handler))
    return handlers


def _muffled(context: Context, expr: Promise, *classes: str) -> Value:
    def muffle(_condition: Value) -> None:
        raise Muffle

    with context.evaluator.conditions.handling([Handler(name, muffle) for name in classes]):
        return expr.force()


def _error_text(condition: Value) -> str:
    call, text = member(condition, "call"), condition_message(condition)
    if call is NULL:
        return f"Error : {text}\n"
    start = f"Error in {deparse_lines(call.to_syntax())[0]} : "
    too_long = len(start) + 2 + len(text.partition("\n")[0]) > _LONGEST_TRY_LINE
    return start + "\n  " * too_long + text + "\n"
