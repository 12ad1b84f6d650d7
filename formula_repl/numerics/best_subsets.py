"""The subsets of predictors, of each size, that leave the least residual sum of squares.

Everything works on the triangle of one QR decomposition, whose last column is the response,
so the cost of a search does not depend on the number of rows.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.solver.triangle import inverted, triangle_of


class Subset(NamedTuple):
    rss: float
    columns: tuple[int, ...]


class Search:
    """Keeps the best few subsets of each size. The first `forced` columns are in every one."""

    def __init__(self, triangle: Floats, forced: int, largest: int, keep: int) -> None:
        self.triangle, self.forced, self.keep = triangle, forced, keep
        self.everything = list(range(triangle.shape[1] - 1))
        self.best: dict[int, list[Subset]] = {size: [] for size in range(forced + 1, largest + 1)}
        self._offer_leading(self.everything)

    @property
    def found(self) -> list[Subset]:
        return [subset for subsets in self.best.values() for subset in subsets]

    def forward(self) -> None:
        chosen = self.everything[: self.forced]
        for _ in self.best:
            trials = [[*chosen, new] for new in self.everything if new not in chosen]
            chosen = min(trials, key=lambda trial: self._offer(trial, self._rss(trial)))

    def backward(self) -> None:
        chosen = self.everything
        while len(chosen) > self.forced + 1:
            weakest = self.forced + int(np.argmin(self._rss_without_each(chosen)[self.forced :]))
            chosen = chosen[:weakest] + chosen[weakest + 1 :]
            self._offer_leading(chosen)

    def exhaustive(self) -> None:
        self._branch(self.everything, self.forced)

    def _branch(self, columns: list[int], fixed: int) -> None:
        """Try the subsets that keep the first `fixed` columns.

        Dropping a column never lowers the sum of squares, so a branch whose top is already
        worse than the best of each size within it can be passed over (Furnival and Wilson).
        """
        costs = self._rss_without_each(columns)[fixed:]
        order = (-costs).argsort().tolist()
        columns = columns[:fixed] + [columns[fixed + place] for place in order]
        for place in reversed(range(fixed, len(columns))):
            rss, rest = costs.item(order[place - fixed]), columns[:place] + columns[place + 1 :]
            self._offer(rest, rss)
            if any(rss < self._bar(size) for size in range(place, len(rest))):
                self._branch(rest, place)

    def _bar(self, size: int) -> float:
        """What a subset of this size has to beat."""
        if size not in self.best:
            return -math.inf
        return self.best[size][-1].rss if len(self.best[size]) == self.keep else math.inf

    def _offer(self, columns: Sequence[int], rss: float) -> float:
        if rss < self._bar(len(columns)):
            kept, subset = self.best[len(columns)], Subset(float(rss), tuple(sorted(columns)))
            if all(subset.columns != other.columns for other in kept):
                kept[:] = sorted([*kept, subset])[: self.keep]
        return rss

    def _offer_leading(self, columns: list[int]) -> None:
        """The first column, the first two and so on, which come free with a decomposition.

        With one subset of each size, a stepwise search keeps to its own nested path.
        """
        remaining = np.cumsum(self._reduced(columns)[::-1, -1] ** 2)[::-1]
        for size in range(1 if self.keep > 1 else len(columns), len(columns) + 1):
            self._offer(columns[:size], remaining[size])

    def _reduced(self, columns: list[int]) -> Floats:
        return triangle_of(self.triangle.take([*columns, -1], axis=1))

    def _rss(self, columns: list[int]) -> float:
        return float(self._reduced(columns)[-1, -1] ** 2)

    def _rss_without_each(self, columns: list[int]) -> Floats:
        reduced = self._reduced(columns)
        inverse = inverted(reduced[:-1, :-1])
        slopes = inverse @ reduced[:-1, -1]
        return np.asarray(reduced[-1, -1] ** 2 + slopes**2 / np.add.reduce(inverse * inverse, 1))
