"""Regression for ordered categories."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.checks import refuse_random_effects
from formula_repl.formula.new_rows import NewRows
from formula_repl.formula.scopes import droppable
from formula_repl.library.arguments.confidence import Level
from formula_repl.library.arguments.drawn_data import draws_data
from formula_repl.library.arguments.fits import fit_from
from formula_repl.library.arguments.new_data import NewData, predictors_as_newdata
from formula_repl.library.base.text.printing import style_with
from formula_repl.library.broom.tidy import coefficient_columns, tibble_of
from formula_repl.library.car.term_tests import AnovaType, marginal_tests
from formula_repl.library.stats.models.categories import augmented_with_classes, predicted_classes
from formula_repl.library.stats.models.confint import chosen_coefficients, profile_table
from formula_repl.library.stats.models.lm import summary_parts
from formula_repl.library.stats.models.model_setup import (
    contrast_choice,
    frame_of,
    row_options,
    terms_of,
)
from formula_repl.library.stats.models.profile import profile_value
from formula_repl.library.stats.models.simulate import simulated_categories
from formula_repl.models.families.ordinal.fit import OrdinalFit
from formula_repl.models.families.ordinal.fitting import fit_ordinal
from formula_repl.models.families.ordinal.summary import OrdinalSummary
from formula_repl.models.inference.anova_table import AnovaTable
from formula_repl.models.inference.likelihood_ratio import nested_fits_table
from formula_repl.models.statistic import ChiSquareTest
from formula_repl.numerics.descriptive.association import as_correlation
from formula_repl.printing.models.categories import (
    lower_triangle_lines,
    ordinal_lines,
    ordinal_summary_lines,
)
from formula_repl.runtime.builtins.converters import Dots, Doubles, NoEffect
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import Floats, Value, Vector, doubles_or_na, strings
from formula_repl.values.environment import Promise
from formula_repl.values.extract import member
from formula_repl.values.frame import Frame
from formula_repl.values.matrix import Matrix
from formula_repl.values.record import Record


@builtin("polr")
@draws_data(times=2, uses=2)
def polr(
    context: Context,
    formula: Value,
    data: Value | None = None,
    weights: Promise | None = None,
    start: Doubles | None = None,
    *,
    control: NoEffect[Vector | None] = None,
    subset: Promise | None = None,
    na_action: Value | None = None,
    contrasts: Vector | None = None,
    Hess: NoEffect[bool] = False,
    model: NoEffect[bool] = True,
    method: Literal["logistic", "probit", "loglog", "cloglog", "cauchit"] = "logistic",
) -> OrdinalFit:
    """Fit a regression for a factor whose levels are in order: by default, proportional odds.

    A positive coefficient moves rows towards the later levels. `weights` count cases.

    > round(coef(MASS::polr(factor(cyl) ~ wt, mtcars)), 3)
       wt
    5.186
    """
    terms = terms_of(context, formula, data)
    refuse_random_effects(terms)
    frame = frame_of(context, terms, data, row_options(context, subset, weights, None, na_action))
    coding = contrast_choice(context, frame, contrasts)
    return fit_ordinal(context.matched_call(), frame, coding, method, start)


@builtin("print.polr")
def print_polr(context: Context, x: OrdinalFit, digits: int | None = None) -> Invisible:
    """Show an ordinal fit's call, coefficients, thresholds and deviance."""
    record = context.value_of("x")
    call = member(record, "call").to_syntax()
    context.write_lines(ordinal_lines(x, call, style_with(context, digits)))
    return Invisible(record)


@builtin("summary.polr")
def summary_polr(
    context: Context, object: OrdinalFit, digits: int | None = None, correlation: bool = False
) -> Record:
    """The coefficients and thresholds of an ordinal fit, with their standard errors."""
    digits = style_with(context, digits, for_statistics=True).digits
    summary = OrdinalSummary(object, digits, correlation).to_value()
    return summary.with_part("call", member(context.value_of("object"), "call"))


@builtin("print.summary.polr")
def print_summary_polr(context: Context, x: Record, digits: int | None = None) -> Invisible:
    """Show the summary of an ordinal fit."""
    summary, call, cells = summary_parts(x, OrdinalSummary)
    fit, style, table = summary.fit, context.style, Matrix.from_value(cells)
    digits, estimates = style_with(context, digits or summary.digits).digits, fit.estimates
    if len(table.numbers) != len(estimates.names):
        raise RxError("the table must keep a row for each coefficient and threshold")
    context.write_lines(ordinal_summary_lines(fit, call, table, digits, style))
    if summary.has_correlation:
        correlation = as_correlation(estimates.covariance)
        context.write_lines(lower_triangle_lines(correlation, estimates.names, digits, style))
    return Invisible(x)


@builtin("predict.polr", prepare=predictors_as_newdata)
def predict_polr(
    context: Context,
    object: OrdinalFit,
    newdata: NewData | None = None,
    type: Literal["class", "probs"] = "class",
) -> Vector:
    """The likeliest category of each row, or with type "probs" the probability of each one."""
    rows = NewRows(object.frame, newdata, context.evaluator.evaluate)
    return predicted_classes(object, rows, type)


@builtin("anova.polr")
def anova_polr(
    context: Context, object: OrdinalFit, dots: Dots, *, test: Literal["Chisq", "none"] = "Chisq"
) -> Vector:
    """Compare ordinal fits by their likelihoods."""
    if not dots:
        message = 'anova is not implemented for a single "polr" object'
        raise RxError(message, hint='Use drop1(fit, test = "Chisq") or Anova(fit).')
    fits = [object, *(fit_from(context, value, OrdinalFit, name) for name, value in dots)]
    if len({fit.method for fit in fits}) > 1:
        raise RxError("fits with different methods are not nested", hint="Compare them by AIC().")
    return nested_fits_table("ordinal regression models", fits, _described, "   Df", test)


def _described(fit: OrdinalFit) -> dict[str, float]:
    return {"Resid. df": fit.df_residual, "Resid. Dev": fit.deviance}


@builtin("car::Anova.polr")
def term_tests_polr(mod: OrdinalFit, type: AnovaType = "II") -> AnovaTable:
    """Type II or III likelihood-ratio tests of an ordinal fit's terms."""
    tests = marginal_tests(mod, type, None)
    return tests.chi_square_table(tests.by_refitting(mod), "LR")


@builtin("confint.polr")
def confint_polr(
    object: OrdinalFit,
    parm: Vector | None = None,
    level: Level = 0.95,
    trace: NoEffect[bool] = False,
) -> Vector:
    """Profile-likelihood intervals for the coefficients of an ordinal fit, less its thresholds."""
    names, alpha = object.coefficient_estimates.names, (1 - level) / 4
    chosen = chosen_coefficients(names, parm).tolist()
    return profile_table({names[p]: object.profile(p, alpha).limits(level) for p in chosen}, level)


@builtin("profile.polr")
def profile_polr(fitted: OrdinalFit, which: Vector | None = None, alpha: Level = 0.01) -> Vector:
    """How the deviance rises as each coefficient of an ordinal fit leaves its estimate."""
    names = fitted.coefficient_estimates.names
    profiles = [fitted.profile(p, alpha) for p in chosen_coefficients(names, which).tolist()]
    return profile_value(profiles, names, "z", "profile.polr")


@builtin("simulate.polr")
def simulate_polr(
    context: Context, object: OrdinalFit, nsim: int = 1, seed: int | None = None
) -> Frame:
    """Columns of categories, drawn with the fitted probabilities."""
    return simulated_categories(context, object, object.fitted, object.levels, nsim, seed)


@builtin("broom::tidy.polr")
def tidy_polr(
    context: Context,
    x: OrdinalFit,
    conf_int: bool = False,
    conf_level: Level = 0.95,
    exponentiate: bool = False,
    p_values: bool = False,
) -> Frame:
    """A row for each coefficient and threshold. `p.values` adds likelihood-ratio tests."""
    columns = coefficient_columns(context, x, conf_level if conf_int else None, exponentiate)
    is_threshold = np.arange(len(x.estimates.names)) >= len(x.slope_columns)
    del columns["p.value"]
    if p_values:
        columns["p.value"] = doubles_or_na(_likelihood_ratio_p_values(x))
    kinds = strings("scale" if flag else "coefficient" for flag in is_threshold)
    return tibble_of(columns | {"coef.type": kinds})


def _likelihood_ratio_p_values(fit: OrdinalFit) -> Floats:
    """For each estimate that is a whole term which can be dropped, and NaN for the rest."""
    owners, found = fit.estimates.terms, np.full(len(fit.estimates.names), np.nan)
    for term in droppable(fit.terms):
        if len(own := np.flatnonzero(owners == term)) == 1:
            rise = max(fit.without({term}).deviance - fit.deviance, 0)
            found[own] = ChiSquareTest(rise, 1).p_value
    return found


@builtin("broom::augment.polr")
def augment_polr(
    context: Context,
    x: OrdinalFit,
    data: Frame | None = None,
    newdata: Frame | None = None,
    type_predict: Literal["class", "probs"] = "class",
) -> Frame:
    """The rows of an ordinal fit, or new ones, with the likeliest category of each."""
    return augmented_with_classes(context, x, data, newdata, type_predict)
