"""Summaries of vectors as text, alone or side by side for a data frame."""

import math
from collections.abc import Sequence

from formula_repl.numerics.rounding import zap_small
from formula_repl.printing.layout import Column, display_width, pad, pad_all, widest
from formula_repl.printing.style import Style
from formula_repl.printing.values.calendar import duration_texts, time_texts
from formula_repl.printing.values.formatting import Format
from formula_repl.values.coerce import as_floats, text_items
from formula_repl.values.core import Vector, strings
from formula_repl.values.matrix import shaped
from formula_repl.values.times import is_moment

MISSING = "NA's"


def summary_texts(summary: Vector, style: Style, extra_digits: int = 4) -> Vector:
    """Each entry of a vector's summary as named text. The count of NA is formatted apart."""
    names, count = summary.names or [""] * len(summary), summary.attr("NAs")
    if summary.kind != "double":
        return (
            Format(style).vector(summary)
            if summary.is_numeric
            else strings(text_items(summary), names)
        )
    if names[-1:] == [MISSING]:
        count, summary, names = summary.take(slice(-1, None)), summary.take(slice(-1)), names[:-1]
    if is_moment(summary):
        texts = time_texts(summary).items()
    else:
        zapped = zap_small(as_floats(summary), style.digits + extra_digits)
        numbers = Vector("double", zapped, summary.na, summary.attrs)
        is_duration = summary.inherits("difftime")
        texts = (
            duration_texts(numbers, style) if is_duration else Format(style).vector(numbers).items()
        )
    if count is None:
        return strings(texts, names)
    return strings([*texts, str(int(count.data[0]))], [*names, MISSING])


def labelled_column(name: str, texts: Vector) -> Column:
    """The "label:value" cells for a summary's named texts, with `name` centred on the colons."""
    labels = pad_all(texts.names or [""] * len(texts), "left")
    values = pad_all(text_items(texts), "left")
    cells = [f"{label}:{value}  " for label, value in zip(labels, values, strict=True)]
    return Column(" " * math.floor(widest(labels) - display_width(name) / 2) + name, cells)


def nested_column(name: str, table: Vector) -> Column:
    """The table that summarises a matrix or list, as one column of a data frame's summary."""
    (height, _), parts = table.dim or (0, 0), text_items(table.dimnames[1] or strings(()))
    cells = text_items(table, na="")
    columns = [pad_all(cells[j * height : (j + 1) * height], "left") for j in range(len(parts))]
    headers = (
        pad(f"{name}.{part.strip()}", widest(column), "centre")
        for part, column in zip(parts, columns, strict=True)
    )
    return Column("  ".join(headers), list(map("  ".join, zip(*columns, strict=True))))


def summary_table(columns: Sequence[Column]) -> Vector:
    """Columns side by side, with NA under the shorter ones."""
    height = max((len(column.cells) for column in columns), default=0)
    cells = [cell for c in columns for cell in (*c.cells, *[None] * (height - len(c.cells)))]
    headers = [column.header for column in columns]
    table = shaped(strings(cells), (height, len(columns)), [""] * height, headers)
    return table.with_class("table")
