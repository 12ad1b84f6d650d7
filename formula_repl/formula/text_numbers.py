"""Tell a column of numbers that was read as text from a column of categories."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from formula_repl.values.coerce import parse_number
from formula_repl.values.core import Ints

# So many different numbers are more likely measurements than names of groups.
_MANY_NUMBERS = 8
_FEWEST_AMOUNTS = 4
# Whole numbers that repeat may be codes, as months are, up to this many.
_MOST_CODES = 12
_LEAST_NUMERIC_SHARE = 2 / 3
_MISSING_MARK = r"\W*(|n\W?a|n\W?d|nan|null|none|missing|unknown|div/0|value)\W*"
_NUMBER_SIGN = re.compile(r"\d|inf|nan", re.IGNORECASE)
_DATE = r"\d{4}[-/]\d\d?[-/]\d\d?\b|\d\d?[-/.]\d\d?[-/.]\d{2,4}\b"
# Such as "12kg", "45%", "-$1,200", "(30)", "1 200,5", "7.2*" or "<0.5".
_QUANTITY = (
    r"[\s(<>≤≥~]*[-+−]?(?:[A-Z]{0,2}[$¢-¥₠-⃀]|USD|EUR|GBP|CHF)?\s*[-−]?"
    r"(?P<digits>[.,]?\d+(?:[.,]\d+|['’\s]\d{3})*)"
    r"\s*(?P<unit>[%$¢-¥₠-⃀]|[A-Za-z°µ/]{1,6}[²³]?|)[\s)*†]*"
)


def are_words(labels: Sequence[str]) -> bool:
    """Most categories are, and then nothing else here need look at them."""
    return _NUMBER_SIGN.search(" ".join(labels)) is None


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
    if not strays or len(numbers) < 2:
        return None
    numeric_rows = counts[[number is not None for number in parsed]].sum()
    share = numeric_rows / max(counts.sum(), 1)
    only_gaps = all(map(_is_gap, strays))
    # A small table has few numbers, but then they seldom repeat.
    varied = len(numbers) >= min(_MANY_NUMBERS, max(4, 0.8 * numeric_rows))
    if share < _LEAST_NUMERIC_SHARE and not (varied and (only_gaps or len(strays) == 1)):
        return None
    are_rare = share >= (0.9 if only_gaps else 0.98)
    measured = varied and (only_gaps or not _are_grades(numbers))
    return Strays(strays, are_rare, measured) if only_gaps or are_rare or measured else None


class Quantities(NamedTuple):
    """A column in which nearly every label spells an amount, all in one unit."""

    # Those that as.numeric() cannot read, such as "1,148".
    dressed: list[str]
    are_measurements: bool
    has_commas: bool


def find_quantities(labels: Sequence[str], counts: Ints) -> Quantities | None:
    """None for a column of words, or of a few repeated codes."""
    if len(labels) < _FEWEST_AMOUNTS:
        return None
    tally = {w: n for w, n in zip(labels, counts.tolist(), strict=True) if n and not _is_gap(w)}
    spelt = {label: found for label in tally if (found := _digits_and_unit(label))}
    units = Counter(unit for _, unit in spelt.values())
    unit = max(units, key=units.__getitem__, default="")
    digits = {label: found[0] for label, found in spelt.items() if found[1] == unit}
    rows = sum(tally[label] for label in digits)
    if len(digits) < 0.8 * len(tally) or rows < _LEAST_NUMERIC_SHARE * sum(tally.values()):
        return None
    seldom_repeat = len(digits) >= max(_FEWEST_AMOUNTS, 0.6 * rows)
    if not seldom_repeat and len(digits) < _MANY_NUMBERS:
        return None
    dressed = [label for label in digits if parse_number(label) is None]
    are_whole = all(number.isdecimal() for number in digits.values())
    is_balanced = len({tally[label] for label in digits}) == 1 and rows > 2 * len(digits)
    is_padded = any(len(number) > 1 and number[0] == "0" for number in digits.values())
    has_words = len(digits) < len(tally) and _are_grades([parse_number(n) or 0 for n in digits])
    if are_whole and has_words:
        return None
    are_few = len(digits) <= _MOST_CODES and not seldom_repeat
    are_codes = (is_padded or is_balanced or are_few) if are_whole else (is_balanced and are_few)
    return Quantities(dressed, not are_codes, any("," in number for number in digits.values()))


def _digits_and_unit(label: str) -> tuple[str, str] | None:
    if found := re.fullmatch(_QUANTITY, label):
        return found["digits"], found["unit"]
    return None if parse_number(label) is None else (label, "")


def _is_gap(label: str) -> bool:
    return re.fullmatch(_MISSING_MARK, label, re.IGNORECASE) is not None


def are_dates(labels: Sequence[str]) -> bool:
    return len(labels) >= _MANY_NUMBERS and all(re.match(_DATE, label) for label in labels)


def are_clock_times(labels: Sequence[str]) -> bool:
    """Times of day, or lengths of time, such as 9:30 or 1:02:45."""
    return all(re.fullmatch(r"\d+:[0-5]\d(:[0-5]\d)?(\.\d+)?", label) for label in labels if label)


def _are_grades(numbers: Sequence[float]) -> bool:
    """A short count from 0 or 1, beside which "K" or "10+" is one more category."""
    ordered = sorted(numbers)
    return len(ordered) <= 20 and any(
        ordered == list(range(first, first + len(ordered))) for first in (0, 1)
    )
