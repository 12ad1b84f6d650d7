"""Likelihood-ratio and Wald comparisons of nested fits."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from formula_repl.errors import RxError, advise, listing
from formula_repl.formula.scopes import formula_with, updated_formula
from formula_repl.formula.terms import Terms, formula_text
from formula_repl.library.arguments.fits import CovarianceSource, estimates_under, fit_from
from formula_repl.library.stats.models.update import home_of, with_arguments, with_formula
from formula_repl.models.families.glm.fit import Regression
from formula_repl.models.inference.anova import numbered_models
from formula_repl.models.inference.anova_table import AnovaTable, Columns, drops, f_tests
from formula_repl.models.inference.comparable import require_same_rows
from formula_repl.models.likelihood import log_likelihood
from formula_repl.numerics.distributions.tails import chi_square_upper
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Constant, Embedded
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Value, Vector
from formula_repl.values.environment import Function
from formula_repl.values.language import Formula, is_formula
from formula_repl.values.matrix import Matrix


class _Model(NamedTuple):
    value: Value
    fit: Regression


@builtin("lrtest", generic=True)
def lrtest(
    context: Context, object: Regression, dots: Dots, *, name: Function | None = None
) -> AnovaTable:
    """Compare each fit with the one before it by their likelihoods.

    After the first, a model may be given as a formula for `update`, or as the names or
    numbers of terms to drop. One fit alone is compared with its intercept.

    > lrtest(lm(mpg ~ wt + hp, mtcars), "hp")$Chisq
    [1]       NA 11.37709
    """
    models = _models(context, object, dots, Constant(1.0))
    likelihoods, counts, _ = np.array([log_likelihood(fit) for _, fit in models], dtype=float).T
    df, statistics = 0 - drops(counts), 2 * np.abs(drops(likelihoods))
    if (df == 0).any():
        advise("fits with equally many parameters are not nested, so their p-value means nothing")
    p_values = np.where(df == 0, statistics == 0, chi_square_upper(statistics, np.abs(df)))
    columns = {"#Df": counts, "LogLik": likelihoods, "Df": df, "Chisq": statistics}
    heading = ["Likelihood ratio test\n", _listed(context, models, name)]
    return AnovaTable(heading, _numbers(models), columns | {"Pr(>Chisq)": p_values})


@builtin("waldtest", generic=True)
def waldtest(
    context: Context,
    object: Regression,
    dots: Dots,
    *,
    vcov: CovarianceSource | None = None,
    test: Literal["F", "Chisq"] = "F",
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
    if test == "F":
        ratios, p_values = f_tests(statistics, np.abs(df), 1, residual_df + np.minimum(df, 0))
        columns |= {"F": ratios, "Pr(>F)": p_values}
    else:
        columns |= {"Chisq": statistics, "Pr(>Chisq)": chi_square_upper(statistics, np.abs(df))}
    return AnovaTable(["Wald test\n", _listed(context, models, name)], _numbers(models), columns)


def _wald(context: Context, pair: Sequence[_Model], vcov: CovarianceSource | None) -> float:
    smaller, larger = sorted(pair, key=lambda model: model.fit.rank)
    estimates = estimates_under(context, larger.fit, larger.value, vcov).without_aliased()
    # The order of the variables in an interaction's name depends on the rest of the formula.
    kept = {frozenset(name.split(":")) for name in smaller.fit.estimated_names}
    keys = [frozenset(name.split(":")) for name in estimates.names]
    if not kept < set(keys):
        hint = "One fit must have some, but not all, of the other's coefficients."
        raise RxError("nesting of models cannot be determined", hint=hint)
    return estimates.at([place for place, key in enumerate(keys) if key not in kept]).chi_square


def _models(context: Context, first: Regression, others: Dots, baseline: Constant) -> list[_Model]:
    models = [_Model(context.value_of("object"), first)]
    alone = Formula(None, baseline, context.env).to_value()
    for name, value in others or [(None, alone)]:
        if not name and (formula := _formula_for(models[-1].fit.terms, value)):
            value = _refitted(context, models[-1].fit, formula)
        models.append(_Model(value, fit_from(context, value, name)))
    if len(responses := dict.fromkeys(fit.terms.variable_labels[0] for _, fit in models)) > 1:
        raise RxError(f"fits to different responses cannot be compared: {listing(responses)}")
    require_same_rows([fit for _, fit in models])
    return models


def _formula_for(terms: Terms, change: Value) -> Formula | None:
    if is_formula(change):
        return updated_formula(terms.formula, Formula.from_value(change))
    if not isinstance(change, Vector) or change.kind == "list":
        return None
    places = range(len(terms.labels))
    known = terms.labels if change.kind == "character" else [str(place + 1) for place in places]
    if unknown := [item for item in text_items(change) if item not in known]:
        hint = f"The terms are {listing(terms.labels)}."
        raise RxError(f"the model has no term {listing(unknown)}", hint=hint)
    return formula_with(terms, (p for p in places if known[p] not in text_items(change)))


def _refitted(context: Context, fit: Regression, formula: Formula) -> Value:
    """On the same rows, even if a variable with missing values has gone."""
    call = with_formula(fit.call, formula)
    if fit.keeps_rows and fit.omitted_count:
        call = with_arguments(call, {"subset": Embedded(fit.frame.row_labels)})
    return context.evaluate(call, home_of(context, fit))


def _listed(context: Context, models: list[_Model], name: Function | None) -> str:
    texts = (
        "\n".join(text_items(context.call(name, value))) if name else formula_text(fit.terms)
        for value, fit in models
    )
    return numbered_models(list(texts))


def _numbers(models: list[_Model]) -> list[str]:
    return [str(place + 1) for place in range(len(models))]
