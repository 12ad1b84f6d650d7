"""Any number of variates of each kind, by whichever way is quickest for so many.

A parameter is a float that all the draws share, or an array with a value for each. It must be
valid, but may leave nothing to chance.
"""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from formula_repl.numerics.arrays import Floats, Mask, greatest, least
from formula_repl.numerics.random import bulk_variates as bulk
from formula_repl.numerics.random import continuous_variates as continuous
from formula_repl.numerics.random import count_variates as counts
from formula_repl.numerics.random.inversion import binomials_at, poissons_at
from formula_repl.numerics.random.random_stream import Method, Stream

Parameter: TypeAlias = Floats | float

_EXPONENTIAL = Method(continuous.exponential, bulk.exponentials, 1.7)
_GAMMA = Method(continuous.gamma, bulk.gammas, 2.8)
_STUDENT = Method(continuous.student, bulk.students, 4.8)
_FISHER = Method(continuous.fisher, bulk.fishers, 5.6)
_BETA = Method(continuous.beta, bulk.betas, 2.4)
_GEOMETRIC = Method(counts.geometric, bulk.geometrics, 2.9)
_NEGATIVE_BINOMIAL = Method(counts.negative_binomial, bulk.negative_binomials, 3.9)
_LARGE_POISSON = Method(counts.poisson, bulk.large_poissons, 2.5)
_LARGE_BINOMIAL = Method(counts.binomial, bulk.large_binomials, 2.8)
# Below these numbers of counts a loop is quicker: with one distribution, and with one for each.
_WORTH_A_TABLE = 8
_WORTH_STEPPING = 100


def exponentials(stream: Stream, count: int) -> Floats:
    return stream.chained(count, _EXPONENTIAL)


def weibulls(stream: Stream, count: int, shape: Parameter, scale: Parameter) -> Floats:
    if not _is_spread(scale):
        u, varies = np.ones(count), np.broadcast_to(scale, count) > 0
        u[varies] = stream.uniforms(int(np.count_nonzero(varies)))
    else:
        u = stream.uniforms(count)
    return scale * np.abs(np.log(u)) ** (1 / shape)


def gammas(stream: Stream, count: int, shape: Parameter, scale: Parameter) -> Floats:
    if not _is_spread(scale):
        return stream.in_turn(count, continuous.gamma, shape, scale)
    return scale * _drawn(stream, count, _GAMMA, shape)


def chi_squares(stream: Stream, count: int, df: Parameter, ncp: Parameter = 0.0) -> Floats:
    if np.count_nonzero(ncp):
        return stream.in_turn(count, counts.noncentral_chi_squared, df, ncp)
    return gammas(stream, count, df / 2, 2.0)


def students(stream: Stream, count: int, df: Parameter) -> Floats:
    return _drawn(stream, count, _STUDENT, df)


def fishers(stream: Stream, count: int, above: Parameter, below: Parameter) -> Floats:
    return _drawn(stream, count, _FISHER, above, below)


def betas(stream: Stream, count: int, a: Parameter, b: Parameter) -> Floats:
    return _drawn(stream, count, _BETA, a, b)


def geometrics(stream: Stream, count: int, p: Parameter) -> Floats:
    return _drawn(stream, count, _GEOMETRIC, p)


def negative_binomials(stream: Stream, count: int, size: Parameter, scale: Parameter) -> Floats:
    return _drawn(stream, count, _NEGATIVE_BINOMIAL, size, scale)


def hypergeometrics(stream: Stream, count: int, *urn: Parameter) -> Floats:
    return stream.in_turn(count, counts.hypergeometric, *urn)


def poissons(stream: Stream, count: int, mean: Parameter) -> Floats:
    limit = counts.POISSON_INVERTS_BELOW
    if isinstance(mean, np.ndarray):
        if count >= _WORTH_STEPPING:
            return _inverted(stream, (mean > 0) & (mean < limit), poissons_at, counts.poisson, mean)
    elif mean >= limit:
        return _drawn(stream, count, _LARGE_POISSON, mean)
    elif mean > 0 and count >= _WORTH_A_TABLE:
        return poissons_at(stream.uniforms(count), mean)
    return stream.in_turn(count, counts.poisson, mean)


def binomials(stream: Stream, count: int, n: Parameter, prob: Parameter) -> Floats:
    limit = counts.BINOMIAL_INVERTS_BELOW
    if isinstance(n, np.ndarray) or isinstance(prob, np.ndarray):
        is_single = not isinstance(n, np.ndarray) and n == 1
        if is_single and isinstance(prob, np.ndarray) and 0 < least(prob) <= greatest(prob) < 1:
            return binomials_at(stream.uniforms(count), n, prob)
        if count >= _WORTH_STEPPING:
            rarer = n * np.minimum(prob, 1 - prob)
            is_small = (rarer > 0) & (rarer < limit)
            return _inverted(stream, is_small, binomials_at, counts.binomial, n, prob)
    elif (mean := n * min(prob, 1 - prob)) >= limit:
        return _drawn(stream, count, _LARGE_BINOMIAL, n, prob)
    elif mean > 0 and count >= _WORTH_A_TABLE:
        return binomials_at(stream.uniforms(count), n, prob)
    return stream.in_turn(count, counts.binomial, n, prob)


def _drawn(stream: Stream, count: int, method: Method, *parameters: Parameter) -> Floats:
    shared = [p for p in parameters if not isinstance(p, np.ndarray) and 0 < p < math.inf]
    if len(shared) == len(parameters):
        return stream.chained(count, method, *shared)
    return stream.in_turn(count, method.draw, *parameters)


def _inverted(
    stream: Stream,
    is_small: Mask,
    invert: Callable[..., Floats],
    draw: Callable[..., float],
    *parameters: Parameter,
) -> Floats:
    """Counts with a small mean take one uniform each, which is put by while the rest are drawn."""
    count, others = len(is_small), (~is_small).nonzero()[0]
    if not len(others):
        return invert(stream.uniforms(count), *parameters)
    if 3 * len(others) > count:
        return stream.in_turn(count, draw, *parameters)
    result, put_by, start = np.empty(count), [], 0
    columns = (np.broadcast_to(p, count)[others].tolist() for p in parameters)
    for place, *row in zip(others.tolist(), *columns, strict=True):
        put_by.append(stream.uniforms(place - start))
        result[place], start = draw(stream, *row), place + 1
    u = np.concatenate([*put_by, stream.uniforms(count - start)])
    result[is_small] = invert(u, *(_chosen(p, is_small) for p in parameters))
    return result


def _chosen(parameter: Parameter, which: Mask) -> Parameter:
    """A parameter for some of the draws."""
    return parameter[which] if isinstance(parameter, np.ndarray) else parameter


def _is_spread(scale: Parameter) -> bool:
    """A scale of zero or infinity leaves nothing to chance."""
    if isinstance(scale, np.ndarray):
        return 0 < least(scale) <= greatest(scale) < math.inf
    return 0 < scale < math.inf
