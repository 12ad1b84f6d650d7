"""The effect of dropping or adding one term at a time: the tables of `drop1` and `add1`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.recipe import Recipe
from formula_repl.formula.submodels import design_of_terms
from formula_repl.formula.terms import formula_text
from formula_repl.models.families.glm.fit import GlmFit, Regression, deviance_of
from formula_repl.models.families.glm.response import observed_response
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.models.inference.anova import Test, warn_of_f_test
from formula_repl.models.inference.anova_table import AnovaTable, chi_square_p_values, f_tests
from formula_repl.models.inference.trials import Trial, score_statistic, without_terms
from formula_repl.models.likelihood import Criterion
from formula_repl.numerics.solver.irls import irls
from formula_repl.values.core import Floats


class Changes(NamedTuple):
    """The fit itself, then a trial for each of the labelled terms, all on `rows` rows."""

    fit: Regression
    labels: Sequence[str]
    trials: list[Trial]
    rows: int
    are_additions: bool

    def table(self, criterion: Criterion, test: Test | None = None) -> AnovaTable:
        heading = [
            f"Single term {'additions' if self.are_additions else 'deletions'}",
            "\nModel:",
            *formula_text(self.fit.terms).split("\n"),
            *([f"\nscale:  {criterion.scale:.7g} \n"] if criterion.scale else []),
        ]
        return AnovaTable(heading, ["<none>", *self.labels], self.columns(criterion, test))

    def columns(self, criterion: Criterion, test: Test | None = None) -> dict[str, Floats]:
        return self._scores(criterion) | self._tests(criterion, test)

    def _scores(self, criterion: Criterion) -> dict[str, Floats]:
        fit = self.fit
        ranks, deviances, _ = np.array(self.trials).T
        values = self._misfits(criterion) + criterion.k * ranks
        if isinstance(fit, LinearFit):
            name = "Cp" if criterion.scale else "AIC"
            sums = self._gains(deviances)
            return {"Df": self._df, "Sum of Sq": sums, "RSS": deviances, name: values}
        columns = {"Df": self._df, "Deviance": deviances}
        values += criterion.of(fit)[1] - values[0]
        return columns if fit.aic is None else columns | {"AIC": values}

    @property
    def _df(self) -> Floats:
        return self._gains(-np.array([trial.rank for trial in self.trials], dtype=float))

    def _gains(self, misfits: Floats) -> Floats:
        """How much better the larger model of each pair is."""
        gains = misfits[0] - misfits if self.are_additions else misfits - misfits[0]
        return np.concatenate([[np.nan], gains[1:]])

    def _misfits(self, criterion: Criterion) -> Floats:
        deviances: Floats = np.array([trial.deviance for trial in self.trials])
        if isinstance(self.fit, GlmFit) and self.fit.family.name != "gaussian":
            return deviances / (criterion.scale or self.fit.dispersion)
        return criterion.misfit(deviances, self.rows)

    def _tests(self, criterion: Criterion, test: Test | None) -> dict[str, Floats]:
        fit, df = self.fit, self._df
        ranks, deviances, scores = np.array(self.trials).T
        if test == "F":
            warn_of_f_test(fit)
            larger = slice(None) if self.are_additions else slice(1)
            df_scale = self.rows - (fit.frame.nrow - fit.nobs) - ranks[larger]
            gains = np.maximum(self._gains(deviances), 0)
            ratios, p_values = f_tests(gains, df, deviances[larger] / df_scale, df_scale)
            return {"F value": ratios, "Pr(>F)": p_values}
        if test is None:
            return {}
        statistics = np.maximum(self._gains(self._misfits(criterion)), 0)
        if isinstance(fit, LinearFit):
            return {"Pr(>Chi)": chi_square_p_values(statistics, df)}
        dispersion = criterion.scale or fit.dispersion
        name = "LRT" if dispersion == 1 else "scaled dev."
        if test == "Rao":
            name = "Rao score" if dispersion == 1 else "scaled Rao sc."
            statistics = scores / dispersion
        return {name: statistics, "Pr(>Chi)": chi_square_p_values(statistics, df)}


def deletions(fit: Regression, places: Sequence[int], *, scores: bool = False) -> Changes:
    """Drop each of the terms at these places."""
    trials = [Trial(fit.rank, deviance_of(fit)), *(_without(fit, p, scores) for p in places)]
    labels = [fit.terms.labels[place] for place in places]
    return Changes(fit, labels, trials, fit.frame.nrow, are_additions=False)


def additions(
    fit: Regression,
    frame: ModelFrame,
    recipe: Recipe,
    candidates: dict[str, int],
    *,
    scores: bool = False,
) -> Changes:
    """Add each candidate. `recipe` has the fit's terms, and the candidates at their places."""
    own = [place for place in range(len(recipe.pieces)) if place not in candidates.values()]
    base = design_of_terms(frame, recipe, own)
    designs = (design_of_terms(frame, recipe, [*own, place]) for place in candidates.values())
    if frame.nrow < fit.frame.nrow:
        warn(f"using the {frame.nrow}/{fit.frame.nrow} rows from a combined fit")
    if isinstance(fit, LinearFit):
        trials = [Trial.of_linear(frame, design, fit.tol) for design in (base, *designs)]
    else:
        observed = observed_response(frame, fit.family)
        problem = fit.problem._replace(observed=observed, offset=frame.offset)
        smaller = irls(base, problem)
        trials = [Trial.of_glm(smaller)]
        for design in designs:
            larger = irls(design, problem)
            score = score_statistic(problem, smaller, design) if scores else np.nan
            trials.append(Trial.of_glm(larger, score))
    if frame.nrow > fit.frame.nrow or (
        frame.nrow == fit.frame.nrow and not _is_same_deviance(trials[0].deviance, fit)
    ):
        raise RxError("the data has changed since the model was fitted", hint="Fit it again first.")
    return Changes(fit, list(candidates), trials, frame.nrow, are_additions=True)


def _is_same_deviance(deviance: float, fit: Regression) -> bool:
    if isinstance(fit, GlmFit):
        # Where an iteration stops depends a little on where it started.
        slack = max(1e-4, 10 * fit.problem.control.epsilon) * (fit.deviance + 0.1)
        return not fit.iterated.converged or abs(deviance - fit.deviance) <= slack
    slack = 1e-6 * fit.residual_ss + 1e-20 * float(np.sum(fit.solution.effects**2))
    return abs(deviance - fit.residual_ss) <= slack


def _without(fit: Regression, place: int, scores: bool) -> Trial:
    if isinstance(fit, LinearFit) and not fit.aliased.any():
        # The rows of the inverse triangle span the directions that only this term reaches.
        own = fit.solution.inverse_triangle[np.equal(fit.recipe.assign, place + 1)]
        lost = fit.solution.effects @ np.linalg.qr(own.T).Q
        return Trial(fit.rank - len(own), fit.residual_ss + float(lost @ lost))
    trial = without_terms(fit, {place}, scores=scores)
    is_unchanged = isinstance(fit, LinearFit) and trial.rank == fit.rank
    return trial._replace(deviance=deviance_of(fit)) if is_unchanged else trial
