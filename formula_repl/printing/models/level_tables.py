"""Coefficients laid out under the levels of their factors."""

from collections.abc import Iterator

from formula_repl.printing.layout import Column, grid_lines, pad_all
from formula_repl.printing.style import Style
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import Vector
from formula_repl.values.matrix import Matrix


def dummy_coefficient_lines(terms: Vector, style: Style) -> Iterator[str]:
    rows = list(_dummy_rows(terms, style))
    width = max((len(cells) for _, cells in rows), default=0)
    columns = [Column("", ["".join(cells[j : j + 1]) for _, cells in rows]) for j in range(width)]
    yield "Full coefficients are "
    yield from grid_lines([label for label, _ in rows], columns, style.width)


def _dummy_rows(terms: Vector, style: Style) -> Iterator[tuple[str, list[str]]]:
    for place, label in enumerate(terms.names or ()):
        part = as_vector(terms.element(place))
        texts = pad_all(style.numbers(Matrix.from_value(part).to_value().items()))
        yield f"{label}:   ", (part.names or []) if len(part) > 1 else texts
        if len(part) > 1:
            yield "", texts
