"""Distributions of counts."""

from formula_repl.library.stats.distributions import quick_laws
from formula_repl.library.stats.distributions.kernel import (
    density,
    probability,
    quantile,
    success_chance,
)
from formula_repl.numerics.distributions import laws
from formula_repl.runtime.builtins.converters import Numbers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.values.core import Vector


@builtin("dbinom", quick=quick_laws.BINOMIAL.density)
def dbinom(x: Numbers, size: Numbers, prob: Numbers, log: bool = False) -> Vector:
    """The chance of exactly x successes in `size` trials.

    > dbinom(2, size = 10, prob = 0.3)
    [1] 0.2334744
    """
    return density(laws.BINOMIAL, x, size, prob, log=log)


@builtin("pbinom", quick=quick_laws.BINOMIAL.probability)
def pbinom(
    q: Numbers, size: Numbers, prob: Numbers, lower_tail: bool = True, log_p: bool = False
) -> Vector:
    """The chance of at most q successes in `size` trials.

    > pbinom(2, size = 10, prob = 0.3)
    [1] 0.3827828
    """
    return probability(laws.BINOMIAL, q, size, prob, lower=lower_tail, log=log_p)


@builtin("qbinom", quick=quick_laws.BINOMIAL.quantile)
def qbinom(
    p: Numbers, size: Numbers, prob: Numbers, lower_tail: bool = True, log_p: bool = False
) -> Vector:
    """A quantile of the number of successes in `size` trials.

    > qbinom(0.975, size = 10, prob = 0.3)
    [1] 6
    """
    return quantile(laws.BINOMIAL, p, size, prob, lower=lower_tail, log=log_p)


@builtin("dpois", quick=quick_laws.POISSON.density)
def dpois(x: Numbers, lambda_: Numbers, log: bool = False) -> Vector:
    """The chance of exactly x Poisson events, `lambda` on average.

    > dpois(2, lambda = 3)
    [1] 0.2240418
    """
    return density(laws.POISSON, x, lambda_, log=log)


@builtin("ppois", quick=quick_laws.POISSON.probability)
def ppois(q: Numbers, lambda_: Numbers, lower_tail: bool = True, log_p: bool = False) -> Vector:
    """The chance of at most q Poisson events, `lambda` on average.

    > ppois(2, lambda = 3)
    [1] 0.4231901
    """
    return probability(laws.POISSON, q, lambda_, lower=lower_tail, log=log_p)


@builtin("qpois", quick=quick_laws.POISSON.quantile)
def qpois(p: Numbers, lambda_: Numbers, lower_tail: bool = True, log_p: bool = False) -> Vector:
    """A quantile of the number of Poisson events, `lambda` on average.

    > qpois(0.975, lambda = 3)
    [1] 7
    """
    return quantile(laws.POISSON, p, lambda_, lower=lower_tail, log=log_p)


@builtin("dgeom", quick=quick_laws.GEOMETRIC.density)
def dgeom(x: Numbers, prob: Numbers, log: bool = False) -> Vector:
    """The chance of exactly x failures before the first success.

    > dgeom(2, prob = 0.2)
    [1] 0.128
    """
    return density(laws.GEOMETRIC, x, prob, log=log)


@builtin("pgeom", quick=quick_laws.GEOMETRIC.probability)
def pgeom(q: Numbers, prob: Numbers, lower_tail: bool = True, log_p: bool = False) -> Vector:
    """The chance of at most q failures before the first success.

    > pgeom(2, prob = 0.2)
    [1] 0.488
    """
    return probability(laws.GEOMETRIC, q, prob, lower=lower_tail, log=log_p)


@builtin("qgeom", quick=quick_laws.GEOMETRIC.quantile)
def qgeom(p: Numbers, prob: Numbers, lower_tail: bool = True, log_p: bool = False) -> Vector:
    """A quantile of the number of failures before the first success.

    > qgeom(0.975, prob = 0.2)
    [1] 16
    """
    return quantile(laws.GEOMETRIC, p, prob, lower=lower_tail, log=log_p)


@builtin("dnbinom", quick=quick_laws.NEGATIVE_BINOMIAL.density)
def dnbinom(
    x: Numbers,
    size: Numbers,
    prob: Numbers | None = None,
    mu: Numbers | None = None,
    log: bool = False,
) -> Vector:
    """The chance of exactly x failures before success number `size`.

    > dnbinom(2, size = 3, mu = 4)
    [1] 0.1542215
    """
    return density(laws.NEGATIVE_BINOMIAL, x, size, success_chance(size, prob, mu), log=log)


@builtin("pnbinom", quick=quick_laws.NEGATIVE_BINOMIAL.probability)
def pnbinom(
    q: Numbers,
    size: Numbers,
    prob: Numbers | None = None,
    mu: Numbers | None = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Vector:
    """The chance of at most q failures before success number `size`.

    > pnbinom(2, size = 3, mu = 4)
    [1] 0.3678824
    """
    return probability(
        laws.NEGATIVE_BINOMIAL, q, size, success_chance(size, prob, mu), lower=lower_tail, log=log_p
    )


@builtin("qnbinom", quick=quick_laws.NEGATIVE_BINOMIAL.quantile)
def qnbinom(
    p: Numbers,
    size: Numbers,
    prob: Numbers | None = None,
    mu: Numbers | None = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Vector:
    """A quantile of the number of failures before success number `size`.

    > qnbinom(0.975, size = 3, mu = 4)
    [1] 11
    """
    return quantile(
        laws.NEGATIVE_BINOMIAL, p, size, success_chance(size, prob, mu), lower=lower_tail, log=log_p
    )


@builtin("dhyper")
def dhyper(x: Numbers, m: Numbers, n: Numbers, k: Numbers, log: bool = False) -> Vector:
    """The chance of exactly x white balls among k drawn from m white and n black.

    > dhyper(4, m = 10, n = 7, k = 8)
    [1] 0.3023447
    """
    return density(laws.HYPERGEOMETRIC, x, m, n, k, log=log)


@builtin("phyper")
def phyper(
    q: Numbers, m: Numbers, n: Numbers, k: Numbers, lower_tail: bool = True, log_p: bool = False
) -> Vector:
    """The chance of at most q white balls among k drawn from m white and n black.

    > phyper(4, m = 10, n = 7, k = 8)
    [1] 0.4193747
    """
    return probability(laws.HYPERGEOMETRIC, q, m, n, k, lower=lower_tail, log=log_p)


@builtin("qhyper")
def qhyper(
    p: Numbers, m: Numbers, n: Numbers, k: Numbers, lower_tail: bool = True, log_p: bool = False
) -> Vector:
    """A quantile of the number of white balls among k drawn from m white and n black.

    > qhyper(0.975, m = 10, n = 7, k = 8)
    [1] 7
    """
    return quantile(laws.HYPERGEOMETRIC, p, m, n, k, lower=lower_tail, log=log_p)
