"""Who is at risk when.

The distinct times of each stratum, in order, are slots. A row is at risk from the slot after its
entry up to its exit. A sum over the rows at risk is then a count into slots and one running total,
with no pass over pairs and no sorting of the design.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from formula_repl.numerics.arrays import EPSILON, Floats, Ints, Mask

# Times that are closer than this share of their mean size differ only by rounding.
_SAME_TIME = EPSILON**0.5


class FollowUp(NamedTuple):
    """Each row is watched over (start, stop], or with no `start` from the beginning."""

    start: Floats | None
    stop: Floats
    event: Mask

    def take(self, rows: Ints | Mask) -> "FollowUp":
        start = None if self.start is None else self.start[rows]
        return FollowUp(start, self.stop[rows], self.event[rows])

    def with_near_ties_joined(self) -> "FollowUp":
        """0.1 + 0.2 and 0.3 become one time."""
        times = np.unique(self.stop if self.start is None else np.append(self.start, self.stop))
        is_new = np.append(True, np.diff(times) > _SAME_TIME * np.abs(times).mean())
        if is_new.all():
            return self
        kept = times[is_new]

        def joined(own: Floats) -> Floats:
            return np.asarray(kept[np.searchsorted(kept, own, "right") - 1])

        start = None if self.start is None else joined(self.start)
        return FollowUp(start, joined(self.stop), self.event)


class RiskSets:
    """The slots are the times of events, or with `every_time` those of censorings too.

    `exit` and `entry` give each row's last slot at or before that time. Where there is none they
    hold `size`, a spare slot that counts for nothing.
    """

    def __init__(
        self, follow_up: FollowUp, strata: Ints | None = None, *, every_time: bool = False
    ) -> None:
        start, stop, self.event = follow_up
        both = stop if start is None else np.append(stop, start)
        times, keys = np.unique(both, return_inverse=True)
        self.row_strata = np.zeros(len(stop), np.int64) if strata is None else strata
        keys = keys.reshape(-1, len(stop)) + self.row_strata * len(times)
        slots = np.unique(keys[0] if every_time else keys[0][self.event])
        self.size = len(slots)
        self.strata, places = np.divmod(slots, len(times))
        self.times: Floats = times[places]
        found = np.searchsorted(slots, keys, "right") - 1
        found[(found < 0) | (np.append(self.strata, -1)[found] != self.row_strata)] = self.size
        self.exit: Ints = found[0]
        self.entry: Ints | None = None if start is None else found[1]
        self._exit_and_event = 2 * self.exit + self.event

    @cached_property
    def bounds(self) -> Ints:
        """The first slot of each stratum, and then the end."""
        return np.searchsorted(self.strata, np.arange(self.row_strata.max() + 2))

    def leaving(self, amounts: Floats) -> tuple[Floats, Floats]:
        """The totals, in each slot, of the rows that are censored and of those with an event."""
        totals = totals_by(self._exit_and_event, amounts, 2 * self.size + 2)
        return totals[:-2:2], totals[1:-2:2]

    def sums(self, weights: Floats, columns: Floats | None = None) -> tuple[Floats, Floats]:
        """The totals over the rows at risk and over those with an event.

        With `columns`, which has a row for each variable, each of them is weighted and totalled.
        """
        count = 1 if columns is None else len(columns)
        changes, events = np.empty((2, count, self.size))
        for place in range(count):
            amounts = weights if columns is None else weights * columns[place]
            censored, events[place] = self.leaving(amounts)
            changes[place] = censored + events[place]
            if self.entry is not None:
                changes[place] -= np.bincount(self.entry, amounts, self.size + 1)[:-1]
        at_risk = running_totals(changes[:, ::-1], self.size - self.bounds[::-1])[:, ::-1]
        return (at_risk[0], events[0]) if columns is None else (at_risk, events)

    def so_far(self, by_slot: Floats) -> Floats:
        return running_totals(by_slot, self.bounds)

    def while_at_risk(self, by_slot: Floats, spared: Floats | None = None) -> Floats:
        """Each row's total over its slots, less `spared` in the slot of its own event."""
        totals = self.so_far(by_slot)
        table = np.zeros((*by_slot.shape[:-1], 2 * self.size + 2))
        table[..., :-2:2] = totals
        table[..., 1:-2:2] = totals if spared is None else totals - spared
        found: Floats = table.take(self._exit_and_event, axis=-1)
        return found if self.entry is None else found - table.take(2 * self.entry, axis=-1)


def totals_by(codes: Ints, amounts: Floats, count: int = 0) -> Floats:
    return np.asarray(np.bincount(codes, amounts, count), np.float64)


def running_totals(amounts: Floats, bounds: Ints) -> Floats:
    """Along the last axis, starting afresh at each bound, so that no stratum blurs another."""
    totals, starts, lengths = amounts.copy(), bounds[:-1], np.diff(bounds)
    if len(starts) <= lengths.max(initial=0):
        for start, end in zip(starts.tolist(), bounds[1:].tolist(), strict=True):
            np.cumsum(amounts[..., start:end], axis=-1, out=totals[..., start:end])
        return totals
    for depth in range(1, lengths.max(initial=0)):
        places = starts[lengths > depth] + depth
        totals[..., places] += totals[..., places - 1]
    return totals
