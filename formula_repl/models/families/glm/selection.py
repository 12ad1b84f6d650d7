"""The columns of `drop1` and `add1` for a generalized linear fit, and Rao's score test."""

import math
from dataclasses import dataclass

import numpy as np

from formula_repl.formula.design import Design
from formula_repl.models.inference.anova_table import Test
from formula_repl.models.inference.single_terms import Changes
from formula_repl.models.likelihood import Criterion
from formula_repl.models.regression import Regression
from formula_repl.numerics.solver.families import Gaussian
from formula_repl.numerics.solver.irls import Iterated, Problem, working_residuals
from formula_repl.numerics.solver.least_squares import least_squares
from formula_repl.values.core import Floats


@dataclass(frozen=True)
class GlmChanges(Changes):
    fit: Regression

    def columns(self, criterion: Criterion, test: Test | None = None) -> dict[str, Floats]:
        fit, dispersion = self.fit, criterion.scale or self.fit.dispersion
        misfits = self.deviances / dispersion
        if isinstance(fit.family, Gaussian):
            misfits = criterion.misfit(self.deviances, self.rows)
        columns = {"Df": self.df, "Deviance": self.deviances}
        if not math.isnan(own := fit.criterion(criterion)[1]):
            values = misfits + criterion.k * self.ranks
            columns["AIC"] = values + (own - values[0])
        if test == "F":
            fit.warn_of_f_test()
            return columns | self.f_tests(fit.frame.nrow - fit.nobs)
        if test == "Rao":
            scores = np.array([trial.score for trial in self.trials]) / dispersion
            name = "Rao score" if dispersion == 1 else "scaled Rao sc."
            return columns | self.chi_square_tests(name, scores)
        name = "LRT" if dispersion == 1 else "scaled dev."
        return columns | self.chi_square_tests(name, self.gains(misfits)) if test else columns


def score_statistic(problem: Problem, smaller: Iterated, larger: Design) -> float:
    """Rao's statistic: how much of a fit's working residuals a larger design explains."""
    residuals = working_residuals(problem, smaller.point)
    effects = least_squares(larger, residuals, smaller.weights, problem.control.tol).effects
    return float(np.sum(effects[int(larger.has_intercept) :] ** 2))
