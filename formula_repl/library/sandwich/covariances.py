"""Covariances of coefficients that allow for unequal variances and for clusters."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.arguments.fits import (
    CovarianceSource,
    estimates_under,
    frame_beside,
    on_fitted_rows,
)
from formula_repl.models.families.glm.fit import GlmFit, Regression
from formula_repl.models.inference.robust import (
    ClusterCorrection,
    RowCorrection,
    Sandwich,
    without_negative_variances,
)
from formula_repl.runtime.builtins.converters import Dots, Doubles, converter_for
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import Floats, Vector
from formula_repl.values.environment import Function
from formula_repl.values.factor import Factor
from formula_repl.values.grouping import Groups
from formula_repl.values.language import Formula
from formula_repl.values.matrix import Matrix, matrix

_MOST_CLUSTERINGS = 8


def sandwich_of(fit: Regression) -> Sandwich:
    if not fit.rank:
        raise RxError("the model has no coefficients")
    return Sandwich(fit)


def by_coefficient(fit: Regression, numbers: Floats) -> Vector:
    return matrix(numbers, fit.estimated_names, fit.estimated_names, nan_is_na=False)


def served(parts: Sandwich, filling: Floats, *, whole: bool) -> Vector:
    """The covariance matrix, or only its meat."""
    return by_coefficient(parts.fit, parts.covariance(filling) if whole else parts.meat(filling))


@builtin("vcovHC")
def vcov_hc(
    context: Context,
    x: Regression,
    type: RowCorrection = "HC3",
    omega: Doubles | Function | None = None,
    sandwich: bool = True,
) -> Vector:
    """Covariances that hold when the errors have unequal variances.

    `omega` replaces `type`: each row's variance, or a function of the residuals, the
    leverages and the residual degrees of freedom that gives them.

    > sqrt(diag(vcovHC(lm(dist ~ speed, cars), type = "HC1")))
    (Intercept)       speed
       5.656150    0.406902
    """
    parts = sandwich_of(x)
    if omega is None:
        return served(parts, parts.independent_filling(parts.row_variances(type)), whole=sandwich)
    if isinstance(omega, Function):
        given = parts.residuals / parts.dispersion, parts.influence.hat, x.df_residual
        omega = Matrix.from_value(context.call(omega, *given)).numbers.ravel()
    if len(omega) not in (1, x.nobs):
        raise RxError(f"'omega' must give a variance for each of the {x.nobs} rows")
    return served(parts, parts.independent_filling(omega * parts.dispersion**2), whole=sandwich)


@builtin("vcovCL")
def vcov_cl(
    context: Context,
    x: Regression,
    cluster: Formula | Vector | None = None,
    type: ClusterCorrection | None = None,
    sandwich: bool = True,
    fix: bool = False,
    *,
    cadjust: bool = True,
) -> Vector:
    """Covariances that hold when the errors within a cluster are correlated.

    `cluster` is a formula, a vector, or a list of vectors to cluster in several ways at once.

    > sqrt(diag(vcovCL(lm(weight ~ Time, ChickWeight), cluster = ~ Chick)))
    (Intercept)        Time
      2.0728454   0.5302405
    """
    parts = sandwich_of(x)
    clusterings = [
        Groups(codes[parts.influence.rows], size)
        for codes, size in _clusterings(context, x, cluster)
    ]
    type = type or ("HC0" if isinstance(x, GlmFit) else "HC1")
    filling = parts.clustered_filling(clusterings, type, adjust=cadjust)
    result = parts.covariance(filling) if sandwich else parts.meat(filling)
    can_fix = fix and np.isfinite(result).all()
    return by_coefficient(x, without_negative_variances(result) if can_fix else result)


def _clusterings(
    context: Context, fit: Regression, cluster: Formula | Vector | None
) -> list[Groups]:
    if cluster is None:
        return [Groups(np.arange(fit.frame.nrow), fit.frame.nrow)]
    if isinstance(cluster, Formula):
        columns = frame_beside(context, fit, cluster).variables
    else:
        table = context.call("as.data.frame", cluster) if cluster.dim else cluster
        given = as_vector(table).data if as_vector(table).kind == "list" else [cluster]
        columns = [on_fitted_rows(fit, as_vector(column), "cluster") for column in given]
    if not 1 <= len(columns) <= _MOST_CLUSTERINGS:
        raise RxError(f"'cluster' must have from 1 to {_MOST_CLUSTERINGS} variables")
    if any(column.missing().any() or len(column) != fit.frame.nrow for column in columns):
        raise RxError("'cluster' needs one value for each fitted row, with none missing")
    return [Groups.of_factor(Factor.from_value(column)) for column in columns]


@builtin("estfun", generic=True)
def estfun(x: Regression) -> Vector:
    """Each row's share of the equations that the estimates solve.

    > estfun(lm(dist ~ speed, cars))[1, ]
    (Intercept)       speed
        3.84946    15.39784
    """
    parts, residuals = sandwich_of(x), np.zeros(x.frame.nrow)
    residuals[parts.influence.rows] = parts.residuals / parts.dispersion
    scores = x.design.block(slice(None))[:, x.solution.kept] * residuals[:, None]
    return x.frame.pad(matrix(scores, x.frame.row_labels, x.estimated_names))


@builtin("bread", generic=True)
def bread(x: Regression) -> Vector:
    """The outer part of a sandwich: for a linear fit, n times the inverse of X'X.

    > bread(lm(dist ~ speed, cars))[2, 2]
    [1] 0.03649635
    """
    return by_coefficient(x, sandwich_of(x).bread)


@builtin("meat")
def meat(x: Regression, adjust: bool = False) -> Vector:
    """The inner part of a sandwich: the mean product of the scores. `adjust` divides by n - k.

    > meat(lm(dist ~ speed, cars))[1, 1]
    [1] 227.0704
    """
    return _plain(x, adjust, whole=False)


@builtin("sandwich")
def sandwich(
    context: Context,
    x: Regression,
    bread__: CovarianceSource | None = None,
    meat__: CovarianceSource | None = None,
    *,
    dots: Dots,
) -> Vector:
    """Bread times meat times bread, over n. By default these are White's covariances.

    > sqrt(diag(sandwich(lm(dist ~ speed, cars))))
    (Intercept)       speed
      5.5418722   0.3986809
    """
    model, parts = context.value_of("x"), sandwich_of(x)
    if bread__ is None and meat__ is None and dots.named.keys() <= {"adjust"} and not dots.unnamed:
        adjust = converter_for(bool)(dots.values[0], context.env) if dots else False
        return _plain(x, adjust, whole=True)
    meat__ = meat__ or context.evaluator.function_named("meat", context.env)
    inner = estimates_under(context, x, model, meat__, dots).without_aliased().covariance
    outer = parts.bread
    if bread__ is not None:
        outer = estimates_under(context, x, model, bread__).without_aliased().covariance
    return by_coefficient(x, outer @ inner @ outer / x.nobs)


def _plain(fit: Regression, adjust: bool, *, whole: bool) -> Vector:
    parts = sandwich_of(fit)
    variances = parts.row_variances("HC1" if adjust else "HC0")
    return served(parts, parts.independent_filling(variances), whole=whole)
