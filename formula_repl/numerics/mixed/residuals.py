"""A linear mixed model whose residuals may have weights, a variance function and correlation.

At given residual parameters phi the rows are whitened, which leaves a plain mixed model. With no
random effects this is generalised least squares.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.mixed.correlation import Correlation
from formula_repl.numerics.mixed.covariance import Structure
from formula_repl.numerics.mixed.linear import LinearProblem, LinearState, Units, products_of
from formula_repl.numerics.mixed.optimiser import Minimum, Point, differences, minimise
from formula_repl.numerics.mixed.search import best_theta
from formula_repl.numerics.mixed.variance import VarianceFunction

_STEP = 1e-4
_ROUGH = 0.1
_MOST_STARTS = 2


class Residuals(NamedTuple):
    """`given` has the correlation's working parameters, if the user gave them."""

    weights: Floats | None = None
    variances: Sequence[VarianceFunction] = ()
    correlation: Correlation | None = None
    given: Floats | None = None
    is_fixed: bool = False

    def split(self, phi: Floats) -> tuple[Floats, list[Floats]]:
        """The correlation's parameters, and each variance function's."""
        ends = list(accumulate(int(function.is_free.sum()) for function in self.variances))
        *of_variances, of_correlation = np.split(phi, ends)
        return (
            self.given if self.is_fixed and self.given is not None else of_correlation,
            of_variances,
        )

    def log_deviations(self, phi: Floats) -> Floats | None:
        pairs = zip(self.variances, self.split(phi)[1], strict=True)
        parts = [function.log_deviations(working) for function, working in pairs]
        if self.weights is not None:
            parts.append(-np.log(self.weights) / 2)
        return np.sum(parts, axis=0) if parts else None

    def log_level(self, phi: Floats) -> float:
        """The mean log deviation. It is moved into sigma, so that theta stays near one."""
        logs = self.log_deviations(phi)
        return 0.0 if logs is None else float(logs.mean())


class LinearModel:
    """Its parameters are theta, phi and, where a method says so, the log of sigma."""

    def __init__(
        self, structure: Structure, x: Floats, y: Floats, residuals: Residuals, is_reml: bool
    ) -> None:
        self.structure, self.residuals, self.is_reml = structure, residuals, is_reml
        self.columns, self.units = Units.standardise(x, y)

    def problem(self, phi: Floats) -> LinearProblem:
        return self._problem(phi) if len(phi) else self._plain

    @cached_property
    def _plain(self) -> LinearProblem:
        return self._problem(np.zeros(0))

    def _problem(self, phi: Floats) -> LinearProblem:
        effects, correlation = self.structure.effects, self.residuals.correlation
        logs = self.residuals.log_deviations(phi)
        weights = None if logs is None else np.exp(2 * (logs.mean() - logs))
        if correlation is None:
            products = products_of(effects, self.columns, weights)
        else:
            parts = [*(grouping.columns for grouping in effects.groupings), self.columns]
            stacked = np.concatenate(parts) * (1 if weights is None else np.sqrt(weights))
            stacked, log_determinant = correlation.whiten(self.residuals.split(phi)[0], stacked)
            *of_effects, columns = np.split(stacked, list(accumulate(map(len, parts[:-1]))))
            products = products_of(effects.with_columns(of_effects), columns, None, log_determinant)
        if not np.isfinite(products.cc).all():
            raise FloatingPointError
        return LinearProblem(self.structure, products, self.units, self.is_reml)

    def at(self, parameters: Floats) -> LinearState:
        count = self.structure.count
        return self.problem(parameters[count:]).at(parameters[:count])

    def _profiled(self, parameters: Floats) -> float:
        state = self.at(parameters)
        return state.deviance(state.variance)

    def objective(self, parameters: Floats) -> Point:
        theta, phi = np.split(parameters, [self.structure.count])
        point = self.problem(phi).objective(theta)
        if not len(phi):
            return point
        moves = _STEP * np.eye(len(parameters))[len(theta) :]
        above = np.array([self._profiled(parameters + move) for move in moves])
        below = np.array([self._profiled(parameters - move) for move in moves])
        curvature = np.diag(np.append(0 * theta, (above - 2 * point.value + below) / _STEP**2))
        curvature[: len(theta), : len(theta)] = point.curvature
        return Point(
            point.value, np.append(point.gradient, (above - below) / (2 * _STEP)), curvature
        )

    def fit(self, start: Floats | None = None) -> Minimum:
        starts = self._starts() if start is None else [start]
        found = (best_theta(self.objective, self.structure, each) for each in starts)
        return min(found, key=lambda minimum: minimum.value)

    def _starts(self) -> list[Floats]:
        """Correlation can mimic a random effect, so each guess at it gets its own theta."""
        residuals, theta = self.residuals, self.structure.start
        phi = np.concatenate([np.zeros(0), *(function.start for function in residuals.variances)])
        if residuals.correlation is None or residuals.is_fixed:
            return [np.append(theta, phi)]
        guesses = residuals.correlation.starts if residuals.given is None else [residuals.given]
        tried = []
        for guess in guesses:
            with suppress(np.linalg.LinAlgError, FloatingPointError):
                rough = minimise(self.problem(np.append(phi, guess)).objective, theta, _ROUGH)
                # A variance of zero would stay there.
                own = np.where((theta != 0) & (np.abs(rough.at) < 0.1), 0.1, rough.at)
                tried.append((rough.value, np.concatenate([own, phi, guess])))
        if not tried:
            raise FloatingPointError
        return [start for _, start in sorted(tried, key=lambda pair: pair[0])[:_MOST_STARTS]]

    def gradient_with_sigma(self, everything: Floats) -> Floats:
        count, variance = self.structure.count, math.exp(2 * everything[-1])
        theta, phi = everything[:count], everything[count:-1]
        state = self.at(everything[:-1])
        in_phi = differences(
            lambda near: np.array(self.problem(near).at(theta).deviance(variance)), phi, 1e-3
        )
        in_theta = self.structure.gradient(state.slopes(variance))
        return np.concatenate([in_theta, in_phi, [state.log_sigma_slope(variance)]])

    def with_sigma(self, parameters: Floats) -> Floats:
        return np.append(parameters, math.log(self.at(parameters).variance) / 2)

    def curvature_with_sigma(self, parameters: Floats) -> Floats:
        """The deviance's Hessian at its minimum."""
        curvature = differences(self.gradient_with_sigma, self.with_sigma(parameters), 5e-4)
        return (curvature + curvature.T) / 2

    def coefficient_covariance(self, everything: Floats) -> Floats:
        unscaled = self.at(everything[:-1]).unscaled_covariance
        return self.units.covariance(unscaled * math.exp(2 * everything[-1]))

    def deviance_in_everything(self, everything: Floats) -> tuple[float, Floats]:
        """With its gradient, in theta, the log of sigma and the coefficients. There is no phi."""
        count = self.structure.count
        state, variance = self.at(everything[:count]), math.exp(2 * everything[count])
        beta = everything[count + 1 :]
        in_beta = 2 * state.reduced[:-1, :-1] @ (beta - state.beta) / variance
        state.move_to(beta)
        in_theta = self.structure.gradient(state.slopes(variance))
        gradient = np.concatenate([in_theta, [state.log_sigma_slope(variance)], in_beta])
        return state.deviance(variance), gradient
