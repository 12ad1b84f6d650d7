"""The parts of a fit that R takes from its Householder QR: `$qr`, `$R` and `$effects`."""

import numpy as np

from formula_repl.models.regression import Regression
from formula_repl.values.core import (
    Floats,
    Ints,
    Vector,
    doubles,
)
from formula_repl.values.matrix import matrix
from formula_repl.values.record import Part, Record


def qr_record(fit: Regression) -> Record:
    """R's compact Householder QR. The fit never needs it, so it is computed only if read."""

    def compact() -> Vector:
        packed, scales = _householder(fit)
        for place, scale in enumerate(scales):
            packed[place + 1 :, place] *= scale
        rows = fit.frame.row_labels.take(_weighted_rows(fit))
        return matrix(packed, rows, [fit.names[place] for place in _pivot(fit)])

    parts: dict[str, Part] = {
        "qr": compact,
        "qraux": lambda: _householder(fit)[1],
        "pivot": _pivot(fit) + 1,
        "tol": fit.tol,
        "rank": fit.rank,
    }
    return Record(fit.solution, parts, ["qr"])


def triangle_value(fit: Regression) -> Vector:
    """The R of that QR."""
    names = [fit.names[place] for place in _pivot(fit)]
    triangle = np.eye(len(names))
    top = np.triu(_householder(fit)[0][: len(names)])
    triangle[: len(top)] = top
    return matrix(triangle, names, names)


def effects_value(fit: Regression, target: Floats) -> Vector:
    """Q'y in full, for the y that the solver was given."""
    packed, scales = _householder(fit)
    weights = fit.solver_weights
    effects = (target if weights is None else target * np.sqrt(weights))[_weighted_rows(fit)]
    for place in range(min(fit.rank, len(effects) - 1)):
        reflector = np.concatenate([[1], packed[place + 1 :, place]])
        effects[place:] -= scales[place] * (reflector @ effects[place:]) * reflector
    return doubles(effects, fit.estimated_names + [""] * (len(effects) - fit.rank))


def _pivot(fit: Regression) -> Ints:
    return np.concatenate([fit.solution.kept, np.flatnonzero(fit.aliased)])


def _weighted_rows(fit: Regression) -> Ints:
    weights = fit.solver_weights
    return np.arange(fit.frame.nrow) if weights is None else np.flatnonzero(weights)


def _householder(fit: Regression) -> tuple[Floats, Floats]:
    x = fit.design.block(slice(None))[:, _pivot(fit)]
    if fit.solver_weights is not None:
        x = (x * np.sqrt(fit.solver_weights)[:, None])[_weighted_rows(fit)]
    packed, scales = np.linalg.qr(x, mode="raw")
    return packed.T, scales
