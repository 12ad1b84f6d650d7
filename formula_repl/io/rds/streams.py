"""Numbers and strings from a file's bytes, in the binary and the text forms of the format.

Bytes that make no sense raise `ValueError` or `struct.error`.
"""

import codecs
import re
import struct
from abc import ABC, abstractmethod
from typing import Literal

import numpy as np

from formula_repl.io.rds.codes import NA_DOUBLE, NA_INTEGER, Type
from formula_repl.io.rds.texts import HEAD_SIZE, MANY, decoded, leading_run
from formula_repl.values.core import Floats, Ints, Vector, object_array, strings

_WINDOW = 1 << 20


class Stream(ABC):
    # The encoding of the strings that do not state their own.
    native = "utf-8"

    def __init__(self, raw: bytes, position: int) -> None:
        self.raw = raw
        self.position = position

    @abstractmethod
    def integer(self) -> int: ...
    @abstractmethod
    def integers(self, count: int) -> Ints: ...
    @abstractmethod
    def doubles(self, count: int) -> Floats: ...
    @abstractmethod
    def characters(self, count: int) -> bytes: ...
    @abstractmethod
    def skip_bytes(self, count: int) -> None: ...

    def double(self) -> float:
        return float(self.doubles(1)[0])

    def read_encoding(self) -> None:
        name = codecs.lookup(self.characters(self.length()).decode()).name
        # Text typed in the C locale is, these days, UTF-8.
        self.native = "utf-8" if name == "ascii" else name

    def length(self) -> int:
        count = self.integer()
        if count == -1:
            count = self.integer() << 32 | self.integer() & 0xFFFFFFFF
        if not 0 <= count <= len(self.raw) - self.position:
            raise ValueError("a length runs past the end")
        return count

    def next_text(self) -> str | None:
        if (flags := self.integer()) & 0xFF != Type.TEXT:
            raise ValueError("a string was expected")
        count = self.integer()
        return None if count == -1 else decoded(self.characters(count), flags, self.native)

    def texts(self, count: int) -> Vector:
        return strings([self.next_text() for _ in range(count)])


class BinaryStream(Stream):
    def __init__(self, raw: bytes, position: int, order: Literal["big", "little"]) -> None:
        super().__init__(raw, position)
        self._order = order
        self._mark = ">" if order == "big" else "<"
        self._word_at = struct.Struct(f"{self._mark}i").unpack_from
        self._head_at = struct.Struct(f"{self._mark}2i").unpack_from
        self._double_at = struct.Struct(f"{self._mark}d").unpack_from

    def integer(self) -> int:
        number: int = self._word_at(self.raw, self.position)[0]
        self.position += 4
        return number

    def double(self) -> float:
        number: float = self._double_at(self.raw, self._advance(8))[0]
        return number

    def integers(self, count: int) -> Ints:
        start = self._advance(4 * count)
        return np.frombuffer(self.raw, f"{self._mark}i4", count, start).astype(np.int64)

    def doubles(self, count: int) -> Floats:
        start = self._advance(8 * count)
        return np.frombuffer(self.raw, f"{self._mark}f8", count, start).astype(np.float64)

    def characters(self, count: int) -> bytes:
        return self.raw[self._advance(count) : self.position]

    def skip_bytes(self, count: int) -> None:
        self._advance(count)

    def next_text(self) -> str | None:
        flags, size = self._head_at(self.raw, self.position)
        start, end = self.position + HEAD_SIZE, self.position + HEAD_SIZE + size
        if flags & 0xFF != Type.TEXT or not start <= end <= len(self.raw):
            return super().next_text()
        self.position = end
        return decoded(self.raw[start:end], flags, self.native)

    def texts(self, count: int) -> Vector:
        if count < MANY or self._order == "little":
            return super().texts(count)
        items: list[str] = []
        masks = []
        while left := count - len(items):
            window = memoryview(self.raw)[self.position : self.position + min(64 * left, _WINDOW)]
            if run := leading_run(window, left, self.native):
                items += run.items
                masks.append(run.na)
                self.position += run.size
            if not run or len(run.items) < MANY:
                # Awkward strings are read singly, and enough of them to repay the attempt.
                some = super().texts(min(count - len(items), 10 * MANY))
                items += some.data.tolist()
                masks.append(some.missing())
        return Vector("character", object_array(items), np.concatenate(masks))

    def _advance(self, size: int) -> int:
        start = self.position
        self.position += size
        if size < 0 or self.position > len(self.raw):
            raise ValueError("the file stops short")
        return start


class TextStream(Stream):
    """What `ascii = TRUE` writes: a number or an escaped string on each line."""

    _WORD = re.compile(rb"\s*(\S+)\s")

    def integer(self) -> int:
        word = self._word()
        return NA_INTEGER if word == b"NA" else int(word)

    def integers(self, count: int) -> Ints:
        return np.array([self.integer() for _ in range(count)], dtype=np.int64)

    def doubles(self, count: int) -> Floats:
        words = [self._word().decode() for _ in range(count)]
        numbers = np.array([_number(word) for word in words], dtype=np.float64)
        numbers.view(np.uint64)[[word == "NA" for word in words]] = NA_DOUBLE
        return numbers

    def characters(self, count: int) -> bytes:
        if not count:
            return b""
        # The escapes are C's, of which Python lacks only this one.
        word = re.sub(rb"\\(.)", lambda m: m[1] if m[1] == b"?" else m[0], self._word())
        return word.decode("unicode_escape").encode("latin1")

    def skip_bytes(self, count: int) -> None:
        for _ in range(count):
            self._word()

    def _word(self) -> bytes:
        if not (found := self._WORD.match(self.raw, self.position)):
            raise ValueError("the file stops short")
        self.position = found.end()
        return found[1]


def _number(word: str) -> float:
    if word == "NA":
        return np.nan
    return float.fromhex(word) if "x" in word else float(word)
