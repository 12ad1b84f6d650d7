"""Tests of instruments: their strength, whether they were needed, and whether they agree."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from formula_repl.models.families.panel.stage import Stage
from formula_repl.models.families.panel.standard_errors import Classical, SmallSample
from formula_repl.models.statistic import ChiSquareTest, FTest
from formula_repl.values.core import Floats

CovarianceOf = Callable[[Stage], Floats]

CLASSICAL = Classical("IID", SmallSample())


def wald_statistic(values: Floats, covariance: Floats) -> float:
    """The mean square for the hypothesis that all are zero. NaN if too few clusters leave none."""
    errors = np.sqrt(covariance.diagonal())
    if not (len(values) and np.isfinite(covariance).all() and errors.all()):
        return math.nan
    shares, axes = np.linalg.eigh(covariance / np.outer(errors, errors))
    if shares[0] < 1e-13:
        return math.nan
    return float(np.mean((values / errors @ axes) ** 2 / shares))


def joint_test(stage: Stage, places: Sequence[int], errors: CovarianceOf) -> FTest:
    """Of the columns at these places, on the stage's residual degrees of freedom."""
    tested = [at for at, place in enumerate(stage.regression.kept) if place in places]
    covariance = errors(stage)[np.ix_(tested, tested)]
    statistic = wald_statistic(stage.regression.coefficients[tested], covariance)
    return FTest(statistic, len(tested), stage.df_residual)


def excluded(stage: Stage) -> list[int]:
    """The instruments that add something to the exogenous regressors."""
    others = [place for place in stage.instruments or () if place not in stage.regressors]
    return stage.reduced.independent([*stage.exogenous, *others])[len(stage.exogenous) :]


def strength(stage: Stage, place: int, errors: CovarianceOf = CLASSICAL.matrix_of) -> FTest:
    """The first-stage F: of the excluded instruments alone, never the controls or the effects."""
    tested = excluded(stage)
    return joint_test(stage.regress(place, [*stage.exogenous, *tested]), tested, errors)


def wu_hausman(stage: Stage, errors: CovarianceOf = CLASSICAL.matrix_of) -> FTest:
    """Do the first-stage predictions add anything to the regressors themselves?"""
    kept, width = stage.regression.kept, len(stage.columns)
    wider = stage.with_columns(stage.mixing[[kept.index(place) for place in stage.endogenous]])
    added = range(width, len(wider.columns))
    return joint_test(wider.regress(stage.response, [*kept, *added]), added, errors)


def sargan(stage: Stage) -> ChiSquareTest:
    """n times the share of the residuals that the instruments explain."""
    df = len(excluded(stage)) - len(stage.endogenous)
    misfit = stage.regression.misfit_weights(len(stage.columns), stage.response)
    explained = stage.reduced.projected(stage.instruments or []) @ misfit
    statistic = stage.nrow * float(explained @ explained / np.float64(stage.residual_ss))
    return ChiSquareTest(statistic if df else math.nan, df)


def robust_score_test(stage: Stage) -> ChiSquareTest:
    """Wooldridge's (1995) form of Sargan's test, which allows for unequal variances."""
    if not (df := sargan(stage).df):
        return ChiSquareTest(math.nan, 0)
    basis, spare = stage.basis, stage.columns[excluded(stage)]
    products = (spare - spare @ basis.T @ basis) * stage.residuals
    axes = np.linalg.svd(products.T / np.linalg.norm(spare, axis=1), full_matrices=False).U
    return ChiSquareTest(float(np.sum(axes[:, : int(df)].sum(axis=0) ** 2)), df)


def cragg_donald(stage: Stage) -> float:
    """The first-stage F of the combination of endogenous regressors that is predicted worst."""
    reduced, count = stage.reduced, len(excluded(stage))
    predicted = reduced.projected(stage.instruments or [])[:, stage.endogenous]
    added = predicted - reduced.projected(stage.exogenous)[:, stage.endogenous]
    left = reduced.upper[:, stage.endogenous] - predicted
    largest = np.linalg.eigvals(np.linalg.solve(added.T @ added, left.T @ left)).real.max()
    return float((stage.df_residual + len(stage.endogenous) - count) / count / largest)
