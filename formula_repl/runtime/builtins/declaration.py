"""`@builtin`, which makes an annotated Python function callable from R code.

    @builtin("weighted.mean")
    def weighted_mean(x: Doubles, w: Doubles | None = None, *, na_rm: bool = False) -> float:
        '''Average x, counting each element w times.

        > weighted.mean(c(1, 4), c(2, 1))
        [1] 2
        '''

The result may be anything that `wrap` takes. Returning None gives an invisible NULL.
"""

import inspect
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, TypeVar

from formula_repl.runtime.builtins.documentation import Documentation
from formula_repl.runtime.builtins.entries import (
    DirectEntry,
    DispatchingEntry,
    PreparingEntry,
    ReorderingEntry,
)
from formula_repl.runtime.builtins.quick_routes import with_quick_route
from formula_repl.runtime.builtins.signature import Signature
from formula_repl.runtime.builtins.traits import Ahead, Prepare
from formula_repl.runtime.builtins.traits import Declaration as Declaration
from formula_repl.runtime.builtins.traits import Invisible as Invisible
from formula_repl.runtime.evaluator import Entry, Primitive, QuickRoute
from formula_repl.runtime.matching import Shape, Written, remember, shape_of
from formula_repl.syntax.nodes import Name, Node

Implementation = TypeVar("Implementation", bound=Callable[..., Any])


def builtin(
    *names: str,
    generic: bool = False,
    group: str = "",
    snake_case: bool = False,
    keeps_visibility: bool = False,
    only_measures: bool = False,
    prepare: Prepare | None = None,
    stands_in: str = "",
    quick: QuickRoute | Mapping[str, QuickRoute] | None = None,
    remembers: Mapping[str, str] | None = None,
    ahead: Ahead | None = None,
    runs_first: tuple[str, ...] = (),
) -> Callable[[Implementation], Implementation]:
    """Declare a builtin. Its names must be string literals: the catalogue reads them as text.

    generic: dispatch on the first argument, with this function as the default method.
    group: also look for methods of a group generic: "Ops", "Math" or "Summary".
    snake_case: underscores in parameter names stay underscores.
    keeps_visibility: the result is as visible as that of the R code it last ran.
    only_measures: it keeps no part of its first argument, which may thus stay writable.
    prepare: rewrites the arguments before they are matched.
    stands_in: how it falls short, if it only lets a script go on and does not do R's work.
    remembers: for a transform that learns constants from a formula's rows, the attribute of its
        result that each argument takes when it is called on new rows.
    ahead: for a generic, gives from its arguments any classes to try before the subject's own.
    runs_first: the parameters whose arguments R runs ahead of their turn, which settles what each
        one draws.
    quick: a function, or one for each name, that answers the ordinary case in a loop, or declines
        with None. It takes `Held` arguments, named and ordered as the builtin's first ones, after
        `evaluator` if it needs that. If the arguments' names are data, it takes `names` first: the
        attributes that they make. It never warns or fails, and gives what the builtin would.
    """
    generic = generic or bool(group)
    traits = generic, group, snake_case, keeps_visibility, only_measures, prepare, stands_in
    return _declare(Declaration(_bare(names), *traits, quick, remembers or {}, ahead, runs_first))


def constant(*names: str) -> Callable[[Implementation], Implementation]:
    """Declare a value, such as `pi`, by a function of no arguments."""
    return _declare(Declaration(_bare(names), is_constant=True))


def _bare(names: tuple[str, ...]) -> tuple[str, ...]:
    """Without the package that "stats::ave" names for the catalogue."""
    return tuple(name if name.startswith(":") else name.rpartition("::")[2] for name in names)


def declaration_of(function: object) -> Declaration | None:
    return vars(function).get("declaration") if inspect.isfunction(function) else None


def _declare(declaration: Declaration) -> Callable[[Implementation], Implementation]:
    def mark(function: Implementation) -> Implementation:
        vars(function)["declaration"] = declaration
        return function

    return mark


class Builtin(Primitive):
    """A declared function under one of its names."""

    def __init__(self, name: str, function: Callable[..., Any], declaration: Declaration) -> None:
        self.name = name
        self.function = function
        self.declaration = declaration
        self.remembers = declaration.remembers
        self.is_generic = declaration.generic and not name.endswith(".default")
        self._entries: dict[Shape, Entry] = {}

    @cached_property
    def signature(self) -> Signature:
        return Signature(self.function, snake_case=self.declaration.snake_case)

    @property
    def documentation(self) -> Documentation:
        return Documentation.of(inspect.getdoc(self.function) or "")

    def to_syntax(self) -> Node:
        return Name(self.name)

    def entry(self, args: Written) -> Entry:
        shape = shape_of(args)
        return self._entries.get(shape) or remember(self._entries, shape, self._new_entry(args))

    def _new_entry(self, args: Written) -> Entry:
        parts = self.name, self.function, self.declaration, self.signature
        is_prepared = self.declaration.prepare is not None
        default = (PreparingEntry if is_prepared else DirectEntry)(*parts, args)
        entry: Entry = DispatchingEntry(default, args) if self.is_generic else default
        formals, first = self.signature.formals, self.declaration.runs_first
        entry = with_quick_route(entry, self.name, self.declaration, formals, args)
        return ReorderingEntry(entry, first, formals, args) if first else entry
