"""The generalised linear mixed model."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from formula_repl.errors import RxError, advise, listing, warn
from formula_repl.formula.frame import ModelFrame
from formula_repl.lazy import cached_property
from formula_repl.models.diagnostics.residual_checks import overdispersion
from formula_repl.models.families.glm.response import observed_response
from formula_repl.models.families.glm.separation import separated_rows, separation_text
from formula_repl.models.families.mixed.design import MixedDesign
from formula_repl.models.families.mixed.fit import Optimum, PenalisedSystem
from formula_repl.models.families.mixed.lme4.fit import Lme4Fit
from formula_repl.models.meaning import Finding
from formula_repl.models.regression import ResidualType
from formula_repl.numerics.mixed import generalised
from formula_repl.numerics.mixed.covariance import Structure, standardised
from formula_repl.numerics.mixed.laplace import Laplace, Mode
from formula_repl.numerics.mixed.quadrature import Quadrature
from formula_repl.numerics.mixed.response import Response
from formula_repl.numerics.solver.families import Family, NegativeBinomial, Observed
from formula_repl.numerics.solver.irls import Control, Problem, irls
from formula_repl.numerics.solver.links import Link
from formula_repl.syntax.nodes import Call
from formula_repl.values.core import Floats

MOST_NODES = 100
# A row with so little variance is predicted almost perfectly.
_EXTREME = 1e-3
# A standard deviation on the scale of the link.
_WIDEST = 7


@dataclass(frozen=True)
class Specification:
    """`nodes` is lme4's nAGQ. With `estimates_shape`, the family's theta is estimated too."""

    family: Family
    observed: Observed
    nodes: int
    estimates_shape: bool = False

    def model(self, design: MixedDesign) -> tuple[Laplace, Floats]:
        """With the triangle that takes coefficients to its standardised ones."""
        (x, triangle), response = standardised(design.x), Response(self.family, self.observed)
        if self.nodes > 1:
            return Quadrature(design.structure, x, design.offset, response, self.nodes), triangle
        return Laplace(design.structure, x, design.offset, response), triangle

    def fitted(self, design: MixedDesign) -> tuple[Self, Optimum]:
        model, triangle = self.model(design)
        try:
            with np.errstate(all="ignore"):
                found = self._search(model)
        except (np.linalg.LinAlgError, ArithmeticError):
            hint = f"The {self.family.link.name} link may give impossible means. Try another link."
            raise RxError("no valid set of coefficients has been found", hint=hint) from None
        if not found.converged:
            warn(
                "the fit did not converge: its likelihood was still rising. A predictor or a"
                " grouping may separate the responses, so that some estimate is infinite."
            )
        family = model.response.family
        if (
            self.estimates_shape
            and family.variance(found.mode.rows.means).sum() < 1.001 * found.mode.rows.means.sum()
        ):
            advise("theta is very large: these counts vary no more than with family = poisson")
        structure, mode, back = model.structure, found.mode, np.linalg.inv(triangle)
        optimum = Optimum(
            np.append(found.theta, mode.beta),
            back @ mode.beta,
            back @ found.covariance @ back.T,
            generalised.dispersion(model, mode) ** 0.5,
            structure.term_factors(found.theta),
            structure.term_effects(structure.effects.scale(mode.factors, mode.spherical)),
            found.deviance,
            found.converged,
        )
        return replace(self, family=family), optimum

    def _search(self, model: Laplace) -> generalised.Optimum:
        if self.estimates_shape:
            link = self.family.link
            return generalised.fit_with_shape(
                model, lambda theta: Response(NegativeBinomial(link, theta, True), self.observed)
            )
        return generalised.fit_jointly(model) if self.nodes else generalised.fit_at_modes(model)


@dataclass(frozen=True)
class GlmerFit(Lme4Fit):
    description: ClassVar[str] = "a fit from glmer()"

    specification: Specification

    @property
    def classes(self) -> tuple[str, ...]:
        return "glmerMod", "merMod"

    @property
    def title(self) -> str:
        nodes = self.specification.nodes
        quadrature = f"Adaptive Gauss-Hermite Quadrature, nAGQ = {nodes}"
        how = "Laplace Approximation" if nodes == 1 else quadrature
        return f"Generalized linear mixed model fit by maximum likelihood ({how})"

    @property
    def coefficient_columns(self) -> dict[str, Floats]:
        table, letter = self.table, "t" if self.family.dispersion is None else "z"
        columns = {"Estimate": table.estimates, "Std. Error": table.standard_errors}
        return columns | {f"{letter} value": table.statistics, "Pr(>|z|)": table.p_values}

    @property
    def is_restricted(self) -> bool:
        return False

    @property
    def likelihood_kind(self) -> str:
        # The saturated model of responses that are 0 or 1 has a likelihood of one.
        if self.specification.nodes > 1 and not self._is_binary:
            return "relative to the saturated model's, as with any nAGQ above 1"
        return "a density" if self.family.dispersion is None else "a probability"

    def findings(self) -> list[Finding]:
        findings = super().findings()
        if self.family.can_be_overdispersed and self.df_residual > 0 and not self._is_binary:
            pearson_ss = float((self.residuals_of("pearson") ** 2).sum())
            advice = "Add a random intercept for each row, or for counts try glmer.nb()."
            findings.append(overdispersion(pearson_ss, self.df_residual, advice))
        return findings

    @property
    def _is_binary(self) -> bool:
        return self.family.is_binary(self.response)

    @property
    def has_residual_variance(self) -> bool:
        return False

    @property
    def family(self) -> Family:
        return self.specification.family

    @property
    def link(self) -> Link:
        return self.family.link

    @property
    def response(self) -> Floats:
        return self.specification.observed.y

    @property
    def prior_weights(self) -> Floats:
        return self.specification.observed.weights

    @property
    def structure(self) -> Structure:
        return self.matrices.structure

    @property
    def parameter_count(self) -> int:
        has_more = self.family.dispersion is None or isinstance(self.family, NegativeBinomial)
        return len(self.optimum.parameters) + has_more

    @property
    def deviance(self) -> float:
        """Given the predicted effects."""
        return self.family.deviance(self.specification.observed, self.fitted)

    @property
    def working_weights(self) -> Floats:
        slopes = self.link.slope(self.linear_predictors)
        return self.prior_weights * slopes**2 / self.family.variance(self.fitted)

    def residuals_of(self, kind: ResidualType) -> Floats:
        observed = Observed(self.response, self.prior_weights)
        return self.family.residuals(kind, observed, self.linear_predictors, self.fitted)

    @cached_property
    def at_mode(self) -> tuple[Laplace, Mode, Floats]:
        model, triangle = self.specification.model(self.matrices)
        theta, beta = np.split(self.optimum.parameters, [self.structure.count])
        return model, model.mode(self.structure.factors(theta), beta), triangle

    def penalised_system(self) -> PenalisedSystem:
        model, mode, triangle = self.at_mode
        solved = model.fixed_system(mode.factors, mode.rows.weights, mode.factorisation)[0]
        return PenalisedSystem(mode.factors, mode.factorisation, self.sigma**2, triangle.T @ solved)

    @property
    def conditional_covariance(self) -> Floats:
        model, mode, triangle = self.at_mode
        information = triangle.T @ model.fixed_information(mode) @ triangle
        return np.asarray(np.linalg.inv(information) * self.sigma**2)

    def refitted(self, design: MixedDesign) -> Self:
        specification, optimum = self.specification.fitted(design)
        return replace(
            self,
            recipe=design.recipe,
            matrices=design,
            specification=specification,
            optimum=optimum,
        )

    def on_frame(self, frame: ModelFrame) -> Self:
        specification = replace(self.specification, observed=observed_response(frame, self.family))
        return replace(self, frame=frame, specification=specification).refitted(self.matrices)


def fit_glmer(
    call: Call,
    design: MixedDesign,
    family: Family,
    nodes: int,
    optimizer: str,
    *,
    estimates_shape: bool,
) -> GlmerFit:
    if family.is_quasi:
        hint = "For extra variation in counts, use glmer.nb(), or add an effect for each row."
        raise RxError('"quasi" families cannot be used in glmer', hint=hint)
    if isinstance(family, NegativeBinomial):
        family = replace(family, is_dispersion_one=True)
    if not 0 <= nodes <= MOST_NODES:
        raise RxError(f"'nAGQ' must be from 0 to {MOST_NODES}")
    if nodes > 1 and (len(design.random) > 1 or len(design.random[0].names) > 1):
        raise RxError(
            "nAGQ > 1 is only available for models with a single, scalar random-effects term"
        )
    if nodes > 1 and family.dispersion is None:
        raise RxError(
            f"nAGQ > 1 needs a family with no dispersion to estimate, unlike {family.name}"
        )
    observed = observed_response(design.frame, family)
    if np.ptp(observed.y[observed.weights > 0]) == 0:
        raise RxError("Response is constant")
    specification, optimum = Specification(family, observed, nodes, estimates_shape).fitted(design)
    fit = GlmerFit(call, design.frame, design.recipe, design, optimum, optimizer, specification)
    _advise_on_extremes(fit)
    return fit


def _advise_on_extremes(fit: GlmerFit) -> None:
    """What separates the responses in the plain glm does so here too."""
    family, observed = fit.family, fit.specification.observed
    if fit.family.dispersion is None or fit.family.variance(fit.fitted).min() > _EXTREME:
        return
    problem = Problem(family, observed, fit.frame.offset, Control())
    with suppress(RxError):
        if count := separated_rows(problem, irls(fit.design, problem)):
            errors = fit.estimates.standard_errors * fit.matrices.x.std(axis=1)
            lost = [
                name
                for name, error in zip(fit.matrices.names, errors, strict=True)
                if not error < 10
            ]
            advise(separation_text(count, fit.nobs, f" by {listing(lost, 4)}" if lost else ""))
            return
    for part, variance in zip(fit.matrices.random, fit.term_variances, strict=True):
        if family.is_for_proportions and variance > _WIDEST**2:
            advise(
                f"most levels of {part.name} have the same response in every row, so the variance"
                f" of {part.bar.text} is huge and these estimates are unreliable"
            )
