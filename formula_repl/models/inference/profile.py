"""Profile-likelihood intervals (Venables and Ripley, 2002, section 8.4).

A coefficient is held at steps away from its estimate while the others are refitted. The
signed root of the rise in deviance is nearly a straight line, and the limits are where a
spline through it crosses the normal quantiles.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from statistics import NormalDist
from typing import NamedTuple, TypeAlias

import numpy as np

from formula_repl.errors import RxError
from formula_repl.numerics.smoothing.splines import interpolate_cubic
from formula_repl.values.core import Floats

_STEPS_TO_REACH = 5
_MOST_STEPS = 9
# The deviance may fall by this much through the rounding of a fit that has converged.
_SLACK = 1e-3


class ProfilePoint(NamedTuple):
    """A refit: how far its scaled deviance has risen, and all its coefficients."""

    rise: float
    coefficients: Floats


# Refits at each of some values of the held coefficient, which lead away from its estimate.
Walk: TypeAlias = Callable[[Iterable[float]], Iterator[ProfilePoint]]


class Profile(NamedTuple):
    """`coefficients` has a row for each signed root, and the one at `place` was held."""

    place: int
    roots: Floats
    coefficients: Floats

    @classmethod
    def along(
        cls, walk: Walk, estimates: Floats, place: int, error: float, reach: float
    ) -> "Profile":
        """Follow the signed root each way until it passes `reach`."""
        points = [(0.0, estimates)]
        for sign in (-1, 1):
            stride = sign * error * reach / _STEPS_TO_REACH
            for rise, refit in walk(estimates[place] + stride * np.arange(1, _MOST_STEPS + 1)):
                if rise <= -_SLACK:
                    message = "profiling has found a better solution, so the fit had not converged"
                    raise RxError(message)
                points.append((sign * math.sqrt(max(rise, 0)), refit))
                if rise >= reach**2:
                    break
        roots, refits = zip(*sorted(points, key=lambda point: point[1][place]), strict=True)
        return cls(place, np.array(roots), np.array(refits))

    def limits(self, level: float) -> Floats:
        """NaN for one that is never reached."""
        values = self.coefficients[:, self.place]
        if len(values) < 2:
            return np.full(2, np.nan)
        grid = np.linspace(values[0], values[-1], 3 * len(values))
        curve = interpolate_cubic(values, self.roots, grid)
        order = np.argsort(curve)
        quantile = NormalDist().inv_cdf((1 + level) / 2)
        return np.interp([-quantile, quantile], curve[order], grid[order], np.nan, np.nan)
