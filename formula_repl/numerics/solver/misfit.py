"""Passes that apply coefficients to the rows, mostly to see how far they are from fitting."""

import math
from typing import NamedTuple

import numpy as np

from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.solver.blocks import (
    Block,
    Layout,
    Problem,
    Rows,
    as_compact,
    cell_sums,
    product,
)
from formula_repl.numerics.solver.double_double import Wide
from formula_repl.numerics.solver.sketch import Sketch
from formula_repl.numerics.solver.triangle import column_norms

_AS_COLUMN = slice(None), None


class Residuals(NamedTuple):
    """Rows in memory keep their residuals. Parts keep only a sketch of the weighted ones."""

    sum_of_squares: float
    by_row: Floats
    sketch: Sketch | None = None

    @classmethod
    def of(cls, problem: Problem, by_row: Floats) -> "Residuals":
        total = 0.0
        for rows in problem.slices(1):
            part, weights = by_row[rows], problem.weights_at(rows)
            total += float(np.add.reduce(part * part if weights is None else part * weights * part))
        if not problem.is_part:
            return cls(total, by_row)
        weighted = by_row if problem.weights is None else by_row * np.sqrt(problem.weights)
        return cls(total, np.zeros(0), Sketch.of(weighted))

    @property
    def norm(self) -> float:
        return math.sqrt(self.sum_of_squares)

    def merge(self, other: "Residuals") -> "Residuals":
        sketch = self.sketch and other.sketch and self.sketch.merge(other.sketch)
        return Residuals(self.sum_of_squares + other.sum_of_squares, self.by_row, sketch)


class Misfit(NamedTuple):
    """`gradient` is X'Wr, which is zero at the solution."""

    gradient: Wide
    residuals: Residuals

    def merge(self, other: "Misfit") -> "Misfit":
        return Misfit(self.gradient.plus(other.gradient), self.residuals.merge(other.residuals))


class Norms(NamedTuple):
    values: Floats

    def merge(self, other: "Norms") -> "Norms":
        return Norms(np.hypot(self.values, other.values))


class _Combination:
    """A sum of multiples of the columns and y, each less its centre: one for each row given."""

    def __init__(self, layout: Layout, centre: Floats, multipliers: Floats) -> None:
        self._dense = multipliers[..., layout.dense_and(-1)]
        self._by_cell = [multipliers[..., s.places] @ s.coding.T for s in layout.strands]
        # Coded columns cannot be shifted, so the intercept makes up for their centres.
        for strand in layout.strands:
            self._dense[..., 0] -= multipliers[..., strand.places] @ centre[strand.places]

    def on(self, block: Block) -> Floats:
        total: Floats = self._dense @ block.dense
        for (codes, values), cells in zip(block.coded, self._by_cell, strict=True):
            total += cells.take(codes, -1) if values is None else cells.take(codes, -1) * values
        return total


def linear_combination(design: Rows, coefficients: Floats) -> Floats:
    """The design times some coefficients, with no factor spelt out. No row may be missing."""
    if (design := as_compact(design)).is_small:
        combined: Floats = design.whole.dot(coefficients)
        return combined
    result = np.zeros(design.shape[0])
    problem = Problem(design, result, None)
    layout, multipliers = problem.design.layout, np.append(coefficients, 0)
    combination = _Combination(layout, np.zeros_like(multipliers), multipliers)
    for block in problem.blocks(np.zeros(len(layout.dense_places) + 1)):
        result[block.rows] = combination.on(block)
    return result


def combination_norms(problem: Problem, centre: Floats, multipliers: Floats) -> Norms:
    """The weighted length of the combination that each row of `multipliers` makes."""
    layout, norms = problem.design.layout, np.zeros(len(multipliers))
    combinations, shift = (
        _Combination(layout, centre, multipliers),
        centre[layout.dense_and(-1)],
    )
    for rows in problem.slices(len(shift) + len(multipliers)):
        block = problem.block(rows, shift)
        roots = 1 if block.weights is None else np.sqrt(block.weights)
        norms = np.hypot(norms, column_norms((combinations.on(block) * roots).T))
    return Norms(norms)


def plain_misfit(problem: Problem, centre: Floats, estimates: Floats) -> Misfit:
    """In doubles. `estimates` and the gradient are for the columns less `centre`, y included."""
    places, strands = layout = problem.design.layout
    difference = _Combination(layout, centre, np.concatenate((-estimates, (1.0,))))
    residuals, gradient = np.empty(len(problem.y)), np.zeros(len(estimates))
    dense_sums, coded_sums = np.zeros(len(places) + 1), [np.zeros(len(s.coding)) for s in strands]
    for block in problem.blocks(centre[layout.dense_and(-1)]):
        residuals[block.rows] = left = difference.on(block)
        weighted = left if block.weights is None else left * block.weights
        dense_sums += block.dense @ weighted
        for (codes, values), sums in zip(block.coded, coded_sums, strict=True):
            sums += cell_sums(codes, product(weighted, values), len(sums))
    gradient[places] = dense_sums[:-1]
    for strand, sums in zip(strands, coded_sums, strict=True):
        gradient[strand.places] = sums @ strand.coding - centre[strand.places] * dense_sums[0]
    return Misfit(Wide.of(gradient), Residuals.of(problem, residuals))


def precise_misfit(problem: Problem, coefficients: Wide) -> Misfit:
    """In double-doubles, for the columns as they are."""
    problem = problem.without_codes() if problem.has_few_cells else problem
    places, strands = layout = problem.design.layout
    negated = Wide(-coefficients.high, -coefficients.low)
    by_cell = [_product(strand.coding, negated.at(strand.places)) for strand in strands]
    residuals = np.empty(len(problem.y))
    totals = [Wide.of(np.zeros(n)) for n in (len(places), *(len(s.coding) for s in strands))]
    for block in problem.blocks(np.zeros(len(places) + 1)):
        left = _precise_residuals(block, negated.at(places), by_cell)
        residuals[block.rows] = left.high
        sums = _precise_sums(block, layout, left.times(block.weights))
        totals = [total.plus(part) for total, part in zip(totals, sums, strict=True)]
    gradient = Wide.of(np.zeros(problem.shape[1]))
    gradient.put(places, totals[0])
    for strand, total in zip(strands, totals[1:], strict=True):
        gradient.put(strand.places, _product(strand.coding.T, total))
    return Misfit(gradient, Residuals.of(problem, residuals))


def _product(coding: Floats, numbers: Wide) -> Wide:
    """Only over the entries that are not zero, which in most codings are few."""
    rows, columns = np.nonzero(coding)
    return numbers.at(columns).times(coding[rows, columns]).sum_by_code(rows, len(coding))


def _precise_residuals(block: Block, negated: Wide, negated_by_cell: list[Wide]) -> Wide:
    left = negated.at(_AS_COLUMN).times(block.dense[:-1]).sum(axis=0).plus(Wide.of(block.dense[-1]))
    for (codes, values), cells in zip(block.coded, negated_by_cell, strict=True):
        left = left.plus(cells.at(codes).times(values))
    return left


def _precise_sums(block: Block, layout: Layout, weighted: Wide) -> list[Wide]:
    """Against each dense column, and then by cell for each strand."""
    sums = [weighted.times(block.dense[:-1]).sum(axis=1)]
    for (codes, values), strand in zip(block.coded, layout.strands, strict=True):
        sums.append(weighted.times(values).sum_by_code(codes, len(strand.coding)))
    return sums
