"""The columns that effects stand for, in a form whose cross-products are simple."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from formula_repl.numerics.absorption.effects import Effect
from formula_repl.numerics.arrays import Floats

# A numpy array or a scipy sparse one: both have `@` and `.T`.
Table: TypeAlias = Any

# A slope that keeps less than this share of its squares within a level is left out there.
_CONSTANT_WITHIN = 1e-20
# A table with up to this many cells for each row of data, or this many in all, is dense.
_CELLS_PER_ROW, _FEW_CELLS = 2, 2**16


class Strand(NamedTuple):
    """A column for each level, holding `values` (or ones) on that level's rows.

    `recipe` has a row for the effect's intercept and each of its slopes: the multiples of
    them, level by level, that make up `values`.
    """

    effect: Effect
    values: Floats | None
    squares: Floats
    recipe: Floats

    @property
    def size(self) -> int:
        return self.effect.size

    @property
    def inverse_squares(self) -> Floats:
        inverses = np.zeros(self.size)
        return np.divide(1, self.squares, out=inverses, where=self.squares > 0)

    def totals(self, weighted: Floats) -> Floats:
        return self.effect.totals(product(weighted, self.values))

    def spread(self, by_level: Floats, out: Floats | None = None) -> Floats:
        """The combination of the columns with these multipliers."""
        by_row = by_level.take(self.effect.codes, out=out, mode="clip")
        return by_row if self.values is None else np.multiply(by_row, self.values, out=by_row)


def strands_of(effect: Effect, weights: Floats | None) -> list[Strand]:
    """Gram-Schmidt within each level, so that all of one effect's columns are orthogonal."""
    strands: list[Strand] = []
    given = [None] * effect.has_intercept + list(effect.slopes)
    for place, values in enumerate(given):
        recipe = np.zeros((len(given), effect.size))
        recipe[place] = 1
        squares = whole = effect.totals(product(weights, values, values))
        if values is not None and strands:
            # Twice, since once leaves the rounding of a slope that is far from zero.
            for earlier in strands * 2:
                share = effect.totals(product(weights, values, earlier.values))
                share *= earlier.inverse_squares
                values = values - earlier.spread(share)
                recipe -= share * earlier.recipe
            squares = effect.totals(product(weights, values, values))
            varies = squares > _CONSTANT_WITHIN * whole
            values, squares = (
                np.where(varies[effect.codes], values, 0),
                np.where(varies, squares, 0),
            )
        strands.append(Strand(effect, values, squares, recipe))
    return strands


def cross_table(first: Strand, second: Strand, weights: Floats | None) -> Table:
    """The weighted cross-products of two strands' columns."""
    rows, columns, shape = first.effect.codes, second.effect.codes, (first.size, second.size)
    values = product(weights, first.values, second.values)
    if shape[0] * shape[1] <= max(_CELLS_PER_ROW * len(rows), _FEW_CELLS):
        cells = rows * shape[1]
        cells += columns
        table = np.zeros(shape)
        np.add.at(table.ravel(), cells, 1.0 if values is None else values)
        return table
    from scipy.sparse import coo_array

    # Left unsorted and with its repeats: tidying costs as much as ten products with it.
    values = np.ones(len(rows)) if values is None else values
    return coo_array((values, (rows.astype(np.int32), columns.astype(np.int32))), shape=shape)


def product(*factors: Floats | None) -> Floats | None:
    """None stands for ones."""
    result = None
    for factor in factors:
        if factor is not None:
            result = factor if result is None else result * factor
    return result
