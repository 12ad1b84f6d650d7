"""Bytes to text, for scripts and data files alike."""

from contextlib import suppress
from math import inf
from pathlib import Path

from formula_repl.errors import RxError, suggestion
from formula_repl.working_folder import current_folder, locate

# In order of trust. Ranking by looks would take a short UTF-8 "°F" for Windows text.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_NOT_TEXT = "It holds NUL bytes, or is in none of UTF-8, UTF-16 and Windows-1252."


def decode(raw: bytes, name: str) -> str:
    return text_and_encoding(raw, name)[0]


def text_and_encoding(raw: bytes, name: str) -> tuple[str, str]:
    if b"\0" not in raw:
        with suppress(UnicodeDecodeError):
            return raw.decode("utf-8-sig"), "utf_8"
    from charset_normalizer import from_bytes

    possible = from_bytes(raw, cp_isolation=_ENCODINGS, threshold=inf, preemptive_behaviour=False)
    best = min(possible, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if best is None or "\0" in (text := str(best)):
        raise RxError(f"'{name}' is not a text file", hint=_NOT_TEXT)
    return text, best.encoding


def read_bytes(name: str) -> bytes:
    path = locate(name)
    try:
        return path.read_bytes()
    except OSError as error:
        beside = (str(Path(name).parent / other.name) for other in path.parent.glob("*"))
        hint = suggestion(name, beside) or f"The working directory is {current_folder()}."
        raise RxError(f"cannot open file '{name}': {error.strerror}", hint=hint) from None


def read_text(name: str) -> str:
    """A text file with its line ends made uniform."""
    return decode(read_bytes(name), name).replace("\r\n", "\n").replace("\r", "\n")
