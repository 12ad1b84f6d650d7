"""Add points, lines and shapes to the current plot."""

import numpy as np

from formula_repl.errors import RxError, advise, warn
from formula_repl.library.graphics.coordinates import coordinates, positions
from formula_repl.library.graphics.surface import current_panel, look_of
from formula_repl.plotting.base import margins, marks
from formula_repl.plotting.base.lettering import annotate
from formula_repl.plotting.base.panel import Panel
from formula_repl.plotting.labels import label_texts
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import NULL, Floats, Value, Vector, integers, is_list
from formula_repl.values.environment import LazyDots

_OF_SHAPES = "border density angle"


@builtin("points", "points.default", generic=True)
def points(
    context: Context, x: Value, y: Value | None = None, type: str = "p", *, dots: Dots
) -> None:
    """Add points, with pch for their shape, col and bg for colour, and cex for size.

    > plot(cars)
    > points(15, 60, pch = 17, col = "red")
    """
    at = coordinates(context, x, y)
    marks.series(current_panel(context), at.x, at.y, look_of(context, dots).but(type=type))


@builtin("lines", "lines.default", generic=True)
def lines(
    context: Context, x: Value, y: Value | None = None, type: str = "l", *, dots: Dots
) -> None:
    """Add a line through points in their order, with lty, lwd and col for its look.

    > plot(cars)
    > lines(lowess(cars), lty = 2)
    """
    points(context, x, y, type, dots=dots)


@builtin("abline")
def abline(
    context: Context,
    a: Value | None = None,
    b: Value | None = None,
    h: Value | None = None,
    v: Value | None = None,
    reg: Value | None = None,
    coef: Value | None = None,
    *,
    dots: Dots,
) -> None:
    """Add the line a + b x, a fit's line, or lines at heights h and at places v.

    > plot(dist ~ speed, data = cars)
    > abline(lm(dist ~ speed, data = cars), col = "red")
    > abline(h = mean(cars$dist), lty = 2)
    """
    panel, look = current_panel(context), look_of(context, dots, "untf")
    if (given := reg or coef or a) is not None:
        marks.straight_line(panel, *_intercept_and_slope(context, given, b), look)
    if h is not None:
        marks.horizontal_lines(panel, positions(h), look)
    if v is not None:
        marks.vertical_lines(panel, positions(v), look)


@builtin("segments", "arrows")
def segments(
    context: Context,
    x0: Value,
    y0: Value,
    x1: Value | None = None,
    y1: Value | None = None,
    *,
    dots: Dots,
) -> None:
    """Add lines from each (x0, y0) to (x1, y1). Arrows also take length, angle and code.

    > plot(women)
    > segments(60, 120, 70, 150)
    > arrows(65, 130, y1 = 150, angle = 90, code = 3, length = 0.1)
    """
    if x1 is None and y1 is None:
        raise RxError("one of 'x1' and 'y1' must be given")
    draw = marks.arrows if context.name == "arrows" else marks.segments
    look = look_of(context, dots, "length angle code")
    x_from, y_from, x_to, y_to = map(positions, (x0, y0, x1 or x0, y1 or y0))
    draw(current_panel(context), x_from, y_from, x_to, y_to, look)


@builtin("rect")
def rect(
    context: Context, xleft: Value, ybottom: Value, xright: Value, ytop: Value, dots: Dots
) -> None:
    """Add rectangles, filled with col and outlined in border.

    > plot(women)
    > rect(60, 120, 65, 135, border = "blue")
    """
    left, bottom, right, top = map(positions, (xleft, ybottom, xright, ytop))
    look = look_of(context, dots, _OF_SHAPES)
    marks.rectangles(current_panel(context), left, bottom, right, top, look)


@builtin("polygon")
def polygon(context: Context, x: Value, y: Value | None = None, *, dots: Dots) -> None:
    """Add a shape, filled with col and outlined in border. NA starts another.

    > plot(women)
    > polygon(c(60, 65, 70), c(120, 160, 120), col = rgb(0, 0, 1, 0.2), border = NA)
    """
    at = coordinates(context, x, y)
    marks.polygons(current_panel(context), at.x, at.y, look_of(context, dots, _OF_SHAPES))


@builtin("text", "text.default", generic=True)
def text(
    context: Context, x: Value, y: Value | None = None, labels: Value | None = None, *, dots: Dots
) -> None:
    """Write labels at points, or beside them: pos is 1 for below, 2 left, 3 above, 4 right.

    > plot(women)
    > text(60, 150, expression(R^2 == 0.99), pos = 4)
    """
    if labels is None and y is not None and not (isinstance(y, Vector) and y.is_numeric):
        y, labels = None, y
    if y is None:
        across, up, *_ = coordinates(context, x, None)
    else:
        across, up = positions(x), positions(y)
    texts = label_texts(labels or integers(np.arange(1, len(across) + 1)))
    annotate(current_panel(context), across, up, texts, look_of(context, dots, "pos offset"))


@builtin("rug")
def rug(
    context: Context, x: Vector, ticksize: float = 0.03, side: int = 1, *, dots: Dots
) -> Invisible:
    """Add a tick at each value, along one side.

    > hist(cars$speed)
    > rug(cars$speed)
    """
    at, look = positions(x), look_of(context, dots, "quiet").defaulting(lwd=0.5)
    margins.rug(current_panel(context), checked_side(side), at, ticksize, look)
    return Invisible(at[np.isfinite(at)])


@builtin("grid")
def grid(
    context: Context, nx: Value | None = None, ny: Value | None = None, *, dots: Dots
) -> Invisible:
    """Add faint lines at the ticks, or so as to make nx by ny cells. NA gives none.

    > plot(women)
    > grid()
    """
    panel = current_panel(context)
    look = look_of(context, dots, "equilogs").defaulting(col="lightgray", lty="dotted")
    across = _grid_places(panel, 1, nx)
    up = _grid_places(panel, 2, nx if context.code_of("ny") is None else ny)
    marks.vertical_lines(panel, across, look)
    marks.horizontal_lines(panel, up, look)
    return Invisible({"atx": across, "aty": up})


@builtin("identify", "locator", stands_in="picks no points")
def identify(context: Context, dots: LazyDots) -> Value:
    """In R these wait for clicks on a plot. Here, as in Rscript, they pick no points.

    > plot(cars)
    > identify(cars$speed, cars$dist)
    integer(0)
    """
    advise(f"{context.name}() picks no points, because plots here cannot be clicked on")
    return integers(()) if context.name == "identify" else NULL


def checked_side(side: int) -> int:
    if side not in (1, 2, 3, 4):
        raise RxError("'side' must be 1 (below), 2 (left), 3 (above) or 4 (right)")
    return side


def _grid_places(panel: Panel, side: int, cells: Value | None) -> Floats:
    scale = panel.scale(side)
    if cells is None:
        return scale.ticks()
    count = int(np.clip(np.nan_to_num(positions(cells)[:1].sum()), 0, 1000))
    return scale.at_inches(np.linspace(scale.start, scale.end, count + 1)[1:-1])


def _intercept_and_slope(context: Context, given: Value, b: Value | None) -> tuple[float, float]:
    is_fit = is_list(given)
    line = as_vector(context.call("coef", given) if is_fit else given)
    numbers = positions(line).tolist()
    if is_fit and len(numbers) > 2:
        warn(f"only using the first two of {len(numbers)} regression coefficients")
    if is_fit and len(numbers) == 1:
        numbers = [*numbers, 0] if line.names == ["(Intercept)"] else [0, *numbers]
    elif b is not None and not is_fit:
        numbers = [*numbers[:1], *positions(b)[:1].tolist()]
    if len(numbers) < 2 or not np.isfinite(numbers[:2]).all():
        raise RxError("'a' and 'b' must be finite", hint="Give an intercept and a slope, or a fit.")
    return numbers[0], numbers[1]
