"""Rearranging the cells of matrices and arrays of any kind, and data frames as matrices."""

from collections.abc import Sequence
from math import prod

import numpy as np

from formula_repl.values.combine import concatenate
from formula_repl.values.core import NULL, SHAPE_ATTRIBUTES, Array, Ints, Value, Vector, list_of
from formula_repl.values.extract import element_attributes
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.matrix import extents, shaped

Labels = Sequence[Vector | None]


def cell_grid(dim: Sequence[int]) -> Ints:
    """Each cell's position in the flat data, laid out in the array's shape."""
    return np.arange(prod(dim)).reshape(dim, order="F")


def flat(grid: Array) -> Array:
    """The cells in R's order, first index fastest."""
    return grid.ravel(order="F")


def titles_of(x: Vector) -> list[str]:
    """The names of the dimnames, with "" for each that has none."""
    dimnames = x.attr("dimnames")
    return (dimnames.names if dimnames else None) or [""] * len(x.dim or ())


def has_titles(x: Vector) -> bool:
    """Even empty titles count, as a table's do: they make it print with a blank line on top."""
    return "names" in x.attrs.get("dimnames", NULL).attrs


def titled(
    cells: Vector, dim: Sequence[int], labels: Labels, titles: Sequence[str], *, blank: bool = False
) -> Vector:
    """Like `shaped`, with a title for each dimension. If all are empty, only `blank` keeps them."""
    result = shaped(cells, dim, *labels)
    if not (blank or any(titles)):
        return result
    return result.with_attr("dimnames", list_of((n or NULL for n in result.dimnames), titles))


def as_column(x: Vector) -> Vector:
    """A matrix as it is, and any other vector as one column."""
    return x if len(x.dim or ()) == 2 else shaped(x, (len(x), 1), x.name_vector, None)


def permuted(x: Vector, axes: Sequence[int]) -> Vector:
    """An array with its dimensions, counted from 0, in a new order."""
    dim, labels, titles = x.dim or (), x.dimnames, titles_of(x)
    data = flat(x.data.reshape(dim, order="F").transpose(axes))
    na = None if x.na is None else flat(x.na.reshape(dim, order="F").transpose(axes))
    return titled(
        Vector(x.kind, data, na),
        [dim[axis] for axis in axes],
        [labels[axis] for axis in axes],
        [titles[axis] for axis in axes],
        blank=has_titles(x),
    )


def transposed(x: Vector) -> Vector:
    """What `t` gives: a plain vector becomes one row."""
    dim, dimnames = x.dim or (len(x),), x.attr("dimnames")
    height, width = dim if len(dim) == 2 else (len(x), 1)
    attrs: dict[str, Value] = {"dim": extents(width, height)}
    if len(dim) == 2 and dimnames is not None:
        attrs["dimnames"] = _reversed(dimnames)
    elif len(dim) == 1 and (names := x.name_vector) is not None and len(names):
        titles = dimnames and dimnames.names
        attrs["dimnames"] = list_of([NULL, names], titles and ["", *titles])
    if not x.attrs.keys() <= SHAPE_ATTRIBUTES:
        attrs |= x.without(*SHAPE_ATTRIBUTES).attrs
    na = None if x.na is None else x.na.reshape(width, height).ravel("F")
    return Vector(x.kind, x.data.reshape(width, height).ravel("F"), na, attrs)


def _reversed(x: Vector) -> Vector:
    if not x.attrs or (names := x.attr("names")) is None:
        return Vector(x.kind, x.data[::-1])
    return Vector(x.kind, x.data[::-1], None, {"names": _reversed(names)})


def dropped(x: Vector) -> Vector:
    """An array without its dimensions of extent one."""
    if x.attrs.keys() == {"dim"} and 1 in (dim := x.dim or ()) and len(dim) <= 2:
        return x.bare()
    dim, labels, titles = x.dim or (), x.dimnames, titles_of(x)
    kept = [axis for axis, extent in enumerate(dim) if extent != 1]
    if len(kept) == len(dim):
        return x
    if len(kept) > 1:
        chosen = [dim[a] for a in kept], [labels[a] for a in kept], [titles[a] for a in kept]
        return x.with_attrs({**x.without("dimnames").attrs, **titled(x, *chosen).attrs})
    named = [names for axis in kept or range(len(dim)) if (names := labels[axis]) is not None]
    return x.without("dim", "dimnames").with_names(named[0] if len(named) == 1 else None)


def simple_columns(frame: Frame) -> Frame:
    """The frame with each matrix or data frame inside it spread over several columns."""
    names: list[str] = []
    columns: list[Vector] = []
    for name, column in frame.items():
        if is_frame(column):
            inner = simple_columns(Frame.from_value(column))
            labels, parts = inner.names, inner.columns
        elif len(dim := column.dim or ()) == 2:
            given = column.dimnames[1]
            labels = [str(n + 1) for n in range(dim[1])] if given is None else given.data.tolist()
            kept = element_attributes(column)
            parts = [column.take(cells).with_attrs(kept) for cells in cell_grid(dim).T]
        else:
            labels, parts = [name], [column]
        names += [name] if len(parts) == 1 else [f"{name}.{label}" for label in labels]
        columns += parts
    return frame.with_columns(names, columns)


def frame_cells(frame: Frame, *, force_row_names: bool | None = None) -> Vector:
    """The columns side by side in their common kind. Automatic row names are left off."""
    frame = simple_columns(frame)
    keeps_names = frame.has_row_names if force_row_names is None else force_row_names
    rows = frame.row_labels if keeps_names else None
    return shaped(concatenate(frame.columns), (frame.nrow, len(frame.names)), rows, frame.names)


def extents_of(x: Value) -> tuple[int, ...] | None:
    """What `dim` gives, for a data frame too."""
    return (len(x.attrs.get("row.names", NULL)), len(x)) if is_frame(x) else x.dim
