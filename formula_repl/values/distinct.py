"""The distinct elements of a vector, so that work on each is done once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from formula_repl.numerics.keys import Narrow, first_equals, first_places, seem_to_repeat
from formula_repl.values.core import Array, Ints, Mask, NumberLabels, Vector
from formula_repl.values.packed import Packed, to_numpy

# Up to this many elements, a dictionary is quicker than arrays.
_FEW = 400
# From this many strings on, arrays of their hashes are quicker than a dictionary.
_MANY = 10_000


class Distinct(NamedTuple):
    """Where each distinct element first comes, and which of those each element is."""

    firsts: Ints
    codes: Ints

    @classmethod
    def of(cls, vector: Vector) -> "Distinct":
        """Of a vector that is no list. NA differs from NaN, and from the text "NA"."""
        if isinstance(vector, Packed):
            coded = vector.array.dictionary_encode()
            codes = to_numpy(coded.indices)
            found = cls(first_places(codes, len(coded.dictionary)), codes)
        elif vector.kind == "character":
            found = cls._of_texts(vector.data)
        else:
            found = cls._of_numbers(vector.data)
        return found if vector.na is None else found._parting(vector.na)

    @classmethod
    def _of_numbers(cls, numbers: Array) -> "Distinct":
        is_double = numbers.dtype.kind == "f"
        if len(numbers) <= _FEW and not (is_double and np.isnan(numbers).any()):
            return cls._from_first_equals(_looked_up(numbers))
        if narrow := Narrow.of(numbers):
            return cls.of_slots(narrow.offsets, narrow.span)
        # Equal numbers need equal bits, which 0 and -0 lack, and so may two NaNs.
        if is_double:
            numbers = np.where(np.isnan(numbers), np.nan, numbers + 0.0).view(np.int64)
        return cls._from_first_equals(first_equals(numbers.astype(np.int64, copy=False)))

    @classmethod
    def _of_texts(cls, texts: Array) -> "Distinct":
        if len(texts) <= _FEW:
            return cls._from_first_equals(_looked_up(texts))
        # Repeats are often one and the same object, and numpy can compare addresses.
        addresses = np.frombuffer(texts.tobytes(), dtype=np.intp).astype(np.int64, copy=False)
        if not _repeats(addresses):
            return cls._from_first_equals(_by_hash(texts))
        objects = cls._from_first_equals(first_equals(addresses))
        firsts, codes = cls._from_first_equals(_by_hash(texts[objects.firsts]))
        if len(firsts) == len(codes):
            return objects
        return cls(objects.firsts[firsts], codes[objects.codes])

    @classmethod
    def of_slots(cls, slots: Ints, size: int) -> "Distinct":
        """Of whole numbers from 0 up to `size`."""
        places = first_places(slots, size)
        firsts = np.sort(places[places < len(slots)])
        places[slots[firsts]] = np.arange(len(firsts))
        return cls(firsts, places[slots])

    @classmethod
    def _from_first_equals(cls, equals: Ints) -> "Distinct":
        firsts = np.flatnonzero(equals == np.arange(len(equals)))
        numbers = np.empty_like(equals)
        numbers[firsts] = np.arange(len(firsts))
        return cls(firsts, numbers[equals])

    def _parting(self, na: Mask) -> "Distinct":
        """With NA told apart from the element that fills its place, if that occurs too."""
        if np.array_equal(self.codes == self.codes[na.argmax()], na):
            return self
        return self.of_slots(np.where(na, len(self.firsts), self.codes), len(self.firsts) + 1)


def for_distinct(function: Callable[[Vector], Vector], vector: Vector) -> Vector:
    """An elementwise function of a vector, which is spared the repeats if there are many."""
    if not often_repeats(vector):
        return function(vector)
    firsts, codes = Distinct.of(vector)
    return function(vector.take(firsts)).take(codes)


def without_repeats(vector: Vector) -> tuple[Vector, Ints]:
    """The vector, less its repeats if there are many, and where each element then lies."""
    if not often_repeats(vector):
        return vector, np.arange(len(vector))
    firsts, codes = Distinct.of(vector)
    return vector.take(firsts), codes


def often_repeats(vector: Vector) -> bool:
    """Does a sample suggest that a long vector has at most a third as many distinct elements?"""
    if len(vector) <= _FEW or vector.kind == "list" or isinstance(vector, Packed):
        return False
    return _repeats((vector.numbers if isinstance(vector, NumberLabels) else vector).data)


def _repeats(items: Array) -> bool:
    return seem_to_repeat(len(items), 3, lambda at: len(set(items[at].tolist())))


def _by_hash(texts: Array) -> Ints:
    """Where each string first comes."""
    if len(texts) > _MANY:
        equals = first_equals(np.fromiter(map(hash, texts.tolist()), np.int64, len(texts)))
        repeats = np.flatnonzero(equals != np.arange(len(texts)))
        if (texts[repeats] == texts[equals[repeats]]).all():
            return equals
    return _looked_up(texts)


def _looked_up(items: Array) -> Ints:
    seen: dict[object, int] = {}
    places = map(seen.setdefault, items.tolist(), range(len(items)))
    return np.fromiter(places, dtype=np.int64, count=len(items))
