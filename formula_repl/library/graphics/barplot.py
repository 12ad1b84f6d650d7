"""Amounts by category: bars, dots, pies and spine plots."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.graphics.furniture import OF_LEGENDS, draw_legend
from formula_repl.library.graphics.surface import (
    canvas_of,
    current_panel,
    listed,
    look_of,
    new_plot,
)
from formula_repl.plotting.base import charts, margins, marks
from formula_repl.plotting.base.look import Look
from formula_repl.plotting.base.panel import Panel
from formula_repl.plotting.base.scales import finite_range
from formula_repl.plotting.colours import from_channels, grey_ramp
from formula_repl.plotting.labels import label_texts, plain_text
from formula_repl.runtime.builtins.converters import Dots, Doubles, Numbers
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import Floats, Value, Vector, doubles, integers, scalar, strings
from formula_repl.values.factor import Factor
from formula_repl.values.matrix import Matrix

_OF_BARS = "names.arg legend.text args.legend horiz border density angle axisnames cex.names add"
_PIE_COLOURS = ("white", "lightblue", "mistyrose", "lightcyan", "lavender", "cornsilk")


@builtin("barplot", "barplot.default", generic=True)
def barplot(
    context: Context,
    height: Matrix,
    width: Doubles | None = None,
    space: Doubles | None = None,
    beside: bool = False,
    *,
    plot: bool = True,
    dots: Dots,
) -> Floats | Invisible:
    """Draw a bar for each number, and give the bars' midpoints.

    The columns of a matrix are stacks, or groups if beside = TRUE. Also takes names.arg,
    legend.text, horiz, col and border.

    > as.vector(barplot(c(a = 3, b = 5, c = 2)))
    [1] 0.7 1.9 3.1
    """
    is_matrix = len(context.value_of("height").dim or ()) == 2
    if not height.numbers.size:
        raise RxError("'height' must have at least one number")
    if not is_matrix:
        height, beside = Matrix(height.numbers.T, None, height.rows), False
    left, right = _bar_ends(height.numbers.shape, width, space, beside)
    shape = height.numbers.shape if beside else (-1,) if is_matrix else (-1, 1)
    middles = ((left + right) / 2).reshape(shape, order="F")
    if not plot:
        return middles
    greys = grey_ramp(len(height.numbers)) if is_matrix else ["grey"]
    look = look_of(context, dots, _OF_BARS).defaulting(col=strings(greys), xpd=True)
    _draw_bars(context, height, (left, right), beside, look)
    _add_legend(context, height, beside, look)
    return Invisible(middles)


@builtin("dotchart")
def dotchart(
    context: Context,
    x: Matrix,
    labels: Value | None = None,
    groups: Factor | None = None,
    *,
    dots: Dots,
) -> None:
    """Draw each number as a dot on a labelled line. A matrix's columns are groups.

    > dotchart(mtcars$mpg, labels = rownames(mtcars), cex = 0.7)
    """
    look = look_of(context, dots, "color gcolor lcolor pt.cex").taking(col="color")
    values, (rows, columns) = x.numbers.ravel(order="F"), x.numbers.shape
    names = np.resize(np.array(label_texts(labels or x.rows or scalar("")) or [""]), len(values))
    if groups is None:
        titles = label_texts(x.columns or strings([""] * columns))
        groups = Factor(np.repeat(np.arange(columns), rows), titles)
    if len(groups.codes) != len(values):
        raise RxError("'groups' must have a level for each value")
    # The first group is at the top, and each has two lines above it for its name.
    order = np.argsort(-groups.codes, kind="stable")
    heights = np.empty(len(values))
    heights[order] = (
        np.arange(len(values)) + 2 * np.unique(-groups.codes, return_inverse=True)[1][order]
    )
    has_titles = any(groups.levels)
    look = look.but(yaxs="i").defaulting(
        ylim=finite_range(heights) + np.array([-1, 1 + has_titles])
    )
    canvas, size = canvas_of(context), look.number("cex", 1)
    room = max(map(len, [*names, *groups.levels])) * size * 0.42 + 1.5
    with canvas.changed(mar=np.maximum(canvas.look.tuple("mar", 0, 0, 0, 0), (0, room, 0, 0))):
        panel = new_plot(context, values, heights, look)
    guides = look.only("lcolor").but(col="gray", lty="dotted").taking(col="lcolor")
    marks.horizontal_lines(panel, heights, guides)
    marks.points(panel, values, heights, look.taking(cex="pt.cex"))
    lettering = look.only().but(las=1, tick=False, cex_axis=size, mgp=doubles([3, 0.5, 0]))
    margins.axis(panel, 2, lettering, heights, names.tolist())
    tops = [heights[groups.codes == code].max(initial=-9) + 1 for code in range(len(groups.levels))]
    margins.axis(panel, 2, lettering.but(font=2), np.array(tops), groups.levels)
    margins.frame(panel, look, sides=[1])


@builtin("pie")
def pie(context: Context, x: Numbers, labels: Value | None = None, *, dots: Dots) -> None:
    """Draw a pie, with a slice in proportion to each number.

    > pie(c(cats = 3, dogs = 5))
    """
    sizes = as_floats(x)
    if not (np.isfinite(sizes).all() and (sizes >= 0).all() and sizes.any()):
        raise RxError("'x' values must be positive.")
    look = look_of(context, dots, "radius clockwise init.angle border density angle")
    look = look.defaulting(col=strings(_PIE_COLOURS)).but(asp=1)
    names = labels or x.name_vector or integers(np.arange(len(sizes)) + 1)
    panel = new_plot(context, np.array([-1.0, 1]), np.array([-1.0, 1]), look)
    charts.slices(panel, sizes, label_texts(names), look)
    margins.titles(panel, margins.of_frame(look))


def draw_spines(
    context: Context, x: Factor, y: Factor, look: Look, weights: Floats | None = None
) -> None:
    """For each level of x, a bar as wide as it is common, divided among the levels of y."""
    known = (x.codes >= 0) & (y.codes >= 0)
    counts = np.zeros((len(y.levels), len(x.levels)))
    np.add.at(counts, (y.codes[known], x.codes[known]), 1 if weights is None else weights[known])
    if not counts.sum() > 0:
        raise RxError("there are no complete rows to draw")
    # The first level of y is at the top.
    shares, widths = (counts / counts.sum(axis=0))[::-1], counts.sum(axis=0) / counts.sum()
    right, tops = np.cumsum(widths + 0.02) - 0.02, np.cumsum(shares, axis=0)
    look = look.but(xaxs="i", yaxs="i").defaulting(col=strings(grey_ramp(len(y.levels))))
    panel = new_plot(context, np.append(right, 0), np.array([0.0, 1]), look)
    for level in range(len(shares)):
        low = tops[level] - shares[level]
        charts.bars(panel, (right - widths, right), low, tops[level], False, look.at(level))
    bare, overall = look.but(tick=False), counts.sum(axis=1) / counts.sum()
    margins.name_axis(panel, 1, right - widths / 2, list(map(plain_text, x.levels)), bare)
    middles = 1 - np.cumsum(overall) + overall / 2
    margins.name_axis(panel, 2, middles, list(map(plain_text, y.levels)), bare)
    margins.frame(panel, look, sides=[4], boxed=False)


def _bar_ends(
    shape: tuple[int, ...], width: Floats | None, space: Floats | None, beside: bool
) -> tuple[Floats, Floats]:
    """`space` is in mean widths. For groups, a pair gives that within and that between them."""
    rows, columns = shape
    count = rows * columns if beside else columns
    widths = np.ones(1) if width is None else width
    gaps = np.array([0.0, 1.0] if beside else [0.2]) if space is None else space
    if not (len(widths) and len(gaps) and np.isfinite([*widths, *gaps]).all()):
        raise RxError("'width' and 'space' must be finite numbers")
    if beside and len(gaps) == 2:
        gaps = np.array([gaps[1], *[gaps[0]] * (rows - 1)])
    right = np.cumsum(np.resize(gaps, count) * widths.mean() + np.resize(widths, count))
    return right - np.resize(widths, count), right


def _draw_bars(
    context: Context, height: Matrix, ends: tuple[Floats, Floats], beside: bool, look: Look
) -> None:
    sideways, numbers = look.flag("horiz"), height.numbers
    tops = numbers.ravel(order="F")[None] if beside else np.cumsum(numbers, axis=0)
    if look.flag("add"):
        panel = current_panel(context)
    else:
        value_axis = "x" if sideways else "y"
        low, high = finite_range(tops, log=(is_log := value_axis in look.word("log")))
        reach = np.array([0.9 * low, high] if is_log else [low, high, -0.01 * high, -0.01 * low])
        exact = look.defaulting(**{f"{value_axis}axs": "i"})
        panel = new_plot(context, *charts.oriented(np.append(*ends), reach, sideways), exact)
    bottoms = np.vstack([np.zeros_like(tops[0]), tops[:-1]])
    for level, (bottom, top) in enumerate(zip(bottoms, tops, strict=True)):
        charts.bars(panel, ends, bottom, top, sideways, look.at(level) if len(tops) > 1 else look)
    _frame_bars(panel, height, (ends[0] + ends[1]) / 2, beside, look)


def _frame_bars(panel: Panel, height: Matrix, at: Floats, beside: bool, look: Look) -> None:
    sideways, numbers = look.flag("horiz"), height.numbers
    names = label_texts(look.given.get("names.arg") or height.columns or strings(()))
    if beside and len(names) == numbers.shape[1]:
        at = at.reshape(numbers.shape, order="F").mean(axis=0)
    if names and len(names) != len(at):
        raise RxError("incorrect number of names", hint=f"There are {len(at)} bars.")
    group_side, value_side = charts.oriented(1, 2, sideways)
    if names and look.flag("axisnames", True):
        lettering = margins.of_frame(look).but(tick=False).taking(**{"cex.axis": "cex.names"})
        margins.axis(panel, group_side, lettering, at, names)
    margins.frame(panel, look, sides=[value_side], boxed=False)


def _add_legend(context: Context, height: Matrix, beside: bool, look: Look) -> None:
    labels: Vector | None = look.vector("legend.text")
    if labels is not None and labels.kind == "logical":
        labels = height.rows if labels.data.any() else None
    if labels is None or not len(labels):
        return
    # A stack is listed from the top down, as it is seen.
    order = np.arange(len(labels))[:: 1 if beside or len(height.numbers) == 1 else -1]
    fills = np.resize(look.colours("col"), (len(labels), 4))[order]
    given = listed(look.value("args.legend"))
    own = look_of(context, given, f"x y {OF_LEGENDS}").defaulting(x="topright", inset=0.02)
    shading = {
        name: doubles(np.resize(look.numbers(name, np.nan), len(labels))[order])
        for name in ("density", "angle")
        if name in look
    }
    own = own.defaulting(fill=strings(from_channels(fills)), **shading)
    draw_legend(context, own.value("x"), own.given.get("y"), labels.take(order), own)
