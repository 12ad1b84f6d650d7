"""Random draws from the standard distributions."""

from functools import partial

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.base.vectors.random import as_shares, stream_of
from formula_repl.library.stats.distributions import quick_draws
from formula_repl.library.stats.distributions.drawing import (
    Count,
    Parameter,
    as_counts,
    drawn,
    for_each_draw,
    is_size,
    located,
    spread,
)
from formula_repl.library.stats.distributions.kernel import gamma_scale, prob_or_mu
from formula_repl.numerics.random import count_variates as counts
from formula_repl.numerics.random import variates
from formula_repl.runtime.builtins.converters import Doubles, Numbers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import LARGEST_INTEGER, Floats, Vector, doubles, integers
from formula_repl.values.limits import require_memory
from formula_repl.values.matrix import shaped


@builtin("runif", quick=quick_draws.runif)
def runif(context: Context, n: Count, min: Parameter = 0, max: Parameter = 1) -> Floats:
    """Draw n numbers, each equally likely to lie anywhere between min and max.

    > set.seed(1); runif(2, 0, 10)
    [1] 2.655087 3.721239
    """
    low = for_each_draw(min, n)
    return located(stream_of(context).uniforms, n, low, for_each_draw(max, n) - low)


@builtin("rnorm", quick=quick_draws.rnorm)
def rnorm(context: Context, n: Count, mean: Parameter = 0, sd: Parameter = 1) -> Floats:
    """Draw n numbers from a normal distribution.

    > set.seed(1); rnorm(2)
    [1] -0.6264538  0.1836433
    """
    return located(stream_of(context).normals, n, mean, sd)


@builtin("rlnorm", quick=quick_draws.rlnorm)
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

    return located(standard, n, location, scale)


@builtin("rcauchy")
def rcauchy(context: Context, n: Count, location: Parameter = 0, scale: Parameter = 1) -> Floats:
    """Draw n numbers from a Cauchy distribution.

    > set.seed(1); rcauchy(2)
    [1] 1.102520 2.353831
    """
    uniforms = stream_of(context).uniforms
    return located(lambda count: np.tan(np.pi * uniforms(count)), n, location, scale)


@builtin("rweibull", quick=quick_draws.rweibull)
def rweibull(context: Context, n: Count, shape: Doubles, scale: Parameter = 1) -> Floats:
    """Draw n numbers from a Weibull distribution.

    > set.seed(1); rweibull(2, shape = 3)
    [1] 1.0986506 0.9961614
    """
    shape, scale = spread(n, shape, scale)
    valid = (shape > 0) & is_size(shape) & is_size(scale)
    return drawn(context, n, variates.weibulls, valid, shape, scale)


@builtin("rexp", quick=quick_draws.rexp)
def rexp(context: Context, n: Count, rate: Parameter = 1) -> Floats:
    """Draw n waiting times, with mean 1 / rate.

    > set.seed(1); rexp(2)
    [1] 0.7551818 1.1816428
    """
    return located(partial(variates.exponentials, stream_of(context)), n, 0, np.divide(1, rate))


@builtin("rgamma", quick=quick_draws.rgamma)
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
    shapes, scales = spread(n, shape, as_floats(gamma_scale(rate, scale)))
    return drawn(context, n, variates.gammas, is_size(shapes) & (scales >= 0), shapes, scales)


@builtin("rchisq", quick=quick_draws.rchisq)
def rchisq(context: Context, n: Count, df: Doubles, ncp: Parameter = 0) -> Floats:
    """Draw n numbers from a chi-squared distribution.

    > set.seed(1); rchisq(2, df = 3)
    [1] 0.9433146 5.5437816
    """
    df, ncp = spread(n, df, ncp)
    return drawn(context, n, variates.chi_squares, is_size(df) & is_size(ncp), df, ncp)


@builtin("rt", quick=quick_draws.rt)
def rt(context: Context, n: Count, df: Doubles, ncp: Doubles | None = None) -> Floats:
    """Draw n numbers from Student's t distribution.

    > set.seed(1); rt(2, df = 5)
    [1] -0.6576941 -0.5973472
    """
    (df,) = spread(n, df)
    if ncp is None:
        return drawn(context, n, variates.students, df > 0, df)
    return rnorm(context, n, ncp) / np.sqrt(rchisq(context, n, df) / df)


@builtin("rf")
def rf(
    context: Context, n: Count, df1: Doubles, df2: Doubles, ncp: Doubles | None = None
) -> Floats:
    """Draw n numbers from an F distribution.

    > set.seed(1); rf(2, 3, 20)
    [1] 0.2239459 1.6493856
    """
    df1, df2 = spread(n, df1, df2)
    if ncp is None:
        return drawn(context, n, variates.fishers, (df1 > 0) & (df2 > 0), df1, df2)
    return rchisq(context, n, df1, ncp) / df1 / (rchisq(context, n, df2) / df2)


@builtin("rbeta", quick=quick_draws.rbeta)
def rbeta(context: Context, n: Count, shape1: Doubles, shape2: Doubles) -> Floats:
    """Draw n numbers from a beta distribution.

    > set.seed(1); rbeta(2, 2, 5)
    [1] 0.1754713 0.3242588
    """
    a, b = spread(n, shape1, shape2)
    return drawn(context, n, variates.betas, (a > 0) & (b > 0) & is_size(a + b), a, b)


@builtin("rbinom", quick=quick_draws.rbinom)
def rbinom(context: Context, n: Count, size: Doubles, prob: Doubles) -> Vector:
    """Draw n counts of the successes in `size` trials.

    > set.seed(1); rbinom(5, 10, 0.3)
    [1] 2 2 3 5 2
    """
    size, prob = spread(n, size, prob)
    if n and (size >= LARGEST_INTEGER).any():
        raise RxError(f"'size' must be below {LARGEST_INTEGER}")
    valid = (size >= 0) & (size == np.round(size)) & (prob >= 0) & (prob <= 1)
    return as_counts(drawn(context, n, variates.binomials, valid, size, prob))


@builtin("rpois", quick=quick_draws.rpois)
def rpois(context: Context, n: Count, lambda_: Doubles) -> Vector:
    """Draw n Poisson counts with mean lambda.

    > set.seed(1); rpois(5, 3)
    [1] 2 2 3 5 2
    """
    (means,) = spread(n, lambda_)
    return as_counts(drawn(context, n, variates.poissons, is_size(means), means))


@builtin("rgeom", quick=quick_draws.rgeom)
def rgeom(context: Context, n: Count, prob: Doubles) -> Vector:
    """Draw n counts of the failures before a first success.

    > set.seed(1); rgeom(5, 0.2)
    [1]  2  2 12  0  5
    """
    (prob,) = spread(n, prob)
    return as_counts(drawn(context, n, variates.geometrics, (prob > 0) & (prob <= 1), prob))


@builtin("rhyper")
def rhyper(context: Context, nn: Count, m: Doubles, n: Doubles, k: Doubles) -> Vector:
    """Draw nn counts of the white balls among k taken from an urn of m white and n black.

    > set.seed(1); rhyper(5, 10, 7, 8)
    [1] 5 5 5 3 6
    """
    m, n, k = map(np.round, spread(nn, m, n, k))
    valid = is_size(m) & is_size(n) & is_size(k) & (k <= m + n)
    return as_counts(drawn(context, nn, variates.hypergeometrics, valid, m, n, k))


@builtin("rnbinom", quick=quick_draws.rnbinom)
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
    size, given = spread(n, size, prob_or_mu(prob, mu))
    scale = (1 - given) / given if mu is None else given / size
    valid = (size > 0) & is_size(size) & is_size(scale)
    draws = drawn(context, n, variates.negative_binomials, valid, size, scale)
    return as_counts(draws) if mu is None else doubles(draws)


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
