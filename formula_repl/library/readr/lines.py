"""readr's readers and writers of plain text."""

from math import inf

from formula_repl.library.base.system.text_files import read_lines, write_text
from formula_repl.library.readr.read import row_limit
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Vector


@builtin("read_lines", snake_case=True)
def read_some_lines(
    context: Context, file: Vector, skip: int = 0, skip_empty_rows: bool = False, n_max: float = inf
) -> list[str]:
    """The lines of a file.

    > write_lines(c("title", "a"), "f.txt"); read_lines("f.txt", skip = 1)
    [1] "a"
    """
    lines = read_lines(context, file)[max(skip, 0) :]
    return [line for line in lines if line.strip() or not skip_empty_rows][: row_limit(n_max)]


@builtin("write_lines", snake_case=True)
def write_lines(
    context: Context, x: Vector, file: Vector, sep: str = "\n", na: str = "NA", append: bool = False
) -> Invisible:
    """Write each element on a line of its own.

    > write_lines(1:2, stdout())
    1
    2
    """
    write_text(context, "".join(line + sep for line in text_items(x, na)), file, append=append)
    return Invisible(x)
