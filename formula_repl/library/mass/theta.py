"""Estimates of the negative binomial's theta for given means, and draws from it."""

import numpy as np

from formula_repl.errors import RxError, advise
from formula_repl.library.arguments.fits import fit_from
from formula_repl.library.stats.distributions.drawing import Count
from formula_repl.library.stats.models.simulate import negative_binomial_draws
from formula_repl.models.regression import Regression
from formula_repl.numerics.likelihoods.negative_binomial import (
    NO_OVERDISPERSION,
    ThetaLikelihood,
    theta_by_deviance,
    theta_by_moments,
)
from formula_repl.numerics.solver.families import Observed
from formula_repl.runtime.builtins.converters import Doubles, NoEffect
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import Floats, Value, Vector, doubles
from formula_repl.values.record import Record


@builtin("theta.ml")
def theta_ml(
    context: Context,
    y: Value,
    mu: Doubles | None = None,
    n: NoEffect[float | None] = None,
    weights: Doubles | None = None,
    limit: NoEffect[int] = 10,
    eps: NoEffect[float | None] = None,
    trace: NoEffect[bool] = False,
) -> Vector:
    """The maximum-likelihood theta of counts with means `mu`, or of a fit, with its standard error.

    > round(c(MASS::theta.ml(warpbreaks$breaks, mean(warpbreaks$breaks))), 3)
    [1] 6.504
    """
    observed, means = _counts_and_means(context, y, mu, weights)
    if (theta := ThetaLikelihood(observed).estimate(means)) is NO_OVERDISPERSION:
        advise("theta is infinite, since the counts vary no more than Poisson ones do")
    return doubles([theta.value]).with_attr("SE", doubles([theta.standard_error]))


@builtin("theta.md")
def theta_md(
    context: Context,
    y: Value,
    mu: Doubles | None = None,
    dfr: float | None = None,
    weights: Doubles | None = None,
    limit: NoEffect[int] = 20,
    eps: NoEffect[float | None] = None,
) -> float:
    """The theta at which the deviance equals `dfr`, the residual degrees of freedom.

    > round(MASS::theta.md(warpbreaks$breaks, mean(warpbreaks$breaks), 53), 3)
    [1] 6.304
    """
    return theta_by_deviance(*_counts_and_means(context, y, mu, weights), _df(context, y, dfr))


@builtin("theta.mm")
def theta_mm(
    context: Context,
    y: Value,
    mu: Doubles | None = None,
    dfr: float | None = None,
    weights: Doubles | None = None,
    limit: NoEffect[int] = 10,
    eps: NoEffect[float | None] = None,
) -> float:
    """The theta at which Pearson's statistic equals `dfr`, the residual degrees of freedom.

    > round(MASS::theta.mm(warpbreaks$breaks, mean(warpbreaks$breaks), 53), 3)
    [1] 5.425
    """
    return theta_by_moments(*_counts_and_means(context, y, mu, weights), _df(context, y, dfr))


def _counts_and_means(
    context: Context, y: Value, mu: Floats | None, weights: Floats | None
) -> tuple[Observed, Floats]:
    if isinstance(y, Record):
        fit = fit_from(context, y, Regression)
        counts, mu = fit.response, fit.fitted
        weights = fit.prior_weights if weights is None else weights
    else:
        counts = as_floats(as_vector(y))
    weights = np.ones(len(counts)) if weights is None else weights
    if mu is None or not len(counts) or {len(mu), len(weights)} - {1, len(counts)}:
        raise RxError("'mu' and any 'weights' need a value for each count")
    counts, mu, weights = np.broadcast_arrays(counts, mu, weights)
    is_usable = np.isfinite(counts + mu + weights) & (counts >= 0) & (mu > 0) & (weights >= 0)
    if not (is_usable.all() and (counts * weights).any()):
        raise RxError("counts, means and weights must not be missing, negative or all zero")
    return Observed(counts, weights), mu


def _df(context: Context, y: Value, dfr: float | None) -> float:
    if dfr is None and isinstance(y, Record):
        return fit_from(context, y, Regression).df_residual
    if dfr is None:
        raise RxError("'dfr', the residual degrees of freedom, must be given")
    return dfr


@builtin("rnegbin")
def rnegbin(
    context: Context, n: Count, mu: Doubles | None = None, theta: Doubles | None = None
) -> Value:
    """Draw n counts with mean mu and variance mu + mu^2 / theta.

    > set.seed(1); MASS::rnegbin(4, 3, 2)
    [1] 0 3 3 4
    """
    if theta is None:
        raise RxError("'theta' must be specified")
    means = as_floats(as_vector(context.value_of("n"))) if mu is None else mu
    return negative_binomial_draws(context, n, means, theta)
