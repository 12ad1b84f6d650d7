"""Covariances of coefficients that allow for unequal variances and for clusters."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.terms import expand_formula
from formula_repl.library.arguments.estimates import CovarianceSource, estimates_of, sandwich_of
from formula_repl.library.arguments.fits import frame_beside, on_fitted_rows
from formula_repl.models.inference.robust import (
    ClusterCorrection,
    RegressionSandwich,
    RowCorrection,
    Sandwich,
    without_negative_variances,
)
from formula_repl.models.protocol import HasScores
from formula_repl.models.streaming.streamed_sandwich import StreamedSandwich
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


def served(parts: Sandwich, filling: Floats, *, whole: bool) -> Vector:
    """The covariance matrix, or only its meat."""
    return parts.to_matrix(parts.covariance(filling) if whole else parts.meat(filling))


@builtin("vcovHC", "vcovHC.default", generic=True)
def vcov_hc(
    context: Context,
    x: HasScores,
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
    parts = sandwich_of(context, x)
    if omega is None:
        return served(parts, parts.independent_filling(type), whole=sandwich)
    if not isinstance(parts, RegressionSandwich):
        raise RxError("'omega' is for fits from lm() and glm()")
    scale = parts.fit.score_scale
    if isinstance(omega, Function):
        given = parts.residuals / scale, parts.hat, x.df_residual
        omega = Matrix.from_value(context.call(omega, *given)).numbers.ravel()
    if len(omega) not in (1, x.nobs):
        raise RxError(f"'omega' must give a variance for each of the {x.nobs} rows")
    return served(parts, parts.filling_from(omega * scale**2), whole=sandwich)


@builtin("vcovCL")
def vcov_cl(
    context: Context,
    x: HasScores,
    cluster: Formula | Vector | None = None,
    type: ClusterCorrection | None = None,
    sandwich: bool = True,
    fix: bool = False,
    *,
    cadjust: bool = True,
    multi0: bool = False,
) -> Vector:
    """Covariances that hold when the errors within a cluster are correlated.

    `cluster` is a formula, a vector, or a list of vectors to cluster in several ways at once.

    > sqrt(diag(vcovCL(lm(weight ~ Time, ChickWeight), cluster = ~ Chick)))
    (Intercept)        Time
      2.0728454   0.5302405
    """
    parts = sandwich_of(context, x)
    clusterings = _clusterings(context, parts, cluster)
    # sandwich keeps HC1 for a fit whose first class is lm.
    type = type or ("HC0" if context.value_of("x").inherits("aov") else x.cluster_correction)
    filling = parts.clustered_filling(clusterings, type, adjust=cadjust, plain_overlap=multi0)
    result = parts.covariance(filling) if sandwich else parts.meat(filling)
    can_fix = fix and np.isfinite(result).all()
    return parts.to_matrix(without_negative_variances(result) if can_fix else result)


def _clusterings(
    context: Context, parts: Sandwich, cluster: Formula | Vector | None
) -> list[Groups]:
    fit = parts.fit
    if isinstance(parts, StreamedSandwich):
        variables = (
            expand_formula(cluster._replace(response=None)).variables
            if isinstance(cluster, Formula)
            else ()
        )
        if not 1 <= len(variables) <= _MOST_CLUSTERINGS:
            raise RxError("for a fit to a dataset, 'cluster' must be a formula, such as ~ firm")
        return parts.clusterings(variables)
    if cluster is None:
        return [Groups(np.arange(parts.count), parts.count)]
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
    return [Groups.of_factor(Factor.from_value(column.take(parts.rows))) for column in columns]


@builtin("estfun", generic=True)
def estfun(x: HasScores) -> Vector:
    """Each row's share of the equations that the estimates solve.

    > estfun(lm(dist ~ speed, cars))[1, ]
    (Intercept)       speed
        3.84946    15.39784
    """
    return x.frame.pad(matrix(x.scores, x.frame.row_labels, Sandwich(x).names))


@builtin("bread", generic=True)
def bread(x: HasScores) -> Vector:
    """The outer part of a sandwich: for a linear fit, n times the inverse of X'X.

    > bread(lm(dist ~ speed, cars))[2, 2]
    [1] 0.03649635
    """
    return Sandwich(x).to_matrix(x.bread)


@builtin("meat")
def meat(context: Context, x: HasScores, adjust: bool = False) -> Vector:
    """The inner part of a sandwich: the mean product of the scores. `adjust` divides by n - k.

    > meat(lm(dist ~ speed, cars))[1, 1]
    [1] 227.0704
    """
    return _plain(sandwich_of(context, x), adjust, whole=False)


@builtin("sandwich")
def sandwich(
    context: Context,
    x: HasScores,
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
    model, parts = context.value_of("x"), sandwich_of(context, x)
    if bread__ is None and meat__ is None and dots.named.keys() <= {"adjust"} and not dots.unnamed:
        adjust = converter_for(bool)(dots.values[0], context.env) if dots else False
        return _plain(parts, adjust, whole=True)
    meat__ = meat__ or context.evaluator.function_named("meat", context.evaluator.library)
    inner = estimates_of(context, model, meat__, dots).without_aliased().covariance
    outer = parts.bread
    if bread__ is not None:
        outer = estimates_of(context, model, bread__).without_aliased().covariance
    return parts.to_matrix(outer @ inner @ outer / parts.count)


def _plain(parts: Sandwich, adjust: bool, *, whole: bool) -> Vector:
    return served(parts, parts.independent_filling("HC1" if adjust else "HC0"), whole=whole)
