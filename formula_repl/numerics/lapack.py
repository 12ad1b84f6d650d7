"""Two of LAPACK's routines, without the checks that take most of `np.linalg`'s time on a small fit.

numpy does not promise to keep these entry points, so its public functions stand behind them.
"""

from importlib import import_module

import numpy as np

from formula_repl.numerics.arrays import Floats

try:
    _routines = vars(import_module("numpy.linalg._umath_linalg"))
except ImportError:
    _routines = {}
_invert, _factorise = _routines.get("inv"), _routines.get("qr_r_raw")


def inverse_or_nan(square: Floats) -> Floats:
    """All NaN if the matrix is singular."""
    try:
        return np.asarray((_invert or np.linalg.inv)(square))
    except np.linalg.LinAlgError:
        return np.full_like(square, np.nan)


def packed_qr(matrix: Floats) -> tuple[Floats, Floats]:
    """R with Householder's vectors below it, and their multipliers. `matrix` may be overwritten."""
    if _factorise is None:
        packed, multipliers = np.linalg.qr(matrix, mode="raw")
        return packed.T, multipliers
    return matrix, _factorise(matrix)
