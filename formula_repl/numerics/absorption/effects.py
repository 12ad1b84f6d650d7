"""Fixed effects as level codes, and what follows from the pattern of the codes alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from formula_repl.numerics.arrays import Floats, Ints, Mask


@dataclass(frozen=True, eq=False)
class Effect:
    """Each row's level, counted from 0. A level has an intercept, slopes of its own, or both."""

    codes: Ints
    size: int
    slopes: tuple[Floats, ...] = ()
    has_intercept: bool = True

    @property
    def parameter_count(self) -> int:
        return self.size * (self.has_intercept + len(self.slopes))

    @cached_property
    def counts(self) -> Floats:
        return np.bincount(self.codes, minlength=self.size).astype(np.float64)

    def totals(self, values: Floats | None) -> Floats:
        """The sum within each level. None stands for ones."""
        if values is None:
            return self.counts
        # Quicker than bincount, which first reads all of the codes to check them.
        totals = np.zeros(self.size)
        np.add.at(totals, self.codes, values)
        return totals

    def at(self, rows: Ints | Mask) -> "Effect":
        """On some of the rows. The levels that still occur keep their order."""
        codes = self.codes[rows]
        occurs = np.bincount(codes, minlength=self.size) > 0
        if not occurs.all():
            codes = (np.cumsum(occurs) - 1)[codes]
        slopes = tuple(slope[rows] for slope in self.slopes)
        return Effect(codes, int(occurs.sum()), slopes, self.has_intercept)

    def is_nested_in(self, clusters: Ints) -> bool:
        """Do the rows of each level all lie in one cluster?"""
        if clusters is self.codes:
            return True
        owners = np.empty(self.size, dtype=np.int64)
        # The first rows settle most cases that are not nested.
        for rows in (slice(4096), slice(None)):
            owners[self.codes[rows]] = clusters[rows]
            if (owners[self.codes[rows]] != clusters[rows]).any():
                return False
        return True


class PerfectFits(NamedTuple):
    """Rows that their effects alone fit exactly, and that so say nothing of the other terms."""

    rows: Mask
    singletons: int
    at_limit: int


def perfect_fits(
    effects: Sequence[Effect], nrow: int, *, singletons: bool, limits: Sequence[Mask] = ()
) -> PerfectFits:
    """Levels with one row, and levels whose rows all lie at one limit, such as a count of zero.

    Removing one level's rows can leave another with one row, so the search goes on until
    nothing changes.
    """
    effects = [effect for effect in effects if effect.has_intercept]
    dropped, alone, at_limit = np.zeros(nrow, dtype=np.bool_), 0, 0
    counts = [effect.counts.copy() for effect in effects]
    inside = [[effect.totals(np.where(limit, 0.0, 1.0)) for limit in limits] for effect in effects]
    place = idle = 0
    while idle < len(effects):
        is_single = (counts[place] == 1) & singletons
        is_perfect = is_single.copy()
        for others in inside[place]:
            is_perfect |= (others == 0) & (counts[place] > 0)
        idle += 1
        if is_perfect.any():
            rows = np.flatnonzero(is_perfect[effects[place].codes] & ~dropped)
            dropped[rows], idle = True, 1
            alone += int(is_single.sum())
            at_limit += len(rows) - int(is_single.sum())
            for effect, count, by_limit in zip(effects, counts, inside, strict=True):
                np.subtract.at(count, effect.codes[rows], 1.0)
                for others, limit in zip(by_limit, limits, strict=True):
                    np.subtract.at(others, effect.codes[rows], 1.0 - limit[rows])
        place = (place + 1) % len(effects)
    return PerfectFits(dropped, alone, at_limit)


def components(first: Effect, second: Effect) -> tuple[Ints, Ints]:
    """The connected group of each level of two effects, where a row joins its two levels.

    Only levels of one group can be compared (Abowd, Creecy and Kramarz, 2002).
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size, links = first.size + second.size, np.ones(len(first.codes))
    graph = coo_array((links, (first.codes, second.codes + first.size)), shape=(size, size))
    labels = connected_components(graph, directed=False)[1].astype(np.int64)
    return labels[: first.size], labels[first.size :]
