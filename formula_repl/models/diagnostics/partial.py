"""One predictor's part in a fit, with the others held fixed."""

import math
from typing import NamedTuple

import numpy as np

from formula_repl.formula.frame import ModelFrame
from formula_repl.models.diagnostics.influence import Influence
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.models.regression import Regression
from formula_repl.numerics.solver.least_squares import least_squares
from formula_repl.syntax.nodes import variable_names
from formula_repl.values.combine import match_positions
from formula_repl.values.core import Floats, Vector
from formula_repl.values.frame import rows_at


class Predictor(NamedTuple):
    """A term of one variable: its place among the terms, and what to draw it against."""

    term: int
    name: str
    values: Vector


def added_variable(fit: Regression, column: int) -> tuple[Floats, Floats]:
    """What the other columns leave of a kept one, and of the response.

    The slope of the second on the first is that column's coefficient. No refit is needed,
    because X (X'WX)^-1 holds each column's residual from the others, up to its scale.
    """
    solution = fit.solution
    direction = solution.inverse_triangle[column]
    blocks = [solution.orthonormal(x) @ direction for _, x in fit.design.blocks()]
    left = np.concatenate(blocks) / (direction @ direction)
    return left, fit.residuals_of("working") + solution.coefficients[solution.kept[column]] * left


def added_by_term(fit: Regression, term: int) -> Floats:
    """How the fitted values change when a term joins all the others."""
    solution, own = fit.solution, fit.estimated_terms == term
    directions = solution.inverse_triangle[own]
    along = np.linalg.lstsq(directions, solution.coefficients[solution.kept][own])[0]
    return np.concatenate([solution.orthonormal(x) @ along for _, x in fit.design.blocks()])


def t_for_adding(fit: LinearFit, column: Floats) -> float:
    """The t statistic that a further column would have. NaN if the fit spans it already."""
    roots = np.sqrt(1.0 if fit.prior_weights is None else fit.prior_weights)
    new = least_squares(fit.design, column, fit.prior_weights, fit.tol).residuals * roots
    length = np.linalg.norm(new)
    if length <= fit.tol * np.linalg.norm(column * roots) or fit.df_residual < 2:
        return math.nan
    effect = new @ fit.weighted_residuals / length
    return float(effect / np.sqrt((fit.residual_ss - effect**2) / (fit.df_residual - 1)))


def simulated_studentised(influence: Influence, noise: Floats) -> Floats:
    """The studentized residuals if the model were true, and these its standard normal errors."""
    fit, rows = influence.fit, influence.rows
    roots = np.sqrt(1.0 if fit.prior_weights is None else fit.prior_weights[rows])
    errors = np.zeros(fit.frame.nrow)
    errors[rows] = noise / roots
    solution = least_squares(fit.design, errors, fit.prior_weights, fit.tol)
    scaled = solution.residuals[rows] * roots / np.sqrt(1 - influence.hat)
    return np.asarray(scaled / np.sqrt((solution.residual_ss - scaled**2) / (fit.df_residual - 1)))


def main_effects(fit: Regression) -> list[Predictor]:
    """Each term that is not an interaction. One like poly(x, 2) is drawn against x."""
    frame, found = fit.frame, []
    for place, term in enumerate(fit.terms.terms):
        if len(term) > 1:
            continue
        name, values = fit.terms.labels[place], frame.variables[term[0]]
        if len(values) != frame.nrow:
            name, values = _underlying(fit, term[0]) or (name, values.take(slice(frame.nrow)))
        found.append(Predictor(place, name, values))
    return found


def numeric_input(frame: ModelFrame, name: str) -> Vector | None:
    """A column that a formula's variables were computed from, on the fitted rows."""
    source = frame.source
    column = source.inputs.get(name)
    if isinstance(column, Vector) and column.is_numeric and len(column) == len(source.row_names):
        if frame.row_names is source.row_names:
            return column
        return rows_at(column, match_positions(frame.row_names, source.row_names))
    return None


def _underlying(fit: Regression, variable: int) -> tuple[str, Vector] | None:
    for name in variable_names(fit.terms.variables[variable]):
        if (column := numeric_input(fit.frame, name)) is not None:
            return name, column
    return None
