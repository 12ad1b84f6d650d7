"""The fit of lmer, with lmerTest's degrees of freedom if they are asked for."""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self, TypeAlias, get_args

import numpy as np

from formula_repl.errors import RxError, listing
from formula_repl.formula.frame import ModelFrame
from formula_repl.lazy import cached_property
from formula_repl.models.families.mixed.design import MixedDesign
from formula_repl.models.families.mixed.linear import NormalFit, linear_model, normal_optimum
from formula_repl.models.families.mixed.lme4.fit import Lme4Fit
from formula_repl.models.inference.wald import Estimates
from formula_repl.models.regression import ResidualType
from formula_repl.numerics.mixed.residuals import Residuals
from formula_repl.numerics.mixed.small_sample import (
    Sensitivity,
    kenward_roger,
    kenward_roger_denominator,
    satterthwaite_denominator,
)
from formula_repl.numerics.solver.families import GAUSSIAN, Family
from formula_repl.syntax.nodes import Call
from formula_repl.values.core import Floats

DfMethod: TypeAlias = Literal["asymptotic", "Satterthwaite", "Kenward-Roger"]
_METHODS: dict[str, DfMethod] = {method.lower(): method for method in get_args(DfMethod)}


@dataclass(frozen=True)
class LmerFit(Lme4Fit, NormalFit):
    description: ClassVar[str] = "a fit from lmer()"

    df_method: DfMethod = "asymptotic"

    @property
    def classes(self) -> tuple[str, ...]:
        tests = () if self.df_method == "asymptotic" else ("lmerModLmerTest",)
        return *tests, "lmerMod", "merMod"

    @property
    def family(self) -> Family:
        return GAUSSIAN

    @property
    def deviance(self) -> float:
        return self.optimum.deviance

    def deviance_by(self, is_reml: bool) -> float:
        """Either criterion, at the variances of this fit."""
        if is_reml == self.is_reml:
            return self.optimum.deviance
        problem = self.state.problem._replace(is_reml=is_reml)
        state = problem.at(self.optimum.parameters)
        return state.deviance(state.variance) + problem.constant

    @property
    def working_weights(self) -> Floats:
        return self.frame.weights_or_ones

    def residuals_of(self, kind: ResidualType) -> Floats:
        is_weighted = kind in ("pearson", "deviance")
        return self.residuals * np.sqrt(self.working_weights) if is_weighted else self.residuals

    def refitted(self, design: MixedDesign) -> Self:
        model = linear_model(self.frame, design, self.residual_structure, False)
        return replace(
            self,
            recipe=design.recipe,
            matrices=design,
            optimum=normal_optimum(model),
            is_reml=False,
        )

    def on_frame(self, frame: ModelFrame) -> Self:
        model = linear_model(frame, self.matrices, self.residual_structure, self.is_reml)
        return replace(self, frame=frame, optimum=normal_optimum(model))

    def tested_by(self, method: DfMethod) -> Self:
        if method == "Kenward-Roger" and not self.is_reml:
            raise RxError("Kenward-Roger's method is only available for REML model fits")
        return self if method == self.df_method else replace(self, df_method=method)

    def with_df_method(self, name: str | None) -> tuple[Self, str]:
        name = name or ("kenward-roger" if self.is_reml else "satterthwaite")
        if name not in _METHODS:
            raise RxError(f"the method for degrees of freedom must be one of {listing(_METHODS)}")
        return self.tested_by(_METHODS[name]), name

    @property
    def title(self) -> str:
        return f"Linear mixed model fit by {'REML' if self.is_reml else 'maximum likelihood '}"

    @property
    def summary_title(self) -> str:
        tests = "" if self.df_method == "asymptotic" else f". t-tests use {self.df_method}'s method"
        return self.title + tests

    @property
    def coefficient_columns(self) -> dict[str, Floats]:
        table = self.table
        columns = {"Estimate": table.estimates, "Std. Error": table.standard_errors}
        if self.df_method == "asymptotic":
            return columns | {"t value": table.statistics}
        return columns | {"df": table.df, "t value": table.statistics, "Pr(>|t|)": table.p_values}

    @cached_property
    def sensitivity(self) -> Sensitivity:
        if self.df_method == "Kenward-Roger":
            return kenward_roger(self.model, self.optimum.parameters)
        return self.satterthwaite

    @cached_property
    def estimates(self) -> Estimates:
        is_adjusted = self.df_method == "Kenward-Roger"
        covariance = self.sensitivity.adjusted if is_adjusted else self.optimum.covariance
        return Estimates(
            self.matrices.names, self.optimum.beta, covariance, self.matrices.column_terms
        )

    def degrees_of_freedom(self, contrasts: Floats) -> Floats:
        if self.df_method == "asymptotic":
            return super().degrees_of_freedom(contrasts)
        return self.sensitivity.degrees_of_freedom(contrasts)

    def f_test(self, contrasts: Floats, null: Floats | float = 0) -> tuple[float, float, float]:
        """Wald's F, the degrees of freedom of its denominator, and a factor that corrects it."""
        covariance = contrasts @ self.estimates.covariance @ contrasts.T
        ratio = Estimates([], contrasts @ self.optimum.beta - null, covariance).chi_square / len(
            contrasts
        )
        if self.df_method == "Kenward-Roger":
            return ratio, *kenward_roger_denominator(self.sensitivity, contrasts)
        return ratio, satterthwaite_denominator(self.sensitivity, contrasts), 1.0


def fit_lmer(call: Call, design: MixedDesign, is_reml: bool, optimizer: str) -> LmerFit:
    frame, is_reml = design.frame, is_reml and len(design.kept) > 0
    optimum = normal_optimum(linear_model(frame, design, Residuals(frame.weights), is_reml))
    return LmerFit(call, frame, design.recipe, design, optimum, is_reml, optimizer)
