"""The bytes of a data file, wherever it is and however it is compressed."""

import io
import re
from importlib import import_module
from typing import Any
from unicodedata import normalize

from formula_repl.errors import RxError
from formula_repl.io.archives import is_workbook, is_zip, require_room, zip_member
from formula_repl.io.cells import Report
from formula_repl.io.text import read_bytes, text_and_encoding

DEFAULT_TIMEOUT = 60.0
_PIECE_BYTES = 1 << 24
_COMPRESSIONS = {
    rb"\x1f\x8b": "gzip",
    rb"BZh\d1AY": "bz2",
    rb"\xfd7zXZ\0": "lzma",
    rb"\x28\xb5\x2f\xfd": "zstd",
}


def is_url(name: str) -> bool:
    return name.lower().startswith(("http://", "https://"))


def fetch(name: str, timeout: float = DEFAULT_TIMEOUT) -> bytes:
    if "\0" in name:
        raise RxError("a file's name cannot hold a NUL character")
    return _download(name, timeout) if is_url(name) else read_bytes(name.removeprefix("file://"))


def unpacked(raw: bytes, name: str) -> bytes:
    """What a compressed file, or a zip archive of one file, holds. A workbook stays as it is."""
    if is_zip(raw) and not is_workbook(raw):
        return zip_member(raw, name)
    for signature, module in _COMPRESSIONS.items():
        if re.match(signature, raw):
            return _decompressed(raw, name, module)
    return raw


def _decompressed(raw: bytes, name: str, module: str) -> bytes:
    pieces = []
    try:
        with _unpacking(raw, module) as stream:
            while piece := stream.read(_PIECE_BYTES):
                pieces.append(piece)
                require_room(len(pieces) * _PIECE_BYTES, name)
    except RxError:
        raise
    except Exception as error:  # Each has errors of its own.
        raise RxError(f"cannot unpack '{name}': {error}") from None
    return b"".join(pieces)


def _unpacking(raw: bytes, module: str) -> Any:
    if module == "zstd":
        import pyarrow as pa

        return pa.CompressedInputStream(pa.BufferReader(raw), "zstd")
    return import_module(module).open(io.BytesIO(raw))


def as_utf8(raw: bytes, report: Report, encoding: str = "") -> bytes:
    """Text in UTF-8, with each accent joined to its letter so that equal labels are equal."""
    if not encoding and raw.isascii() and b"\0" not in raw:
        return raw
    try:
        if encoding:
            text = raw.decode(encoding.upper().removesuffix("-BOM"))
        else:
            text, found = text_and_encoding(raw, report.name)
            if found == "cp1252":
                report.assume("it is not Unicode, so its encoding was taken to be Windows-1252")
        return normalize("NFC", text.replace("\ufeff", "")).encode()
    except (LookupError, ValueError) as error:
        raise RxError(f"cannot read '{report.name}' as {encoding}: {error}") from None


def _download(url: str, timeout: float) -> bytes:
    from http.client import HTTPException, IncompleteRead
    from urllib.error import HTTPError
    from urllib.parse import quote
    from urllib.request import urlopen

    try:
        with urlopen(quote(url, safe="%/:?#[]@!$&'()*+,;="), timeout=timeout) as response:
            return bytes(response.read())
    except HTTPError as error:
        error.close()
        problem = f"the server answered {error.code} {error.reason}"
        raise RxError(f"cannot open URL '{url}': {problem}") from None
    except IncompleteRead:
        raise RxError(f"cannot read URL '{url}': the transfer stopped partway") from None
    except (OSError, HTTPException, ValueError) as error:
        cause = getattr(error, "reason", error)
        if isinstance(cause, TimeoutError):
            message = f"cannot open URL '{url}': no answer in {timeout:g} seconds"
            raise RxError(message, hint="options(timeout = ) sets how long to wait.") from None
        raise RxError(f"cannot open URL '{url}': {cause}") from None
