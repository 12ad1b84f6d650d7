"""Many variates at once, equal to those that are drawn one at a time.

Each function here is a `Tries` for `Stream.chained`, once its parameters are given. It takes the
usual ways through an algorithm of `continuous_variates` or `count_variates`, and leaves the rare
ones to it. Its results stop a few places short of the uniforms.
"""

import math

import numpy as np

from formula_repl.numerics.arrays import Floats, Ints
from formula_repl.numerics.random.continuous_variates import (
    GD_A,
    GD_Q,
    LARGEST_EXPONENT,
    LOG_FOUR,
    LOG_TWO,
    LOG_TWO_SERIES,
    LOWEST_HAT,
    laplace_hat,
    polynomial,
)
from formula_repl.numerics.random.count_variates import binomial_hat
from formula_repl.numerics.random.random_stream import FEW, normals_from_each

# An exponential that takes more uniforms than this is rare.
_LONGEST_EXPONENTIAL = 6
# Multiples of log 2, added up one at a time so that they round as they do in a single draw.
_WHOLES = np.concatenate([[0], np.cumsum(np.full(40, LOG_TWO))])


def exponentials(u: Floats) -> tuple[Floats, Ints]:
    return _exponentials_at(u, np.arange(len(u) - _LONGEST_EXPONENTIAL))


def _exponentials_at(u: Floats, starts: Ints) -> tuple[Floats, Ints]:
    fraction, exponent = np.frexp(u[starts])
    whole, rest = _WHOLES[-exponent], 2 * fraction - 1
    values, lengths = whole + rest, np.where(rest == 0, 0, 1)
    going = np.flatnonzero(rest > LOG_TWO)
    least = u[starts[going] + 1]
    for taken in range(2, _LONGEST_EXPONENTIAL):
        least = np.minimum(least, u[starts[going] + taken])
        values[going], lengths[going] = whole[going] + least * LOG_TWO, taken + 1
        goes_on = rest[going] > LOG_TWO_SERIES[taken - 1]
        going, least = going[goes_on], least[goes_on]
    lengths[going] = 0
    return values, lengths


def gammas(shape: float, u: Floats) -> tuple[Floats, Ints]:
    if shape < 1:
        return _gammas_below_one(shape, u)
    return _gammas_from_one(shape, u, normals_from_each(u))


def students(df: float, u: Floats) -> tuple[Floats, Ints]:
    normals = normals_from_each(u)
    if df < 2:
        halves, lengths = _gammas_below_one(df / 2, u[2:])
    else:
        halves, lengths = _gammas_from_one(df / 2, u[2:], normals[2:])
    values = normals[: len(halves)] / np.sqrt(2 * halves / df)
    return values, np.where(lengths > 0, lengths + 2, 0)


def betas(first: float, second: float, u: Floats) -> tuple[Floats, Ints]:
    """For shapes that are both above 1."""
    a, b = sorted((first, second))
    both, u1 = a + b, u[:-1]
    spread = math.sqrt((both - 2) / (2 * a * b - both))
    v = spread * np.log(u1 / (1 - u1))
    w = a * np.exp(np.minimum(v, LARGEST_EXPONENT))
    z, r = u1 * u1 * u[1:], (a + 1 / spread) * v - LOG_FOUR
    s = a + r - w
    is_kept = s + 2.609438 >= 5 * z
    is_kept |= np.maximum(s, r + both * np.log(both / (b + w))) >= np.log(z)
    return (w if first == a else b) / (b + w), np.where(is_kept, 2, -2)


def large_poissons(mean: float, u: Floats) -> tuple[Floats, Ints]:
    k = np.floor(mean + math.sqrt(mean) * normals_from_each(u[:-1]))
    short = mean - k
    is_squeezed = (k >= 0) & (6 * mean * mean * u[2:] >= short * short * short)
    return k, np.where(k >= math.floor(mean - 1.1484), 2, np.where(is_squeezed, 3, 0))


def large_binomials(n: int, prob: float, u: Floats) -> tuple[Floats, Ints]:
    hat = binomial_hat(n, min(prob, 1 - prob))
    across = u[:-1] * hat.p4
    counts = np.trunc(hat.middle - hat.p1 * u[1:] + across)
    return n - counts if prob > 0.5 else counts, np.where(across <= hat.p1, 2, 0)


def _gammas_below_one(a: float, u: Floats) -> tuple[Floats, Ints]:
    waits, lengths = exponentials(u[1:])
    b = 1 + a / math.e
    p = b * u[: len(waits)]
    x = np.where(p >= 1, -np.log((b - p) / a), np.exp(np.log(p) / a))
    hurdle = np.where(p >= 1, (1 - a) * np.log(x), x)
    return x, np.where(lengths == 0, 0, np.where(waits >= hurdle, lengths + 1, -lengths - 1))


def _gammas_from_one(a: float, u: Floats, normals: Floats) -> tuple[Floats, Ints]:
    s, t, third = math.sqrt(a - 0.5), normals[:-1], u[2:]
    x = s + t / 2
    lengths = np.where(t >= 0, 2, 3)
    doubtful = np.flatnonzero((t < 0) & ((5.656854 - 12 * s) * third > t * t * t))
    is_kept = (x[doubtful] > 0) & (np.log(1 - third[doubtful]) <= _log_quotients(a, s, t[doubtful]))
    going = doubtful[~is_kept]
    lengths[going] = 0
    places, (centre, spread, height) = going + 3, laplace_hat(a, s)
    while np.count_nonzero(is_inside := places < len(u) - _LONGEST_EXPONENTIAL) > FEW:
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
    near = t * t / 2 * np.polyval(GD_A, v)
    far = -s * t + t * t / 4 + (2 * a - 1) * np.log1p(v)
    return polynomial(GD_Q, 1 / a) + np.where(np.abs(v) <= 0.25, near, far)
