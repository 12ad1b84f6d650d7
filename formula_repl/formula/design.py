"""The design matrix: a recipe applied to rows, a block at a time."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import chain
from math import prod
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError, listing, suggestion
from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.kept_rows import KeptRows, numbers_at
from formula_repl.formula.recipe import Piece, Recipe
from formula_repl.lazy import cached_property
from formula_repl.numerics.solver.blocks import Coded, CompactRows, Layout, Strand
from formula_repl.values.coerce import as_floats, describe, text_items
from formula_repl.values.core import Array, Floats, Ints, Vector, integers
from formula_repl.values.factor import Factor, is_categorical
from formula_repl.values.limits import require_memory
from formula_repl.values.matrix import matrix
from formula_repl.values.record import wrap

_BLOCK_CELLS = 2**18
# A variable whose range is less than this share of its size is far from zero.
_FAR_FROM_ZERO = 1e-3

# Gives some rows of a numeric variable, with a row of the result for each of its columns.
_Numbers = Callable[[slice], Array]


class _Term(NamedTuple):
    """The numbers in a term, and the codes of each of its factors with their count of levels."""

    numbers: list[_Numbers]
    factors: list[tuple[Ints, int]]


class Design(CompactRows):
    """Holds each variable as numbers or level codes, and makes columns only when asked."""

    def __init__(self, recipe: Recipe, variables: Sequence[Vector | None], nrow: int) -> None:
        self.recipe = recipe
        self.shape = nrow, recipe.terms.has_intercept + sum(recipe.widths)
        self.has_intercept = recipe.terms.has_intercept
        self._numbers: dict[int, _Numbers] = {}
        # These count from 1, with 0 for NA, as a factor's own do.
        self._codes: dict[int, Ints] = {}
        for piece in chain.from_iterable(recipe.pieces):
            place = piece.variable
            if (
                (column := variables[place]) is None
                or place in self._numbers
                or place in self._codes
            ):
                continue
            if piece.coding is None:
                self._numbers[place] = self._reader(piece, column)
            else:
                self._codes[place] = level_codes(*recipe.categoricals[place][:2], column)

    @classmethod
    def of(cls, frame: ModelFrame, recipe: Recipe) -> "Design":
        return cls(recipe, list(frame.coded.values()), frame.nrow)

    def block(self, rows: slice) -> Floats:
        """Some rows of the matrix. A row with a missing value has NaN in the columns it affects."""
        height = len(range(*rows.indices(self.shape[0])))
        require_memory(height * self.shape[1], "a design matrix")
        columns = np.empty((self.shape[1], height))
        start = int(self.has_intercept)
        columns[:start] = 1.0
        for pieces, width in zip(self.recipe.pieces, self.recipe.widths, strict=True):
            crossed = self._columns(pieces[0], rows)
            for piece in pieces[1:]:
                crossed = _crossed(crossed, self._columns(piece, rows))
            columns[start : start + width] = crossed
            start += width
        return columns.T

    def blocks(self) -> Iterator[tuple[slice, Floats]]:
        """The whole matrix, in pieces small enough to stay in the cache. There is at least one."""
        step = max(256, _BLOCK_CELLS // max(self.shape[1], 1))
        for start in range(0, max(self.shape[0], 1), step):
            yield slice(start, start + step), self.block(slice(start, start + step))

    def to_matrix(self, row_labels: Vector) -> Vector:
        """What `model.matrix` gives."""
        result = matrix(self.block(slice(None)), row_labels, self.recipe.names)
        result = result.with_attr("assign", integers(self.recipe.assign))
        return result.with_attr("contrasts", wrap(self.recipe.contrasts or None))

    def compact(self, rows: slice) -> tuple[list[Array], list[Coded]]:
        """The rows must have no missing values."""
        dense: list[Array] = []
        coded: list[Coded] = []
        for numbers, factors in self._terms:
            if not factors and len(numbers) == 1 and len(columns := numbers[0](rows)) == 1:
                dense.append(columns[0])
                continue
            parts = [read(rows) for read in numbers]
            if not factors:
                dense.extend(reduce(_crossed, parts))
                continue
            (first, stride), *others = factors
            cells = first[rows] - 1
            for codes, count in others:
                cells += stride * (codes[rows] - 1)
                stride *= count
            coded += [Coded(cells, v) for v in (reduce(_crossed, parts) if parts else [None])]
        return dense, coded

    def varying_shares(self) -> Floats:
        """A timestamp times a dummy is nearly that dummy, and centring the column cannot help."""
        shares = {}
        for place, read in self._numbers.items():
            numbers = read(slice(None)).astype(np.float64, copy=False)
            low, high = numbers.min(initial=np.inf), numbers.max(initial=-np.inf)
            is_far = 0 < high - low < _FAR_FROM_ZERO * max(-low, high)
            shares[place] = (high - low) / max(-low, high) if is_far else 1.0
        by_term = [
            # A lone variable beside an intercept is centred.
            1.0 if len(term) == 1 and self.has_intercept else prod(shares.get(v, 1) for v in term)
            for term in self.recipe.terms.terms
        ]
        return np.array([*by_term, 1.0])[self.recipe.column_terms]

    @cached_property
    def layout(self) -> Layout:
        start = int(self.has_intercept)
        dense, strands = list(range(start)), []
        for pieces, width in zip(self.recipe.pieces, self.recipe.widths, strict=True):
            places = np.arange(start, start + width)
            if any(piece.coding for piece in pieces):
                strands += _strands(pieces, places)
            else:
                dense += places.tolist()
            start += width
        return Layout(np.array(dense, dtype=np.int64), strands)

    @cached_property
    def _terms(self) -> list[_Term]:
        return [
            _Term(
                [self._numbers[piece.variable] for piece in pieces if piece.coding is None],
                [(self._codes[p.variable], len(p.coding.matrix)) for p in pieces if p.coding],
            )
            for pieces in self.recipe.pieces
        ]

    def _columns(self, piece: Piece, rows: slice) -> Floats:
        if piece.coding is None:
            return self._numbers[piece.variable](rows)
        codes = self._codes[piece.variable][rows]
        columns: Floats = piece.coding.matrix.T.take(codes - 1, axis=1)
        if np.count_nonzero(codes) < len(codes):
            columns[:, codes == 0] = np.nan
        return columns

    def _reader(self, piece: Piece, column: Vector) -> _Numbers:
        name, width = self.recipe.terms.variable_labels[piece.variable], len(piece.names)
        if column.kind != "double" and is_categorical(column) and not column.missing().all():
            raise RxError(f"'{name}' was fitted as numbers, but here it is {describe(column)}")
        if len(column) != self.shape[0] * width:
            raise RxError(f"'{name}' was fitted with {width} column{'s' * (width > 1)}")
        if isinstance(column, KeptRows):
            return lambda rows: numbers_at(column, rows)[None]
        # Whole numbers are converted a block at a time, to save a copy.
        is_whole = column.kind == "integer" and column.na is None
        numbers = (column.data if is_whole else as_floats(column)).reshape(width, self.shape[0])
        return lambda rows: numbers[:, rows]


def _crossed(first: Array, second: Array) -> Floats:
    """The product of each row of one with each row of the other, the first varying fastest."""
    crossed = np.multiply(second[:, None], first, dtype=np.float64)
    return crossed.reshape(len(first) * len(second), first.shape[1])


def _strands(pieces: list[Piece], places: Ints) -> list[Strand]:
    """A strand for each product of a term's numeric columns."""
    slowest_first = pieces[::-1]
    codings = [piece.coding.matrix for piece in slowest_first if piece.coding]
    factors = tuple(piece.variable for piece in pieces if piece.coding)
    numeric_first = sorted(range(len(pieces)), key=lambda axis: bool(slowest_first[axis].coding))
    grid = places.reshape([len(piece.names) for piece in slowest_first]).transpose(numeric_first)
    coding = reduce(_crossed_codings, codings)
    return [Strand(own, coding, factors) for own in grid.reshape(-1, coding.shape[1])]


def _crossed_codings(slower: Floats, faster: Floats) -> Floats:
    return np.kron(slower, faster).astype(np.float64, copy=False)


def level_codes(name: str, known: list[str], column: Vector) -> Ints:
    """Each row's place among the known levels, from 1."""
    levels = column.attr("levels") if column.inherits("factor") else None
    if levels is not None and text_items(levels) == known:
        return column.data
    given = Factor.from_value(column)
    codes = given.with_levels(known).codes
    if codes is not given.codes and (unknown := (codes < 0) & (given.codes >= 0)).any():
        new = [given.levels[code] for code in np.unique(given.codes[unknown])]
        raise RxError(
            f"factor {name} has new level{'s' * (len(new) > 1)} {listing(new)}",
            hint=f"The fit knows {listing(known)}. {suggestion(new[0], known)}".rstrip(),
        )
    return codes + 1
