"""Places that text is read from or written to, a piece at a time."""

import io
import sys
from collections.abc import Callable
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import IO, Self

from formula_repl.atomic_write import explaining_file_errors, require_writable, whole_file
from formula_repl.errors import RxError
from formula_repl.io.cells import Report
from formula_repl.io.sources import as_utf8, unpacked
from formula_repl.working_folder import locate

Opener = Callable[[], IO[bytes]]
_MODES = ("r", "w", "a", "w+", "a+")


def text_stream(raw: bytes, name: str, encoding: str = "") -> IO[bytes]:
    """A file's text in UTF-8, with its line ends made uniform."""
    report = Report(name)
    text = as_utf8(unpacked(raw, name), report, encoding)
    report.publish()
    return io.BytesIO(text.replace(b"\r\n", b"\n").replace(b"\r", b"\n"))


def standard_input() -> IO[bytes]:
    stream: IO[bytes] | None = getattr(sys.stdin, "buffer", None)
    return stream or io.BytesIO(sys.stdin.read().encode() if sys.stdin else b"")


class Connection:
    """While `mode` is "" it is closed: each read starts afresh, and each write replaces it."""

    def __init__(self, name: str) -> None:
        self.name, self.mode = name, ""

    def open(self, mode: str) -> None:
        bare = mode.replace("t", "").replace("b", "")
        if bare not in _MODES:
            raise RxError(f'a connection cannot be opened with "{mode}"', hint="Use r, w or a.")
        if not self.mode:
            self._start(bare)
            self.mode = bare

    def _start(self, mode: str) -> None:
        raise RxError(f"cannot open the connection to '{self.name}' with \"{mode}\"")

    def read(self, lines: int | None = None) -> bytes:
        """The next so many lines, or all that are left."""
        raise RxError(f"cannot read from the connection to '{self.name}'")

    def write(self, text: str) -> None:
        raise RxError(f"cannot write to the connection to '{self.name}'")

    def close(self) -> None:
        self.mode = ""


class Reader(Connection):
    def __init__(self, name: str, opener: Opener) -> None:
        super().__init__(name)
        self._opener = opener
        self._unread: IO[bytes] | None = None

    @classmethod
    def of(cls, name: str, load: Callable[[], bytes]) -> Self:
        return cls(name, lambda: text_stream(load(), name))

    def _start(self, mode: str) -> None:
        if mode != "r":
            super()._start(mode)
        self._unread = self._opener()

    def read(self, lines: int | None = None) -> bytes:
        if self.mode in ("w", "a"):
            return super().read(lines)
        stream = self._unread or self._opener()
        return stream.read() if lines is None else b"".join(islice(stream, lines))

    def close(self) -> None:
        self.mode, self._unread = "", None


class FileConnection(Reader):
    """Each write reaches the end of the file at once, so none is lost if the job is ended."""

    def __init__(
        self, name: str, opener: Opener, encoding: str = "", compression: str = ""
    ) -> None:
        super().__init__(name, opener)
        self._path, self._compression = locate(name).absolute(), compression
        self._encoding = encoding or "utf-8"
        self._stream: IO[bytes] | None = None
        self._read_so_far = 0

    def _start(self, mode: str) -> None:
        if mode == "r":
            super()._start(mode)
            return
        with explaining_file_errors(self.name):
            require_writable(self._path)
            if mode.startswith("w"):
                self._path.write_bytes(b"")
            self._stream = self._opened(self._path, "ab")

    def _opened(self, path: Path, mode: str) -> IO[bytes]:
        stream: IO[bytes] = import_module(self._compression or "io").open(path, mode)
        return stream

    def read(self, lines: int | None = None) -> bytes:
        if not self.mode.endswith("+"):
            return super().read(lines)
        stream = self._opener()
        stream.seek(self._read_so_far)
        content = b"".join(islice(stream, lines))
        self._read_so_far += len(content)
        return content

    def write(self, text: str) -> None:
        if self.mode == "r":
            super().write(text)
        content = encoded(text, self._encoding)
        if self._stream is None:
            with whole_file(self._path) as draft, self._opened(draft, "wb") as stream:
                stream.write(content)
            return
        with explaining_file_errors(self.name):
            self._stream.write(content)
            if not self._compression:
                self._stream.flush()

    def close(self) -> None:
        super().close()
        stream, self._stream = self._stream, None
        if stream is not None:
            with explaining_file_errors(self.name):
                stream.close()


def encoded(text: str, encoding: str) -> bytes:
    try:
        return text.encode(encoding.upper().replace("UTF-8-BOM", "utf-8-sig") or "utf-8")
    except (LookupError, UnicodeError) as error:
        raise RxError(f"cannot write the text as {encoding or 'UTF-8'}: {error}") from None


class TextCollector(Connection):
    """Keeps what is written, and publishes the lines as they are finished."""

    def __init__(self, name: str, publish: Callable[[list[str]], None]) -> None:
        super().__init__(name)
        self._publish, self._finished, self._begun = publish, list[str](), ""

    def _start(self, mode: str) -> None:
        if mode != "w":
            super()._start(mode)
        self._publish([])

    def write(self, text: str) -> None:
        *finished, self._begun = (self._begun + text).split("\n")
        self._finished += finished
        self._publish(self._finished)

    def lines(self) -> list[str]:
        return [*self._finished, self._begun] if self._begun else self._finished

    def close(self) -> None:
        super().close()
        self._publish(self.lines())
