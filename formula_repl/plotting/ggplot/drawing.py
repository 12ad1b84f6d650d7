"""Assemble a plot in plotnine, and draw it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import numpy as np
import plotnine
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from plotnine._mpl.gridspec import p9GridSpec
from plotnine.exceptions import PlotnineError, PlotnineWarning

from formula_repl.errors import RxError, advise, warn
from formula_repl.plotting.ggplot.arguments import LOOKS, Setting
from formula_repl.plotting.ggplot.coordinates import make_coordinates
from formula_repl.plotting.ggplot.dates import dated_scales
from formula_repl.plotting.ggplot.layers import LayerMaker, share_levels
from formula_repl.plotting.ggplot.panels import Facets
from formula_repl.plotting.ggplot.scales import UsualScales, make_scale
from formula_repl.plotting.ggplot.second_axes import SecondAxes
from formula_repl.plotting.ggplot.spec import Component, Plot
from formula_repl.plotting.ggplot.steps import Layer
from formula_repl.plotting.ggplot.themes import make_guides, make_theme, narrow_text
from formula_repl.plotting.settings import own_settings
from formula_repl.python_warnings import caught_warnings
from formula_repl.values.core import scalar

Size = tuple[float, float]
_TITLES = ("title", "subtitle", "caption", "tag", "x", "y", *LOOKS)
_HEADING_INCHES = 0.4


class Built(NamedTuple):
    """A plot whose stats, scales and panels have been computed."""

    plot: plotnine.ggplot
    layers: Sequence[Layer]
    scales: UsualScales
    layout: Any


class _Assembled(plotnine.ggplot):
    def __deepcopy__(self, memo: object) -> Self:
        """It is drawn once, and refers to the session, which plotnine must not try to copy."""
        return self


@own_settings()
def build(plot: Plot, setting: Setting, size: Size = (7, 5)) -> Built:
    with _in_our_words():
        made = _assemble(plot, setting, size)
        plotnine.ggplot._build(made)
    parts = made._build_objs
    return Built(made, parts.layers, parts.scales, parts.layout)


@own_settings()
def draw(
    plots: Sequence[tuple[Plot, tuple[slice, slice]]],
    setting: Setting,
    size: Size,
    widths: Sequence[float],
    heights: Sequence[float],
    top: str,
) -> Figure:
    """A figure that pyplot knows nothing of, with each plot over its rows and columns of a grid."""
    figure = Figure(figsize=size)
    FigureCanvasAgg(figure)
    rows = [sum(heights) * _HEADING_INCHES / size[1] if top else 0, *heights]
    cells = p9GridSpec(len(rows), len(widths), figure, width_ratios=widths, height_ratios=rows)
    layouts: list[tuple[Any, SecondAxes]] = []
    with _in_our_words():
        for plot, (down, across) in plots:
            made = _assemble(plot, setting, size)
            narrow_text(made.theme)
            made.figure = figure
            # The first row is the heading's.
            cell = cells[down.start + 1 : down.stop + 1, across]
            made._gridspec = p9GridSpec(1, 1, figure, nest_into=cell)
            layouts.append((made.draw().get_layout_engine(), SecondAxes(made, figure)))
        if top:
            figure.text(
                0.5, 1 - 0.1 / size[1], top, ha="center", va="top", size=13, family=setting.font
            )
        # Laid out once: with an engine, matplotlib would draw the figure twice to save it.
        figure.set_layout_engine(None)
        for engine, second_axes in layouts:
            engine.execute(figure)
            second_axes.make_room()
    return figure


def _assemble(plot: Plot, setting: Setting, size: Size) -> _Assembled:
    made = _Assembled()
    parts = plot.all_of("geom", "stat") or [Component("geom_blank", {})]
    makers = [LayerMaker(part, plot, setting) for part in parts]
    facets = Facets(plot.last_of("facet"), setting)
    splits = facets.split([maker.rows for maker in makers])
    share_levels([maker.values for maker in makers])
    layers = [maker.make(split) for maker, split in zip(makers, splits, strict=True)]
    made.layers.extend(layers)
    made.scales = scales = UsualScales()
    scales.setting, scales.dated = setting, dated_scales(maker.values for maker in makers)
    for part in plot.all_of("scale"):
        scales.append(make_scale(part, setting))
    made += facets.make()
    made.coordinates = make_coordinates(plot.last_of("coord"))
    made.guides = make_guides(plot.arguments_of("guides"), setting)
    made.theme = make_theme(plot.all_of("theme"), size, setting.font)
    made.labels = plotnine.labs(**_titles(plot, layers, setting)).labels
    return made


def _titles(plot: Plot, layers: Sequence[Layer], setting: Setting) -> dict[str, str]:
    """Each aesthetic is named by the first code that gives it, unless labs() or its scale does."""
    sources = [(name, source) for layer in layers for name, source in layer.sources.items()]
    # Some stats make an x or a y that no code names.
    found = {axis: axis for axis in "xy" if any(layer.kind == "path" for layer in layers)}
    sources.sort(key=lambda pair: pair[1].is_default)
    for name, source in reversed(sources):
        found[name] = setting.title(scalar(source.title))
    for name, value in plot.arguments_of("labs").items():
        if name not in (*_TITLES, "alt"):
            advise(f"labs() skips '{name}', which is not a title or an aesthetic")
        found[name] = setting.title(value)
    for scale in plot.all_of("scale"):
        if "name" in scale.arguments:
            found[scale.variant.partition("_")[0]] = setting.title(scale.arguments["name"])
    if "linewidth" in found:
        found["size"] = found.pop("linewidth")
    return {name: title for name, title in found.items() if name in _TITLES}


@contextmanager
def _in_our_words() -> Iterator[None]:
    """plotnine's failures become R errors, and its notices of dropped rows R warnings."""
    with caught_warnings() as caught, np.errstate(all="ignore"):
        try:
            yield
        except (PlotnineError, ValueError, TypeError, LookupError) as error:
            cause = error.message if isinstance(error, PlotnineError) else error
            raise RxError(f"the plot cannot be drawn: {cause}") from error
    for notice in caught:
        if "can return a maximum" in str(notice.message):
            advise("a scale has fewer values than the data has levels, so some levels have none")
        _, removed, rest = str(notice.message).partition("Removed ")
        if notice.category is PlotnineWarning and removed:
            rows = "1 row" if rest.startswith("1 ") else f"{rest.split()[0]} rows"
            warn(f"Removed {rows} containing missing values or values outside the scale range.")
