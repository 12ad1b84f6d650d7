"""Where subscripts lead, in the ordinary cases. Reading and writing both ask here."""

from collections.abc import Sequence

import numpy as np

from formula_repl.runtime.dispatch import find_method
from formula_repl.values.core import Array, Scalar, Vector
from formula_repl.values.environment import Environment
from formula_repl.values.held import Held

# None is the gap in `x[1, ]`. The name after `$` is a string.
Subscripts = Sequence[Held | None]

# Up to so many subscripts, Python checks them sooner than numpy does.
_FEW = 40
_FRAME = ["data.frame"]
# The default methods have rules of their own for these.
_SPECIAL = frozenset(("data.frame", "factor", "Date", "POSIXt"))


def is_ordinary(x: Held, operator: str, env: Environment) -> bool:
    """Is this a list, a data frame or an environment that `operator` treats in the usual way?"""
    is_list = type(x) is Vector and x.kind == "list"
    if not is_list and not isinstance(x, Environment):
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


def cell_of(x: Vector, subscripts: Subscripts) -> int | None:
    """The position, from 0, that `x[i]`, `x["a"]` or `x[i, j]` selects."""
    if len(subscripts) == 1:
        i = subscripts[0]
        if type(i) is int:
            return i - 1 if 0 < i <= len(x.data) else None
        if type(i) is float:
            return int(i) - 1 if 1 <= i <= len(x.data) else None
        return _named_cell(x, name) if (name := name_of(i)) else None
    dim = x.attrs.get("dim")
    if not isinstance(dim, Vector) or len(extents := dim.data.tolist()) != len(subscripts):
        return None
    position, stride, axis = 0, 1, 0
    for i in subscripts:
        extent = extents[axis]
        if (type(i) is not int and type(i) is not float) or not 1 <= i <= extent:
            return None
        position += stride * (i - 1 if type(i) is int else int(i) - 1)
        stride *= extent
        axis += 1  # noqa: SIM113
    return position


def cells_of(x: Vector, subscripts: Subscripts) -> Array | None:
    """The positions that `x[i]` selects, for a complete mask or for numbers that are in range."""
    i = subscripts[0]
    if len(subscripts) != 1 or type(i) is not Vector or i.na is not None or i.attrs:
        return None
    if i.kind == "logical":
        return i.data.nonzero()[0] if len(i.data) == len(x.data) else None
    if i.kind not in ("integer", "double") or not 0 < len(i.data) <= _FEW:
        return None
    length = len(x.data)
    for number in i.data.tolist():
        if not 1 <= number <= length:
            return None
    return i.data.astype(np.int64) - 1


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


def frame_cell(frame: Held, subscripts: Subscripts) -> tuple[int, int] | None:
    """The column and row of `d[i, j]`, if it is a cell of a column of plain values."""
    if len(subscripts) != 2 or not is_plain_frame(frame):
        return None
    if (place := cell_of(frame, subscripts[1:])) is None:
        return None
    if type(column := frame.data[place]) is not Vector or column.attrs or column.kind == "list":
        return None
    row = cell_of(column, subscripts[:1])
    return None if row is None else (place, row)


def _named_cell(x: Vector, name: str) -> int | None:
    if x.places is not None:
        return x.places.get(name)
    labels = x.attrs.get("names")
    names = labels.data.tolist() if isinstance(labels, Vector) else ()
    return names.index(name) if name in names else None
