"""Reading a run of values, whatever lines they stand on."""

from itertools import islice

from formula_repl.errors import RxError, note
from formula_repl.io.cells import Words
from formula_repl.io.column_types import Typist
from formula_repl.io.delimited.records import Dialect, Splitter
from formula_repl.io.notation import Notation
from formula_repl.io.sources import as_utf8, unpacked
from formula_repl.library.arguments.sources import connection_of, one_character, opened
from formula_repl.runtime.builtins.converters import Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import Vector, doubles, list_of


@builtin("scan")
def scan(
    context: Context,
    file: Vector | None = None,
    what: Vector | None = None,
    *,
    n: int = -1,
    sep: str = "",
    quote: str = "\"'",
    dec: str = ".",
    skip: int = 0,
    nlines: int = 0,
    na_strings: Strings | None = None,
    strip_white: bool = False,
    quiet: bool = False,
    comment_char: str = "",
    text: Strings | None = None,
) -> Vector:
    """Read numbers, or values like `what`, from a file or `text`. A list deals them out in turn.

    > scan(text = "1 2\\n3", quiet = TRUE)
    [1] 1 2 3
    """
    last_line = skip + nlines if nlines > 0 else None
    raw, report = opened(context, file, text, lines=last_line or (skip + 1 if n > 0 else None))
    connection = file and connection_of(context, file)
    # An open connection keeps the lines that are not needed.
    while connection and connection.mode and n > 0 and not last_line:
        values = sum(len(line.split(sep.encode() or None)) for line in raw.splitlines()[skip:])
        if values >= n or not (line := connection.read(1)):
            break
        raw += line
    content = as_utf8(unpacked(raw, report.name), report).decode()
    # With a control character as the separator, each line is one cell.
    separator, quote = ("\x01", "") if sep == "\n" else (one_character(sep, "sep"), quote)
    dialect = Dialect(separator, quote, one_character(comment_char, "comment.char"), strip_white)
    rows = islice(Splitter(content, dialect, report.name, skip), nlines if nlines > 0 else None)
    cells = list(islice((cell for row in rows for cell in row.cells), n if n > 0 else None))
    gaps = ["NA"] if na_strings is None else na_strings
    typist = Typist((), Notation(one_character(dec or ".", "dec"), True, gaps, True), sep, report)
    what = what or doubles(())
    models = list(map(as_vector, what.data)) if what.kind == "list" else [what]
    if not models or any(model.kind == "list" for model in models):
        raise RxError("'what' of scan() must be a vector, or a list of vectors")
    if len(cells) % len(models):
        raise RxError(f"'{report.name}' has {len(cells)} values, which do not make whole records")
    columns = [
        typist.demanded(str(place + 1), Words.of(cells[place :: len(models)]), model.kind)
        for place, model in enumerate(models)
    ]
    report.publish()
    if not quiet:
        count = len(columns[0])
        note(f"Read {count} {'record' if what.kind == 'list' else 'item'}{'s' * (count != 1)}")
    return list_of(columns, what.names) if what.kind == "list" else columns[0]
