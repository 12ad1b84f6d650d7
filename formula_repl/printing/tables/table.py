"""A table for a document: the values that go in, and the finished text cells."""

from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Literal, NamedTuple

from formula_repl.printing.layout import Column, Side
from formula_repl.values.arrays import cell_grid, simple_columns
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Vector
from formula_repl.values.frame import Frame

# Each is the name of its HTML element.
Emphasis = Literal["code", "em", "strong"]

SIDES: Mapping[str, Side] = MappingProxyType({"l": "left", "c": "centre", "r": "right"})


class Sheet(NamedTuple):
    """The columns of a data frame or matrix, not yet written as text."""

    columns: list[Vector]
    headers: list[str] | None
    labels: list[str] | None = None

    @classmethod
    def of_frame(cls, frame: Frame) -> "Sheet":
        frame = simple_columns(frame)
        return cls(frame.columns, frame.names, text_items(frame.row_labels))

    @classmethod
    def of_matrix(cls, matrix: Vector) -> "Sheet":
        labels, headers = map(_texts, matrix.dimnames)
        return cls([matrix.take(cells) for cells in cell_grid(matrix.dim or ()).T], headers, labels)

    @classmethod
    def of_row(cls, vector: Vector) -> "Sheet":
        """A vector's elements under their names."""
        cells = [vector.take(slice(place, place + 1)) for place in range(len(vector))]
        return cls(cells, _texts(vector.name_vector))

    def to_frame(self) -> Frame:
        return Frame(self.headers or [""] * len(self.columns), self.columns)

    @property
    def nrow(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @property
    def has_telling_labels(self) -> bool:
        """Do the row names say more than 1, 2, 3?"""
        return any(label != str(number) for number, label in enumerate(self.labels or (), 1))


def _texts(names: Vector | None) -> list[str] | None:
    return None if names is None else text_items(names)


def holds_plain_numbers(column: Vector) -> bool:
    """Logicals, factors and dates do not count."""
    return column.kind in ("double", "integer") and set(column.classes) <= {"AsIs", "table"}


class Span(NamedTuple):
    """A title over some neighbouring columns or rows, from `first`."""

    title: str
    first: int
    length: int


class Extras(NamedTuple):
    """What kableExtra adds to a table."""

    # The top one first.
    upper_headers: Sequence[Sequence[Span]] = ()
    groups: Sequence[Span] = ()
    # Each is a mark and a text. A note with no text is a heading.
    notes: Sequence[tuple[str, str]] = ()
    # CSS by row and column. The header is row -1.
    styles: Mapping[tuple[int, int], str] = MappingProxyType({})
    # The columns in which a cell that repeats the one above is left empty.
    collapsed: Sequence[int] = ()
    classes: Sequence[str] = ()


class Table(NamedTuple):
    """Cells of plain text. Each format adds its own markup."""

    columns: Sequence[Column]
    caption: str = ""
    has_header: bool = True
    # Does the first column name the rows?
    has_labels: bool = False
    # By row and column, innermost first.
    emphasis: Mapping[tuple[int, int], Sequence[Emphasis]] = MappingProxyType({})
    extras: Extras = Extras()
    # Has the author asked that HTML in it be markup?
    allows_html: bool = False

    @property
    def headers(self) -> list[str]:
        return [column.header for column in self.columns]

    @property
    def rows(self) -> Iterator[tuple[str, ...]]:
        return zip(*(column.cells for column in self.columns), strict=True)


def pipe_rule(width: int, side: Side) -> str:
    """The line under a Markdown header, whose colons give the alignment."""
    left, right = "-" if side == "right" else ":", "-" if side == "left" else ":"
    return left + "-" * (width - 2) + right
