"""Profile intervals for the parameters of a nonlinear fit."""

import math

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.new_rows import NewRows
from formula_repl.models.families.nonlinear.fit import NonlinearFit
from formula_repl.models.families.nonlinear.fitting import residual_function, solve
from formula_repl.numerics.distributions.tails import t_multiplier
from formula_repl.values.core import Floats
from formula_repl.values.environment import Evaluate

_STEPS_TO_REACH = 4
_MOST_STEPS = 40


def profile_limits(fit: NonlinearFit, place: int, level: float, evaluate: Evaluate) -> Floats:
    """Where holding one parameter raises the residual sum of squares by t squared variances.

    See Bates and Watts (1988), section 6.1. A limit that is never reached is NaN.
    """
    from scipy.optimize import brentq

    residuals_at = residual_function(fit.curve, NewRows(fit.frame, None, evaluate))
    best, covariance = fit.solution.parameters, fit.estimates.covariance
    reach, error = t_multiplier(level, fit.df_residual), math.sqrt(covariance[place, place])
    # The other parameters at each value tried: the nearest is where the next refit starts.
    trail = {best[place]: np.delete(best, place)}
    bounds = None if fit.bounds is None else np.delete(fit.bounds, place, axis=1)
    control = fit.control._replace(warn_only=False)

    def shortfall(value: float) -> float:
        def held(others: Floats) -> Floats:
            return residuals_at(np.insert(others, place, value))

        if fit.bounds is not None and not fit.bounds[0, place] <= value <= fit.bounds[1, place]:
            raise RxError("the parameter is out of its bounds")
        others = trail[min(trail, key=lambda tried: abs(tried - value))]
        if len(others):
            others = trail[value] = solve(held, others, bounds, control).parameters
        residuals = held(others)
        return reach - math.sqrt(max(float(residuals @ residuals) - fit.deviance, 0)) / fit.sigma

    def limit(direction: int) -> float:
        inside, stride = best[place], direction * reach * error / _STEPS_TO_REACH
        for _ in range(_MOST_STEPS):
            try:
                if shortfall(inside + stride) <= 0:
                    return float(brentq(shortfall, inside, inside + stride, xtol=1e-9 * error))
                inside, stride = inside + stride, 1.25 * stride
            except RxError:
                # The curve is undefined there, or the refit started too far away.
                stride /= 2
        return math.nan

    return np.array([limit(-1), limit(1)])
