"""The operators that join plots, and the settings of the whole. `+` is ggplot2's own."""

from dataclasses import replace

from formula_repl.errors import RxError
from formula_repl.library.ggplot2.composition import Arrangement, Composition
from formula_repl.library.ggplot2.plot import with_additions
from formula_repl.plotting.ggplot.arguments import Arguments
from formula_repl.plotting.ggplot.spec import Component, Plot
from formula_repl.runtime.builtins.converters import Dots, Doubles
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import Floats, Value, Vector, is_list
from formula_repl.values.record import Record


@builtin("|.gg", "/.gg")
def join(context: Context, e1: Plot | Composition, e2: Plot | Composition) -> Composition:
    """Put plots side by side with |, or one above another with /."""
    line = Arrangement(nrow=1) if context.name == "|.gg" else Arrangement(ncol=1)
    if isinstance(e1, Composition) and e1.arrangement == line:
        return replace(e1, parts=(*e1.parts, e2))
    return Composition((e1, e2), line)


@builtin("&.gg")
def add_to_all(e1: Plot | Composition, e2: Value) -> Composition:
    """Add a theme, a scale or a layer to every plot."""
    return Composition.of(e1).changing(lambda plot: with_additions(plot, e2), every=True)


@builtin("print.patchwork", "plot.patchwork")
def print_patchwork(context: Context, x: Composition) -> Invisible:
    """Draw joined plots on one page."""
    x.to_page().show(context)
    return Invisible(x)


@builtin("plot_layout", "plot_annotation")
def plot_layout(
    context: Context,
    *,
    ncol: int = 0,
    nrow: int = 0,
    widths: Doubles | None = None,
    heights: Doubles | None = None,
    title: str = "",
    dots: Dots,
) -> Arrangement:
    """Added to joined plots, set their grid or their title.

    > p <- ggplot(cars, aes(speed, dist))
    > both <- (p + geom_point()) + (p + geom_line()) + plot_layout(ncol = 1)
    """
    Arguments(Component(context.name, dots.named)).finish()
    return Arrangement(nrow, ncol, _sizes(widths), _sizes(heights), title)


@builtin("wrap_plots", "cowplot::plot_grid", "ggpubr::ggarrange")
def wrap_plots(
    context: Context, dots: Dots, *, plotlist: Vector | None = None, ncol: int = 0, nrow: int = 0
) -> Composition:
    """Join plots, or a list of them, in a grid. The other names are cowplot's and ggpubr's.

    > p <- ggplot(cars, aes(speed, dist))
    > both <- wrap_plots(p + geom_point(), p + geom_line(), ncol = 1)
    """
    parts = _plots_in([*dots.values, *([plotlist] if plotlist else [])])
    if not parts:
        raise RxError(f"{context.name}() needs some ggplots")
    others = {name: value for name, value in dots.named.items() if not value.inherits("gg")}
    Arguments(Component(context.name, others)).finish()
    return Composition(tuple(parts), Arrangement(nrow, ncol))


def _plots_in(values: list[Value]) -> list[Plot | Composition]:
    found: list[Plot | Composition] = []
    for value in values:
        if isinstance(value, Record):
            found += [value.payload] if isinstance(value.payload, Plot | Composition) else []
        elif isinstance(value, Vector) and is_list(value):
            found += _plots_in(list(value.data))
    return found


def _sizes(given: Floats | None) -> tuple[float, ...]:
    if given is not None and not ((given > 0) & (given < 1e9)).all():
        raise RxError("'widths' and 'heights' must be positive numbers")
    return () if given is None else tuple(given.tolist())
