"""A table as tiles whose areas are its counts (Hartigan and Kleiner 1981; Friendly 1994)."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from formula_repl.plotting.base import marks
from formula_repl.plotting.base.legend import Legend
from formula_repl.plotting.base.lettering import width, write
from formula_repl.plotting.base.look import Look
from formula_repl.plotting.base.panel import Panel, Region
from formula_repl.values.core import Floats, strings

# The gaps of one split take no more than this share of its length.
_MOST_GAP = 0.5
# For Pearson residuals, from below -4 to above 4.
_SHADE_BREAKS = (-4, -2, 0, 2, 4)
_SHADES = ("#FF0000", "#FF8080", "white", "white", "#8080FF", "#0000FF")
_SHADE_NAMES = ("< -4", "-4 to -2", "-2 to 0", "0 to 2", "2 to 4", "> 4")


class Split(NamedTuple):
    """How one dimension of the table divides a tile: into columns, or else into rows."""

    names: Sequence[str]
    into_columns: bool
    # Between two parts, as a share of the tile.
    gap: float


def draw_mosaic(
    panel: Panel, counts: Floats, splits: Sequence[Split], look: Look, residuals: Floats | None
) -> None:
    """`col` is for the levels of the last dimension, unless there are residuals to shade by."""
    view, lettering = panel.in_inches(), look.only("family").but(cex=look.number("cex.axis", 0.66))
    room = panel.regions.plot if residuals is None else _beside_key(panel, lettering)
    line = panel.line * lettering.number("cex")
    turned = {True: look.number("las") in (2, 3), False: look.number("las") in (0, 3)}
    # Each split's names lie further in than those of the one before it on that side.
    depths, taken = [], {True: 0.0, False: 0.0}
    for split in splits:
        is_along = turned[split.into_columns] != split.into_columns
        widest = max(width(panel, name, lettering) for name in split.names) + line / 2
        depth = line if is_along else min(widest, room.width / 4)
        depths.append(taken[split.into_columns] + depth / 2)
        taken[split.into_columns] += depth
    whole = room.within(np.array([0, taken[False], taken[True], 0]) + line / 4)
    tiles = list(_tiles(whole, counts, splits, ()))
    for cell, tile in tiles:
        split = splits[len(cell) - 1]
        earlier = zip(cell[:-1], splits, strict=False)
        if all(place == 0 for place, s in earlier if s.into_columns != split.into_columns):
            x, y = room.left + depths[len(cell) - 1], tile.bottom + tile.height / 2
            if split.into_columns:
                x, y = tile.left + tile.width / 2, room.top - depths[len(cell) - 1]
            slant = lettering.but(srt=90 if turned[split.into_columns] else 0)
            write(view, x, y, split.names[cell[-1]], slant, 0.5, 0.5)
    smallest = [tile for cell, tile in tiles if len(cell) == len(splits)]
    _paint(view, smallest, counts, look.only("col", "border"), residuals)


def _paint(
    view: Panel, tiles: Sequence[Region], counts: Floats, look: Look, residuals: Floats | None
) -> None:
    """A tile is dashed if it is empty, or smaller than independence would make it."""
    colours, is_dashed = look.vector("col"), counts.ravel() == 0
    choices = np.arange(counts.size) % counts.shape[-1] % max(len(colours), 1)
    if residuals is not None:
        colours, choices = strings(_SHADES), np.searchsorted(_SHADE_BREAKS, residuals.ravel())
        is_dashed |= residuals.ravel() < 0
    edges = np.array([(tile.left, tile.bottom, tile.right, tile.top) for tile in tiles])
    for style, chosen in (("solid", ~is_dashed), ("dashed", is_dashed)):
        if chosen.any():
            left, bottom, right, top = edges[chosen].T
            paint = look.but(col=colours.take_or_na(choices[chosen]), lty=style)
            marks.rectangles(view, left, bottom, right, top, paint)


def _tiles(
    tile: Region, counts: Floats, splits: Sequence[Split], cell: tuple[int, ...]
) -> Iterator[tuple[tuple[int, ...], Region]]:
    """Every part at every depth. The first level is at the left, or at the top."""
    if not splits:
        return
    totals = counts.reshape(len(counts), -1).sum(axis=1)
    gap = min(splits[0].gap, _MOST_GAP / max(len(totals) - 1, 1))
    shares = totals / (totals.sum() or 1) * (1 - gap * (len(totals) - 1))
    for place, end in enumerate(np.cumsum(shares + gap) - gap):
        start = end - shares[place]
        edges = (start, end, 0, 1) if splits[0].into_columns else (0, 1, 1 - end, 1 - start)
        yield (*cell, place), tile.part(*edges)
        yield from _tiles(tile.part(*edges), counts[place], splits[1:], (*cell, place))


def _beside_key(panel: Panel, lettering: Look) -> Region:
    look = lettering.but(fill=strings(_SHADES[::-1]), bty="n", title="Residual")
    key = Legend(panel, _SHADE_NAMES[::-1], look)
    key.draw(key.in_corner("right"))
    return panel.regions.plot.within(np.array([0, 0, 0, key.size[0]]))
