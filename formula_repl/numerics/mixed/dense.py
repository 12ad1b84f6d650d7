"""The Cholesky factor of the dense matrix that is left when the sparse effects are removed."""

import numpy as np

from formula_repl.numerics.arrays import Floats

# scipy's routines do half the work of numpy's, but it is slow to import and has threads of its own,
# which get in the way of numpy's when calls are short.
_WIDEST_FOR_NUMPY = 600
_WIDEST_AT_ONCE = 64


def dense_factor(matrix: Floats) -> "_Small | _Large":
    """Of the matrix plus the identity. It reads the top half, and may overwrite it."""
    matrix[np.diag_indices(len(matrix))] += 1
    return _Small(matrix) if len(matrix) <= _WIDEST_FOR_NUMPY else _Large(matrix)


class _Small:
    def __init__(self, matrix: Floats) -> None:
        lower = np.asarray(np.linalg.cholesky(matrix.T))
        self.log_determinant = 2 * float(np.log(lower.diagonal()).sum())
        self._whitener = _inverse_of_lower(lower)

    def solve(self, rows: Floats) -> Floats:
        return rows @ self._whitener.T @ self._whitener

    def inverse(self) -> Floats:
        return self._whitener.T @ self._whitener


def _inverse_of_lower(lower: Floats) -> Floats:
    if len(lower) <= _WIDEST_AT_ONCE:
        return np.asarray(np.linalg.inv(lower))
    half, inverse = len(lower) // 2, np.zeros_like(lower)
    inverse[:half, :half] = first = _inverse_of_lower(lower[:half, :half])
    inverse[half:, half:] = second = _inverse_of_lower(lower[half:, half:])
    inverse[half:, :half] = -second @ lower[half:, :half] @ first
    return inverse


class _Large:
    def __init__(self, matrix: Floats) -> None:
        from scipy.linalg.lapack import dpotrf

        self._lower, failure = dpotrf(matrix.T, lower=True, overwrite_a=True)
        if failure:
            raise np.linalg.LinAlgError
        self.log_determinant = 2 * float(np.log(self._lower.diagonal()).sum())

    def solve(self, rows: Floats) -> Floats:
        from scipy.linalg.lapack import dpotrs

        return np.asarray(dpotrs(self._lower, rows.T, lower=True)[0].T) if rows.size else rows

    def inverse(self) -> Floats:
        from scipy.linalg.lapack import dpotri

        half = dpotri(self._lower, lower=True)[0]
        whole = np.add(half, half.T, order="C")
        np.fill_diagonal(whole, half.diagonal())
        return np.asarray(whole)
