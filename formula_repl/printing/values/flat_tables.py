"""A flat table, from `ftable`, as lines."""

import math
from collections.abc import Iterator

from formula_repl.printing.layout import Column, pad_all
from formula_repl.printing.style import Style
from formula_repl.printing.values.cells import cell_texts
from formula_repl.values.coerce import as_vector, text_items
from formula_repl.values.core import Vector


def flat_table_lines(table: Vector, style: Style) -> Iterator[str]:
    columns = (pad_all(column.cells, column.side) for column in flat_columns(table, style))
    return (" ".join(row) for row in zip(*columns, strict=True))


def flat_columns(table: Vector, style: Style) -> Iterator[Column]:
    """The labels and then the counts, with the headings among the cells."""
    down, across = (as_vector(table.attrs[name]) for name in ("row.vars", "col.vars"))
    nrow, ncol = table.dim or (0, 0)
    cells, headings = pad_all(cell_texts(table.bare(), style)), _sparse_labels(across)
    for title, labels in zip(down.names or [], _sparse_labels(down), strict=False):
        yield Column("", [*[""] * len(across), title, *labels], "left")
    yield Column("", [*(across.names or []), *[""] * (nrow + 1)], "left")
    for place in range(ncol):
        top = [labels[place] for labels in headings]
        yield Column("", [*top, "", *cells[place * nrow : (place + 1) * nrow]], "right")


def _sparse_labels(variables: Vector) -> list[list[str]]:
    """Each variable's label for every line, blank where it is the same as on the line before."""
    levels = [text_items(labels) for labels in variables.data]
    sizes = [len(labels) for labels in levels]
    return [
        [
            text
            for label in labels * math.prod(sizes[:depth])
            for text in [label, *[""] * (math.prod(sizes[depth + 1 :]) - 1)]
        ]
        for depth, labels in enumerate(levels)
    ]
