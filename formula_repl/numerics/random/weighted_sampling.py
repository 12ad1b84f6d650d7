"""Random positions, counted from 0, each with a chance of its own."""

from bisect import bisect_left
from itertools import accumulate

import numpy as np

from formula_repl.numerics.arrays import Floats, Ints
from formula_repl.numerics.random.random_stream import Stream
from formula_repl.numerics.random.sampling import cells_and_heights

# With more than so many positions of fair weight, R changes to the alias method.
_ALIAS_FROM = 200
# Up to so many weights, lists are quicker than arrays.
_SHORT = 200


def with_replacement(stream: Stream, shares: Floats, size: int, *, rounding: bool = False) -> Ints:
    """`shares` add up to 1."""
    n = len(shares)
    if n <= _ALIAS_FROM or np.count_nonzero(n * shares > 0.1) <= _ALIAS_FROM:
        order = _heaviest_first(shares)
        return order[shares[order[:-1]].cumsum().searchsorted(stream.uniforms(size))]
    cutoffs, aliases = _alias_table(shares)
    if rounding:
        spots = n * stream.uniforms(size)
        cells, heights = spots.astype(np.int64), spots % 1
    else:
        cells, heights = cells_and_heights(stream, n, size)
    return np.where(heights < cutoffs[cells], cells, aliases[cells])


def one(stream: Stream, shares: list[float]) -> int:
    """A single draw from a few, which is the same with and without replacement."""
    u, reached, order = stream.uniform(), 0.0, _few_heaviest_first(shares)
    for position in order:
        if u <= (reached := reached + shares[position]):
            break
    return position


def without_replacement(stream: Stream, shares: Floats, size: int) -> Ints:
    order = _heaviest_first(shares)
    left, mass = shares[order], 1.0
    if size == 1:
        return order[[_locate(left, stream.uniform())[0]]]
    if len(left) <= _SHORT:
        return np.array(_few_without_replacement(stream, order.tolist(), left.tolist(), size), int)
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


def _few_without_replacement(
    stream: Stream, order: list[int], shares: list[float], size: int
) -> list[int]:
    drawn, mass = [], 1.0
    for u in stream.uniforms(size).tolist():
        place = min(bisect_left(list(accumulate(shares)), mass * u), len(shares) - 1)
        drawn.append(order.pop(place))
        mass -= shares.pop(place)
    return drawn


def _locate(weights: Floats, target: float) -> tuple[int, float]:
    """The weight in which a running total reaches the target, and how far into it."""
    running = weights.cumsum()
    place = int(running.searchsorted(min(max(target, 5e-324), running[-1])))
    return place, target - (running[place - 1] if place else 0)


def _heaviest_first(weights: Floats) -> Ints:
    """Positions by falling weight. Ties fall as heapsort leaves them, as they do in R."""
    order = weights.argsort()[::-1]
    falling = weights[order]
    if not np.count_nonzero(falling[1:] == falling[:-1]):
        return order
    return np.array(_heapsorted(weights.tolist()))


def _few_heaviest_first(weights: list[float]) -> list[int]:
    if len(set(weights)) < len(weights):
        return _heapsorted(weights)
    return sorted(range(len(weights)), key=weights.__getitem__, reverse=True)


def _heapsorted(keys: list[float]) -> list[int]:
    heap = list(range(len(keys)))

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
    return heap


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
