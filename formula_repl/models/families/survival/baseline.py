"""The cumulative hazard that a Cox fit gives any row, with Tsiatis's variance."""

import numpy as np

from formula_repl.numerics.survival.partial_likelihood import Hazards
from formula_repl.numerics.survival.risk_sets import FollowUp
from formula_repl.values.core import Floats, Ints


class Baseline:
    def __init__(
        self, hazards: Hazards, coefficients: Floats, centre: Floats, covariance: Floats
    ) -> None:
        self._sets, self._level = hazards.sets, hazards.level
        self._coefficients, self._centre, self._covariance = coefficients, centre, covariance
        steps = np.vstack([hazards.hazard, hazards.hazard_variance, hazards.hazard_slopes])
        # The spare slot, for a time before the first event, holds zeros.
        self._totals = np.pad(self._sets.so_far(steps), ((0, 0), (0, 1)))

    def between(
        self, follow_up: FollowUp, strata: Ints, x: Floats, offset: Floats | None
    ) -> tuple[Floats, Floats]:
        """The hazard over each interval, and its standard error. One row of `x` may serve all."""
        totals = self._until(follow_up.stop, strata)
        if follow_up.start is not None:
            totals -= self._until(follow_up.start, strata)
        x = x - self._centre
        risks = np.exp(x @ self._coefficients - self._level + (0 if offset is None else offset))
        slopes = x * totals[0][:, None] - totals[2:].T
        variances = totals[1] + np.einsum("ij,ij->i", slopes @ self._covariance, slopes)
        return risks * totals[0], risks * np.sqrt(variances)

    def _until(self, times: Floats, strata: Ints) -> Floats:
        sets = self._sets
        known = np.unique(sets.times)
        width = len(known) + 1
        keys = sets.strata * width + np.searchsorted(known, sets.times, "right")
        wanted = strata * width + np.searchsorted(known, times, "right")
        slots = np.searchsorted(keys, wanted, "right") - 1
        slots[sets.strata[slots] != strata] = -1
        totals = self._totals[:, slots]
        totals[:, np.isnan(times) | (strata < 0)] = np.nan
        return totals
