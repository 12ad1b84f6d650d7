"""What a fixest fit gives for each row."""

import math
from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.new_rows import NewRows
from formula_repl.library.arguments.confidence import Level
from formula_repl.library.arguments.new_data import NewData, predictors_as_newdata
from formula_repl.library.fixest.vcov_requests import under
from formula_repl.models.families.panel.packages.fixest import FixestFit
from formula_repl.models.families.panel.packages.references import by_first_rows
from formula_repl.models.families.panel.standard_errors import SmallSample
from formula_repl.models.inference.delta_method import prediction_errors
from formula_repl.numerics.distributions.tails import t_multiplier
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import NULL, Floats, Value, Vector, doubles_or_na, integers
from formula_repl.values.frame import Frame
from formula_repl.values.matrix import matrix


@builtin("predict.fixest", prepare=predictors_as_newdata)
def predict_fixest(
    context: Context,
    object: FixestFit,
    newdata: NewData | None = None,
    type: Literal["response", "link"] = "response",
    se_fit: bool = False,
    interval: Literal["none", "confidence", "prediction"] = "none",
    level: Level = 0.95,
    fixef: bool = False,
    *,
    sample: Literal["estimation", "original"] = "estimation",
    vcov: Value | None = None,
    ssc: SmallSample | None = None,
) -> Vector | Frame:
    """Predict from a fit. A level of an effect that it has not seen gives NA.

    > predict(feols(mpg ~ wt | cyl, mtcars), data.frame(wt = 3, cyl = 4))
    [1] 24.37395
    """
    fit, rows = (
        under(context, object, vcov, None, ssc),
        NewRows(object.frame, newdata, context.evaluator.evaluate),
    )

    def padded(numbers: Floats) -> Vector:
        return _by_original_row(fit, numbers, newdata is None and sample == "original")

    if fixef:
        shares = zip(fit.absorbed, fit.effects_on(rows, by_first_rows(fit).values), strict=True)
        return Frame.of({each.name: padded(share) for each, share in shares})
    own = fit.second_stage_fitted if type == "response" or fit.instruments else fit.linear_predictor
    values = own if newdata is None else fit.predict(rows, type)
    if not se_fit and interval == "none":
        return padded(values)
    if fit.absorbed:
        raise RxError("predictions have no standard errors here, since the fixed effects have none")
    errors = prediction_errors(fit, rows, type)
    columns = {"fit": values, "se.fit": errors}
    if interval != "none":
        if math.isnan(fit.r_squared):
            raise RxError("intervals of predictions need a fit from feols()")
        spread = np.hypot(errors, fit.sigma) if interval == "prediction" else errors
        reach = t_multiplier(level, fit.covariance.df) * spread
        columns |= {"ci_low": values - reach, "ci_high": values + reach}
    return Frame.of({name: padded(column) for name, column in columns.items()})


@builtin("fitted.fixest")
def fitted_fixest(
    object: FixestFit, type: Literal["response", "link"] = "response", na_rm: bool = True
) -> Vector:
    """The fitted values. With `na.rm = FALSE`, each row that was dropped has NA."""
    is_link = type == "link" and object.instruments is None
    return _by_original_row(
        object, object.linear_predictor if is_link else object.second_stage_fitted, not na_rm
    )


@builtin("residuals.fixest")
def residuals_fixest(
    object: FixestFit,
    type: Literal["response", "deviance", "pearson", "working"] = "response",
    na_rm: bool = True,
) -> Vector:
    """The residuals. With `na.rm = FALSE`, each row that was dropped has NA."""
    return _by_original_row(object, object.residuals_of(type), not na_rm)


@builtin("weights.fixest")
def weights_fixest(object: FixestFit) -> Value:
    """The weights that the fit was given, with NA for each row that was dropped."""
    weights = object.prior_weights
    return NULL if weights is None else _by_original_row(object, weights, pads=True)


def _by_original_row(fit: FixestFit, numbers: Floats, pads: bool) -> Vector:
    if pads:
        whole = np.full(len(fit.frame.source.row_names), np.nan)
        whole[fit.frame.positions] = numbers
        numbers = whole
    return doubles_or_na(numbers)


@builtin("obs")
def obs(x: FixestFit) -> Vector:
    """The numbers of the rows that a fit used.

    > head(obs(feols(Ozone ~ Wind | Month, airquality, notes = FALSE)))
    [1] 1 2 3 4 6 7
    """
    return integers(x.frame.positions + 1)


@builtin("model.matrix.fixest")
def model_matrix_fixest(context: Context, object: FixestFit, data: NewData | None = None) -> Vector:
    """The columns that have coefficients, for the fitted rows or for `data`."""
    columns, rows = (
        object.regressors.at(object.listed),
        NewRows(object.frame, data, context.evaluator.evaluate),
    )
    return matrix(np.transpose(columns.of(rows.design(columns.recipe))), None, columns.names)
