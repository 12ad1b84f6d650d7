"""Fit a builtin's quick route to the shape of a call."""

import inspect
from collections.abc import Mapping
from keyword import iskeyword
from typing import NamedTuple

from formula_repl.runtime.builtins.traits import Declaration
from formula_repl.runtime.evaluator import QuickRoute
from formula_repl.runtime.matching import Written
from formula_repl.syntax.nodes import EMPTY
from formula_repl.values.held import Held


class FittedRoute(NamedTuple):
    """`function` takes the arguments in the order of the call."""

    function: QuickRoute
    needs_evaluator: bool


def fitting_route(name: str, declaration: Declaration, args: Written) -> FittedRoute | None:
    """The declared route, if Python would match the arguments to it as R does."""
    declared = declaration.quick
    route = declared.get(name) if isinstance(declared, Mapping) else declared
    if route is None or any(node is EMPTY for _, node in args):
        return None
    names = [f"{label}_" if iskeyword(label) else label for label, _ in args if label]
    unnamed = len(args) - len(names)
    if any(label for label, _ in args[:unnamed]) or len(set(names)) < len(names):
        return None
    signature = inspect.signature(route)
    needs_evaluator = "evaluator" in signature.parameters
    count = unnamed + 1 if needs_evaluator else unnamed
    try:
        signature.bind(*range(count), **dict.fromkeys(names))
    except TypeError:
        return None

    def by_name(*helds: Held) -> Held | None:
        return route(*helds[:count], **dict(zip(names, helds[count:], strict=False)))

    return FittedRoute(by_name if names else route, needs_evaluator)
