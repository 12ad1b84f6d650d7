"""One plot on a page: a region with user coordinates, and the margins around it.

As in R, everything is placed by hand and painted in the order of the calls, so the matplotlib
axes supply only coordinates and clipping. Lengths on the page are in inches.
"""

from copy import copy
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D, Transform

from formula_repl.plotting.base.look import Look
from formula_repl.plotting.base.scales import Scale, finite_range
from formula_repl.plotting.settings import own_settings
from formula_repl.values.core import Floats

POINTS_PER_INCH = 72
# The height of a line of text, in multiples of its point size.
LEADING = 1.2


class Region(NamedTuple):
    left: float
    bottom: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def top(self) -> float:
        return self.bottom + self.height

    def edge(self, side: int) -> float:
        """Sides count from 1: below, left, above, right."""
        return (self.bottom, self.left, self.top, self.right)[side - 1]

    def overlaps(self, other: "Region") -> bool:
        across = min(self.right, other.right) - max(self.left, other.left)
        return min(across, min(self.top, other.top) - max(self.bottom, other.bottom)) > 1e-9

    def within(self, margins: Floats) -> "Region":
        """What margins leave. Where R would stop for lack of room, they shrink to fit."""
        (below, above), (left, right) = (
            pair * min(1, 0.85 * room / max(pair.sum(), 1e-9))
            for pair, room in ((margins[::2], self.height), (margins[1::2], self.width))
        )
        width, height = self.width - left - right, self.height - below - above
        return Region(self.left + left, self.bottom + below, width, height)

    def part(self, left: float, right: float, bottom: float, top: float) -> "Region":
        """A part, by shares of the whole, in the order of `par("fig")`."""
        width, height = self.width * (right - left), self.height * (top - bottom)
        return Region(
            self.left + left * self.width, self.bottom + bottom * self.height, width, height
        )

    def unit_scales(self) -> tuple[Scale, Scale]:
        """From 0 to 1, with the usual padding."""
        across, up = (self.left, self.width), (self.bottom, self.height)
        return Scale(-0.04, 1.04, *across), Scale(-0.04, 1.04, *up)

    def square(self) -> "Region":
        side = min(self.width, self.height)
        left, bottom = self.left + (self.width - side) / 2, self.bottom + (self.height - side) / 2
        return Region(left, bottom, side, side)


class Regions(NamedTuple):
    """Each lies within the one before: the page, all its plots, this plot, and its data."""

    page: Region
    inner: Region
    figure: Region
    plot: Region


class _BareAxes(Axes):
    """Coordinates and clipping alone. Readying ticks would take most of the time to make one."""

    def clear(self) -> None:
        for axis in self.xaxis, self.yaxis:
            vars(axis)["set_clip_path"] = partial(Artist.set_clip_path, axis)
        super().clear()
        self.set_axis_off()

    def grid(self, *_arguments: object, **_options: object) -> None:
        pass

    tick_params = grid


class Panel:
    @own_settings()
    def __init__(self, figure: Figure, regions: Regions, pointsize: float, cex: float) -> None:
        self.regions = regions
        self.cex = cex
        self.pointsize = pointsize * cex
        page, plot = regions.page, regions.plot
        left, bottom, width, height = np.array(plot) / np.tile((page.width, page.height), 2)
        self.axes = figure.add_axes(_BareAxes(figure, (left, bottom, width, height)))
        self.transform: Transform = self.axes.transData
        self.clips = True
        self.set_scales(*plot.unit_scales())

    @property
    def line(self) -> float:
        """The height of a line of text, which is the unit of the margins."""
        return self.pointsize * LEADING / POINTS_PER_INCH

    def scale(self, side: int) -> Scale:
        return self.x if side % 2 else self.y

    @own_settings()
    def set_scales(self, x: Scale, y: Scale) -> None:
        """Give the region new user coordinates. What is drawn already stays where it is."""
        if self.axes.has_data() or self.axes.texts:
            figure = self.axes.figure
            self.axes = figure.add_axes(_BareAxes(figure, self.axes.get_position().bounds))
            self.transform = self.axes.transData
        self.x, self.y = x, y
        if x.log:
            self.axes.set_xscale("log", nonpositive="mask")
        if y.log:
            self.axes.set_yscale("log", nonpositive="mask")
        self.axes.set_xlim(*x.limits)
        self.axes.set_ylim(*y.limits)

    def window(self, x: Floats, y: Floats, look: Look) -> None:
        self.set_scales(*self.scales_for(self.regions.plot, x, y, look))

    @staticmethod
    def scales_for(plot: Region, x: Floats, y: Floats, look: Look) -> tuple[Scale, Scale]:
        """Scales that cover some values, or `xlim` and `ylim` where they are given."""
        scales = []
        for scale, values, axis in zip(plot.unit_scales(), (x, y), "xy", strict=True):
            log, padded = axis in look.word("log"), look.word(f"{axis}axs") != "i"
            limits = look.numbers(f"{axis}lim", *finite_range(values, log=log))
            scales.append(scale.covering(limits, f"{axis}lim", log=log, padded=padded))
        across, up = scales
        if (aspect := look.number("asp")) > 0 and not (across.log or up.log):
            return _with_aspect(across, up, aspect)
        return across, up

    def in_inches(self) -> "Panel":
        """A view whose coordinates are inches on the page, with nothing clipped."""
        view, page = copy(self), self.regions.page
        view.x, view.y = (Scale(0, length, 0, length) for length in (page.width, page.height))
        to_shares = Affine2D().scale(1 / page.width, 1 / page.height)
        view.transform = to_shares + self.axes.figure.transFigure
        view.clips = False
        return view

    def add(self, artist: Artist, look: Look) -> None:
        """Paint over whatever is there already."""
        self.axes.add_artist(artist)
        artist.set_zorder(1)
        artist.set_clip_on(self.clips and not look.numbers("xpd", 0)[0])


def _with_aspect(x: Scale, y: Scale, aspect: float) -> tuple[Scale, Scale]:
    """Widen one scale, so that a unit of y is as long as `aspect` units of x."""
    x_rate, y_rate = (abs(scale.high - scale.low) / scale.length for scale in (x, y))
    rate = max(x_rate, y_rate / aspect)
    return _widened(x, rate / x_rate), _widened(y, rate * aspect / y_rate)


def _widened(scale: Scale, factor: float) -> Scale:
    extra = (scale.high - scale.low) * (min(factor, 1e6) - 1) / 2
    return scale._replace(low=scale.low - extra, high=scale.high + extra)
