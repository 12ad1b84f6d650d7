"""The fits of `feglm` and `fepois`."""

import math
from dataclasses import dataclass

import numpy as np

from formula_repl.lazy import cached_property
from formula_repl.models.families.panel.packages.fixest import FixestFit
from formula_repl.models.family_values import family_record
from formula_repl.models.likelihood import LogLikelihood
from formula_repl.numerics import special
from formula_repl.numerics.absorption.reweighting import reweighted
from formula_repl.numerics.solver.families import Family, Observed, Poisson, y_log_ratio
from formula_repl.numerics.solver.irls import Control, Problem
from formula_repl.numerics.solver.links import Link
from formula_repl.values.core import Floats
from formula_repl.values.record import Part


@dataclass(frozen=True, kw_only=True)
class FixestGlmFit(FixestFit):
    family: Family
    # As the heading shows it. None for `fepois`.
    family_label: str | None
    # The prior weights, times the trials of a binomial response.
    observed: Observed
    eta: Floats
    steps: int

    @property
    def heading(self) -> str:
        named = f"GLM estimation, family = {self.family_label}"
        return "Poisson estimation" if self.family_label is None else named

    @property
    def response_family(self) -> Family:
        return self.family

    @property
    def link(self) -> Link:
        return self.family.link

    @property
    def linear_predictor(self) -> Floats:
        return self.eta

    @cached_property
    def fitted(self) -> Floats:
        return self.link.inverse(self.eta)

    def degrees_of_freedom(self, contrasts: Floats) -> Floats:
        df = math.inf if self.family.dispersion else self.covariance.df
        return np.full(len(contrasts), float(df))

    @cached_property
    def r_squared(self) -> float:
        return math.nan

    @property
    def within_r_squared(self) -> float:
        return math.nan

    def residuals_of(self, kind: str) -> Floats:
        return self.family.residuals(kind, self.observed, self.eta, self.fitted)

    @property
    def deviance(self) -> float:
        return self.family.deviance(self.observed, self.fitted)

    @cached_property
    def log_likelihood(self) -> LogLikelihood:
        return LogLikelihood(self._likelihood_at(self.fitted), self.parameter_count, self.nobs)

    @property
    def null_likelihood(self) -> float:
        y, weights, _ = self.observed
        return self._likelihood_at(np.full(len(y), np.average(y, weights=weights)))

    @property
    def effects_likelihood(self) -> float:
        problem = Problem(self.family, self.observed, self.offset, Control(maxit=100))
        return self._likelihood_at(reweighted(self.stage.effects, [], problem, 0).point.means)

    def further_measures(self) -> dict[str, float]:
        return {
            "pseudo.adj.r.squared": self.pseudo(is_adjusted=True),
            "pseudo.within.r.squared": self.pseudo(is_within=True),
            "pseudo.adj.within.r.squared": self.pseudo(is_within=True, is_adjusted=True),
        }

    def _likelihood_at(self, means: Floats) -> float:
        deviance = self.family.deviance(self.observed, means)
        if not isinstance(self.family, Poisson):
            # fixest halves the AIC, and so pays for a dispersion that is estimated.
            value = self.family.log_likelihood(self.observed, means, deviance)
            return value if self.family.dispersion else value - 1
        # By way of the perfect fit, so that a count need not be whole.
        y, weights, _ = self.observed
        perfect = y_log_ratio(y, np.ones_like(y)) - y - special.gammaln(y + 1)
        return float(weights @ perfect) - deviance / 2

    def parts(self) -> dict[str, Part]:
        linear_only = ("sigma2", "ssr", "ssr_null", "ssr_fe_only")
        return {
            **{name: part for name, part in super().parts().items() if name not in linear_only},
            "method": "fepois" if self.family_label is None else "feglm",
            "family": lambda: family_record(self.family),
            "linear.predictors": self.eta,
            "deviance": lambda: self.deviance,
            "loglik": lambda: self.log_likelihood.value,
            "pseudo_r2": lambda: self.pseudo_r_squared,
            "dispersion": self.stage.dispersion,
            "iterations": self.steps,
            "convStatus": True,
        }
