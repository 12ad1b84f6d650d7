"""Random draws from the standard distributions."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, TypeAlias

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.library.base.vectors.random import as_shares, stream_of
from formula_repl.library.stats.distributions.kernel import gamma_scale, prob_or_mu
from formula_repl.numerics.random import continuous_variates as continuous
from formula_repl.numerics.random import count_variates as counts
from formula_repl.runtime.builtins.converters import Doubles, Numbers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_kind
from formula_repl.values.core import (
    LARGEST_INTEGER,
    Floats,
    Mask,
    Value,
    Vector,
    doubles,
    doubles_or_na,
    integers,
)
from formula_repl.values.environment import Environment
from formula_repl.values.limits import require_memory
from formula_repl.values.matrix import shaped

# Up to so many draws, a loop is quicker than array operations.
_FEW = 50


def _count(value: Value, _env: Environment) -> int:
    if not isinstance(value, Vector):
        raise RxError("must be a number of draws")
    if len(value) != 1:
        return len(value)
    if not (value.is_numeric and 0 <= (count := as_floats(value)[0]) < 2**52):
        raise RxError("must be a number of draws")
    require_memory(count)
    return int(count)


# A number of draws, or a vector as long as the result is to be.
Count = Annotated[int, _count]
# An argument arrives as an array, but its default is written as a plain number.
if TYPE_CHECKING:
    Parameter: TypeAlias = Floats | float
else:
    Parameter = Doubles


def _recycled(parameter: Floats | float, n: int) -> Floats:
    """A parameter for each of n draws, or a single one for them all."""
    numbers = np.atleast_1d(parameter)
    if len(numbers) in (1, n):
        return numbers
    return np.resize(numbers, n) if len(numbers) else np.full(1, np.nan)


def _located(
    standard: Callable[[int], Floats], n: int, centre: Parameter, scale: Parameter
) -> Floats:
    """Standard draws, moved and stretched. Where nothing is left to chance, none is used."""
    centre, scale = _recycled(centre, n), _recycled(scale, n)
    if (varies := (scale > 0) & np.isfinite(centre + scale)).all():
        draws = standard(n)
        draws *= scale
        draws += centre
        return draws
    valid = ~np.isnan(centre) & _is_size(scale)
    if n and not valid.all():
        warn("NAs produced")
    varies, draws = np.broadcast_to(varies, n), np.zeros(n)
    draws[varies] = standard(int(varies.sum()))
    return np.where(valid, centre + scale * draws, np.nan)


def _each(context: Context, draw: Callable[..., float], valid: Mask, *parameters: Floats) -> Floats:
    """One draw for each set of parameters, in turn. An invalid set gives NaN."""
    result = np.full(len(valid), np.nan)
    stream, columns = stream_of(context), (column[valid].tolist() for column in parameters)
    result[valid] = [draw(stream, *row) for row in zip(*columns, strict=True)]
    if not valid.all():
        warn("NAs produced")
    return result


def _spread(n: int, *parameters: Parameter) -> list[Floats]:
    return [np.broadcast_to(_recycled(parameter, n), n) for parameter in parameters]


def _is_size(x: Floats) -> Mask:
    return (x >= 0) & (x < np.inf)


def _as_counts(draws: Floats) -> Vector:
    numbers = doubles_or_na(draws)
    return numbers if (draws > LARGEST_INTEGER).any() else as_kind(numbers, "integer")


@builtin("runif")
def runif(context: Context, n: Count, min: Parameter = 0, max: Parameter = 1) -> Floats:
    """Draw n numbers, each equally likely to lie anywhere between min and max.

    > set.seed(1); runif(2, 0, 10)
    [1] 2.655087 3.721239
    """
    low = _recycled(min, n)
    return _located(stream_of(context).uniforms, n, low, _recycled(max, n) - low)


@builtin("rnorm")
def rnorm(context: Context, n: Count, mean: Parameter = 0, sd: Parameter = 1) -> Floats:
    """Draw n numbers from a normal distribution.

    > set.seed(1); rnorm(2)
    [1] -0.6264538  0.1836433
    """
    return _located(stream_of(context).normals, n, mean, sd)


@builtin("rlnorm")
def rlnorm(context: Context, n: Count, meanlog: Parameter = 0, sdlog: Parameter = 1) -> Floats:
    """Draw n numbers whose logarithms are normal.

    > set.seed(1); rlnorm(2)
    [1] 0.5344838 1.2015872
    """
    return np.exp(rnorm(context, n, meanlog, sdlog))


@builtin("rlogis")
def rlogis(context: Context, n: Count, location: Parameter = 0, scale: Parameter = 1) -> Floats:
    """Draw n numbers from a logistic distribution.

    > set.seed(1); rlogis(2)
    [1] -1.017531 -0.523116
    """

    def standard(count: int) -> Floats:
        u = stream_of(context).uniforms(count)
        return np.log(u / (1 - u))

    return _located(standard, n, location, scale)


@builtin("rcauchy")
def rcauchy(context: Context, n: Count, location: Parameter = 0, scale: Parameter = 1) -> Floats:
    """Draw n numbers from a Cauchy distribution.

    > set.seed(1); rcauchy(2)
    [1] 1.102520 2.353831
    """
    uniforms = stream_of(context).uniforms
    return _located(lambda count: np.tan(np.pi * uniforms(count)), n, location, scale)


@builtin("rweibull")
def rweibull(context: Context, n: Count, shape: Doubles, scale: Parameter = 1) -> Floats:
    """Draw n numbers from a Weibull distribution.

    > set.seed(1); rweibull(2, shape = 3)
    [1] 1.0986506 0.9961614
    """
    shape, scale = _spread(n, shape, scale)
    valid = (shape > 0) & _is_size(shape) & _is_size(scale)
    u = _located(stream_of(context).uniforms, n, 0, np.where(valid, scale > 0, np.nan))
    return np.where(u == 0, 0, scale * (-np.log(u)) ** (1 / shape))


@builtin("rexp")
def rexp(context: Context, n: Count, rate: Parameter = 1) -> Floats:
    """Draw n waiting times, with mean 1 / rate.

    > set.seed(1); rexp(2)
    [1] 0.7551818 1.1816428
    """
    stream = stream_of(context)

    def standard(count: int) -> Floats:
        return np.array([continuous.exponential(stream) for _ in range(count)])

    return _located(standard, n, 0, np.divide(1, rate))


@builtin("rgamma")
def rgamma(
    context: Context,
    n: Count,
    shape: Doubles,
    rate: Numbers | None = None,
    scale: Numbers | None = None,
) -> Floats:
    """Draw n numbers from a gamma distribution, given its rate or its scale.

    > set.seed(1); rgamma(2, shape = 3)
    [1] 1.607601 5.044689
    """
    shapes, scales = _spread(n, shape, as_floats(gamma_scale(rate, scale)))
    return _each(context, continuous.gamma, _is_size(shapes) & (scales >= 0), shapes, scales)


@builtin("rchisq")
def rchisq(context: Context, n: Count, df: Doubles, ncp: Parameter = 0) -> Floats:
    """Draw n numbers from a chi-squared distribution.

    > set.seed(1); rchisq(2, df = 3)
    [1] 0.9433146 5.5437816
    """
    df, ncp = _spread(n, df, ncp)
    return _each(context, counts.noncentral_chi_squared, _is_size(df) & _is_size(ncp), df, ncp)


@builtin("rt")
def rt(context: Context, n: Count, df: Doubles, ncp: Doubles | None = None) -> Floats:
    """Draw n numbers from Student's t distribution.

    > set.seed(1); rt(2, df = 5)
    [1] -0.6576941 -0.5973472
    """
    (df,) = _spread(n, df)
    if ncp is None:
        return _each(context, continuous.student, df > 0, df)
    return rnorm(context, n, ncp) / np.sqrt(rchisq(context, n, df) / df)


@builtin("rf")
def rf(
    context: Context, n: Count, df1: Doubles, df2: Doubles, ncp: Doubles | None = None
) -> Floats:
    """Draw n numbers from an F distribution.

    > set.seed(1); rf(2, 3, 20)
    [1] 0.2239459 1.6493856
    """
    df1, df2 = _spread(n, df1, df2)
    if ncp is None:
        return _each(context, continuous.fisher, (df1 > 0) & (df2 > 0), df1, df2)
    return rchisq(context, n, df1, ncp) / df1 / (rchisq(context, n, df2) / df2)


@builtin("rbeta")
def rbeta(context: Context, n: Count, shape1: Doubles, shape2: Doubles) -> Floats:
    """Draw n numbers from a beta distribution.

    > set.seed(1); rbeta(2, 2, 5)
    [1] 0.1754713 0.3242588
    """
    a, b = _spread(n, shape1, shape2)
    return _each(context, continuous.beta, (a > 0) & (b > 0) & _is_size(a + b), a, b)


@builtin("rbinom")
def rbinom(context: Context, n: Count, size: Doubles, prob: Doubles) -> Vector:
    """Draw n counts of the successes in `size` trials.

    > set.seed(1); rbinom(5, 10, 0.3)
    [1] 2 2 3 5 2
    """
    size, prob = _spread(n, size, prob)
    if (size >= LARGEST_INTEGER).any():
        raise RxError(f"'size' must be below {LARGEST_INTEGER}")
    valid = (size >= 0) & (size == np.round(size)) & (prob >= 0) & (prob <= 1)
    rarer = size * np.minimum(prob, 1 - prob)
    if n > _FEW and (valid & (rarer < counts.BINOMIAL_INVERTS_BELOW)).all():
        draws, varies = size * prob, rarer > 0
        draws[varies] = counts.small_binomials(stream_of(context), size[varies], prob[varies])
        return _as_counts(draws)
    return _as_counts(_each(context, counts.binomial, valid, size, prob))


@builtin("rpois")
def rpois(context: Context, n: Count, lambda_: Doubles) -> Vector:
    """Draw n Poisson counts with mean lambda.

    > set.seed(1); rpois(5, 3)
    [1] 2 2 3 5 2
    """
    (means,) = _spread(n, lambda_)
    if n > _FEW and ((means > 0) & (means < counts.POISSON_INVERTS_BELOW)).all():
        return _as_counts(counts.small_poissons(stream_of(context), means))
    return _as_counts(_each(context, counts.poisson, _is_size(means), means))


@builtin("rgeom")
def rgeom(context: Context, n: Count, prob: Doubles) -> Vector:
    """Draw n counts of the failures before a first success.

    > set.seed(1); rgeom(5, 0.2)
    [1]  2  2 12  0  5
    """
    (prob,) = _spread(n, prob)
    return _as_counts(_each(context, counts.geometric, (prob > 0) & (prob <= 1), prob))


@builtin("rnbinom")
def rnbinom(
    context: Context,
    n: Count,
    size: Doubles,
    prob: Doubles | None = None,
    mu: Doubles | None = None,
) -> Vector:
    """Draw n negative binomial counts, given the chance of success or the mean.

    > set.seed(1); rnbinom(5, size = 2, mu = 4)
    [1] 3 2 2 2 2
    """
    size, given = _spread(n, size, prob_or_mu(prob, mu))
    scale = (1 - given) / given if mu is None else given / size
    valid = (size > 0) & _is_size(size) & _is_size(scale)
    draws = _each(context, counts.negative_binomial, valid, size, scale)
    return _as_counts(draws) if mu is None else doubles(draws)


@builtin("rmultinom")
def rmultinom(context: Context, n: Count, size: int, prob: Numbers) -> Vector:
    """Share `size` items among some classes, n times. Each draw is a column.

    > set.seed(1); rmultinom(1, 10, c(1, 1, 2))[, 1]
    [1] 2 2 6
    """
    if not 0 <= size < LARGEST_INTEGER:
        raise RxError("invalid second argument 'size'")
    stream, shares = stream_of(context), as_shares(as_floats(prob)).tolist()
    require_memory(n * len(shares))
    cells = [count for _ in range(n) for count in counts.multinomial(stream, size, shares)]
    return shaped(integers(cells), (len(shares), n), prob.name_vector, None)
