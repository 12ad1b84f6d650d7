"""The arguments of linear algebra, which may be vectors, matrices or data frames."""

from typing import Annotated

import numpy as np

from formula_repl.errors import RequirementError, RxError
from formula_repl.values.arrays import frame_cells
from formula_repl.values.core import Floats, Value, Vector, doubles_or_na
from formula_repl.values.environment import Environment
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.matrix import Matrix


def matrix_of(value: Value) -> Matrix:
    """A vector as one column, or a data frame of numbers as a matrix."""
    if is_frame(value) and all(c.is_numeric for c in Frame.from_value(value).columns):
        value = frame_cells(Frame.from_value(value))
    return Matrix.from_value(value)


def shaped_like(given: Value | None, result: Matrix) -> Vector:
    """The answer for a right-hand side: a plain vector if that was one."""
    if given is None or is_frame(given) or len(given.dim or ()) == 2:
        return result.to_value()
    return doubles_or_na(result.numbers[:, 0], result.rows)


def require_square(numbers: Floats, name: str) -> None:
    nrow, ncol = numbers.shape
    if nrow != ncol:
        raise RxError(f"'{name}' ({nrow} x {ncol}) must be square")


def _finite(value: Value, _env: Environment) -> Matrix:
    found = matrix_of(value)
    if not found.numbers.size:
        raise RequirementError("must have at least one row and one column")
    if not np.isfinite(found.numbers).all():
        raise RequirementError("must have no infinite or missing values")
    return found


AnyMatrix = Annotated[Matrix, lambda value, _env: matrix_of(value)]
FiniteMatrix = Annotated[Matrix, _finite]
