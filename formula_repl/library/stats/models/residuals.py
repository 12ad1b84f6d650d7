"""The residuals of linear and generalized linear fits, on their own rows or on new ones."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.new_rows import NewRows
from formula_repl.library.arguments.new_data import NewData, predictors_as_newdata
from formula_repl.library.stats.models.predict import predicted_terms
from formula_repl.models.families.glm.fit import GlmFit
from formula_repl.models.prediction import new_residuals
from formula_repl.models.regression import Regression, ResidualType
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import Vector, doubles, doubles_or_na
from formula_repl.values.extract import elements_at


@builtin("residuals.lm", prepare=predictors_as_newdata)
def residuals_lm(
    context: Context,
    object: Regression,
    type: Literal["working", "response", "deviance", "pearson", "partial"] | NewData = "working",
    newdata: NewData | None = None,
) -> Vector:
    """The residuals of a linear fit: of its own rows, of `newdata`, or of a point given by name.

    A point needs its response too: `residuals(m, LowTemp = 12, HighTemp = 23)`.
    """
    if not isinstance(type, str):
        if newdata is not None:
            raise RxError("residuals() takes one set of new data")
        newdata = type
        type = "working"
    if newdata is None:
        return _residuals(context, object, type)
    if type not in ("working", "response") or object.is_generalised:
        raise RxError("only the plain residuals of a linear fit can be found for new data")
    residuals = new_residuals(object, NewRows(object.frame, newdata, context.evaluator.evaluate))
    return doubles_or_na(residuals, newdata.row_labels)


@builtin("residuals.glm")
def residuals_glm(context: Context, object: GlmFit, type: ResidualType = "deviance") -> Vector:
    """The residuals of a generalized linear fit. Deviance residuals' squares add to its deviance.

    > residuals(glm(am ~ wt, binomial, mtcars), type = "pearson")[1]
    Mazda RX4
    0.4729412
    """
    return _residuals(context, object, type)


def _residuals(context: Context, fit: Regression, kind: ResidualType) -> Vector:
    residuals = fit.residuals_of(kind)
    if kind != "partial":
        return fit.frame.pad(fit.by_row(residuals))
    terms, _ = predicted_terms(fit, NewRows(fit.frame, None, context.evaluator.evaluate), None, 1)
    partial = terms.data + np.tile(residuals, len(fit.terms.terms))
    return fit.frame.pad(doubles(partial).with_attrs(terms.attrs))


@builtin("weighted.residuals")
def weighted_residuals(context: Context, obj: Regression, drop0: bool = True) -> Vector:
    """Residuals times the roots of their weights, without the rows of weight zero.

    > weighted.residuals(lm(dist ~ speed, cars, weights = 1 / speed))[1]
            1
    0.2177641
    """
    residuals, weights = _residuals(context, obj, "deviance"), obj.prior_weights
    if weights is None or not drop0:
        return residuals
    return elements_at(residuals, np.flatnonzero(obj.frame.pad(doubles(weights)).data != 0))
