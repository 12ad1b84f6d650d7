"""Pictures of a matrix of heights: `image`, `contour` and `persp`."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.graphics.coordinates import written
from formula_repl.library.graphics.surface import current_panel, look_of, new_plot
from formula_repl.plotting.base import heights, margins
from formula_repl.plotting.base.heights import Heights
from formula_repl.plotting.base.look import Look
from formula_repl.plotting.base.scales import finite_range
from formula_repl.runtime.builtins.converters import Dots, Doubles, Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import Floats, Vector, doubles
from formula_repl.values.matrix import Matrix
from formula_repl.values.record import Wrappable


@builtin("image", "image.default", generic=True)
def image(
    context: Context,
    x: Vector | None = None,
    y: Vector | None = None,
    z: Vector | None = None,
    *,
    dots: Dots,
    breaks: Doubles | None = None,
    add: bool = False,
) -> None:
    """Colour a cell for each height in the matrix z, whose rows go with x.

    > image(1:3, 1:4, outer(1:3, 1:4))
    """
    across, up, values = _grid(x, y, z, may_be_edges=True)
    across, up = map(heights.cell_edges, (across, up), values.shape)
    grid = Heights(across, up, values)
    look = look_of(context, dots, "zlim useRaster").defaulting(
        xaxs="i", yaxs="i", **_titles(context, z)
    )
    if "col" not in look.given:
        look = look.but(col=context.call("hcl.colors", 12, "YlOrRd", rev=True))
    count = len(look.colours())
    if breaks is None:
        low, high = _limits(look, "zlim", values)
        breaks = np.linspace(low, high, count + 1)
    elif len(breaks) != count + 1:
        raise RxError("must have one more break than colour")
    panel = current_panel(context) if add else new_plot(context, grid.x, grid.y, look)
    heights.cells(panel, grid, np.sort(breaks), look)
    if not add:
        margins.frame(panel, look)


@builtin("contour", "contour.default", generic=True)
def contour(
    context: Context,
    x: Vector | None = None,
    y: Vector | None = None,
    z: Vector | None = None,
    *,
    dots: Dots,
    nlevels: int = 10,
    levels: Doubles | None = None,
    labels: Strings | None = None,
    add: bool = False,
) -> None:
    """Draw lines of equal height through the matrix z, whose rows go with x.

    > contour(1:3, 1:4, outer(1:3, 1:4), nlevels = 5)
    """
    grid, look = _grid(x, y, z), look_of(context, dots, "zlim labcex drawlabels method")
    if levels is None:
        ends = _limits(look, "zlim", grid.z)
        levels = as_floats(as_vector(context.call("pretty", ends, nlevels)))
    panel = current_panel(context) if add else new_plot(context, grid.x, grid.y, look)
    heights.contours(panel, grid, levels, labels or text_items(doubles(levels)), look)
    if not add:
        margins.frame(panel, look)


@builtin("persp", "persp.default", generic=True)
def persp(
    context: Context,
    x: Vector | None = None,
    y: Vector | None = None,
    z: Vector | None = None,
    *,
    dots: Dots,
    theta: float = 0,
    phi: float = 15,
    r: float = 3**0.5,
    d: float = 1,
    expand: float = 1,
    scale: bool = True,
    box: bool = True,
) -> Invisible:
    """Draw the surface z, turned by theta and tilted by phi degrees. The result suits trans3d.

    > dim(persp(1:3, 1:4, outer(1:3, 1:4), theta = 30))
    [1] 4 4
    """
    if not (d > 0 and r >= 0 and expand > 0 and np.isfinite([theta, phi, r, d, expand]).all()):
        raise RxError("invalid viewing parameters")
    grid = _grid(x, y, z)
    names = {f"{a}lab": written(context, a) if z else a.upper() for a in "xyz"}
    look = look_of(context, dots, "zlim zlab border ticktype nticks").defaulting(**names)
    ends = np.column_stack([_limits(look, f"{a}lim", v) for a, v in zip("xyz", grid, strict=True)])
    cube = ends.mean(axis=0) + np.array([[-0.5], [0.5]]) * np.ptp(ends, axis=0).max()
    view = heights.viewing_matrix(ends if scale else cube, theta, phi, r, d, expand)
    outline = heights.projected(heights.in_box(heights.CORNERS, ends), view)
    panel = new_plot(context, outline[:, 0], outline[:, 1], look.only().but(asp=1))
    if box:
        heights.box_around(panel, ends, view, look)
    heights.facets(panel, grid, view, look)
    margins.titles(panel, look.without("xlab", "ylab"))
    return Invisible(view)


@builtin("grDevices::trans3d")
def trans3d(x: Doubles, y: Doubles, z: Doubles, pmat: Matrix) -> Wrappable:
    """Where points fall on a picture from `persp`, ready for `points` or `lines`.

    > trans3d(1, 2, 3, diag(4))$y
    [1] 2
    """
    if pmat.numbers.shape != (4, 4):
        raise RxError("'pmat' must be the 4 by 4 matrix that persp() gives")
    count = max(map(len, (x, y, z)))
    seen = heights.projected(
        np.column_stack([np.resize(v, count) for v in (x, y, z)]), pmat.numbers
    )
    return {"x": seen[:, 0], "y": seen[:, 1]}


def _grid(
    x: Vector | None, y: Vector | None, z: Vector | None, *, may_be_edges: bool = False
) -> Heights:
    """From x, y and z, from a list of the three, or from a matrix alone."""
    if z is None and x is not None and x.kind == "list":
        x, y, z = (part if isinstance(part := x.get(name), Vector) else None for name in "xyz")
    elif z is None:
        x, z = None, x
    if z is None or not z.is_numeric or len(z.dim or ()) != 2 or not len(z):
        raise RxError("'z' must be a numeric matrix")
    values = Matrix.from_value(z).numbers
    sides = []
    for given, count in zip((x, y), values.shape, strict=True):
        places = np.linspace(0, 1, count) if given is None else as_floats(given)
        if not 0 <= len(places) - count <= may_be_edges or (count < 2 and not may_be_edges):
            raise RxError("'z' must have a row for each x and a column for each y, two at least")
        if not (np.isfinite(places).all() and (np.diff(places) > 0).all()):
            raise RxError("increasing 'x' and 'y' values expected")
        sides.append(places)
    return Heights(sides[0], sides[1], values)


def _limits(look: Look, name: str, values: Floats) -> Floats:
    low, high = look.tuple(name, *finite_range(values.ravel(), log=False))
    if not np.isfinite([low, high]).all():
        raise RxError(f"need finite '{name}' values")
    return np.array([low - 1, high + 1] if low == high else [low, high])


def _titles(context: Context, z: Vector | None) -> dict[str, str]:
    given = [axis for axis in "xy" if z is not None and context.code_of(axis)]
    return {f"{axis}lab": written(context, axis) for axis in given}
