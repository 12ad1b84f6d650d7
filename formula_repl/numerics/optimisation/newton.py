"""Maximise a log-likelihood by Newton's method, from its exact first and second derivatives.

Progress is judged by the gain that one more step promises, which does not depend on how the
parameters are scaled. Near a maximum that gain is squared at each step. Where the likelihood only
levels off, the gain shrinks by a steady factor while the steps stay long: those coefficients are
running to infinity.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from formula_repl.errors import RxError
from formula_repl.numerics.arrays import Floats, Mask

_SETTLED_GAIN = 1e-12
# Below this, a gain that is still `_SLOW_SHRINKING` of the one before is levelling off.
_LEVEL_GAIN = 1e-8
_SLOW_SHRINKING = 0.01
# In standard errors at the start. A shorter step is rounding error.
_LONG_STEP = 0.01
# Under heavy tails, steps grow until the information is lost in rounding, so this ends it sooner.
_VAST_STEP, _SMALL_GAIN = 1e4, 1e-4
# A coefficient that moves by less than this share of the largest movement is at rest.
_NEGLIGIBLE_SHARE = 0.01
_ROUNDING = 1e-13
_FLATTEST = 1e-15
_MOST_HALVINGS = 40


class Surface(NamedTuple):
    """A log-likelihood at a point. `information` is minus its second derivatives."""

    value: float
    gradient: Floats
    information: Floats

    @classmethod
    def impossible(cls) -> "Surface":
        """For parameters out of their range. The step that led there is halved."""
        return cls(-math.inf, np.zeros(0), np.zeros((0, 0)))

    @property
    def is_finite(self) -> bool:
        return math.isfinite(self.value + self.gradient.sum() + self.information.sum())


Likelihood: TypeAlias = Callable[[Floats], Surface]


class Maximum(NamedTuple):
    at: Floats
    value: float
    # The inverse of the information, with zeros for a parameter that was held.
    covariance: Floats
    steps: int
    # True also if the likelihood levelled off.
    converged: bool
    # 1 or -1 for a parameter that runs to that infinity, and 0 for the others.
    runaway: Floats
    # Where one more step would lead: under a runaway, its direction.
    last_step: Floats

    @property
    def information(self) -> Floats:
        return np.linalg.pinv(self.covariance).astype(np.float64)

    def transformed(self, change: Floats) -> "Maximum":
        """For the parameters `change @ at`. `runaway` then says only whether any runs away."""
        covariance = change @ self.covariance @ change.T
        return self._replace(
            at=change @ self.at, covariance=covariance, last_step=change @ self.last_step
        )


def maximise(
    likelihood: Likelihood,
    start: Floats,
    held: Mask | None = None,
    most_steps: int = 100,
    first: Surface | None = None,
) -> Maximum:
    """Parameters that are `held` stay as they start. `first` is the surface there, if known."""
    free = np.arange(len(start)) if held is None else np.flatnonzero(~held)
    block = np.ix_(free, free)
    at, surface = start, first or _surface_at(likelihood, start)
    if not surface.is_finite:
        raise RxError("the likelihood is zero at the starting values", hint="Try other ones.")
    precision = np.sqrt(np.abs(surface.information.diagonal()))
    covariance, runaway = np.zeros((len(at), len(at))), np.zeros(len(at))
    steps, last_gain = 0, math.inf
    while True:
        covariance[block] = _positive_inverse(surface.information[block])
        step = covariance @ surface.gradient
        gain = float(surface.gradient @ step) / 2
        moves = np.abs(step) * precision
        is_vast = gain < _SMALL_GAIN and moves.max(initial=0) > _VAST_STEP
        if is_vast or _SLOW_SHRINKING * last_gain < gain < _LEVEL_GAIN:
            if moves.max() > _LONG_STEP:
                runaway = np.where(moves > _NEGLIGIBLE_SHARE * moves.max(), np.sign(step), 0)
            break
        if steps >= most_steps:
            break
        if gain < _SETTLED_GAIN:
            at = at + step
            break
        if not (reached := _step_up(likelihood, at, surface.value, step)):
            break
        (at, surface), steps, last_gain = reached, steps + 1, gain
    converged = gain < _LEVEL_GAIN or is_vast
    return Maximum(at, surface.value, covariance, steps, converged, runaway, step)


def repeats_earlier(information: Floats, tol: float = 1e-11) -> Mask:
    """Which parameters keep less than `tol` of their information, given those before them?"""
    left = information.copy()
    repeats = np.zeros(len(left), dtype=bool)
    for place in range(len(left)):
        if left[place, place] > tol * information[place, place] > 0:
            left -= np.outer(left[place], left[place] / left[place, place])
        else:
            repeats[place] = True
    return repeats


def _surface_at(likelihood: Likelihood, at: Floats) -> Surface:
    with np.errstate(all="ignore"):
        return likelihood(at)


def _positive_inverse(information: Floats) -> Floats:
    """The inverse, with any upward bend turned down, so that a step by it always climbs."""
    if len(information) == 1 and information.item():
        return np.abs(1 / information)
    sizes = np.sqrt(np.abs(information.diagonal()))
    sizes[sizes == 0] = 1
    bends, directions = np.linalg.eigh(information / sizes / sizes[:, None])
    directions /= sizes[:, None]
    return np.asarray(directions / np.maximum(np.abs(bends), _FLATTEST) @ directions.T)


def _step_up(
    likelihood: Likelihood, at: Floats, value: float, step: Floats
) -> tuple[Floats, Surface] | None:
    """Halve the step until it leads no lower."""
    for _ in range(_MOST_HALVINGS):
        surface = _surface_at(likelihood, at + step)
        if surface.is_finite and surface.value >= value - _ROUNDING * (1 + abs(value)):
            return at + step, surface
        step = step / 2
    return None
