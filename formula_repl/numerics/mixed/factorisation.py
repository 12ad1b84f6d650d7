"""What the fits ask of a factorisation of A = Λ'Z'WZΛ + I, and the choice of one."""

from typing import Protocol

import numpy as np

from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.mixed.blocked import BlockedPlan
from formula_repl.numerics.mixed.effects import Blocks, Effects
from formula_repl.numerics.mixed.staged import MOST_UPDATES, StagedPlan

# So few effects beyond the largest grouping are always quickest as a dense matrix.
_NARROW = 150


class Factorisation(Protocol):
    log_determinant: float

    def solve(self, stacked: Floats) -> Floats:
        """The inverse times a vector, or times each row of a matrix."""

    @property
    def inverse(self) -> Blocks:
        """The inverse, only where Z'Z is not zero."""


class Plan(Protocol):
    def factorise(self, blocks: Blocks) -> Factorisation:
        """Of `blocks` plus the identity. Raises LinAlgError unless that is positive definite."""


class _NoEffects:
    """For a model with no random effects, such as one by generalised least squares."""

    log_determinant = 0.0

    def factorise(self, blocks: Blocks) -> "_NoEffects":
        return self

    def solve(self, stacked: Floats) -> Floats:
        return np.zeros_like(stacked)

    @property
    def inverse(self) -> Blocks:
        return {}


def plan_for(effects: Effects) -> Plan:
    if not effects.groupings:
        return _NoEffects()
    tail = effects.size - effects.starts[1]
    if tail > _NARROW and _may_stay_sparse(effects, tail):
        staged = StagedPlan(effects)
        if staged.cost < tail**3:
            return staged
    return BlockedPlan(effects)


def _may_stay_sparse(effects: Effects, tail: int) -> bool:
    """Removing the first grouping joins each pair of a level's neighbours. Are those pairs few?"""
    first, widths = effects.groupings[0], [grouping.width for grouping in effects.groupings]
    links = sum(width * len(effects.cells[0, place].first) for place, width in enumerate(widths))
    pairs = first.size * (links / first.levels) ** 2 / 2
    return pairs < min(tail**2 / 2, MOST_UPDATES)
