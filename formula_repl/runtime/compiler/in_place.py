"""`x[i] <- v` without copying `x`, so that filling a vector takes linear time.

The first such assignment copies `x` and marks the copy as owned by its environment;
later ones write straight into it. Reading `x` in any way that could keep it clears
the mark (see `share`). In `d$y[i] <- v`, the list owns its column in the same way.
"""

import numpy as np

from formula_repl.numerics.arrays import least
from formula_repl.runtime.compiler.cells import (
    Subscripts,
    cell_of,
    frame_column,
    is_ordinary,
    line_of,
    name_of,
)
from formula_repl.values.coerce import KIND_RANK
from formula_repl.values.core import FILLERS, NULL, Array, Scalar, Value, Vector, scalar, strings
from formula_repl.values.environment import Environment, Promise, notice_bindings
from formula_repl.values.held import Held, boxed, is_plain
from formula_repl.values.matrix import row_count
from formula_repl.values.subscripts import array_cells, ordinary, select_along

# An operator, `$`, `[` or `[[`, and its subscripts.
Step = tuple[str, Subscripts]
_Cells = int | slice | Array

_FEW_NAMES = 30
# The kinds of vector that can take a bare number as they are.
_TAKERS = {float: ("double",), int: ("double", "integer"), bool: ("double", "integer", "logical")}


def overwrite(
    x: Held, home: Environment, operator: str, subscripts: Subscripts, held: Held
) -> bool:
    """Write into a vector that is owned already, if it can take the value as it is."""
    if type(x) is not Vector or x.owner is not home:
        return False
    kind = x.kind
    if kind == "list":
        if operator == "[" or held is NULL or "class" in x.attrs:
            return False
        held = boxed(held)
    elif operator == "$":
        return False
    elif not (type(held) is float and kind == "double") and kind not in _TAKERS.get(type(held), ()):
        if type(held) is Scalar and held.kind == kind:
            held = held.item
        elif is_plain(held) and held.kind == kind and len(held.data) == 1:
            held = held.data.item()
        else:
            return operator == "[" and _overwrite_several(x, subscripts, held)
    if (cell := cell_of(x, subscripts)) is None:
        if x.attrs or x.na is not None or not _is_just_past(x, subscripts):
            return operator == "[" and _overwrite_several(x, subscripts, Scalar(kind, held))
        cell, x.data = len(x.data), _one_longer(x.data)
    x.data[cell] = held
    if x.na is not None:
        _mark(x, cell, False)
    return True


def _overwrite_several(x: Vector, subscripts: Subscripts, items: Held) -> bool:
    if not isinstance(items, Vector) or items.kind != x.kind or "class" in items.attrs:
        return False
    if (cells := _several_cells(x, subscripts, len(items))) is not None:
        _write(x, cells, items)
    return cells is not None


def _is_just_past(x: Vector, subscripts: Subscripts) -> bool:
    place = subscripts[0]
    return len(subscripts) == 1 and type(place) in (int, float) and place == len(x.data) + 1


def assign_in_place(
    home: Environment, name: str, steps: list[Step], held: Held, env: Environment
) -> bool:
    """Do the assignment if it is a simple one. False leaves it to the replacement functions."""
    root = home.held(name)
    target = root = root.held if isinstance(root, Promise) else root
    if isinstance(root, Environment):
        if not _assign_in_environment(root, steps, held, env):
            return False
        home.variables[name] = root
        return True
    path = []
    for operator, subscripts in steps[:-1]:
        if operator == "[" or type(target) is not Vector or not _is_usual(target, operator, env):
            return False
        if (position := cell_of(target, subscripts)) is None:
            return False
        path.append(position)
        target = target.data[position]
    operator, subscripts = steps[-1]
    if type(root) is not Vector or type(target) is not Vector:
        return False
    has_rows = operator == "[" and subscripts[0] is not None
    if has_rows and (place := frame_column(target, subscripts)) is not None:
        path.append(place)
        target, subscripts = target.data[place], subscripts[:1]
    if "class" in target.attrs and not is_ordinary(target, f"{operator}<-", env):
        return False
    if target.inherits("data.frame") and not _replaces_column(target, subscripts, held):
        return False
    if (items := _items_to_store(target, operator, boxed(held))) is None:
        return False
    cells = _cells_to_write(target, operator, subscripts, len(items))
    # A long vector is filled by name through an index, which also gives new names their places.
    is_by_index = cells is None or len(target.data) > _FEW_NAMES
    is_single = is_by_index and len(subscripts) == 1 and len(items) == 1 and not target.dim
    label = name_of(subscripts[0]) if is_single else ""
    if cells is None and not label:
        return False
    target = home.variables[name] = _owned(root, home)
    for position in path:
        child = target.data[position] = _owned(target.data[position], target)
        target = child
    _write(target, _place_for(target, label) if cells is None or label else cells, items)
    return True


def _assign_in_environment(
    scope: Environment, steps: list[Step], held: Held, env: Environment
) -> bool:
    """`e$x[i] <- v` is `x[i] <- v`, done in e."""
    (operator, subscripts), *rest = steps
    name = name_of(subscripts[0]) if operator != "[" and len(subscripts) == 1 else ""
    if not name or not _is_usual(scope, operator, env):
        return False
    if rest:
        return name in scope.variables and assign_in_place(scope, name, rest, held, env)
    notice_bindings((name,))
    scope.variables[name] = held
    return True


def _replaces_column(frame: Vector, subscripts: Subscripts, held: Held) -> bool:
    """Is this `d$y <- v`, for a column that is there and plain values that fill it?"""
    is_filled = type(held) is Vector and not held.attrs and len(held) == row_count(frame)
    return is_filled and len(subscripts) == 1 and cell_of(frame, subscripts) is not None


def _is_usual(x: Value, operator: str, env: Environment) -> bool:
    if "class" not in x.attrs:
        return is_ordinary(x, operator, env)
    return is_ordinary(x, operator, env) and is_ordinary(x, f"{operator}<-", env)


def _items_to_store(target: Vector, operator: str, value: Value) -> Vector | None:
    if target.kind == "list":
        # `_write` stores a `Scalar`'s item as it is.
        return Scalar("list", value) if operator != "[" and value is not NULL else None
    if not isinstance(value, Vector) or "class" in value.attrs or operator == "$":
        return None
    if target.kind == "character":
        return value if value.kind == "character" else None
    return value if KIND_RANK[value.kind] <= KIND_RANK[target.kind] else None


def _cells_to_write(
    target: Vector, operator: str, subscripts: Subscripts, count: int
) -> _Cells | None:
    if count == 1 and (cell := cell_of(target, subscripts)) is not None:
        return cell
    if count == 1 and not target.attrs and _is_just_past(target, subscripts):
        return len(target)
    return _several_cells(target, subscripts, count) if operator == "[" else None


def _several_cells(target: Vector, subscripts: Subscripts, count: int) -> slice | Array | None:
    """The cells that `[` selects, if they are all there and suit so many new values."""
    cells: slice | Array | None = line_of(target, subscripts)
    if cells is None:
        given = [None if held is None else boxed(held) for held in subscripts]
        if len(given) > 1:
            cells = array_cells(target, select_along(target, given))
            if len(cells) and least(cells) < 0:
                return None
        elif given[0] is None or given[0].dim is None or given[0].type_name == "logical":
            cells = ordinary(given[0], len(target.data))
    if cells is None or not count or not len(target.data):
        return None
    size = len(target.data[cells]) if type(cells) is slice else len(cells)
    return cells if count in (1, size) else None


def _owned(vector: Vector, owner: object) -> Vector:
    if vector.owner is owner:
        return vector
    # The copy shares a list's parts, so no other owner may write into them now.
    vector.owner = None
    na = None if vector.na is None else vector.na.copy()
    copy = Vector(vector.kind, vector.data.copy(), na, vector.attrs)
    copy.owner = owner
    return copy


def _place_for(target: Vector, name: str) -> int:
    """Where an owned vector has this name. A new name is added at the end."""
    names = target.attr("names")
    if names is None or target.places is None:
        # A copy, so that no other vector grows into the same spare room.
        names = strings([""] * len(target) if names is None else names.items())
        target.places = {each: i for i, each in reversed(list(enumerate(names.data)))}
    place = target.places.setdefault(name, len(target))
    if place == len(target):
        names = Vector("character", names.data, names.na)
        _write(names, place, scalar(name))
    target.attrs = {**target.attrs, "names": names}
    return place


def _write(target: Vector, cells: _Cells, items: Vector) -> None:
    if isinstance(cells, int) and cells == len(target.data):
        target.data = _one_longer(target.data)
        target.na = None if target.na is None else _one_longer(target.na)
    if type(items) is Scalar:
        target.data[cells] = items.item
    else:
        data = items.data
        if items.na is not None:
            data = np.where(items.na, FILLERS[target.kind], data)
        target.data[cells] = data[0] if isinstance(cells, int) else data
    if target.na is None and items.na is not None:
        target.na = np.zeros(len(target), dtype=bool)
    if target.na is not None:
        gaps = False if items.na is None else items.na[0] if len(items) == 1 else items.na
        _mark(target, cells, gaps)


def _mark(target: Vector, cells: _Cells, gaps: bool | Array) -> None:
    """Say which of some cells are now NA, and drop the mask when none is left."""
    if (na := target.na) is not None:
        na[cells] = gaps
        # Look at the ends first: a vector of NA is usually filled from one of them.
        if not (na[-1] or na[0] or na.any()):
            target.na = None


def _one_longer(data: Array) -> Array:
    """An owned array with one more element, from spare room that doubles when it runs out."""
    room = data.base
    if room is None or len(room) == len(data):
        room = np.empty(2 * len(data) + 8, dtype=data.dtype)
        room[: len(data)] = data
    return room[: len(data) + 1]
