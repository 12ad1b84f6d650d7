"""R's default random stream: Mersenne Twister uniforms, and normals by inversion.

Every generator draws on the one sequence of uniforms. A rejection method cannot know
how many it will need, so it may `peek` at plenty and then `skip` only those it used.
"""

from collections.abc import Callable

import numpy as np

from formula_repl.numerics.arrays import Floats, Ints
from formula_repl.numerics.distributions.normal_quantile import normal_quantile

# Long runs are worked in blocks that stay in the processor's cache.
BLOCK = 16_384
_STATE_WORDS = 624
_WARM_UP = 51
# Half of 1 / (2^32 - 1) stands in for an exact zero.
_SMALLEST = 0.5 / (2**32 - 1)
# A normal takes its leading 27 bits from one uniform and the rest from the next.
_LEADING = 2.0**27
# Normals are worked out for so many places at a time, to serve small draws.
_NORMALS_AHEAD = 4096
# Up to so many draws, a loop is quicker than array operations.
FEW = 50
# A try is given so many uniforms to read beyond the last place that it may start at.
_SPARE = 32

# For a draw that starts at each of some uniforms, its value and how many uniforms it takes.
# A negative number is of those that a rejected try takes, and 0 marks a case too rare to work out.
Tries = Callable[[Floats], tuple[Floats, Ints]]


class Stream:
    """Unseeded, it starts from the operating system's entropy."""

    def __init__(self) -> None:
        self._twister = np.random.MT19937()
        self._ahead: Floats = np.empty(0)
        self._used = 0
        # The normal that would start at each uniform, from place `_normals_from` of those ahead.
        self._normals: Floats = np.empty(0)
        self._normals_from = 0
        # How many uniforms came before those ahead.
        self._passed = 0

    def seed(self, seed: int) -> None:
        """Fill the twister's state from the congruential generator x -> 69069 x + 1."""
        words = [seed := (69069 * seed + 1) % 2**32 for _ in range(_WARM_UP + _STATE_WORDS)]
        key = np.array(words[_WARM_UP:], dtype=np.uint32)
        self._twister.state = {
            "bit_generator": "MT19937",
            "state": {"key": key, "pos": _STATE_WORDS},
        }
        self._ahead, self._normals, self._used = np.empty(0), np.empty(0), 0
        self._normals_from = 0

    def peek(self, count: int) -> Floats:
        """The next uniforms, left in the stream. Do not write into them."""
        if (lacking := self._used + count - len(self._ahead)) > 0:
            words = self._twister.random_raw(max(lacking, 2048))
            fresh = np.maximum(words * 2.0**-32, _SMALLEST, dtype=np.float64)
            rest = self._ahead[self._used :]
            self._passed += self._used
            self._normals, self._normals_from = np.empty(0), 0
            self._ahead, self._used = np.concatenate([rest, fresh]) if len(rest) else fresh, 0
        return self._ahead[self._used : self._used + count]

    def skip(self, count: int) -> None:
        """Use up some of the uniforms that were peeked at."""
        self._used += count

    def uniform(self) -> float:
        if self._used == len(self._ahead):
            self.peek(1)
        self._used += 1
        return self._ahead.item(self._used - 1)

    def uniforms(self, count: int) -> Floats:
        if count <= BLOCK:
            result = self.peek(count).copy()
            self.skip(count)
            return result
        result = np.empty(count)
        for start in range(0, count, BLOCK):
            size = min(BLOCK, count - start)
            result[start : start + size] = self.peek(size)
            self.skip(size)
        return result

    def normal(self) -> float:
        place = self._take_normals(1)
        return self._normals.item(place)

    def normals(self, count: int) -> Floats:
        if 8 * count <= _NORMALS_AHEAD:
            place = self._take_normals(count)
            return self._normals[place : place + 2 * count : 2].copy()
        result = np.empty(count)
        for start in range(0, count, BLOCK):
            size = 2 * min(BLOCK, count - start)
            pairs = self.peek(size)
            result[start : start + BLOCK] = _normals_of(pairs[::2], pairs[1::2])
            self.skip(size)
        return result

    def chained(self, count: int, tries: Tries, draw: Callable[["Stream"], float]) -> Floats:
        """What calling `draw` so many times gives.

        Each draw starts where the last one ended, which is not known in advance. So `tries` works
        out a draw from every place at once, and only the chain through them is followed in turn.
        """
        result, filled = np.empty(count), 0
        while count - filled > FEW:
            values, lengths = tries(self.peek(min(count - filled, 4 * BLOCK) + _SPARE))
            steps, starts = lengths.data, list[int]()
            origin, place = self._passed + self._used, 0
            # Few enough places are read that the draws cannot be more than are wanted.
            end = min(len(steps), count - filled)
            while place < end:
                if (step := steps[place]) > 0:
                    starts.append(place)
                    place += step
                elif step < 0:
                    place -= step
                else:
                    self._used = origin + place - self._passed
                    values[place] = draw(self)
                    starts.append(place)
                    place = self._passed + self._used - origin
            self._used = origin + place - self._passed
            result[filled : filled + len(starts)] = values[
                np.fromiter(starts, np.int64, len(starts))
            ]
            filled += len(starts)
        result[filled:] = [draw(self) for _ in range(filled, count)]
        return result

    def _take_normals(self, count: int) -> int:
        """Use up the uniforms for some normals, and give the first one's place in `_normals`."""
        place = self._used - self._normals_from
        if place + 2 * count > len(self._normals):
            self._normals = normals_from_each(self.peek(_NORMALS_AHEAD))
            self._normals_from, place = self._used, 0
        self._used += 2 * count
        return place


def normals_from_each(uniforms: Floats) -> Floats:
    """The normal that starts at each uniform but the last."""
    leading, trailing = uniforms[:-1], uniforms[1:]
    blocks = (slice(start, start + BLOCK) for start in range(0, len(leading), BLOCK))
    return np.concatenate([_normals_of(leading[block], trailing[block]) for block in blocks])


def _normals_of(leading: Floats, trailing: Floats) -> Floats:
    return normal_quantile((np.floor(_LEADING * leading) + trailing) / _LEADING)
