"""The distributions of test statistics: normal, t, chi-squared, F and studentized range."""

import numpy as np

from formula_repl.library.stats.distributions import quick_laws
from formula_repl.library.stats.distributions.kernel import (
    Parameter,
    density,
    elementwise,
    probability,
    quantile,
)
from formula_repl.numerics.distributions import laws, studentized_range
from formula_repl.runtime.builtins.converters import Numbers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.values.core import Floats, Vector


@builtin("dnorm", quick=quick_laws.normal_density)
def dnorm(x: Numbers, mean: Parameter = 0, sd: Parameter = 1, log: bool = False) -> Vector:
    """The density of a normal distribution.

    > dnorm(1.96)
    [1] 0.05844094
    """
    return density(laws.NORMAL, x, mean, sd, log=log)


@builtin("pnorm", quick=quick_laws.NORMAL.probability)
def pnorm(
    q: Numbers, mean: Parameter = 0, sd: Parameter = 1, lower_tail: bool = True, log_p: bool = False
) -> Vector:
    """The area of a normal distribution below q, or above it with lower.tail = FALSE.

    > pnorm(1.96)
    [1] 0.9750021
    """
    return probability(laws.NORMAL, q, mean, sd, lower=lower_tail, log=log_p)


@builtin("qnorm", quick=quick_laws.NORMAL.quantile)
def qnorm(
    p: Numbers, mean: Parameter = 0, sd: Parameter = 1, lower_tail: bool = True, log_p: bool = False
) -> Vector:
    """The value below which a share p of a normal distribution lies.

    > qnorm(0.975)
    [1] 1.959964
    """
    return quantile(laws.NORMAL, p, mean, sd, lower=lower_tail, log=log_p)


@builtin("dt", quick=quick_laws.STUDENT.density)
def dt(x: Numbers, df: Numbers, ncp: Numbers | None = None, log: bool = False) -> Vector:
    """The density of Student's t distribution.

    > dt(2, df = 10)
    [1] 0.06114577
    """
    if ncp is not None:
        return density(laws.NONCENTRAL_STUDENT, x, df, ncp, log=log)
    return density(laws.STUDENT, x, df, log=log)


@builtin("pt", quick=quick_laws.STUDENT.probability)
def pt(
    q: Numbers,
    df: Numbers,
    ncp: Numbers | None = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Vector:
    """The area of Student's t distribution below q, or above it with lower.tail = FALSE.

    > pt(2, df = 10)
    [1] 0.963306
    """
    if ncp is not None:
        return probability(laws.NONCENTRAL_STUDENT, q, df, ncp, lower=lower_tail, log=log_p)
    return probability(laws.STUDENT, q, df, lower=lower_tail, log=log_p)


@builtin("qt", quick=quick_laws.STUDENT.quantile)
def qt(
    p: Numbers,
    df: Numbers,
    ncp: Numbers | None = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Vector:
    """The value below which a share p of Student's t distribution lies.

    > qt(0.975, df = 10)
    [1] 2.228139
    """
    if ncp is not None:
        return quantile(laws.NONCENTRAL_STUDENT, p, df, ncp, lower=lower_tail, log=log_p)
    return quantile(laws.STUDENT, p, df, lower=lower_tail, log=log_p)


@builtin("dchisq", quick=quick_laws.CHI_SQUARED.density)
def dchisq(x: Numbers, df: Numbers, ncp: Numbers | None = None, log: bool = False) -> Vector:
    """The density of a chi-squared distribution.

    > dchisq(5, df = 3)
    [1] 0.07322491
    """
    if ncp is not None:
        return density(laws.NONCENTRAL_CHI_SQUARED, x, df, ncp, log=log)
    return density(laws.CHI_SQUARED, x, df, log=log)


@builtin("pchisq", quick=quick_laws.CHI_SQUARED.probability)
def pchisq(
    q: Numbers,
    df: Numbers,
    ncp: Numbers | None = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Vector:
    """The area of a chi-squared distribution below q, or above it with lower.tail = FALSE.

    > pchisq(5, df = 3)
    [1] 0.8282029
    """
    if ncp is not None:
        return probability(laws.NONCENTRAL_CHI_SQUARED, q, df, ncp, lower=lower_tail, log=log_p)
    return probability(laws.CHI_SQUARED, q, df, lower=lower_tail, log=log_p)


@builtin("qchisq", quick=quick_laws.CHI_SQUARED.quantile)
def qchisq(
    p: Numbers,
    df: Numbers,
    ncp: Numbers | None = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Vector:
    """The value below which a share p of a chi-squared distribution lies.

    > qchisq(0.975, df = 3)
    [1] 9.348404
    """
    if ncp is not None:
        return quantile(laws.NONCENTRAL_CHI_SQUARED, p, df, ncp, lower=lower_tail, log=log_p)
    return quantile(laws.CHI_SQUARED, p, df, lower=lower_tail, log=log_p)


@builtin("df", quick=quick_laws.FISHER.density)
def df(
    x: Numbers, df1: Numbers, df2: Numbers, ncp: Numbers | None = None, log: bool = False
) -> Vector:
    """The density of an F distribution.

    > df(3, df1 = 2, df2 = 20)
    [1] 0.05579858
    """
    if ncp is not None:
        return density(laws.NONCENTRAL_FISHER, x, df1, df2, ncp, log=log)
    return density(laws.FISHER, x, df1, df2, log=log)


@builtin("pf", quick=quick_laws.FISHER.probability)
def pf(
    q: Numbers,
    df1: Numbers,
    df2: Numbers,
    ncp: Numbers | None = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Vector:
    """The area of an F distribution below q, or above it with lower.tail = FALSE.

    > pf(3, df1 = 2, df2 = 20)
    [1] 0.9274618
    """
    if ncp is not None:
        return probability(laws.NONCENTRAL_FISHER, q, df1, df2, ncp, lower=lower_tail, log=log_p)
    return probability(laws.FISHER, q, df1, df2, lower=lower_tail, log=log_p)


@builtin("qf", quick=quick_laws.FISHER.quantile)
def qf(
    p: Numbers,
    df1: Numbers,
    df2: Numbers,
    ncp: Numbers | None = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Vector:
    """The value below which a share p of an F distribution lies.

    > qf(0.975, df1 = 2, df2 = 20)
    [1] 4.461255
    """
    if ncp is not None:
        return quantile(laws.NONCENTRAL_FISHER, p, df1, df2, ncp, lower=lower_tail, log=log_p)
    return quantile(laws.FISHER, p, df1, df2, lower=lower_tail, log=log_p)


@builtin("ptukey")
def ptukey(
    q: Numbers,
    nmeans: Numbers,
    df: Numbers,
    nranges: Parameter = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Vector:
    """The chance that the studentized range of some means is at most q.

    > ptukey(3.5, nmeans = 3, df = 27)
    [1] 0.9495093
    """

    def tail(*arguments: Floats) -> Floats:
        below: Floats = np.vectorize(studentized_range.probability)(*arguments)
        share = below if lower_tail else 1 - below
        return np.log(share) if log_p else share

    return elementwise(tail, q, nmeans, df, nranges)


@builtin("qtukey")
def qtukey(
    p: Numbers,
    nmeans: Numbers,
    df: Numbers,
    nranges: Parameter = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Vector:
    """A quantile of the studentized range.

    > round(qtukey(0.95, nmeans = 3, df = 27), 4)
    [1] 3.5064
    """

    def point(given: Floats, *parameters: Floats) -> Floats:
        share = np.exp(given) if log_p else given
        below = share if lower_tail else 1 - share
        return np.asarray(np.vectorize(studentized_range.quantile)(below, *parameters))

    return elementwise(point, p, nmeans, df, nranges)
