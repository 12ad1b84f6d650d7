"""The rows under a table that are not data: footnotes, and a total."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from formula_repl.errors import advise
from formula_repl.io.cells import Column, Parsed, Report, Words
from formula_repl.io.spellings import (
    fitting_marks,
    is_gap,
    is_number,
    plain_numbers,
    plain_spelling,
    unusual,
)
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import Floats

_MOST_FOOTNOTES = 20
_NOTE = re.compile(r"(data |foot)?(sources?|notes?|quelle|fuente)\s*:|[*†‡©]+\s*\w+ \w", re.I)
_TOTAL = re.compile(r"\W*(grand |sub)?(totals?|totale|totaal|sum|summe|gesamt|overall)\W*", re.I)
_MEAN = re.compile(r"\W*(mean|average|avg|mittelwert|moyenne|promedio)\W*", re.I)
_STATISTIC = re.compile(
    r"\W*(median|min(imum)?|max(imum)?|count|n|s[de]|sem|st(d|andard)?\W*(dev|err)\w*)\W*", re.I
)
# With no label, a row is a total only if this many cells add up to it: 1, 2, 3, 6 may be chance.
_LEAST_ADDENDS = 6
# A total of rounded figures is off by up to this share.
_ROUNDING, _ROUNDING_IF_LABELLED = 1e-3, 1e-2


def count_data_rows(columns: Sequence[Column], report: Report) -> int:
    """How many rows stand above any footnotes and total. The report is told of those."""
    height = count = columns[0].height
    while count > max(2, height - _MOST_FOOTNOTES) and _is_footnote(columns, count - 1):
        count -= 1
    if count < height:
        report.assume(f'the note "{_word(columns[0], count)[:40]}" under the table was left out')
    if count < 3:
        return count
    if (top := _top_of_summary(columns, count)) is not None:
        report.assume(
            f"what stands under row {top} is a summary of the rows above, and was left out"
            f" (nrows or n_max = {count} keeps it)"
        )
        return top
    label = _total_label(columns, count)
    if _is_total(columns, count, is_labelled=label is not None):
        report.assume(
            "the last row is the total of the others, and was left out"
            f" (nrows or n_max = {count} keeps it)"
        )
        return count - 1
    if label is not None:
        advise(
            f"'{report.name}': the last row is labelled \"{label}\" but is no sum, and is kept as"
            f" data; read only {count - 1} rows (nrows, or n_max) to leave it out"
        )
    return count


def _word(column: Column, row: int) -> str:
    if isinstance(column, Words):
        return column.distinct[int(column.codes[row])].strip()
    value = column.numbers.take(slice(row, row + 1)).items()[0]
    return "" if value is None else str(value)


def _is_footnote(columns: Sequence[Column], row: int) -> bool:
    """Is this a line that says it is a note, or a lone phrase under a column of numbers?"""
    first, word = columns[0], _word(columns[0], row)
    if not isinstance(first, Words) or not word or is_number(word) or is_gap(word):
        return False
    top = [_word(first, place) for place in range(min(row, 3))]
    others = [_word(column, row) for column in columns[1:]]
    if _NOTE.match(word):
        is_short = not others or not others[-1]
        return not any(map(_NOTE.match, top)) and (is_short or all(map(is_number, top)))
    is_lone = bool(others) and not any(others) and " " in word
    return is_lone and all(map(is_number, top))


def _total_label(columns: Sequence[Column], count: int) -> str | None:
    for column in columns:
        if isinstance(column, Words) and _TOTAL.fullmatch(_word(column, count - 1)):
            codes = column.codes[:count]
            return None if codes[-1] in codes[:-1] else _word(column, count - 1)
    return None


def _top_of_summary(columns: Sequence[Column], count: int) -> int | None:
    """Where rows labelled like Total, Mean and SD begin, if their total or their mean is right."""
    kinds = _TOTAL, _MEAN, _STATISTIC
    for labels in (column for column in columns if isinstance(column, Words)):
        top = count
        while top > max(2, count - _MOST_FOOTNOTES) and any(
            kind.fullmatch(_word(labels, top - 1)) for kind in kinds
        ):
            top -= 1
        if top == count or np.isin(labels.codes[top:count], labels.codes[:top]).any():
            continue
        for row in range(top, count):
            word = _word(labels, row)
            if _MEAN.fullmatch(word) and _sums_up(columns, top, row, np.mean):
                return top
            if top < count - 1 and _TOTAL.fullmatch(word) and _sums_up(columns, top, row, np.sum):
                return top
    return None


def _sums_up(
    columns: Sequence[Column], top: int, row: int, statistic: Callable[[Floats], np.floating]
) -> bool:
    """Is each number in the row the statistic of those above `top`, to the digits that it shows?"""

    def agrees(numbers: Floats) -> bool:
        above, shown = numbers[:top][np.isfinite(numbers[:top])], float(numbers[row])
        decimals = len(np.format_float_positional(shown, 9).partition(".")[2])
        return len(above) > 1 and abs(statistic(above) - shown) <= 0.501 * 10.0**-decimals

    readings = [ways for column in columns if (ways := _readings(column, row + 1))]
    return bool(readings) and all(any(map(agrees, ways)) for ways in readings)


class _Evidence(NamedTuple):
    """What one column of numbers says of its last cell."""

    is_sum: bool
    # How many cells go into it, if it is a sum that stands out from them.
    addends: int
    # An average or a rate lies among the others.
    is_inside: bool


def _is_total(columns: Sequence[Column], count: int, *, is_labelled: bool) -> bool:
    readings = (_readings(column, count) for column in columns)
    evidence = [max(_weigh(x, is_labelled) for x in ways) for ways in readings if ways]
    addends = [column.addends for column in evidence if column.addends]
    if is_labelled:
        return bool(addends)
    if all(column.is_sum for column in evidence):
        return count > 3 and sum(addends) >= _LEAST_ADDENDS
    has_averages = all(column.is_sum or column.is_inside for column in evidence)
    return has_averages and len(addends) > 1 and sum(addends) >= 2 * _LEAST_ADDENDS and count > 4


def _weigh(numbers: Floats, is_labelled: bool) -> _Evidence:
    above, last = numbers[:-1], float(numbers[-1])
    with np.errstate(all="ignore"):
        total = float(above.sum())
        if np.isnan(total):
            above = above[~np.isnan(above)]
            total = float(above.sum())
    rounding = _ROUNDING_IF_LABELLED if is_labelled else 0 if last.is_integer() else _ROUNDING
    least, greatest = above.min(initial=np.inf), above.max(initial=-np.inf)
    is_inside = bool(least <= last <= greatest)
    is_sum = abs(total - last) <= (rounding + 1e-12) * abs(last) < np.inf
    stands_out = is_sum and (is_labelled or abs(last) > max(-least, greatest))
    return _Evidence(is_sum, int(np.count_nonzero(above)) if stands_out else 0, is_inside)


def _readings(column: Column, count: int) -> list[Floats]:
    """The column as numbers under each decimal mark that fits, if its last cell is one."""
    if not is_number(_word(column, count - 1)):
        return []
    if isinstance(column, Parsed):
        return [as_floats(column.numbers)[:count]]
    column = column.head(count)
    if (plain := _plain_reading(column.distinct)) is not None:
        return [plain[column.codes]]
    blanks = {w for w in unusual(column.distinct) if not w.strip(" -–—.?") or is_gap(w)}
    words = [word for word in column.distinct if word not in blanks]
    ways = np.full((len(marks := fitting_marks(words)), len(column.distinct)), np.nan)
    for way, mark in zip(ways, marks, strict=True):
        way[[word not in blanks for word in column.distinct]] = _values(words, mark)
    return [way[column.codes] for way in ways]


def _plain_reading(words: list[str]) -> Floats | None:
    """The numbers, if they are plain and no mark in them could part thousands."""
    known = [word if word not in ("", "NA") else "nan" for word in words]
    marked = next((word for word in known if "." in word and plain_spelling(word, ",") is None), "")
    return plain_numbers(known, ".") if marked or "." not in "".join(known) else None


def _values(words: list[str], mark: str) -> Floats | None:
    return plain_numbers([plain_spelling(word, mark) or "" for word in words], ".")
