"""Analysis of variance with one error term."""

from dataclasses import replace

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.checks import refuse_random_effects
from formula_repl.library.arguments.drawn_data import draws_data
from formula_repl.library.base.text.printing import style_with
from formula_repl.library.stats.anova.error_strata import stratified, summary_table
from formula_repl.library.stats.models.extractors import coef
from formula_repl.library.stats.models.lm import statistics_style
from formula_repl.library.stats.models.model_setup import (
    contrast_choice,
    formula_of,
    frame_of,
    row_options,
    terms_of,
)
from formula_repl.models.families.linear.anova import Split, SumsOfSquares
from formula_repl.models.families.linear.fit import LinearFit, fit_linear, has_several_responses
from formula_repl.models.families.linear.several_responses import (
    SeveralFits,
    fit_each,
)
from formula_repl.numerics.solver.least_squares import DEFAULT_TOL
from formula_repl.printing.models.anova import anova_lines
from formula_repl.printing.models.aov import aov_lines
from formula_repl.printing.models.linear import missingness_text
from formula_repl.runtime.builtins.converters import NoEffect
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import head_of
from formula_repl.values.coerce import as_kind, as_vector
from formula_repl.values.core import NULL, Value, Vector, is_list, list_of
from formula_repl.values.environment import Promise
from formula_repl.values.extract import member
from formula_repl.values.frame import Frame
from formula_repl.values.record import Record


@builtin("aov")
@draws_data(times=2, uses=2)
def aov(
    context: Context,
    formula: Value,
    data: Value | None = None,
    *,
    qr: NoEffect[bool] = True,
    contrasts: Vector | None = None,
    subset: Promise | None = None,
    weights: Promise | None = None,
    na_action: Value | None = None,
    offset: Promise | None = None,
) -> Record:
    """Fit a linear model that prints and summarises as an analysis of variance.

    > summary(aov(weight ~ group, PlantGrowth))[[1]]$`F value`
    [1] 4.846088       NA
    """
    if data is None and (given := LinearFit.behind(formula) or SeveralFits.behind(formula)):
        if contrasts or subset or weights or na_action or offset:
            raise RxError("a fit keeps its own rows, weights and contrasts", hint="Give a formula.")
        return _as_aov(replace(given, call=context.matched_call()))
    terms = terms_of(context, formula, data)
    refuse_random_effects(terms)
    options = row_options(context, subset, weights, offset, na_action)
    if any(head_of(node) == "Error" for node in terms.variables):
        whole = formula_of(formula, context.env)
        return stratified(context, whole, data, options, contrasts).to_value()
    frame = frame_of(context, terms, data, options)
    call, coding = context.matched_call(), contrast_choice(context, frame, contrasts)
    if has_several_responses(frame):
        return _as_aov(fit_each(call, frame, coding, DEFAULT_TOL))
    return _as_aov(fit_linear(call, frame, coding))


def _as_aov(fit: LinearFit | SeveralFits) -> Record:
    own = ("maov", "aov") if len(fit.by_response) > 1 else ("aov",)
    return fit.to_value().with_class(*own, *fit.classes)


@builtin("coef.aov")
def coef_aov(object: Value, complete: bool = False) -> Value:
    """The coefficients of an analysis of variance, without the aliased ones."""
    return coef(object, complete)


@builtin("print.aov")
def print_aov(
    context: Context,
    x: LinearFit | SeveralFits,
    digits: int | None = None,
    *,
    intercept: bool = False,
) -> Invisible:
    """Show each term's sum of squares and degrees of freedom."""
    record = context.value_of("x")
    call = member(record, "call").to_syntax()
    context.write_lines(aov_lines(x, call, style_with(context, digits), intercept=intercept))
    return Invisible(record)


@builtin("summary.aov")
def summary_aov(
    object: LinearFit | SeveralFits, intercept: bool = False, split: Vector | None = None
) -> Vector:
    """The sequential table of F tests, as the one element of a list.

    `split = list(dose = list(linear = 1, rest = 2:3))` adds a row for each set of contrasts.

    > summary.aov(lm(weight ~ group, PlantGrowth))[[1]]$Df
    [1]  2 27
    """
    headers, fits = zip(*object.by_response, strict=True)
    each = [_summary_of_one(fit, intercept, split) for fit in fits]
    if len(each) == 1:
        return each[0]
    names = [f" Response {name or place}" for place, name in enumerate(headers, 1)]
    return list_of(own.element(0) for own in each).with_attrs(each[0].attrs).with_names(names)


def _summary_of_one(fit: LinearFit, intercept: bool, split: Vector | None) -> Vector:
    sums = SumsOfSquares.of(fit, intercept=intercept)
    if split is not None:
        sums = sums.with_parts(fit, _contrast_sets(fit, split))
    # R pads the labels while the intercept is still among them.
    tables = summary_table(sums, len("(Intercept)") * fit.terms.has_intercept)
    return tables.with_attr("na.action", fit.frame.omitted_rows())


def _contrast_sets(fit: LinearFit, split: Vector) -> Split:
    if not is_list(split) or not set(split.names or [""]) <= set(fit.terms.variable_labels[1:]):
        raise RxError("'split' must be a list named after the factors of the model")
    found = {}
    for factor, sets in zip(split.names or (), map(as_vector, split.data), strict=True):
        names = sets.names or [f"C{place + 1}" for place in range(len(sets))]
        places = (as_kind(as_vector(sets.element(i)), "integer").data - 1 for i in range(len(sets)))
        found[factor] = dict(zip(names, map(np.unique, places), strict=True))
    return found


@builtin("print.summary.aov")
def print_summary_aov(
    context: Context, x: Vector, digits: int | None = None, *, signif_stars: bool | None = None
) -> Invisible:
    """Show the table of an analysis of variance."""
    if len(x) > 1:
        digits = digits or max(3, context.style.digits - 2)
    style = statistics_style(context, digits, signif_stars)
    for place in range(len(x)):
        lines = anova_lines(Frame.from_value(x.element(place)), style)
        context.write_lines(
            [f"{x.names[place]} :", *lines, ""] if x.names and len(x) > 1 else lines
        )
    if omitted := len(x.attrs.get("na.action", NULL)):
        context.write_lines([missingness_text(omitted)])
    return Invisible(x)
