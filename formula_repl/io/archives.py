"""Zip archives, which include workbooks."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from formula_repl.errors import RxError, listing
from formula_repl.values.limits import require_memory

if TYPE_CHECKING:
    from zipfile import ZipFile

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
# The names of an archive's members stand in it as plain text.
_WORKBOOK_PARTS = (b"[Content_Types].xml", b"xl/workbook.", b"META-INF/manifest.xml")


def is_zip(raw: bytes) -> bool:
    return raw.startswith(b"PK\x03\x04")


def is_workbook(raw: bytes) -> bool:
    return raw.startswith(_OLD_EXCEL) or (is_zip(raw) and any(p in raw for p in _WORKBOOK_PARTS))


def require_room(size: int, name: str) -> None:
    """Check that so many unpacked bytes, and the table made of them, fit in memory."""
    try:
        require_memory(size / 4)
    except RxError:
        message = f"'{name}' unpacks to {size / 1e9:.1f} GB or more, too much for this machine"
        raise RxError(message) from None


@contextmanager
def opened_zip(raw: bytes, name: str) -> Iterator["ZipFile"]:
    """No member gives more bytes than the size that the archive states for it."""
    import zipfile
    import zlib

    try:
        with zipfile.ZipFile(io.BytesIO(raw)) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise RxError(f"cannot unpack '{name}': {error}") from None


def member_bytes(archive: "ZipFile", member: str) -> bytes:
    with archive.open(member) as stream:
        return stream.read(archive.getinfo(member).file_size + 1)


def zip_member(raw: bytes, name: str, member: str | None = None) -> bytes:
    """The named file of an archive, or else its only one."""
    with opened_zip(raw, name) as archive:
        names = [entry for entry in archive.namelist() if _is_data(entry)]
        if member is None and len(names) == 1:
            member = names[0]
        if member is None or member not in names:
            problem = f"holds {len(names)} files" if member is None else f"has no '{member}'"
            hint = f'Choose one of {listing(names)} with unz("{name}", file).'
            raise RxError(f"the archive '{name}' {problem}", hint=hint)
        require_room(archive.getinfo(member).file_size, name)
        return member_bytes(archive, member)


def _is_data(entry: str) -> bool:
    """macOS adds hidden files to the archives that it makes."""
    is_hidden = any(part.startswith((".", "__MACOSX")) for part in PurePosixPath(entry).parts)
    return not (is_hidden or entry.endswith("/"))
