"""A tibble as lines: the first rows, and as many columns as fit."""

import re
import textwrap
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate

import numpy as np

from formula_repl.printing.layout import display_width, pad_all, widest
from formula_repl.printing.style import Style
from formula_repl.printing.values.cells import cell_texts
from formula_repl.printing.values.tibble_cells import (
    ELLIPSIS,
    CellStyle,
    Pillar,
    column_title,
    column_type,
    cut,
    pillars,
)
from formula_repl.syntax.literals import quote
from formula_repl.values.coerce import as_text, class_of, text_items
from formula_repl.values.core import NULL, Value, Vector
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.tibble import Grouping, group_names, has_class

_MOST_FOOTER_LINES = 7
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
# Stands for a space at which a line must not break.
_TIE = "\0"
# A zero-width space follows each footnote mark.
_MARK = re.compile("(?<= )[⁰¹²³⁴⁵⁶⁷⁸⁹]+")


def tibble_lines(
    frame: Frame, rows: int, width: int, line_width: int, style: CellStyle
) -> Iterator[str]:
    """Show so many rows. A `width` beyond `line_width` continues in further panels."""
    top = frame.take_rows(np.arange(min(rows, frame.nrow)), renumber=True)
    yield f"# A tibble: {frame.nrow:,} × {len(frame.names):,}"
    if heading := _groups_heading(frame):
        title, keys = heading
        yield f"# {title + ':':<9} {keys}" if keys else f"# {title}: "
    marker = "*" if frame.row_names.kind == "character" else ""
    labels = pad_all(["", marker, *map(str, range(1, top.nrow + 1))])
    parts = [_Parts(name, column, style) for name, column in top.items()]
    panels = _panels(parts, widest(labels), width, line_width) if top.nrow else []
    shortened: list[str] = []
    for panel, room in panels:
        yield from map(" ".join, zip(labels, *_fitted(panel, room, shortened), strict=True))
    hidden = [text for column in parts for text in column.unshown()]
    more = "more " if frame.nrow else ""
    footer = _Footer(min(width, line_width))
    if frame.nrow > top.nrow and frame.names:
        footer.add(_counted(frame.nrow - top.nrow, "more row"), [])
    if shortened:
        footer.add(f"abbreviated name{'s' * (len(shortened) > 1)}:", shortened)
    if hidden:
        footer.add(_counted(len(hidden), f"{more}variable") + ":", hidden)
    yield from footer.lines


def _groups_heading(frame: Frame) -> tuple[str, str] | None:
    names = ", ".join(group_names(frame))
    if has_class(frame, "rowwise_df"):
        return "Rowwise", names
    return ("Groups", f"{names} [{Grouping.of(frame).groups.size:,}]") if names else None


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


class _Parts:
    """A column's pillars, of which a matrix has several, and how many have found a place."""

    def __init__(self, name: str, column: Vector, style: CellStyle) -> None:
        self.title, self.column, self.style = column_title(name), column, style
        self.placed = 0

    @cached_property
    def pillars(self) -> list[Pillar]:
        return list(pillars(self.title, self.column, self.style))

    def take(self, room: int) -> list[Pillar]:
        """As many more pillars as fit."""
        rest = self.pillars[self.placed :]
        count = bisect_right(list(accumulate(1 + pillar.least_width for pillar in rest)), room)
        self.placed += count
        return rest[:count]

    def unshown(self) -> list[str]:
        """What the footer says of the rest."""
        if not self.placed:
            return [f"{self.title} {column_type(self.column)}"]
        rest = self.pillars[self.placed :]
        if is_frame(self.column):
            return [f"{self.title * (not i)}{one.title} {one.kind}" for i, one in enumerate(rest)]
        span = f"{self.placed + 1}:" * (len(rest) > 1) + str(len(self.pillars))
        return [f"{self.title}[{span}] {rest[0].kind}"] if rest else []


# Each pillar that is sure of a place, with the column that it comes from.
_Panel = list[tuple[Pillar, _Parts]]


def _panels(
    columns: list[_Parts], label_width: int, width: int, line_width: int
) -> list[tuple[_Panel, int]]:
    """The panels, each with its room. In a lone one, a matrix is sure only of its first pillar."""
    panels: list[tuple[_Panel, int]] = []
    has_panels, left = width > line_width, 0
    for column in columns:
        for pillar in column.pillars[: None if has_panels else 1]:
            needed = 1 + (pillar.full_width if has_panels else pillar.least_width)
            if needed > left:
                room = min(width - len(panels) * line_width, line_width) - label_width
                if room < 1 + pillar.least_width:
                    return panels
                panels.append(([], left := room))
            panels[-1][0].append((pillar, column))
            column.placed += 1
            left -= needed
    return panels


def _fitted(panel: _Panel, room: int, shortened: list[str]) -> Iterator[list[str]]:
    """Spare room goes to the columns from the left. Titles that are cut join `shortened`."""
    spare = room - sum(1 + pillar.least_width for pillar, _ in panel)
    waiting = deque(panel)
    while waiting:
        pillar, column = waiting.popleft()
        allowed = pillar.least_width + spare
        mark = str(len(shortened) + 1).translate(_SUPERSCRIPTS)
        if display_width(pillar.title) > allowed:
            shortened.append(mark + pillar.title)
        lines = pillar.lines(allowed, mark)
        spare = allowed - display_width(lines[0])
        yield lines
        if column.placed == 1:
            others = column.take(spare)
            spare -= sum(1 + other.least_width for other in others)
            waiting.extendleft((other, column) for other in reversed(others))


class _Footer:
    def __init__(self, width: int) -> None:
        self.width = width
        self.lines: list[str] = []

    def add(self, heading: str, items: list[str]) -> None:
        text = f"{heading} {', '.join(item.replace(' ', _TIE) for item in items)}"
        wrapped = textwrap.wrap(
            text,
            max(self.width - 1, 20),
            initial_indent="# ℹ ",
            subsequent_indent="#   ",
            break_long_words=False,
            break_on_hyphens=False,
        )
        room = max(_MOST_FOOTER_LINES - len(self.lines), 1)
        if len(wrapped) > room:
            last = wrapped[room - 1]
            last = last if len(last) + 2 < self.width else last.rpartition(" ")[0]
            wrapped[room - 1 :] = [f"{last} {ELLIPSIS}"]
        self.lines += [_MARK.sub("\\g<0>\u200b", line.replace(_TIE, " ")) for line in wrapped]


def glimpse_lines(frame: Frame, style: Style, cell_style: CellStyle) -> Iterator[str]:
    """A line for each column, with as many of its values as fit."""
    yield f"Rows: {frame.nrow:,}"
    yield f"Columns: {len(frame.names):,}"
    if heading := _groups_heading(frame):
        yield ": ".join(heading)
    top = frame.take_rows(np.arange(min(frame.nrow, style.width // 3)), renumber=True)
    titles = pad_all([column_title(name) for name in frame.names], "left")
    for title, column in zip(titles, top.columns, strict=True):
        values = ", ".join(_glimpsed(column, style, cell_style))
        yield cut(f"$ {title} {column_type(column)} {values}", style.width - 1)


def _glimpsed(column: Vector, style: Style, cell_style: CellStyle) -> list[str]:
    if is_frame(column) or len(column.dim or ()) > 1:
        shape = column.dim or (Frame.from_value(column).nrow, len(column))
        return [f"<{class_of(column)[0]}[{' x '.join(map(str, shape))}]>"]
    if column.kind == "list":
        return [_glimpsed_item(item, style, cell_style) for item in column.data]
    if column.inherits("factor"):
        has_commas = any("," in level for level in text_items(column.attrs.get("levels", NULL)))
        labels = as_text(column).items()
        return ["NA" if text is None else quote(text) if has_commas else text for text in labels]
    if column.classes:
        return [text.strip() for text in text_items(cell_style.format_classed(column))]
    return [text.strip() for text in cell_texts(column, style)]


def _glimpsed_item(item: Value, style: Style, cell_style: CellStyle) -> str:
    if not isinstance(item, Vector) or (
        item.classes and item.kind == "list" and not is_frame(item)
    ):
        return f"<{class_of(item)[0]}>"
    text = ", ".join(_glimpsed(item, style, cell_style))
    return f"[{text}]" if item.kind == "list" else text if len(item) == 1 else f"<{text}>"
