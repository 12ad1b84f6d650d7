"""The hypothesis that each type of test makes of each fixed term, whatever the contrasts.

These are SAS's (Goodnight, 1978), as lmerTest uses them. A term is contained in another that has
the same numeric variables and further factors.
"""

from dataclasses import replace
from functools import reduce
from itertools import combinations, product
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from formula_repl.errors import RxError, note
from formula_repl.formula.contrasts import BY_NAME, indicators
from formula_repl.formula.design import Design
from formula_repl.formula.recipe import Piece, Recipe
from formula_repl.models.families.mixed.design import MixedDesign
from formula_repl.numerics.mixed.covariance import standardised
from formula_repl.values.coerce import as_floats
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


class LevelMean(NamedTuple):
    name: str
    levels: str
    weights: Floats


def level_means(design: MixedDesign, *, pairwise: bool) -> dict[str, list[LevelMean]]:
    """For each term of factors, its least-squares means or their differences: with equal weights
    on the other factors' levels, and each number at its mean."""
    recipe, found = design.recipe, {}
    if len(design.dropped):
        hint = "Use emmeans(), which says which means can be estimated."
        raise RxError("some coefficients are aliased, so not every mean is defined", hint=hint)
    for label, term in zip(recipe.terms.labels, recipe.terms.terms, strict=True):
        if not set(term) <= recipe.categoricals.keys():
            continue
        factors, means = [recipe.categoricals[variable] for variable in term], []
        for slowest_first in product(*(range(len(factor.levels)) for factor in reversed(factors))):
            codes = slowest_first[::-1]
            levels = [factor.levels[code] for factor, code in zip(factors, codes, strict=True)]
            name = ":".join(
                factor.name + level for factor, level in zip(factors, levels, strict=True)
            )
            means.append(
                LevelMean(
                    name, ":".join(levels), _mean_row(design, dict(zip(term, codes, strict=True)))
                )
            )
        differences = (
            LevelMean(f"{a.name} - {b.name}", f"{a.levels} - {b.levels}", a.weights - b.weights)
            for a, b in combinations(means, 2)
        )
        found[label] = [*differences] if pairwise else means
    return found


def _crossed(slow: Floats, fast: Floats) -> Floats:
    return np.outer(slow, fast).ravel()


def _mean_row(design: MixedDesign, codes: dict[int, int]) -> Floats:
    def part(piece: Piece) -> Floats:
        if piece.coding is None:
            numbers = as_floats(design.frame.variables[piece.variable])
            return np.asarray(numbers.reshape(len(piece.names), -1).mean(axis=1))
        rows = piece.coding.matrix
        return np.asarray(
            rows[codes[piece.variable]] if piece.variable in codes else rows.mean(axis=0)
        )

    by_term = [reduce(_crossed, map(part, reversed(pieces))) for pieces in design.recipe.pieces]
    return np.concatenate([np.ones(int(design.recipe.terms.has_intercept)), *by_term])
