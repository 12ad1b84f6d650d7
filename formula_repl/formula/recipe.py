"""The recipe: how each term becomes columns. Frozen at the fit, and reused on any rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError, listing, suggestion
from formula_repl.formula.checks import advise_on_levels
from formula_repl.formula.contrasts import BY_NAME, Contrasts, completed, indicators
from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.terms import Terms
from formula_repl.lazy import cached_property
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Ints, Value, Vector, scalar
from formula_repl.values.factor import Factor, is_categorical
from formula_repl.values.limits import require_memory
from formula_repl.values.matrix import Matrix, matrix

LOGICAL_LEVELS = ["FALSE", "TRUE"]


@dataclass(frozen=True)
class ContrastChoice:
    """The default codings by name, and a name or a matrix for particular variables."""

    unordered: str = "contr.treatment"
    ordered: str = "contr.poly"
    chosen: Mapping[str, Value] = field(default_factory=dict)


class Categorical(NamedTuple):
    """A factor, text or logical variable. `stated` is its coding as R reports it."""

    name: str
    levels: list[str]
    contrasts: Contrasts
    stated: Value
    is_logical: bool


class Piece(NamedTuple):
    """One variable's part in a term. A numeric variable has no `coding`."""

    variable: int
    names: list[str]
    coding: Contrasts | None


@dataclass(frozen=True)
class Recipe:
    """A term's columns are the products of its pieces', the first piece varying fastest."""

    terms: Terms
    categoricals: dict[int, Categorical]
    pieces: list[list[Piece]]

    @cached_property
    def names(self) -> list[str]:
        names = ["(Intercept)"] * self.terms.has_intercept
        for pieces in self.pieces:
            if len(pieces) == 1:
                names += pieces[0].names
                continue
            slowest_first = product(*(piece.names for piece in reversed(pieces)))
            names += [":".join(reversed(parts)) for parts in slowest_first]
        return names

    @cached_property
    def widths(self) -> list[int]:
        return [prod([len(piece.names) for piece in pieces]) for pieces in self.pieces]

    @cached_property
    def assign(self) -> list[int]:
        """Each column's term, counted from 1; the intercept's is 0."""
        by_term = (term for term, width in enumerate(self.widths, 1) for _ in range(width))
        return [*[0] * self.terms.has_intercept, *by_term]

    @cached_property
    def column_terms(self) -> Ints:
        """Each column's place among the terms, with -1 for the intercept."""
        return np.array(self.assign, dtype=np.int64) - 1

    @property
    def contrasts(self) -> dict[str, Value]:
        return {variable.name: variable.stated for variable in self.categoricals.values()}

    @property
    def levels(self) -> dict[str, list[str]]:
        return {v.name: v.levels for v in self.categoricals.values() if not v.is_logical}


def build_recipe(frame: ModelFrame, choice: ContrastChoice) -> Recipe:
    terms, names = frame.terms, list(frame.columns)
    categoricals = {
        place: _categorical(names[place], frame.coded[names[place]], choice)
        for place in terms.used_variables
        if is_categorical(frame.variables[place])
    }
    for name in choice.chosen:
        if name in (known := [variable.name for variable in categoricals.values()]):
            continue
        message = f"'contrasts' names '{name}', which is not a factor in the formula"
        raise RxError(message, hint=suggestion(name, known))
    # With no intercept, the first factor stands in for it by keeping all of its levels.
    spans_constant = terms.has_intercept
    pieces: list[list[Piece]] = []
    for place, term in enumerate(terms.terms):
        pieces.append([])
        for variable in term:
            label = terms.variable_labels[variable]
            if (categorical := categoricals.get(variable)) is None:
                names = _numeric_names(label, frame.variables[variable])
                pieces[-1].append(Piece(variable, names, None))
                continue
            by_contrasts = spans_constant and terms.has_margin(place, variable)
            spans_constant = True
            coding = categorical.contrasts if by_contrasts else indicators(categorical.levels)
            pieces[-1].append(Piece(variable, [label + end for end in coding.suffixes], coding))
    recipe = Recipe(terms, categoricals, pieces)
    width = sum(recipe.widths)
    require_memory(width**2, f"a model of {width:,} columns, a matrix")
    return recipe


def stated_contrasts(stated: Value, levels: list[str]) -> Contrasts:
    """The coding that a name such as "contr.sum", or a matrix, stands for."""
    if isinstance(stated, Vector) and stated.kind == "character" and len(stated) == 1:
        if (name := stated.data[0]) not in BY_NAME:
            raise RxError(f"'{name}' is not a known coding", hint=f"Use one of {listing(BY_NAME)}.")
        return BY_NAME[name](levels)
    numbers, _, columns = Matrix.from_value(stated)
    if len(numbers) != len(levels):
        raise RxError(f"the contrast matrix has {len(numbers)} rows for {len(levels)} levels")
    return Contrasts(numbers, None if columns is None else text_items(columns))


def _categorical(name: str, column: Vector, choice: ContrastChoice) -> Categorical:
    if len(column.dim or ()) > 1 and len(column) > (column.dim or (0,))[0]:
        raise RxError(f"'{name}' is a matrix that is not numeric, which a model cannot use")
    is_logical = column.kind == "logical"
    levels = LOGICAL_LEVELS if is_logical else Factor.from_value(column).levels
    if len(levels) < 2:
        raise RxError(
            "contrasts can be applied only to factors with 2 or more levels",
            hint=f"In the rows used, '{name}' has only {listing(levels) or 'NA'}.",
        )
    advise_on_levels(name, levels)
    default = scalar(choice.ordered if column.inherits("ordered") else choice.unordered)
    stated = choice.chosen.get(name) or column.attrs.get("contrasts") or default
    contrasts = stated_contrasts(stated, levels)
    if name in choice.chosen and stated.type_name != "character":
        # A square matrix asks for a column for every level.
        contrasts = contrasts if contrasts.matrix.shape[1] == len(levels) else completed(contrasts)
        stated = matrix(contrasts.matrix, levels, contrasts.labels)
    return Categorical(name, levels, contrasts, stated, is_logical)


def _numeric_names(label: str, column: Vector) -> list[str]:
    dim = column.dim or ()
    if len(dim) < 2 or dim[1] == 1:
        return [label]
    headers = column.dimnames[1]
    return [f"{label}{end}" for end in (text_items(headers) if headers else range(1, dim[1] + 1))]
