"""Many variates at once, equal to those that are drawn one at a time.

Each function here is the `tries` of a `Method`: see `chains.py`. It takes the usual
ways through an algorithm of `continuous_variates` or `count_variates`, and leaves the rare ones
to it. Its results stop a few places short of the uniforms.
"""

import math
import sys

import numpy as np

from formula_repl.numerics.arrays import Floats, Ints, Mask
from formula_repl.numerics.distributions.normal_quantile import horner
from formula_repl.numerics.random.chains import Tried
from formula_repl.numerics.random.continuous_variates import (
    GD_A,
    GD_Q,
    LARGEST_EXPONENT,
    LOG_FOUR,
    LOG_TWO,
    LOG_TWO_SERIES,
    LOWEST_HAT,
    cheng_bounds,
    laplace_hat,
    polynomial,
)
from formula_repl.numerics.random.count_variates import POISSON_INVERTS_BELOW, binomial_hat
from formula_repl.numerics.random.inversion import poissons_at
from formula_repl.numerics.random.random_stream import normals_from_each

# An exponential that takes more uniforms than this is rare.
_LONGEST_EXPONENTIAL = 6
# So few cases are left to single draws.
_RARE = 150
# Multiples of log 2, added up one at a time so that they round as they do in a single draw.
_WHOLES = np.concatenate([[0], np.cumsum(np.full(40, LOG_TWO))])


def exponentials(u: Floats) -> Tried:
    return _exponentials_at(u, np.arange(len(u) - _LONGEST_EXPONENTIAL))


def _exponentials_at(u: Floats, starts: Ints) -> Tried:
    fraction, exponent = np.frexp(u.take(starts))
    whole, rest = _WHOLES.take(-exponent), 2 * fraction - 1
    values, lengths = whole + rest, (rest > 0).astype(np.int64)
    going = (rest > LOG_TWO).nonzero()[0]
    least = u[1:].take(starts.take(going))
    for taken in range(2, _LONGEST_EXPONENTIAL):
        least = np.minimum(least, u[taken:].take(starts.take(going)))
        values[going], lengths[going] = whole.take(going) + least * LOG_TWO, taken + 1
        goes_on = (rest.take(going) > LOG_TWO_SERIES[taken - 2]).nonzero()[0]
        going, least = going.take(goes_on), least.take(goes_on)
    lengths[going] = 0
    return values, lengths


def gammas(shape: float, u: Floats) -> Tried:
    if shape < 1:
        return _gammas_below_one(shape, u)
    return _gammas_from_one(shape, u, normals_from_each(u))


def students(df: float, u: Floats) -> Tried:
    normals = normals_from_each(u)
    if df < 2:
        halves, lengths = _gammas_below_one(df / 2, u[2:])
    else:
        halves, lengths = _gammas_from_one(df / 2, u[2:], normals[2:])
    values = normals[: len(halves)] / np.sqrt(2 * halves / df)
    return values, (lengths + 2) * (lengths > 0)


def fishers(above: float, below: float, u: Floats) -> Tried:
    (firsts, lengths), (seconds, further) = gammas(above / 2, u), gammas(below / 2, u)
    ends = _ends(lengths, len(seconds))
    values = (2 * firsts / above) / (2 * seconds.take(ends) / below)
    return values, _in_succession(lengths, further.take(ends) * (ends > 0))


def geometrics(p: float, u: Floats) -> Tried:
    waits, lengths = exponentials(u)
    return _mixed_poissons(waits * ((1 - p) / p), lengths, u)


def negative_binomials(size: float, scale: float, u: Floats) -> Tried:
    rates, lengths = gammas(size, u)
    return _mixed_poissons(scale * rates, lengths, u)


def _mixed_poissons(means: Floats, lengths: Ints, u: Floats) -> Tried:
    ends = _ends(lengths, len(u))
    is_usual = (ends > 0) & (means > 0) & (means < POISSON_INVERTS_BELOW)
    counts = poissons_at(u.take(ends), np.where(is_usual, means, 0))
    return counts, _in_succession(lengths, is_usual.astype(np.int64))


def _ends(lengths: Ints, limit: int) -> Ints:
    """Where each draw ends, or 0 if it is not made or does not end before the limit."""
    ends = np.arange(len(lengths)) + lengths
    return np.where((lengths > 0) & (ends < limit), ends, 0)


def _in_succession(first: Ints, second: Ints) -> Ints:
    """The lengths of two draws made as one. Only the first may be tried afresh."""
    return np.where(second > 0, first + second, np.minimum(first, 0))


def betas(first: float, second: float, u: Floats) -> Tried:
    small, large = sorted((first, second))
    if small <= 1:
        w, is_kept = _cheng_bc(large, small, u[:-1], u[1:])
        values = (small if first == small else w) / (small + w)
    else:
        w, is_kept = _cheng_bb(small, large, u[:-1], u[1:])
        values = (w if first == small else large) / (large + w)
    return values, 4 * is_kept - 2


def _log_logistics(u: Floats, spread: float, scale: float) -> tuple[Floats, Floats]:
    v = spread * np.log(u / (1 - u))
    return v, np.minimum(scale * np.exp(np.minimum(v, LARGEST_EXPONENT)), sys.float_info.max)


def _cheng_bb(a: float, b: float, u1: Floats, u2: Floats) -> tuple[Floats, Mask]:
    both = a + b
    spread = math.sqrt((both - 2) / (2 * a * b - both))
    v, w = _log_logistics(u1, spread, a)
    z, r = u1 * u1 * u2, (a + 1 / spread) * v - LOG_FOUR
    s = a + r - w
    is_kept = s + 2.609438 >= 5 * z
    return w, is_kept | (np.maximum(s, r + both * np.log(both / (b + w))) >= np.log(z))


def _cheng_bc(a: float, b: float, u1: Floats, u2: Floats) -> tuple[Floats, Mask]:
    both, (k1, k2) = a + b, cheng_bounds(a, b)
    z, (v, w) = u1 * u1 * u2, _log_logistics(u1, 1 / b, a)
    passes = both * (np.log(both / (b + w)) + v) - LOG_FOUR >= np.log(z)
    low = (u1 < 0.5) & (0.25 * u2 + z - u1 * u2 < k1) & passes
    return w, low | ((u1 >= 0.5) & (z < k2) & (passes | (z <= 0.25)))


def large_poissons(mean: float, u: Floats) -> Tried:
    k = np.floor(mean + math.sqrt(mean) * normals_from_each(u[:-1]))
    short = mean - k
    is_squeezed = (k >= 0) & (6 * mean * mean * u[2:] >= short * short * short)
    return k, np.where(k >= math.floor(mean - 1.1484), 2, 3 * is_squeezed)


def large_binomials(n: float, prob: float, u: Floats) -> Tried:
    hat = binomial_hat(int(n), min(prob, 1 - prob))
    across, up = u[:-1] * hat.p4, u[1:]
    counts, lengths = np.trunc(hat.middle - hat.p1 * up + across), np.full(len(up), 2)
    outer = (across > hat.p1).nonzero()[0]
    across, up = across[outer], up[outer]
    is_beside, is_left = across <= hat.p2, across <= hat.p3
    beside, depth = hat.left + (across - hat.p1) / hat.c, np.log(up)
    tail = np.where(is_left, hat.left + depth / hat.left_rate, hat.right - depth / hat.right_rate)
    slope = np.where(is_left, (across - hat.p2) * hat.left_rate, (across - hat.p3) * hat.right_rate)
    v = np.where(is_beside, up * hat.c + 1 - np.abs(hat.middle - beside) / hat.p1, up * slope)
    counts[outer] = y = np.where(is_beside, beside, tail).astype(np.int64)
    distinct, which = np.unique(y, return_inverse=True)
    heights = np.array([hat.height(k) if 0 <= k <= n else 0 for k in distinct.tolist()])
    lengths[outer] = 4 * ((v > 0) & (v <= np.minimum(heights, 1)[which])) - 2
    return n - counts if prob > 0.5 else counts, lengths


def _gammas_below_one(a: float, u: Floats) -> Tried:
    waits, lengths = exponentials(u[1:])
    b = 1 + a / math.e
    p = b * u[: len(waits)]
    x = np.where(p >= 1, -np.log((b - p) / a), np.exp(np.log(p) / a))
    hurdle = np.where(p >= 1, (1 - a) * np.log(x), x)
    return x, np.where(lengths == 0, 0, np.where(waits >= hurdle, lengths + 1, -lengths - 1))


def _gammas_from_one(a: float, u: Floats, normals: Floats) -> Tried:
    s, t, third = math.sqrt(a - 0.5), normals[:-1], u[2:]
    x = s + t / 2
    lengths = 2 + (t < 0)
    doubtful = ((5.656854 - 12 * s) * third > t * t * t).nonzero()[0]
    is_kept = (x[doubtful] > 0) & (np.log(1 - third[doubtful]) <= _log_quotients(a, s, t[doubtful]))
    going = doubtful[~is_kept]
    lengths[going] = 0
    places, (centre, spread, height) = going + 3, laplace_hat(a, s)
    while np.count_nonzero(is_inside := places < len(u) - _LONGEST_EXPONENTIAL) > _RARE:
        going, places = going[is_inside], places[is_inside]
        e, taken = _exponentials_at(u, places)
        side, places = 2 * u[places + taken] - 1, places + taken + 1
        t = centre + np.copysign(spread * e, side)
        q = _log_quotients(a, s, t)
        is_kept = (taken > 0) & (t >= LOWEST_HAT) & (q > 0)
        is_kept &= height * np.abs(side) <= np.expm1(q) * np.exp(e - t * t / 2)
        done = going[is_kept]
        x[done], lengths[done] = s + t[is_kept] / 2, places[is_kept] - done
        goes_on = (taken > 0) & ~is_kept
        going, places = going[goes_on], places[goes_on]
    return x * x, lengths


def _log_quotients(a: float, s: float, t: Floats) -> Floats:
    v = t / (2 * s)
    near = t * t / 2 * horner(GD_A, v)
    far = -s * t + t * t / 4 + (2 * a - 1) * np.log1p(v)
    return polynomial(GD_Q, 1 / a) + np.where(np.abs(v) <= 0.25, near, far)
