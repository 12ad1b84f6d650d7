"""A data frame as lines of delimited text."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from formula_repl.digits import format_number
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Vector

# Text for some rows of a column.
Speller = Callable[[Vector], list[str]]
_BLOCK_ROWS = 10_000


def delimited_lines(
    columns: Sequence[Vector], spellers: Sequence[Speller], separator: str, end: str
) -> Iterator[str]:
    """The rows, a block at a time, so that only one block's cells exist as strings."""
    for start in range(0, len(columns[0]) if columns else 0, _BLOCK_ROWS):
        block = (column.take(slice(start, start + _BLOCK_ROWS)) for column in columns)
        cells = [spell(part) for spell, part in zip(spellers, block, strict=True)]
        yield end.join(map(separator.join, zip(*cells, strict=True))) + end


def plain_cells(column: Vector, na: str, mark: str, scipen: int) -> list[str]:
    """Logicals and numbers as `write.table` gives them: each double alone, to 15 digits."""
    if column.kind != "double":
        return text_items(column, na)
    numbers = column.data.tolist()
    text = "%.15g\n" * len(numbers) % tuple(numbers)
    cells = text.replace(".", mark).split("\n")[:-1]
    # C and R agree on fixed notation, except for the very small and the large and round.
    size = np.abs(column.data)
    with np.errstate(invalid="ignore"):
        is_round = (size > 1) & (np.rint(size) % 1e5 == 0)
    is_zero = (size == 0) & ~np.signbit(column.data)
    is_fixed = is_zero | ((size >= 1e-3) & (size < 1e14) & ~is_round)
    for place in np.flatnonzero(~is_fixed | (scipen < 0)).tolist():
        number = numbers[place]
        is_missing = number != number
        cells[place] = na if is_missing else format_number(number, 15, scipen).replace(".", mark)
    return cells


def shortest_cells(column: Vector, na: str, mark: str) -> list[str]:
    """Logicals and numbers as readr gives them: the fewest digits that read back exactly."""
    if column.kind != "double":
        return text_items(column, na)
    return [na if x != x else _shortest(x).replace(".", mark) for x in column.data.tolist()]


def _shortest(number: float) -> str:
    if number == 0 or 1e-3 <= abs(number) < 1e15:
        return repr(number).removesuffix(".0")
    text = np.format_float_scientific(number, trim="-", exp_digits=1)
    return text.replace("+", "").replace("inf", "Inf")


def quoted(text: str, escape: str = '"') -> str:
    return '"' + text.replace('"', escape + '"') + '"'


def quoted_cells(column: Vector, na: str, quote: Callable[[str], str]) -> list[str]:
    return [na if text is None else quote(text) for text in column.items()]
