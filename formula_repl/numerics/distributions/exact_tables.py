"""The exact test of independence for a table of any shape.

Rows are filled in turn, and ways that leave the same column totals with the same weight are
merged. The two halves of the table are filled apart, so their numbers of ways add, not multiply.
"""

import math
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.numerics.arrays import Floats, Ints, Mask
from formula_repl.numerics.keys import order_by_keys, run_starts
from formula_repl.numerics.segments import Segments

_MOST_CELLS = 20_000_000
# Tables whose log chances differ by less than this count as equally likely.
_AS_LIKELY = 1e-7


class _Ways(NamedTuple):
    """Partly filled tables. A table's chance goes as one over its cells' factorials."""

    # Which of the totals that the filling began with each way comes from.
    starts: Ints
    # A row for each column of the table: what is still to be put in it.
    left: Ints
    log_weights: Floats
    counts: Floats


def chance_of_no_likelier(table: Ints) -> float:
    """Among tables with these margins, the chance of one that is no more likely than this."""
    table = table.T if table.shape[0] < table.shape[1] else table
    sums, middle = sorted(table.sum(axis=1).tolist()), len(table) // 2
    log_factorials = np.array([math.lgamma(count + 1) for count in range(sums[-1] + 1)])
    upper = _filled(table.sum(axis=0)[:, None], sums[:middle], log_factorials)
    is_new = _differs_from_last(*upper.left)
    lower = _filled(upper.left[:, is_new], sums[middle:], log_factorials)

    # The ways to finish each upper half lie together, from the least likely to the most.
    meetings, endings = np.cumsum(is_new) - 1, Segments(np.bincount(lower.starts))
    lasts = endings.starts + endings.counts - 1
    peaks = lower.log_weights[lasts]
    shares = lower.counts * np.exp(lower.log_weights - endings.spread(peaks))
    running = endings.along(lambda rows: rows.cumsum(axis=-1), shares)
    limits = -log_factorials[table].sum() + _AS_LIKELY - upper.log_weights
    # Complex numbers sort by their real parts first.
    ends = np.searchsorted(lower.starts + 1j * lower.log_weights, meetings + 1j * limits, "right")
    tails = np.where(ends > endings.starts[meetings], running[ends - 1], 0)
    logs = upper.log_weights + peaks[meetings]
    chances = upper.counts * np.exp(logs - logs.max())
    return float(chances @ tails / (chances @ running[lasts[meetings]]))


def _filled(totals: Ints, sums: list[int], log_factorials: Floats) -> _Ways:
    """Every way to fill rows of these sums, from each column of `totals`."""
    count = totals.shape[1]
    ways = _Ways(np.arange(count), totals, np.zeros(count), np.ones(count))
    for row_sum in sums:
        ways = _merged(_with_row(ways, row_sum, log_factorials))
    return ways


def _with_row(ways: _Ways, row_sum: int, log_factorials: Floats) -> _Ways:
    left, weights = ways.left, ways.log_weights
    sources, needed = np.arange(len(weights)), np.full(len(weights), row_sum)
    for column in range(len(left)):
        fewest = np.maximum(0, needed - left[column + 1 :].sum(axis=0))
        choices = Segments(np.minimum(needed, left[column]) - fewest + 1)
        if choices.counts.sum() * len(left) > _MOST_CELLS:
            hint = "Try chisq.test(), perhaps with simulate.p.value = TRUE."
            raise RxError("the table is too large for an exact test", hint=hint)
        cells = choices.spread(fewest) + choices.places
        left = left.repeat(choices.counts, axis=1)
        left[column] -= cells
        sources, needed = choices.spread(sources), choices.spread(needed) - cells
        weights = choices.spread(weights) - log_factorials[cells]
    return _Ways(ways.starts[sources], np.sort(left, axis=0), weights, ways.counts[sources])


def _merged(ways: _Ways) -> _Ways:
    keys = [ways.starts, *ways.left, ways.log_weights.round(10)]
    order = order_by_keys(keys)
    firsts = np.flatnonzero(_differs_from_last(*(key[order] for key in keys)))
    kept, counts = order[firsts], np.add.reduceat(ways.counts[order], firsts)
    return _Ways(ways.starts[kept], ways.left[:, kept], ways.log_weights[kept], counts)


def _differs_from_last(*keys: Ints | Floats) -> Mask:
    return np.asarray(np.logical_or.reduce([run_starts(key) for key in keys]))
