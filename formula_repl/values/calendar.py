"""Years, months and days of the Gregorian calendar, on whole arrays with NaN for NA."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from formula_repl.values.core import Floats

# Far past any real date, and far short of overflow.
_FURTHEST = 1e12
_FEW = 500


class Civil(NamedTuple):
    """Months and days count from 1."""

    year: Floats
    month: Floats
    day: Floats

    @classmethod
    def of(cls, days: Floats) -> "Civil":
        """From days since 1970."""
        return cls(*_tabulated(_parts, np.floor(days)))

    def days(self) -> Floats:
        """Days since 1970. A month or a day that is too large runs on into the next."""
        months = (self.year - 1970) * 12 + self.month - 1
        [firsts] = _tabulated(
            lambda own: [_converted(own, "M", "D")], np.trunc(months, dtype=float)
        )
        return firsts + self.day - 1

    def month_length(self) -> Floats:
        return self._replace(month=self.month + 1).days() - self.days()

    def valid_days(self) -> Floats:
        """Days since 1970, or NaN for a date that does not exist."""
        exists = (self.month >= 1) & (self.month <= 12) & (self.day >= 1)
        return np.where(exists & (self.day <= self.month_length()), self.days(), np.nan)


def _parts(days: Floats) -> list[Floats]:
    months = _converted(days, "D", "M")
    return [months // 12 + 1970, months % 12 + 1, days - _converted(months, "M", "D") + 1]


def _tabulated(function: Callable[[Floats], list[Floats]], counts: Floats) -> list[Floats]:
    """Many whole numbers in a short range are looked up in a table of the function."""
    if counts.size < _FEW or counts.ndim != 1:
        return function(counts)
    lowest, highest = float(np.fmin.reduce(counts)), float(np.fmax.reduce(counts))
    if not (highest - lowest < len(counts) / 2 and abs(lowest) < _FURTHEST):
        return function(counts)
    places = np.where(np.isnan(counts), -1, counts - lowest).astype(np.int64)
    return [table[places] for table in function(np.append(np.arange(lowest, highest + 1), np.nan))]


def _converted(counts: Floats, unit: str, to: str) -> Floats:
    is_known = np.abs(counts) < _FURTHEST
    moments = np.where(is_known, counts, 0).astype(np.int64).astype(f"datetime64[{unit}]")
    return np.where(is_known, moments.astype(f"datetime64[{to}]").astype(np.int64), np.nan)
