"""A page of one or more ggplots."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from formula_repl.errors import RxError
from formula_repl.library.ggplot2.host import PlotHost, finished
from formula_repl.library.grdevices.devices import current_device
from formula_repl.plotting.fonts import font_for
from formula_repl.plotting.ggplot.arguments import Setting
from formula_repl.plotting.ggplot.spec import Plot
from formula_repl.plotting.labels import label_texts
from formula_repl.runtime.context import Context
from formula_repl.values.record import Record

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Page:
    description: ClassVar[str] = "made by grid.arrange()"
    plots: tuple[Plot, ...]
    # The relative size of each column and of each row.
    widths: tuple[float, ...] = (1,)
    heights: tuple[float, ...] = (1,)
    heading: str = ""
    # The rows and columns that each plot covers, unless they take a cell each, row by row.
    spans: tuple[tuple[slice, slice], ...] = ()

    def to_value(self) -> Record:
        return Record(self, {"grobs": self.plots}, ["gtable"])

    def draw(self, context: Context, size: tuple[float, float], family: str) -> Figure:
        from formula_repl.plotting.ggplot.drawing import draw

        plots = [finished(context, plot) for plot in self.plots]
        cells = (divmod(place, len(self.widths)) for place in range(len(plots)))
        spans = self.spans or [(slice(r, r + 1), slice(c, c + 1)) for r, c in cells]
        placed = list(zip(plots, spans, strict=True))
        setting = Setting(PlotHost(context), label_texts, font=font_for(family))
        return draw(placed, setting, size, self.widths, self.heights, self.heading)

    def show(self, context: Context) -> None:
        device = current_device(context)
        device.new_page(self.draw(context, device.screen.size, device.family))


def grid_shape(plots: int, rows: int, columns: int) -> tuple[int, int]:
    """The rows and columns of a page. One of the two may be zero, for as many as it takes."""
    columns = columns or math.ceil(plots / rows)
    rows = rows or math.ceil(plots / columns)
    if min(rows, columns) < 1 or not plots <= rows * columns <= 1000:
        raise RxError(f"{plots} plots do not suit a grid of {rows} by {columns}")
    return rows, columns
