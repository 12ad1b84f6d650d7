"""What helps the eye through a scatter of points: smooths, bands, and names on the extremes."""

import numpy as np

from formula_repl.errors import RxError, advise
from formula_repl.numerics.smoothing.loess.options import LoessOptions
from formula_repl.numerics.smoothing.lowess import lowess
from formula_repl.plotting.base import marks
from formula_repl.plotting.base.lettering import width, write
from formula_repl.plotting.base.look import Look
from formula_repl.plotting.base.panel import Panel, Region
from formula_repl.plotting.colours import from_channels
from formula_repl.plotting.labels import label_texts
from formula_repl.values.core import Floats, Ints, Vector

# A smooth of more points is drawn from this many, evenly spread through their order in x.
_ENOUGH_FOR_LOWESS, _ENOUGH_FOR_LOESS = 50_000, 5_000
_LEGIBLE_POINTS = 8


def smooth(
    panel: Panel, x: Floats, y: Floats, look: Look, span: float = 2 / 3, iterations: int = 3
) -> None:
    """A lowess curve."""
    rows = _enough_rows(x, y, _ENOUGH_FOR_LOWESS)
    across, up = lowess(x[rows], y[rows], span, iterations)
    step = max(1, len(rows) // 1000)
    across, up = (np.append(values[::step], values[-1:]) for values in (across, up))
    marks.line(panel, across, up, look)


def loess_curve(panel: Panel, x: Floats, y: Floats, options: LoessOptions, look: Look) -> None:
    """Where the points are too few or too tied for loess, there is a warning and no curve."""
    from formula_repl.numerics.smoothing.loess.fit import fit_loess

    rows = _enough_rows(x, y, _ENOUGH_FOR_LOESS)
    try:
        curve = fit_loess(x[rows], y[rows], None, options._replace(statistics="none"))
        at = np.linspace(x[rows].min(), x[rows].max(), 100)
        marks.line(panel, at, curve.predict(at, with_errors=False).values, look)
    except RxError as error:
        advise(f"a smooth is left out: {error.message}")


def band(panel: Panel, x: Floats, low: Floats, high: Floats, look: Look) -> None:
    """A pale region between two curves, edged in `col`."""
    pale = from_channels(look.colours()[:1] * (1, 1, 1, 0.15))
    shading = look.taking(border="col").but(col=pale)
    marks.polygons(panel, np.append(x, x[::-1]), np.append(low, high[::-1]), shading)


def grid(panel: Panel, look: Look) -> None:
    """Faint lines at the ticks, unless `grid` is off."""
    if look.flag("grid", True):
        faint = look.only().but(col="gray88", lty=1, lwd=1)
        marks.vertical_lines(panel, panel.x.ticks(), faint)
        marks.horizontal_lines(panel, panel.y.ticks(), faint)


def largest(sizes: Floats, count: int) -> Ints:
    """The places of the largest few, the very largest first. NaN is never among them."""
    places = np.flatnonzero(~np.isnan(sizes))
    if 0 < count < len(places):
        places = places[sizes[places] >= np.partition(sizes[places], -count)[-count]]
    return places[np.argsort(-sizes[places], kind="stable")[: max(count, 0)]]


def name_points(panel: Panel, x: Floats, y: Floats, rows: Ints, names: Vector, look: Look) -> None:
    """Write the names of some rows beside their points, on the side towards the middle.

    A name that would cover an earlier one moves up or down, and a line leads to it.
    """
    rows, view = rows[panel.x.holds(x[rows]) & panel.y.holds(y[rows])], panel.in_inches()
    look = look.but(cex=max(look.number("cex", 1), _LEGIBLE_POINTS / panel.pointsize))
    plot, height = panel.regions.plot, 0.8 * panel.line * look.number("cex")
    taken: list[Region] = []
    places = zip(panel.x.inches(x[rows]), panel.y.inches(y[rows]), strict=True)
    for (across, up), text in zip(places, label_texts(names.take_or_na(rows)), strict=True):
        room, is_right = width(panel, text, look) + panel.line, across > plot.left + plot.width / 2
        start = across + (-0.4 if is_right else 0.4) * panel.line
        step = -height if up > plot.bottom + plot.height / 2 else height
        choices = [Region(start - room * is_right, up + n * step, room, height) for n in range(4)]
        chosen = next((c for c in choices if not any(map(c.overlaps, taken))), choices[0])
        taken.append(chosen)
        if chosen is not choices[0]:
            marks.segments(view, across, up, start, chosen.bottom, look.but(col="gray60", lty=1))
        write(view, start, chosen.bottom, text, look, float(is_right), 0.5)


def _enough_rows(x: Floats, y: Floats, enough: int) -> Ints:
    rows = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
    if len(rows) > enough:
        ranks = np.linspace(0, len(rows) - 1, enough).astype(int)
        rows = rows[np.argsort(x[rows])[ranks]]
    return rows
