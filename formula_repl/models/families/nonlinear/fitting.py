"""Finding the parameters of a curve by least squares."""

from dataclasses import replace

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.new_rows import NewRows
from formula_repl.models.families.linear.fit import numeric_response
from formula_repl.models.families.nonlinear.curve import Curve
from formula_repl.models.families.nonlinear.fit import NonlinearFit
from formula_repl.numerics.optimisation.gauss_newton import (
    Control,
    Residuals,
    Solution,
    Tracer,
    gauss_newton,
    linear_part,
    within_bounds,
)
from formula_repl.syntax.nodes import Call
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Floats
from formula_repl.values.matrix import Matrix


def fit_nonlinear(
    call: Call,
    rows: NewRows,
    curve: Curve,
    start: Floats,
    control: Control,
    bounds: Floats | None = None,
    trace: Tracer | None = None,
) -> NonlinearFit:
    _require_rows(rows, len(start))
    solution = solve(residual_function(curve, rows), start, bounds, control, trace)
    fitted = curve.on(rows)(solution.parameters)
    return NonlinearFit(call, rows.frame, curve, control, solution, fitted, bounds)


def fit_partly_linear(
    call: Call, rows: NewRows, curve: Curve, start: Floats, control: Control, trace: Tracer | None
) -> NonlinearFit:
    """The curve gives columns, whose multiples are solved for (Golub and Pereyra, 1973)."""
    value_at, roots = curve.evaluator(rows), _root_weights(rows)
    first, response = Matrix.from_value(value_at(start)), roots * numeric_response(rows.frame)
    count, width = first.numbers.shape
    if count != rows.nrow:
        raise RxError("the right side must give a number, or a row of a matrix, for each row")
    _require_rows(rows, len(start) + width)

    def solved(parameters: Floats) -> tuple[Floats, Floats]:
        columns = Matrix.from_value(value_at(parameters)).numbers
        return linear_part(roots[:, None] * columns, response)

    found = gauss_newton(lambda parameters: solved(parameters)[1], start, control, trace)
    headers = enumerate(text_items(first.columns) if first.columns else [""] * width, 1)
    names = [
        f".lin.{name}" if name else f".lin{place if width > 1 else ''}" for place, name in headers
    ]
    curve = replace(curve, multiples=tuple(names))
    best = np.concatenate([found.parameters, solved(found.parameters)[0]])
    solution = Solution.at(residual_function(curve, rows), best, found.steps, found.problem)
    return NonlinearFit(call, rows.frame, curve, control, solution, curve.on(rows)(best))


def _require_rows(rows: NewRows, parameters: int) -> None:
    if np.count_nonzero(_root_weights(rows)) <= parameters:
        raise RxError("there must be more complete rows than parameters")


def solve(
    residuals_at: Residuals,
    start: Floats,
    bounds: Floats | None,
    control: Control,
    trace: Tracer | None = None,
) -> Solution:
    if bounds is None:
        return gauss_newton(residuals_at, start, control, trace)
    return within_bounds(residuals_at, start, bounds, control, trace)


def _root_weights(rows: NewRows) -> Floats:
    weights = rows.frame.weights
    return np.ones(rows.nrow) if weights is None else np.sqrt(weights)


def residual_function(curve: Curve, rows: NewRows) -> Residuals:
    fitted_at, roots, response = curve.on(rows), _root_weights(rows), numeric_response(rows.frame)

    def residuals_at(parameters: Floats) -> Floats:
        if not np.isfinite(fitted := fitted_at(parameters)).all():
            raise RxError("Missing value or an infinity produced when evaluating the model")
        return roots * (response - fitted)

    return residuals_at
