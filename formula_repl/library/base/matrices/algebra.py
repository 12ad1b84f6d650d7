"""Matrix products, diagonals, determinants and norms."""

from typing import Annotated, Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.arguments.matrices import require_square
from formula_repl.runtime.builtins.converters import Numbers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.values.arrays import has_titles, titled, titles_of, transposed
from formula_repl.values.coerce import as_floats
from formula_repl.values.combine import recycle
from formula_repl.values.core import (
    DTYPES,
    NULL,
    Ints,
    Value,
    Vector,
    doubles,
    list_of,
    masked,
    object_array,
    scalar,
)
from formula_repl.values.environment import Environment
from formula_repl.values.frame import is_frame
from formula_repl.values.held import Held, is_whole
from formula_repl.values.likeness import Comparison, are_identical
from formula_repl.values.limits import ALWAYS_FITS, require_memory
from formula_repl.values.matrix import Matrix, extents, shaped
from formula_repl.values.replace import replace_at
from formula_repl.values.subscripts import Selection

_SYMMETRY_TOLERANCE = 100 * float(np.finfo(float).eps)
_NO_LABELS = list_of([NULL, NULL])


def _operand(value: Value, _env: Environment) -> Vector:
    if not (isinstance(value, Vector) and value.is_numeric):
        hint = "Convert a data frame with as.matrix()." if is_frame(value) else ""
        raise RxError("requires numeric/complex matrix/vector arguments", hint=hint)
    return value


Operand = Annotated[Vector, _operand]


def _plain_product(x: Held, y: Held, turns_left: bool) -> Held | None:
    """For doubles, where a vector is a row on the left and a column on the right."""
    if type(x) is not Vector or type(y) is not Vector or not x.kind == y.kind == "double":
        return None
    left = x.dim or ((len(x.data), 1) if turns_left else (1, len(x.data)))
    if x.na is not None or y.na is not None or len(left) != 2:
        return None
    # By columns, the data of a matrix are those of its transpose by rows.
    turned = x.data.reshape(left[1], left[0])
    inner, height = (turned := turned.T if turns_left else turned).shape
    right = y.dim or (len(y.data), 1)
    if len(right) != 2 or right[0] != inner or height * right[1] > ALWAYS_FITS:
        return None
    attrs: dict[str, Value] = {"dim": extents(height, right[1])}
    if "dimnames" in x.attrs or "dimnames" in y.attrs:
        of_x: Held = x.attrs.get("dimnames", _NO_LABELS)
        of_y: Held = y.attrs.get("dimnames", _NO_LABELS)
        if of_x.attrs or of_y.attrs or len(of_y.data) != 2:
            return None
        labels = of_x.data[1 if turns_left else 0], of_y.data[1]
        if labels != (NULL, NULL):
            attrs["dimnames"] = Vector("list", object_array(labels))
    return Vector("double", y.data.reshape(right[1], inner).dot(turned).ravel(), None, attrs)


def _quick_crossprod(x: Held, y: Held = None) -> Held | None:
    return _plain_product(x, x if y is None else y, turns_left=True)


@builtin("%*%", quick=lambda x, y: _plain_product(x, y, turns_left=False))
def matrix_product(x: Operand, y: Operand) -> Vector:
    """The matrix product. A vector is a row or a column, whichever fits.

    > 1:3 %*% 1:3
         [,1]
    [1,]   14
    """
    if not _is_matrix(x):
        inner = _shape(y)[0] if _is_matrix(y) else len(y)
        is_row = len(x) == inner or not (_is_matrix(y) or len(x) == 1)
        x = _laid_out(x, is_row)
    if not _is_matrix(y):
        y = _laid_out(y, is_row=len(y) != _shape(x)[1])
    return _product(x, y)


@builtin("crossprod", quick=_quick_crossprod)
def crossprod(x: Operand, y: Operand | None = None) -> Vector:
    """t(x) %*% y, or with one argument, t(x) %*% x.

    > crossprod(1:3)
         [,1]
    [1,]   14
    """
    x = x if _is_matrix(x) else shaped(x, (len(x), 1))
    if y is not None and not _is_matrix(y):
        y = shaped(y, (len(y), 1) if len(y) == _shape(x)[0] else (1, len(y)))
    return _product(x, y or x, turn="left")


@builtin("tcrossprod")
def tcrossprod(x: Operand, y: Operand | None = None) -> Vector:
    """x %*% t(y), or with one argument, x %*% t(x).

    > tcrossprod(1:2)
         [,1] [,2]
    [1,]    1    2
    [2,]    2    4
    """
    if not _is_matrix(x):
        is_row = y is not None and _is_matrix(y) and len(x) == _shape(y)[1]
        x = shaped(x, (1, len(x)) if is_row else (len(x), 1))
    if y is not None and not _is_matrix(y):
        y = shaped(y, (len(y), 1) if _shape(x)[1] == 1 else (1, len(y)))
    return _product(x, y or x, turn="right")


def _quick_diag(x: Held) -> Held | None:
    if not is_whole(x) or x < 1 or x * x > ALWAYS_FITS:
        return None
    cells = np.zeros((size := int(x)) * size)
    cells[:: size + 1] = 1
    return Vector("double", cells, None, {"dim": extents(size, size)})


@builtin("diag", quick=_quick_diag)
def diag(
    x: Vector | None = None, nrow: int | None = None, ncol: int | None = None, names: bool = True
) -> Vector:
    """A matrix's diagonal; a diagonal matrix from a vector; or from one number, an identity.

    > diag(2)
         [,1] [,2]
    [1,]    1    0
    [2,]    0    1
    """
    if x is not None and _is_matrix(x):
        if nrow is not None or ncol is not None:
            raise RxError("'nrow' or 'ncol' cannot be specified when 'x' is a matrix")
        return _diagonal_of(x, names)
    if x is not None and not x.is_numeric:
        raise RxError("a diagonal matrix is made from numbers")
    if x is not None and len(x) == 1 and nrow is None and ncol is None:
        if not np.isfinite(size := as_floats(x)[0]):
            raise RxError("the size of an identity matrix must be a whole number")
        x, nrow = None, int(size)
    x = x or scalar(1.0)
    nrow = len(x) if nrow is None else nrow
    dim = (nrow, nrow if ncol is None else ncol)
    if min(dim) < 0:
        raise RxError("the extents of a matrix cannot be negative")
    require_memory(dim[0] * dim[1], "a matrix")
    zeros = shaped(Vector(x.kind, np.zeros(dim[0] * dim[1], DTYPES[x.kind])), dim)
    if x.na is not None:
        return set_diagonal(zeros, recycle(x.bare(), min(dim)))
    zeros.data[_diagonal_cells(zeros)] = recycle(x, min(dim)).data
    return zeros


@builtin("diag<-")
def set_diagonal(x: Vector, value: Vector) -> Vector:
    """Replace a matrix's diagonal.

    > m <- diag(2); diag(m) <- 5; sum(m)
    [1] 10
    """
    if not _is_matrix(x):
        raise RxError("only matrix diagonals can be replaced")
    if len(value) not in (1, min(_shape(x))):
        raise RxError("replacement diagonal has wrong length")
    return replace_at(x, Selection(_diagonal_cells(x)), value) if len(x) else x


@builtin("det")
def det(x: Numbers) -> Vector:
    """The determinant.

    > det(matrix(c(2, 1, 1, 3), 2))
    [1] 5
    """
    sign, modulus = _signed_log_determinant(x)
    return masked("double", np.array([sign * np.exp(modulus)]), np.array([x.na is not None]))


@builtin("determinant")
def determinant(x: Numbers, logarithm: bool = True) -> Vector:
    """The determinant's sign, and its size as a logarithm, which cannot overflow.

    > determinant(diag(2))$sign
    [1] 1
    """
    sign, modulus = _signed_log_determinant(x)
    size = doubles([modulus if logarithm else np.exp(modulus)])
    parts = [size.with_attr("logarithm", scalar(logarithm)), scalar(-1 if sign < 0 else 1)]
    return list_of(parts, ["modulus", "sign"]).with_class("det")


@builtin("norm")
def norm(x: Matrix, type: str = "O") -> float:
    """A matrix's size: "O" or "I" for the largest column or row sum, "F", "M" or "2".

    > norm(matrix(c(3, 4)), "F")
    [1] 5
    """
    sizes, initial = np.abs(x.numbers), type[:1].upper()
    if initial in ("O", "1", "I"):
        return float(sizes.sum(axis=int(initial == "I")).max(initial=0))
    if initial in ("F", "E"):
        return float(np.linalg.norm(sizes))
    if initial not in ("M", "2"):
        raise RxError('\'type\' must be one of "O", "I", "F", "M" and "2"')
    if initial == "M" or not sizes.size or not np.isfinite(sizes).all():
        return float(sizes.max(initial=0))
    return float(np.linalg.norm(x.numbers, 2))


@builtin("stats::toeplitz")
def toeplitz(x: Vector) -> Vector:
    """The symmetric matrix with x as its first row and a constant along each diagonal.

    > toeplitz(c(1, 0.5))
         [,1] [,2]
    [1,]  1.0  0.5
    [2,]  0.5  1.0
    """
    require_memory(len(x) ** 2, "a matrix")
    places = np.arange(len(x))
    return shaped(x.take(np.abs(places[:, None] - places).ravel()), (len(x), len(x)))


@builtin("isSymmetric", generic=True)
def is_symmetric(
    object: Vector, tol: float = _SYMMETRY_TOLERANCE, *, check_attributes: bool = True
) -> bool:
    """Does a matrix equal its transpose, but for rounding? Its names count too.

    > isSymmetric(diag(2))
    [1] TRUE
    """
    if not _is_matrix(object) or len(set(_shape(object))) > 1:
        return False
    rules = Comparison(tol, checks_attributes=check_attributes)
    return not rules.differences(object, transposed(object))


def _is_matrix(x: Vector) -> bool:
    return len(_shape(x)) == 2


def _shape(x: Vector) -> tuple[int, ...]:
    return x.dim or ()


def _laid_out(x: Vector, is_row: bool) -> Vector:
    """A vector as a row or a column. A one-way table keeps its labels, but names are lost."""
    row = transposed(x if len(x.dim or ()) == 1 else x.bare())
    return row if is_row else transposed(row)


def _product(x: Vector, y: Vector, turn: Literal["left", "right", ""] = "") -> Vector:
    """The product of two matrices, one of which may first be transposed."""
    # Which dimension of each survives.
    rows, columns = int(turn == "left"), int(turn != "right")
    left = as_floats(x).reshape(_shape(x), order="F")
    right = as_floats(y).reshape(_shape(y), order="F")
    left, right = left.T if rows else left, right if columns else right.T
    if left.shape[1] != right.shape[0]:
        sizes = " and ".join("{} x {}".format(*side.shape) for side in (left, right))
        raise RxError("non-conformable arguments", hint=f"The factors are {sizes}.")
    require_memory(len(left) * right.shape[1], "a matrix")
    numbers = right.T.dot(left.T).ravel()
    cells = Vector("double", numbers, None if x.na is y.na is None else np.isnan(numbers))
    labels, shape = [_labels(x, rows), _labels(y, columns)], (len(left), right.shape[1])
    if not (has_titles(x) or has_titles(y)):
        return shaped(cells, shape, *labels)
    titles = [titles_of(x)[rows], titles_of(y)[columns]]
    return titled(cells, shape, labels, titles, blank=any(labels))


def _labels(x: Vector, axis: int) -> Vector | None:
    dimnames = x.attrs.get("dimnames")
    labels = dimnames.data[axis] if isinstance(dimnames, Vector) else None
    return labels if isinstance(labels, Vector) else None


def _diagonal_cells(x: Vector) -> Ints:
    return np.arange(min(_shape(x))) * (_shape(x)[0] + 1)


def _diagonal_of(x: Vector, with_names: bool) -> Vector:
    cells = x.take(_diagonal_cells(x))
    rows, columns = (labels and labels.take(slice(len(cells))) for labels in x.dimnames)
    agree = with_names and rows and columns and are_identical(rows, columns)
    return cells.with_names(rows if agree else None)


def _signed_log_determinant(x: Vector) -> tuple[float, float]:
    if not _is_matrix(x):
        raise RxError("'x' must be a square matrix")
    require_square(numbers := Matrix.from_value(x).numbers, "x")
    sign, modulus = np.linalg.slogdet(numbers)
    return float(sign), float(modulus)
