"""`emmip`, and the picture of a set of means."""

from dataclasses import replace

from formula_repl.errors import RxError
from formula_repl.library.arguments.named_options import NamedOptions
from formula_repl.library.emmeans.means import (
    OF_MEANS,
    Specification,
    grid_behind,
    marginal_means,
)
from formula_repl.library.emmeans.settings import SomeMeans, with_settings
from formula_repl.library.emmeans.summaries import as_asked, summary_frame
from formula_repl.library.ggplot2.estimate_plots import EstimatePlot
from formula_repl.models.inference.effects.means import Means
from formula_repl.models.inference.effects.means_summary import MeansSummary
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import variable_names
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Value, Vector
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame
from formula_repl.values.language import Formula


def _table(summary: MeansSummary, estimate: str) -> Frame:
    """With short names for the estimate and its limits."""
    table, start = summary.table(), len(summary.means.labels.names)
    names = [*table.names[:start], estimate, "SE", "df", "LCL", "UCL"][: len(table.names)]
    return Frame(names, table.columns)


def _joined(means: Means, labels: Frame, names: list[str]) -> Vector:
    """One factor for the combinations of several."""
    cells = means.cells(names)
    texts = [text_items(labels.column(name)) for name in names]
    levels = [" ".join(own[row] for own in texts) or "1" for row in cells.first_rows()]
    return Factor(cells.codes, levels).to_value()


@builtin("emmip", "lsmip")
def emmip(
    context: Context,
    object: Value,
    formula: Formula,
    *,
    CIs: bool = False,
    plotit: bool = True,
    xlab: str | None = None,
    ylab: str | None = None,
    tlab: str | None = None,
    dots: Dots,
) -> Value:
    """Draw marginal means as a ggplot: lines ~ x | panels. It takes the arguments of emmeans.

    > p <- emmip(lm(breaks ~ wool * tension, warpbreaks), wool ~ tension, CIs = TRUE)
    """
    options, own = NamedOptions(context, dots, OF_MEANS), Specification.of(formula.to_value())
    lines = variable_names(formula.response) if formula.response else []
    if not own.primary:
        raise RxError("the formula needs a variable to put along x, as in wool ~ tension")
    asked = Specification([*lines, *own.primary, *own.by], [])
    means = marginal_means(options, grid_behind(options, object), asked, "yvar")
    summary = MeansSummary(
        with_settings(means, options).with_inference(has_limits=CIs, has_tests=False)
    )
    table = _table(summary, "yvar")
    x = table.column(own.primary[0])
    is_curve = len(own.primary) == 1 and x.is_numeric and means.cells(own.primary).size > 2
    table = table.with_column("tvar", _joined(means, table, lines))
    table = table.with_column("xvar", x if is_curve else _joined(means, table, own.primary))
    if not plotit:
        return summary_frame(table, "yvar", (), summary.notes()).to_value()
    names = " ".join(own.primary)
    titles = {
        "x": xlab or (names if is_curve else f"Levels of {names}"),
        "y": ylab or ("Predicted response" if summary.is_back_transformed else "Linear prediction"),
        **dict.fromkeys(("colour", "fill") if lines else (), tlab or " ".join(lines)),
    }
    limits, colour = ("LCL", "UCL") if CIs else None, "tvar" if lines else None
    plot = EstimatePlot(table, "xvar", "yvar", limits, colour, own.by, titles, joins_points=True)
    return plot.to_ggplot(context)


@builtin("plot.emmGrid", "plot.emm_list")
def plot_means(
    context: Context,
    x: SomeMeans,
    *,
    horizontal: bool = True,
    xlab: str | None = None,
    ylab: str | None = None,
    dots: Dots,
) -> Value:
    """Draw means or contrasts with their intervals, as a ggplot.

    > p <- plot(emmeans(lm(breaks ~ wool * tension, warpbreaks), ~ tension | wool))
    """
    means = as_asked(context, x, dots).with_inference(has_limits=True, has_tests=False)
    summary = MeansSummary(means)
    table = _table(summary, "the.emmean")
    table = table.with_column("pri.fac", _joined(means, table, means.primary))
    along, across = (ylab, xlab) if horizontal else (xlab, ylab)
    titles = {"x": along or ":".join(means.primary), "y": across or summary.estimate_name}
    plot = EstimatePlot(table, "pri.fac", "the.emmean", ("LCL", "UCL"), None, means.by, titles)
    return replace(plot, is_flipped=horizontal).to_ggplot(context)
