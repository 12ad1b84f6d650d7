"""The fixed and random columns of a mixed model, on the fitted rows or on new ones."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError, listing
from formula_repl.formula.checks import check_columns
from formula_repl.formula.design import Design
from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.new_rows import NewRows
from formula_repl.formula.parts import part_of
from formula_repl.formula.recipe import ContrastChoice, Recipe, build_recipe
from formula_repl.formula.submodels import design_of_terms
from formula_repl.lazy import cached_property
from formula_repl.models.families.mixed.bars import RandomBar
from formula_repl.models.protocol import Basis
from formula_repl.numerics.mixed.covariance import RandomTerm, Structure
from formula_repl.numerics.mixed.effects import distinct
from formula_repl.numerics.solver.estimable import estimable_rows
from formula_repl.numerics.solver.least_squares import least_squares
from formula_repl.syntax.deparse import label
from formula_repl.syntax.nodes import Node
from formula_repl.values.core import Floats, Ints, Vector
from formula_repl.values.factor import Factor

ALIASING = 1e-7


class Groups(NamedTuple):
    """The combinations of some variables that occur, the first variable varying slowest."""

    codes: Ints
    levels: list[str]

    @classmethod
    def of(cls, columns: Sequence[Vector], joiner: str) -> "Groups":
        """A row with a missing value has the code -1."""
        first, *others = (Factor.from_value(column) for column in columns)
        codes, levels = first.codes.astype(np.int64), first.levels
        for other in others:
            count, is_missing = len(other.levels), (codes < 0) | (other.codes < 0)
            keys = codes[~is_missing] * count + other.codes[~is_missing]
            seen, places = distinct(keys, len(levels) * count)
            codes = np.full(len(codes), -1)
            codes[~is_missing] = places
            levels = [
                f"{levels[key // count]}{joiner}{other.levels[key % count]}"
                for key in seen.tolist()
            ]
        return cls(codes, levels)

    @classmethod
    def in_frame(cls, frame: ModelFrame, variables: Sequence[Node], joiner: str) -> "Groups":
        columns = [frame.coded[label(variable)] for variable in variables]
        for variable, column in zip(variables, columns, strict=True):
            if len(column) != frame.nrow or column.missing().any():
                message = f"the grouping '{label(variable)}' must have one level in each row"
                raise RxError(message, variable.span)
        return cls.of(columns, joiner) if columns else cls(np.zeros(frame.nrow, np.int64), [""])

    def holds_constant(self, column: Floats) -> bool:
        one_of_each = np.empty(len(self.levels))
        one_of_each[self.codes] = column
        return bool(np.abs(column - one_of_each[self.codes]).max() <= 1e-10 * np.abs(column).max())

    def to_value(self) -> Vector:
        return Factor(self.codes, self.levels, False).to_value()


@dataclass(frozen=True)
class RandomPart:
    """One bar of the formula, as it was fitted. `joiner` is between the labels in a level."""

    bar: RandomBar
    recipe: Recipe
    groups: Groups
    joiner: str

    @classmethod
    def of(
        cls, bar: RandomBar, frame: ModelFrame, choice: ContrastChoice, joiner: str
    ) -> "RandomPart":
        own = part_of(frame, bar.left)
        if own.terms.terms:
            check_columns(own)
        recipe = build_recipe(own, replace(choice, chosen={}))
        if not recipe.names:
            raise RxError(f"{bar.text} has no effects", bar.left.span)
        return cls(bar, recipe, Groups.in_frame(frame, bar.group, joiner), joiner)

    @property
    def names(self) -> list[str]:
        return self.recipe.names

    @property
    def name(self) -> str:
        return self.bar.group_name

    def columns(self, frame: ModelFrame) -> Floats:
        return Design.of(frame, self.recipe).block(slice(None)).T

    def groups_in(self, rows: NewRows) -> Groups:
        if rows.data is None:
            return self.groups
        return Groups.of(
            rows.columns([label(variable) for variable in self.bar.group]), self.joiner
        )

    def codes_in(self, rows: NewRows, *, allow_new: bool) -> Ints:
        """Each row's place among the fitted levels, or -1 for one that is new or missing."""
        if rows.data is None:
            return self.groups.codes
        try:
            codes, levels = self.groups_in(rows)
        except RxError as error:
            error.hint += " For an average group, give re.form = NA, or level = 0 for lme()."
            raise
        known = {level: place for place, level in enumerate(self.groups.levels)}
        places = np.array([*(known.get(level, -1) for level in levels), -1])[codes]
        if places.min(initial=0) < 0 and not allow_new:
            new = [[*levels, "NA"][code] for code in np.unique(codes[places < 0])]
            raise RxError(
                f"new levels detected in newdata: {listing(new, 5)}",
                hint=f"The fit has no effect for these levels of {self.name}. Give them an effect"
                " of zero with allow.new.levels = TRUE, or leave out all groups with re.form = NA.",
            )
        return places


@dataclass(frozen=True)
class MixedDesign:
    """`kept` are the fixed columns that are not aliased, and `aliases` gives the others by them."""

    frame: ModelFrame
    recipe: Recipe
    kept: Ints
    aliases: Floats
    random: list[RandomPart]

    @classmethod
    def of(cls, frame: ModelFrame, recipe: Recipe, random: list[RandomPart]) -> "MixedDesign":
        design = Design.of(frame, recipe)
        solution = least_squares(design, np.zeros(frame.nrow), frame.weights, ALIASING)
        return cls(frame, recipe, solution.kept, solution.aliases, random)

    def without(self, terms: Collection[int]) -> "MixedDesign":
        places = (place for place in range(len(self.recipe.pieces)) if place not in terms)
        return self.of(
            self.frame, design_of_terms(self.frame, self.recipe, places).recipe, self.random
        )

    @property
    def names(self) -> list[str]:
        return [self.recipe.names[place] for place in self.kept]

    @property
    def dropped_names(self) -> list[str]:
        return [self.recipe.names[place] for place in self.dropped]

    @property
    def dropped(self) -> Ints:
        return np.setdiff1d(np.arange(len(self.recipe.names)), self.kept)

    @property
    def column_terms(self) -> Ints:
        return self.recipe.column_terms[self.kept]

    @property
    def x(self) -> Floats:
        """The kept columns, as (columns, rows)."""
        columns = Design.of(self.frame, self.recipe).block(slice(None)).T
        return columns if len(self.kept) == len(columns) else columns[self.kept]

    @property
    def offset(self) -> Floats:
        return np.zeros(self.frame.nrow) if self.frame.offset is None else self.frame.offset

    def basis(self, rows: NewRows) -> Basis:
        x = rows.design(self.recipe).block(slice(None))
        if not len(self.dropped):
            return Basis(x, rows.offset)
        kept = x[:, self.kept]
        return Basis(kept, rows.offset, estimable_rows(kept, x[:, self.dropped], self.aliases))

    def structure_on(self, rows: Ints | slice) -> Structure:
        return Structure(
            [
                RandomTerm(
                    part.name,
                    part.groups.codes[rows],
                    len(part.groups.levels),
                    part.columns(self.frame)[:, rows],
                    part.bar.shape,
                )
                for part in self.random
            ]
        )

    @cached_property
    def structure(self) -> Structure:
        return self.structure_on(slice(None))

    @property
    def by_group(self) -> dict[str, list[int]]:
        """The places in `random` of each grouping's terms."""
        places: dict[str, list[int]] = {}
        for place, part in enumerate(self.random):
            places.setdefault(part.name, []).append(place)
        return places

    @property
    def level_counts(self) -> dict[str, int]:
        return {part.name: len(part.groups.levels) for part in self.random}

    @property
    def term_names(self) -> list[str]:
        """A grouping's second term is "g.1"."""
        counts = {place: count for own in self.by_group.values() for count, place in enumerate(own)}
        return [f"{p.name}.{counts[i]}" if counts[i] else p.name for i, p in enumerate(self.random)]
