"""Choose, order and lay out what a chunk gave, as its options ask."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from html import escape
from itertools import count, groupby
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Literal, NamedTuple

from markupsafe import Markup

from formula_repl.library.knitr.images import embedded_image
from formula_repl.plotting.devices.saving import save_figure
from formula_repl.plotting.devices.screen import Widget
from formula_repl.report.labels import label_html
from formula_repl.report.options import ChunkOptions
from formula_repl.report.references import numbered
from formula_repl.report.templates import filled, highlighted
from formula_repl.report.transcript import Kind, Piece, Text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PIXELS_PER_INCH = 96
# Twice the dots that a figure is shown with, to be sharp on dense screens.
_DENSITY = 2
_RESULTS = ("printed", "markdown", "markup", "table")
_CONSOLE = ("printed", "message", "warning", "error")
_WIDTH = re.compile(r"([\d.]+)(%|px|in|cm|mm|em|pt)?")


class Block(NamedTuple):
    """Finished HTML; Markdown in which HTML stays text; or markup, which may hold both."""

    text: str
    form: Literal["html", "markdown", "markup"] = "html"


def chunk_blocks(
    pieces: list[Piece], options: ChunkOptions, language: str, hooked: Callable[[Text], str | None]
) -> list[Block]:
    """`hooked` gives the markup that a hook of the author's writes for a piece, if there is one."""
    pieces = _with_kept_figures(pieces, options)
    shown = [_as_asked(piece, options) for piece in pieces if _is_shown(_kind(piece), options)]
    shown.sort(key=lambda piece: _delay(_kind(piece), options))
    merged = _merged(_commented(piece, options) for piece in _merged(shown))
    blocks, figures = list[Block](), count()
    for piece in merged:
        if not isinstance(piece, Text) or piece.kind == "image":
            blocks.append(Block(_figure(piece, next(figures), options)))
        elif piece.kind == "markup" or (piece.kind == "markdown" and options.is_asis):
            blocks.append(Block(piece.text, "markup"))
        elif piece.kind == "markdown":
            blocks.append(Block(piece.text, "markdown"))
        elif (markup := hooked(piece)) is not None:
            blocks.append(Block(markup, "markup"))
        elif piece.text.strip():
            blocks.append(Block(_text_html(piece, options, language)))
    return blocks


def captioned(blocks: list[Block], label: str, caption: str, *, numbers_all: bool) -> list[Block]:
    """Give tables Quarto's `tbl-cap`, and number what has its kind of label, or all in bookdown."""

    def number(found: re.Match[str]) -> str:
        kind = "fig" if found[0] == "<figcaption>" else "tab"
        if label.startswith("fig-" if kind == "fig" else "tbl-"):
            return found[0] + numbered(label)
        return found[0] + numbered(f"{kind}:{label}") if numbers_all else found[0]

    def finished(html: str) -> str:
        if caption and "<caption>" not in html:
            added = f"<caption>{label_html(caption)}</caption>"
            html = re.sub("<table[^>]*>", lambda found: found[0] + added, html, count=1)
        return re.sub("<(?:fig)?caption>", number, html)

    return [Block(finished(block.text)) if block.form == "html" else block for block in blocks]


def console_html(text: str, kind: str) -> str:
    escaped = escape(text.rstrip("\n"), quote=False)
    return f'<pre class="output {kind}"><samp>{escaped}</samp></pre>\n'


def _with_kept_figures(pieces: list[Piece], options: ChunkOptions) -> list[Piece]:
    places = [place for place, piece in enumerate(pieces) if not isinstance(piece, Text | Widget)]
    dropped = {"none": places, "first": places[1:], "last": places[:-1]}.get(options.fig_keep, [])
    return [piece for place, piece in enumerate(pieces) if place not in dropped]


def _kind(piece: Piece) -> Kind:
    return piece.kind if isinstance(piece, Text) else "image"


def _is_shown(kind: Kind, options: ChunkOptions) -> bool:
    if kind in ("code", "note"):
        return True
    switches = {
        "message": options.message,
        "warning": options.warning,
        "image": options.fig_show != "hide",
        **dict.fromkeys(_RESULTS, options.results not in ("hide", False)),
    }
    return bool(options.output) and switches.get(kind, True)


def _as_asked(piece: Piece, options: ChunkOptions) -> Piece:
    is_prose = _kind(piece) == "printed" and "asis" in (options.results, options.output)
    if not (is_prose and isinstance(piece, Text)):
        return piece
    return Text("table", piece.table) if piece.table else Text("markdown", piece.text)


def _delay(kind: Kind, options: ChunkOptions) -> int:
    """What is held comes after the rest of the chunk: results first, and then figures."""
    if kind == "image":
        return 2 * (options.fig_show == "hold")
    return int(kind in _RESULTS and options.results == "hold")


def _merged(pieces: Iterable[Piece]) -> Iterator[Piece]:
    """Neighbouring text of one kind makes one block."""
    for kind, group in groupby(pieces, _kind):
        if kind in ("image", "table"):
            yield from group
        else:
            yield Text(kind, "".join(piece.text for piece in group if isinstance(piece, Text)))


def _commented(piece: Piece, options: ChunkOptions) -> Piece:
    if not isinstance(piece, Text) or piece.kind not in _CONSOLE:
        return piece
    prefix = options.comment and options.comment + " "
    lines = piece.text.rstrip("\n").split("\n") if piece.text.strip() else []
    text = "".join(f"{prefix}{line}\n" for line in lines)
    return Text("code" if options.collapse and options.echo else piece.kind, text)


def _text_html(piece: Text, options: ChunkOptions, language: str) -> str:
    if piece.kind == "code":
        return filled("code.html", code=highlighted(piece.text, language), options=options)
    if piece.kind == "table":
        return f'<div class="table-frame">{piece.text}</div>\n'
    if piece.kind == "note":
        return f'<p class="note">{escape(piece.text)}</p>\n'
    return console_html(piece.text, piece.kind)


def _figure(piece: Piece, number: int, options: ChunkOptions) -> str:
    caption = Markup(label_html(_recycled(options.fig_cap, number)))
    width, height = (round(inches * _PIXELS_PER_INCH) for inches in options.figure_size)
    ready = piece.text if isinstance(piece, Text) else ""
    given = _WIDTH.fullmatch(options.out_width)
    return filled(
        "figure.html",
        content=Markup(piece.body if isinstance(piece, Widget) else ready),
        address="" if isinstance(piece, Text | Widget) else _png_address(piece),
        is_live=isinstance(piece, Widget),
        caption=caption,
        alt=_recycled(options.fig_alt, number) or caption.striptags() or "Plot",
        width=given[1] + (given[2] or "px") if given else "" if ready else f"{width}px",
        height=height,
        options=options,
    )


def _recycled(texts: list[str] | None, number: int) -> str:
    return texts[number % len(texts)] if texts else ""


def _png_address(figure: Figure) -> str:
    with TemporaryDirectory() as folder:
        save_figure(figure, file := f"{folder}/figure.png", dpi=_PIXELS_PER_INCH * _DENSITY)
        return embedded_image(file)
