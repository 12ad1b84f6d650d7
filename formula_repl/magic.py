"""The `%%rx` cell magic, which `%load_ext formula_repl` installs in IPython and Jupyter."""

from __future__ import annotations

import argparse
import re
import sys
from html import escape
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display

from formula_repl.api.session import Session
from formula_repl.errors import ObjectNotFoundError, RxError, Source, listing, note
from formula_repl.plotting.devices.screen import Screen, Widget
from formula_repl.runtime.console import Console
from formula_repl.syntax.nodes import Name, walk
from formula_repl.syntax.parser import parse
from formula_repl.values.core import Vector

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class NotebookScreen(Screen):
    def show(self, figure: Figure) -> None:
        from formula_repl.plotting.devices.picture import png_of

        _display({"image/png": png_of(figure), "text/plain": "<plot>"})

    def show_widget(self, widget: Widget) -> None:
        height = round(self.size[1] * 100) + 30
        style = f"width: 100%; height: {height}px; border: 0"
        frame = f'<iframe style="{style}" srcdoc="{escape(widget.page())}"></iframe>'
        _display({"text/html": frame, "text/plain": "<interactive plot>"})


class NotebookConsole(Console):
    def write_table(self, text: str, html: str) -> None:
        _display({"text/html": html, "text/plain": text})


class _Passed(NamedTuple):
    """A frame of the notebook's, and what it held when it was last passed either way."""

    frame: pd.DataFrame
    contents: pd.DataFrame


class RxMagic:
    """One R workspace for the whole notebook."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace
        self.session = Session(NotebookConsole(NotebookScreen()))
        self._passed: dict[str, _Passed] = {}

    def run(self, line: str, cell: str | None = None) -> Any:
        """Run R code. `%rx CODE` returns its value; `%%rx` runs a cell and prints as R does.

        The notebook's DataFrames are visible by name. On a cell, `-i a,b` passes other
        variables in, and `-o a,b` hands variables back.
        """
        inputs, outputs = _options("" if cell is None else line)
        source = Source(line if cell is None else cell, "<cell>", 1 if cell is None else 2)
        try:
            self._pass_in(source, inputs)
            if cell is None:
                result = self.session.eval(source)
                return result if self.session.interpreter.visible else None
            self.session.run(source)
            for name in outputs:
                self.namespace[name] = self.session[name]
                self._remember(name)
        except RxError as error:
            raise CellError(error.message, error.span, hint=self._hint_for(error)) from None
        return None

    def _hint_for(self, error: RxError) -> str:
        if isinstance(error, ObjectNotFoundError) and (name := error.name) in self.namespace:
            return f"The notebook has one. To pass it in, start a cell with %%rx -i {name}"
        return error.hint

    def _pass_in(self, source: Source, inputs: list[str]) -> None:
        if unknown := [name for name in inputs if name not in self.namespace]:
            raise RxError(f"the notebook has no variable '{unknown[0]}' to pass in")
        nodes = (node for statement in parse(source) for node in walk(statement))
        mentioned = {node.name for node in nodes if isinstance(node, Name)}
        for name in {*inputs, *filter(self._is_fresh_frame, mentioned)}:
            if lost := self._columns_added_in_r(name):
                note(f"Note: '{name}' is passed in afresh, without {listing(lost)} from R code.")
            self.session[name] = self.namespace[name]
            self._remember(name)

    def _columns_added_in_r(self, name: str) -> list[str]:
        """Those that neither the notebook's frame has now, nor had when it was last passed."""
        in_r, frame = self.session.interpreter.workspace.get(name), self.namespace[name]
        if not (
            name in self._passed and isinstance(frame, pd.DataFrame) and isinstance(in_r, Vector)
        ):
            return []
        known = {*map(str, frame.columns), *map(str, self._passed[name].contents.columns)}
        return [column for column in in_r.names or () if column not in known]

    def _is_fresh_frame(self, name: str) -> bool:
        """Has Python made it anew, even alike, or changed it? If not, R code's changes stay."""
        frame = self.namespace.get(name)
        if not isinstance(frame, pd.DataFrame):
            return False
        passed = self._passed.get(name)
        if passed is None or name not in self.session:
            return True
        return frame is not passed.frame or not frame.equals(passed.contents)

    def _remember(self, name: str) -> None:
        if isinstance(frame := self.namespace[name], pd.DataFrame):
            self._passed[name] = _Passed(frame, frame.copy(deep=False))


class CellError(RxError):
    """An error that IPython shows as R code's, without a Python traceback."""

    def _render_traceback_(self) -> list[str]:
        return f"Error: {self}".splitlines()


def install(shell: InteractiveShell) -> None:
    shell.register_magic_function(RxMagic(shell.user_ns).run, "line_cell", "rx")


def _options(line: str) -> tuple[list[str], list[str]]:
    parser = argparse.ArgumentParser(add_help=False, exit_on_error=False)
    for flags in (("-i", "--input"), ("-o", "--output")):
        parser.add_argument(*flags, action="extend", default=[], type=lambda text: text.split(","))
    try:
        options, unknown = parser.parse_known_args(re.sub(r"\s*,\s*", ",", line).split())
    except argparse.ArgumentError as error:
        raise UsageError(str(error)) from None
    if unknown:
        raise UsageError(f"%%rx takes -i NAMES and -o NAMES, not {' '.join(unknown)}")
    return options.input, options.output


def _display(formats: dict[str, Any]) -> None:
    sys.stdout.flush()
    display(formats, raw=True)
