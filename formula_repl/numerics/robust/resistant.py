"""Fits that up to half of the rows cannot spoil, as starts for an M-estimate.

Each search tries exact fits to a few rows, and then improves the best of them on all the rows:
Salibian-Barrera and Yohai (2006) for S-estimates, and Rousseeuw and Van Driessen (2006) for least
trimmed squares. The rows are picked by a fixed generator, so the result never varies.
"""

import math
from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.robust.m_estimates import NORMAL_MEDIAN
from formula_repl.numerics.robust.psi import Bisquare

# With this constant, a mean loss of a half gives the standard deviation of normal errors.
S_LOSS = Bisquare(1.548)
_STARTS = 500
_SEARCHED_ROWS = 500
# Every start gets a few steps, and only the best get many.
_FIRST_STEPS, _FINALISTS, _LAST_STEPS = 2, 10, 200
_SETTLED = 1e-10

# From each candidate's row of residuals: how bad it is, and weights that would improve it.
Judge = Callable[[Floats], tuple[Floats, Floats]]


class Resistant(NamedTuple):
    coefficients: Floats
    badness: float


def s_estimate(x: Floats, y: Floats) -> Resistant:
    """The coefficients whose residuals have the least robust scale, which is their `badness`."""

    def judge(residuals: Floats) -> tuple[Floats, Floats]:
        scales = _m_scales(residuals, x.shape[1])
        return scales, S_LOSS.weight(residuals / scales[:, None])

    return _search(x, y, judge)


def least_trimmed_squares(x: Floats, y: Floats) -> Resistant:
    def judge(residuals: Floats) -> tuple[Floats, Floats]:
        kept, squares = (residuals.shape[1] + x.shape[1] + 1) // 2, residuals**2
        smallest = np.partition(squares, kept - 1, axis=1)[:, :kept]
        return smallest.sum(axis=1), np.where(squares <= smallest[:, -1:], 1.0, 0.0)

    return _search(x, y, judge)


def _m_scales(residuals: Floats, rank: int) -> Floats:
    """For each row, the scale at which the losses, 1 - room^3, add to half of n - rank."""
    goal, tiny = (residuals.shape[1] - rank) / 2, 1e-100
    middle = residuals.shape[1] // 2
    scales: Floats = np.partition(np.abs(residuals), middle)[:, middle] / NORMAL_MEDIAN + tiny
    squares = np.square(residuals / S_LOSS.c)
    for _ in range(50):
        room = np.maximum(1 - squares / (scales * scales)[:, None], 0)
        second, third = (
            np.einsum("ij,ij->i", room, room),
            np.einsum("ij,ij,ij->i", room, room, room),
        )
        # Newton's method in the logarithm of the scale.
        steps = ((room.shape[1] - third - goal) / (6 * (second - third) + tiny)).clip(-0.5, 0.5)
        scales = np.maximum(scales * np.exp(steps), tiny)
        if np.abs(steps).max() < 1e-5:
            break
    return scales


def _search(x: Floats, y: Floats, judge: Judge) -> Resistant:
    """The columns of `x` must be orthonormal."""
    if len(y) <= 2 * x.shape[1]:
        raise RxError("a resistant fit needs more than twice as many rows as coefficients")
    random = np.random.default_rng(0)
    count = max(_SEARCHED_ROWS, 20 * x.shape[1])
    some = random.choice(len(y), count, replace=False) if len(y) > count else slice(None)
    some_x, some_y = x[some], y[some]
    found, badness = _improved(
        some_x, some_y, _exact_fits(some_x, some_y, random), judge, _FIRST_STEPS
    )
    found, badness = _improved(
        some_x, some_y, found[np.argsort(badness)[:_FINALISTS]], judge, _LAST_STEPS
    )
    found, badness = _improved(x, y, found[[badness.argmin()]], judge, _LAST_STEPS)
    return Resistant(found[0], float(badness[0]))


def _exact_fits(x: Floats, y: Floats, random: np.random.Generator) -> Floats:
    """Where some rows do not settle every coefficient, as with factors, least squares does."""
    size, width = x.shape
    if math.comb(size, width) <= _STARTS:
        picks = np.array([*combinations(range(size), width)])
    else:
        picks = random.random((_STARTS, size)).argpartition(width, axis=1)[:, :width]
    base = np.linalg.lstsq(x, y)[0]
    return np.asarray(base + (np.linalg.pinv(x[picks], 1e-9) @ (y - x @ base)[picks, None])[..., 0])


def _improved(
    x: Floats, y: Floats, candidates: Floats, judge: Judge, steps: int
) -> tuple[Floats, Floats]:
    badness, weights = judge(residuals := y - candidates @ x.T)
    # This keeps a coefficient still while no row with any weight bears on it.
    steadying = 1e-12 * np.eye(x.shape[1])
    for _ in range(steps):
        products = np.stack([weights @ (x * column[:, None]) for column in x.T], 1) + steadying
        moves = np.linalg.solve(products, (weights * residuals @ x)[..., None])[..., 0]
        candidates, before = candidates + moves, badness
        badness, weights = judge(residuals := y - candidates @ x.T)
        if (badness >= before * (1 - _SETTLED)).all():
            break
    return candidates, badness
