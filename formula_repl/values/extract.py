"""`[`, `[[` and `$` on vectors, lists and arrays."""

from types import NoneType
from typing import Any

import numpy as np

from formula_repl.errors import RxError, suggestion
from formula_repl.values.coerce import describe
from formula_repl.values.core import NULL, Array, Ints, Value, Vector, list_of, scalar
from formula_repl.values.environment import Environment
from formula_repl.values.language import Language
from formula_repl.values.matrix import extents
from formula_repl.values.subscripts import (
    Subscript,
    array_cells,
    coordinate_cells,
    ordinary,
    present,
    select,
    select_along,
    select_one,
    spelt_out,
)

# Classes that describe each element, so any selection of elements keeps them.
_ELEMENTWISE_CLASSES = set(
    "factor Date Duration POSIXt difftime AsIs noquote expression glue numeric_version".split()
)
_LAYOUT = ("names", "dim", "dimnames", "tsp")


def element_attributes(x: Value) -> dict[str, Value]:
    """The attributes that survive selecting, repeating or sorting elements."""
    if "labels" in x.attrs and x.type_name != "list":
        # Value labels, as Stata and SPSS have them, say what each code means.
        return {name: value for name, value in x.attrs.items() if name not in _LAYOUT}
    if "class" not in x.attrs or _ELEMENTWISE_CLASSES.isdisjoint(x.classes):
        return {}
    return x.only("levels", "class", "contrasts", "tzone", "units")


def fields_of(x: Value) -> Vector | None:
    """The vectors that run alongside the elements of a period or an interval, as names do."""
    is_span = "fields" in x.attrs and x.classes in (["Period"], ["Interval"])
    return x.attr("fields") if is_span else None


def elements_at(x: Vector, positions: Ints) -> Vector:
    """`x[positions]`, counted from 0, with names and element classes. -1 gives NA."""
    result = x.take_or_na(positions)
    if not x.attrs:
        return result
    attrs = element_attributes(x)
    if (names := x.name_vector) is not None:
        attrs = {"names": names.take_or_na(positions), **attrs}
    if (fields := fields_of(x)) is not None:
        parts = (elements_at(field, positions) for field in fields.data)
        attrs |= {"fields": list_of(parts, fields.name_vector), **x.only("class")}
    return result.with_attrs(attrs)


def extract(x: Vector, subscripts: list[Subscript], *, drop: bool = True) -> Vector:
    """`x[...]`."""
    if len(subscripts) > 1:
        return _subarray(x, subscripts, drop)
    if not subscripts or subscripts[0] is None:
        return x
    if type(x) is Vector and (not x.attrs or x.attrs.keys() == {"names"}):
        if (found := ordinary(subscripts[0], len(x.data))) is not None:
            return _part(x, found)
    elif (cells := coordinate_cells(x, subscripts[0])) is not None:
        return x.take_or_na(cells).with_attrs(element_attributes(x))
    positions = select(subscripts[0], len(x), x.name_vector).positions
    if len(x.dim or ()) == 1 and (len(positions) > 1 or not drop):
        positions = np.where(positions < len(x), positions, -1)
        return _shaped(x, x.take_or_na(positions), [positions], positions.shape, [0])
    return elements_at(x, positions)


def extract_element(x: Value, subscripts: list[Subscript], *, exact: bool = True) -> Value:
    """`x[[...]]`."""
    if x is NULL:
        return NULL
    first = subscripts[0] if subscripts else None
    is_name = isinstance(first, Vector) and first.kind == "character" and len(first) == 1
    if isinstance(first, Vector) and is_name and (isinstance(x, Environment) or not exact):
        return member(x, first.data[0])
    x = subsettable(x)
    if len(subscripts) > 1:
        cells = array_cells(x, select_along(x, subscripts))
        if len(cells) != 1 or cells[0] < 0:
            raise RxError("[[ ]] must select one cell")
        return element_at(x, int(cells[0]))
    if isinstance(first, Vector) and len(first) > 1 and x.kind == "list":
        outer = extract_element(x, [first.take(slice(1))])
        return extract_element(outer, [first.take(slice(1, None))])
    positions, unknown = select_one(first, len(x), x.name_vector)
    if 0 <= positions[0] < len(x):
        return element_at(x, int(positions[0]))
    if x.kind == "list" and (unknown or positions[0] < 0):
        return NULL
    if positions[0] < 0:
        return x.take_or_na(positions)
    hint = suggestion(unknown[0], x.names or ()) if unknown else f"Its length is {len(x)}."
    raise RxError("subscript out of bounds", hint=hint)


def element_at(x: Vector, position: int) -> Value:
    """One element, counted from 0. That of a factor or a date is still one."""
    if fields_of(x) is not None:
        return elements_at(x, np.array([position]))
    item = x.element(position)
    return item.with_attrs(element_attributes(x)) if x.attrs and x.kind != "list" else item


def member(x: Value, name: str) -> Value:
    """`x$name`. A list also answers to an abbreviation that fits one name only."""
    if isinstance(x, Environment):
        return x.get(name) or NULL
    if x is NULL:
        return NULL
    x = subsettable(x)
    if x.kind != "list":
        hint = f'It is {describe(x)}: try x["{name}"], or x[, "{name}"] for a matrix.'
        raise RxError("$ operator is invalid for atomic vectors", hint=hint)
    names = x.names or []
    if name in names:
        return x.element(names.index(name))
    longer = [position for position, full in enumerate(names) if full.startswith(name)]
    return x.element(longer[0]) if len(longer) == 1 else NULL


def subsettable(x: Value) -> Vector:
    if isinstance(x, Language) and x.type_name == "language":
        return x.parts()
    if not isinstance(x, Vector):
        hint = "A function has this name: was the data meant to be assigned to it first?"
        message = f"object of type '{x.type_name}' is not subsettable"
        raise RxError(message, hint=hint if x.type_name in ("closure", "builtin") else "")
    return x


def _part(x: Vector, positions: slice | Ints) -> Vector:
    """Some elements with their names. It is never a view, since x may be written into."""
    part = x.take(positions)
    if type(positions) is slice:
        part.data, part.na = part.data.copy(), None if part.na is None else part.na.copy()
    if x.attrs and (names := x.attr("names")) is not None:
        part.attrs = {"names": names.take(positions)}
    return part


def _subarray(x: Vector, subscripts: list[Subscript], drop: bool) -> Vector:
    dim, dimnames = x.dim or (), x.dimnames
    along: list[Any] = list(map(present, subscripts, dim, dimnames))
    if len(subscripts) != len(dim) or NoneType in map(type, along):
        along = select_along(x, subscripts)
        result, shape = x.take_or_na(array_cells(x, along)), tuple(map(len, along))
    else:
        block = _block(x.data, dim, along)
        na = None if x.na is None else _block(x.na, dim, along).ravel()
        result, shape = Vector(x.kind, block.ravel(), na), block.shape[::-1]
    if len(x.attrs) == 1 and not (drop and 1 in shape):
        result.attrs = {"dim": extents(*shape)}
        return result
    kept = [axis for axis, extent in enumerate(shape) if extent != 1 or not drop]
    if len(kept) > 1:
        return _shaped(x, result, along, shape, kept)
    result.attrs = attrs = element_attributes(x)
    if "dimnames" in x.attrs and len(result):
        # A single cell takes a name only if just one dimension offers one.
        named = [axis for axis in kept or range(len(dim)) if dimnames[axis] is not None]
        if len(named) == 1 and (labels := dimnames[named[0]]) is not None:
            attrs["names"] = _labels_at(labels, along[named[0]])
    return result


def _block(cells: Array, dim: tuple[int, ...], along: list[slice | Ints]) -> Array:
    """A copy of part of an array, with its axes reversed, found without numbering each cell."""
    turned, index = cells.reshape(dim[::-1]), along[::-1]
    listed = len(index) - list(map(type, index)).count(slice)
    if not listed:
        return turned[tuple(index)].copy()
    if listed > 1:
        shapes = ((-1,) + (1,) * later for later in reversed(range(len(index))))
        return turned[tuple(map(np.ndarray.reshape, map(spelt_out, index), shapes))]
    if len(index) == 2 and type(index[0]) is slice:
        return turned[index[0]].take(spelt_out(index[1]), axis=1)
    return turned[tuple(index)]


def _labels_at(labels: Vector, positions: slice | Ints) -> Vector:
    return labels.take(positions) if isinstance(positions, slice) else labels.take_or_na(positions)


def _shaped(
    x: Vector, cells: Vector, along: list[slice | Ints], shape: tuple[int, ...], axes: list[int]
) -> Vector:
    attrs: dict[str, Value] = {"dim": extents(*[shape[axis] for axis in axes])}
    if (dimnames := x.attr("dimnames")) is not None:
        labels: list[Value] = []
        for axis in axes:
            names = dimnames.data[axis]
            labels.append(_labels_at(names, along[axis]) if len(names) and shape[axis] else NULL)
        if (titles := dimnames.names) or labels.count(NULL) < len(labels):
            attrs["dimnames"] = list_of(labels, titles and [titles[axis] for axis in axes])
    if x.inherits("table"):
        attrs["class"] = scalar("table")
    cells.attrs = attrs | element_attributes(x)
    return cells
