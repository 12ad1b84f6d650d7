"""Tell a column of numbers that was read as text from a column of categories."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from formula_repl.values.coerce import parse_number
from formula_repl.values.core import Ints

# So many different numbers are more likely measurements than names of groups.
_MANY_NUMBERS = 8
_LEAST_NUMERIC_SHARE = 2 / 3
_MISSING_MARK = r"\W*(|n/?a|nan|null|missing|unknown|div/0|value)\W*"
_DATE = r"\d{4}[-/]\d\d?[-/]\d\d?\b|\d\d?[-/.]\d\d?[-/.]\d{2,4}\b"
_NUMBER_WITH_UNIT = r"\s*[-+]?[$€£]?\s*\d[\d,.]*\s*(%|[a-z°]{0,4})\s*"


class Strays(NamedTuple):
    """The labels that keep a column from being numeric, and how plainly it should be."""

    labels: list[str]
    are_rare: bool
    among_measurements: bool


def find_strays(labels: Sequence[str], counts: Ints) -> Strays | None:
    """None for a column of categories, or one with nothing but numbers."""
    parsed = [parse_number(label) for label in labels]
    numbers = [number for number in parsed if number is not None]
    strays = [label for label, number in zip(labels, parsed, strict=True) if number is None]
    numeric_rows = counts[[number is not None for number in parsed]].sum()
    share = numeric_rows / max(counts.sum(), 1)
    if not strays or len(numbers) < 2 or share < _LEAST_NUMERIC_SHARE:
        return None
    only_gaps = all(re.fullmatch(_MISSING_MARK, label, re.IGNORECASE) for label in strays)
    are_rare = share >= (0.9 if only_gaps else 0.98)
    # A small table has few numbers, but then they seldom repeat.
    varied = len(numbers) >= min(_MANY_NUMBERS, max(4, 0.8 * numeric_rows))
    measured = varied and (only_gaps or not _are_grades(numbers))
    return Strays(strays, are_rare, measured) if only_gaps or are_rare or measured else None


def are_dates(labels: Sequence[str]) -> bool:
    return len(labels) >= _MANY_NUMBERS and all(re.match(_DATE, label) for label in labels)


def are_all_numbers(labels: Sequence[str]) -> bool:
    return len(labels) >= _MANY_NUMBERS and all(parse_number(x) is not None for x in labels)


def are_numbers_with_units(labels: Sequence[str], nrow: int) -> bool:
    """Such as "12kg", "45%" or "$1,200", all in one unit."""
    if len(labels) < min(_MANY_NUMBERS, max(3, 0.8 * nrow)):
        return False
    units = set()
    for label in labels:
        if (match := re.fullmatch(_NUMBER_WITH_UNIT, label)) is None:
            return False
        units.add(match[1])
    return len(units) == 1


def _are_grades(numbers: Sequence[float]) -> bool:
    """A short count from 0 or 1, beside which "K" or "10+" is one more category."""
    ordered = sorted(numbers)
    return len(ordered) <= 20 and any(
        ordered == list(range(first, first + len(ordered))) for first in (0, 1)
    )
