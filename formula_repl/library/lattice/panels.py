"""What a lattice plot's `panel` function draws with."""

import numpy as np

from formula_repl.errors import advise
from formula_repl.library.graphics.coordinates import coordinates
from formula_repl.library.graphics.surface import current_panel, look_of
from formula_repl.plotting.base import marks, trellis
from formula_repl.plotting.base.look import Look
from formula_repl.plotting.base.panel import Panel
from formula_repl.plotting.models import trends
from formula_repl.runtime.builtins.converters import Dots, Doubles
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Floats, Ints, Value, strings
from formula_repl.values.factor import Factor

PANEL_ARGUMENTS = "grid span col.line col.symbol"


def types_in(look: Look) -> list[str]:
    types = text_items(look.vector("type")) or ["p"]
    for unknown in sorted({*types} - {*trellis.TYPES}):
        advise(f"xyplot() skips the type '{unknown}'")
    return types


def group_look(look: Look) -> Look:
    return look.defaulting(col=strings(trellis.COLOURS), cex=0.8)


def draw_groups(panel: Panel, x: Floats, y: Floats, codes: Ints | None, look: Look) -> None:
    types = types_in(look)
    trends.grid(panel, look.only().but(grid="g" in types or look.flag("grid")))
    if codes is None:
        trellis.series(panel, x, y, types, look.defaulting(col=trellis.COLOURS[0], cex=0.8))
        return
    for code in np.unique(codes[codes >= 0]).tolist():
        trellis.series(panel, x[codes == code], y[codes == code], types, group_look(look).at(code))


@builtin("panel.xyplot", "panel.superpose")
def panel_xyplot(
    context: Context,
    x: Value,
    y: Value,
    *,
    dots: Dots,
    groups: Value | None = None,
    subscripts: Doubles | None = None,
) -> None:
    """Draw what xyplot would have drawn in a panel.

    > xyplot(dist ~ speed, cars, panel = function(x, y) { panel.xyplot(x, y); panel.lmline(x, y) })
    """
    at, codes = coordinates(context, x, y), None
    if groups is not None:
        chosen = groups if subscripts is None else context.call("[", groups, subscripts)
        codes = np.resize(Factor.from_value(chosen).codes, len(at.x))
    draw_groups(current_panel(context), at.x, at.y, codes, look_of(context, dots, PANEL_ARGUMENTS))


@builtin("panel.lmline")
def panel_lmline(context: Context, x: Value, y: Value, *, dots: Dots) -> None:
    """Add the least-squares line to a panel.

    > xyplot(dist ~ speed, cars, panel = panel.lmline)
    """
    _add_curve(context, x, y, "r", dots, "black")


@builtin("panel.loess")
def panel_loess(context: Context, x: Value, y: Value, *, dots: Dots) -> None:
    """Add a robust local line, of the given span, to a panel.

    > xyplot(dist ~ speed, cars, panel = panel.loess, span = 0.5)
    """
    _add_curve(context, x, y, "smooth", dots, trellis.COLOURS[0])


@builtin("panel.grid")
def panel_grid(context: Context, h: int = 3, v: int = 3, *, dots: Dots) -> None:
    """Add faint lines to a panel: so many each way, or at the ticks for -1.

    > xyplot(dist ~ speed, cars, panel = function(x, y) panel.grid(h = -1, v = -1))
    """
    panel = current_panel(context)
    across, up = (
        scale.ticks()
        if count < 0
        else np.linspace(scale.limits[0], scale.limits[1], min(count, 100) + 2)[1:-1]
        for scale, count in ((panel.x, v), (panel.y, h))
    )
    look = look_of(context, dots).defaulting(col="gray90")
    marks.vertical_lines(panel, across, look)
    marks.horizontal_lines(panel, up, look)


@builtin("panel.abline", "panel.points", "panel.lines", "panel.text", "panel.segments")
def as_base_graphics(context: Context, dots: Dots) -> None:
    """Add to a panel, as the base function of the same name adds to a plot.

    > xyplot(dist ~ speed, cars, panel = function(x, y) panel.abline(h = mean(y), lty = 2))
    """
    kept = [dot for dot in dots if dot.name not in ("groups", "subscripts")]
    context.call_with(context.name.removeprefix("panel."), kept)


def _add_curve(context: Context, x: Value, y: Value, kind: str, dots: Dots, colour: str) -> None:
    at, kept = (
        coordinates(context, x, y),
        [d for d in dots if d.name not in ("groups", "subscripts")],
    )
    look = look_of(context, kept, PANEL_ARGUMENTS).defaulting(col=colour)
    trellis.series(current_panel(context), at.x, at.y, [kind], look)
