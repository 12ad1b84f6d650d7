"""One direction of a plot: its limits, its place on the page, and where R puts its ticks."""

import math
from datetime import UTC
from typing import NamedTuple

import numpy as np

from formula_repl.digits import format_numbers
from formula_repl.errors import RxError
from formula_repl.numerics.pretty import pretty
from formula_repl.values.core import Array, Floats, Mask

_PADDING = 0.04
# Beyond these, the arithmetic of drawing overflows.
_LARGEST, _LARGEST_POWER = 1e300, 307


class Scale(NamedTuple):
    """`low` and `high` are as in `par("usr")`: on a log axis, powers of ten."""

    low: float
    high: float
    # In inches, from the page's lower left corner.
    start: float
    length: float
    log: bool = False
    dated: bool = False

    @property
    def end(self) -> float:
        return self.start + self.length

    @property
    def limits(self) -> Floats:
        """The data values at the two ends."""
        return self.at_inches(np.array([self.start, self.end]))

    def inches(self, values: Floats) -> Floats:
        places = np.log10(values) if self.log else values
        return self.start + (places - self.low) / (self.high - self.low) * self.length

    def at_inches(self, inches: Floats) -> Floats:
        places = self.low + (inches - self.start) / self.length * (self.high - self.low)
        return 10**places if self.log else places

    def holds(self, values: Floats) -> Mask:
        return np.abs(self.inches(values) - (self.start + self.end) / 2) <= self.length * 0.500001

    def covering(self, limits: Floats, name: str, *, log: bool, padded: bool) -> "Scale":
        """This scale over some data limits, which may run backwards."""
        if len(limits) != 2:
            raise RxError(f"invalid '{name}' value", hint="Give two numbers, as in c(0, 10).")
        low, high = (np.log10(limits) if log else limits).tolist()
        if not (abs(low) < _LARGEST and abs(high) < _LARGEST):
            hint = "A log axis needs positive limits." if log else "Are all the values missing?"
            raise RxError(f"need finite '{name}' values", hint=hint)
        if abs(high - low) <= max(abs(low) * 1e-13, 1 / _LARGEST):
            reach = 0.4 * abs(low) if abs(low) > 1 / _LARGEST else 1
            low, high = low - reach, high + reach
        padding = (high - low) * _PADDING * padded
        low, high = low - padding, high + padding
        if log:
            low, high = np.clip([low, high], -_LARGEST_POWER, _LARGEST_POWER).tolist()
        return self._replace(low=low, high=high, log=log)

    def ticks(self, intervals: int = 5) -> Floats:
        low, high = sorted(self.limits.tolist())
        if self.dated and not self.log and high - low > intervals and max(-low, high) < 500_000:
            ticks = _date_ticks(low, high)
        elif not self.log or not len(ticks := _log_ticks(*sorted((self.low, self.high)))):
            ticks = pretty(low, high, intervals, min_n=1, high_u_bias=0.8, u5_bias=1.7)
        return ticks[self.holds(ticks)][:: 1 if self.low < self.high else -1]

    def tick_labels(self, ticks: Floats, scipen: int = 0) -> list[str]:
        if self.dated:
            return date_labels(ticks.astype("datetime64[D]"))
        # Narrow ranges far from zero need more than the usual seven digits.
        candidates = (format_numbers(ticks.tolist(), digits, scipen) for digits in (7, 10, 15))
        return max(candidates, key=lambda labels: len(set(labels)))


def finite_range(*arrays: Floats, log: bool = False) -> Floats:
    """The least and greatest of the values that can be drawn, or NaN if there are none."""
    values = np.concatenate([np.ravel(array) for array in arrays])
    values = values[np.isfinite(values) & (values > 0 if log else True)]
    return np.array([values.min(), values.max()]) if len(values) else np.full(2, np.nan)


def _log_ticks(low: float, high: float) -> Floats:
    """Powers of ten, with their 5s and 2s while there is room. None for a single decade."""
    decades = math.floor(high) - math.ceil(low)
    if decades < 1 and high - low <= 1:
        return np.empty(0)
    if decades > 3:
        return 10.0 ** np.arange(math.ceil(low), high + 1e-9, max(1, decades // 5))
    powers = 10.0 ** np.arange(math.floor(low), math.ceil(high) + 1)
    return np.outer(powers, (1, 2, 5) if decades < 3 else (1, 5)).ravel()


def _date_ticks(low: float, high: float) -> Floats:
    from matplotlib.dates import AutoDateLocator, num2date

    locator = AutoDateLocator(UTC, minticks=3, maxticks=6)
    return np.asarray(locator.tick_values(*num2date([low, high], UTC)), dtype=float)


def date_labels(moments: Array) -> list[str]:
    """Years, months, days, minutes or seconds: whichever is the coarsest that is exact."""
    rounded = (moments.astype(f"datetime64[{unit}]") for unit in "YMDms")
    coarsest = next((times for times in rounded if (times == moments).all()), moments)
    return [str(moment).replace("T", "\n") for moment in coarsest]
