"""Split a document into its header, its prose, and the code to run.

Each chunk and each piece of inline code leaves a marker in the prose. Results take the
markers' places only after the Markdown is parsed, so no value can change the markup around it.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from formula_repl.errors import RxError, Source, Span
from formula_repl.report.metadata import Header, as_code, option_name, read_fields
from formula_repl.syntax.nodes import EMPTY, Call, Constant, Node
from formula_repl.syntax.parser import parse

# Markers start with a digit, so that a dollar sign before one still reads as a price.
MARKER = re.compile(r"0rx[0-9a-f]{12}n\d+z")

_HEADER = re.compile(r"\s*^---[ \t]*\n(?![ \t]*\n)(.*?)^(?:---|\.\.\.)[ \t]*$", re.S | re.M)
_OPENING = re.compile(
    r"^(?P<indent>[ \t>]*)(?P<fence>`{3,})[ \t]*\{(?P<language>\w+)(?P<options>[ ,].*)?\}[ \t]*$",
    re.M,
)
_INLINE = re.compile(r"(?<!``)`(?:r|\{r\})[ \n]([^`]+)`")
_LABEL = re.compile(r"[^=,]*(?:,|$)")
_REFERENCE = re.compile(r"^[ \t]*<<(.+)>>[ \t]*$", re.M)
_R_STYLE_OPTION = re.compile(r"\s*[\w.]+\s*=")


class Inline(NamedTuple):
    marker: str
    code: Source


class Chunk(NamedTuple):
    marker: str
    code: Source
    language: str
    label: str
    options: Mapping[str, Node]
    opening: Span


class Document:
    def __init__(self, source: Source, occasion: str = "") -> None:
        """`occasion` tells apart the markers of a child document that is brought in twice."""
        self.source = source
        self.folder = Path(source.name).expanduser().absolute().parent
        self.is_quarto = source.name.lower().endswith(".qmd")
        # All the code, in the order that it runs.
        self.parts: list[Chunk | Inline] = []
        self._stamp = sha256((occasion + source.text).encode()).hexdigest()[:12]
        top = _HEADER.match(source.text)
        start, end = top.span(1) if top else (0, 0)
        self.header = Header(self._excerpt(self._marked_prose(start, end), start))
        self.prose = "".join(self._marked_body(top.end() if top else 0))

    @property
    def chunks(self) -> list[Chunk]:
        return [part for part in self.parts if isinstance(part, Chunk)]

    def code_labelled(self, labels: Sequence[str]) -> str:
        return "\n".join(
            self.code_of(chunk).text
            for label in labels
            for chunk in self.chunks
            if chunk.label == label and chunk.code.text.strip()
        )

    def code_of(self, chunk: Chunk, outer: frozenset[str] = frozenset()) -> Source:
        """With the chunks that `<<label>>` names. An empty chunk repeats one of its own label."""
        if chunk.label in outer:
            raise RxError(f"the chunk '{chunk.label}' includes itself", chunk.opening)
        filled = {c.label: c for c in self.chunks if c.code.text.strip()}
        code = chunk.code if chunk.code.text.strip() else filled.get(chunk.label, chunk).code

        def included(found: re.Match[str]) -> str:
            other = filled.get(found[1])
            return self.code_of(other, outer | {chunk.label}).text if other else found[0]

        return code._replace(text=_REFERENCE.sub(included, code.text))

    def _marked_body(self, position: int) -> Iterator[str]:
        while opening := _OPENING.search(self.source.text, position):
            yield self._marked_prose(position, opening.start())
            closing = self._closing(opening)
            self.parts.append(self._chunk(opening, closing.start()))
            # The blank line keeps an indented chunk from continuing the paragraph above it.
            yield f"{opening['indent']}\n{opening['indent']}{self.parts[-1].marker}"
            position = closing.end()
        yield self._marked_prose(position, len(self.source.text))

    def _marked_prose(self, start: int, end: int) -> str:
        def mark(found: re.Match[str]) -> str:
            code = self._excerpt(found[1], start + found.start(1))
            self.parts.append(Inline(self._next_marker(), code))
            return self.parts[-1].marker

        return _INLINE.sub(mark, self.source.text[start:end])

    def _closing(self, opening: re.Match[str]) -> re.Match[str]:
        fence = opening["fence"]
        next_fence = re.compile(rf"^[ \t>]*{fence}`*[ \t]*(\{{\w.*)?$", re.M)
        found = next_fence.search(self.source.text, opening.end())
        if found is None or found[1]:
            span = Span(self.source, *opening.span())
            raise RxError("this chunk is never closed", span, hint=f"End it with a line of {fence}")
        return found

    def _chunk(self, opening: re.Match[str], end: int) -> Chunk:
        start, indent = opening.end() + 1, opening["indent"]
        lines = [
            line.removeprefix(indent if line.startswith(indent) else indent.rstrip())
            for line in self.source.text[start:end].split("\n")[:-1]
        ]
        piped = [line[2:] for line in takewhile(lambda line: line.startswith("#|"), lines)]
        in_header = (opening["options"] or "").lstrip(" ,")
        label = ""
        if found := _LABEL.match(in_header):
            label, in_header = found[0].strip(" ,\"'"), in_header[found.end() :]
        options = _r_options(self._excerpt(in_header, opening.start()))
        options |= _piped_options(self._excerpt("\n".join(piped), start))
        if isinstance(given := options.pop("label", None), Constant):
            label = str(given.value)
        code = self._excerpt("\n".join(lines[len(piped) :]), start)
        unnamed = sum(chunk.label.startswith("unnamed-chunk-") for chunk in self.chunks)
        return Chunk(
            self._next_marker(),
            code._replace(first_line=code.first_line + len(piped)),
            opening["language"].lower(),
            label or f"unnamed-chunk-{unnamed + 1}",
            options,
            Span(self.source, *opening.span()),
        )

    def _excerpt(self, text: str, start: int) -> Source:
        return Source(text, self.source.name, Span(self.source, start, start).line)

    def _next_marker(self) -> str:
        return f"0rx{self._stamp}n{len(self.parts)}z"


def _r_options(source: Source) -> dict[str, Node]:
    listed = parse(source._replace(text=f"list({source.text})"))[0]
    args = listed.args if isinstance(listed, Call) else ()
    return {option_name(name): code for name, code in args if name and code is not EMPTY}


def _piped_options(source: Source) -> dict[str, Node]:
    if _R_STYLE_OPTION.match(source.text):
        return _r_options(source)
    return {option_name(name): as_code(item, source) for name, item in read_fields(source).items()}
