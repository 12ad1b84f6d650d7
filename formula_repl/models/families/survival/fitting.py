"""Fit a Cox model, and say what is wrong with one that has no finite estimates."""

from dataclasses import replace

import numpy as np

from formula_repl.errors import RxError, advise, listing, warn
from formula_repl.formula.checks import check_frame
from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.recipe import ContrastChoice, Recipe, build_recipe
from formula_repl.models.families.survival import sample
from formula_repl.models.families.survival.cox import CoxFit
from formula_repl.models.families.survival.solving import CoxSettings, Sample, solve
from formula_repl.syntax.deparse import label
from formula_repl.syntax.nodes import Call
from formula_repl.values.core import Floats
from formula_repl.values.factor import is_categorical


def fit_cox(
    call: Call,
    frame: ModelFrame,
    contrasts: ContrastChoice,
    settings: CoxSettings,
    start: Floats | None,
    most_steps: int,
) -> CoxFit:
    check_frame(frame)
    recipe = _recipe(frame, contrasts)
    rows, names = Sample(frame, recipe, settings), recipe.names
    sample.require_events(rows.follow_up, frame)
    if settings.ties == "exact" and rows.sets.leaving(np.ones(frame.nrow))[1].max() > 1:
        hint = 'Use ties = "efron", which is close to it.'
        raise RxError('ties = "exact" is provided only where no events are tied', hint=hint)
    if start is not None and len(start) != len(names):
        raise RxError(f"'init' needs a value for each of {listing(names)}")
    start = np.zeros(len(names)) if start is None else start
    solution, runaway, converged = solve(rows.likelihood(), start, most_steps)
    if runaway.any():
        warn(
            f"the coefficient of {listing(names[place] for place in np.flatnonzero(runaway))} may"
            " be infinite: the likelihood never stops rising, as when a group has no events"
        )
    elif not converged and most_steps > 1:
        warn("Ran out of iterations and did not converge")
    if lost := [names[place] for place in np.flatnonzero(np.isnan(solution.coefficients))]:
        advise(f"{listing(lost)} cannot be estimated: the other columns or the strata determine it")
    fit = CoxFit(call, frame, recipe, settings, solution)
    vars(fit)["sample"] = rows
    return fit


def _recipe(frame: ModelFrame, contrasts: ContrastChoice) -> Recipe:
    """Coded as beside an intercept and the strata, both of which the baseline hazard absorbs."""
    places = sample.plain_terms(frame.terms)
    crossed = {variable for place in places for variable in frame.terms.terms[place]}
    needed = tuple(term for term in frame.terms.terms if crossed.issuperset(term))
    terms = replace(frame.terms, terms=needed, has_intercept=True)
    whole, places = build_recipe(frame.with_terms(terms), contrasts), sample.plain_terms(terms)
    pieces = [list(whole.pieces[place]) for place in places]
    for own in pieces:
        for place, piece in enumerate(own):
            if isinstance(node := terms.variables[piece.variable], Call) and sample.is_strata(node):
                name, text = label(node.operands[0]), terms.variable_labels[piece.variable]
                if not is_categorical(frame.columns[name]):
                    names = [old.replace(text, f"{text}{name}=", 1) for old in piece.names]
                    own[place] = piece._replace(names=names)
    terms = replace(terms, terms=tuple(needed[place] for place in places), has_intercept=False)
    return Recipe(terms, whole.categoricals, pieces)
