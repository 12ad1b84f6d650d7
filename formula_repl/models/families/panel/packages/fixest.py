"""The fit of `feols`."""

import math
from dataclasses import dataclass, replace
from functools import reduce
from typing import ClassVar, Self

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.parts import split_parts, updated_parts
from formula_repl.formula.scopes import updated_formula
from formula_repl.lazy import cached_property
from formula_repl.models.families.panel import instruments
from formula_repl.models.families.panel.absorbed import Absorbed
from formula_repl.models.families.panel.cohorts import Averaging, averaged
from formula_repl.models.families.panel.fit import PanelFit, ratio
from formula_repl.models.families.panel.specification import Series
from formula_repl.models.inference.coefficients import CoefficientTable
from formula_repl.models.inference.wald import Estimates
from formula_repl.models.likelihood import LogLikelihood
from formula_repl.models.protocol import Measures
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
    # How the cells of a `sunab()` are averaged for the table of coefficients.
    averaging: Averaging | None
    # In a first stage: the regressor that it predicts, and the instruments' places in the stage.
    predicts: str | None = None
    excluded: tuple[int, ...] = ()
    is_summary: bool = False

    @property
    def response_label(self) -> str:
        return self.predicts or label(self.terms.variables[0])

    @property
    def heading(self) -> str:
        return "OLS estimation"

    @property
    def series(self) -> list[Series]:
        """The coefficients of each `i()`, under the names that they have here."""
        if self.averaging is not None:
            return [self._averaged_series(each) for each in self.regressors.series[:1]]
        shown = dict(zip(self.regressors.names, self.column_names, strict=True))
        return [
            each._replace(columns=[name and shown.get(name, name) for name in each.columns])
            for each in self.regressors.series
        ]

    def _averaged_series(self, cells: Series) -> Series:
        pairs = zip(cells.levels, cells.columns, strict=True)
        return cells._replace(columns=[name and f"{cells.name}::{level}" for level, name in pairs])

    @cached_property
    def reported(self) -> Estimates:
        """The estimates that are shown: with a `sunab()`, averages of those that were fitted."""
        if self.averaging is None:
            return self.estimates
        weights = np.ones(self.nobs) if self.prior_weights is None else self.prior_weights
        return averaged(self.estimates, self.given_regressors @ weights, self.averaging)

    @cached_property
    def table(self) -> CoefficientTable:
        df = self.degrees_of_freedom(np.eye(len(self.reported.names)))
        return CoefficientTable.of(self.reported, df)

    @property
    def coefficients(self) -> Vector:
        return doubles(self.reported.values, self.reported.names)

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
        return self.pseudo()

    def pseudo(self, *, is_within: bool = False, is_adjusted: bool = False) -> float:
        """McFadden's R squared: against a constant, or within the effects."""
        if is_within and not self.absorbed:
            return math.nan
        baseline = self.effects_likelihood if is_within else self.null_likelihood
        penalty = is_adjusted * (self.stage.rank if is_within else self.parameter_count - 1)
        return 1 - ratio(self.log_likelihood.value - penalty, baseline)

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
        excluded = tuple(instruments.excluded(self.stage))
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

    def _table_value(self) -> Vector:
        is_default = self.errors.label == "IID" and not self.is_summary
        return self.table.to_value() if is_default else self.with_kind(self.table.to_value())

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
            "coeftable": self._table_value,
            "se": lambda: self.with_kind(doubles(self.table.standard_errors, self.table.names)),
            "sq.cor": lambda: self.squared_correlation,
            "ssr_null": lambda: self.total_ss(about_mean=True),
            "ssr": self.stage.residual_ss,
            "ssr_fe_only": self.stage.within_ss if names else None,
            "ll_null": lambda: self.null_likelihood,
            "iv_first_stage": self.first_stages if has_instruments else None,
            "df.residual": self.df_residual,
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
