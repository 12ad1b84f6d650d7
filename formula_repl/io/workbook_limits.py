"""Make a zipped workbook safe to hand to calamine.

It unpacks whatever it is given, and holds a sheet as one block from the first cell to the last.
So sizes are checked first, and the empty rows and columns before a far-off cell are closed up.
"""

import io
import re
from collections.abc import Sequence
from typing import NamedTuple

from formula_repl.errors import RxError
from formula_repl.io.archives import member_bytes, opened_zip, require_room

# A real sheet unpacks to about ten times its size, and seldom to more than fifty.
_ALWAYS_SAFE_BYTES, _MOST_GROWTH = 50_000_000, 100
_ALWAYS_SAFE_CELLS, _MOST_EMPTY_FOR_EACH = 2_000_000, 20
_CELL_BYTES = 32
_COLUMN = re.compile(rb"""\sr=["']([A-Z]{1,3})\d""")
_ROW = re.compile(rb"""\sr=["'][A-Z]{0,3}(\d{1,9})""")
_PLACE = re.compile(rb"""(\sr=["'])([A-Z]{0,3})(\d{1,9})(?=["'])""")
_SHARED_STRING = re.compile(rb"""t=["']s["'][^>]*>\s*<(?:\w+:)?v>(\d{1,9})<""")


class Repacked(NamedTuple):
    """A workbook, and the true number of each of its rows and columns."""

    content: bytes
    rows: Sequence[int] = range(1, 2**32)
    columns: Sequence[int] = range(1, 2**32)


def column_number(letters: str) -> int:
    return sum((int(c, 36) - 9) * 26**power for power, c in enumerate(reversed(letters)))


def _column_letters(number: int) -> bytes:
    before, last = divmod(number - 1, 26)
    return (_column_letters(before) if before else b"") + bytes([ord("A") + last])


def repacked(raw: bytes, name: str) -> Repacked:
    """Writing the archive anew also evens out headers that calamine finds inconsistent."""
    from zipfile import ZipFile

    with opened_zip(raw, name) as archive:
        _require_modest(sum(entry.file_size for entry in archive.infolist()), raw, name)
        parts = {entry: member_bytes(archive, entry) for entry in archive.namelist()}
    sheets = {entry: _Used.of(xml) for entry, xml in parts.items() if b"sheetData" in xml}
    strings = b"".join(xml for entry, xml in parts.items() if "sharedstrings" in entry.lower())
    _require_modest(max((_text_size(parts[s], strings) for s in sheets), default=0), raw, name)
    safe = Repacked(b"")
    if any(used.is_sparse() for used in sheets.values()):
        rows = sorted(set[int]().union(*(used.rows for used in sheets.values())))
        columns = sorted(set[int]().union(*(used.columns for used in sheets.values())))
        safe = Repacked(b"", rows, columns)
        for entry, used in sheets.items():
            area = (rows.index(max(used.rows)) + 1) * (columns.index(max(used.columns)) + 1)
            _require_modest(area * _CELL_BYTES // 10, raw, name)
            parts[entry] = _closed_up(parts[entry], rows, columns)
    with ZipFile(content := io.BytesIO(), "w") as plain:
        for entry, part in parts.items():
            plain.writestr(entry, part)
    return safe._replace(content=content.getvalue())


def _require_modest(size: int, raw: bytes, name: str) -> None:
    if size > max(_ALWAYS_SAFE_BYTES, _MOST_GROWTH * len(raw)):
        raise RxError(
            f"'{name}' is {len(raw) / 1e6:.1f} MB but would unpack to over {size / 1e6:,.0f} MB,"
            " so it is not read",
            hint="If it is a real workbook, save the sheet as CSV.",
        )
    require_room(size, name)


class _Used(NamedTuple):
    """The rows and columns that a sheet mentions, and its number of cells."""

    rows: set[int]
    columns: set[int]
    cells: int

    @classmethod
    def of(cls, xml: bytes) -> "_Used":
        letters = _COLUMN.findall(xml)
        columns = {column_number(word.decode()) for word in set(letters)}
        return cls({1, *map(int, set(_ROW.findall(xml)))}, {1, *columns}, len(letters))

    def is_sparse(self) -> bool:
        area = max(self.rows) * max(self.columns)
        return area > max(_ALWAYS_SAFE_CELLS, _MOST_EMPTY_FOR_EACH * self.cells)


def _text_size(sheet: bytes, strings: bytes) -> int:
    """Each cell that refers to a shared string gets a copy of it."""
    sizes = [len(item) for item in re.split(rb"<(?:\w+:)?si[\s>/]", strings)[1:]]
    if max(sizes, default=0) < 1000:
        return 0
    return sum(sizes[n] for n in map(int, _SHARED_STRING.findall(sheet)) if n < len(sizes))


def _closed_up(xml: bytes, rows: list[int], columns: list[int]) -> bytes:
    new_rows = {number: b"%d" % place for place, number in enumerate(rows, 1)}
    letters = {_column_letters(old): _column_letters(new) for new, old in enumerate(columns, 1)}
    # calamine would reserve room for the size that the sheet declares.
    xml = re.sub(rb"<(\w+:)?dimension\s[^>]*/>", b"", xml)
    return _PLACE.sub(lambda at: at[1] + letters.get(at[2], b"") + new_rows[int(at[3])], xml)
