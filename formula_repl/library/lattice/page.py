"""Draw a lattice plot: its panels, strips, axes and key, on one page."""

import math
from itertools import product

import numpy as np

from formula_repl.errors import RxError, advise
from formula_repl.library.graphics.surface import canvas_of, listed, look_of, new_plot
from formula_repl.library.lattice.panels import PANEL_ARGUMENTS, draw_groups, group_look, types_in
from formula_repl.library.lattice.xyplot import Trellis
from formula_repl.plotting.base import margins, trellis
from formula_repl.plotting.base.canvas import Layout
from formula_repl.plotting.base.legend import Legend
from formula_repl.plotting.base.look import Look
from formula_repl.plotting.base.panel import Panel, Region
from formula_repl.plotting.labels import plain_text
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_vector, text_items
from formula_repl.values.core import NULL, Ints, Value, Vector, doubles, doubles_or_na
from formula_repl.values.environment import Closure
from formula_repl.values.record import Wrappable

_MOST_PANELS = 400
_OF_THE_PAGE = "auto.key layout as.table scales main sub xlab ylab xlim ylim aspect".split()


@builtin("print.trellis", "plot.trellis")
def print_trellis(context: Context, x: Trellis, dots: Dots) -> Invisible:
    """Draw a plot from xyplot on the current device."""
    own = " ".join([*_OF_THE_PAGE, PANEL_ARGUMENTS])
    look = look_of(context, [*x.arguments, *dots], own).defaulting(**x.titles)
    slices = _slices(x)
    wide, high = _shape(x, look, len(slices))
    free, look = _scales(look)
    cells = np.arange(1, wide * high + 1).reshape(high, wide)
    cells = cells if look.flag("as.table") else cells[::-1]
    strip_lines = trellis.STRIP_HEIGHT * len(x.conditions)
    between = doubles([2.2 * ("x" in free), 3 * ("y" in free), strip_lines, 0])
    key = [] if x.groups is None or not _wants_key(look) else x.groups.levels
    left = 2.6 + 0.35 * max(map(len, x.y.names or ["1000"]))
    right = 1.5 + (4 + 0.5 * max(map(len, key)) if key else 0)
    around = doubles([5 if look.label("sub") else 4, left, 3 if look.label("main") else 1.5, right])
    layout = Layout(cells, np.ones(wide), np.ones(high))
    with canvas_of(context).own_pages(layout, mar=between, oma=around, cex=max(layout.cex, 0.83)):
        for place, (names, inside) in enumerate(slices):
            across, up = (
                axis.reach(axis.places[inside] if name in free and len(inside) else axis.places)
                for name, axis in (("x", x.x), ("y", x.y))
            )
            panel = new_plot(context, across, up, look.only("xlim", "ylim", "log"))
            _fill(context, panel, x, inside, look)
            margins.box(panel, look.only())
            trellis.strips(panel, names, look)
            row, column = divmod(place % cells.size, wide)
            is_last = place + wide >= len(slices) or row == high - 1
            if "x" in free or (is_last if look.flag("as.table") else row == 0):
                x.x.draw(panel, 1, look)
            if "y" in free or column == 0:
                x.y.draw(panel, 2, look)
            if (place + 1) % cells.size == 0 or place + 1 == len(slices):
                _titles(panel, look, left)
                _key(panel, key, look)
    return Invisible(x)


def _slices(plot: Trellis) -> list[tuple[list[str], Ints]]:
    """Each panel's strips and points. The first condition varies fastest."""
    factors = plot.conditions
    if not 1 <= (count := math.prod(len(f.levels) for f in factors)) <= _MOST_PANELS:
        raise RxError(f"xyplot() draws from 1 to {_MOST_PANELS} panels, not {count}")
    slices = []
    for codes in product(*(range(len(factor.levels)) for factor in reversed(factors))):
        names, inside = [], np.ones(len(plot.rows), bool)
        for factor, code in zip(factors, reversed(codes), strict=True):
            names.append(factor.levels[code])
            inside &= factor.codes == code
        slices.append((names, np.flatnonzero(inside)))
    return slices


def _shape(plot: Trellis, look: Look, count: int) -> tuple[int, int]:
    """Columns and rows."""
    wide = math.ceil(math.sqrt(count))
    if len(plot.conditions) > 1:
        wide = len(plot.conditions[0].levels)
    across, up = np.resize(np.nan_to_num(look.numbers("layout", wide, 0)), 2).clip(0, 100)
    wide = int(across) or (math.ceil(count / up) if up >= 1 else wide)
    return wide, int(up) or math.ceil(count / wide)


def _scales(look: Look) -> tuple[str, Look]:
    """The axes on which each panel has its own limits, and a look with those that are logged."""
    free, logged, both = "", "", dict(listed(look.value("scales")))
    for axis in "xy":
        own = {k: v for k, v in both.items() if k not in ("x", "y")} | dict(listed(both.get(axis)))
        free += axis if text_items(own.pop("relation", NULL)) in (["free"], ["sliced"]) else ""
        logged += "" if text_items(own.pop("log", NULL)) in ([], ["FALSE"]) else axis
        for name in own:
            advise(f"xyplot() skips '{name}' in 'scales'")
    return free, look.but(log=logged)


def _fill(context: Context, panel: Panel, plot: Trellis, inside: Ints, look: Look) -> None:
    x, y, groups = plot.x.places[inside], plot.y.places[inside], plot.groups
    if plot.panel is None:
        draw_groups(panel, x, y, None if groups is None else groups.codes[inside], look)
        return
    offered: dict[str, Wrappable] = {"x": doubles_or_na(x), "y": doubles_or_na(y)}
    offered["subscripts"] = plot.rows[inside] + 1
    if groups is not None:
        offered["groups"] = _by_row(plot)
    offered |= {k: v for k, v in plot.arguments.named.items() if k not in _OF_THE_PAGE}
    if isinstance(plot.panel, Closure):
        taken = as_vector(context.call("formals", plot.panel)).names or []
        offered = {k: v for k, v in offered.items() if k in taken or "..." in taken}
    if len(inside):
        context.call_with(plot.panel, offered.items())


def _by_row(plot: Trellis) -> Value:
    """The groups, so that `groups[subscripts]` gives those of a panel."""
    assert plot.groups is not None
    codes = np.full(plot.rows.max(initial=0) + 1, -1)
    codes[plot.rows] = plot.groups.codes
    return plot.groups._replace(codes=codes).to_value()


def _wants_key(look: Look) -> bool:
    asked = look.value("auto.key")
    return (isinstance(asked, Vector) and asked.kind == "list") or look.flag("auto.key")


def _titles(panel: Panel, look: Look, left: float) -> None:
    outer = look.only("family").but(outer=True, cex=1 / panel.cex)
    margins.margin_text(panel, 1, look.label("xlab"), outer.but(line=2.2))
    margins.margin_text(panel, 2, look.label("ylab"), outer.but(line=left - 1.5))
    margins.margin_text(panel, 1, look.label("sub"), outer.but(line=3.5, font=2))
    margins.page_title(panel, look.but(line=1))


def _key(panel: Panel, levels: list[str], look: Look) -> None:
    if not levels:
        return
    types, marks = types_in(look), group_look(look)
    keys = marks.only("col", "family").but(
        bty="n", title=dict(listed(look.value("auto.key"))).get("title")
    )
    if trellis.draws_lines(types):
        keys = keys.but(lty=marks.value("lty"), lwd=marks.value("lwd"))
    if {*types} & {"p", "b", "o"}:
        keys = keys.but(pch=marks.value("pch"))
    legend, inner = Legend(panel, list(map(plain_text, levels)), keys), panel.regions.inner
    across, up = legend.size
    legend.draw(
        Region(inner.right + panel.line / 2, inner.bottom + (inner.height - up) / 2, across, up)
    )
