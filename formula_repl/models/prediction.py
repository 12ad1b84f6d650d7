"""Predictions from a regression, on the scale of its linear predictor."""

from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.formula.design import Design
from formula_repl.formula.new_rows import NewRows
from formula_repl.models.regression import Regression
from formula_repl.values.coerce import as_floats, describe
from formula_repl.values.core import Floats


class TermContributions(NamedTuple):
    """Each term's share of a prediction, about its mean over the fitted rows."""

    values: Floats
    unscaled_variances: Floats
    constant: float


def linear_predictor(fit: Regression, rows: NewRows, *, warns: bool = True) -> Floats:
    """A block at a time, so that no whole design is held."""
    if rows.data is None:
        return fit.linear_predictors
    design = rows.design(fit.recipe)
    values = np.concatenate([fit.solution.predict(x) for _, x in design.blocks()])
    if warns and fit.has_aliased and not all(fit.estimable(x).all() for _, x in design.blocks()):
        warn("prediction from a rank-deficient fit: some of these rows cannot be estimated by it")
    return values if rows.offset is None else values + rows.offset


def new_residuals(fit: Regression, rows: NewRows) -> Floats:
    """Each new row's response, as the formula transforms it, less its prediction."""
    name = next(iter(fit.frame.columns))
    if not (response := rows.columns([name])[0]).is_numeric:
        raise RxError(f"'{name}' was fitted as numbers, but here it is {describe(response)}")
    return as_floats(response) - fit.link.inverse(linear_predictor(fit, rows))


def term_contributions(fit: Regression, design: Design) -> TermContributions:
    kept = fit.solution.kept
    estimates, covariance = fit.solution.coefficients[kept], fit.solution.unscaled_covariance
    means = np.zeros(len(kept))
    if fit.terms.has_intercept:
        means += sum(x[:, kept].sum(axis=0) for _, x in fit.design.blocks()) / fit.frame.nrow
    centred = design.block(slice(None))[:, kept] - means
    values, variances = np.zeros((2, len(centred), len(fit.terms.terms)))
    for term in range(len(fit.terms.terms)):
        own = fit.estimated_terms == term
        x = centred[:, own]
        values[:, term] = x @ estimates[own]
        variances[:, term] = np.einsum("ij,ij->i", x @ covariance[np.ix_(own, own)], x)
    return TermContributions(values, variances, float(means @ estimates))
