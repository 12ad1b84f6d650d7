"""`augment`: the data, with each row's fitted value, residual and influence."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.base.language.quoting import all_vars
from formula_repl.library.stats.models.confint import Level
from formula_repl.models.diagnostics.influence import Influence
from formula_repl.models.families.glm.fit import GlmFit, Regression, residuals_of
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.models.parts import frame_value
from formula_repl.models.prediction import new_residuals
from formula_repl.printing.tables.table import Sheet
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_vector, describe
from formula_repl.values.core import Floats, Value, Vector, doubles, doubles_or_na
from formula_repl.values.environment import LazyDots
from formula_repl.values.extract import member
from formula_repl.values.frame import Frame
from formula_repl.values.language import quoted
from formula_repl.values.record import Wrappable
from formula_repl.values.tibble import as_tibble

Columns = dict[str, Vector]


@builtin("augment", generic=True)
def augment(x: Value, dots: LazyDots) -> Frame:
    """A fit's data with fitted values, residuals and influence, or `newdata` with predictions.

    > augment(lm(dist ~ speed, cars), newdata = data.frame(speed = 20))$.fitted
    [1] 61.06908
    """
    raise RxError(f"augment() needs a fit from lm() or glm(), not {describe(x)}")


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
        added[".resid"] = doubles_or_na(new_residuals(x, newdata, context.evaluator.evaluate))
    return _extended(newdata, added)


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
        return _extended(newdata, added)
    residuals = residuals_of(x, type_residuals)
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
    data, count = data or Frame.from_value(frame_value(frame)), len(added[".resid"])
    if data.nrow == frame.nrow != count:
        fitted = np.delete(np.arange(count), frame.omitted)
        return _extended(data, {name: column.take(fitted) for name, column in added.items()})
    if data.nrow != count:
        hint = "Fit with na.action = na.exclude to keep the incomplete rows, or use 'newdata'."
        raise RxError(f"'data' has {data.nrow} rows, but the fit has {count}", hint=hint)
    return _extended(data, added)


def _extended(data: Frame, added: Columns) -> Frame:
    """A tibble with the new columns, led by the row names if they say more than 1, 2, 3."""
    if data.has_row_names and Sheet.of_frame(data).has_telling_labels:
        data = Frame([".rownames", *data.names], [data.row_labels.bare(), *data.columns])
    for name, column in added.items():
        data = data.with_column(name, column)
    return as_tibble(data)
