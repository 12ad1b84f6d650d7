"""A plotnine layer that can lie on its side, and that leaves all evaluation to R code."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import plotnine
from matplotlib.lines import Line2D
from matplotlib.offsetbox import DrawingArea
from plotnine.iapi import pos_scales
from plotnine.layer import layer  # type: ignore[attr-defined]

from formula_repl.plotting.ggplot.columns import Column, to_frame
from formula_repl.plotting.ggplot.geoms import (
    LINE_POINTS,
    PLOTNINE_LINE_POINTS,
    POINTS_PER_MM,
    PointRanges,
    Points,
    Texts,
)
from formula_repl.plotting.symbols import dashes
from formula_repl.values.core import Vector
from formula_repl.values.factor import is_categorical
from formula_repl.values.frame import Frame

# These prefix a column that skips its scale, and one that is computed after the stat.
FIXED, COMPUTED = "fixed_", "computed_"
# Each row's place before a position, such as stacking, sorted the rows.
_ORDER = COMPUTED + "order"
_X_TO_Y = {f"x{end}": f"y{end}" for end in ("", "min", "max", "end", "min_final", "max_final")} | {
    f"x{part}": part for part in ("lower", "middle", "upper")
}
X_AESTHETICS = tuple(_X_TO_Y)
TURNED = _X_TO_Y | {y: x for x, y in _X_TO_Y.items()}


class Source(NamedTuple):
    """Where an aesthetic came from: its code as text, and its values if they precede the stat."""

    title: str
    values: Vector | None = None
    is_default: bool = False


class Layer(layer):  # type: ignore[misc]
    data: pd.DataFrame
    kind: str
    sideways: bool
    sources: Mapping[str, Source]
    # From what the stat gives, the aesthetics that `after_stat` asks for.
    after_stat: Callable[[pd.DataFrame], Mapping[str, Column]] | None

    def compute_statistic(self, layout: Any) -> None:
        with self.upright():
            super().compute_statistic(self._as_seen(layout))

    def map_statistic(self, plot: Any) -> None:
        if self.after_stat is not None and len(self.data):
            self.data = self.data.reset_index(drop=True)
            for name, column in self.after_stat(plot.scales.inverse_df(self.data.copy())).items():
                self.data[COMPUTED + name] = column
        super().map_statistic(plot)

    def setup_data(self) -> None:
        with self.upright():
            super().setup_data()

    def compute_position(self, layout: Any) -> None:
        self.data[_ORDER] = np.arange(len(self.data))
        with self.upright():
            super().compute_position(self._as_seen(layout))

    def use_defaults(self, data: pd.DataFrame, aes_modifiers: Any, scales: Any = None) -> Any:
        """Marks and legend keys both come through here, where R's units become plotnine's."""
        scaled = list(data.columns)
        data = super().use_defaults(data, aes_modifiers, scales)
        for name in data.columns[data.columns.str.startswith(FIXED)]:
            data[name.removeprefix(FIXED)] = data.pop(name)
        if "alpha" in data and data["alpha"].hasnans:
            data["alpha"] = data["alpha"].fillna(1)
        if isinstance(self.geom, Texts):
            data["size"] *= POINTS_PER_MM
        elif "size" in data and not isinstance(self.geom, Points | PointRanges):
            data["size"] *= LINE_POINTS / PLOTNINE_LINE_POINTS
        if "linetype" in data and len(data):
            codes, types = pd.factorize(data["linetype"])
            styles = pd.Series([*map(_line_style, types), "solid"], dtype=object)
            data["linetype"] = styles.to_numpy()[codes]
            data["size"] = data["size"].where(data["linetype"] != "blank", 0)
            data["linetype"] = data["linetype"].replace("blank", "solid")
        return data if "PANEL" in scaled else self._as_keys(data, scaled)

    def draw_key(self, key: "pd.Series[Any]", area: DrawingArea, _layer: object) -> DrawingArea:
        """This layer's part of one key in a legend."""
        if not key["is_used"]:
            return area
        if "line_size" in key:
            key = key.copy()
            key["size"] = key["line_size"]
        # plotnine asks the stat whether a smooth's key has a band.
        self.stat.params["se"] = "ymin" in self.data
        type(self.geom).draw_legend(key, area, self)
        for line in area.findobj(Line2D):
            line.set_antialiased(True)
        return area

    def _as_keys(self, keys: pd.DataFrame, scaled: Sequence[str]) -> pd.DataFrame:
        """A layer shows only in the keys of the levels that it has, unless asked to show in all."""
        given = {name: self.sources[name].values for name in scaled if name in self.sources}
        levelled = [k for k, v in given.items() if v is not None and is_categorical(v)]
        uses = [keys[name].isin(self.data[name].unique()) for name in levelled if name in self.data]
        keys["is_used"] = np.any(uses, axis=0) if uses and not self.show_legend else True
        if "shape" in keys:
            # plotnine would drop the key of a missing category from this layer alone.
            keys["shape"] = keys["shape"].astype(object).fillna("")
        if "size" in keys and "linetype" in keys and not isinstance(self.geom, PointRanges):
            # The `size` in `override.aes` is for points and text, and not for lines.
            keys["line_size"] = keys["size"]
        return keys

    def draw(self, layout: Any, coord: Any) -> None:
        if self.sideways:
            is_flipped = isinstance(coord, plotnine.coord_flip)
            coord = plotnine.coord_cartesian() if is_flipped else plotnine.coord_flip()
        if len(self.data):
            with self.upright():
                super().draw(layout, coord)

    def to_frame(self) -> Frame:
        """What has been computed, under ggplot2's names."""
        wanted = [k for k in self.data.columns if not k.startswith((COMPUTED, "outliers"))]
        rows = self.data.sort_values(_ORDER) if _ORDER in self.data else self.data
        return to_frame(rows[wanted].rename(columns={"color": "colour"}))

    @contextmanager
    def upright(self) -> Iterator[None]:
        """plotnine's bars, boxes and ranges only stand upright, so turn the data meanwhile."""
        self.data = self.turned(self.data)
        yield
        self.data = self.turned(self.data)

    def turned(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows.rename(columns=TURNED) if self.sideways else rows

    def _as_seen(self, layout: Any) -> Any:
        return _TurnedLayout(layout) if self.sideways else layout


class _TurnedLayout(NamedTuple):
    layout: Any

    def get_scales(self, panel: int) -> pos_scales:
        scales = self.layout.get_scales(panel)
        return pos_scales(scales.y, scales.x)


def _line_style(line_type: float | str) -> object:
    style = dashes(line_type)
    return "blank" if style is None else style if style[1] else "solid"
