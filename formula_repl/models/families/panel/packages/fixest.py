"""The fits of `feols` and `feglm`."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import ClassVar, Self

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.parts import split_parts, updated_parts
from formula_repl.formula.scopes import updated_formula
from formula_repl.models.families.panel.absorbed import Absorbed
from formula_repl.models.families.panel.fit import PanelFit, ratio
from formula_repl.models.families.panel.specification import Series
from formula_repl.models.family_values import family_record
from formula_repl.models.likelihood import LogLikelihood
from formula_repl.models.protocol import Measures
from formula_repl.numerics.absorption.reweighting import reweighted
from formula_repl.numerics.solver.families import Family, Observed, y_log_ratio
from formula_repl.numerics.solver.irls import Control, Problem
from formula_repl.numerics.solver.links import Link
from formula_repl.syntax.deparse import label
from formula_repl.syntax.nodes import Call, Node, call
from formula_repl.values.core import Floats, Vector, doubles, integers, scalar
from formula_repl.values.language import Formula, Language
from formula_repl.values.matrix import matrix
from formula_repl.values.record import Part


@dataclass(frozen=True)
class FixestFit(PanelFit):
    description: ClassVar[str] = "a fit from feols(), feglm() or fepois()"
    classes = ("fixest",)
    lists_aliased = False
    predicted_name = "fit_{}"

    # Lines of the heading, such as {"Weights": "pop"}.
    captions: dict[str, str]
    # The unit and the time, if `panel.id` gave them.
    panel: tuple[Absorbed, ...]
    # In a first stage: the regressor that it predicts, and the instruments' places in the stage.
    predicts: str | None
    excluded: list[int]
    is_summary: bool

    @property
    def response_label(self) -> str:
        return self.predicts or label(self.terms.variables[0])

    @property
    def heading(self) -> str:
        return "OLS estimation"

    @property
    def series(self) -> list[Series]:
        """The coefficients of each `i()`, under the names that they have here."""
        shown = dict(zip(self.regressors.names, self.column_names, strict=True))
        return [
            each._replace(columns=[name and shown.get(name, name) for name in each.columns])
            for each in self.regressors.series
        ]

    @property
    def parameter_count(self) -> int:
        return self.stage.rank + self.stage.effect_count

    @property
    def df_under_errors(self) -> int:
        """The rows less the parameters that the standard errors allow for."""
        return self.stage.nrow - self.covariance.parameters

    @property
    def second_stage_fitted(self) -> Floats:
        if self.instruments is None:
            return self.fitted
        stage = self.stage
        left = stage.columns[stage.response] - stage.regression.coefficients @ stage.design
        return np.asarray(self.response - left)

    @cached_property
    def r_squared(self) -> float:
        """With instruments, that of the second stage."""
        return 1 - ratio(self.stage.second_stage_ss, self.total_ss(about_mean=True))

    @property
    def within_r_squared(self) -> float:
        within = 1 - ratio(self.stage.second_stage_ss, self.stage.within_ss)
        return within if self.absorbed and self.stage.rank else math.nan

    @property
    def squared_correlation(self) -> float:
        y, fitted = (x - x.mean() for x in (self.response, self.second_stage_fitted))
        return ratio(float(y @ fitted) ** 2, float(y @ y) * float(fitted @ fitted))

    def residuals_of(self, kind: str) -> Floats:
        return self.scaled_residuals if kind in ("deviance", "pearson") else self.residuals

    @property
    def deviance(self) -> float:
        return self.stage.residual_ss

    @property
    def log_likelihood(self) -> LogLikelihood:
        """fixest's, in which the weights do not count."""
        return self._normal_likelihood(self.residuals)

    @property
    def null_likelihood(self) -> float:
        y = self.response if self.offset is None else self.response - self.offset
        return self._normal_likelihood(y - y.mean()).value

    @property
    def effects_likelihood(self) -> float:
        return self._normal_likelihood(self.stage.columns[self.stage.response]).value

    def _normal_likelihood(self, left: Floats) -> LogLikelihood:
        return LogLikelihood.normal(float(left @ left), len(left), None, self.parameter_count + 1)

    @property
    def criteria(self) -> LogLikelihood:
        """For AIC and BIC, which here count the coefficients alone."""
        return self.log_likelihood._replace(df=self.parameter_count)

    @property
    def pseudo_r_squared(self) -> float:
        return 1 - ratio(self.log_likelihood.value, self.null_likelihood)

    def measures(self) -> Measures:
        likelihood, is_linear = self.criteria, not math.isnan(self.r_squared)
        return {
            "r.squared": self.r_squared,
            "adj.r.squared": self.adjusted(self.r_squared),
            "within.r.squared": self.within_r_squared,
            "pseudo.r.squared": math.nan if is_linear else self.pseudo_r_squared,
            "sigma": self.sigma if is_linear else math.nan,
            "nobs": self.nobs,
            "AIC": likelihood.aic,
            "BIC": likelihood.bic,
            "logLik": likelihood.value,
        }

    def first_stages(self) -> dict[str, Self]:
        excluded = [at for at in self.stage.instruments or () if at not in self.stage.regressors]
        stages = super().first_stages().items()
        return {name: replace(fit, predicts=name, excluded=excluded) for name, fit in stages}

    def formula_after(self, change: Formula) -> Formula:
        (old, old_iv), (new, new_iv) = split_instruments(self.formula), split_instruments(change)
        iv = updated_formula(old_iv, new_iv) if old_iv and new_iv else new_iv or old_iv
        formula = updated_parts(old, new)
        if iv is None or iv.response is None:
            return formula
        inner = formula._replace(right=call("|", formula.right, iv.response))
        return Formula(inner.node, iv.right, formula.env)

    def with_kind(self, numbers: Vector) -> Vector:
        return numbers.with_attr("vcov_type", scalar(self.errors.label))

    def by_coefficient(self, numbers: Floats) -> Vector:
        return self.with_kind(doubles(numbers, self.estimates.names))

    def parts(self) -> dict[str, Part]:
        names = [each.name for each in self.absorbed]
        sizes = integers([effect.size for effect in self.stage.effects], names)
        has_instruments, collinear = self.instruments is not None, self.collinear
        linear = self.terms.formula

        def square(numbers: Floats) -> Vector:
            return matrix(numbers, self.estimates.names, self.estimates.names)

        return {
            "nobs": self.nobs,
            "nobs_origin": len(self.frame.source.row_names),
            "fml": linear,
            "call": Language(self.call),
            "method": "feols",
            "nparams": self.parameter_count,
            "fixef_vars": names or None,
            "fixef_sizes": sizes if names else None,
            "coefficients": self.coefficients if self.stage.rank else None,
            "residuals": lambda: self.response - self.fitted,
            "multicol": bool(collinear),
            "collin.var": collinear or None,
            "sumFE": (lambda: self.summed_effects) if names else None,
            "fitted.values": lambda: self.second_stage_fitted,
            "weights": self.prior_weights,
            "offset": self.offset,
            "scores": lambda: self.scores,
            "hessian": lambda: np.linalg.inv(self.stage.regression.unscaled_covariance),
            "sigma2": lambda: self.sigma**2,
            "cov.scaled": lambda: square(self.covariance.matrix),
            "coeftable": lambda: self.table.to_value(),
            "se": lambda: self.by_coefficient(self.estimates.standard_errors),
            "sq.cor": lambda: self.squared_correlation,
            "ssr_null": lambda: self.total_ss(about_mean=True),
            "ssr": self.stage.residual_ss,
            "ssr_fe_only": self.stage.within_ss if names else None,
            "ll_null": lambda: self.null_likelihood,
            "iv_first_stage": self.first_stages if has_instruments else None,
            "df.residual": self.df_residual,
        }


@dataclass(frozen=True)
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
        (y, weights, _), means = self.observed, self.fitted
        if kind == "deviance":
            sizes = np.sqrt(weights * self.family.unit_deviance(y, means).clip(0))
            return np.where(y < means, -sizes, sizes)
        if kind == "pearson":
            return np.asarray((y - means) * np.sqrt(weights / self.family.variance(means)))
        return (y - means) / self.link.slope(self.eta) if kind == "working" else y - means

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

    def _likelihood_at(self, means: Floats) -> float:
        deviance = self.family.deviance(self.observed, means)
        if self.family.name != "poisson":
            # fixest halves the AIC, and so pays for a dispersion that is estimated.
            value = self.family.log_likelihood(self.observed, means, deviance)
            return value if self.family.dispersion else value - 1
        from scipy.special import gammaln

        # By way of the perfect fit, so that a count need not be whole.
        y, weights, _ = self.observed
        perfect = y_log_ratio(y, np.ones_like(y)) - y - gammaln(y + 1)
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


def split_instruments(formula: Formula) -> tuple[Formula, Formula | None]:
    """`y ~ x | g | e ~ z`, which R reads as `(y ~ x | g | e) ~ z`, as `y ~ x | g` and `e ~ z`."""
    inner = formula.response
    if not (isinstance(inner, Call) and inner.head == "~"):
        return formula, None
    main = Formula.from_call(inner, formula.env)
    *parts, endogenous = split_parts(main.right)
    if not parts:
        raise RxError("instruments need a part of their own, as in y ~ 1 | x ~ z", inner.span)
    right: Node = reduce(lambda left, part: call("|", left, part), parts)
    return main._replace(right=right), Formula(endogenous, formula.right, formula.env)
