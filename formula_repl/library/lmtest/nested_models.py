"""Likelihood-ratio and Wald comparisons of nested fits."""

from collections.abc import Sequence
from functools import partial, reduce
from itertools import pairwise
from typing import Literal, NamedTuple, cast

import numpy as np

from formula_repl.errors import RxError, listing
from formula_repl.formula.scopes import term_node
from formula_repl.formula.terms import formula_text
from formula_repl.library.arguments.estimates import CovarianceSource, estimates_of
from formula_repl.library.arguments.fits import fit_from, linear_fit_of
from formula_repl.library.stats.models.update import refitted
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.models.inference.anova_table import (
    AnovaTable,
    Columns,
    drops,
    f_tests,
    numbered_models,
)
from formula_repl.models.inference.comparable import advise_on_likelihoods, require_same_response
from formula_repl.models.inference.likelihood_ratio import LikelihoodRatios
from formula_repl.models.protocol import HasLikelihood, Model
from formula_repl.models.regression import Regression
from formula_repl.numerics.distributions.tails import chi_square_upper
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Constant, Name, Node, call
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Value, Vector
from formula_repl.values.environment import Function
from formula_repl.values.language import Formula, is_formula
from formula_repl.values.matrix import Matrix


class _Model(NamedTuple):
    value: Value
    fit: Model


@builtin("lrtest", generic=True)
def lrtest(
    context: Context, object: HasLikelihood, dots: Dots, *, name: Function | None = None
) -> AnovaTable:
    """Compare each fit with the one before it by their likelihoods.

    After the first, a model may be given as a formula for `update`, or as the names or
    numbers of terms to drop. One fit alone is compared with its intercept.

    > lrtest(lm(mpg ~ wt + hp, mtcars), "hp")$Chisq
    [1]       NA 11.37709
    """
    models = _models(context, object, dots, Constant(1.0))
    fits = [fit_from(context, value, HasLikelihood) for value, _ in models]
    advise_on_likelihoods(fits)
    ratios = LikelihoodRatios.of([fit.log_likelihood for fit in fits])
    heading = ["Likelihood ratio test\n", _listed(context, models, name)]
    return AnovaTable(heading, _numbers(models), ratios.columns())


@builtin("waldtest", generic=True)
def waldtest(
    context: Context,
    object: Model,
    dots: Dots,
    *,
    vcov: CovarianceSource | None = None,
    test: Literal["F", "Chisq"] | None = None,
    name: Function | None = None,
) -> AnovaTable:
    """Test the coefficients that one of two nested fits lacks. Models are given as to `lrtest`.

    `vcov` is the covariance matrix of the larger fit, or a function that gives it.

    > waldtest(lm(mpg ~ wt + hp, mtcars), . ~ . - hp, vcov = sandwich::vcovHC)$F
    [1]       NA 11.46129
    """
    models = _models(context, object, dots, Constant(float(object.terms.has_intercept)))
    if len(models) > 2 and isinstance(vcov, Matrix):
        raise RxError("to compare more than 2 models `vcov' needs to be a function")
    statistics = np.array([np.nan, *(_wald(context, pair, vcov) for pair in pairwise(models))])
    residual_df = np.array([fit.df_residual for _, fit in models], dtype=float)
    df = drops(residual_df)
    columns: Columns = {"Res.Df": residual_df, "Df": df}
    if (test or ("F" if isinstance(object, Regression) else object.joint_test)) == "F":
        ratios, p_values = f_tests(statistics, np.abs(df), 1, residual_df + np.minimum(df, 0))
        columns |= {"F": ratios, "Pr(>F)": p_values}
    else:
        columns |= {"Chisq": statistics, "Pr(>Chisq)": chi_square_upper(statistics, np.abs(df))}
    return AnovaTable(["Wald test\n", _listed(context, models, name)], _numbers(models), columns)


@builtin("encomptest")
def encomptest(
    context: Context,
    formula1: LinearFit | Formula,
    formula2: LinearFit | Formula,
    data: Value | None = None,
    vcov__: Function | None = None,
) -> AnovaTable:
    """Test each of two linear models, neither within the other, against one with all their terms.

    > encomptest(mpg ~ wt, mpg ~ hp, mtcars)$F
    [1] 12.38133 37.56091
    """
    first, second = (
        linear_fit_of(context, m, data) if isinstance(m, Formula) else m
        for m in (formula1, formula2)
    )
    require_same_response([first, second])
    added = [term_node(second.terms, place) for place in range(len(second.terms.terms))]
    whole = first.formula_after(
        Formula(None, reduce(partial(call, "+"), added, cast(Node, Name("."))), context.env)
    )
    both = (
        linear_fit_of(context, whole, data).to_value()
        if isinstance(formula1, Formula)
        else refitted(context, first, whole)
    )
    largest = _Model(both, fit_from(context, both, Model))
    require_same_response([first, largest.fit])
    statistics = np.array(
        [_wald(context, [_Model(fit.to_value(), fit), largest], vcov__) for fit in (first, second)]
    )
    residual_df = np.full(2, float(largest.fit.df_residual))
    df = residual_df - [first.df_residual, second.df_residual]
    ratios, p_values = f_tests(statistics, -df, 1, residual_df)
    models = numbered_models([formula_text(first.formula), formula_text(second.formula)])
    heading = ["Encompassing test\n", f"{models}\nModel E: {formula_text(largest.fit.formula)}"]
    columns: Columns = {"Res.Df": residual_df, "Df": df, "F": ratios, "Pr(>F)": p_values}
    return AnovaTable(heading, ["M1 vs. ME", "M2 vs. ME"], columns)


def _wald(context: Context, pair: Sequence[_Model], vcov: CovarianceSource | None) -> float:
    smaller, larger = sorted(pair, key=lambda model: -model.fit.df_residual)
    estimates = estimates_of(context, larger.value, vcov).without_aliased()
    # The order of the variables in an interaction's name depends on the rest of the formula.
    kept = {frozenset(name.split(":")) for name in smaller.fit.estimates.without_aliased().names}
    keys = [frozenset(name.split(":")) for name in estimates.names]
    if not kept < set(keys):
        hint = "One fit must have some, but not all, of the other's coefficients."
        raise RxError("nesting of models cannot be determined", hint=hint)
    return estimates.at([place for place, key in enumerate(keys) if key not in kept]).chi_square


def _models(context: Context, first: Model, others: Dots, baseline: Constant) -> list[_Model]:
    models = [_Model(context.value_of("object"), first)]
    alone = Formula(None, baseline, context.env).to_value()
    for name, value in others or [(None, alone)]:
        if not name and (formula := _formula_for(models[-1].fit, value)):
            value = refitted(context, models[-1].fit, formula)
        models.append(_Model(value, fit_from(context, value, Model, name)))
    require_same_response([fit for _, fit in models])
    return models


def _formula_for(fit: Model, change: Value) -> Formula | None:
    terms = fit.terms
    if is_formula(change):
        return fit.formula_after(Formula.from_value(change))
    if not isinstance(change, Vector) or change.kind == "list":
        return None
    places = range(len(terms.labels))
    known = terms.labels if change.kind == "character" else [str(place + 1) for place in places]
    if unknown := [item for item in text_items(change) if item not in known]:
        hint = f"The terms are {listing(terms.labels)}."
        raise RxError(f"the model has no term {listing(unknown)}", hint=hint)
    right: Node = Name(".")
    for place in (place for place in places if known[place] in text_items(change)):
        right = call("-", right, term_node(terms, place))
    return fit.formula_after(Formula(None, right, terms.formula.env))


def _listed(context: Context, models: list[_Model], name: Function | None) -> str:
    texts = (
        "\n".join(text_items(context.call(name, value))) if name else formula_text(fit.formula)
        for value, fit in models
    )
    return numbered_models(list(texts))


def _numbers(models: list[_Model]) -> list[str]:
    return [str(place + 1) for place in range(len(models))]
