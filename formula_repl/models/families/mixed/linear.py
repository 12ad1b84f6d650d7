"""A mixed model with a normal response: the estimator behind lmer, lme and gls."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.formula.frame import ModelFrame
from formula_repl.lazy import cached_property
from formula_repl.models.families.linear.fit import numeric_response
from formula_repl.models.families.mixed.design import MixedDesign
from formula_repl.models.families.mixed.fit import MixedFit, Optimum, PenalisedSystem
from formula_repl.numerics.mixed.covariance import Structure
from formula_repl.numerics.mixed.linear import LinearState
from formula_repl.numerics.mixed.residuals import LinearModel, Residuals
from formula_repl.numerics.mixed.small_sample import Sensitivity, satterthwaite
from formula_repl.numerics.solver.links import LINKS, Link
from formula_repl.values.core import Floats

# Below this share of the response's size, what the fixed terms leave is rounding error.
_PERFECT = 1e-14


@dataclass(frozen=True)
class NormalFit(MixedFit):
    description: ClassVar[str] = "a fit from lmer(), lme() or gls()"

    is_reml: bool

    @property
    def is_restricted(self) -> bool:
        return self.is_reml

    @property
    def link(self) -> Link:
        return LINKS["identity"]

    @cached_property
    def response(self) -> Floats:
        return numeric_response(self.frame)

    @property
    def residual_structure(self) -> Residuals:
        return Residuals(self.frame.weights)

    @cached_property
    def model(self) -> LinearModel:
        return linear_model(self.frame, self.matrices, self.residual_structure, self.is_reml)

    @property
    def structure(self) -> Structure:
        weights = self.frame.weights
        return self.matrices.structure if weights is None or weights.all() else self.model.structure

    @cached_property
    def state(self) -> LinearState:
        return self.model.at(self.optimum.parameters)

    @property
    def parameter_count(self) -> int:
        return len(self.optimum.beta) + len(self.optimum.parameters) + 1

    @property
    def residuals(self) -> Floats:
        return self.response - self.fitted

    @cached_property
    def satterthwaite(self) -> Sensitivity:
        return satterthwaite(self.model, self.optimum.parameters)

    def penalised_system(self) -> PenalisedSystem:
        state, units = self.state, self.model.units
        solved = units.triangle[:-1, :-1].T @ state.solved[:-1]
        variance = state.variance * units.of_response**2
        return PenalisedSystem(state.factors, state.factorisation, variance, solved)


def linear_model(
    frame: ModelFrame, design: MixedDesign, residuals: Residuals, is_reml: bool
) -> LinearModel:
    """A row with no weight says nothing, so it is left out."""
    x, y, weights = design.x, numeric_response(frame) - design.offset, residuals.weights
    rows = slice(None) if weights is None or weights.all() else np.flatnonzero(weights)
    if weights is not None:
        x, y, residuals = x[:, rows], y[rows], residuals._replace(weights=weights[rows])
    if len(y) <= len(x):
        raise RxError(f"{len(y)} rows cannot estimate {len(x)} coefficients and a variance")
    structure = design.structure if isinstance(rows, slice) else design.structure_on(rows)
    with _explaining_failure():
        model = LinearModel(structure, x, y, residuals, is_reml)
        if model.units.of_response <= _PERFECT * np.abs(y).max():
            raise FloatingPointError
    return model


def normal_optimum(model: LinearModel, start: Floats | None = None) -> Optimum:
    structure, units = model.structure, model.units
    with _explaining_failure():
        best = model.fit(start)
        state = model.at(best.at)
    if not best.converged:
        warn(
            "the fit did not converge: its likelihood was still rising. The residual variance may"
            " be zero, or the data may not determine every parameter."
        )
    theta, phi = best.at[: structure.count], best.at[structure.count :]
    scale = float(np.sqrt(state.variance)) * units.of_response
    effects = structure.effects.scale(state.factors, state.spherical) * units.of_response
    return Optimum(
        best.at,
        units.coefficients(state.beta),
        units.covariance(state.unscaled_covariance * state.variance),
        scale / float(np.exp(model.residuals.log_level(phi))),
        [scale * factor for factor in structure.term_factors(theta)],
        structure.term_effects(effects),
        state.deviance(state.variance) + state.problem.constant,
        best.converged,
    )


@contextmanager
def _explaining_failure() -> Iterator[None]:
    try:
        with np.errstate(all="ignore"):
            yield
    except (np.linalg.LinAlgError, ArithmeticError):
        raise RxError(
            "no variance can be estimated: the likelihood has no value where the search starts",
            hint="Is the response constant, or do the fixed terms give it exactly? If there is a"
            " correlation structure, check its starting values.",
        ) from None
