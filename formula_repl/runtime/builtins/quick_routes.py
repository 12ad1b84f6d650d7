"""Fit a builtin's quick route to the shape of a call, and try it before the builtin."""

import inspect
from collections.abc import Mapping, Sequence
from keyword import iskeyword
from operator import itemgetter
from types import MethodType

from formula_repl.runtime.builtins.traits import Declaration
from formula_repl.runtime.evaluator import Dispatch, Entry, Evaluator, QuickRoute
from formula_repl.runtime.matching import Formals, Written, option_like
from formula_repl.syntax.nodes import EMPTY, Call, Node
from formula_repl.values.core import NO_ATTRIBUTES, strings
from formula_repl.values.environment import Environment, Function, Promise
from formula_repl.values.held import Held, is_object

_Labels = Sequence[str | None]


class QuickEntry(Entry):
    """Tries a route that takes the arguments in the order of the call, and then the way behind."""

    def __init__(
        self,
        route: QuickRoute,
        needs_evaluator: bool,
        generic: str,
        behind: Entry,
        formals: Formals,
    ) -> None:
        self.labels, self.only_measures = behind.labels, behind.only_measures
        self._route, self._needs_evaluator = route, needs_evaluator
        # The route is closed while the session may have a method of this name for plain values.
        self.generic = generic
        self.behind, self.has_lazy_methods = behind, behind.has_lazy_methods
        # Arguments run in the order of their parameters, which decides what each one draws.
        ranks = [formals.names.index(n) if n in formals.names else -1 for n in self.labels]
        self._order = sorted(range(len(ranks)), key=ranks.__getitem__)

    def can_run_as_written(self, operands: Sequence[Node]) -> bool:
        """May these be run at once, from left to right, with no promises?"""
        if self.has_lazy_methods and self._order[:1] != [0]:
            return False
        calls = [place for place in self._order if isinstance(operands[place], Call)]
        return calls == sorted(calls)

    def route_in(self, evaluator: Evaluator) -> QuickRoute:
        # Python calls a bound method sooner than a `partial`.
        return MethodType(self._route, evaluator) if self._needs_evaluator else self._route

    def run(
        self,
        evaluator: Evaluator,
        function: Function,
        promises: Sequence[Promise],
        call: Call,
        env: Environment,
        dispatch: Dispatch | None,
    ) -> Held:
        if self.generic not in evaluator.rebound:
            for place in self._order:
                if (held := (promise := promises[place]).held) is None:
                    if promise.is_empty:
                        break
                    held = promise.held = promise.code(promise.env)
                if self.has_lazy_methods and is_object(held):
                    break
            else:
                helds: list[Held] = [evaluator] if self._needs_evaluator else []
                for promise in promises:
                    helds.append(promise.held)
                if (result := self._route(*helds)) is not None:
                    evaluator.visible = True
                    return result
        return self.behind.run(evaluator, function, promises, call, env, dispatch)


def with_quick_route(
    behind: Entry, name: str, declaration: Declaration, formals: Formals, args: Written
) -> Entry:
    """Put the declared route first, if Python would match the arguments to it as R does."""
    declared = declaration.quick
    route = declared.get(name) if isinstance(declared, Mapping) else declared
    if route is None or any(node is EMPTY for _, node in args):
        return behind
    first = next(iter(inspect.signature(route).parameters))
    labels = behind.labels
    if first == "names":
        fitted = _with_names(route, labels, formals)
    else:
        fitted = _in_call_order(route, (None, *labels) if first == "evaluator" else labels)
    if fitted is None:
        return behind
    return QuickEntry(fitted, first == "evaluator", declaration.generic_of(name), behind, formals)


def _with_names(route: QuickRoute, labels: _Labels, formals: Formals) -> QuickRoute | None:
    """For a builtin such as `list`, where the names of the arguments are data."""
    if any(n and (n in formals.names or option_like(n, formals.names)) for n in labels):
        return None
    names = {"names": strings(label or "" for label in labels)} if any(labels) else NO_ATTRIBUTES
    return MethodType(route, names)


def _in_call_order(route: QuickRoute, labels: _Labels) -> QuickRoute | None:
    places = {_python_name(label): place for place, label in enumerate(labels) if label}
    count, signature = len(labels) - len(places), inspect.signature(route)
    if any(labels[:count]) or not all(labels[count:]):
        return None
    try:
        bound = signature.bind(*range(count), **places)
    except TypeError:
        return None
    if bound.args == tuple(range(len(labels))):
        return route
    if any(p.kind is not p.POSITIONAL_OR_KEYWORD for p in signature.parameters.values()):
        return lambda *helds: route(*helds[:count], **{n: helds[i] for n, i in places.items()})
    absent = {n: p.default for n, p in signature.parameters.items() if n not in bound.arguments}
    order = bound.arguments | {name: place for place, name in enumerate(absent, len(labels))}
    pick, defaults = itemgetter(*map(order.get, signature.parameters)), tuple(absent.values())
    return lambda *helds: route(*pick(helds + defaults))


def _python_name(label: str) -> str:
    """`na.rm` is `na_rm`, and so R's `na_rm` must not be."""
    return f"{label}_" if iskeyword(label) else label.replace("_", "__").replace(".", "_")
