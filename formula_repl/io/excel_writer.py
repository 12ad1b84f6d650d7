"""Data frames as the sheets of a workbook, through XlsxWriter."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from formula_repl.errors import RxError
from formula_repl.values.clock import DAY
from formula_repl.values.coerce import as_text
from formula_repl.values.core import Vector
from formula_repl.values.frame import Frame
from formula_repl.values.times import clock_seconds, is_moment

# Excel counts days from the end of 1899.
DAYS_BEFORE_1970 = 25569


def write_workbook(sheets: Sequence[tuple[str, Frame]], path: Path, *, has_header: bool) -> None:
    """Text is always written as text, never as a formula or a link."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import XlsxWriterException

    book = Workbook(str(path), {"in_memory": True})
    day, moment = (book.add_format({"num_format": f"yyyy-mm-dd{t}"}) for t in ("", " hh:mm:ss"))
    try:
        for title, frame in sheets:
            sheet = book.add_worksheet(title)
            for place, (name, column) in enumerate(frame.items()):
                style = day if column.inherits("Date") else moment if is_moment(column) else None
                cells = [name, *_cells(column)] if has_header else _cells(column)
                sheet.set_column(place, place, 19 if style else None)
                if any(_write(sheet, row, place, cell, style) for row, cell in enumerate(cells)):
                    raise RxError(f"'{name}' has more rows, or a longer text, than a sheet holds")
        book.close()
    except XlsxWriterException as error:
        raise RxError(f"cannot write the workbook: {error}") from None


def _cells(column: Vector) -> list[Any]:
    if is_moment(column):
        return list((clock_seconds(column) / DAY + DAYS_BEFORE_1970).tolist())
    return (as_text(column) if column.inherits("factor") else column).items()


def _write(sheet: Any, row: int, column: int, cell: Any, style: Any) -> int:
    """XlsxWriter's result: 0 unless the cell does not fit."""
    if cell is None or cell != cell:
        return 0
    if isinstance(cell, bool):
        return int(sheet.write_boolean(row, column, cell))
    if isinstance(cell, str) or math.isinf(cell):
        text = cell if isinstance(cell, str) else str(cell).replace("inf", "Inf")
        return int(sheet.write_string(row, column, text))
    return int(sheet.write_number(row, column, cell, style))
