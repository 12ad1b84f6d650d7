"""The generalized linear model."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from formula_repl.errors import RxError, listing, warn
from formula_repl.formula.as_values import frame_value, terms_value
from formula_repl.formula.checks import check_frame
from formula_repl.formula.design import Design
from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.recipe import ContrastChoice, Recipe, build_recipe
from formula_repl.lazy import cached_property
from formula_repl.models.diagnostics.residual_checks import curvature, overdispersion
from formula_repl.models.families.glm.null_model import null_deviance
from formula_repl.models.families.glm.response import observed_response
from formula_repl.models.families.glm.selection import GlmChanges, score_statistic
from formula_repl.models.family_values import family_record
from formula_repl.models.householder_parts import effects_value, qr_record, triangle_value
from formula_repl.models.inference.single_terms import Changes, Trial
from formula_repl.models.likelihood import Criterion, LogLikelihood
from formula_repl.models.meaning import Finding
from formula_repl.models.protocol import Measures
from formula_repl.models.regression import Regression, ResidualType
from formula_repl.numerics.arrays import EPSILON, greatest, least
from formula_repl.numerics.solver.families import Binomial, Family, Poisson
from formula_repl.numerics.solver.irls import (
    Control,
    Iterated,
    Problem,
    irls,
    working_problem,
    working_residuals,
)
from formula_repl.syntax.nodes import Call
from formula_repl.values.core import NULL, Floats, Value, Vector, doubles_or_na
from formula_repl.values.language import Language
from formula_repl.values.record import Part


class Start(NamedTuple):
    """Where the iteration begins, if not from the data. The first one given is used."""

    eta: Floats | None = None
    coefficients: Floats | None = None
    means: Floats | None = None


@dataclass(frozen=True)
class GlmFit(Regression):
    description: ClassVar[str] = "a fit from glm()"
    is_generalised = True
    wald_df = math.inf

    problem: Problem
    iterated: Iterated
    # The arguments that R keeps as they were: "formula" and "data".
    given: dict[str, Value]

    @property
    def classes(self) -> tuple[str, ...]:
        return "glm", "lm"

    @property
    def family(self) -> Family:
        return self.problem.family

    @property
    def response(self) -> Floats:
        """For the binomial family, proportions."""
        return self.problem.observed.y

    @property
    def prior_weights(self) -> Floats:
        return self.problem.observed.weights

    @property
    def solver_weights(self) -> Floats:
        return self.iterated.weights

    @property
    def weighted_at(self) -> Floats | None:
        return self.iterated.before.coefficients

    @property
    def linear_predictors(self) -> Floats:
        return self.iterated.point.eta

    @property
    def fitted(self) -> Floats:
        return self.iterated.point.means

    @property
    def deviance(self) -> float:
        return self.iterated.point.deviance

    @property
    def iterations(self) -> int:
        return len(self.iterated.deviances) if len(self.solution.coefficients) else 0

    @cached_property
    def working_residuals(self) -> Floats:
        return working_residuals(self.problem, self.iterated.point)

    @cached_property
    def pearson_residuals(self) -> Floats:
        return self.family.pearson_residuals(self.problem.observed, self.fitted)

    @cached_property
    def deviance_residuals(self) -> Floats:
        if not self.df_residual:
            return np.zeros(self.frame.nrow)
        return self.family.deviance_residuals(self.problem.observed, self.fitted)

    @property
    def df_null(self) -> int:
        return self.nobs - self.terms.has_intercept

    @cached_property
    def null_deviance(self) -> float:
        return null_deviance(self.frame, self.recipe, self.problem, self.linear_predictors)

    @cached_property
    def dispersion(self) -> float:
        """The family's own, or else Pearson's estimate."""
        if self.family.dispersion is not None:
            return self.family.dispersion
        return self.pearson_ss / self.df_residual if self.df_residual else math.nan

    @property
    def pearson_ss(self) -> float:
        return float(self.solver_weights @ self.working_residuals**2)

    def residuals_of(self, kind: ResidualType) -> Floats:
        if kind == "response":
            return self.response - self.fitted
        if kind in ("working", "partial"):
            return self.working_residuals
        return self.pearson_residuals if kind == "pearson" else self.deviance_residuals

    @property
    def score_scale(self) -> float:
        if self.family.dispersion is not None:
            return 1.0
        return float(np.sum(self.score_residuals**2) / self.solver_weights.sum())

    @cached_property
    def log_likelihood(self) -> LogLikelihood:
        """An estimated dispersion counts as a parameter."""
        value = self.family.log_likelihood(self.problem.observed, self.fitted, self.deviance)
        return LogLikelihood(value, self.rank + self.family.likelihood_parameters, self.frame.nrow)

    @property
    def aic_value(self) -> Vector:
        """NA for a quasi-likelihood."""
        return doubles_or_na(np.array([self.log_likelihood.aic]))

    def measures(self) -> Measures:
        return {
            "null.deviance": self.null_deviance,
            "df.null": self.df_null,
            **self.log_likelihood.measures(),
            "deviance": self.deviance,
            "df.residual": self.df_residual,
            "nobs": self.nobs,
        }

    @property
    def likelihood_kind(self) -> str:
        return "a density" if self.family.is_continuous else "a probability"

    def findings(self) -> list[Finding]:
        findings = [curvature(self)]
        if self.null_deviance > 0:
            share = f"{1 - self.deviance / self.null_deviance:.1%}"
            meaning = "Of the misfit of the null model. It is not the share of the variance."
            findings.insert(0, Finding("Deviance explained", share, meaning))
        # Outcomes of 0 or 1 cannot vary more than their mean implies.
        is_binary = self.family.is_binary(self.response)
        if self.family.can_be_overdispersed and self.df_residual and not is_binary:
            advice = f"The intervals above are too narrow. Try family = quasi{self.family.name}."
            findings.append(overdispersion(self.pearson_ss, self.df_residual, advice))
        return findings

    def parts(self) -> dict[str, Part]:
        frame, control = self.frame, self.problem.control
        return {
            "coefficients": lambda: self.coefficients,
            "residuals": lambda: self.by_row(self.working_residuals),
            "fitted.values": lambda: self.by_row(self.fitted),
            "effects": lambda: effects_value(
                self, working_problem(self.problem, self.iterated.before)[0]
            ),
            "R": lambda: triangle_value(self),
            "rank": self.rank,
            "qr": lambda: qr_record(self),
            "family": lambda: family_record(self.family),
            "linear.predictors": lambda: self.by_row(self.linear_predictors),
            "deviance": self.deviance,
            "aic": lambda: self.aic_value,
            "null.deviance": lambda: self.null_deviance,
            "iter": self.iterations,
            "weights": lambda: self.by_row(self.solver_weights),
            "prior.weights": lambda: self.by_row(self.prior_weights),
            "df.residual": self.df_residual,
            "df.null": self.df_null,
            "y": lambda: self.by_row(self.response),
            "converged": self.iterated.converged,
            "boundary": self.iterated.at_boundary,
            "model": lambda: frame_value(frame),
            "na.action": frame.omitted_rows(),
            "call": Language(self.call),
            "formula": self.given.get("formula"),
            "terms": lambda: terms_value(self.terms, frame),
            "data": self.given.get("data"),
            "offset": NULL if frame.offset is None else frame.offset,
            "control": {"epsilon": control.epsilon, "maxit": float(control.maxit), "trace": False},
            "method": "glm.fit",
            "contrasts": self.recipe.contrasts or NULL,
            "xlevels": lambda: self.recipe.levels,
            **self.further_parts,
        }

    @property
    def further_parts(self) -> dict[str, Part]:
        """What a kind of glm adds, both to the fit and to its summary."""
        return {}

    def without(self, terms: Collection[int], *, scores: bool = False) -> Trial:
        smaller = irls(self.design_without(terms), self.problem)
        score = score_statistic(self.problem, smaller, self.design) if scores else np.nan
        return _trial(smaller, score)

    def trials_on(
        self, frame: ModelFrame, designs: Sequence[Design], *, scores: bool
    ) -> list[Trial]:
        observed = observed_response(frame, self.family)
        problem = self.problem._replace(observed=observed, offset=frame.offset)
        smaller = irls(designs[0], problem)
        trials = [_trial(smaller)]
        for design in designs[1:]:
            score = score_statistic(problem, smaller, design) if scores else np.nan
            trials.append(_trial(irls(design, problem), score))
        return trials

    def has_deviance(self, deviance: float) -> bool:
        # Where an iteration stops depends a little on where it started.
        slack = max(1e-4, 10 * self.problem.control.epsilon) * (self.deviance + 0.1)
        return not self.iterated.converged or abs(deviance - self.deviance) <= slack

    def criterion(self, criterion: Criterion) -> tuple[float, float]:
        count = self.frame.nrow - self.df_residual
        return count, self.log_likelihood.aic + (criterion.k - 2) * count

    def changes(
        self, labels: Sequence[str], trials: list[Trial], rows: int, added: bool
    ) -> Changes:
        return GlmChanges(self.formula, labels, trials, rows, added, self)


def _trial(iterated: Iterated, score: float = np.nan) -> Trial:
    return Trial(len(iterated.solution.kept), iterated.point.deviance, score)


def fit_glm(
    call: Call,
    frame: ModelFrame,
    contrasts: ContrastChoice,
    family: Family,
    control: Control = Control(),  # noqa: B008
    start: Start = Start(),  # noqa: B008
    given: dict[str, Value] | None = None,
) -> GlmFit:
    check_frame(frame)
    problem = Problem(family, observed_response(frame, family), frame.offset, control)
    design = Design.of(frame, build_recipe(frame, contrasts))
    eta, coefficients, means = start
    check_start(coefficients, design.recipe)
    if eta is None and coefficients is None and means is not None:
        eta = family.link.apply(means)
    iterated = irls(design, problem, eta, coefficients)
    means = iterated.point.means
    warn_of_trouble(family, iterated, least(means), greatest(means))
    solved = design.recipe, iterated.solution, control.tol
    return GlmFit(call, frame, *solved, problem, iterated, given or {})


def check_start(coefficients: Floats | None, recipe: Recipe) -> None:
    if coefficients is not None and len(coefficients) != len(recipe.names):
        raise RxError(f"'start' needs a value for each of {listing(recipe.names)}")


def warn_of_trouble(family: Family, iterated: Iterated, lowest: float, highest: float) -> None:
    """`lowest` and `highest` are the extremes of the fitted means."""
    if not iterated.converged:
        warn("glm.fit: algorithm did not converge")
    if iterated.at_boundary:
        warn("glm.fit: algorithm stopped at boundary value")
    margin = 10 * EPSILON
    if isinstance(family, Binomial) and (lowest < margin or highest > 1 - margin):
        warn("glm.fit: fitted probabilities numerically 0 or 1 occurred")
    if isinstance(family, Poisson) and lowest < margin:
        warn("glm.fit: fitted rates numerically 0 occurred")
