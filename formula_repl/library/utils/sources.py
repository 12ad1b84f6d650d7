"""Downloads, and the columns that a table really has."""

from collections.abc import Sequence

from formula_repl.atomic_write import whole_file
from formula_repl.errors import RxError
from formula_repl.io.cells import Column, Report, Words
from formula_repl.library.arguments.sources import fetched
from formula_repl.runtime.builtins.converters import NoEffect
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context


def used_width(names: Sequence[str], columns: Sequence[Column], report: Report) -> int:
    """How many columns there are, but for those at the end with no name and no values."""
    width = len(columns)
    while width > 1 and not names[width - 1]:
        last = columns[width - 1]
        if not isinstance(last, Words) or any(last.distinct):
            break
        width -= 1
        report.assume("separators at the ends of lines were ignored")
    return width


@builtin("download.file")
def download_file(
    context: Context, url: str, destfile: str, *, quiet: NoEffect[bool] = False, mode: str = "wb"
) -> Invisible:
    """Copy what is at a URL into a file, byte for byte and with no progress bar.

    > writeLines("a", "from.txt"); download.file("file://from.txt", "to.txt"); readLines("to.txt")
    [1] "a"
    """
    if mode not in ("w", "wb"):
        raise RxError('\'mode\' of download.file() must be "w" or "wb"')
    content = fetched(context, url)
    with whole_file(destfile) as draft:
        draft.write_bytes(content)
    return Invisible(0)
