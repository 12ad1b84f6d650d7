"""Sheets of Excel workbooks as tibbles."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from math import inf
from typing import Literal, NamedTuple

import numpy as np

from formula_repl.errors import RxError, listing, warn
from formula_repl.io.cells import Column, Parsed, Report, Words
from formula_repl.io.column_types import Typist
from formula_repl.io.delimited import shape
from formula_repl.io.delimited.records import Row
from formula_repl.io.excel import Cell, Sheet, cell_text, first_used_column, read_sheet, sheet_names
from formula_repl.io.footer import count_data_rows
from formula_repl.io.notation import Notation
from formula_repl.io.spellings import is_code, is_gap, is_number
from formula_repl.io.workbook_limits import column_number
from formula_repl.library.arguments.sources import fetched
from formula_repl.library.readr.read import row_limit
from formula_repl.runtime.builtins.converters import NoEffect, Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import TRUTHS, as_kind, parse_number, text_items
from formula_repl.values.core import TRUE, Vector, doubles, logicals, strings
from formula_repl.values.frame import Frame
from formula_repl.values.limits import require_memory
from formula_repl.values.tibble import as_tibble, repaired
from formula_repl.values.times import times

_TYPES = ("guess", "skip", "logical", "numeric", "date", "text")
_CORNER = r"\$?([A-Za-z]{1,3})\$?([1-9]\d{0,6})"
_RANGE = re.compile(rf"(?:'?(.+?)'?!)?{_CORNER}(?::{_CORNER})?")
# A cell that holds only a time of day is on this day.
_FIRST_DAY = datetime(1899, 12, 31)


class _Area(NamedTuple):
    sheet: str | None
    rows: range
    columns: range

    @classmethod
    def of(cls, text: str) -> "_Area":
        if not (found := _RANGE.fullmatch(text)):
            raise RxError(f'\'range\' must be like "B2:D9" or "Sheet1!B2:D9", not "{text}"')
        sheet, left, top, right, bottom = found.groups()
        rows = sorted((int(top), int(bottom or top)))
        columns = sorted((column_number(left), column_number(right or left)))
        return cls(sheet, range(rows[0], rows[1] + 1), range(columns[0], columns[1] + 1))

    def cut(self, sheet: Sheet) -> list[list[Cell]]:
        require_memory(len(self.rows) * len(self.columns), "that range")
        by_number = dict(zip(sheet.rows, sheet.cells, strict=True))
        rows = (dict(zip(sheet.columns, by_number.get(n, ()), strict=False)) for n in self.rows)
        return [[row.get(number, "") for number in self.columns] for row in rows]


@builtin("read_excel", "read_xlsx", "read_xls", snake_case=True)
def read_excel(
    context: Context,
    path: str,
    sheet: str | int | None = None,
    range: str | None = None,
    col_names: Vector = TRUE,
    col_types: Strings | None = None,
    na: Strings | None = None,
    trim_ws: bool = True,
    skip: int | None = None,
    n_max: float = inf,
    guess_max: NoEffect[float] = inf,
    progress: NoEffect[bool] = False,
    _name_repair: Literal["unique", "minimal"] = "unique",
) -> Frame:
    """Read a sheet of a workbook, or a `range` of its cells, as a tibble.

    Every row has a say in its column's type, so `guess_max` changes nothing.

    > tryCatch(read_excel("absent.xlsx", sheet = 2), error = function(e) "no such file")
    [1] "no such file"
    """
    area, report = _Area.of(range) if range else None, Report(path)
    chosen = (area and area.sheet) or (1 if sheet is None else sheet)
    raw = fetched(context, path)
    found = read_sheet(raw, path, chosen)
    rows = found.cells
    if not (area or sheet) and len(rows) < 3 and len(names := sheet_names(raw, path)) > 1:
        report.assume(f"the first sheet is nearly empty; 'sheet' picks one of {listing(names)}")
    if trim_ws:
        rows = [[c.strip() if isinstance(c, str) else c for c in row] for row in rows]
    has_header = col_names.items() == [True]
    found, limit = found._replace(cells=rows), row_limit(n_max)
    if area:
        rows = area.cut(found)
    else:
        rows = _table_rows(found, skip, has_header, report)
        rows = rows if limit is None else rows[: limit + has_header]
    if not rows:
        report.publish()
        return as_tibble(Frame((), ()))
    header = list(map(cell_text, rows.pop(0))) if has_header else [""] * len(rows[0])
    if rows and not area and limit is None:
        rows = rows[: count_data_rows(list(map(_as_column, zip(*rows, strict=True))), report)]
    types = _column_types(col_types or ["guess"], len(header))
    kept = [place for place, kind in enumerate(types) if kind != "skip"]
    names = _column_names(col_names, header, kept)
    names = repaired(names) if _name_repair == "unique" else names
    notation = Notation(na_strings=["", *(na or ())], na_is_given=na is not None, na_argument="na")
    typist = Typist((), notation, "", report)
    columns = [
        _typed(typist, name, [row[place] for row in rows], types[place])
        for name, place in zip(names, kept, strict=True)
    ]
    report.publish()
    return as_tibble(Frame(names, columns))


def _table_rows(
    sheet: Sheet, skip: int | None, has_header: bool, report: Report
) -> list[list[Cell]]:
    """The rows of the table, without the empty cells around it or a title above."""
    numbered = zip(sheet.rows, sheet.cells, strict=True)
    rows = {n: row for n, row in numbered if n > (skip or 0) and row.count("") < len(row)}
    left, lines = first_used_column(list(rows.values())), list(rows)
    if lines and has_header and skip is None:
        sample = [Row(n, list(map(cell_text, rows[n][left:]))) for n in lines[:100]]
        if count := shape.title_rows(sample):
            report.assume(f"the header is in row {lines[count]}, under a title")
        lines, sample = lines[count:], sample[count:]
        shape.advise_on_second_header(sample[1:], report.name)
    if lines and lines[-1] - lines[0] >= len(lines):
        report.assume("rows of empty cells were dropped")
    return [rows[n][left:] for n in lines]


def _as_column(cells: Sequence[Cell]) -> Column:
    if set(map(type, cells)) <= {int, float}:
        return Parsed(doubles(cells))
    return Words.of(list(map(cell_text, cells)))


def _column_types(given: list[str], width: int) -> list[str]:
    if unknown := [kind for kind in given if kind not in _TYPES]:
        raise RxError(f"'col_types' cannot be \"{unknown[0]}\"", hint=f"Use {listing(_TYPES)}.")
    if len(given) not in (1, width):
        raise RxError(f"the sheet has {width} columns, but 'col_types' has {len(given)}")
    return given * width if len(given) == 1 else given


def _column_names(col_names: Vector, header: list[str], kept: Sequence[int]) -> list[str]:
    names = text_items(col_names) if col_names.kind == "character" else header
    if len(names) not in (len(header), len(kept)):
        raise RxError(f"the sheet has {len(header)} columns, but 'col_names' has {len(names)}")
    return [names[place] for place in kept] if len(names) == len(header) else names


def _typed(typist: Typist, name: str, cells: list[Cell], kind: str) -> Vector:
    gaps = typist.notation.na_strings
    if kind == "guess" and not any(gaps) and set(map(type, cells)) == {float}:
        return doubles(cells)
    present = [None if cell_text(cell) in gaps else cell for cell in cells]
    if kind == "guess":
        kind = _kind_of([cell for cell in present if cell is not None])
        if kind == "text" and (numbers := _stored_as_text(typist, name, cells)):
            return numbers
    if kind == "mixed":
        # Numbers with "n/a" among them, or some stored as text, are still numbers.
        column = typist.guessed(name, Words.of(list(map(cell_text, cells))))
        return as_kind(column, "double") if column.kind == "integer" else column
    if kind == "text":
        return strings(None if cell is None else cell_text(cell) for cell in present)
    convert = {"logical": _truth, "numeric": _number, "date": _seconds}[kind]
    values = [None if cell is None else convert(cell) for cell in present]
    if lost := [f'"{c}"' for c, v in zip(present, values, strict=True) if v is None and c]:
        warn(f"in '{name}', {listing(lost, 3)} cannot be read as {kind}, and gave NA")
    if kind == "date":
        return times(np.array(values, dtype=np.float64), "UTC")
    return logicals(values) if kind == "logical" else doubles(values)


def _stored_as_text(typist: Typist, name: str, cells: list[Cell]) -> Vector | None:
    """Text cells that spell numbers with fractions are measurements. Whole ones may be codes."""
    column = Words.of(list(map(cell_text, cells)))
    words = [word for word in column.distinct if word and not is_gap(word)]
    if not words or not all(is_number(word) and not is_code(word) for word in words):
        return None
    numbers = None if all(map(str.isdecimal, words)) else typist.guessed(name, column)
    # The section numbers 1.1 and 1.10 must not become one.
    if numbers and numbers.is_numeric and len(set(numbers.items()) - {None}) == len(words):
        typist.report.assume(f"the numbers stored as text in '{name}' were read as numbers")
        return as_kind(numbers, "double")
    typist.report.assume(f"'{name}' holds numbers stored as text, and stays text (see 'col_types')")
    return None


def _kind_of(cells: list[Cell]) -> str:
    if all(isinstance(cell, bool) for cell in cells):
        return "logical"
    if all(isinstance(cell, int | float) for cell in cells):
        return "numeric"
    if all(isinstance(cell, date | time | timedelta) for cell in cells):
        return "date"
    return "mixed" if any(type(cell) in (int, float) for cell in cells) else "text"


def _truth(cell: Cell) -> bool | None:
    return bool(cell) if isinstance(cell, int | float) else TRUTHS.get(str(cell))


def _number(cell: Cell) -> float | None:
    return float(cell) if isinstance(cell, int | float) else parse_number(str(cell))


def _seconds(cell: Cell) -> float | None:
    if isinstance(cell, timedelta):
        cell = _FIRST_DAY + cell
    elif isinstance(cell, time):
        cell = datetime.combine(_FIRST_DAY, cell)
    elif isinstance(cell, date) and not isinstance(cell, datetime):
        cell = datetime.combine(cell, time())
    return cell.replace(tzinfo=UTC).timestamp() if isinstance(cell, datetime) else None


@builtin("excel_sheets")
def excel_sheets(context: Context, path: str) -> list[str]:
    """The names of a workbook's sheets.

    > tryCatch(excel_sheets("absent.xlsx"), error = function(e) "no such file")
    [1] "no such file"
    """
    return sheet_names(fetched(context, path), path)
