"""The fits of lme and gls, whose residuals may be correlated or of unequal variance."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.formula.as_values import terms_value
from formula_repl.models.families.mixed.components import correlations
from formula_repl.models.families.mixed.design import Groups, MixedDesign
from formula_repl.models.families.mixed.fit import Optimum
from formula_repl.models.families.mixed.linear import NormalFit, linear_model, normal_optimum
from formula_repl.models.families.mixed.residual_terms import (
    VARIANCES,
    CorrelationTerm,
    VarianceTerm,
)
from formula_repl.models.inference.coefficients import CoefficientTable
from formula_repl.models.inference.wald import Estimates
from formula_repl.models.likelihood import LogLikelihood
from formula_repl.models.protocol import Measures
from formula_repl.numerics.mixed.residuals import Residuals
from formula_repl.syntax.nodes import Node
from formula_repl.values.core import NULL, Floats, Ints, Vector, doubles, strings
from formula_repl.values.frame import Frame
from formula_repl.values.language import Language
from formula_repl.values.limits import require_memory
from formula_repl.values.matrix import Matrix, matrix
from formula_repl.values.record import Part, Record, present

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
        if not any(term.uses_fitted for term in terms.variances):
            return replace(self, optimum=normal_optimum(self.model))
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


@dataclass(frozen=True)
class GlsFit(NlmeFit):
    description: ClassVar[str] = "a fit from gls()"

    uses_satterthwaite: bool = False

    @property
    def classes(self) -> tuple[str, ...]:
        return ("gls",)

    @cached_property
    def estimates(self) -> Estimates:
        return self.unbiased

    def degrees_of_freedom(self, contrasts: Floats) -> Floats:
        if self.uses_satterthwaite:
            return self.satterthwaite.degrees_of_freedom(contrasts)
        return np.full(len(contrasts), float(self.df_residual))

    def with_df_method(self, name: str | None) -> tuple[Self, str]:
        name = name or "satterthwaite"
        if name not in ("satterthwaite", "df.error"):
            raise RxError("the method for degrees of freedom must be satterthwaite or df.error")
        return replace(self, uses_satterthwaite=name == "satterthwaite"), name

    def measures(self) -> Measures:
        sizes: Measures = {"sigma": self.sigma, "df": len(self.optimum.beta)}
        return {**sizes, **self.log_likelihood.measures(), "df.residual": int(self.df_residual)}

    def parts(self) -> dict[str, Part]:
        return super().parts() | {
            "coefficients": self.fixed_effects,
            "varBeta": lambda: self.estimates.covariance_value(),
            "fitted": lambda: self.by_row(self.fitted),
            "residuals": lambda: self.by_row(self.residuals),
        }


@dataclass(frozen=True)
class LmeFit(NlmeFit):
    description: ClassVar[str] = "a fit from lme()"

    @property
    def classes(self) -> tuple[str, ...]:
        return ("lme",)

    @cached_property
    def column_df(self) -> Floats:
        """A term is tested at the outermost level within whose groups it is constant
        (Pinheiro and Bates, 2000, section 2.4.2)."""
        design, x = self.matrices, self.matrices.x
        depths = np.full(len(x), len(design.random))
        for depth, part in reversed(list(enumerate(design.random))):
            depths[[_is_constant_within(column, part.groups.codes) for column in x]] = depth
        owners = design.column_terms
        depths = np.array([depths[owners == owner].max() for owner in owners], dtype=np.int64)
        has_intercept = self.terms.has_intercept
        sizes = [int(has_intercept), *design.level_counts.values(), self.nobs + (not has_intercept)]
        by_depth = np.diff(sizes) - np.bincount(depths[owners >= 0], minlength=len(sizes) - 1)
        return np.asarray(np.where(owners < 0, by_depth.max(), by_depth[depths]), dtype=float)

    def degrees_of_freedom(self, contrasts: Floats) -> Floats:
        """The fewest among the coefficients that are used."""
        return np.asarray(
            np.where(np.abs(contrasts) > 1e-10, self.column_df, np.inf).min(axis=1, initial=np.inf)
        )

    def with_df_method(self, name: str | None) -> tuple[Self, str]:
        if name not in (None, "containment"):
            raise RxError("the method for degrees of freedom of lme() must be containment")
        return self, "containment"

    def fitted_at(self, level: int) -> Floats:
        """With the effects of the outermost `level` groupings."""
        return self.predictor_with(self.optimum.effects[:level])

    def measures(self) -> Measures:
        deviance = {} if self.is_reml else {"deviance": self.optimum.deviance}
        return {
            "nobs": self.nobs,
            "sigma": self.sigma,
            **self.log_likelihood.measures(),
            **deviance,
        }

    def parts(self) -> dict[str, Part]:
        names, random = ["fixed", *(level.name for level in self.levels)], self.matrices.random

        def by_level() -> Floats:
            return np.column_stack([self.fitted_at(level) for level in range(len(names))])

        def effects() -> dict[str, Vector]:
            each = zip(names[1:], random, self.optimum.effects, strict=True)
            return {name: matrix(own.T, part.groups.levels, part.names) for name, part, own in each}

        rows, counts = self.frame.row_labels, self.matrices.level_counts.values()
        return super().parts() | {
            "dims": {
                "N": self.nobs,
                "Q": len(random),
                "ngrps": doubles([*counts][::-1], names[:0:-1]),
            },
            "coefficients": lambda: {"fixed": self.fixed_effects, "random": effects()},
            "varFix": lambda: self.estimates.covariance_value(),
            "groups": lambda: Frame(
                names[1:], [p.groups.to_value() for p in random], self.frame.row_names
            ),
            "fitted": lambda: matrix(by_level(), rows, names),
            "residuals": lambda: matrix(self.response[:, None] - by_level(), rows, names),
            "fixDF": lambda: {"X": doubles(self.column_df, self.matrices.names)},
        }


@dataclass(frozen=True)
class NlmeSummary:
    description: ClassVar[str] = "the summary of a fit from lme() or gls()"

    fit: NlmeFit

    @property
    def table(self) -> Matrix:
        table = self.fit.table
        df = {"DF": table.df} if self.fit.levels else {}
        columns = {"Value": table.estimates, "Std.Error": table.standard_errors, **df}
        columns |= {"t-value": table.statistics, "p-value": table.p_values}
        return Matrix(np.column_stack([*columns.values()]), strings(table.names), strings(columns))

    def to_value(self) -> Record:
        fit, names = self.fit, self.fit.matrices.names
        more: dict[str, Part] = {
            "corFixed" if fit.levels else "corBeta": matrix(
                correlations(fit.optimum.covariance), names, names
            ),
            "tTable": self.table,
            "BIC": fit.log_likelihood.bic,
            "AIC": fit.log_likelihood.aic,
        }
        return Record(self, present(fit.parts()) | more, [f"summary.{fit.classes[0]}"])


def _is_constant_within(column: Floats, codes: Ints) -> bool:
    one_of_each = np.empty(codes.max() + 1)
    one_of_each[codes] = column
    return bool(np.abs(column - one_of_each[codes]).max() <= 1e-10 * np.abs(column).max())


def not_yet_optimised() -> Optimum:
    """What a fit holds until `optimised` gives it an optimum."""
    return Optimum(np.zeros(0), np.zeros(0), np.zeros((0, 0)), np.nan, [], [], np.nan, False)
