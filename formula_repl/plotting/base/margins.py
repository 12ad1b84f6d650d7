"""What surrounds the data: axes, the box, titles and margin text. Sides count from 1, below."""

from collections.abc import Sequence

import numpy as np

from formula_repl.plotting.base import marks
from formula_repl.plotting.base.lettering import shrunk_to_fit, width, write
from formula_repl.plotting.base.look import Look
from formula_repl.plotting.base.panel import Panel, Region
from formula_repl.plotting.settings import own_settings
from formula_repl.values.core import Floats

# The sides that each `bty` draws: its shape suggests them.
_BOX_SIDES = {"l": (1, 2), "7": (3, 4), "c": (1, 2, 3), "[": (1, 2, 3), "]": (1, 3, 4)} | {
    "u": (1, 2, 4),
    "n": (),
}
# What a plot's own arguments say of its marks, and not of its frame.
_OF_THE_MARKS = ("col", "bg", "pch", "cex", "lty", "lwd", "pos", "labels", "srt")
# The least space between labels, in lines. A number can be spared more easily than a name.
_NUMBER_GAP, _NAME_GAP = 0.55, 0.2


@own_settings()
def frame(panel: Panel, look: Look, sides: Sequence[int] = (1, 2), *, boxed: bool = True) -> None:
    """The usual numbered axes, box and titles, as far as `axes` and `ann` allow."""
    look, has_axes = of_frame(look), look.flag("axes", True)
    for side in sides if has_axes else ():
        axis(panel, side, look)
    if look.flag("frame.plot", has_axes and boxed):
        box(panel, look)
    if look.flag("ann", True):
        titles(panel, look)


def of_frame(look: Look) -> Look:
    return look.without(*_OF_THE_MARKS)


def name_axis(panel: Panel, side: int, at: Floats, names: Sequence[str], look: Look) -> None:
    """An axis of groups, unless `axes` is off."""
    if look.flag("axes", True):
        axis(panel, side, of_frame(look), at, names)


def default_ticks(panel: Panel, side: int, look: Look) -> Floats:
    """Where `xaxp` or `yaxp` puts the ticks, or else at round numbers."""
    scale, name = panel.scale(side), "xaxp" if side % 2 else "yaxp"
    if name in look and not scale.log:
        first, last, intervals = look.tuple(name, *scale.limits, 5)
        return np.linspace(first, last, int(np.clip(intervals, 1, 1000)) + 1)
    return scale.ticks(int(np.clip(look.tuple("lab", 5, 5, 7)[1 - side % 2], 1, 100)))


@own_settings()
def axis(
    panel: Panel,
    side: int,
    look: Look,
    at: Floats | None = None,
    labels: Sequence[str] | None = None,
) -> None:
    """A line with ticks and labels. Empty `labels` leave the ticks bare."""
    if look.word("xaxt" if side % 2 else "yaxt") == "n":
        return
    scale = panel.scale(side)
    at = default_ticks(panel, side, look) if at is None else at
    inside = np.flatnonzero(scale.holds(at))
    inside = inside[np.argsort(scale.inches(at[inside]))]
    _, label_line, axis_line = look.tuple("mgp", 3, 1, 0)
    edge = _outwards(panel, panel.regions.plot, side, look.number("line", axis_line))
    if "pos" in look:
        edge = float(panel.scale(side + 1).inches(look.numbers("pos", np.nan))[0])
    if not np.isfinite(edge):
        return
    if look.flag("tick", True):
        _ticks(panel, side, edge, scale.inches(at[np.isfinite(at)]), look)
    along, look = scale.inches(at[inside]), _styled(look, "axis")
    if labels is None:
        texts, gap = scale.tick_labels(at[inside], look.scipen), _NUMBER_GAP
    else:
        texts, gap = [labels[place] for place in inside.tolist()] if labels else [], _NAME_GAP
        look = _fitted_between(panel, along, texts, look) if _is_parallel(side, look) else look
    base = edge + _direction(side) * (label_line - axis_line) * panel.line
    _tick_labels(panel, side, base, along, texts, gap, look)


def box(panel: Panel, look: Look, region: Region | None = None) -> None:
    region, ends = region or panel.regions.plot, []
    for side in _BOX_SIDES.get(look.word("bty").lower(), (1, 2, 3, 4)):
        (first, last), edge = _extent(region, side), region.edge(side)
        ends.append((first, edge, last, edge) if side % 2 else (edge, first, edge, last))
    if ends:
        x0, y0, x1, y1 = np.array(ends).T
        marks.segments(panel.in_inches(), x0, y0, x1, y1, _in_foreground(look).at(0))


def titles(panel: Panel, look: Look) -> None:
    """Whichever of `main`, `sub`, `xlab` and `ylab` are given."""
    regions, label_line = panel.regions, look.tuple("mgp", 3, 1, 0)[0]
    inside, outside = regions[1::-1] if look.flag("outer") else regions[:1:-1]
    headroom = (outside.top - inside.top) / panel.line
    main_line = headroom / 2 - 0.55 - 0.55 * look.label("main").count("\n")
    for name, side, line, style in (
        ("main", 3, main_line, "main"),
        ("sub", 1, label_line + 1, "sub"),
        ("xlab", 1, label_line, "lab"),
        ("ylab", 2, label_line, "lab"),
    ):
        # A title beyond the margin would land on the next plot. Only `xpd = NA` allows that.
        depth = abs(outside.edge(side) - inside.edge(side)) / panel.line
        is_shown = look.number("line", line) < depth or np.isnan(look.numbers("xpd", 0)[0])
        if is_shown and (text := look.label(name)):
            (first, last), (start, end) = _extent(inside, side), _extent(outside, side)
            room = last - first + 1.9 * min(first - start, end - last)
            own = shrunk_to_fit(panel, text, room, _styled(look, style))
            margin_text(panel, side, text, own.but(las=0).defaulting(line=line))
    _describe_axes(panel, look)


def page_title(panel: Panel, look: Look) -> None:
    """The `main` title of a page of plots, whose size does not shrink with theirs."""
    size = look.number("cex.main", 1.2) / panel.cex
    titles(panel, look.only("main", "col.main", "font.main", "line").but(outer=True, cex_main=size))


def margin_text(panel: Panel, side: int, text: str, look: Look) -> None:
    """Text on margin line `line`, placed along the side by `at` or `adj`."""
    region = panel.regions.inner if look.flag("outer") else panel.regions.plot
    (first, last), adj = _extent(region, side), look.number("adj", 0.5)
    along = first + adj * (last - first)
    if np.isfinite(at := look.numbers("at", np.nan)[:1]).all():
        scaled = first + at * (last - first) if look.flag("outer") else panel.scale(side).inches(at)
        along = float(scaled[0])
    base = _outwards(panel, region, side, look.number("line"))
    _margin_string(panel, side, along, base, text, look, adj)


def rug(panel: Panel, side: int, at: Floats, share: float, look: Look) -> None:
    """Ticks into the plot, as long as a share of its smaller side."""
    plot, scale = panel.regions.plot, panel.scale(side)
    along, edge = scale.inches(at[scale.holds(at)]), plot.edge(side)
    tip = edge - _direction(side) * share * min(plot.width, plot.height)
    _strokes(panel.in_inches(), side, along, edge, along, tip, look)


def _ticks(panel: Panel, side: int, edge: float, along: Floats, look: Look) -> None:
    scale, plot, view = panel.scale(side), panel.regions.plot, panel.in_inches()
    if not len(along) or not look.number("lwd", 1):
        return
    look = _in_foreground(look).defaulting(lty=1, lwd=1)
    first, last = np.clip([along.min(), along.max()], scale.start, scale.end)
    _strokes(view, side, first, edge, last, edge, look)
    length = look.number("tcl", -0.5) * panel.line
    if np.isfinite(share := look.numbers("tck", np.nan)[0]):
        across = panel.scale(side + 1).length
        length = share * (across if share >= 0.5 else min(plot.width, plot.height))
    along = along[(along > scale.start - 1e-6) & (along < scale.end + 1e-6)]
    look = look.taking(col="col.ticks", lwd="lwd.ticks")
    _strokes(view, side, along, edge, along, edge - _direction(side) * length, look)


def _fitted_between(panel: Panel, along: Floats, texts: Sequence[str], look: Look) -> Look:
    """Crowded names shrink a little, if that makes room for them all."""
    if len(texts) < 2:
        return look
    room, longest = float(np.diff(along).min()) * 0.85, max(texts, key=len)
    can_fit = width(panel, longest, look) * 0.75 <= room
    return shrunk_to_fit(panel, longest, room, look) if can_fit else look


def _tick_labels(
    panel: Panel,
    side: int,
    base: float,
    along: Floats,
    texts: Sequence[str],
    gap: float,
    look: Look,
) -> None:
    """Any label that would come within `gap` lines of the one before is left out."""
    is_parallel = _is_parallel(side, look)
    height, free_from = panel.line * look.number("cex", 1), -np.inf
    for place, text in zip(along.tolist(), texts, strict=False):
        if place < free_from:
            continue
        reach = (width(panel, text, look) + height * gap) / 2 if is_parallel else height * 0.3
        if place - reach >= free_from:
            _margin_string(panel, side, place, base, text, look, 0.5)
            free_from = place + reach


def _margin_string(
    panel: Panel, side: int, along: float, base: float, text: str, look: Look, adj: float
) -> None:
    """Text just beyond `base`, which is a distance across the side."""
    if _is_parallel(side, look):
        rise = (-0.8, -0.2, 0.2, 0.8)[side - 1]
        lines_below = text.count("\n") * (side in (1, 4)) * _direction(side) * 0.9
        base, align = base + (rise + lines_below) * panel.line, (adj, 0.0)
    else:
        align = (float(side < 3), 0.5)
    is_upright = _is_parallel(side, look) == bool(side % 2)
    x, y = (along, base) if side % 2 else (base, along)
    write(panel.in_inches(), x, y, text, look.but(srt=0 if is_upright else 90), *align)


@own_settings()
def _describe_axes(panel: Panel, look: Look) -> None:
    """Keep the titles where matplotlib does, unseen, for code that reads a figure."""
    axes = panel.axes
    axes.set_xlabel(look.label("xlab") or axes.get_xlabel())
    axes.set_ylabel(look.label("ylab") or axes.get_ylabel())
    axes.set_title(look.label("main") or axes.get_title(), y=1, visible=False)


def _strokes(
    view: Panel,
    side: int,
    along: marks.Places,
    across: float,
    to_along: marks.Places,
    to_across: float,
    look: Look,
) -> None:
    if side % 2:
        marks.segments(view, along, across, to_along, to_across, look)
    else:
        marks.segments(view, across, along, to_across, to_along, look)


def _styled(look: Look, part: str) -> Look:
    """The text settings for "main", "sub", "lab" or "axis"."""
    styled = look.taking(col=f"col.{part}", cex=f"cex.{part}", font=f"font.{part}")
    return styled.but(font=look.given.get("font")) if part == "axis" else styled


def _in_foreground(look: Look) -> Look:
    return look.defaulting(col=look.value("fg"))


def _is_parallel(side: int, look: Look) -> bool:
    return look.number("las") in (0, 1 if side % 2 else 3)


def _direction(side: int) -> int:
    return -1 if side < 3 else 1


def _outwards(panel: Panel, region: Region, side: int, lines: float) -> float:
    return region.edge(side) + _direction(side) * lines * panel.line


def _extent(region: Region, side: int) -> tuple[float, float]:
    return (region.left, region.right) if side % 2 else (region.bottom, region.top)
