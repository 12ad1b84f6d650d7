"""`[<-`, `[[<-` and `$<-` on vectors, lists and arrays. Each returns a changed copy."""

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.numerics.arrays import greatest, least
from formula_repl.values.coerce import as_kind, as_text, as_vector, common_kind
from formula_repl.values.combine import concatenate, match_positions, recycle
from formula_repl.values.core import (
    NULL,
    Ints,
    Value,
    Vector,
    is_list,
    list_of,
    masked,
    na_vector,
    scalar,
    strings,
)
from formula_repl.values.environment import Environment
from formula_repl.values.extract import extract_element, subsettable
from formula_repl.values.language import Language
from formula_repl.values.limits import require_memory
from formula_repl.values.record import Record
from formula_repl.values.subscripts import (
    Selection,
    Subscript,
    array_cells,
    coordinate_cells,
    select,
    select_along,
    select_one,
)
from formula_repl.values.times import in_unit_of

_UNEVEN = "number of items to replace is not a multiple of replacement length"


def replace(x: Vector, subscripts: list[Subscript], value: Value) -> Vector:
    """`x[...] <- value`."""
    if len(subscripts) > 1:
        selection = Selection(array_cells(x, select_along(x, subscripts)))
        if len(value) and len(selection.positions) % len(value):
            raise RxError(_UNEVEN)
    elif subscripts and (cells := coordinate_cells(x, subscripts[0])) is not None:
        selection = Selection(cells)
    else:
        selection = select(subscripts[0] if subscripts else None, len(x), x.name_vector)
    if value is NULL and x.kind == "list":
        # A number beyond the end first lengthens the list.
        reach = 0 if selection.new_names else int(selection.positions.max(initial=-1)) + 1
        return _delete(lengthen(x, max(len(x), reach)), selection.positions)
    is_vector = isinstance(value, Vector) or value is NULL
    return replace_at(x, selection, as_vector(value) if is_vector else list_of([value]))


def replace_at(x: Vector, selection: Selection, value: Vector) -> Vector:
    """Put `value`, recycled, at the selected positions, lengthening `x` if they need it."""
    positions = selection.positions
    if len(positions) and least(positions) < 0:
        if len(value) > 1:
            raise RxError("NAs are not allowed in subscripted assignments")
        positions = positions[positions >= 0]
    if len(positions) and not len(value):
        raise RxError("replacement has length zero")
    if len(positions) and len(positions) % len(value):
        warn(_UNEVEN)
    if x.inherits("factor"):
        value = _level_codes(x, value)
    elif value.kind == "character" and (x.inherits("Date") or x.inherits("POSIXt")):
        raise RxError("text cannot go into a column of dates", hint="Convert it with as.Date().")
    elif value.kind == "list" != x.kind and "class" not in x.attrs:
        x = x.with_attrs(x.only("names"))
    value = in_unit_of(value, x)
    kind = x.kind if x.kind == value.kind else common_kind((x.kind, value.kind))
    length = max(len(x), int(greatest(positions)) + 1 if len(positions) else 0)
    result = lengthen(as_kind(x, kind), length, selection.new_names)
    value = as_kind(value, kind)
    value = value if len(value) == 1 else recycle(value, len(positions))
    data, na = result.data.copy(), None
    data[positions] = value.data
    if result.na is not None or value.na is not None:
        na = np.zeros(length, dtype=bool) if result.na is None else result.na.copy()
        na[positions] = False if value.na is None else value.na
    return Vector(kind, data, na, result.attrs)


def replace_element(x: Value, subscripts: list[Subscript], value: Value) -> Value:
    """`x[[...]] <- value`."""
    first = subscripts[0] if subscripts else None
    if isinstance(first, Vector) and first.kind == "character" and len(first) == 1:
        if isinstance(x, Environment):
            x.set(first.data[0], value)
            return x
        if isinstance(x, Record):
            return x.with_part(first.data[0], value)
        if type(x) is Vector and x.kind == "list" and value is not NULL and len(subscripts) == 1:
            names = x.names or []
            if (name := first.data[0]) and name in names and not x.inherits("factor"):
                parts = x.data.copy()
                parts[names.index(name)] = value
                return Vector("list", parts, None, x.attrs)
    if isinstance(x, Language):
        return x.with_parts(as_vector(replace_element(subsettable(x), subscripts, value)))
    x = list_of(()) if x is NULL else subsettable(x)
    if len(subscripts) > 1:
        selection = Selection(array_cells(x, select_along(x, subscripts)))
    elif isinstance(first, Vector) and len(first) > 1 and x.kind == "list":
        outer: list[Subscript] = [first.take(slice(1))]
        inner = replace_element(extract_element(x, outer), [first.take(slice(1, None))], value)
        return replace_element(x, outer, inner)
    else:
        selection = select_one(first, len(x), x.name_vector)
    if x.kind == "list" and value is NULL:
        return _delete(x, selection.positions)
    if x.kind == "list" or not (isinstance(value, Vector) or value is NULL):
        return replace_at(x, selection, list_of([value]))
    if len(value) > 1:
        raise RxError("more elements supplied than there are to replace")
    return replace_at(x, selection, list_of([value]) if is_list(value) else as_vector(value))


def replace_member(x: Value, name: str, value: Value) -> Value:
    """`x$name <- value`."""
    if isinstance(x, Vector) and x.kind != "list":
        if len(x):
            warn("Coercing LHS to a list")
        x = as_kind(x.with_attrs(x.only("names")), "list")
    return replace_element(x, [scalar(name)], value)


def lengthen(x: Vector, length: int, new_names: tuple[str, ...] = ()) -> Vector:
    """Pad a vector with NA. One that grows is no longer an array."""
    extra = length - len(x)
    if not extra:
        return x
    require_memory(length)
    result = concatenate([x, na_vector(x.kind, extra)]).with_attrs(
        x.without("dim", "dimnames").attrs
    )
    if x.name_vector is None and not new_names:
        return result
    names = x.name_vector or strings([""] * len(x))
    return result.with_names(concatenate([names, strings(new_names or [""] * extra)]))


def _delete(x: Vector, positions: Ints) -> Vector:
    kept = np.ones(len(x), dtype=bool)
    kept[positions[(positions >= 0) & (positions < len(x))]] = False
    result = x.take(kept).with_attrs(x.without("dim", "dimnames").attrs)
    return result.with_names(None if x.name_vector is None else x.name_vector.take(kept))


def _level_codes(factor: Vector, value: Vector) -> Vector:
    labels = as_text(value)
    codes = match_positions(labels, factor.attr("levels") or strings(()))
    if ((codes < 0) & ~labels.missing()).any():
        warn("invalid factor level, NA generated")
    return masked("integer", codes + 1, codes < 0)
