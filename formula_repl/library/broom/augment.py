"""`augment`: the data, with each row's fitted value, residual and influence."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.as_values import frame_value
from formula_repl.formula.new_rows import NewRows, fitted_data
from formula_repl.library.arguments.confidence import Level
from formula_repl.library.base.language.names_in_code import all_vars
from formula_repl.library.stats.models.predict import by_predicted_row
from formula_repl.models.diagnostics.influence import Influence
from formula_repl.models.families.glm.fit import GlmFit
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.models.families.nonlinear.fit import NonlinearFit
from formula_repl.models.inference.delta_method import prediction_errors
from formula_repl.models.prediction import new_residuals
from formula_repl.models.protocol import Model, Predicts
from formula_repl.models.regression import Regression
from formula_repl.printing.tables.table import Sheet
from formula_repl.runtime.builtins.converters import choose
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import Floats, Vector, doubles, doubles_or_na
from formula_repl.values.extract import member
from formula_repl.values.frame import Frame, rows_at
from formula_repl.values.language import quoted
from formula_repl.values.matrix import row_count, shaped
from formula_repl.values.record import Wrappable
from formula_repl.values.tibble import as_tibble

Columns = dict[str, Vector]


@builtin("augment", "augment.mlm", generic=True)
def augment(
    context: Context,
    x: Predicts,
    data: Frame | None = None,
    newdata: Frame | None = None,
    *,
    type_predict: str | None = None,
    se__fit: bool = False,
) -> Frame:
    """A fit's data with fitted values, residuals and influence, or `newdata` with predictions.

    > augment(lm(dist ~ speed, cars), newdata = data.frame(speed = 20))$.fitted
    [1] 61.06908
    """
    rows = NewRows(x.frame, newdata, context.evaluator.evaluate)
    scale = x.scales[0] if type_predict is None else choose(type_predict, x.scales)
    added = {".fitted": _unnamed(by_predicted_row(x, rows, x.predict(rows, scale)))}
    if se__fit:
        added[".se.fit"] = _unnamed(by_predicted_row(x, rows, prediction_errors(x, rows, scale)))
    if newdata is not None:
        return extended(newdata, added)
    if "residuals" in x.parts():
        added[".resid"] = _unnamed(as_vector(context.call("residuals", context.value_of("x"))))
    return beside_fitted_rows(x, data, added)


def _unnamed(column: Vector) -> Vector:
    return (
        shaped(column.bare(), column.dim, None, column.dimnames[1]) if column.dim else column.bare()
    )


@builtin("augment.lm")
def augment_lm(
    context: Context,
    x: LinearFit,
    data: Frame | None = None,
    newdata: Frame | None = None,
    se__fit: bool = False,
    interval: Literal["none", "confidence", "prediction"] = "none",
    conf_level: Level = 0.95,
) -> Frame:
    """The rows of a linear fit, or new ones, with what the fit says of each."""
    added = _predictions(context, newdata, se__fit, interval=interval, level=conf_level)
    if newdata is None:
        return _with_diagnostics(x, data, added, x.residuals, pearson=False)
    if set(all_vars(quoted(x.terms.variables[0]))) <= set(newdata.names):
        added[".resid"] = doubles_or_na(
            new_residuals(x, NewRows(x.frame, newdata, context.evaluator.evaluate))
        )
    return extended(newdata, added)


@builtin("augment.glm")
def augment_glm(
    context: Context,
    x: GlmFit,
    data: Frame | None = None,
    newdata: Frame | None = None,
    type_predict: Literal["link", "response"] = "link",
    type_residuals: Literal["deviance", "pearson"] = "deviance",
    se__fit: bool = False,
) -> Frame:
    """The rows of a generalized linear fit, or new ones, with what the fit says of each."""
    added = _predictions(context, newdata, se__fit, type=type_predict)
    if newdata is not None:
        return extended(newdata, added)
    residuals = x.residuals_of(type_residuals)
    return _with_diagnostics(x, data, added, residuals, pearson=type_residuals == "pearson")


def _predictions(
    context: Context, newdata: Frame | None, se_fit: bool, **options: Wrappable
) -> Columns:
    options["se.fit"] = se_fit
    result = context.call("predict", context.value_of("x"), newdata=newdata, **options)
    fitted = as_vector(member(result, "fit") if se_fit else result)
    parts = Sheet.of_matrix(fitted).columns if fitted.dim else [fitted.bare()]
    columns = dict(zip((".fitted", ".lower", ".upper"), parts, strict=False))
    return columns | {".se.fit": as_vector(member(result, "se.fit")).bare()} if se_fit else columns


def _with_diagnostics(
    fit: Regression, data: Frame | None, predictions: Columns, residuals: Floats, *, pearson: bool
) -> Frame:
    frame, influence = fit.frame, Influence(fit)

    def by_row(numbers: Floats, weightless: float = 0, excluded: float | None = None) -> Vector:
        spread = np.full(frame.nrow, weightless, dtype=float)
        spread[influence.rows] = numbers
        padded = frame.pad(doubles(spread) if weightless == 0 else doubles_or_na(spread)).bare()
        if excluded is None or padded.na is None:
            return padded
        return doubles(np.where(padded.na, excluded, padded.data))

    added = predictions | {
        ".resid": frame.pad(doubles(residuals)).bare(),
        ".hat": by_row(influence.hat, excluded=0),
        ".sigma": by_row(influence.deleted_sigma, excluded=influence.sigma),
        ".cooksd": by_row(influence.cooks_distance),
        ".std.resid": by_row(influence.standardised(pearson=pearson), weightless=np.nan),
    }
    return beside_fitted_rows(fit, data, added)


def beside_fitted_rows(fit: Model, data: Frame | None, added: Columns) -> Frame:
    """The columns, which are padded as `na.exclude` asks, after the data or else the frame."""
    frame, count = fit.frame, row_count(added[".fitted"])
    data = data or Frame.from_value(frame_value(frame))
    if data.nrow == frame.nrow != count:
        fitted = np.delete(np.arange(count), frame.omitted)
        return extended(data, {name: rows_at(column, fitted) for name, column in added.items()})
    if data.nrow != count:
        hint = "Fit with na.action = na.exclude to keep the incomplete rows, or use 'newdata'."
        raise RxError(f"'data' has {data.nrow} rows, but the fit has {count}", hint=hint)
    return extended(data, added)


def extended(data: Frame, added: Columns) -> Frame:
    """A tibble with the new columns, led by the row names if they say more than 1, 2, 3."""
    if data.has_row_names and Sheet.of_frame(data).has_telling_labels:
        data = Frame([".rownames", *data.names], [data.row_labels.bare(), *data.columns])
    for name, column in added.items():
        data = data.with_column(name, column)
    return as_tibble(data)


@builtin("augment.nls")
def augment_nls(
    context: Context, x: NonlinearFit, data: Frame | None = None, newdata: Frame | None = None
) -> Frame:
    """The variables of a nonlinear fit, or new rows, with the curve at each."""
    variables = fitted_data(x.frame)
    return augment(context, x, data or Frame(variables.names, variables.columns), newdata)
