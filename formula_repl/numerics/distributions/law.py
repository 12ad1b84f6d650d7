"""A probability distribution as a few formulas, and the edge cases that all of them share."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from formula_repl.numerics.arrays import EPSILON, Floats, Mask
from formula_repl.numerics.distributions.cases import (
    Bound,
    Formula,
    by_case,
    is_between,
    is_whole,
    single,
)

Parameters = Sequence[Floats]

_SMALLEST_NORMAL = sys.float_info.min
# So few quantiles of counts are searched for one at a time.
_FEW = 8


@dataclass(frozen=True)
class Law:
    """Each formula takes the point and then the parameters, as arrays or as single numbers.

    It need only be right inside the support, for valid parameters. The `usual_` methods answer
    where there is no edge case, and otherwise give None. Only they take single numbers.
    """

    valid: Callable[..., Mask]
    support: Callable[..., tuple[Bound, Bound]]
    log_density: Formula
    # P(X <= x) and P(X > x), each computed directly so that a small one keeps its digits.
    below: Formula
    above: Formula
    # Their inverses. A distribution of counts has none: its quantiles are searched for.
    inverses: tuple[Formula, Formula] | None = None
    exact_density: Formula | None = None
    # Where the parameters leave a single possible value, that value; elsewhere NaN.
    certain: Formula | None = None
    # A quick test that all of the parameters are valid and leave something to chance.
    is_regular: Callable[..., bool] = lambda *_: False
    # Rounding must not carry a probability that a count has exactly on to the next count.
    slack: float = 8 * EPSILON

    @property
    def is_discrete(self) -> bool:
        return self.inverses is None

    def usual_density(self, x: Floats, parameters: Parameters, log: bool) -> Floats | None:
        if not self.is_regular(*parameters):
            return None
        low, high = self.support(*parameters)
        if self.inverses is None:
            is_inside = is_between(x, low - 0.5, high + 0.5) and is_whole(x)
        else:
            is_inside = is_between(x, low, high)
        return self.inner_density(x, parameters, log) if is_inside else None

    def usual_probability(
        self, x: Floats, parameters: Parameters, lower: bool, log: bool
    ) -> Floats | None:
        if not self.is_regular(*parameters):
            return None
        low, high = self.support(*parameters)
        if self.inverses is None:
            x, low = np.floor(x + 1e-7), low - 0.5
        if not is_between(x, low, high):
            return None
        near, far = (self.below, self.above) if lower else (self.above, self.below)
        tail = near(x, *parameters)
        if not log:
            return tail
        return _log_of(tail, far, x, *parameters) if is_between(tail, _SMALLEST_NORMAL, 2) else None

    def usual_quantile(
        self, p: Floats, parameters: Parameters, lower: bool, log: bool
    ) -> Floats | None:
        if log or not (self.is_regular(*parameters) and is_between(p, 0.0, 1.0)):
            return None
        if self.inverses:
            return self.inverses[not lower](p, *parameters)
        if any(x.size > 1 for x in parameters) or p.size > _FEW:
            return None
        given = [single(x.item()) for x in parameters]
        counts = np.array([self._count(share, given, lower) for share in p.flat], float)
        return counts.reshape(p.shape)[()]

    def density(self, x: Floats, *parameters: Floats, log: bool = False) -> Floats:
        if (usual := self.usual_density(x, parameters, log)) is not None:
            return usual
        low, high = self._bounds(parameters)
        impossible = np.isinf(x)
        if self.is_discrete:
            impossible, x = impossible | is_fractional(x), np.rint(x)
        inner = self.inner_density(x, parameters, log)
        if not self.is_discrete:
            inner = np.where(low == high, np.inf, inner)
        result = np.where(impossible | (x < low) | (x > high), -np.inf if log else 0.0, inner)
        return np.where(self.valid(*parameters), result, np.nan)

    def probability(
        self, x: Floats, *parameters: Floats, lower: bool = True, log: bool = False
    ) -> Floats:
        if (usual := self.usual_probability(x, parameters, lower, log)) is not None:
            return usual
        x = np.floor(x + 1e-7) if self.is_discrete else x
        result = self._log_tail(x, parameters, lower) if log else self._tail(x, parameters, lower)
        return np.where(self.valid(*parameters), result, np.nan)

    def quantile(
        self, p: Floats, *parameters: Floats, lower: bool = True, log: bool = False
    ) -> Floats:
        if (usual := self.usual_quantile(p, parameters, lower, log)) is not None:
            return usual
        share, rest = (np.exp(p), -np.expm1(p)) if log else (p, 1 - p)
        valid = self.valid(*parameters) & (share >= 0) & (rest >= 0)
        nothing = p == (-np.inf if log else 0)
        if self.inverses is None:
            is_inside = valid & ~nothing & (rest != 0)
            inner = self._counts(np.where(is_inside, p, np.nan), parameters, lower, log)
        else:
            direct, opposite = self.inverses if lower else self.inverses[::-1]
            inner = direct(share, *parameters)
            if log:
                inner = np.where(share < 0.5, inner, opposite(rest, *parameters))
                if (remote := valid & ~nothing & (share < _SMALLEST_NORMAL)).any():
                    found = self._search(np.where(remote, p, np.nan), parameters, lower, log)
                    inner = np.where(remote, found, inner)
        low, high = self._bounds(parameters)
        first, last = self.support(*parameters)
        start, end = (first, high if self.is_discrete else last)[:: 1 if lower else -1]
        return np.select(
            [~valid, nothing, rest == 0, low == high], [np.nan, start, end, low], inner
        )

    def at(self, x: float, *parameters: float, lower: bool = True) -> float:
        """`probability` for single numbers."""
        point, *given = map(single, (x, *parameters))
        if (usual := self.usual_probability(point, given, lower, False)) is not None:
            return float(usual)
        return float(self.probability(*np.array([[x, *parameters]], float).T, lower=lower)[0])

    def point(self, p: float, *parameters: float, lower: bool = True) -> float:
        """`quantile` for single numbers."""
        share, *given = map(single, (p, *parameters))
        if (usual := self.usual_quantile(share, given, lower, False)) is not None:
            return float(usual)
        return float(self.quantile(*np.array([[p, *parameters]], float).T, lower=lower)[0])

    def inner_density(self, x: Floats, parameters: Parameters, log: bool) -> Floats:
        if log:
            return self.log_density(x, *parameters)
        if self.exact_density:
            return self.exact_density(x, *parameters)
        return np.exp(self.log_density(x, *parameters))

    def _bounds(self, parameters: Parameters) -> tuple[Bound, Bound]:
        low, high = self.support(*parameters)
        if self.certain is None:
            return low, high
        varies = np.isnan(only := self.certain(*parameters))
        return np.where(varies, low, only), np.where(varies, high, only)

    def _tail(self, x: Floats, parameters: Parameters, lower: bool) -> Floats:
        low, high = self._bounds(parameters)
        inner = (self.below if lower else self.above)(x, *parameters)
        before = x < low if self.is_discrete else x <= low
        return np.where(x >= high, float(lower), np.where(before, float(not lower), inner))

    def _log_tail(self, x: Floats, parameters: Parameters, lower: bool) -> Floats:
        tail = self._tail(x, parameters, lower)
        result = _log_of(tail, lambda x, *given: self._tail(x, given, not lower), x, *parameters)
        if (vanished := (tail < _SMALLEST_NORMAL) & np.isfinite(x)).any():
            x, *spread = (array[vanished] for array in np.broadcast_arrays(x, *parameters))
            result[vanished] = self._log_remote_tail(x, tuple(spread), lower)
        return result

    def _log_remote_tail(self, x: Floats, parameters: Parameters, lower: bool) -> Floats:
        """A tail too small for a double: add up the density relative to its value at x."""
        low, high = self._bounds(parameters)
        if self.is_discrete:
            steps = np.arange(2000.0)[:, None]
            points, log_weights = x - steps if lower else x + 1 + steps, np.zeros_like(steps)
        else:
            # The exp-sinh rule for a half line, which a bounded tail is first mapped onto.
            t = np.arange(-4.2, 4.2, 1 / 64)[:, None]
            reach = np.exp(np.pi / 2 * np.sinh(t))
            log_weights = np.log(reach * np.pi / 2 * np.cosh(t) / 64)
            room = x - low if lower else high - x
            unit = np.where(np.isinf(room), np.abs(x), room)
            squeeze = np.where(np.isinf(room), 1, 1 / (1 + reach))
            points = x + (-1 if lower else 1) * unit * reach * squeeze
            log_weights = log_weights + np.log(unit) + 2 * np.log(squeeze)
        terms = self.density(points, *parameters, log=True) + log_weights
        return np.asarray(np.logaddexp.reduce(np.where(terms < np.inf, terms, -np.inf), axis=0))

    def _count(self, p: float, parameters: Parameters, lower: bool) -> float:
        """What `_search` gives for single numbers."""
        first, last = self.support(*parameters)

        def reaches(x: float) -> bool:
            if x >= last:
                return True
            if lower:
                return not self.below(single(x), *parameters) < p - self.slack * p
            return not self.above(single(x), *parameters) > p + self.slack * p

        low, high = float(first) - 1, float(first) + 1
        while not reaches(high):
            low, high = high, 2 * high
        while low < (middle := (low + high) // 2) < high:
            low, high = (low, middle) if reaches(middle) else (middle, high)
        return high

    def _counts(self, p: Floats, parameters: Parameters, lower: bool, log: bool) -> Floats:
        """What `_search` gives. Many quantiles of one distribution are read from a table."""
        known = p[~np.isnan(p)]
        if len(known) > 2 and all(parameter.size == 1 for parameter in parameters):
            ends = self._search(np.array([known.min(), known.max()]), parameters, lower, log)
            if np.ptp(ends) < 8 * len(known):
                counts = np.arange(ends.min(), ends.max() + 1)
                tails = self.probability(counts[:-1], *parameters, lower=lower, log=log)
                sign = 1 if lower else -1
                return counts[np.searchsorted(sign * tails, sign * p - self.slack * np.abs(p))]
        return self._search(p, parameters, lower, log)

    def _search(self, p: Floats, parameters: Parameters, lower: bool, log: bool) -> Floats:
        """The least x whose tail reaches p, by bisection. A NaN in p is passed over."""
        slack = (self.slack if self.is_discrete else 0) * np.abs(p)

        def reaches(x: Floats) -> Mask:
            tail = self.probability(x, *parameters, lower=lower, log=log)
            return ~(tail < p - slack if lower else tail > p + slack) | np.isinf(x)

        high = np.ones(np.broadcast_shapes(p.shape, *(array.shape for array in parameters)))
        low = -high
        while not (enough := reaches(high)).all():
            high = np.where(enough, high, 2 * high)
        while (too_far := reaches(low) & np.isfinite(low) & ~np.isnan(p)).any():
            low = np.where(too_far, 2 * low, low)
        while True:
            middle = np.floor((low + high) / 2) if self.is_discrete else (low + high) / 2
            if not (is_open := (low < middle) & (middle < high) & ~np.isnan(p)).any():
                return high
            enough = reaches(middle)
            low = np.where(is_open & ~enough, middle, low)
            high = np.where(is_open & enough, middle, high)


def _log_of(tail: Floats, other_tail: Formula, *arguments: Floats) -> Floats:
    """A tail near 1 has lost the digits of its logarithm, which the other tail keeps."""
    return by_case(
        tail < 0.5,
        lambda tail, *_: np.log(tail),
        lambda _, *given: np.log1p(-other_tail(*given)),
        tail,
        *arguments,
    )


def is_fractional(x: Floats) -> Mask:
    """Is a supposed count further from a whole number than rounding could explain?"""
    return np.abs(x - np.rint(x)) > 1e-9 * np.maximum(1, np.abs(x))
