"""The gamma and beta functions, and counting."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from formula_repl.library.base.vectors.maths import quick_elementwise
from formula_repl.numerics import special
from formula_repl.runtime.builtins.converters import Numbers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.arithmetic import arithmetic, map_numbers
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import Floats, Vector
from formula_repl.values.held import Held, is_whole

# Whole numbers up to here have their binomial coefficients counted exactly.
_EXACT_UP_TO = 1000


def _gamma(x: Floats) -> Floats:
    return np.where((x <= 0) & (x == np.floor(x)), np.nan, special.gamma(x))


def _choose(n: float, k: float) -> float:
    if not math.isfinite(n + k):
        return math.nan
    if (count := round(k)) < 0:
        return 0.0
    if n < 0:
        return (-1.0 if count % 2 else 1.0) * _choose(count - n - 1, count)
    if n == round(n) and n <= _EXACT_UP_TO:
        return float(math.comb(round(n), count))
    ways = float(special.binom(n, count))
    return float(np.rint(ways)) if n == round(n) else ways


def _choose_each(n: Floats, k: Floats) -> Floats:
    """Long vectors of counts repeat themselves, so each distinct pair is worked out once."""
    ways = cache(_choose)
    return np.array(list(map(ways, n.tolist(), k.tolist())), dtype=float)


def _log_choose(n: Floats, k: Floats) -> Floats:
    ways = np.abs(_choose_each(n, k))
    return np.where(np.isinf(ways), -np.log1p(n) - special.betaln(n - k + 1, k + 1), np.log(ways))


_OF_ONE: dict[str, Callable[[Floats], Floats]] = {
    "gamma": _gamma,
    "lgamma": special.gammaln,
    "digamma": special.digamma,
    "trigamma": lambda x: special.polygamma(1, x),
    "factorial": lambda x: _gamma(x + 1),
    "lfactorial": lambda x: special.gammaln(x + 1),
}
_OF_TWO: dict[str, Callable[[Floats, Floats], Floats]] = {
    "choose": _choose_each,
    "lchoose": _log_choose,
    "beta": lambda a, b: np.where(np.minimum(a, b) < 0, np.nan, special.beta(a, b)),
    "lbeta": lambda a, b: np.where(np.minimum(a, b) < 0, np.nan, special.betaln(a, b)),
    "atan2": np.arctan2,
}
_QUICK = {name: quick_elementwise(function) for name, function in _OF_ONE.items()}


@builtin(
    "factorial", "lfactorial", "gamma", "lgamma", "digamma", "trigamma", group="Math", quick=_QUICK
)
def gamma_family(context: Context, x: Numbers) -> Vector:
    """x!, which is gamma(x + 1); their logarithms; and the derivatives of lgamma.

    > factorial(5)
    [1] 120
    """
    return map_numbers(_OF_ONE[context.name], x)


def _quick_choose(n: Held, k: Held) -> Held | None:
    return _choose(n, k) if is_whole(n) and is_whole(k) and 0 <= n <= _EXACT_UP_TO else None


@builtin("choose", "lchoose", quick={"choose": _quick_choose})
def choose(context: Context, n: Numbers, k: Numbers) -> Vector:
    """The number of ways to pick k things from n, or its logarithm.

    > choose(5, 2)
    [1] 10
    """
    return _of_pairs(context.name, n, k)


@builtin("beta", "lbeta")
def beta(context: Context, a: Numbers, b: Numbers) -> Vector:
    """The beta function, or its logarithm.

    > beta(1, 4)
    [1] 0.25
    """
    return _of_pairs(context.name, a, b)


@builtin("atan2")
def atan2(y: Numbers, x: Numbers) -> Vector:
    """The angle, in radians, from the x axis to the point (x, y).

    > atan2(1, -1) / pi
    [1] 0.75
    """
    return _of_pairs("atan2", y, x)


def _of_pairs(name: str, first: Vector, second: Vector) -> Vector:
    # Division settles the length, the attributes and the NAs as for any operator.
    model = arithmetic("/", first, second)
    left, right = (np.resize(as_floats(side), len(model)) for side in (first, second))
    known = np.where(np.isnan(left) | np.isnan(right), np.nan, 0.0)
    result = _OF_TWO[name](left, right)
    return map_numbers(lambda _: result, Vector("double", known, model.na, model.attrs))
