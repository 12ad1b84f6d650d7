"""What a subscript selects, as positions counted from 0, with -1 for NA."""

from operator import indexOf
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError, suggestion
from formula_repl.numerics.arrays import least
from formula_repl.values.coerce import as_floats, as_vector, describe
from formula_repl.values.combine import match_positions
from formula_repl.values.core import NULL, Floats, Ints, Scalar, Value, Vector

# None is the gap in `x[1, ]`.
Subscript = Value | None
# numpy subtracts this sooner than it does a Python number.
_ONE: Ints = np.array(1)
# Stands for NA while positions are added up: it stays negative, and many of it do not overflow.
_GAP = -(2**55)
_FEW_NAMES = 8


class Selection(NamedTuple):
    """Positions may lie past the end; names that were not found are given places there."""

    positions: Ints
    new_names: tuple[str, ...] = ()


def ordinary(subscript: Subscript, length: int) -> slice | Ints | None:
    """The positions, if they are given by numbers or a mask and none is NA or past the end."""
    if subscript is None:
        return slice(0, length)
    if not isinstance(subscript, Vector) or subscript.na is not None:
        return None
    if (run := subscript.run) is not None and run.step == 1 and 0 < run.start <= run.stop:
        return slice(run.start - 1, run.stop - 1) if run.stop <= length + 1 else None
    if subscript.kind == "logical":
        return subscript.data.nonzero()[0] if len(subscript) == length else None
    if subscript.kind != "integer" and subscript.kind != "double":
        return None
    if type(subscript) is Scalar:
        return _one_number(subscript.item, length)
    if not len(numbers := subscript.data):
        return None
    lowest, highest = numbers.item(numbers.argmin()), numbers.item(numbers.argmax())
    if lowest >= 1 and highest <= length:
        whole: Ints = numbers if subscript.kind == "integer" else numbers.astype(np.int64)
        return whole - _ONE
    return _all_but(numbers, length) if -length <= lowest and highest <= -1 else None


def spelt_out(positions: slice | Ints) -> Ints:
    return np.arange(positions.start, positions.stop) if type(positions) is slice else positions


def select(subscript: Subscript, length: int, names: Vector | None) -> Selection:
    if (positions := ordinary(subscript, length)) is not None:
        return Selection(spelt_out(positions))
    index = as_vector(NULL) if subscript is NULL else subscript
    if not isinstance(index, Vector) or index.kind == "list":
        raise RxError(f"invalid subscript type '{(index or NULL).type_name}'")
    if index.kind == "character":
        return _by_name(index, length, names)
    if index.kind == "logical":
        return Selection(_by_mask(index, length))
    return Selection(_by_number(index, length))


def present(subscript: Subscript, length: int, names: Vector | None) -> slice | Ints | None:
    """Like `ordinary`, and also for a few names that are all there."""
    found = ordinary(subscript, length)
    return _all_named(subscript, names) if found is None else found


def select_within(subscript: Subscript, length: int, names: Vector | None) -> Ints:
    """Positions along one dimension of an array, which cannot grow."""
    if (found := present(subscript, length, names)) is not None:
        return spelt_out(found)
    positions, unknown = select(subscript, length, names)
    if unknown:
        nearest = suggestion(unknown[0], [] if names is None else names.data.tolist())
        hint = f"Nothing there is named '{unknown[0]}'. {nearest}".strip()
        raise RxError("subscript out of bounds", hint=hint)
    if np.count_nonzero(positions >= length):
        hint = f"It asks for number {positions.max() + 1} of {length}."
        raise RxError("subscript out of bounds", hint=hint)
    return positions


def select_one(subscript: Subscript, length: int, names: Vector | None) -> Selection:
    """The single position that `[[` takes."""
    if not isinstance(subscript, Vector) or len(subscript) != 1:
        what = "nothing" if subscript is None else describe(subscript)
        raise RxError(f"[[ ]] takes one position or name, not {what}")
    if subscript.kind == "logical" and subscript.na is None:
        subscript = Vector("integer", subscript.data.astype(np.int64))
    selection = select(subscript, 1 if subscript.na is not None else length, names)
    if len(selection.positions) != 1:
        raise RxError(f"[[ ]] must select one element, and this selects {len(selection.positions)}")
    return selection


def select_along(x: Vector, subscripts: list[Subscript]) -> list[Ints]:
    """The positions along each dimension that its subscript selects."""
    if len(dim := x.dim or ()) != len(subscripts):
        shape = f"has {len(dim)} dimensions" if dim else "has no rows and columns"
        raise RxError("incorrect number of dimensions", hint=f"The object {shape}.")
    return list(map(select_within, subscripts, dim, x.dimnames))


def array_cells(x: Vector, along: list[Ints]) -> Ints:
    """The flat positions of the cells at some positions along each dimension."""
    cells, offset, stride = None, 0, 1
    for positions, extent in zip(along, x.dim or (), strict=True):
        if len(positions) == 1 and (only := positions.item()) >= 0:
            offset += only * stride
        else:
            steps = positions * stride
            if len(steps) and least(positions) < 0:
                steps[positions < 0] = _GAP
            cells = steps if cells is None else (steps[:, None] + cells).ravel()
        stride *= extent
    return np.array([offset]) if cells is None else np.maximum(cells + offset, -1)


def coordinate_cells(x: Vector, subscript: Subscript) -> Ints | None:
    """The flat positions for a matrix with one row of coordinates per cell, if it is one."""
    if not isinstance(subscript, Vector) or subscript.kind == "logical" or not x.dim:
        return None
    shape = subscript.dim or ()
    if len(shape) != 2 or shape[1] != len(x.dim):
        return None
    rows, stride = shape[0], 1
    cells, unknown = np.zeros(rows, dtype=np.int64), np.zeros(rows, dtype=bool)
    for axis, (extent, names) in enumerate(zip(x.dim, x.dimnames, strict=True)):
        column = subscript.take(slice(axis * rows, (axis + 1) * rows))
        if column.kind != "character" and (as_floats(column) < 1).any():
            raise RxError("a matrix of subscripts must hold positive numbers")
        positions = select_within(column, extent, names)
        cells, unknown = cells + positions * stride, unknown | (positions < 0)
        stride *= extent
    return np.where(unknown, -1, cells)


def _all_named(subscript: Subscript, names: Vector | None) -> slice | Ints | None:
    """The positions of a few names, if all are there."""
    if names is None or not isinstance(subscript, Vector) or subscript.kind != "character":
        return None
    if not 0 < len(wanted := subscript.items()) <= _FEW_NAMES or not all(wanted):
        return None
    labels = names.data
    try:
        places = [indexOf(labels, name) for name in wanted]
    except ValueError:
        return None
    return np.array(places) if len(places) > 1 else slice(places[0], places[0] + 1)


def _by_name(index: Vector, length: int, names: Vector | None) -> Selection:
    positions = np.full(len(index), -1) if names is None else match_positions(index, names)
    added: dict[str, int] = {}
    for place in (positions < 0).nonzero()[0].tolist():
        if index.na is None or not index.na[place]:
            positions[place] = added.setdefault(index.data[place], length + len(added))
    return Selection(positions, tuple(added))


def _by_mask(index: Vector, length: int) -> Ints:
    chosen, na = index.data, index.na
    if 0 < len(chosen) < length:
        chosen, na = np.resize(chosen, length), None if na is None else np.resize(na, length)
    if na is None:
        return chosen.nonzero()[0]
    positions = np.flatnonzero(chosen | na)
    return np.where(na[positions], -1, positions)


def _by_number(index: Vector, length: int) -> Ints:
    numbers = index.data
    na = ~np.isfinite(as_floats(index))
    whole = np.where(na, 0, np.clip(numbers, -(2**62), 2**62)).astype(np.int64)
    if not (whole < 0).any():
        return (whole - 1)[(whole > 0) | na]
    if (whole > 0).any() or na.any():
        raise RxError("can't mix positive and negative subscripts, or negative ones and NA")
    return _all_but(whole[(whole < 0) & (whole >= -length)], length)


def _one_number(number: float, length: int) -> slice | Ints | None:
    if 1 <= number <= length:
        return slice(int(number) - 1, int(number))
    if not -length <= number <= -1:
        return None
    if (left_out := -int(number) - 1) in (0, length - 1):
        return slice(0, length - 1) if left_out else slice(1, length)
    positions = np.arange(1, length)
    positions[:left_out] -= _ONE
    return positions


def _all_but(negatives: Floats | Ints, length: int) -> Ints:
    is_left_out = np.zeros(length, dtype=bool)
    # The bits of -n, turned over, are n - 1.
    is_left_out[~negatives.astype(np.int64, copy=False)] = True
    return (~is_left_out).nonzero()[0]
