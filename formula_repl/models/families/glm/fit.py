"""The generalized linear model."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from formula_repl.errors import RxError, listing, warn
from formula_repl.formula.checks import check_frame
from formula_repl.formula.design import Design
from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.recipe import ContrastChoice, build_recipe
from formula_repl.formula.submodels import design_of_terms
from formula_repl.models.families.glm.response import observed_response
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.models.fitted import FittedModel
from formula_repl.numerics.arrays import EPSILON
from formula_repl.numerics.solver.families import Family
from formula_repl.numerics.solver.irls import Control, Iterated, Problem, irls, working_residuals
from formula_repl.syntax.nodes import Call
from formula_repl.values.core import Floats

ResidualType = Literal["deviance", "pearson", "working", "response", "partial"]


class Start(NamedTuple):
    """Where the iteration begins, if not from the data. The first one given is used."""

    eta: Floats | None = None
    coefficients: Floats | None = None
    means: Floats | None = None


@dataclass(frozen=True)
class GlmFit(FittedModel):
    description: ClassVar[str] = "a fit from glm()"

    problem: Problem
    iterated: Iterated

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
        return len(self.iterated.deviances) if self.names else 0

    @cached_property
    def working_residuals(self) -> Floats:
        return working_residuals(self.problem, self.iterated.point)

    @cached_property
    def pearson_residuals(self) -> Floats:
        precision = self.prior_weights / self.family.variance(self.fitted)
        return (self.response - self.fitted) * np.sqrt(precision)

    @cached_property
    def deviance_residuals(self) -> Floats:
        if not self.df_residual:
            return np.zeros(self.frame.nrow)
        shares = self.prior_weights * self.family.unit_deviance(self.response, self.fitted)
        return np.copysign(np.sqrt(np.maximum(shares, 0)), self.response - self.fitted)

    @property
    def df_null(self) -> int:
        return self.nobs - self.terms.has_intercept

    @cached_property
    def null_deviance(self) -> float:
        """The deviance of the intercept and the offset alone."""
        observed = self.problem.observed
        if self.terms.has_intercept and self.problem.offset is None:
            mean = np.average(observed.y, weights=observed.weights)
            if not self.family.mean_range[0] < mean < self.family.mean_range[1]:
                return 0.0
            return self.family.deviance(observed, np.full(self.frame.nrow, mean))
        if not self.terms.has_intercept:
            eta = np.zeros(self.frame.nrow) if self.problem.offset is None else self.problem.offset
            return self.family.deviance(observed, self.family.link.inverse(eta))
        design = design_of_terms(self.frame, self.recipe, ())
        return irls(design, self.problem, self.linear_predictors).point.deviance

    @cached_property
    def dispersion(self) -> float:
        """The family's own, or else Pearson's estimate."""
        if self.family.dispersion is not None:
            return self.family.dispersion
        if not self.df_residual:
            return math.nan
        return float(self.solver_weights @ self.working_residuals**2) / self.df_residual

    @property
    def covariance(self) -> Floats:
        """Of the estimated coefficients."""
        return self.solution.unscaled_covariance * self.dispersion

    @cached_property
    def log_likelihood(self) -> float | None:
        """None for a quasi-likelihood."""
        likelihood = self.family.log_likelihood
        return likelihood(self.problem.observed, self.fitted, self.deviance) if likelihood else None

    @property
    def parameter_count(self) -> int:
        """The coefficients, and the dispersion if it is estimated."""
        return self.rank + (self.family.dispersion is None)

    @property
    def aic(self) -> float | None:
        if self.log_likelihood is None:
            return None
        return 2 * (self.parameter_count - self.log_likelihood)


Regression = LinearFit | GlmFit


def fit_glm(
    call: Call,
    frame: ModelFrame,
    contrasts: ContrastChoice,
    family: Family,
    control: Control = Control(),  # noqa: B008
    start: Start = Start(),  # noqa: B008
) -> GlmFit:
    check_frame(frame)
    problem = Problem(family, observed_response(frame, family), frame.offset, control)
    design = Design.of(frame, build_recipe(frame, contrasts))
    eta, coefficients, means = start
    if coefficients is not None and len(coefficients) != design.shape[1]:
        raise RxError(f"'start' needs a value for each of {listing(design.recipe.names)}")
    if eta is None and coefficients is None and means is not None:
        eta = family.link.apply(means)
    iterated = irls(design, problem, eta, coefficients)
    _warn_of_trouble(family, iterated)
    return GlmFit(call, frame, design, iterated.solution, control.tol, problem, iterated)


def deviance_of(fit: Regression) -> float:
    """For a linear fit, the weighted sum of squared residuals."""
    return fit.deviance if isinstance(fit, GlmFit) else fit.residual_ss


def dispersion_of(fit: Regression) -> float:
    return fit.dispersion if isinstance(fit, GlmFit) else fit.sigma**2


def residuals_of(fit: Regression, kind: ResidualType) -> Floats:
    """Partial residuals start from the working ones, so those are given for them."""
    if isinstance(fit, LinearFit):
        return fit.weighted_residuals if kind in ("deviance", "pearson") else fit.residuals
    if kind == "response":
        return fit.response - fit.fitted
    if kind in ("working", "partial"):
        return fit.working_residuals
    return fit.pearson_residuals if kind == "pearson" else fit.deviance_residuals


def _warn_of_trouble(family: Family, iterated: Iterated) -> None:
    if not iterated.converged:
        warn("glm.fit: algorithm did not converge")
    if iterated.at_boundary:
        warn("glm.fit: algorithm stopped at boundary value")
    means, margin = iterated.point.means, 10 * EPSILON
    if family.name == "binomial" and (means.min() < margin or means.max() > 1 - margin):
        warn("glm.fit: fitted probabilities numerically 0 or 1 occurred")
    if family.name == "poisson" and means.min() < margin:
        warn("glm.fit: fitted rates numerically 0 occurred")
