"""`dropterm` and `addterm`: `drop1` and `add1`, but estimating every parameter afresh."""

from typing import Literal

import numpy as np

from formula_repl.formula.terms import Terms
from formula_repl.library.stats.models.single_terms import (
    additions_from,
    deletions,
    fresh_fits,
    places_to_drop,
    terms_to_add,
    test_named,
)
from formula_repl.models.inference.anova_table import AnovaTable
from formula_repl.models.inference.single_terms import Changes, Trial
from formula_repl.models.likelihood import Criterion
from formula_repl.models.protocol import Refits
from formula_repl.runtime.builtins.converters import NoEffect
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import Value

TestName = Literal["none", "Chisq", "F"]


@builtin("dropterm", generic=True)
def dropterm(
    context: Context,
    object: Refits,
    scope: Value | None = None,
    scale: float = 0,
    test: TestName = "none",
    k: float = 2,
    sorted: bool = False,
    trace: NoEffect[bool] = False,
) -> AnovaTable:
    """Score the fit without each term in turn. `sorted` puts the lowest AIC first.

    > MASS::dropterm(lm(mpg ~ wt + hp, mtcars), sorted = TRUE)$AIC
    [1] 63.84027 73.21736 88.42656
    """
    changes = fresh_deletions(context, object, places_to_drop(context, object.terms, scope))
    return _table(changes, Criterion(k, scale), test, sorted)


@builtin("addterm", generic=True)
def addterm(
    context: Context,
    object: Refits,
    scope: Value,
    scale: float = 0,
    test: TestName = "none",
    k: float = 2,
    sorted: bool = False,
    trace: NoEffect[bool] = False,
) -> AnovaTable:
    """Score the fit with each term of `scope` added in turn.

    > MASS::addterm(lm(mpg ~ wt, mtcars), ~ . + hp + qsec)$AIC
    [1] 73.21736 63.84027 63.90843
    """
    changes = fresh_additions(context, object, *terms_to_add(context, object.terms, scope))
    return _table(changes, Criterion(k, scale), test, sorted)


def fresh_deletions(context: Context, fit: Refits, places: list[int]) -> Changes:
    if not fit.holds_a_parameter:
        return deletions(fit, places)
    return _by_fresh_fits(context, fit, "-", fit.terms, places)


def fresh_additions(context: Context, fit: Refits, upper: Terms, places: list[int]) -> Changes:
    if not fit.holds_a_parameter:
        return additions_from(context, fit, upper, places)
    return _by_fresh_fits(context, fit, "+", upper, places)


def _by_fresh_fits(
    context: Context, fit: Refits, sign: Literal["+", "-"], terms: Terms, places: list[int]
) -> Changes:
    fits = fit, *fresh_fits(context, fit, sign, terms, places)
    trials = [Trial(*one.criterion(Criterion(k=0))) for one in fits]
    labels = [terms.labels[place] for place in places]
    return Changes(fit.formula, labels, trials, fit.frame.nrow, sign == "+")


def _table(changes: Changes, criterion: Criterion, test: TestName, is_sorted: bool) -> AnovaTable:
    table, columns = changes.table(criterion), changes.columns(criterion, test_named(test))
    order = np.arange(len(changes.trials))
    if is_sorted:
        order = np.argsort(columns.get("AIC", columns.get("Cp", order)), kind="stable")
    headers = {"Pr(>Chi)": "Pr(Chi)", "Pr(>F)": "Pr(F)"}
    if "RSS" in columns:
        headers["F value"] = "F Value"
    labels = ["<none>", *changes.labels]
    renamed = {headers.get(name, name): column[order] for name, column in columns.items()}
    return AnovaTable(table.heading, [labels[place] for place in order], renamed)
