"""Random positions, counted from 0, with or without replacement and weights.

An equally likely position below n is drawn by rejection: take just enough random bits,
16 from each uniform, and try again if they spell n or more. Before R 3.6 it was simply
floor(n u), which `rounding` asks for.
"""

import numpy as np

from formula_repl.numerics.arrays import Floats, Ints
from formula_repl.numerics.random.random_stream import BLOCK, Stream

_FEW = 200
# With more than so many positions of fair weight, R changes to the alias method.
_ALIAS_FROM = 200


def with_replacement(stream: Stream, n: int, size: int, *, rounding: bool = False) -> Ints:
    if rounding:
        return (n * stream.uniforms(size)).astype(np.int64)
    result, filled = np.empty(size, dtype=np.int64), 0
    while (wanted := min(size - filled, BLOCK)) > 0:
        candidates, cost = _candidates(stream, _bits(n), 2 * wanted + 16)
        kept = (candidates < n).nonzero()[0][:wanted]
        stream.skip(cost * (int(kept[-1]) + 1 if len(kept) else len(candidates)))
        result[filled : filled + len(kept)] = candidates[kept]
        filled += len(kept)
    return result


def without_replacement(stream: Stream, n: int, size: int, *, rounding: bool = False) -> Ints:
    """Each draw picks from a pool, whose last member then fills the gap."""
    if rounding:
        picks = ((n - np.arange(size)) * stream.uniforms(size)).astype(np.int64)
    else:
        picks = _shrinking_picks(stream, n, size)
    if size > _FEW:
        return _members_picked(picks, n)
    moved: dict[int, int] = {}
    members = []
    for last, pick in zip(range(n - 1, -1, -1), picks.tolist(), strict=False):
        members.append(moved.get(pick, pick))
        moved[pick] = moved.get(last, last)
    return np.array(members, dtype=np.int64)


def without_repeats(stream: Stream, n: int, size: int, *, rounding: bool = False) -> Ints:
    """Draw with replacement and discard repeats, as R does for a few out of very many."""
    drawn = np.empty(0, dtype=np.int64)
    while len(drawn) < size:
        more = with_replacement(stream, n, size - len(drawn), rounding=rounding)
        drawn = np.concatenate([drawn, more])
        drawn = drawn[np.sort(np.unique(drawn, return_index=True)[1])]
    return drawn


def weighted_with_replacement(
    stream: Stream, shares: Floats, size: int, *, rounding: bool = False
) -> Ints:
    """`shares` add up to 1."""
    n = len(shares)
    if np.count_nonzero(n * shares > 0.1) <= _ALIAS_FROM:
        order = _heaviest_first(shares)
        return order[np.searchsorted(np.cumsum(shares[order])[:-1], stream.uniforms(size))]
    cutoffs, aliases = _alias_table(shares)
    if rounding:
        spots = n * stream.uniforms(size)
        cells, heights = spots.astype(np.int64), spots % 1
    else:
        cells, heights = _cells_and_heights(stream, n, size)
    return np.where(heights < cutoffs[cells], cells, aliases[cells])


def weighted_without_replacement(stream: Stream, shares: Floats, size: int) -> Ints:
    order = _heaviest_first(shares)
    left, mass = shares[order], 1.0
    if size == 1:
        return order[[_locate(left, stream.uniform())[0]]]
    places = np.empty(size, dtype=np.int64)
    # Totals by block keep a draw from costing a pass over everything.
    width = max(64, int(len(left) ** 0.5))
    totals = np.add.reduceat(left, np.arange(0, len(left), width))
    for draw, u in enumerate(stream.uniforms(size).tolist()):
        block, rest = _locate(totals, mass * u)
        members = left[block * width : (block + 1) * width]
        within, _ = _locate(members, rest)
        places[draw] = block * width + within
        mass -= members[within]
        members[within] = 0
        totals[block] = members.sum()
    return order[places]


def _locate(weights: Floats, target: float) -> tuple[int, float]:
    """The weight in which a running total reaches the target, and how far into it."""
    running = weights.cumsum()
    place = int(running.searchsorted(min(max(target, 5e-324), running[-1])))
    return place, target - (running[place - 1] if place else 0)


def _bits(n: int) -> int:
    return (n - 1).bit_length()


def _cost(bits: int) -> int:
    return bits // 16 + 1


def _candidates(stream: Stream, bits: int, count: int) -> tuple[Ints, int]:
    """Peek at numbers of so many bits. Also gives how many uniforms each one costs."""
    cost = _cost(bits)
    return _spelt(stream.peek(count * cost), bits, stride=cost), cost


def _spelt(uniforms: Floats, bits: int, stride: int) -> Ints:
    """The number that the uniforms spell, starting from every `stride`-th one."""
    pieces, cost = (uniforms * 65536).astype(np.int64), _cost(bits)
    starts = len(pieces) - cost + 1
    numbers = pieces[:starts:stride]
    for place in range(1, cost):
        numbers = numbers << 16 | pieces[place : starts + place : stride]
    return numbers & ((1 << bits) - 1)


def _few_picks(stream: Stream, n: int, size: int) -> list[int]:
    """Like `_shrinking_picks`, one at a time."""
    picks: list[int] = []
    last = n - size
    while n > last:
        most = _cost(_bits(n))
        pieces = (stream.peek(2 * most * (n - last + 4)) * 65536).astype(np.int64).tolist()
        place, end = 0, len(pieces) - most
        while n > last and place <= end:
            bits, number = (n - 1).bit_length(), pieces[place]
            place += 1
            for _ in range(bits // 16) if bits >= 16 else ():
                number = number << 16 | pieces[place]
                place += 1
            if (number := number & ((1 << bits) - 1)) < n:
                picks.append(number)
                n -= 1
        stream.skip(place)
    return picks


def _cells_and_heights(stream: Stream, n: int, size: int) -> tuple[Ints, Floats]:
    """Positions below n, each followed in the stream by a uniform."""
    cells, heights, filled = np.empty(size, dtype=np.int64), np.empty(size), 0
    bits = _bits(n)
    cost = _cost(bits)
    while filled < size:
        ahead = stream.peek((min(size - filled, BLOCK) + 16) * (cost + 1))
        numbers = _spelt(ahead[:-1], bits, stride=1)
        fits, starts, place = (numbers < n).tolist(), list[int](), 0
        while place < len(fits) and filled + len(starts) < size:
            if fits[place]:
                starts.append(place)
                place += 1
            place += cost
        stream.skip(place)
        drawn, found = slice(filled, filled + len(starts)), np.array(starts, dtype=np.int64)
        cells[drawn], heights[drawn], filled = numbers[found], ahead[found + cost], drawn.stop
    return cells, heights


def _shrinking_picks(stream: Stream, n: int, size: int) -> Ints:
    """One position below n, the next below n - 1, and so on."""
    picks, filled = np.empty(size, dtype=np.int64), 0
    while size - filled > _FEW:
        pool = n - filled
        # A run stops where the pool comes to need one bit fewer.
        wanted = min(size - filled, BLOCK, pool - (1 << _bits(pool) - 1))
        candidates, cost = _candidates(stream, _bits(pool), wanted + 16)
        kept = _accepted(candidates, pool)[:wanted]
        stream.skip(cost * (int(kept[-1]) + 1 if len(kept) else len(candidates)))
        picks[filled : filled + len(kept)] = candidates[kept]
        filled += len(kept)
    picks[filled:] = _few_picks(stream, n - filled, size - filled)
    return picks


def _accepted(candidates: Ints, pool: int) -> Ints:
    """Which candidates lie below a pool that shrinks with each one accepted?

    A verdict depends only on earlier ones, so repeating a guess settles on the truth.
    """
    verdicts = candidates < pool
    while True:
        revised = candidates < pool - (verdicts.cumsum() - verdicts)
        if np.array_equal(revised, verdicts):
            return np.flatnonzero(verdicts)
        verdicts = revised


def _members_picked(picks: Ints, n: int) -> Ints:
    """Who stood at each picked place, found without replaying the moves one at a time."""
    size = len(picks)
    order = np.argsort(picks, kind="stable")
    places = picks[order]
    repeats = places[1:] == places[:-1]
    # Draw t moves whoever stands at place n - 1 - t. If an earlier draw had filled
    # that place, it is the member whom that draw moved: follow such links to their start.
    source = np.arange(size)
    final = np.append(~repeats, True) & (places >= n - size)
    source[n - 1 - places[final]] = order[final]
    while not np.array_equal(further := source[source], source):
        source = further
    members = picks.copy()
    members[order[1:][repeats]] = n - 1 - source[order[:-1][repeats]]
    return members


def _heaviest_first(weights: Floats) -> Ints:
    """Positions by falling weight. Ties fall as heapsort leaves them, as they do in R."""
    order = np.argsort(-weights)
    falling = weights[order]
    if not np.count_nonzero(falling[1:] == falling[:-1]):
        return order
    keys, heap = weights.tolist(), list(range(len(weights)))

    def sink(item: int, hole: int, end: int) -> None:
        while (child := 2 * hole + 1) < end:
            if child + 1 < end and keys[heap[child]] > keys[heap[child + 1]]:
                child += 1
            if keys[item] <= keys[heap[child]]:
                break
            heap[hole], hole = heap[child], child
        heap[hole] = item

    for root in reversed(range(len(heap) // 2)):
        sink(heap[root], root, len(heap))
    for end in reversed(range(1, len(heap))):
        item, heap[end] = heap[end], heap[0]
        sink(item, 0, end)
    return np.array(heap)


def _alias_table(shares: Floats) -> tuple[Floats, Ints]:
    """Walker's table, built as in Ripley's Stochastic Simulation (1987), algorithm 3.13B."""
    n = len(shares)
    scaled = n * shares
    light = np.flatnonzero(scaled < 1)
    queue = [*light.tolist(), *np.flatnonzero(scaled >= 1)[::-1].tolist()]
    cutoffs, aliases, donor = scaled.tolist(), list(range(n)), len(light)
    for cell in queue[:-1] if len(light) else ():
        if donor == n:
            break
        aliases[cell] = queue[donor]
        cutoffs[queue[donor]] += cutoffs[cell] - 1
        donor += cutoffs[queue[donor]] < 1
    return np.array(cutoffs), np.array(aliases)
