"""A correlation matrix as circles, squares or numbers."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError, advise
from formula_repl.library.graphics.surface import canvas_of, current_panel, look_of, new_plot
from formula_repl.plotting.base import margins, marks
from formula_repl.plotting.base.lettering import write
from formula_repl.plotting.base.look import Look
from formula_repl.plotting.base.panel import Panel
from formula_repl.plotting.labels import label_texts
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Floats, doubles, integers
from formula_repl.values.environment import Function
from formula_repl.values.matrix import Matrix

Method = Literal["circle", "square", "ellipse", "number", "shade", "color", "pie"]
_RED_TO_BLUE = ("#67001F", "#D6604D", "#FFFFFF", "#4393C3", "#053061")
_MOST_VARIABLES = 200


@builtin("corrplot")
def corrplot(
    context: Context,
    corr: Matrix,
    method: Method = "circle",
    type: Literal["full", "lower", "upper"] = "full",
    *,
    diag: bool = True,
    add: bool = False,
    order: str = "original",
    dots: Dots,
) -> None:
    """Draw correlations: blue if positive, red if negative, and larger if stronger.

    Variables keep their order, and ellipses and pies are drawn as circles.

    > corrplot(cor(mtcars), method = "number", type = "upper")
    """
    count = len(corr.numbers)
    is_square = corr.numbers.shape == (count, count) and 1 <= count <= _MOST_VARIABLES
    if not is_square or (np.abs(corr.numbers) > 1 + 1e-9).any():
        raise RxError("corrplot() needs a square matrix of correlations, from -1 to 1")
    if order != "original":
        advise("corrplot() keeps the variables in their order")
    look = look_of(context, dots, "addCoef.col number.cex tl.cex tl.col title").taking(main="title")
    rows, columns = np.nonzero(np.isfinite(corr.numbers))
    side = {"full": 0, "lower": 1, "upper": -1}[type]
    shown = (side * (rows - columns) >= 0) & (diag | (rows != columns))
    values, x, y = corr.numbers[rows, columns][shown], columns[shown] * 1.0, -1.0 * rows[shown]
    panel = current_panel(context) if add else _labelled_grid(context, corr, look)
    ramp = context.call("colorRampPalette", look.given.get("col", _RED_TO_BLUE))
    shades = text_items(context.call(ramp, 201)) if isinstance(ramp, Function) else []
    colours = [shades[round(100 * (value + 1))] for value in values.tolist()]
    marks.rectangles(panel, x - 0.5, y - 0.5, x + 0.5, y + 0.5, look.only().but(border="gray80"))
    if method != "number" and colours:
        _shapes(panel, x, y, values, method, look.only().but(col=colours, border=colours))
    if method == "number" or "addCoef.col" in look.given:
        ink = look.only().but(col=look.given.get("addCoef.col", colours))
        ink = ink.but(cex=look.number("number.cex", min(1, 7 / count)))
        for place, value in enumerate(values.tolist()):
            write(panel, x[place], y[place], f"{value:.2f}", ink.at(place), 0.5, 0.5)


def _labelled_grid(context: Context, corr: Matrix, look: Look) -> Panel:
    count = len(corr.numbers)
    with canvas_of(context).changed(mar=doubles([1, 6, 6, 1]), pty="s"):
        ends = np.array([-0.5, count - 0.5])
        panel = new_plot(context, ends, -ends, look.only())
    ink = look.only().but(col=look.given.get("tl.col", "black"), xpd=True)
    ink = ink.but(cex=look.number("tl.cex", 1))
    for place, name in enumerate(label_texts(corr.columns or integers(range(1, count + 1)))):
        write(panel, -0.6, -place, name, ink, 1, 0.5)
        write(panel, place, 0.6, name, ink.but(srt=90), 0, 0.5)
    margins.titles(panel, look.only("main").but(line=4.5))
    return panel


def _shapes(panel: Panel, x: Floats, y: Floats, values: Floats, method: Method, look: Look) -> None:
    reach = np.full(len(x), 0.5) if method in ("color", "shade") else 0.45 * np.sqrt(abs(values))
    if method in ("color", "shade", "square"):
        marks.rectangles(panel, x - reach, y - reach, x + reach, y + reach, look)
        return
    # The gap after each ring keeps it apart from the next.
    ring = np.append(np.exp(1j * np.linspace(0, 2 * np.pi, 40)), complex(np.nan, np.nan))
    outlines = ((x + 1j * y)[:, None] + reach[:, None] * ring).ravel()
    marks.polygons(panel, outlines.real, outlines.imag, look)
