"""Quick routes for the small draws of a simulation's loop. See `quick` in `builtin`."""

import numpy as np

from formula_repl.library.base.vectors.random import randomness_of
from formula_repl.numerics.arrays import Floats, greatest, least
from formula_repl.numerics.random import continuous_variates as continuous
from formula_repl.numerics.random import count_variates as counts
from formula_repl.numerics.random import variates
from formula_repl.runtime.evaluator import Evaluator
from formula_repl.values.core import NULL, Vector
from formula_repl.values.held import Held, plain_numbers

_MOST_DRAWS = 10_000
# Parameters lie strictly within these, so that nothing overflows and a count is an integer.
_TINY, _HUGE = 1e-100, 1e100
_LEAST_SHAPE, _LARGEST_MEAN = 1e-7, 1e7


def runif(evaluator: Evaluator, n: Held, min: Held = 0.0, max: Held = 1.0) -> Held | None:
    low, high = _within(n, min, -_HUGE, _HUGE), _within(n, max, -_HUGE, _HUGE)
    if type(low) is not float or type(high) is not float or low >= high:
        return None
    stream = randomness_of(evaluator).stream
    if n == 1:
        return low + (high - low) * stream.uniform()
    return Vector("double", _located(stream.uniforms(int(n)), low, high - low))


def rnorm(evaluator: Evaluator, n: Held, mean: Held = 0.0, sd: Held = 1.0) -> Held | None:
    mean, sd = _within(n, mean, -_HUGE, _HUGE), _within(n, sd, 0.0, _HUGE)
    if mean is None or sd is None:
        return None
    stream = randomness_of(evaluator).stream
    if n == 1:
        return mean + sd * stream.normal()
    return Vector("double", _located(stream.normals(int(n)), mean, sd))


def rlnorm(evaluator: Evaluator, n: Held, meanlog: Held = 0.0, sdlog: Held = 1.0) -> Held | None:
    if (logs := rnorm(evaluator, n, meanlog, sdlog)) is None:
        return None
    return float(np.exp(logs)) if n == 1 else Vector("double", np.exp(logs.data))


def rweibull(evaluator: Evaluator, n: Held, shape: Held, scale: Held = 1.0) -> Held | None:
    shape, scale = _within(n, shape, _TINY, _HUGE), _within(n, scale, _TINY, _HUGE)
    if shape is None or scale is None:
        return None
    draws = variates.weibulls(randomness_of(evaluator).stream, int(n), shape, scale)
    return draws.item() if n == 1 else Vector("double", draws)


def rexp(evaluator: Evaluator, n: Held, rate: Held = 1.0) -> Held | None:
    if (rate := _within(n, rate, _TINY, _HUGE)) is None:
        return None
    stream = randomness_of(evaluator).stream
    if n == 1:
        return 1.0 / rate * continuous.exponential(stream)
    return Vector("double", _located(variates.exponentials(stream, int(n)), 0.0, 1.0 / rate))


def rgamma(
    evaluator: Evaluator, n: Held, shape: Held, rate: Held = NULL, scale: Held = NULL
) -> Held | None:
    if rate is NULL:
        scale = 1.0 if scale is NULL else _within(n, scale, _TINY, _HUGE)
    elif scale is NULL and (rate := _within(n, rate, _TINY, _HUGE)) is not None:
        scale = 1.0 / rate
    else:
        return None
    if scale is None or (shape := _within(n, shape, _TINY, _HUGE)) is None:
        return None
    stream = randomness_of(evaluator).stream
    if n == 1:
        return continuous.gamma(stream, shape, scale)
    return Vector("double", variates.gammas(stream, int(n), shape, scale))


def rchisq(evaluator: Evaluator, n: Held, df: Held) -> Held | None:
    if (df := _within(n, df, _TINY, _HUGE)) is None:
        return None
    stream = randomness_of(evaluator).stream
    if n == 1:
        return continuous.chi_squared(stream, df)
    return Vector("double", variates.chi_squares(stream, int(n), df))


def rt(evaluator: Evaluator, n: Held, df: Held) -> Held | None:
    if (df := _within(n, df, _TINY, _HUGE)) is None:
        return None
    stream = randomness_of(evaluator).stream
    if n == 1:
        return continuous.student(stream, df)
    return Vector("double", variates.students(stream, int(n), df))


def rbeta(evaluator: Evaluator, n: Held, shape1: Held, shape2: Held) -> Held | None:
    a, b = _within(n, shape1, _LEAST_SHAPE, _HUGE), _within(n, shape2, _LEAST_SHAPE, _HUGE)
    if a is None or b is None:
        return None
    stream = randomness_of(evaluator).stream
    if n == 1:
        return continuous.beta(stream, a, b)
    return Vector("double", variates.betas(stream, int(n), a, b))


def rbinom(evaluator: Evaluator, n: Held, size: Held, prob: Held) -> Held | None:
    size, prob = _within(n, size, -1.0, _LARGEST_MEAN), _within(n, prob, 0.0, 1.0)
    if size is None or prob is None:
        return None
    if size % 1.0 if type(size) is float else np.count_nonzero(size % 1.0):
        return None
    stream = randomness_of(evaluator).stream
    if n == 1:
        return int(counts.binomial(stream, size, prob))
    return _integers(variates.binomials(stream, int(n), size, prob))


def rpois(evaluator: Evaluator, n: Held, lambda_: Held) -> Held | None:
    if (mean := _within(n, lambda_, 0.0, _LARGEST_MEAN)) is None:
        return None
    stream = randomness_of(evaluator).stream
    if n == 1:
        return int(counts.poisson(stream, mean))
    return _integers(variates.poissons(stream, int(n), mean))


def rgeom(evaluator: Evaluator, n: Held, prob: Held) -> Held | None:
    if (prob := _within(n, prob, 1 / _LARGEST_MEAN, 1.0)) is None:
        return None
    stream = randomness_of(evaluator).stream
    if n == 1:
        return int(counts.geometric(stream, prob))
    return _integers(variates.geometrics(stream, int(n), prob))


def rnbinom(
    evaluator: Evaluator, n: Held, size: Held, prob: Held = NULL, mu: Held = NULL
) -> Held | None:
    size, mu = _within(n, size, _LEAST_SHAPE, _HUGE), _within(n, mu, 0.0, _LARGEST_MEAN)
    if size is None or mu is None or prob is not NULL:
        return None
    stream = randomness_of(evaluator).stream
    if n == 1:
        return float(counts.negative_binomial(stream, size, mu / size))
    return Vector("double", variates.negative_binomials(stream, int(n), size, mu / size))


def _within(n: Held, x: Held, low: float, high: float) -> Held | None:
    """A parameter as `variates.py` takes it, if it is strictly within bounds and n is modest."""
    if not ((type(n) is float or type(n) is int) and (n == 1 or 2 <= n <= _MOST_DRAWS)):
        return None
    if type(x) is float or type(x) is int:
        return float(x) if low < x < high else None
    if (numbers := plain_numbers(x)) is None or len(numbers) != n:
        return None
    if not low < (smallest := least(numbers)) <= (largest := greatest(numbers)) < high:
        return None
    return smallest if smallest == largest else numbers.astype(float, copy=False)


def _located(draws: Floats, centre: Floats | float, scale: Floats | float) -> Floats:
    if type(scale) is not float or scale != 1.0:
        draws *= scale
    if type(centre) is not float or centre != 0.0:
        draws += centre
    return draws


def _integers(draws: Floats) -> Vector:
    return Vector("integer", draws.astype(np.int64))
