"""Vectors and matrices side by side, or one above another."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.values.combine import concatenate, recycle
from formula_repl.values.core import Array, Scalar, Vector, strings
from formula_repl.values.matrix import shaped
from formula_repl.values.ragged import is_ragged


class Piece(NamedTuple):
    """An argument of `cbind` or `rbind`, and the label it takes if it is a plain vector."""

    label: str
    value: Vector

    @property
    def is_matrix(self) -> bool:
        return "dim" in self.value.attrs and len(self.value.dim or ()) == 2


def bind_columns(pieces: Sequence[Piece]) -> Vector:
    """What `cbind` gives."""
    return _bound(pieces, 1)


def bind_rows(pieces: Sequence[Piece]) -> Vector:
    """What `rbind` gives."""
    return _bound(pieces, 0)


def bound_alike(lines: Vector, *, as_rows: bool) -> Vector | None:
    """The matrix of a list of plain vectors, in one step, if they are all of one length."""
    if is_ragged(lines):
        cells, lengths = lines.flat, set(lines.segments.counts.tolist())
    else:
        parts = lines.data.tolist()
        if not set(map(type, parts)) <= {Vector, Scalar} or any(part.attrs for part in parts):
            return None
        cells, lengths = concatenate(parts), set(map(len, parts))
    names = lines.names or []
    if len(lengths) != 1 or not len(cells) or "" in names or "deparse.level" in names:
        return None
    count, breadth, labels = len(lines), lengths.pop(), strings(names) if names else None
    if not as_rows:
        return shaped(cells, (breadth, count), None, labels)
    by_columns = np.arange(len(cells)).reshape(count, breadth).ravel("F")
    return shaped(cells.take(by_columns), (count, breadth), labels, None)


def _bound(pieces: Sequence[Piece], axis: int) -> Vector:
    """The pieces, one after another along an axis. Each is a line or more of one breadth."""
    breadth = _common_breadth(pieces, 1 - axis)
    blocks, counts, own_labels, shared_labels = [], [], [], None
    for piece in pieces:
        if piece.is_matrix:
            labels = piece.value.dimnames
            blocks.append(piece.value)
            counts.append((piece.value.dim or ())[axis])
            own_labels.append(labels[axis])
            shared_labels = shared_labels or labels[1 - axis]
        elif len(piece.value) or not breadth:
            blocks.append(recycle(piece.value, breadth))
            counts.append(1)
            own_labels.append(strings([piece.label]) if piece.label else None)
        else:
            # An empty vector adds no line, but has its say in the kind.
            blocks.append(piece.value)
    for piece in pieces:
        if shared_labels is None and not piece.is_matrix and len(piece.value) == breadth:
            shared_labels = piece.value.name_vector
    cells, along = concatenate(blocks), _joined_labels(own_labels, counts)
    if axis:
        return shaped(cells, (breadth, sum(counts)), shared_labels, along)
    na = None if cells.na is None else _interleaved(cells.na, counts, breadth)
    cells = Vector(cells.kind, _interleaved(cells.data, counts, breadth), na)
    return shaped(cells, (sum(counts), breadth), along, shared_labels)


def _interleaved(cells: Array, heights: list[int], width: int) -> Array:
    """The cells of matrices that lie end to end, once they are put one above another."""
    if heights.count(1) == len(heights):
        return cells.reshape(len(heights), width).ravel("F")
    parts, start = [], 0
    for height in heights:
        parts.append(cells[start : (start := start + height * width)].reshape(width, height))
    return np.concatenate(parts, axis=1).ravel()


def _common_breadth(pieces: Sequence[Piece], axis: int) -> int:
    across = "columns" if axis else "rows"
    extents = {n: (p.value.dim or ())[axis] for n, p in enumerate(pieces, 1) if p.is_matrix}
    breadth = next(iter(extents.values())) if extents else max([len(p.value) for p in pieces])
    for place, other in extents.items():
        if other != breadth:
            raise RxError(f"number of {across} of matrices must match (see arg {place})")
    for place, piece in enumerate(pieces, 1):
        size = 0 if place in extents else len(piece.value)
        if size and (size > breadth or breadth % size):
            warn(f"number of {across} of result is not a multiple of vector length (arg {place})")
            break
    return breadth


def _joined_labels(given: list[Vector | None], counts: list[int]) -> Vector | None:
    if given.count(None) == len(given):
        return None
    return concatenate([names or strings([""] * n) for names, n in zip(given, counts, strict=True)])
