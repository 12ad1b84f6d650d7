"""Panels that touch each other, under strips that name them, as lattice draws them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from formula_repl.numerics.smoothing.loess.options import LoessOptions
from formula_repl.plotting.base import margins, marks
from formula_repl.plotting.base.lettering import shrunk_to_fit, write
from formula_repl.plotting.base.look import Look
from formula_repl.plotting.base.panel import Panel
from formula_repl.plotting.labels import plain_text
from formula_repl.plotting.models import trends
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import Floats, Vector
from formula_repl.values.factor import Factor, is_categorical

COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#F0E442", "#CC79A7")
SMOOTH = LoessOptions(2 / 3, 1, "symmetric")
# In lines of text.
STRIP_HEIGHT = 1.15
_JOINED = ("l", "b", "o", "s", "S")
TYPES = ("p", "h", "n", "r", "a", "g", "smooth", *_JOINED)


class Axis(NamedTuple):
    """A variable's places along an axis. A factor's are 1, 2, ... and have names."""

    places: Floats
    names: Sequence[str] | None = None
    is_dates: bool = False

    @classmethod
    def of(cls, variable: Vector) -> "Axis":
        if not is_categorical(variable):
            return cls(as_floats(variable), is_dates=variable.inherits("Date"))
        codes, levels, _ = Factor.from_value(variable)
        used = np.unique(codes[codes >= 0])
        places = np.where(codes < 0, np.nan, np.searchsorted(used, codes) + 1)
        return cls(places, [levels[code] for code in used])

    def reach(self, places: Floats) -> Floats:
        return places if self.names is None else np.array([0.5, len(self.names) + 0.5])

    def draw(self, panel: Panel, side: int, look: Look) -> None:
        look = look.only("family").but(cex_axis=0.8, las=1, tcl=-0.35, mgp=np.array([3, 0.6, 0]))
        if self.is_dates:
            dated = panel.scale(side)._replace(dated=True)
            margins.axis(panel, side, look, dated.ticks(), dated.tick_labels(dated.ticks(), 0))
        elif self.names is None:
            margins.axis(panel, side, look)
        else:
            at = np.arange(1.0, len(self.names) + 1)
            margins.axis(panel, side, look, at, list(map(plain_text, self.names)))


def strips(panel: Panel, names: Sequence[str], look: Look) -> None:
    """The first lies nearest to the panel."""
    plot, view, height = panel.regions.plot, panel.in_inches(), STRIP_HEIGHT * panel.line
    for place, name in enumerate(map(plain_text, names)):
        bottom, plain = plot.top + place * height, look.only("family")
        marks.rectangles(
            view, plot.left, bottom, plot.right, bottom + height, plain.but(col="gray95")
        )
        lettering = shrunk_to_fit(panel, name, plot.width, plain)
        write(view, plot.left + plot.width / 2, bottom + height / 2, name, lettering, 0.5, 0.5)


def draws_lines(types: Sequence[str]) -> bool:
    return bool({*types} & {*_JOINED, "h", "r", "a", "smooth"})


def series(panel: Panel, x: Floats, y: Floats, types: Sequence[str], look: Look) -> None:
    """One group's marks: besides base graphics' types, a regression, averages and a smooth."""
    is_known = np.isfinite(x) & np.isfinite(y)
    across, up, stroke = x[is_known], y[is_known], look.taking(col="col.line")
    places, codes = np.unique(across, return_inverse=True)
    for kind in types:
        if kind == "r" and len(places) > 1:
            slope, level = np.polyfit(across - across.mean(), up, 1)
            marks.straight_line(panel, level - slope * across.mean(), slope, stroke)
        elif kind == "a":
            marks.line(panel, places, np.bincount(codes, up) / np.bincount(codes), stroke)
        elif kind == "smooth" and len(places) > 1:
            options = SMOOTH._replace(span=look.number("span", SMOOTH.span))
            trends.loess_curve(panel, across, up, options, stroke)
        elif kind in ("p", "h", *_JOINED):
            own = look.taking(col="col.symbol") if kind == "p" else stroke
            marks.series(panel, x, y, own.but(type="o" if kind == "b" else kind))
