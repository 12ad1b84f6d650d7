"""Fitting a generalised mixed model: the stages of the search, and the coefficients' covariance."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.mixed.laplace import Laplace, Mode
from formula_repl.numerics.mixed.optimiser import Point, differences, hessian, minimise
from formula_repl.numerics.mixed.response import Response
from formula_repl.numerics.mixed.search import best_theta

_SHAPE_LIMITS = 1e-3, 1e7


class Optimum(NamedTuple):
    """In standardised units. `deviance` is minus twice the log-likelihood."""

    theta: Floats
    mode: Mode
    covariance: Floats
    deviance: float
    converged: bool


def fit_jointly(model: Laplace, start: Floats | None = None) -> Optimum:
    """Maximise the likelihood over the variances and the coefficients together."""
    structure, count = model.structure, model.structure.count
    best = best_theta(model.objective, structure, _start(model) if start is None else start)
    theta, beta = best.at[:count], best.at[count:]
    mode = model.mode(structure.factors(theta), beta)
    deviance = model.value(mode) + model.constant(mode)
    return Optimum(theta, mode, _covariance(model, best.at, mode), deviance, best.converged)


def fit_at_modes(model: Laplace) -> Optimum:
    """Take the coefficients from the penalised deviance, as the effects are: `nAGQ = 0`."""
    structure, beta = model.structure, model.first_coefficients()

    def mode_at(theta: Floats) -> Mode:
        nonlocal beta
        factors = structure.factors(theta)
        beta = model.best_coefficients(factors, beta, tolerance=1e-11)
        return model.mode(factors, beta)

    def objective(theta: Floats) -> Point:
        gradient = differences(lambda near: np.array(model.value(mode_at(near))), theta)
        joint = model.objective(np.append(theta, mode_at(theta).beta))
        return Point(joint.value, gradient, joint.curvature[: len(theta), : len(theta)])

    best = minimise(objective, structure.start, tolerance=1e-7)
    mode = mode_at(best.at)
    deviance = model.value(mode) + model.constant(mode)
    return Optimum(best.at, mode, _conditional_covariance(model, mode), deviance, best.converged)


def fit_with_shape(model: Laplace, response_at: Callable[[float], Response]) -> Optimum:
    """Also estimate one positive parameter of the family, and leave `model` with its best value.

    The covariance takes that value as known.
    """
    low, high = np.log(_SHAPE_LIMITS)

    def value(log_shape: float, parameters: Floats) -> float:
        model.response = response_at(math.exp(log_shape))
        mode = model.mode(model.structure.factors(parameters[:count]), parameters[count:])
        return model.value(mode) + Laplace.constant(model, mode)

    def objective(everything: Floats) -> Point:
        parameters, log_shape, step = everything[:-1], float(everything[-1]), 1e-3
        if not low < log_shape < high:
            raise FloatingPointError
        below, above, here = (value(log_shape + move, parameters) for move in (-step, step, 0))
        point = model.objective(parameters)
        curvature = np.pad(point.curvature, (0, 1))
        curvature[-1, -1] = (above - 2 * here + below) / step**2
        return Point(here, np.append(point.gradient, (above - below) / (2 * step)), curvature)

    count = model.structure.count
    model.response = response_at(1.0)
    best = minimise(objective, np.append(_start(model), 0.0), tolerance=1e-7)
    model.response = response_at(math.exp(min(best.at[-1], high)))
    return fit_jointly(model, best.at[:-1])


def _start(model: Laplace) -> Floats:
    theta, beta = model.structure.start, model.first_coefficients()
    if model.response.eta_has_units:
        # Effects of size one could be far wider than eta, and leave its range.
        weights = model.response.at(beta @ model.x + model.offset).weights
        theta = theta / (2 * math.sqrt(weights.mean()))
    return np.append(
        theta, model.best_coefficients(model.structure.factors(theta), beta, tolerance=0.1)
    )


def _covariance(model: Laplace, parameters: Floats, mode: Mode) -> Floats:
    """From the Hessian in all the parameters, so that it allows for the variances' uncertainty."""
    count = model.structure.count
    try:
        curvature = hessian(model.objective, parameters, model.objective(parameters).gradient)
        cross = curvature[count:, :count]
        of_theta = np.linalg.pinv(curvature[:count, :count], 1e-7, hermitian=True)
        reduced = curvature[count:, count:] - cross @ of_theta @ cross.T
        np.linalg.cholesky(reduced)
    except (np.linalg.LinAlgError, FloatingPointError):
        return _conditional_covariance(model, mode)
    return np.asarray(2 * np.linalg.inv(reduced))


def _conditional_covariance(model: Laplace, mode: Mode) -> Floats:
    return np.asarray(np.linalg.pinv(model.fixed_information(mode)) * dispersion(model, mode))


def dispersion(model: Laplace, mode: Mode) -> float:
    """The family's own, or else the mean of the penalised squared Pearson residuals."""
    family, (y, weights, _) = model.response.family, model.response.observed
    if family.dispersion is not None:
        return family.dispersion
    squares = weights @ ((y - mode.rows.means) ** 2 / family.variance(mode.rows.means))
    return float(squares + mode.spherical @ mode.spherical) / len(y)
