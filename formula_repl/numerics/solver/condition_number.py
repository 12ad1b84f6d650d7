"""A quick estimate of a triangular matrix's condition number."""

import math

import numpy as np

from formula_repl.numerics.arrays import Floats


def estimated_condition(upper: Floats) -> float:
    """In the 1-norm, by the method of Cline, Moler, Stewart and Wilkinson (1979)."""
    if not np.diag(upper).all():
        return math.inf
    y = _large_solution(upper)
    growth = np.abs(np.linalg.solve(upper, y)).sum() / np.abs(y).sum()
    return float(growth * np.linalg.norm(upper, 1))


def _large_solution(upper: Floats) -> Floats:
    """Solve t(upper) y = e, choosing each e as 1 or -1, whichever makes y look set to grow."""
    y, sign = np.zeros(len(upper)), 1.0
    for k, row in enumerate(upper):
        sign = math.copysign(1, -y[k]) if y[k] else sign
        choices = np.array([sign, -sign]) - y[k]
        rests = y[k + 1 :] + np.outer(choices / row[k], row[k + 1 :])
        best = int(np.argmax(np.abs(choices) + np.abs(rests).sum(axis=1)))
        y[k], y[k + 1 :] = choices[best] / row[k], rests[best]
    return y
