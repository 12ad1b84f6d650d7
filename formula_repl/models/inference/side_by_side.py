"""The measures by which several fits to the same rows can fairly be ranked."""

import math
from collections.abc import Sequence

import numpy as np

from formula_repl.errors import note
from formula_repl.formula.new_rows import NewRows
from formula_repl.models.diagnostics.influence import Influence
from formula_repl.models.inference.comparable import likelihood_mismatch
from formula_repl.models.protocol import HasLikelihood, Model, Predicts
from formula_repl.models.regression import Regression
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import Floats
from formula_repl.values.environment import Evaluate


def comparable_measures(fits: Sequence[Model], evaluate: Evaluate) -> dict[str, Floats]:
    """A column for each measure that some fit has, with NaN for a fit that lacks it."""
    own = [fit.measures() for fit in fits]

    def column(name: str) -> Floats:
        found = (measures.get(name) for measures in own)
        return np.array([number if isinstance(number, float) else math.nan for number in found])

    squares = np.array([_mean_square(fit, evaluate) for fit in fits])
    shares, adjusted = column("r.squared"), column("adj.r.squared")
    linear = [fit for fit, share in zip(fits, shares, strict=True) if not math.isnan(share)]
    if any(not fit.terms.has_intercept or fit.frame.offset is not None for fit in linear):
        note("Each R² is about the mean, unlike summary()'s with no intercept or with an offset.")
        shares = np.where(np.isnan(shares), np.nan, 1 - squares / _variance(linear[0]))
        adjusted = 1 - (1 - shares) * [(fit.nobs - 1) / np.float64(fit.df_residual) for fit in fits]
    columns = {
        "rmse": np.sqrt(squares),
        "loo_rmse": np.array([*map(_leave_one_out_rmse, fits)]),
        "sigma": column("sigma"),
        "r_squared": shares,
        "adj_r_squared": adjusted,
        "aic": _criteria(fits),
    }
    return {name: numbers for name, numbers in columns.items() if not np.isnan(numbers).all()}


def _observed(fit: Model) -> Floats | None:
    if isinstance(fit, Regression):
        return fit.response
    response = fit.frame.variables[0]
    return as_floats(response) if response.is_numeric and len(response) == fit.frame.nrow else None


def _weights(fit: Model) -> Floats:
    return np.ones(fit.frame.nrow) if fit.prior_weights is None else fit.prior_weights


def _mean_square(fit: Model, evaluate: Evaluate) -> float:
    can_predict = isinstance(fit, Predicts) and "response" in fit.scales and not fit.outcomes
    if not (can_predict and isinstance(fit, Predicts)) or (observed := _observed(fit)) is None:
        return math.nan
    errors = observed - fit.predict(NewRows(fit.frame, None, evaluate), "response")
    return float(_weights(fit) @ errors**2) / fit.nobs


def _variance(fit: Model) -> float:
    if (observed := _observed(fit)) is None:
        return math.nan
    weights = _weights(fit)
    return float(weights @ (observed - np.average(observed, weights=weights)) ** 2) / fit.nobs


def _leave_one_out_rmse(fit: Model) -> float:
    """Of predicting each row from a fit to the others. NaN if a row is irreplaceable."""
    if not isinstance(fit, Regression) or fit.is_generalised:
        return math.nan
    return math.sqrt(np.mean(Influence(fit).predictive ** 2))


def _criteria(fits: Sequence[Model]) -> Floats:
    likely = [fit for fit in fits if isinstance(fit, HasLikelihood)]
    if reason := next(filter(None, (likelihood_mismatch(likely[0], fit) for fit in likely)), None):
        note(f"AIC is left out, because {reason}.")
        return np.full(len(fits), np.nan)
    return np.array(
        [f.log_likelihood.aic if isinstance(f, HasLikelihood) else np.nan for f in fits]
    )
