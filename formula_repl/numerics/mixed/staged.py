"""A sparse factorisation of A = Λ'Z'WZΛ + I, for nested and thinly crossed groupings.

Each stage removes a set of effects that share no number of A, all at once, choosing those with
the fewest neighbours. What is left at the end is dense. The inverse is found on the same
pattern by running the stages backwards (Takahashi, Fagan and Chen, 1973).

A's upper half and all that fills in are one flat array of values. The plan holds, for each
stage, the places in it that the stage reads and changes.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from formula_repl.numerics.arrays import Floats, Ints, Mask
from formula_repl.numerics.mixed.dense import dense_factor
from formula_repl.numerics.mixed.effects import Blocks, Effects, sums_by

_DENSE_REST = 100
# One update by index takes about as long as this many operations of a dense factorisation.
_UPDATE_COST = 600
MOST_UPDATES = 15_000_000


class Stage(NamedTuple):
    """Each link joins a removed pivot to a neighbour; each pair of a pivot's links is an update."""

    pivots: Ints
    owners: Ints
    neighbours: Ints
    links: Ints
    first: Ints
    second: Ints
    # The distinct places that the updates change, and which of them each one does.
    targets: Ints
    target_of: Ints


class _Places:
    """Gives each pair of effects a place in the values. An effect's own place is its number."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.keys = np.arange(size) * (size + 1)
        self.places = np.arange(size)
        self.count = size

    def of(self, rows: Ints, columns: Ints) -> tuple[Ints, Ints]:
        """The distinct places of these pairs, and which one each pair has."""
        keys = np.minimum(rows, columns) * self.size + np.maximum(rows, columns)
        keys, which = np.unique(keys, return_inverse=True)
        spots = np.searchsorted(self.keys, keys)
        is_new = self.keys[np.minimum(spots, len(self.keys) - 1)] != keys
        added = self.count + np.arange(is_new.sum())
        self.count += len(added)
        self.keys = np.insert(self.keys, spots[is_new], keys[is_new])
        self.places = np.insert(self.places, spots[is_new], added)
        return self.places[np.searchsorted(self.keys, keys)], which

    def drop(self, is_dropped: Mask) -> None:
        self.keys, self.places = self.keys[~is_dropped], self.places[~is_dropped]


class StagedPlan:
    def __init__(self, effects: Effects) -> None:
        self.size = effects.size
        places = _Places(self.size)
        self.inputs = {}
        for pair in effects.cells:
            rows, columns = effects.places(pair)
            distinct, which = places.of(rows.ravel(), columns.ravel())
            self.inputs[pair] = distinct[which].reshape(rows.shape)
        self.stages: list[Stage] = []
        self.rest = np.arange(self.size)
        self.updates = 0
        while len(self.rest) > _DENSE_REST and (stage := self._next_stage(places)):
            self.stages.append(stage)
            self.rest = np.setdiff1d(self.rest, stage.pivots, assume_unique=True)
        self.corner = tuple(np.searchsorted(self.rest, np.divmod(places.keys, self.size)))
        self.corner_places, self.count = places.places, places.count

    @property
    def cost(self) -> float:
        return _UPDATE_COST * self.updates + float(len(self.rest)) ** 3

    def _next_stage(self, places: _Places) -> Stage | None:
        """None once the dense factorisation of what is left would be quicker."""
        rows, columns = np.divmod(places.keys, self.size)
        is_link = rows != columns
        ends = rows[is_link], columns[is_link]
        degrees = np.bincount(np.concatenate(ends), minlength=self.size)
        is_pivot = np.zeros(self.size, dtype=bool)
        left = len(self.rest)
        is_pivot[self.rest] = _UPDATE_COST * degrees[self.rest] ** 2 < 3 * left**2
        is_pivot &= degrees <= 2 * np.median(degrees[self.rest]) + 2
        # Of two neighbours the one with more links waits. Scattered ties keep chains short.
        ranks = degrees + np.arange(self.size) * 0.6180339887498949 % 1
        is_pivot[np.where(ranks[ends[0]] > ranks[ends[1]], *ends)] = False
        pivots = np.flatnonzero(is_pivot)
        updates = int((degrees[pivots] * (degrees[pivots] + 1)).sum()) // 2
        if len(pivots) < left / 100 or self.updates + updates > MOST_UPDATES:
            return None
        self.updates += updates
        is_removed = is_pivot[rows] | is_pivot[columns]
        rows, columns, links = (a[is_removed & is_link] for a in (rows, columns, places.places))
        owners = np.where(is_pivot[rows], rows, columns)
        order = np.argsort(owners, kind="stable")
        neighbours = (rows + columns - owners)[order]
        owners = np.searchsorted(pivots, owners[order])
        # Each link pairs with itself and the later links of its pivot.
        counts = np.searchsorted(owners, owners, side="right") - np.arange(len(owners))
        first = np.repeat(np.arange(len(owners)), counts)
        second = first + np.arange(len(first)) - np.repeat(np.cumsum(counts) - counts, counts)
        targets, target_of = places.of(neighbours[first], neighbours[second])
        rows, columns = np.divmod(places.keys, self.size)
        places.drop(is_pivot[rows] | is_pivot[columns])
        return Stage(pivots, owners, neighbours, links[order], first, second, targets, target_of)

    def factorise(self, blocks: Blocks) -> "StagedFactor":
        return StagedFactor(self, blocks)


class StagedFactor:
    """L D L' of the matrix `blocks` plus the identity."""

    def __init__(self, plan: StagedPlan, blocks: Blocks) -> None:
        self._plan = plan
        values = np.zeros(plan.count)
        for pair, places in plan.inputs.items():
            values[places] = blocks[pair]
        self._parts: list[tuple[Floats, Floats]] = []
        self.log_determinant = 0.0
        for stage in plan.stages:
            pivots, links = values[stage.pivots] + 1, values[stage.links]
            if not pivots.min() > 0:
                raise np.linalg.LinAlgError
            ratios = links / pivots[stage.owners]
            values[stage.targets] -= np.bincount(
                stage.target_of, ratios[stage.first] * links[stage.second]
            )
            self._parts.append((pivots, ratios))
            self.log_determinant += float(np.log(pivots).sum())
        corner = np.zeros((len(plan.rest),) * 2)
        corner[plan.corner] = values[plan.corner_places]
        self._corner = dense_factor(corner)
        self.log_determinant += self._corner.log_determinant

    def solve(self, stacked: Floats) -> Floats:
        plan, work = self._plan, stacked.copy()
        for stage, (pivots, ratios) in zip(plan.stages, self._parts, strict=True):
            own = work.take(stage.pivots, -1)
            work -= sums_by(stage.neighbours, plan.size, ratios * own.take(stage.owners, -1))
            work[..., stage.pivots] = own / pivots
        work[..., plan.rest] = self._corner.solve(work.take(plan.rest, -1))
        for stage, (pivots, ratios) in zip(plan.stages[::-1], self._parts[::-1], strict=True):
            pulled = ratios * work.take(stage.neighbours, -1)
            work[..., stage.pivots] -= sums_by(stage.owners, len(pivots), pulled)
        return work

    @cached_property
    def inverse(self) -> Blocks:
        plan = self._plan
        values = np.zeros(plan.count)
        values[plan.corner_places] = self._corner.inverse()[plan.corner]
        for stage, (pivots, ratios) in zip(plan.stages[::-1], self._parts[::-1], strict=True):
            known, count = values[stage.targets][stage.target_of], len(ratios)
            links = values[stage.neighbours] * ratios
            links -= np.bincount(stage.first, known * ratios[stage.second], count)
            links -= np.bincount(stage.second, known * ratios[stage.first], count)
            values[stage.links] = links
            values[stage.pivots] = 1 / pivots - np.bincount(
                stage.owners, ratios * links, len(pivots)
            )
        return {pair: values[places] for pair, places in plan.inputs.items()}
