"""Pictures of a fit, and of the data that suggest one."""

from functools import partial
from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.graphics.coordinates import coordinates, positions, written
from formula_repl.library.graphics.surface import canvas_of, listed, look_of, new_plot
from formula_repl.models.diagnostics.partial import Predictor, main_effects
from formula_repl.models.prediction import term_contributions
from formula_repl.models.regression import Regression
from formula_repl.numerics.smoothing.loess.options import LoessOptions
from formula_repl.plotting.base import margins, marks
from formula_repl.plotting.base.legend import Legend
from formula_repl.plotting.base.look import Look
from formula_repl.plotting.base.panel import Panel
from formula_repl.plotting.base.scales import finite_range
from formula_repl.plotting.labels import plain_text
from formula_repl.plotting.models import trends
from formula_repl.plotting.models.diagnostics import Diagnostics
from formula_repl.runtime.builtins.converters import Dots, Integers, Numbers
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import Arg, Call
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Floats, Value, Vector, list_of, strings
from formula_repl.values.environment import Function
from formula_repl.values.factor import Factor, is_categorical

_OF_DIAGNOSTICS = (
    "caption sub.caption id.n labels.id cex.id qqline cook.levels cook.col add.smooth iter.smooth"
    " col.smooth cex.caption"
)


@builtin("plot.lm")
def plot_lm(context: Context, x: Regression, which: Integers | None = None, *, dots: Dots) -> None:
    """Draw diagnostic plots. which picks from six, and by default is c(1, 2, 3, 5).

    1 is residuals against fitted values, 2 their quantiles, 3 their spread, 4 Cook's distances,
    5 residuals against leverage, and 6 Cook's distance against leverage. id.n rows are named.
    A word draws another picture: "effects", "coefficients", "fit", "residuals", "sse" and more.

    > par(mfrow = c(2, 2))
    > plot(lm(dist ~ speed, data = cars))
    """
    numbers = [1, 2, 3, 5] if which is None else sorted(set(which.tolist()))
    if not set(numbers) <= set(range(1, 7)):
        raise RxError("'which' must be in 1:6")
    look = look_of(context, dots, _OF_DIAGNOSTICS)
    short_call = Call(x.call.function, (Arg(None, x.terms.formula.node),))
    caption = look.given.get("sub.caption") or deparse(short_call)[:100]
    canvas = canvas_of(context)
    is_alone = canvas.layout.plots == 1
    own = look.defaulting(sub=caption) if is_alone else look
    Diagnostics(x, own, partial(new_plot, context)).draw(numbers)
    if canvas.panel and not is_alone and canvas.margins("oma")[2] >= canvas.line:
        margins.page_title(canvas.panel, look.but(main=caption, font_main=1))


@builtin("termplot")
def termplot(
    context: Context,
    model: Regression,
    *,
    partial_resid: bool = False,
    se: bool = False,
    rug: bool = False,
    terms: Vector | None = None,
    dots: Dots,
) -> Invisible:
    """Draw each term's part in the fit, with two standard errors or partial residuals if asked.

    > par(mfrow = c(1, 2))
    > termplot(lm(mpg ~ wt + factor(cyl), data = mtcars), partial.resid = TRUE, se = TRUE)
    """
    look = look_of(context, dots, "col.term lwd.term col.se col.res data")
    predictors, parts = chosen_effects(model, terms), term_contributions(model, model.design)
    reach = 2 * np.sqrt(parts.unscaled_variances * model.dispersion) * se
    partials = parts.values + model.residuals_of("working")[:, None] * partial_resid
    heights = finite_range(parts.values - reach, parts.values + reach, partials)
    curve = look.but(col=2, lwd=1.5).taking(col="col.term", lwd="lwd.term")
    for predictor in predictors:
        own = look.defaulting(ylab=f"Partial for {model.terms.labels[predictor.term]}")
        panel, x = predictor_plot(context, predictor, heights, own)
        if partial_resid:
            marks.points(
                panel, x, partials[:, predictor.term], look.but(col="gray").taking(col="col.res")
            )
        middle = parts.values[:, predictor.term]
        trace(panel, predictor, x, middle, curve)
        for sign in (1, -1) if se else ():
            edge = look.but(col="orange", lty=2).taking(col="col.se")
            trace(panel, predictor, x, middle + sign * reach[:, predictor.term], edge)
        if rug:
            margins.rug(panel, 1, x, 0.03, look.only())
    return Invisible(len(predictors))


@builtin("interaction.plot")
def interaction_plot(
    context: Context,
    x_factor: Factor,
    trace_factor: Factor,
    response: Numbers,
    fun: Function | None = None,
    *,
    dots: Dots,
) -> None:
    """Draw the mean response by one factor, with a line for each level of another.

    Lines that are not parallel suggest an interaction.

    > with(ToothGrowth, interaction.plot(dose, supp, len))
    """
    factors = list_of([x_factor.to_value(), trace_factor.to_value()])
    cells = positions(context.call("tapply", response, factors, fun or "mean"))
    count = len(trace_factor.levels)
    if not len(cells) or len(cells) != count * len(x_factor.levels):
        raise RxError("'fun' must give one number for each pair of levels")
    cells, x = cells.reshape(count, -1), np.arange(1.0, len(x_factor.levels) + 1)
    look = look_of(context, dots, "legend trace.label fixed leg.bty xtick").defaulting(
        type="l",
        lty=np.arange(count, 0, -1),
        pch=strings("1234567890"),
        xlab=written(context, "x.factor"),
        ylab=f"{written(context, 'fun') if fun else 'mean'} of {written(context, 'response')}",
        trace_label=written(context, "trace.factor"),
    )
    panel = new_plot(context, x, cells, look)
    if look.flag("legend", True):
        _trace_legend(panel, x, cells, trace_factor.levels, look)
    for place, means in enumerate(cells):
        marks.series(panel, x, means, look.at(place))
    margins.name_axis(panel, 1, x, [plain_text(level) for level in x_factor.levels], look)
    margins.frame(panel, look, sides=[2])


@builtin("scatter.smooth")
def scatter_smooth(
    context: Context,
    x: Value,
    y: Value | None = None,
    span: float = 2 / 3,
    degree: int = 1,
    family: Literal["symmetric", "gaussian"] = "symmetric",
    *,
    dots: Dots,
    lpars: Vector | None = None,
) -> None:
    """Draw points with a loess curve through them. lpars is a list of the curve's looks.

    > scatter.smooth(cars$speed, cars$dist, lpars = list(col = "red"))
    """
    if span <= 0 or degree not in (0, 1, 2):
        raise RxError("'span' must be positive, and 'degree' 0, 1 or 2")
    points = coordinates(context, x, y).finite()
    look = look_of(context, dots).defaulting(xlab=points.xlab, ylab=points.ylab)
    panel = new_plot(context, points.x, points.y, look)
    marks.series(panel, points.x, points.y, look)
    margins.frame(panel, look)
    options = LoessOptions(span, degree, family)
    trends.loess_curve(panel, points.x, points.y, options, look_of(context, listed(lpars)))


def chosen_effects(fit: Regression, terms: Vector | None) -> list[Predictor]:
    """The main effects, or those of them that `terms` picks by label or by number."""
    effects = main_effects(fit)
    if terms is not None:
        wanted = text_items(terms)
        effects = [e for e in effects if {fit.terms.labels[e.term], str(e.term + 1)} & {*wanted}]
    if not effects:
        raise RxError("there is no such term to draw", hint="Interactions are not drawn.")
    return effects


def predictor_plot(
    context: Context, predictor: Predictor, y: Floats, look: Look
) -> tuple[Panel, Floats]:
    """A framed panel with a predictor along x, and each row's place on it."""
    look = look.defaulting(xlab=predictor.name)
    if not is_categorical(predictor.values):
        panel = new_plot(context, x := positions(predictor.values), y, look)
        margins.frame(panel, look)
        return panel, x
    factor = Factor.from_value(predictor.values)
    at = np.arange(1.0, len(factor.levels) + 1)
    panel = new_plot(context, np.append(at - 0.5, at + 0.5), y, look)
    margins.name_axis(panel, 1, at, [plain_text(level) for level in factor.levels], look)
    margins.frame(panel, look, sides=[2])
    return panel, (factor.codes + 1).astype(float)


def trace(panel: Panel, predictor: Predictor, x: Floats, y: Floats, look: Look) -> None:
    """A term's values, as a curve or as a level for each group."""
    x, rows = np.unique(x, return_index=True)
    if is_categorical(predictor.values):
        marks.segments(panel, x - 0.4, y[rows], x + 0.4, y[rows], look)
    else:
        marks.line(panel, x, y[rows], look)


def _trace_legend(panel: Panel, x: Floats, cells: Floats, levels: list[str], look: Look) -> None:
    """Make room at the right, and list the lines in the order in which they end."""
    order = (
        np.arange(len(levels)) if look.flag("fixed") else np.argsort(-cells[:, -1], kind="stable")
    )
    kind = look.word("type")
    shown = ["col", *(["lty", "lwd"] if kind != "p" else []), *(["pch"] if kind in "pbo" else [])]
    vectors = {name: look.vector(name) for name in shown}
    keys = look.only().but(**{k: v.take(order % len(v)) for k, v in vectors.items() if len(v)})
    keys = keys.but(title=look.value("trace.label"), bty=look.word("leg.bty", "n"))
    legend = Legend(panel, [plain_text(levels[place]) for place in order], keys)
    share = min(legend.size[0] / panel.x.length, 0.5)
    panel.window(np.append(x, x[-1] + np.ptp(x) * share / (1 - share)), cells, look)
    legend.draw(legend.in_corner("topright"))
