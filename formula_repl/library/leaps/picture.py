"""The picture of the best subsets."""

from typing import Literal

import numpy as np

from formula_repl.digits import format_number
from formula_repl.library.graphics.surface import canvas_of, look_of, new_plot
from formula_repl.library.leaps.regsubsets import Selection
from formula_repl.plotting.base import margins, marks
from formula_repl.plotting.colours import grey_ramp
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import doubles


@builtin("plot.regsubsets")
def plot_subsets(
    context: Context,
    x: Selection,
    *,
    scale: Literal["bic", "Cp", "adjr2", "r2"] = "bic",
    dots: Dots,
) -> None:
    """A row for each subset, the best at the top, shaded under the predictors that it has."""
    scores = x.best.measures()[{"Cp": "cp", "r2": "rsq"}.get(scale, scale)]
    order = np.argsort(-scores if scale in ("bic", "Cp") else scores)
    names = ["(Intercept)", *x.best.names]
    rows, columns = np.nonzero(np.insert(x.best.which[order], 0, True, axis=1))
    look = look_of(context, dots).defaulting(ylab=scale, xaxs="i", yaxs="i", las=2)
    with canvas_of(context).changed(mar=doubles([7.1, 5.1, 3.1, 2.1])):
        ends = (np.array([0, count]) - 0.5 for count in (len(names), len(order)))
        panel = new_plot(context, next(ends), next(ends), look)
    greys = grey_ramp(len(order), 0.8, 0)
    shading = look.but(col=[greys[row] for row in rows], border="transparent")
    left, bottom = (np.asarray(places - 0.5, np.float64) for places in (columns, rows))
    marks.rectangles(panel, left, bottom, left + 1, bottom + 1, shading)
    labels = [format_number(score, 3) for score in scores[order].tolist()]
    for side, texts in ((1, names), (2, labels)):
        margins.name_axis(panel, side, np.arange(len(texts), dtype=float), texts, look)
    margins.frame(panel, look, sides=())
