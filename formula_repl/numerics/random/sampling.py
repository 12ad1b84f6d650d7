"""Random positions, counted from 0, with or without replacement.

An equally likely position below n is drawn by rejection: take just enough random bits,
16 from each uniform, and try again if they spell n or more. Before R 3.6 it was simply
floor(n u), which `rounding` asks for.
"""

from operator import length_hint

import numpy as np

from formula_repl.numerics.arrays import Floats, Ints
from formula_repl.numerics.random.chains import visited
from formula_repl.numerics.random.random_stream import BLOCK, Stream

# Up to so many, single draws are quickest. Up to `_FEW`, a loop over many uniforms is.
_HANDFUL = 6
_FEW = 700


def one_below(stream: Stream, n: int) -> int:
    bits = (n - 1).bit_length()
    while True:
        number = int(65536.0 * stream.uniform())
        for _ in range(bits // 16) if bits >= 16 else ():
            number = number << 16 | int(65536.0 * stream.uniform())
        if (number := number & (1 << bits) - 1) < n:
            return number


def with_replacement(stream: Stream, n: int, size: int, *, rounding: bool = False) -> Ints:
    if rounding:
        return (n * stream.uniforms(size)).astype(np.int64)
    if size <= _HANDFUL:
        return np.array([one_below(stream, n) for _ in range(size)], dtype=np.int64)
    parts, bits = [], _bits(n)
    while wanted := min(size, BLOCK):
        candidates, cost = _candidates(stream, bits, int(1.1 * wanted * 2**bits / n) + 24)
        kept = (candidates < n).nonzero()[0][:wanted]
        stream.skip(cost * (kept.item(-1) + 1 if len(kept) else len(candidates)))
        parts.append(candidates[kept])
        size -= len(kept)
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def without_replacement(stream: Stream, n: int, size: int, *, rounding: bool = False) -> Ints:
    """Each draw picks from a pool, whose last member then fills the gap."""
    if rounding:
        picks = ((n - np.arange(size)) * stream.uniforms(size)).astype(np.int64)
        return _members_picked(picks, n)
    if size > _FEW:
        return _members_picked(_shrinking_picks(stream, n, size), n)
    members = []
    if n <= 8 * size:
        pool = list(range(n))
        for pick in _few_picks(stream, n, size):
            members.append(pool[pick])
            pool[pick] = pool[-1]
            pool.pop()
    else:
        moved: dict[int, int] = {}
        for pick in _few_picks(stream, n, size):
            n -= 1
            members.append(moved.get(pick, pick))
            moved[pick] = moved.get(n, n)
    return np.fromiter(members, np.int64, size)


def without_repeats(stream: Stream, n: int, size: int, *, rounding: bool = False) -> Ints:
    """Draw with replacement and discard repeats, as R does for a few out of very many."""
    drawn = np.empty(0, dtype=np.int64)
    while len(drawn) < size:
        more = with_replacement(stream, n, size - len(drawn), rounding=rounding)
        drawn = np.concatenate([drawn, more])
        drawn = drawn[np.sort(np.unique(drawn, return_index=True)[1])]
    return drawn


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
    pieces, cost = (uniforms * 65536.0).astype(np.int64), _cost(bits)
    if cost == 1:
        return pieces & ((1 << bits) - 1)
    starts = len(pieces) - cost + 1
    numbers = pieces[:starts:stride]
    for place in range(1, cost):
        numbers = numbers << 16 | pieces[place : starts + place : stride]
    return numbers & ((1 << bits) - 1)


def _few_picks(stream: Stream, n: int, size: int) -> list[int]:
    """Like `_shrinking_picks`, one at a time."""
    if size <= _HANDFUL or _cost(_bits(n)) > 1:
        return [one_below(stream, pool) for pool in range(n, n - size, -1)]
    picks: list[int] = []
    last, mask = n - size, (1 << _bits(n)) - 1
    # The pool needs one bit fewer when it is down to this.
    stop = max(last, (mask + 1) // 2)
    while True:
        pieces = (stream.peek(3 * (n - last) // 2 + 16) * 65536.0).astype(np.int64).tolist()
        unread = iter(pieces)
        for piece in unread:
            if (pick := piece & mask) < n:
                picks.append(pick)
                if (n := n - 1) == stop:
                    if n == last:
                        stream.skip(len(pieces) - length_hint(unread))
                        return picks
                    mask >>= 1
                    stop = max(last, (mask + 1) // 2)
        stream.skip(len(pieces))


def cells_and_heights(stream: Stream, n: int, size: int) -> tuple[Ints, Floats]:
    """Positions below n, each followed in the stream by a uniform."""
    cells, heights, filled = np.empty(size, dtype=np.int64), np.empty(size), 0
    bits = _bits(n)
    cost = _cost(bits)
    while filled < size:
        ahead = stream.peek((min(size - filled, BLOCK) + 16) * (2 * cost + 1))
        numbers = _spelt(ahead[:-1], bits, stride=1)
        fits = numbers < n
        starts = visited(cost + fits)
        found = starts[fits[starts]][: size - filled]
        stream.skip(found.item(-1) + cost + 1 if len(found) else starts.item(-1) + cost)
        drawn = slice(filled, filled + len(found))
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
    is_kept = candidates < pool - np.arange(len(candidates))
    doubtful = (~is_kept & (candidates < pool)).nonzero()[0]
    room = pool - candidates[doubtful] - is_kept.cumsum()[doubtful]
    verdicts = room > 0
    while np.count_nonzero((revised := verdicts.cumsum() - verdicts < room) != verdicts):
        verdicts = revised
    is_kept[doubtful] = verdicts
    return is_kept.nonzero()[0]


def _members_picked(picks: Ints, n: int) -> Ints:
    """Who stood at each picked place, found without replaying the moves one at a time."""
    size = len(picks)
    if not size:
        return picks
    if _bits(n) + (shift := _bits(size)) < 64:
        # Sorting numbers is several times as quick as finding their order.
        keys = np.sort(picks << shift | np.arange(size))
        order, places = keys & ((1 << shift) - 1), keys >> shift
    else:
        order = np.argsort(picks, kind="stable")
        places = picks[order]
    repeats = places[1:] == places[:-1]
    # Draw t moves whoever stands at place n - 1 - t. If an earlier draw had filled
    # that place, it is the member whom that draw moved: follow such links to their start.
    source = np.arange(size)
    final = (np.append(~repeats, True) & (places >= n - size)).nonzero()[0]
    source[n - 1 - places[final]] = order[final]
    while not np.array_equal(further := source[source], source):
        source = further
    members, again = picks.copy(), repeats.nonzero()[0]
    members[order[again + 1]] = n - 1 - source[order[again]]
    return members
