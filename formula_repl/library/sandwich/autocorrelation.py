"""Covariances of coefficients that allow for errors correlated in time."""

import math

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.arguments.estimates import sandwich_of
from formula_repl.library.arguments.fits import row_order
from formula_repl.library.sandwich.covariances import served
from formula_repl.models.inference.robust import Sandwich
from formula_repl.models.protocol import HasScores
from formula_repl.numerics.long_run import (
    Whitened,
    bartlett_weights,
    newey_west_bandwidth,
    quadratic_spectral_weights,
)
from formula_repl.runtime.builtins.converters import Doubles
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import Floats, Value, Vector
from formula_repl.values.language import Formula


@builtin("NeweyWest")
def newey_west(
    context: Context,
    x: HasScores,
    lag: float | None = None,
    order_by: Formula | Vector | None = None,
    prewhite: int = 1,
    adjust: bool = False,
    *,
    sandwich: bool = True,
    data: Value | None = None,
) -> Vector:
    """Covariances with weights that fall evenly to zero past `lag`, chosen if it is not given.

    > sqrt(diag(NeweyWest(lm(Employed ~ GNP, longley), lag = 2, prewhite = FALSE)))
    (Intercept)         GNP
    0.505349958 0.001351252
    """
    parts = sandwich_of(context, x)
    whitened = _whitened(context, parts, order_by, data, prewhite)
    if lag is None:
        lag = np.floor(newey_west_bandwidth(_slope_scores(parts, whitened).sum(axis=1), prewhite))
    if not 0 <= lag < math.inf:
        raise RxError("'lag' must be a number of rows, zero or more")
    return _covariance(parts, whitened, bartlett_weights(lag, x.nobs), adjust, sandwich)


@builtin("vcovHAC")
def vcov_hac(
    context: Context,
    x: HasScores,
    order_by: Formula | Vector | None = None,
    prewhite: int = 0,
    weights: Doubles | None = None,
    adjust: bool = True,
    *,
    sandwich: bool = True,
    data: Value | None = None,
) -> Vector:
    """Covariances with `weights` for the lags from zero up: by default, those of Andrews.

    > round(sqrt(diag(vcovHAC(lm(Employed ~ GNP, longley)))), 5)
    (Intercept)         GNP
        0.57354     0.00153
    """
    parts = sandwich_of(context, x)
    whitened = _whitened(context, parts, order_by, data, prewhite)
    if weights is None:
        weights = quadratic_spectral_weights(_slope_scores(parts, whitened))
    if not len(weights):
        raise RxError("'weights' needs at least the weight for lag zero")
    return _covariance(parts, whitened, weights, adjust, sandwich)


def _whitened(
    context: Context, parts: Sandwich, by: Formula | Vector | None, data: Value | None, order: int
) -> Whitened:
    scores = parts.scores
    if by is not None:
        ranks = np.argsort(row_order(context, parts.fit, by, data))
        scores = scores[np.argsort(ranks[parts.rows])]
    return Whitened.of(scores, order)


def _slope_scores(parts: Sandwich, whitened: Whitened) -> Floats:
    """A bandwidth is chosen for the slopes, if there are any."""
    first = int(parts.names[0] == "(Intercept)" and len(parts.names) > 1)
    return whitened.series @ parts.to_coefficients[:, first:]


def _covariance(
    parts: Sandwich, whitened: Whitened, weights: Floats, adjust: bool, whole: bool
) -> Vector:
    factor = parts.fit.nobs / parts.df if adjust else 1
    return served(parts, whitened.total_covariance(weights) * factor, whole=whole)
