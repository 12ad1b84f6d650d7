"""The marks of box plots, bars and pies. Where `sideways`, the values run along x."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from formula_repl.numerics.smoothing.binning import Box
from formula_repl.plotting.base import marks
from formula_repl.plotting.base.lettering import write
from formula_repl.plotting.base.look import Look
from formula_repl.plotting.base.panel import Panel
from formula_repl.values.core import Floats

Thing = TypeVar("Thing")


def oriented(of_groups: Thing, of_values: Thing, sideways: bool) -> tuple[Thing, Thing]:
    """The one for x, then the one for y."""
    return (of_values, of_groups) if sideways else (of_groups, of_values)


def bars(
    panel: Panel, ends: tuple[Floats, Floats], low: Floats, high: Floats, sideways: bool, look: Look
) -> None:
    """Bars between `ends`, from low to high. On a log axis, zero is the edge of the plot."""
    scale = panel.x if sideways else panel.y
    low = np.where(low <= 0, scale.limits[0], low) if scale.log else low
    corners = *oriented(ends[0], low, sideways), *oriented(ends[1], high, sideways)
    marks.rectangles(panel, *corners, look)


def box_and_whiskers(
    panel: Panel, at: float, width: float, box: Box, outliers: Floats, look: Look
) -> None:
    sideways = look.flag("horizontal")
    foot, bottom, median, top, head = box.stats.tolist()
    half, ink = width / 2, look.but(col=look.value("border") if "border" in look else "black")
    waist = half / 2 if look.flag("notch") else half
    lower, upper = box.notch.tolist() if look.flag("notch") else (median, median)
    side, heights = np.array([half, half, waist, half, half]), [bottom, lower, median, upper, top]
    outline = np.append(at + side, at - side[::-1]), np.array([*heights, *heights[::-1]])
    marks.polygons(panel, *oriented(*outline, sideways), look.taking(col="boxfill"))

    def stroke(reach: float, start: Sequence[float], end: Sequence[float], style: Look) -> None:
        first = oriented(np.array([at - reach]), np.array(start), sideways)
        marks.segments(
            panel, *first, *oriented(np.array([at + reach]), np.array(end), sideways), style
        )

    bold = ink.but(lwd=3 * look.number("lwd", 1), lend="butt").taking(col="medcol", lwd="medlwd")
    stroke(waist, [median], [median], bold)
    stroke(0, [foot, head], [bottom, top], ink.defaulting(lty="dashed").taking(lty="whisklty"))
    stroke(half * look.number("staplewex", 0.5), [foot, head], [foot, head], ink)
    beyond = ink.taking(pch="outpch", col="outcol", cex="outcex", bg="outbg")
    marks.points(panel, *oriented(np.full(len(outliers), at), outliers, sideways), beyond)


def slices(panel: Panel, sizes: Floats, labels: Sequence[str], look: Look) -> None:
    """A pie about the origin, with a label beside each slice."""
    turn, radius = -1 if look.flag("clockwise") else 1, look.number("radius", 0.8)
    start = np.radians(look.number("init.angle", 90 if turn < 0 else 0))
    edges = start + turn * 2 * np.pi * np.cumsum([0, *sizes]) / sizes.sum()
    lettering = look.only("cex", "font", "family").but(xpd=True)
    for place in range(len(sizes)):
        arc = np.append(radius * np.exp(1j * np.linspace(edges[place], edges[place + 1], 100)), 0)
        marks.polygons(panel, arc.real, arc.imag, look.at(place))
        if place < len(labels) and labels[place]:
            rim, tip, end = arc[50] * np.array([1, 1.05, 1.1])
            marks.segments(panel, rim.real, rim.imag, tip.real, tip.imag, lettering)
            write(panel, end.real, end.imag, labels[place], lettering, float(end.real < 0), 0.5)
