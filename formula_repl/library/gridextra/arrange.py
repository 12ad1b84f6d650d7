"""Several ggplots on one page."""

import math

from formula_repl.errors import RxError
from formula_repl.library.ggplot2.page import Page, grid_shape
from formula_repl.plotting.ggplot.arguments import Arguments
from formula_repl.plotting.ggplot.spec import Component, Plot
from formula_repl.plotting.labels import label_text
from formula_repl.runtime.builtins.converters import Dots, Doubles
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import NULL, Floats, Value, Vector
from formula_repl.values.record import Record


@builtin("grid.arrange", "arrangeGrob")
def grid_arrange(
    context: Context,
    dots: Dots,
    *,
    grobs: Vector | None = None,
    nrow: int | None = None,
    ncol: int | None = None,
    widths: Doubles | None = None,
    heights: Doubles | None = None,
    top: Value | None = None,
) -> Page | Invisible:
    """Draw ggplots in a grid, row by row. arrangeGrob only lays them out, for ggsave.

    > p <- ggplot(cars, aes(speed, dist))
    > both <- arrangeGrob(p + geom_point(), p + geom_line(), ncol = 2)
    """
    items = [*dots.values, *(grobs.data if grobs else ())]
    plots = [v.payload for v in items if isinstance(v, Record) and isinstance(v.payload, Plot)]
    if not plots or not all(value.inherits("ggplot") for value in dots.unnamed):
        raise RxError(f"{context.name}() arranges ggplots, and nothing else")
    others = {name: value for name, value in dots.named.items() if not value.inherits("ggplot")}
    Arguments(Component(context.name, others)).finish()
    nrow, ncol = nrow or _count(heights), ncol or _count(widths)
    rows, columns = _shape(len(plots), nrow, ncol)
    page = Page(
        tuple(plots), _sizes(widths, columns), _sizes(heights, rows), label_text(top or NULL)
    )
    if context.name == "arrangeGrob":
        return page
    page.show(context)
    return Invisible(page)


@builtin("plot.gtable", "print.gtable")
def plot_page(context: Context, x: Page) -> Invisible:
    """Draw plots that have been arranged."""
    x.show(context)
    return Invisible(x)


def _count(sizes: Floats | None) -> int | None:
    return None if sizes is None else len(sizes)


def _shape(plots: int, rows: int | None, columns: int | None) -> tuple[int, int]:
    """Unless told otherwise, up to three plots are stacked, and more make a grid."""
    if not rows and not columns:
        columns = 1 if plots <= 3 else 2 if plots <= 6 else math.ceil(math.sqrt(plots) - 0.5)
    return grid_shape(plots, rows or 0, columns or 0)


def _sizes(given: Floats | None, count: int) -> tuple[float, ...]:
    if given is not None and not (len(given) == count and (given > 0).all()):
        raise RxError("'widths' and 'heights' need a positive number for each column and row")
    return (1.0,) * count if given is None else tuple(given.tolist())
