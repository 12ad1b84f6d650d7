"""Generalised least squares: a fit with no random effects."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from formula_repl.errors import RxError
from formula_repl.lazy import cached_property
from formula_repl.models.families.mixed.nlme.fit import NlmeFit
from formula_repl.models.inference.wald import Estimates
from formula_repl.models.protocol import Measures
from formula_repl.values.core import Floats
from formula_repl.values.record import Part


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
        name = name or ("satterthwaite" if len(self.phi) else "df.error")
        if name not in ("satterthwaite", "appx-satterthwaite", "df.error"):
            raise RxError("the method for degrees of freedom must be satterthwaite or df.error")
        return replace(self, uses_satterthwaite=name != "df.error"), name

    def measures(self) -> Measures:
        sizes: Measures = {"sigma": self.sigma, "df": len(self.optimum.beta)}
        return {**sizes, **self.log_likelihood.measures(), "df.residual": int(self.df_residual)}

    def further_measures(self) -> dict[str, float]:
        total = float(self.response.var()) or math.nan
        return {"r.squared": 1 - float(np.mean(self.response_residuals**2)) / total}

    def parts(self) -> dict[str, Part]:
        return super().parts() | {
            "coefficients": self.fixed_effects,
            "varBeta": lambda: self.estimates.covariance_value(),
            "fitted": lambda: self.by_row(self.fitted),
            "residuals": lambda: self.by_row(self.residuals),
        }
