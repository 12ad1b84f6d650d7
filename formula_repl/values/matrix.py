"""A typed view of a numeric matrix, and the building of any matrix."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from formula_repl.errors import MustBeError
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import (
    NULL,
    Floats,
    Mask,
    Names,
    Value,
    Vector,
    doubles,
    doubles_or_na,
    object_array,
    strings,
)


@lru_cache(maxsize=256)
def extents(*dim: int) -> Vector:
    """A `dim` attribute. A loop asks for the same few again and again."""
    vector = Vector("integer", np.array(dim, np.int64))
    vector.sizes = tuple(vector.data.tolist())
    return vector


def shaped(cells: Vector, dim: Iterable[int], *labels: Names) -> Vector:
    """Cells, in column order, as an array with labels for each dimension."""
    attrs: dict[str, Value] = {"dim": extents(*dim)}
    dimnames: list[Value] = []
    for names in labels:
        vector = names if names is None or isinstance(names, Vector) else strings(names)
        dimnames.append(NULL if vector is None or not len(vector) else vector)
    if dimnames.count(NULL) < len(dimnames):
        attrs["dimnames"] = Vector("list", object_array(dimnames))
    return cells.with_attrs(attrs)


def matrix(
    numbers: Floats, rows: Names = None, columns: Names = None, *, nan_is_na: bool = True
) -> Vector:
    """A 2-D array as an R matrix."""
    flat = numbers.ravel(order="F")
    return shaped(doubles_or_na(flat) if nan_is_na else doubles(flat), numbers.shape, rows, columns)


def row_count(value: Value) -> int:
    """R's `NROW`: the rows of a matrix or data frame, or else the length."""
    if (row_names := value.attrs.get("row.names")) is not None:
        return len(row_names)
    return dim[0] if (dim := value.dim) else len(value)


def flagged_rows(flags: Mask, nrow: int) -> Mask:
    """Which rows of a vector or matrix have a flagged cell?"""
    return np.asarray(flags.reshape(-1, nrow).any(axis=0)) if len(flags) else np.zeros(nrow, bool)


class Matrix(NamedTuple):
    """Numbers in two dimensions, with NaN for NA. A plain vector is one column."""

    numbers: Floats
    rows: Vector | None = None
    columns: Vector | None = None

    @classmethod
    def from_value(cls, value: Value) -> "Matrix":
        if not (isinstance(value, Vector) and value.is_numeric and len(value.dim or ()) <= 2):
            raise MustBeError("a numeric matrix")
        if value.dim is None or len(value.dim) == 1:
            return cls(as_floats(value)[:, None], value.name_vector)
        return cls(as_floats(value).reshape(value.dim, order="F"), *value.dimnames)

    def to_value(self) -> Vector:
        return matrix(self.numbers, self.rows, self.columns)
