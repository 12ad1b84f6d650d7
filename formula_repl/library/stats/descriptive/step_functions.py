"""Step functions, such as the empirical distribution."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.stats.descriptive.empirical import CurveFunction, Interpolant
from formula_repl.library.stats.tests.htest import without_missing
from formula_repl.runtime.builtins.converters import Doubles
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse
from formula_repl.values.coerce import as_floats, text_items
from formula_repl.values.core import NULL, Floats, Value, Vector, doubles, scalar
from formula_repl.values.environment import Function
from formula_repl.values.language import Language


@builtin("ecdf")
def ecdf(context: Context, x: Doubles) -> Value:
    """A function that gives the share of a sample at or below any value.

    > ecdf(c(1, 2, 2, 5))(2)
    [1] 0.75
    """
    steps, counts = np.unique(without_missing(x), return_counts=True)
    if not len(steps):
        raise RxError("'x' must have 1 or more non-missing values")
    function = CurveFunction(Interpolant(steps, np.cumsum(counts) / counts.sum(), 0, 1, 0))
    function = function.with_class("ecdf", "stepfun", "function")
    return function.with_attr("call", Language(context.node))


@builtin("knots")
def knots(Fn: Function) -> Floats:
    """The places where an empirical distribution function steps up.

    > knots(ecdf(c(5, 2, 2)))
    [1] 2 5
    """
    if not (isinstance(Fn, CurveFunction) and Fn.inherits("stepfun")):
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
    _print_steps(context, "Empirical CDF ", x, digits)
    return Invisible(x)


@builtin("stepfun")
def stepfun(
    context: Context, x: Doubles, y: Doubles, f: float | None = None, right: bool = False
) -> Value:
    """A function that steps to the next y at each x. With `right`, it steps just after.

    > stepfun(1:2, c(5, 6, 7))(c(0, 1, 2.5))
    [1] 5 6 7
    """
    if not len(x) or len(y) != len(x) + 1 or not (np.diff(x) >= 0).all():
        raise RxError("'x' must be in order, and 'y' one longer")
    curve = Interpolant(
        x, y[:-1] if right else y[1:], y[0], y[-1], float(right) if f is None else f
    )
    function = CurveFunction(curve).with_class("stepfun", "function")
    return function.with_attr("call", Language(context.node)).with_attr("levels", doubles(y))


@builtin("print.stepfun")
def print_stepfun(context: Context, x: Function, digits: int | None = None) -> Invisible:
    """Show the first and last steps of a step function, and their heights."""
    _print_steps(context, "Step function", x, digits)
    heights = _plateaus(x)
    context.write(f"{len(heights)} plateau levels = {_ends(context, heights, digits)}\n")
    return Invisible(x)


@builtin("summary.ecdf")
def summary_ecdf(context: Context, object: Function) -> Value:
    """The quartiles and mean of the distinct values."""
    header = f"Empirical CDF:\t  {len(knots(object))} unique values with summary\n"
    summary = context.call("summary", knots(object))
    return summary.with_attr("header", scalar(header)).with_class("summary.ecdf")


@builtin("print.summary.ecdf")
def print_summary_ecdf(context: Context, x: Vector) -> Invisible:
    """Show the summary of an empirical distribution function."""
    context.write("".join(text_items(x.attrs.get("header", NULL))))
    context.call("print", x.without("header").with_class("summaryDefault", "table"))
    return Invisible(x)


def _plateaus(function: Function) -> Floats:
    return as_floats(function.attr("levels") or doubles([]))


def _print_steps(context: Context, title: str, function: Function, digits: int | None) -> None:
    steps, call = knots(function), deparse(function.attrs.get("call", NULL).to_syntax())
    context.write(f"{title}\nCall: {call}\n x[1:{len(steps)}] = {_ends(context, steps, digits)}\n")


def _ends(context: Context, numbers: Floats, digits: int | None) -> str:
    figures = context.style.digits - 2 if digits is None else digits
    shown = np.concatenate([numbers[:3], numbers[3:][-2:]])
    texts = text_items(context.call("formatC", shown, digits=figures))
    if len(numbers) > 5:
        texts.insert(3, " ...")
    return ", ".join(texts)
