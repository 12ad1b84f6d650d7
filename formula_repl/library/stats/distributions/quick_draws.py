"""Quick routes for the small draws of a sampler's loop. See `quick` in `builtin`."""

import math

from formula_repl.library.base.vectors.random import Randomness
from formula_repl.numerics.random import continuous_variates as continuous
from formula_repl.numerics.random import count_variates as counts
from formula_repl.runtime.evaluator import Evaluator
from formula_repl.values.core import Vector
from formula_repl.values.held import Held

_MOST_DRAWS = 10_000
# A count with a larger mean could be too large for an integer.
_LARGEST_MEAN = 1e9


def runif(evaluator: Evaluator, n: Held, min: Held = 0, max: Held = 1) -> Held | None:
    if not (_is_few(n) and _is_finite(min) and _is_finite(max) and _is_positive(max - min)):
        return None
    stream = evaluator.state(Randomness).stream
    if n == 1:
        return min + (max - min) * stream.uniform()
    return Vector("double", min + (max - min) * stream.uniforms(int(n)))


def rnorm(evaluator: Evaluator, n: Held, mean: Held = 0, sd: Held = 1) -> Held | None:
    if not (_is_few(n) and _is_finite(mean) and _is_positive(sd) and _is_finite(mean + sd)):
        return None
    stream = evaluator.state(Randomness).stream
    if n == 1:
        return mean + sd * stream.normal()
    draws = stream.normals(int(n))
    return Vector("double", draws if mean == 0 and sd == 1 else mean + sd * draws)


def rexp(evaluator: Evaluator, n: Held, rate: Held = 1) -> Held | None:
    if not (_is_one(n) and _is_positive(rate) and _is_positive(1 / rate)):
        return None
    return 1 / rate * continuous.exponential(evaluator.state(Randomness).stream)


def rgamma(evaluator: Evaluator, n: Held, shape: Held, rate: Held = 1) -> Held | None:
    if not (_is_one(n) and _is_positive(shape) and _is_positive(rate)):
        return None
    return continuous.gamma(evaluator.state(Randomness).stream, shape, 1 / rate)


def rchisq(evaluator: Evaluator, n: Held, df: Held) -> Held | None:
    if not (_is_one(n) and _is_positive(df)):
        return None
    return continuous.chi_squared(evaluator.state(Randomness).stream, df)


def rt(evaluator: Evaluator, n: Held, df: Held) -> Held | None:
    if not (_is_one(n) and _is_positive(df)):
        return None
    return continuous.student(evaluator.state(Randomness).stream, df)


def rbeta(evaluator: Evaluator, n: Held, shape1: Held, shape2: Held) -> Held | None:
    if not (_is_one(n) and _is_modest(shape1) and _is_modest(shape2)):
        return None
    return continuous.beta(evaluator.state(Randomness).stream, float(shape1), float(shape2))


def rbinom(evaluator: Evaluator, n: Held, size: Held, prob: Held) -> Held | None:
    if not (_is_one(n) and _is_modest(size) and size % 1 == 0 and _is_positive(prob) and prob < 1):
        return None
    return int(counts.binomial(evaluator.state(Randomness).stream, size, prob))


def rpois(evaluator: Evaluator, n: Held, lambda_: Held) -> Held | None:
    if not (_is_one(n) and _is_modest(lambda_)):
        return None
    return int(counts.poisson(evaluator.state(Randomness).stream, float(lambda_)))


def _is_finite(x: Held) -> bool:
    return (type(x) is float or type(x) is int) and -math.inf < x < math.inf


def _is_positive(x: Held) -> bool:
    return (type(x) is float or type(x) is int) and 0 < x < math.inf


def _is_modest(x: Held) -> bool:
    return (type(x) is float or type(x) is int) and 1 / _LARGEST_MEAN < x < _LARGEST_MEAN


def _is_few(n: Held) -> bool:
    return (type(n) is float or type(n) is int) and (n == 1 or 2 <= n <= _MOST_DRAWS)


def _is_one(n: Held) -> bool:
    return (type(n) is float or type(n) is int) and n == 1
