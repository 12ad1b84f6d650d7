"""Points, lines and shapes on a panel, in its user coordinates. NaN leaves a gap."""

import numpy as np
from matplotlib.collections import LineCollection, PathCollection, PolyCollection
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.transforms import Bbox, IdentityTransform, Transform
from numpy.typing import ArrayLike

from formula_repl.errors import advise, warn
from formula_repl.plotting.base.look import Look
from formula_repl.plotting.base.panel import POINTS_PER_INCH, Panel
from formula_repl.plotting.settings import own_settings
from formula_repl.plotting.symbols import CIRCLE_WIDTH, LINE_WIDTH, Dashes, dashes, symbol
from formula_repl.values.core import Array, Floats, Ints

Places = Floats | float

# Past this many marks, those that others hide are left out, and the rest become pixels in a PDF.
_MANY = 10_000
# A longer line is drawn in pieces, which the renderer finds far easier.
_LONGEST_LINE = 2_000
_TYPES = tuple("plbocshSn")
# matplotlib shades at 0, 45, 90 and 135 degrees, and more closely each time a stroke is repeated.
_HATCHES, _HATCHES_PER_INCH = "-/|\\", 5


class _Stamp(Path):
    """A symbol. matplotlib asks for its extent only to see that it is smaller than the page."""

    def get_extents(self, transform: Transform | None = None, **_options: object) -> Bbox:
        corners = (transform or IdentityTransform()).transform(self.vertices)
        return Bbox([corners.min(axis=0), corners.max(axis=0)])


def series(panel: Panel, x: Floats, y: Floats, look: Look) -> None:
    """Points, lines or both, as `type` says."""
    kind = look.word("type", "p")[:1]
    if kind not in _TYPES:
        advise(f"'{look.word('type')}' is not a plot type, so points are drawn")
        kind = "p"
    if lost := int(np.sum((x <= 0) & panel.x.log | (y <= 0) & panel.y.log)):
        warn(f"{lost} of the points are not positive, so a log axis cannot show them")
    if kind in "lo":
        line(panel, x, y, look)
    elif kind in "sS":
        across, up = np.repeat(x, 2), np.repeat(y, 2)
        line(panel, *((across[1:], up[:-1]) if kind == "s" else (across[:-1], up[1:])), look)
    elif kind == "h":
        segments(panel, x, panel.y.limits[0] if panel.y.log else 0, x, y, look)
    elif kind in "bc":
        _links(panel, x, y, look)
    if kind in "pbo":
        points(panel, x, y, look)


@own_settings()
def points(panel: Panel, x: Floats, y: Floats, look: Look) -> None:
    colours, fills, widths = look.colours("col"), look.colours("bg"), look.sizes("lwd") * LINE_WIDTH
    radii = look.sizes("cex") * CIRCLE_WIDTH / 2 * panel.pointsize / 12
    shapes = look.vector("pch").items() or [1]
    shape_codes = {pch: code for code, pch in enumerate(dict.fromkeys(shapes))}
    codes = _cycled([shape_codes[pch] for pch in shapes], len(x))
    can_hide = len(radii) == 1 and _is_opaque(colours, fills)
    for pch, code in shape_codes.items():
        if pch is None or (shape := symbol(pch)) is None:
            continue
        rows = np.flatnonzero(codes == code)
        rows = rows[_showing(panel, [x[rows]], [y[rows]], can_hide=can_hide)]
        face = {"none": np.zeros((1, 4)), "colour": colours, "background": fills}[shape.fill]
        marks = PathCollection(
            [_Stamp(shape.path.vertices, shape.path.codes)],
            sizes=_for_rows(radii, rows) ** 2,
            offsets=np.column_stack([x[rows], y[rows]]),
            offset_transform=panel.transform,
            transform=IdentityTransform(),
            facecolors=_for_rows(face, rows),
            edgecolors=_for_rows(colours, rows) if shape.outlined else "none",
            linewidths=_for_rows(widths, rows),
            rasterized=len(rows) > _MANY,
        )
        panel.add(marks, look)


@own_settings()
def line(panel: Panel, x: Floats, y: Floats, look: Look) -> None:
    if (style := _line_styles(look)[0]) is None:
        return
    for start in range(0, len(x), _LONGEST_LINE):
        piece = slice(start, start + _LONGEST_LINE + 1)
        stroke = Line2D(
            x[piece],
            y[piece],
            color=tuple(look.colours()[0]),
            linewidth=max(look.sizes("lwd")[0], 0.01) * LINE_WIDTH,
            linestyle=style if style[1] else "-",
            solid_capstyle="round",
            dash_capstyle="round",
            transform=panel.transform,
        )
        panel.add(stroke, look)


@own_settings()
def segments(panel: Panel, x0: Places, y0: Places, x1: Places, y1: Places, look: Look) -> None:
    x0, y0, x1, y1 = recycled(x0, y0, x1, y1)
    styles, colours = _line_styles(look), look.colours()
    for style in dict.fromkeys(styles):
        if style is None:
            continue
        rows = np.flatnonzero(_cycled([other == style for other in styles], len(x0)))
        xs, ys = [x0[rows], x1[rows]], [y0[rows], y1[rows]]
        rows = rows[_showing(panel, xs, ys, can_hide=_is_opaque(colours))]
        strokes = LineCollection(
            list(np.column_stack([x0, y0, x1, y1])[rows].reshape(-1, 2, 2)),
            colors=_for_rows(colours, rows),
            linewidths=np.maximum(_for_rows(look.sizes("lwd"), rows), 0.01) * LINE_WIDTH,
            linestyles=[style] if style[1] else "solid",
            capstyle="butt" if look.word("lend") in ("1", "butt") else "round",
            transform=panel.transform,
            rasterized=len(rows) > _MANY,
        )
        panel.add(strokes, look)


def arrows(panel: Panel, x0: Places, y0: Places, x1: Places, y1: Places, look: Look) -> None:
    """Segments with heads: `code` 1 at the start, 2 at the end, 3 at both."""
    x0, y0, x1, y1 = recycled(x0, y0, x1, y1)
    segments(panel, x0, y0, x1, y1, look)
    start, end = _on_page(panel, x0, y0), _on_page(panel, x1, y1)
    length, angle = look.number("length", 0.25), np.radians(look.number("angle", 30))
    for bit, tip, tail in ((1, start, end), (2, end, start)):
        if int(look.number("code", 2)) & bit:
            for turn in (angle, -angle):
                barb = tip + (tail - tip) / np.abs(tail - tip) * length * np.exp(1j * turn)
                segments(panel, *_in_data(panel, tip), *_in_data(panel, barb), look)


def straight_line(panel: Panel, intercept: float, slope: float, look: Look) -> None:
    """Straight as drawn, so on log axes it is of the logarithms, unless `untf` is set."""
    if look.flag("untf"):
        x = panel.x.at_inches(np.linspace(panel.x.start, panel.x.end, 200))
        line(panel, x, intercept + slope * x, look)
    else:
        y = intercept + slope * np.array([panel.x.low, panel.x.high])
        line(panel, panel.x.limits, 10**y if panel.y.log else y, look)


def horizontal_lines(panel: Panel, y: Places, look: Look) -> None:
    left, right = panel.x.limits
    segments(panel, left, y, right, y, look)


def vertical_lines(panel: Panel, x: Places, look: Look) -> None:
    bottom, top = panel.y.limits
    segments(panel, x, bottom, x, top, look)


def rectangles(panel: Panel, x0: Places, y0: Places, x1: Places, y1: Places, look: Look) -> None:
    x0, y0, x1, y1 = recycled(x0, y0, x1, y1)
    corners = np.column_stack([x0, y0, x1, y0, x1, y1, x0, y1]).reshape(-1, 4, 2)
    _fill(panel, list(corners), look)


def polygons(panel: Panel, x: Floats, y: Floats, look: Look) -> None:
    """One shape for each run of points between gaps."""
    corners = np.column_stack([x, y])
    runs = np.split(corners, np.flatnonzero(~np.isfinite(corners).all(axis=1)))
    shapes = (run[np.isfinite(run).all(axis=1)] for run in runs)
    _fill(panel, [shape for shape in shapes if len(shape)], look)


def recycled(*places: Places) -> list[Floats]:
    """Arrays of one length, as R's recycling makes them."""
    arrays = [np.atleast_1d(np.asarray(place, dtype=float)) for place in places]
    lengths = [len(array) for array in arrays]
    return [_cycled(array, max(lengths) if min(lengths) else 0) for array in arrays]


def _cycled(items: ArrayLike, length: int) -> Array:
    return np.asarray(np.take(items, np.arange(length) % max(np.size(items), 1)))


@own_settings()
def _fill(panel: Panel, shapes: list[Floats], look: Look) -> None:
    """Shapes filled with `col`, if it is given, and outlined in `border`."""
    fills = look.colours("col") if "col" in look else np.zeros((1, 4))
    border, style = look.vector("border"), _line_styles(look)[0]
    is_plain = not len(border) or (border.kind == "logical" and bool(border.data.all()))
    if (look.numbers("density", -1) >= 0).any():
        for place, shape in enumerate(shapes):
            _shade(panel, shape, look.at(place))
        fills = np.zeros((1, 4))
    patches = PolyCollection(
        shapes,
        facecolors=fills,
        edgecolors="none" if style is None else look.colours("fg" if is_plain else "border"),
        linewidths=max(look.sizes("lwd")[0], 0.01) * LINE_WIDTH,
        linestyles=[style] if style and style[1] else "solid",
        transform=panel.transform,
    )
    panel.add(patches, look)


def _shade(panel: Panel, shape: Floats, look: Look) -> None:
    """About `density` lines to the inch. A shape whose density is negative or NA is filled."""
    density, colour = look.numbers("density", -1)[0], look.colours()
    patch = PolyCollection([shape], edgecolors=colour, linewidths=0, transform=panel.transform)
    patch.set_facecolor("none" if density >= 0 else tuple(colour[0]))
    if density > 0:
        stroke = _HATCHES[round(look.number("angle", 45) / 45) % len(_HATCHES)]
        patch.set_hatch(stroke * int(np.ceil(min(density, 100) / _HATCHES_PER_INCH)))
    panel.add(patch, look)


def _links(panel: Panel, x: Floats, y: Floats, look: Look) -> None:
    """Lines between neighbouring points that stop short of each."""
    places, gap = _on_page(panel, x, y), panel.line / 2
    steps = np.diff(places)
    trim = np.where(np.abs(steps) > 2 * gap, steps / np.abs(steps) * gap, np.nan)
    starts, ends = _in_data(panel, places[:-1] + trim), _in_data(panel, places[1:] - trim)
    segments(panel, *starts, *ends, look.at(0))


def _on_page(panel: Panel, x: Floats, y: Floats) -> Array:
    """Points in inches, as complex numbers, which are easy to turn and to shorten."""
    return panel.x.inches(x) + 1j * panel.y.inches(y)


def _in_data(panel: Panel, places: Array) -> tuple[Floats, Floats]:
    return panel.x.at_inches(places.real), panel.y.at_inches(places.imag)


def _line_styles(look: Look) -> list[Dashes | None]:
    return [None if lty is None else dashes(lty) for lty in look.vector("lty").items() or [1]]


def _for_rows(values: Floats, rows: Ints) -> Floats:
    """A single value stays single, which lets matplotlib stamp one marker many times."""
    return values[rows % len(values)] if len(values) > 1 and len(rows) else values[:1]


def _is_opaque(*colours: Floats) -> bool:
    return all(bool(np.isin(channels[:, 3], (0, 1)).all()) for channels in colours)


def _showing(panel: Panel, xs: list[Floats], ys: list[Floats], *, can_hide: bool) -> Ints:
    """Which marks to draw. Of many that fall on the same spot, only the last would show."""
    inches = np.array([*map(panel.x.inches, xs), *map(panel.y.inches, ys)])
    rows = np.flatnonzero(np.isfinite(inches).all(axis=0))
    if len(rows) <= _MANY or not can_hide:
        return rows
    spots = np.clip(inches[:, rows] * POINTS_PER_INCH, 0, 2**15 - 1).astype(np.int64)
    keys = np.ravel_multi_index(tuple(spots), (2**15,) * len(spots))
    return np.sort(rows[::-1][np.unique(keys[::-1], return_index=True)[1]])
