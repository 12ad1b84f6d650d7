"""Exact inference from the chances of each value that a count could take."""

import math
from typing import NamedTuple

import numpy as np

from formula_repl.models.classical.htest import Question
from formula_repl.numerics.arrays import EPSILON
from formula_repl.numerics.distributions.laws import HYPERGEOMETRIC
from formula_repl.numerics.optimisation.brent import Curve, find_root
from formula_repl.values.core import Floats, Vector
from formula_repl.values.limits import require_memory

# Outcomes whose chances differ by rounding alone count as equally likely.
AS_LIKELY = 1 + 1e-7


def exact_p_value(chances: Floats, seen: int, question: Question) -> float:
    """Two-sided, it is the chance of any outcome no more likely than the one seen."""
    if question.alternative == "two.sided":
        return min(1.0, float(chances[chances <= chances[seen] * AS_LIKELY].sum()))
    return question.p_value(chances[: seen + 1].sum(), chances[seen:].sum())


def first_cell_chances(counts: Floats) -> tuple[Floats, Floats]:
    """What a 2 by 2 table's margins allow in its first cell, and the log of each chance."""
    (white, black), drawn = counts.sum(axis=0), counts[0].sum()
    require_memory(10 * min(white, drawn), "a table of chances")
    possible = np.arange(max(0, drawn - black), min(drawn, white) + 1)
    margins = np.array([[white, black, drawn]]).T
    return possible, HYPERGEOMETRIC.density(possible, *margins, log=True)


class TiltedCount(NamedTuple):
    """A count whose chances an odds ratio tilts. `seen` is its place among the possible values."""

    possible: Floats
    log_chances: Floats
    seen: int

    def chances(self, ratio: float) -> Floats:
        if ratio in (0, math.inf):
            return np.where(self.possible == self.possible[-1 if ratio else 0], 1.0, 0.0)
        logs = self.log_chances + math.log(ratio) * self.possible
        weights = np.exp(logs - logs.max())
        return np.asarray(weights / weights.sum())

    def p_value(self, ratio: float, question: Question) -> float:
        return exact_p_value(self.chances(ratio), self.seen, question)

    def estimate(self) -> float:
        if self.seen in (0, len(self.possible) - 1):
            return math.inf if self.seen else 0.0
        return _odds_ratio_root(
            lambda r: self.chances(r) @ self.possible - self.possible[self.seen]
        )

    def interval(self, question: Question, share: float) -> Vector:
        """`share` is the chance left beyond each end."""
        seen, low, high = self.seen, 0.0, math.inf
        if seen > 0:
            low = _odds_ratio_root(lambda r: self.chances(r)[seen:].sum() - share)
        if seen < len(self.possible) - 1:
            high = _odds_ratio_root(lambda r: share - self.chances(r)[: seen + 1].sum())
        return question.interval(low, high, (0, math.inf))


def _odds_ratio_root(rising: Curve) -> float:
    """Search within (0, 1) for the ratio or its reciprocal, only as closely as R does."""
    if (at_one := rising(1)) >= 0:
        return find_root(rising, (0, rising(0)), (1, at_one), EPSILON**0.25).x
    start = EPSILON, rising(1 / EPSILON)
    return 1 / find_root(lambda t: rising(1 / t), start, (1, at_one), EPSILON**0.25).x
