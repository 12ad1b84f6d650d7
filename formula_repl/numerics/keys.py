"""Sorting and telling apart large arrays of keys."""

from collections.abc import Sequence

import numpy as np

from formula_repl.numerics.arrays import Floats, Ints, Mask

# Below this, numpy's own stable sort is as quick as anything.
_FEW = 1000
# 2**64 over the golden ratio, which scatters keys evenly (Knuth's multiplicative hashing).
_SCATTER = np.uint64(0x9E3779B97F4A7C15)


def stable_order(keys: Floats | Ints) -> Ints:
    """The positions that sort the keys, with ties as they came and NaN last.

    numpy's stable sort is quick only for 16-bit keys. Its plain sort is quick for all, and is
    stable once each key carries its position in its lowest bits.
    """
    count = len(keys)
    if count < _FEW:
        return keys.argsort(kind="stable")
    if keys.dtype.kind != "f":
        lowest = int(keys.min())
        span = int(keys.max()) - lowest
        if span < 2**16:
            return (keys.astype(np.int64) - lowest).astype(np.uint16).argsort(kind="stable")
        if span < 2 ** (63 - count.bit_length()):
            return _order_of_tagged(keys.astype(np.int64) - lowest, np.arange(count))
    order = keys.argsort()
    if (starts := run_starts(keys[order])).all():
        return order
    return _order_of_tagged(np.cumsum(starts), order)


def _order_of_tagged(keys: Ints, positions: Ints) -> Ints:
    bits = len(keys).bit_length()
    return np.asarray(np.sort(keys << bits | positions) & (2**bits - 1))


def order_by_keys(keys: Sequence[Floats | Ints]) -> Ints:
    """The stable order by the first key, with ties settled by the second, and so on."""
    order = stable_order(keys[-1])
    for key in reversed(keys[:-1]):
        order = order[stable_order(key[order])]
    return order


def inverse(order: Ints) -> Ints:
    """Where each position lies in an ordering of them all."""
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return places


def run_starts(keys: Floats | Ints) -> Mask:
    """Which keys differ from the one before? Here NaN equals NaN."""
    starts = np.ones(len(keys), dtype=bool)
    starts[1:] = keys[1:] != keys[:-1]
    if keys.dtype.kind == "f":
        starts[1:] &= ~(np.isnan(keys[1:]) & np.isnan(keys[:-1]))
    return starts


def first_equals(keys: Ints) -> Ints:
    """For each key, the position of the first that equals it.

    Each round hashes the keys into a table, where the earliest key takes each slot. Those that
    find their equal there are done, and the few that met another key go round again.
    """
    firsts = np.empty(len(keys), dtype=np.int64)
    waiting, hashes = np.arange(len(keys)), keys.view(np.uint64)
    while len(waiting):
        bits = len(waiting).bit_length()
        hashes = hashes * _SCATTER
        hashes ^= hashes >> np.uint64(32)
        slots = (hashes * _SCATTER >> np.uint64(64 - bits)).view(np.int64)
        table = np.full(2**bits, len(keys))
        np.minimum.at(table, slots, waiting)
        firsts[waiting] = found = table[slots]
        clashes = np.flatnonzero(keys[found] != keys[waiting])
        waiting, hashes = waiting[clashes], hashes[clashes]
    return firsts
