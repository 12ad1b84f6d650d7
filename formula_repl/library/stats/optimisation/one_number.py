"""Minima, roots and integrals of a user's function of one number."""

import math
from typing import Literal

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.library.stats.optimisation.objective import LARGEST, TOLERANCE, Objective
from formula_repl.numerics.optimisation.brent import Point, find_minimum, find_root
from formula_repl.numerics.optimisation.quadrature import integral
from formula_repl.runtime.builtins.converters import Dots, Doubles
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Floats, Value, Vector, doubles_or_na, integers
from formula_repl.values.environment import Function
from formula_repl.values.extract import member
from formula_repl.values.language import Language
from formula_repl.values.record import Wrappable, wrap


def _ends(interval: Floats | None, lower: float | None, upper: float | None) -> tuple[float, float]:
    if interval is not None and len(interval):
        lower = float(interval.min()) if lower is None else lower
        upper = float(interval.max()) if upper is None else upper
    if lower is None or upper is None or not -math.inf < lower < upper < math.inf:
        raise RxError("the interval must have finite ends, with 'lower' below 'upper'")
    return lower, upper


@builtin("optimize", "optimise")
def optimize(
    context: Context,
    f: Function,
    interval: Doubles | None = None,
    *,
    dots: Dots,
    lower: float | None = None,
    upper: float | None = None,
    maximum: bool = False,
    tol: float = TOLERANCE,
) -> Wrappable:
    """Find where a function of one number is least, or greatest, within an interval.

    > optimize(function(x) (x - 2)^2, c(0, 5))$minimum
    [1] 2
    """
    if not tol > 0:
        raise RxError("'tol' must be positive")
    objective, sign = Objective(context, f, dots), -1 if maximum else 1
    best = find_minimum(lambda x: objective.finite(x, sign), *_ends(interval, lower, upper), tol)
    return {"maximum" if maximum else "minimum": best, "objective": objective.value(best)}


@builtin("uniroot")
def uniroot(
    context: Context,
    f: Function,
    interval: Doubles | None = None,
    *,
    dots: Dots,
    lower: float | None = None,
    upper: float | None = None,
    f_lower: float | None = None,
    f_upper: float | None = None,
    extendInt: Literal["no", "yes", "downX", "upX"] = "no",
    check_conv: bool = False,
    tol: float = TOLERANCE,
    maxiter: int = 1000,
) -> Wrappable:
    """Find where a function of one number is zero, between two points where its signs differ.

    > round(uniroot(function(x) x^2 - 2, c(0, 2))$root, 3)
    [1] 1.414
    """
    if not (tol > 0 and maxiter > 0):
        raise RxError("'tol' and 'maxiter' must be positive")
    objective = Objective(context, f, dots)
    low, high = (
        (x, objective.number(x) if known is None else known)
        for x, known in zip(_ends(interval, lower, upper), (f_lower, f_upper), strict=True)
    )
    widenings, step = 0, 0.01 * max(1e-4, abs(low[0]), abs(high[0]))
    while extendInt != "no" and np.sign(low[1]) * np.sign(high[1]) > 0 and widenings < maxiter:
        is_root_below = (low[1] > 0) == (extendInt == "upX")
        if extendInt == "yes" or is_root_below:
            low = low[0] - step, objective.number(low[0] - step)
        if extendInt == "yes" or not is_root_below:
            high = high[0] + step, objective.number(high[0] + step)
        widenings, step = widenings + 1, 2 * step
    if not np.sign(low[1]) * np.sign(high[1]) <= 0:
        hint = f"They are {low[1]:.4g} and {high[1]:.4g}. Try a wider interval."
        raise RxError("f() values at end points not of opposite sign", hint=hint)
    root = find_root(objective.finite, _bounded(low), _bounded(high), tol, maxiter)
    if not root.converged:
        problem = f"_NOT_ converged in {maxiter} iterations"
        if check_conv:
            raise RxError(problem)
        warn(problem)
    return {
        "root": root.x,
        "f.root": objective.value(root.x),
        "iter": root.steps + widenings,
        "init.it": integers([widenings or None]),
        "estim.prec": doubles_or_na(np.array([root.precision])),
    }


def _bounded(point: Point) -> Point:
    return point[0], min(max(point[1], -LARGEST), LARGEST)


@builtin("integrate")
def integrate(
    context: Context,
    f: Function,
    lower: float,
    upper: float,
    dots: Dots,
    subdivisions: int = 100,
    rel_tol: float = TOLERANCE,
    abs_tol: float | None = None,
) -> Value:
    """The area under a vectorised function. Either limit may be infinite.

    > integrate(dnorm, -Inf, Inf)
    1 with absolute error < 9.4e-05
    """
    abs_tol = rel_tol if abs_tol is None else abs_tol
    if not 1 <= subdivisions <= 10**6 or (abs_tol <= 0 and rel_tol < 1.2e-14):
        raise RxError("invalid parameter values")
    objective = Objective(context, f, dots)

    def heights(x: Floats) -> Floats:
        if not np.isfinite(found := objective.numbers(x, len(x))).all():
            raise RxError("non-finite function value")
        return found

    area, error, pieces = integral(heights, lower, upper, abs_tol, rel_tol, subdivisions)
    parts: dict[str, Wrappable] = {
        "value": area,
        "abs.error": error,
        "subdivisions": pieces,
        "message": "OK",
        "call": Language(context.matched_call()),
    }
    return wrap(parts).with_class("integrate")


@builtin("print.integrate")
def print_integrate(context: Context, x: Vector, digits: int | None = None) -> Invisible:
    """Show an integral with a bound on its error."""
    area, error = (
        "".join(text_items(context.call("format", member(x, name), digits=figures)))
        for name, figures in (("value", digits), ("abs.error", 2))
    )
    context.write(f"{area} with absolute error < {error}\n")
    return Invisible(x)
