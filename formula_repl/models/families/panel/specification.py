"""What a formula asks for, in whichever package's spelling, and the columns that follow from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.checks import refuse_random_effects
from formula_repl.formula.contrasts import Contrasts, indicators
from formula_repl.formula.design import Design
from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.recipe import (
    LOGICAL_LEVELS,
    Categorical,
    ContrastChoice,
    Piece,
    Recipe,
    build_recipe,
)
from formula_repl.formula.terms import Term, Terms, expand_formula
from formula_repl.models.families.panel.absorbed import Absorbed
from formula_repl.models.families.panel.cohorts import Averaging, averaging_of, cohort_indicator
from formula_repl.models.families.panel.indicators import Indicator
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import Call, Node, function_name
from formula_repl.values.core import NULL, Floats, Value
from formula_repl.values.factor import Factor, is_categorical
from formula_repl.values.language import Formula

_WORDS = {"i": Indicator.from_call, "sunab": cohort_indicator}


class Sides(NamedTuple):
    """`regressors` include the endogenous ones, and `instruments` the exogenous regressors."""

    whole: Formula
    response: Node | None
    regressors: Node
    instruments: Node | None = None
    effects: tuple[Absorbed, ...] = ()
    # Whether `0 +` gives a factor a column for every level even beside absorbed effects.
    obeys_zero: bool = False


class Series(NamedTuple):
    """The coefficients of one `i()`, for a plot. A reference level has no column."""

    name: str
    levels: list[str]
    columns: list[str | None]


@dataclass(frozen=True)
class Columns:
    """Some of a recipe's columns, in an order of their own."""

    recipe: Recipe
    places: list[int]
    series: list[Series]

    @property
    def names(self) -> list[str]:
        return [self.recipe.names[place] for place in self.places]

    @property
    def terms(self) -> list[int]:
        return [self.recipe.assign[place] - 1 for place in self.places]

    def at(self, chosen: Sequence[int]) -> "Columns":
        return replace(self, places=[self.places[place] for place in chosen])

    def sorted_by(self, rank: Callable[[str], int]) -> "Columns":
        names = self.names
        return self.at(sorted(range(len(names)), key=lambda place: rank(names[place])))

    def of(self, design: Design) -> list[Floats]:
        if any(piece.coding for pieces in self.recipe.pieces for piece in pieces):
            every = list(design.block(slice(None)).T)
        else:
            # Plain numbers need no copy.
            every = [np.ones(design.shape[0])] * design.has_intercept + design.compact(slice(None))[
                0
            ]
        return [every[place].astype(np.float64, copy=False) for place in self.places]


class _Term(NamedTuple):
    plain: Term
    indicators: list[Indicator]


class _Side(NamedTuple):
    terms: list[_Term]
    has_intercept: bool


class Specification:
    """`terms` lists every variable of every part, so that all share one model frame."""

    def __init__(
        self,
        sides: Sides,
        others: Sequence[Node],
        data_names: Sequence[str] | None,
        evaluate: Callable[[Node], Value] | None = None,
    ) -> None:
        """With `evaluate`, for their arguments, `i()` and `sunab()` are words of the formula."""
        if sides.response is None:
            raise RxError("the formula needs a response, as in y ~ x")
        self.sides, self._evaluate = sides, evaluate
        self.averaging: Averaging | None = None
        self._places: dict[str, int] = {}
        self._variables: list[Node] = []
        own = expand_formula(Formula(sides.response, sides.regressors, sides.whole.env), data_names)
        refuse_random_effects(own)
        self._place(own.variables[0])
        self._regressors, self._instruments = self._side(own), None
        offsets = tuple(self._place(own.variables[place]) for place in own.offsets)
        if sides.instruments is not None:
            formula = Formula(None, sides.instruments, sides.whole.env)
            self._instruments = self._side(expand_formula(formula, data_names))
        for node in (*(node for effect in sides.effects for node in effect.variables), *others):
            self._place(node)
        terms = tuple(map(self._all_places, self._regressors.terms))
        self.terms = Terms(
            own.formula, tuple(self._variables), terms, own.has_intercept, offsets, sides.whole
        )

    def regressors(self, frame: ModelFrame, choice: ContrastChoice) -> Columns:
        return self._columns(self._regressors, frame, choice)

    def instruments(self, frame: ModelFrame, choice: ContrastChoice) -> Columns | None:
        return self._instruments and self._columns(self._instruments, frame, choice)

    def _place(self, node: Node) -> int:
        place = self._places.setdefault(deparse(node), len(self._variables))
        if place == len(self._variables):
            self._variables.append(node)
        return place

    def _side(self, terms: Terms) -> _Side:
        meanings: dict[int, int | Indicator] = {}
        for place in sorted({place for term in terms.terms for place in term}):
            node = terms.variables[place]
            if self._evaluate and isinstance(node, Call) and function_name(node) in _WORDS:
                meanings[place] = indicator = _WORDS[function_name(node)](node, self._evaluate)
                if function_name(node) == "sunab":
                    self.averaging = averaging_of(node, self._evaluate)
                for variable in indicator.variables:
                    self._place(variable)
            else:
                meanings[place] = self._place(node)
        parts = ([meanings[place] for place in term] for term in terms.terms)
        found = [
            _Term(
                tuple(sorted(part for part in term if isinstance(part, int))),
                [part for part in term if isinstance(part, Indicator)],
            )
            for term in parts
        ]
        return _Side(found, terms.has_intercept)

    def _all_places(self, term: _Term) -> Term:
        inner = (self._place(node) for each in term.indicators for node in each.variables)
        return *term.plain, *inner

    def _columns(self, side: _Side, frame: ModelFrame, choice: ContrastChoice) -> Columns:
        """The usual recipe for the plain terms, with those that have an `i()` put among them."""
        absorbs_constant = any(effect.has_intercept for effect in self.sides.effects)
        has_constant = side.has_intercept or absorbs_constant
        has_intercept = side.has_intercept if self.sides.obeys_zero else has_constant
        terms = replace(frame.terms, has_intercept=has_intercept)
        plain = replace(terms, terms=tuple(t.plain for t in side.terms if not t.indicators))
        used = {terms.variable_labels[place] for term in plain.terms for place in term}
        others = {
            name: c for name, c in choice.chosen.items() if name in frame.columns.keys() - used
        }
        chosen = {name: coding for name, coding in choice.chosen.items() if name not in others}
        usual = build_recipe(frame.with_terms(plain), replace(choice, chosen=chosen))
        builder, usual_pieces = _Indicated(frame, dict(usual.categoricals)), iter(usual.pieces)
        pieces, places = [], [0] * (has_intercept and not absorbs_constant)
        start = int(has_intercept)
        for term in side.terms:
            if term.indicators:
                pieces.append(builder.pieces(term, self._place, has_constant))
                order = builder.occupied(pieces[-1])
                order = order[has_constant and builder.spans_constant(term, self._place) :]
            else:
                pieces.append(next(usual_pieces))
                order = list(range(_width(pieces[-1])))
            places += [start + place for place in order]
            start += _width(pieces[-1])
        terms = replace(terms, terms=tuple(map(self._all_places, side.terms)))
        return Columns(Recipe(terms, builder.categoricals, pieces), places, builder.series)


class _Indicated:
    """Makes the pieces of the terms that have an `i()`."""

    def __init__(self, frame: ModelFrame, categoricals: dict[int, Categorical]) -> None:
        self._frame, self._names = frame, list(frame.columns)
        self.categoricals = categoricals
        self.series: list[Series] = []

    def pieces(
        self, term: _Term, place_of: Callable[[Node], int], has_constant: bool
    ) -> list[Piece]:
        pieces = [
            self._plain(place, self._frame.terms.variable_labels[place]) for place in term.plain
        ]
        for each in term.indicators:
            place = place_of(each.factor)
            drops_first = has_constant and each.by is None and not term.plain
            coding, shown = each.choice.coding(each.name, self._levels(place), drops_first)
            pieces.append(_piece(place, f"{each.name}::", coding))
            by = None if each.by is None else place_of(each.by)
            if by is not None and self._is_factor(by):
                by_coding = each.by_choice.coding(each.by_name, self._levels(by), False)[0]
                pieces.append(_piece(by, f"{each.by_name}::", by_coding))
            elif by is not None and self._frame.variables[by].kind == "logical":
                self._levels(by)
                pieces.append(Piece(by, [each.by_name], Contrasts(np.array([[0.0], [1.0]]), None)))
            elif by is not None:
                pieces.append(Piece(by, [each.by_name], None))
            for ending in [""] if by is None else [f":{name}" for name in pieces[-1].names]:
                names = [
                    f"{each.name}::{n}{ending}" if n in coding.suffixes else None for n in shown
                ]
                self.series += [] if term.plain else [Series(each.name, shown, names)]
        return pieces

    def occupied(self, pieces: list[Piece]) -> list[int]:
        """The columns for combinations of levels that occur. The last piece varies fastest."""
        widths = [len(piece.names) for piece in pieces]
        coded = [(axis, piece) for axis, piece in enumerate(pieces) if piece.coding]
        coded = [(a, p) for a, p in coded if self._frame.variables[p.variable].kind != "logical"]
        seen = None
        if len(coded) > 1:
            cells = np.array([self._column_of_rows(piece) for _, piece in coded])
            seen = set(map(tuple, np.unique(cells, axis=1).T.tolist()))
        return [
            int(np.ravel_multi_index(cell, widths, order="F"))
            for cell in product(*map(range, widths))
            if seen is None or tuple(cell[axis] for axis, _ in coded) in seen
        ]

    def spans_constant(self, term: _Term, place_of: Callable[[Node], int]) -> bool:
        """Is the term two factors with no reference, whose columns add up to one?"""
        each = term.indicators[0]
        is_chosen = any((*each.choice[:2], *each.by_choice[:2]))
        return not (term.plain or is_chosen or each.by is None) and self._is_factor(
            place_of(each.by)
        )

    def _column_of_rows(self, piece: Piece) -> Floats:
        """Which of a piece's columns each row has a one in, or -1."""
        coding = np.zeros((0, 0)) if piece.coding is None else piece.coding.matrix
        codes = Factor.from_value(self._frame.coded[self._names[piece.variable]]).codes
        return np.asarray(np.where(coding.any(axis=1), coding.argmax(axis=1), -1)[codes])

    def _plain(self, place: int, name: str) -> Piece:
        if not is_categorical(self._frame.variables[place]):
            return Piece(place, [name], None)
        return _piece(place, name, indicators(self._levels(place)))

    def _is_factor(self, place: int) -> bool:
        column = self._frame.variables[place]
        return is_categorical(column) and column.kind != "logical"

    def _levels(self, place: int) -> list[str]:
        if place not in self.categoricals:
            name = self._names[place]
            column = self._frame.coded[name]
            is_logical = column.kind == "logical"
            levels = LOGICAL_LEVELS if is_logical else Factor.from_value(column).levels
            self.categoricals[place] = Categorical(
                name, levels, indicators(levels), NULL, is_logical
            )
        return self.categoricals[place].levels


def _piece(place: int, prefix: str, coding: Contrasts) -> Piece:
    return Piece(place, [prefix + suffix for suffix in coding.suffixes], coding)


def _width(pieces: list[Piece]) -> int:
    return int(np.prod([len(piece.names) for piece in pieces]))
