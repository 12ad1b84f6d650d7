"""Choose a power of the response: MASS's `boxcox`, and car's `boxCox`."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.graphics.coordinates import call_titled, positions
from formula_repl.models.families.linear.box_cox import box_cox_profile
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.numerics.smoothing.splines import interpolate_cubic
from formula_repl.runtime.builtins.converters import Dot, Dots, Doubles
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import describe
from formula_repl.values.core import Floats, Value, doubles
from formula_repl.values.environment import Promise
from formula_repl.values.language import is_formula

_SMOOTH_POINTS = 100
# Half the 95% point of chi-squared on one degree of freedom.
_DROP = 3.841458820694124 / 2


@builtin("boxcox", "car::boxCox")
def boxcox(
    context: Context,
    object: Value,
    lambda_: Doubles | None = None,
    plotit: bool = True,
    interp: bool | None = None,
    *,
    data: Value | None = None,
    subset: Promise | None = None,
    weights: Promise | None = None,
    family: Literal["bcPower"] = "bcPower",
    dots: Dots,
) -> dict[str, Floats] | Invisible:
    """Draw the log-likelihood of each power lambda of the response, with a 95% interval.

    object is a fit or a formula. The result has the powers in x and the log-likelihoods in y,
    interpolated to 100 points when drawn. boxcox() and boxCox() differ by a constant.

    > profile <- boxcox(lm(dist ~ speed, data = cars), lambda = 0:4 / 4, plotit = FALSE)
    > profile$x[which.max(profile$y)]
    [1] 0.5
    """
    rows = {"data": data, "subset": subset, "weights": weights}
    fit = _fit(context, object, {name: value for name, value in rows.items() if value})
    powers = -2 + np.arange(41) * 0.1 if lambda_ is None else lambda_
    if not len(powers) or not np.isfinite(powers).all():
        raise RxError("'lambda' must be one or more finite numbers")
    is_mass = context.name == "boxcox"
    profile = box_cox_profile(fit, powers, unitless=is_mass)
    if interp is None:
        interp = plotit and (len(powers) < _SMOOTH_POINTS or not is_mass)
    if interp and len(distinct := np.unique(powers, return_index=True)[1]) > 1:
        finer = np.linspace(powers.min(), powers.max(), _SMOOTH_POINTS)
        powers, profile = finer, interpolate_cubic(powers[distinct], profile[distinct], finer)
    result = {"x": powers, "y": profile}
    if not plotit:
        return result
    _draw(context, powers, profile, dots, "" if is_mass else "Profile Log-likelihood")
    return Invisible(result)


def _fit(context: Context, model: Value, rows: dict[str, Value]) -> LinearFit:
    if is_formula(model):
        model = context.call("lm", model, **rows)
    elif rows.keys() - {"data"}:
        raise RxError("'subset' and 'weights' go with a formula, not with a fit")
    if fit := LinearFit.behind(model):
        return fit
    raise RxError(f"{context.name}() needs a formula or a fit from lm(), not {describe(model)}")


def _draw(context: Context, powers: Floats, profile: Floats, dots: Dots, title: str) -> None:
    titles = {"main": title, "xlab": "λ", "ylab": "log-likelihood", "type": "l"}
    floor = profile.max() - _DROP
    heights = doubles([min(profile.min(), floor), profile.max()])
    limits = Dots([*dots, *([] if "ylim" in dots.named else [Dot("ylim", heights)])])
    call_titled(context, "plot", [powers, profile], limits, titles)
    context.call("abline", h=floor, lty=3)
    context.call("text", powers.min(), floor, "95%", adj=doubles([0, 0]))
    bottom = positions(context.call("par", "usr"))[2]
    context.call("segments", _landmarks(powers, profile, floor), bottom, y1=floor, lty=3)


def _landmarks(powers: Floats, profile: Floats, floor: float) -> Floats:
    """The best power, and those at which the profile crosses the floor."""
    before = np.flatnonzero(np.diff(profile > floor))
    shares = (floor - profile[before]) / np.diff(profile)[before]
    return np.append(powers[before] + shares * np.diff(powers)[before], powers[profile.argmax()])
