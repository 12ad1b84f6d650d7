"""The uncertainty of a mixed model's predictions, its leverages, and draws from it."""

from collections.abc import Collection

import numpy as np

from formula_repl.formula.new_rows import NewRows
from formula_repl.models.families.mixed.fit import MixedFit
from formula_repl.models.families.mixed.lme4.fit import Lme4Fit
from formula_repl.values.core import Floats

_BLOCK_CELLS = 2**20


def prediction_variances(fit: Lme4Fit, rows: NewRows, places: Collection[int]) -> Floats:
    """Of the linear predictor with these random terms, if the variances were known."""
    x, covariance = fit.basis(rows).x, fit.conditional_covariance
    if not places:
        return np.asarray(((x @ covariance) * x).sum(axis=1))
    structure, system = fit.structure, fit.penalised_system()
    effects, terms = structure.effects, []
    for place in places:
        part, placed = fit.matrices.random[place], structure.placed[place]
        columns = rows.design(part.recipe).block(slice(None)) @ np.linalg.inv(placed.triangle)
        codes = part.codes_in(rows, allow_new=True)
        terms.append((placed, np.where(codes[:, None] < 0, 0, columns), codes))
    variances, step = np.empty(rows.nrow), max(1, _BLOCK_CELLS // effects.size)
    for start in range(0, rows.nrow, step):
        block = np.arange(start, min(start + step, rows.nrow))
        z = np.zeros((len(block), effects.size))
        for placed, columns, codes in terms:
            own = list(effects.split(z))[placed.grouping]
            own[block - start, placed.span, codes[block]] = columns[block]
        z = effects.scale_back(system.factors, z)
        apart = x[block] - z @ system.solved.T
        variances[block] = system.variance * (z * system.factorisation.solve(z)).sum(axis=1)
        variances[block] += ((apart @ covariance) * apart).sum(axis=1)
    return variances


def leverages(fit: Lme4Fit) -> Floats:
    covariance = fit.conditional_covariance
    system, effects = fit.penalised_system(), fit.structure.effects
    rows = fit.counted_rows if len(effects.groupings[0].codes) < fit.frame.nrow else slice(None)
    apart = fit.matrices.x[:, rows].copy()
    for column, solved in zip(apart, effects.scale(system.factors, system.solved), strict=True):
        column -= effects.spread(solved)
    variances = np.zeros(fit.frame.nrow)
    variances[rows] = effects.row_forms(system.effect_covariances) + (
        (covariance @ apart) * apart
    ).sum(axis=0)
    return variances * fit.working_weights / fit.sigma**2


def cooks_distances(fit: Lme4Fit) -> Floats:
    hat = leverages(fit)
    return (fit.scaled_residuals / (1 - hat)) ** 2 * hat / len(fit.optimum.beta)


def drawn_effects(fit: MixedFit, rows: NewRows, places: Collection[int], normals: Floats) -> Floats:
    """What new effects for these terms add to each row. `normals` has a row for each draw, which
    is read term by term and level by level."""
    total, start = np.zeros((len(normals), rows.nrow)), 0
    scale = fit.sigma if fit.has_residual_variance else 1.0
    for place in places:
        part = fit.matrices.random[place]
        codes, levels = part.groups_in(rows)
        size = len(levels) * len(part.names)
        own = normals[:, start : start + size].reshape(len(normals), len(levels), -1)
        effects = own @ (scale * fit.relative_factors[place]).T
        total += (effects[:, codes] * rows.design(part.recipe).block(slice(None))).sum(axis=2)
        start += size
    return total
