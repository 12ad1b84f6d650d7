"""The generalized additive model. See Wood (2017), Generalized Additive Models, chapter 6."""

import math
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from formula_repl.formula.design import Design
from formula_repl.formula.new_rows import NewRows
from formula_repl.lazy import cached_property
from formula_repl.models.families.additive.smooths import Columns, Smooth, SmoothTerm, fill_columns
from formula_repl.models.families.additive.uncertainty import Posterior, Search
from formula_repl.models.families.glm.null_model import null_deviance
from formula_repl.models.inference.wald import NO_TERM, Estimates
from formula_repl.models.likelihood import LogLikelihood
from formula_repl.models.protocol import Basis, HasLikelihood, HasLinearPredictor
from formula_repl.numerics.additive.penalised import row_forms
from formula_repl.numerics.additive.smoothness import Criterion
from formula_repl.numerics.solver.families import Family, Gamma, NegativeBinomial, Observed
from formula_repl.numerics.solver.irls import Control, Problem
from formula_repl.numerics.solver.links import Link
from formula_repl.syntax.nodes import variable_names
from formula_repl.values.core import Floats

ResidualType = Literal["deviance", "pearson", "scaled.pearson", "working", "response"]


class AdditiveSolution(NamedTuple):
    """The columns of `axes` turn the solver's coordinates into coefficients.

    In those coordinates X'WX is `gram`, the penalty is the diagonal `ridge`, and `inverse` is that
    of their sum.
    """

    coefficients: Floats
    linear_predictors: Floats
    axes: Floats
    gram: Floats
    ridge: Floats
    inverse: Floats


@dataclass(frozen=True)
class AdditiveModel(HasLinearPredictor, HasLikelihood):
    description: ClassVar[str] = "a fit from gam()"
    wald_df = math.inf

    smooths: list[Smooth]
    family: Family
    observed: Observed
    criterion: Criterion
    solution: AdditiveSolution
    search: Search

    @property
    def classes(self) -> tuple[str, ...]:
        return "gam", "glm", "lm"

    @property
    def link(self) -> Link:
        return self.family.link

    @property
    def theta(self) -> float | None:
        return self.family.theta if isinstance(self.family, NegativeBinomial) else None

    @property
    def family_name(self) -> str:
        if not self.search.has_theta or self.theta in (None, math.inf):
            return self.family.name
        return f"Negative Binomial({round(self.theta or 0, 3):.10g})"

    @property
    def prior_weights(self) -> Floats:
        return self.observed.weights

    @cached_property
    def fitted(self) -> Floats:
        return self.link.inverse(self.solution.linear_predictors)

    @cached_property
    def deviance(self) -> float:
        return self.family.deviance(self.observed, self.fitted)

    @cached_property
    def null_deviance(self) -> float:
        problem = Problem(self.family, self.observed, self.frame.offset, Control(1e-10, 100))
        return null_deviance(self.frame, self.recipe, problem, self.solution.linear_predictors)

    @cached_property
    def posterior(self) -> Posterior:
        return Posterior(*self.solution[2:], self.smooths, self.search)

    @property
    def df_residual(self) -> float:
        return self.nobs - float(self.posterior.edf.sum())

    @property
    def scale_df(self) -> float:
        """Those of the dispersion: infinite if it is known."""
        return self.df_residual if self.criterion.scale is None else math.inf

    def degrees_of_freedom(self, contrasts: Floats) -> Floats:
        return np.full(len(contrasts), self.scale_df)

    @cached_property
    def dispersion(self) -> float:
        """Pearson's estimate with Fletcher's (2012) correction, unless it is known."""
        if self.criterion.scale is not None:
            return self.criterion.scale
        means, variance = self.fitted, self.family.variance
        nudge = 1e-6 * np.abs(means) + np.finfo(float).tiny
        slopes = (variance(means + nudge) - variance(means - nudge)) / (2 * nudge)
        skew = np.mean((slopes * (self.observed.y - means) / variance(means))[self.counted_rows])
        pearson = np.sum(self.residuals_of("pearson") ** 2) / self.df_residual
        return float(pearson / (1 + max(float(skew), -0.9)))

    @property
    def response_family(self) -> Family:
        return self.family

    def smooth_tests(self) -> dict[str, tuple[float, float, float]]:
        values, test = self.solution.coefficients, self.posterior.test
        each = {s.label: test(s, values, self.dispersion, self.scale_df) for s in self.smooths}
        return {name: (own.edf, own.reference_df, own.p_value) for name, own in each.items()}

    def residuals_of(self, kind: ResidualType) -> Floats:
        if kind == "scaled.pearson":
            return self.residuals_of("pearson") / math.sqrt(self.dispersion)
        eta = self.solution.linear_predictors
        return self.family.residuals(kind, self.observed, eta, self.fitted)

    @property
    def working_weights(self) -> Floats:
        slopes = self.link.slope(self.solution.linear_predictors)
        return self.prior_weights * slopes**2 / self.family.variance(self.fitted)

    @cached_property
    def covariance(self) -> Floats:
        """The Bayesian one, with zeros for a coefficient that is aliased."""
        return self.posterior.unscaled * self.dispersion

    @property
    def has_marginal_likelihood(self) -> bool:
        return self.criterion.method in ("REML", "ML")

    @cached_property
    def unconditional_covariance(self) -> Floats:
        """Allowing for error in the smoothing parameters, which only REML and ML can measure."""
        if not self.has_marginal_likelihood:
            return self.covariance
        return self.covariance + self.posterior.smoothing_error(self.dispersion)

    @cached_property
    def corrected_edf(self) -> Floats:
        """The degrees of freedom that AIC counts (Wood, Pya and Saefken, 2016)."""
        posterior = self.posterior
        added = (self.unconditional_covariance - self.covariance) / self.dispersion
        found: Floats = posterior.edf + (added * posterior.gram).sum(axis=1)
        return found if found.sum() < posterior.reference_df.sum() else posterior.reference_df

    @property
    def corrected_df(self) -> float:
        return float(self.corrected_edf.sum())

    @cached_property
    def estimates(self) -> Estimates:
        values, plain = self.solution.coefficients, self.recipe.names
        curved = [name for smooth in self.smooths for name in smooth.names]
        covariance = np.where(np.isnan(values + values[:, None]), np.nan, self.covariance)
        terms = np.append(self.recipe.column_terms, np.full(len(curved), NO_TERM))
        components = ["parametric"] * len(plain) + ["smooth"] * len(curved)
        return Estimates([*plain, *curved], values, covariance, terms, components)

    def columns_for(self, design: Design, columns: Columns) -> Floats:
        x = np.empty((design.shape[0], len(self.solution.coefficients)))
        x[:, : design.shape[1]] = design.block(slice(None))
        fill_columns(x, self.smooths, columns)
        return x

    def basis(self, rows: NewRows) -> Basis:
        return Basis(self.columns_for(rows.design(self.recipe), rows.columns), rows.offset)

    def basis_for_means(self, rows: NewRows) -> Basis:
        basis = self.basis(rows)
        for smooth in self.smooths:
            if smooth.term.kind == "re":
                basis.x[:, smooth.places] = 0
        return basis

    @property
    def log_likelihood(self) -> LogLikelihood:
        rows, (y, weights, trials) = self.counted_rows, self.observed
        counted = Observed(y[rows], weights[rows], None if trials is None else trials[rows])
        deviance = self.deviance
        if isinstance(self.family, Gamma):
            # The family takes its scale from the deviance, and this fit has its own estimate.
            deviance = (self.search.scale or self.dispersion) * float(weights.sum())
        value = self.family.log_likelihood(counted, self.fitted[rows], deviance)
        others = (self.criterion.scale is None) + self.search.has_theta
        return LogLikelihood(value, self.corrected_df + others, self.nobs)

    @property
    def likelihood_kind(self) -> str:
        return "a density" if self.family.likelihood_parameters else "a probability"

    @property
    def r_squared(self) -> float:
        """Adjusted for the degrees of freedom."""
        y, weights, _ = self.observed
        roots, mean = np.sqrt(weights), np.average(y, weights=weights)
        ratio = np.var(roots * (y - self.fitted)) / np.var(roots * (y - mean))
        return float(1 - ratio * (self.nobs - 1) / self.df_residual)

    @property
    def predictors(self) -> list[str]:
        return self._predictors_with([smooth.term for smooth in self.smooths])

    @property
    def fixed_predictors(self) -> list[str]:
        return self._predictors_with([s.term for s in self.smooths if s.term.kind != "re"])

    def _predictors_with(self, terms: list[SmoothTerm]) -> list[str]:
        code = [self.frame.source.code[n] for t in terms for n in (*t.variables, t.by) if n]
        return [
            *dict.fromkeys([*super().predictors, *(n for c in code for n in variable_names(c))])
        ]

    @property
    def response_residuals(self) -> Floats:
        return self.residuals_of("response")

    @property
    def leverages(self) -> Floats:
        x = self.columns_for(self.design, lambda names: [self.frame.coded[n] for n in names])
        return row_forms(x, self.posterior.unscaled) * self.working_weights
