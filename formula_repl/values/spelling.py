"""A vector's elements, spelt as the code that would build them."""

from itertools import pairwise
from typing import Any

from formula_repl.syntax.nodes import (
    Arg,
    Call,
    Constant,
    Elements,
    Embedded,
    Name,
    Node,
    Special,
    call,
)

_TYPED_NA = {
    "integer": Special.NA_INTEGER,
    "double": Special.NA_REAL,
    "character": Special.NA_CHARACTER,
}


def contents_syntax(kind: str, items: list[Any], names: list[str] | None) -> Node:
    """Code for a vector with no attributes but names. None among the items is NA."""
    if kind == "list":
        nodes: list[Node] = [Embedded(item) for item in items]
    elif not items:
        return call("numeric" if kind == "double" else kind, Constant(0.0))
    elif not names and is_run(kind, items):
        return call(":", Constant(float(items[0])), Constant(float(items[-1])))
    else:
        only_na = all(item is None for item in items)
        na = _TYPED_NA.get(kind, Special.NA) if only_na else Special.NA
        nodes = [Constant(na if item is None else item) for item in items]
        if len(nodes) == 1 and not names:
            return nodes[0]
    labels = names or [""] * len(nodes)
    args = tuple(Arg(name or None, node) for name, node in zip(labels, nodes, strict=True))
    return Call(Name("list"), args) if kind == "list" else Elements(Name("c"), args)


def is_run(kind: str, items: list[Any]) -> bool:
    """Is this written as `a:b`, which has no room for names?"""
    if kind != "integer" or None in items:
        return False
    return {b - a for a, b in pairwise(items)} in ({1}, {-1})
