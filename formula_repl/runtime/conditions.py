"""Warnings, messages and errors as R conditions, and the stack of their handlers."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from formula_repl.errors import RxError, Span
from formula_repl.runtime.console import Console
from formula_repl.syntax.nodes import Call, Node
from formula_repl.values.coerce import text_items
from formula_repl.values.core import NULL, Value, list_of, scalar
from formula_repl.values.extract import member
from formula_repl.values.language import Language

# The classes of our own warnings and notes, which only the `suppress` functions listen for.
ADVICE, NOTE = "rxAdvice", "rxNote"
# From this value of `options(warn = )`, a warning is an error.
_FATAL = 2
_MOST_WARNINGS_KEPT = 50


class Jump(Exception):
    """A transfer of control that is not an error: `break`, `return`, a handler's exit."""


class Muffle(Jump):
    """A handler has dealt with a warning or message, so it is not shown."""


class Quit(Jump):
    def __init__(self, status: int) -> None:
        self.status = status


class Handler(NamedTuple):
    class_name: str
    run: Callable[[Value], object]


def make_condition(message: str, call: Node | None, *classes: str) -> Value:
    parts = [scalar(message), NULL if call is None else Language(call)]
    return list_of(parts, ["message", "call"]).with_class(*classes, "condition")


def condition_message(condition: Value) -> str:
    return "".join(text_items(member(condition, "message")))


def error_condition(error: RxError) -> Value:
    """The condition that R code sees for an error."""
    if not isinstance(error.condition, Value):
        call = error.call if isinstance(error.call, Node) else None
        error.condition = make_condition(error.message, call, "simpleError", "error")
    return error.condition


class Conditions:
    """Offers each condition to the active handlers, and shows what none of them takes."""

    def __init__(self, console: Console) -> None:
        self.console = console
        self.handlers: list[list[Handler]] = []
        # The builtin call now running, which is where a warning from below is placed.
        self.call: Call | None = None
        self.warning_level = 0
        self.is_signalling = False
        # The calls that the last error which nothing caught had ended, innermost first.
        self.last_calls: list[object] = []
        # For `geterrmessage` and `warnings`.
        self.last_error = ""
        self.last_warnings: deque[str] = deque(maxlen=_MOST_WARNINGS_KEPT)
        self._advised: set[tuple[str, Span | None]] = set()
        self._diverted: list[str] | None = None

    @contextmanager
    def handling(self, handlers: list[Handler]) -> Iterator[None]:
        outer = self.handlers
        self.handlers = [*outer, handlers]
        try:
            yield
        finally:
            self.handlers = outer

    @contextmanager
    def diverted(self) -> Iterator[list[str]]:
        """Collect the warnings that would be shown, those given before included."""
        usual = self._diverted, self._advised
        self._diverted, self._advised = [], set()
        try:
            yield self._diverted
        finally:
            self._diverted, self._advised = usual

    def signal(self, condition: Value) -> bool:
        """Run the handlers for a condition, innermost first. False if one muffled it."""
        active, was_signalling = self.handlers, self.is_signalling
        self.is_signalling = True
        try:
            for depth in reversed(range(len(active))):
                self.handlers = active[:depth]
                for handler in active[depth]:
                    if condition.inherits(handler.class_name):
                        handler.run(condition)
        except Muffle:
            return False
        finally:
            self.handlers, self.is_signalling = active, was_signalling
        return True

    def signal_warning(self, condition: Value) -> None:
        if self.signal(condition):
            self._show_warning(condition_message(condition))
            self.last_warnings.append(condition_message(condition))

    def warn(self, message: str) -> None:
        self.signal_warning(make_condition(message, self.call, "simpleWarning", "warning"))

    def advise(self, message: str) -> None:
        condition = make_condition(message, self.call).with_class(ADVICE)
        occasion = message, self.call.span if self.call else None
        is_due = occasion not in self._advised or self.warning_level >= _FATAL
        if is_due and self.signal(condition):
            self._show_warning(message)
            if self.warning_level >= 0:
                self._advised.add(occasion)

    def note(self, message: str) -> None:
        if self.signal(make_condition(message, self.call).with_class(NOTE)):
            self.console.write_message(message + "\n")

    def _show_warning(self, message: str) -> None:
        if self.warning_level >= _FATAL:
            raise RxError(f"(converted from warning) {message}")
        if self.warning_level >= 0 and self._diverted is not None:
            self._diverted.append(message)
        elif self.warning_level >= 0:
            span = self.call and self.call.span
            place = f"{span.place}: " if span and span.source.name[:1] not in ("", "<") else ""
            self.console.write_warning(f"Warning: {place}{message}\n")
