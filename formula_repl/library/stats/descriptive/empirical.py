"""Functions made from data: interpolation, and the empirical distribution."""

from typing import Literal, NamedTuple

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.library.stats.tests.htest import complete_pairs, numeric_sample, without_missing
from formula_repl.numerics.plotting_positions import plotting_positions
from formula_repl.runtime.builtins.converters import Doubles, Numbers
from formula_repl.runtime.builtins.declaration import Builtin, Declaration, Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse
from formula_repl.values.coerce import as_floats, text_items
from formula_repl.values.core import NULL, Floats, Value, Vector, doubles, doubles_or_na
from formula_repl.values.environment import Function
from formula_repl.values.language import Language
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


@builtin("approx")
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
    ties: Function | None = None,
) -> Wrappable:
    """Read values off the straight lines, or the steps, that join some points.

    Beyond the points it gives NA, or the nearest value with rule = 2.

    > approx(c(0, 10), c(0, 100), xout = 2.5)$y
    [1] 25
    """
    curve = _curve(context, x, y, method, yleft, yright, rule, f, ties)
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
    ties: Function | None = None,
) -> Value:
    """A function that interpolates between some points, as `approx` does.

    > approxfun(c(0, 10), c(0, 100))(2.5)
    [1] 25
    """
    return _CurveFunction(_curve(context, x, y, method, yleft, yright, rule, f, ties))


@builtin("ecdf")
def ecdf(context: Context, x: Doubles) -> Value:
    """A function that gives the share of a sample at or below any value.

    > ecdf(c(1, 2, 2, 5))(2)
    [1] 0.75
    """
    steps, counts = np.unique(without_missing(x), return_counts=True)
    if not len(steps):
        raise RxError("'x' must have 1 or more non-missing values")
    function = _CurveFunction(_Curve(steps, np.cumsum(counts) / counts.sum(), 0, 1, 0))
    function = function.with_class("ecdf", "stepfun", "function")
    return function.with_attr("call", Language(context.node))


@builtin("knots")
def knots(Fn: Function) -> Floats:
    """The places where an empirical distribution function steps up.

    > knots(ecdf(c(5, 2, 2)))
    [1] 2 5
    """
    if not (isinstance(Fn, _CurveFunction) and Fn.inherits("stepfun")):
        raise RxError("'Fn' must be a step function, as ecdf() gives")
    return Fn.curve.x


@builtin("print.ecdf")
def print_ecdf(context: Context, x: Function, digits: int | None = None) -> Invisible:
    """Show the first and last steps of an empirical distribution function.

    > ecdf(1:3)
    Empirical CDF
    Call: ecdf(1:3)
     x[1:3] =      1,      2,      3
    """
    steps = knots(x)
    figures = context.style.digits - 2 if digits is None else digits
    shown = np.concatenate([steps[:3], steps[3:][-2:]])
    texts = text_items(context.call("formatC", shown, digits=figures))
    if len(steps) > 5:
        texts.insert(3, " ...")
    call = deparse(x.attrs.get("call", NULL).to_syntax())
    context.write(f"Empirical CDF \nCall: {call}\n x[1:{len(steps)}] = {', '.join(texts)}\n")
    return Invisible(x)


class _Curve(NamedTuple):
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
            heights = (1 - self.rise) * self.y[before] + self.rise * self.y[after]
        outside = [np.isnan(points), points < self.x[0], points > self.x[-1]]
        return doubles_or_na(np.select(outside, [np.nan, self.left, self.right], heights))


class _CurveFunction(Builtin):
    def __init__(self, curve: _Curve) -> None:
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
    ties: Function | None,
) -> _Curve:
    x, y = complete_pairs(np.arange(1.0, len(x) + 1), x) if y is None else complete_pairs(x, y)
    distinct, codes, counts = np.unique(x, return_inverse=True, return_counts=True)
    if len(distinct) < (2 if method == "linear" else 1):
        raise RxError("need at least two non-NA values to interpolate")
    rules = np.ones(2) if rule is None else np.resize(rule, 2)
    if not (np.isin(rules, (1, 2)).all() and 0 <= f <= 1):
        raise RxError("'rule' must be 1 or 2, and 'f' between 0 and 1")
    heights = np.bincount(codes, y) / counts
    if len(distinct) < len(x):
        if ties is None:
            warn("collapsing to unique 'x' values")
        else:
            heights = numeric_sample(context.call("tapply", y, codes, ties), "the result of 'ties'")
    left, right = (
        given[0] if given is not None and len(given) else end if extends == 2 else np.nan
        for given, end, extends in zip((yleft, yright), heights[[0, -1]], rules, strict=True)
    )
    return _Curve(distinct, heights, left, right, None if method == "linear" else f)
