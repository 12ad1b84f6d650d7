"""Lines of text, to and from the console or a file."""

from itertools import islice

from formula_repl.atomic_write import explaining_file_errors, require_writable, whole_file
from formula_repl.errors import RxError
from formula_repl.io.connections import Reader, encoded, standard_input, text_stream
from formula_repl.library.arguments.sources import connection_of, opened
from formula_repl.runtime.builtins.converters import NoEffect
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import describe, text_items
from formula_repl.values.core import Value, Vector, scalar
from formula_repl.working_folder import locate

_STANDARD_ERROR = 2


def write_text(
    context: Context, text: str, target: Vector | None, *, append: bool = False, encoding: str = ""
) -> None:
    """Write to a connection, or to a file named by `target`. None and "" are the console."""
    if target is not None and (connection := connection_of(context, target)):
        if append and not connection.mode:
            connection.open("a")
            connection.write(text)
            connection.close()
        else:
            connection.write(text)
        return
    place = "" if target is None else target.items()[0] if len(target) == 1 else None
    is_stream = target is not None and target.inherits("terminal")
    if is_stream and place == _STANDARD_ERROR:
        context.console.write_message(text)
    elif is_stream or place == "":
        context.write(text)
    elif not isinstance(place, str):
        raise RxError("the place to write must be a file name or a connection")
    elif append:
        with explaining_file_errors(place):
            require_writable(locate(place))
            with locate(place).open("ab") as stream:
                stream.write(encoded(text, encoding))
    else:
        with whole_file(place) as draft:
            draft.write_bytes(encoded(text, encoding))


@builtin("writeLines")
def write_lines(
    context: Context,
    text: Value,
    con: Vector | None = None,
    sep: str = "\n",
    useBytes: NoEffect[bool] = False,
) -> None:
    """Write each string on a line of its own, to the console or the file `con`.

    > writeLines(c("a", "b"))
    a
    b
    """
    if text.type_name != "character":
        hint = f"It is {describe(text)}: use as.character() or format() first."
        raise RxError("can only write character objects", hint=hint)
    write_text(context, sep.join([*text_items(text), ""]), con)


@builtin("readLines")
def read_lines(
    context: Context,
    con: Vector | None = None,
    n: int = -1,
    ok: bool = True,
    warn: NoEffect[bool] = True,
    encoding: str = "unknown",
) -> list[str]:
    """The lines of a file or connection, or the next n. A last line needs no newline.

    > f <- tempfile(); writeLines(c("a", "b"), f); readLines(f)
    [1] "a" "b"
    """
    limit, con = None if n < 0 else n, con or scalar("stdin")
    if con.items() == ["stdin"]:
        raw, name = Reader("stdin", standard_input).read(limit), "stdin"
    else:
        raw, report = opened(context, con, lines=limit)
        name = report.name
    is_latin = encoding == "latin1" and not con.inherits("connection")
    stream = text_stream(raw, name, "latin1" if is_latin else "")
    lines = [line.decode().removesuffix("\n") for line in islice(stream, limit)]
    if len(lines) < n and not ok:
        raise RxError(f"'{name}' has only {len(lines)} of the {n} lines asked for")
    return lines
