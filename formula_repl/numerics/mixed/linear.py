"""The likelihood of a linear mixed model, and its gradient, from cross-products alone.

With V = I + ZΛΛ'Z' and r² the penalised sum of squares, minus twice the log-likelihood is

    log |V| + r² / σ² + n log(2π σ²)

and REML adds log |X'V⁻¹X| and counts n - p rows. The rows are read once, so that a step of the
optimiser does not depend on their number. The Hessian is guessed by the average information
(Gilmour, Thompson and Cullis, 1995).
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.mixed.covariance import Structure, standardised
from formula_repl.numerics.mixed.effects import (
    Blocks,
    Effects,
    Factors,
    log_determinant_slopes,
    sandwiched,
)
from formula_repl.numerics.mixed.optimiser import Point


class Products(NamedTuple):
    """All that the likelihood needs of the rows. C is X with y as a last column."""

    zz: Blocks
    cz: Floats
    cc: Floats
    rows: int
    # Of the residuals' covariance, from weights or correlation, which the products have removed.
    log_determinant: float


def products_of(
    effects: Effects, columns: Floats, weights: Floats | None, log_determinant: float = 0.0
) -> Products:
    weighted = columns if weights is None else columns * weights
    if weights is not None:
        log_determinant -= float(np.log(weights).sum())
    zz, cz = effects.cross_products(weights), effects.gather(weighted)
    return Products(zz, cz, weighted @ columns.T, columns.shape[1], log_determinant)


class Units(NamedTuple):
    """From the standardised X and y that are fitted back to the data's own."""

    triangle: Floats

    @classmethod
    def standardise(cls, x: Floats, y: Floats) -> tuple[Floats, "Units"]:
        """`x` is (columns, rows). y becomes its least-squares residual, scaled."""
        columns, triangle = standardised(np.vstack([x, y]))
        return columns, cls(triangle)

    @property
    def of_response(self) -> float:
        return float(self.triangle[-1, -1])

    @property
    def of_coefficients(self) -> Floats:
        return np.asarray(np.linalg.inv(self.triangle[:-1, :-1]) * self.of_response)

    def coefficients(self, beta: Floats) -> Floats:
        return self.of_coefficients @ (beta + self.triangle[:-1, -1] / self.of_response)

    def covariance(self, covariance: Floats) -> Floats:
        return self.of_coefficients @ covariance @ self.of_coefficients.T


class LinearProblem(NamedTuple):
    structure: Structure
    products: Products
    units: Units
    is_reml: bool

    @property
    def degrees_of_freedom(self) -> int:
        fixed = len(self.products.cc) - 1
        return self.products.rows - fixed if self.is_reml else self.products.rows

    def at(self, theta: Floats) -> "LinearState":
        return LinearState(self, self.structure.factors(theta))

    def objective(self, theta: Floats) -> Point:
        """The deviance at the best coefficients and residual variance."""
        state = self.at(theta)
        slopes = state.slopes(state.variance)
        curvature = state.information() + self.structure.bending(state.factors, slopes)
        return Point(state.deviance(state.variance), self.structure.gradient(slopes), curvature)

    @property
    def constant(self) -> float:
        """What the deviance of the data's own X and y adds to that of the standardised ones."""
        logs = 2 * np.log(self.units.triangle.diagonal())
        of_x = logs[:-1].sum() if self.is_reml else 0.0
        return float(self.degrees_of_freedom * logs[-1] + of_x)


class LinearState:
    """The model at given factors, in standardised units."""

    def __init__(self, problem: LinearProblem, factors: Factors) -> None:
        self.problem, self.factors = problem, factors
        self._effects, products = problem.structure.effects, problem.products
        self.factorisation = problem.structure.plan.factorise(sandwiched(factors, products.zz))
        scaled = self._effects.scale_back(factors, products.cz)
        # Each column's own spherical effects, and C'V⁻¹C.
        self.solved = self.factorisation.solve(scaled)
        self.reduced = products.cc - scaled @ self.solved.T
        self.lower = np.linalg.cholesky(self.reduced)
        self.unscaled_covariance = np.linalg.inv(self.reduced[:-1, :-1])
        self.beta = self.unscaled_covariance @ self.reduced[:-1, -1]
        self.squares = float(self.lower[-1, -1] ** 2)

    def move_to(self, beta: Floats) -> None:
        """Use other coefficients than the best."""
        shift = (beta - self.beta) @ self.lower[:-1, :-1]
        self.beta, self.squares = beta, self.squares + float(shift @ shift)

    @property
    def variance(self) -> float:
        return self.squares / self.problem.degrees_of_freedom

    @property
    def spherical(self) -> Floats:
        return np.asarray(self.solved[-1] - self.beta @ self.solved[:-1])

    @cached_property
    def unexplained(self) -> Floats:
        """C'V⁻¹Z."""
        products, effects = self.problem.products, self._effects
        return products.cz - effects.times(products.zz, effects.scale(self.factors, self.solved))

    @property
    def _residual_sums(self) -> Floats:
        return np.asarray(self.unexplained[-1] - self.beta @ self.unexplained[:-1])

    def deviance(self, variance: float) -> float:
        problem = self.problem
        total = self.factorisation.log_determinant + problem.products.log_determinant
        if problem.is_reml:
            total += 2 * float(np.log(self.lower.diagonal()[:-1]).sum())
        spread = problem.degrees_of_freedom * math.log(math.tau * variance)
        return total + self.squares / variance + spread

    def slopes(self, variance: float) -> list[Floats]:
        """The deviance's derivative in each factor."""
        left, right = self._residual_sums[None] / variance, self.spherical[None]
        if self.problem.is_reml:
            left = np.concatenate([left, self.unscaled_covariance @ self.unexplained[:-1]])
            right = np.concatenate([right, self.solved[:-1]])
        zz, inverse = self.problem.products.zz, self.factorisation.inverse
        rises = log_determinant_slopes(self.factors, zz, inverse)
        falls = self._effects.outer_sums(left, right)
        return [rise - 2 * fall for rise, fall in zip(rises, falls, strict=True)]

    def log_sigma_slope(self, variance: float) -> float:
        return 2 * (self.problem.degrees_of_freedom - self.squares / variance)

    def precision_times(self, stacked: Floats) -> Floats:
        """Z'V⁻¹Z times each row."""
        effects, zz = self._effects, self.problem.products.zz
        product = effects.times(zz, stacked)
        solved = self.factorisation.solve(effects.scale_back(self.factors, product))
        return product - effects.times(zz, effects.scale(self.factors, solved))

    def information(self) -> Floats:
        """The average information in theta, with the residual variance profiled out."""
        sums = self._residual_sums
        changes = self.problem.structure.variance_changes(self.factors, sums)
        product = self._effects.times(self.problem.products.zz, changes)
        scaled = self._effects.scale_back(self.factors, product)
        fixed, along = changes @ self.unexplained[:-1].T, changes @ sums
        forms = changes @ product.T - scaled @ self.factorisation.solve(scaled).T
        forms -= fixed @ self.unscaled_covariance @ fixed.T + np.outer(along, along) / self.squares
        return forms / self.variance
