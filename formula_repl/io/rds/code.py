"""Code as R holds it, where a function's definition is a call and a constant is a vector."""

from formula_repl.syntax.nodes import Arg, Call, Constant, Lambda, Name, Node, Special
from formula_repl.values.core import NULL, Value, Vector, list_of, scalar
from formula_repl.values.language import Language, as_node

Pairs = list[tuple[str | None, Value]]

# Where code was in its script.
SOURCE_ATTRIBUTES = ("srcref", "srcfile", "wholeSrcref")

_MISSING = {
    "logical": Special.NA,
    "integer": Special.NA_INTEGER,
    "double": Special.NA_REAL,
    "character": Special.NA_CHARACTER,
}


def node_of(value: Value) -> Node:
    """A value as the parser would have given it."""
    if value is NULL:
        return Constant(Special.NULL)
    if isinstance(value, Vector) and value.kind != "list" and len(value) == 1 and not value.attrs:
        item = value.items()[0]
        return Constant(_MISSING[value.kind]) if item is None else as_node(scalar(item))
    return as_node(value)


def arguments_of(pairs: Pairs) -> tuple[Arg, ...]:
    return tuple([Arg(name or None, node_of(value)) for name, value in pairs])


def call_of(pairs: Pairs) -> Language:
    function, *args = arguments_of(pairs)
    if isinstance(function.value, Name) and function.value.name == "function" and len(args) > 1:
        return Language(Lambda(arguments_of(pairs_in(pairs[1][1])), args[1].value))
    return Language(Call(function.value, tuple(args)))


def list_of_pairs(pairs: Pairs) -> Vector:
    names = [name or "" for name, _ in pairs]
    return list_of([value for _, value in pairs], names if any(names) else None)


def pairs_in(value: Value) -> Pairs:
    if value is NULL:
        return []
    if not isinstance(value, Vector) or value.kind != "list":
        raise ValueError("a list was expected")
    names = value.names or [""] * len(value)
    return [(name or None, item) for name, item in zip(names, value.data, strict=True)]
