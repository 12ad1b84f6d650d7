"""A term's columns at every combination of its factors' levels."""

from itertools import product

import numpy as np

from formula_repl.formula.recipe import Recipe
from formula_repl.values.core import Floats


def full_coding(recipe: Recipe, place: int) -> tuple[list[str], Floats]:
    """A term's combinations of levels, and the row of its columns that each one has."""
    names, codings = [], []
    for piece in reversed(recipe.pieces[place]):
        if piece.coding is not None:
            names.append(recipe.categoricals[piece.variable].levels)
            codings.append(piece.coding.matrix)
        elif len(piece.names) > 1:
            names.append(piece.names)
            codings.append(np.eye(len(piece.names)))
    labels = [":".join(reversed(parts)) for parts in product(*names)]
    coding: Floats = np.ones((1, 1))
    for factor in codings:
        coding = np.asarray(np.kron(coding, factor))
    return labels, coding
