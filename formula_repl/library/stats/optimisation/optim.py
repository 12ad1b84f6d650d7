"""Minima of a user's function of several numbers."""

import math
from typing import Literal

import numpy as np

from formula_repl.errors import RxError, advise, listing, warn
from formula_repl.library.stats.optimisation.objective import TOLERANCE, Objective
from formula_repl.numerics.optimisation import descent
from formula_repl.numerics.optimisation.brent import find_minimum
from formula_repl.runtime.builtins.converters import Dots, Doubles, Numbers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import Floats, Vector, doubles, integers, list_of
from formula_repl.values.environment import Function
from formula_repl.values.matrix import matrix
from formula_repl.values.record import Wrappable


@builtin("optim")
def optim(
    context: Context,
    par: Numbers,
    fn: Function,
    gr: Function | None = None,
    *,
    dots: Dots,
    method: Literal["Nelder-Mead", "BFGS", "L-BFGS-B", "Brent"] = "Nelder-Mead",
    lower: Doubles | None = None,
    upper: Doubles | None = None,
    control: Vector | None = None,
    hessian: bool = False,
) -> Wrappable:
    """Find where a function of several numbers is least, starting from `par`.

    `control` may set fnscale (-1 to maximise), parscale, ndeps, maxit, reltol and abstol.
    Bounds need the method "L-BFGS-B", which stops by factr and pgtol instead.

    > round(optim(c(0, 0), function(p) sum((p - 1:2)^2), method = "BFGS")$par, 3)
    [1] 1 2
    """
    n, settings = len(par), _settings(control, len(par), 500 if method == "Nelder-Mead" else 100)
    scale, units = settings["fnscale"][0], settings["parscale"]
    box = _bound(lower, -math.inf, n) / units, _bound(upper, math.inf, n) / units
    if not (box[0] <= box[1]).all():
        raise RxError("'lower' cannot exceed 'upper', and neither can be NA")
    if np.isfinite(box).any() and method not in ("L-BFGS-B", "Brent"):
        warn("bounds can only be used with method L-BFGS-B (or Brent)")
        method = "L-BFGS-B"

    objective, named = Objective(context, fn, dots), doubles((), par.name_vector).attrs
    gradient = None if gr is None else Objective(context, gr, dots)

    def height(x: Floats) -> float:
        return float(objective.number(Vector("double", x * units, None, named)) / scale)

    def slope(x: Floats, within: descent.Box | None = None) -> Floats:
        if gradient is None:
            found = descent.central_differences(height, x, settings["ndeps"], within)
        else:
            point = Vector("double", x * units, None, named)
            found = gradient.numbers(point, n) * units / scale
        if not np.isfinite(found).all():
            raise RxError("non-finite finite-difference value" if gr is None else "non-finite 'gr'")
        return found

    start = np.clip(as_floats(par) / units, *box)
    if not (np.isfinite(start).all() and math.isfinite(first := height(start))):
        raise RxError("function cannot be evaluated at initial parameters")
    limits = descent.Limits(int(settings["maxit"][0]), settings["reltol"][0], settings["abstol"][0])
    if method == "L-BFGS-B":
        stops = limits.steps, settings["factr"][0], settings["pgtol"][0]
        found = descent.within_box(height, lambda x: slope(x, box), start, box, *stops)
    elif method == "Brent":
        found = _along_line(height, box, limits.relative)
    elif method == "BFGS":
        found = descent.variable_metric(height, slope, start, first, limits)
    else:
        if n == 1:
            warn("one-dimensional optimization by Nelder-Mead is unreliable: use optimize()")
        found = descent.nelder_mead(height, start, first, limits)
    result: dict[str, Wrappable] = {
        "par": doubles(found.x * units).with_attrs(par.attrs),
        "value": found.height * scale,
        "counts": integers([found.evaluations, found.gradients], ["function", "gradient"]),
        "convergence": found.status,
        "message": found.message,
    }
    if hessian:
        second = descent.central_differences(slope, found.x, settings["ndeps"] / units)
        second = scale * (second + second.T) / 2 / np.outer(units, units)
        result["hessian"] = matrix(second, par.name_vector, par.name_vector)
    return result


@builtin("nlm")
def nlm(
    context: Context,
    f: Function,
    p: Doubles,
    *,
    dots: Dots,
    hessian: bool = False,
    iterlim: int = 100,
) -> Wrappable:
    """Find where a smooth function of several numbers is least, starting from `p`.

    The search is not R's, so the last digits, the gradient and the count of steps differ.

    > round(nlm(function(x) sum((x - 1:2)^2), c(0, 0))$estimate, 3)
    [1] 1 2
    """

    height = Objective(context, f, dots).number

    def slope(x: Floats) -> Floats:
        return descent.central_differences(height, x, 1e-6 * np.maximum(np.abs(x), 1))

    if not (len(p) and np.isfinite(p).all() and math.isfinite(first := height(p))):
        raise RxError("function cannot be evaluated at initial parameters")
    limits = descent.Limits(max(iterlim, 1), 1e-15, -math.inf)
    found = descent.variable_metric(height, slope, p, first, limits)
    result: dict[str, Wrappable] = {
        "minimum": found.height,
        "estimate": found.x,
        "gradient": slope(found.x),
    }
    if hessian:
        second = descent.central_differences(slope, found.x, 1e-4 * np.maximum(np.abs(found.x), 1))
        result["hessian"] = (second + second.T) / 2
    code = 1 if found.status == descent.CONVERGED else 4
    return result | {"code": code, "iterations": found.gradients}


def _along_line(height: descent.Surface, box: descent.Box, tol: float) -> descent.Minimum:
    if len(box[0]) != 1 or not np.isfinite(box).all():
        raise RxError('method "Brent" needs one parameter, with finite bounds')
    best = np.array([find_minimum(lambda x: height(np.array([x])), box[0][0], box[1][0], tol)])
    return descent.Minimum(best, height(best), None, None, descent.CONVERGED)


def _bound(given: Floats | None, default: float, n: int) -> Floats:
    return np.resize(default if given is None or not len(given) else given, n)


def _settings(control: Vector | None, n: int, steps: int) -> dict[str, Floats]:
    if n == 0:
        raise RxError("'par' is empty")
    single = {"fnscale": 1, "maxit": steps, "reltol": TOLERANCE**2, "abstol": -math.inf}
    single |= {"factr": 1e7, "pgtol": 0, "trace": 0}
    settings = {name: np.full(1, float(number)) for name, number in single.items()}
    settings |= {"parscale": np.ones(n), "ndeps": np.full(n, 1e-3)}
    control = control or list_of(())
    for position, name in enumerate(control.names or [""] * len(control)):
        if name not in settings:
            raise RxError(f"'control' may set only {listing(settings)}, not '{name}'")
        given = as_floats(as_vector(control.element(position)))
        if len(given) != len(settings[name]) or np.isnan(given).any():
            raise RxError(f"'{name}' is of the wrong length, or NA")
        settings[name] = given
    if settings["trace"][0]:
        advise("optim() shows no trace of its steps")
    if not 1 <= settings["maxit"][0] < math.inf:
        raise RxError("'maxit' must be at least 1")
    return settings
