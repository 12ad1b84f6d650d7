"""Whole vectors of text: joining, measuring and cutting them, and writing numbers."""

from collections.abc import Sequence
from itertools import cycle, islice
from operator import getitem

import numpy as np

from formula_repl.digits import format_number
from formula_repl.values import packed as bulk
from formula_repl.values.core import (
    Floats,
    Ints,
    Mask,
    NumberLabels,
    Scalar,
    Vector,
    masked,
    object_array,
)
from formula_repl.values.distinct import for_distinct
from formula_repl.values.limits import require_memory
from formula_repl.values.packed import Packed, compute, from_arrow, to_arrow

_DIGITS = 15
# Below this many numbers, there is no gain in sorting out the ordinary ones.
_FEW = 30


def pasted(columns: Sequence[Vector], separator: str = "", na: Mask | None = None) -> Vector:
    """Each row's strings joined. Short columns are recycled, and an empty one or NA gives ""."""
    count = max(map(len, columns), default=0)
    if count > _FEW:
        require_memory(count * sum(_usual_length(c) + len(separator) for c in columns) / 8, "text")
    if count >= bulk.LONG and None not in (arrays := [_stretched(c, count) for c in columns]):
        joined = compute("binary_join_element_wise", *arrays, bulk.arrow_text(separator))
        return from_arrow(joined, na)
    lists = [column.data.tolist() for column in columns]
    stretched = [c if len(c) == count else islice(cycle(c or [""]), count) for c in lists]
    rows = map(separator.join, zip(*stretched, strict=True))
    return masked("character", np.fromiter(rows, dtype=object, count=count), na)


def _usual_length(texts: Vector) -> float:
    if isinstance(texts, Packed):
        return len(bulk.bytes_of(texts.array)) / len(texts)
    if isinstance(texts, NumberLabels):
        return 10
    sample = texts.data[:: len(texts) // 100 + 1].tolist()
    return sum(map(len, sample)) / max(len(sample), 1)


def _stretched(texts: Vector, count: int) -> "bulk.Arrow | None":
    if len(texts) == count:
        return bulk.packed(texts)
    array = bulk.packed(texts if len(texts) else Scalar("character", ""))
    if array is None:
        return None
    return array[0] if len(array) == 1 else array.take(to_arrow(np.arange(count) % len(array)))


def patched(texts: Vector, places: Mask, new: Vector) -> Vector:
    """With one new string, or one each, at some places. None is then NA."""
    if isinstance(texts, Packed) and (array := bulk.packed(new)) is not None:
        given = array[0] if len(new) == 1 else array
        return Packed(compute("replace_with_mask", texts.array, to_arrow(places), given), None)
    data = texts.data.copy()
    data[places] = new.data
    return Vector("character", data)


def with_na_as(texts: Vector, word: str = "NA") -> Vector:
    return texts if texts.na is None else patched(texts, texts.na, Scalar("character", word))


def character_counts(texts: Vector) -> Ints:
    if isinstance(texts, Packed):
        return bulk.to_numpy(compute("utf8_length", texts.array))
    return np.fromiter(map(len, texts.data.tolist()), dtype=np.int64, count=len(texts))


def stretches(texts: Vector, starts: Ints, ends: Ints, na: Mask | None) -> Vector:
    """A part of each string, as Python slices it, for bounds that are not negative."""
    if (array := bulk.worth_packing(texts)) is not None and bulk.bytes_of(array).max(
        initial=0
    ) < 128:
        return from_arrow(bulk.byte_stretches(array, starts, ends), na)
    parts = map(getitem, texts.data.tolist(), map(slice, starts.tolist(), ends.tolist()))
    return masked("character", np.fromiter(parts, dtype=object, count=len(texts)), na)


def laid_out(layout: str, numbers: Vector) -> Vector:
    """Each number in a layout such as "%.2f", in one call."""
    items = tuple(numbers.data.tolist())
    text = "\0".join([layout] * len(items)) % items
    return bulk.cut_apart(text, len(items)) or Vector("character", object_array(()))


def double_texts(numbers: Vector, scipen: int = 0) -> Vector:
    """Each on its own, to 15 digits, as `as.character` gives them."""
    return for_distinct(lambda own: _double_texts(own.data, own.na, scipen), numbers)


def _double_texts(numbers: Floats, na: Mask | None, scipen: int) -> Vector:
    if len(numbers) < _FEW or scipen < 0:
        texts = [format_number(number, _DIGITS, scipen) for number in numbers.tolist()]
        return masked("character", object_array(texts), na)
    write = _long_double_texts if bulk.is_long(numbers) else _plain_double_texts
    return write(numbers, na, scipen)


def _plain_double_texts(numbers: Floats, na: Mask | None, scipen: int) -> Vector:
    # C and R agree on fixed notation, and on the very small, where both use an exponent.
    size = np.abs(numbers)
    is_usual = _are_fixed(numbers, na, 1e14) | ((size < 9e-5) & (size > 1e-300) & (scipen == 0))
    plain = laid_out(f"%.{_DIGITS}g", Vector("double", np.where(is_usual, numbers + 0.0, 0.0)))
    others = [format_number(number, _DIGITS, scipen) for number in numbers[~is_usual].tolist()]
    filled = patched(plain, ~is_usual, Vector("character", object_array(others)))
    return masked("character", filled.data, na)


def _are_fixed(numbers: Floats, na: Mask | None, limit: float) -> Mask:
    """Those that are NA or sure to have no exponent: all but the small and the large and round."""
    size = np.abs(numbers)
    is_fixed = (size >= 1e-3) & (size < limit)
    is_fixed &= (size < 1e4) | (
        np.rint(np.where(is_fixed, size, 1)).astype(np.int64) % 100_000 != 0
    )
    return np.asarray(is_fixed | (numbers == 0) | (False if na is None else na))


def _long_double_texts(numbers: Floats, na: Mask | None, scipen: int) -> Vector:
    """Arrow writes those that it would write as R does."""
    is_usual = _are_fixed(numbers, na, 1e9)
    usual = np.where(is_usual & (numbers == numbers), numbers + 0.0, 0.0)
    usual, is_sure = _rounded(usual, np.where(usual == 0, 1.0, np.abs(usual)))
    texts: Vector = Packed(bulk.numbers_as_text(usual), None)
    if (is_odd := ~(is_usual & is_sure)).any():
        texts = patched(texts, is_odd, _plain_double_texts(numbers[is_odd], None, scipen))
    return from_arrow(bulk.packed(texts), na)


def _rounded(numbers: Floats, sizes: Floats) -> tuple[Floats, Mask]:
    """The doubles nearest to the numbers' first 15 digits, and which of them are beyond doubt.

    The shortest spelling of such a double is those digits.
    """
    powers = 10 ** np.arange(19)
    scales = powers[np.clip(_DIGITS - 1 - np.floor(np.log10(sizes)).astype(np.int64), 0, 18)]
    scaled = numbers.astype(np.longdouble) * scales
    digits = np.rint(scaled.astype(float))
    slack = 10.0**_DIGITS * float(np.finfo(np.longdouble).eps)
    error = (scaled - digits).astype(float)
    digits += np.rint(error)
    size = np.abs(digits)
    is_sure = (np.abs(np.abs(error) - 0.5) > slack) & (size <= 10.0**_DIGITS)
    # A logarithm may round up to a whole number, and cost a digit.
    is_sure &= (size > 10.0 ** (_DIGITS - 1)) | (error == 0)
    return digits / scales, is_sure
