"""Tails of the normal, t, F and chi-squared distributions, for p-values.

Importing any of scipy adds a tenth to the time of a small script, so the one
function that a summary needs, the incomplete beta ratio, is computed from its continued
fraction (Abramowitz and Stegun 26.5.8) by Lentz's method.
"""

import math

import numpy as np

from formula_repl.numerics import special
from formula_repl.numerics.arrays import Floats

_TINY = 1e-300
_MOST_STEPS = 100_000


def normal_two_sided(z: float) -> float:
    """P(|Z| > |z|)."""
    return math.erfc(abs(z) / math.sqrt(2))


def t_two_sided(t: float, df: float) -> float:
    """P(|T| > |t|)."""
    return f_upper(t * t, 1, df)


def t_multiplier(level: float, df: float) -> float:
    """How many standard errors a two-sided interval reaches each way."""
    return float(-special.stdtrit(df, (1 - level) / 2))


def f_upper(f: float, df_above: float, df_below: float) -> float:
    """P(F > f)."""
    if math.isnan(f) or df_above <= 0 or df_below <= 0:
        return math.nan
    if f <= 0 or math.isinf(f):
        return float(f <= 0)
    if math.isinf(df_below):
        return float(chi_square_upper(np.array(f * df_above), df_above))
    odds = float(f * df_above / df_below)
    a, b = float(df_below) / 2, float(df_above) / 2
    # x and 1 - x, each from the odds, so that neither is the result of a cancellation.
    x, rest = 1 / (1 + odds), odds / (1 + odds)
    front = math.exp(-a * math.log1p(odds) - b * math.log1p(1 / odds) - _log_beta(a, b))
    if x < (a + 1) / (a + b + 2):
        return front * _continued_fraction(a, b, x) / a
    return 1 - front * _continued_fraction(b, a, rest) / b


def chi_square_upper(x: Floats, df: Floats | float) -> Floats:
    """P(X > x)."""
    return np.asarray(special.chdtrc(df, x))


def _continued_fraction(a: float, b: float, x: float) -> float:
    upper, lower = 1.0, 1 / (1 - (a + b) * x / (a + 1) or _TINY)
    value = lower
    # Python's arithmetic is twice as quick when every number is a float.
    m = 0.0
    for _ in range(1, _MOST_STEPS):
        m += 1.0
        both = a + 2.0 * m
        even = m * (b - m) * x / ((both - 1.0) * both)
        lower, upper = 1.0 / (1.0 + even * lower or _TINY), 1.0 + even / upper or _TINY
        value *= upper * lower
        odd = -(a + m) * (a + b + m) * x / (both * (both + 1.0))
        lower, upper = 1.0 / (1.0 + odd * lower or _TINY), 1.0 + odd / upper or _TINY
        value *= upper * lower
        if -4e-16 < upper * lower - 1.0 < 4e-16:
            break
    return value


def _log_beta(a: float, b: float) -> float:
    small, large = sorted((a, b))
    if large < 30:
        return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    # By Stirling's series, since lgamma(large) - lgamma(a + b) would cancel.
    both = a + b
    difference = (large - 0.5) * -math.log1p(small / large) - small * math.log(both) + small
    return math.lgamma(small) + difference + _stirling_rest(large) - _stirling_rest(both)


def _stirling_rest(z: float) -> float:
    return 1 / (12 * z) - 1 / (360 * z**3) + 1 / (1260 * z**5) - 1 / (1680 * z**7)
