"""Pictures of survival curves, and of a coefficient over time."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.graphics.surface import current_panel, look_of, new_plot
from formula_repl.library.survival.checks import classed
from formula_repl.models.families.survival.curves import Curves
from formula_repl.numerics.rounding import significant
from formula_repl.plotting.base import margins, marks
from formula_repl.plotting.base.scales import finite_range
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import Floats, Vector, doubles
from formula_repl.values.environment import Function
from formula_repl.values.extract import member
from formula_repl.values.matrix import Matrix
from formula_repl.values.record import Wrappable
from formula_repl.values.subscripts import select_within

View = Literal["S", "surv", "identity", "log", "event", "F", "cumhaz", "cloglog", "pct", "logpct"]
_HEIGHTS: dict[str, Callable[[Floats], Floats]] = {
    "event": lambda surv: 1 - surv,
    "F": lambda surv: 1 - surv,
    "cumhaz": lambda surv: -np.log(surv),
    "cloglog": lambda surv: np.log(-np.log(surv)),
    "pct": lambda surv: 100 * surv,
    "logpct": lambda surv: 100 * surv,
}
_LOG_AXES = {"log": "y", "logpct": "y", "cloglog": "x"}


@builtin("plot.survfit", "lines.survfit")
def plot_survfit(
    context: Context,
    x: Curves,
    conf_int: bool | None = None,
    mark_time: bool = False,
    *,
    fun: View | Function = "S",
    cumhaz: bool = False,
    xscale: float = 1,
    yscale: float = 1,
    xmax: float = np.inf,
    dots: Dots,
) -> None:
    """Draw survival curves as steps. A single curve has its limits unless `conf.int = FALSE`.

    `mark.time` marks the censored times, and `fun` may be "event", "cumhaz", "log" or "cloglog".

    > plot(survfit(Surv(mpg, am) ~ vs, mtcars), col = 1:2, mark.time = TRUE)
    """
    look, curves = look_of(context, dots, "mark"), list(x.each())
    view = "cumhaz" if cumhaz else fun
    has_limits = len(curves) == 1 if conf_int is None else conf_int
    parts = ["surv", "lower", "upper"][
        : 3 if has_limits and "lower" in curves[0][1].estimates else 1
    ]
    steps = []
    for _, curve, column in curves:
        times = np.append(x.start, curve.time)
        ends = np.unique(np.minimum(times, xmax))
        shown = curve.at(ends)
        if view == "cumhaz":
            shown.estimates["surv"] = np.exp(-shown.estimates["cumhaz"])
        heights = [_heights(context, shown.estimates[p][:, column], view) * yscale for p in parts]
        if view == "cloglog":
            ends = np.where(ends > 0, ends, np.nan)
        steps.append((ends / xscale, heights, shown.counts["n.censor"] > 0))
    if context.name == "lines.survfit":
        panel = current_panel(context)
    else:
        look = look.defaulting(log=_LOG_AXES.get(view) if isinstance(view, str) else None)
        across = np.concatenate([times for times, _, _ in steps])
        up = np.concatenate([own for _, heights, _ in steps for own in heights])
        across = across[across > 0] if "x" in look.word("log") else across
        up = (
            up[up > 0] if "y" in look.word("log") else up if view == "cloglog" else np.append(up, 0)
        )
        panel = new_plot(context, across, finite_range(up), look)
        margins.frame(panel, look.without("col", "lty", "lwd"))
    for place, (times, heights, is_censored) in enumerate(steps):
        # With a line type for each of a curve's three lines, they are taken in turn.
        is_by_line = len(look.vector("lty")) == len(parts) * len(steps) and "lty" in look
        for line, own in enumerate(heights):
            style = look.at(place).but(type="s", lty=2 if line and "lty" not in look else None)
            if is_by_line:
                style = style.but(lty=look.at(place * len(parts) + line).value("lty"))
            marks.series(panel, times, own, style)
        if mark_time or "mark" in look or "pch" in look:
            style = look.defaulting(pch=3).taking(pch="mark").at(place)
            marks.points(panel, times[is_censored], heights[0][is_censored], style)


def _heights(context: Context, surv: Floats, view: View | Function) -> Floats:
    if isinstance(view, str):
        return _HEIGHTS[view](surv) if view in _HEIGHTS else surv
    heights = as_floats(as_vector(context.call(view, surv)))
    if len(heights) != len(surv):
        raise RxError("'fun' must give one number for each that it is given")
    return heights


@builtin("plot.cox.zph")
def plot_cox_zph(
    context: Context,
    x: Vector,
    resid: bool = True,
    se: bool = True,
    df: int = 4,
    nsmo: int = 40,
    var: Vector | None = None,
    *,
    hr: bool = False,
    dots: Dots,
) -> None:
    """Draw each coefficient against time. It is level if the hazards are proportional.

    > plot(cox.zph(coxph(Surv(mpg, am) ~ wt, mtcars)))
    """
    across, times = (as_floats(as_vector(member(x, part))) for part in ("x", "time"))
    y, _, names = Matrix.from_value(member(x, "y"))
    variances = Matrix.from_value(member(x, "var")).numbers.diagonal()
    grid = np.linspace(across.min(), across.max(), nsmo)
    basis = context.call("splines::ns", np.append(grid, across), df=df, intercept=True)
    on_grid, design = np.split(Matrix.from_value(basis).numbers, [nsmo])
    if np.linalg.matrix_rank(design) < df:
        raise RxError("there are too few times for the curve", hint="Try a smaller 'df'.")
    inverse = np.linalg.inv(design.T @ design)
    spread = 2 * np.sqrt(np.einsum("ij,ij->i", on_grid @ inverse, on_grid))
    order = np.argsort(across)
    even = np.linspace(across.min(), across.max(), 17)[1::2]
    ticks = significant(np.asarray(np.interp(even, across[order], times[order])), 2)
    given = look_of(context, dots)
    for column in select_within(var, y.shape[1], names):
        middle, reach = (
            on_grid @ inverse @ design.T @ y[:, column],
            spread * variances[column] ** 0.5,
        )
        lines = [middle, middle - reach, middle + reach] if se else [middle]
        *lines, points = map(np.exp if hr else np.asarray, (*lines, y[:, column]))
        title = (
            f"{'HR' if hr else 'Beta'}(t) for {text_items(names)[column] if names else column + 1}"
        )
        look = given.defaulting(xlab="Time", ylab=title, log="y" if hr else None)
        panel = new_plot(context, across, finite_range(*lines, points if resid else lines[0]), look)
        if resid:
            marks.points(panel, across, points, look.without("col"))
        for place, own in enumerate(lines):
            marks.line(panel, grid, own, look.defaulting(lty=np.array([1, 2])).at(min(place, 1)))
        if text_items(member(x, "transform")) == ["identity"]:
            margins.frame(panel, look)
            continue
        at = np.interp(ticks, times[order], across[order])
        margins.name_axis(panel, 1, at, text_items(doubles(ticks)), look)
        margins.frame(panel, look, sides=[2])


@builtin("[.cox.zph")
def subset_cox_zph(context: Context, x: Vector, i: Vector) -> Vector:
    """The tests of some terms, as in `plot(zph[2])`."""
    y = Matrix.from_value(member(x, "y"))
    chosen = select_within(i, y.numbers.shape[1], y.columns) + 1
    subscripts: dict[str, tuple[Wrappable, Wrappable]] = {
        "table": (chosen, True),
        "y": (True, chosen),
        "var": (chosen, chosen),
    }
    parts: dict[str, Wrappable] = dict(zip(x.names or (), x.data, strict=False))
    for name, (rows, columns) in subscripts.items():
        parts[name] = context.call("[", member(x, name), rows, columns, drop=False)
    return classed(parts, "cox.zph")
