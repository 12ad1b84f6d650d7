"""What the readers of every package share: the bytes of a file, URL or text."""

from collections.abc import Sequence
from itertools import count

from formula_repl.errors import RxError
from formula_repl.io.cells import Report
from formula_repl.io.connections import Connection, Opener, standard_input, text_stream
from formula_repl.io.sources import DEFAULT_TIMEOUT, fetch, is_url
from formula_repl.runtime.context import Context
from formula_repl.runtime.evaluator import SessionState
from formula_repl.syntax.nodes import Constant, Special
from formula_repl.values.coerce import as_floats, text_items
from formula_repl.values.core import Value, Vector, scalar
from formula_repl.values.environment import Promise
from formula_repl.values.frame import Frame
from formula_repl.working_folder import locate

_STANDARD_INPUT = "stdin"


class Connections(SessionState):
    """The session's connections. R code holds each as its name, with a class and a number."""

    def __init__(self) -> None:
        self._by_number: dict[int, Connection] = {}
        self._numbers = count(3)

    def add(self, connection: Connection, kind: str) -> Vector:
        self._by_number[number := next(self._numbers)] = connection
        value = scalar(connection.name).with_class(kind, "connection")
        return value.with_attr("conn_id", scalar(number))

    def find(self, value: Value) -> Connection | None:
        """None for what is no connection, and for stdout() and stderr()."""
        if (number := value.attr("conn_id")) is None or not len(number):
            return None
        if (connection := self._by_number.get(number.items()[0])) is None:
            raise RxError("invalid connection", hint="It has been closed.")
        return connection

    def remove(self, value: Value) -> None:
        if connection := self.find(value):
            self._by_number = {n: c for n, c in self._by_number.items() if c is not connection}
            connection.close()

    def close(self) -> None:
        while self._by_number:
            self._by_number.popitem()[1].close()


def connection_of(context: Context, value: Value) -> Connection | None:
    return context.state(Connections).find(value)


def reader_of(context: Context, name: str, encoding: str = "") -> Opener:
    if name == _STANDARD_INPUT:
        return standard_input
    place = name if is_url(name) or name.startswith("file://") else str(locate(name).absolute())
    return lambda: text_stream(fetched(context, place), name, encoding)


def fetched(context: Context, name: str) -> bytes:
    """The bytes of a file or URL, waiting as long as the option "timeout" allows."""
    option = context.option("timeout")
    is_set = isinstance(option, Vector) and option.is_numeric and len(option) == 1
    seconds = float(as_floats(option)[0]) if is_set and isinstance(option, Vector) else 0
    return fetch(name, seconds if 0 < seconds < 1e6 else DEFAULT_TIMEOUT)


class _Tally(SessionState):
    def __init__(self) -> None:
        self.bytes_read = 0


def opened(
    context: Context,
    file: Vector | None,
    text: Sequence[str] | None = None,
    *,
    lines: int | None = None,
) -> tuple[bytes, Report]:
    """The bytes to read, and a report under the name that messages should use.

    An open connection gives no more than `lines`, and keeps the rest for the next read.
    """
    if (file is None) == (text is None):
        raise RxError(f"{context.name}() needs either a file or 'text'")
    if file is None:
        return "".join(line + "\n" for line in text or ()).encode(errors="replace"), Report("text")
    if connection := connection_of(context, file):
        return connection.read(lines if connection.mode else None), Report(connection.name)
    if len(file) != 1 or not (file.kind == "character" or file.inherits("factor")):
        raise RxError(f"the file for {context.name}() must be one name, URL or connection")
    name = text_items(file)[0]
    raw = standard_input().read() if name == _STANDARD_INPUT else fetched(context, name)
    tally = context.state(_Tally)
    earlier, tally.bytes_read = tally.bytes_read, tally.bytes_read + len(raw)
    return raw, Report(name, earlier_bytes=earlier)


def selected_columns(context: Context, frame: Frame, choice: Promise | None) -> Frame:
    """The columns that a reader's `col_select` picks, as dplyr's select would."""
    if choice is None or choice.node == Constant(Special.NULL):
        return frame
    return Frame.from_value(context.call("select", frame, choice))


def one_character(value: str, argument: str) -> str:
    if len(value) > 1 or value in ("\n", "\r"):
        raise RxError(f"'{argument}' must be one character, not \"{value}\"")
    return value
