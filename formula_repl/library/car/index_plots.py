"""car's plots of each row's influence, in the order of the rows."""

import numpy as np

from formula_repl.library.car.residual_plots import COSMETIC, label_count, shared_pages
from formula_repl.library.graphics.surface import look_of, new_plot
from formula_repl.models.diagnostics.influence import Influence
from formula_repl.models.diagnostics.outliers import OutlierTests
from formula_repl.models.regression import Regression
from formula_repl.plotting.base import margins, marks
from formula_repl.plotting.models import trends
from formula_repl.runtime.builtins.converters import Dots, Strings, choose
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import Vector


@builtin("influenceIndexPlot", "infIndexPlot")
def influence_index_plot(
    context: Context,
    model: Regression,
    vars: Strings | None = None,
    id: Vector | None = None,
    *,
    dots: Dots,
) -> None:
    """Draw each row's "Cook", "Studentized", "Bonf" and "hat" values, or those in `vars`.

    > influenceIndexPlot(lm(dist ~ speed, data = cars), vars = c("Cook", "hat"))
    """
    influence = Influence(model)
    measures = {
        "cook": ("Cook's distance", influence.cooks_distance),
        "studentized": ("Studentized residuals", influence.studentised),
        "bonf": ("Bonferroni p-value", np.fmin(OutlierTests.of(influence).adjusted, 1)),
        "hat": ("hat-values", influence.hat),
    }
    chosen = [choose(name.lower(), tuple(measures)) for name in vars or measures]
    index = (influence.rows + 1).astype(np.float64)
    given = look_of(context, dots, COSMETIC)
    with shared_pages(context, len(chosen), "Diagnostic Plots", given) as shared:
        for name in chosen:
            title, values = measures[name]
            look = shared.defaulting(xlab="Index", ylab=title)
            panel = new_plot(context, index, values, look)
            if name != "bonf":
                marks.series(panel, index, values, look.but(type="h"))
            marks.points(panel, index, values, look)
            margins.frame(panel, look)
            rows = trends.largest(1 - values if name == "bonf" else abs(values), label_count(id))
            trends.name_points(panel, index, values, rows, influence.labels, look.only())
