"""The profile likelihood of a power of the response (Box and Cox, 1964)."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.numerics.solver.least_squares import least_squares
from formula_repl.values.core import Floats


def box_cox_profile(fit: LinearFit, powers: Floats, *, unitless: bool) -> Floats:
    """-n/2 log RSS for each power, with the response scaled so that the RSS are comparable.

    When `unitless`, the response is first measured in its own geometric mean, as MASS does.
    With an intercept that only adds a constant.
    """
    if not (fit.response > 0).all():
        raise RxError("response variable must be positive")
    if fit.frame.offset is not None:
        raise RxError("a fit with an offset has no Box-Cox profile: the offset would change scale")
    logs, weights = np.log(fit.response), fit.prior_weights
    log_mean = float(np.mean(logs if weights is None else logs[weights > 0]))
    # Working near 1 loses no digits, and an intercept absorbs the difference.
    origin = log_mean if unitless or fit.terms.has_intercept else 0
    profile = np.empty(len(powers))
    for place, power in enumerate(powers.tolist()):
        y = np.expm1(power * (logs - origin)) / power if power else logs - origin
        if not np.isfinite(y).all():
            raise RxError(f"the response is too extreme to raise to the power {power:g}")
        log_scale = (1 - power) * (log_mean - origin) + (0 if unitless else origin)
        residual_ss = least_squares(fit.design, y, weights, fit.tol).residual_ss
        profile[place] = -fit.nobs * (np.log(residual_ss) / 2 + log_scale)
    return profile
