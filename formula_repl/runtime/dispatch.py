"""S3 dispatch: find `generic.class` for the first class that has one."""

from collections.abc import Sequence
from functools import lru_cache

from formula_repl.runtime.evaluator import Dispatch
from formula_repl.values.core import Value
from formula_repl.values.environment import Closure, Environment, Function

Method = tuple[Function, Dispatch]


def find_method(
    generic: str, classes: Sequence[str], env: Environment, group: str = ""
) -> Method | None:
    """The method for these classes. One for the `group`, such as Ops, also counts."""
    for position, name in _candidates(generic, group, *classes):
        if (method := env.find_function(name)) is not None:
            return method, Dispatch(generic, classes[position + 1 :])
    return None


def has_script_method(generic: str, x: Value, env: Environment) -> bool:
    """Has R code given x a method, which functions built on that generic must then obey?"""
    found = "class" in x.attrs and find_method(generic, x.classes, env)
    return bool(found and isinstance(found[0], Closure))


@lru_cache(maxsize=1024)
def _candidates(generic: str, group: str, *classes: str) -> list[tuple[int, str]]:
    """The names to try, each with the place of its class."""
    prefixes = (generic, group) if group else (generic,)
    return [(place, f"{p}.{name}") for place, name in enumerate(classes) for p in prefixes]


def find_operator_method(
    operator: str, operands: Sequence[Value], env: Environment
) -> Method | None:
    """Either operand may supply an operator's method. The left one has first claim."""
    for operand in operands:
        if "class" in operand.attrs and (
            found := find_method(operator, operand.classes, env, "Ops")
        ):
            return found
    return None
