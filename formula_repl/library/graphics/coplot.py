"""Scatter plots of slices of the data."""

import math
from itertools import product

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.graphics.coordinates import positions
from formula_repl.library.graphics.surface import canvas_of, look_of, new_plot
from formula_repl.library.stats.tests.htest import formula_columns
from formula_repl.plotting.base import margins
from formula_repl.plotting.base.canvas import Layout
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Call, call
from formula_repl.values.core import Floats, Mask, Value, Vector, doubles, scalar
from formula_repl.values.environment import Function
from formula_repl.values.extract import elements_at
from formula_repl.values.factor import Factor
from formula_repl.values.language import Formula

_MOST_PANELS = 100


@builtin("coplot")
def coplot(
    context: Context,
    formula: Formula,
    data: Value | None = None,
    *,
    panel: Function | None = None,
    rows: int | None = None,
    columns: int | None = None,
    number: int = 6,
    overlap: float = 0.5,
    dots: Dots,
) -> None:
    """Plot y ~ x | a for each level of a, or for overlapping ranges of it. `| a * b` takes two.

    > coplot(mpg ~ wt | factor(cyl), mtcars, panel = panel.smooth)
    """
    if not (isinstance(bar := formula.right, Call) and bar.head == "|" and formula.response):
        raise RxError("coplot() needs a formula such as y ~ x | group")
    plain = formula._replace(right=call("+", *bar.operands))
    found = formula_columns(context, plain, data, na_action=scalar("na.pass"))
    if len(found) not in (3, 4) or not (1 <= number <= _MOST_PANELS and 0 <= overlap < 1):
        raise RxError("coplot() needs one or two conditions, and an overlap from 0 to below 1")
    (ylab, up), (xlab, across), *conditions = found.items()
    x, y = positions(across), positions(up)
    slicings = [_slices(name, variable, number, overlap) for name, variable in conditions]
    if not 1 <= (count := math.prod(map(len, slicings))) <= _MOST_PANELS:
        raise RxError(f"coplot() draws from 1 to {_MOST_PANELS} panels, not {count}")
    wide = len(slicings[0]) if len(slicings) > 1 else math.ceil(math.sqrt(count))
    wide = int(np.clip(columns or (math.ceil(count / rows) if rows else wide), 1, count))
    look = look_of(context, dots, "show.given").only("xlim", "ylim").but(xlab=xlab, ylab=ylab)
    layout = Layout.grid(math.ceil(count / wide), wide)
    with canvas_of(context).own_pages(layout, mar=doubles([4, 4, 2.5, 1])):
        for slices in product(*(slicing.items() for slicing in reversed(slicings))):
            titles, masks = zip(*slices, strict=True)
            inside = np.flatnonzero(np.logical_and.reduce(masks))
            cell = new_plot(context, x, y, look)
            margins.frame(cell, look.but(main=", ".join(titles), **{"cex.main": 1}))
            own = [
                (name, elements_at(v, inside) if isinstance(v, Vector) and len(v) == len(x) else v)
                for name, v in dots
                if name != "show.given"
            ]
            if len(inside):
                context.call_with(panel or "points", [(None, x[inside]), (None, y[inside]), *own])


def _slices(name: str, variable: Vector, number: int, overlap: float) -> dict[str, Mask]:
    if not variable.is_numeric or variable.kind == "logical":
        codes, levels, _ = Factor.from_value(variable)
        return {f"{name} = {level}": codes == code for code, level in enumerate(levels)}
    values = positions(variable)
    return {
        f"{name}: {low:.4g} to {high:.4g}": (values >= low) & (values <= high)
        for low, high in _equal_counts(np.sort(values[~np.isnan(values)]), number, overlap)
    }


def _equal_counts(ordered: Floats, number: int, overlap: float) -> Floats:
    """Ranges that hold equally many values, and share that part of them with the next."""
    size = len(ordered) / (number * (1 - overlap) + overlap)
    ranks = np.arange(number)[:, None] * (1 - overlap) * size + (1, size)
    return ordered[np.maximum(np.round(ranks).astype(int), 1) - 1] if len(ordered) else ordered
