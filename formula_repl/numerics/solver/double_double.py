"""Arrays with about 32 digits, each number held as the sum of two doubles.

The exact sum is Knuth's and the exact product Dekker's. Long sums split their terms
at a common power of two, so that the leading parts add with no rounding (Rump, Ogita
and Oishi). `longdouble` would be simpler, but is a plain double on some machines.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from formula_repl.numerics.arrays import Floats, Ints

_SPLITTER = 2.0**27 + 1


class Wide(NamedTuple):
    high: Floats
    low: Floats

    @classmethod
    def of(cls, numbers: Floats) -> "Wide":
        return cls(numbers, np.zeros(numbers.shape))

    @property
    def rounded(self) -> Floats:
        return self.high + self.low

    def at(self, index: Ints | slice | tuple[slice, None]) -> "Wide":
        return Wide(self.high[index], self.low[index])

    def put(self, index: Ints, other: "Wide") -> None:
        self.high[index], self.low[index] = other

    def plus(self, other: "Wide") -> "Wide":
        high, error = _exact_sum(self.high, other.high)
        return _exact_sum(high, error + self.low + other.low)

    def times(self, factor: Floats | None) -> "Wide":
        """None stands for one."""
        if factor is None:
            return self
        high = self.high * factor
        (a, a_rest), (b, b_rest) = _halves(self.high), _halves(factor)
        error = a * b - high + a * b_rest + a_rest * b + a_rest * b_rest
        return Wide(high, error + self.low * factor)

    def sum(self, axis: int) -> "Wide":
        return self._reduced(lambda terms: np.add.reduce(terms, axis), axis)

    def sum_by_code(self, codes: Ints, count: int) -> "Wide":
        return self._reduced(lambda terms: np.asarray(np.bincount(codes, terms, count), float), 0)

    def _reduced(self, add: Callable[[Floats], Floats], axis: int) -> "Wide":
        headroom = (self.high.shape[axis] + 1).bit_length()
        largest = np.maximum.reduce(np.abs(self.high), axis, keepdims=True, initial=0.0)
        pivot = np.ldexp(1.0, np.frexp(largest)[1] + headroom)
        leading = self.high + pivot - pivot
        rest = self.high - leading
        pivot = np.ldexp(pivot, headroom - 53)
        middle = rest + pivot - pivot
        high, error = _exact_sum(add(leading), add(middle))
        return _exact_sum(high, error + add(rest - middle + self.low))


def _exact_sum(a: Floats, b: Floats) -> Wide:
    total = a + b
    from_b = total - a
    return Wide(total, (a - (total - from_b)) + (b - from_b))


def _halves(numbers: Floats) -> tuple[Floats, Floats]:
    """Two parts of 26 bits, whose products are exact."""
    scaled = _SPLITTER * numbers
    high = scaled - (scaled - numbers)
    return high, numbers - high
