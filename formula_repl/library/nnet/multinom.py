"""Regression for categories that have no order."""

import math
from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.checks import refuse_random_effects
from formula_repl.formula.new_rows import NewRows
from formula_repl.library.arguments.confidence import Level
from formula_repl.library.arguments.fits import fit_from
from formula_repl.library.arguments.new_data import NewData, predictors_as_newdata
from formula_repl.library.base.text.printing import style_with
from formula_repl.library.broom.tidy import coefficient_columns, tibble_of
from formula_repl.library.car.term_tests import AnovaType
from formula_repl.library.stats.models.categories import predicted_classes
from formula_repl.library.stats.models.confint import chosen_coefficients, interval_matrix
from formula_repl.library.stats.models.lm import summary_parts
from formula_repl.library.stats.models.model_setup import (
    contrast_choice,
    frame_of,
    row_options,
    terms_of,
)
from formula_repl.library.stats.models.predict import by_predicted_row
from formula_repl.library.stats.models.simulate import simulated_categories
from formula_repl.models.families.multinomial.fit import MultinomialFit, fit_multinomial
from formula_repl.models.families.multinomial.summary import MultinomialSummary
from formula_repl.models.inference.anova_table import AnovaTable
from formula_repl.models.inference.likelihood_ratio import nested_fits_table
from formula_repl.models.inference.marginal_tests import MarginalTests
from formula_repl.numerics.descriptive.association import as_correlation
from formula_repl.printing.models.categories import (
    lower_triangle_lines,
    multinomial_lines,
    multinomial_summary_lines,
)
from formula_repl.runtime.builtins.converters import Dots, NoEffect
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import Value, Vector, doubles_or_na, strings
from formula_repl.values.environment import Promise
from formula_repl.values.extract import member
from formula_repl.values.frame import Frame
from formula_repl.values.matrix import shaped
from formula_repl.values.record import Record


@builtin("multinom")
def multinom(
    context: Context,
    formula: Value,
    data: Value | None = None,
    weights: Promise | None = None,
    subset: Promise | None = None,
    na_action: Value | None = None,
    contrasts: Vector | None = None,
    Hess: NoEffect[bool] = False,
    *,
    model: NoEffect[bool] = False,
    decay: float = 0,
    trace: bool = True,
    maxit: NoEffect[int] = 100,
    MaxNWts: NoEffect[int] = 1000,
    abstol: NoEffect[float] = 1e-4,
    reltol: NoEffect[float] = 1e-8,
) -> MultinomialFit:
    """Fit the log-odds of each category against the first. The response may be a matrix of counts.

    `decay` times the sum of the squared coefficients is taken from the log-likelihood.

    > round(coef(nnet::multinom(gear ~ mpg, mtcars, trace = FALSE)), 2)
      (Intercept)  mpg
    4       -9.50 0.48
    5       -7.69 0.36
    """
    if not 0 <= decay < math.inf:
        raise RxError("'decay' must be zero or more")
    terms = terms_of(context, formula, data)
    refuse_random_effects(terms)
    frame = frame_of(context, terms, data, row_options(context, subset, weights, None, na_action))
    coding = contrast_choice(context, frame, contrasts)
    fit = fit_multinomial(context.call_with_dots("decay", "reltol"), frame, coding, decay)
    if trace:
        context.write_lines(_trace_lines(fit))
    return fit


def _trace_lines(fit: MultinomialFit) -> list[str]:
    """nnet counts the weights of a network that has a bias besides the intercept."""
    outputs = 1 if fit.is_binary else len(fit.levels)
    weights = (len(fit.recipe.names) + 1) * outputs
    return [
        f"# weights:  {weights} ({len(fit.estimates.names)} variable)",
        f"initial  value {fit.counts.sum() * math.log(len(fit.levels)):f} ",
        f"final  value {-fit.maximum.value:f} ",
        "converged" if fit.maximum.converged else f"stopped after {fit.maximum.steps} iterations",
    ]


@builtin("print.multinom")
def print_multinom(context: Context, x: MultinomialFit, digits: int | None = None) -> Invisible:
    """Show a multinomial fit's call, coefficients and deviance."""
    record = context.value_of("x")
    call = member(record, "call").to_syntax()
    context.write_lines(multinomial_lines(x, call, style_with(context, digits)))
    return Invisible(record)


@builtin("summary.multinom")
def summary_multinom(
    context: Context,
    object: MultinomialFit,
    correlation: bool = False,
    digits: int | None = None,
    Wald_ratios: bool = False,
) -> Record:
    """The coefficients of a multinomial fit, and their `standard.errors`."""
    digits = style_with(context, digits).digits
    summary = MultinomialSummary(object, digits, correlation, Wald_ratios).to_value()
    return summary.with_part("call", member(context.value_of("object"), "call"))


@builtin("print.summary.multinom")
def print_summary_multinom(context: Context, x: Record, digits: int | None = None) -> Invisible:
    """Show the summary of a multinomial fit."""
    summary, call, _ = summary_parts(x, MultinomialSummary)
    x.require_unaltered("call")
    fit, style, digits = (
        summary.fit,
        context.style,
        style_with(context, digits or summary.digits).digits,
    )
    context.write_lines(multinomial_summary_lines(fit, call, summary.has_ratios, digits, style))
    if summary.has_correlation:
        estimates = fit.estimates.without_aliased()
        correlation = as_correlation(estimates.covariance)
        context.write_lines(lower_triangle_lines(correlation, estimates.names, digits, style))
    return Invisible(x)


@builtin("coef.multinom")
def coef_multinom(object: MultinomialFit) -> Vector:
    """A row of coefficients for each category but the first."""
    return object.by_category(object.estimates.values)


@builtin("model.matrix.multinom")
def model_matrix_multinom(object: MultinomialFit) -> Vector:
    """The design that every category shares."""
    return object.design.to_matrix(object.frame.row_labels)


@builtin("predict.multinom", prepare=predictors_as_newdata)
def predict_multinom(
    context: Context,
    object: MultinomialFit,
    newdata: NewData | None = None,
    type: Literal["class", "probs"] = "class",
) -> Vector:
    """The likeliest category of each row, or with type "probs" the probability of each one."""
    rows = NewRows(object.frame, newdata, context.evaluator.evaluate)
    if type == "probs" and object.is_binary:
        return by_predicted_row(object, rows, object.predict(rows, type)[:, 1])
    return predicted_classes(object, rows, type)


@builtin("confint.multinom")
def confint_multinom(
    object: MultinomialFit, parm: Vector | None = None, level: Level = 0.95
) -> Vector:
    """Wald intervals, with a matrix for each category but the first."""
    columns, others = object.recipe.names, object.levels[1:]
    chosen = chosen_coefficients(columns, parm)
    limits = np.reshape(object.table.limits(level), (2, len(others), -1))[:, :, chosen]
    names = [columns[place] for place in chosen]
    first = interval_matrix(limits[0, 0], limits[1, 0], names, level)
    if object.is_binary:
        return first
    cells = doubles_or_na(limits.transpose(1, 0, 2).ravel())
    return shaped(cells, (len(names), 2, len(others)), names, first.dimnames[1], others)


@builtin("anova.multinom")
def anova_multinom(
    context: Context,
    object: MultinomialFit,
    dots: Dots,
    *,
    test: Literal["Chisq", "none"] = "Chisq",
) -> Vector:
    """Compare multinomial fits by their likelihoods."""
    if not dots:
        message = 'anova is not implemented for a single "multinom" object'
        raise RxError(message, hint='Use drop1(fit, test = "Chisq") or Anova(fit).')
    fits = [object, *(fit_from(context, value, MultinomialFit, name) for name, value in dots)]
    return nested_fits_table("Multinomial Models", fits, _described, "   Df", test)


def _described(fit: MultinomialFit) -> dict[str, float]:
    cells = fit.frame.nrow * (len(fit.levels) - 1)
    return {"Resid. df": cells - fit.log_likelihood.df, "Resid. Dev": fit.deviance}


@builtin("car::Anova.multinom")
def term_tests_multinom(mod: MultinomialFit, type: AnovaType = "II") -> AnovaTable:
    """Type II or III likelihood-ratio tests of a multinomial fit's terms."""
    tests = MarginalTests(mod, "II" if type in ("II", "2") else "III")
    tests.advise_on_coding(mod.recipe)
    return tests.chi_square_table(tests.by_refitting(mod), "LR")


@builtin("simulate.multinom")
def simulate_multinom(
    context: Context, object: MultinomialFit, nsim: int = 1, seed: int | None = None
) -> Frame:
    """Columns of categories, drawn with the fitted probabilities."""
    return simulated_categories(context, object, object.fitted, object.levels, nsim, seed)


@builtin("broom::tidy.multinom")
def tidy_multinom(
    context: Context,
    x: MultinomialFit,
    conf_int: bool = False,
    conf_level: Level = 0.95,
    exponentiate: bool = False,
) -> Frame:
    """A row for each coefficient of each category but the first."""
    columns = coefficient_columns(context, x, None, exponentiate)
    if conf_int:
        limits = x.table.limits(conf_level)
        for name, limit in zip(("conf.low", "conf.high"), limits, strict=True):
            columns[name] = doubles_or_na(np.exp(limit) if exponentiate else limit)
    terms = strings(x.recipe.names * (len(x.levels) - 1))
    return tibble_of({"y.level": x.estimates.components, **columns, "term": terms})
