"""Connections: files, pipes and text that are read or written a piece at a time."""

from formula_repl.errors import RxError
from formula_repl.io.archives import zip_member
from formula_repl.io.connections import Connection, FileConnection, Reader, TextCollector
from formula_repl.library.arguments.sources import Connections, connection_of, fetched, reader_of
from formula_repl.library.base.system.paths import tempfile_
from formula_repl.runtime.builtins.converters import NoEffect, Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import describe
from formula_repl.values.core import Value, Vector, scalar, strings


def _registered(context: Context, connection: Connection, kind: str, mode: str) -> Vector:
    if mode:
        connection.open(mode)
    return context.state(Connections).add(connection, kind)


def _known(context: Context, con: Value) -> Connection:
    if (connection := connection_of(context, con)) is None:
        raise RxError(f"'con' must be a connection, not {describe(con)}")
    return connection


def _file(context: Context, name: str, mode: str, encoding: str, compression: str = "") -> Vector:
    encoding = "" if encoding == "native.enc" else encoding
    if not name:
        name, mode = tempfile_(context), "w+"
    connection = FileConnection(name, reader_of(context, name, encoding), encoding, compression)
    return _registered(context, connection, context.name, mode)


@builtin("file")
def file(
    context: Context,
    description: str = "",
    open: str = "",
    blocking: NoEffect[bool] = True,
    encoding: str = "native.enc",
) -> Vector:
    """A file to read ("r"), write ("w") or append to ("a"). The name "stdin" is the pipe.

    > con <- file("log.txt", "w"); cat("a\\n", file = con); cat("b\\n", file = con); close(con)
    > readLines("log.txt")
    [1] "a" "b"
    """
    return _file(context, description, open, encoding)


@builtin("gzfile")
def gzfile(
    context: Context, description: str, open: str = "", encoding: str = "native.enc"
) -> Vector:
    """Like file, for one compressed with gzip.

    > writeLines("a", gzfile("a.gz")); readLines("a.gz")
    [1] "a"
    """
    return _file(context, description, open, encoding, "gzip")


@builtin("gzcon")
def gzcon(con: Value) -> Value:
    """The connection itself, since the readers unpack whatever is compressed.

    > saveRDS(1, "a.rds"); readRDS(gzcon(file("a.rds")))
    [1] 1
    """
    return con


@builtin("bzfile")
def bzfile(
    context: Context, description: str, open: str = "", encoding: str = "native.enc"
) -> Vector:
    """Like file, for one compressed with bzip2.

    > writeLines("a", bzfile("a.bz2")); readLines("a.bz2")
    [1] "a"
    """
    return _file(context, description, open, encoding, "bz2")


@builtin("xzfile")
def xzfile(
    context: Context, description: str, open: str = "", encoding: str = "native.enc"
) -> Vector:
    """Like file, for one compressed with xz.

    > writeLines("a", xzfile("a.xz")); readLines("a.xz")
    [1] "a"
    """
    return _file(context, description, open, encoding, "lzma")


@builtin("url")
def url(context: Context, description: str, open: str = "", *, encoding: str = "") -> Vector:
    """An address to read from. The readers also take one as it is.

    > class(url("https://example.org/rows.csv"))[2]
    [1] "connection"
    """
    return _registered(
        context, Reader(description, reader_of(context, description, encoding)), "url", open
    )


@builtin("unz")
def unz(context: Context, description: str, filename: str, open: str = "") -> Vector:
    """One file of a zip archive, to read.

    > tryCatch(read.csv(unz("absent.zip", "rows.csv")), error = function(e) "no such file")
    [1] "no such file"
    """
    reader = Reader.of(
        f"{description}:{filename}",
        lambda: zip_member(fetched(context, description), description, filename),
    )
    return _registered(context, reader, "unz", open)


@builtin("textConnection")
def text_connection(
    context: Context, object: Strings, open: str = "r", local: bool = False
) -> Vector:
    """Lines of text to read in place of a file. With "w", the name of a variable to fill.

    > read.csv(textConnection("x\\n1"))
      x
    1 1
    """
    if open.startswith("r"):
        text = "".join(line + "\n" for line in object).encode(errors="replace")
        return _registered(context, Reader.of("text", lambda: text), "textConnection", open)
    env = context.env if local else context.evaluator.workspace

    def publish(lines: list[str]) -> None:
        for name in object[:1]:
            env.set(name, strings(lines))

    return _registered(context, TextCollector("text", publish), "textConnection", open)


@builtin("textConnectionValue")
def text_connection_value(context: Context, con: Value) -> list[str]:
    """The lines that have been written to a text connection.

    > con <- textConnection(NULL, "w"); cat("a\\n", file = con); textConnectionValue(con)
    [1] "a"
    """
    if not isinstance(collector := _known(context, con), TextCollector):
        raise RxError("'con' is not a text connection that is open for writing")
    return collector.lines()


@builtin("stdin")
def standard_input(context: Context) -> Vector:
    """What is piped to the script, as a place to read.

    > class(stdin())
    [1] "terminal"   "connection"
    """
    return _registered(context, Reader("stdin", reader_of(context, "stdin")), "terminal", "r")


@builtin("stdout")
def standard_output() -> Vector:
    """The console's output, as a place to write.

    > cat("done\\n", file = stdout())
    done
    """
    return scalar(1).with_class("terminal", "connection")


@builtin("stderr")
def standard_error() -> Vector:
    """Where messages go, as a place to write.

    > cat("", file = stderr())
    """
    return scalar(2).with_class("terminal", "connection")


@builtin("open")
def open_(context: Context, con: Value, open: str = "r") -> None:
    """Open a connection, so that each read or write goes on from the last.

    > writeLines(c("a", "b"), "f.txt"); con <- file("f.txt"); open(con)
    > first <- readLines(con, 1); readLines(con, 1)
    [1] "b"
    """
    _known(context, con).open(open)


@builtin("isOpen")
def is_open(context: Context, con: Value) -> bool:
    """Is this connection open?

    > isOpen(file("f.txt"))
    [1] FALSE
    """
    return con.inherits("terminal") or bool(_known(context, con).mode)


@builtin("close", generic=True)
def close(context: Context, con: Value) -> None:
    """Finish with a connection or a progress bar.

    > close(textConnection("a"))
    """
    if not con.inherits("connection"):
        raise RxError(f"{describe(con)} cannot be closed")
    context.state(Connections).remove(con)


@builtin("flush")
def flush(context: Context, con: Value) -> None:
    """Pass on what has been written. A file gets each write at once anyway.

    > flush(stdout())
    """
    if con.inherits("terminal"):
        context.call("flush.console")
    else:
        _known(context, con)


@builtin("print.connection")
def print_connection(context: Context, x: Value) -> Invisible:
    """Show what a connection is to, and whether it is open."""
    found = connection_of(context, x)
    state = "closed" if found and not found.mode else "opened"
    place = found.name if found else "the console"
    context.write(f"A connection to {place}, {state}\n")
    return Invisible(x)
