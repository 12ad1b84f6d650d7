"""The ways that people write a number, or the lack of one, in a cell."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import filterfalse

import numpy as np

from formula_repl.values.coerce import parse_number
from formula_repl.values.core import Floats

# Every whole number up to this one is a double.
LARGEST_EXACT = 2**53
OTHER_MARK = {".": ",", ",": "."}
# Only what can mean nothing else. "None", "-" and "?" may be categories.
_GAPS = frozenset("na n/a n.a. #n/a #na #div/0! #value! #ref! #num! #name? #null!".split())
_GROUPING = "'’\xa0\u2009\u202f"
_WRITTEN = {
    mark: re.compile(
        rf"[-+−]?(?:[1-9]\d{{0,2}}(?:[{other}{_GROUPING}]\d{{3}})+|\d+)"
        rf"(?:[{mark}]\d+)?(?:[eE][-+]?\d+)?",
        re.ASCII,
    )
    for mark, other in OTHER_MARK.items()
}
_USUAL = {mark: re.compile(rf"-?[0-9]+[{mark}]?[0-9]*") for mark in OTHER_MARK}
# What no number holds, be it 1e-3, 0x1F, NaN or Infinity. It gives most text away at once.
_PLAINLY_TEXT = re.compile(r"^[a-hj-mo-z]|[ghj-mo-su-wz:/]|[0-9]-", re.IGNORECASE)
_TO_PLAIN = {
    mark: str.maketrans(mark + "−", ".-", other + _GROUPING) for mark, other in OTHER_MARK.items()
}
_FROM_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，－", "0123456789.,-")
_ZEROS = str.maketrans("123456789", "0" * 9)
_WHOLE = re.compile(r"\s*[-+]?0*[0-9]{1,10}")
_HUNDREDS = re.compile(r"\s*-?\d{3}\s*")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(?:\d\d){1,2}")


def is_gap(word: str) -> bool:
    return word.strip().lower() in _GAPS


def is_whole(word: str) -> bool:
    return _WHOLE.fullmatch(word) is not None


def is_code(word: str) -> bool:
    """Is this digits with a leading zero, such as 007?"""
    return len(word) > 1 and word[0] == "0" and word.isdecimal()


def plain_number(word: str, mark: str) -> float | None:
    """The number that R reads, given the decimal mark."""
    if mark == ".":
        return parse_number(word)
    return None if "." in word else parse_number(word.replace(mark, "."))


def plain_numbers(words: Sequence[str], mark: str) -> Floats | None:
    """The numbers that R reads, or None if any word is no number."""
    if mark == "." and (joined := "".join(words)).isascii() and "_" not in joined:
        with suppress(ValueError):
            return np.fromiter(map(float, words), float, len(words))
    if any(plain_number(word, mark) is None for word in unusual(words, mark)):
        return None
    return np.array([plain_number(word, mark) for word in words], dtype=float)


def unusual(words: Iterable[str], mark: str = ".") -> Iterator[str]:
    """All but the words that are numbers beyond doubt, which need no closer look."""
    return filterfalse(_USUAL.get(mark, _WHOLE).fullmatch, words)


def shapes_of(words: Sequence[str]) -> set[str]:
    """The distinct words, once every digit is a zero."""
    return set("\0".join(words).translate(_ZEROS).split("\0")) if words else set()


def gaps_among(words: Iterable[str]) -> set[str]:
    return set(filter(is_gap, unusual(words)))


def plain_spelling(word: str, mark: str) -> str | None:
    """A number as R would write it: "1,234.50" gives "1234.50". None if it is no number."""
    if plain_number(word, mark) is not None:
        return word.replace(mark, ".")
    word = word.strip().translate(_FROM_FULL_WIDTH)
    is_written = mark in _WRITTEN and _WRITTEN[mark].fullmatch(word)
    return word.translate(_TO_PLAIN[mark]) if is_written else None


def is_number(word: str) -> bool:
    if _USUAL["."].fullmatch(word):
        return True
    if _PLAINLY_TEXT.search(word):
        return False
    return any(plain_spelling(word, mark) is not None for mark in OTHER_MARK)


def fitting_marks(words: Sequence[str]) -> set[str]:
    """The decimal marks under which every word is a number."""
    return {
        mark
        for mark in OTHER_MARK
        if all(plain_spelling(word, mark) is not None for word in unusual(words, mark))
    }


def has_hundreds(words: Iterable[str]) -> bool:
    return any(map(_HUNDREDS.fullmatch, words))


def shows_thousands(words: Sequence[str]) -> bool:
    """Of words that fit both marks: whoever wrote 1.2 as 1.200 would write 980 as 980.000."""
    return has_hundreds(words) and any(re.search(r"[.,]\d\d0", word) for word in words)


def has_too_many_digits(word: str) -> bool:
    digits = re.sub(r"\D", "", re.split("[eE]", word)[0]).lstrip("0")
    return len(digits) > 16 or int(digits or 0) > LARGEST_EXACT


def are_long_ids(words: Sequence[str]) -> bool:
    """Whole numbers that doubles would alter, and that have one length or would be merged."""
    if not all(word.isascii() and word.isdecimal() and len(word) < 300 for word in words):
        return False
    numbers = set(map(int, words))
    rounded = set(map(float, numbers))
    is_altered = any(float(number) != number for number in numbers)
    return is_altered and (len(rounded) < len(numbers) or len(set(map(len, words))) == 1)


def has_year_last(word: str) -> bool:
    return _YEAR_LAST.fullmatch(word) is not None


def is_two_way_date(word: str) -> bool:
    """Could the day and the month be either way round, as in 03/04/2025?"""
    found = _YEAR_LAST.fullmatch(word)
    return found is not None and all(1 <= int(part) <= 12 for part in found.group(1, 3))
