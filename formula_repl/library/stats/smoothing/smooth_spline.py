"""`smooth.spline`: a curve that trades closeness to the data against bending."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from formula_repl.digits import format_number
from formula_repl.errors import RxError, warn
from formula_repl.library.graphics.coordinates import coordinates
from formula_repl.numerics.smoothing.smoothing_spline import (
    Curve,
    Solution,
    SplineProblem,
    usual_knot_count,
)
from formula_repl.runtime.builtins.converters import Doubles
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse_lines
from formula_repl.syntax.nodes import Call
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import Floats, Value, Vector, doubles_or_na
from formula_repl.values.language import Language
from formula_repl.values.record import Record, Wrappable


@dataclass(frozen=True)
class SmoothSpline:
    description: ClassVar[str] = "made by smooth.spline()"
    call: Call
    curve: Curve
    # The rows as they were given: x, y and w.
    data: dict[str, Floats]
    # At each distinct x: x, y, w, yin and lev.
    points: dict[str, Floats]
    # cv.crit, pen.crit, df, spar, ratio and lambda.
    measures: dict[str, float]
    is_left_one_out: bool
    iterations: int

    def to_value(self) -> Record:
        numbers = {k: doubles_or_na(np.array([v])) for k, v in self.measures.items()}
        parts: dict[str, Wrappable] = {**self.points, "data": self.data, "n": len(self.data["x"])}
        parts |= {"cv": self.is_left_one_out, **numbers, "call": Language(self.call)}
        return Record(self, parts, ["smooth.spline"])


@builtin("smooth.spline", runs_first=("y",))
def smooth_spline(
    context: Context,
    x: Value,
    y: Value | None = None,
    w: Doubles | None = None,
    df: float | None = None,
    spar: float | None = None,
    lambda_: float | None = None,
    cv: bool = False,
    all_knots: bool = False,
    nknots: int | None = None,
    *,
    df_offset: float = 0,
    penalty: float = 1,
    tol: float | None = None,
) -> SmoothSpline:
    """Fit a cubic smoothing spline. df, spar or lambda sets its smoothness, or cross-validation.

    > round(smooth.spline(cars$speed, cars$dist)$df, 2)
    [1] 2.64
    """
    points = coordinates(context, x, y)
    data = {"x": points.x, "y": points.y, "w": np.ones(len(points.x)) if w is None else w}
    problem = _problem(data, tol, all_knots, nknots)
    if spar is not None and lambda_ is not None:
        raise RxError("must not specify both 'spar' and 'lambda'")
    if cv and len(problem.x) < len(points.x):
        warn("cross-validation with non-unique 'x' values seems doubtful")
    if df is not None and not 1 < df <= len(problem.x):
        raise RxError(
            f"'df' must be above 1, and at most {len(problem.x)}, the distinct 'x' values"
        )

    def validation(found: Solution) -> float:
        return (
            problem.leave_one_out(found)
            if cv
            else problem.generalised_cv(found, df_offset, penalty)
        )

    def score(found: Solution) -> float:
        if df is not None:
            return (found.df - df) ** 2
        return problem.leave_each_x_out(found) if cv else validation(found)

    iterations = 0
    if spar is not None:
        lambda_ = problem.smoothing_for(spar)
    elif lambda_ is None:
        spar, lambda_, iterations = problem.search(score)
    if not 0 <= lambda_ < np.inf:
        raise RxError("'lambda' must be finite and not negative")
    found = problem.solve(lambda_)
    by_x: dict[str, Floats] = {
        "x": problem.x,
        "y": found.fitted,
        "w": problem.totals,
        "yin": problem.means,
    }
    measures = {"cv.crit": validation(found), "pen.crit": problem.misfit(found), "df": found.df}
    measures |= {
        "spar": np.nan if spar is None else spar,
        "ratio": problem.ratio,
        "lambda": lambda_,
    }
    by_x["lev"] = problem.leverages(found)
    return SmoothSpline(context.matched_call(), found.curve, data, by_x, measures, cv, iterations)


@builtin("predict.smooth.spline")
def predict_smooth_spline(
    object: SmoothSpline, x: Vector | None = None, deriv: int = 0
) -> Wrappable:
    """The curve, or a derivative of it, as a list of x and y."""
    if not 0 <= deriv <= 3:
        raise RxError("'deriv' must be between 0 and 3")
    if x is not None and x.kind == "list":
        raise RxError("'x' must be a numeric vector", hint="Give the column, as in new$speed.")
    places = object.points["x"] if x is None else as_floats(x)
    return {"x": x or places, "y": doubles_or_na(object.curve.at(places, deriv))}


@builtin("fitted.smooth.spline")
def fitted_smooth_spline(object: SmoothSpline) -> Floats:
    """The curve at each row."""
    return object.curve.at(object.data["x"])


@builtin("residuals.smooth.spline")
def residuals_smooth_spline(object: SmoothSpline) -> Floats:
    """Each row's response less the curve."""
    return object.data["y"] - fitted_smooth_spline(object)


@builtin("print.smooth.spline")
def print_smooth_spline(context: Context, x: SmoothSpline) -> Invisible:
    """Show how smooth the spline is, and how close."""
    shown = {
        name: "NA" if np.isnan(number) else format_number(number, context.style.digits)
        for name, number in x.measures.items()
    }
    search = f" ({x.iterations} iterations)" if x.iterations else ""
    squares = "RSS" if (x.data["w"] == 1).all() else "weighted RSS"
    context.write_lines(
        [
            "Call:",
            *deparse_lines(x.call),
            "",
            f"Smoothing Parameter  spar= {shown['spar']}  lambda= {shown['lambda']}{search}",
            f"Equivalent Degrees of Freedom (Df): {shown['df']}",
            f"Penalized Criterion ({squares}): {shown['pen.crit']}",
            f"{'PRESS(l.o.o. CV)' if x.is_left_one_out else 'GCV'}: {shown['cv.crit']}",
        ]
    )
    return Invisible(context.value_of("x"))


def _problem(
    data: dict[str, Floats], tolerance: float | None, all_knots: bool, knots: int | None
) -> SplineProblem:
    x, y, weights = data.values()
    if len(weights) != len(x):
        raise RxError("lengths of 'x' and 'w' must match")
    if not all(np.isfinite(part).all() for part in (x, y, weights)):
        raise RxError("missing or infinite values in inputs are not allowed")
    if len(x) < 4:
        raise RxError("need at least four unique 'x' values")
    if not weights.any() or weights.min() < 0:
        raise RxError("the weights must not be negative, nor all zero")
    if tolerance is None:
        tolerance = 1e-6 * float(np.ptp(np.quantile(x, [0.25, 0.75])) or np.ptp(x) or 1)
    if not tolerance > 0:
        raise RxError("'tol' must be strictly positive and finite")
    return SplineProblem(
        x, y, weights, tolerance, lambda n: n if all_knots else knots or usual_knot_count(n)
    )
