"""The Box-Cox power of greatest likelihood."""

import math
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from formula_repl.errors import RxError
from formula_repl.models.families.linear.box_cox import box_cox_profile
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.models.statistic import ChiSquareTest
from formula_repl.numerics.optimisation.brent import find_minimum

_WIDEST_POWER = 10
_STEP = 1e-3
# In order of preference.
_SIMPLE_POWERS = (1, 0, -1, 0.5, 0.33, -0.5, -0.33, 2, -2)


@dataclass(frozen=True)
class PowerEstimate:
    description: ClassVar[str] = "the result of powerTransform()"

    fit: LinearFit
    name: str
    power: float
    standard_error: float

    @classmethod
    def of(cls, fit: LinearFit, name: str) -> "PowerEstimate":
        if not fit.residual_ss:
            raise RxError("the fit is exact, so no power can be estimated")
        loss = partial(_loss, fit)
        power = find_minimum(loss, -_WIDEST_POWER, _WIDEST_POWER, 1e-6)
        below, at, above = (loss(power + step) for step in (-_STEP, 0, _STEP))
        if not below > at < above:
            raise RxError(f"no power from -{_WIDEST_POWER} to {_WIDEST_POWER} is best")
        # A search on heights finds only half the digits. One Newton step finds the rest.
        bend = below - 2 * at + above
        power -= _STEP * (above - below) / (2 * bend)
        return cls(fit, name, power, _STEP / math.sqrt(bend))

    @property
    def interval(self) -> tuple[float, float]:
        return self.power - 1.96 * self.standard_error, self.power + 1.96 * self.standard_error

    @property
    def rounded(self) -> float:
        """A simple power within the interval, if there is one."""
        low, high = self.interval
        return next((power for power in _SIMPLE_POWERS if low <= power <= high), self.power)

    def test(self, power: float) -> ChiSquareTest:
        return ChiSquareTest(max(0, 2 * (_loss(self.fit, power) - _loss(self.fit, self.power))), 1)


def _loss(fit: LinearFit, power: float) -> float:
    return -float(box_cox_profile(fit, np.array([power]), unitless=False)[0])
