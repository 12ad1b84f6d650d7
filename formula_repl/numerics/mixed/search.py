"""The search for the best variances: where it starts, when it tries again, and exact zeros."""

from contextlib import suppress

import numpy as np

from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.mixed.covariance import Structure
from formula_repl.numerics.mixed.optimiser import Minimum, Objective, minimise

# A grouping with few levels can give the likelihood two peaks, one of them at a variance of zero.
_FEW_EFFECTS = 400
_WELL_DETERMINED = 2.5
_SMALL_START, _LARGE_START = 0.1, 6.0
_ROUGH = 1e-3
_ZERO = 1e-5


def best_theta(objective: Objective, structure: Structure, start: Floats | None = None) -> Minimum:
    """Minimise over theta, and whatever parameters follow it in `start`."""
    count = structure.count
    best = minimise(objective, structure.start if start is None else start)
    if structure.effects.size <= _FEW_EFFECTS and _is_in_doubt(best, structure):
        is_singular = bool((np.abs(best.at[np.flatnonzero(structure.start)]) < _ZERO).any())
        for size in (_SMALL_START, _LARGE_START) if is_singular else (_SMALL_START,):
            with suppress(np.linalg.LinAlgError, ArithmeticError):
                other = np.append(size * structure.start, best.at[count:])
                rough = minimise(objective, other, _ROUGH)
                if rough.value < best.value - _ROUGH / 10:
                    best = min(best, minimise(objective, rough.at), key=lambda found: found.value)
    at = best.at.copy()
    at[:count][np.abs(at[:count]) < _ZERO] = 0
    return best._replace(at=at)


def _is_in_doubt(found: Minimum, structure: Structure) -> bool:
    """Is any standard deviation within a few standard errors of zero?"""
    on_diagonal = np.flatnonzero(structure.start)
    errors_from_zero = found.at * np.sqrt(np.abs(found.curvature.diagonal()) / 2)
    return not found.converged or bool(
        (abs(errors_from_zero[on_diagonal]) < _WELL_DETERMINED).any()
    )
