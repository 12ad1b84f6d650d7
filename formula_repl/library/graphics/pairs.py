"""The scatter plot matrix."""

from itertools import product

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.graphics.coordinates import coordinates
from formula_repl.library.graphics.surface import canvas_of, current_panel, look_of, new_plot
from formula_repl.plotting.base import margins, marks
from formula_repl.plotting.base.canvas import Layout
from formula_repl.plotting.base.lettering import shrunk_to_fit, write
from formula_repl.plotting.base.look import Look
from formula_repl.plotting.base.panel import Panel
from formula_repl.plotting.labels import label_texts
from formula_repl.plotting.models.trends import smooth
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, text_items
from formula_repl.values.core import Floats, Value, Vector, doubles, doubles_or_na, strings
from formula_repl.values.environment import Function
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.matrix import Matrix

_MOST_COLUMNS = 40


@builtin("pairs", "pairs.default", generic=True)
def pairs(
    context: Context,
    x: Vector,
    labels: Value | None = None,
    panel: Function | None = None,
    *,
    dots: Dots,
    lower_panel: Function | None = None,
    upper_panel: Function | None = None,
    diag_panel: Function | None = None,
) -> None:
    """Draw each column against each other, on one page.

    A panel function of x and y, such as panel.smooth, draws in place of the points.
    lower.panel = NULL or upper.panel = NULL leaves that half out.

    > pairs(trees, panel = panel.smooth)
    """
    columns, names = _columns(x)
    texts, count = label_texts(labels or strings(names)), len(columns)
    look = look_of(context, dots, "gap cex.labels font.labels oma")
    halves = {"lower.panel": lower_panel, "upper.panel": upper_panel}
    left_out = [name for name, own in halves.items() if context.code_of(name) and own is None]
    passed_on = [dot for dot in dots if dot.name not in ("main", "gap", "cex.labels", "oma")]
    outer = look.defaulting(oma=doubles([4, 4, 6 if look.label("main") else 4, 4])).value("oma")
    gap = np.full(4, look.number("gap", 1) / 2)
    with canvas_of(context).own_pages(Layout.grid(count, count), mar=gap, oma=outer):
        for row, column in product(range(count), repeat=2):
            cell = new_plot(context, columns[column], columns[row], look)
            half = "lower.panel" if row > column else "upper.panel"
            if row != column and half in left_out:
                continue
            _frame(cell, row, column, count, margins.of_frame(look))
            pair = [(None, doubles_or_na(columns[place])) for place in (column, row)]
            if row == column:
                if diag_panel:
                    context.call_with(diag_panel, [pair[0], *passed_on])
                _name(
                    cell,
                    (texts + names)[row],
                    max(texts, key=len, default=""),
                    bool(diag_panel),
                    look,
                )
            elif draw := halves[half] or panel:
                context.call_with(draw, [*pair, *passed_on])
            else:
                marks.points(cell, columns[column], columns[row], look)
        margins.page_title(cell, look.but(line=3))


@builtin("panel.smooth")
def panel_smooth(
    context: Context, x: Value, y: Value, *, dots: Dots, span: float = 2 / 3, iter: int = 3
) -> None:
    """Add points, and a lowess curve through them in col.smooth.

    > plot(cars, type = "n")
    > panel.smooth(cars$speed, cars$dist)
    """
    if span <= 0 or iter < 0:
        raise RxError("'span' must be positive, and 'iter' must not be negative")
    at, panel = coordinates(context, x, y), current_panel(context)
    look = look_of(context, dots, "col.smooth")
    marks.points(panel, at.x, at.y, look)
    smooth(panel, at.x, at.y, look.but(col=2).taking(col="col.smooth"), span, iter)


def _columns(x: Vector) -> tuple[list[Floats], list[str]]:
    if is_frame(x):
        frame = Frame.from_value(x)
        for name, column in frame.items():
            if column.kind in ("character", "list") or len(column) != frame.nrow:
                raise RxError("non-numeric argument to 'pairs'", hint=f"Leave out '{name}'.")
        columns, names = [as_floats(column) for column in frame.columns], frame.names
    else:
        numbers, _, given = Matrix.from_value(x)
        columns = list(numbers.T)
        names = text_items(given) if given else [f"var {i + 1}" for i in range(len(columns))]
    if not 2 <= len(columns) <= _MOST_COLUMNS:
        raise RxError(f"pairs() needs from 2 to {_MOST_COLUMNS} columns, not {len(columns)}")
    return columns, names


def _frame(cell: Panel, row: int, column: int, count: int, look: Look) -> None:
    """A box, and at the edge of the page an axis. Neighbours put theirs on opposite sides."""
    margins.box(cell, look)
    at_edge = (row == count - 1, column == 0, row == 0, column == count - 1)
    has_turn = (column % 2 == 0, row % 2 == 1, column % 2 == 1, row % 2 == 0)
    for side in (1, 2, 3, 4):
        if at_edge[side - 1] and has_turn[side - 1]:
            margins.axis(cell, side, look)


def _name(cell: Panel, name: str, longest: str, above: bool, look: Look) -> None:
    plot = cell.regions.plot
    lettering = shrunk_to_fit(cell, longest, plot.width * 0.9, look.only().but(cex=2), least=0.3)
    lettering = lettering.but(cex=look.given.get("cex.labels"), font=look.given.get("font.labels"))
    height = plot.bottom + plot.height * (0.85 if above else 0.5)
    write(cell.in_inches(), plot.left + plot.width / 2, height, name, lettering, 0.5, 0.5)
