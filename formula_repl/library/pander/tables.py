"""From columns of values to a pander table: rounding, alignment, row names and emphasis."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle, product
from typing import NamedTuple

from formula_repl.errors import RxError
from formula_repl.library.base.text.paste import texts_of
from formula_repl.library.base.text.printing import style_with
from formula_repl.library.pander.settings import Settings
from formula_repl.numerics.rounding import round_to
from formula_repl.printing.layout import Column, Side
from formula_repl.printing.tables.html import table_html
from formula_repl.printing.tables.table import SIDES, Emphasis, Sheet, Table, holds_plain_numbers
from formula_repl.printing.values.marks import Marks
from formula_repl.runtime.builtins.converters import Integers, Strings
from formula_repl.values.coerce import as_floats, text_items
from formula_repl.values.core import NULL, Vector
from formula_repl.values.environment import Function

_EMPHASES: dict[str, Emphasis] = {
    "emphasize.verbatim": "code",
    "emphasize": "em",
    "emphasize.italics": "em",
    "emphasize.strong": "strong",
}
_SIDE_NAMES: dict[str, Side] = {"center": "centre", **{side: side for side in SIDES.values()}}


class Block(NamedTuple):
    """A piece of pander's output. With no `html`, it is prose in Markdown."""

    text: str
    html: str | None = None


def table_block(settings: Settings, sheet: Sheet) -> Block:
    if not sheet.columns:
        return Block("")
    table = _table_of(settings, sheet)
    return Block(
        settings.layout.text(table), table_html(table, settings.context.console.label_html)
    )


def _table_of(settings: Settings, sheet: Sheet) -> Table:
    sheet = _renamed(settings, sheet)
    has_labels = sheet.has_telling_labels and any(sheet.labels or ())
    headers = sheet.headers or [""] * len(sheet.columns)
    cells = list(cell_texts(settings, sheet.columns))
    if has_labels and sheet.labels:
        headers, cells = ["", *headers], [sheet.labels, *cells]
    columns = list(map(Column, headers, cells, _sides(settings, sheet, has_labels)))
    emphasis = _emphasis(settings, sheet, has_labels)
    return Table(columns, settings.caption or "", bool(sheet.headers), has_labels, emphasis)


def cell_texts(settings: Settings, columns: list[Vector]) -> Iterator[list[str]]:
    gap = "".join(text_items(settings.value("missing")))
    precisions = zip(cycle(settings.numbers("digits")), cycle(settings.numbers("round")))
    for column, (digits, decimals) in zip(columns, precisions, strict=False):
        if holds_plain_numbers(column):
            texts = _number_texts(settings, column, digits, decimals)
        else:
            texts = texts_of(settings.context, column)
        yield [gap if lost else text for text, lost in zip(texts, column.missing(), strict=True)]


def _number_texts(settings: Settings, column: Vector, digits: float, decimals: float) -> list[str]:
    style = style_with(settings.context, int(min(max(digits, -1), 99)))
    numbers = as_floats(column) if decimals == math.inf else round_to(as_floats(column), decimals)
    if not settings.flag("keep.trailing.zeros"):
        texts = list(map(style.number, numbers.tolist()))
    elif column.kind == "integer":
        texts = text_items(column.bare())
    else:
        texts = style.numbers(numbers.tolist())
    marks = Marks(settings.text("big.mark"), settings.text("decimal.mark"))
    return [marks.apply(text.strip()) for text in texts]


def _renamed(settings: Settings, sheet: Sheet) -> Sheet:
    if (labels := settings.read("row.names", Vector | None)) is not None:
        if labels.kind != "logical":
            sheet = sheet._replace(labels=_counted(text_items(labels), sheet.nrow, "row.names"))
        elif not settings.flag("row.names"):
            sheet = sheet._replace(labels=None)
    if (headers := settings.read("col.names", Strings | None)) is not None:
        sheet = sheet._replace(headers=_counted(headers, len(sheet.columns), "col.names"))
    return sheet


def _counted(texts: list[str], count: int, argument: str) -> list[str]:
    if len(texts) != count:
        raise RxError(f"'{argument}' has {len(texts)} values, but this table needs {count}")
    return texts


def _sides(settings: Settings, sheet: Sheet, has_labels: bool) -> list[Side]:
    count = len(sheet.columns) + has_labels
    if settings.value("justify") is NULL:
        names = [settings.text("table.alignment.rownames")] * has_labels
        names += _default_alignments(settings, sheet)
    elif len(names := settings.read("justify", Strings)) == 1:
        names = names * count if names[0] in _SIDE_NAMES else [SIDES.get(n, n) for n in names[0]]
    if not _SIDE_NAMES.keys() >= set(names):
        hint = 'Give "left", "centre" or "right", or a letter for each column, as in "lrr".'
        raise RxError("pander does not know this alignment", hint=hint)
    return [_SIDE_NAMES[name] for name in _counted(names, count, "justify")]


def _default_alignments(settings: Settings, sheet: Sheet) -> list[str]:
    """The option is an alignment, or a function that gives them for a data frame."""
    choice = settings.value("table.alignment.default")
    if isinstance(choice, Function):
        choice = settings.context.call(choice, sheet.to_frame())
    names = text_items(choice)
    return names * len(sheet.columns) if len(names) == 1 else names


def _emphasis(
    settings: Settings, sheet: Sheet, has_labels: bool
) -> dict[tuple[int, int], list[Emphasis]]:
    emphasis: defaultdict[tuple[int, int], list[Emphasis]] = defaultdict(list)
    if has_labels and settings.flag("table.emphasize.rownames"):
        emphasis.update({(row, 0): ["strong"] for row in range(sheet.nrow)})
    for argument, kind in _EMPHASES.items():
        for row, column in _chosen_cells(settings, argument, sheet):
            emphasis[row - 1, column - 1 + has_labels].append(kind)
    return dict(emphasis)


def _chosen_cells(settings: Settings, argument: str, sheet: Sheet) -> set[tuple[int, int]]:
    """The rows and columns, counted from 1, of the cells that get one kind of emphasis."""
    rows, columns, pairs = (
        settings.read(f"{argument}.{part}", Integers).tolist() for part in ("rows", "cols", "cells")
    )
    all_rows, all_columns = range(1, sheet.nrow + 1), range(1, len(sheet.columns) + 1)
    half = len(pairs) // 2
    if pairs and settings.value(f"{argument}.cells").dim != (half, 2):
        raise RxError(f"'{argument}.cells' must be a matrix of rows and columns")
    cells = {*product(rows, all_columns), *zip(pairs[:half], pairs[half:], strict=True)}
    cells.update((row, column) for column in columns for row in all_rows)
    if not all(row in all_rows and column in all_columns for row, column in cells):
        raise RxError(f"'{argument}' names a row or column that is outside the table")
    return cells
