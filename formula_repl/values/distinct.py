"""The distinct elements of a vector, so that work on each is done once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from formula_repl.numerics.keys import first_equals
from formula_repl.values.core import Array, Ints, Vector

# Up to this many elements, a dictionary is quicker than arrays.
_FEW = 400
# So many elements are enough to see whether a vector's elements often repeat.
_SAMPLE = 2000


class Distinct(NamedTuple):
    """Where each distinct element first comes, and which of those each element is."""

    firsts: Ints
    codes: Ints

    @classmethod
    def of(cls, vector: Vector) -> "Distinct":
        """Of a vector that is no list. NA differs from NaN, and from the text "NA"."""
        data = vector.data
        if vector.kind == "character":
            firsts = _first_equal_texts(data)
        elif len(data) <= _FEW and not vector.missing().any():
            firsts = _looked_up(data)
        elif vector.kind == "double":
            # Equal numbers need equal bits, which 0 and -0 lack, and so may two NaNs.
            firsts = first_equals(np.where(np.isnan(data), np.nan, data + 0.0).view(np.int64))
        else:
            firsts = first_equals(data.astype(np.int64, copy=False))
        if vector.na is not None:
            firsts = first_equals(np.where(vector.na, -1, firsts))
        return cls._from_first_equals(firsts)

    @classmethod
    def _from_first_equals(cls, equals: Ints) -> "Distinct":
        firsts = np.flatnonzero(equals == np.arange(len(equals)))
        numbers = np.empty_like(equals)
        numbers[firsts] = np.arange(len(firsts))
        return cls(firsts, numbers[equals])


def for_distinct(function: Callable[[Vector], Vector], vector: Vector) -> Vector:
    """An elementwise function of a vector, which is spared the repeats if there are many."""
    if not often_repeats(vector):
        return function(vector)
    firsts, codes = Distinct.of(vector)
    return function(vector.take(firsts)).take(codes)


def often_repeats(vector: Vector) -> bool:
    """Does a sample suggest that a long vector has at most half as many distinct elements?"""
    return len(vector) > _FEW and vector.kind != "list" and _repeats(vector.data)


def _repeats(items: Array) -> bool:
    """Among s draws from k equally common items, about s * s / 2k are repeats."""
    sample = items[:: len(items) // _SAMPLE + 1].tolist()
    repeats = len(sample) - len(set(sample))
    return repeats > len(sample) * min(len(sample) / len(items), 0.5)


def _first_equal_texts(texts: Array) -> Ints:
    if len(texts) > _FEW:
        # Repeats are often one and the same object, and numpy can compare addresses.
        addresses = np.frombuffer(texts.tobytes(), dtype=np.intp).astype(np.int64, copy=False)
        if _repeats(addresses):
            firsts, codes = Distinct._from_first_equals(first_equals(addresses))
            return firsts[_looked_up(texts[firsts])][codes]
    return _looked_up(texts)


def _looked_up(items: Array) -> Ints:
    seen: dict[object, int] = {}
    places = map(seen.setdefault, items.tolist(), range(len(items)))
    return np.fromiter(places, dtype=np.int64, count=len(items))
