"""Harrell's concordance: of the pairs whose order of events is known, the share ranked rightly.

Pairs are never listed. Those of one row lie in a run of the rows in order of time, and a wavelet
matrix totals the lower and the equal scores in every run at once, a bit of the ranks at a time.
"""

from typing import NamedTuple

import numpy as np

from formula_repl.numerics.arrays import Floats, Ints
from formula_repl.numerics.keys import stable_order
from formula_repl.numerics.survival.risk_sets import RiskSets, totals_by

COUNT_NAMES = ["concordant", "discordant", "tied.x", "tied.y", "tied.xy"]


class Concordance(NamedTuple):
    value: float
    # By the infinitesimal jackknife.
    variance: float
    # A row for each stratum, with the columns of `COUNT_NAMES`.
    counts: Floats


def concordance(
    sets: RiskSets, risks: Floats, weights: Floats, clusters: Ints | None = None
) -> Concordance:
    """A pair is concordant if the row with the higher risk has its event first."""
    ranks, events = np.unique(risks, return_inverse=True)[1], np.flatnonzero(sets.event)
    slots, strata = sets.exit[events], sets.row_strata
    # For each event, the rows that outlast it: with lower, higher and equal risks.
    outlasting, ends = _Runs(2 * sets.exit + ~sets.event, ranks, weights), sets.bounds[1:]
    last = ends[strata[events]]
    as_first = outlasting.totals(2 * slots + 1, 2 * last, ranks[events])
    first = sets.bounds[strata]
    if sets.entry is not None:
        as_first -= _Runs(sets.entry, ranks, weights).totals(slots, last, ranks[events])
        first = np.where(sets.entry < sets.size, sets.entry + 1, first)
    # For each row, the events that it outlasts.
    earlier = _Runs(slots, ranks[events], weights[events])
    until = np.where(sets.exit < sets.size, sets.exit + ~sets.event, first)
    pairs = earlier.totals(first, until, ranks)[[1, 0, 2]]
    pairs[:, events] += as_first
    cells = np.unique(slots * len(ranks) + ranks[events], return_inverse=True)[1]
    alike = np.bincount(cells, weights[events])[cells]
    tied = [sets.leaving(weights)[1][slots] - alike, alike - weights[events]]
    by_event = [*as_first, *(amounts / 2 for amounts in tied)]
    counts = np.column_stack(
        [totals_by(strata[events], own * weights[events], len(ends)) for own in by_event]
    )
    right, wrong, level = counts.sum(axis=0)[:3]
    if not (total := right + wrong + level):
        return Concordance(np.nan, np.nan, counts)
    value = (right + level / 2) / total
    influence = weights * (pairs[0] + pairs[2] / 2 - value * pairs.sum(axis=0)) / total
    influence = influence if clusters is None else np.bincount(clusters, influence)
    return Concordance(float(value), float(influence @ influence), counts)


class _Runs:
    """Weighted ranks, in the order of their keys."""

    def __init__(self, keys: Ints, ranks: Ints, weights: Floats) -> None:
        order = stable_order(keys)
        self._keys, self._ranks, self._weights = keys[order], ranks[order], weights[order]

    def totals(self, first: Ints, end: Ints, own: Ints) -> Floats:
        """The weights with a key in [first, end) and a rank below, above and equal to `own`."""
        # Neighbouring runs read neighbouring memory.
        order = stable_order(end + first)
        edges, own = np.searchsorted(self._keys, [first[order], end[order]]), own[order]
        ranks, weights = self._ranks, self._weights
        whole, below = _within(weights, edges), np.zeros(len(own))
        for bit in reversed(range(int(max(ranks.max(initial=0), own.max(initial=0))).bit_length())):
            is_low, goes_high = ranks & (1 << bit) == 0, own & (1 << bit) != 0
            low = np.flatnonzero(is_low)
            among_low = np.append(0, np.cumsum(is_low))[edges]
            parted = np.append(low, np.flatnonzero(~is_low))
            ranks, weights = ranks[parted], weights[parted]
            below += np.where(goes_high, _within(weights[: len(low)], among_low), 0)
            edges = np.where(goes_high, len(low) + edges - among_low, among_low)
        equal, totals = _within(weights, edges), np.empty((3, len(own)))
        totals[:, order] = below, whole - below - equal, equal
        return totals


def _within(weights: Floats, edges: Ints) -> Floats:
    before, after = np.append(0, np.cumsum(weights))[edges]
    return np.asarray(after - before)
