"""Lines of text, to and from the console or a file."""

from formula_repl.atomic_write import explaining_file_errors, whole_file
from formula_repl.errors import RxError
from formula_repl.runtime.builtins.converters import NoEffect
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import describe, text_items
from formula_repl.values.core import Value, Vector, scalar
from formula_repl.working_folder import locate

_STANDARD_OUTPUT, _STANDARD_ERROR = 1, 2


@builtin("stdout", "stderr")
def standard_stream(context: Context) -> Vector:
    """The console's output, or with stderr its messages, as a place to write.

    > cat("done\\n", file = stdout())
    done
    """
    number = _STANDARD_OUTPUT if context.name == "stdout" else _STANDARD_ERROR
    return scalar(number).with_class("terminal", "connection")


def write_text(context: Context, text: str, target: Vector | None, *, append: bool = False) -> None:
    """Write to a file named by `target`, or to a standard stream. None and "" are the console."""
    place = "" if target is None else target.items()[0] if len(target) == 1 else None
    is_stream = target is not None and target.inherits("terminal")
    if is_stream and place == _STANDARD_ERROR:
        context.console.write_message(text)
    elif is_stream or place == "":
        context.write(text)
    elif not isinstance(place, str):
        raise RxError("the place to write must be a file name, stdout() or stderr()")
    elif append:
        with explaining_file_errors(place), locate(place).open("ab") as stream:
            stream.write(text.encode())
    else:
        with whole_file(place) as draft:
            draft.write_bytes(text.encode())


@builtin("writeLines")
def write_lines(context: Context, text: Value, con: Vector | None = None, sep: str = "\n") -> None:
    """Write each string on a line of its own, to the console or the file `con`.

    > writeLines(c("a", "b"))
    a
    b
    """
    if text.type_name != "character":
        hint = f"It is {describe(text)}: use as.character() or format() first."
        raise RxError("can only write character objects", hint=hint)
    write_text(context, "".join(line + sep for line in text_items(text)), con)


@builtin("readLines")
def read_lines(con: str, n: int = -1, *, warn: NoEffect[bool] = True) -> list[str]:
    """The lines of a file, or the first n. A last line needs no newline, so nothing warns.

    > f <- tempfile(); writeLines(c("a", "b"), f); readLines(f)
    [1] "a" "b"
    """
    from formula_repl.io.text import read_text

    lines = read_text(con).split("\n")
    if not lines[-1]:
        lines.pop()
    return lines if n < 0 else lines[:n]
