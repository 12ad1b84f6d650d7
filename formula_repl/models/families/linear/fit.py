"""The linear model."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.checks import check_frame
from formula_repl.formula.design import Design
from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.recipe import ContrastChoice, build_recipe
from formula_repl.models.fitted import FittedModel
from formula_repl.numerics.quartiles import five_numbers
from formula_repl.numerics.solver.least_squares import least_squares
from formula_repl.syntax.nodes import Call
from formula_repl.values.coerce import as_floats, describe
from formula_repl.values.core import Floats

DEFAULT_TOL = 1e-7


@dataclass(frozen=True)
class LinearFit(FittedModel):
    description: ClassVar[str] = "a fit from lm()"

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
        return float(np.sum(self.solution.effects[int(self.terms.has_intercept) :] ** 2))

    @property
    def sigma(self) -> float:
        return math.sqrt(self.residual_ss / self.df_residual) if self.df_residual else math.nan

    @property
    def covariance(self) -> Floats:
        """Of the estimated coefficients."""
        return self.solution.unscaled_covariance * self.sigma**2


def fit_linear(
    call: Call, frame: ModelFrame, contrasts: ContrastChoice, tol: float = DEFAULT_TOL
) -> LinearFit:
    check_frame(frame)
    target = response_less_offset(frame)
    design = Design.of(frame, build_recipe(frame, contrasts))
    return LinearFit(call, frame, design, least_squares(design, target, frame.weights, tol), tol)


def response_less_offset(frame: ModelFrame) -> Floats:
    y = numeric_response(frame)
    return y if frame.offset is None else y - frame.offset


def numeric_response(frame: ModelFrame) -> Floats:
    if not frame.terms.has_response:
        raise RxError("the formula has no response", hint="Put it left of the ~, as in y ~ x.")
    name, response = next(iter(frame.columns.items()))
    span = frame.terms.variables[0].span
    if not response.is_numeric:
        hint = "For a yes-or-no response, use glm() with family = binomial."
        message = f"the response '{name}' must be numeric, not {describe(response)}"
        raise RxError(message, span, hint=hint)
    if len(response) != frame.nrow:
        raise RxError("a response of several columns is not supported: fit each in turn", span)
    return as_floats(response)
