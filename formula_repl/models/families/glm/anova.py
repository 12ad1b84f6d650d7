"""The analysis of deviance of one generalized linear fit, term by term, and Rao's test."""

from collections.abc import Sequence

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.submodels import design_of_terms
from formula_repl.models.families.glm.fit import GlmFit
from formula_repl.models.families.glm.selection import score_statistic
from formula_repl.models.inference.anova import Path
from formula_repl.models.inference.anova_table import (
    AnovaTable,
    Columns,
    Test,
    drops,
)
from formula_repl.models.inference.comparable import reordering
from formula_repl.numerics.solver.irls import irls
from formula_repl.values.coerce import as_kind
from formula_repl.values.core import Floats, doubles_or_na, integers


def sequential_deviance(fit: GlmFit, test: Test | None, dispersion: float | None) -> AnovaTable:
    count, scores = len(fit.terms.terms), [np.nan]
    ranks, deviances = [int(fit.terms.has_intercept)], [fit.null_deviance]
    design = design_of_terms(fit.frame, fit.recipe, ())
    previous = irls(design, fit.problem) if test == "Rao" else fit.iterated
    for used in range(1, count + 1):
        design = design_of_terms(fit.frame, fit.recipe, range(used))
        scores.append(score_statistic(fit.problem, previous, design) if test == "Rao" else np.nan)
        previous = fit.iterated if used == count else irls(design, fit.problem)
        ranks.append(len(previous.solution.kept))
        deviances.append(previous.point.deviance)
    path = Path(fit.nobs - np.array(ranks, dtype=float), np.array(deviances), np.array(scores))
    gains = np.maximum(drops(path.deviances), 0)
    columns: Columns = {
        "Df": as_kind(doubles_or_na(drops(path.df)), "integer"),
        "Deviance": gains,
        "Resid. Df": integers(path.df),
        "Resid. Dev": path.deviances,
    }
    heading = (
        f"Analysis of Deviance Table\n\nModel: {fit.family.name}, link: {fit.family.link.name}\n\n"
        f"Response: {fit.response_label}\n\nTerms added sequentially (first to last)\n\n"
    )
    columns |= path.tests(gains, fit, test, dispersion)
    return AnovaTable([heading], ["NULL", *fit.terms.labels], columns)


def scores_between(fits: Sequence[GlmFit]) -> Floats:
    """Rao's statistic for each fit against the one before it."""
    return np.array([np.nan, *map(_score_between, fits, fits[1:])])


def _score_between(first: GlmFit, second: GlmFit) -> float:
    if reordering(first.frame, second.frame) is not None:
        raise RxError("Rao's score test needs the rows of both fits in the same order")
    if first.df_residual >= second.df_residual:
        return score_statistic(first.problem, first.iterated, second.design)
    return -_score_between(second, first)
