"""Sending what is printed to a file, or into text."""

import sys
from collections.abc import Callable
from typing import Literal, NamedTuple

from formula_repl.errors import RxError, warn
from formula_repl.io.connections import FileConnection
from formula_repl.library.arguments.sources import Connections, connection_of, reader_of
from formula_repl.library.base.system.text_files import write_text
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.console import Console
from formula_repl.runtime.context import Context
from formula_repl.runtime.evaluator import Evaluator
from formula_repl.values.core import Vector
from formula_repl.values.environment import LazyDots


class _Diversion(NamedTuple):
    write: Callable[[str], None]
    # A connection that was opened for this diversion ends with it.
    close: Callable[[], None] = lambda: None


class Sink(Console):
    """A console that diverts output or messages, and passes the rest to the one it replaced."""

    def __init__(self, evaluator: Evaluator) -> None:
        super().__init__(evaluator.console.screen)
        self._evaluator, self.usual = evaluator, evaluator.console
        self._usual_for_messages = evaluator.conditions.console
        # Innermost last, each with whether its output is also shown.
        self.outputs: list[tuple[_Diversion, bool]] = []
        self.messages: _Diversion | None = None

    def start(self) -> None:
        self._evaluator.console = self._evaluator.conditions.console = self

    def end(self) -> None:
        self._evaluator.console = self.usual
        self._evaluator.conditions.console = self._usual_for_messages

    def write(self, text: str) -> None:
        for diversion, is_split in reversed(self.outputs):
            diversion.write(text)
            if not is_split:
                return
        self.usual.write(text)

    def write_message(self, text: str) -> None:
        (self.messages.write if self.messages else self._usual_for_messages.write_message)(text)

    def write_warning(self, text: str) -> None:
        (self.messages.write if self.messages else self._usual_for_messages.write_warning)(text)


def _diversion(context: Context, usual: Console, file: Vector, append: bool) -> _Diversion:
    connection = connection_of(context, file)
    if file.inherits("terminal") and connection is None:
        return _Diversion(usual.write if file.items() == [1] else usual.write_message)
    if connection is not None and connection.mode:
        return _Diversion(connection.write)
    if connection is None:
        if file.kind != "character" or len(file) != 1 or not (name := file.items()[0]):
            raise RxError("'file' must be NULL, a connection or the name of a file")
        connection = FileConnection(name, reader_of(context, name))
        context.state(Connections).add(connection, "file")
    connection.open("a" if append else "w")
    return _Diversion(connection.write, connection.close)


@builtin("sink")
def sink(
    context: Context,
    file: Vector | None = None,
    append: bool = False,
    type: Literal["output", "message"] = "output",
    split: bool = False,
) -> None:
    """Send what is printed, or messages, to a file until `sink()` is called with no file.

    > sink(tempfile()); print("unseen"); sink()
    """
    console = context.console if isinstance(context.console, Sink) else Sink(context.evaluator)
    diversion = None if file is None else _diversion(context, console.usual, file, append)
    if type == "message":
        if console.messages:
            console.messages.close()
        console.messages = diversion
    elif diversion:
        console.outputs.append((diversion, split))
    elif console.outputs:
        console.outputs.pop()[0].close()
    else:
        warn("no sink to remove")
    if console.outputs or console.messages:
        console.start()
    else:
        console.end()


@builtin("sink.number")
def sink_number(context: Context) -> int:
    """How many diversions of output are in force.

    > sink.number()
    [1] 0
    """
    return len(context.console.outputs) if isinstance(context.console, Sink) else 0


@builtin("closeAllConnections")
def close_all_connections(context: Context) -> None:
    """End every sink, and close every connection.

    > closeAllConnections()
    """
    if isinstance(context.console, Sink):
        context.console.end()
    context.state(Connections).close()


@builtin("utils::capture.output")
def capture_output(
    context: Context,
    dots: LazyDots,
    file: Vector | None = None,
    append: bool = False,
    type: Literal["output", "message"] = "output",
) -> list[str] | None:
    """What some code prints, as a string for each line, or written to a file.

    > capture.output(1 + 1)
    [1] "[1] 2"
    """
    pieces, capture = list[str](), Sink(context.evaluator)
    capture.start()
    if type == "output":
        capture.outputs.append((_Diversion(pieces.append), False))
    else:
        capture.messages = _Diversion(pieces.append)
    try:
        for _, promise in dots:
            context.evaluator.visible = True
            value = promise.force()
            if context.evaluator.visible:
                context.call("print", value)
    finally:
        capture.end()
    text = "".join(pieces)
    if file is None:
        return text.removesuffix("\n").split("\n") if text else []
    write_text(context, text, file, append=append)
    return None


@builtin("utils::flush.console")
def flush_console() -> None:
    """Show at once whatever has been printed.

    > flush.console()
    """
    sys.stdout.flush()
