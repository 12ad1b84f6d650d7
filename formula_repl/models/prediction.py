"""Predictions from a fitted model, on the scale of its linear predictor."""

from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.formula.design import Design
from formula_repl.formula.new_rows import Carrier, NewRows, new_rows
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.models.fitted import FittedModel
from formula_repl.values.coerce import as_floats, describe
from formula_repl.values.core import Floats
from formula_repl.values.environment import Evaluate
from formula_repl.values.frame import Frame


class TermContributions(NamedTuple):
    """Each term's share of a prediction, about its mean over the fitted rows."""

    values: Floats
    unscaled_variances: Floats
    constant: float


def fitted_rows(fit: FittedModel) -> NewRows:
    return NewRows(fit.design, fit.frame.offset, fit.frame.row_labels)


def linear_predictor(fit: FittedModel, rows: NewRows) -> Floats:
    values = np.concatenate([fit.solution.predict(x) for _, x in rows.design.blocks()])
    if fit.aliased.any() and rows.design is not fit.design and not _estimable(fit, rows.design):
        warn("prediction from a rank-deficient fit: some of these rows cannot be estimated by it")
    return values if rows.offset is None else values + rows.offset


def new_residuals(fit: LinearFit, data: Frame, evaluate: Evaluate) -> Floats:
    """Each new row's response, as the formula transforms it, less its prediction."""
    carrier, name = Carrier(fit.frame, data, evaluate), next(iter(fit.frame.columns))
    carrier.require([name])
    if not (response := carrier.column(name)).is_numeric:
        raise RxError(f"'{name}' was fitted as numbers, but here it is {describe(response)}")
    rows = new_rows(fit.frame, fit.recipe, data, evaluate)
    return as_floats(response) - linear_predictor(fit, rows)


def unscaled_variances(fit: FittedModel, design: Design) -> Floats:
    """x'(X'WX)^-1 x for each row, with no n by n matrix formed."""
    bases = (fit.solution.orthonormal(x) for _, x in design.blocks())
    return np.concatenate([np.einsum("ij,ij->i", basis, basis) for basis in bases])


def term_contributions(fit: FittedModel, design: Design) -> TermContributions:
    kept = fit.solution.kept
    estimates, covariance = fit.estimates, fit.solution.unscaled_covariance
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


def _estimable(fit: FittedModel, design: Design) -> bool:
    """Do the aliased columns follow from the others in these rows, as in the fitted ones?"""
    for _, x in design.blocks():
        kept = x[:, fit.solution.kept]
        gap = np.abs(x[:, fit.aliased] - kept @ fit.aliases)
        if (gap > max(1e-6, fit.tol) * (1 + np.abs(kept) @ np.abs(fit.aliases))).any():
            return False
    return True
