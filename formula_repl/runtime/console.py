"""Where a session's text and pictures go. Each way in may bring its own subclass."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from formula_repl.plotting.devices.folder import FolderScreen
from formula_repl.plotting.devices.screen import Screen


class Console:
    """Writes to whatever `sys.stdout` and `sys.stderr` are at the time."""

    interactive = False

    def __init__(self, screen: Screen | None = None) -> None:
        self.screen = screen or FolderScreen("rx")

    def write(self, text: str) -> None:
        """What R would print."""
        sys.stdout.write(text)

    def write_table(self, text: str, html: str) -> None:
        """A table or other rich output, for consoles that can do better than its text."""
        self.write(text)

    def write_source(self, text: str, html: str) -> None:
        """A table as LaTeX or text, for which a report shows `html` if asked for it "asis"."""
        self.write(text)

    def write_markdown(self, text: str) -> None:
        """Text that a report treats as part of its own prose."""
        self.write(text)

    def write_markup(self, text: str) -> None:
        """Markdown or HTML that the script vouches for, as with `asis_output`."""
        self.write(text)

    def label_html(self, text: str, allows_html: bool = False) -> str:
        """A table's cell, header or caption, in which a report also reads Markdown and maths."""
        from formula_repl.printing.tables.html import as_text

        return as_text(text, allows_html)

    def write_message(self, text: str) -> None:
        """Messages and notes."""
        # Keep the two streams in order when they share a terminal or a file.
        sys.stdout.flush()
        sys.stderr.write(text)

    def write_warning(self, text: str) -> None:
        self.write_message(text)


class SilentConsole(Console):
    """For code that is run only to look at its result."""

    def write(self, text: str) -> None:
        pass

    def write_message(self, text: str) -> None:
        pass


class _HasConsole(Protocol):
    console: Console


class _Capture(Console):
    def __init__(self, screen: Screen) -> None:
        super().__init__(screen)
        self.pieces: list[str] = []

    def write(self, text: str) -> None:
        self.pieces.append(text)


@contextmanager
def captured_output(holder: _HasConsole) -> Iterator[list[str]]:
    """Collect what an evaluator prints. Its messages and warnings still go where they did."""
    usual = holder.console
    holder.console = capture = _Capture(usual.screen)
    try:
        yield capture.pieces
    finally:
        holder.console = usual
