"""The Poisson and binomial counts that uniforms invert to, where the mean is small.

In both, the chance of k is that of k - 1 times `lead / k - odds`.
"""

from functools import lru_cache

import numpy as np

from formula_repl.numerics.arrays import Floats

# No uniform is near enough to 1 to give a larger count, or one whose chance is smaller.
_MOST_INVERTED = 128
_NEGLIGIBLE = 1e-16
# So many steps are taken before the counts that are settled are set aside.
_STEPS_AT_A_TIME = 5


def poissons_at(u: Floats, mean: Floats | float) -> Floats:
    if isinstance(mean, np.ndarray):
        return _stepped(u, np.exp(-mean), mean, None)
    return _bounds(float(np.exp(-mean)), mean, 0.0).searchsorted(u).astype(float)


def binomials_at(u: Floats, n: Floats | float, prob: Floats | float) -> Floats:
    if not isinstance(n, np.ndarray) and n == 1:
        return np.where(prob > 0.5, u < prob, u >= 1 - prob).astype(float)
    if isinstance(n, np.ndarray) or isinstance(prob, np.ndarray):
        p = np.minimum(prob, 1 - prob) + np.zeros(len(u))
        odds = p / (1 - p)
        counts = np.minimum(_stepped(u, (1 - p) ** n, odds * (n + 1), odds), n)
        return np.where(prob > 0.5, n - counts, counts)
    rarer = min(prob, 1 - prob)
    ratio = rarer / (1 - rarer)
    found = _bounds((1 - rarer) ** n, ratio * (n + 1), ratio).searchsorted(u, "right")
    return (n - found if prob > 0.5 else found).astype(float)


@lru_cache(maxsize=16)
def _bounds(at_zero: float, lead: float, odds: float) -> Floats:
    """The uniforms at which the count goes up by one."""
    ratios = np.maximum(lead / np.arange(1.0, _MOST_INVERTED) - odds, 0)
    chances = np.concatenate([[at_zero], ratios]).cumprod()
    bounds: Floats = chances[chances > _NEGLIGIBLE * chances.cumsum()].cumsum()
    return bounds[:-1]


def _stepped(u: Floats, chance: Floats, lead: Floats, odds: Floats | None, k: int = 0) -> Floats:
    """How far each count goes beyond k, whose chance is given and is written over."""
    left, counts = u.copy(), np.zeros(len(u), dtype=np.uint8)
    for step in range(k + 1, k + _STEPS_AT_A_TIME + 1):
        left -= chance
        counts += (goes_on := left > 0).view(np.uint8)
        chance *= lead / step if odds is None else lead / step - odds
    result = counts.astype(float)
    if step < _MOST_INVERTED and len(going := goes_on.nonzero()[0]):
        odds = None if odds is None else odds[going]
        result[going] += _stepped(left[going], chance[going], lead[going], odds, step)
    return result
