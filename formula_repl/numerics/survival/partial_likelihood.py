"""Cox's partial likelihood, its derivatives and its residuals.

See Therneau and Grambsch (2000), Modeling Survival Data, chapters 3 and 4. Under Efron's rule, the
l-th of d tied events sees a risk set from which the share l/d of each of them has gone. Under
Breslow's that share is zero.
"""

from functools import cached_property

import numpy as np

from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.optimisation.newton import Surface
from formula_repl.numerics.survival.risk_sets import RiskSets, totals_by

_BLOCK_CELLS = 2**16


class PartialLikelihood:
    """`x` has a row for each coefficient, and should be centred."""

    def __init__(
        self, sets: RiskSets, x: Floats, weights: Floats, offset: Floats | None, is_efron: bool
    ) -> None:
        self.sets, self.x, self.weights, self.offset = sets, x, weights, offset
        self.event_weights = np.where(sets.event, weights, 0)
        self.slot_weights = sets.leaving(weights)[1]
        ties = sets.leaving((weights > 0).astype(float))[1].astype(np.int64)
        # Each step is one factor of the likelihood.
        steps = ties if is_efron else np.minimum(ties, 1)
        self.slots = np.repeat(np.arange(sets.size), steps)
        before = (np.cumsum(steps) - steps)[self.slots]
        self.gone = (np.arange(len(self.slots)) - before) / steps[self.slots]
        self.step_weights = self.slot_weights[self.slots] / steps[self.slots]

    def __call__(self, coefficients: Floats) -> Surface:
        at = Hazards(self, coefficients)
        return Surface(at.log_likelihood, self.x @ (self.weights * at.martingale), at.information())


class Hazards:
    """The fit at some coefficients. Hazards are those of a row whose predictor is `level`."""

    def __init__(self, likelihood: PartialLikelihood, coefficients: Floats) -> None:
        self._of, self.sets, self.x = likelihood, likelihood.sets, likelihood.x
        eta = coefficients @ self.x
        if likelihood.offset is not None:
            eta += likelihood.offset
        # Half way, so that neither the largest risk nor the smallest leaves the range of a double.
        self.level = float(eta.max() + eta.min()) / 2
        self._eta = eta - self.level
        self.risks = np.exp(self._eta)
        self._weighted = likelihood.weights * self.risks
        at_risk, events = self.sets.sums(self._weighted)
        self._sizes = at_risk[likelihood.slots] - likelihood.gone * events[likelihood.slots]
        shares = likelihood.step_weights / self._sizes
        self.hazard = self._by_slot(shares)
        # The part of that hazard which a row with an event there does not meet.
        self._spared = self._by_slot(shares * likelihood.gone)

    def _by_slot(self, by_step: Floats) -> Floats:
        return totals_by(self._of.slots, by_step, self.sets.size)

    @property
    def log_likelihood(self) -> float:
        of = self._of
        return float(of.event_weights @ self._eta - of.step_weights @ np.log(self._sizes))

    @cached_property
    def expected(self) -> Floats:
        """The number of events that each row should have had."""
        return self.risks * self.sets.while_at_risk(self.hazard, self._spared)

    @property
    def martingale(self) -> Floats:
        return np.asarray(self.sets.event - self.expected)

    @cached_property
    def _totals(self) -> tuple[Floats, Floats]:
        return self.sets.sums(self._weighted, self.x)

    @cached_property
    def _squares(self) -> list[Floats]:
        """Sums of weight / size^2, times the share that has gone to the powers 0, 1 and 2."""
        shares, gone = self._of.step_weights / self._sizes**2, self._of.gone
        return [self._by_slot(terms) for terms in (shares, shares * gone, shares * gone**2)]

    @property
    def hazard_variance(self) -> Floats:
        return self._squares[0]

    @cached_property
    def hazard_slopes(self) -> Floats:
        """Minus the derivative of each slot's hazard by each coefficient."""
        at_risk, events = self._totals
        return at_risk * self._squares[0] - events * self._squares[1]

    @cached_property
    def _spared_slopes(self) -> Floats:
        at_risk, events = self._totals
        return at_risk * self._squares[1] - events * self._squares[2]

    def information(self, by_slot: Floats | None = None) -> Floats:
        """The sum over events of the covariance of x among those at risk, times `by_slot`."""
        expected, (at_risk, events) = self.expected, self._totals
        if by_slot is not None:
            met = self.sets.while_at_risk(self.hazard * by_slot, self._spared * by_slot)
            expected, at_risk, events = self.risks * met, at_risk * by_slot, events * by_slot
        total = events @ self._spared_slopes.T - at_risk @ self.hazard_slopes.T
        weights, step = self._of.weights * expected, _BLOCK_CELLS // max(len(self.x), 1) + 256
        for start in range(0, len(weights), step):
            block = self.x[:, start : start + step]
            total += (block * weights[start : start + step]) @ block.T
        return np.asarray(total + total.T) / 2

    @cached_property
    def schoenfeld(self) -> Floats:
        """For each row with an event, its x less the mean of those at risk."""
        (at_risk, events), sets, weights = self._totals, self.sets, self._of.slot_weights
        means = (at_risk * self.hazard - events * self._spared) / np.where(weights, weights, 1)
        return np.asarray(self.x[:, sets.event] - means[:, sets.exit[sets.event]]).T

    @cached_property
    def scores(self) -> Floats:
        """The derivative of the gradient by each row's weight."""
        met = self.sets.while_at_risk(self.hazard_slopes, self._spared_slopes)
        scores: Floats = (met * self.risks - self.x * self.expected).T
        scores[self.sets.event] += self.schoenfeld
        return scores
