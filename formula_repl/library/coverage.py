"""Find, without running anything, the functions that a script calls and we lack or only mimic."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from formula_repl.datasets.packaged import packaged_names
from formula_repl.datasets.shipped import shipped_names
from formula_repl.errors import RxError, Source
from formula_repl.io.text import read_text
from formula_repl.library.catalogue import Library
from formula_repl.runtime.assignment import name_in
from formula_repl.runtime.builtins.declaration import Builtin
from formula_repl.runtime.compiler.rules import SYNTAX
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import Call, Constant, Lambda, Name, Node, head_of, walk
from formula_repl.syntax.parser import parse

_ASSIGNMENTS = ("<-", "=", "<<-")
# What stands inside these is not run, or is the mathematics of a plot's label.
_QUOTING = {"quote", "expression", "bquote", "substitute", "?", "help"}


class Shortfall(NamedTuple):
    """The first use of a function. `stands_in` is empty if the function is not here at all."""

    use: Name
    stands_in: str


def shortfalls(statements: Sequence[Node]) -> list[Shortfall]:
    """Each function that the code does not define, and that we lack or only stand in for."""
    library, defined = Library(), {*SYNTAX, *_defined_names(statements, set())}
    found: dict[str, Shortfall] = {}
    for use in (use for statement in statements for use in _functions_used(statement)):
        package, _, bare = use.name.rpartition("::")
        if use.name in defined or (
            package and bare in (*packaged_names(package), *shipped_names())
        ):
            continue
        if (provided := library.get(use.name)) is None:
            found.setdefault(use.name, Shortfall(use, ""))
        elif isinstance(provided, Builtin) and provided.declaration.stands_in:
            found.setdefault(use.name, Shortfall(use, provided.declaration.stands_in))
    return sorted(found.values(), key=lambda one: one.use.span.line if one.use.span else 0)


def _functions_used(statement: Node) -> Iterator[Name]:
    skipped: set[Node] = set()
    for node in walk(statement):
        if not isinstance(node, Call) or node in skipped:
            continue
        if node.head in _QUOTING:
            skipped.update(walk(node))
        elif node.head in ("::", ":::"):
            yield Name(deparse(node).replace(":::", "::"), node.span)
        elif node.head in _ASSIGNMENTS and isinstance(target := node.args[0].value, Call):
            skipped.add(target)
            yield from [Name(f"{target.head}<-", target.span)] * bool(target.head)
        elif isinstance(node.function, Name) and node.head != ":=":
            yield node.function
            if node.head == "%>%" and isinstance(stage := node.args[-1].value, Name):
                yield stage


def _defined_names(statements: Sequence[Node], sourced: set[str]) -> Iterator[str]:
    for node in (node for statement in statements for node in walk(statement)):
        if isinstance(node, Lambda):
            yield from (name or "" for name, _ in node.parameters)
        elif isinstance(node, Call) and node.args and (name := name_in(node.args[0].value)):
            value = node.args[-1].value
            # `tree <- tree(...)` stores a result, and defines no function.
            is_result = isinstance(value, Constant) or head_of(value) == name
            if node.head == "for" or (node.head in (*_ASSIGNMENTS, "assign") and not is_result):
                yield name
            elif node.head == "source" and name not in sourced:
                sourced.add(name)
                with suppress(RxError):
                    yield from _defined_names(parse(Source(read_text(name), name)), sourced)
