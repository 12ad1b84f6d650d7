"""Nonlinear least squares, after Bates and Watts (1988), section 2.2."""

import math
import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.householder import CompactQR

Residuals = Callable[[Floats], Floats]

_NUDGE = math.sqrt(sys.float_info.epsilon)
_HINT = "Try starting values nearer the answer, or fewer parameters."


class Control(NamedTuple):
    maxiter: int = 50
    tol: float = 1e-5
    min_factor: float = 1 / 1024


class Solution(NamedTuple):
    parameters: Floats
    residuals: Floats
    # The derivatives of the fitted values, a column for each parameter.
    slopes: Floats
    unscaled_covariance: Floats
    steps: int
    # How much of the residuals a further step could explain, relative to the rest.
    offset: float


def gauss_newton(residuals_at: Residuals, start: Floats, control: Control) -> Solution:
    """A step is halved until it helps, and the next may be twice as long."""
    parameters, residuals, factor = start, residuals_at(start), 1.0
    for steps in range(control.maxiter):
        basis, triangle = np.linalg.qr(slopes := _slopes(residuals_at, parameters, residuals))
        explained = basis.T @ residuals
        offset = float(np.linalg.norm(explained) / np.linalg.norm(residuals - basis @ explained))
        inverse = np.linalg.inv(triangle)
        if offset <= control.tol:
            return Solution(parameters, residuals, slopes, inverse @ inverse.T, steps, offset)
        while True:
            if factor < control.min_factor:
                problem = f"step factor {factor:g} reduced below 'minFactor'"
                raise RxError(f"{problem} of {control.min_factor:g}", hint=_HINT)
            moved = parameters + factor * (inverse @ explained)
            if (tried := residuals_at(moved)) @ tried <= residuals @ residuals:
                break
            factor /= 2
        parameters, residuals, factor = moved, tried, min(2 * factor, 1)
    raise RxError(f"number of iterations exceeded maximum of {control.maxiter}", hint=_HINT)


def _slopes(residuals_at: Residuals, parameters: Floats, residuals: Floats) -> Floats:
    """The derivatives of the fitted values, by forward differences."""
    nudges = _NUDGE * np.where(parameters, np.abs(parameters), 1)
    changes = [residuals - residuals_at(parameters + nudge) for nudge in np.diag(nudges)]
    slopes = np.column_stack(changes) / nudges
    if CompactQR.of(slopes, 1e-7).rank < len(parameters):
        raise RxError("singular gradient", hint=_HINT)
    return slopes
