"""Scatter plots that come with a fitted line and a smooth."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.graphics.coordinates import coordinates, positions
from formula_repl.library.graphics.surface import current_panel, look_of, new_plot
from formula_repl.library.stats.tests.htest import formula_columns
from formula_repl.numerics.smoothing.loess.options import LoessOptions
from formula_repl.plotting.base import margins, marks
from formula_repl.plotting.base.look import Look
from formula_repl.plotting.base.panel import Panel
from formula_repl.plotting.models import trends
from formula_repl.runtime.builtins.converters import Dots, Doubles
from formula_repl.runtime.builtins.declaration import Builtin, Declaration, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Call, call
from formula_repl.values.core import Floats, Value, Vector, scalar
from formula_repl.values.environment import Promise
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame
from formula_repl.values.language import Formula, is_formula

_COLOURS = ("blue", "magenta", "cyan3", "orange", "gray50", "green3", "red")
_SMOOTH = LoessOptions(2 / 3, 1, "symmetric")


@builtin("scatterplot")
def scatterplot(
    context: Context,
    x: Value,
    y: Value | None = None,
    *,
    data: Value | None = None,
    subset: Promise | None = None,
    dots: Dots,
) -> None:
    """Plot y ~ x, or y ~ x | group, with a least-squares line and a loess smooth for each group.

    regLine = FALSE and smooth = FALSE leave those out.

    > scatterplot(mpg ~ wt | am, data = mtcars)
    """
    if is_formula(x):
        columns, groups = _variables(context, Formula.from_value(x), data or y, subset)
        if len(columns) != 2:
            raise RxError("scatterplot() needs a formula such as y ~ x, or y ~ x | group")
        (ylab, xlab), (up, across) = columns, map(positions, columns.values())
    else:
        (across, up, xlab, ylab, _), groups = coordinates(context, x, y), None
    look = look_of(context, dots, "regLine smooth grid legend").defaulting(xlab=xlab, ylab=ylab)
    panel = new_plot(context, across, up, look)
    trends.grid(panel, look)
    _by_group(panel, across, up, groups, look)
    margins.frame(panel, look)
    if groups and _is_wanted(look, "legend"):
        shapes = look.given.get("pch", np.arange(len(groups.levels)) + 1)
        context.call("legend", "topright", legend=groups.levels, col=_colours(look), pch=shapes)


@builtin("scatterplotMatrix", "spm")
def scatterplot_matrix(
    context: Context,
    x: Value,
    data: Value | None = None,
    subset: Promise | None = None,
    *,
    dots: Dots,
) -> None:
    """Like `pairs`, with a line and a smooth in each panel. x is a data frame, or ~ a + b | group.

    > scatterplotMatrix(~ mpg + wt + hp, data = mtcars, smooth = FALSE)
    """
    groups = None
    if is_formula(x):
        columns, groups = _variables(context, Formula.from_value(x), data, subset)
        x = Frame.of(columns).to_value()
    look = look_of(context, dots, "regLine smooth var.labels")

    def panel(x: Doubles, y: Doubles) -> None:
        """Draw one pair of variables."""
        _by_group(current_panel(context), x, y, groups, look)

    titles = {"labels": look.given.get("var.labels"), **look.only("main").given}
    context.call("pairs", x, panel=Builtin("panel", panel, Declaration(("panel",))), **titles)


def _variables(
    context: Context, formula: Formula, data: Value | None, subset: Promise | None
) -> tuple[dict[str, Vector], Factor | None]:
    if not (isinstance(bar := formula.right, Call) and bar.head == "|"):
        return formula_columns(context, formula, data, subset), None
    joined = formula._replace(right=call("+", *bar.operands))
    *columns, (_, groups) = formula_columns(context, joined, data, subset).items()
    return dict(columns), Factor.from_value(groups)


def _by_group(panel: Panel, x: Floats, y: Floats, groups: Factor | None, look: Look) -> None:
    codes = np.zeros(len(x), dtype=int) if groups is None else groups.codes
    codes = np.where(np.isfinite(x) & np.isfinite(y), codes, -1)
    for code in np.unique(codes[codes >= 0]).tolist():
        across, up = x[codes == code], y[codes == code]
        own = look.but(col=_colours(look)).at(code).defaulting(pch=code + 1)
        marks.points(panel, across, up, own)
        if np.ptp(across) and _is_wanted(look, "regLine"):
            line = np.polynomial.Polynomial.fit(across, up, 1)
            marks.line(panel, line.domain, line(line.domain), own.but(lwd=2))
        if np.ptp(across) and _is_wanted(look, "smooth"):
            trends.loess_curve(panel, across, up, _SMOOTH, own.but(lwd=2, lty=2))


def _colours(look: Look) -> Value | tuple[str, ...]:
    return look.given.get("col", _COLOURS)


def _is_wanted(look: Look, part: str) -> bool:
    """A list of settings also asks for the part."""
    setting = look.given.get(part, scalar(True))
    return not (isinstance(setting, Vector) and setting.items() == [False])
