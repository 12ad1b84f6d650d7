"""Heights over a grid, as coloured cells, as contour lines, or in perspective."""

from typing import NamedTuple

import numpy as np
from contourpy import contour_generator
from matplotlib.collections import PolyCollection, QuadMesh

from formula_repl.plotting.base import marks
from formula_repl.plotting.base.lettering import write
from formula_repl.plotting.base.look import Look
from formula_repl.plotting.base.panel import Panel
from formula_repl.plotting.settings import own_settings
from formula_repl.values.core import Floats

# The corners of the box around a surface, and the pairs of them that its edges join.
CORNERS = np.array([(x, y, z) for x in (-1.0, 1.0) for y in (-1.0, 1.0) for z in (-1.0, 1.0)])
_EDGES = np.array([(a, a | bit) for a in range(8) for bit in (4, 2, 1) if not a & bit])


class Heights(NamedTuple):
    x: Floats
    y: Floats
    # A row for each x.
    z: Floats


def cell_edges(places: Floats, cells: int) -> Floats:
    """The places are the cells' edges already, or else their middles."""
    if len(places) > cells:
        return places
    halves = np.diff(places) / 2 if cells > 1 else np.array([0.5])
    return np.concatenate([places[:1] - halves[0], places[:-1] + halves, places[-1:] + halves[-1]])


@own_settings()
def cells(panel: Panel, grid: Heights, breaks: Floats, look: Look) -> None:
    """Each cell has the colour of its height's interval, and is clear if there is none."""
    paints = np.vstack([look.colours(), np.zeros(4)])
    bins = np.maximum(np.searchsorted(breaks, grid.z) - 1, 0)
    bins[~((grid.z >= breaks[0]) & (grid.z <= breaks[-1]))] = -1
    corners = np.stack(np.meshgrid(grid.x, grid.y, indexing="ij"), axis=-1)
    mesh = QuadMesh(corners, antialiased=False, facecolors=paints[bins.ravel()], linewidths=0)
    panel.add(mesh, look)


def contours(panel: Panel, grid: Heights, levels: Floats, labels: list[str], look: Look) -> None:
    tracer = contour_generator(grid.x, grid.y, np.ma.masked_invalid(grid.z.T))
    lettering = look.but(cex=look.number("labcex", 0.6))
    for place, level in enumerate(levels.tolist()):
        for path in map(np.asarray, tracer.lines(level)):
            marks.line(panel, path[:, 0], path[:, 1], look.at(place))
            if labels and look.flag("drawlabels", True):
                x, y = path[len(path) // 2]
                write(panel, x, y, labels[place % len(labels)], lettering.at(place), 0.5, 0)


def viewing_matrix(
    box: Floats, theta: float, phi: float, r: float, d: float, tall: float
) -> Floats:
    """Takes rows of (x, y, z, 1) to the page. `box` has the low and the high end of each axis."""
    into_box = np.diag([*(np.array([2, 2, 2 * tall]) / (box[1] - box[0])), 1])
    into_box[3, :3] = -box.mean(axis=0) * into_box.diagonal()[:3]
    from_eye = np.eye(4)
    from_eye[3, 2] = -r - d
    foreshorten = np.eye(4)
    foreshorten[2, 3] = -1 / d
    turned = _turn(0, 1, -theta) @ _turn(1, 2, phi - 90)
    return np.asarray(into_box @ turned @ from_eye @ foreshorten)


def projected(points: Floats, view: Floats) -> Floats:
    """Across, up, and nearness to the eye, for points along the last axis."""
    seen = points @ view[:3] + view[3]
    return np.asarray(seen[..., :3] / seen[..., 3:])


def in_box(places: Floats, box: Floats) -> Floats:
    """Places from -1 to 1 along each axis, in the data's units."""
    return np.asarray(box.mean(axis=0) + places * (box[1] - box[0]) / 2)


@own_settings()
def facets(panel: Panel, grid: Heights, view: Floats, look: Look) -> None:
    """The far ones are painted first, so that near ones hide them."""
    nodes = np.stack([*np.meshgrid(grid.x, grid.y), grid.z.T], axis=-1)
    around = [nodes[:-1, :-1], nodes[:-1, 1:], nodes[1:, 1:], nodes[1:, :-1]]
    corners = np.stack(around, axis=2).reshape(-1, 4, 3)
    whole = np.flatnonzero(np.isfinite(corners).all(axis=(1, 2)))
    order = whole[np.argsort(projected(corners[whole].mean(axis=1) * (1, 1, 0), view)[:, 2])]
    paints = look.defaulting(col="white").colours()
    shapes = PolyCollection(
        list(projected(corners[order], view)[..., :2]),
        facecolors=paints[order % len(paints)],
        edgecolors=look.defaulting(border="black").colours("border")[:1],
        linewidths=0.5,
    )
    panel.add(shapes, look)


def box_around(panel: Panel, box: Floats, view: Floats, look: Look) -> None:
    """The box, with each axis named and its range given beside an edge that shows."""
    corners = projected(in_box(CORNERS, box), view)
    starts, ends = corners[_EDGES[:, 0]], corners[_EDGES[:, 1]]
    plain = look.only().but(col="gray40", xpd=True)
    marks.segments(panel, starts[:, 0], starts[:, 1], ends[:, 0], ends[:, 1], plain)
    middles = (starts + ends) / 2
    for axis, (name, bit) in enumerate(zip("xyz", (4, 2, 1), strict=True)):
        parallel = middles[np.diff(_EDGES).ravel() == bit]
        x, y, _ = parallel[parallel[:, 0 if name == "z" else 1].argmin()]
        text = f"{look.label(f'{name}lab')}\n{box[0, axis]:.3g} to {box[1, axis]:.3g}"
        is_left = x < corners[:, 0].mean()
        write(panel, x, y, text, plain.but(col="black", cex=0.85), 1.1 if is_left else -0.1, 1.1)


def _turn(first: int, second: int, degrees: float) -> Floats:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    turn = np.eye(4)
    turn[np.ix_([first, second], [first, second])] = [[cos, sin], [-sin, cos]]
    return turn
