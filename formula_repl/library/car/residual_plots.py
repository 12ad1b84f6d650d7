"""car's plots of residuals, one for each predictor."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from formula_repl.errors import RxError, advise, listing
from formula_repl.formula.terms import expand_formula
from formula_repl.library.graphics.surface import canvas_of, look_of, new_plot
from formula_repl.library.stats.diagnostics.plots import chosen_effects, predictor_plot, trace
from formula_repl.models.diagnostics.influence import Influence
from formula_repl.models.diagnostics.partial import (
    added_by_term,
    added_variable,
)
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.models.prediction import term_contributions
from formula_repl.models.regression import Regression
from formula_repl.numerics.smoothing.loess.options import LoessOptions
from formula_repl.plotting.base import margins, marks
from formula_repl.plotting.base.canvas import Layout
from formula_repl.plotting.base.look import Look
from formula_repl.plotting.models import trends
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import Value, Vector, doubles, scalar, strings
from formula_repl.values.factor import is_categorical
from formula_repl.values.frame import Frame
from formula_repl.values.language import Formula, is_formula
from formula_repl.values.matrix import matrix

COSMETIC = "layout col.lines grid"
_SMOOTH = LoessOptions(2 / 3, 1, "symmetric")


def label_count(identify: Vector | None) -> int:
    """How many points car's `id` argument asks to have named."""
    if identify is None:
        return 2
    if identify.kind != "list":
        return 2 if identify.items() == [True] else 0
    if unknown := set(identify.names or [""]) - {"n", "cex", "col", "location"}:
        raise RxError(f"'id' can set n, the number of points to name, but not {listing(unknown)}")
    return int(np.nan_to_num(as_floats(as_vector(identify.get("n") or scalar(2)))[:1].sum()))


@builtin("avPlots", "avPlot")
def av_plots(
    context: Context,
    model: Regression,
    terms: Value | None = None,
    *,
    variable: str | None = None,
    id: Vector | None = None,
    dots: Dots,
) -> Invisible:
    """Draw the response against each predictor, both adjusted for all the others.

    The slope in each plot is that predictor's coefficient. avPlot() draws one, by its name.

    > avPlots(lm(mpg ~ wt + hp, data = mtcars))
    """
    look, wanted = (
        look_of(context, dots, COSMETIC),
        term_labels(model, scalar(variable) if variable else terms),
    )
    if model.is_generalised:
        advise("unlike car's, these plots of a glm are of its working response, with its weights")
    response, rows, results = model.terms.variable_labels[0], model.frame.row_labels, {}
    columns = [
        (column, model.names[place])
        for column, place in enumerate(model.solution.kept.tolist())
        if (term := model.recipe.assign[place])
        and {model.terms.labels[term - 1], model.names[place]} & {*wanted}
    ]
    with shared_pages(context, len(columns), "Added-Variable Plots", look) as own:
        for column, name in columns:
            x, y = added_variable(model, column)
            slope = model.solution.coefficients[model.solution.kept[column]]
            titled = own.defaulting(xlab=f"{name} | others", ylab=f"{response} | others")
            panel = new_plot(context, x, y, titled)
            trends.grid(panel, look)
            marks.points(panel, x, y, look.without("lwd"))
            marks.straight_line(panel, 0, slope, ink(look))
            margins.frame(panel, titled)
            extremes = [trends.largest(np.abs(v), label_count(id)) for v in (y - slope * x, x)]
            trends.name_points(panel, x, y, np.union1d(*extremes), rows, look.only())
            results[name] = matrix(np.column_stack([x, y]), rows, [name, response])
    return Invisible(results if context.name == "avPlots" else next(iter(results.values())))


@builtin("leveragePlots", "leveragePlot")
def leverage_plots(
    context: Context,
    model: LinearFit,
    terms: Value | None = None,
    *,
    term_name: str | None = None,
    id: Vector | None = None,
    dots: Dots,
) -> None:
    """Like `avPlots`, with one plot for each term, however many columns it has (Sall, 1990).

    > leveragePlots(lm(mpg ~ wt + factor(cyl), data = mtcars))
    """
    look, wanted = (
        look_of(context, dots, COSMETIC),
        term_labels(model, scalar(term_name) if term_name else terms),
    )
    chosen = [
        (term, name)
        for term, name in enumerate(model.terms.labels)
        if name in wanted and term in model.estimated_terms
    ]
    with shared_pages(context, len(chosen), "Leverage Plots", look) as own:
        for term, name in chosen:
            x = added_by_term(model, term)
            titled = own.defaulting(
                xlab=f"{name} | others", ylab=f"{model.response_label} | others"
            )
            panel = new_plot(context, x, y := x + model.residuals, titled)
            trends.grid(panel, look)
            marks.points(panel, x, y, look.without("lwd"))
            marks.straight_line(panel, 0, 1, ink(look))
            margins.frame(panel, titled)
            extremes = [trends.largest(np.abs(v), label_count(id)) for v in (y - x, x)]
            trends.name_points(
                panel, x, y, np.union1d(*extremes), model.frame.row_labels, look.only()
            )


@builtin("crPlots", "crPlot")
def cr_plots(
    context: Context,
    model: Regression,
    terms: Value | None = None,
    *,
    variable: str | None = None,
    smooth: bool = True,
    dots: Dots,
) -> Invisible:
    """Draw each term's part of the fit plus the residuals. A bent smooth suggests a curve.

    > crPlots(lm(mpg ~ wt + hp, data = mtcars))
    """
    if any(len(term) > 1 for term in model.terms.terms):
        raise RxError("C+R plots not available for models with interactions.")
    look, wanted = (
        look_of(context, dots, COSMETIC),
        term_labels(model, scalar(variable) if variable else terms),
    )
    predictors, response = chosen_effects(model, strings(wanted)), model.terms.variable_labels[0]
    parts, results = term_contributions(model, model.design).values, {}
    with shared_pages(context, len(predictors), "Component + Residual Plots", look) as own:
        for predictor in predictors:
            y = parts[:, predictor.term] + model.residuals_of("working")
            titled = own.defaulting(ylab=f"Component+Residual({response})")
            panel, x = predictor_plot(context, predictor, y, titled)
            marks.points(panel, x, y, look.without("lwd"))
            trace(panel, predictor, x, parts[:, predictor.term], ink(look).but(lty=2))
            if smooth and not is_categorical(predictor.values):
                trends.loess_curve(panel, x, y, _SMOOTH, ink(look).but(col="magenta"))
            columns = {predictor.name: predictor.values, response: doubles(y)}
            results[model.terms.labels[predictor.term]] = Frame.of(columns, model.frame.row_names)
    return Invisible(results if context.name == "crPlots" else next(iter(results.values())))


@builtin("influencePlot")
def influence_plot(
    context: Context, model: Regression, *, id: Vector | None = None, dots: Dots
) -> Frame | None:
    """Draw studentized residuals against leverage, in circles whose area is Cook's distance.

    It gives the rows that are most extreme in any of the three.

    > rownames(influencePlot(lm(dist ~ speed, data = cars)))
    [1] "1"  "2"  "23" "49"
    """
    influence = Influence(model)
    hat, scaled, cook = influence.hat, influence.studentised, influence.cooks_distance
    look = look_of(context, dots, COSMETIC).defaulting(
        xlab="Hat-Values", ylab="Studentized Residuals"
    )
    panel, guide = new_plot(context, hat, scaled, look), look.only().but(lty=2, col="gray40")
    marks.vertical_lines(panel, np.array([2, 3]) * hat.mean(), guide)
    marks.horizontal_lines(panel, np.array([-2.0, 0, 2]), guide)
    sizes = 8 * np.sqrt(cook / np.nanmax(cook))
    marks.points(panel, hat, scaled, look.but(cex=sizes).defaulting(pch=21, bg="#0000FF30"))
    margins.frame(panel, look)
    extremes = [trends.largest(np.abs(v), label_count(id)) for v in (scaled, hat, cook)]
    rows = np.unique(np.concatenate(extremes))
    trends.name_points(panel, hat, scaled, rows, influence.labels, look.only())
    columns = {"StudRes": scaled, "Hat": hat, "CookD": cook}
    table = {name: doubles(values[rows]) for name, values in columns.items()}
    return Frame.of(table, strings(text_items(influence.labels.take(rows)))) if len(rows) else None


def term_labels(fit: Regression, terms: Value | None) -> list[str]:
    """The labels of the terms that a one-sided formula or a name picks: by default, all."""
    if terms is None:
        return fit.terms.labels
    if is_formula(terms):
        return expand_formula(Formula.from_value(terms), fit.terms.variable_labels[1:]).labels
    return text_items(terms)


@contextmanager
def shared_pages(context: Context, count: int, title: str, look: Look) -> Iterator[Look]:
    """Several plots share pages of their own, under one title. Gives the look for each plot."""
    if not count:
        raise RxError("there is no such term to draw")
    if count == 1 or np.isnan(look.numbers("layout", 0)).any():
        yield look
        return
    rows = 1 if count == 2 else 2 if count <= 4 else 3
    shape = np.clip(look.tuple("layout", rows, 2 if count <= 6 else 3), 1, 20).astype(int)
    canvas, heading = canvas_of(context), look.only("main").defaulting(main=title)
    margins_in_lines = {"mar": doubles([4.5, 4.1, 1.1, 1.5]), "oma": doubles([0, 0, 2, 0])}
    with canvas.own_pages(Layout.grid(*shape.tolist()), **margins_in_lines):
        yield look.without("main")
        if canvas.panel:
            margins.page_title(canvas.panel, heading)


def ink(look: Look) -> Look:
    """The look of car's fitted lines."""
    return look.only("lwd", "col.lines").defaulting(lwd=2).but(col="blue").taking(col="col.lines")
