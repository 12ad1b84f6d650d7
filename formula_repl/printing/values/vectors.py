"""Vectors, factors, matrices and arrays as lines."""

from collections.abc import Iterator
from itertools import product

from formula_repl.printing.layout import (
    Column,
    Side,
    display_width,
    grid_lines,
    indexed_lines,
    named_lines,
    pad_all,
    widest,
)
from formula_repl.printing.style import Style
from formula_repl.printing.values.cells import cell_texts, label_texts
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Vector, integers
from formula_repl.values.extract import extract


def vector_lines(vector: Vector, style: Style) -> Iterator[str]:
    names = vector.name_vector
    if not len(vector):
        kind = "numeric" if vector.kind == "double" else vector.kind
        yield f"{'named ' if names else ''}{kind}(0)"
        return
    shown = style.entries_shown(len(vector))
    cells = cell_texts(vector.take(slice(shown)), style)
    if names is None:
        side: Side = "left" if vector.kind == "character" and not style.right else "right"
        yield from indexed_lines(pad_all(cells, side), style.width, style.gap)
    else:
        if titles := _titles(vector):
            yield titles[0]
        yield from named_lines(label_texts(names.take(slice(shown))), cells, style.width, style.gap)
    if shown < len(vector):
        yield omission_line(f"{len(vector) - shown} entries")


def omission_line(what: str) -> str:
    return f" [ reached 'max' / getOption(\"max.print\") -- omitted {what} ]"


def levels_line(factor: Vector, width: int, max_levels: int | None = None) -> str:
    """A factor's levels, with the middle ones left out if there are too many."""
    levels = label_texts(factor.attr("levels") or integers(()))
    separator = " < " if factor.inherits("ordered") else " "
    if max_levels is None:
        room, max_levels = width - 16, 0
        for level in levels:
            room -= display_width(level) + len(separator)
            max_levels += room >= 0
        max_levels = len(levels) if len(levels) <= 1 or room >= 0 else max(1, max_levels)
    if len(levels) <= max_levels:
        return "Levels: " + separator.join(levels)
    shown = [*levels[: max(1, max_levels - 1)], "...", *levels[-1:] * (max_levels > 1)]
    return f"{len(levels)} Levels: " + separator.join(shown)


def matrix_lines(matrix: Vector, style: Style) -> Iterator[str]:
    """A matrix, with each column in a format of its own."""
    (nrow, ncol), (rows, headers) = matrix.dim or (0, 0), matrix.dimnames
    if not nrow and not ncol:
        yield "<0 x 0 matrix>"
        return
    shown = min(nrow, max(style.max_print // max(ncol, 1), 1))
    omitted = [_counted(nrow - shown, "row"), _counted(ncol - style.max_print, "column")]
    is_text = matrix.kind in ("character", "list")
    side: Side = "left" if is_text and not style.right else "right"
    names = [f"[,{j + 1}]" for j in range(ncol)] if headers is None else label_texts(headers)
    columns = [
        Column(name, cell_texts(matrix.take(slice(j * nrow, j * nrow + shown)), style), side)
        for j, name in enumerate(names[: style.max_print])
    ]
    if rows is None:
        labels = pad_all([f"[{i + 1},]" for i in range(shown)], at_least=len(str(nrow + 1)) + 3)
    else:
        labels = label_texts(rows.take(slice(shown)))
    corner, title = _titles(matrix) or ("", None)
    if title is not None:
        # Labels are set in by two, or by as much as puts them under the end of their title.
        indent = max(2, display_width(corner) - widest(labels))
        labels = [" " * indent + label for label in labels]
    elif not nrow and rows is None:
        corner = " " * len("[1,]")
    yield from grid_lines(labels, columns, style.width, style.gap, corner=corner, title=title)
    if any(omitted):
        yield omission_line(" and ".join(filter(None, omitted)))


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count > 1)}" if count > 0 else ""


def array_lines(array: Vector, style: Style) -> Iterator[str]:
    """An array of any number of dimensions."""
    dim = array.dim or ()
    if len(dim) < 2:
        yield from vector_lines(array, style)
    elif len(dim) == 2:
        yield from matrix_lines(array, style)
    elif 0 in dim[2:]:
        yield f"<{' x '.join(map(str, dim))} array of {array.kind}>"
    else:
        places, room = list(product(*map(range, reversed(dim[2:])))), style.max_print
        for shown, reversed_place in enumerate(places):
            if room <= 0:
                yield omission_line(_counted(len(places) - shown, "slice"))
                return
            yield from _slice_lines(array, reversed_place[::-1], style._replace(max_print=room))
            room -= dim[0] * dim[1]


def _slice_lines(array: Vector, place: tuple[int, ...], style: Style) -> Iterator[str]:
    titles, words = _titles(array), []
    for axis, position in enumerate(place, 2):
        labels = array.dimnames[axis]
        word = str(position + 1) if labels is None else text_items(labels)[position]
        words.append(f"{titles[axis]} = {word}" if titles and labels is not None else word)
    face = extract(array, [None, None, *(integers([p + 1]) for p in place)], drop=False)
    attrs = {
        name: vector.take(slice(2)) for name in ("dim", "dimnames") if (vector := face.attr(name))
    }
    if titles:
        attrs["dimnames"] = attrs["dimnames"].with_names(titles[:2])
    yield from (", , " + ", ".join(words), "", *matrix_lines(face.with_attrs(attrs), style), "")


def _titles(array: Vector) -> list[str] | None:
    """The names of an array's dimensions."""
    dimnames = array.attr("dimnames")
    return None if dimnames is None else dimnames.names
