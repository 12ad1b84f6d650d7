"""Pairing the rows of two tables by their keys, for `merge` and dplyr's joins."""

from collections.abc import Sequence

import numpy as np

from formula_repl.numerics.segments import Segments
from formula_repl.values.core import Ints, Mask, Vector
from formula_repl.values.grouping import Groups, distinct_rows
from formula_repl.values.limits import require_memory
from formula_repl.values.stacking import Stack, stack_vectors


def shared_keys(
    left: Sequence[Vector], right: Sequence[Vector], stack: Stack = stack_vectors
) -> tuple[list[Vector], Groups]:
    """The key columns of both tables, the left above the right, and their equal rows.

    Groups are numbered as the rows meet them.
    """
    keys = [stack(pair) for pair in zip(left, right, strict=True)]
    firsts, codes = distinct_rows(keys, len(keys[0]))
    return keys, Groups(codes, len(firsts))


def paired_rows(codes: Ints, other: Groups, *, keep_unmatched: bool = False) -> tuple[Ints, Ints]:
    """Each row beside each of its partners in turn. An unmatched row's partner is -1."""
    counts = np.append(other.counts(), 0)
    if counts.max() <= 1:
        partners = np.append(other.first_rows(), -1)[codes]
        if keep_unmatched:
            return np.arange(len(codes)), partners
        rows = np.flatnonzero(partners >= 0)
        return rows, partners[rows]
    starts, found = (np.cumsum(counts) - counts)[codes], counts[codes]
    pairs = Segments(np.maximum(found, 1) if keep_unmatched else found)
    require_memory(4 * int(pairs.counts.sum()), "a join")
    places = pairs.spread(np.where(found > 0, starts, -1)) + pairs.places
    return pairs.spread(np.arange(len(codes))), np.append(other.order(), -1)[places]


def has_partner(codes: Ints, other: Groups) -> Mask:
    return np.append(other.counts() > 0, False)[codes]


def unpaired(rows: Ints, count: int) -> Ints:
    """Those of so many rows that are not listed."""
    return np.flatnonzero(Groups(rows, count).counts() == 0)
