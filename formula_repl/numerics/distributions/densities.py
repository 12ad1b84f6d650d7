"""Log densities that stay accurate for huge counts, by Loader's saddle-point method (2000).

A difference of log factorials loses digits as they grow. Here only Stirling's small
error and a deviance, which is computed without cancellation, are ever subtracted.
"""

import numpy as np
from scipy import special

from formula_repl.numerics.arrays import Floats

_LOG_TWO_PI = np.log(2 * np.pi)


def poisson(x: Floats, mean: Floats) -> Floats:
    """x need not be whole."""
    inner = -_stirling_error(x) - _deviance(x, mean) - (_LOG_TWO_PI + np.log(x)) / 2
    return np.where(x == 0, -mean, np.where(np.isinf(mean), -np.inf, inner))


def binomial(x: Floats, n: Floats, p: Floats) -> Floats:
    """Neither x nor n need be whole."""
    ends = np.where(x == 0, special.xlog1py(n, -p), special.xlogy(n, p))
    # Outcomes that are all 0 or 1, as in a logistic likelihood, need no more.
    if not np.count_nonzero(is_between := (x != 0) & (x != n)):
        return ends
    errors = _stirling_error(n) - _stirling_error(x) - _stirling_error(n - x)
    deviance = _deviance(x, n * p) + _deviance(n - x, n * (1 - p))
    inner = errors - deviance - (_LOG_TWO_PI + np.log(x) + np.log1p(-x / n)) / 2
    return np.where(is_between, inner, ends)


def negative_binomial(x: Floats, size: Floats, p: Floats) -> Floats:
    return binomial(size, x + size, p) - np.where(x == 0, 0, np.log1p(x / size))


def hypergeometric(x: Floats, white: Floats, black: Floats, drawn: Floats) -> Floats:
    p = drawn / np.maximum(white + black, 1)
    return binomial(x, white, p) + binomial(drawn - x, black, p) - binomial(drawn, white + black, p)


def gamma(x: Floats, shape: Floats, scale: Floats) -> Floats:
    z = x / scale
    direct = special.xlogy(shape - 1, z) - z - special.gammaln(shape)
    return np.where(shape < 2, direct, poisson(shape - 1, z)) - np.log(scale)


def beta(x: Floats, a: Floats, b: Floats) -> Floats:
    direct = special.xlogy(a - 1, x) + special.xlog1py(b - 1, -x) - special.betaln(a, b)
    return np.where((a <= 2) | (b <= 2), direct, np.log(a + b - 1) + binomial(a - 1, a + b - 2, x))


def student(x: Floats, df: Floats) -> Floats:
    half = df / 2
    front = _stirling_error(half + 0.5) - _stirling_error(half) + half * np.log1p(1 / df) - 0.5
    kernel = np.where(np.isinf(df), -x * x / 2, front - (half + 0.5) * np.log1p(x * x / df))
    return np.asarray(kernel - _LOG_TWO_PI / 2)


def fisher(x: Floats, above: Floats, below: Floats) -> Floats:
    odds = x * above / below
    stretch: Floats = np.log(above / below / (1 + odds) ** 2)
    return beta(odds / (1 + odds), above / 2, below / 2) + stretch


def _stirling_error(n: Floats) -> Floats:
    """log(n!) less Stirling's approximation to it."""
    direct = special.gammaln(n + 1) - (n + 0.5) * np.log(n) + n - _LOG_TWO_PI / 2
    r = 1 / (n * n)
    series = (1 / 12 - r * (1 / 360 - r * (1 / 1260 - r * (1 / 1680 - r / 1188)))) / n
    return np.where(n <= 15, direct, series)


def _deviance(x: Floats, mean: Floats) -> Floats:
    """x log(x / mean) + mean - x, from a series where the two are close."""
    v = (x - mean) / (x + mean)
    series = np.zeros_like(v)
    for odd in range(17, 1, -2):
        series = (series + 1 / odd) * v * v
    close = v * (x - mean + 2 * x * series)
    return np.where(np.abs(v) < 0.1, close, x * np.log(x / mean) + mean - x)
