"""Lags within the units of a panel, found by time rather than by row."""

from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.values.coerce import as_floats, parse_number, text_items
from formula_repl.values.core import Floats, Ints, Vector
from formula_repl.values.factor import Factor
from formula_repl.values.frame import annotated_rows_at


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

    def require_distinct(self, units: Vector, times: Vector) -> None:
        order = np.lexsort((self.periods, self.units))
        is_repeat = (np.diff(self.units[order]) == 0) & (np.diff(self.periods[order]) == 0)
        if len(repeats := order[1:][is_repeat & (self.units[order][1:] >= 0)]):
            unit, time = (text_items(annotated_rows_at(c, repeats[:1]))[0] for c in (units, times))
            raise RxError(
                f"the panel has more than one row for unit {unit} at time {time}",
                hint="Each pair of a unit and a time may occur once.",
            )

    def earlier(self, lag: int) -> Ints:
        """The row of the same unit so many periods before, or -1."""
        span = int(self.periods.max(initial=0)) + 1
        moments, wanted = self.units * span + self.periods, self.periods - lag
        order = np.argsort(moments, kind="stable")
        found = order[np.searchsorted(moments[order], moments - lag).clip(max=len(order) - 1)]
        exists = (moments[found] == moments - lag) & (wanted >= 0) & (wanted < span)
        return np.where(exists & (self.units >= 0), found, -1)

    def lagged(self, x: Vector, lag: int) -> Vector:
        if len(x) != len(self.units):
            raise RxError(f"a lag needs one value for each of the panel's {len(self.units)} rows")
        return annotated_rows_at(x, self.earlier(lag))

    def change(self, x: Vector, lag: int) -> Floats:
        if not x.is_numeric:
            raise RxError("only numbers have differences")
        return as_floats(x) - as_floats(self.lagged(x, lag))
