"""The cells of a spreadsheet, through python-calamine."""

import csv
import io
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from typing import TYPE_CHECKING, TypeAlias
from unicodedata import normalize

from formula_repl.errors import RxError, listing, suggestion

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

Cell: TypeAlias = int | float | str | bool | time | date | datetime | timedelta
# The starts of a zip archive (xlsx, ods) and of the older binary format (xls).
_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def is_workbook(raw: bytes) -> bool:
    return raw.startswith(_SIGNATURES)


@contextmanager
def _opened(raw: bytes, name: str) -> Iterator["CalamineWorkbook"]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        yield CalamineWorkbook.from_filelike(io.BytesIO(raw))
    except CalamineError as error:
        raise RxError(f"cannot read '{name}' as a workbook: {error}") from None


def sheet_names(raw: bytes, name: str) -> list[str]:
    with _opened(raw, name) as book:
        return book.sheet_names


def sheet_cells(raw: bytes, name: str, sheet: str | int = 1) -> list[list[Cell]]:
    """A sheet's rows from cell A1 on. An empty cell, or one in error, is ""."""
    with _opened(raw, name) as book:
        names = book.sheet_names
        if isinstance(sheet, int) and 0 < sheet <= len(names):
            sheet = names[sheet - 1]
        if not isinstance(sheet, str) or sheet not in names:
            hint = suggestion(str(sheet), names) or f"Its sheets are {listing(names)}."
            raise RxError(f"'{name}' has no sheet {sheet!r}", hint=hint)
        found = book.get_sheet_by_name(sheet, load_merged_cells=False)
        return found.to_python(skip_empty_area=False)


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
    rows, text = sheet_cells(raw, name), io.StringIO()
    left = first_used_column(rows)
    csv.writer(text).writerows(map(cell_text, row[left:]) for row in rows)
    return text.getvalue()
