"""Reading the results of a fit."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.design import Design
from formula_repl.formula.new_rows import NewRows
from formula_repl.formula.recipe import build_recipe
from formula_repl.library.arguments.fits import fit_from
from formula_repl.library.stats.models.model_setup import (
    contrast_choice,
    frame_of,
    row_options,
    terms_of,
    with_levels,
)
from formula_repl.models.protocol import HasLinearPredictor, Model
from formula_repl.models.regression import Regression
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import label
from formula_repl.syntax.nodes import Name
from formula_repl.values.coerce import as_vector, describe
from formula_repl.values.core import NULL, Value, Vector, is_list, scalar, strings
from formula_repl.values.extract import elements_at, member
from formula_repl.values.frame import Frame


def part_of(object: Value, name: str) -> Value:
    """A part of any fit, a user's own included."""
    if not is_list(object):
        raise RxError(f"expected a fitted model, not {describe(object)}")
    return member(object, name)


def padded_part(object: Value, name: str) -> Value:
    """A part with a value for each row, padded as `na.exclude` asks."""
    part = part_of(object, name)
    if part is not NULL and (fit := Model.behind(object)):
        return fit.frame.pad(as_vector(part)).with_attr("label", part.attrs.get("label"))
    return part


def measure_of(fit: Model, name: str, function: str) -> float:
    found = (
        fit.deviance
        if name == "deviance" and isinstance(fit, Regression)
        else fit.measures().get(name)
    )
    if not isinstance(found, int | float):
        raise RxError(
            f"'object' of {function}() must be a fit with a {name}, not {fit.description}"
        )
    return float(found)


@builtin("coef", "coefficients", "coef.default", generic=True)
def coef(object: Value, complete: bool = True) -> Value:
    """The coefficients of a fit, or the table of its summary.

    > coef(lm(dist ~ speed, cars))
    (Intercept)       speed
     -17.579095    3.932409
    """
    found = part_of(object, "coefficients")
    if complete or not isinstance(found, Vector) or found.dim:
        return found
    return elements_at(found, np.flatnonzero(~found.missing()))


@builtin("fitted", "fitted.values", "fitted.default", generic=True)
def fitted(object: Value) -> Value:
    """The fit's value for each row that it used.

    > head(fitted(lm(dist ~ speed, cars)), 2)
           1        2
    -1.84946 -1.84946
    """
    return padded_part(object, "fitted")


@builtin("residuals", "resid", "residuals.default", generic=True)
def residuals(object: Value) -> Value:
    """Each row's response less its fitted value.

    > head(resid(lm(dist ~ speed, cars)), 2)
           1        2
     3.84946 11.84946
    """
    return padded_part(object, "residuals")


@builtin("effects", generic=True)
def effects(object: Value) -> Value:
    """The response in the orthogonal basis of a fit. Their squares are sequential sums of squares.

    > effects(lm(dist ~ speed, cars))[["speed"]]^2
    [1] 21185.46
    """
    return part_of(object, "effects")


@builtin("weights", "weights.default", generic=True)
def weights(object: Value) -> Value:
    """The weights of a fit, or NULL if it has none.

    > head(weights(lm(dist ~ speed, cars, weights = 1 / speed)), 2)
    [1] 0.25 0.25
    """
    return padded_part(object, "weights")


@builtin("weights.glm")
def weights_glm(object: Value, type: Literal["prior", "working"] = "prior") -> Value:
    """The weights that a glm was given, or those of its last iteration."""
    return padded_part(object, "prior.weights" if type == "prior" else "weights")


@builtin("df.residual", generic=True)
def df_residual(object: Value) -> Value:
    """The rows used less the coefficients estimated.

    > df.residual(lm(dist ~ speed, cars))
    [1] 48
    """
    fit = Model.behind(object)
    return scalar(fit.df_residual) if fit else part_of(object, "df.residual")


@builtin("case.names", generic=True)
def case_names(object: Model, full: bool = False) -> Vector:
    """The names of the rows that a fit used. `full` adds those of weight zero.

    > case.names(lm(mpg ~ wt, mtcars))[1]
    [1] "Mazda RX4"
    """
    frame, weights = object.frame, object.prior_weights
    padded = frame.pad(object.by_row(np.ones(frame.nrow) if weights is None else weights))
    labels = padded.name_vector or frame.row_labels
    if full or weights is None:
        return labels
    places = np.where(padded.missing(), -1, np.arange(len(padded)))
    return labels.take_or_na(places[padded.data != 0])


@builtin("variable.names", generic=True)
def variable_names(object: Regression, full: bool = False) -> Vector:
    """The names of the coefficients that a fit estimated. `full` adds the aliased ones.

    > variable.names(lm(mpg ~ wt, mtcars))
    [1] "(Intercept)" "wt"
    """
    aliased = [object.names[place] for place in np.flatnonzero(object.aliased)]
    return strings(object.estimated_names + aliased * full)


@builtin("nobs", generic=True)
def nobs(object: Model) -> int:
    """The number of rows that a fit used.

    > nobs(lm(Ozone ~ Wind, airquality))
    [1] 116
    """
    return object.nobs


@builtin("deviance", generic=True)
def deviance(object: Model) -> float:
    """The deviance of a fit: for a linear one, the weighted sum of squared residuals.

    > deviance(lm(dist ~ speed, cars))
    [1] 11353.52
    """
    return measure_of(object, "deviance", "deviance")


@builtin("sigma", generic=True)
def sigma(object: Model) -> float:
    """The residual standard error, whose divisor is n - p. For a glm, the dispersion's root.

    > sigma(lm(dist ~ speed, cars))
    [1] 15.37959
    """
    if isinstance(object, Regression):
        return math.sqrt(object.dispersion)
    return measure_of(object, "sigma", "sigma")


@builtin("vcov", generic=True)
def vcov(object: Model, complete: bool = True) -> Vector:
    """The estimated covariances of the coefficients.

    > vcov(lm(dist ~ speed, cars))
                (Intercept)      speed
    (Intercept)   45.676514 -2.6588234
    speed         -2.658823  0.1726509
    """
    return (object.estimates if complete else object.estimates.without_aliased()).covariance_value()


@builtin("model.matrix", "model.matrix.default", generic=True)
def model_matrix(
    context: Context,
    object: Value,
    data: Value | None = None,
    contrasts_arg: Vector | None = None,
    xlev: Vector | None = None,
) -> Vector:
    """The design matrix of a fit or a formula: a column for each coefficient.

    > model.matrix(~ dose, data.frame(dose = c("high", "low")))[, 2]
    1 2
    0 1
    """
    if Model.behind(object):
        fit = fit_from(context, object, HasLinearPredictor)
        if contrasts_arg is not None or xlev is not None:
            raise RxError("a fit keeps the contrasts and the levels that it was made with")
        if data is None:
            return fit.design.to_matrix(fit.frame.row_labels)
        rows = NewRows(fit.frame, Frame.from_value(data), context.evaluator.evaluate)
        return rows.design(fit.recipe).to_matrix(rows.labels)
    options = row_options(context)._replace(drop_unused_levels=False)
    terms = terms_of(context, object, data)
    if data is not None and "terms" in data.attrs:
        # A model frame holds each variable ready, and has had its rows chosen.
        terms = replace(terms, predvars=tuple(Name(label(node)) for node in terms.variables))
        options = options._replace(na_action="na.pass")
    frame = with_levels(frame_of(context, terms, data, options), xlev)
    recipe = build_recipe(frame, contrast_choice(context, frame, contrasts_arg))
    return Design(recipe, frame.variables, frame.nrow).to_matrix(frame.row_labels)
