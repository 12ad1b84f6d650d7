"""A builtin's R signature, read from its Python one.

`na_rm` is `na.rm`, `from_` is `from`, `call__` is `call.`, `a__b` is `a_b`
and `_data` is `.data`. Four
annotations are special: `Context`, `Dots`, `LazyDots`, and `Promise` for an argument left
unevaluated. A parameter after Python's `*` takes no argument by position.
"""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, get_args

from formula_repl.runtime.builtins.converters import NO_EFFECT, Converter, Dots, converter_for
from formula_repl.runtime.context import Context
from formula_repl.runtime.matching import DOTS, Formals
from formula_repl.syntax.deparse import deparse
from formula_repl.values.environment import LazyDots, Promise
from formula_repl.values.record import wrap

REQUIRED = inspect.Parameter.empty


class Parameter(NamedTuple):
    python_name: str
    # None leaves the argument unevaluated.
    convert: Converter | None
    default: Any


class Signature:
    def __init__(self, function: Callable[..., Any], *, snake_case: bool) -> None:
        self.context_name: str | None = None
        self.dots_name: str | None = None
        self.dots_are_lazy = False
        self.parameters: dict[str, Parameter] = {}
        names, positional = [], 0
        for name, parameter in inspect.signature(function).parameters.items():
            annotation = parameter.annotation
            if get_args(annotation)[1:] == (NO_EFFECT,):
                annotation = get_args(annotation)[0]
            if annotation is Context:
                self.context_name = name
            elif annotation in (Dots, LazyDots):
                self.dots_name, self.dots_are_lazy = name, annotation is LazyDots
                names.append(DOTS)
            else:
                is_lazy = Promise in (annotation, *get_args(annotation))
                convert = None if is_lazy else converter_for(annotation)
                names.append(_r_name(name, snake_case))
                self.parameters[names[-1]] = Parameter(name, convert, parameter.default)
                positional += parameter.kind is not parameter.KEYWORD_ONLY
        self.formals = Formals.of(names, positional)
        self.required = [name for name, p in self.parameters.items() if p.default is REQUIRED]
        self.is_lazy = self.dots_are_lazy or not all(p.convert for p in self.parameters.values())

    def describe(self) -> list[str]:
        """Each parameter as R code, with its default."""
        return [self._describe(name) for name in self.formals.names]

    def _describe(self, name: str) -> str:
        if name == DOTS or (default := self.parameters[name].default) is REQUIRED:
            return name
        is_whole = isinstance(default, int) and not isinstance(default, bool)
        return f"{name} = {deparse(wrap(float(default) if is_whole else default).to_syntax())}"


def _r_name(name: str, snake_case: bool) -> str:
    name = name.removesuffix("_")
    if not snake_case:
        return "_".join(part.replace("_", ".") for part in name.split("__"))
    return "." + name[1:] if name.startswith("_") else name
