"""readr's reader of columns that are told apart by their places in the line."""

import csv
import io

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.stats.tests.htest import numeric_sample
from formula_repl.runtime.builtins.converters import Dots, Doubles, Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_kind, text_items
from formula_repl.values.core import Value, Vector, doubles, doubles_or_na, scalar, strings
from formula_repl.values.environment import LazyDots
from formula_repl.values.frame import Frame
from formula_repl.values.tibble import as_tibble


@builtin("read_fwf", snake_case=True)
def read_fwf(
    context: Context,
    file: Vector,
    col_positions: Vector | None = None,
    col_types: Vector | None = None,
    *,
    skip: int = 0,
    comment: str = "",
    dots: LazyDots,
) -> Value:
    """Read the columns that fwf_widths, fwf_positions or fwf_cols place, or else that blanks part.

    Other arguments are those of read_csv.

    > read_fwf("12ab\\n34cd", fwf_widths(c(2, 2), c("n", "code")))$code
    [1] "ab" "cd"
    """
    texts = text_items(file) if file.kind == "character" else []
    is_literal = file.inherits("AsIs") or any("\n" in text for text in texts)
    lines = (
        "\n".join(texts).split("\n") if is_literal else text_items(context.call("readLines", file))
    )
    lines = [line.partition(comment)[0] if comment else line for line in lines[max(skip, 0) :]]
    lines = [line for line in lines if line.strip()]
    layout = Frame.from_value(col_positions) if col_positions else _between_blanks(lines)
    starts, ends = (as_kind(layout.column(name), "integer").items() for name in ("begin", "end"))
    places = [*map(slice, starts, ends)]
    table = csv.writer(text := io.StringIO(), lineterminator="\n")
    table.writerows([line[place] for place in places] for line in lines)
    own = {
        "file": scalar(text.getvalue()),
        "col_names": layout.column("col_names"),
        "col_types": col_types,
        "delim": ",",
        "skip": 0,
    }
    return context.call_with("read_csv", [*own.items(), *dots])


@builtin("fwf_widths", snake_case=True)
def fwf_widths(widths: Doubles, col_names: Strings | None = None) -> Frame:
    """Columns that follow one another. The last width may be NA, for the rest of the line.

    > fwf_widths(c(2, 3))$end
    [1] 2 5
    """
    ends = np.cumsum(widths)
    return fwf_positions(np.append(0, ends)[:-1] + 1, ends, col_names)


@builtin("fwf_positions", snake_case=True)
def fwf_positions(start: Doubles, end: Doubles, col_names: Strings | None = None) -> Frame:
    """Columns by their first and last characters.

    > fwf_positions(c(1, 4), c(2, 6))$begin
    [1] 0 3
    """
    names = col_names or [f"X{place + 1}" for place in range(len(start))]
    if not len(start) == len(end) == len(names) or not (start >= 1).all() or (end < start).any():
        raise RxError("each column needs a name, a start from 1, and an end that is not before it")
    columns = {"begin": doubles(start - 1), "end": doubles_or_na(end), "col_names": strings(names)}
    return as_tibble(Frame.of(columns))


@builtin("fwf_cols")
def fwf_cols(dots: Dots) -> Frame:
    """Named columns, each by its width, or each by its first and last characters.

    > fwf_cols(id = c(1, 2), code = c(4, 6))$end
    [1] 2 6
    """
    places = [numeric_sample(value, "each column") for value in dots.values]
    if {len(place) for place in places} not in ({1}, {2}):
        raise RxError("give each column a width, or give each a start and an end")
    first, *last = np.array(places).T
    return fwf_positions(first, last[0], dots.names) if last else fwf_widths(first, dots.names)


def _between_blanks(lines: list[str]) -> Frame:
    used = np.zeros(max(map(len, lines), default=0), dtype=int)
    for line in lines:
        used[: len(line)] |= np.array([letter != " " for letter in line])
    edges = np.flatnonzero(np.diff(used, prepend=0, append=0)).astype(float)
    return fwf_positions(edges[::2] + 1, edges[1::2])
