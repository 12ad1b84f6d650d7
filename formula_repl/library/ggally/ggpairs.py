"""Each pair of variables, in the picture that suits their kinds."""

from itertools import product

import numpy as np

from formula_repl.errors import RxError, advise
from formula_repl.library.ggplot2.host import PlotHost
from formula_repl.library.graphics.surface import canvas_of, look_of, new_plot
from formula_repl.numerics.smoothing.binning import Box
from formula_repl.plotting.base import charts, margins, marks, trellis
from formula_repl.plotting.base.canvas import Layout
from formula_repl.plotting.base.lettering import shrunk_to_fit, write
from formula_repl.plotting.base.look import Look
from formula_repl.plotting.base.panel import Panel
from formula_repl.plotting.base.trellis import Axis
from formula_repl.plotting.ggplot.spec import Aesthetics
from formula_repl.plotting.labels import plain_text
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import Floats, Mask, Vector, doubles, strings
from formula_repl.values.environment import LazyDots
from formula_repl.values.factor import Factor, is_categorical
from formula_repl.values.frame import Frame

_MOST_COLUMNS = 40
# A group's name, its rows and its colour.
Group = tuple[str, Mask, str]


@builtin("ggpairs", snake_case=True)
def ggpairs(
    context: Context,
    data: Frame,
    mapping: Aesthetics | None = None,
    columns: Vector | None = None,
    title: str = "",
    *,
    dots: LazyDots,
    columnLabels: Vector | None = None,
    cardinality_threshold: int | None = 15,
) -> None:
    """Draw each pair of columns at once: as points and a correlation, as boxes, or as counts.

    > ggpairs(iris, aes(colour = Species), columns = 3:5)
    """
    for name in {name for name, _ in dots} - {"progress"}:
        advise(f"ggpairs() skips '{name}'")
    chosen = data if columns is None else Frame.from_value(context.call("[", data, columns))
    names = chosen.names if columnLabels is None else text_items(columnLabels)
    if not 1 <= (count := len(chosen.names)) <= _MOST_COLUMNS or len(names) != count:
        raise RxError(f"ggpairs() needs from 1 to {_MOST_COLUMNS} columns, and a label for each")
    axes = [Axis.of(column) for column in chosen.columns]
    for name, axis in zip(chosen.names, axes, strict=True):
        if cardinality_threshold is not None and len(axis.names or ()) > cardinality_threshold:
            hint = "Leave it out, or raise 'cardinality_threshold'."
            raise RxError(f"'{name}' has more than {cardinality_threshold} levels", hint=hint)
    groups, look = _groups(context, data, mapping), look_of(context, ())
    around = doubles([3, 5, 5 if title else 2, 3])
    with canvas_of(context).own_pages(Layout.grid(count, count), mar=np.full(4, 0.2), oma=around):
        for row, column in product(range(count), repeat=2):
            x, y = axes[column], axes[row]
            panel = new_plot(context, x.reach(x.places), y.reach(y.places), look)
            margins.box(panel, look.but(col="gray70"))
            if row == 0:
                trellis.strips(panel, [names[column]], look)
            if column == count - 1:
                name = plain_text(names[row])
                side = shrunk_to_fit(panel, name, panel.regions.plot.height, look)
                margins.margin_text(panel, 4, name, side.but(line=0.3))
            if row == count - 1:
                x.draw(panel, 1, look)
            if column == 0 and row > 0:
                y.draw(panel, 2, look)
            if row == column:
                _distribution(context, panel, x, groups, look)
            else:
                _pair(context, panel, x, y, groups, look, is_upper=row < column)
        margins.page_title(panel, look.but(main=title, line=2.5))


def _groups(context: Context, data: Frame, mapping: Aesthetics | None) -> list[Group]:
    code = mapping and (mapping.code.get("color") or mapping.code.get("fill"))
    if not code:
        return [("", np.ones(data.nrow, bool), "gray25")]
    values = as_vector(PlotHost(context).evaluate_among(code, data.to_value()))
    if not is_categorical(values) or len(values) != data.nrow:
        raise RxError("the colour of ggpairs() must be a category for each row")
    codes, levels, _ = Factor.from_value(values)
    hues = 15 + 360 * np.arange(len(levels)) / max(len(levels), 1)
    colours = text_items(context.call("hcl", hues, 100, 65))
    groups = [(level, codes == place, colours[place]) for place, level in enumerate(levels)]
    return [group for group in [*groups, ("NA", codes < 0, "gray50")] if group[1].any()]


def _distribution(context: Context, panel: Panel, x: Axis, groups: list[Group], look: Look) -> None:
    """Stacked bars of a category's counts, or a density for each group."""
    samples = [(x.places[rows & np.isfinite(x.places)], colour) for _, rows, colour in groups]
    if x.names is not None:
        at = np.arange(1.0, len(x.names) + 1)
        tops = np.cumsum([(sample[:, None] == at).sum(axis=0) for sample, _ in samples], axis=0)
        panel.window(x.reach(at), np.append(tops, 0.0), look)
        for top, (_, colour) in zip(tops[::-1], samples[::-1], strict=True):
            charts.bars(panel, (at - 0.45, at + 0.45), 0 * at, top, False, look.but(col=colour))
        return
    curves = [
        (_parts(context, "density", [sample], "x", "y"), colour)
        for sample, colour in samples
        if len(sample) > 1
    ]
    panel.window(x.places, np.array([0, *(curve[1].max() for curve, _ in curves)]), look)
    for (across, heights), colour in curves:
        marks.line(panel, across, heights, look.but(col=colour, lwd=1.5))


def _pair(
    context: Context,
    panel: Panel,
    x: Axis,
    y: Axis,
    groups: list[Group],
    look: Look,
    *,
    is_upper: bool,
) -> None:
    is_known = np.isfinite(x.places) & np.isfinite(y.places)
    groups = [(name, rows & is_known, colour) for name, rows, colour in groups]
    if x.names is not None and y.names is not None:
        _counts(panel, x.places[is_known], y.places[is_known], look)
    elif x.names is not None:
        _boxes(panel, x.places, y.places, groups, look)
    elif y.names is not None:
        _boxes(panel, y.places, x.places, groups, look.but(horizontal=True))
    elif is_upper:
        lines = [("Corr", is_known, "gray25"), *(group for group in groups if group[0])]
        _correlations(context, panel, x.places, y.places, lines, look)
    else:
        for _, rows, colour in groups:
            marks.points(panel, x.places[rows], y.places[rows], look.but(col=colour, pch=20))


def _counts(panel: Panel, x: Floats, y: Floats, look: Look) -> None:
    """A rectangle for each pair of levels, whose area is their count."""
    cells, counts = np.unique(np.column_stack([x, y]), axis=0, return_counts=True)
    (across, up), half = cells.T, 0.45 * np.sqrt(counts / counts.max(initial=1))
    corners = across - half, up - half, across + half, up + half
    marks.rectangles(panel, *corners, look.but(col="gray35", border=strings([None])))


def _boxes(panel: Panel, levels: Floats, values: Floats, groups: list[Group], look: Look) -> None:
    for level in np.unique(levels[np.isfinite(levels)]):
        samples = [(values[rows & (levels == level)], colour) for _, rows, colour in groups]
        samples = [(sample, colour) for sample, colour in samples if len(sample)]
        for place, (sample, colour) in enumerate(samples):
            step, box = 0.8 / len(samples), Box.of(sample)
            paint = look.but(col=colour if groups[0][0] else "white", lty=1, outpch=20)
            at = level - 0.4 + (place + 0.5) * step
            charts.box_and_whiskers(panel, at, 0.9 * step, box, sample[box.is_outlier], paint)


def _correlations(
    context: Context, panel: Panel, x: Floats, y: Floats, lines: list[Group], look: Look
) -> None:
    plot = panel.regions.plot
    step = min(1.3 * panel.line, plot.height / (len(lines) + 1))
    for place, (name, rows, colour) in enumerate(lines):
        text = f"{plain_text(name)}: NA"
        if rows.sum() > 2 and np.ptp(x[rows]) and np.ptp(y[rows]):
            r, p = _parts(context, "cor.test", [x[rows], y[rows]], "estimate", "p.value")
            stars = "*" * sum(p[0] < level for level in (0.05, 0.01, 0.001))
            text = f"{plain_text(name)}: {r[0]:.3f}{stars or ('.' if p[0] < 0.1 else '')}"
        ink = shrunk_to_fit(panel, text, plot.width * 0.95, look.but(col=colour, cex=1.1), 0.4)
        up = plot.bottom + plot.height / 2 + ((len(lines) - 1) / 2 - place) * step
        write(panel.in_inches(), plot.left + plot.width / 2, up, text, ink, 0.5, 0.5)


def _parts(context: Context, function: str, samples: list[Floats], *names: str) -> list[Floats]:
    result = context.call(function, *samples)
    return [as_floats(as_vector(context.call("[[", result, name))) for name in names]
