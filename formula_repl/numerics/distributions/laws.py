"""The standard distributions. Parameters come in the order that R gives them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from formula_repl.numerics import special
from formula_repl.numerics.arrays import EPSILON, Floats, Mask
from formula_repl.numerics.distributions import densities, hypergeometric
from formula_repl.numerics.distributions.cases import (
    Bound,
    Formula,
    by_case,
    either,
    is_between,
    is_whole,
    single,
)
from formula_repl.numerics.distributions.law import Law, is_fractional
from formula_repl.numerics.distributions.normal_quantile import normal_quantile

_ROOT_TWO_PI = np.sqrt(2 * np.pi)
_LOG_ROOT_TWO_PI = np.log(_ROOT_TWO_PI)
# Degrees of freedom so many that they differ from infinity by less than a double can show.
_ENDLESS = 1e20


def _whole_line(*_: Floats) -> tuple[Bound, Bound]:
    return -np.inf, np.inf


def _half_line(*_: Floats) -> tuple[Bound, Bound]:
    return 0.0, np.inf


def _positive(first: Floats, *others: Floats) -> Mask:
    return (first > 0) & _positive(*others) if others else first > 0


def _all_positive(first: Floats, second: Floats | None = None) -> bool:
    return is_between(first, 0.0, np.inf) and (second is None or is_between(second, 0.0, np.inf))


def _has_spread(_at: Floats, scale: Floats) -> bool:
    return is_between(scale, 0.0, np.inf)


def _is_count(n: Floats) -> Mask:
    return (n >= 0) & (n < np.inf) & ~is_fractional(n)


def _symmetric(log_density: Formula, below: Formula, inverse: Formula) -> Law:
    """The family of a location and a scale, from its standard member."""
    return Law(
        valid=lambda at, scale: scale >= 0,
        is_regular=_has_spread,
        support=_whole_line,
        certain=lambda at, scale: np.where(scale == 0, at, np.nan),
        log_density=lambda x, at, scale: log_density((x - at) / scale) - np.log(scale),
        below=lambda x, at, scale: below((x - at) / scale),
        above=lambda x, at, scale: below((at - x) / scale),
        inverses=(
            lambda p, at, scale: at + scale * inverse(p),
            lambda p, at, scale: at - scale * inverse(p),
        ),
    )


def _with_parameters(law: Law, convert: Callable[..., tuple[Bound, ...]]) -> Law:
    """The same law, under parameters from which `convert` finds its own."""

    def converted(formula: Formula) -> Formula:
        return lambda x, *given: formula(x, *convert(*given))

    certain = law.certain
    return Law(
        valid=lambda *given: law.valid(*convert(*given)),
        is_regular=lambda *given: law.is_regular(*convert(*given)),
        support=lambda *given: law.support(*convert(*given)),
        certain=certain and (lambda *given: certain(*convert(*given))),
        log_density=converted(law.log_density),
        below=converted(law.below),
        above=converted(law.above),
        inverses=law.inverses and (converted(law.inverses[0]), converted(law.inverses[1])),
    )


def _when_used(name: str) -> Formula:
    """A special function, which is not imported for a script that has no need of it."""
    return lambda x: getattr(special, name)(x)


def _cauchy_inverse(p: Floats) -> Floats:
    return either(p == 0.5, 0, np.sign(p - 0.5) / np.tan(np.pi * np.minimum(p, 1 - p)))


NORMAL = replace(
    _symmetric(lambda z: -0.5 * z * z - _LOG_ROOT_TWO_PI, _when_used("ndtr"), normal_quantile),
    exact_density=lambda x, mean, sd: np.exp(-0.5 * (z := (x - mean) / sd) * z) / _ROOT_TWO_PI / sd,
)
LOGISTIC = _symmetric(
    lambda z: -np.abs(z) - 2 * np.log1p(np.exp(-np.abs(z))),
    _when_used("expit"),
    _when_used("logit"),
)
CAUCHY = _symmetric(
    lambda z: -np.log(np.pi * (1 + z * z)), lambda z: np.arctan2(1, -z) / np.pi, _cauchy_inverse
)
LOG_NORMAL = Law(
    valid=NORMAL.valid,
    is_regular=_has_spread,
    support=_half_line,
    certain=lambda mean, sd: np.where(sd == 0, np.exp(mean), np.nan),
    log_density=lambda x, mean, sd: either(
        x > 0, NORMAL.log_density(np.log(x), mean, sd) - np.log(x), -np.inf
    ),
    below=lambda x, mean, sd: NORMAL.below(np.log(x), mean, sd),
    above=lambda x, mean, sd: NORMAL.above(np.log(x), mean, sd),
    inverses=(
        lambda p, mean, sd: np.exp(mean + sd * normal_quantile(p)),
        lambda p, mean, sd: np.exp(mean - sd * normal_quantile(p)),
    ),
)
UNIFORM = Law(
    valid=lambda a, b: a <= b,
    is_regular=lambda a, b: is_between(b - a, 0.0, np.inf),
    support=lambda a, b: (a, b),
    log_density=lambda x, a, b: 0.0 * x - np.log(b - a),
    exact_density=lambda x, a, b: 0.0 * x + 1 / (b - a),
    below=lambda x, a, b: (x - a) / (b - a),
    above=lambda x, a, b: (b - x) / (b - a),
    inverses=(lambda p, a, b: a + p * (b - a), lambda p, a, b: b - p * (b - a)),
)
EXPONENTIAL = Law(
    valid=lambda rate: rate >= 0,
    is_regular=_all_positive,
    support=_half_line,
    log_density=lambda x, rate: np.log(rate) - rate * x,
    exact_density=lambda x, rate: rate * np.exp(-rate * x),
    below=lambda x, rate: -np.expm1(-rate * x),
    above=lambda x, rate: np.exp(-rate * x),
    inverses=(lambda p, rate: -np.log1p(-p) / rate, lambda p, rate: -np.log(p) / rate),
)
WEIBULL = Law(
    valid=_positive,
    is_regular=_all_positive,
    support=_half_line,
    log_density=lambda x, k, s: np.log(k / s) + special.xlogy(k - 1, x / s) - np.power(x / s, k),
    below=lambda x, k, s: -np.expm1(-np.power(x / s, k)),
    above=lambda x, k, s: np.exp(-np.power(x / s, k)),
    inverses=(
        lambda p, k, s: s * np.power(-np.log1p(-p), 1 / k),
        lambda p, k, s: s * np.power(-np.log(p), 1 / k),
    ),
)
GAMMA = Law(
    valid=lambda shape, scale: (shape >= 0) & (scale > 0),
    is_regular=_all_positive,
    support=_half_line,
    certain=lambda shape, scale: np.where(shape == 0, 0, np.nan),
    log_density=densities.gamma,
    below=lambda x, shape, scale: special.gammainc(shape, x / scale),
    above=lambda x, shape, scale: special.gammaincc(shape, x / scale),
    inverses=(
        lambda p, shape, scale: scale * special.gammaincinv(shape, p),
        lambda p, shape, scale: scale * special.gammainccinv(shape, p),
    ),
)
CHI_SQUARED = _with_parameters(GAMMA, lambda df: (df / 2, single(2)))


def _beta_above(a: Floats, b: Floats, x: Floats) -> Floats:
    """`betainc` is much quicker than `betaincc`, and serves if rounding 1 - x is harmless."""
    return by_case(
        (x >= 0.01) & (a <= 100) & (b <= 100),
        lambda a, b, x: np.asarray(special.betainc(b, a, 1 - x)),
        special.betaincc,
        *(a, b, x),
    )


BETA = Law(
    valid=lambda a, b: (a >= 0) & (b >= 0) & (a + b > 0),
    is_regular=_all_positive,
    support=lambda a, b: (0.0, 1.0),
    certain=lambda a, b: np.where(a * b == 0, a / (a + b), np.nan),
    log_density=densities.beta,
    below=lambda x, a, b: np.asarray(special.betainc(a, b, x)),
    above=lambda x, a, b: _beta_above(a, b, x),
    inverses=(
        lambda p, a, b: np.asarray(special.betaincinv(a, b, p)),
        lambda p, a, b: np.asarray(special.betainccinv(a, b, p)),
    ),
)


def _student_inverse(p: Floats, df: Floats) -> Floats:
    """With a step of Newton's method, since older SciPy gives only about ten digits."""
    tail = np.minimum(p, 1 - p)
    t = special.stdtrit(df, tail)
    # So short a step needs only a rough slope.
    peak = special.poch(df / 2, 0.5) / np.sqrt(np.pi * df)
    step = (special.stdtr(df, t) - tail) / (peak * np.exp((df + 1) / -2 * np.log1p(t * t / df)))
    return np.sign(p - 0.5) * np.abs(either(np.isfinite(step), t - step, t))


STUDENT = Law(
    valid=_positive,
    is_regular=_all_positive,
    support=_whole_line,
    log_density=densities.student,
    below=lambda x, df: np.asarray(special.stdtr(df, x)),
    above=lambda x, df: special.stdtr(df, -x),
    inverses=(_student_inverse, lambda p, df: 0 - _student_inverse(p, df)),
)


def _fisher_below(x: Floats, m: Floats, n: Floats) -> Floats:
    """From whichever of a beta variable and its complement is the smaller, and so is exact."""
    share, rest = 1 / (1 + n / (m * x)), 1 / (1 + m * x / n)
    return by_case(
        share < rest,
        lambda a, b, share, _: np.asarray(special.betainc(a, b, share)),
        lambda a, b, _, rest: _beta_above(b, a, rest),
        *(m / 2, n / 2, share, rest),
    )


def _fisher_inverse(p: Floats, m: Floats, n: Floats) -> Floats:
    share, rest = special.betaincinv(m / 2, n / 2, p), special.betainccinv(n / 2, m / 2, p)
    finite = n / m * share / rest
    limits = 2 * special.gammaincinv(m / 2, p) / m, n / 2 / special.gammainccinv(n / 2, p)
    return np.select([n == _ENDLESS, m == _ENDLESS], limits, finite)


FISHER = _with_parameters(
    Law(
        valid=_positive,
        is_regular=_all_positive,
        support=_half_line,
        log_density=lambda x, m, n: np.where(
            (m > n) & (x > 0),
            densities.fisher(1 / x, n, m) - 2 * np.log(x),
            densities.fisher(x, m, n),
        ),
        below=_fisher_below,
        above=lambda x, m, n: _fisher_below(1 / x, n, m),
        inverses=(_fisher_inverse, lambda p, m, n: 1 / _fisher_inverse(p, n, m)),
    ),
    lambda m, n: (
        either(m > _ENDLESS, single(_ENDLESS), m),
        either(n > _ENDLESS, single(_ENDLESS), n),
    ),
)
BINOMIAL = Law(
    valid=lambda n, p: _is_count(n) & (p >= 0) & (p <= 1),
    is_regular=lambda n, p: _all_positive(n) and is_whole(n) and is_between(p, 0.0, 1.0),
    support=lambda n, p: (0.0, n),
    certain=lambda n, p: np.where((p == 0) | (p == 1), n * p, np.nan),
    log_density=densities.binomial,
    below=lambda x, n, p: _beta_above(x + 1, n - x, p),
    above=lambda x, n, p: special.betainc(x + 1, n - x, p),
)
POISSON = Law(
    valid=lambda mean: mean >= 0,
    is_regular=_all_positive,
    support=_half_line,
    certain=lambda mean: np.where(mean == 0, 0, np.nan),
    log_density=densities.poisson,
    below=lambda x, mean: special.gammaincc(x + 1, mean),
    above=lambda x, mean: special.gammainc(x + 1, mean),
)
NEGATIVE_BINOMIAL = Law(
    valid=lambda size, p: (size >= 0) & (p > 0) & (p <= 1),
    is_regular=lambda size, p: _all_positive(size) and is_between(p, 0.0, 1.0),
    support=_half_line,
    certain=lambda size, p: np.where((size == 0) | (p == 1), 0, np.nan),
    log_density=densities.negative_binomial,
    below=lambda x, size, p: special.betainc(size, x + 1, p),
    above=lambda x, size, p: _beta_above(size, x + 1, p),
)
GEOMETRIC = _with_parameters(NEGATIVE_BINOMIAL, lambda p: (single(1), p))


def _from_scipy(name: str, method: str) -> Formula:
    """For what `scipy.special` lacks. `scipy.stats` takes a second to import."""

    def formula(x: Floats, *parameters: Floats) -> Floats:
        from scipy import stats

        return np.asarray(getattr(getattr(stats, name), method)(x, *parameters))

    return formula


HYPERGEOMETRIC = Law(
    valid=lambda m, n, k: _is_count(m) & _is_count(n) & _is_count(k) & (k <= m + n),
    support=lambda m, n, k: (np.maximum(0, k - n), np.minimum(k, m)),
    log_density=densities.hypergeometric,
    below=hypergeometric.below,
    above=hypergeometric.above,
    slack=1000 * EPSILON,
)


def _noncentral(name: str, central: Law, least: float) -> Law:
    """The non-centrality comes last, and may be no less than `least`."""
    assert central.inverses is not None

    def shifted(method: str, plain: Formula) -> Formula:
        # SciPy's upper tail of F is wrong at a non-centrality of exactly zero.
        formula = _from_scipy(name, method)
        return lambda *given: np.where(given[-1] == 0, plain(*given[:-1]), formula(*given))

    density = shifted("pdf", central.density)
    return Law(
        valid=lambda *parameters: central.valid(*parameters[:-1]) & (parameters[-1] >= least),
        support=lambda *parameters: central.support(*parameters[:-1]),
        log_density=lambda *arguments: np.log(density(*arguments)),
        below=shifted("cdf", central.below),
        above=shifted("sf", central.above),
        inverses=(shifted("ppf", central.inverses[0]), shifted("isf", central.inverses[1])),
    )


NONCENTRAL_STUDENT = _noncentral("nct", STUDENT, -np.inf)
NONCENTRAL_CHI_SQUARED = _noncentral("ncx2", CHI_SQUARED, 0)
NONCENTRAL_FISHER = _noncentral("ncf", FISHER, 0)
