"""A console and screen that keep a chunk's code and output in the order that they came."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from formula_repl.plotting.devices.screen import Screen, Widget
from formula_repl.report.labels import label_html
from formula_repl.runtime.console import Console

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Kind: TypeAlias = Literal[
    "code", "printed", "message", "warning", "error", "note", "markdown", "markup", "table", "image"
]


class Text(NamedTuple):
    kind: Kind
    text: str
    # The table that printed text stands for, in a chunk with results = "asis".
    table: str = ""


Piece: TypeAlias = "Text | Figure | Widget"


class Transcript(Console, Screen):
    def __init__(self) -> None:
        super().__init__(self)
        self.pieces: list[Piece] = []
        # Shows any plot in progress, which must come before the text that follows it.
        self.flush_plots: Callable[[], None] = lambda: None

    def take(self) -> list[Piece]:
        pieces, self.pieces = self.pieces, []
        return pieces

    def add(self, kind: Kind, text: str, table: str = "") -> None:
        self.flush_plots()
        self.pieces.append(Text(kind, text, table))

    def write(self, text: str) -> None:
        self.add("printed", text)

    def write_table(self, text: str, html: str) -> None:
        self.add("image" if html.startswith("<img ") else "table", html)

    def write_source(self, text: str, html: str) -> None:
        self.add("printed", text, html)

    def write_markdown(self, text: str) -> None:
        self.add("markdown", text)

    def write_markup(self, text: str) -> None:
        self.add("markup", text)

    def label_html(self, text: str, allows_html: bool = False) -> str:
        return label_html(text, allows_html)

    def write_message(self, text: str) -> None:
        self.add("message", text)

    def write_warning(self, text: str) -> None:
        self.add("warning", text)

    def show(self, figure: Figure) -> None:
        """A figure appears once, after the last code that drew on it."""
        self.pieces = [*(piece for piece in self.pieces if piece is not figure), figure]

    def show_widget(self, widget: Widget) -> None:
        self.flush_plots()
        self.pieces.append(widget)
