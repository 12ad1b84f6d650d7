"""What the readers of every package share: the bytes of a file, URL or text."""

from collections.abc import Sequence

from formula_repl.errors import RxError
from formula_repl.io.cells import Report
from formula_repl.io.sources import DEFAULT_TIMEOUT, fetch
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, text_items
from formula_repl.values.core import Vector

TEXT_CONNECTION = "textConnection"


def fetched(context: Context, name: str) -> bytes:
    """The bytes of a file or URL, waiting as long as the option "timeout" allows."""
    option = context.option("timeout")
    is_set = isinstance(option, Vector) and option.is_numeric and len(option) == 1
    seconds = float(as_floats(option)[0]) if is_set and isinstance(option, Vector) else 0
    return fetch(name, seconds if 0 < seconds < 1e6 else DEFAULT_TIMEOUT)


def opened(
    context: Context, file: Vector | None, text: Sequence[str] | None = None
) -> tuple[bytes, Report]:
    """The bytes to read, and a report under the name that messages should use."""
    if (file is None) == (text is None):
        raise RxError(f"{context.name}() needs either a file or 'text'")
    if file is not None and not file.inherits(TEXT_CONNECTION):
        if len(file) != 1 or not (file.kind == "character" or file.inherits("factor")):
            raise RxError(f"the file for {context.name}() must be one name or URL")
        name = text_items(file)[0]
        return fetched(context, name), Report(name)
    lines = text_items(file) if file is not None else text or ()
    return "".join(line + "\n" for line in lines).encode(errors="replace"), Report("text")


def one_character(value: str, argument: str) -> str:
    if len(value) > 1 or value in ("\n", "\r"):
        raise RxError(f"'{argument}' must be one character, not \"{value}\"")
    return value
