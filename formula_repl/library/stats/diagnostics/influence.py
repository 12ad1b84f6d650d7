"""Leverage, scaled residuals and the other leave-one-out diagnostics of a fit."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.models.diagnostics.influence import Influence, leverages
from formula_repl.models.regression import Regression
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.values.core import Floats, Ints, Vector, doubles
from formula_repl.values.frame import as_row_labels, rows_at
from formula_repl.values.matrix import Matrix, matrix, shaped
from formula_repl.values.record import Part, Record


def layout_of(influence: Influence) -> tuple[Ints, Vector]:
    """The place of each reported row in the diagnostics, and its name.

    Under `na.exclude` an omitted row is reported too, at place -1.
    """
    frame, places = influence.fit.frame, np.arange(len(influence.rows))
    if frame.na_action != "na.exclude" or not len(frame.omitted):
        return places, influence.labels
    labels = as_row_labels(frame.chosen_row_names)
    measured = np.delete(np.arange(len(labels)), frame.omitted)[influence.rows]
    reported = np.concatenate([measured, frame.omitted])
    order = np.argsort(reported)
    return np.where(order < len(places), order, -1), labels.take(reported[order])


def by_row(influence: Influence, numbers: Floats, filler: float | None = None) -> Vector:
    """A diagnostic as R gives it, with NA or `filler` for a row that `na.exclude` omitted."""
    places, labels = layout_of(influence)
    if filler is None:
        return rows_at(doubles(numbers), places).with_names(labels)
    return doubles(np.append(numbers, filler)[places], labels)


def _by_coefficient(influence: Influence, changes: Floats) -> Vector:
    places, labels = layout_of(influence)
    padded = np.vstack([changes, np.zeros(changes.shape[1])])[places]
    cells = matrix(padded, nan_is_na=False)
    return shaped(cells, padded.shape, labels, influence.fit.estimated_names)


def _influence_of(model: Regression, infl: Record | None) -> Influence:
    """`infl` is the result of `influence`, handed back to save computing it again."""
    if infl is None:
        return Influence(model)
    if not isinstance(infl.payload, Influence) or infl.payload.fit is not model:
        raise RxError("'infl' must be what influence() or lm.influence() gave for this fit")
    infl.require_unaltered()
    return infl.payload


def _influence_record(model: Regression, do_coef: bool, *, both_residuals: bool) -> Record:
    influence = Influence(model)
    parts: dict[str, Part] = {"hat": lambda: by_row(influence, influence.hat, 0)}
    if do_coef:
        parts["coefficients"] = lambda: _by_coefficient(influence, influence.dfbeta)
    parts["sigma"] = lambda: by_row(influence, influence.deleted_sigma, influence.sigma)
    parts["dev.res" if both_residuals else "wt.res"] = by_row(influence, influence.residuals)
    if both_residuals:
        parts["pear.res"] = by_row(influence, influence.pearson_residuals)
    return Record(influence, parts, ()).without("class")


@builtin("lm.influence")
def lm_influence(model: Regression, do_coef: bool = True) -> Record:
    """Leverages, and how the coefficients and sigma change when each row is left out.

    > names(lm.influence(lm(dist ~ speed, cars)))
    [1] "hat"          "coefficients" "sigma"        "wt.res"
    """
    return _influence_record(model, do_coef, both_residuals=False)


@builtin("influence", generic=True)
def influence(model: Regression, do_coef: bool = True) -> Record:
    """Like `lm.influence`, with both deviance and Pearson residuals for a glm.

    > influence(lm(dist ~ speed, cars))$sigma[49]
          49
    14.09546
    """
    return _influence_record(model, do_coef, both_residuals=model.is_generalised)


@builtin("hatvalues", generic=True)
def hatvalues(model: Regression, infl: Record | None = None) -> Vector:
    """Each row's leverage: the weight of its own response in its fitted value.

    > hatvalues(lm(dist ~ speed, cars))[1]
            1
    0.1148613
    """
    found = _influence_of(model, infl)
    return by_row(found, found.hat, 0)


@builtin("hat")
def hat(x: Matrix, intercept: bool = True) -> Floats:
    """The leverages of the rows of a matrix of predictors.

    > hat(1:4)
    [1] 0.7 0.3 0.3 0.7
    """
    if not x.numbers.size or not np.isfinite(x.numbers).all():
        raise RxError("'x' must be finite numbers")
    return leverages(np.hstack([np.ones((len(x.numbers), int(intercept))), x.numbers]))


@builtin("rstandard", generic=True)
def rstandard(
    model: Regression,
    infl: Record | None = None,
    *,
    type: Literal["sd.1", "predictive", "deviance", "pearson"] | None = None,
) -> Vector:
    """Residuals over their standard errors. Type "predictive" gives leave-one-out residuals.

    > rstandard(lm(dist ~ speed, cars))[49]
         49
    2.91906
    """
    choices = ("deviance", "pearson") if model.is_generalised else ("sd.1", "predictive")
    if type is not None and type not in choices:
        raise RxError(f'for this fit, \'type\' must be "{choices[0]}" or "{choices[1]}"')
    found = _influence_of(model, infl)
    if type == "predictive":
        return by_row(found, found.predictive)
    return by_row(found, found.standardised(pearson=type == "pearson"))


@builtin("rstudent", generic=True)
def rstudent(model: Regression, infl: Record | None = None) -> Vector:
    """Residuals over standard errors that are estimated without their own row.

    > rstudent(lm(dist ~ speed, cars))[49]
          49
    3.184993
    """
    found = _influence_of(model, infl)
    return by_row(found, found.studentised)


@builtin("cooks.distance", generic=True)
def cooks_distance(model: Regression, infl: Record | None = None) -> Vector:
    """How far all the fitted values move when each row is left out.

    > cooks.distance(lm(dist ~ speed, cars))[49]
           49
    0.3403959
    """
    found = _influence_of(model, infl)
    return by_row(found, found.cooks_distance)


@builtin("dffits")
def dffits(model: Regression, infl: Record | None = None) -> Vector:
    """How many standard errors a row's own fitted value moves when it is left out.

    > round(dffits(lm(dist ~ speed, cars))[49], 3)
     49
    0.9
    """
    found = _influence_of(model, infl)
    return by_row(found, found.dffits)


@builtin("covratio")
def covratio(model: Regression, infl: Record | None = None) -> Vector:
    """The determinant of the coefficients' covariance without each row, over that with it.

    > round(covratio(lm(dist ~ speed, cars))[49], 3)
       49
    0.762
    """
    found = _influence_of(model, infl)
    return by_row(found, found.covratio)


@builtin("dfbeta", generic=True)
def dfbeta(model: Regression, infl: Record | None = None) -> Vector:
    """How far each coefficient falls when each row is left out.

    > round(dfbeta(lm(dist ~ speed, cars))[49, ], 2)
    (Intercept)       speed
          -3.58        0.29
    """
    found = _influence_of(model, infl)
    return _by_coefficient(found, found.dfbeta)


@builtin("dfbetas", generic=True)
def dfbetas(model: Regression, infl: Record | None = None) -> Vector:
    """`dfbeta` in standard errors.

    > round(dfbetas(lm(dist ~ speed, cars))[49, ], 2)
    (Intercept)       speed
          -0.58        0.77
    """
    found = _influence_of(model, infl)
    return _by_coefficient(found, found.dfbetas)
