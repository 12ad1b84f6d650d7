"""The cumulative-link model for ordered categories, of which proportional odds is one."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from statistics import NormalDist
from typing import ClassVar

import numpy as np

from formula_repl.formula.as_values import frame_value, terms_value
from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.new_rows import NewRows
from formula_repl.lazy import cached_property
from formula_repl.models import categories
from formula_repl.models.categories import Columns
from formula_repl.models.inference.profile import Profile, ProfilePoint
from formula_repl.models.inference.single_terms import Trial
from formula_repl.models.inference.wald import NO_TERM, Estimates
from formula_repl.models.likelihood import LogLikelihood
from formula_repl.models.meaning import Finding, Meaning
from formula_repl.models.protocol import Basis, HasLinearPredictor, HasScores, Measures, Refits
from formula_repl.models.statistic import ChiSquareTest
from formula_repl.numerics.likelihoods.cumulative import (
    CumulativeLikelihood,
    category_probabilities,
    row_scores,
    unequal_slopes_statistic,
)
from formula_repl.numerics.likelihoods.latent import LATENTS
from formula_repl.numerics.optimisation.newton import Maximum, maximise
from formula_repl.numerics.solver.least_squares import Solution
from formula_repl.numerics.solver.links import LINKS
from formula_repl.numerics.solver.misfit import linear_combination
from formula_repl.values.core import Floats, Ints, Vector, doubles, integers
from formula_repl.values.factor import Factor
from formula_repl.values.language import Language
from formula_repl.values.matrix import matrix
from formula_repl.values.record import Part


@dataclass(frozen=True)
class OrdinalFit(HasLinearPredictor, HasScores, Refits):
    """The thresholds take the place of the intercept. Weights count cases."""

    description: ClassVar[str] = "a fit from polr()"
    classes = ("polr",)
    scales = ("probs",)
    # The linear predictor is the mean of the hidden score itself.
    link = LINKS["identity"]
    likelihood_kind = "a probability"

    method: str
    levels: list[str]
    # Says which columns are independent. As in R, the others are not among the estimates.
    solution: Solution
    # Over the slopes, then the thresholds.
    maximum: Maximum

    @property
    def outcomes(self) -> list[str]:
        return self.levels

    @property
    def slope_columns(self) -> Ints:
        return self.solution.kept[1:]

    @cached_property
    def estimates(self) -> Estimates:
        columns, cuts = self.slope_columns, [f"{low}|{high}" for low, high in pairwise(self.levels)]
        return Estimates(
            [*(self.recipe.names[column] for column in columns), *cuts],
            self.maximum.at,
            self.maximum.covariance,
            np.append(self.recipe.column_terms[columns], [NO_TERM] * len(cuts)),
            ["coefficient"] * len(columns) + ["threshold"] * len(cuts),
        )

    @property
    def coefficient_estimates(self) -> Estimates:
        return self.estimates.at(range(len(self.slope_columns)))

    @property
    def thresholds(self) -> Vector:
        count = len(self.slope_columns)
        return doubles(self.maximum.at[count:], self.estimates.names[count:])

    @cached_property
    def nobs(self) -> int:
        total = float(self.frame.weights_or_ones.sum())
        return int(total) if total.is_integer() else total  # type: ignore[return-value]

    @property
    def deviance(self) -> float:
        return -2 * self.maximum.value

    @property
    def log_likelihood(self) -> LogLikelihood:
        return LogLikelihood(self.maximum.value, len(self.maximum.at), self.nobs)

    @cached_property
    def codes(self) -> Ints:
        return Factor.from_value(self.frame.variables[0]).with_levels(self.levels).codes.clip(0)

    @cached_property
    def linear_predictors(self) -> Floats:
        slopes = np.zeros(len(self.recipe.names))
        slopes[self.slope_columns] = self.coefficient_estimates.values
        eta = linear_combination(self.design, slopes)
        return eta if self.frame.offset is None else eta + self.frame.offset

    @cached_property
    def fitted(self) -> Floats:
        eta = self.linear_predictors
        return category_probabilities(LATENTS[self.method], eta, self.thresholds.data)

    def basis(self, rows: NewRows) -> Basis:
        """For the hidden score, measured from the mean of the thresholds."""
        x, cuts = rows.design(self.recipe).block(slice(None)), len(self.levels) - 1
        columns = np.column_stack([x[:, self.slope_columns], np.full((len(x), cuts), -1 / cuts)])
        return Basis(columns, rows.offset, categories.estimable_rows(self.solution, x))

    def predict(self, rows: NewRows, scale: str, at: Floats | None = None) -> Floats:
        basis, values = self.basis(rows), self.maximum.at if at is None else at
        if at is None:
            categories.warn_if_inestimable(basis.estimable)
        cuts = values[len(self.slope_columns) :]
        return category_probabilities(LATENTS[self.method], basis.times(values), cuts - cuts.mean())

    @property
    def scores(self) -> Floats:
        x, eta = self.design.block(slice(None))[:, self.slope_columns], self.linear_predictors
        each = row_scores(LATENTS[self.method], x, eta, self.codes, self.thresholds.data)
        return each * self.frame.weights_or_ones[:, None]

    @property
    def bread(self) -> Floats:
        return self.maximum.covariance * len(self.counted_rows)

    def without(self, terms: Collection[int]) -> Trial:
        columns = Columns.of(self.design_without(terms), self.frame.weights)
        found = ordinal_maximum(self.frame, self.method, self.codes, columns)
        return Trial(len(found.at), -2 * found.value)

    def profile(self, place: int, alpha: float) -> Profile:
        """The slope at `place` is held at steps from its estimate while the rest are refitted."""
        x = self.design.block(slice(None))[:, self.slope_columns]
        # Centred columns keep the thresholds still as the slope moves.
        means, count = x.mean(axis=0), x.shape[1]
        likelihood = CumulativeLikelihood(
            LATENTS[self.method], x - means, self.codes, self.frame.weights_or_ones
        )
        centring = np.eye(len(self.maximum.at))
        centring[count:, :count] = -means
        # How the others follow this one if the likelihood is quadratic.
        drift = centring @ self.maximum.covariance[place] / self.maximum.covariance[place, place]
        held = np.arange(len(drift)) == place

        def walk(values: Iterable[float]) -> Iterator[ProfilePoint]:
            at, surface_at = (
                centring @ self.maximum.at,
                partial(likelihood, offset=self.frame.offset),
            )
            for value in values:
                start = at + drift * (value - at[place])
                if not (first := surface_at(start)).is_finite:
                    start = np.where(held, value, at)
                    if not (first := surface_at(start)).is_finite:
                        return
                found = maximise(surface_at, start, held, first=first)
                at = found.at
                yield ProfilePoint(2 * (self.maximum.value - found.value), at[:count])

        reach = NormalDist().inv_cdf(1 - alpha / 2)
        error = self.estimates.standard_errors[place]
        return Profile.along(walk, self.maximum.at[:count], place, error, reach)

    def meaning(self, component: str | None) -> Meaning | None:
        if component == "threshold":
            return None
        if self.method == "logistic":
            return Meaning(f"the odds of a higher {self.response_label}", "odds ratio")
        return Meaning(f"the hidden score behind {self.response_label}")

    def findings(self) -> list[Finding]:
        findings = [Finding("Order of the categories", " < ".join(self.levels))]
        if df := len(self.slope_columns) * (len(self.levels) - 2):
            x = self.solution.orthonormal(self.design.block(slice(None)))
            rows = x, self.linear_predictors, self.codes
            statistic = unequal_slopes_statistic(
                LATENTS[self.method], *rows, self.thresholds.data, self.frame.weights_or_ones
            )
            p_value = ChiSquareTest(max(statistic, 0), df).p_value
            advice = "One coefficient may not suit every threshold. Compare with multinom()."
            findings.append(Finding.of_test("Unequal slopes", "score test", p_value, advice))
        return findings

    def measures(self) -> Measures:
        return {
            "edf": len(self.maximum.at),
            **self.log_likelihood.measures(),
            "deviance": self.deviance,
            "df.residual": self.df_residual,
            "nobs": self.nobs,
        }

    def parts(self) -> dict[str, Part]:
        frame, slopes, names = self.frame, self.coefficient_estimates, self.estimates.names
        evaluations = integers(
            [self.maximum.steps + 1] * 2, ["f.evals.function", "g.evals.gradient"]
        )
        return {
            "coefficients": doubles(slopes.values, slopes.names or None),
            "zeta": self.thresholds,
            "deviance": self.deviance,
            "fitted.values": lambda: matrix(self.fitted, frame.row_labels, self.levels),
            "lev": self.levels,
            "terms": lambda: terms_value(self.terms, frame),
            "df.residual": self.df_residual,
            "edf": len(names),
            "n": self.nobs,
            "nobs": self.nobs,
            "call": Language(self.call),
            "method": self.method,
            "convergence": int(not self.maximum.converged),
            "niter": evaluations,
            "lp": lambda: self.by_row(self.linear_predictors),
            "Hessian": lambda: matrix(self.maximum.information, names, names),
            "model": lambda: frame_value(frame),
            "na.action": frame.omitted_rows(),
            "contrasts": self.recipe.contrasts or None,
            "xlevels": lambda: self.recipe.levels,
        }


def ordinal_maximum(
    frame: ModelFrame, method: str, codes: Ints, columns: Columns, start: Floats | None = None
) -> Maximum:
    x, offset = columns.turned[1:].T, frame.offset
    likelihood = CumulativeLikelihood(LATENTS[method], x, codes, frame.weights_or_ones)
    if start is None:
        start = likelihood.start()
        if offset is not None:
            # The slopes and thresholds first cancel as much of the offset as they can.
            start[: x.shape[1]] = -(offset * frame.weights_or_ones) @ x
            start[x.shape[1] :] += np.average(offset, weights=frame.weights)
    return maximise(partial(likelihood, offset=offset), start)
