"""A legend: a key and a label for each entry, in a box. It is laid out in inches."""

import math
from collections.abc import Sequence

import numpy as np

from formula_repl.plotting.base import marks
from formula_repl.plotting.base.lettering import width, write
from formula_repl.plotting.base.look import Look
from formula_repl.plotting.base.panel import Panel, Region
from formula_repl.values.core import Floats

# Each named place, as shares of the free room across and up.
PLACES = {
    "bottomleft": (0, 0),
    "bottom": (0.5, 0),
    "bottomright": (1, 0),
    "left": (0, 0.5),
    "center": (0.5, 0.5),
    "right": (1, 0.5),
    "topleft": (0, 1),
    "top": (0.5, 1),
    "topright": (1, 1),
}


class Legend:
    def __init__(self, panel: Panel, labels: Sequence[str], look: Look) -> None:
        self.panel, self.labels, self.look = panel, labels, look
        self.title = look.label("title")
        self.text = look.only("cex", "family").but(
            col=look.given.get("text.col"), font=look.given.get("text.font")
        )
        # Of one character, which is the unit of all the spacing.
        self.height = panel.line * look.number("cex", 1)
        self.width = self.height * 0.75
        tallest = max(label.count("\n") for label in labels) * 0.9
        self.row_height = self.height * (look.number("y.intersp", 1) + tallest)
        columns = len(labels) if look.flag("horiz") else max(1, int(look.number("ncol", 1)))
        self.rows = math.ceil(len(labels) / columns)
        self.has_lines = "lty" in look or "lwd" in look
        self.fill_width = 0.8 * self.width * ("fill" in look)
        self.key_width = self.width * (
            look.number("seg.len", 2) if self.has_lines else "pch" in look
        )
        self.text_start = (
            self.fill_width
            + self.key_width
            + self.width * (0.5 + 0.6 * look.number("x.intersp", 1))
        )
        widest = max(width(panel, label, self.text) for label in labels)
        self.column_width = self.text_start + widest + self.width / 2

    @property
    def size(self) -> tuple[float, float]:
        entries = self.column_width * math.ceil(len(self.labels) / self.rows)
        across = max(entries, width(self.panel, self.title, self.text) + self.width)
        return across, self.rows * self.row_height + self._title_height + 0.8 * self.height

    def in_corner(self, name: str) -> Region:
        plot, (across, up) = self.panel.regions.plot, self.size
        inset = np.resize(np.nan_to_num(self.look.numbers("inset", 0)), 2)
        free = np.array([plot.width - across, plot.height - up])
        shares = np.array(PLACES[name])
        left, bottom = shares * free + (1 - 2 * shares) * inset * (plot.width, plot.height)
        return Region(plot.left + left, plot.bottom + bottom, across, up)

    def at_point(self, x: Floats, y: Floats) -> Region:
        """With its top left corner there, unless `xjust` and `yjust` say otherwise."""
        across, up = self.size
        left = self.panel.x.inches(x).min() - self.look.number("xjust", 0) * across
        bottom = self.panel.y.inches(y).max() - self.look.number("yjust", 1) * up
        return Region(left, bottom, across, up)

    def entries(self, box: Region) -> tuple[Floats, Floats]:
        """The left end and the middle height of each entry."""
        columns, rows = np.divmod(np.arange(len(self.labels)), self.rows)
        top = box.top - 0.4 * self.height - self._title_height
        return box.left + columns * self.column_width, top - (rows + 0.5) * self.row_height

    def draw(self, box: Region) -> None:
        view, look = self.panel.in_inches(), self.look
        if look.word("bty", "o") != "n":
            paper = look.defaulting(bg="white").only("bg", "box.col", "box.lwd", "box.lty")
            paper = paper.taking(col="bg", border="box.col", lwd="box.lwd", lty="box.lty")
            marks.rectangles(view, box.left, box.bottom, box.right, box.top, paper)
        if self.title:
            heading = self.text.at(0).but(col=look.given.get("title.col"))
            middle = box.top - 0.4 * self.height - self._title_height / 2
            write(view, box.left + box.width / 2, middle, self.title, heading, 0.5, 0.5)
        x, y = self.entries(box)
        self._draw_keys(view, x + self.width / 2, y)
        for place, label in enumerate(self.labels):
            write(view, x[place] + self.text_start, y[place], label, self.text.at(place), 0, 0.5)

    @property
    def _title_height(self) -> float:
        return self.height * len(self.title.splitlines())

    def _draw_keys(self, view: Panel, x: Floats, y: Floats) -> None:
        look = self.look
        if "fill" in look:
            patch, reach = (
                look.only("fill", "border", "density", "angle").taking(col="fill"),
                self.height / 4,
            )
            marks.rectangles(view, x, y - reach, x + self.fill_width, y + reach, patch)
        x = x + self.fill_width
        if self.has_lines:
            marks.segments(view, x, y, x + self.key_width, y, look)
        if "pch" in look:
            keys = look.without("bg").taking(bg="pt.bg", cex="pt.cex", lwd="pt.lwd")
            marks.points(view, x + self.key_width / 2, y, keys)
