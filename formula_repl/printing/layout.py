"""The one column layout: padding, and wrapping to the line width."""

import unicodedata
from collections.abc import Iterator, Sequence
from itertools import accumulate, repeat
from typing import Literal, NamedTuple

Side = Literal["left", "right", "centre"]


def display_width(text: str) -> int:
    # No mark that combines and no wide character comes before U+0300.
    if text.isascii() or max(text) < "\u0300":
        return len(text)
    return sum(
        0 if unicodedata.combining(char) else 1 + (unicodedata.east_asian_width(char) in "WF")
        for char in text
    )


def widest(texts: Sequence[str]) -> int:
    measure = len if "".join(texts).isascii() else display_width
    return max(map(measure, texts), default=0)


def pad(text: str, width: int, side: Side = "right") -> str:
    """Text set to one side of a field."""
    room = max(width - display_width(text), 0)
    before = room if side == "right" else 0 if side == "left" else room // 2
    return " " * before + text + " " * (room - before)


def clip(text: str, width: int) -> str:
    """As much of the start of a text as fits a field."""
    if text.isascii():
        return text[: max(width, 0)]
    ends = accumulate(map(display_width, text))
    return text[: sum(end <= width for end in ends)]


def shortened(text: str, width: int) -> str:
    """Text that is too wide, ended with four dots."""
    return text if display_width(text) <= width else clip(text, max(width, 6) - 4) + "...."


def pad_all(texts: Sequence[str], side: Side = "right", at_least: int = 0) -> list[str]:
    width = max(widest(texts), at_least)
    if side != "centre" and all(map(str.isascii, texts)):
        justify = str.rjust if side == "right" else str.ljust
        return list(map(justify, texts, repeat(width)))
    return [pad(text, width, side) for text in texts]


def indexed_lines(cells: Sequence[str], width: int, gap: int = 1) -> Iterator[str]:
    """Cells of one width, each line led by the position of its first: `[1] a b c`."""
    label_width = len(str(len(cells))) + 2
    per_line = max(1, (width - label_width) // (widest(cells[:1]) + gap))
    for start in range(0, len(cells), per_line):
        row = [f"[{start + 1}]".rjust(label_width), *cells[start : start + per_line]]
        yield (" " * gap).join(row)


def named_lines(
    names: Sequence[str], cells: Sequence[str], width: int, gap: int = 1
) -> Iterator[str]:
    """Cells under their names, all in fields of one width."""
    field = max(widest(names), widest(cells))
    per_line = max(1, width // (field + gap))
    for start in range(0, len(cells), per_line):
        for row in (names, cells):
            yield "".join(pad(text, field) + " " * gap for text in row[start : start + per_line])


class Column(NamedTuple):
    header: str
    cells: Sequence[str]
    side: Side = "right"


def grid_lines(
    row_labels: Sequence[str],
    columns: Sequence[Column],
    width: int,
    gap: int = 1,
    *,
    corner: str = "",
    title: str | None = None,
) -> Iterator[str]:
    """A table whose columns continue in further panels when they pass `width`.

    `corner` heads the row labels, and `title` stands above the column headers.
    """
    labels = pad_all([corner, *row_labels], "left")
    label_width = widest(labels[:1])
    panels: list[list[list[str]]] = [[]]
    used = label_width
    for header, cells, side in columns:
        padded = pad_all([header, *cells], side)
        needed = widest(padded[:1]) + gap
        if panels[-1] and used + needed >= width:
            panels.append([])
            used = label_width
        panels[-1].append(padded)
        used += needed
    for panel in panels:
        if title is not None:
            yield " " * label_width + title
        for row in zip(labels, *panel, strict=True):
            yield (" " * gap).join(row)
