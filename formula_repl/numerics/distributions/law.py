"""A probability distribution as a few formulas, and the edge cases that all of them share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from formula_repl.numerics.arrays import EPSILON, Floats, Mask

# Each takes the point, and then the distribution's parameters.
Formula: TypeAlias = Callable[..., Floats]
Bound: TypeAlias = Floats | float

_SMALLEST_NORMAL = np.finfo(float).tiny


@dataclass(frozen=True)
class Law:
    """The formulas need only be right inside the support, for valid parameters."""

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

    @property
    def is_discrete(self) -> bool:
        return self.inverses is None

    def density(self, x: Floats, *parameters: Floats, log: bool = False) -> Floats:
        low, high = self._bounds(parameters)
        impossible = np.isinf(x)
        if self.is_discrete:
            impossible, x = impossible | is_fractional(x), np.rint(x)
        if self.exact_density and not log:
            inner = self.exact_density(x, *parameters)
        else:
            inner = self.log_density(x, *parameters)
            inner = inner if log else np.exp(inner)
        if _is_everywhere(self.valid(*parameters) & (low < x) & (x < high) & ~impossible, inner):
            return inner
        if not self.is_discrete:
            inner = np.where(low == high, np.inf, inner)
        result = np.where(impossible | (x < low) | (x > high), -np.inf if log else 0.0, inner)
        return np.where(self.valid(*parameters), result, np.nan)

    def probability(
        self, x: Floats, *parameters: Floats, lower: bool = True, log: bool = False
    ) -> Floats:
        x = np.floor(x + 1e-7) if self.is_discrete else x
        result = self._log_tail(x, parameters, lower) if log else self._tail(x, parameters, lower)
        return np.where(self.valid(*parameters), result, np.nan)

    def quantile(
        self, p: Floats, *parameters: Floats, lower: bool = True, log: bool = False
    ) -> Floats:
        share, rest = (np.exp(p), -np.expm1(p)) if log else (p, 1 - p)
        valid = self.valid(*parameters) & (share >= 0) & (rest >= 0)
        nothing = p == (-np.inf if log else 0)
        if self.inverses is None:
            inner = self._search(np.where(valid & ~nothing, p, np.nan), parameters, lower, log)
        else:
            direct, opposite = self.inverses if lower else self.inverses[::-1]
            inner = direct(share, *parameters)
            if log:
                inner = np.where(share < 0.5, inner, opposite(rest, *parameters))
                if (remote := valid & ~nothing & (share < _SMALLEST_NORMAL)).any():
                    found = self._search(np.where(remote, p, np.nan), parameters, lower, log)
                    inner = np.where(remote, found, inner)
        low, high = self._bounds(parameters)
        if _is_everywhere(valid & ~nothing & (rest != 0) & (low != high), inner):
            return inner
        start, end = self.support(*parameters)[:: 1 if lower else -1]
        return np.select(
            [~valid, nothing, rest == 0, low == high], [np.nan, start, end, low], inner
        )

    def at(self, x: float, *parameters: float, lower: bool = True) -> float:
        """`probability` for single numbers."""
        return float(self.probability(*np.array([[x, *parameters]], float).T, lower=lower)[0])

    def point(self, p: float, *parameters: float, lower: bool = True) -> float:
        """`quantile` for single numbers."""
        return float(self.quantile(*np.array([[p, *parameters]], float).T, lower=lower)[0])

    def _bounds(self, parameters: tuple[Floats, ...]) -> tuple[Bound, Bound]:
        low, high = self.support(*parameters)
        if self.certain is None:
            return low, high
        if _is_everywhere(varies := np.isnan(only := self.certain(*parameters)), only):
            return low, high
        return np.where(varies, low, only), np.where(varies, high, only)

    def _tail(self, x: Floats, parameters: tuple[Floats, ...], lower: bool) -> Floats:
        low, high = self._bounds(parameters)
        inner = (self.below if lower else self.above)(x, *parameters)
        before = x < low if self.is_discrete else x <= low
        return np.where(x >= high, float(lower), np.where(before, float(not lower), inner))

    def _log_tail(self, x: Floats, parameters: tuple[Floats, ...], lower: bool) -> Floats:
        tail = self._tail(x, parameters, lower)
        result = np.where(tail < 0.5, np.log(tail), np.log1p(-self._tail(x, parameters, not lower)))
        if (vanished := (tail < _SMALLEST_NORMAL) & np.isfinite(x)).any():
            x, *spread = (array[vanished] for array in np.broadcast_arrays(x, *parameters))
            result[vanished] = self._log_remote_tail(x, tuple(spread), lower)
        return result

    def _log_remote_tail(self, x: Floats, parameters: tuple[Floats, ...], lower: bool) -> Floats:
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

    def _search(self, p: Floats, parameters: tuple[Floats, ...], lower: bool, log: bool) -> Floats:
        """The least x whose tail reaches p, by bisection. A NaN in p is passed over."""
        # Rounding must not carry a probability that a count has exactly on to the next count.
        slack = (8 * EPSILON if self.is_discrete else 0) * np.abs(p)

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


def _is_everywhere(condition: Mask, result: Floats) -> bool:
    """Does a condition hold for every element of a result, so that no edge case is left?"""
    return condition.shape == result.shape and np.count_nonzero(condition) == condition.size


def is_fractional(x: Floats) -> Mask:
    """Is a supposed count further from a whole number than rounding could explain?"""
    return np.abs(x - np.rint(x)) > 1e-9 * np.maximum(1, np.abs(x))
