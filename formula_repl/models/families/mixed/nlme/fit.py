"""The fits of lme and gls, whose residuals may be correlated or of unequal variance."""

from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from formula_repl.errors import warn
from formula_repl.formula.as_values import terms_value
from formula_repl.lazy import cached_property
from formula_repl.models.families.mixed.design import Groups, MixedDesign
from formula_repl.models.families.mixed.fit import Optimum
from formula_repl.models.families.mixed.linear import NormalFit, linear_model, normal_optimum
from formula_repl.models.families.mixed.nlme.residual_terms import (
    VARIANCES,
    CorrelationTerm,
    VarianceTerm,
)
from formula_repl.models.inference.coefficients import CoefficientTable
from formula_repl.models.inference.wald import Estimates
from formula_repl.models.likelihood import LogLikelihood
from formula_repl.numerics.mixed.residuals import Residuals
from formula_repl.syntax.nodes import Node
from formula_repl.values.core import NULL, Floats, Ints, Vector, doubles
from formula_repl.values.language import Language
from formula_repl.values.limits import require_memory
from formula_repl.values.record import Part, Record

_MOST_ROUNDS = 50


@dataclass(frozen=True)
class ResidualTerms:
    """`fitted` is what a variance function of the fitted values last saw."""

    correlation: CorrelationTerm | None
    variances: list[VarianceTerm]
    fitted: Floats | None = None

    @property
    def variables(self) -> list[Node]:
        own = [*self.correlation.positions, *self.correlation.groups] if self.correlation else []
        return own + [n for term in self.variances for n in (term.covariate, *term.strata) if n]

    def strata(self, design: MixedDesign) -> list[Groups]:
        """nlme meets them in the order of the groups."""
        keys = [part.groups.codes for part in design.random[-1:]]
        if self.correlation is not None:
            keys.append(Groups.in_frame(design.frame, self.correlation.groups, "/").codes)
        order = np.lexsort(keys) if keys else np.arange(design.frame.nrow)
        return [term.strata_in(design.frame, order) for term in self.variances]

    def on(self, design: MixedDesign) -> Residuals:
        frame = design.frame
        fitted = np.ones(frame.nrow) if self.fitted is None else self.fitted
        pairs = zip(self.variances, self.strata(design), strict=True)
        variances = [term.on(frame, strata, fitted) for term, strata in pairs]
        if self.correlation is None:
            return Residuals(None, variances)
        structure = self.correlation.on(frame)
        given = self.correlation.working_values(structure)
        return Residuals(None, variances, structure, given, self.correlation.is_fixed)


class Level(NamedTuple):
    """One level of nesting in `lme`, as it is shown. `pd_class` is nlme's class of covariance."""

    name: str
    nested_name: str
    effects: Node
    pd_class: str


class Estimated(NamedTuple):
    """A correlation structure or variance function after the fit."""

    term: CorrelationTerm | VarianceTerm
    # What is printed, and the free parameters among that.
    shown: Vector
    free: Vector
    working: Floats

    def to_value(self) -> Record:
        return Record(self, {}, self.term.to_value().classes)


@dataclass(frozen=True)
class NlmeFit(NormalFit):
    description: ClassVar[str] = "a fit from lme() or gls()"

    residual_terms: ResidualTerms
    # From the outermost grouping inwards, as in `matrices.random`. A fit from gls has none.
    levels: list[Level]

    @cached_property
    def residual_structure(self) -> Residuals:
        return self.residual_terms.on(self.matrices)

    @property
    def phi(self) -> Floats:
        return self.optimum.parameters[self.structure.count :]

    @property
    def log_likelihood(self) -> LogLikelihood:
        """By REML, BIC counts the rows less the coefficients."""
        rows = self.nobs - len(self.optimum.beta) if self.is_reml else self.nobs
        return super().log_likelihood._replace(nobs=rows)

    @property
    def unbiased(self) -> Estimates:
        """By maximum likelihood, tests use a residual variance with the divisor of REML."""
        design, optimum = self.matrices, self.optimum
        inflation = 1 if self.is_reml else self.nobs / (self.nobs - len(optimum.beta))
        return Estimates(
            design.names, optimum.beta, optimum.covariance * inflation, design.column_terms
        )

    @cached_property
    def table(self) -> CoefficientTable:
        return CoefficientTable.of(
            self.unbiased, self.degrees_of_freedom(np.eye(len(self.optimum.beta)))
        )

    @property
    def row_deviations(self) -> Floats:
        logs = self.residual_structure.log_deviations(self.phi)
        return np.full(self.nobs, self.sigma) if logs is None else self.sigma * np.exp(logs)

    def normalised(self, residuals: Floats) -> Floats:
        """Independent, and of variance one, if the model holds."""
        structure, scaled = self.residual_structure, residuals / self.row_deviations
        if structure.correlation is None:
            return scaled
        return structure.correlation.whiten(structure.split(self.phi)[0], scaled[None])[0].ravel()

    @property
    def innermost_groups(self) -> Groups:
        if self.levels:
            return self.matrices.random[-1].groups
        correlation = self.residual_terms.correlation
        return Groups.in_frame(self.frame, correlation.groups if correlation else (), "/")

    def covariance_among(self, rows: Ints, *, marginal: bool) -> Floats:
        """Of the responses in one innermost group: given its effects, unless `marginal`."""
        require_memory(len(rows) * self.nobs, "a covariance matrix")
        units = (rows[:, None] == np.arange(self.nobs)).astype(float)
        whitener = np.array([self.normalised(unit)[rows] for unit in units])
        covariance = np.linalg.inv(whitener @ whitener.T)
        for part, root in zip(
            self.matrices.random, self.optimum.roots if marginal else (), strict=False
        ):
            spread = part.columns(self.frame)[:, rows].T @ root
            covariance += spread @ spread.T
        return np.asarray(covariance)

    def estimated(self, phi: Floats) -> list[Estimated]:
        """The correlation structure, if any, and then each variance function."""
        structure, terms, found = self.residual_structure, self.residual_terms, []
        of_correlation, of_variances = structure.split(phi)
        if terms.correlation is not None and structure.correlation is not None:
            values = structure.correlation.natural(of_correlation)
            shown = doubles(values, terms.correlation.parameter_names(len(values)))
            free = doubles([]) if structure.is_fixed else shown
            found.append(Estimated(terms.correlation, shown, free, of_correlation))
        for term, strata, function, working in zip(
            terms.variances,
            terms.strata(self.matrices),
            structure.variances,
            of_variances,
            strict=True,
        ):
            parameters = list(VARIANCES[term.kind].parameters)
            names = parameters if not term.strata else strata.levels
            if term.strata and len(parameters) > 1:
                names = [f"{name}.{level}" for name in parameters for level in strata.levels]
            shown = doubles(function.table(working).ravel(), names or None)
            free_names = [
                name for name, is_free in zip(names, function.is_free.flat, strict=True) if is_free
            ]
            found.append(
                Estimated(
                    term, shown, doubles(function.natural(working), free_names or None), working
                )
            )
        return found

    def refitted(self, design: MixedDesign) -> Self:
        return replace(self, recipe=design.recipe, matrices=design, is_reml=False).optimised()

    def optimised(self) -> Self:
        """A variance that depends on the fitted values is refitted until they settle."""
        terms = self.residual_terms
        if terms.correlation is not None:
            terms = replace(terms, correlation=terms.correlation.as_named_on(self.frame))
        if not any(term.uses_fitted for term in terms.variances):
            return replace(self, residual_terms=terms, optimum=normal_optimum(self.model))
        plain = linear_model(self.frame, self.matrices, Residuals(), self.is_reml)
        fit, start = replace(self, optimum=normal_optimum(plain)), None
        for _ in range(_MOST_ROUNDS):
            before = fit.fitted
            fit = replace(fit, residual_terms=replace(terms, fitted=before))
            fit = replace(fit, optimum=normal_optimum(fit.model, start))
            start = fit.optimum.parameters
            if np.abs(fit.fitted - before).max() <= 1e-7 * np.abs(before).max():
                return fit
        warn("the fit did not converge: the fitted values that give the variances still change")
        return fit

    def parts(self) -> dict[str, Part]:
        return {
            "modelStruct": self._structures,
            "dims": {"N": self.nobs, "p": len(self.optimum.beta)},
            "contrasts": self.matrices.recipe.contrasts or NULL,
            "sigma": self.sigma,
            "logLik": self.log_likelihood.value,
            "call": Language(self.call),
            "terms": lambda: terms_value(self.terms, self.frame),
            "method": "REML" if self.is_reml else "ML",
            "na.action": self.frame.omitted_rows(),
        }

    def _structures(self) -> dict[str, Record | dict[str, Record]]:
        found: dict[str, Record | dict[str, Record]] = {}
        records = [each.to_value() for each in self.estimated(self.phi)]
        if self.residual_terms.correlation is not None:
            found["corStruct"] = records.pop(0)
        if records:
            found["varStruct"] = (
                records[0] if len(records) == 1 else dict(zip("ABCDEFGH", records, strict=False))
            )
        return found


def not_yet_optimised() -> Optimum:
    """What a fit holds until `optimised` gives it an optimum."""
    return Optimum(np.zeros(0), np.zeros(0), np.zeros((0, 0)), np.nan, [], [], np.nan, False)
