"""Interactive plots made trace by trace, in two dimensions or three."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from formula_repl.errors import RxError, advise
from formula_repl.plotting.plotly.page import Interactive, as_html, merged
from formula_repl.plotting.plotly.traces import (
    Trace,
    as_json,
    frame_levels,
    level_orders,
    make_traces,
)
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.mask import data_mask
from formula_repl.syntax.deparse import deparse
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import NULL, Value, Vector, is_list, list_of, scalar
from formula_repl.values.frame import Frame
from formula_repl.values.language import Formula, is_formula
from formula_repl.values.tibble import group_names

_MODES = {"markers": "markers", "lines": "lines", "paths": "lines", "text": "text"}
_TYPES = {"bars": "bar", "boxplot": "box", "mesh": "mesh3d"}
_IN_SPACE = ("scatter3d", "surface", "mesh3d")
_MARGINS = {"l": 60, "r": 20, "t": 70, "b": 40}
# From far enough away for the titles of the axes to show.
_SCENE = {"aspectmode": "cube", "camera": {"eye": {"x": 1.5, "y": -1.7, "z": 0.7}}}


@builtin("plot_ly", snake_case=True)
def plot_ly(
    context: Context,
    data: Frame | None = None,
    *,
    dots: Dots,
    width: float | None = None,
    height: float | None = None,
) -> Interactive:
    """Start an interactive plot. Write ~name for a column; other arguments are plotly's own.

    > cloud <- plot_ly(trees, x = ~Girth, y = ~Height, z = ~Volume, type = "scatter3d")
    > class(cloud)
    [1] "plotly"     "htmlwidget"
    """
    size = {name: side for name, side in (("width", width), ("height", height)) if side}
    layout = {"title": {"text": ""}, "margin": _MARGINS, **size}
    plot = Interactive([], layout, data=data, shared=_named(context, dots))
    return with_trace(context, plot, plot.shared) if "type" in plot.shared else plot


@builtin(
    "add_trace", "add_markers", "add_lines", "add_paths", "add_text", "add_ribbons", "add_bars",
    "add_segments", "add_histogram", "add_boxplot", "add_surface", "add_mesh", "add_heatmap",
    "add_contour", snake_case=True,
)  # fmt: skip
def add_trace(
    context: Context,
    p: Interactive,
    x: Value | None = None,
    y: Value | None = None,
    *,
    dots: Dots,
    data: Frame | None = None,
    inherit: bool = True,
) -> Interactive:
    """Add to an interactive plot. What is not given comes from the call to `plot_ly`.

    > fit <- lm(dist ~ speed, cars)
    > live <- plot_ly(cars, x = ~speed) |> add_markers(y = ~dist) |> add_lines(y = fitted(fit))
    """
    places = {name: value for name, value in (("x", x), ("y", y)) if value is not None}
    arguments = {**(p.shared if inherit else {}), **places, **_named(context, dots)}
    plot = p if data is None else replace(p, data=data)
    return with_trace(context, plot, arguments, context.name.removeprefix("add_"))


@builtin("add_annotations", snake_case=True)
def add_annotations(context: Context, p: Interactive, dots: Dots) -> Interactive:
    """Write text on an interactive plot: a note for each value of x, y and text.

    > live <- add_annotations(plot_ly(cars, x = ~dist), x = 100, y = 5, text = "Slow to stop")
    """
    places = {name: p.shared[name] for name in "xy" if name in p.shared}
    given = {k: as_json(resolved(context, v, p.data)) for k, v in (places | dots.named).items()}
    lists = {name: items for name, items in given.items() if isinstance(items, list)}
    notes = [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=False)]
    return p.with_layout({"annotations": [given | note for note in notes or [{}]]})


@builtin("hide_legend")
def hide_legend(p: Interactive) -> Interactive:
    """Hide an interactive plot's legend.

    > live <- hide_legend(plot_ly(iris, x = ~Sepal.Length, color = ~Species))
    """
    return p.with_layout({"showlegend": False})


@builtin("hide_colorbar", "colorbar", "toWebGL", "style", stands_in="keeps the plot's look")
def restyle(context: Context, p: Interactive, dots: Dots) -> Interactive:
    """Pass an interactive plot on as it is: these changes of looks are skipped.

    > live <- toWebGL(plot_ly(iris, x = ~Sepal.Length))
    """
    advise(f"{context.name}() is skipped: the plot keeps its look")
    return p


def with_trace(
    context: Context, plot: Interactive, arguments: Mapping[str, Value], shape: str = "trace"
) -> Interactive:
    values = {name: resolved(context, value, plot.data) for name, value in arguments.items()}
    given = _shaped({name: as_vector(v) for name, v in values.items() if len(v)}, shape)
    if shape in ("lines", "paths") and plot.data and (keys := group_names(plot.data)):
        given.setdefault("split", as_vector(context.call("paste", *map(plot.data.column, keys))))
    traces = make_traces(given, sort_by_x=shape == "lines")
    axes = level_orders(given)
    for axis in "xyz":
        if is_formula(code := arguments.get(axis, NULL)):
            title = as_html(deparse(Formula.from_value(code).right))
            axes[axis] = axes.get(axis, {}) | {"title": {"text": title}}
    usual: Trace = {f"{axis}axis": settings for axis, settings in axes.items()}
    if any(trace["type"] in _IN_SPACE for trace in traces):
        usual = {"scene": usual | _SCENE}
    else:
        usual = merged({f"{axis}axis": {"automargin": True} for axis in "xy"}, usual)
    frames = tuple(dict.fromkeys([*plot.frames, *frame_levels(given)]))
    layout = merged(usual, plot.layout)
    return replace(plot, traces=[*plot.traces, *traces], layout=layout, frames=frames)


def resolved(context: Context, value: Value, data: Frame | None) -> Value:
    """A value in which each `~code` has been run among the columns."""
    if is_formula(value):
        formula = Formula.from_value(value)
        columns = None if data is None else data.to_value()
        return context.evaluate(formula.right, data_mask(columns, formula.env))
    if is_list(value):
        items = as_vector(value)
        return list_of((resolved(context, item, data) for item in items.data), items.names)
    return value


def _named(context: Context, dots: Dots) -> dict[str, Value]:
    if dots.unnamed:
        raise RxError(f"each argument of {context.name}() needs a name, as in x = ~speed")
    return dots.named


def _shaped(given: dict[str, Vector], shape: str) -> dict[str, Vector]:
    """The settings that a function such as `add_lines` stands for."""
    if shape == "trace":
        return given
    if shape in _MODES:
        kind = "scatter3d" if "z" in given else "scatter"
        return given | {"type": scalar(kind), "mode": scalar(_MODES[shape])}
    if shape in ("ribbons", "segments"):
        return _outlined(given, shape)
    return given | {"type": scalar(_TYPES.get(shape, shape))}


def _outlined(given: dict[str, Vector], shape: str) -> dict[str, Vector]:
    """Ribbons and segments are each one line, which goes round the band or lifts between them."""
    needed = ("x", "ymin", "ymax") if shape == "ribbons" else ("x", "y", "xend", "yend")
    count = max(len(given[name]) if name in given else 0 for name in needed)
    if not all(name in given and len(given[name]) in (1, count) for name in needed):
        raise RxError(f"add_{shape}() needs {', '.join(needed)}, all of one length")
    x, *others = (np.resize(as_floats(given[name]), count) for name in needed)
    kept = {k: v for k, v in given.items() if k not in needed and (len(v) == 1 or is_list(v))}
    if shape == "ribbons":
        order = np.argsort(x, kind="stable")
        across = np.append(x[order], x[order[::-1]])
        up = np.append(others[0][order], others[1][order[::-1]])
        kept["fill"] = scalar("toself")
    else:
        gaps = np.full(count, np.nan)
        across = np.column_stack([x, others[1], gaps]).ravel()
        up = np.column_stack([others[0], others[2], gaps]).ravel()
    line = {
        "x": Vector("double", across, None, given["x"].only("class")),
        "y": Vector("double", up),
    }
    return kept | line | {"type": scalar("scatter"), "mode": scalar("lines")}
