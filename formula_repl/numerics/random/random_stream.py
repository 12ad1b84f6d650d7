"""R's default random stream: Mersenne Twister uniforms, and normals by inversion.

Every generator draws on the one sequence of uniforms. A rejection method cannot know
how many it will need, so it may `peek` at plenty and then `skip` only those it used.
"""

from collections.abc import Callable
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.distributions.normal_quantile import normal_quantile
from formula_repl.numerics.random.chains import Chain, Tried

# Long runs are worked in blocks that stay in the processor's cache.
BLOCK = 16_384
_STATE_WORDS = 624
_WARM_UP = 51
# The state is filled from the generator x -> 69069 x + 1, whose every term is a x + c of the seed.
_SEED_FACTORS = np.full(_WARM_UP + _STATE_WORDS, 69069, np.uint32).cumprod(dtype=np.uint32)
_SEED_OFFSETS = _SEED_FACTORS.cumsum(dtype=np.uint32) - _SEED_FACTORS + 1
# Half of 1 / (2^32 - 1) stands in for an exact zero.
_SMALLEST = 0.5 / (2**32 - 1)
# A normal takes its leading 27 bits from one uniform and the rest from the next.
_LEADING = 2.0**27
# Uniforms and normals are worked out for so many places at a time, to serve small draws.
_AHEAD = 4096
# A chain pays for so many draws, whether one call asks for them or several in close succession.
_WORTH_A_CHAIN = 300
# A try is given so many uniforms to read beyond the last place that it may start at.
_SPARE = 32


class Method(NamedTuple):
    """Two ways to the same variates, which must not be degenerate for `tries`."""

    # Takes the stream and the parameters.
    draw: Callable[..., float]
    # Takes the parameters and some uniforms.
    tries: Callable[..., Tried]
    # About how many uniforms a draw takes.
    cost: float


_Request = tuple[Method, tuple[float, ...]]


class Stream:
    """Unseeded, it starts from the operating system's entropy."""

    def __init__(self) -> None:
        self._twister = np.random.MT19937()
        state = self._twister.state["state"]
        self.restore(state["key"].tolist(), state["pos"])

    def restore(self, words: list[int], place: int) -> None:
        """Go on from a state of the twister: its words, and how many of them are used."""
        self._twister.state = _twister_state(words, place)
        # The last state that is known, and how many uniforms came before it.
        self._known = words, place, 0
        self._ahead: Floats = np.empty(0)
        # A memory view gives Python's numbers much sooner than an array does.
        self._items = self._ahead.data
        # How many uniforms came before those ahead, and how many of those ahead are used up.
        self._passed = self._used = 0
        # The normal that would start at each uniform, from place `_normals_from` of those ahead.
        self._normals: Floats = np.empty(0)
        self._normal_items, self._normals_from = self._normals.data, 0
        self._chains: dict[_Request, Chain] = {}
        self._asked_lately: dict[_Request, int] = {}
        self._will_rewind = False

    def seed(self, seed: int) -> None:
        words = _SEED_FACTORS * np.uint32(seed % 2**32) + _SEED_OFFSETS
        self.restore(words[_WARM_UP:].tolist(), _STATE_WORDS)

    @property
    def position(self) -> int:
        """How many uniforms have been used since the last seed."""
        return self._passed + self._used

    def state(self) -> tuple[list[int], int]:
        """What `restore` needs to come back here. The twister itself has run on ahead."""
        words, place, before = self._known
        twister, here = np.random.MT19937(0), self.position
        twister.state = _twister_state(words, place)
        twister.random_raw(here - before, output=False)
        state = twister.state["state"]
        self._known = state["key"].tolist(), state["pos"], here
        return self._known[:2]

    def peek(self, count: int) -> Floats:
        """The next uniforms, left in the stream. Do not write into them."""
        if (lacking := self._used + count - len(self._ahead)) > 0:
            self._extend(max(lacking, self._reach()))
        return self._ahead[self._used : self._used + count]

    def skip(self, count: int) -> None:
        """Use up some of the uniforms that were peeked at."""
        self._used += count

    def uniform(self) -> float:
        try:
            u: float = self._items[self._used]
        except IndexError:
            u = self.peek(1).item()
        self._used += 1
        return u

    def uniforms(self, count: int) -> Floats:
        if count <= BLOCK:
            result = self.peek(count).copy()
            self._used += count
            return result
        result = np.empty(count)
        for start in range(0, count, BLOCK):
            size = min(BLOCK, count - start)
            result[start : start + size] = self.peek(size)
            self._used += size
        return result

    def normal(self) -> float:
        try:
            z: float = self._normal_items[self._used - self._normals_from]
        except IndexError:
            return self.normals(1).item()
        self._used += 2
        return z

    def normals(self, count: int) -> Floats:
        if 8 * count <= _AHEAD:
            place = self._used - self._normals_from
            if place + 2 * count > len(self._normals):
                self._normals = normals_from_each(self.peek(max(self._reach(), 2 * count + 1)))
                self._normal_items, self._normals_from, place = self._normals.data, self._used, 0
            self._used += 2 * count
            return self._normals[place : place + 2 * count : 2].copy()
        result = np.empty(count)
        for start in range(0, count, BLOCK):
            size = 2 * min(BLOCK, count - start)
            pairs = self.peek(size)
            result[start : start + BLOCK] = _normals_of(pairs[::2], pairs[1::2])
            self._used += size
        return result

    def in_turn(
        self, count: int, draw: Callable[..., float], *parameters: Floats | float
    ) -> Floats:
        """Single draws. A parameter is the same for all, or has a value for each."""
        columns = [p.tolist() if isinstance(p, np.ndarray) else repeat(p) for p in parameters]
        return np.fromiter(map(draw, repeat(self, count), *columns), float, count)

    def chained(self, count: int, method: Method, *parameters: float) -> Floats:
        """What `in_turn` gives, sooner."""
        request = method, parameters
        asked = self._asked_lately.get(request, 0)
        self._asked_lately[request] = min(asked + count, 4 * _WORTH_A_CHAIN)
        is_habit = asked >= _WORTH_A_CHAIN
        if not is_habit and count < _WORTH_A_CHAIN:
            return self.in_turn(count, method.draw, *parameters)
        result, filled = np.empty(count), 0
        while wanted := count - filled:
            chain, here = self._chains.get(request), self._passed + self._used
            if chain and (taken := chain.take(here, wanted)):
                values, end = taken
                self._used = end - self._passed
            else:
                # After draws of another kind, a few single ones usually rejoin the chain.
                values = self.in_turn(min(wanted, filled + 2, 32), method.draw, *parameters)
                is_spent = not chain or here >= chain.end
                if wanted >= _WORTH_A_CHAIN * (1 if is_spent else 2) or (is_spent and is_habit):
                    places = int(1.1 * method.cost * wanted) + (2 * _AHEAD if is_habit else _SPARE)
                    self._chains[request] = self._chain(min(places, 4 * BLOCK), *request)
            result[filled : filled + len(values)] = values
            filled += len(values)
        return result

    def _chain(self, places: int, method: Method, parameters: tuple[float, ...]) -> Chain:
        """The draws that would start within so many places. None is used up."""
        tried = method.tries(*parameters, self.peek(places + _SPARE))
        used, passed = self._used, self._passed
        normals = self._normals, self._normal_items, self._normals_from

        def rare(place: int) -> tuple[float, int]:
            self._used = place - passed
            return method.draw(self, *parameters), passed + self._used

        self._will_rewind = True
        try:
            return Chain(passed + used, tried, rare)
        finally:
            self._used, self._will_rewind = used, False
            self._normals, self._normal_items, self._normals_from = normals

    def _reach(self) -> int:
        """How far to work ahead. Not far at first, since a loop may set the seed at every turn."""
        return min(_AHEAD, 64 + 4 * (self._passed + self._used))

    def _extend(self, count: int) -> None:
        dropped = 0 if self._will_rewind else self._used
        kept = self._ahead[dropped:]
        ahead = np.empty(len(kept) + count)
        ahead[: len(kept)], fresh = kept, ahead[len(kept) :]
        np.multiply(self._twister.random_raw(count).view(np.int64), 2.0**-32, out=fresh)
        if not fresh[fresh.argmin()]:
            fresh[fresh == 0] = _SMALLEST
        self._ahead, self._items = ahead, ahead.data
        self._passed += dropped
        self._used -= dropped
        self._normals_from -= dropped
        if self._asked_lately:
            self._asked_lately = {r: n // 2 for r, n in self._asked_lately.items() if n > 16}
            self._chains = {r: c for r, c in self._chains.items() if c.end > self._passed}


def _twister_state(words: list[int], place: int) -> Any:
    return {"bit_generator": "MT19937", "state": {"key": words, "pos": place}}


def normals_from_each(uniforms: Floats) -> Floats:
    """The normal that starts at each uniform but the last."""
    leading, trailing = uniforms[:-1], uniforms[1:]
    blocks = (slice(start, start + BLOCK) for start in range(0, len(leading), BLOCK))
    return np.concatenate([_normals_of(leading[block], trailing[block]) for block in blocks])


def _normals_of(leading: Floats, trailing: Floats) -> Floats:
    return normal_quantile((np.floor(_LEADING * leading) + trailing) / _LEADING)
