"""Tables whose columns are told apart by their places in the line."""

import csv
import io
from itertools import accumulate

from formula_repl.errors import RxError
from formula_repl.runtime.builtins.converters import Dots, Integers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Value, Vector, scalar


@builtin("read.fwf")
def read_fwf(
    context: Context,
    file: Vector,
    widths: Integers,
    header: bool = False,
    sep: str = "\t",
    skip: int = 0,
    *,
    n: int = -1,
    comment_char: str = "#",
    dots: Dots,
) -> Value:
    """Read columns of given widths. A negative width is passed over; `sep` parts only the header.

    Other arguments go to read.table.

    > writeLines(c("12345ab", "67890cd"), "f.txt"); read.fwf("f.txt", c(2, -3, 2))
      V1 V2
    1 12 ab
    2 67 cd
    """
    sizes: list[int] = widths.tolist()
    if max(sizes, default=0) <= 0 or not sep:
        raise RxError("'widths' must have a positive width, and 'sep' a character")
    ends = accumulate(map(abs, sizes))
    places = [slice(end - size, end) for size, end in zip(sizes, ends, strict=True) if size >= 0]
    lines = text_items(context.call("readLines", file))[max(skip, 0) :]
    lines = [line.partition(comment_char)[0] if comment_char else line for line in lines]
    lines = [line for line in lines if line.strip()]
    table = csv.writer(text := io.StringIO(), delimiter="\t", lineterminator="\n")
    if header and lines:
        table.writerow(lines.pop(0).split(sep))
    rows = lines[:n] if n >= 0 else lines
    table.writerows([line[place].strip() or "NA" for place in places] for line in rows)
    own = [("text", scalar(text.getvalue())), ("sep", scalar("\t")), ("header", scalar(header))]
    return context.call_with("read.delim", [*own, *dots])
