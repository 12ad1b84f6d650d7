"""The one grouping kernel, behind `table`, `tapply`, `aggregate`, joins and dplyr."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from formula_repl.numerics.keys import first_places, inverse, order_by_keys, stable_order
from formula_repl.numerics.segments import Segments
from formula_repl.values.coerce import as_floats
from formula_repl.values.collation import code_point_order, sorted_distinct
from formula_repl.values.core import Floats, Ints, Vector, integers, strings
from formula_repl.values.distinct import Distinct
from formula_repl.values.factor import Factor
from formula_repl.values.frame import incomplete_rows, is_frame
from formula_repl.values.limits import require_memory
from formula_repl.values.matrix import row_count


class Groups(NamedTuple):
    """Each row's group, counted from 0, with -1 for a row that belongs to none."""

    codes: Ints
    size: int

    @classmethod
    def of_factor(cls, factor: Factor) -> "Groups":
        return cls(factor.codes, len(factor.levels))

    @classmethod
    def whole(cls, nrow: int) -> "Groups":
        return cls(np.zeros(nrow, dtype=np.int64), 1)

    def counts(self) -> Ints:
        return np.bincount(self.codes + 1, minlength=self.size + 1)[1:]

    def order(self) -> Ints:
        """The rows that have a group, one group after another."""
        return stable_order(self.codes)[np.count_nonzero(self.codes < 0) :]

    def segments(self) -> Segments:
        """The groups as they lie in `order`."""
        return Segments(self.counts())

    def rows(self) -> list[Ints]:
        """The rows of each group."""
        order, ends = self.order(), np.cumsum(self.counts()).tolist()
        return [order[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    def first_rows(self) -> Ints:
        """The first row of each group, or -1 for an empty group."""
        first = first_places(self.codes, self.size + 1)
        return np.where(first < len(self.codes), first, -1)[:-1]

    def occupied(self) -> "Groups":
        """The same groups in the same order, less the empty ones."""
        if self.size <= 4 * len(self.codes):
            slots = np.zeros(self.size + 1, dtype=bool)
            slots[self.codes] = True
            if (used := slots[:-1]).all():
                return self
            return Groups(np.append(np.cumsum(used) - 1, -1)[self.codes], int(used.sum()))
        order = stable_order(self.codes)
        ranks = np.cumsum(np.diff(self.codes[order], prepend=-1) > 0) - 1
        codes = np.empty_like(ranks)
        codes[order] = ranks
        return Groups(codes, int(ranks.max(initial=-1)) + 1)

    def by_appearance(self) -> "Groups":
        """The same groups, none of them empty, numbered as the rows first meet them."""
        places = inverse(np.argsort(self.first_rows()))
        return Groups(np.append(places, -1)[self.codes], self.size)

    def subdivided(self, inner: "Groups") -> "Groups":
        """Every pairing with another grouping, which varies faster."""
        codes = self.codes * inner.size + inner.codes
        codes[(self.codes | inner.codes) < 0] = -1
        return Groups(codes, self.size * inner.size)


def cells_of(factors: Sequence[Factor]) -> Groups:
    """Each row's cell in the array that crosses the factors. The first varies fastest."""
    require_memory(math.prod(len(factor.levels) for factor in factors), "a table")
    cells = Groups.of_factor(factors[-1])
    for factor in reversed(factors[:-1]):
        cells = cells.subdivided(Groups.of_factor(factor))
    return cells


def grid_places(sizes: Sequence[int]) -> list[Ints]:
    """Each cell's place along each dimension of an array. The first varies fastest."""
    require_memory(math.prod(sizes) * len(sizes), "a grid")
    return list(np.indices(sizes[::-1]).reshape(len(sizes), math.prod(sizes))[::-1])


def combinations(groupings: Sequence[Groups], nrow: int) -> Groups:
    """The combinations that occur, in order of the first grouping, then the second, and so on."""
    groups = groupings[0].occupied() if groupings else Groups.whole(nrow)
    for grouping in groupings[1:]:
        groups = groups.subdivided(grouping).occupied()
    return groups


def value_groups(column: Vector) -> Groups:
    """Equal values, in rising order with NA last. Text is ordered by code point."""
    if is_frame(column):
        return row_groups(column.data.tolist(), row_count(column))
    column = _comparable(column)
    distinct, codes = sorted_distinct(column, code_point_order)
    if column.na is None:
        return Groups(codes, len(distinct))
    return Groups(np.where(column.na, len(distinct), codes), len(distinct) + 1).occupied()


def row_groups(columns: Sequence[Vector], nrow: int) -> Groups:
    """Equal rows, in rising order. A matrix counts as its columns."""
    flat = [part for column in columns for part in _plain_columns(column, nrow)]
    if len(flat) == 1:
        return value_groups(flat[0])
    return combinations([value_groups(column) for column in flat], nrow)


def distinct_rows(columns: Sequence[Vector], nrow: int) -> Distinct:
    """Equal rows, numbered as they come, which takes no sorting. A matrix counts as its columns."""
    found = None
    for part in (part for column in columns for part in _plain_columns(column, nrow)):
        if is_frame(part):
            own = distinct_rows(part.data.tolist(), nrow)
        else:
            own = Distinct.of(_comparable(part))
        found = Distinct.of(integers(found.codes * len(own.firsts) + own.codes)) if found else own
        if len(found.firsts) == nrow:
            break
    return found or Distinct(np.arange(min(nrow, 1)), np.zeros(nrow, dtype=np.int64))


def row_order(columns: Sequence[Vector], nrow: int) -> Ints:
    """The stable order of the rows that `row_groups` gives."""
    keys = [
        part.data if part.is_numeric and part.na is None else value_groups(part).codes
        for column in columns
        for part in _plain_columns(column, nrow)
    ]
    return order_by_keys(keys) if keys else np.arange(nrow)


def _plain_columns(column: Vector, nrow: int) -> list[Vector]:
    if is_frame(column) or len(column) == nrow:
        return [column]
    return [column.take(slice(start, start + nrow)) for start in range(0, len(column), nrow or 1)]


def rank_keys(column: Vector) -> Floats:
    """For each row, a number that sorts as it does, or NaN if it holds NA."""
    if column.kind not in ("character", "list") and "dim" not in column.attrs:
        return as_floats(column)
    codes = row_groups([column], row_count(column)).codes
    return np.where(incomplete_rows(column), np.nan, codes)


def _comparable(column: Vector) -> Vector:
    if column.kind != "list":
        return column
    return strings(repr(_contents(item)) for item in column.data)


def _contents(item: object) -> object:
    if not isinstance(item, Vector):
        return item
    return list(map(_contents, item.items())) if item.kind == "list" else item.items()
