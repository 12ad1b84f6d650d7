"""Predictions from a fit, with their standard errors and intervals."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.formula.design import Design
from formula_repl.formula.new_rows import NewRows
from formula_repl.library.arguments.confidence import Level
from formula_repl.library.arguments.new_data import NewData, predictors_as_newdata
from formula_repl.library.stats.models.model_setup import na_action_name
from formula_repl.models.families.glm.fit import GlmFit
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.models.inference.delta_method import prediction_errors
from formula_repl.models.prediction import linear_predictor, term_contributions
from formula_repl.models.protocol import Predicts
from formula_repl.models.regression import Regression
from formula_repl.numerics.distributions.tails import t_multiplier
from formula_repl.numerics.solver.links import LINKS
from formula_repl.runtime.builtins.converters import Doubles, choose
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.mask import data_mask
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import Floats, Value, Vector, doubles_or_na, integers, scalar, strings
from formula_repl.values.frame import Frame
from formula_repl.values.language import Formula, is_formula
from formula_repl.values.matrix import matrix
from formula_repl.values.record import Wrappable
from formula_repl.values.subscripts import select_within


@builtin("predict", generic=True, prepare=predictors_as_newdata)
def predict(
    context: Context,
    object: Predicts,
    newdata: NewData | None = None,
    *,
    type: str | None = None,
    se_fit: bool = False,
) -> Wrappable:
    """Predict from a fit: for its own rows, for `newdata`, or for predictors given by name.

    > m <- lm(HighTemp ~ LowTemp, data = weather)
    > predict(m, data.frame(LowTemp = 12))
          1
    27.7528
    """
    rows = NewRows(object.frame, newdata, context.evaluator.evaluate)
    scale = object.scales[0] if type is None else choose(type, object.scales)
    values = by_predicted_row(object, rows, object.predict(rows, scale))
    if not se_fit:
        return values
    return {
        "fit": values,
        "se.fit": by_predicted_row(object, rows, prediction_errors(object, rows, scale)),
    }


def by_predicted_row(fit: Predicts, rows: NewRows, numbers: Floats) -> Vector:
    """Named after the rows, with a column for each outcome if there are several."""
    if numbers.ndim == 2:
        return rows.pad(matrix(numbers, rows.labels, [*(fit.outcomes or ())] or None))
    return rows.pad(doubles_or_na(numbers, rows.labels))


@builtin("predict.lm", prepare=predictors_as_newdata)
def predict_lm(
    context: Context,
    object: LinearFit,
    newdata: NewData | None = None,
    se_fit: bool = False,
    scale: float | None = None,
    df: float = np.inf,
    interval: Literal["none", "confidence", "prediction"] = "none",
    level: Level = 0.95,
    type: Literal["response", "terms"] = "response",
    terms: Vector | None = None,
    na_action: Value | None = None,
    pred_var: Doubles | None = None,
    weights: Value | None = None,
    *,
    rankdeficient: Literal["warnif", "simple", "non-estim", "NA", "NAwarn"] = "warnif",
) -> Wrappable:
    """Predict from a linear fit, with an interval for the mean or for one new case.

    > m <- lm(dist ~ speed, cars)
    > predict(m, data.frame(speed = 20), interval = "prediction")
           fit      lwr      upr
    1 61.06908 29.60309 92.53507
    """
    fit, rows = object, NewRows(object.frame, newdata, context.evaluator.evaluate)
    _refuse_to_drop_rows(fit, rows, na_action)
    sigma, df = (fit.sigma, fit.df_residual) if scale is None else (scale, df)
    pad = rows.pad
    if type == "terms":
        if interval != "none":
            raise RxError('intervals are not available with type = "terms"')
        result, errors = map(pad, predicted_terms(fit, rows, terms, sigma))
    else:
        values = linear_predictor(fit, rows, warns=rankdeficient not in ("NA", "non-estim"))
        doubtful = np.zeros(0, dtype=np.int64)
        if rankdeficient in ("NA", "NAwarn", "non-estim") and fit.has_aliased:
            doubtful = np.flatnonzero(~fit.estimable(_design(fit, rows).block(slice(None))))
        if len(doubtful) and rankdeficient != "non-estim":
            values = values.copy()
            values[doubtful] = np.nan
        result = pad(doubles_or_na(values, rows.labels))
        if len(doubtful) and rankdeficient == "non-estim":
            result = result.with_attr(
                "non-estim", integers(doubtful + 1, rows.labels.take(doubtful))
            )
        if not se_fit and interval == "none":
            return result
        variances = fit.unscaled_variances(_design(fit, rows)) * sigma**2
        # R names these only when it has multiplied a design of several named rows.
        is_named = len(values) > 1 and (newdata is not None or fit.prior_weights is not None)
        errors = pad(doubles_or_na(np.sqrt(variances), rows.labels if is_named else None))
        if interval == "prediction":
            if pred_var is None:
                pred_var = sigma**2 / _new_weights(context, fit, newdata, weights)
            if len(pred_var) not in (1, len(values)):
                raise RxError("'weights' and 'pred.var' need one value, or one for each row")
            variances = variances + pred_var
        if interval != "none":
            reach = t_multiplier(level, df) * np.sqrt(variances)
            limits = np.column_stack([values, values - reach, values + reach])
            result = pad(matrix(limits, rows.labels, ["fit", "lwr", "upr"]))
    return (
        {"fit": result, "se.fit": errors, "df": df, "residual.scale": sigma} if se_fit else result
    )


@builtin("predict.glm", prepare=predictors_as_newdata)
def predict_glm(
    context: Context,
    object: GlmFit,
    newdata: NewData | None = None,
    type: Literal["link", "response", "terms"] = "link",
    se_fit: bool = False,
    dispersion: float | None = None,
    terms: Vector | None = None,
    na_action: Value | None = None,
) -> Wrappable:
    """Predict from a glm: the linear predictor, or with type "response" the mean.

    > m <- glm(am ~ wt, binomial, mtcars)
    > predict(m, data.frame(wt = 3), type = "response")
            1
    0.4921156
    """
    fit, rows = object, NewRows(object.frame, newdata, context.evaluator.evaluate)
    _refuse_to_drop_rows(fit, rows, na_action)
    scale = float(np.sqrt(fit.dispersion if dispersion is None else dispersion))
    pad = rows.pad
    if type == "terms":
        result, errors = map(pad, predicted_terms(fit, rows, terms, scale))
    else:
        link = fit.family.link if type == "response" else LINKS["identity"]
        eta = linear_predictor(fit, rows)
        result = pad(doubles_or_na(link.inverse(eta), rows.labels))
        if not se_fit:
            return result
        spread = (
            scale * np.sqrt(fit.unscaled_variances(_design(fit, rows))) * np.abs(link.slope(eta))
        )
        is_named = len(eta) > 1 or link.name != "identity"
        errors = pad(doubles_or_na(spread, rows.labels if is_named else None))
    return {"fit": result, "se.fit": errors, "residual.scale": scale} if se_fit else result


def _design(fit: Regression, rows: NewRows) -> Design:
    return fit.design if rows.data is None else rows.design(fit.recipe)


def _refuse_to_drop_rows(fit: Regression, rows: NewRows, na_action: Value | None) -> None:
    drops_missing = na_action is not None and na_action_name(na_action) != "na.pass"
    if drops_missing and np.isnan(linear_predictor(fit, rows)).any():
        raise RxError("predict() keeps rows with missing values: remove them from 'newdata'")


def predicted_terms(
    fit: Regression, rows: NewRows, terms: Vector | None, sigma: float
) -> tuple[Vector, Vector]:
    """Each chosen term's contribution to the predictions, and its standard error."""
    values, variances, constant = term_contributions(fit, _design(fit, rows))
    chosen = select_within(terms, len(fit.terms.labels), strings(fit.terms.labels))
    labels = [fit.terms.labels[place] for place in chosen]
    contributions = matrix(values[:, chosen], rows.labels, labels)
    errors = matrix(sigma * np.sqrt(variances[:, chosen]), rows.labels, labels)
    return contributions.with_attr("constant", scalar(constant)), errors


def _new_weights(
    context: Context, fit: LinearFit, newdata: Frame | None, weights: Value | None
) -> Floats:
    """The weights of the cases that a prediction interval is for."""
    if weights is not None and is_formula(weights):
        formula = Formula.from_value(weights)
        data = (newdata or fit.frame.to_frame()).to_value()
        weights = context.evaluate(formula.right, data_mask(data, formula.env))
    if weights is not None:
        return as_floats(as_vector(weights))
    if newdata is None:
        warn("predictions on current data refer to _future_ responses")
        return np.ones(1) if fit.prior_weights is None else fit.prior_weights
    if fit.prior_weights is not None:
        warn("Assuming constant prediction variance even though model fit is weighted")
    return np.ones(1)
