"""Draw a function, or the columns of a matrix."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.graphics.coordinates import positions, written
from formula_repl.library.graphics.surface import canvas_of, current_panel, look_of, new_plot
from formula_repl.plotting.base import margins, marks
from formula_repl.plotting.base.look import Look
from formula_repl.plotting.base.scales import finite_range
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import label
from formula_repl.syntax.nodes import Arg, Call, Name, Node, walk
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import Floats, Value, Vector, doubles, strings
from formula_repl.values.environment import Environment, Function, Promise
from formula_repl.values.frame import is_frame
from formula_repl.values.limits import require_memory
from formula_repl.values.matrix import Matrix


@builtin("curve")
def curve(
    context: Context,
    expr: Promise,
    from_: float | None = None,
    to: float | None = None,
    n: int = 101,
    add: bool = False,
    *,
    dots: Dots,
    xname: str = "x",
) -> Invisible:
    """Draw an expression in x, or a function given by its name, at n points.

    > curve(x^2, from = 0, to = 2, n = 3)$y
    [1] 0 1 4
    """
    code: Node = expr.node
    if isinstance(code, Name) and code.name != xname:
        code = Call(code, (Arg(None, Name(xname)),))
    if not any(isinstance(node, Name) and node.name == xname for node in walk(code)):
        raise RxError(f"'expr' must be a function, or a call or an expression containing '{xname}'")
    look = look_of(context, dots).defaulting(xlab=xname, ylab=label(code))
    x = _grid(context, from_, to, n, add, look)
    y = context.evaluate(code, Environment(expr.env, {xname: doubles(x)}))
    return _draw_curve(context, x, y, add, look)


@builtin("plot.function")
def plot_function(
    context: Context,
    x: Value,
    from_: float | None = None,
    to: float | None = None,
    n: int = 101,
    add: bool = False,
    *,
    dots: Dots,
) -> Invisible:
    """Draw a function of one variable."""
    if not isinstance(x, Function):
        raise RxError("plot.function() needs a function")
    look = look_of(context, dots).defaulting(xlab="x", ylab=written(context, "x"))
    at = _grid(context, from_, to, n, add, look)
    return _draw_curve(context, at, context.call(x, at), add, look)


@builtin("stats::plot.ecdf", "lines.ecdf")
def plot_ecdf(context: Context, x: Function, *, dots: Dots, add: bool = False) -> None:
    """Draw the steps of an empirical distribution function."""
    knots = positions(context.call("knots", x))
    low, high = finite_range(knots)
    at = np.concatenate([[low - 0.08 * (high - low)], knots, [high + 0.08 * (high - low)]])
    heights = np.concatenate([[0], positions(context.call(x, knots)), [1]])
    look = look_of(context, dots)
    look = look.defaulting(type="s", main=written(context, "x"), xlab="x", ylab="Fn(x)")
    _draw_curve(context, at, doubles(heights), add or context.name == "lines.ecdf", look)


@builtin("matplot", "matlines", "matpoints")
def matplot(
    context: Context, x: Vector, y: Vector | None = None, *, dots: Dots, add: bool = False
) -> None:
    """Draw each column of y against x, or against the matching column of x.

    matlines() and matpoints() add to the current plot.

    > band <- predict(lm(weight ~ height, women), interval = "confidence")
    > matplot(women$height, band, type = "l", lty = c(1, 2, 2), col = 1)
    """
    up = _columns(context, y or x)
    across = np.arange(1.0, len(up) + 1)[:, None] if y is None else _columns(context, x)
    if len(across) != len(up) or not across.size:
        raise RxError("'x' and 'y' must have the same number of rows, and at least one")
    look = look_of(context, dots).defaulting(
        type="l" if context.name == "matlines" else "p",
        lty=np.arange(1, 6),
        col=np.arange(1, 7),
        pch=strings("1234567890abcdefghijklmnopqrstuvwxyz"),
        xlab=written(context, "x") if y else "",
        ylab=written(context, "y" if y else "x"),
    )
    add = add or context.name != "matplot"
    panel = current_panel(context) if add else new_plot(context, across, up, look)
    for column in range(max(across.shape[1], up.shape[1]) if up.size else 0):
        pair = across[:, column % across.shape[1]], up[:, column % up.shape[1]]
        marks.series(panel, *pair, look.at(column))
    if not add:
        margins.frame(panel, look)


def _columns(context: Context, value: Vector) -> Floats:
    if is_frame(value):
        return Matrix.from_value(context.call("as.matrix", value)).numbers
    return Matrix.from_value(value).numbers if value.dim else positions(value)[:, None]


def _grid(
    context: Context, start: float | None, end: float | None, count: int, add: bool, look: Look
) -> Floats:
    """Unless told, a curve that is added spans the plot's data, and another spans 0 to 1."""
    ends, is_log = np.array([0.0, 1.0]), "x" in look.word("log")
    if add and (panel := canvas_of(context).panel):
        padding = panel.x.length * (0.04 / 1.08) * (look.word("xaxs") == "r")
        ends = panel.x.at_inches(np.array([panel.x.start + padding, panel.x.end - padding]))
        is_log = panel.x.log
    low, high = look.tuple("xlim", *ends)
    start, end = low if start is None else start, high if end is None else end
    if count < 1 or not np.isfinite([start, end]).all() or (is_log and min(start, end) <= 0):
        raise RxError("'from' and 'to' must be finite, and on a log axis positive; 'n' at least 1")
    require_memory(count)
    return np.geomspace(start, end, count) if is_log else np.linspace(start, end, count)


def _draw_curve(context: Context, x: Floats, y: Value, add: bool, look: Look) -> Invisible:
    heights, look = positions(as_vector(y)), look.defaulting(type="l")
    if len(heights) != len(x):
        raise RxError("'expr' did not evaluate to an object of length 'n'")
    if add and canvas_of(context).panel:
        marks.series(current_panel(context), x, heights, look)
    else:
        panel = new_plot(context, x, heights, look)
        marks.series(panel, x, heights, look)
        margins.frame(panel, look)
    return Invisible({"x": x, "y": y})
