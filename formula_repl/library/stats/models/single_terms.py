"""`drop1` and `add1`."""

from functools import partial
from typing import Literal

from formula_repl.errors import RxError, warn
from formula_repl.formula.checks import check_frame
from formula_repl.formula.recipe import build_recipe
from formula_repl.formula.scopes import (
    addable,
    droppable,
    formula_with,
    places_in,
    scope_terms,
    term_keys,
    term_node,
)
from formula_repl.formula.submodels import design_of_terms
from formula_repl.formula.terms import Terms, expand_formula, sum_of
from formula_repl.library.arguments.fits import fit_from
from formula_repl.library.stats.formulas.formulas import parsed_terms
from formula_repl.library.stats.models.model_setup import contrast_choice, formula_of
from formula_repl.library.stats.models.update import frame_like, refitted
from formula_repl.models.inference.anova_table import AnovaTable, Test
from formula_repl.models.inference.comparable import require_same_rows
from formula_repl.models.inference.single_terms import Changes, Trial
from formula_repl.models.likelihood import Criterion
from formula_repl.models.protocol import Refits
from formula_repl.models.regression import Regression
from formula_repl.runtime.builtins.converters import NoEffect
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Name, call
from formula_repl.values.coerce import as_vector, text_items
from formula_repl.values.core import Value
from formula_repl.values.language import Formula
from formula_repl.values.record import wrap

TestName = Literal["none", "Rao", "LRT", "Chisq", "F"]


@builtin("drop1", generic=True)
def drop1(
    context: Context,
    object: Refits,
    scope: Value | None = None,
    scale: float = 0,
    *,
    test: TestName = "none",
    k: float = 2,
    trace: NoEffect[bool] = False,
) -> AnovaTable:
    """Score the fit without each term in turn: by default, each that no interaction contains.

    > drop1(lm(mpg ~ wt + hp, mtcars))$AIC
    [1] 63.84027 88.42656 73.21736
    """
    changes = deletions(object, places_to_drop(context, object.terms, scope), scores=test == "Rao")
    return changes.table(Criterion(k, scale), test_named(test))


@builtin("add1", generic=True)
def add1(
    context: Context,
    object: Refits,
    scope: Value,
    scale: float = 0,
    test: TestName = "none",
    *,
    k: float = 2,
    trace: NoEffect[bool] = False,
) -> AnovaTable:
    """Score the fit with each term of `scope` added in turn, once its margins are there.

    > add1(lm(mpg ~ wt, mtcars), ~ . + hp + qsec)$AIC
    [1] 73.21736 63.84027 63.90843
    """
    upper, places = terms_to_add(context, object.terms, scope)
    changes = additions_from(context, object, upper, places, scores=test == "Rao")
    return changes.table(Criterion(k, scale), test_named(test))


def places_to_drop(context: Context, terms: Terms, scope: Value | None) -> list[int]:
    return droppable(terms) if scope is None else places_in(terms, _scope(context, terms, scope))


def terms_to_add(context: Context, terms: Terms, scope: Value) -> tuple[Terms, list[int]]:
    """The terms of the scope, and the places there of those to try."""
    upper = _scope(context, terms, scope)
    if scope.type_name == "character":
        own = term_keys(terms)
        places = [place for place, key in enumerate(term_keys(upper)) if key not in own]
    else:
        places = addable(terms, upper)
    if not places:
        raise RxError("no terms in scope for adding to object")
    return upper, places


def deletions(fit: Refits, places: list[int], *, scores: bool = False) -> Changes:
    """Drop each of the terms at these places."""
    without = partial(fit.without, scores=scores) if isinstance(fit, Regression) else fit.without
    trials = [fit.as_trial, *(without({place}) for place in places)]
    return fit.changes([fit.terms.labels[p] for p in places], trials, fit.frame.nrow, False)


def additions_from(
    context: Context, fit: Refits, upper: Terms, places: list[int], *, scores: bool = False
) -> Changes:
    """Try adding each of the terms at these places of `upper`, on the data that the fit names."""
    labels = [upper.labels[place] for place in places]
    if isinstance(fit, Regression):
        trials, rows = _on_one_frame(context, fit, upper, places, scores)
        return fit.changes(labels, trials, rows, True)
    larger = fresh_fits(context, fit, "+", upper, places)
    return fit.changes(labels, [one.as_trial for one in (fit, *larger)], fit.frame.nrow, True)


def fresh_fits(
    context: Context, fit: Refits, sign: Literal["+", "-"], terms: Terms, places: list[int]
) -> list[Refits]:
    """The fit's call, run again with or without each of the terms at these places."""
    changes = (call(sign, Name("."), term_node(terms, place)) for place in places)
    formulas = (fit.formula_after(Formula(None, change, context.env)) for change in changes)
    others = [fit_from(context, refitted(context, fit, formula), Refits) for formula in formulas]
    require_same_rows([fit, *others])
    return others


def _on_one_frame(
    context: Context, fit: Regression, upper: Terms, places: list[int], scores: bool
) -> tuple[list[Trial], int]:
    """The trials and their number of rows. Each variable is evaluated once for them all."""
    own = formula_with(fit.terms, range(len(fit.terms.terms)))
    right = sum_of([own.right, *(term_node(upper, place) for place in places)])
    terms = expand_formula(own._replace(right=right))
    frame = frame_like(context, fit, terms, None)
    check_frame(frame)
    chosen = {name: c for name, c in fit.recipe.contrasts.items() if _was_chosen(fit, name)}
    recipe = build_recipe(frame, contrast_choice(context, frame, as_vector(wrap(chosen))))
    keys, wanted = term_keys(terms), term_keys(upper)
    candidates = [keys.index(wanted[place]) for place in places]
    base = [place for place in range(len(keys)) if place not in candidates]
    designs = [design_of_terms(frame, recipe, [*base, *more]) for more in [(), *zip(candidates)]]
    if frame.nrow < fit.frame.nrow:
        warn(f"using the {frame.nrow}/{fit.frame.nrow} rows from a combined fit")
    trials = fit.trials_on(frame, designs, scores=scores)
    if frame.nrow > fit.frame.nrow or (
        frame.nrow == fit.frame.nrow and not fit.has_deviance(trials[0].deviance)
    ):
        raise RxError("the data has changed since the model was fitted", hint="Fit it again first.")
    return trials, frame.nrow


def _was_chosen(fit: Regression, name: str) -> bool:
    """A factor that carries its own contrasts brings them along by itself."""
    return fit.recipe.contrasts[name] is not fit.frame.columns[name].attrs.get("contrasts")


def _scope(context: Context, terms: Terms, scope: Value) -> Terms:
    """A scope is a formula, a larger fit, or the labels of terms."""
    if scope.type_name == "character":
        formula = terms.formula._replace(right=parsed_terms(text_items(scope)))
        return expand_formula(formula, keep_order=True)
    return scope_terms(terms, formula_of(scope, context.env))


def test_named(name: TestName) -> Test | None:
    return None if name == "none" else name
