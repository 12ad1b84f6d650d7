"""The cells of a spreadsheet, through python-calamine."""

import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from typing import TYPE_CHECKING, NamedTuple, TypeAlias
from unicodedata import normalize

from formula_repl.errors import RxError, listing, suggestion
from formula_repl.io.archives import is_zip
from formula_repl.io.workbook_limits import Repacked, repacked

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

Cell: TypeAlias = int | float | str | bool | time | date | datetime | timedelta


class Sheet(NamedTuple):
    """A block of cells, with the number from 1 of each row and column. Empty ones may be absent."""

    cells: list[list[Cell]]
    rows: Sequence[int]
    columns: Sequence[int]


@contextmanager
def _opened(raw: bytes, name: str) -> Iterator[tuple["CalamineWorkbook", Repacked]]:
    from python_calamine import CalamineError, CalamineWorkbook

    safe = repacked(raw, name) if is_zip(raw) else Repacked(raw)
    try:
        yield CalamineWorkbook.from_filelike(io.BytesIO(safe.content)), safe
    except CalamineError as error:
        raise RxError(f"cannot read '{name}' as a workbook: {error}") from None


def sheet_names(raw: bytes, name: str) -> list[str]:
    with _opened(raw, name) as (book, _):
        return book.sheet_names


def read_sheet(raw: bytes, name: str, sheet: str | int = 1) -> Sheet:
    """A sheet, by name or by number from 1. An empty cell, or one in error, is ""."""
    with _opened(raw, name) as (book, safe):
        names = book.sheet_names
        if isinstance(sheet, int) and 0 < sheet <= len(names):
            sheet = names[sheet - 1]
        if not isinstance(sheet, str) or sheet not in names:
            hint = suggestion(str(sheet), names) or f"Its sheets are {listing(names)}."
            raise RxError(f"'{name}' has no sheet {sheet!r}", hint=hint)
        found = book.get_sheet_by_name(sheet, load_merged_cells=False)
        cells, (top, left) = found.to_python(), found.start or (0, 0)
    width = len(cells[0]) if cells else 0
    return Sheet(cells, safe.rows[top : top + len(cells)], safe.columns[left : left + width])


def cell_text(cell: Cell) -> str:
    """A cell as a text file would hold it, with every digit of a number."""
    if isinstance(cell, bool):
        return str(cell).upper()
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else normalize("NFC", str(cell))


def first_used_column(rows: list[list[Cell]]) -> int:
    columns = enumerate(zip(*rows, strict=True))
    return next((place for place, cells in columns if any(cell != "" for cell in cells)), 0)


def sheet_as_text(raw: bytes, name: str) -> str:
    """The first sheet, as it would be saved with commas."""
    rows, text = read_sheet(raw, name).cells, io.StringIO()
    left = first_used_column(rows)
    csv.writer(text).writerows(map(cell_text, row[left:]) for row in rows)
    return text.getvalue()
