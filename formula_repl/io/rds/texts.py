"""Character vectors, a whole column at a time.

Each string is a word of flags, a word of length (-1 for NA) and its bytes, which hold no NUL.
"""

import struct
from typing import NamedTuple

import numpy as np

from formula_repl.io.rds.codes import IS_LATIN1, IS_UTF8, Type
from formula_repl.values.core import Ints, Mask, Vector

HEAD_SIZE = 8
# With fewer strings than this, a plain loop is quicker than setting up arrays.
MANY = 100
_head = struct.Struct(">2i").pack


class Run(NamedTuple):
    """Some strings that follow each other, with "" for NA, and the bytes that they took."""

    items: list[str]
    na: Mask
    size: int


def decoded(raw: bytes, flags: int, native: str) -> str:
    # R takes Latin-1 to mean its Windows superset.
    encoding = "cp1252" if flags & IS_LATIN1 else "utf-8" if flags & IS_UTF8 else native
    return raw.decode(encoding, "backslashreplace")


def leading_run(window: memoryview, most: int, native: str) -> Run | None:
    """The strings at the start of some big-endian bytes, or None if they must be read singly."""
    octets = np.frombuffer(window, np.uint8)
    if len(octets) < HEAD_SIZE:
        return None
    word_at = np.ndarray(len(octets) - 3, ">i4", window, strides=(1,))
    starts, ends = _chain(octets, word_at)
    starts, ends = starts[:most], ends[:most]
    if not len(starts):
        return None
    # The first byte of each head is a NUL, which stays to part the strings.
    is_kept = np.ones(ends[-1], dtype=bool)
    for offset in range(1, HEAD_SIZE):
        is_kept[starts + offset] = False
    joined = octets[: ends[-1]][is_kept].tobytes()
    flags = word_at[starts]
    if joined.isascii() or (native == "utf-8" and not (flags & IS_LATIN1).any()):
        items = joined.decode("utf-8", "backslashreplace").split("\0")[1:]
    else:
        pairs = zip(joined.split(b"\0")[1:], flags.tolist(), strict=False)
        items = [decoded(raw, flag, native) for raw, flag in pairs]
    if joined.count(0) != len(starts):
        return None
    return Run(items, word_at[starts + 4] == -1, int(ends[-1]))


def _chain(octets: np.ndarray, word_at: np.ndarray) -> tuple[Ints, Ints]:
    """Where strings start and end, for as long as each one begins where the last stopped."""
    last = len(octets) - HEAD_SIZE
    starts = np.flatnonzero((octets[: last + 1] == 0) & (octets[3 : last + 4] == Type.TEXT))
    lengths = word_at[starts + 4]
    ends = starts + HEAD_SIZE + np.maximum(lengths, 0)
    fits = (ends <= len(octets)) & (lengths >= -1)
    starts, ends = starts[fits], ends[fits]
    # A length of 9, or a tab, can look like a head, but seldom does a string end there.
    is_reached = np.zeros(len(octets) + 1, dtype=bool)
    is_reached[0] = is_reached[ends] = True
    real = is_reached[starts]
    starts, ends = starts[real], ends[real]
    breaks = np.flatnonzero(starts != np.append(0, ends)[:-1])
    count = breaks[0] if len(breaks) else len(starts)
    return starts[:count], ends[:count]


def text_bytes(text: str | None) -> bytes:
    if text is None:
        return _head(Type.TEXT, -1)
    raw = text.encode(errors="backslashreplace")
    return _head(Type.TEXT | IS_UTF8, len(raw)) + raw


def column_bytes(column: Vector) -> bytes:
    joined = b""
    if len(column) >= MANY:
        joined = ("\0" + "\0".join(column.data.tolist())).encode(errors="backslashreplace")
    if not joined or joined.count(0) != len(column):
        return b"".join(map(text_bytes, column.items()))
    octets = np.frombuffer(joined, np.uint8)
    parts = np.flatnonzero(octets == 0)
    heads = np.empty((len(column), 2), dtype=">i4")
    heads[:, 0] = Type.TEXT | IS_UTF8
    heads[:, 1] = np.diff(parts, append=len(octets)) - 1
    if column.na is not None:
        heads[column.na] = Type.TEXT, -1
    # Each NUL becomes the first byte of a head, and room is made for the others.
    starts = parts + np.arange(len(column)) * (HEAD_SIZE - 1)
    result = np.empty(len(octets) + len(column) * (HEAD_SIZE - 1), dtype=np.uint8)
    is_text = np.ones(len(result), dtype=bool)
    for offset in range(1, HEAD_SIZE):
        is_text[starts + offset] = False
        result[starts + offset] = heads.view(np.uint8)[:, offset]
    result[is_text] = octets
    return result.tobytes()
