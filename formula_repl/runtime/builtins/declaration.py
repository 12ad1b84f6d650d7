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
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from formula_repl.errors import RxError, as_rx_error
from formula_repl.runtime.builtins.converters import Dot, Dots
from formula_repl.runtime.builtins.documentation import Documentation
from formula_repl.runtime.builtins.signature import Signature
from formula_repl.runtime.conditions import Jump
from formula_repl.runtime.context import Context
from formula_repl.runtime.dispatch import Method, find_method, find_operator_method
from formula_repl.runtime.evaluator import Dispatch, Evaluator, Primitive
from formula_repl.runtime.matching import (
    DOTS,
    Formals,
    Matched,
    check_for_misspelt_options,
    match_arguments,
)
from formula_repl.syntax.literals import backtick
from formula_repl.syntax.nodes import EMPTY, Call, Constant, Name, Node
from formula_repl.values.coerce import describe, dispatch_classes
from formula_repl.values.core import Value
from formula_repl.values.environment import Argument, Environment, LazyDots, Promise
from formula_repl.values.record import Wrappable, wrap

Implementation = TypeVar("Implementation", bound=Callable[..., Any])
Prepare = Callable[[list[Argument], Formals], list[Argument]]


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
    is_constant: bool = False


def builtin(
    *names: str,
    generic: bool = False,
    group: str = "",
    snake_case: bool = False,
    keeps_visibility: bool = False,
    only_measures: bool = False,
    prepare: Prepare | None = None,
    stands_in: str = "",
) -> Callable[[Implementation], Implementation]:
    """Declare a builtin. Its names must be string literals: the catalogue reads them as text.

    generic: dispatch on the first argument, with this function as the default method.
    group: also look for methods of a group generic: "Ops", "Math" or "Summary".
    snake_case: underscores in parameter names stay underscores.
    keeps_visibility: the result is as visible as that of the R code it last ran.
    only_measures: it keeps no part of its first argument, which may thus stay writable.
    prepare: rewrites the arguments before they are matched.
    stands_in: how it falls short, if it only lets a script go on and does not do R's work.
    """
    generic = generic or bool(group)
    traits = generic, group, snake_case, keeps_visibility, only_measures, prepare, stands_in
    return _declare(Declaration(_bare(names), *traits))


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
        self.is_generic = declaration.generic and not name.endswith(".default")

    @cached_property
    def signature(self) -> Signature:
        return Signature(self.function, snake_case=self.declaration.snake_case)

    @property
    def documentation(self) -> Documentation:
        return Documentation.of(inspect.getdoc(self.function) or "")

    def to_syntax(self) -> Node:
        return Name(self.name)

    def invoke(
        self,
        evaluator: Evaluator,
        arguments: list[Argument],
        call: Call,
        env: Environment,
        dispatch: Dispatch | None,
    ) -> Value:
        if self.declaration.only_measures and arguments:
            _borrow(arguments[0].promise, env)
        if self.is_generic and dispatch is None and (method := self._method(arguments, env)):
            if self.declaration.only_measures and not isinstance(method[0], Builtin):
                arguments[0].promise.value = None
            if self.name in ("$", "$<-"):
                arguments = _with_member_as_text(arguments, env)
            return evaluator.apply(method[0], arguments, call, env, method[1])
        signature = self.signature
        try:
            if self.declaration.prepare:
                arguments = self.declaration.prepare(arguments, signature.formals)
            matched = match_arguments(signature.formals, arguments)
            keywords = self._keywords(matched, env)
            if signature.context_name:
                match = signature.formals, matched
                context = Context(evaluator, env, call, self.name, match, dispatch)
                keywords[signature.context_name] = context
            evaluator.conditions.call = call
            result = self.function(**keywords)
            if matched.dots and signature.formals.names[0] == DOTS:
                check_for_misspelt_options(signature.formals, matched.dots)
        except (RxError, Jump, BrokenPipeError):
            raise
        except Exception as error:
            raise as_rx_error(error, f"{backtick(self.name)}()") from error
        if type(result) is Invisible or result is None:
            evaluator.visible = False
            return wrap(result and result.value)
        if not self.declaration.keeps_visibility:
            evaluator.visible = True
        return wrap(result)

    def _method(self, arguments: list[Argument], env: Environment) -> Method | None:
        group = self.declaration.group
        # Names are synonyms, like coef and coefficients, except in a group.
        generic = self.name if group else self.declaration.names[0]
        if group == "Ops":
            return find_operator_method(self.name, [p.force() for _, p in arguments], env)
        if (subject := self._subject(arguments)) is None:
            return None
        value = subject.force()
        # As in R, the groups never dispatch on a value that has no class attribute.
        if group and "class" not in value.attrs:
            return None
        return find_method(generic, dispatch_classes(value), env, group)

    def _subject(self, arguments: list[Argument]) -> Promise | None:
        """The argument to dispatch on: that for the first parameter, or else the first given."""
        first = self.signature.formals.names[0]
        subject = None
        for name, promise in arguments:
            if name == first != DOTS:
                subject = promise
                break
            if name is None and subject is None:
                subject = promise
        if subject is None and arguments:
            subject = arguments[0].promise
        return None if subject is None or subject.node is EMPTY else subject

    def _keywords(self, matched: Matched, env: Environment) -> dict[str, Any]:
        signature = self.signature
        keywords: dict[str, Any] = {}
        for name in signature.required:
            if name not in matched.bound:
                raise RxError(f'argument "{name}" is missing, with no default')
        for name, promise in matched.bound.items():
            python_name, convert, _ = signature.parameters[name]
            if name not in signature.required and promise.is_empty:
                continue
            if convert is None:
                keywords[python_name] = promise
                continue
            value = promise.force()
            try:
                keywords[python_name] = convert(value, env)
            except RxError as error:
                raise self._rejection(error, name, value, promise.node) from None
        if signature.dots_are_lazy and signature.dots_name:
            keywords[signature.dots_name] = LazyDots(matched.dots)
        elif signature.dots_name:
            given = [Dot(name, p.force()) for name, p in matched.dots if p.node is not EMPTY]
            keywords[signature.dots_name] = Dots(given)
        return keywords

    def _rejection(self, error: RxError, parameter: str, value: Value, node: Node) -> RxError:
        message = error.message
        if message.startswith("must be "):
            message += f", not {describe(value)}"
        if message.startswith("must "):
            message = f"'{parameter}' of {self.name.removesuffix('.default')}() {message}"
        hint = error.hint
        if self.declaration.group == "Math" and error.message == "must be numeric":
            # R's words, since scripts catch this error and print it.
            message, hint = "non-numeric argument to mathematical function", f"{message}. {hint}"
        return RxError(message, error.span or node.span, hint=hint.strip())


def _with_member_as_text(arguments: list[Argument], env: Environment) -> list[Argument]:
    """A method for `$` is given the name after it as a string."""
    if len(arguments) < 2 or not isinstance(member := arguments[1].promise.node, Name):
        return arguments
    text = Promise.of(wrap(member.name), env, Constant(member.name))
    return [arguments[0], Argument(None, text), *arguments[2:]]


def _borrow(promise: Promise, env: Environment) -> None:
    """Settle a plain variable's promise without giving up the right to write into it."""
    if promise.value is None and promise.env is env and isinstance(promise.node, Name):
        binding = env.variables.get(promise.node.name)
        if binding is not None and binding.owner is env:
            promise.value = binding
