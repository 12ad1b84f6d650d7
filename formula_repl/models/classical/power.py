"""The power of the classical tests, and the design that reaches a given power."""

import math
import sys
from collections.abc import Callable, Mapping

from formula_repl.errors import RxError, listing
from formula_repl.numerics.distributions.laws import NONCENTRAL_STUDENT, NORMAL, STUDENT
from formula_repl.numerics.optimisation.brent import find_root

Design = Mapping[str, float]
TOLERANCE = sys.float_info.epsilon**0.25


def t_test_power(design: Design, samples: int, sides: int, *, both_tails: bool) -> float:
    df = max(design["n"] - 1, 1e-7) * samples
    shift = math.sqrt(design["n"] / samples) * design["delta"] / design["sd"]
    critical = STUDENT.point(design["sig.level"] / sides, df, lower=False)
    far_tail = NONCENTRAL_STUDENT.at(-critical, df, shift) if both_tails else 0
    return NONCENTRAL_STUDENT.at(critical, df, shift, lower=False) + far_tail


def proportions_power(design: Design, sides: int, *, both_tails: bool) -> float:
    p1, p2 = design["p1"], design["p2"]
    null_spread = math.sqrt((p1 + p2) * (1 - (p1 + p2) / 2))
    spread = math.sqrt(p1 * (1 - p1) + p2 * (1 - p2))
    critical = null_spread * NORMAL.point(design["sig.level"] / sides, 0, 1, lower=False)
    shift = math.sqrt(design["n"]) * abs(p1 - p2)
    far_tail = NORMAL.at(-critical, shift, spread) if both_tails else 0
    return NORMAL.at(critical, shift, spread, lower=False) + far_tail


def completed(
    given: Mapping[str, float | None],
    power_of: Callable[[Design], float],
    ranges: Mapping[str, tuple[float, float]],
    tol: float,
) -> Design:
    """A design with its one unknown filled in, by a search within that unknown's range."""
    known = {name: number for name, number in given.items() if number is not None}
    if len(known) != len(given) - 1:
        raise RxError(f"exactly one of {listing(given)} must be NULL")
    (unknown,) = given.keys() - known.keys()
    if unknown == "power":
        return known | {unknown: power_of(known)}

    def excess(candidate: float) -> float:
        return power_of({**known, unknown: candidate}) - known["power"]

    low, high = ((end, excess(end)) for end in ranges[unknown])
    if not low[1] * high[1] <= 0:
        raise RxError(f"no {unknown} from {low[0]:g} to {high[0]:g} gives that power")
    root = find_root(excess, low, high, tol).x
    return {name: known.get(name, root) for name in given}
