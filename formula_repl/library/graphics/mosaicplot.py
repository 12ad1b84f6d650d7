"""Pictures of a table of counts: `mosaicplot` and `spineplot`."""

import numpy as np

from formula_repl.errors import RxError, listing
from formula_repl.library.graphics.barplot import draw_spines
from formula_repl.library.graphics.coordinates import written
from formula_repl.library.graphics.surface import look_of, new_panel
from formula_repl.numerics.descriptive.independence import independence_residuals
from formula_repl.plotting.base import margins
from formula_repl.plotting.base.mosaic import Split, draw_mosaic
from formula_repl.plotting.colours import grey_ramp
from formula_repl.plotting.labels import plain_text
from formula_repl.runtime.builtins.converters import Dots, Doubles, Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Name, call, variable_names
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import Floats, Value, Vector, integers, strings
from formula_repl.values.environment import Promise
from formula_repl.values.factor import Factor
from formula_repl.values.frame import is_frame
from formula_repl.values.language import Formula, is_formula

_MOST_TILES = 5000


@builtin("mosaicplot")
def mosaicplot(
    context: Context,
    x: Value,
    data: Value | None = None,
    *,
    dots: Dots,
    subset: Promise | None = None,
    sort: Doubles | None = None,
    off: Doubles | None = None,
    dir: Strings | None = None,
    shade: bool = False,
) -> None:
    """Draw a table, or the table of a formula's variables, as tiles with the counts for areas.

    color is for the last variable. shade = TRUE shows the residuals from independence.

    > mosaicplot(~ cyl + gear, mtcars, color = TRUE)
    """
    look = look_of(context, dots, "color border").taking(col="color")
    look = look.defaulting(main=written(context, "x" if data is None else "data"))
    table = _table(context, x, data, subset)
    table = table if sort is None else as_vector(context.call("aperm", table, sort))
    counts, levels = _counts(table), table_levels(table)
    directions = np.resize(dir or ["v", "h"], counts.ndim)
    # Inner splits are of smaller tiles, so their gaps take a larger share.
    gaps = 2.0 * (1 + np.arange(counts.ndim) // 2) if off is None else np.resize(off, counts.ndim)
    if not (set(directions) <= {"v", "h"} and (gaps >= 0).all()):
        raise RxError("""'dir' must be "v" or "h" for each variable, and 'off' not negative""")
    splits = [
        Split(list(map(plain_text, names)), way == "v", gap / 100)
        for names, way, gap in zip(levels, directions, gaps, strict=True)
    ]
    if "col" not in look or look.vector("col").kind == "logical":
        is_ramp = "col" in look and look.flag("col")
        look = look.but(col=strings(grey_ramp(len(levels[-1]))) if is_ramp else "grey")
    titles = dict(zip(directions[::-1], _dimension_names(table)[::-1], strict=True))
    look = look.defaulting(xlab=titles.get("v"), ylab=titles.get("h"))
    panel = new_panel(context, look)
    draw_mosaic(panel, counts, splits, look, independence_residuals(counts) if shade else None)
    margins.titles(panel, margins.of_frame(look).defaulting(mgp=np.array([1.0, 1, 0])))


@builtin("spineplot")
def spineplot(context: Context, x: Vector, dots: Dots) -> None:
    """Draw a two-way table as a bar for each row, divided among the columns.

    > spineplot(table(mtcars$cyl, mtcars$am))
    """
    if (counts := _counts(x)).ndim != 2:
        raise RxError("spineplot() needs a two-way table of counts")
    rows, columns = np.indices(counts.shape).reshape(2, -1)
    (across, up), (xlab, ylab) = table_levels(x), _dimension_names(x)
    look = look_of(context, dots).defaulting(xlab=xlab, ylab=ylab)
    draw_spines(context, Factor(rows, across), Factor(columns, up), look, counts.ravel())


def table_levels(table: Vector) -> list[list[str]]:
    """The names along each dimension, or else their numbers."""
    return [
        text_items(names or integers(np.arange(size) + 1))
        for names, size in zip(table.dimnames, table.dim or (), strict=True)
    ]


def _dimension_names(table: Vector) -> list[str]:
    return (table.attr("dimnames") or strings(())).names or [""] * len(table.dim or ())


def _table(context: Context, x: Value, data: Value | None, subset: Promise | None) -> Vector:
    if not is_formula(x):
        if data is not None or subset is not None:
            raise RxError("'data' and 'subset' need a formula, such as ~ a + b")
        return as_vector(context.call("table", x) if is_frame(x) else x)
    response, right, env = Formula.from_value(x)
    variables = right if response is None else call("+", response, right)
    if data is not None and not is_frame(data) and data.dim:
        known = _dimension_names(as_vector(data))
        if not {*variable_names(variables)} <= {*known, "."}:
            raise RxError(f"the formula must choose among the table's {listing(known)}")
        formula, data = (
            Formula(Name("Freq"), variables, env),
            context.call("as.data.frame.table", data),
        )
    else:
        formula = Formula(None, variables, env)
    given = [(name, value) for name, value in (("data", data), ("subset", subset)) if value]
    return as_vector(context.call_with("xtabs", [(None, formula), *given]))


def _counts(table: Vector) -> Floats:
    if not table.dim or not table.is_numeric:
        raise RxError("this picture needs a table of counts", hint="Make one with table().")
    counts = as_floats(table).reshape(table.dim, order="F")
    if not (np.isfinite(counts).all() and (counts >= 0).all() and counts.any()):
        raise RxError("the counts must not be missing, negative or all zero")
    if counts.size > _MOST_TILES:
        raise RxError(f"a table of {counts.size} cells is too large to draw")
    return counts
