"""Where a table starts and what parts its cells, judged from its first rows."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest

from formula_repl.errors import advise
from formula_repl.io.delimited.records import Row
from formula_repl.io.spellings import is_gap, is_number, unusual

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_MOST_TITLE_ROWS = 30


def usual(counts: Iterable[int]) -> int:
    """The commonest count, and the largest of those that tie."""
    tally = Counter(counts)
    return max(tally, key=lambda count: (tally[count], count), default=0)


def best_separator(readings: Mapping[str, Sequence[Row]], default: str) -> str:
    """The separator whose rows look most like a table. The default wins a tie."""
    cells = [cell for row in readings[default][1:] for cell in row.cells if cell]
    if cells and all(map(is_number, cells)):
        return default
    others = {mark: rows for mark, rows in readings.items() if mark != default}
    rivals = [mark for mark, rows in others.items() if _starts_with_table(rows) or title_rows(rows)]
    if _starts_with_table(readings[default]):
        # A reading that works gives way only to one that finds its separators inside numbers.
        rivals = [mark for mark in rivals if _only_in_numbers(default, readings[mark][1:])]
    return max([default, *rivals], key=lambda mark: _merit(readings[mark])) if rivals else default


def _starts_with_table(rows: Sequence[Row]) -> bool:
    """Is the first row about as wide as the rest, with more than one cell?"""
    width = usual(len(row.cells) for row in rows)
    return width > 1 and len(rows[0].cells) >= max(2, width - 1)


def is_regular(rows: Sequence[Row]) -> bool:
    """Is this a table from its first row on, with no row too long for the header?"""
    return _starts_with_table(rows) and all(len(r.cells) <= len(rows[0].cells) for r in rows)


def _only_in_numbers(mark: str, rows: Sequence[Row]) -> bool:
    return all(is_number(cell) for row in rows for cell in row.cells if mark in cell)


def _merit(rows: Sequence[Row]) -> tuple[bool, float, float]:
    counts = [len(row.cells) for row in rows]
    if (width := usual(counts)) < 2:
        return False, 0, 0
    return True, _share_of_numbers(rows), counts.count(width) / len(counts)


def _share_of_numbers(rows: Sequence[Row]) -> float:
    """By length, so that "1,5" in one cell counts for more than the "5" cut from it."""
    cells = [cell for row in rows for cell in row.cells]
    return sum(map(len, filter(is_number, cells))) / max(sum(map(len, cells)), 1)


def widths(rows: Sequence[Row]) -> set[int]:
    return {len(row.cells) for row in rows}


def title_rows(rows: Sequence[Row]) -> int:
    """How many rows stand above the header. A row that may be data is never one of them."""
    place = likely_header(rows)
    numeric = number_columns(rows[place + 1 :]) if place else []
    return 0 if any(_numbers_in(row, numeric) for row in rows[:place]) else place


def likely_header(rows: Sequence[Row]) -> int:
    """The place of the first row as wide as the table, if it looks like names; else 0."""
    width = usual(row.extent for row in rows[len(rows) // 2 :])
    wide = (n for n, row in enumerate(rows[:_MOST_TITLE_ROWS]) if _spans(row, width))
    if not (place := next(wide, 0)) or not (body := rows[place + 1 :]):
        return 0
    if any(row.extent >= width and 2 * sum(map(bool, row.cells)) > width for row in rows[:place]):
        return 0
    header, numeric = rows[place], number_columns(body)
    if numeric and len(_words_in(header, numeric)) == len(numeric):
        return place
    # Names such as years look like data, so the rows above must be beyond doubt as titles.
    is_lone = width > 2 and all((r.extent if numeric else len(r.cells)) == 1 for r in rows[:place])
    is_named = not is_number(header.cells[0]) and _counts_years(header, numeric)
    return place if is_lone and is_named else 0


def _spans(row: Row, width: int) -> bool:
    """The first cell may be blank, as it is above row names."""
    filled = sum(map(bool, row.cells[1:]))
    return filled > 0 and filled >= width - 1 - (width - 1) // 4


def _counts_years(row: Row, numeric: Sequence[int]) -> bool:
    numbers = _numbers_in(row, numeric)
    are_years = all(len(cell) == 4 and "1800" <= cell <= "2200" for cell in numbers)
    return are_years and len(numbers) != 1 and numbers == sorted(set(numbers))


def number_columns(rows: Sequence[Row]) -> list[int]:
    """The places of the columns that hold mostly numbers."""
    columns = zip_longest(*(row.cells for row in rows), fillvalue="")
    return [place for place, cells in enumerate(columns) if _is_mostly_numbers(cells)]


def _is_mostly_numbers(cells: Sequence[str]) -> bool:
    others = list(unusual(cells))
    lead, left = len(cells) - len(others), len(others)
    for cell in others:
        if abs(lead) > left:
            break
        left -= 1
        if cell and not is_gap(cell):
            lead += 1 if is_number(cell) else -1
    return lead > 0


def _cells_in(row: Row, places: Sequence[int]) -> list[str]:
    return [row.cells[place] for place in places if place < len(row.cells)]


def _numbers_in(row: Row, places: Sequence[int]) -> list[str]:
    return list(filter(is_number, _cells_in(row, places)))


def _words_in(row: Row, places: Sequence[int]) -> list[str]:
    """The cells at these places that are names. A blank above the first column is one."""
    cells = zip(places, _cells_in(row, places), strict=False)
    return [c for place, c in cells if (c or not place) and not (is_number(c) or is_gap(c))]


def advise_on_second_header(body: Sequence[Row], name: str) -> None:
    """Warn if the first row holds words, such as units, wherever the rest hold numbers."""
    # A number above more numbers is data, and most tables show that at the first try.
    for place, cell in enumerate(body[0].cells if body else ()):
        below = (row.cells[place] for row in body[1:] if place < len(row.cells))
        if is_number(cell) and _is_mostly_numbers(list(below)):
            return
    if (numeric := number_columns(body[1:])) and len(_words_in(body[0], numeric)) > 1:
        advise(
            f"'{name}': line {body[0].line} looks like units or a second header, so the columns"
            f" under it are text; skip = {body[0].line}, with names of your own, leaves it out"
        )
