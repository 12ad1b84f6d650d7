"""The syntax tree. Operators, `if`, `(` and `{` are calls, as they are in R."""

from collections.abc import Callable, Iterator
from enum import Enum
from typing import Any, NamedTuple, Protocol

from formula_repl.errors import Span

_CACHES = "compiled", "written", "reads", "expanded"


class Node:
    """Any expression. Nodes are never changed once built."""

    span: Span | None = None
    # What an evaluator has made of this node. It is a cache, and no part of the node.
    compiled: Any = None
    # The node as `deparse` wrote it, and the variables that it reads, which are caches too.
    written: str | None = None
    reads: tuple[str, ...] | None = None
    # On the right side of a formula, what it last expanded to: one more cache.
    expanded: Any = None

    def __getstate__(self) -> dict[str, Any]:
        return {name: part for name, part in vars(self).items() if name not in _CACHES}


class Special(Enum):
    """The constants that have no Python literal, by their R spelling."""

    NULL = "NULL"
    NA = "NA"
    NA_INTEGER = "NA_integer_"
    NA_REAL = "NA_real_"
    NA_CHARACTER = "NA_character_"


class Constant(Node):
    def __init__(self, value: bool | int | float | str | Special, span: Span | None = None) -> None:
        self.value = value
        self.span = span


class Name(Node):
    def __init__(self, name: str, span: Span | None = None) -> None:
        self.name = name
        self.span = span


# What stands in the gap of `x[1, ]`, or for a parameter with no default.
EMPTY = Name("")


class Arg(NamedTuple):
    name: str | None
    value: Node


class Call(Node):
    def __init__(self, function: Node, args: tuple[Arg, ...], span: Span | None = None) -> None:
        self.function = function
        self.args = args
        self.span = span
        # The function's name, or "" when an expression gives the function.
        self.head = function.name if isinstance(function, Name) else ""
        self.operands = [arg.value for arg in args]


class Elements(Call):
    """The `c(...)` that spells out a vector. R does not indent its continuation lines."""


class Attributed(Call):
    """The `structure(...)` that spells out attributes. R breaks no line between them."""


class Lambda(Node):
    def __init__(self, parameters: tuple[Arg, ...], body: Node, span: Span | None = None) -> None:
        self.parameters = parameters
        self.body = body
        self.span = span


class Embeddable(Protocol):
    def to_syntax(self) -> Node:
        """Code that would build this value."""


class Embedded(Node):
    """A computed value inside code, as `substitute` and `do.call` put there."""

    def __init__(self, value: Embeddable) -> None:
        self.value = value


def call(function: str, /, *operands: Node, **named: Node) -> Call:
    """Build a call to the function of that name."""
    args = [Arg(None, operand) for operand in operands]
    return Call(Name(function), (*args, *(Arg(name, node) for name, node in named.items())))


def head_of(node: Node) -> str:
    """The name of the function that `node` calls, or "" for anything else."""
    return node.head if isinstance(node, Call) else ""


def walk(node: Node) -> Iterator[Node]:
    """Every node of a tree, in source order."""
    pending = [node]
    while pending:
        current = pending.pop()
        yield current
        if isinstance(current, Call):
            pending += [*reversed(current.operands), current.function]
        elif isinstance(current, Lambda):
            pending += [current.body, *(default for _, default in reversed(current.parameters))]


def variable_names(node: Node, *, members: bool = False) -> list[str]:
    """The variables that code reads, in order. `members` also counts the x of `d$x`."""
    if members:
        return _variables_in(node, members=True)
    if node.reads is None:
        node.reads = tuple(_variables_in(node, members=False))
    return list(node.reads)


def _variables_in(node: Node, *, members: bool) -> list[str]:
    found: dict[str, None] = {}
    pending = [node]
    while pending:
        current = pending.pop()
        if isinstance(current, Name) and current is not EMPTY:
            found[current.name] = None
        elif isinstance(current, Call) and current.head not in ("::", ":::"):
            only_first = current.head in ("$", "@") and not members
            pending += reversed(current.operands[:1] if only_first else current.operands)
    return list(found)


def replace_names(node: Node, replacement: Callable[[Name], Node | list[Arg]]) -> Node:
    """Copy a tree with each name replaced. A list is spliced in as arguments."""
    if isinstance(node, Name):
        new = node if node is EMPTY else replacement(node)
        return node if isinstance(new, list) else new
    if isinstance(node, Lambda):
        return Lambda(node.parameters, replace_names(node.body, replacement), node.span)
    if not isinstance(node, Call):
        return node
    args: list[Arg] = []
    for name, value in node.args:
        if isinstance(value, Name) and value is not EMPTY:
            new = replacement(value)
            args += new if isinstance(new, list) else [Arg(name, new)]
        else:
            args.append(Arg(name, replace_names(value, replacement)))
    return Call(replace_names(node.function, replacement), tuple(args), node.span)


def function_name(node: Call) -> str:
    """Like `head`, but `pkg::name` counts as `name`."""
    function = node.function
    if isinstance(function, Call) and function.head == "::":
        function = function.args[-1].value
    return function.name if isinstance(function, Name) else ""
