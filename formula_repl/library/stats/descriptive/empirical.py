"""Interpolation, and plotting positions."""

from typing import Literal, NamedTuple

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.library.stats.tests.htest import numeric_sample
from formula_repl.numerics.descriptive.plotting_positions import plotting_positions
from formula_repl.runtime.builtins.converters import Doubles, Numbers
from formula_repl.runtime.builtins.declaration import Builtin, Declaration, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import Floats, Value, Vector, doubles, doubles_or_na
from formula_repl.values.environment import Function
from formula_repl.values.limits import require_memory
from formula_repl.values.record import Wrappable


@builtin("ppoints")
def ppoints(n: Doubles, a: float | None = None) -> Floats:
    """Evenly spaced probabilities, at which a Q-Q plot takes its quantiles.

    > ppoints(4)
    [1] 0.1470588 0.3823529 0.6176471 0.8529412
    """
    count = n[0] if len(n) == 1 else len(n)
    if not np.isfinite(count):
        raise RxError("'n' must be a number of points, or the points themselves")
    require_memory(count)
    return plotting_positions(max(int(count), 0), a)


@builtin("approx", runs_first=("y",))
def approx(
    context: Context,
    x: Doubles,
    y: Doubles | None = None,
    xout: Numbers | None = None,
    method: Literal["linear", "constant"] = "linear",
    n: int = 50,
    yleft: Doubles | None = None,
    yright: Doubles | None = None,
    rule: Doubles | None = None,
    f: float = 0,
    ties: Literal["ordered"] | Function | None = None,
    na_rm: bool = True,
) -> Wrappable:
    """Read values off the straight lines, or the steps, that join some points.

    Beyond the points it gives NA, or the nearest value with rule = 2.

    > approx(c(0, 10), c(0, 100), xout = 2.5)$y
    [1] 25
    """
    curve = _curve(context, x, y, method, yleft, yright, rule, f, ties, na_rm)
    if xout is None:
        if n < 1:
            raise RxError("'approx' requires n >= 1")
        require_memory(n)
        xout = doubles(np.linspace(curve.x[0], curve.x[-1], n))
    return {"x": xout, "y": curve.at(xout)}


@builtin("approxfun")
def approxfun(
    context: Context,
    x: Doubles,
    y: Doubles | None = None,
    method: Literal["linear", "constant"] = "linear",
    yleft: Doubles | None = None,
    yright: Doubles | None = None,
    rule: Doubles | None = None,
    f: float = 0,
    ties: Literal["ordered"] | Function | None = None,
    na_rm: bool = True,
) -> Value:
    """A function that interpolates between some points, as `approx` does.

    > approxfun(c(0, 10), c(0, 100))(2.5)
    [1] 25
    """
    return CurveFunction(_curve(context, x, y, method, yleft, yright, rule, f, ties, na_rm))


class Interpolant(NamedTuple):
    """Points with distinct, rising x, and the values to their left and right."""

    x: Floats
    y: Floats
    left: float
    right: float
    # For steps, how far each tread lies from its left point's height to its right one's.
    rise: float | None

    def at(self, v: Numbers) -> Vector:
        points = as_floats(v)
        if self.rise is None:
            heights = np.interp(points, self.x, self.y)
        else:
            before = np.maximum(np.searchsorted(self.x, points, "right") - 1, 0)
            after = np.minimum(np.searchsorted(self.x, points), len(self.x) - 1)
            after = np.maximum(after, before)
            low, high = self.y[before], self.y[after]
            heights = {0.0: low, 1.0: high}.get(self.rise, (1 - self.rise) * low + self.rise * high)
        outside = [np.isnan(points), points < self.x[0], points > self.x[-1]]
        return doubles_or_na(np.select(outside, [np.nan, self.left, self.right], heights))


class CurveFunction(Builtin):
    def __init__(self, curve: Interpolant) -> None:
        super().__init__("curve", curve.at, Declaration(("curve",)))
        self.curve = curve


def _curve(
    context: Context,
    x: Floats,
    y: Floats | None,
    method: str,
    yleft: Floats | None,
    yright: Floats | None,
    rule: Floats | None,
    f: float,
    ties: str | Function | None,
    na_rm: bool,
) -> Interpolant:
    x, y = (np.arange(1.0, len(x) + 1), x) if y is None else (x, y)
    if len(x) != len(y):
        raise RxError("'x' and 'y' must have the same length")
    known = ~np.isnan(x + y if na_rm else x) | (np.isinf(x) & np.isinf(y))
    x, y = x[known], y[known]
    distinct, codes, counts = np.unique(x, return_inverse=True, return_counts=True)
    if len(distinct) < (2 if method == "linear" else 1):
        raise RxError("need at least two non-NA values to interpolate")
    rules = np.ones(2) if rule is None else np.resize(rule, 2)
    if not (np.isin(rules, (1, 2)).all() and 0 <= f <= 1):
        raise RxError("'rule' must be 1 or 2, and 'f' between 0 and 1")
    heights = np.bincount(codes, y) / counts
    if isinstance(ties, str):
        if (np.diff(x) < 0).any():
            raise RxError("with ties = \"ordered\", 'x' must be in order")
        distinct, heights = x, y
    elif len(distinct) < len(x):
        if ties is None:
            warn("collapsing to unique 'x' values")
        else:
            merged = context.call("tapply", doubles_or_na(y), codes, ties)
            heights = numeric_sample(merged, "the result of 'ties'")
    left, right = (
        given[0] if given is not None and len(given) else end if extends == 2 else np.nan
        for given, end, extends in zip((yleft, yright), heights[[0, -1]], rules, strict=True)
    )
    return Interpolant(distinct, heights, left, right, None if method == "linear" else f)
