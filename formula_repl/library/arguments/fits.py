"""Fits as arguments, and what goes with them: further variables, and other covariances."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from formula_repl.errors import MustBeError, RxError, listing
from formula_repl.formula.design import Design
from formula_repl.formula.frame import ModelFrame, RowOptions, names_with_missing
from formula_repl.formula.recipe import build_recipe
from formula_repl.library.stats.models.model_setup import (
    contrast_choice,
    frame_of,
    row_options,
    terms_of,
)
from formula_repl.library.stats.models.update import data_of
from formula_repl.models.families.linear.fit import LinearFit, fit_linear
from formula_repl.models.protocol import Model
from formula_repl.runtime.builtins.converters import converter_for
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_vector, describe
from formula_repl.values.core import Ints, Value, Vector
from formula_repl.values.environment import Promise
from formula_repl.values.frame import rows_at
from formula_repl.values.language import Formula
from formula_repl.values.matrix import row_count

Kind = TypeVar("Kind", bound=Model)


def linear_fit_of(
    context: Context, formula: Formula, data: Value | None, weights: Promise | None = None
) -> LinearFit:
    """For a function that takes a formula in place of a fit."""
    terms = terms_of(context, formula.to_value(), data)
    frame = frame_of(context, terms, data, row_options(context, weights=weights))
    return fit_linear(context.matched_call(), frame, contrast_choice(context, frame, None))


def on_fitted_rows(fit: Model, column: Vector, name: str) -> Vector:
    """A value for each fitted row. Those for the rows that the fit omitted may be there too."""
    frame, count = fit.frame, row_count(column)
    if count == frame.nrow:
        return column
    if count != frame.nrow + len(frame.omitted):
        raise RxError(f"'{name}' has {count} rows, but the fit has {frame.nrow}")
    return rows_at(column, np.delete(np.arange(count), frame.omitted))


def frame_beside(
    context: Context, fit: Model, formula: Formula, data: Value | None = None
) -> ModelFrame:
    """Further variables on the fitted rows, from `data` or else from the fit's own."""
    source = data_of(context, fit) if data is None else data
    options = RowOptions(dict(fit.call.args).get("subset"), na_action="na.pass")
    terms = terms_of(context, formula._replace(response=None).to_value(), source)
    frame = frame_of(context, terms, source, options)
    has_own_rows = data is None and source is not None and "row.names" in source.attrs
    if has_own_rows and not np.array_equal(frame.row_names.data, fit.frame.chosen_row_names.data):
        raise RxError("the rows of the data have changed since the fit", hint="Fit it again.")
    columns = {name: on_fitted_rows(fit, column, name) for name, column in frame.columns.items()}
    if incomplete := names_with_missing(columns):
        hint = "Fit the model again without those rows."
        raise RxError(f"{listing(incomplete)} has missing values in fitted rows", hint=hint)
    return replace(frame, columns=columns, row_names=fit.frame.row_names)


def design_beside(context: Context, fit: Model, formula: Formula, data: Value | None) -> Design:
    frame = frame_beside(context, fit, formula, data)
    design = Design.of(frame, build_recipe(frame, contrast_choice(context, frame, None)))
    if not all(np.isfinite(x).all() for _, x in design.blocks()):
        raise RxError("the formula's variables have infinite values")
    return design


def row_order(context: Context, fit: Model, by: Formula | Vector, data: Value | None) -> Ints:
    """The fitted rows as an `order.by` argument sorts them."""
    if isinstance(by, Formula):
        if not (variables := frame_beside(context, fit, by, data).variables):
            raise RxError("'order.by' names no variable")
        by = variables[-1]
    key = on_fitted_rows(fit, by, "order.by")
    if key.missing().any() or len(key) != fit.frame.nrow:
        raise RxError("'order.by' needs one value for each row, with none missing")
    return as_vector(context.call("order", key)).data.astype(np.int64) - 1


def fit_from(
    context: Context, value: Value, kind: Callable[..., Kind], name: str | None = None
) -> Kind:
    """A fit with some capability, among the arguments that `...` collected."""
    try:
        fit: Kind = converter_for(kind)(value, context.env)
    except MustBeError as error:
        if name and not Model.behind(value):
            raise RxError(f"{context.generic}() has no argument named '{name}'") from None
        message = f"each model of {context.generic}() {error.message}, not {describe(value)}"
        is_mixed = (other := Model.behind(value)) is not None and other.random_effects is not None
        hint = "Put the mixed model first." if is_mixed and context.generic == "anova" else ""
        raise RxError(message, hint=hint) from None
    return fit
