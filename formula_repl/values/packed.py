"""Long text in one Arrow array, so that a chain of steps makes no Python string on the way.

Whatever is done here has a plain route too, for short vectors, and a test holds the two equal.
Arrays are made from buffers, since `pyarrow.array` and `to_numpy` would import pandas.
"""

from collections.abc import Callable, Sized
from typing import Any, TypeAlias

import numpy as np

from formula_repl.lazy import cached_property
from formula_repl.numerics.keys import seem_to_repeat
from formula_repl.values.core import (
    Array,
    Attributes,
    Mask,
    NumberLabels,
    Vector,
    masked,
    object_array,
)

Arrow: TypeAlias = Any
# With fewer strings than this, loading Arrow would cost far more than it saves.
LONG = 50_000
# Strings that come this often are better shared, and worked on once each.
_OFTEN = 8


class Packed(Vector):
    """Text with no attributes and few repeats. Once someone looks, it is an ordinary vector."""

    def __init__(self, array: Arrow, na: Mask | None) -> None:
        self.kind, self.array, self.na = "character", array, na

    def __len__(self) -> int:
        return len(self.array)

    @cached_property
    def data(self) -> Array:  # type: ignore[override]
        texts = object_array(vars(self).pop("array").to_pylist())
        self.__class__ = Vector  # type: ignore[assignment]
        return texts

    def with_attrs(self, attrs: Attributes) -> Vector:  # type: ignore[override]
        return Vector(self.kind, self.data, self.na, attrs) if attrs else self

    def take(self, positions: Array | slice) -> Vector:
        # A caller may hold this method while the vector turns ordinary.
        if "array" not in vars(self) or len(chosen := np.arange(len(self))[positions]) < LONG:
            return Vector.take(self, positions)
        taken = self.array.take(to_arrow(chosen))
        return from_arrow(taken, None if self.na is None else self.na[chosen])


def is_long(items: Sized) -> bool:
    return len(items) >= LONG


def compute(function: str, *arguments: object, **options: object) -> Arrow:
    """Call one of Arrow's functions."""
    import pyarrow.compute

    return getattr(pyarrow.compute, function)(*arguments, **options)


def in_bulk(texts: Vector, function: str, *arguments: object, **options: object) -> Vector | None:
    """One of Arrow's functions of each string, if that is the quicker way."""
    if (array := worth_packing(texts)) is None:
        return None
    found = compute(function, array, *arguments, **options)
    return from_arrow(found, texts.na).with_attrs(texts.attrs)


def worth_packing(texts: Vector) -> Arrow | None:
    """The strings as an array, unless they are few or mostly repeats."""
    if len(texts) < LONG:
        return None
    is_lazy = isinstance(texts, Packed | NumberLabels)
    if not is_lazy and seem_to_repeat(len(texts), _OFTEN, lambda at: len(set(texts.data[at]))):
        return None
    return packed(texts)


def packed(texts: Vector) -> Arrow | None:
    """The strings as an array, with "" for NA. None if one has a character that cannot go in."""
    if isinstance(texts, Packed):
        return texts.array
    if isinstance(texts, NumberLabels) and texts.numbers.kind == "integer":
        return numbers_as_text(texts.numbers.data)
    array = _split("\0".join(texts.data.tolist()))
    return array if array is not None and len(array) == len(texts) else None


def numbers_as_text(numbers: Array) -> Arrow:
    """Each in the fewest digits that read back exactly."""
    return to_arrow(numbers).cast("large_string")


def _split(text: str) -> Arrow | None:
    try:
        content = text.encode()
    except UnicodeEncodeError:
        return None
    marks = np.flatnonzero(np.frombuffer(content, np.uint8) == 0)
    edges = np.concatenate([[0], marks - np.arange(len(marks)), [len(content) - len(marks)]])
    return _strings(edges, content.translate(None, b"\0"))


def _strings(edges: Array, content: bytes | Array) -> Arrow:
    return _array("large_string", len(edges) - 1, edges, content)


def _array(kind: Any, length: int, *contents: Any) -> Arrow:
    import pyarrow as pa

    buffers: Any = [None, *map(pa.py_buffer, contents)]
    return pa.Array.from_buffers(pa.type_for_alias(kind), length, buffers)


def arrow_text(text: str) -> Arrow:
    """One string, which Arrow repeats as it needs."""
    content = text.encode(errors="surrogatepass")
    return _strings(np.array([0, len(content)]), content)[0]


def to_arrow(data: Array) -> Arrow:
    """Numbers or truths as an array."""
    content = np.packbits(data, bitorder="little") if data.dtype == bool else data
    return _array(data.dtype.name, len(data), np.ascontiguousarray(content))


def to_numpy(array: Arrow, dtype: type = np.int64) -> Array:
    """A copy of an array of numbers or truths, with anything at a null."""
    if not len(array):
        return np.zeros(0, dtype)
    wide = np.dtype(np.uint8 if dtype is bool else dtype)
    array = array.cast(wide.name)
    return np.frombuffer(array.buffers()[1], wide)[array.offset :][: len(array)].astype(dtype)


def bytes_of(array: Arrow) -> Array:
    """The bytes of all the strings, end to end."""
    _, edges, content = array.buffers()
    start, end = np.frombuffer(edges, np.int64)[[array.offset, array.offset + len(array)]]
    return np.frombuffer(content or b"", np.uint8)[start:end]


def byte_stretches(array: Arrow, starts: Array, ends: Array) -> Arrow:
    """Some of the bytes of each string."""
    sizes = to_numpy(compute("binary_length", array))
    counts = np.maximum(np.minimum(ends, sizes) - starts, 0)
    edges = np.concatenate([[0], np.cumsum(counts)])
    shifts = np.cumsum(sizes) - sizes + starts - edges[:-1]
    content = bytes_of(array)[np.repeat(shifts, counts) + np.arange(edges[-1])]
    return _strings(edges, content)


def from_arrow(array: Arrow, na: Mask | None = None) -> Vector:
    """Strings, truths or whole numbers as a vector. Anything may lie under `na`."""
    if array.type == "bool":
        return masked("logical", to_numpy(array, bool), na)
    if array.type != "large_string":
        return masked("integer", to_numpy(array), na)
    if na is None or not na.any():
        na = None
    else:
        array = compute("if_else", to_arrow(na), arrow_text(""), array)
    if len(array) >= LONG and not seem_to_repeat(
        len(array), _OFTEN, lambda at: len(array.take(to_arrow(at)).unique())
    ):
        return Packed(array, na)
    coded = array.dictionary_encode()
    distinct = object_array(coded.dictionary.to_pylist())
    return Vector("character", distinct[to_numpy(coded.indices)], na)


def collapsed(texts: Vector, separator: str) -> str:
    """All the strings as one."""
    if not isinstance(texts, Packed):
        return separator.join(texts.data.tolist())
    ended = compute("binary_join_element_wise", texts.array, arrow_text(""), arrow_text(separator))
    return str(bytes_of(ended).data, "utf-8").removesuffix(separator)


def cut_apart(text: str, count: int, na: Mask | None = None) -> Vector | None:
    """The strings that NULs part in some text. None unless there are so many."""
    if count >= LONG and (array := _split(text)) is not None:
        return from_arrow(array, na) if len(array) == count else None
    pieces = text.split("\0")
    return masked("character", object_array(pieces), na) if len(pieces) == count else None


def as_one_text(change: Callable[[str], str], texts: Vector) -> Vector:
    """Change all the strings in one call. The change must treat a NUL as it does an end."""
    changed = cut_apart(change(collapsed(texts, "\0")), len(texts), texts.na)
    return changed or masked("character", object_array([*map(change, texts.data)]), texts.na)
