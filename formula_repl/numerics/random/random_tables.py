"""Random two-way tables with given margins, by Patefield's method (1981)."""

import math
from array import array
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.random.random_stream import Stream

_MOST_KEPT = 2**14


def random_tables(
    stream: Stream, row_totals: list[int], column_totals: list[int], count: int
) -> Floats:
    """A table for each index of the first axis. Each cell is hypergeometric, given those before."""
    law_of, cells = lru_cache(maxsize=_MOST_KEPT)(_CellLaw), array("d")
    for _ in range(count):
        left = column_totals.copy()
        for wanted in row_totals[:-1]:
            pool = sum(left)
            for j, available in enumerate(left[:-1]):
                drawn = law_of(wanted, available, pool).count_at(stream.uniform()) if pool else 0
                wanted, pool, left[j] = wanted - drawn, pool - available, available - drawn
                cells.append(drawn)
            left[-1] -= wanted
            cells.append(wanted)
        cells.extend(left)
    return np.array(cells).reshape(count, len(row_totals), len(column_totals))


class _CellLaw:
    """The running total of a cell's chances, as far as any table has needed it."""

    def __init__(self, drawn: int, marked: int, pool: int) -> None:
        self._further = _outwards(drawn, marked, pool)
        first, chance = next(self._further)
        self._counts, self._totals = [first], [chance]

    def count_at(self, share: float) -> int:
        totals = self._totals
        if share <= totals[-1]:
            return self._counts[bisect_left(totals, share)]
        for count, chance in self._further:
            self._counts.append(count)
            totals.append(totals[-1] + chance)
            if share <= totals[-1]:
                break
        return self._counts[-1]


def _outwards(drawn: int, marked: int, pool: int) -> Iterator[tuple[int, float]]:
    """The possible counts with their chances: the expected one, then up and down by turns."""
    centre = int(drawn * (marked / pool) + 0.5)
    least, most = max(0, drawn + marked - pool), min(drawn, marked)
    ways = _log_choose(marked, centre) + _log_choose(pool - marked, drawn - centre)
    up = down = math.exp(ways - _log_choose(pool, drawn))
    yield centre, up
    # Each chance follows from its neighbour's.
    unmarked = pool - marked - drawn
    for distance in range(1, max(most - centre, centre - least) + 1):
        if (count := centre + distance) <= most:
            up *= (marked - count + 1) * (drawn - count + 1) / (count * (unmarked + count))
            yield count, up
        if (count := centre - distance) >= least:
            down *= (count + 1) * (unmarked + count + 1) / ((marked - count) * (drawn - count))
            yield count, down


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
