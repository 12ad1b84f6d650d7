"""Log densities that stay accurate for huge counts, by Loader's saddle-point method (2000).

A difference of log factorials loses digits as they grow. Here only Stirling's small
error and a deviance, which is computed without cancellation, are ever subtracted.
"""

import math

import numpy as np

from formula_repl.numerics import special
from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.distributions.cases import by_case, either, is_between
from formula_repl.numerics.distributions.normal_quantile import horner

_LOG_TWO_PI = math.log(math.tau)
# Up to this count the log factorials are too small to lose digits, and Stirling's series is poor.
_SMALL = 15.0
_ODD_RECIPROCALS = (*(1 / odd for odd in range(17, 1, -2)), 0.0)


def poisson(x: Floats, mean: Floats) -> Floats:
    """x need not be whole."""
    return by_case((x <= _SMALL) | (mean == np.inf), _small_poisson, _large_poisson, x, mean)


def _small_poisson(x: Floats, mean: Floats) -> Floats:
    return either(mean == np.inf, -mean, _times_log(x, mean) - mean - special.gammaln(x + 1.0))


def _large_poisson(x: Floats, mean: Floats) -> Floats:
    return -_stirling_series(x) - _deviance(x, mean) - 0.5 * np.log(math.tau * x)


def binomial(x: Floats, n: Floats, p: Floats) -> Floats:
    """Neither x nor n need be whole."""
    return by_case((x == 0.0) | (x == n), _all_or_none, _some, x, n, p)


def _all_or_none(x: Floats, n: Floats, p: Floats) -> Floats:
    return either(n == 0.0, 0.0 * (x + p), n * either(x == 0.0, np.log1p(-p), np.log(p)))


def _some(x: Floats, n: Floats, p: Floats) -> Floats:
    return by_case(n <= _SMALL, _small_binomial, _large_binomial, x, n, p)


def _small_binomial(x: Floats, n: Floats, p: Floats) -> Floats:
    rest = n - x
    ways = special.gamma(n + 1.0) / special.gamma(x + 1.0) / special.gamma(rest + 1.0)
    result: Floats = np.log(ways) + x * np.log(p) + rest * np.log1p(-p)
    return result


def _large_binomial(x: Floats, n: Floats, p: Floats) -> Floats:
    rest = n - x
    errors = _stirling_series(n) - _stirling_error(x) - _stirling_error(rest)
    deviance = _deviance(x, n * p) + _deviance(rest, n * (1.0 - p))
    return errors - deviance - 0.5 * np.log(math.tau * x * (rest / n))


def negative_binomial(x: Floats, size: Floats, p: Floats) -> Floats:
    return binomial(size, x + size, p) - either(x == 0.0, 0.0, np.log1p(x / size))


def hypergeometric(x: Floats, white: Floats, black: Floats, drawn: Floats) -> Floats:
    p = drawn / np.maximum(white + black, 1)
    return binomial(x, white, p) + binomial(drawn - x, black, p) - binomial(drawn, white + black, p)


def gamma(x: Floats, shape: Floats, scale: Floats) -> Floats:
    return by_case(shape <= _SMALL, _small_gamma, _large_gamma, x / scale, shape) - np.log(scale)


def _small_gamma(z: Floats, shape: Floats) -> Floats:
    result: Floats = _times_log(shape - 1.0, z) - z - special.gammaln(shape)
    return result


def _large_gamma(z: Floats, shape: Floats) -> Floats:
    return poisson(shape - 1.0, z)


def beta(x: Floats, a: Floats, b: Floats) -> Floats:
    return by_case((a <= 2.0) | (b <= 2.0), _skewed_beta, _humped_beta, x, a, b)


def _skewed_beta(x: Floats, a: Floats, b: Floats) -> Floats:
    ends = _times_log(a - 1.0, x) + special.xlog1py(b - 1.0, -x)
    result: Floats = ends - special.betaln(a, b)
    return result


def _humped_beta(x: Floats, a: Floats, b: Floats) -> Floats:
    return np.log(a + b - 1.0) + binomial(a - 1.0, a + b - 2.0, x)


def student(x: Floats, df: Floats) -> Floats:
    half = df / 2
    front = _stirling_error(half + 0.5) - _stirling_error(half) + half * np.log1p(1 / df) - 0.5
    kernel = either(df == np.inf, -x * x / 2, front - (half + 0.5) * np.log1p(x * x / df))
    return kernel - _LOG_TWO_PI / 2


def fisher(x: Floats, above: Floats, below: Floats) -> Floats:
    odds = x * above / below
    stretch: Floats = np.log(above / below / (1 + odds) ** 2)
    return beta(odds / (1 + odds), above / 2, below / 2) + stretch


def _times_log(factor: Floats, x: Floats) -> Floats:
    """Nothing times the log of nothing is nothing."""
    if is_between(x, 0.0, np.inf):
        return factor * np.log(x)
    return np.asarray(special.xlogy(factor, x))


def _stirling_error(n: Floats) -> Floats:
    """log(n!) less Stirling's approximation to it."""
    return by_case(n <= _SMALL, _stirling_difference, _stirling_series, n)


def _stirling_difference(n: Floats) -> Floats:
    result: Floats = special.gammaln(n + 1.0) - (n + 0.5) * np.log(n) + n - _LOG_TWO_PI / 2
    return result


def _stirling_series(n: Floats) -> Floats:
    return horner((1 / 1188, -1 / 1680, 1 / 1260, -1 / 360, 1 / 12), 1.0 / (n * n)) / n


def _deviance(x: Floats, mean: Floats) -> Floats:
    """x log(x / mean) + mean - x, from a series where the two are close."""
    gap = abs(x - mean)
    return by_case(
        (gap < 0.1 * (x + mean)) & (gap > 4.0), _close_deviance, _plain_deviance, x, mean
    )


def _plain_deviance(x: Floats, mean: Floats) -> Floats:
    """Its error is a rounding of the gap between the two."""
    gap = x - mean
    return x * either(x > 0.5 * mean, np.log1p(gap / mean), np.log(x / mean)) - gap


def _close_deviance(x: Floats, mean: Floats) -> Floats:
    v = (x - mean) / (x + mean)
    return v * (x - mean + 2.0 * x * horner(_ODD_RECIPROCALS, v * v))
