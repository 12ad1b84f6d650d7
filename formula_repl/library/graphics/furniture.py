"""Add titles, axes, a box, margin text or a legend to the current plot."""

import numpy as np

from formula_repl.errors import RxError, advise
from formula_repl.library.graphics.additions import checked_side
from formula_repl.library.graphics.coordinates import coordinates, positions
from formula_repl.library.graphics.surface import current_panel, look_of
from formula_repl.plotting.base import margins
from formula_repl.plotting.base.legend import PLACES, Legend
from formula_repl.plotting.base.lettering import width
from formula_repl.plotting.base.look import Look
from formula_repl.plotting.base.panel import Panel, Region
from formula_repl.plotting.labels import label_texts
from formula_repl.runtime.builtins.converters import Dots, Integers, choose
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Floats, Value, Vector
from formula_repl.values.record import Wrappable

OF_LEGENDS = (
    "fill border box.lwd box.lty box.col pt.bg pt.cex pt.lwd xjust yjust x.intersp y.intersp"
    " text.col text.font ncol horiz title title.col inset seg.len merge plot density angle"
)


@builtin("title")
def title(
    context: Context,
    main: Value | None = None,
    sub: Value | None = None,
    xlab: Value | None = None,
    ylab: Value | None = None,
    *,
    dots: Dots,
) -> None:
    """Add a title or axis labels. With outer = TRUE they are for the whole page.

    > plot(women, ann = FALSE)
    > title("Weight by height", xlab = "Inches", ylab = "Pounds")
    """
    look = look_of(context, dots, "line outer").but(main=main, sub=sub, xlab=xlab, ylab=ylab)
    margins.titles(current_panel(context), look)


@builtin("mtext")
def mtext(
    context: Context,
    text: Value,
    side: Integers | None = None,
    line: Value | None = None,
    outer: bool = False,
    *,
    dots: Dots,
) -> None:
    """Write in a margin: side is 1 for below, 2 left, 3 above, 4 right.

    > plot(women)
    > mtext("Ages 30 to 39", side = 3, line = 0.5)
    """
    panel, texts = current_panel(context), label_texts(text)
    look = look_of(context, dots, "at").but(line=line, outer=outer)
    # Margin text keeps its size on a crowded page.
    look = look.but(cex=look.sizes("cex") / panel.cex)
    sides = [3] if side is None or not len(side) else side.tolist()
    count = max(len(texts), len(sides), len(look.vector("at"))) if texts else 0
    for place in range(count):
        own_side = checked_side(sides[place % len(sides)])
        margins.margin_text(panel, own_side, texts[place % len(texts)], look.at(place))


@builtin("axis")
def axis(
    context: Context,
    side: int,
    at: Vector | None = None,
    labels: Value | None = None,
    *,
    dots: Dots,
) -> Invisible:
    """Add an axis, with ticks at round numbers or where at says.

    > plot(women, xaxt = "n")
    > print(axis(1, at = c(60, 66, 72), labels = c("5 ft", "5 ft 6", "6 ft")))
    [1] 60 66 72
    """
    panel, side = current_panel(context), checked_side(side)
    look = look_of(context, dots, "tick line pos lwd.ticks col.ticks")
    ticks = margins.default_ticks(panel, side, look) if at is None else positions(at)
    texts = None if labels is None else label_texts(labels)
    if isinstance(labels, Vector) and labels.kind == "logical":
        texts = None if labels.data.any() else []
    elif texts is not None and len(texts) != len(ticks):
        raise RxError(f"'at' and 'labels' lengths differ, {len(ticks)} != {len(texts)}")
    margins.axis(panel, side, look, ticks, texts)
    return Invisible(np.sort(ticks))


@builtin("axTicks")
def ax_ticks(context: Context, side: int) -> Floats:
    """Where the ticks of an axis would go.

    > plot(cars)
    > axTicks(1)
    [1]  5 10 15 20 25
    """
    return margins.default_ticks(current_panel(context), checked_side(side), look_of(context, ()))


@builtin("box")
def box(context: Context, which: str = "plot", *, dots: Dots) -> None:
    """Draw a box around the "plot", its "figure", the "inner" region or the "outer" one.

    > plot(women, axes = FALSE)
    > box(lty = 2)
    """
    panel, names = current_panel(context), ("outer", "inner", "figure", "plot")
    margins.box(panel, look_of(context, dots), panel.regions[names.index(choose(which, names))])


@builtin("strwidth", "strheight")
def strwidth(context: Context, s: Value, units: str = "user", *, dots: Dots) -> Floats:
    """The room that labels take on the current plot, in "user" units or "inches".

    > plot(women)
    > strwidth("wide") > strwidth("i")
    [1] TRUE
    """
    panel, look = current_panel(context), look_of(context, dots)
    if context.name == "strwidth":
        scale, inches = panel.x, [width(panel, text, look) for text in label_texts(s)]
    else:
        line = panel.line * look.number("cex", 1)
        scale, inches = panel.y, [line * (0.6 + text.count("\n")) for text in label_texts(s)]
    in_inches = choose(units, ("user", "inches")) == "inches"
    per_inch = 1 if in_inches else (scale.high - scale.low) / scale.length
    return np.array([length * per_inch for length in inches])


@builtin("legend")
def legend(
    context: Context, x: Value, y: Value | None = None, legend: Value | None = None, *, dots: Dots
) -> Invisible:
    """Add a legend at a point, or at a place such as "topleft".

    Its keys are boxes of fill, lines of lty and lwd, or points of pch, in col.

    > plot(cars)
    > legend("topleft", legend = c("data", "fit"), pch = c(1, NA), lty = c(NA, 1))
    """
    if legend is None:
        y, legend = None, y
    if legend is None or not len(legend):
        raise RxError("'legend' is of length 0", hint="Give a label for each entry.")
    return Invisible(draw_legend(context, x, y, legend, look_of(context, dots, OF_LEGENDS)))


def draw_legend(
    context: Context, x: Value, y: Value | None, labels: Value, look: Look
) -> Wrappable:
    """Draw a legend, and say where its box and labels fell."""
    panel = current_panel(context)
    layout = Legend(panel, label_texts(labels), look)
    if isinstance(x, Vector) and x.kind == "character":
        region = layout.in_corner(_place_named("".join(text_items(x))))
    else:
        at = coordinates(context, x, y).finite()
        if not len(at.x):
            raise RxError('the legend needs a place, such as "topleft", or its x and y')
        region = layout.at_point(at.x, at.y)
    if look.flag("plot", True) and np.abs(region).max() < 1e3:
        layout.draw(region)
    across, up = layout.entries(region)
    text = {"x": panel.x.at_inches(across + layout.text_start), "y": panel.y.at_inches(up)}
    return {"rect": _in_user_units(panel, region), "text": text}


def _place_named(name: str) -> str:
    try:
        return choose(name, tuple(PLACES))
    except RxError as error:
        advise(f"a legend's place {error.message}, so this one is at the top right")
        return "topright"


def _in_user_units(panel: Panel, region: Region) -> dict[str, float]:
    left, right = panel.x.at_inches(np.array([region.left, region.right])).tolist()
    bottom, top = panel.y.at_inches(np.array([region.bottom, region.top])).tolist()
    return {"w": right - left, "h": top - bottom, "left": left, "top": top}
