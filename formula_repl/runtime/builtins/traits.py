"""What a builtin declares about itself, and about its result. See `builtin` for their meanings."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from formula_repl.runtime.evaluator import QuickRoute
from formula_repl.runtime.matching import Formals
from formula_repl.values.environment import Argument
from formula_repl.values.record import Wrappable

Prepare = Callable[[list[Argument], Formals], list[Argument]]
Ahead = Callable[[list[Argument]], list[str]]


class Invisible(NamedTuple):
    """A result that the top level does not print."""

    value: Wrappable


class Declaration(NamedTuple):
    names: tuple[str, ...]
    generic: bool = False
    group: str = ""
    snake_case: bool = False
    keeps_visibility: bool = False
    only_measures: bool = False
    prepare: Prepare | None = None
    stands_in: str = ""
    quick: QuickRoute | Mapping[str, QuickRoute] | None = None
    remembers: Mapping[str, str] = {}
    ahead: Ahead | None = None
    runs_first: tuple[str, ...] = ()
    is_constant: bool = False

    def generic_of(self, name: str) -> str:
        """Names are synonyms, like coef and coefficients, except in a group."""
        return name if self.group else self.names[0]
