"""The linear model."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.as_values import frame_value, terms_value
from formula_repl.formula.checks import check_frame, refuse_survival_times
from formula_repl.formula.design import Design
from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.recipe import ContrastChoice, build_recipe
from formula_repl.lazy import cached_property
from formula_repl.models.householder_parts import effects_value, qr_record
from formula_repl.models.inference.single_terms import Changes, Trial
from formula_repl.models.likelihood import Criterion, LogLikelihood
from formula_repl.models.meaning import Finding
from formula_repl.models.protocol import Measures
from formula_repl.models.regression import Regression, ResidualType
from formula_repl.models.statistic import FTest
from formula_repl.numerics.descriptive.quartiles import five_numbers
from formula_repl.numerics.solver.families import GAUSSIAN
from formula_repl.numerics.solver.least_squares import DEFAULT_TOL, least_squares
from formula_repl.syntax.nodes import Call
from formula_repl.values.coerce import as_floats, describe
from formula_repl.values.core import Floats, doubles, integers
from formula_repl.values.language import Language
from formula_repl.values.record import Part

_WEIGHTED_ORDER = ("coefficients", "residuals", "fitted.values", "effects", "weights", "rank")


class Explained(NamedTuple):
    r_squared: float
    adjusted_r_squared: float
    # None for a model with no terms.
    f_test: FTest | None

    def measures(self, sigma: float) -> Measures:
        test = self.f_test
        return {
            "r.squared": self.r_squared,
            "adj.r.squared": self.adjusted_r_squared,
            "sigma": sigma,
            # These keep the names that they have in `fstatistic`.
            "statistic": doubles([test.statistic], ["value"]) if test else math.nan,
            "p.value": doubles([test.p_value], ["value"]) if test else math.nan,
            "df": doubles([test.df_model], ["numdf"]) if test else math.nan,
        }


@dataclass(frozen=True, eq=False)
class LinearFit(Regression):
    description: ClassVar[str] = "a fit from lm()"
    classes = ("lm",)
    family = GAUSSIAN
    is_generalised = False
    joint_test = "F"
    cluster_correction = "HC1"

    @property
    def by_response(self) -> list[tuple[str, "LinearFit"]]:
        """Each response's header, which may be empty, and its fit: as `SeveralFits` gives them."""
        return [("", self)]

    @property
    def response(self) -> Floats:
        return numeric_response(self.frame)

    @property
    def residuals(self) -> Floats:
        return self.solution.residuals

    @cached_property
    def fitted(self) -> Floats:
        return self.response - self.residuals

    @property
    def linear_predictors(self) -> Floats:
        return self.fitted

    def residuals_of(self, kind: ResidualType) -> Floats:
        return self.weighted_residuals if kind in ("deviance", "pearson") else self.residuals

    @property
    def weighted_residuals(self) -> Floats:
        return self._weighted_residuals_at(slice(None))

    def _weighted_residuals_at(self, rows: slice) -> Floats:
        residuals, weights = self.residuals[rows], self.prior_weights
        return residuals if weights is None else residuals * np.sqrt(weights[rows])

    @property
    def has_unequal_weights(self) -> bool:
        return self.prior_weights is not None and bool(np.ptp(self.prior_weights))

    @cached_property
    def residual_quartiles(self) -> Floats:
        return five_numbers(self._weighted_residuals_at, len(self.residuals))

    @property
    def has_exact_quartiles(self) -> bool:
        return True

    @property
    def residual_ss(self) -> float:
        return self.solution.residual_ss

    @property
    def model_ss(self) -> float:
        """What the terms explain beyond the offset and the intercept, if there is one."""
        return float(np.square(self.solution.effects[int(self.terms.has_intercept) :]).sum())

    @property
    def sigma(self) -> float:
        return math.sqrt(self.residual_ss / df) if (df := self.df_residual) else math.nan

    @property
    def deviance(self) -> float:
        return self.residual_ss

    @property
    def dispersion(self) -> float:
        return self.sigma**2

    @property
    def explained(self) -> Explained:
        if not (df_model := self.rank - self.terms.has_intercept):
            return Explained(0.0, 0.0, None)
        explained, df = np.float64(self.model_ss), np.float64(self.df_residual)
        r_squared = float(explained / (explained + self.residual_ss))
        adjusted = float(1 - (1 - r_squared) * ((df + df_model) / df))
        f_test = FTest(float(explained / df_model / self.sigma**2), df_model, self.df_residual)
        return Explained(r_squared, adjusted, f_test)

    @cached_property
    def log_likelihood(self) -> LogLikelihood:
        return LogLikelihood.normal(self.residual_ss, self.nobs, self.prior_weights, self.rank + 1)

    @property
    def restricted_likelihood(self) -> LogLikelihood:
        n, weights = self.df_residual, self.prior_weights
        whole = LogLikelihood.normal(self.residual_ss, n, weights, self.rank + 1)
        return whole._replace(
            value=whole.value - np.log(np.abs(np.diag(self.solution.triangle))).sum()
        )

    def measures(self) -> Measures:
        return {
            **self.explained.measures(self.sigma),
            **self.log_likelihood.measures(),
            "deviance": self.residual_ss,
            "df.residual": self.df_residual,
            "nobs": self.nobs,
        }

    def findings(self) -> list[Finding]:
        from formula_repl.models.diagnostics.residual_checks import curvature, uneven_spread

        return [curvature(self), uneven_spread(self)]

    def parts(self) -> dict[str, Part]:
        frame = self.frame
        parts: dict[str, Part] = {
            "coefficients": lambda: self.coefficients,
            "residuals": lambda: self.by_row(self.residuals),
            "effects": lambda: effects_value(self, response_less_offset(frame)),
            "rank": self.rank,
            "fitted.values": lambda: self.by_row(self.fitted),
            "assign": lambda: integers(self.recipe.assign),
            "qr": lambda: qr_record(self),
            "df.residual": self.df_residual,
            "na.action": frame.omitted_rows(),
            "offset": frame.offset,
            "contrasts": self.recipe.contrasts or None,
            "xlevels": lambda: self.recipe.levels,
            "call": Language(self.call),
            "terms": lambda: terms_value(self.terms, frame),
            "model": lambda: frame_value(frame),
        }
        if frame.weights is None:
            return parts
        return {name: parts.get(name, frame.weights) for name in _WEIGHTED_ORDER} | parts

    def without(self, terms: Collection[int], *, scores: bool = False) -> Trial:
        if self.aliased.any():
            trial = self._trial(self.frame, self.design_without(terms))
            return self.as_trial if trial.rank == self.rank else trial
        # The rows of the inverse triangle span the directions that only these terms reach.
        own = self.solution.inverse_triangle[np.isin(self.recipe.column_terms, list(terms))]
        lost = self.solution.effects @ np.linalg.qr(own.T).Q
        return Trial(self.rank - len(own), self.residual_ss + float(lost @ lost))

    def trials_on(
        self, frame: ModelFrame, designs: Sequence[Design], *, scores: bool
    ) -> list[Trial]:
        return [self._trial(frame, design) for design in designs]

    def _trial(self, frame: ModelFrame, design: Design) -> Trial:
        solution = least_squares(design, response_less_offset(frame), frame.weights, self.tol)
        return Trial(len(solution.kept), solution.residual_ss)

    def has_deviance(self, deviance: float) -> bool:
        slack = 1e-6 * self.residual_ss + 1e-20 * float(np.sum(self.solution.effects**2))
        return abs(deviance - self.residual_ss) <= slack

    def criterion(self, criterion: Criterion) -> tuple[float, float]:
        count = self.frame.nrow - self.df_residual
        misfit = criterion.misfit(np.array(self.residual_ss), self.frame.nrow)
        return count, float(misfit) + criterion.k * count

    def changes(
        self, labels: Sequence[str], trials: list[Trial], rows: int, added: bool
    ) -> Changes:
        from formula_repl.models.families.linear.selection import LinearChanges

        return LinearChanges(self.formula, labels, trials, rows, added, self.frame.nrow - self.nobs)


def fit_linear(
    call: Call, frame: ModelFrame, contrasts: ContrastChoice, tol: float = DEFAULT_TOL
) -> LinearFit:
    check_frame(frame)
    target = response_less_offset(frame)
    recipe = build_recipe(frame, contrasts)
    solution = least_squares(Design.of(frame, recipe), target, frame.weights, tol)
    return LinearFit(call, frame, recipe, solution, tol)


def has_several_responses(frame: ModelFrame) -> bool:
    if not frame.terms.has_response:
        return False
    response = frame.variables[0]
    is_wide = len(response.dim or ()) == 2 and len(response) > frame.nrow
    return is_wide and response.is_numeric and not response.inherits("Surv")


def response_less_offset(frame: ModelFrame) -> Floats:
    y = numeric_response(frame)
    return y if frame.offset is None else y - frame.offset


def numeric_response(frame: ModelFrame) -> Floats:
    if not frame.terms.has_response:
        raise RxError("the formula has no response", hint="Put it left of the ~, as in y ~ x.")
    refuse_survival_times(frame)
    name, response = next(iter(frame.columns.items()))
    span = frame.terms.variables[0].span
    if not response.is_numeric:
        hint = "For two categories use glm(family = binomial); for more, multinom() or polr()."
        message = f"the response '{name}' must be numeric, not {describe(response)}"
        raise RxError(message, span, hint=hint)
    if len(response) != frame.nrow:
        raise RxError("a response of several columns is not supported: fit each in turn", span)
    return as_floats(response)
