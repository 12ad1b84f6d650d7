"""A finished table for a paper, in no format yet: headers that span, ruled sections and notes."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple, TypeAlias

from formula_repl.printing.layout import Side

# A "label" is the author's own, and may hold markup. Any other run stays text in every format.
RunKind: TypeAlias = Literal[
    "text", "name", "indent", "label", "number", "stars", "sup", "sub", "em", "strong"
]


class Run(NamedTuple):
    text: str
    kind: RunKind = "text"


Rich: TypeAlias = tuple[Run, ...]


class Cell(NamedTuple):
    runs: Rich = ()
    span: int = 1
    is_underlined: bool = False


Row: TypeAlias = list[Cell]


def cell(*runs: str | Run, span: int = 1, is_underlined: bool = False) -> Cell:
    each = (Run(run) if isinstance(run, str) else run for run in runs)
    return Cell(tuple(run for run in each if run.text), span, is_underlined)


def label(text: str) -> Run:
    return Run(text, "label")


def decimals(number: float, digits: int, separator: str = "") -> str:
    """Empty for NaN."""
    if not math.isfinite(number):
        return "" if math.isnan(number) else "Inf" if number > 0 else "-Inf"
    return f"{number:,.{digits}f}".replace(",", separator)


def squared(text: str) -> Rich:
    """A title of ours, in which ^2 is a raised 2."""
    before, mark, after = text.partition("^2")
    return cell(before, Run(mark[1:], "sup"), after).runs


def merged(cells: Iterable[Cell]) -> Row:
    """Equal neighbours make one cell."""
    return [first._replace(span=len([*same])) for first, same in groupby(cells)]


def labelled_row(texts: Sequence[str], width: int) -> Row:
    """A row of the author's, filled out to `width` cells."""
    return [cell(label(text)) for text in (*texts, *[""] * width)][:width]


def placed(row: Row) -> Iterator[tuple[int, Cell]]:
    """Each cell with its first column."""
    place = 0
    for each in row:
        yield place, each
        place += each.span


class Grid(NamedTuple):
    head: Sequence[Row]
    # A rule parts each from the next.
    sections: Sequence[Sequence[Row]]
    notes: Sequence[Rich] = ()
    caption: Rich = ()
    # By default the first column is set left, and the rest are centred.
    sides: Sequence[Side] = ()

    @property
    def filled_sections(self) -> list[Sequence[Row]]:
        return [section for section in self.sections if section]

    @property
    def body(self) -> list[Row]:
        return [row for section in self.sections for row in section]

    @property
    def width(self) -> int:
        return max((sum(each.span for each in row) for row in (*self.head, *self.body)), default=1)

    def side(self, place: int) -> Side:
        return self.sides[place] if self.sides else "centre" if place else "left"

    def without_markup(self) -> "Grid":
        """With the author's labels taken as text."""

        def plain(runs: Rich) -> Rich:
            return tuple(Run(run.text) if run.kind == "label" else run for run in runs)

        def plain_rows(rows: Sequence[Row]) -> list[Row]:
            return [[each._replace(runs=plain(each.runs)) for each in row] for row in rows]

        sections, notes = [*map(plain_rows, self.sections)], [*map(plain, self.notes)]
        return Grid(plain_rows(self.head), sections, notes, plain(self.caption), self.sides)
