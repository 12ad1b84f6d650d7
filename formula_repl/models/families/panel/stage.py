"""One least-squares problem with its effects taken out, and the others among the same columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from formula_repl.errors import RxError
from formula_repl.lazy import cached_property
from formula_repl.models.families.panel.absorbed import MOST_LEVELS_DECOMPOSED
from formula_repl.numerics.absorption.absorber import Absorber
from formula_repl.numerics.absorption.effects import Effect
from formula_repl.numerics.absorption.regression import Reduced, Regression
from formula_repl.values.core import Floats


@dataclass(frozen=True)
class Stage:
    """`columns` has a row for each regressor and instrument, and for the response.

    `regressors`, `instruments` and `response` are places in it. `effect_count` is how many
    parameters the effects stand for, which each package reckons in its own way.
    """

    columns: Floats
    weights: Floats | None
    effects: tuple[Effect, ...]
    effect_count: int
    reduced: Reduced
    response: int
    regressors: list[int]
    instruments: list[int] | None
    regression: Regression
    # For a generalized linear model: the working residuals, and the variance that they have.
    working_residuals: Floats | None = None
    dispersion: float | None = None

    @property
    def nrow(self) -> int:
        return int(self.columns.shape[1])

    @property
    def rank(self) -> int:
        return len(self.regression.kept)

    @property
    def df_residual(self) -> int:
        return self.nrow - self.rank - self.effect_count

    @property
    def estimated(self) -> list[int]:
        """Which of the regressors have coefficients."""
        kept = set(self.regression.kept)
        return [at for at, place in enumerate(self.regressors) if place in kept]

    @property
    def endogenous(self) -> list[int]:
        known = self.regressors if self.instruments is None else self.instruments
        return [place for place in self.regression.kept if place not in known]

    @property
    def exogenous(self) -> list[int]:
        return [place for place in self.regression.kept if place not in self.endogenous]

    @property
    def within_ss(self) -> float:
        return self.reduced.squares(self.response)

    @property
    def residual_ss(self) -> float:
        return self.regression.residual_ss

    @property
    def second_stage_ss(self) -> float:
        """The squares left by the first-stage predictions, in place of the regressors."""
        upper = self.reduced.upper
        left = upper[:, self.response] - upper @ (self.regression.coefficients @ self.mixing)
        return float(left @ left)

    @cached_property
    def residuals(self) -> Floats:
        if self.working_residuals is not None:
            return self.working_residuals
        return self.regression.misfit_weights(len(self.columns), self.response) @ self.columns

    @cached_property
    def weighted_residuals(self) -> Floats:
        return self.residuals if self.weights is None else self.residuals * self.weights

    @cached_property
    def mixing(self) -> Floats:
        """Multipliers of the columns that give each regressor, or its first-stage prediction."""
        mixing = np.eye(len(self.columns))[self.regression.kept]
        for place in self.endogenous:
            first, row = self.first_stage(place).regression, self.regression.kept.index(place)
            mixing[row, place], mixing[row, first.kept] = 0, first.coefficients
        return mixing

    @property
    def design(self) -> Floats:
        return self.mixing @ self.columns

    @property
    def basis(self) -> Floats:
        """The design made orthonormal, in which a badly scaled one loses no digits."""
        return self.regression.root.T @ self.mixing @ self.columns

    @property
    def basis_scores(self) -> Floats:
        scores = self.basis
        scores *= self.weighted_residuals
        return scores

    @property
    def design_leverages(self) -> Floats:
        squares: Floats = np.einsum("ij,ij->j", basis := self.basis, basis)
        return squares if self.weights is None else squares * self.weights

    @cached_property
    def leverages(self) -> Floats:
        """Those of the model with a column for each level of each effect."""
        if not self.effects:
            return self.design_leverages
        if sum(sorted(e.parameter_count for e in self.effects)[:-1]) > MOST_LEVELS_DECOMPOSED:
            message = "the effects have too many levels for the leverages that HC2 and HC3 need"
            raise RxError(message, hint="Use HC1, which needs none.")
        return self.design_leverages + Absorber(self.effects, self.weights).leverages()

    def regress(
        self, response: int, regressors: Sequence[int], instruments: list[int] | None = None
    ) -> "Stage":
        regression = self.reduced.regress(response, regressors, instruments)
        return replace(
            self,
            response=response,
            regressors=list(regressors),
            instruments=instruments,
            regression=regression,
        )

    def first_stage(self, place: int) -> "Stage":
        return self.regress(place, self.instruments or [])

    def with_columns(self, mixing: Floats) -> "Stage":
        """With further columns, each a combination of those that it has."""
        upper = self.reduced.upper @ mixing.T
        norms = np.concatenate([self.reduced.norms, np.abs(mixing) @ self.reduced.norms])
        reduced = Reduced(np.hstack([self.reduced.upper, upper]), norms, self.reduced.tol)
        return replace(
            self, columns=np.vstack([self.columns, mixing @ self.columns]), reduced=reduced
        )


def solved_stage(
    given: Sequence[Floats],
    weights: Floats | None,
    effects: Sequence[Effect],
    effect_count: int,
    regressors: list[int],
    instruments: list[int] | None,
    tol: float,
) -> Stage:
    """The response is the last of the columns."""
    within = Absorber(effects, weights).within(given)
    reduced, response = Reduced.of(within.columns, weights, within.norms, tol), len(given) - 1
    problem = within.columns, weights, tuple(effects), effect_count, reduced
    regression = reduced.regress(response, regressors, instruments)
    return Stage(*problem, response, regressors, instruments, regression)
