"""Sending what is printed to a file, or into text."""

import sys

from formula_repl.atomic_write import whole_file
from formula_repl.errors import RxError, warn
from formula_repl.io.text import read_text
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.console import Console, captured_output
from formula_repl.runtime.context import Context
from formula_repl.runtime.evaluator import SessionState
from formula_repl.values.coerce import describe
from formula_repl.values.core import Value
from formula_repl.values.environment import LazyDots
from formula_repl.working_folder import locate


class Sink(Console):
    """A console that keeps the output for a file, and passes messages to the one it replaced."""

    def __init__(self, usual: Console, file: str, *, append: bool, split: bool = False) -> None:
        super().__init__(usual.screen)
        self.usual = usual
        self.split = split
        self.path = locate(file).absolute()
        self.pieces = [read_text(file)] if append and self.path.is_file() else []

    def write(self, text: str) -> None:
        self.pieces.append(text)
        if self.split:
            self.usual.write(text)

    def write_message(self, text: str) -> None:
        self.usual.write_message(text)

    def save(self) -> None:
        with whole_file(self.path) as draft:
            draft.write_text("".join(self.pieces), encoding="utf-8")


class Sinks(SessionState):
    """The diversions in force, innermost last. One that is left open is still saved."""

    def __init__(self) -> None:
        self.open: list[Sink] = []

    def after_run(self) -> None:
        for diversion in self.open:
            diversion.save()


@builtin("sink")
def sink(
    context: Context, file: str | None = None, append: bool = False, *, split: bool = False
) -> None:
    """Send what is printed to a file, until `sink()` is called with no file.

    > sink(tempfile()); print("unseen"); sink()
    """
    sinks = context.state(Sinks).open
    if file is not None:
        diversion = Sink(context.console, file, append=append, split=split)
        diversion.save()
        sinks.append(diversion)
        context.evaluator.console = diversion
    elif sinks:
        context.evaluator.console = sinks[-1].usual
        sinks.pop().save()
    else:
        warn("no sink to remove")


@builtin("utils::capture.output")
def capture_output(
    context: Context, dots: LazyDots, file: str | None = None, append: bool = False
) -> list[str] | None:
    """What some code prints, as a string for each line, or written to a file.

    > capture.output(1 + 1)
    [1] "[1] 2"
    """
    with captured_output(context.evaluator) as pieces:
        for _, promise in dots:
            context.evaluator.visible = True
            value = promise.force()
            if context.evaluator.visible:
                context.call("print", value)
    text = "".join(pieces)
    if file is None:
        return text.removesuffix("\n").split("\n") if text else []
    diversion = Sink(context.console, file, append=append)
    diversion.write(text)
    diversion.save()
    return None


@builtin("close", generic=True)
def close(con: Value) -> None:
    """Finish with a connection or a progress bar.

    > close(textConnection("a"))
    """
    if not con.inherits("connection"):
        raise RxError(f"{describe(con)} cannot be closed")


@builtin("utils::flush.console")
def flush_console() -> None:
    """Show at once whatever has been printed.

    > flush.console()
    """
    sys.stdout.flush()
