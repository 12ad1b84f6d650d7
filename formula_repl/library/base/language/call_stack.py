"""The calls that are running, and those that an error ended."""

from formula_repl.errors import RxError
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.evaluator import CallFrame
from formula_repl.syntax.deparse import deparse_lines
from formula_repl.syntax.nodes import Node
from formula_repl.values.core import NULL, Value, list_of
from formula_repl.values.language import Language


@builtin("sys.call")
def sys_call(context: Context, which: int = 0) -> Value:
    """The call of the current function as it was written, or with -1 that of its caller.

    > f <- function(n) sys.call()
    > f(1 + 2)
    f(1 + 2)
    """
    frame = _frame_numbered(context, which)
    return NULL if frame is None else Language(frame.call)


@builtin("sys.function")
def sys_function(context: Context, which: int = 0) -> Value:
    """The current function, or with -1 its caller.

    > (function(n) if (n < 2) 1 else n * sys.function()(n - 1))(4)
    [1] 24
    """
    frame = _frame_numbered(context, which)
    return NULL if frame is None else frame.function


@builtin("sys.calls")
def sys_calls(context: Context) -> Value:
    """The calls of R functions that led here, outermost first. Builtins are not among them.

    > f <- function() sys.calls()[[1]]
    > g <- function() f()
    > g()
    g()
    """
    frames = _frames(context)
    return list_of(Language(frame.call) for frame in frames) if frames else NULL


@builtin("traceback")
def traceback(context: Context, *, max_lines: int = -1) -> Invisible:
    """Show the calls that led to the last error that nothing caught, innermost first.

    > traceback()
    No traceback available
    """
    calls = [call for call in context.evaluator.conditions.last_calls if isinstance(call, Node)]
    if not calls:
        context.write("No traceback available \n")
        return Invisible(NULL)
    texts = [deparse_lines(call)[: max_lines if max_lines > 0 else None] for call in calls]
    for depth, call, lines in zip(range(len(calls), 0, -1), calls, texts, strict=True):
        span, label = call.span, f"{depth}: "
        is_in_file = span is not None and span.source.name[:1] not in ("", "<")
        place = f" at {span.source.name}#{span.line}" if span and is_in_file else ""
        context.write(label + f"\n{' ' * len(label)}".join(lines) + place + "\n")
    return Invisible(texts)


def _frames(context: Context) -> list[CallFrame]:
    """The stack up to the function that asks, since an argument may run from deeper down."""
    frames = context.evaluator.frames
    for scope in context.env.chain():
        if (frame := context.evaluator.frame_of(scope)) is not None:
            return frames[: frames.index(frame) + 1]
    return []


def _frame_numbered(context: Context, which: int) -> CallFrame | None:
    frames = _frames(context)
    number = which if which > 0 else len(frames) + which
    if not 0 <= number <= len(frames):
        raise RxError("not that many frames on the stack")
    return frames[number - 1] if number else None
