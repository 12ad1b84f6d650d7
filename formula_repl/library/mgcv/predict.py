"""Predictions from an additive fit, whole or term by term."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError, listing, suggestion
from formula_repl.formula.new_rows import NewRows
from formula_repl.library.arguments.new_data import NewData, predictors_as_newdata
from formula_repl.library.broom.augment import beside_fitted_rows, extended
from formula_repl.models.families.additive.fit import AdditiveFit
from formula_repl.models.families.additive.model import ResidualType
from formula_repl.models.families.additive.smooths import fill_columns
from formula_repl.numerics.additive.penalised import row_forms
from formula_repl.runtime.builtins.converters import NoEffect, Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import Floats, Mask, Vector, doubles, doubles_or_na
from formula_repl.values.extract import member
from formula_repl.values.frame import Frame
from formula_repl.values.matrix import matrix
from formula_repl.values.record import Wrappable, wrap


@builtin("predict.gam", "predict.bam", prepare=predictors_as_newdata)
def predict_gam(
    context: Context,
    object: AdditiveFit,
    newdata: NewData | None = None,
    type: Literal["link", "response", "terms", "lpmatrix"] = "link",
    se_fit: bool = False,
    terms: Strings | None = None,
    exclude: Strings | None = None,
    *,
    unconditional: bool = False,
    newdata_guaranteed: NoEffect[bool] = False,
) -> Wrappable:
    """The linear predictor, the mean, each term's part, or with "lpmatrix" the columns themselves.

    `exclude` leaves terms out, such as a random effect, whose variables are then not needed.

    > round(predict(gam(mpg ~ s(wt), data = mtcars), data.frame(wt = 3)), 1)
       1
    20.5
    """
    fit, rows = object, NewRows(object.frame, newdata, context.evaluator.evaluate)
    chosen = _chosen_terms(fit, terms, exclude)
    x = np.zeros((rows.nrow, len(fit.solution.coefficients)))
    x[:, : len(fit.recipe.names)] = rows.design(fit.recipe).block(slice(None))
    fill_columns(x, [smooth for smooth in fit.smooths if smooth.label in chosen], rows.columns)
    x[:, ~np.any([np.zeros(x.shape[1], bool), *chosen.values()], axis=0)] = 0
    if type == "lpmatrix":
        return rows.pad(matrix(x, rows.labels, fit.estimates.names))
    coefficients = np.nan_to_num(fit.solution.coefficients)
    covariance = fit.unconditional_covariance if unconditional else fit.covariance

    def errors_of(own: Mask | slice) -> Floats:
        return np.sqrt(row_forms(x[:, own], covariance[own][:, own]))

    if type == "terms":
        constant = doubles(coefficients[chosen.pop("(Intercept)", slice(0))])
        if not chosen:
            raise RxError("there are no terms to give")
        parts = np.column_stack([x[:, own] @ coefficients[own] for own in chosen.values()])
        values = rows.pad(matrix(parts, rows.labels, list(chosen)))
        errors = matrix(
            np.column_stack([*map(errors_of, chosen.values())]), rows.labels, list(chosen)
        )
        constant = doubles(constant.data, ["(Intercept)"] * len(constant))
        result = wrap({"fit": values, "se.fit": rows.pad(errors)} if se_fit else values)
        return result.with_attr("constant", constant)
    eta = x @ coefficients + (0 if rows.offset is None else rows.offset)
    values = rows.pad(
        doubles_or_na(fit.link.inverse(eta) if type == "response" else eta, rows.labels)
    )
    if not se_fit:
        return values
    spread = errors_of(slice(None)) * (np.abs(fit.link.slope(eta)) if type == "response" else 1)
    return {"fit": values, "se.fit": rows.pad(doubles_or_na(spread, rows.labels))}


def _chosen_terms(
    fit: AdditiveFit, terms: list[str] | None, exclude: list[str] | None
) -> dict[str, Mask]:
    """The columns of each."""
    owners, places = np.asarray(fit.estimates.terms), np.arange(len(fit.solution.coefficients))
    labels = ["(Intercept)", *fit.terms.labels]
    known = {label: np.equal(owners, place) for place, label in enumerate(labels, -1)}
    known |= {smooth.label: np.isin(places, places[smooth.places]) for smooth in fit.smooths}
    for name in (*(terms or ()), *(exclude or ())):
        if name not in known:
            hint = f"It has {listing(known)}. {suggestion(name, known)}".rstrip()
            raise RxError(f"the fit has no term {name}", hint=hint)
    return {
        name: own
        for name, own in known.items()
        if (terms is None or name in terms) and name not in (exclude or ())
    }


@builtin("model.matrix.gam")
def model_matrix_gam(context: Context, object: AdditiveFit) -> Vector:
    """The parametric columns, and then those of each smooth."""
    x = object.basis(NewRows(object.frame, None, context.evaluator.evaluate)).x
    return matrix(x, object.frame.row_labels, object.estimates.names)


@builtin("broom::augment.gam")
def augment_gam(
    context: Context,
    x: AdditiveFit,
    data: Frame | None = None,
    newdata: Frame | None = None,
    type_predict: Literal["link", "response"] = "link",
    type_residuals: ResidualType = "deviance",
) -> Frame:
    """The data with each row's prediction and its standard error, and a fitted row's influence."""
    found = wrap(predict_gam(context, x, newdata, type_predict, se_fit=True))
    added = {
        f".{name}": as_vector(member(found, part)).bare()
        for name, part in (("fitted", "fit"), ("se.fit", "se.fit"))
    }
    if newdata is not None:
        return extended(newdata, added)
    leverages = x.leverages
    pull = (x.residuals_of("scaled.pearson") / (1 - leverages)) ** 2 * leverages
    own = {
        ".resid": x.residuals_of(type_residuals),
        ".hat": leverages,
        ".sigma": np.full(len(pull), np.nan),
        ".cooksd": pull / leverages.sum(),
    }
    added |= {name: x.frame.pad(doubles_or_na(column)).bare() for name, column in own.items()}
    return beside_fitted_rows(x, data, added)
