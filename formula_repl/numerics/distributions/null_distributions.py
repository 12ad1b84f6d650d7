"""What the statistics of the rank and goodness-of-fit tests do when the null hypothesis holds."""

import math
from functools import cache, lru_cache

import numpy as np
from numpy.polynomial.polynomial import polyval

from formula_repl.numerics import special
from formula_repl.numerics.arrays import Floats, Ints, Mask
from formula_repl.numerics.descriptive.association import correlation
from formula_repl.numerics.distributions.normal_quantile import normal_quantile

_SPEARMAN_ENUMERATED_UP_TO = 9
# Royston's corrections to the two outermost Shapiro-Wilk weights, in powers of 1 / sqrt(n).
_OUTER_WEIGHTS = (
    (0, 0.221157, -0.147981, -2.07119, 4.434685, -2.706056),
    (0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633),
)


# These tables depend only on the samples' sizes, which a simulation repeats.
@lru_cache(maxsize=16)
def signed_rank_chances(n: int) -> Floats:
    """The chance of each sum, from 0, of the ranks that fall positive."""
    chances = np.zeros(n * (n + 1) // 2 + 1)
    chances[0] = 1
    for rank in range(1, n + 1):
        chances[rank:] += chances[:-rank].copy()
        chances /= 2
    return chances


@lru_cache(maxsize=16)
def rank_sum_chances(m: int, n: int) -> Floats:
    """The chance of each value, from 0, of the Mann-Whitney count.

    The numbers of ways are the coefficients of a Gaussian binomial, built in whole numbers.
    """
    ways = np.zeros(m * n + 1, dtype=object)
    ways[0] = 1
    for i in range(1, min(m, n) + 1):
        ways[max(m, n) + i :] -= ways[: -(max(m, n) + i)].copy()
        for start in range(i):
            ways[start::i] = np.cumsum(ways[start::i])
    return (ways / math.comb(m + n, m)).astype(float)


@lru_cache(maxsize=16)
def concordant_pair_chances(n: int) -> Floats:
    """The chance of each number, from 0, of pairs that two random rankings order alike."""
    chances = np.ones(1)
    for size in range(2, n + 1):
        chances = np.convolve(chances, np.full(size, 1 / size))
    return chances


def spearman_tails(s: int, n: int) -> tuple[float, float]:
    """P(S <= s) and P(S >= s) for the sum of squared rank differences (AS 89, 1975)."""
    if n <= _SPEARMAN_ENUMERATED_UP_TO:
        ways = _spearman_ways(n)
        return float(ways[: s + 1].sum() / ways.sum()), float(ways[s:].sum() / ways.sum())
    largest = (n**3 - n) // 3
    return _spearman_upper(largest - s, n), _spearman_upper(s, n)


@cache
def _spearman_ways(n: int) -> Ints:
    """How many rankings give each sum, from 0. They are tallied by the ranks placed so far."""
    ways = np.zeros((2**n, (n**3 - n) // 3 + 1), dtype=np.int64)
    ways[0, 0], width = 1, ways.shape[1]
    for placed in range(2**n):
        for rank in (rank for rank in range(n) if not placed >> rank & 1):
            square = (rank - placed.bit_count()) ** 2
            ways[placed | 1 << rank, square:] += ways[placed, : width - square]
    return np.array(ways[-1])


def _spearman_upper(s: int, n: int) -> float:
    """By an Edgeworth series."""
    if s <= 0:
        return 1.0
    b = 1 / n
    x = (6 * (s - 1) * b / (n * n - 1) - 1) * math.sqrt(n - 1)
    y = x * x
    inner = 0.0879 + 0.0151 * b - y * (0.0072 - 0.0831 * b + y * b * (0.0131 - 0.00046 * y))
    outer = -0.0758 + b * (0.1033 + 0.3932 * b) - y * b * inner
    series = x * b * (0.2274 + b * (0.2531 + 0.1745 * b) + y * outer)
    return min(max(series * math.exp(-y / 2) + float(special.ndtr(-x)), 0), 1)


def smirnov_upper(d: float, m: int, n: int, compared: Mask, *, two_sided: bool) -> float:
    """The chance that two samples' distribution functions part by d or more.

    It follows every order in which the pooled values could fall to the two samples.
    `compared` is false after each value that is tied with the next.
    """
    taken = np.arange(m + 1)
    inside, escaped = (taken == 0).astype(float), 0.0
    for step, is_compared in enumerate(compared.tolist()):
        moving = inside * (m - taken) / (m + n - step)
        inside = inside * np.maximum(n - (step - taken), 0) / (m + n - step)
        inside[1:] += moving[:-1]
        if is_compared:
            gap = taken * n - (step + 1 - taken) * m
            outside = (np.abs(gap) if two_sided else gap) >= round(d * m * n)
            escaped += inside[outside].sum()
            inside[outside] = 0
    return min(escaped, 1.0)


def shapiro_wilk(x: Floats) -> tuple[float, float]:
    """W and its p-value, by Royston's approximations (AS R94, 1995)."""
    n = len(x)
    w = correlation(np.sort(x) / np.ptp(x), _shapiro_weights(n)) ** 2
    if n == 3:
        return w, max(0, 6 / math.pi * (math.asin(math.sqrt(w)) - math.pi / 3))
    y = np.log1p(-w)
    if n <= 11:
        y = -np.log(0.459 * n - 2.273 - y)
        mean = polyval(n, (0.544, -0.39978, 0.025054, -6.714e-4))
        log_sd = polyval(n, (1.3822, -0.77857, 0.062767, -0.0020322))
    else:
        mean = polyval(math.log(n), (-1.5861, -0.31082, -0.083751, 0.0038915))
        log_sd = polyval(math.log(n), (-0.4803, -0.082676, 0.0030302))
    return w, float(special.ndtr((mean - y) / np.exp(log_sd)))


@lru_cache(maxsize=16)
def _shapiro_weights(n: int) -> Floats:
    scores = normal_quantile((np.arange(1, n + 1) - 0.375) / (n + 0.25))
    if n == 3:
        return scores
    ends = 2 if n > 5 else 1
    corrections = [polyval(n**-0.5, terms) for terms in _OUTER_WEIGHTS[:ends]]
    outer = corrections - scores[:ends] / np.linalg.norm(scores)
    inner = scores[ends:-ends]
    inner = inner * math.sqrt(1 - 2 * outer @ outer) / np.linalg.norm(inner)
    return np.concatenate([-outer, inner, outer[::-1]])
