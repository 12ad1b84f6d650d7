"""Run a document for a page, and keep what each chunk and each piece of inline code gives."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from formula_repl.api.session import Session
from formula_repl.errors import QuitError, RxError, Source
from formula_repl.library.grdevices.devices import Devices
from formula_repl.library.knitr.chunk_defaults import ChunkDefaults
from formula_repl.plotting.devices.screen import Widget
from formula_repl.report.chunk_html import Block, chunk_blocks
from formula_repl.report.document import Chunk, Document, Inline
from formula_repl.report.inline import InlineValue, inline_value
from formula_repl.report.options import ChunkOptions, options_of
from formula_repl.report.running import not_run_note, prepare, showing_errors, working_folder
from formula_repl.report.transcript import Piece, Text, Transcript
from formula_repl.syntax.nodes import Node
from formula_repl.syntax.parser import parse
from formula_repl.values.core import NULL


@dataclass
class Results:
    """What takes the place of each marker, and the scripts that the live figures need."""

    values: dict[str, InlineValue] = field(default_factory=dict)
    chunks: dict[str, list[Block]] = field(default_factory=dict)
    libraries: set[str] = field(default_factory=set)


def knit(document: Document) -> Results:
    transcript = Transcript()
    try:
        with Session(transcript) as session:
            return _Knitter(document, session, transcript).run()
    except QuitError as leaving:
        raise RxError(f"{leaving.message}, so no page was written") from None
    finally:
        _pass_on(transcript.take())


class _Knitter:
    def __init__(self, document: Document, session: Session, transcript: Transcript) -> None:
        self.document = document
        self.interpreter = session.interpreter
        self.transcript = transcript
        self.devices = self.interpreter.state(Devices)
        self.results = Results()
        transcript.flush_plots = self.devices.after_run

    def run(self) -> Results:
        if self.document.is_quarto:
            self.interpreter.state(ChunkDefaults).values["comment"] = NULL
        prepare(self.document, self.interpreter)
        for part in self.document.parts:
            with working_folder(self.document, self.interpreter):
                if isinstance(part, Inline):
                    self.results.values[part.marker] = self._value(part)
                else:
                    self.results.chunks[part.marker] = self._blocks(part)
        return self.results

    def _value(self, inline: Inline) -> InlineValue:
        statements = parse(inline.code)
        value = self.interpreter.run(statements, echo=False)
        with self.interpreter.running(statements[-1] if statements else None) as context:
            return inline_value(context, value if self.interpreter.visible else NULL)

    def _blocks(self, chunk: Chunk) -> list[Block]:
        options = options_of(chunk, self.interpreter)
        if self.document.is_quarto:
            # Quarto counts messages among warnings.
            options = replace(options, message=options.message and options.warning)
        _pass_on(self.transcript.take())
        self.transcript.size = options.figure_size
        self._run_chunk(chunk, options)
        with self.interpreter.running():
            self._close_plots()
            pieces = self.transcript.take()
            if not (options.include and options.warning):
                _pass_on(pieces)
            if not options.include:
                return []
            self.results.libraries.update(p.library for p in pieces if isinstance(p, Widget))
            return chunk_blocks([*map(self._without_place, pieces)], options, chunk.language)

    def _run_chunk(self, chunk: Chunk, options: ChunkOptions) -> None:
        add = self.transcript.add
        if chunk.language != "r" or not options.eval:
            if options.echo:
                add("code", chunk.code.text)
            if options.eval:
                add("note", not_run_note(chunk))
                print(f"{chunk.opening.place}: {not_run_note(chunk)}", file=sys.stderr)
            return
        for number, (code, statement) in enumerate(_with_code(chunk.code), 1):
            if options.echo.has(number) and code:
                add(
                    "code", code if options.eval.has(number) else re.sub(r"(?m)^(?=.)", "## ", code)
                )
            if statement and options.eval.has(number):
                with showing_errors(options, lambda e: add("error", f"Error: {e.message}\n")):
                    self.interpreter.run([statement])

    def _close_plots(self) -> None:
        """Each chunk starts with a blank page and the usual `par` settings."""
        for number, device in list(self.devices.open.items()):
            if device.screen is self.transcript:
                self.devices.shut(number)

    def _without_place(self, piece: Piece) -> Piece:
        """A warning stands beside its code, so a reader needs no file name or line."""
        if isinstance(piece, Text) and piece.kind == "warning":
            place = rf"{re.escape(self.document.source.name)}:\d+: "
            return Text("warning", re.sub(place, "", piece.text, count=1))
        return piece


def _with_code(source: Source) -> Iterator[tuple[str, Node | None]]:
    """Each statement with the lines that lead up to its end; then any last comments."""
    text, shown = source.text + "\n", 0
    for statement in parse(source):
        end = text.index("\n", statement.span.end) + 1 if statement.span else len(text)
        yield text[shown:end], statement
        shown = end
    if text[shown:].strip():
        yield text[shown:], None


def _pass_on(pieces: list[Piece]) -> None:
    """Warnings that the page will not show are still the author's to see."""
    sys.stderr.writelines(p.text for p in pieces if isinstance(p, Text) and p.kind == "warning")
