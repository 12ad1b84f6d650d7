"""Separation: rows that a fit predicts perfectly, so that an estimate has no finite value.

An iteration that has found a maximum ends with a tiny step. Under separation the last step
is still long, and it moves each row towards its own response or not at all. Such a direction
is what Albert and Anderson (1984) define separation by, so no search is needed.
"""

import numpy as np

from formula_repl.errors import RxError, advise, listing
from formula_repl.formula.submodels import design_of_terms
from formula_repl.models.families.glm.fit import GlmFit
from formula_repl.numerics.arrays import greatest
from formula_repl.numerics.solver.irls import Iterated, Problem, irls

# A separated row's linear predictor still grows by a few percent in the last step.
_LEAST_GROWTH = 0.005
# A movement below this share of the largest is no movement.
_NEGLIGIBLE = 0.01


def advise_on_separation(fit: GlmFit) -> None:
    if not (count := separated_rows(fit.problem, fit.iterated)):
        return
    terms = listing(f"'{fit.terms.labels[place]}'" for place in _separating_terms(fit))
    if not terms:
        advise("the response never varies, so the intercept has no finite estimate")
        return
    cause = separation_text(count, fit.nobs, f" by {terms}")
    advise(f'{cause} drop1(fit, test = "LRT") still tests a term.')


def separation_text(count: int, nobs: int, by: str = "") -> str:
    kind = "complete" if count == nobs else "quasi-complete"
    return (
        f"{kind} separation{by}: {count:,} of the {nobs:,} rows are predicted perfectly, so some"
        " estimates are really infinite, and their standard errors and p-values mean nothing."
    )


def separated_rows(problem: Problem, iterated: Iterated) -> int:
    family, (y, weights, _) = problem.family, problem.observed
    eta = iterated.point.eta
    step = eta - iterated.before.eta
    if greatest(np.abs(step)) <= _LEAST_GROWTH:
        return 0
    is_moving = (np.abs(step) > _LEAST_GROWTH * np.maximum(np.abs(eta), 1)) & (weights > 0)
    if not is_moving.any() or len(iterated.deviances) < 2:
        return 0
    low, high = family.mean_range
    # 1 where the likelihood keeps rising with the mean, and -1 where it keeps falling.
    pull = (y == high).astype(float) - (y == low)
    gain = step * pull * np.sign(family.link.slope(eta))
    negligible = _NEGLIGIBLE * min(gain[is_moving].max(), 1)
    is_harmed = (gain <= 0) & (np.abs(step) > negligible) & (weights > 0)
    if is_harmed.any() or np.isfinite(family.link.apply(y[is_moving])).any():
        return 0
    return int(np.count_nonzero((gain > negligible) & (weights > 0)))


def _separating_terms(fit: GlmFit) -> list[int]:
    """The terms that moved in the last step; if some separate on their own, only those."""
    before, after = fit.iterated.before.coefficients, fit.iterated.point.coefficients
    if before is None or after is None or not fit.terms.terms or not np.ptp(fit.response):
        return []
    owners = np.equal.outer(fit.recipe.assign, np.arange(len(fit.terms.terms)) + 1)
    steps = owners * (after - before)[:, None]
    moves = (x @ steps for _, x in fit.design.blocks())
    spans = np.ptp(np.vstack([[move.min(axis=0), move.max(axis=0)] for move in moves]), axis=0)
    moved: list[int] = np.flatnonzero(spans > _NEGLIGIBLE * spans.max()).tolist()
    if len(moved) == 1 or not fit.df_residual:
        return moved
    return [place for place in moved if _separates_alone(fit, place)] or moved


def _separates_alone(fit: GlmFit, place: int) -> bool:
    try:
        alone = irls(design_of_terms(fit.frame, fit.recipe, [place]), fit.problem)
    except RxError:
        return False
    return separated_rows(fit.problem, alone) > 0
