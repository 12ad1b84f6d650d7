"""`sec.axis`: a second set of ticks, along the top or the right, which plotnine lacks."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from mizani.breaks import breaks_extended
from plotnine.iapi import scale_view

from formula_repl.errors import RxError
from formula_repl.numerics.arrays import Floats
from formula_repl.plotting.ggplot.themes import themed

# Beyond a facet's strip, in points.
_PAST_A_STRIP = 18


class SecondAxis(NamedTuple):
    convert: Callable[[Floats], Floats]
    # None for the first axis's title, and for the usual breaks.
    title: str | None
    breaks: Callable[[Any], Any] | list[float] | None
    labels: Callable[[Any], list[str]] | list[str]

    def ticks(self, view: scale_view) -> tuple[Floats, list[str]]:
        """Their places on the first axis, and their labels."""
        scale: Any = view.scale
        places = np.linspace(*view.range, 1001)
        values = self.convert(np.asarray(scale.inverse(places), float))
        if values.shape == places.shape:
            places, values = places[np.isfinite(values)], values[np.isfinite(values)]
        if values.shape != places.shape or len(set(np.sign(np.diff(values))) - {0}) != 1:
            raise RxError("the transformation for a second axis must only rise, or only fall")
        ends, choice = (values.min(), values.max()), self.breaks
        if choice is None:
            choice = scale._trans.breaks if scale.is_log_scale else breaks_extended()
        breaks = np.asarray(choice(ends) if callable(choice) else choice, float)
        shows, order = (breaks >= ends[0]) & (breaks <= ends[1]), np.argsort(values)
        if callable(self.labels):
            texts = self.labels(breaks[shows])
        elif len(self.labels) == len(breaks):
            texts = np.array(self.labels)[shows].tolist()
        else:
            raise RxError("a second axis needs as many labels as breaks")
        return np.interp(breaks[shows], values[order], places[order]), texts


class SecondAxes:
    """Those of one plot that has been drawn."""

    def __init__(self, plot: Any, figure: Figure) -> None:
        self.plot, self.figure = plot, figure
        self.drawn: dict[str, list[Any]] = {"top": [], "right": []}
        titles = plot.coordinates.labels(plot.layout.set_xy_labels(plot.labels))
        for axes, panel in zip(plot.axs, plot.layout.get_details(), strict=False):
            views = plot.layout.panel_params[panel.panel_index]
            if panel.is_top and hasattr(views.x.scale, "second_axis"):
                is_middle = panel.col == (panel.ncol + 1) // 2
                self._add(axes, "top", views.x, titles.get("x", "") if is_middle else None)
            if panel.is_right and hasattr(views.y.scale, "second_axis"):
                is_middle = panel.row == (panel.nrow + 1) // 2
                self._add(axes, "right", views.y, titles.get("y", "") if is_middle else None)

    def make_room(self) -> None:
        """Narrow the panels that the layout has just placed, by the room that the axes take."""
        grid = self.plot.facet._panels_gridspec
        edges, page = grid._subplot_params, self.figure.bbox
        if tops := self.drawn["top"]:
            edges.top -= max(a.get_tightbbox().y1 - a.bbox.y1 for a in tops) / page.height
        if rights := self.drawn["right"]:
            edges.right -= max(a.get_tightbbox().x1 - a.bbox.x1 for a in rights) / page.width
        if tops or rights:
            grid._update_artists()

    def _add(self, panel: Axes, side: str, view: Any, first_title: str | None) -> None:
        """A title is written only beside the panel that is given the first axis's."""
        second, theme = view.scale.second_axis, self.plot.theme
        name = "x" if side == "top" else "y"
        axes = panel.secondary_xaxis("top") if side == "top" else panel.secondary_yaxis("right")
        axis = axes.xaxis if side == "top" else axes.yaxis
        if _has_strip(self.plot.facet, side):
            axes.spines[side].set_position(("outward", _PAST_A_STRIP))
        axes.spines[side].set_visible(not theme.T.is_blank(f"axis_line_{name}"))
        axis.set_ticks(*second.ticks(view), **_lettering(theme, f"axis_text_{name}"))
        axis.set_ticks([], minor=True)
        ticks = themed(theme, f"axis_ticks_major_{name}", "color", "none")
        axis.set_tick_params(color=ticks, length=2.75, pad=2.2)
        if first_title is not None:
            title = first_title if second.title is None else second.title
            axis.set_label_text(title, **_lettering(theme, f"axis_title_{name}"))
            if side == "right":
                axis.label.set(rotation=-90, va="bottom")
        self.drawn[side].append(axes)


def _has_strip(facet: Any, side: str) -> bool:
    if side == "right":
        return bool(getattr(facet, "rows", ()))
    return bool(getattr(facet, "cols", ()) or getattr(facet, "vars", ()))


def _lettering(theme: Any, element: str) -> dict[str, Any]:
    usual = {"size": 9, "color": "none", "family": "sans-serif", "weight": "normal"}
    return {part: themed(theme, element, part, fallback) for part, fallback in usual.items()}
