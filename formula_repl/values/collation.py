"""The order of values, text included, which is the same on every machine.

Text sorts as in R under an English locale: `_b 10 9 a A b B é Z`. Letters are
compared first, then accents, then case. It decides a factor's baseline.
"""

import unicodedata
from collections.abc import Callable

import numpy as np

from formula_repl.errors import RxError
from formula_repl.numerics.keys import Narrow, inverse
from formula_repl.values.core import Ints, Vector
from formula_repl.values.distinct import Distinct, often_repeats
from formula_repl.values.packed import as_one_text, compute, is_long, packed, to_numpy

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
    return _letters(text), _accents(text), _cases(text)


def _letters(text: str) -> str:
    return _accents(text).translate(_PRIMARY)


def _accents(text: str) -> str:
    return unicodedata.normalize("NFD", text).lower()


def _cases(text: str) -> str:
    return unicodedata.normalize("NFD", text).swapcase()


def sorted_codes(vector: Vector) -> tuple[Vector, Ints]:
    """The distinct values in order, and each element's place among them (-1 for NA or NaN)."""
    if vector.kind == "list":
        raise RxError("a list cannot be sorted")
    if not (missing := vector.missing()).any():
        return sorted_distinct(vector, _text_order)
    codes, known = np.full(len(vector), -1), np.flatnonzero(~missing)
    distinct, codes[known] = sorted_distinct(vector.take(known), _text_order)
    return distinct, codes


def code_point_order(*keys: Vector) -> Ints:
    """The stable order of some strings, with ties settled by the next vector of them."""
    if is_long(keys[0]) and None not in (arrays := list(map(packed, keys))):
        names = list(map(str, range(len(keys))))
        rows = compute("make_struct", *arrays, field_names=names)
        return to_numpy(compute("sort_indices", rows, [(name, "ascending") for name in names]))
    order = list(range(len(keys[0])))
    for key in reversed(keys):
        order.sort(key=key.data.tolist().__getitem__)
    return np.array(order, dtype=np.int64)


def sorted_distinct(vector: Vector, text_order: Callable[[Vector], Ints]) -> tuple[Vector, Ints]:
    """As `sorted_codes`, under any order for text, with NA taken for what lies under its mask."""
    if vector.na is not None or vector.attrs:
        vector = Vector(vector.kind, vector.data)
    if vector.kind != "character":
        data = vector.data
        if narrow := Narrow.of(data):
            used = np.zeros(narrow.span, dtype=bool)
            used[narrow.offsets] = True
            numbers = (np.flatnonzero(used) + narrow.lowest).astype(data.dtype)
            codes = narrow.offsets if used.all() else (np.cumsum(used) - 1)[narrow.offsets]
            return Vector(vector.kind, numbers), codes
        if not often_repeats(vector):
            numbers, codes = np.unique(data, return_inverse=True)
            return Vector(vector.kind, numbers), codes
    firsts, codes = Distinct.of(vector)
    distinct = vector if len(firsts) == len(vector) else vector.take(firsts)
    order = text_order(distinct) if vector.kind == "character" else distinct.data.argsort()
    return distinct.take(order), inverse(order)[codes]


def _text_order(texts: Vector) -> Ints:
    """As by `text_key`, with each part of the keys made for all at once, and only if needed."""
    letters = as_one_text(_letters, texts)
    if is_long(letters):
        has_ties = len(Distinct.of(letters).firsts) < len(letters)
    else:
        has_ties = len(set(letters.data.tolist())) < len(letters)
    finer = [as_one_text(key, texts) for key in (_accents, _cases)] if has_ties else []
    return code_point_order(letters, *finer)
