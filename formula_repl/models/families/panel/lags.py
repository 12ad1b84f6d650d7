"""Lags within the units of a panel, found by time rather than by row."""

from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.values.coerce import as_floats, parse_number
from formula_repl.values.core import Ints, Vector, doubles_or_na
from formula_repl.values.factor import Factor
from formula_repl.values.frame import annotated_rows_at
from formula_repl.values.matrix import matrix


class Timeline(NamedTuple):
    """Each row's unit and its period, as whole numbers from 0. A row that lacks either has -1."""

    units: Ints
    periods: Ints

    @classmethod
    def of(cls, units: Vector, times: Vector, *, in_common_steps: bool = False) -> "Timeline":
        """Times that are whole numbers keep their gaps. Others count as consecutive."""
        unit, time = Factor.from_value(units), Factor.from_value(times)
        numbers = np.array([parse_number(level) for level in time.levels], dtype=np.float64)
        steps = np.arange(len(numbers))
        if len(numbers) and (numbers % 1 == 0).all():
            steps = (numbers - numbers.min()).astype(np.int64)
            steps //= max(np.gcd.reduce(steps), 1) if in_common_steps else 1
        is_known = (unit.codes >= 0) & (time.codes >= 0)
        periods = np.where(is_known, np.append(steps, -1)[time.codes], -1)
        return cls(np.where(is_known, unit.codes, -1), periods)

    @property
    def has_repeats(self) -> bool:
        moments = np.sort(
            (self.units * (self.periods.max(initial=0) + 1) + self.periods)[self.units >= 0]
        )
        return bool((np.diff(moments) == 0).any())

    def earlier(self, lag: int) -> Ints:
        """The row of the same unit so many periods before, or -1."""
        span = int(self.periods.max(initial=0)) + 1
        moments, wanted = self.units * span + self.periods, self.periods - lag
        order = np.argsort(moments, kind="stable")
        found = order[np.searchsorted(moments[order], moments - lag).clip(max=len(order) - 1)]
        exists = (moments[found] == moments - lag) & (wanted >= 0) & (wanted < span)
        return np.where(exists & (self.units >= 0), found, -1)

    def shifted(self, x: Vector, lags: Ints, is_change: bool) -> Vector:
        """The earlier values or the changes since then, with a column for each of several lags."""
        if len(x) != len(self.units):
            raise RxError(f"a lag needs one value for each of the panel's {len(self.units)} rows")
        if self.has_repeats:
            raise RxError("a lag needs one row for each unit and time, and some have more")
        found = [annotated_rows_at(x, self.earlier(lag)) for lag in lags.tolist()]
        if len(found) == 1 and not is_change:
            return found[0]
        if not found or not x.is_numeric:
            raise RxError("differences, and several lags at once, need numbers")
        numbers = np.array([as_floats(earlier) for earlier in found])
        numbers = as_floats(x) - numbers if is_change else numbers
        if len(found) == 1:
            return doubles_or_na(numbers[0])
        return matrix(numbers.T, None, [*map(str, np.abs(lags).tolist())])
