"""Whole .rds and .RData files: their compression, their header and what is wrong with them."""

import re
import struct
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from formula_repl.errors import RxError
from formula_repl.io.rds.host import DAMAGE, Host, UnsavableError
from formula_repl.io.rds.reader import Reader
from formula_repl.io.rds.streams import BinaryStream, Stream, TextStream
from formula_repl.io.rds.writer import Writer
from formula_repl.io.sources import unpacked
from formula_repl.values.core import Value

# A workspace has a line of its own in front of the line that names the form.
_START = re.compile(rb"(?P<workspace>RD[XAB]\d\r?\n)?(?P<form>[XAB])\r?\n")
# Big-endian; the format's version; the writer's, R 4.5.0; and the oldest reader's, R 2.3.0.
_HEADER = b"X\n" + struct.pack(">3i", 2, 0x040500, 0x020300)
_GZIP_WINDOW = 31


def read_object(raw: bytes, name: str, host: Host) -> Value:
    """The one object in an .rds file."""
    with _reading(name):
        stream, is_workspace = _opened(raw, name)
        if is_workspace:
            raise _WrongFileError(f"'{name}' holds a workspace, not one object", hint="Use load().")
        return Reader(stream, host).item()


def read_workspace(raw: bytes, name: str, host: Host) -> dict[str, Value]:
    """The named objects in an .RData file."""
    with _reading(name):
        stream, is_workspace = _opened(raw, name)
        if not is_workspace:
            raise _WrongFileError(f"'{name}' holds one object, with no name", hint="Use readRDS().")
        reader = Reader(stream, host)
        return {key: value for key, value in reader.pairs(reader.item) if key}


def object_bytes(value: Value, host: Host, *, compress: bool = True) -> bytes:
    writer = Writer(host)
    writer.item(value)
    return _packed([_HEADER, *writer.pieces], compress)


def workspace_bytes(
    variables: Mapping[str, Value], host: Host, *, compress: bool = True
) -> tuple[bytes, dict[str, UnsavableError]]:
    """A file of the variables that can be saved, and why each of the others cannot."""
    writer = Writer(host)
    refused = writer.variables(variables)
    return _packed([b"RDX2\n", _HEADER, *writer.pieces], compress), refused


def _packed(pieces: list[bytes], compress: bool) -> bytes:
    whole = b"".join(pieces)
    # Higher levels take several times as long, and gain little on measurements.
    return zlib.compress(whole, level=1, wbits=_GZIP_WINDOW) if compress else whole


class _WrongFileError(RxError):
    """Its message names the file already."""


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except _WrongFileError:
        raise
    except RxError as error:
        raise RxError(f"cannot read '{name}': {error.message}", hint=error.hint) from None
    except RecursionError:
        raise RxError(f"cannot read '{name}': its contents are nested too deeply") from None
    except DAMAGE:
        raise RxError(f"'{name}' is damaged, or was cut short") from None


def _opened(raw: bytes, name: str) -> tuple[Stream, bool]:
    """A stream that stands after the header, and whether it holds a workspace."""
    try:
        raw = unpacked(raw, name)
    except RxError as error:
        raise _WrongFileError(error.message, hint="It may be damaged, or cut short.") from None
    if not (start := _START.match(raw)):
        raise _WrongFileError(f"'{name}' is not a file of data saved by R")
    stream: Stream = TextStream(raw, start.end())
    if start["form"] != b"A":
        stream = BinaryStream(raw, start.end(), "big" if start["form"] == b"X" else "little")
    version, _writer, _oldest_reader = stream.integers(3)
    if version not in (2, 3):
        raise RxError(f"it is in version {version} of R's format, and only 2 and 3 can be read")
    if version == 3:
        stream.read_encoding()
    return stream, bool(start["workspace"])
