"""A built ggplot as a plotly figure: its panels, axes, titles and legends."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pandas as pd
import plotnine
from matplotlib.colors import to_hex, to_rgba_array
from plotnine.iapi import strip_label_details
from plotnine.scales.scale_discrete import scale_discrete

from formula_repl.errors import advise
from formula_repl.plotting.ggplot.arguments import Setting
from formula_repl.plotting.ggplot.drawing import Built, build
from formula_repl.plotting.ggplot.spec import Host, Plot
from formula_repl.plotting.ggplot.steps import TURNED, Layer
from formula_repl.plotting.ggplot.themes import themed
from formula_repl.plotting.ggplot.tooltips import tooltips
from formula_repl.plotting.ggplot.traces import (
    DRAWN_AS,
    PIXELS_PER_POINT,
    Place,
    Trace,
    Traces,
    css,
)
from formula_repl.plotting.plotly.page import Interactive, as_html, as_markup
from formula_repl.syntax.deparse import deparse
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Value
from formula_repl.values.language import Language

_CLEAR = "rgba(0,0,0,0)"
# Between panels, as shares of the plot.
_GAP_ACROSS, _GAP_DOWN = 0.04, 0.1


def to_plotly(plot: Plot, host: Host, tooltip: Collection[str]) -> Interactive:
    built = build(plot, Setting(host, _as_written, numbers_rows=True))
    panels = built.layout.get_details()
    traces = [
        trace
        for layer in built.layers
        for panel in panels
        for trace in _traces(built, layer, panel, tooltip)
    ]
    _choose_keys(traces, by_fill=any("fill" in s.aesthetics for s in _guided(built, discrete=True)))
    layout = _page(built)
    for panel in panels:
        layout |= _axes(built, panel)
    layout["annotations"] = [*_strips(built), *_shared_titles(built)]
    return Interactive([*traces, *_colour_bars(built)], layout)


def _choose_keys(traces: list[Trace], *, by_fill: bool) -> None:
    """One trace stands for each entry of the legend, and hides or shows the others with it."""

    def merit(trace: Trace) -> tuple[bool, bool]:
        return ("fill" in trace) == by_fill, trace["mode"] == "markers"

    for key in {trace["name"]: trace for trace in sorted(traces, key=merit)}.values():
        key["showlegend"] = bool(key["name"])


def _as_written(value: Value) -> list[str]:
    return [deparse(value.node)] if isinstance(value, Language) else text_items(value, na="")


def _suffix(panel: Any) -> str:
    return str(panel.panel) if panel.panel > 1 else ""


def _traces(built: Built, layer: Layer, panel: Any, tooltip: Collection[str]) -> Traces:
    if layer.kind not in DRAWN_AS:
        advise(f"ggplotly() cannot draw geom_{layer.kind}(), and leaves it out")
        return
    if not len(layer.data):
        return
    rows = layer.data[layer.data["PANEL"] == panel.panel]
    rows = rows.assign(tip=tooltips(layer, rows, built.layout.get_scales(panel.panel), tooltip))
    view = built.layout.panel_params[panel.panel_index]
    is_turned = layer.sideways != isinstance(built.plot.coordinates, plotnine.coord_flip)
    along, up = (view.y.range, view.x.range) if is_turned else (view.x.range, view.y.range)
    place = Place(along, up, layer.geom.params)
    entries = _legend_entries(built, layer, rows)
    axes = {f"{axis}axis": axis + _suffix(panel) for axis in "xy"}
    for name, entry in layer.turned(rows).groupby(entries, observed=True):
        for trace in DRAWN_AS[layer.kind](_within(entry, place), place):
            if is_turned:
                trace["x"], trace["y"] = trace["y"], trace["x"]
            yield trace | axes | {"name": name, "legendgroup": name, "showlegend": False}


def _within(rows: pd.DataFrame, place: Place) -> pd.DataFrame:
    """Inf stands for the edge of the panel."""
    ranges = {k: place.x if k.startswith("x") else place.y for k in TURNED if k in rows}
    edges = {k: {-np.inf: low, np.inf: high} for k, (low, high) in ranges.items()}
    return rows.assign(**{name: rows[name].replace(ends) for name, ends in edges.items()})


def _guided(built: Built, *, discrete: bool) -> list[Any]:
    if built.plot.theme.getp("legend_position") == "none":
        return []
    return [
        scale
        for name in ("color", "fill", "shape")
        if (scale := built.scales.get_scales(name)) and scale.guide and not scale.is_empty()
        if isinstance(scale, scale_discrete) == discrete
        if getattr(built.plot.guides, name) != "none"
    ]


def _legend_entries(built: Built, layer: Layer, rows: pd.DataFrame) -> Any:
    """Each row's entry in the legend, as categories in the legend's order."""
    shown = layer.sources.keys() & layer.geom.aesthetics() if layer.show_legend is not False else ()
    by_title = {}
    for scale in _guided(built, discrete=True):
        if (aesthetic := scale.aesthetics[0]) in shown:
            breaks = scale.get_breaks()
            ranked = enumerate(map(as_html, scale.get_labels(breaks)))
            labels = dict(zip(scale.map(breaks), ranked, strict=True))
            unlisted = len(breaks), "NA"
            by_title[_title_of(built, scale)] = [labels.get(k, unlisted) for k in rows[aesthetic]]
    keys = list(zip(*by_title.values(), strict=True)) or [()] * len(rows)
    names = {key: ", ".join(label for _, label in key) for key in sorted(set(keys))}
    return pd.Categorical([names[key] for key in keys], list(dict.fromkeys(names.values())))


def _title_of(built: Built, scale: Any) -> str:
    return as_markup(built.plot.labels.get(scale.aesthetics[0], ""))


def _colour_bars(built: Built) -> Traces:
    for scale in _guided(built, discrete=False):
        low, high = scale.final_limits
        shades = css(to_rgba_array(scale.map(np.linspace(low, high, 21))))
        breaks = scale.get_bounded_breaks()
        bar: Trace = {"title": {"text": _title_of(built, scale)}, "len": 0.5, "thickness": 20}
        bar |= {"outlinewidth": 0, **_ticks(breaks, scale.get_labels(breaks))}
        if isinstance(shades, list):
            marker = {"color": [low, high], "colorbar": bar, "showscale": True}
            marker["colorscale"] = [[step / 20, shade] for step, shade in enumerate(shades)]
            yield {
                "x": [None],
                "y": [None],
                "mode": "markers",
                "marker": marker,
                "showlegend": False,
            }


def _ticks(breaks: Any, labels: Any) -> Trace:
    return {"tickvals": [float(place) for place in breaks], "ticktext": [*map(as_html, labels)]}


def _ink(built: Built, element: str, part: str = "color") -> str:
    colour = themed(built.plot.theme, element, part, "none")
    return _CLEAR if colour == "none" else to_hex(colour, keep_alpha=True)


def _font(built: Built, element: str) -> Trace:
    size = themed(built.plot.theme, element, "size", 11) * PIXELS_PER_POINT
    return {"size": size, "color": _ink(built, element)}


def _page(built: Built) -> Trace:
    labels = built.plot.labels
    title: Trace = {"text": as_markup(labels.get("title", "")), "font": _font(built, "plot_title")}
    across = {"center": 0.5, "right": 1}.get(
        themed(built.plot.theme, "plot_title", "ha", "left"), 0
    )
    title |= {"x": across, "xref": "paper"}
    if subtitle := labels.get("subtitle", ""):
        title["subtitle"] = {"text": as_markup(subtitle)}
    legends = dict.fromkeys(_title_of(built, scale) for scale in _guided(built, discrete=True))
    return {
        "title": title,
        "font": {"family": "Helvetica, Arial, sans-serif", "color": "black"},
        "plot_bgcolor": _ink(built, "panel_background", "facecolor"),
        "legend": {"title": {"text": ", ".join(filter(None, legends))}},
        "margin": {"t": 80 if title["text"] else 40, "r": 40},
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "white", "font": {"color": "black"}},
    }


def _axis_titles(built: Built) -> dict[str, str]:
    labels = built.plot.coordinates.labels(built.layout.set_xy_labels(built.plot.labels))
    return {axis: as_markup(labels.get(axis, "")) for axis in "xy"}


def _domains(panel: Any) -> dict[str, list[float]]:
    def span(place: int, count: int, gap: float) -> list[float]:
        gap = min(gap, 0.3 / count)
        step = (1 + gap) / count
        return [place * step, min(1, (place + 1) * step - gap)]

    across = span(panel.col - 1, panel.ncol, _GAP_ACROSS)
    return {"x": across, "y": span(panel.nrow - panel.row, panel.nrow, _GAP_DOWN)}


def _axes(built: Built, panel: Any) -> Trace:
    view, suffix, axes = built.layout.panel_params[panel.panel_index], _suffix(panel), {}
    is_boxed = not built.plot.theme.T.is_blank("panel_border")
    for axis, other in ("xy", "yx"):
        scale = getattr(view, axis)
        axes[f"{axis}axis{suffix}"] = {
            **_ticks(scale.breaks, scale.labels),
            "range": list(scale.range),
            "domain": _domains(panel)[axis],
            "anchor": other + suffix,
            "zeroline": False,
            "automargin": True,
            "showticklabels": bool(getattr(panel, f"axis_{axis}")),
            "tickfont": _font(built, f"axis_text_{axis}"),
            "gridcolor": _ink(built, f"panel_grid_major_{axis}"),
            "linecolor": "#333333" if is_boxed else _ink(built, f"axis_line_{axis}"),
            "mirror": is_boxed,
        }
    if panel.nrow == panel.ncol == 1:
        for axis, text in _axis_titles(built).items():
            axes[f"{axis}axis"]["title"] = {
                "text": text,
                "font": _font(built, f"axis_title_{axis}"),
            }
    if isinstance(coordinates := built.plot.coordinates, plotnine.coord_fixed):
        axes[f"xaxis{suffix}"] |= {"constrain": "domain"}
        locked = {"scaleanchor": f"x{suffix}", "scaleratio": coordinates.ratio}
        axes[f"yaxis{suffix}"] |= locked | {"constrain": "domain"}
    return axes


def _note(text: str, x: float, y: float, **placing: object) -> Trace:
    on_page = {"xref": "paper", "yref": "paper", "xanchor": "center", "showarrow": False}
    return {"text": text, "x": x, "y": y, **on_page, **placing}


def _strips(built: Built) -> Iterator[Trace]:
    for panel in built.layout.get_details():
        if panel.variables:
            strip = strip_label_details.make(panel, list(panel.variables), "top")
            text = ", ".join(built.plot.facet.labeller(strip).variables.values())
            domains = _domains(panel)
            yield _note(as_html(text), sum(domains["x"]) / 2, domains["y"][1], yanchor="bottom")


def _shared_titles(built: Built) -> Iterator[Trace]:
    if len(built.layout.get_details()) > 1:
        titles = _axis_titles(built)
        yield _note(titles["x"], 0.5, 0, yanchor="top", yshift=-30)
        yield _note(titles["y"], 0, 0.5, yanchor="middle", xshift=-55, textangle=-90)
