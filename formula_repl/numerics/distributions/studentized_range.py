"""Tukey's studentized range: the range of some normals over an independent estimate of their sd.

The quadrature and the search are Copenhaver and Holland's (1988), good to about 8 decimals.
R uses them too, so keeping to their panels and cut-offs gives the digits that it prints.
"""

import math
from functools import cache, lru_cache

import numpy as np
from numpy.polynomial import legendre, polynomial

from formula_repl.numerics import special
from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.optimisation.brent import find_root

# The estimate is taken as exact past this many degrees of freedom.
_AS_GOOD_AS_KNOWN = 25_000
# No normal is looked for beyond this, and terms whose logs are below this are dropped.
_FARTHEST, _NEGLIGIBLE_LOG = 8, -30
_MOST_STEPS = 50


def probability(q: float, means: float, df: float, ranges: float = 1) -> float:
    """P(Q <= q), for the largest of `ranges` independent ranges."""
    if not (df >= 2 and means >= 2 and ranges >= 1) or math.isnan(q):
        return math.nan
    if q <= 0 or math.isinf(q):
        return float(q > 0)
    if df > _AS_GOOD_AS_KNOWN:
        return float(_range_below(np.array([q]), means, ranges)[0])
    # The integral is over twice the variance's estimate, in panels that narrow as its density does.
    reach = 0.5 ** sum(df > limit for limit in (100, 800, 5000))
    nodes, weights = _gauss_legendre(16)
    log_scale = df / 2 * math.log(df) - df * math.log(2) - math.lgamma(df / 2) + math.log(reach)
    total = 0.0
    for panel in range(1, _MOST_STEPS + 1):
        points = (2 * panel - 1 + nodes) * reach
        logs = log_scale + (df / 2 - 1) * np.log(points) - points * df / 4
        share = 0.0
        if (matter := logs >= _NEGLIGIBLE_LOG).any():
            below = _range_below(q * np.sqrt(points / 2), means, ranges)
            share = float(np.sum(weights * np.exp(logs) * below, where=matter))
        if panel * reach >= 1 and share <= 1e-16:
            break
        total += share
    return min(1.0, total)


@lru_cache(maxsize=64)
def quantile(p: float, means: float, df: float, ranges: float = 1) -> float:
    """The q at which `probability` reaches p, by secants until one moves less than 0.0001."""
    if not (df >= 2 and means >= 2 and ranges >= 1 and 0 <= p <= 1):
        return math.nan
    if p in (0, 1):
        return math.inf if p else 0.0

    def miss(q: float) -> float:
        return probability(q, means, df, ranges) - p

    old = _first_guess(p, means, df)
    old_miss = miss(old)
    new = old - 1 if old_miss > 0 and old > 1 else old + 1
    for _ in range(_MOST_STEPS):
        if (new_miss := miss(new)) == old_miss:
            break
        step = new_miss * (new - old) / (new_miss - old_miss)
        old, old_miss, new = new, new_miss, max(0, new - step)
        if abs(new - old) < 1e-4 and abs(new_miss) < 1e-3 * min(p, 1 - p):
            return new
    # Secants lose their way where the curve is flat, so the root is bracketed instead.
    for high in 2.0 ** np.arange(2, _MOST_STEPS):
        if (high_miss := miss(high)) >= 0:
            return find_root(miss, (0, -p), (float(high), high_miss), tol=1e-10).x
    return math.nan


def _first_guess(p: float, means: float, df: float) -> float:
    """After Lund and Lund (1983), from Odeh and Evans's (1974) normal quantile."""
    y = math.sqrt(-2 * math.log((1 - p) / 2))
    above = (0.322232421088, -1.0, -0.342242088547, -0.204231210125, -0.453642210148e-4)
    below = (0.0993484626060, 0.588581570495, 0.531103462366, 0.103537752850, 0.38560700634e-2)
    t = y + float(polynomial.polyval(y, above) / polynomial.polyval(y, below))
    per_df = 1 / df if df < 120 else 0
    t += (t + t**3) * per_df / 4
    slope = 0.8832 - 0.2368 * t + (1.208 * t - 1.214) * per_df
    return t * (slope * math.log(means - 1) + 1.4142)


def _range_below(widths: Floats, means: float, ranges: float) -> Floats:
    """P(range <= width): all lie within half of it from 0, or the farthest lies at z beyond."""
    halves = np.minimum(widths / 2, _FARTHEST)
    # Two panels serve a wide range. Its third lies past the farthest point, and drops out.
    reach = (_FARTHEST - halves) / np.where(widths > 3, 4, 6)
    nodes, weights = _gauss_legendre(12)
    z = halves[:, None] + reach[:, None] * np.add.outer([1, 3, 5], nodes).ravel()
    others = (special.ndtr(z) - special.ndtr(z - widths[:, None])) ** (means - 1)
    counts = (z * z <= -2 * _NEGLIGIBLE_LOG) & (others >= math.exp(_NEGLIGIBLE_LOG))
    beyond = (np.exp(-z * z / 2) * others * counts) @ np.tile(weights, 3) / math.sqrt(math.tau)
    one = (2 * special.ndtr(halves) - 1) ** means + 2 * means * reach * beyond
    every = np.where(halves < _FARTHEST, np.minimum(1, one), 1) ** ranges
    return np.where(every > math.exp(_NEGLIGIBLE_LOG), every, 0)


@cache
def _gauss_legendre(count: int) -> tuple[Floats, Floats]:
    return legendre.leggauss(count)
