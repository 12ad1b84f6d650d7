"""Write data as .rds and .RData, in version 2 of the format that "R Internals" describes."""

import gzip
import struct
from collections.abc import Iterator, Mapping

import numpy as np

from formula_repl.errors import RxError
from formula_repl.values.coerce import describe
from formula_repl.values.core import NULL, Value, Vector, integers
from formula_repl.values.frame import RowNumbers

# R's NA is the NaN whose low half holds this number.
NA_PAYLOAD = 1954
_NA_DOUBLE, _NA_INTEGER = 0x7FF << 52 | NA_PAYLOAD, -(2**31)
_TYPES = {"logical": 10, "integer": 13, "double": 14, "character": 16, "list": 19}
_SYMBOL, _PAIR, _TEXT, _NULL = 1, 2, 9, 254
_IS_OBJECT, _HAS_ATTRIBUTES, _HAS_TAG, _IS_UTF8 = 1 << 8, 1 << 9, 1 << 10, 1 << 15
# Big-endian; the format's version; the writer's, R 4.5.0; and the oldest reader's, R 2.3.0.
_HEADER = b"X\n" + struct.pack(">3i", 2, 0x040500, 0x020300)


def object_bytes(value: Value) -> bytes:
    return _compressed(_HEADER, *_item(value))


def workspace_bytes(objects: Mapping[str, Value]) -> bytes:
    return _compressed(b"RDX2\n", _HEADER, *_pairs(objects))


def _compressed(*pieces: bytes) -> bytes:
    return gzip.compress(b"".join(pieces), compresslevel=6, mtime=0)


def _words(*numbers: int) -> bytes:
    return struct.pack(f">{len(numbers)}i", *numbers)


def _item(value: Value) -> Iterator[bytes]:
    if value is NULL:
        yield _words(_NULL)
        return
    if not isinstance(value, Vector):
        hint = "Only vectors, lists and data frames can be saved."
        raise RxError(f"cannot save {describe(value)}", hint=hint)
    flags = _IS_OBJECT * ("class" in value.attrs) | _HAS_ATTRIBUTES * bool(value.attrs)
    yield _words(_TYPES[value.kind] | flags, len(value))
    yield from _contents(value)
    attrs = dict(value.attrs)
    # Automatic row names are stored as NA and their count.
    if isinstance(rows := attrs.get("row.names"), RowNumbers):
        attrs["row.names"] = integers([None, -len(rows)])
    if attrs:
        yield from _pairs(attrs)


def _contents(vector: Vector) -> Iterator[bytes]:
    if vector.kind == "list":
        for part in vector.data:
            yield from _item(part)
    elif vector.kind == "character":
        yield from map(_text, vector.items())
    elif vector.kind == "double":
        bits = vector.data.astype(">f8").view(">u8")
        if vector.na is not None:
            bits[vector.na] = _NA_DOUBLE
        yield bits.tobytes()
    else:
        yield np.where(vector.missing(), _NA_INTEGER, vector.data).astype(">i4").tobytes()


def _pairs(values: Mapping[str, Value]) -> Iterator[bytes]:
    for name, value in values.items():
        yield _words(_PAIR | _HAS_TAG, _SYMBOL) + _text(name)
        yield from _item(value)
    yield _words(_NULL)


def _text(text: str | None) -> bytes:
    if text is None:
        return _words(_TEXT, -1)
    raw = text.encode()
    return _words(_TEXT | _IS_UTF8, len(raw)) + raw
