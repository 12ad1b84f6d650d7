"""The likelihood of a generalised mixed model by Laplace's approximation, and its gradient.

For given coefficients and factors, Newton's method finds the mode u of the penalised deviance.
Minus twice the log-likelihood is then about

    deviance + |u|² + log |Λ'Z'WZΛ + I|

The last part moves with the mode. One more solve gives its effect on every parameter at once,
so the exact gradient costs about as much as one step towards the mode.
"""

from typing import NamedTuple

import numpy as np

from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.mixed.covariance import Structure
from formula_repl.numerics.mixed.effects import Blocks, Factors, log_determinant_slopes, sandwiched
from formula_repl.numerics.mixed.factorisation import Factorisation
from formula_repl.numerics.mixed.optimiser import Point
from formula_repl.numerics.mixed.response import Response, Rows

_MOST_STEPS, _MOST_JOINT_STEPS = 100, 30
_SETTLED, _NEARLY_SETTLED = 1e-9, 1e-5
# A step this short is inside the region where Newton's method cannot overshoot.
_SAFE = 0.03


class Mode(NamedTuple):
    factors: Factors
    beta: Floats
    spherical: Floats
    rows: Rows
    products: Blocks
    factorisation: Factorisation


class Slopes(NamedTuple):
    """A deviance, with its derivatives in the factors and in the coefficients."""

    value: float
    factors: list[Floats]
    beta: Floats


class Laplace:
    """`x` is (columns, rows), standardised. Each search for a mode starts from the last."""

    def __init__(self, structure: Structure, x: Floats, offset: Floats, response: Response) -> None:
        self.structure, self.x, self.offset, self.response = structure, x, offset, response
        self.effects = structure.effects
        self.spherical = np.zeros(self.effects.size)
        self._curvature: tuple[Floats, Floats] | None = None

    def first_coefficients(self) -> Floats:
        """Those nearest to the data's own linear predictor, or else to its mean."""
        family, observed = self.response.family, self.response.observed
        means = family.first_means(observed)
        for guess in means, np.full_like(means, np.average(means, weights=observed.weights)):
            try:
                rows = self.response.at(family.link.apply(guess))
                weighted = self.x * rows.weights
                beta = np.linalg.solve(weighted @ self.x.T, weighted @ (rows.eta - self.offset))
                self.response.means(beta @ self.x + self.offset)
            except (FloatingPointError, np.linalg.LinAlgError):
                continue
            return np.asarray(beta)
        raise FloatingPointError

    def mode(self, factors: Factors, beta: Floats) -> Mode:
        """The best effects at these coefficients."""
        rows, u = self._resumed(factors, beta)
        effects, penalised = self.effects, None
        for count in range(_MOST_STEPS + 1):
            weights, products, factorisation = self._newton_system(factors, rows)
            step = factorisation.solve(effects.scale_back(factors, effects.gather(rows.scores)) - u)
            if np.abs(step).max() < (_SETTLED if count < _MOST_STEPS else _NEARLY_SETTLED):
                break
            change = effects.spread(effects.scale(factors, step))
            share, rows, penalised = self._advance(rows, change, u, step, penalised)
            u = u + share * step
        else:
            raise FloatingPointError
        self.spherical = u
        if weights is not rows.weights:
            products = effects.cross_products(rows.weights)
            factorisation = self.structure.plan.factorise(sandwiched(factors, products))
        return Mode(factors, beta, u, rows, products, factorisation)

    def best_coefficients(self, factors: Factors, beta: Floats, tolerance: float) -> Floats:
        """Those that minimise the penalised deviance along with the effects, from a guess."""
        rows, u = self._resumed(factors, beta)
        effects, penalised = self.effects, None
        for _ in range(_MOST_JOINT_STEPS):
            weights, _, factorisation = self._newton_system(factors, rows)
            solved, reduced = self.fixed_system(factors, weights, factorisation)
            pull = effects.scale_back(factors, effects.gather(rows.scores)) - u
            beta_pull = self.x @ rows.scores
            beta_step = np.linalg.lstsq(reduced, beta_pull - solved @ pull)[0]
            step = factorisation.solve(pull) - beta_step @ solved
            change = effects.spread(effects.scale(factors, step)) + beta_step @ self.x
            share, rows, penalised = self._advance(rows, change, u, step, penalised)
            u, beta = u + share * step, beta + share * beta_step
            if abs(step @ pull + beta_step @ beta_pull) < tolerance:
                break
        self.spherical = u
        return beta

    def _resumed(self, factors: Factors, beta: Floats) -> tuple[Rows, Floats]:
        """From the last effects, unless they give impossible means here."""
        fixed, u = beta @ self.x + self.offset, self.spherical
        try:
            return self.response.at(fixed + self.effects.spread(self.effects.scale(factors, u))), u
        except FloatingPointError:
            return self.response.at(fixed), np.zeros_like(u)

    def _newton_system(self, factors: Factors, rows: Rows) -> tuple[Floats, Blocks, Factorisation]:
        """With the observed weights if they make a minimum, or else with the expected ones."""
        plan = self.structure.plan
        if not self.response.is_canonical:
            try:
                weights = self.response.curvatures(rows)[0]
                products = self.effects.cross_products(weights)
                return weights, products, plan.factorise(sandwiched(factors, products))
            except (np.linalg.LinAlgError, FloatingPointError):
                pass
        products = self.effects.cross_products(rows.weights)
        return rows.weights, products, plan.factorise(sandwiched(factors, products))

    def _advance(
        self, rows: Rows, change: Floats, u: Floats, step: Floats, penalised: float | None
    ) -> tuple[float, Rows, float | None]:
        """Halve a step until the penalised deviance falls. A short one needs no check."""
        response = self.response
        if response.is_canonical and np.abs(change).max() < _SAFE:
            return 1.0, response.at(rows.eta + change), None
        if penalised is None:
            penalised = response.deviance(rows.means) + float(u @ u)
        for share in 0.5 ** np.arange(40):
            try:
                reached, moved = response.at(rows.eta + share * change), u + share * step
            except FloatingPointError:
                continue
            value = response.deviance(reached.means) + float(moved @ moved)
            if value <= penalised * (1 + 1e-11):
                return share, reached, value
        raise FloatingPointError

    def fixed_system(
        self, factors: Factors, weights: Floats, factorisation: Factorisation
    ) -> tuple[Floats, Floats]:
        """X's columns solved for as effects, and X'V⁻¹X."""
        weighted = self.x * weights
        scaled = self.effects.scale_back(factors, self.effects.gather(weighted))
        solved = factorisation.solve(scaled)
        return solved, weighted @ self.x.T - scaled @ solved.T

    def fixed_information(self, mode: Mode) -> Floats:
        """X'V⁻¹X at the working weights."""
        return self.fixed_system(mode.factors, mode.rows.weights, mode.factorisation)[1]

    def value(self, mode: Mode) -> float:
        """Less `constant`."""
        misfit = self.response.deviance(mode.rows.means)
        if self.response.family.dispersion is None:
            misfit = self.response.misfit(mode.rows.means, misfit)
        return misfit + float(mode.spherical @ mode.spherical) + mode.factorisation.log_determinant

    def constant(self, mode: Mode) -> float:
        """The part of minus twice the log-likelihood that no parameter changes."""
        if self.response.family.dispersion is None:
            return 0.0
        deviance = self.response.deviance(mode.rows.means)
        return self.response.misfit(mode.rows.means, deviance) - deviance

    def slopes(self, mode: Mode) -> Slopes:
        factors, rows, inverse = mode.factors, mode.rows, mode.factorisation.inverse
        leverages = self.effects.row_forms(sandwiched([f.T for f in factors], inverse))
        observed, weight_slopes = self.response.curvatures(rows)
        in_eta = leverages * weight_slopes
        if self.response.family.dispersion is None:
            deviance = self.response.deviance(rows.means)
            in_eta -= 2 * (self.response.misfit_slope(rows.means, deviance) - 1) * rows.scores
        in_eta, through_mode = self.through_mode(mode, observed, in_eta, 0.0)
        in_eta -= 2 * rows.scores
        direct = self.effects.outer_sums(self.effects.gather(in_eta), mode.spherical)
        rises = log_determinant_slopes(factors, mode.products, inverse)
        in_factors = [a + b + c for a, b, c in zip(direct, rises, through_mode, strict=True)]
        return Slopes(self.value(mode), in_factors, self.x @ in_eta)

    def through_mode(
        self, mode: Mode, observed: Floats, in_eta: Floats, in_u: Floats | float
    ) -> tuple[Floats, list[Floats]]:
        """A function's slopes in eta and in the factors, once the mode follows the parameters."""
        effects, factors, newton = self.effects, mode.factors, mode.factorisation
        if not self.response.is_canonical:
            newton = self.structure.plan.factorise(
                sandwiched(factors, effects.cross_products(observed))
            )
        adjoint = newton.solve(effects.scale_back(factors, effects.gather(in_eta)) + in_u)
        in_eta = in_eta - observed * effects.spread(effects.scale(factors, adjoint))
        return in_eta, effects.outer_sums(effects.gather(mode.rows.scores), adjoint)

    def objective(self, parameters: Floats) -> Point:
        """Of theta followed by the coefficients."""
        structure = self.structure
        mode = self.mode(
            structure.factors(parameters[: structure.count]), parameters[structure.count :]
        )
        slopes = self.slopes(mode)
        gradient = np.append(structure.gradient(slopes.factors), slopes.beta)
        if self._curvature is None or np.abs(parameters - self._curvature[0]).max() > 1e-3:
            self._curvature = parameters, self.information(mode)
        curvature = self._curvature[1].copy()
        curvature[: structure.count, : structure.count] += structure.bending(
            mode.factors, slopes.factors
        )
        return Point(slopes.value, gradient, curvature)

    def information(self, mode: Mode) -> Floats:
        """The average information of the linear model that approximates the fit at its mode."""
        effects, count = self.effects, self.structure.count
        changes = self.structure.variance_changes(mode.factors, effects.gather(mode.rows.scores))
        product = effects.times(mode.products, changes)
        scaled = effects.scale_back(mode.factors, product)
        information = np.zeros((count + len(self.x),) * 2)
        information[:count, :count] = (
            changes @ product.T - scaled @ mode.factorisation.solve(scaled).T
        )
        information[count:, count:] = 2 * self.fixed_information(mode)
        if self.response.family.dispersion is None:
            deviance = self.response.deviance(mode.rows.means)
            information[count:, count:] *= self.response.misfit_slope(mode.rows.means, deviance)
        return information
