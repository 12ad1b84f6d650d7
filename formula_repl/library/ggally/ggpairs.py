"""Each pair of variables, with its correlation."""

import numpy as np

from formula_repl.errors import advise
from formula_repl.library.ggplot2.host import PlotHost
from formula_repl.library.graphics.surface import current_panel, look_of
from formula_repl.plotting.base.lettering import write
from formula_repl.plotting.ggplot.spec import Aesthetics
from formula_repl.runtime.builtins.converters import Dots, Doubles
from formula_repl.runtime.builtins.declaration import Builtin, Declaration, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import Floats, Ints, Vector
from formula_repl.values.environment import LazyDots
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame


@builtin("ggpairs")
def ggpairs(
    context: Context,
    data: Frame,
    mapping: Aesthetics | None = None,
    columns: Vector | None = None,
    title: str = "",
    *,
    dots: LazyDots,
) -> None:
    """Scatter plots below the diagonal and correlations above it, drawn at once by `pairs`.

    > ggpairs(iris, aes(colour = Species), columns = 1:3)
    """
    for name, _ in dots:
        advise(f"ggpairs() skips '{name}'")
    colours = np.array([1])
    if mapping and "color" in mapping.code:
        groups = PlotHost(context).evaluate_among(mapping.code["color"], data.to_value())
        colours = Factor.from_value(groups).codes + 2
    chosen = data if columns is None else Frame.from_value(context.call("[", data, columns))
    categories = [Factor.from_value(c).codes + 1 for c in chosen.columns if not c.is_numeric]

    def upper(x: Doubles, y: Doubles, dots: Dots) -> None:
        """A correlation with the codes of a category would mean nothing."""
        if not any(_are_codes(values, codes) for values in (x, y) for codes in categories):
            _write_correlation(context, x, y)

    panels = {"upper.panel": Builtin("panel", upper, Declaration(("panel",)))}
    numbers = context.call("data.matrix", chosen)
    context.call("pairs", numbers, main=title, col=colours, pch=20, **panels)


def _are_codes(values: Floats, codes: Ints) -> bool:
    return np.array_equal(np.nan_to_num(values), codes)


def _write_correlation(context: Context, x: Floats, y: Floats) -> None:
    r = as_floats(as_vector(context.call("cor", x, y, use="na.or.complete")))[0]
    panel = current_panel(context)
    across, up = (sum(scale.limits) / 2 for scale in (panel.x, panel.y))
    write(panel, across, up, f"r = {r:.3f}", look_of(context, ()).but(cex=1.3), 0.5, 0.5)
