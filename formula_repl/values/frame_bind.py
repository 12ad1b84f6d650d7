"""Data frames, lists and vectors one above another, as `rbind` stacks them."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from formula_repl.errors import RxError, listing, warn
from formula_repl.syntax.deparse import label
from formula_repl.values.bind import Piece, bind_rows
from formula_repl.values.coerce import as_kind, as_text, as_vector, text_items
from formula_repl.values.combine import concatenate, make_unique, recycle
from formula_repl.values.core import Vector, integers, strings
from formula_repl.values.extract import element_attributes, elements_at, fields_of
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame, RowNumbers, is_frame
from formula_repl.values.frame_build import build_frame, make_names
from formula_repl.values.matrix import row_count
from formula_repl.values.stacking import are_twins, stack_vectors
from formula_repl.values.times import in_unit_of


def bind_frames(pieces: Sequence[Piece], *, make_row_names: bool = True) -> Frame:
    """Each piece's rows in turn, under the columns of the first data frame."""
    pieces = [_with_matrix_as_frame(piece) for piece in pieces if len(piece.value)]
    frames = {n: Frame.from_value(p.value) for n, p in enumerate(pieces) if is_frame(p.value)}
    filled = [n for n in range(len(pieces)) if n not in frames or frames[n].nrow]
    if not filled:
        return frames.get(0, Frame([], []))
    model = next((frames[n] for n in filled if n in frames), None) or _model_for(pieces[filled[0]])
    parts = [_aligned(frames.get(n) or _as_rows(pieces[n].value, model), model) for n in filled]
    # Only a data frame can bring a factor new levels.
    add_levels = [n in frames for n in filled]
    columns = [
        _stack_columns([part.columns[place] for part in parts], column, add_levels)
        for place, column in enumerate(model.columns)
    ]
    row_names = _row_names([pieces[n] for n in filled], parts) if make_row_names else None
    return Frame(model.names, columns, row_names, model.attrs)


def _stack_columns(parts: Sequence[Vector], model: Vector, add_levels: Sequence[bool]) -> Vector:
    """Pieces of one column end to end, with the class of `model`."""
    if is_frame(model):
        return bind_frames([Piece("", part) for part in parts]).to_value()
    if len(model.dim or ()) == 2:
        return bind_rows([Piece("", part) for part in parts])
    if model.inherits("factor") and parts[0] is model and are_twins(parts):
        return stack_vectors(parts)
    if model.inherits("factor"):
        return _stack_factors(parts, model, add_levels)
    if model.inherits("Date"):
        parts = [_as_days(part) if part.kind == "character" else part for part in parts]
    if "labels" in model.attrs or fields_of(model):
        return stack_vectors(parts)
    parts = [in_unit_of(part, model) for part in parts]
    joined = concatenate([as_text(part) if part.inherits("factor") else part for part in parts])
    return joined.with_attrs({**model.only("label"), **element_attributes(model)})


def _with_matrix_as_frame(piece: Piece) -> Piece:
    if not piece.is_matrix:
        return piece
    frame = build_frame([(None, "V1", piece.value.without("class"))])
    if piece.value.dimnames[1] is None:
        frame = frame.with_columns((f"V{n + 1}" for n in range(len(frame.names))), frame.columns)
    return Piece(piece.label, frame.to_value())


def _model_for(piece: Piece) -> Frame:
    """With no data frame to follow, a list's names, or else the values, name the columns."""
    cells = as_kind(piece.value, "list").data
    given = (piece.value.names if piece.value.kind == "list" else None) or [""] * len(cells)
    names = [name or label(cell.to_syntax()) for name, cell in zip(given, cells, strict=True)]
    return Frame(make_names(names), map(as_vector, cells))


def _as_rows(value: Vector, model: Frame) -> Frame:
    width = len(model.names)
    if value.kind == "list":
        if len(value) != width or len({row_count(item) for item in value.data}) != 1:
            raise RxError("invalid list argument: all variables should have the same length")
        return Frame(value.names or model.names, map(as_vector, value.data))
    if width % len(value):
        warn("number of columns of result is not a multiple of vector length")
    cells = recycle(value.without("names"), width).with_attrs(element_attributes(value))
    return Frame(model.names, (elements_at(cells, np.array([n])) for n in range(width)))


def _aligned(part: Frame, model: Frame) -> Frame:
    if part.names == model.names:
        return part
    if len(part.names) != len(model.names):
        raise RxError("numbers of columns of arguments do not match")
    if strangers := sorted(set(part.names) ^ set(model.names)):
        hint = f"These are in only one of them: {listing(strangers)}."
        raise RxError("names do not match previous names", hint=hint)
    return part.with_columns(model.names, map(part.column, model.names))


def _stack_factors(parts: Sequence[Vector], model: Vector, add_levels: Sequence[bool]) -> Vector:
    factors = [Factor.from_value(part) for part in parts]
    levels = dict.fromkeys(Factor.from_value(model).levels)
    for part, factor in compress(zip(parts, factors, strict=True), add_levels):
        if part.inherits("factor") or part.kind == "character":
            levels.update(dict.fromkeys(factor.levels))
    if any(level not in levels for factor in factors for level in factor.levels):
        warn("invalid factor level, NA generated")
    place = {level: code for code, level in enumerate(levels)}
    codes = [np.array([*(place.get(n, -1) for n in f.levels), -1])[f.codes] for f in factors]
    ordered = all(part.inherits("ordered") for part in parts if part.inherits("factor"))
    return Factor(np.concatenate(codes), list(levels), ordered).to_value()


def _as_days(texts: Vector) -> Vector:
    try:
        days = np.array([text or "NaT" for text in texts.items()], dtype="datetime64[D]")
    except ValueError:
        raise RxError("character string is not in a standard unambiguous format") from None
    return Vector("double", np.where(np.isnat(days), np.nan, days.astype(float)), np.isnat(days))


def _row_names(pieces: Sequence[Piece], parts: Sequence[Frame]) -> Vector:
    """Rows are numbered afresh until some have names of their own."""
    names, above, is_automatic = [], 0, True
    for (tag, value), part in zip(pieces, parts, strict=True):
        is_vector = value.kind != "list"
        # As in R, a plain vector's tag is not enough to end the numbering.
        is_automatic &= is_vector or (not tag and _is_numbered(part))
        if tag:
            rows = text_items(part.row_names)
            names.append(strings([f"{tag}.{row}" for row in rows] if len(rows) > 1 else [tag]))
        elif is_automatic or is_vector:
            names.append(integers(np.arange(above, above + part.nrow) + 1))
        else:
            names.append(part.row_names)
        above += part.nrow
    if is_automatic:
        return RowNumbers(above)
    joined = concatenate(names)
    is_unique = len(set(joined.data.tolist())) == above
    return joined if is_unique else strings(make_unique(text_items(joined), ""))


def _is_numbered(part: Frame) -> bool:
    if not part.has_row_names:
        return True
    names = part.row_names
    return names.kind == "integer" and np.array_equal(names.data, np.arange(part.nrow) + 1)
