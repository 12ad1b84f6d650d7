"""Draws that take varying numbers of uniforms, worked out many at a time.

Each draw starts where the last one ended, which is not known in advance. So a draw is tried from
every place in the stream at once, and then the chain through those places is followed.
"""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from formula_repl.numerics.arrays import Floats, Ints

# For a draw that starts at each of some uniforms, its value and how many uniforms it takes.
# A negative number is of those that a rejected try takes, and 0 marks a case too rare to work out.
Tried = tuple[Floats, Ints]
# A loop follows the chain in strides of two to this power, and array operations fill them in.
_DOUBLINGS = 4


class Chain:
    """The draws that follow one another from `origin`, the place in the stream of the first try.

    `rare` gives the value and the end of the draw that starts at a place in the stream.
    """

    def __init__(self, origin: int, tried: Tried, rare: Callable[[int], tuple[float, int]]) -> None:
        values, lengths = tried

        def settle(place: int) -> int:
            values[place], end = rare(origin + place)
            lengths[place] = end - origin - place
            return end - origin

        places = visited(np.abs(lengths), settle)
        places = places[lengths[places] > 0]
        self._values = values[places]
        self._bounds = np.concatenate([[origin], origin + places + lengths[places]]).data
        self.end: int = self._bounds[-1]

    def take(self, start: int, most: int) -> tuple[Floats, int] | None:
        """Some draws and the place where they end, if one of them starts at `start`."""
        first = bisect_left(self._bounds, start)
        if start >= self.end or self._bounds[first] != start:
            return None
        values = self._values[first : first + most]
        return values, self._bounds[first + len(values)]


def visited(steps: Ints, settle: Callable[[int], int] = lambda place: place + 1) -> Ints:
    """The places that are stepped on from the first. `settle` leads on from a step of 0."""
    end = len(steps)
    following = np.arange(end + 1)
    following[:-1] += steps
    leaps = [np.minimum(following, end, out=following)]
    for _ in range(_DOUBLINGS):
        leaps.append(leaps[-1].take(leaps[-1]))
    longest, place, strides = leaps.pop().data, 0, []
    while place < end:
        strides.append(place)
        place = further if (further := longest[place]) > place else settle(place)
    places: Ints = np.array(strides)
    for leap in reversed(leaps):
        finer = np.empty(2 * len(places), dtype=np.int64)
        finer[::2], finer[1::2] = places, leap.take(places)
        places = finer
    # A stride marks time at a step of 0, and at the end.
    return places.compress(places != np.append(places[1:], end))
