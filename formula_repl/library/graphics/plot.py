"""The generic `plot`, for points, factors, tables and data frames."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.graphics.barplot import draw_spines
from formula_repl.library.graphics.coordinates import call_titled, coordinates, positions, written
from formula_repl.library.graphics.mosaicplot import table_levels
from formula_repl.library.graphics.surface import current_panel, look_of, new_panel, new_plot
from formula_repl.models.protocol import Model, Predicts
from formula_repl.plotting.base import margins, marks
from formula_repl.plotting.labels import label_texts
from formula_repl.runtime.builtins.converters import Dots, Doubles
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, class_of, parse_number
from formula_repl.values.core import Floats, Value, Vector, doubles, list_of, strings
from formula_repl.values.environment import Argument, Promise
from formula_repl.values.factor import Factor, text_as_factor
from formula_repl.values.frame import Frame


def _named_picture(arguments: list[Argument]) -> list[str]:
    """`plot(m, "effects")` is the same for every family, whatever plot method that has."""
    given = [promise for name, promise in arguments if name in (None, "x", "y", "which")]
    if len(given) < 2 or given[0].is_empty or given[1].is_empty:
        return []
    is_named = Model.behind(given[0].force()) and class_of(given[1].force()) == ["character"]
    return ["named_picture"] if is_named else []


@builtin("plot", "plot.default", generic=True, ahead=_named_picture)
def plot(
    context: Context,
    x: Value,
    y: Value | None = None,
    type: Value | None = None,
    xlim: Value | None = None,
    ylim: Value | None = None,
    *,
    dots: Dots,
    panel_first: Promise | None = None,
    panel_last: Promise | None = None,
) -> None:
    """Draw y against x. Formulas, data frames, factors, functions and fits have their own plots.

    type is "p" for points, "l" for lines, "b" or "o" for both, "h" for spikes, "s" for steps
    or "n" for nothing. Also takes main, sub, xlab, ylab, log, asp, axes and what par() sets.

    > plot(cars$speed, cars$dist, pch = 19, col = "steelblue")
    > par("usr")
    [1]   3.16  25.84  -2.72 124.72
    """
    if y is None and Predicts.behind(x):
        context.call_with("plot", [(None, x), (None, "effects"), *dots])
        return
    points = coordinates(context, x, y)
    if type is None and y is None and x.inherits("ts"):
        type = strings(["l"])
    look = look_of(context, dots).but(type=type, xlim=xlim, ylim=ylim)
    look = look.defaulting(xlab=points.xlab, ylab=points.ylab)
    panel = new_plot(context, points.x, points.y, look)
    panel.x = panel.x._replace(dated=points.dated)
    if panel_first:
        panel_first.force()
    marks.series(panel, points.x, points.y, look)
    if panel_last:
        panel_last.force()
    margins.frame(panel, look)


@builtin("plot.new", "frame")
def plot_new(context: Context) -> None:
    """Start an empty plot, with coordinates from 0 to 1.

    > plot.new()
    > par("usr")
    [1] -0.04  1.04 -0.04  1.04
    """
    new_panel(context, look_of(context, ()))


@builtin("plot.window")
def plot_window(
    context: Context, xlim: Doubles, ylim: Doubles, log: str = "", *, dots: Dots
) -> None:
    """Set the coordinates of the current plot.

    > plot.new()
    > plot.window(c(0, 10), c(0, 100))
    > par("usr")
    [1]  -0.4  10.4  -4.0 104.0
    """
    look = look_of(context, dots).but(xlim=xlim, ylim=ylim, log=log)
    current_panel(context).window(xlim, ylim, look)


@builtin("plot.factor")
def plot_factor(context: Context, x: Factor, y: Vector | None = None, *, dots: Dots) -> Invisible:
    """Bars of counts. With a numeric y, its box plots; with another factor, its shares."""
    if y is None:
        counts = doubles(x.counts(), x.levels)
        return Invisible(context.call_with("barplot", [(None, counts), *dots]))
    if len(y) != len(x.codes):
        raise RxError("'x' and 'y' lengths differ")
    titles = {"xlab": written(context, "x"), "ylab": written(context, "y")}
    if not y.is_numeric:
        draw_spines(context, x, Factor.from_value(y), look_of(context, dots).defaulting(**titles))
        return Invisible(None)
    groups = list_of((y.take(x.codes == code) for code in range(len(x.levels))), x.levels)
    return Invisible(call_titled(context, "boxplot", [groups], dots, titles))


@builtin("plot.table")
def plot_table(context: Context, x: Vector, dots: Dots) -> None:
    """A spike for each count, or for a larger table a mosaic."""
    if len(x.dim or ()) != 1:
        call_titled(context, "mosaicplot", [x], dots, {"main": written(context, "x")})
        return
    counts, (names,) = as_floats(x), table_levels(x)
    numbers = [parse_number(name) for name in names]
    at = np.arange(1.0, len(counts) + 1) if None in numbers else np.array(numbers)
    xlab = "".join((x.attr("dimnames") or strings(())).names or ())
    look = look_of(context, dots).defaulting(type="h", lwd=2, xlab=xlab, ylab=written(context, "x"))
    panel = new_plot(context, at, np.append(counts, 0), look)
    marks.series(panel, at, counts, look)
    margins.name_axis(panel, 1, at, label_texts(strings(names)), look)
    margins.frame(panel, look, sides=[2])


@builtin("plot.data.frame")
def plot_data_frame(context: Context, x: Frame, dots: Dots) -> None:
    """The second column against the first, or with more columns each against each."""
    if len(x.names) > 2:
        numeric = x.with_columns(x.names, (doubles(_codes_or_numbers(c)) for c in x.columns))
        context.call_with("pairs", [(None, numeric), *dots])
    elif len(x.names) == 2:
        across, up = (Factor.from_value(c) if c.kind == "character" else c for c in x.columns)
        call_titled(context, "plot", [across, up], dots, {"xlab": x.names[0], "ylab": x.names[1]})
    elif x.names:
        function = "stripchart" if x.columns[0].is_numeric else "plot"
        call_titled(context, function, [x.columns[0]], dots, {"xlab": x.names[0]})
    else:
        raise RxError("this data frame has no columns to plot")


def _codes_or_numbers(column: Vector) -> Floats:
    return positions(text_as_factor(column))
