"""The QR decomposition, and least squares by hand with it."""

from typing import NamedTuple

import numpy as np

from formula_repl.errors import MustBeError, RxError
from formula_repl.library.arguments.matrices import FiniteMatrix, matrix_of, shaped_like
from formula_repl.numerics.solver.householder import CompactQR
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_kind, as_vector
from formula_repl.values.core import Floats, Value, Vector
from formula_repl.values.extract import member
from formula_repl.values.limits import require_memory
from formula_repl.values.matrix import Matrix
from formula_repl.values.record import wrap

_TOLERANCE = 1e-7


class Decomposition(NamedTuple):
    """A view of what `qr` gives. `columns` are in pivoted order."""

    factors: CompactQR
    rows: Vector | None
    columns: Vector | None

    @classmethod
    def of(cls, x: Matrix, tol: float) -> "Decomposition":
        factors = CompactQR.of(x.numbers, tol)
        return cls(factors, x.rows, x.columns and x.columns.take(factors.pivot))

    @classmethod
    def from_value(cls, value: Value) -> "Decomposition":
        if not value.inherits("qr"):
            raise MustBeError("a QR decomposition")
        packed, rows, columns = Matrix.from_value(member(value, "qr"))
        leads = as_floats(as_vector(member(value, "qraux")))
        pivot, rank = (as_kind(as_vector(member(value, n)), "integer") for n in ("pivot", "rank"))
        return cls(CompactQR(packed, leads, pivot.data - 1, int(rank.data[0])), rows, columns)

    def to_value(self) -> Value:
        packed, leads, pivot, rank = self.factors
        cells = Matrix(packed, self.rows, self.columns)
        return wrap({"qr": cells, "rank": rank, "qraux": leads, "pivot": pivot + 1}).with_class(
            "qr"
        )

    @property
    def original_columns(self) -> Vector | None:
        return self.columns and self.columns.take(self.factors.pivot.argsort())

    def right_side(self, y: Value) -> Matrix:
        sides = matrix_of(y)
        if len(sides.numbers) != len(self.factors.packed):
            raise RxError("'qr' and 'y' must have the same number of rows")
        if not np.isfinite(sides.numbers).all():
            raise RxError("'y' must have no infinite or missing values")
        return sides


@builtin("qr", "qr.default", generic=True)
def qr(x: FiniteMatrix, tol: float = _TOLERANCE) -> Value:
    """Factor x into an orthogonal Q and a triangular R, and find its rank.

    > qr(cbind(1:3, 2 * 1:3))$rank
    [1] 1
    """
    return Decomposition.of(x, tol).to_value()


@builtin("qr.lm")
def qr_of_fit(x: Value) -> Value:
    """The decomposition of a fit's design matrix."""
    return member(x, "qr")


@builtin("qr.Q")
def qr_q(qr: Decomposition, complete: bool = False) -> Floats:
    """The orthonormal columns of a QR decomposition.

    > qr.Q(qr(c(3, 4)))
         [,1]
    [1,] -0.6
    [2,] -0.8
    """
    nrow, ncol = qr.factors.packed.shape
    width = nrow if complete else min(nrow, ncol)
    require_memory(nrow * width, "a matrix")
    return qr.factors.times(np.eye(nrow, width))


@builtin("qr.R")
def qr_r(qr: Decomposition, complete: bool = False) -> Matrix:
    """The triangle of a QR decomposition.

    > qr.R(qr(c(3, 4)))
         [,1]
    [1,]   -5
    """
    kept = slice(None if complete else min(qr.factors.packed.shape))
    return Matrix(np.triu(qr.factors.packed[kept]), qr.rows and qr.rows.take(kept), qr.columns)


@builtin("qr.X")
def qr_x(qr: Decomposition) -> Matrix:
    """The matrix that was decomposed.

    > qr.X(qr(c(3, 4)))
         [,1]
    [1,]    3
    [2,]    4
    """
    pivoted = qr.factors.times(np.triu(qr.factors.packed))
    return Matrix(pivoted[:, np.argsort(qr.factors.pivot)], qr.rows, qr.original_columns)


@builtin("qr.coef")
def qr_coef(qr: Decomposition, y: Value) -> Vector:
    """The least-squares coefficients of y, with NA for any column that adds nothing.

    > qr.coef(qr(cbind(1, 1:3)), c(3, 5, 7))
    [1] 1 2
    """
    sides = qr.right_side(y)
    solution = qr.factors.coefficients(sides.numbers)
    return shaped_like(y, Matrix(solution, qr.original_columns, sides.columns))


@builtin("qr.fitted", "qr.resid", "qr.qy", "qr.qty")
def qr_transform(context: Context, qr: Decomposition, y: Value) -> Vector:
    """The fitted values or residuals of y; or Q, or its transpose, times y.

    > qr.fitted(qr(c(1, 1)), c(2, 4))
    [1] 3 3
    """
    sides = qr.right_side(y)
    if context.name in ("qr.qy", "qr.qty"):
        numbers = qr.factors.times(sides.numbers, transpose=context.name == "qr.qty")
    else:
        numbers = qr.factors.projected(sides.numbers, residual=context.name == "qr.resid")
    return shaped_like(y, sides._replace(numbers=numbers))


@builtin("qr.solve", "solve.qr")
def qr_solve(context: Context, a: Value, b: Value | None = None, tol: float = _TOLERANCE) -> Vector:
    """Solve a %*% x = b by least squares; with no b, invert a.

    > qr.solve(cbind(1, 1:3), c(3, 5, 7))
    [1] 1 2
    """
    parts = Decomposition.from_value(a if a.inherits("qr") else context.call("qr", a, tol=tol))
    nrow, ncol = parts.factors.packed.shape
    if parts.factors.rank < min(nrow, ncol):
        raise RxError("singular matrix 'a' in solve")
    if b is None and nrow != ncol:
        raise RxError("only square matrices can be inverted")
    solution = qr_coef(parts, b or Matrix(np.eye(nrow)).to_value())
    # With more unknowns than equations, those left over are zero.
    return Vector("double", np.where(solution.missing(), 0.0, solution.data), None, solution.attrs)
