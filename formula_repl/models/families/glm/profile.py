"""Profile-likelihood intervals for a glm (Venables and Ripley, 2002, section 8.4).

A coefficient is held at steps away from its estimate while the others are refitted. The
signed root of the rise in deviance is nearly a straight line, and the limits are where a
spline through it crosses the normal quantiles.
"""

import math
from collections.abc import Iterator
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.design import Design
from formula_repl.models.families.glm.fit import GlmFit
from formula_repl.numerics.smoothing.splines import interpolate_cubic
from formula_repl.numerics.solver.irls import irls
from formula_repl.numerics.solver.misfit import linear_combination
from formula_repl.values.core import Floats, Ints

_STEPS_TO_REACH = 5
_MOST_STEPS = 9
# The deviance may fall by this much through the rounding of a fit that has converged.
_SLACK = 1e-3


class _Columns(NamedTuple):
    """Some columns of a design."""

    design: Design
    places: Ints

    @property
    def shape(self) -> tuple[int, int]:
        return self.design.shape[0], len(self.places)

    @property
    def has_intercept(self) -> bool:
        return self.design.has_intercept and 0 in self.places

    def block(self, rows: slice) -> Floats:
        return self.design.block(rows)[:, self.places]


def profile_interval(fit: GlmFit, place: int, level: float) -> Floats:
    """The two limits for the coefficient at `place`, with NaN for one that is never reached."""
    if fit.aliased[place] or not fit.dispersion > 0:
        return np.full(2, np.nan)
    reach = _reach(fit, (1 - level) / 4)
    points = [*_walk(fit, place, -reach), (fit.solution.coefficients[place], 0.0)]
    values, roots = np.array(sorted([*points, *_walk(fit, place, reach)])).T
    grid = np.linspace(values[0], values[-1], 3 * len(values))
    curve = interpolate_cubic(values, roots, grid)
    order = np.argsort(curve)
    quantile = NormalDist().inv_cdf((1 + level) / 2)
    return np.interp([-quantile, quantile], curve[order], grid[order], np.nan, np.nan)


def _reach(fit: GlmFit, alpha: float) -> float:
    """How far the signed root is followed: somewhat past the quantile that is wanted."""
    if fit.family.dispersion is not None:
        return NormalDist().inv_cdf(1 - alpha / 2)
    from scipy.special import stdtrit

    return float(stdtrit(fit.frame.nrow - len(fit.names), 1 - alpha / 2))


def _walk(fit: GlmFit, place: int, reach: float) -> Iterator[tuple[float, float]]:
    """Values of the coefficient on one side of its estimate, each with its signed root."""
    others = _Columns(fit.design, fit.solution.kept[fit.solution.kept != place])
    column = linear_combination(fit.design, 1.0 * (np.arange(len(fit.names)) == place))
    stride = math.sqrt(fit.with_aliased(fit.covariance)[place, place]) * reach / _STEPS_TO_REACH
    offset = 0 if fit.problem.offset is None else fit.problem.offset
    eta = fit.linear_predictors
    for step in range(1, _MOST_STEPS + 1):
        value = fit.solution.coefficients[place] + step * stride
        point = irls(others, fit.problem._replace(offset=offset + column * value), eta).point
        eta, rise = point.eta, (point.deviance - fit.deviance) / fit.dispersion
        if rise <= -_SLACK:
            raise RxError("profiling has found a better solution, so the fit had not converged")
        root = math.sqrt(max(rise, 0))
        yield value, math.copysign(root, reach)
        if root >= abs(reach):
            return
