"""A fit's estimates as a script sees them: through its own methods, or under another covariance."""

from typing import Annotated

import numpy as np

from formula_repl.errors import RxError, listing
from formula_repl.models.inference.robust import Sandwich
from formula_repl.models.inference.wald import Estimates
from formula_repl.models.protocol import HasScores, Model
from formula_repl.models.regression import Regression
from formula_repl.runtime.builtins.converters import Dots, converter_for
from formula_repl.runtime.context import Context
from formula_repl.runtime.dispatch import find_method
from formula_repl.values.coerce import as_floats, describe, text_items
from formula_repl.values.core import NULL, Floats, Value, Vector, is_list
from formula_repl.values.environment import Closure, Environment, Function
from formula_repl.values.frame import is_frame
from formula_repl.values.matrix import Matrix
from formula_repl.values.record import Record

CovarianceSource = Matrix | Function


def _estimated(value: Value, env: Environment) -> Value:
    if isinstance(value, Record) or not (is_list(value) and value.classes) or is_frame(value):
        converter_for(Model)(value, env)
    return value


# A fit of ours, or a script's own class of fit that has methods for `coef` and `vcov`.
Estimated = Annotated[Value, _estimated]


def is_scripted(context: Context, generic: str, model: Value) -> bool:
    """Must this generic be asked, because the fit's payload may not have the answer?"""
    method = find_method(generic, model.classes, context.env)
    return Model.behind(model) is None or (method is not None and isinstance(method[0], Closure))


def estimates_of(
    context: Context, model: Value, source: CovarianceSource | None = None, dots: Dots | None = None
) -> Estimates:
    """The coefficients with their own covariances, or those of a matrix or a function of the fit.

    An aliased coefficient is listed only if the matrix lists it.
    """
    fit = Model.behind(model)
    own = fit.estimates if fit else None
    if own is None or is_scripted(context, "coef", model):
        own = _with_coefficients(own, context.call("coef", model))
    if isinstance(source, Function):
        source = _as_covariance(context.call_with(source, [(None, model), *(dots or ())]))
    elif dots:
        extra = listing(name or "an unnamed value" for name, _ in dots)
        raise RxError(f"{extra} would be passed to a covariance function, but none was given")
    if source is None and is_scripted(context, "vcov", model):
        source = _as_covariance(context.call("vcov", model))
    return own if source is None else with_covariance(own, source)


def coefficients_among(estimates: Estimates, model: Value) -> Estimates:
    """Only those that `coef` gives, which leaves out the thresholds of an ordinal fit."""
    if (fit := Model.behind(model)) is None:
        return estimates
    others = set(fit.estimates.names) - set(fit.coefficient_estimates.names)
    places = [place for place, name in enumerate(estimates.names) if name not in others]
    return estimates.at(places) if others else estimates


def covariance_of(context: Context, model: Value, source: CovarianceSource | None) -> Floats | None:
    """Over all of a fit's estimates that are not aliased, or None if their own is wanted."""
    fit = Model.behind(model)
    if fit is None or (source is None and not is_scripted(context, "vcov", model)):
        return None
    if not isinstance(source, Matrix):
        source = _as_covariance(context.call(source or "vcov", model))
    return with_covariance(fit.estimates, source).without_aliased().covariance


def with_covariance(own: Estimates, given: Matrix) -> Estimates:
    rows, columns = given.numbers.shape
    labels = text_items(given.rows or given.columns or NULL)
    is_complete = set(own.names) <= set(labels) if labels else rows == len(own.names)
    own = own if is_complete else own.without_aliased()
    labels = labels or own.names
    if not rows == columns == len(labels) or not set(own.names) <= set(labels):
        wanted = listing(own.names)
        raise RxError(f"the covariance matrix needs a row and a column for each of {wanted}")
    places = [*range(rows)] if labels == own.names else [labels.index(name) for name in own.names]
    return own._replace(covariance=given.numbers[np.ix_(places, places)])


def residual_df_of(context: Context, model: Value) -> float | None:
    """None for a script's own class of fit that does not say."""
    if (fit := Model.behind(model)) and not is_scripted(context, "df.residual", model):
        return fit.df_residual
    found = context.call("df.residual", model)
    return float(as_floats(found)[0]) if isinstance(found, Vector) and len(found) else None


def sandwich_of(context: Context, fit: HasScores, parameter: str = "x") -> Sandwich:
    """`parameter` names the argument that the fit came from."""
    model = context.value_of(parameter)
    if isinstance(fit, Regression) and not fit.keeps_rows:
        from formula_repl.library.stats.models.streaming import streamed_sandwich

        return streamed_sandwich(context, fit)

    def own(generic: str) -> Floats | None:
        if not is_scripted(context, generic, model):
            return None
        numbers = Matrix.from_value(context.call(generic, model)).numbers
        numbers = numbers[~np.isnan(numbers).all(axis=1)]
        width = len(fit.estimates.without_aliased().names)
        if numbers.shape != (fit.frame.nrow if generic == "estfun" else width, width):
            raise RxError(f"the matrix from {generic}() does not match the fit's rows and columns")
        return numbers

    scores, bread = own("estfun"), own("bread")
    return Sandwich.of(fit) if scores is None and bread is None else Sandwich(fit, scores, bread)


def _with_coefficients(own: Estimates | None, given: Value) -> Estimates:
    if not (isinstance(given, Vector) and given.is_numeric and given.names):
        raise RxError(f"coef() must give named numbers, not {describe(given)}")
    if own is not None and set(given.names) <= set(own.names):
        return own.at([*map(own.names.index, given.names)])._replace(values=as_floats(given))
    return Estimates(given.names, as_floats(given), np.full((len(given), len(given)), np.nan))


def _as_covariance(given: Value) -> Matrix:
    if not (isinstance(given, Vector) and given.is_numeric and len(given.dim or ()) == 2):
        raise RxError(f"the covariance function must give a matrix, not {describe(given)}")
    return Matrix.from_value(given)
