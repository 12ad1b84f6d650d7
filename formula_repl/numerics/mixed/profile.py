"""Profile intervals for any smooth function g of the parameters.

Wherever the deviance plus a spring (g - anchor)² is least, no other point with that g has a
lower deviance: it lies on g's profile. So the anchor is moved until the deviance has risen by
the cutoff, and nothing has to be reparametrised or constrained.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.mixed.optimiser import Point, differences, minimise
from formula_repl.numerics.mixed.small_sample import parameter_covariance

# The spring's stiffness, relative to the profile's own at its minimum.
_SOFT, _STIFF = 30.0, 30_000.0
_MOST_DOUBLINGS = 14

Measured = Callable[[Floats], tuple[float, Floats]]


class Quantity(NamedTuple):
    """`measure` gives the value and its gradient. `widest` limits a guess at its error."""

    measure: Measured
    lowest: float = -math.inf
    highest: float = math.inf
    widest: float = math.inf


class Profile:
    """`nudged` is the estimates with no variance exactly zero, where g would have a corner."""

    def __init__(self, deviance: Measured, estimates: Floats, nudged: Floats) -> None:
        self._deviance, self._nudged = deviance, nudged
        self._least = deviance(estimates)[0]
        curvature = differences(lambda near: deviance(near)[1], estimates)
        self._curvature = (curvature + curvature.T) / 2
        self._covariance = parameter_covariance(self._curvature)

    def interval(self, quantity: Quantity, z: float) -> tuple[float, float]:
        return self._limit(quantity, z, quantity.lowest), self._limit(quantity, z, quantity.highest)

    def _limit(self, quantity: Quantity, z: float, bound: float) -> float:
        """A soft spring stops short of a bound, so a stiff one checks that it can be reached."""
        limit = self._search(quantity, z, bound, _SOFT)
        return self._search(quantity, z, bound, _STIFF) if limit == bound else limit

    def _search(self, quantity: Quantity, z: float, bound: float, spring: float) -> float:
        from scipy.optimize import brentq

        centre, slope = quantity.measure(self._nudged)
        error = min(math.sqrt(slope @ self._covariance @ slope) or math.inf, quantity.widest)
        stiffness, at = spring / error**2, self._nudged

        @cache
        def pulled_to(anchor: float) -> tuple[float, float]:
            """How far past the cutoff the deviance is, and g."""
            nonlocal at

            def objective(parameters: Floats) -> Point:
                deviance, gradient = self._deviance(parameters)
                value, slope = quantity.measure(parameters)
                stretch = value - anchor
                curvature = self._curvature + 2 * stiffness * np.outer(slope, slope)
                gradient = gradient + 2 * stiffness * stretch * slope
                return Point(deviance + stiffness * stretch**2, gradient, curvature)

            found = minimise(objective, np.where(np.abs(at) < 1e-3, self._nudged, at), 1e-8).at
            rise, value = self._deviance(found)[0] - self._least, quantity.measure(found)[0]
            if quantity.lowest < anchor < quantity.highest:
                at = found
            return math.sqrt(max(rise, 0)) - z, value

        direction, inside = -1 if bound == quantity.lowest else 1, centre
        for doublings in range(_MOST_DOUBLINGS):
            reach = z * error * 0.6 * 2**doublings
            outside = min(max(centre + direction * reach, quantity.lowest), quantity.highest)
            if pulled_to(outside)[0] > 0:
                if pulled_to(inside)[0] > 0:
                    return math.nan
                anchor = brentq(lambda a: pulled_to(a)[0], inside, outside, xtol=1e-7 * error)
                return pulled_to(anchor)[1]
            if outside == bound:
                break
            inside = outside
        return bound
