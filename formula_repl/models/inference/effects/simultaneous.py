"""P-values and intervals for several estimates at once, adjusted for their number."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

import numpy as np

from formula_repl.lazy import cached_property
from formula_repl.models.inference.effects.quantities import Quantities
from formula_repl.numerics import special
from formula_repl.numerics.distributions import studentized_range
from formula_repl.numerics.distributions.largest_t import LargestT
from formula_repl.numerics.multiplicity import Adjustment, adjusted
from formula_repl.numerics.optimisation.brent import find_root
from formula_repl.values.core import Floats

Method: TypeAlias = Literal["tukey", "scheffe", "sidak", "dunnettx", "mvt"] | Adjustment
METHODS: tuple[Method, ...] = (
    "tukey",
    "scheffe",
    "sidak",
    "dunnettx",
    "mvt",
    *get_args(Adjustment),
)
# Which way an estimate must depart to count: down, either way or up.
Side = Literal[-1, 0, 1]


@dataclass(frozen=True)
class Simultaneous:
    """Those that cannot be estimated get NaN, and are not counted."""

    quantities: Quantities
    df: Floats
    method: Method = "none"
    side: Side = 0

    @cached_property
    def _known(self) -> Quantities:
        return self.quantities.at(np.flatnonzero(self.quantities.errors > 0))

    @property
    def count(self) -> int:
        return len(self._known)

    @property
    def means(self) -> float:
        """How many things have this many pairs."""
        return (1 + math.sqrt(1 + 8 * self.count)) / 2

    @cached_property
    def rank(self) -> int:
        return len(self._known.independent()[0])

    @property
    def interval_method(self) -> Method:
        """Stepwise methods give no intervals, so Bonferroni's stand in."""
        is_stepwise = self.method in get_args(Adjustment) and self.method != "none"
        return "bonferroni" if is_stepwise else self.method

    def p_values(self, ratios: Floats) -> Floats:
        reaches = ratios * self.side if self.side else np.abs(ratios)
        single = special.stdtr(self.df, -reaches) * self._tails
        match self.method:
            case "tukey" | "scheffe" | "dunnettx" | "mvt" if self.count > 1:
                return _for_each(self._chance_of_any, reaches, self.df)
            case "tukey" | "scheffe" | "dunnettx" | "mvt":
                return np.asarray(single)
            case "sidak":
                return np.asarray(-np.expm1(self.count * np.log1p(-single)))
        return adjusted(single, self.method)

    def multipliers(self, level: float) -> Floats:
        """How many standard errors each interval reaches."""
        each, count = 1 - level, max(self.count, 1)
        match self.interval_method:
            case "tukey" | "scheffe" | "dunnettx" | "mvt" if count > 1:
                return _for_each(self._joint_multiplier, np.full(len(self.df), level), self.df)
            case "sidak":
                each = 1 - level ** (1 / count)
            case "bonferroni":
                each /= count
        return self._single_multipliers(each, self.df)

    def limits(self, level: float) -> tuple[Floats, Floats]:
        reach = self.multipliers(level) * self.quantities.errors
        below, above = (np.inf if self.side == way else reach for way in (-1, 1))
        return self.quantities.estimates - below, self.quantities.estimates + above

    @property
    def _tails(self) -> int:
        return 1 if self.side else 2

    def _single_multipliers(self, chance: float, df: Floats) -> Floats:
        tail = chance / self._tails
        return np.where(np.isinf(df), -special.ndtri(tail), -special.stdtrit(df, tail))

    @cached_property
    def _largest(self) -> LargestT:
        """Dunnett's method takes the correlations that equal groups would give."""
        correlation = (np.eye(self.count) + 1) / 2
        if self.method == "mvt":
            correlation = self._known.covariance / np.outer(self._known.errors, self._known.errors)
        return LargestT(correlation, two_sided=not self.side)

    def _chance_of_any(self, reach: float, df: float) -> float:
        if self.method == "tukey":
            return 1 - studentized_range.probability(math.sqrt(2) * reach, self.means, df)
        if self.method == "scheffe":
            return f_tail(max(reach, 0) ** 2 / self.rank, self.rank, df)
        return self._largest.upper(reach, df)

    def _joint_multiplier(self, level: float, df: float) -> float:
        if self.method == "tukey":
            return studentized_range.quantile(level, self.means, df) / math.sqrt(2)

        def miss(reach: float) -> float:
            return self._chance_of_any(reach, df) - (1 - level)

        low = float(self._single_multipliers(1 - level, np.array(df))) - 0.1
        high = abs(low) + 1
        while miss(high) > 0:
            high *= 2
        return find_root(miss, (low, miss(low)), (high, miss(high)), 1e-10).x


def f_tail(ratio: float, above: float, below: float) -> float:
    if math.isinf(below):
        return float(special.chdtrc(above, ratio * above))
    return float(special.fdtrc(above, below, ratio))


def _for_each(function: Callable[[float, float], float], numbers: Floats, df: Floats) -> Floats:
    pairs = list(zip(numbers.tolist(), df.tolist(), strict=True))
    found = {pair: function(*pair) for pair in set(pairs) if not math.isnan(sum(pair))}
    return np.array([found.get(pair, np.nan) for pair in pairs])
