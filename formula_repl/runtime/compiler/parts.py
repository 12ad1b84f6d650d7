"""The quick route of `[` and `[[`: a cell, a row or a member, once the subscripts are known."""

from formula_repl.runtime.compiler.cells import (
    Subscripts,
    cell_of,
    frame_column,
    line_of,
    name_of,
)
from formula_repl.values.core import NULL, Vector
from formula_repl.values.environment import Environment, Promise
from formula_repl.values.extract import element_attributes, extract
from formula_repl.values.held import BARE_KINDS, Held, bare, boxed


def part_of(x: Held, operator: str, subscripts: Subscripts, borrows: bool = False) -> Held | None:
    """`x[...]` or `x[[...]]`, where x has no method for it. None leaves it to the builtin."""
    if type(x) is not Vector or x.kind == "list":
        is_sublist = type(x) is Vector and operator == "[" and "class" not in x.attrs
        return _sublist(x, subscripts) if is_sublist else _member(x, operator, subscripts, borrows)
    if None in subscripts and operator == "[" and (line := line_of(x, subscripts)) is not None:
        return _line(x, line, is_column=subscripts[0] is None)
    if (cell := cell_of(x, subscripts)) is None:
        return _selection(x, subscripts, cell) if operator == "[" else None
    attrs = x.attrs
    if ("names" in attrs or ("dimnames" in attrs and _names_its_cells(x))) and operator == "[":
        return _selection(x, subscripts, cell)
    if x.kind != "character" and (x.na is None or not x.na[cell]):
        return x.data.item(cell)
    return x.element(cell)


def _line(x: Vector, cells: slice, *, is_column: bool) -> Vector:
    attrs = element_attributes(x) if "labels" in x.attrs else {}
    if "dimnames" in x.attrs and (names := x.dimnames[0 if is_column else 1]) is not None:
        attrs["names"] = names
    return Vector(x.kind, x.data[cells].copy(), None if x.na is None else x.na[cells].copy(), attrs)


def _names_its_cells(x: Vector) -> bool:
    """A cell has no name if both its row and its column do."""
    return len(dimnames := x.dimnames) != 2 or None in dimnames


def _selection(x: Vector, subscripts: Subscripts, cell: int | None) -> Held | None:
    """`x[...]`, for a vector that has no class and is no list. It is always a copy."""
    if cell is not None and x.na is not None and x.na[cell]:
        return bare(extract(x, list(map(boxed, subscripts))))
    if len(subscripts) == 1:
        if (first := subscripts[0]) is None:
            return None
        if cell is not None and x.attrs.keys() == {"names"}:
            return _named(x, cell, x.attrs["names"], cell)
        return bare(extract(x, [boxed(first if cell is None else cell + 1)]))
    if cell is not None and len(subscripts) == 2:
        column, row = divmod(cell, (x.dim or (1,))[0])
        for labels, at in zip(x.dimnames, (row, column), strict=True):
            if labels is not None:
                return _named(x, cell, labels, at)
    return bare(extract(x, [None if held is None else boxed(held) for held in subscripts]))


def _named(x: Vector, cell: int, labels: Held, at: int) -> Vector:
    names = labels.take(slice(at, at + 1))
    return Vector(x.kind, x.data[cell : cell + 1].copy(), None, {"names": names})


def _sublist(x: Vector, subscripts: Subscripts) -> Held | None:
    if len(subscripts) != 1 or subscripts[0] is None:
        return None
    # The result shares the list's parts.
    x.owner = None
    return extract(x, [boxed(subscripts[0])])


def _member(
    x: Vector | Environment, operator: str, subscripts: Subscripts, borrows: bool
) -> Held | None:
    """A part of a list, a data frame or an environment."""
    if isinstance(x, Environment):
        part = x.variables.get(name_of(subscripts[0])) if len(subscripts) == 1 else None
        return None if part is None or isinstance(part, Promise) else taken(part, borrows)
    if operator == "[":
        if (at := frame_column(x, subscripts)) is None:
            return None
        column, rows = x.data[at], subscripts[0]
        return taken(column, borrows) if rows is None else part_of(column, "[", (rows,))
    if (cell := cell_of(x, subscripts)) is not None:
        return taken(x.data[cell], borrows)
    is_new_name = x.places is not None and len(subscripts) == 1 and name_of(subscripts[0])
    return NULL if is_new_name else None


def taken(part: Held, borrows: bool) -> Held:
    """A list's member. Unless it is only borrowed, it can no longer be written in place."""
    if type(part) in BARE_KINDS:
        return part
    if part.owner is not None:
        if borrows:
            return part
        part.owner = None
    return bare(part)
