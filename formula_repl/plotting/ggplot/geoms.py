"""Points and text as ggplot2 draws them: with R's shapes, and with any justification."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import plotnine
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.offsetbox import DrawingArea
from matplotlib.textpath import text_to_path
from plotnine.coords.coord import coord
from plotnine.iapi import panel_view

from formula_repl.numerics.arrays import Floats
from formula_repl.plotting.colours import TRANSPARENT
from formula_repl.plotting.fonts import font_for, is_wide
from formula_repl.plotting.ggplot.arguments import Options
from formula_repl.plotting.labels import is_math
from formula_repl.plotting.symbols import Symbol, symbol

POINTS_PER_MM = 72.27 / 25.4
# The width in points of a line whose `linewidth` is 1, in ggplot2 and then in plotnine.
LINE_POINTS = 0.75 * POINTS_PER_MM
PLOTNINE_LINE_POINTS = np.sqrt(np.pi)
STROKE_POINTS = 0.75 * 96 / 25.4 / 2
# matplotlib's font is wider than R's, so at this share of the size it takes the same room.
FONT_SCALE = 0.92
_FACES = ("plain", "bold", "italic", "bold.italic")
_JUSTIFIED = {"left": 0.0, "bottom": 0.0, "right": 1.0, "top": 1.0}
_CAPITAL_HEIGHT = 0.72
_MANY_POINTS, _FEW_COLOURS, _RUN = 50_000, 12, 4000
# The places along each side of a panel that the eye can tell apart.
_SPOTS = 500


def point_widths(rows: pd.DataFrame) -> Floats:
    """In points, for a plain circle."""
    return np.asarray(rows["size"] * LINE_POINTS + rows["stroke"] * STROKE_POINTS, np.float64)


def painted(rows: pd.DataFrame, aesthetic: str) -> Floats:
    """A row of red, green, blue and opacity for each mark."""
    codes, names = pd.factorize(rows[aesthetic])
    channels = to_rgba_array([*names, TRANSPARENT])[codes]
    channels[:, 3] = np.where(channels[:, 3] == 1, rows["alpha"].to_numpy(float), channels[:, 3])
    return np.asarray(channels)


def point_paints(rows: pd.DataFrame, mark: Symbol) -> tuple[Floats, Floats]:
    """The colours inside and around each point."""
    colour = painted(rows, "color")
    inside = {"colour": colour, "none": 0 * colour, "background": painted(rows, "fill")}
    return inside[mark.fill], colour if mark.outlined else 0 * colour


def _uniform(values: Floats) -> Floats:
    """Only the first, if all are alike: matplotlib is much quicker with one size and colour."""
    return values[:1] if (values == values[:1]).all() else values


def _batches(rows: pd.DataFrame, view: panel_view) -> Iterator[pd.DataFrame]:
    """Points of one shape at a time. Among very many, painting each in its colour is too slow."""
    looks, length = ["shape"], max(len(rows), 1)
    if len(rows) > _MANY_POINTS and (painted(rows, "color")[:, 3] == 1).all():
        rows = _uppermost(rows, view)
    elif len(rows) > _MANY_POINTS and 1 < rows["color"].nunique() <= _FEW_COLOURS:
        # Short runs take turns, so that no colour ends up covering the others.
        looks, length = ["shape", "color"], _RUN
    for start in range(0, len(rows), length):
        run = rows.iloc[start : start + length]
        yield from (alike for _, alike in run.groupby(looks, sort=False, observed=True))


def _uppermost(rows: pd.DataFrame, view: panel_view) -> pd.DataFrame:
    """Of opaque points of one size and shape on the same spot, only the last would show."""
    spots = {
        axis: np.floor(rows[axis] * _SPOTS / np.ptp(reach))
        for axis, reach in (("x", view.x.range), ("y", view.y.range))
    }
    return rows[~rows[["shape", "size"]].assign(**spots).duplicated(keep="last")]


class Points(plotnine.geom_point):
    DEFAULT_AES = plotnine.geom_point.DEFAULT_AES | {"shape": 19}

    @staticmethod
    def draw_group(
        data: pd.DataFrame, panel_params: panel_view, coord: coord, ax: Axes, params: Options
    ) -> None:
        for rows in _batches(coord.transform(data, panel_params), panel_params):
            if (mark := symbol(rows["shape"].iloc[:1].tolist()[0])) is None:
                continue
            inside, around = point_paints(rows, mark)
            ax.scatter(
                rows["x"],
                rows["y"],
                _uniform((point_widths(rows) * mark.size) ** 2),
                marker=mark.path,
                facecolor=_uniform(inside),
                edgecolor=_uniform(around),
                linewidths=_uniform(rows["stroke"].to_numpy(float) * STROKE_POINTS).tolist(),
                zorder=params["zorder"],
            )

    @staticmethod
    def draw_legend(data: "pd.Series[Any]", da: DrawingArea, lyr: object) -> DrawingArea:
        row = data.to_frame().T
        if (mark := symbol(data["shape"])) is not None:
            inside, around = point_paints(row, mark)
            key = Line2D([da.width / 2], [da.height / 2], marker=mark.path)
            key.set(ms=point_widths(row)[0] * mark.size, mew=data["stroke"] * STROKE_POINTS)
            key.set(mfc=tuple(inside[0]), mec=tuple(around[0]))
            da.add_artist(key)
        return da


class PointRanges(plotnine.geom_pointrange):
    DEFAULT_AES = Points.DEFAULT_AES | {"size": 0.5, "stroke": 1, "linewidth": 0.5, "linetype": 1}

    @staticmethod
    def draw_group(
        data: pd.DataFrame, panel_params: panel_view, coord: coord, ax: Axes, params: Options
    ) -> None:
        lines = data.assign(size=data["linewidth"] * LINE_POINTS / PLOTNINE_LINE_POINTS)
        plotnine.geom_linerange.draw_group(lines, panel_params, coord, ax, params)
        points = data.assign(size=data["size"] * params["fatten"])
        Points.draw_group(points, panel_params, coord, ax, params)

    def handle_na(self, data: pd.DataFrame) -> pd.DataFrame:
        """A point is drawn even if it has no range."""
        return data

    @staticmethod
    def draw_legend(data: "pd.Series[Any]", da: DrawingArea, lyr: Any) -> DrawingArea:
        key = data.copy()
        key["size"] = data["linewidth"]
        plotnine.geom_linerange.draw_legend(key, da, lyr)
        key["size"] = data["size"] * lyr.geom.params["fatten"]
        return Points.draw_legend(key, da, lyr)


class Texts(plotnine.geom_text):
    DEFAULT_AES = {  # noqa: RUF012
        "alpha": 1,
        "angle": 0,
        "color": "black",
        "size": 11 / POINTS_PER_MM,
        "hjust": 0.5,
        "vjust": 0.5,
        "fontface": 1,
        "family": "",
        "lineheight": 1.2,
    }

    def draw_panel(
        self, data: pd.DataFrame, panel_params: panel_view, coord: coord, ax: Axes
    ) -> None:
        rows = coord.transform(data, panel_params)
        rows = rows.assign(
            hjust=_towards_middle(rows["hjust"], rows["x"], panel_params.x.range),
            vjust=_towards_middle(rows["vjust"], rows["y"], panel_params.y.range),
        )
        boxes = painted(rows, "fill") if "fill" in self.DEFAULT_AES else [None] * len(rows)
        for row, ink, box in zip(rows.itertuples(), painted(rows, "color"), boxes, strict=True):
            _write(ax, row, tuple(ink), box, self.params["zorder"])

    @staticmethod
    def draw_legend(data: "pd.Series[Any]", da: DrawingArea, lyr: Any) -> DrawingArea:
        key = data.copy()
        key["family"], key["angle"] = None, 0
        return plotnine.geom_text.draw_legend(key, da, lyr)


class BoxedTexts(Texts):
    DEFAULT_AES = Texts.DEFAULT_AES | {"fill": "white"}


def face_of(fontface: object) -> tuple[bool, bool]:
    """Whether a font is bold, and whether it is italic."""
    name = _FACES[int(fontface - 1) % 4] if isinstance(fontface, int | float) else str(fontface)
    return "bold" in name, "italic" in name


def justification(just: object) -> float:
    return float(just) if isinstance(just, int | float) else _JUSTIFIED.get(str(just), 0.5)


def _towards_middle(
    justs: "pd.Series[Any]", places: "pd.Series[float]", reach: tuple[float, float]
) -> list[float | str]:
    """The justifications, with "inward" and "outward" settled by the half that each is in."""
    sides = np.sign(places.to_numpy(float) - np.mean(reach)) / 2
    return [
        {"inward": 0.5 + side, "outward": 0.5 - side}.get(just, just)
        for just, side in zip(justs, sides, strict=True)
    ]


def _write(ax: Axes, row: Any, ink: tuple[float, ...], box: Floats | None, zorder: int) -> None:
    bold, italic = face_of(row.fontface)
    family = font_for(row.family if isinstance(row.family, str) else "")
    size = row.size * (FONT_SCALE if is_wide(family) else 1)
    font = FontProperties([family], "italic" if italic else "normal", size=size)
    font.set_weight("bold" if bold else "normal")
    lines, across, up = row.label.split("\n"), justification(row.hjust), justification(row.vjust)
    width = max(_width(line, font) for line in lines)
    height = size * (_CAPITAL_HEIGHT + row.lineheight * (len(lines) - 1))
    shift = complex((0.5 - across) * width, -up * height) * np.exp(1j * np.radians(row.angle))
    written = ax.annotate(
        row.label,
        (row.x, row.y),
        (shift.real, shift.imag),
        textcoords="offset points",
        annotation_clip=False,
    )
    written.set(font=font, color=ink, rotation=row.angle, rotation_mode="anchor", zorder=zorder)
    written.set(ha="center", va="baseline", clip_on=True, clip_box=ax.bbox)
    written.set_multialignment("left" if across < 0.25 else "right" if across > 0.75 else "center")
    if box is not None:
        written.set_bbox({"boxstyle": "round,pad=0.25", "fc": tuple(box), "ec": ink, "lw": 0.5})


def _width(line: str, font: FontProperties) -> float:
    shown = line if is_math(line) else line.replace(r"\$", "$")
    return text_to_path.get_text_width_height_descent(shown, font, is_math(line))[0]
