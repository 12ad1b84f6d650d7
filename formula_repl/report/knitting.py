"""Run a document for a page, and keep what each chunk and each piece of inline code gives."""

import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from formula_repl.api.session import Session
from formula_repl.errors import QuitError, RxError, Source
from formula_repl.library.grdevices.devices import Devices
from formula_repl.library.knitr.chunk_defaults import ChunkDefaults, KnitSettings
from formula_repl.library.knitr.hooks import chunk_hook_texts, hooked_inline_value, hooked_text
from formula_repl.library.knitr.inline import InlineValue
from formula_repl.library.knitr.knitting import Knitting
from formula_repl.plotting.devices.screen import Widget
from formula_repl.report.chunk_html import Block, captioned, chunk_blocks
from formula_repl.report.document import Chunk, Document, Inline
from formula_repl.report.options import ChunkOptions, options_of
from formula_repl.report.running import (
    PAGE_LANGUAGES,
    children,
    not_run_note,
    parts_to_run,
    prepare,
    showing_errors,
    with_its_code,
    working_folder,
)
from formula_repl.report.transcript import Piece, Text, Transcript
from formula_repl.syntax.nodes import Constant, Name, Node, call
from formula_repl.syntax.parser import parse
from formula_repl.values.core import NULL, scalar
from formula_repl.values.frame import is_frame

_BLOCK_MARKUP = re.compile(r"\A#+ |\A!\[|\n\s*\n|\n\s*(?:[-*|#]|\d+\.)")
_FRAME_PRINTERS = {"kable": "kable", "paged": "datatable"}
# knitr's name for the hook that writes each kind of text.
_HOOKS = {"code": "source", "printed": "output"} | {k: k for k in ("message", "warning", "error")}


@dataclass
class Results:
    """What takes the place of each marker, and the scripts that the live figures need."""

    prose: str = ""
    values: dict[str, InlineValue] = field(default_factory=dict)
    # The markers of the values that may hold HTML.
    vouched_for: set[str] = field(default_factory=set)
    chunks: dict[str, list[Block]] = field(default_factory=dict)
    libraries: set[str] = field(default_factory=set)


def knit(document: Document, params: Mapping[str, str]) -> Results:
    transcript = Transcript()
    try:
        with Session(transcript) as session:
            return _Knitter(document, session, transcript).run(params)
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

    def run(self, params: Mapping[str, str]) -> Results:
        if self.document.is_quarto:
            self.interpreter.state(ChunkDefaults).values["comment"] = NULL
        self.interpreter.state(Knitting).makes_a_page = True
        self.interpreter.state(KnitSettings).values["rmarkdown.pandoc.to"] = scalar("html")
        self.interpreter.run([call("options", useFancyQuotes=Constant(False))], echo=False)
        prepare(self.document, self.interpreter, params)
        self.results.prose = self._knit(self.document)
        return self.results

    def _knit(self, document: Document) -> str:
        """Run the code, and give the prose as far as `knit_exit` allows."""
        for part in parts_to_run(document, self.interpreter):
            with working_folder(document, self.interpreter):
                if isinstance(part, Inline):
                    self._inline(part)
                else:
                    self.results.chunks[part.marker] = self._blocks(part, document)
            if self.interpreter.state(Knitting).has_ended:
                return "".join(document.prose.partition(part.marker)[:2])
        return document.prose

    def _inline(self, inline: Inline) -> None:
        statements = parse(inline.code)
        _pass_on(self.transcript.take())
        value = self.interpreter.run(statements, echo=False)
        value = value if self.interpreter.visible else NULL
        with self.interpreter.running(statements[-1] if statements else None) as context:
            if value.inherits("knitr_kable"):
                context.call("print", value)
                value = NULL
            shown = hooked_inline_value(context, value)
        _pass_on(pieces := self.transcript.take())
        written = [piece for piece in pieces if isinstance(piece, Text)]
        if prose := "".join(piece.text for piece in written if piece.kind == "markdown"):
            shown = InlineValue.plain(prose)
        self.results.values[inline.marker] = shown
        if is_markup := value.inherits("knit_asis"):
            self.results.vouched_for.add(inline.marker)
        # On a line of its own, a value may be a table, a heading or several paragraphs.
        if tables := [piece for piece in written if piece.kind in ("table", "image")]:
            blocks = chunk_blocks([*tables], ChunkOptions(), "r", lambda _: None)
            self.results.chunks[inline.marker] = blocks
        elif _BLOCK_MARKUP.search(shown.markdown):
            block = Block(shown.markdown, "markup" if is_markup else "markdown")
            self.results.chunks[inline.marker] = [block]

    def _blocks(self, chunk: Chunk, document: Document) -> list[Block]:
        options = options_of(chunk, self.interpreter)
        if self.document.is_quarto:
            # Quarto counts messages among warnings.
            options = replace(options, message=options.message and options.warning)
        if options.child:
            texts = map(self._knit, children(chunk, options, self.interpreter))
            return [Block(text, "markup") for text in texts if options.include]
        _pass_on(self.transcript.take())
        self.transcript.size = options.figure_size
        self._run_hooks(before=True)
        self._run_chunk(with_its_code(chunk, options, document, self.interpreter), options)
        self._run_hooks(before=False)
        with self.interpreter.running(Name(chunk.label, chunk.opening)) as context:
            self._close_plots()
            pieces = self.transcript.take()
            if not (options.include and options.warning):
                _pass_on(pieces)
            if not options.include:
                return []
            self.results.libraries.update(p.library for p in pieces if isinstance(p, Widget))
            blocks = chunk_blocks(
                [*map(self._without_place, pieces)],
                options,
                chunk.language,
                lambda piece: hooked_text(context, _HOOKS.get(piece.kind, ""), piece.text),
            )
        is_bookdown = any(name.startswith("bookdown::") for name in self.document.header.formats)
        return captioned(blocks, chunk.label, options.tbl_cap, numbers_all=is_bookdown)

    def _run_hooks(self, *, before: bool) -> None:
        with self.interpreter.running() as context:
            for markup in chunk_hook_texts(context, before=before):
                self.transcript.add("markup", markup)

    def _run_chunk(self, chunk: Chunk, options: ChunkOptions) -> None:
        add = self.transcript.add
        if chunk.language != "r" or not options.eval:
            if options.echo and chunk.language != "asis":
                add("code", chunk.code.text)
            if options.eval and chunk.language in PAGE_LANGUAGES:
                if options.echo or chunk.language != "asis":
                    add("markup", PAGE_LANGUAGES[chunk.language].format(chunk.code.text))
            elif options.eval:
                add("note", not_run_note(chunk))
                print(f"{chunk.opening.place}: {not_run_note(chunk)}", file=sys.stderr)
            return
        for number, (code, statement) in enumerate(_with_code(chunk.code), 1):
            if options.echo.has(number) and code:
                code = code if options.eval.has(number) else re.sub(r"(?m)^(?=.)", "## ", code)
                add("code", _prompted(code) if options.prompt else code)
            if statement and options.eval.has(number):
                with showing_errors(options, lambda e: add("error", f"Error: {e.message}\n")):
                    self._run_statement(statement, _FRAME_PRINTERS.get(options.df_print))

    def _run_statement(self, statement: Node, frame_printer: str | None) -> None:
        value = self.interpreter.run([statement], echo=frame_printer is None)
        if frame_printer and self.interpreter.visible:
            is_plain = is_frame(value) and not value.inherits("anova")
            with self.interpreter.running(statement) as context:
                context.call("print", context.call(frame_printer, value) if is_plain else value)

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


def _prompted(code: str) -> str:
    """As typed at the prompt: comments and a statement's first line after >, the rest after +."""
    lines = code.splitlines(keepends=True)
    first = next((n for n, line in enumerate(lines) if line.strip()[:1] not in "#"), len(lines))
    return "".join(f"{'+' if n > first else '>'} {line}" for n, line in enumerate(lines))


def _pass_on(pieces: list[Piece]) -> None:
    """Warnings that the page will not show are still the author's to see."""
    sys.stderr.writelines(p.text for p in pieces if isinstance(p, Text) and p.kind == "warning")
