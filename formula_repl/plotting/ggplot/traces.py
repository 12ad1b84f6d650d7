"""A built layer's rows as plotly traces. Every geom is some points, text, lines and areas."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from formula_repl.numerics.arrays import Floats
from formula_repl.plotting.ggplot.geoms import (
    LINE_POINTS,
    PLOTNINE_LINE_POINTS,
    STROKE_POINTS,
    face_of,
    justification,
    painted,
    point_paints,
    point_widths,
)
from formula_repl.plotting.plotly.page import as_html, css_colours
from formula_repl.plotting.symbols import symbol

Trace: TypeAlias = dict[str, Any]
Traces: TypeAlias = Iterator[Trace]

PIXELS_PER_POINT = 96 / 72
_MARKERS = {
    **dict.fromkeys((0, 15, 22), "square"),
    **dict.fromkeys((2, 17, 24), "triangle-up"),
    **dict.fromkeys((5, 18, 23), "diamond"),
    **dict.fromkeys((6, 25), "triangle-down"),
    3: "cross-thin",
    4: "x-thin",
    7: "square-x",
    8: "asterisk",
    9: "diamond-cross",
    10: "circle-cross",
    11: "hexagram",
    12: "square-cross",
    13: "circle-x",
}
_LINE_LOOKS = ["color", "size", "linetype", "alpha"]
# Only an area that is a trace of its own can have its own tooltip, but traces are slow.
_MOST_SEPARATE_AREAS = 300


class Place(NamedTuple):
    """The panel's ranges as the layer sees them, and the layer's options."""

    x: tuple[float, float]
    y: tuple[float, float]
    options: Mapping[str, Any]


def css(channels: Floats) -> Any:
    """One colour for each row, or just one if they are all alike."""
    distinct, places = np.unique(channels, axis=0, return_inverse=True)
    codes = css_colours(distinct)
    return codes[0] if len(codes) == 1 else [codes[place] for place in places.ravel()]


def points(rows: pd.DataFrame, _place: Place) -> Traces:
    shape: Any
    for shape, alike in rows.groupby("shape", sort=False):
        if (mark := symbol(shape)) is not None:
            inside, around = point_paints(alike, mark)
            marker = {
                "symbol": _MARKERS.get(shape, "circle"),
                "size": (point_widths(alike) * PIXELS_PER_POINT).round(2).tolist(),
                "color": css(inside),
                "opacity": 1,
                "line": {"color": css(around), "width": STROKE_POINTS * alike["stroke"].max()},
            }
            yield _trace(alike["x"], alike["y"], alike["tip"], mode="markers", marker=marker)


def texts(rows: pd.DataFrame, _place: Place) -> Traces:
    rows = rows.drop_duplicates(["x", "y", "label"], keep="last")
    for _, alike in rows.groupby(["size", "fontface", "hjust", "vjust"], sort=False):
        first = alike.iloc[0]
        bold, italic = face_of(first["fontface"])
        font = {"size": first["size"] * PIXELS_PER_POINT, "color": css(painted(alike, "color"))}
        font |= {"weight": "bold" if bold else "normal", "style": "italic" if italic else "normal"}
        up, across = (round(2 * np.clip(justification(first[k]), 0, 1)) for k in ("vjust", "hjust"))
        side = f"{('top', 'middle', 'bottom')[up]} {('right', 'center', 'left')[across]}"
        words = {"text": [as_html(label) for label in alike["label"]], "textposition": side}
        yield _trace(alike["x"], alike["y"], alike["tip"], mode="text", textfont=font, **words)


def paths(rows: pd.DataFrame, place: Place) -> Traces:
    bend = {"hv": "hv", "vh": "vh", "mid": "hvh"}.get(place.options.get("direction", ""), "linear")
    for _, path in rows.groupby("group"):
        line = _line(path) | {"shape": bend}
        yield _trace(path["x"], path["y"], path["tip"], mode="lines", line=line)


def segments(rows: pd.DataFrame, _place: Place) -> Traces:
    for _, alike in rows.groupby(_LINE_LOOKS, sort=False):
        x, y = (_apart(alike[axis], alike[f"{axis}end"]) for axis in "xy")
        yield _trace(x, y, np.repeat(alike["tip"], 3), mode="lines", line=_line(alike))


def reference_lines(rows: pd.DataFrame, place: Place) -> Traces:
    (x, xend), (y, yend) = place.x, place.y
    ends: dict[str, Any] = {"x": x, "xend": xend, "y": y, "yend": yend}
    if "slope" in rows:
        ends |= {f"y{k}": rows["intercept"] + rows["slope"] * ends[f"x{k}"] for k in ("", "end")}
    else:
        axis = "y" if "yintercept" in rows else "x"
        ends |= dict.fromkeys((axis, f"{axis}end"), rows[f"{axis}intercept"])
    return segments(rows.assign(**ends).drop_duplicates([*ends, *_LINE_LOOKS]), place)


def rectangles(rows: pd.DataFrame, _place: Place) -> Traces:
    separate = len(rows) <= _MOST_SEPARATE_AREAS
    keys = [np.arange(len(rows))] if separate else [*_LINE_LOOKS, "fill"]
    for _, alike in rows.groupby(keys, sort=False, dropna=False):
        x = _apart(*(alike[f"x{end}"] for end in ("min", "min", "max", "max", "min")))
        y = _apart(*(alike[f"y{end}"] for end in ("min", "max", "max", "min", "min")))
        yield _area(x[:-1], y[:-1], alike, alike["tip"].iloc[0] if separate else "")


def frames(rows: pd.DataFrame, place: Place) -> Traces:
    """Rectangles that answer only at their corners, so that the points inside can answer too."""
    return (trace | {"hoveron": "points"} for trace in rectangles(rows, place))


def polygons(rows: pd.DataFrame, _place: Place) -> Traces:
    return (_area(shape["x"], shape["y"], shape, "") for _, shape in rows.groupby("group"))


def ribbons(rows: pd.DataFrame, place: Place) -> Traces:
    rows = rows.dropna(subset=["ymin", "ymax"]).sort_values("x", kind="stable")
    for _, band in rows.groupby("group"):
        x, y = np.r_[band["x"], band["x"][::-1]], np.r_[band["ymax"], band["ymin"][::-1]]
        yield _area(x, y, band.assign(color=None), "")
    if "outline_type" in place.options:
        for edge in ("ymax", "ymin") if place.options["outline_type"] == "both" else ("ymax",):
            yield from paths(rows.assign(y=rows[edge], alpha=1), place)


def smooths(rows: pd.DataFrame, place: Place) -> Traces:
    if "ymin" in rows:
        yield from ribbons(rows, place)
    yield from paths(rows.assign(alpha=1), place)


def violins(rows: pd.DataFrame, _place: Place) -> Traces:
    for _, shape in rows.groupby("group"):
        reach = shape["violinwidth"] * (shape["xmax"] - shape["xmin"]) / 2
        x = np.r_[shape["x"] - reach, (shape["x"] + reach)[::-1]]
        yield _area(x, np.r_[shape["y"], shape["y"][::-1]], shape, "")


def ranges(rows: pd.DataFrame, place: Place) -> Traces:
    return segments(rows.assign(xend=rows["x"], y=rows["ymin"], yend=rows["ymax"]), place)


def error_bars(rows: pd.DataFrame, place: Place) -> Traces:
    yield from ranges(rows, place)
    for end in ("ymin", "ymax"):
        yield from _crosspieces(rows, end, place)


def point_ranges(rows: pd.DataFrame, place: Place) -> Traces:
    yield from ranges(
        rows.assign(size=rows["linewidth"] * LINE_POINTS / PLOTNINE_LINE_POINTS), place
    )
    yield from points(rows.assign(size=rows["size"] * place.options["fatten"]), place)


def cross_bars(rows: pd.DataFrame, place: Place) -> Traces:
    yield from rectangles(rows, place)
    yield from _crosspieces(rows.assign(size=2 * rows["size"], alpha=1), "y", place)


def boxes(rows: pd.DataFrame, place: Place) -> Traces:
    yield from ranges(rows.assign(ymax=rows["lower"], alpha=1), place)
    yield from ranges(rows.assign(ymin=rows["upper"], alpha=1), place)
    yield from cross_bars(
        rows.assign(ymin=rows["lower"], y=rows["middle"], ymax=rows["upper"]), place
    )
    far = rows.explode("outliers").dropna(subset="outliers")
    looks = {"shape": 19, "size": 1.5, "stroke": 0.5, "alpha": place.options["outlier_alpha"]}
    yield from points(far.assign(y=far["outliers"].astype(float), **looks), place)


DRAWN_AS: Mapping[str, Callable[[pd.DataFrame, Place], Traces]] = {
    **dict.fromkeys(("line", "path", "step"), paths),
    **dict.fromkeys(("abline", "hline", "vline"), reference_lines),
    **dict.fromkeys(("bar", "raster", "tile"), rectangles),
    **dict.fromkeys(("area", "density", "ribbon"), ribbons),
    **dict.fromkeys(("segment", "spoke"), segments),
    **dict.fromkeys(("label", "text"), texts),
    "blank": lambda _rows, _place: iter(()),
    "boxplot": boxes,
    "crossbar": cross_bars,
    "errorbar": error_bars,
    "linerange": ranges,
    "point": points,
    "pointrange": point_ranges,
    "polygon": polygons,
    "rect": frames,
    "smooth": smooths,
    "violin": violins,
}


def _crosspieces(rows: pd.DataFrame, height: str, place: Place) -> Traces:
    ends = {"x": rows["xmin"], "xend": rows["xmax"], "y": rows[height], "yend": rows[height]}
    return segments(rows.assign(**ends), place)


def _apart(*corners: "pd.Series[Any]") -> Floats:
    """Each row's corners in turn, with a gap after each row."""
    return np.column_stack([*corners, np.full(len(corners[0]), np.nan)]).astype(float).ravel()


def _line(rows: pd.DataFrame) -> Trace:
    first = rows.iloc[0]
    width = first.get("size", 0) * PLOTNINE_LINE_POINTS * PIXELS_PER_POINT
    pattern = first["linetype"][1] if isinstance(first.get("linetype"), tuple) else ()
    dash = ",".join(f"{length * max(width, 1):.1f}px" for length in pattern) or "solid"
    ink = css(painted(rows[:1], "color")) if "color" in rows else "transparent"
    return {"color": ink, "width": width, "dash": dash}


def _area(x: Any, y: Any, rows: pd.DataFrame, tip: str) -> Trace:
    fill = {"fill": "toself", "fillcolor": css(painted(rows[:1], "fill")), "hoveron": "fills"}
    trace = _trace(x, y, [], mode="lines", line=_line(rows.assign(alpha=1)), **fill)
    return trace | {"text": tip, "hoverinfo": "text" if tip else "skip"}


def _trace(x: Any, y: Any, tips: Any, **looks: object) -> Trace:
    hover = {"hovertext": list(tips), "hoverinfo": "text" if any(tips) else "skip"}
    places = {"x": np.asarray(x, float).tolist(), "y": np.asarray(y, float).tolist()}
    return {"type": "scatter", **places, **hover, **looks}
