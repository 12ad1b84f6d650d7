"""Tukey's honest significant differences between the level means of a term."""

from itertools import product
from typing import NamedTuple

import numpy as np

from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.numerics.distributions import studentized_range
from formula_repl.values.core import Floats, Ints
from formula_repl.values.factor import Factor
from formula_repl.values.limits import require_memory


class CellMeans(NamedTuple):
    """A term's combinations of levels, the first factor's varying fastest."""

    labels: list[str]
    means: Floats
    counts: Floats


class Differences(NamedTuple):
    """A row for each pair: the difference, its two limits and the adjusted p-value."""

    labels: list[str]
    table: Floats


def factor_terms(fit: LinearFit) -> list[int]:
    """The places of the terms that are made of factors alone and could be estimated."""
    estimated = set(fit.estimated_terms.tolist())
    return [
        place
        for place, term in enumerate(fit.terms.terms)
        if place in estimated and all(variable in fit.recipe.categoricals for variable in term)
    ]


def cell_means(fit: LinearFit, place: int) -> CellMeans:
    """The grand mean plus the effects of the term and its margins, each after the earlier terms."""
    term = set(fit.terms.terms[place])
    margins = [i for i, other in enumerate(fit.terms.terms, 1) if set(other) <= term]
    return _averages(fit, place, _projection(fit, [0, *margins]))


def cell_effects(fit: LinearFit, place: int) -> CellMeans:
    """What the term adds to those before it."""
    return _averages(fit, place, _projection(fit, [place + 1]))


def _averages(fit: LinearFit, place: int, by_row: Floats) -> CellMeans:
    levels = [fit.recipe.categoricals[variable].levels for variable in fit.terms.terms[place]]
    labels = [":".join(reversed(parts)) for parts in product(*reversed(levels))]
    cells = _cells(fit, place)
    counts = np.bincount(cells, minlength=len(labels)).astype(float)
    return CellMeans(labels, np.bincount(cells, by_row, len(labels)) / counts, counts)


def honest_differences(
    fit: LinearFit, cells: CellMeans, level: float, ordered: bool
) -> Differences:
    count, df = len(cells.labels), fit.df_residual
    require_memory(count**2, "a table of every pair of levels")
    order = np.argsort(cells.means, kind="stable") if ordered else np.arange(count)
    first, second = (order[side] for side in np.triu_indices(count, 1))
    differences = cells.means[second] - cells.means[first]
    errors = fit.sigma * np.sqrt((1 / cells.counts[first] + 1 / cells.counts[second]) / 2)
    reach = studentized_range.quantile(level, count, df) * errors
    ranges = (np.abs(differences) / errors).tolist()
    p_values = [1 - studentized_range.probability(q, count, df) for q in ranges]
    labels = [f"{cells.labels[j]}-{cells.labels[i]}" for i, j in zip(first, second, strict=True)]
    columns = differences, differences - reach, differences + reach, p_values
    return Differences(labels, np.column_stack(columns))


def _cells(fit: LinearFit, place: int) -> Ints:
    cells = np.zeros(fit.frame.nrow, dtype=np.int64)
    for variable in reversed(fit.terms.terms[place]):
        levels = fit.recipe.categoricals[variable].levels
        codes = Factor.from_value(fit.frame.variables[variable]).with_levels(levels).codes
        cells = cells * len(levels) + codes
    return cells


def _projection(fit: LinearFit, owners: list[int]) -> Floats:
    """What some terms add to the fitted values, numbered as in the recipe's `assign`."""
    solution = fit.solution
    effects = solution.effects * np.isin(fit.recipe.assign, owners)[solution.kept]
    return np.concatenate([solution.orthonormal(x) @ effects for _, x in fit.design.blocks()])
