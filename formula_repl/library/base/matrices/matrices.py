"""Making and reshaping matrices and arrays."""

import math

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.library.base.vectors.attributes import set_attribute
from formula_repl.runtime.builtins.converters import Integers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.arrays import (
    as_column,
    dropped,
    extents_of,
    frame_cells,
    permuted,
    simple_columns,
    titles_of,
    transposed,
)
from formula_repl.values.coerce import as_kind, as_text, as_vector, text_items
from formula_repl.values.combine import recycle
from formula_repl.values.core import NULL, Array, Value, Vector, doubles, masked, na_vector
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.held import Held, bare
from formula_repl.values.limits import require_memory
from formula_repl.values.matrix import shaped

_NA = na_vector("logical")


@builtin("matrix")
def matrix(
    data: Vector = _NA,
    nrow: int | None = None,
    ncol: int | None = None,
    byrow: bool = False,
    dimnames: Value = NULL,
) -> Value:
    """Lay values out in rows and columns, a column at a time unless `byrow` is set.

    > matrix(1:4, nrow = 2, byrow = TRUE)
         [,1] [,2]
    [1,]    1    2
    [2,]    3    4
    """
    if nrow is None:
        nrow = len(data) if ncol is None else _enough(len(data), ncol)
    ncol = _enough(len(data), nrow) if ncol is None and nrow else ncol
    dim = (nrow, int(not len(data)) if ncol is None else ncol)
    cells = _filled(data, dim)
    _warn_of_misfit(len(data), *dim)
    result = transposed(shaped(cells, dim[::-1])) if byrow else shaped(cells, dim)
    return set_attribute(result, "dimnames", dimnames)


@builtin("array")
def array(data: Vector = _NA, dim: Integers | None = None, dimnames: Value = NULL) -> Value:
    """Lay values out in any number of dimensions.

    > array(1:8, c(2, 2, 2))[2, 1, 2]
    [1] 6
    """
    extents = (len(data),) if dim is None else tuple(dim.tolist())
    if not extents:
        raise RxError("'dim' cannot be of length 0")
    return set_attribute(shaped(_filled(data, extents), extents), "dimnames", dimnames)


@builtin("as.matrix", "as.matrix.default", generic=True)
def as_matrix(context: Context, x: Vector, rownames_force: bool | None = None) -> Vector:
    """A vector as one column, or a data frame as a matrix: of text, if any column is not numeric.

    > as.matrix(head(cars, 1))
      speed dist
    1     4    2
    """
    if not is_frame(x):
        return x if len(x.dim or ()) == 2 else as_column(as_text_if_factor(x))
    frame = simple_columns(Frame.from_value(x))
    is_text = any(c.kind == "character" or _is_labelled(c) for c in frame.columns)
    if is_text and not any(column.kind == "list" for column in frame.columns):
        frame = frame.with_columns(frame.names, (_formatted(context, c) for c in frame.columns))
    return frame_cells(frame, force_row_names=rownames_force)


@builtin("data.matrix")
def data_matrix(context: Context, frame: Vector) -> Vector:
    """A data frame as a numeric matrix, with factors and text as their codes.

    > data.matrix(data.frame(g = c("b", "a"), x = 3:4))
         g x
    [1,] 2 3
    [2,] 1 4
    """
    if not is_frame(frame):
        return as_matrix(context, frame)
    table = Frame.from_value(frame)
    return frame_cells(table.with_columns(table.names, map(_as_numbers, table.columns)))


@builtin("as.array")
def as_array(x: Vector) -> Vector:
    """A vector as an array of one dimension.

    > dim(as.array(1:3))
    [1] 3
    """
    return x if x.dim else shaped(x, (len(x),), x.name_vector)


def _quick_transpose(x: Held) -> Held | None:
    is_bare = type(x) is Vector and "class" not in x.attrs
    return transposed(x) if is_bare and len(x.attrs.get("dim", ())) <= 2 else None


@builtin("t", "t.default", generic=True, quick=_quick_transpose)
def transpose(context: Context, x: Vector) -> Vector:
    """Swap rows and columns. A vector becomes one row.

    > t(1:2)
         [,1] [,2]
    [1,]    1    2
    """
    if len(x.attrs.get("dim", ())) > 2:
        raise RxError("argument is not a matrix", hint="aperm() rearranges an array.")
    return transposed(as_matrix(context, x) if is_frame(x) else x)


@builtin("aperm", generic=True)
def aperm(a: Vector, perm: Vector | None = None) -> Vector:
    """Put an array's dimensions in another order; by default, in reverse.

    > dim(aperm(array(0, 2:4), c(2, 1, 3)))
    [1] 3 2 4
    """
    if a.dim is None:
        raise RxError("invalid first argument, must be an array")
    axes = list(reversed(range(len(a.dim)))) if perm is None else axes_named(a, perm)
    if len(axes) != len(a.dim):
        raise RxError("'perm' must name each dimension once")
    return permuted(a, axes).with_attr("class", a.attr("class") if a.inherits("table") else None)


@builtin("drop", quick=lambda x: bare(dropped(x)) if type(x) is Vector else None)
def drop(x: Value) -> Value:
    """Remove the dimensions whose extent is one.

    > drop(t(1:3) %*% 1:3)
    [1] 14
    """
    return dropped(x) if isinstance(x, Vector) else x


@builtin("row", "col")
def row_or_col(context: Context, x: Value) -> Array:
    """The row number, or the column number, of each cell.

    > col(diag(2))
         [,1] [,2]
    [1,]    1    2
    [2,]    1    2
    """
    rows, columns = _indices(x) + 1
    return np.asarray(rows if context.name == "row" else columns)


@builtin("upper.tri", "lower.tri")
def triangle(context: Context, x: Vector, diag: bool = False) -> Array:
    """Which cells lie above, or below, the diagonal?

    > m <- matrix(1:9, 3); m[upper.tri(m)]
    [1] 4 7 8
    """
    rows, columns = _indices(x if is_frame(x) else as_column(x))
    distance = columns - rows if context.name == "upper.tri" else rows - columns
    return np.asarray(distance >= 0 if diag else distance > 0)


def axes_named(x: Vector, margin: Vector) -> list[int]:
    """The dimensions, from 0, that `margin` gives by number or by title."""
    titles = titles_of(x)
    if margin.kind == "character":
        axes = [titles.index(title) if title in titles else -1 for title in text_items(margin)]
    else:
        axes = (as_kind(margin, "integer").data - 1).tolist()
    if not axes or len(set(axes)) < len(axes) or not all(0 <= a < len(titles) for a in axes):
        raise RxError(f"the margin must be among the array's {len(titles)} dimensions")
    return axes


def as_text_if_factor(x: Vector) -> Vector:
    """Cells cannot be factors, so a factor gives its labels."""
    return as_text(x).with_attrs(x.only("names", "dim", "dimnames")) if x.inherits("factor") else x


def _indices(x: Value) -> Array:
    if len(dim := extents_of(x) or ()) != 2:
        raise RxError("a matrix-like object is required")
    return np.indices(dim)


def _enough(cells: int, across: int) -> int:
    return math.ceil(cells / across) if across > 0 else 0


def _filled(data: Vector, dim: tuple[int, ...]) -> Vector:
    if min(dim) < 0:
        raise RxError("the extents of a matrix or array cannot be negative")
    require_memory(size := math.prod(dim), "a matrix")
    return recycle(as_text_if_factor(data), size) if len(data) else na_vector(data.kind, size)


def _warn_of_misfit(size: int, nrow: int, ncol: int) -> None:
    if size <= 1 or (nrow * ncol and not nrow * ncol % size):
        return None
    for extent, what in ((nrow, "rows"), (ncol, "columns")):
        if extent and max(size, extent) % min(size, extent):
            problem = f"is not a sub-multiple or multiple of the number of {what} [{extent}]"
            return warn(f"data length [{size}] {problem}")
    return warn(f"data length differs from size of matrix: [{size} != {nrow} x {ncol}]")


def _is_labelled(column: Vector) -> bool:
    return any(map(column.inherits, ("factor", "Date", "POSIXct", "difftime")))


def _formatted(context: Context, column: Vector) -> Vector:
    if column.kind in ("character", "logical") or column.inherits("factor"):
        return as_text(column)
    texts = as_vector(context.call("format", column))
    return masked("character", texts.data, column.missing())


def _as_numbers(column: Vector) -> Vector:
    if column.kind == "character":
        return Factor.from_value(column).to_value()
    return as_kind(column, "integer") if column.kind == "logical" else column


@builtin("mat.or.vec")
def zeros(nr: int, nc: int) -> Value:
    """A matrix of zeros, or a vector if it has one column.

    > mat.or.vec(3, 1)
    [1] 0 0 0
    """
    cells = matrix(doubles([0]), nr, nc)
    return cells.without("dim") if nc == 1 else cells
