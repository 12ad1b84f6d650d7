"""QUADPACK's adaptive integration, of a function that takes many points at once.

scipy asks for one height at a time. But the points of a step do not depend on their heights, so
each run replays the heights that are known, notes the next step's points, and is abandoned.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.numerics.arrays import Floats

# The points of one rule, by how many limits are infinite. After the first, a step takes two rules.
_RULE_POINTS = 21, 15, 30


class Integral(NamedTuple):
    area: float
    error: float
    subdivisions: int


class _UnknownHeightsError(Exception):
    pass


def integral(
    f: Callable[[Floats], Floats],
    lower: float,
    upper: float,
    absolute: float,
    relative: float,
    most_subdivisions: int,
) -> Integral:
    from scipy.integrate import quad

    rule = _RULE_POINTS[math.isinf(lower) + math.isinf(upper)]
    known: list[float] = []
    waiting: list[float] = []
    points: list[float] = []

    def height(x: float) -> float:
        if waiting:
            return waiting.pop()
        points.append(x)
        if len(points) == (2 * rule if known else rule):
            raise _UnknownHeightsError
        return 0.0

    while True:
        with suppress(_UnknownHeightsError):
            area, error, details, *problem = quad(
                height, lower, upper, (), True, absolute, relative, most_subdivisions
            )
        if not points:
            break
        known += f(np.array(points)).tolist()
        waiting, points = known[::-1], []
    if problem:
        raise RxError(" ".join(str(problem[0]).partition(".")[0].lower().split()))
    return Integral(area, error, int(details["last"]))
