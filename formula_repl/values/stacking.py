"""Pieces of a column, or whole data frames, one under another."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain

import numpy as np

from formula_repl.errors import RxError
from formula_repl.numerics.segments import Segments
from formula_repl.values.clock import from_clock
from formula_repl.values.coerce import as_kind, as_text, as_vector
from formula_repl.values.combine import combine, concatenate, match_positions
from formula_repl.values.core import Vector, list_of
from formula_repl.values.extract import element_attributes, elements_at, fields_of
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame, RowNumbers, is_frame, rows_at
from formula_repl.values.matrix import row_count, shaped
from formula_repl.values.times import (
    in_one_unit,
    in_unit_of,
    is_moment,
    seconds_of,
    times,
    zone_name,
)

Stack = Callable[[Sequence[Vector]], Vector]
_MANY = 8
_OF_EACH_ELEMENT = {"class", "levels", "tzone", "units"}


def is_untyped(piece: Vector) -> bool:
    """A plain NA fits in a column of any type."""
    return piece.kind == "logical" and bool(piece.missing().all())


def are_twins(pieces: Sequence[Vector]) -> bool:
    """Are these many, with the very same attributes, as when they were cut from one vector?"""
    if len(pieces) < _MANY or not pieces[0].attrs.keys() <= _OF_EACH_ELEMENT:
        return False
    kind, attrs = pieces[0].kind, pieces[0].attrs
    return all(piece.kind == kind and piece.attrs == attrs for piece in pieces)


def stack_vectors(pieces: Sequence[Vector]) -> Vector:
    """Pieces end to end. Factors pool their levels, and dates stay dates."""
    if len(pieces) == 1:
        return pieces[0]
    if not any(piece.attrs for piece in pieces):
        return concatenate(pieces)
    if are_twins(pieces):
        return concatenate(pieces).with_attrs(stack_vectors(pieces[:2]).attrs)
    pieces = in_one_unit(_dates_as_times(pieces))
    typed = [piece for piece in pieces if not is_untyped(piece)] or pieces
    if all(map(is_frame, pieces)):
        return stack_frames([Frame.from_value(piece) for piece in pieces]).to_value()
    if all(len(piece.dim or ()) == 2 for piece in pieces):
        return _stack_matrices(pieces)
    if all(piece.inherits("factor") for piece in typed):
        return _stack_factors([Factor.from_value(piece) for piece in pieces], typed[0])
    if any(map(fields_of, pieces)):
        return _stack_spans(pieces, typed[0])
    if any("labels" in piece.attrs for piece in pieces):
        return _stack_labelled(pieces)
    plain = [as_text(piece) if piece.inherits("factor") else piece for piece in pieces]
    is_alike = all(piece.classes == typed[0].classes for piece in typed)
    return concatenate(plain).with_attrs(element_attributes(typed[0]) if is_alike else {})


def stack_alike(pieces: Sequence[Vector]) -> Vector:
    """As `stack_vectors`, but text and numbers do not mix, as the tidyverse insists."""
    if len({piece.kind for piece in pieces}) == 1 and not any(piece.attrs for piece in pieces):
        return stack_vectors(pieces)
    if are_twins(pieces):
        return stack_vectors(pieces)
    sorts = {_sort_of(piece) for piece in pieces if not is_untyped(piece)}
    if len(sorts) > 1:
        raise RxError(f"cannot combine {' with '.join(sorted(sorts))} in one column")
    return stack_vectors(pieces)


def with_filler(column: Vector, filler: Vector) -> Vector:
    """A column with one more value, which leaves whole numbers whole if it can."""
    if row_count(filler) != 1:
        raise RxError(f"a value to fill in with must be single, not {row_count(filler)} values")
    if column.kind == "integer" and filler.kind == "double" and filler.data[0] % 1 == 0:
        filler = as_kind(filler, "integer")
    if column.kind == "logical" and filler.is_numeric and not is_untyped(column):
        filler = as_kind(filler, "logical") if filler.data[0] in (0, 1) else filler
    if column.inherits("factor") and filler.kind == "character":
        own = Factor.from_value(column)
        if filler.data[0] in own.levels:
            filler = Factor.from_value(filler).with_levels(own.levels).to_value()
    return stack_alike([column, in_unit_of(filler, column)])


def _dates_as_times(pieces: Sequence[Vector]) -> Sequence[Vector]:
    """Among times, a date is its midnight in their zone."""
    zone = next((zone_name(piece) for piece in pieces if piece.inherits("POSIXct")), None)
    if zone is None:
        return pieces
    return [
        times(from_clock(seconds_of(piece), zone), zone) if piece.inherits("Date") else piece
        for piece in pieces
    ]


def _sort_of(piece: Vector) -> str:
    if piece.kind == "character" or piece.inherits("factor"):
        return "text"
    return "lists" if piece.kind == "list" else "dates" if is_moment(piece) else "numbers"


def stack_frames(frames: Sequence[Frame], stack: Stack = stack_vectors) -> Frame:
    """Frames one under another, matched by name, with NA where one lacks a column."""
    names = list(dict.fromkeys(chain.from_iterable(frame.names for frame in frames)))
    rows = Segments(np.array([frame.nrow for frame in frames], dtype=np.int64))

    def with_gaps(pieces: Mapping[int, Vector]) -> Vector:
        joined = stack(list(pieces.values()))
        if len(pieces) == len(frames):
            return joined
        is_there = rows.spread(np.bincount(list(pieces), minlength=len(frames)) > 0)
        return rows_at(joined, np.where(is_there, np.cumsum(is_there) - 1, -1))

    if all(frame.names == names for frame in frames):
        columns = list(map(stack, zip(*(frame.columns for frame in frames), strict=True)))
    else:
        found: dict[str, dict[int, Vector]] = {name: {} for name in names}
        for turn, frame in enumerate(frames):
            for name, column in frame.items():
                found[name][turn] = column
        columns = list(map(with_gaps, found.values()))
    nrow = int(rows.counts.sum())
    return Frame(names, columns, RowNumbers(nrow), frames[0].attrs if frames else None)


def _stack_factors(factors: list[Factor], first: Vector) -> Vector:
    levels = list(dict.fromkeys(level for factor in factors for level in factor.levels))
    codes = np.concatenate([factor.with_levels(levels).codes for factor in factors])
    return Factor(codes, levels, first.inherits("ordered")).to_value()


def _stack_spans(pieces: Sequence[Vector], model: Vector) -> Vector:
    spans = [elements_at(model, np.full(len(p), -1)) if is_untyped(p) else p for p in pieces]
    fields = [own for span in spans if (own := fields_of(span)) and span.classes == model.classes]
    if len(fields) < len(spans):
        raise RxError("a period or an interval can be joined only with another")
    joined = list_of(map(stack_vectors, zip(*(own.data for own in fields), strict=True)))
    return concatenate(spans).with_attrs(
        {**model.only("class"), "fields": joined.with_attrs(fields[0].attrs)}
    )


def _stack_labelled(pieces: Sequence[Vector]) -> Vector:
    """Value labels are pooled. Where two pieces label one code, the first has its way."""
    labelled = [piece for piece in pieces if "labels" in piece.attrs]
    labels = as_vector(combine(piece.attrs["labels"] for piece in labelled))
    first = np.flatnonzero(match_positions(labels, labels) == np.arange(len(labels)))
    attrs = {**element_attributes(labelled[0]), "labels": elements_at(labels, first)}
    plain = [as_text(piece) if piece.inherits("factor") else piece for piece in pieces]
    return concatenate(plain).with_attrs(attrs)


def _stack_matrices(pieces: Sequence[Vector]) -> Vector:
    widths = {(piece.dim or (0, 0))[1] for piece in pieces}
    if len(widths) > 1:
        raise RxError("matrices of different widths cannot share a column")
    width, heights = widths.pop(), [row_count(piece) for piece in pieces]
    columns = [
        piece.take(slice(place * height, (place + 1) * height))
        for place in range(width)
        for piece, height in zip(pieces, heights, strict=True)
    ]
    return shaped(concatenate(columns), (sum(heights), width), None, pieces[0].dimnames[1])
