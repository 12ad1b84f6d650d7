"""Designs for part of a model, whose columns are coded as in the whole."""

from collections.abc import Iterable
from dataclasses import replace

from formula_repl.formula.design import Design
from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.recipe import Recipe


def design_of_terms(frame: ModelFrame, recipe: Recipe, places: Iterable[int]) -> Design:
    """The intercept, if there is one, and the terms at these places."""
    places = list(places)
    terms = replace(recipe.terms, terms=tuple(recipe.terms.terms[place] for place in places))
    part = replace(recipe, terms=terms, pieces=[recipe.pieces[place] for place in places])
    return Design.of(frame, part)
