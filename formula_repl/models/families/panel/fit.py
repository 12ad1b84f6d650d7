"""The fit that `feols`, `felm`, `plm`, `ivreg` and `lm_robust` all make."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from formula_repl.errors import note
from formula_repl.formula.new_rows import NewRows
from formula_repl.formula.parts import updated_parts
from formula_repl.lazy import cached_property
from formula_repl.models.families.panel.absorbed import Absorbed
from formula_repl.models.families.panel.findings import findings_of
from formula_repl.models.families.panel.instruments import wald_statistic
from formula_repl.models.families.panel.specification import Columns
from formula_repl.models.families.panel.stage import Stage
from formula_repl.models.families.panel.standard_errors import Covariance, Errors
from formula_repl.models.inference.wald import Estimates
from formula_repl.models.likelihood import LogLikelihood
from formula_repl.models.meaning import Finding
from formula_repl.models.protocol import Basis, HasLikelihood, HasLinearPredictor, HasScores
from formula_repl.models.statistic import FTest
from formula_repl.numerics.absorption.absorber import Absorber
from formula_repl.numerics.absorption.effects import components
from formula_repl.numerics.solver.links import LINKS, Link
from formula_repl.syntax.deparse import label
from formula_repl.values.core import Floats, Ints, Vector, doubles_or_na
from formula_repl.values.language import Formula

INTERCEPT = "(Intercept)"


@dataclass(frozen=True)
class PanelFit(HasLinearPredictor, HasScores, HasLikelihood):
    description: ClassVar[str] = "a fit with fixed effects or instruments"
    # Is a collinear column listed, as NA, or left out?
    lists_aliased: ClassVar[bool] = True
    # How the coefficient of an endogenous regressor is named.
    predicted_name: ClassVar[str] = "{}"

    absorbed: tuple[Absorbed, ...]
    regressors: Columns
    instruments: Columns | None
    response: Floats
    offset: Floats | None
    stage: Stage
    errors: Errors

    def with_errors(self, errors: Errors) -> Self:
        return replace(self, errors=errors)

    @cached_property
    def covariance(self) -> Covariance:
        return self.errors.of(self.stage)

    @cached_property
    def column_names(self) -> list[str]:
        """Of every regressor, estimated or not."""
        known = None if self.instruments is None else self.instruments.names
        return [
            name if known is None or name in known else self.predicted_name.format(name)
            for name in self.regressors.names
        ]

    @property
    def collinear(self) -> list[str]:
        estimated = set(self.stage.estimated)
        return [name for at, name in enumerate(self.column_names) if at not in estimated]

    @property
    def endogenous_names(self) -> list[str]:
        names = self.regressors.names
        return [names[self.stage.regressors.index(place)] for place in self.stage.endogenous]

    @cached_property
    def listed(self) -> list[int]:
        return list(range(len(self.column_names))) if self.lists_aliased else self.stage.estimated

    @cached_property
    def estimates(self) -> Estimates:
        count, estimated = len(self.column_names), self.stage.estimated
        values, covariance = np.full(count, np.nan), np.full((count, count), np.nan)
        values[estimated] = self.stage.regression.coefficients
        covariance[np.ix_(estimated, estimated)] = self.covariance.matrix
        terms = np.array(self.regressors.terms, dtype=np.int64)
        return Estimates(self.column_names, values, covariance, terms).at(self.listed)

    @property
    def coefficients(self) -> Vector:
        return doubles_or_na(self.estimates.values, self.estimates.names)

    @property
    def df_residual(self) -> int:
        return self.stage.df_residual

    def degrees_of_freedom(self, contrasts: Floats) -> Floats:
        if (each := self.covariance.each_df) is None:
            return np.full(len(contrasts), float(self.covariance.df))
        # A combination takes the fewest of its coefficients'.
        used = contrasts[:, ~np.isnan(self.estimates.values)] != 0
        return np.asarray(np.where(used, each, each.max(initial=1)).min(axis=1, initial=math.inf))

    def formula_after(self, change: Formula) -> Formula:
        return updated_parts(self.formula, change)

    @property
    def response_label(self) -> str:
        return label(self.terms.variables[0])

    @property
    def absorbed_effects(self) -> dict[str, int]:
        sizes: dict[str, int] = {}
        for absorbed, effect in zip(self.absorbed, self.stage.effects, strict=True):
            slopes = [f"{label(slope)} ({absorbed.name})" for slope in absorbed.slopes]
            sizes |= dict.fromkeys([absorbed.name] * absorbed.has_intercept + slopes, effect.size)
        return sizes

    @property
    def error_kind(self) -> str:
        return self.errors.label

    @property
    def has_constant(self) -> bool:
        return self.terms.has_intercept or any(each.has_intercept for each in self.absorbed)

    @property
    def residuals(self) -> Floats:
        return self.stage.residuals

    @property
    def fitted(self) -> Floats:
        return self.response - self.residuals

    @property
    def response_residuals(self) -> Floats:
        return self.response - self.fitted

    def findings(self) -> list[Finding]:
        return findings_of(self.absorbed_effects, self.endogenous_names, self.stage, self.errors)

    def further_measures(self) -> dict[str, float]:
        if not self.absorbed:
            return {}
        within, rows = self.within_r_squared, self.df_residual + self.stage.rank
        adjusted = 1 - (1 - within) * ratio(rows, self.df_residual)
        return {
            "within.r.squared": within,
            "adj.within.r.squared": adjusted,
            # lfe's, which charges the within R squared for the effects too.
            "adj.projected.r.squared": self.adjusted(within),
        }

    @property
    def linear_predictor(self) -> Floats:
        return self.fitted

    @property
    def scaled_residuals(self) -> Floats:
        weights = self.stage.weights
        return self.residuals if weights is None else self.residuals * np.sqrt(weights)

    @property
    def sigma(self) -> float:
        return (
            math.sqrt(self.stage.residual_ss / self.df_residual)
            if self.df_residual > 0
            else math.nan
        )

    def total_ss(self, *, about_mean: bool) -> float:
        y = self.response if self.offset is None else self.response - self.offset
        y = y - np.average(y, weights=self.prior_weights) if about_mean else y
        return float(y @ (y if self.prior_weights is None else y * self.prior_weights))

    @cached_property
    def r_squared(self) -> float:
        return 1 - ratio(self.stage.residual_ss, self.total_ss(about_mean=self.has_constant))

    @property
    def within_r_squared(self) -> float:
        return 1 - ratio(self.stage.residual_ss, self.stage.within_ss)

    def adjusted(self, r_squared: float) -> float:
        return 1 - (1 - r_squared) * ratio(self.stage.nrow - self.has_constant, self.df_residual)

    def slopes_test(self, df: float, estimates: Estimates | None = None) -> FTest:
        """Wald's F, of every coefficient but the intercept."""
        estimates = (estimates or self.estimates).without_aliased()
        slopes = estimates.at([at for at, name in enumerate(estimates.names) if name != INTERCEPT])
        return FTest(wald_statistic(slopes.values, slopes.covariance), len(slopes.names), df)

    def first_stages(self) -> dict[str, Self]:
        """The regression of each endogenous regressor on all of the instruments."""
        columns = self.instruments or self.regressors
        places = dict(zip(self.stage.regression.kept, self.given_regressors, strict=True))
        return {
            name: replace(
                self,
                recipe=columns.recipe,
                regressors=columns,
                instruments=None,
                response=places[place],
                offset=None,
                stage=self.stage.first_stage(place),
            )
            for name, place in zip(self.endogenous_names, self.stage.endogenous, strict=True)
        }

    @property
    def log_likelihood(self) -> LogLikelihood:
        count = self.stage.nrow - self.df_residual + 1
        return LogLikelihood.normal(
            self.stage.residual_ss, self.stage.nrow, self.stage.weights, count
        )

    @property
    def scores(self) -> Floats:
        return np.asarray((self.stage.design * self.stage.weighted_residuals).T)

    @property
    def bread(self) -> Floats:
        return self.stage.regression.unscaled_covariance * self.stage.nrow

    @property
    def leverages(self) -> Floats:
        return self.stage.leverages

    @property
    def link(self) -> Link:
        return LINKS["identity"]

    def basis(self, rows: NewRows) -> Basis:
        """The effects are part of the offset: they are held at their estimates."""
        columns = self.regressors.at(self.listed)
        x = np.reshape(columns.of(rows.design(columns.recipe)), (len(columns.places), rows.nrow)).T
        parts = self.effects_on(rows, self.effect_values) if self.absorbed else []
        parts += [] if self.offset is None or rows.offset is None else [rows.offset]
        return Basis(x, np.sum(parts, axis=0) if parts else None)

    @cached_property
    def given_regressors(self) -> Floats:
        """The estimated regressors as they were given, with a row for each."""
        columns = self.regressors.at(self.stage.estimated)
        return np.reshape(columns.of(self.design), (-1, self.frame.nrow))

    @property
    def summed_effects(self) -> Floats:
        total = self.linear_predictor - self.stage.regression.coefficients @ self.given_regressors
        return total if self.offset is None else total - self.offset

    @cached_property
    def effect_values(self) -> list[Floats]:
        """For each effect, a row of intercepts and one for each slope. Only sums are unique."""
        absorber = Absorber(self.stage.effects)
        return absorber.coefficients(absorber.within([self.summed_effects]), np.ones(1))

    @cached_property
    def level_names(self) -> list[list[str]]:
        pairs = zip(self.absorbed, self.stage.effects, strict=True)
        return [absorbed.level_names(self.frame, effect) for absorbed, effect in pairs]

    def effects_on(self, rows: NewRows, effect_values: list[Floats]) -> list[Floats]:
        """What each effect adds to some rows: NaN where the fit cannot say."""
        pairs = zip(self.absorbed, self.stage.effects, strict=True)
        codes = [absorbed.codes_for(rows, effect) for absorbed, effect in pairs]
        shares = []
        for absorbed, levels, values in zip(self.absorbed, codes, effect_values, strict=True):
            terms = zip(values[:, levels], absorbed.multipliers(rows), strict=True)
            shares.append(np.where(levels < 0, np.nan, sum(value * x for value, x in terms)))
        if shares and rows.data is not None:
            shares[0][self._unconnected(codes)] = np.nan
        return shares

    @cached_property
    def connected_groups(self) -> dict[tuple[int, int], tuple[Ints, Ints]]:
        """For each pair of effects with intercepts, the group that each of their levels is in."""
        effects = self.stage.effects
        plain = [place for place, effect in enumerate(effects) if effect.has_intercept]
        return {(a, b): components(effects[a], effects[b]) for a in plain for b in plain if a < b}

    def _unconnected(self, codes: list[Ints]) -> Ints:
        """Rows that pair levels which no chain of fitted rows links: their sum is arbitrary."""
        apart = np.zeros(len(codes[0]), dtype=np.bool_)
        for (a, b), (first, second) in self.connected_groups.items():
            apart |= (first[codes[a]] != second[codes[b]]) & (codes[a] >= 0) & (codes[b] >= 0)
        if count := int(apart.sum()):
            note(f"{count:,} of the rows pair levels that the data does not connect: they get NA.")
        return np.flatnonzero(apart)


def ratio(above: float, below: float) -> float:
    return above / below if below else math.nan
