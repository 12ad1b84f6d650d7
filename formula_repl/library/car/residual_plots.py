"""car's plots of residuals, one for each predictor."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Literal

import numpy as np

from formula_repl.errors import RxError, advise, listing
from formula_repl.formula.terms import expand_formula
from formula_repl.library.graphics.surface import canvas_of, look_of, new_plot
from formula_repl.library.stats.models.plots import chosen_effects, predictor_plot, trace
from formula_repl.models.diagnostics.influence import Influence
from formula_repl.models.diagnostics.partial import (
    Predictor,
    added_variable,
    main_effects,
    t_for_adding,
)
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.models.prediction import term_contributions
from formula_repl.models.regression import Regression
from formula_repl.numerics.distributions.tails import normal_two_sided, t_two_sided
from formula_repl.numerics.smoothing.loess.options import LoessOptions
from formula_repl.plotting.base import margins, marks
from formula_repl.plotting.base.canvas import Layout
from formula_repl.plotting.base.look import Look
from formula_repl.plotting.models import trends
from formula_repl.printing.models.coefficients import Roles, coefficient_lines
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import Floats, Value, Vector, doubles, scalar, strings
from formula_repl.values.factor import is_categorical
from formula_repl.values.frame import Frame
from formula_repl.values.language import Formula, is_formula
from formula_repl.values.matrix import matrix

_COSMETIC = "layout col.lines grid"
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
        look_of(context, dots, _COSMETIC),
        _labels(model, scalar(variable) if variable else terms),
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
    with _pages(context, len(columns), "Added-Variable Plots", look) as own:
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
        look_of(context, dots, _COSMETIC),
        _labels(model, scalar(variable) if variable else terms),
    )
    predictors, response = chosen_effects(model, strings(wanted)), model.terms.variable_labels[0]
    parts, results = term_contributions(model, model.design).values, {}
    with _pages(context, len(predictors), "Component + Residual Plots", look) as own:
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


@builtin("residualPlots")
def residual_plots(
    context: Context,
    model: LinearFit,
    terms: Value | None = None,
    *,
    type: Literal["pearson"] = "pearson",
    fitted: bool = True,
    tests: bool = True,
    plot: bool = True,
    dots: Dots,
) -> Invisible:
    """Draw the residuals against each predictor and the fitted values, and test for curves.

    Each test is of adding that variable's square. For the fitted values it is Tukey's.

    > residualPlots(lm(dist ~ speed, data = cars))
               Test stat Pr(>|Test stat|)
    speed         1.5153           0.1364
    Tukey test    1.5153           0.1297
    """
    look, wanted = look_of(context, dots, _COSMETIC), _labels(model, terms)
    predictors = [e for e in main_effects(model) if model.terms.labels[e.term] in wanted]
    rows = {model.terms.labels[e.term]: _curvature(model, e) for e in predictors}
    if fitted:
        predictors.append(Predictor(-1, "Fitted values", doubles(model.fitted)))
        statistic = t_for_adding(model, model.fitted**2)
        rows["Tukey test"] = statistic, normal_two_sided(statistic)
    with _pages(context, len(predictors), "", look) if plot else nullcontext(look) as own:
        for predictor in predictors if plot else ():
            _draw_residuals(context, predictor, model.weighted_residuals, own)
    table = matrix(
        np.array([*rows.values()]).reshape(-1, 2), rows, ["Test stat", "Pr(>|Test stat|)"]
    )
    if tests and rows:
        roles = Roles(estimates=(), statistics=(0,))
        context.write_lines(coefficient_lines(table, context.style.with_digits(5), roles, na=""))
    return Invisible(table if tests else None)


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
    look = look_of(context, dots, _COSMETIC).defaulting(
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


def _labels(fit: Regression, terms: Value | None) -> list[str]:
    """The labels of the terms that a one-sided formula or a name picks: by default, all."""
    if terms is None:
        return fit.terms.labels
    if is_formula(terms):
        return expand_formula(Formula.from_value(terms), fit.terms.variable_labels[1:]).labels
    return text_items(terms)


@contextmanager
def _pages(context: Context, count: int, title: str, look: Look) -> Iterator[Look]:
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


def _curvature(fit: LinearFit, predictor: Predictor) -> tuple[float, float]:
    """There is no test for a factor, or for a term of several columns."""
    if is_categorical(predictor.values) or fit.recipe.widths[predictor.term] > 1:
        return math.nan, math.nan
    x = as_floats(predictor.values)
    statistic = t_for_adding(fit, (x - x.mean() * fit.terms.has_intercept) ** 2)
    return statistic, t_two_sided(statistic, fit.df_residual - 1)


def _draw_residuals(context: Context, predictor: Predictor, y: Floats, look: Look) -> None:
    panel, x = predictor_plot(context, predictor, y, look.defaulting(ylab="Pearson residuals"))
    marks.horizontal_lines(panel, 0, look.only().but(lty=2, col="gray40"))
    marks.points(panel, x, y, look.without("lwd"))
    if not is_categorical(predictor.values) and len(np.unique(x)) > 2:
        at = np.linspace(x.min(), x.max(), 100)
        marks.line(panel, at, np.asarray(np.polynomial.Polynomial.fit(x, y, 2)(at)), ink(look))
