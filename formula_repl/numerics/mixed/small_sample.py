"""Degrees of freedom for tests of a linear mixed model's coefficients.

Satterthwaite's method follows Kuznetsova, Brockhoff and Christensen (2017), and the other
Kenward and Roger (1997). Both need how the coefficients' covariance moves with the variance
parameters, and how uncertain those are.
"""

from typing import NamedTuple

import numpy as np

from formula_repl.numerics.arrays import Floats, Ints
from formula_repl.numerics.mixed.covariance import Structure
from formula_repl.numerics.mixed.effects import Effects
from formula_repl.numerics.mixed.linear import LinearState
from formula_repl.numerics.mixed.optimiser import differences
from formula_repl.numerics.mixed.residuals import LinearModel

_BLOCK_CELLS = 2**21


class Sensitivity(NamedTuple):
    """`slopes` are those of `covariance`, in parameters whose own covariance is `of_parameters`."""

    covariance: Floats
    slopes: Floats
    of_parameters: Floats
    # Kenward and Roger's, widened for the bias of `covariance`.
    adjusted: Floats

    def degrees_of_freedom(self, contrasts: Floats) -> Floats:
        """For each row by itself."""
        variances = ((contrasts @ self.covariance) * contrasts).sum(axis=1)
        slopes = ((contrasts @ self.slopes) * contrasts).sum(axis=2)
        with np.errstate(invalid="ignore"):
            return np.asarray(
                2 * variances**2 / ((self.of_parameters @ slopes) * slopes).sum(axis=0)
            )


def parameter_covariance(curvature: Floats) -> Floats:
    """From a deviance's Hessian, leaving out directions in which it is flat."""
    scales = 1 / np.sqrt(np.maximum(np.abs(curvature.diagonal()), 1e-10 * curvature.max()))
    values, vectors = np.linalg.eigh(curvature * scales * scales[:, None])
    kept = vectors[:, values > 1e-6] * scales[:, None]
    return np.asarray(2 * kept / values[values > 1e-6] @ kept.T)


def satterthwaite(model: LinearModel, parameters: Floats) -> Sensitivity:
    everything = model.with_sigma(parameters)
    covariance = model.coefficient_covariance(everything)
    slopes = differences(model.coefficient_covariance, everything)
    of_parameters = parameter_covariance(model.curvature_with_sigma(parameters))
    return Sensitivity(covariance, slopes, of_parameters, covariance)


def satterthwaite_denominator(sensitivity: Sensitivity, contrasts: Floats) -> float:
    """Match the mean of F to that of a sum of independent squared t statistics."""
    directions = np.linalg.eigh(contrasts @ sensitivity.covariance @ contrasts.T)[1]
    each = sensitivity.degrees_of_freedom(directions.T @ contrasts)
    if np.ptp(each) < 1e-6 * each.max():
        return float(each.mean())
    if each.min() <= 2:
        return 2.0
    mean = float((each / (each - 2)).sum())
    return 2 * mean / (mean - len(each))


def kenward_roger(model: LinearModel, theta: Floats) -> Sensitivity:
    """V is linear in its parameters. V itself is one direction, so no row has to be read."""
    state, structure = model.at(theta), model.structure
    covariance, fixed = state.unscaled_covariance, state.unexplained[:-1]
    changed = _directions(structure, fixed)
    p = changed @ fixed.T
    q = np.einsum("iaq,jbq->ijab", changed, _precision_times(state, changed), optimize=True)
    through = np.einsum("iab,jbc->ijac", p @ covariance, p, optimize=True)
    singles, doubles = _traces(state)
    information = np.empty((structure.count + 1,) * 2)
    information[1:, 1:] = doubles + ((through - 2 * q) * covariance).sum(axis=(2, 3))
    information[0, 1:] = information[1:, 0] = singles - (p * covariance).sum(axis=(1, 2))
    information[0, 0] = state.problem.products.rows - len(covariance)
    of_parameters = parameter_covariance(information)
    bias = covariance @ np.tensordot(of_parameters[1:, 1:], q - through, 2) @ covariance
    slopes = np.concatenate([covariance[None], covariance @ p @ covariance])
    in_units = model.units.covariance
    return Sensitivity(
        in_units(covariance * state.variance),
        in_units(slopes * state.variance),
        of_parameters,
        in_units((covariance + 2 * bias) * state.variance),
    )


def kenward_roger_denominator(sensitivity: Sensitivity, contrasts: Floats) -> tuple[float, float]:
    """The degrees of freedom, and the factor that scales the F statistic."""
    rank = len(contrasts)
    variance = contrasts @ sensitivity.covariance @ contrasts.T
    relative = np.linalg.solve(variance, contrasts @ sensitivity.slopes @ contrasts.T)
    traces = np.trace(relative, axis1=1, axis2=2)
    a1 = float(traces @ sensitivity.of_parameters @ traces)
    a2 = float(np.einsum("ij,iab,jba->", sensitivity.of_parameters, relative, relative))
    if abs(a1 - rank * a2) < 1e-9 * a1:
        # The test is exact, and the general formula can divide zero by zero.
        return 2 * rank / a2, 1.0
    b = (a1 + 6 * a2) / (2 * rank)
    g = ((rank + 1) * a1 - (rank + 4) * a2) / ((rank + 2) * a2)
    c1, c2, c3 = (top / (3 * rank + 2 * (1 - g)) for top in (g, rank - g, rank + 2 - g))
    mean = 1 / (1 - a2 / rank)
    spread = 2 / rank * (1 + c1 * b) / ((1 - c2 * b) ** 2 * (1 - c3 * b))
    df = 4 + (rank + 2) / (rank * spread / (2 * mean**2) - 1)
    return df, df / (mean * (df - 2))


def _directions(structure: Structure, stacked: Floats) -> Floats:
    """Each direction in which the effects' covariance can move, times each row."""
    parts = zip(structure.bases, structure.effects.split(stacked), strict=True)
    changed = [(basis + basis.swapaxes(1, 2))[:, None] @ part for basis, part in parts]
    return structure.effects.stack(changed, (structure.count, len(stacked)))


def _precision_times(state: LinearState, stacked: Floats) -> Floats:
    return state.precision_times(stacked.reshape(-1, stacked.shape[-1])).reshape(stacked.shape)


def _traces(state: LinearState) -> tuple[Floats, Floats]:
    """Of K E_i and of K E_i K E_j, where K = Z'V⁻¹Z and each E is a direction.

    K joins only effects that are connected, so one probe reads a column of every component.
    """
    structure = state.problem.structure
    ranks = _ranks_in_components(structure.effects)
    singles, doubles = np.zeros(structure.count), np.zeros((structure.count,) * 2)
    step, count = max(1, _BLOCK_CELLS // (len(ranks) * structure.count * 8)), int(ranks.max()) + 1
    for start in range(0, count, step):
        probes = (ranks == np.arange(start, min(start + step, count))[:, None]).astype(float)
        left = _directions(structure, state.precision_times(probes))
        right = _precision_times(state, _directions(structure, probes))
        singles += np.tensordot(left, probes, 2)
        doubles += np.tensordot(left, right, ([1, 2], [1, 2]))
    return singles, doubles


def _ranks_in_components(effects: Effects) -> Ints:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    places = [effects.places(pair) for pair in effects.cells]
    rows, columns = (np.concatenate(part, axis=None) for part in zip(*places, strict=True))
    graph = coo_array((np.ones(len(rows)), (rows, columns)), (effects.size,) * 2)
    components = connected_components(graph, directed=False)[1]
    order = np.argsort(components, kind="stable")
    ranks = np.empty(effects.size, dtype=np.int64)
    ranks[order] = np.arange(effects.size) - np.searchsorted(components[order], components[order])
    return ranks
