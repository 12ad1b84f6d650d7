"""Cross-validation of a fit."""

import math

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.library.base.vectors.random import sample_positions
from formula_repl.library.stats.tests.htest import numeric_sample
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import Floats, Ints, Value
from formula_repl.values.environment import Function
from formula_repl.values.extract import member
from formula_repl.values.frame import Frame
from formula_repl.values.language import Language
from formula_repl.values.record import Wrappable


@builtin("cv.glm")
def cv_glm(
    context: Context, data: Frame, glmfit: Value, cost: Function | None = None, K: int | None = None
) -> dict[str, Wrappable]:
    """The error of predicting each of K folds from the others, by default a row at a time.

    `delta` holds the mean cost, then the same corrected for fitting to fewer rows.

    > cv.glm(cars, glm(dist ~ speed, data = cars))$delta
    [1] 246.4054 246.2067
    """
    observed, n = as_floats(as_vector(member(glmfit, "y"))), data.nrow
    if not glmfit.inherits("glm") or len(observed) != n:
        hint = "Fit with glm(), to na.omit() of the columns that the model uses."
        raise RxError("'glmfit' must be a glm that uses every row of 'data'", hint=hint)

    def loss(actual: Floats, predicted: Floats) -> float:
        if cost is None:
            return float(np.mean((actual - predicted) ** 2))
        if len(given := numeric_sample(context.call(cost, actual, predicted), "the cost")) != 1:
            raise RxError("'cost' must give one number")
        return float(given[0])

    count = _even_count(n, n if K is None else K)
    folds = _folds(context, n, count)
    error, correction = 0.0, loss(observed, as_floats(as_vector(member(glmfit, "fitted.values"))))
    for fold in np.unique(folds):
        held = folds == fold
        refit = context.call("update", glmfit, data=data.take_rows(np.flatnonzero(~held)))
        predicted = as_floats(as_vector(context.call("predict", refit, data, type="response")))
        error += held.mean() * loss(observed[held], predicted[held])
        correction -= held.mean() * loss(observed, predicted)
    return {
        "call": Language(context.matched_call()),
        "K": float(count),
        "delta": np.array([error, error + correction]),
    }


def _even_count(n: int, wanted: int) -> int:
    """The nearest number of folds that gives folds of about one size."""
    if not 1 < wanted <= n:
        raise RxError("'K' outside allowable range", hint=f"It must be from 2 to {n}.")
    count = min((round(n / size) for size in range(1, n // 2 + 1)), key=lambda k: abs(k - wanted))
    if count != wanted:
        warn(f"'K' has been set to {count}")
    return count


def _folds(context: Context, n: int, count: int) -> Ints:
    return sample_positions(context, count * math.ceil(n / count), n) % count
