"""Standard errors for any smooth function of the estimates, from its slopes."""

from collections.abc import Callable

import numpy as np

from formula_repl.formula.new_rows import NewRows
from formula_repl.models.inference.wald import Estimates
from formula_repl.models.protocol import Predicts
from formula_repl.values.core import Floats

# The share of an estimate's standard error by which it is moved each way.
_STEP = 1e-4


def slopes_of(function: Callable[[Floats], Floats], estimates: Estimates) -> Floats:
    """By central differences: a row for each result, a column for each estimate not aliased."""
    values, errors = estimates.values, estimates.standard_errors
    steps = _STEP * np.where(errors > 0, errors, np.fmax(np.abs(values), 1))
    columns = []
    for place in np.flatnonzero(~np.isnan(values)):
        above, below = values.copy(), values.copy()
        above[place] += steps[place]
        below[place] -= steps[place]
        columns.append(np.ravel(function(above) - function(below)) / (above - below)[place])
    return np.column_stack(columns) if columns else np.zeros((np.size(function(values)), 0))


def errors_from(slopes: Floats, estimates: Estimates) -> Floats:
    covariance = estimates.without_aliased().covariance
    variances: Floats = np.einsum("ij,ij->i", slopes @ covariance, slopes)
    return np.sqrt(variances)


def prediction_errors(fit: Predicts, rows: NewRows, scale: str) -> Floats:
    """A standard error for each number that `fit.predict` gives, in the same shape."""
    errors = errors_from(
        slopes_of(lambda at: fit.predict(rows, scale, at), fit.estimates), fit.estimates
    )
    return errors.reshape(rows.nrow, -1) if fit.outcomes else errors
