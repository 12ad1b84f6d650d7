"""Where subscripts lead, in the ordinary cases. Reading and writing both ask here."""

from collections.abc import Sequence
from math import trunc

from formula_repl.runtime.dispatch import find_method
from formula_repl.values.core import Scalar, Vector
from formula_repl.values.environment import Environment
from formula_repl.values.held import Held
from formula_repl.values.subscripts import ordinary

# None is the gap in `x[1, ]`. The name after `$` is a string.
Subscripts = Sequence[Held | None]

_TOO_FAR = 2.0**53
_FRAME = ["data.frame"]
# The default methods have rules of their own for these.
_SPECIAL = frozenset(("data.frame", "factor", "Date", "POSIXt"))


def is_ordinary(x: Held, operator: str, env: Environment) -> bool:
    """Is this a list, a data frame or an environment that `operator` treats in the usual way?"""
    if not (x.kind == "list" if type(x) is Vector else isinstance(x, Environment)):
        return False
    if "class" not in x.attrs or (classes := x.classes) == _FRAME:
        return True
    return _SPECIAL.isdisjoint(classes) and find_method(operator, classes, env) is None


def is_plain_frame(x: Held) -> bool:
    return type(x) is Vector and x.kind == "list" and x.classes == _FRAME


def name_of(subscript: Held | None) -> str:
    """The name in `x["a"]`, or "" if the subscript is anything else."""
    if type(subscript) is Scalar:
        return subscript.item if subscript.kind == "character" else ""
    if type(subscript) is Vector and subscript.kind == "character" and len(subscript.data) == 1:
        return "" if "dim" in subscript.attrs else subscript.data[0]
    return ""


def position_of(subscript: Held | None) -> int:
    """The position, from 1, that a bare double gives. Anything else gives 0."""
    return trunc(subscript) if type(subscript) is float and 1.0 <= subscript < _TOO_FAR else 0


def cell_of(x: Vector, subscripts: Subscripts) -> int | None:
    """The position, from 0, that `x[i]`, `x["a"]` or `x[i, j]` selects."""
    if len(subscripts) == 1:
        i = subscripts[0]
        if type(i) is int:
            return i - 1 if 0 < i <= len(x.data) else None
        if type(i) is float:
            return trunc(i) - 1 if 1 <= i <= len(x.data) else None
        return named_cell(x, name) if (name := name_of(i)) else None
    if len(subscripts) == 2:
        if (cell := matrix_cell(x, *subscripts)) is None and "dimnames" in x.attrs:
            return _labelled_cell(x, subscripts)
        return cell
    if len(extents := x.dim or ()) != len(subscripts):
        return None
    position, stride = 0, 1
    for i, extent in zip(subscripts, extents, strict=True):
        if (type(i) is not int and type(i) is not float) or not 1 <= i <= extent:
            return None
        position, stride = position + stride * (trunc(i) - 1), stride * extent
    return position


def matrix_cell(x: Vector, i: Held | None, j: Held | None) -> int | None:
    """The position, from 0, that two bare numbers select."""
    if type(dim := x.attrs.get("dim")) is not Vector:
        return None
    if len(extents := dim.sizes or dim.data.tolist()) != 2:
        return None
    height, width = extents
    if type(i) is not int:
        i = trunc(i) if type(i) is float and 1.0 <= i < _TOO_FAR else 0
    if type(j) is not int:
        j = trunc(j) if type(j) is float and 1.0 <= j < _TOO_FAR else 0
    return i - 1 + (j - 1) * height if 0 < i <= height and 0 < j <= width else None


def line_of(x: Vector, subscripts: Subscripts) -> slice | None:
    """The cells of `x[i, ]` or `x[, j]`, if there are several."""
    if len(subscripts) != 2 or len(dim := x.dim or ()) != 2:
        return None
    (i, j), (height, width) = subscripts, dim
    if j is None and (type(i) is int or type(i) is float) and 1 <= i <= height and width > 1:
        return slice(int(i) - 1, None, height)
    if i is None and (type(j) is int or type(j) is float) and 1 <= j <= width and height > 1:
        return slice((int(j) - 1) * height, int(j) * height)
    return None


def frame_column(frame: Held, subscripts: Subscripts) -> int | None:
    """The column of `d[i, j]`, if it holds plain values and so `d[[j]][i]` means the same."""
    if len(subscripts) != 2 or not is_plain_frame(frame):
        return None
    if (place := cell_of(frame, subscripts[1:])) is None:
        return None
    if type(column := frame.data[place]) is not Vector or column.attrs or column.kind == "list":
        return None
    if (rows := subscripts[0]) is None or cell_of(column, (rows,)) is not None:
        return place
    is_listed = type(rows) is Vector and not rows.attrs and ordinary(rows, len(column)) is not None
    return place if is_listed else None


def named_cell(x: Vector, name: str) -> int | None:
    if x.places is not None:
        return x.places.get(name)
    return _place_among(x.attrs.get("names"), name)


def _labelled_cell(x: Vector, subscripts: Subscripts) -> int | None:
    """The position that `x["a", "b"]`, `x[i, "b"]` or `x["a", j]` selects."""
    if None in subscripts or len(extents := x.dim or ()) != 2:
        return None
    places = []
    for i, labels, extent in zip(subscripts, x.dimnames, extents, strict=True):
        if type(i) is int or type(i) is float:
            place = trunc(i) - 1 if 1 <= i <= extent else None
        else:
            place = _place_among(labels, name) if (name := name_of(i)) else None
        if place is None:
            return None
        places.append(place)
    return places[0] + places[1] * extents[0]


def _place_among(labels: Held | None, name: str) -> int | None:
    names = labels.data.tolist() if isinstance(labels, Vector) else ()
    return names.index(name) if name in names else None
