"""Solving linear systems; and the Cholesky, eigen and singular value decompositions."""

import math

import numpy as np
from scipy import linalg

from formula_repl.errors import RxError, warn
from formula_repl.library.arguments.matrices import (
    AnyMatrix,
    FiniteMatrix,
    matrix_of,
    require_square,
    shaped_like,
)
from formula_repl.library.base.matrices.algebra import is_symmetric
from formula_repl.numerics.arrays import EPSILON
from formula_repl.numerics.solver.condition_number import estimated_condition
from formula_repl.runtime.builtins.converters import Dots, Numbers
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import NULL, Floats, Value, Vector, integers, scalar
from formula_repl.values.extract import member
from formula_repl.values.limits import require_memory
from formula_repl.values.matrix import Matrix, matrix
from formula_repl.values.record import wrap

_SINGULAR_HINT = "Some column is, or nearly is, a combination of the others."


@builtin("solve", "solve.default", generic=True)
def solve(a: AnyMatrix, b: Vector | None = None, tol: float = EPSILON) -> Vector:
    """The x for which a %*% x is b; with no b, the inverse of a.

    > solve(matrix(c(2, 0, 0, 4), 2), c(1, 1))
    [1] 0.50 0.25
    """
    require_square(a.numbers, "a")
    size = len(a.numbers)
    sides = Matrix(np.eye(size), None, a.rows) if b is None else matrix_of(b)
    if len(sides.numbers) != size:
        given = "{} x {}".format(*sides.numbers.shape)
        raise RxError(f"'b' ({given}) must be compatible with 'a' ({size} x {size})")
    if not size or not sides.numbers.size:
        raise RxError("'a' and 'b' cannot be empty")
    factors, _, solution, zero_pivot = linalg.lapack.dgesv(a.numbers, sides.numbers)
    if zero_pivot:
        place = f"U[{zero_pivot},{zero_pivot}] = 0"
        message = f"Lapack routine dgesv: system is exactly singular: {place}"
        raise RxError(message, hint=_SINGULAR_HINT)
    if np.isfinite(size_of_a := np.linalg.norm(a.numbers, 1)):
        _require_conditioned(linalg.lapack.dgecon(factors, size_of_a)[0], tol)
    return shaped_like(b, Matrix(solution, a.columns, sides.columns))


@builtin("backsolve", "forwardsolve")
def triangular_solve(
    context: Context,
    r: FiniteMatrix,
    x: Numbers,
    k: int | None = None,
    upper_tri: bool | None = None,
    transpose: bool = False,
) -> Vector:
    """Solve a system whose matrix is upper triangular, or for `forwardsolve`, lower.

    > backsolve(matrix(c(1, 0, 1, 2), 2), c(3, 4))
    [1] 1 2
    """
    sides, size = Matrix.from_value(x).numbers, r.numbers.shape[1] if k is None else k
    if not 0 < size <= min(*r.numbers.shape, len(sides)):
        raise RxError("invalid 'k' argument")
    _require_no_zero_pivot(triangle := r.numbers[:size, :size])
    is_upper = context.name == "backsolve" if upper_tri is None else upper_tri
    solution = linalg.solve_triangular(
        triangle,
        sides[:size],
        trans="T" if transpose else "N",
        lower=not is_upper,
        check_finite=False,
    )
    return shaped_like(x, Matrix(solution))


@builtin("chol", "chol.default", generic=True)
def chol(x: FiniteMatrix, pivot: bool = False, *, tol: float = -1) -> Value:
    """The upper triangle R for which t(R) %*% R is the positive definite matrix x.

    > chol(matrix(c(4, 2, 2, 10), 2))
         [,1] [,2]
    [1,]    2    1
    [2,]    0    3
    """
    require_square(x.numbers, "x")
    if pivot:
        triangle, order, rank, _ = linalg.lapack.dpstrf(np.triu(x.numbers), tol=tol)
        if rank < len(triangle):
            warn("the matrix is either rank-deficient or not positive definite")
        triangle[rank:] = 0
        factor = matrix(np.triu(triangle), None, x.columns and x.columns.take(order - 1))
        return factor.with_attr("pivot", integers(order)).with_attr("rank", scalar(int(rank)))
    triangle, failed_at = linalg.lapack.dpotrf(x.numbers)
    if failed_at:
        raise RxError(f"the leading minor of order {failed_at} is not positive")
    return x._replace(numbers=triangle).to_value()


@builtin("chol2inv")
def chol2inv(x: FiniteMatrix, size: int | None = None) -> Floats:
    """The inverse of t(R) %*% R, given the triangle R of a Cholesky or QR decomposition.

    > chol2inv(chol(matrix(4)))
         [,1]
    [1,] 0.25
    """
    size = x.numbers.shape[1] if size is None else size
    if not 0 < size <= min(x.numbers.shape):
        raise RxError("'size' must be positive, and at most the number of rows and of columns")
    _require_no_zero_pivot(triangle := x.numbers[:size, :size])
    upper: Floats = np.triu(linalg.lapack.dpotri(triangle)[0])
    return upper + np.triu(upper, 1).T


@builtin("eigen")
def eigen(x: FiniteMatrix, symmetric: bool | None = None, only_values: bool = False) -> Value:
    """The eigenvalues, largest first, and their vectors as columns. They must be real.

    The sign of each vector is arbitrary, and may not be the one that R happens to give.

    > eigen(matrix(c(2, 1, 1, 2), 2))$values
    [1] 3 1
    """
    require_square(x.numbers, "x")
    if is_symmetric(matrix(x.numbers)) if symmetric is None else symmetric:
        values, vectors = linalg.eigh(x.numbers, driver="evr")
        order = np.arange(len(values))[::-1]
    else:
        values, vectors = np.linalg.eig(x.numbers)
        order = np.argsort(-np.abs(values), kind="stable")
    # From numpy 2.5, eig gives complex arrays even when every value is real.
    if values.imag.any():
        raise RxError("this matrix has complex eigenvalues, and complex numbers are not provided")
    values, vectors = values.real, vectors.real
    if only_values:
        return wrap({"values": values[order], "vectors": NULL})
    return wrap({"values": values[order], "vectors": vectors[:, order]}).with_class("eigen")


@builtin("print.eigen")
def print_eigen(context: Context, x: Value, dots: Dots) -> Invisible:
    """Show the values and the vectors."""
    context.write("eigen() decomposition\n")
    context.call_with("print", [(None, x.without("class")), *dots])
    return Invisible(x)


@builtin("svd")
def svd(x: FiniteMatrix, nu: int | None = None, nv: int | None = None) -> dict[str, Floats]:
    """The singular values d and vectors u and v, for which x is u %*% diag(d) %*% t(v).

    > svd(diag(c(2, 3)))$d
    [1] 3 2
    """
    (nrow, ncol), fewer = x.numbers.shape, min(x.numbers.shape)
    nu, nv = fewer if nu is None else nu, fewer if nv is None else nv
    if not (0 <= nu <= nrow and 0 <= nv <= ncol):
        raise RxError("'nu' and 'nv' cannot exceed the numbers of rows and of columns")
    require_memory(max(nrow, ncol) ** 2 if (is_full := max(nu, nv) > fewer) else 0, "a matrix")
    left, values, right = np.linalg.svd(x.numbers, full_matrices=is_full)
    parts = {"d": values, "u": left[:, :nu], "v": right[:nv].T}
    return {name: part for name, part in parts.items() if part.size}


@builtin("kappa")
def kappa(
    context: Context,
    z: Value,
    exact: bool = False,
    norm: str = "2",
    *,
    inv_z: FiniteMatrix | None = None,
) -> float:
    """The largest singular value of a matrix or fit over its smallest. Only `exact` is exact.

    > kappa(diag(c(8, 2)), exact = TRUE)
    [1] 4
    """
    numbers = context.call("qr.R", member(z, "qr")) if z.inherits("lm") else z
    if norm != "2" and exact:
        inverse = context.call("solve", numbers) if inv_z is None else inv_z
        sizes = (as_vector(context.call("norm", own, norm)).data[0] for own in (numbers, inverse))
        return float(math.prod(sizes))
    if norm not in ("2", "1", "O"):
        raise RxError("this norm needs exact = TRUE")
    if not exact:
        cells = matrix_of(numbers).numbers
        if not z.inherits("lm"):
            tall = cells if len(cells) >= cells.shape[1] else cells.T
            cells = matrix_of(context.call("qr.R", context.call("qr", tall))).numbers
        return estimated_condition(cells[:, : len(cells)])
    values = as_vector(member(context.call("svd", numbers, 0, 0), "d")).data
    return float(values[0] / values[values > 0][-1]) if values[0] else np.inf


@builtin("rcond")
def rcond(x: FiniteMatrix) -> float:
    """An estimate of 1 over a square matrix's condition number, in the 1-norm.

    > rcond(diag(c(8, 2)))
    [1] 0.25
    """
    require_square(x.numbers, "x")
    factors, _, zero_pivot = linalg.lapack.dgetrf(x.numbers)
    return 0.0 if zero_pivot else linalg.lapack.dgecon(factors, np.linalg.norm(x.numbers, 1))[0]


def _require_conditioned(reciprocal: float, tol: float) -> None:
    if reciprocal < tol:
        measure = f"reciprocal condition number = {reciprocal:g}"
        raise RxError(f"system is computationally singular: {measure}", hint=_SINGULAR_HINT)


def _require_no_zero_pivot(triangle: Floats) -> None:
    if len(zeros := np.flatnonzero(np.diag(triangle) == 0)):
        raise RxError(f"singular matrix: element [{zeros[0] + 1}] of the diagonal is zero")
