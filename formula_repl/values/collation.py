"""The order of values, text included, which is the same on every machine.

Text sorts as in R under an English locale: `_b 10 9 a A b B é Z`. Letters are
compared first, then accents, then case. It decides a factor's baseline.
"""

import unicodedata
from collections.abc import Callable

import numpy as np

from formula_repl.errors import RxError
from formula_repl.numerics.keys import inverse
from formula_repl.values.core import Ints, Vector
from formula_repl.values.distinct import Distinct, often_repeats

_BEFORE_DIGITS = "\t\n\r _-–—,;:!?.'‘’\"“”()[]{}@*/\\&#%`^°+±<=>|~≤≥$£€"
_PRIMARY = str.maketrans(
    {
        **{char: chr(rank + 1) for rank, char in enumerate(_BEFORE_DIGITS)},
        **{chr(accent): None for accent in range(0x300, 0x370)},
        "ø": "o",
        "ł": "l",
        "đ": "d",
        "ð": "d",
        "ı": "i",
        "æ": "ae",
        "œ": "oe",
        "ß": "ss",
    }
)


def text_key(text: str) -> tuple[str, str, str]:
    """A sort key for one string."""
    decomposed = unicodedata.normalize("NFD", text)
    lower = decomposed.lower()
    return lower.translate(_PRIMARY), lower, decomposed.swapcase()


def sorted_codes(vector: Vector) -> tuple[Vector, Ints]:
    """The distinct values in order, and each element's place among them (-1 for NA or NaN)."""
    if vector.kind == "list":
        raise RxError("a list cannot be sorted")
    missing = vector.missing()
    if not missing.any():
        return sorted_distinct(vector, _text_order)
    codes = np.full(len(vector), -1)
    distinct, codes[~missing] = sorted_distinct(vector.take(~missing), _text_order)
    return distinct, codes


def code_point_order(texts: list[str]) -> list[int]:
    return sorted(range(len(texts)), key=texts.__getitem__)


def sorted_distinct(
    vector: Vector, text_order: Callable[[list[str]], list[int]]
) -> tuple[Vector, Ints]:
    """As `sorted_codes`, under any order for text, with NA taken for what lies under its mask."""
    data = vector.data
    if vector.kind in ("integer", "logical") and len(data):
        lowest = int(data.min())
        if int(data.max()) - lowest < 4 * len(data):
            offsets = data.astype(np.int64, copy=False) - lowest
            used = np.bincount(offsets) > 0
            distinct = (np.flatnonzero(used) + lowest).astype(data.dtype)
            codes = offsets if used.all() else (np.cumsum(used) - 1)[offsets]
            return Vector(vector.kind, distinct), codes
    if vector.kind != "character" and not often_repeats(vector):
        distinct, codes = np.unique(data, return_inverse=True)
        return Vector(vector.kind, distinct), codes
    firsts, codes = Distinct.of(Vector(vector.kind, data))
    distinct = data[firsts]
    if vector.kind == "character":
        order = np.array(text_order(distinct.tolist()), dtype=np.int64)
    else:
        order = distinct.argsort()
    return Vector(vector.kind, distinct[order]), inverse(order)[codes]


def _text_order(texts: list[str]) -> list[int]:
    joined = "\0".join(texts)
    if not joined.isascii() or joined.count("\0") >= len(texts):
        return sorted(range(len(texts)), key=list(map(text_key, texts)).__getitem__)
    # With no accents to weigh, the keys can be made all at once.
    letters = joined.lower().translate(_PRIMARY).split("\0")
    if len(set(letters)) < len(letters):
        letters = list(map("\0".join, zip(letters, joined.swapcase().split("\0"), strict=True)))
    return code_point_order(letters)
