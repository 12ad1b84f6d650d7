"""The contours of a density in two dimensions, with ggplot2's bandwidths and levels."""

from typing import Any

import numpy as np
import pandas as pd
from contourpy import contour_generator
from plotnine.iapi import pos_scales
from plotnine.stats.stat import stat

from formula_repl.errors import RxError
from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.pretty import pretty
from formula_repl.plotting.ggplot import arguments as read
from formula_repl.plotting.ggplot.arguments import Arguments
from formula_repl.plotting.ggplot.spec import Host
from formula_repl.plotting.ggplot.statistics import floats_in

_MOST_GRID_LINES, _ROWS_AT_ONCE = 1000, 10_000


class DensityContours(stat):
    REQUIRED_AES = {"x", "y"}  # noqa: RUF012

    def __init__(self, given: Arguments, host: Host) -> None:
        super().__init__()
        self.host = host
        self.grid_lines = int(np.clip(given.take("n", read.count, 100), 2, _MOST_GRID_LINES))
        self.adjust = np.resize(given.take("adjust", read.numbers, 1), 2)
        self.levels = given.take("breaks", read.numbers)
        given.refuse("h", "bins", "binwidth")

    def compute_panel(self, data: pd.DataFrame, scales: pos_scales) -> pd.DataFrame:
        """The groups share their levels, so that their contours can be compared."""
        ends = scales.x.dimension(), scales.y.dimension()
        x, y = (np.linspace(low, high, self.grid_lines) for low, high in ends)
        groups = [rows for _, rows in data.groupby("group")]
        surfaces = [self._surface(rows, x, y) for rows in groups]
        levels = self.levels or pretty(np.min(surfaces), np.max(surfaces), 10)
        pieces = []
        for rows, surface in zip(groups, surfaces, strict=True):
            constant = rows.loc[:, rows.nunique() == 1].iloc[0].to_dict()
            contours: Any = contour_generator(x, y, surface)
            pieces += [
                pd.DataFrame(constant | {"x": line[:, 0], "y": line[:, 1], "level": level})
                for level in levels
                for line in contours.lines(level)
                if level > 0
            ]
        numbered = [piece.assign(group=number) for number, piece in enumerate(pieces, 1)]
        return pd.concat(numbered, ignore_index=True) if numbered else pd.DataFrame()

    def _surface(self, rows: pd.DataFrame, x: Floats, y: Floats) -> Floats:
        """A product of normal kernels, with a row for each y and a column for each x."""
        points = rows[["x", "y"]].to_numpy(float)
        widths = self.adjust * [floats_in(self.host.call("bw.nrd", side))[0] for side in points.T]
        if not (widths > 0).all():
            raise RxError("a density in two dimensions needs both x and y to vary in each group")
        total = np.zeros((len(y), len(x)))
        for start in range(0, len(points), _ROWS_AT_ONCE):
            across, up = points[start : start + _ROWS_AT_ONCE].T
            total += _kernels(y, up, widths[1]) @ _kernels(x, across, widths[0]).T
        return total / len(points)


def _kernels(grid: Floats, centres: Floats, width: float) -> Floats:
    distances = np.subtract.outer(grid, centres) / width
    return np.asarray(np.exp(-(distances**2) / 2) / (width * np.sqrt(2 * np.pi)))
