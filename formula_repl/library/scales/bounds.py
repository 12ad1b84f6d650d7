"""What a scale does with values beyond its limits."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.runtime.builtins.converters import Doubles
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.values.core import Floats, Mask, Vector, doubles_or_na


@builtin("squish", "oob_squish")
def squish(x: Doubles, range: Doubles | None = None, only_finite: bool = True) -> Vector:
    """Move values beyond the range, by default 0 to 1, to its ends.

    > squish(c(-1, 0.5, 2))
    [1] 0.0 0.5 1.0
    """
    low, high = _ends(range)
    return doubles_or_na(np.where(_spared(x, only_finite), x, np.clip(x, low, high)))


@builtin("censor", "oob_censor")
def censor(x: Doubles, range: Doubles | None = None, only_finite: bool = True) -> Vector:
    """Make values beyond the range, by default 0 to 1, missing.

    > censor(c(-1, 0.5, 2))
    [1]  NA 0.5  NA
    """
    low, high = _ends(range)
    return doubles_or_na(np.where(_spared(x, only_finite) | (x >= low) & (x <= high), x, np.nan))


def _ends(limits: Floats | None) -> Floats:
    if limits is not None and len(limits) != 2:
        raise RxError("'range' must be two numbers")
    return np.array([0.0, 1]) if limits is None else limits


def _spared(x: Floats, only_finite: bool) -> Mask:
    return np.isinf(x) & only_finite
