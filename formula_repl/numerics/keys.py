"""Sorting and telling apart large arrays of keys."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from formula_repl.numerics.arrays import Floats, Ints, Mask

# Below this, numpy's own stable sort is as quick as anything.
_FEW = 1000
# 2**64 over the golden ratio, which scatters keys evenly (Knuth's multiplicative hashing).
_SCATTER = np.uint64(0x9E3779B97F4A7C15)
# A sample of this times the root of a count holds some 18 repeats by chance alone.
_DRAWS_PER_ROOT = 6


class Narrow(NamedTuple):
    """Whole numbers close enough together to have a slot each in a table, counted from 0."""

    offsets: Ints
    lowest: int
    span: int

    @classmethod
    def of(cls, keys: Floats | Ints) -> "Narrow | None":
        if not len(keys) or (keys.dtype.kind == "f" and keys.item(0) % 1):
            return None
        lowest, highest = keys.min().item(), keys.max().item()
        if not (highest - lowest < 4 * len(keys) and abs(lowest) < 2**52):
            return None
        whole = keys.astype(np.int64, copy=False)
        if keys.dtype.kind == "f" and (whole != keys).any():
            return None
        return cls(whole - int(lowest), int(lowest), int(highest - lowest) + 1)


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
    keys = _merged(keys) if len(keys) > 1 and len(keys[0]) >= _FEW else keys
    order = stable_order(keys[-1])
    for key in reversed(keys[:-1]):
        order = order[stable_order(key[order])]
    return order


def _merged(keys: Sequence[Floats | Ints]) -> list[Floats | Ints]:
    """Neighbouring keys of narrow range become the digits of one, to be sorted in one pass."""
    merged: list[Floats | Ints] = []
    room = 0
    for key in keys:
        if (narrow := Narrow.of(key)) is None:
            merged.append(key)
            room = 0
        elif narrow.span <= room:
            merged[-1] = merged[-1] * narrow.span + narrow.offsets
            room //= narrow.span
        else:
            merged.append(narrow.offsets)
            room = 2 ** (62 - len(key).bit_length()) // narrow.span
    return merged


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


def first_places(slots: Ints, size: int) -> Ints:
    """The position at which each slot is first named, or past the end for one that never is."""
    firsts = np.full(size, len(slots))
    np.minimum.at(firsts, slots, np.arange(len(slots)))
    return firsts


def first_equals(keys: Ints, seed: int = 0) -> Ints:
    """For each key, the position of the first that equals it.

    The keys are hashed into a table, where the earliest takes each slot. Those that find their
    equal there are done, and the few that met another key go round again.
    """
    bits = len(keys).bit_length()
    slots = (_scattered(keys.view(np.uint64), seed) >> np.uint64(64 - bits)).view(np.int64)
    firsts = first_places(slots, 2**bits)[slots]
    if len(clashes := np.flatnonzero(keys[firsts] != keys)):
        firsts[clashes] = clashes[first_equals(keys[clashes], seed + 1)]
    return firsts


def _scattered(keys: NDArray[np.uint64], rounds: int) -> NDArray[np.uint64]:
    """Hashes whose high bits are the best mixed."""
    hashes = keys * _SCATTER
    for _ in range(rounds):
        hashes ^= hashes >> np.uint64(32)
        hashes *= _SCATTER
    return hashes


def seem_to_repeat(count: int, times: int, distinct_at: Callable[[Ints], int]) -> bool:
    """Does a sample suggest that each of so many keys comes at least so many times?

    `distinct_at` counts the distinct keys at some positions. Among s draws from k equally common
    keys, about k (1 - exp(-s / k)) are distinct.
    """
    draws, kinds = _DRAWS_PER_ROOT * math.isqrt(count), count / times
    spots = _scattered(np.arange(draws, dtype=np.uint64), 2) >> np.uint64(16)
    return distinct_at(spots.view(np.int64) % count) < -kinds * math.expm1(-draws / kinds)
