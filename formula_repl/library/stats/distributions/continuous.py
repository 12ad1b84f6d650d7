"""Other continuous distributions."""

from formula_repl.library.stats.distributions import quick_laws
from formula_repl.library.stats.distributions.kernel import (
    Parameter,
    density,
    gamma_scale,
    probability,
    quantile,
)
from formula_repl.numerics.distributions import laws
from formula_repl.runtime.builtins.converters import Numbers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.values.core import Vector


@builtin("dunif", quick=quick_laws.UNIFORM.density)
def dunif(x: Numbers, min: Parameter = 0, max: Parameter = 1, log: bool = False) -> Vector:
    """The density of a uniform distribution.

    > dunif(1, 0, 4)
    [1] 0.25
    """
    return density(laws.UNIFORM, x, min, max, log=log)


@builtin("punif", quick=quick_laws.UNIFORM.probability)
def punif(
    q: Numbers, min: Parameter = 0, max: Parameter = 1, lower_tail: bool = True, log_p: bool = False
) -> Vector:
    """The area of a uniform distribution below q, or above it with lower.tail = FALSE.

    > punif(1, 0, 4)
    [1] 0.25
    """
    return probability(laws.UNIFORM, q, min, max, lower=lower_tail, log=log_p)


@builtin("qunif", quick=quick_laws.UNIFORM.quantile)
def qunif(
    p: Numbers, min: Parameter = 0, max: Parameter = 1, lower_tail: bool = True, log_p: bool = False
) -> Vector:
    """The value below which a share p of a uniform distribution lies.

    > qunif(0.975, 0, 4)
    [1] 3.9
    """
    return quantile(laws.UNIFORM, p, min, max, lower=lower_tail, log=log_p)


@builtin("dexp", quick=quick_laws.EXPONENTIAL.density)
def dexp(x: Numbers, rate: Parameter = 1, log: bool = False) -> Vector:
    """The density of an exponential distribution.

    > dexp(1, rate = 2)
    [1] 0.2706706
    """
    return density(laws.EXPONENTIAL, x, rate, log=log)


@builtin("pexp", quick=quick_laws.EXPONENTIAL.probability)
def pexp(q: Numbers, rate: Parameter = 1, lower_tail: bool = True, log_p: bool = False) -> Vector:
    """The area of an exponential distribution below q, or above it with lower.tail = FALSE.

    > pexp(1, rate = 2)
    [1] 0.8646647
    """
    return probability(laws.EXPONENTIAL, q, rate, lower=lower_tail, log=log_p)


@builtin("qexp", quick=quick_laws.EXPONENTIAL.quantile)
def qexp(p: Numbers, rate: Parameter = 1, lower_tail: bool = True, log_p: bool = False) -> Vector:
    """The value below which a share p of an exponential distribution lies.

    > qexp(0.975, rate = 2)
    [1] 1.84444
    """
    return quantile(laws.EXPONENTIAL, p, rate, lower=lower_tail, log=log_p)


@builtin("dgamma", quick=quick_laws.GAMMA.density)
def dgamma(
    x: Numbers,
    shape: Numbers,
    rate: Numbers | None = None,
    scale: Numbers | None = None,
    log: bool = False,
) -> Vector:
    """The density of a gamma distribution.

    > dgamma(1, shape = 2, rate = 3)
    [1] 0.4480836
    """
    return density(laws.GAMMA, x, shape, gamma_scale(rate, scale), log=log)


@builtin("pgamma", quick=quick_laws.GAMMA.probability)
def pgamma(
    q: Numbers,
    shape: Numbers,
    rate: Numbers | None = None,
    scale: Numbers | None = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Vector:
    """The area of a gamma distribution below q, or above it with lower.tail = FALSE.

    > pgamma(1, shape = 2, rate = 3)
    [1] 0.8008517
    """
    return probability(laws.GAMMA, q, shape, gamma_scale(rate, scale), lower=lower_tail, log=log_p)


@builtin("qgamma", quick=quick_laws.GAMMA.quantile)
def qgamma(
    p: Numbers,
    shape: Numbers,
    rate: Numbers | None = None,
    scale: Numbers | None = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Vector:
    """The value below which a share p of a gamma distribution lies.

    > qgamma(0.975, shape = 2, rate = 3)
    [1] 1.857214
    """
    return quantile(laws.GAMMA, p, shape, gamma_scale(rate, scale), lower=lower_tail, log=log_p)


@builtin("dbeta", quick=quick_laws.BETA.density)
def dbeta(x: Numbers, shape1: Numbers, shape2: Numbers, *, log: bool = False) -> Vector:
    """The density of a beta distribution.

    > dbeta(0.3, 2, 5)
    [1] 2.1609
    """
    return density(laws.BETA, x, shape1, shape2, log=log)


@builtin("pbeta", quick=quick_laws.BETA.probability)
def pbeta(
    q: Numbers, shape1: Numbers, shape2: Numbers, *, lower_tail: bool = True, log_p: bool = False
) -> Vector:
    """The area of a beta distribution below q, or above it with lower.tail = FALSE.

    > pbeta(0.3, 2, 5)
    [1] 0.579825
    """
    return probability(laws.BETA, q, shape1, shape2, lower=lower_tail, log=log_p)


@builtin("qbeta", quick=quick_laws.BETA.quantile)
def qbeta(
    p: Numbers, shape1: Numbers, shape2: Numbers, *, lower_tail: bool = True, log_p: bool = False
) -> Vector:
    """The value below which a share p of a beta distribution lies.

    > qbeta(0.975, 2, 5)
    [1] 0.6412346
    """
    return quantile(laws.BETA, p, shape1, shape2, lower=lower_tail, log=log_p)


@builtin("dlogis", quick=quick_laws.LOGISTIC.density)
def dlogis(x: Numbers, location: Parameter = 0, scale: Parameter = 1, log: bool = False) -> Vector:
    """The density of a logistic distribution.

    > dlogis(1)
    [1] 0.1966119
    """
    return density(laws.LOGISTIC, x, location, scale, log=log)


@builtin("plogis", quick=quick_laws.LOGISTIC.probability)
def plogis(
    q: Numbers,
    location: Parameter = 0,
    scale: Parameter = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Vector:
    """The area of a logistic distribution below q, or above it with lower.tail = FALSE.

    > plogis(1)
    [1] 0.7310586
    """
    return probability(laws.LOGISTIC, q, location, scale, lower=lower_tail, log=log_p)


@builtin("qlogis", quick=quick_laws.LOGISTIC.quantile)
def qlogis(
    p: Numbers,
    location: Parameter = 0,
    scale: Parameter = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Vector:
    """The value below which a share p of a logistic distribution lies.

    > qlogis(0.975)
    [1] 3.663562
    """
    return quantile(laws.LOGISTIC, p, location, scale, lower=lower_tail, log=log_p)


@builtin("dlnorm", quick=quick_laws.LOG_NORMAL.density)
def dlnorm(x: Numbers, meanlog: Parameter = 0, sdlog: Parameter = 1, log: bool = False) -> Vector:
    """The density of a log-normal distribution.

    > dlnorm(2)
    [1] 0.156874
    """
    return density(laws.LOG_NORMAL, x, meanlog, sdlog, log=log)


@builtin("plnorm", quick=quick_laws.LOG_NORMAL.probability)
def plnorm(
    q: Numbers,
    meanlog: Parameter = 0,
    sdlog: Parameter = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Vector:
    """The area of a log-normal distribution below q, or above it with lower.tail = FALSE.

    > plnorm(2)
    [1] 0.7558914
    """
    return probability(laws.LOG_NORMAL, q, meanlog, sdlog, lower=lower_tail, log=log_p)


@builtin("qlnorm", quick=quick_laws.LOG_NORMAL.quantile)
def qlnorm(
    p: Numbers,
    meanlog: Parameter = 0,
    sdlog: Parameter = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Vector:
    """The value below which a share p of a log-normal distribution lies.

    > qlnorm(0.975)
    [1] 7.099071
    """
    return quantile(laws.LOG_NORMAL, p, meanlog, sdlog, lower=lower_tail, log=log_p)


@builtin("dweibull", quick=quick_laws.WEIBULL.density)
def dweibull(x: Numbers, shape: Numbers, scale: Parameter = 1, log: bool = False) -> Vector:
    """The density of a Weibull distribution.

    > dweibull(1, shape = 2)
    [1] 0.7357589
    """
    return density(laws.WEIBULL, x, shape, scale, log=log)


@builtin("pweibull", quick=quick_laws.WEIBULL.probability)
def pweibull(
    q: Numbers, shape: Numbers, scale: Parameter = 1, lower_tail: bool = True, log_p: bool = False
) -> Vector:
    """The area of a Weibull distribution below q, or above it with lower.tail = FALSE.

    > pweibull(1, shape = 2)
    [1] 0.6321206
    """
    return probability(laws.WEIBULL, q, shape, scale, lower=lower_tail, log=log_p)


@builtin("qweibull", quick=quick_laws.WEIBULL.quantile)
def qweibull(
    p: Numbers, shape: Numbers, scale: Parameter = 1, lower_tail: bool = True, log_p: bool = False
) -> Vector:
    """The value below which a share p of a Weibull distribution lies.

    > qweibull(0.975, shape = 2)
    [1] 1.920646
    """
    return quantile(laws.WEIBULL, p, shape, scale, lower=lower_tail, log=log_p)


@builtin("dcauchy", quick=quick_laws.CAUCHY.density)
def dcauchy(x: Numbers, location: Parameter = 0, scale: Parameter = 1, log: bool = False) -> Vector:
    """The density of a Cauchy distribution.

    > dcauchy(1)
    [1] 0.1591549
    """
    return density(laws.CAUCHY, x, location, scale, log=log)


@builtin("pcauchy", quick=quick_laws.CAUCHY.probability)
def pcauchy(
    q: Numbers,
    location: Parameter = 0,
    scale: Parameter = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Vector:
    """The area of a Cauchy distribution below q, or above it with lower.tail = FALSE.

    > pcauchy(1)
    [1] 0.75
    """
    return probability(laws.CAUCHY, q, location, scale, lower=lower_tail, log=log_p)


@builtin("qcauchy", quick=quick_laws.CAUCHY.quantile)
def qcauchy(
    p: Numbers,
    location: Parameter = 0,
    scale: Parameter = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Vector:
    """The value below which a share p of a Cauchy distribution lies.

    > qcauchy(0.975)
    [1] 12.7062
    """
    return quantile(laws.CAUCHY, p, location, scale, lower=lower_tail, log=log_p)
