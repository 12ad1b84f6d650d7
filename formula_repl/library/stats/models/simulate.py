"""New responses drawn from a fit, in the order in which R draws them."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.library.base.vectors.random import randomness_of, stream_of
from formula_repl.models.families.glm.fit import GlmFit
from formula_repl.models.protocol import Model
from formula_repl.models.regression import Regression
from formula_repl.numerics.likelihoods.gamma_shape import gamma_shape
from formula_repl.numerics.random.random_stream import Stream
from formula_repl.numerics.solver.families import (
    Binomial,
    Family,
    Gamma,
    Gaussian,
    NegativeBinomial,
    Poisson,
    is_whole,
)
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import Floats, Value, Vector, doubles, doubles_or_na
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame
from formula_repl.values.limits import require_memory
from formula_repl.values.matrix import matrix


@builtin("simulate", generic=True)
def simulate(context: Context, object: Regression, nsim: int = 1, seed: int | None = None) -> Frame:
    """Columns of responses drawn from a fit. A `seed` leaves the session's stream as it was.

    > round(simulate(lm(dist ~ speed, cars), seed = 1)$sim_1[1:2], 1)
    [1] -11.5   1.0
    """
    with drawing(context, object, nsim, seed):
        return simulated_frame(object, _normal_columns(context, object, nsim))


@builtin("simulate.glm")
def simulate_glm(context: Context, object: GlmFit, nsim: int = 1, seed: int | None = None) -> Frame:
    """Columns of responses drawn from a glm's family, each in the form of its own response."""
    with drawing(context, object, nsim, seed):
        return simulated_frame(object, _family_columns(context, object, nsim))


def simulated_categories(
    context: Context, fit: Model, shares: Floats, levels: list[str], nsim: int, seed: int | None
) -> Frame:
    """`shares` has a row for each row of the fit, and a column for each of the levels."""
    response, weights = fit.frame.variables[0], fit.prior_weights
    if response.dim or (weights is not None and (weights != 1).any()):
        raise RxError("weighted fits are not supported: each row must be one case")
    with drawing(context, fit, nsim, seed):
        uniforms = stream_of(context).uniforms(nsim * len(shares)).reshape(nsim, -1, 1)
    limits, is_ordered = shares.cumsum(axis=1)[:, :-1], response.inherits("ordered")
    codes = ((draws > limits).sum(axis=1) for draws in uniforms)
    return simulated_frame(fit, (Factor(own, levels, is_ordered).to_value() for own in codes))


@contextmanager
def drawing(context: Context, fit: Model, nsim: int, seed: int | None) -> Iterator[None]:
    """With a `seed`, the draws made inside come from a stream of their own."""
    if nsim < 1:
        raise RxError("'nsim' must be at least 1")
    require_memory(nsim * fit.frame.nrow, "a data frame")
    randomness = randomness_of(context.evaluator)
    usual = randomness.stream
    if seed is not None:
        randomness.stream = Stream()
        randomness.stream.seed(seed)
    try:
        yield
    finally:
        randomness.stream = usual


def simulated_frame(fit: Model, columns: Iterable[Vector]) -> Frame:
    """Under `na.exclude`, a row that the fit omitted is NA."""
    padded = [fit.frame.pad(column) for column in columns]
    names = fit.frame.pad(fit.by_row(np.zeros(fit.frame.nrow))).name_vector
    plain = [c.with_attr("names", None) for c in padded]
    return Frame((f"sim_{turn + 1}" for turn in range(len(plain))), plain, names)


def negative_binomial_draws(context: Context, n: int, means: Floats, theta: Floats) -> Value:
    """All the gamma variates come first, and then all the Poisson ones."""
    if not (theta == math.inf).all():
        gammas = as_floats(as_vector(context.call("rgamma", n, theta)))
        means = np.resize(means, n) * gammas / np.resize(theta, n)
    return context.call("rpois", n, means)


def _normal_columns(context: Context, fit: Regression, nsim: int) -> Iterable[Vector]:
    spread, weights = math.sqrt(fit.dispersion), fit.prior_weights
    # Under `na.exclude` R draws for the omitted rows too.
    is_fitted = ~fit.frame.pad(doubles(np.zeros(fit.frame.nrow))).missing()
    noise = stream_of(context).normals(nsim * len(is_fitted)).reshape(nsim, -1)
    noise = noise[:, is_fitted] * spread
    return map(doubles_or_na, fit.fitted + (noise if weights is None else noise / np.sqrt(weights)))


def _family_columns(context: Context, fit: GlmFit, nsim: int) -> Iterable[Vector]:
    family, response, weights = fit.family, fit.frame.variables[0], fit.prior_weights
    if isinstance(family, Gaussian):
        return _normal_columns(context, fit, nsim)
    means, sizes = np.tile(fit.fitted, (nsim, 1)), weights
    if isinstance(family, Poisson | NegativeBinomial) and (weights != 1).any():
        warn("ignoring prior weights")
    if isinstance(family, NegativeBinomial):
        draws = negative_binomial_draws(context, means.size, fit.fitted, np.array([family.theta]))
        return _split(as_vector(draws), fit.frame.nrow)
    if isinstance(family, Binomial):
        sizes = _trials(fit)
    elif isinstance(family, Gamma):
        sizes = gamma_shape(fit.problem.observed, fit.fitted) * weights
    return drawn_responses(context, family, response, means, sizes)


def _trials(fit: GlmFit) -> Floats:
    weights = fit.problem.observed.weights
    if not is_whole(weights, 1e-7):
        raise RxError("cannot simulate from non-integer prior.weights")
    return np.ones(len(weights)) if fit.frame.variables[0].inherits("factor") else np.round(weights)


def drawn_responses(
    context: Context, family: Family, response: Vector, means: Floats, sizes: Floats
) -> list[Vector]:
    """One for each row of `means`. `sizes` are a binomial's trials, or a gamma's shapes.

    Normal and negative binomial responses are left to the caller: glm and lme4 draw them unalike.
    """
    match family:
        case Binomial():
            draws = context.call("rbinom", means.size, sizes, means.ravel())
            hits = as_floats(as_vector(draws)).reshape(means.shape)
            return [_in_form_of(response, own, sizes) for own in hits]
        case Gamma():
            draws = context.call("rgamma", means.size, sizes, rate=(sizes / means).ravel())
        case Poisson():
            draws = context.call("rpois", means.size, means.ravel())
        case _:
            raise RxError(f"simulate() cannot draw from the '{family.name}' family")
    return _split(as_vector(draws), means.shape[1])


def _in_form_of(response: Vector, hits: Floats, trials: Floats) -> Vector:
    if response.inherits("factor"):
        return Factor(hits.astype(np.int64), Factor.from_value(response).levels).to_value()
    if (response.dim or ())[1:] == (2,):
        return matrix(np.column_stack([hits, trials - hits]), None, response.dimnames[1])
    return doubles(hits / trials)


def _split(draws: Vector, nrow: int) -> list[Vector]:
    return [draws.take(slice(start, start + nrow)) for start in range(0, len(draws), nrow)]
