"""What base graphics remember on a device: the `par()` settings, the layout and the open plot."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple, Protocol

import numpy as np
from matplotlib.figure import Figure

from formula_repl.plotting.base.look import Look
from formula_repl.plotting.base.panel import LEADING, POINTS_PER_INCH, Panel, Region, Regions
from formula_repl.plotting.colours import DEFAULT_PALETTE
from formula_repl.plotting.devices.screen import Screen
from formula_repl.values.core import Floats, Ints, Value, doubles, integers, scalar
from formula_repl.values.record import Wrappable, wrap

DEFAULTS: Mapping[str, Wrappable] = {
    **dict.fromkeys(("cex", "cex.axis", "cex.lab", "cex.sub", "lheight", "lwd", "mex", "smo"), 1.0),
    **dict.fromkeys(("col", "col.axis", "col.lab", "col.main", "col.sub", "fg"), "black"),
    **dict.fromkeys(("font", "font.axis", "font.lab", "font.sub", "pch"), 1),
    "adj": 0.5,
    "ann": True,
    "ask": False,
    "bg": "transparent",
    "bty": "o",
    "cex.main": 1.2,
    "crt": 0.0,
    "err": 0,
    "family": "",
    "font.main": 2,
    "lab": integers([5, 5, 7]),
    "las": 0,
    "lend": "round",
    "ljoin": "round",
    "lmitre": 10.0,
    "lty": "solid",
    "mkh": 0.001,
    "mar": doubles([5.1, 4.1, 4.1, 2.1]),
    "mgp": doubles([3, 1, 0]),
    "oma": doubles([0] * 4),
    "new": False,
    "ps": 12,
    "pty": "m",
    "srt": 0.0,
    "tck": doubles([None]),
    "tcl": -0.5,
    "xaxs": "r",
    "xaxt": "s",
    "xpd": False,
    "yaxs": "r",
    "yaxt": "s",
    "ylbias": 0.2,
}
# These can be set and read back, but change nothing.
SKIPPED = frozenset("crt err lheight ljoin lmitre mex mkh smo ylbias".split())


class Pages(Protocol):
    """The device that a canvas draws on."""

    screen: Screen
    figure: Figure | None
    pointsize: float
    background: str
    family: str

    def new_page(self) -> Figure: ...


class Layout(NamedTuple):
    """A grid whose cells hold the number of the plot that covers them, or 0."""

    cells: Ints
    widths: Floats
    heights: Floats

    @classmethod
    def grid(cls, rows: int, columns: int, *, by_row: bool = True) -> "Layout":
        cells = np.arange(1, rows * columns + 1).reshape(
            rows, columns, order="C" if by_row else "F"
        )
        return cls(cells, np.ones(columns), np.ones(rows))

    @property
    def plots(self) -> int:
        return int(self.cells.max())

    @property
    def cex(self) -> float:
        """Text shrinks on a crowded page."""
        return 0.66 if max(self.cells.shape) > 2 else 0.83 if self.cells.shape == (2, 2) else 1.0

    def shares(self, number: int) -> list[float]:
        """The left, right, bottom and top of a plot, as shares of the whole grid."""
        rows, columns = np.nonzero(self.cells == number)
        across, down = (np.cumsum([0, *s]) / s.sum() for s in (self.widths, self.heights))
        left, right = across[columns.min()], across[columns.max() + 1]
        return [left, right, 1 - down[rows.max() + 1], 1 - down[rows.min()]]


class Canvas:
    def __init__(self, pages: Pages) -> None:
        self.pages = pages
        self.settings: dict[str, Value] = {name: wrap(value) for name, value in DEFAULTS.items()}
        self.settings["ps"] = scalar(round(pages.pointsize))
        self.settings["family"] = scalar(pages.family)
        self._panel: Panel | None = None
        self.arrange(Layout.grid(1, 1))

    @property
    def panel(self) -> Panel | None:
        """The plot that can be added to, unless something else has since taken the page."""
        is_showing = self._panel is not None and self._panel.axes.figure is self.pages.figure
        return self._panel if is_showing else None

    @property
    def look(self) -> Look:
        return Look(self.settings, {}, DEFAULT_PALETTE)

    @property
    def cex(self) -> float:
        return float(np.clip(self.look.number("cex", 1), 0.05, 20))

    @property
    def pointsize(self) -> float:
        return float(np.clip(self.look.number("ps", 12), 1, 200))

    @property
    def line(self) -> float:
        """The height of a margin line, in inches."""
        return self.pointsize * self.cex * LEADING / POINTS_PER_INCH

    def arrange(self, layout: Layout) -> None:
        """Divide the pages anew, starting with the next plot."""
        self.layout, self.place = layout, layout.plots
        # Set by `par(fig =)`, in place of the layout's own cell.
        self.chosen_shares: list[float] | None = None
        self.settings["cex"] = scalar(layout.cex)

    def regions(self) -> Regions:
        """Where the current plot falls under the current settings."""
        page = Region(0, 0, *self.pages.screen.size)
        inner = page.within(self.margins("oma"))
        figure = inner.part(*self.chosen_shares or self.layout.shares(self.place))
        plot = figure.within(self.margins("mar"))
        return Regions(page, inner, figure, plot.square() if self.look.word("pty") == "s" else plot)

    def margins(self, name: str) -> Floats:
        return np.asarray(np.clip(self.look.tuple(name, 0, 0, 0, 0), 0, 1000) * self.line)

    def next_panel(self, look: Look) -> Panel:
        """Move on to the next plot's place, or stay put after `par(new = TRUE)`."""
        figure = self.pages.figure
        if figure is None or self.panel is None:
            figure, self.place = self._new_page(look), 1
        elif not self.look.flag("new"):
            self.place = self.place % self.layout.plots + 1
            figure = self._new_page(look) if self.place == 1 else figure
        self.settings["new"] = scalar(False)
        self._panel = Panel(figure, self.regions(), self.pointsize, self.cex)
        return self._panel

    @contextmanager
    def changed(self, **settings: Wrappable) -> Iterator[None]:
        """Change some settings for a while."""
        before = {name: self.settings[name] for name in settings}
        self.settings.update({name: wrap(value) for name, value in settings.items()})
        try:
            yield
        finally:
            self.settings.update(before)

    @contextmanager
    def own_pages(self, layout: Layout, **settings: Wrappable) -> Iterator[None]:
        """Lay out a picture of several plots, and afterwards go back to the user's layout."""
        usual_layout, usual_cex = self.layout, self.settings["cex"]
        self.arrange(layout)
        try:
            with self.changed(**settings):
                yield
        finally:
            self.arrange(usual_layout)
            self.settings["cex"] = usual_cex

    def _new_page(self, look: Look) -> Figure:
        figure = self.pages.new_page()
        is_set = self.look.word("bg") != DEFAULTS["bg"]
        paper = look.but(bg=self.settings["bg"] if is_set else self.pages.background)
        figure.set_facecolor(tuple(paper.colours("bg")[0]))
        return figure
