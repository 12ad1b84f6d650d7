"""A table in Pandoc's four styles, as `pander` writes them."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, zip_longest
from textwrap import TextWrapper
from typing import Literal, NamedTuple

from formula_repl.errors import RxError
from formula_repl.printing.layout import Side, pad, widest
from formula_repl.printing.paragraphs import wrap_paragraphs
from formula_repl.printing.tables.table import Emphasis, Table, pipe_rule

PandocStyle = Literal["multiline", "grid", "simple", "rmarkdown"]

_MARKS: dict[Emphasis, str] = {"code": "`", "em": "*", "strong": "**"}
_BLANK_HEADER = "&nbsp;"


class _Strip(NamedTuple):
    """A column whose cells, the header first, are marked up and broken into lines."""

    cells: list[list[str]]
    side: Side
    # With a space on each side of the text.
    width: int


class PandocLayout(NamedTuple):
    style: PandocStyle
    table_width: float
    # Recycled over the columns.
    cell_widths: Sequence[float]
    keeps_line_breaks: bool
    # Leave out Markdown's marks, but keep the room that they take.
    is_plain: bool
    caption_prefix: str
    continues: str
    continues_affix: str

    def text(self, table: Table) -> str:
        """The table, in several panels if it is too wide."""
        table = table if table.columns[0].cells else _headers_as_row(table)
        strips = [self._strip(table, place) for place in range(len(table.columns))]
        *earlier, last = self._panels(strips, int(table.has_labels))
        captions = [*[self.continues] * len(earlier), ""]
        if table.caption:
            captions[0] = f"{table.caption} {self.continues_affix}" if earlier else table.caption
        return " ".join(
            "\n".join(["", *self._lines(panel, table.has_header), "", ""])
            + (f"{self.caption_prefix}{caption}\n\n" if caption else "")
            for panel, caption in zip([*earlier, last], captions, strict=True)
        )

    @property
    def _has_borders(self) -> bool:
        return self.style in ("grid", "rmarkdown")

    def _strip(self, table: Table, place: int) -> _Strip:
        header, texts, side = table.columns[place]
        limit = self.cell_widths[max(place - table.has_labels, 0) % len(self.cell_widths)]
        marked = [_marked(t, table.emphasis.get((row, place), ())) for row, t in enumerate(texts)]
        if self.style == "rmarkdown":
            marked = [text.replace("|", r"\|") for text in marked]
        header = (header or _BLANK_HEADER) if table.has_header else ""
        cells = [self._broken(text, limit) for text in (header, *marked)]
        width = max(map(widest, cells)) + 2
        if self.is_plain:
            cells = [self._broken(text, limit) for text in (table.headers[place], *texts)]
        return _Strip(cells, side, width)

    def _broken(self, text: str, limit: float) -> list[str]:
        if self.style in ("simple", "rmarkdown"):
            if "\n" in text:
                hint = 'Use style = "multiline" or "grid".'
                raise RxError(f"a {self.style} table cannot hold a line break", hint=hint)
            return [text.strip()]
        if "\n" not in text:
            return list(wrap_paragraphs(text, limit + 1))
        # Only a cell with a line break keeps its runs of spaces.
        width = int(max(min(limit, len(text)), 1))
        wrapper = TextWrapper(width, break_long_words=False, break_on_hyphens=False)
        pieces = text.splitlines() if self.keeps_line_breaks else [text]
        return [line.strip() for piece in pieces for line in wrapper.wrap(piece) or [""]]

    def _panels(self, strips: list[_Strip], repeated: int) -> Iterator[list[_Strip]]:
        """Runs of columns, each led by the `repeated` ones.

        pander leaves out the gaps between columns in judging whether a table fits, but counts
        them in choosing where to cut it.
        """
        while len(strips) > repeated + 1:
            widths = [strip.width + self._has_borders for strip in strips]
            if sum(widths) < self.table_width:
                break
            ends = accumulate(width + 1 for width in widths)
            count = max(sum(end - 1 <= self.table_width for end in ends), repeated + 1)
            if count == len(strips):
                break
            yield strips[:count]
            strips = strips[:repeated] + strips[count:]
        yield strips

    def _lines(self, strips: list[_Strip], has_header: bool) -> list[str]:
        header, *rows = (self._row(strips, row) for row in range(len(strips[0].cells)))
        dashes = ["-" * strip.width for strip in strips]
        if self.style == "rmarkdown":
            rule = f"|{'|'.join(pipe_rule(strip.width, strip.side) for strip in strips)}|"
            return [*[""] * has_header, *header, rule, *_joined(rows)]
        if self.style == "grid":
            rule = f"+{'+'.join(dashes)}+"
            top = [*header, rule.replace("-", "=")] if has_header else []
            return ["", rule, *top, *_joined(rows, rule), rule]
        rule = " ".join(dashes)
        if self.style == "simple":
            return (
                ["", *header, rule, *_joined(rows)] if has_header else [rule, *_joined(rows), rule]
            )
        if has_header:
            return ["-" * len(rule), *header, rule, *_joined(rows, ""), "-" * len(rule)]
        return [rule, *_joined(rows, ""), *[""] * (len(rows) == 1), rule]

    def _row(self, strips: list[_Strip], row: int) -> list[str]:
        lines = []
        for texts in zip_longest(*(strip.cells[row] for strip in strips), fillvalue=""):
            pairs = zip(texts, strips, strict=True)
            if self._has_borders:
                lines.append(f"| {' | '.join(pad(t, s.width - 2, s.side) for t, s in pairs)} |")
            else:
                lines.append(" ".join(pad(text, strip.width, strip.side) for text, strip in pairs))
        return lines


def _marked(text: str, emphasis: Sequence[Emphasis]) -> str:
    for kind in emphasis:
        text = f"{_MARKS[kind]}{text.strip()}{_MARKS[kind]}" if text.strip() else text
    return text


def _headers_as_row(table: Table) -> Table:
    """Pandoc has no table without rows."""
    columns = [column._replace(header="", cells=[column.header]) for column in table.columns]
    bold: dict[tuple[int, int], list[Emphasis]] = {(0, n): ["strong"] for n in range(len(columns))}
    return Table(columns, table.caption, has_header=False, emphasis=bold)


def _joined(rows: Sequence[list[str]], *between: str) -> list[str]:
    return [line for row in rows for line in (*between, *row)][len(between) :]
