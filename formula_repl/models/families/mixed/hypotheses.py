"""The hypothesis that each type of test makes of each fixed term, whatever the contrasts.

These are SAS's (Goodnight, 1978), as lmerTest uses them. A term is contained in another that has
the same numeric variables and further factors.
"""

from dataclasses import replace
from typing import Literal, TypeAlias

import numpy as np

from formula_repl.errors import note
from formula_repl.formula.contrasts import BY_NAME, indicators
from formula_repl.formula.design import Design
from formula_repl.formula.recipe import Piece, Recipe
from formula_repl.models.families.mixed.design import MixedDesign
from formula_repl.numerics.mixed.covariance import standardised
from formula_repl.values.core import Floats

TestType: TypeAlias = Literal["I", "II", "III"]


def term_hypotheses(design: MixedDesign, kind: TestType) -> list[Floats]:
    """For each term, rows of weights on the coefficients. A wholly aliased term has none."""
    places = range(len(design.recipe.pieces))
    if kind == "III":
        return _equally_weighted(design)
    triangle, owners = standardised(design.x)[1], design.column_terms
    if kind == "I":
        return [_unit_triangle(triangle)[owners == place] for place in places]
    found = []
    for place in places:
        is_above = np.isin(owners, _containing(design.recipe, place))
        rows = np.eye(len(owners))
        if is_above.any():
            order = np.argsort((owners == place) + 2 * is_above, kind="stable")
            rows[np.ix_(order, order)] = _unit_triangle(
                np.asarray(np.linalg.qr(triangle[:, order], mode="r"))
            )
        found.append(rows[owners == place])
    return found


def _unit_triangle(triangle: Floats) -> Floats:
    return triangle / triangle.diagonal()[:, None]


def _containing(recipe: Recipe, place: int) -> list[int]:
    own = set(recipe.terms.terms[place])
    return [
        other
        for other, term in enumerate(recipe.terms.terms)
        if own < set(term) and set(term) - own <= recipe.categoricals.keys()
    ]


def _equally_weighted(design: MixedDesign) -> list[Floats]:
    """Each term's treatment contrasts, made orthogonal to those of the terms that contain it,
    as functions of a parameter for every cell."""
    treated = MixedDesign.of(design.frame, _recoded(design.recipe, fully=False), [])
    if len(treated.dropped):
        note(
            f"Missing cells for: {', '.join(treated.dropped_names)}.\n"
            "Interpret type III hypotheses with care."
        )
    basis, triangle = standardised(treated.x)

    def in_treated(recipe: Recipe) -> Floats:
        sums = sum(basis[:, rows] @ x for rows, x in Design.of(design.frame, recipe).blocks())
        return np.asarray(np.linalg.solve(triangle, sums / design.frame.nrow))

    by_cell, from_fitted = (
        in_treated(_recoded(design.recipe, fully=True)),
        in_treated(design.recipe),
    )
    owners, found = treated.column_terms, []
    for place in range(len(design.recipe.pieces)):
        is_own, is_above = owners == place, np.isin(owners, _containing(design.recipe, place))
        rows = np.eye(len(owners))[is_own]
        rows[:, is_above] = -np.linalg.lstsq(by_cell[is_above].T, by_cell[is_own].T)[0].T
        found.append(rows @ from_fitted[:, design.kept])
    return found


def _recoded(recipe: Recipe, *, fully: bool) -> Recipe:
    """With treatment contrasts in place of any others, or `fully` with a column for each level."""

    def recoded(piece: Piece) -> Piece:
        if piece.coding is None:
            return piece
        variable = recipe.categoricals[piece.variable]
        is_full = fully or len(piece.names) == len(variable.levels)
        coding = (
            indicators(variable.levels) if is_full else BY_NAME["contr.treatment"](variable.levels)
        )
        return Piece(piece.variable, [variable.name + end for end in coding.suffixes], coding)

    return replace(recipe, pieces=[[recoded(piece) for piece in term] for term in recipe.pieces])
