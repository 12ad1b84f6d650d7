"""One printed column of a tibble: its title, its type and its cells, at any width."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from formula_repl.printing.layout import Side, display_width, pad, pad_all, widest
from formula_repl.printing.values.tibble_numbers import decimal_cells, scientific_cells
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.literals import escape, quote
from formula_repl.syntax.nodes import Name
from formula_repl.values.coerce import as_text, class_of, text_items
from formula_repl.values.core import Value, Vector
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.labelled import is_labelled, keys_of, labels_by_key, tags_of, with_tags

ELLIPSIS = "…"
_WIDEST_DECIMAL = 13
_NARROWEST_TEXT = 3
_NARROWEST_LIST = 10
_NARROWEST_TITLE = 22
_TYPE_NAMES = {
    "numeric": "dbl",
    "double": "dbl",
    "integer": "int",
    "logical": "lgl",
    "character": "chr",
    "factor": "fct",
    "ordered": "ord",
    "Date": "date",
    "POSIXct": "dttm",
    "difftime": "drtn",
    "data.frame": "df",
    "tbl_df": "tibble",
    "function": "fn",
}


class CellStyle(NamedTuple):
    digits: int
    # Gives the text of a column whose class has its own `format`, such as a date.
    format_classed: Callable[[Vector], Value]


class Pillar(NamedTuple):
    title: str
    kind: str
    cells: list[str]
    side: Side = "left"
    # A narrower spelling of numbers, for when the usual one does not fit.
    compact: list[str] | None = None
    # The width to which the cells may be cut, if they may.
    cut_to: int | None = None

    @property
    def full_width(self) -> int:
        return widest([self.title, self.kind, *self.cells])

    @property
    def least_width(self) -> int:
        cells = min(widest(self.cells), self.cut_to or widest(self.compact or self.cells))
        return max(min(display_width(self.title), _NARROWEST_TITLE), len(self.kind), cells)

    def lines(self, room: int, mark: str) -> list[str]:
        """The column in at most `room` characters. A title that is cut ends with `mark`."""
        cells = self.compact if self.compact and widest(self.cells) > room else self.cells
        texts = [cut(self.title, room, ELLIPSIS + mark), self.kind, *(cut(c, room) for c in cells)]
        width = min(self.full_width, room)
        return [pad(text, width, self.side) for text in texts]


def cut(text: str, width: int, ending: str = ELLIPSIS) -> str:
    if display_width(text) <= width:
        return text
    room = max(width - len(ending), 0)
    text = text[:room]
    while display_width(text) > room:
        text = text[:-1]
    return text + ending


def column_title(name: str) -> str:
    return deparse(Name(name)) if name else "``"


def type_name(value: Value) -> str:
    """The short name of a type, such as dbl."""
    if is_labelled(value):
        return f"{_TYPE_NAMES.get(value.type_name, value.type_name)}+lbl"
    if value.inherits("AsIs"):
        return f"I<{type_name(value.with_class(*value.classes[1:]))}>"
    name = class_of(value.without("dim") if value.dim else value)[0]
    return "named list" if name == "list" and value.attr("names") else _TYPE_NAMES.get(name, name)


def column_type(column: Vector) -> str:
    """The type of a column, with its shape if it has one."""
    dim = (0, len(column)) if is_frame(column) else column.dim or ()
    shape = "[1d]" if len(dim) == 1 else f"[,{','.join(map(str, dim[1:]))}]" if dim else ""
    return f"<{type_name(column)}{shape}>"


def object_summary(value: Value) -> str:
    """An element of a list column, by its type and size."""
    if not isinstance(value, Vector) or (
        value.kind == "list" and value.classes and not is_frame(value)
    ):
        return f"<{type_name(value)}>"
    shape = (Frame.from_value(value).nrow, len(value)) if is_frame(value) else value.dim
    return f"<{type_name(value)} [{' × '.join(f'{n:,}' for n in shape or [len(value)])}]>"


def pillars(title: str, column: Vector, style: CellStyle) -> Iterator[Pillar]:
    """A matrix or a data frame in a column gives several."""
    if is_frame(column):
        for place, (name, inner) in enumerate(Frame.from_value(column).items()):
            yield from pillars(f"{'' if place else title}${column_title(name)}", inner, style)
    elif len(dim := column.dim or ()) == 2:
        labels = column.dimnames[1]
        names = map(quote, text_items(labels)) if labels else map(str, range(1, dim[1] + 1))
        for place, name in enumerate(names):
            cells = column.take(slice(place * dim[0], (place + 1) * dim[0]))
            yield _pillar(f"{'' if place else title}[,{name}]", cells, style)
    else:
        yield _pillar(title, column, style)


def _pillar(title: str, column: Vector, style: CellStyle) -> Pillar:
    kind = column_type(column)
    if column.kind == "list":
        return Pillar(title, kind, [object_summary(v) for v in column.data], cut_to=_NARROWEST_LIST)
    if is_labelled(column):
        return Pillar(title, kind, _labelled_cells(column, style), cut_to=_NARROWEST_LIST)
    if column.kind == "character" or column.inherits("factor"):
        return Pillar(title, kind, _text_cells(as_text(column)), cut_to=_NARROWEST_TEXT)
    if set(column.classes) - {"AsIs"}:
        return Pillar(title, kind, text_items(style.format_classed(column)))
    if column.kind == "logical":
        return Pillar(title, kind, text_items(column))
    usual = decimal_cells(column.items(), style.digits)
    compact = scientific_cells(column.items(), style.digits)
    is_too_wide = widest(usual) > _WIDEST_DECIMAL
    return Pillar(title, kind, compact if is_too_wide else usual, "right", compact)


def _labelled_cells(column: Vector, style: CellStyle) -> list[str]:
    """Each code, and its label in brackets."""
    codes = _pillar("", column.bare(), style).cells
    if tags_of(column):
        codes = pad_all(with_tags([code.rstrip() for code in codes], column))
    labels = map(labels_by_key(column).get, keys_of(column))
    pairs = zip(codes, labels, strict=True)
    return [code if label is None else f"{code} [{escape(label)}]" for code, label in pairs]


def _text_cells(column: Vector) -> list[str]:
    """If any string could be misread bare, all are quoted."""
    items = column.items()
    is_unclear = any(
        text is not None and (not text or text != text.strip() or quote(text)[1:-1] != text)
        for text in items
    )
    write = quote if is_unclear else escape
    cells = [text if text is None else write(text) for text in items]
    # NA lines up with the text inside the quotes, if there is room.
    is_indented = is_unclear and widest([cell for cell in cells if cell]) > len("<NA>")
    return [" " * is_indented + "<NA>" if cell is None else cell for cell in cells]
