"""Code that is passed on to a verb: `{{ x }}`, `!!x`, `!!!x`, and formulas as functions."""

import re
from functools import lru_cache, partial
from typing import NamedTuple

from formula_repl.errors import RxError, Source
from formula_repl.runtime.builtins.converters import Dot, Dots, Strings, converter_for
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.evaluator import SessionState
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import EMPTY, Arg, Call, Lambda, Name, Node, call, head_of, walk
from formula_repl.syntax.parser import parse
from formula_repl.values.coerce import as_vector, text_items
from formula_repl.values.core import Value
from formula_repl.values.environment import Closure, Environment, Function, LazyDots, Promise
from formula_repl.values.extract import element_at
from formula_repl.values.language import Formula, Language, as_node, is_formula

_LOOSE_OPERATOR = re.compile(r"[-+*/:<>]|[<>=!]=|%.*%")
_LAMBDA_PARAMETERS = (
    Arg("...", EMPTY),
    Arg(".x", Name("..1")),
    Arg(".y", Name("..2")),
    Arg(".", Name("..1")),
)


# Each piece that was put into some code, and where it was written.
Origins = list[tuple[Node, Environment]]


class Code(NamedTuple):
    """An argument that a verb runs among the columns."""

    name: str | None
    node: Node
    env: Environment

    @property
    def title(self) -> str:
        """The name of the column that it makes."""
        return self.name or (self.node.name if isinstance(self.node, Name) else deparse(self.node))

    @classmethod
    def of_value(cls, value: Value, env: Environment, name: str | None = None) -> "Code":
        """A quosure's code, or any other value as code to run in `env`."""
        if value.inherits("quosure") and is_formula(value):
            formula = Formula.from_value(value)
            return cls(name, formula.right, formula.env)
        return cls(name, as_node(value), env)

    def to_value(self) -> Value:
        return Formula(None, self.node, self.env).to_value().with_class("quosure", "formula")


def code_of(context: Context, promise: Promise, name: str | None = None) -> Code:
    node, env = promise.node, promise.env
    if isinstance(node, Call) and node.head == ":=":
        target, node = node.operands
        name = _column_name(context, _expanded(context, target, env, []), env)
    origins: Origins = []
    expanded = _expanded(context, node, env, origins)
    return Code(name, expanded, _scope_for(context, expanded, env, origins))


def _scope_for(context: Context, node: Node, env: Environment, origins: Origins) -> Environment:
    """Where to run code that has pieces from elsewhere, so that their names keep their meaning."""
    borrowed = {part for piece, _ in origins for part in walk(piece)}
    own = {n.name for n in walk(node) if isinstance(n, Name) and n not in borrowed}
    variables: dict[str, Value] = {
        name.name: Promise(name, origin, context.evaluate)
        for piece, origin in origins
        for name in walk(piece)
        if isinstance(name, Name) and name.name not in own and _means_more(name.name, origin, env)
    }
    return Environment(env, variables) if variables else env


def _means_more(name: str, origin: Environment, env: Environment) -> bool:
    """Does a name have a meaning in its place of origin that it lacks here?"""
    there, here = (
        next((e for e in start.chain() if e.binding(name)), None) for start in (origin, env)
    )
    return there is not None and there is not here and not name.startswith("..")


def codes_of(context: Context, dots: LazyDots) -> list[Code]:
    codes = []
    for name, promise in dots:
        if (spliced := _spliced(context, promise.node, promise.env)) is not None:
            codes += spliced
        elif promise.node is not EMPTY:
            codes.append(code_of(context, promise, name))
    return codes


def values_of(context: Context, dots: LazyDots) -> Dots:
    """The arguments' values, with those that `!!!` splices in and the names that `:=` makes."""
    found: list[Dot] = []
    for argument in dots:
        if (value := argument.promise.value) is not None:
            found.append(Dot(argument.name, value))
        else:
            codes = codes_of(context, LazyDots([argument]))
            found += (Dot(name, context.evaluate(node, env)) for name, node, env in codes)
    return Dots(found)


class _Lambdas(SessionState):
    """A formula that is met again, as within a loop, need not be compiled again."""

    def __init__(self) -> None:
        self.of = lru_cache(maxsize=16)(partial(Lambda, _LAMBDA_PARAMETERS))


def as_function(context: Context, value: Value) -> Function:
    """A function, its name, or a formula such as ~ .x + 1."""
    if is_formula(value):
        formula = Formula.from_value(value)
        return Closure(context.state(_Lambdas).of(formula.right), formula.env)
    try:
        function: Function = converter_for(Function)(value, context.env)
    except RxError:
        raise RxError(f"{context.name}() needs a function, or a formula like ~ .x + 1") from None
    return function


@builtin("sym")
def symbol(x: str) -> Value:
    """A string as a name, for `!!` to put into a verb.

    > sym("mpg")
    mpg
    """
    return Language(Name(x))


@builtin("syms")
def symbols(x: Strings) -> list[Value]:
    """Strings as a list of names, for `!!!` to put into a verb.

    > names(select(mtcars, !!!syms(c("wt", "hp"))))
    [1] "wt" "hp"
    """
    return [symbol(name) for name in x]


def _column_name(context: Context, node: Node, env: Environment) -> str:
    name = node.name if isinstance(node, Name) else "".join(text_items(context.evaluate(node, env)))

    def filled(field: re.Match[str]) -> str:
        code = Call(Name("{"), tuple(Arg(None, part) for part in parse(Source(field[1]))))
        if _doubled(code, "{") is not None:
            return deparse(_expanded(context, code, env, []))
        return "".join(text_items(context.evaluate(code, env)))

    return name if isinstance(node, Name) else re.sub(r"\{(\{.*?\}|.*?)\}", filled, name)


def _spliced(context: Context, node: Node, env: Environment) -> list[Code] | None:
    """The arguments that !!!x stands for."""
    inner = _doubled(node, "!")
    if not (isinstance(inner, Call) and inner.head == "!"):
        return None
    items = as_vector(context.evaluate(inner.operands[0], env))
    names = items.names or [""] * len(items)
    return [Code.of_value(element_at(items, i), env, name or None) for i, name in enumerate(names)]


def _doubled(node: Node, head: str) -> Node | None:
    """The x of {{ x }} or !!x."""
    for _ in range(2):
        if not (isinstance(node, Call) and head_of(node) == head and len(node.args) == 1):
            return None
        node = node.operands[0]
    return node


def passed_as(context: Context, parameter: Name, env: Environment) -> Code:
    """The code that a function's caller wrote for a parameter."""
    passed = env.peek(parameter.name)
    return code_of(context, passed) if isinstance(passed, Promise) else Code(None, parameter, env)


def _expanded(context: Context, node: Node, env: Environment, origins: Origins) -> Node:
    if not isinstance(node, Call):
        return node
    if isinstance(inner := _doubled(node, "{"), Name):
        return _noted(passed_as(context, inner, env), origins)
    if (inner := _doubled(node, "!")) is not None:
        return _injected(context, inner, env, origins)
    args: list[Arg] = []
    for name, value in node.args:
        if (spliced := _spliced(context, value, env)) is None:
            args.append(Arg(name, _expanded(context, value, env, origins)))
        else:
            args += [Arg(code.name, _noted(code, origins)) for code in spliced]
    return node if tuple(args) == node.args else Call(node.function, tuple(args), node.span)


def _noted(code: Code, origins: Origins) -> Node:
    origins.append((code.node, code.env))
    return code.node


def _injected(context: Context, node: Node, env: Environment, origins: Origins) -> Node:
    """`!!` binds tightly, unlike `!`: in !!x > 1 it takes only the x."""
    if head_of(node) == "!":
        raise RxError("!!! can stand only for the arguments of a call", node.span)
    if isinstance(node, Call) and len(node.args) == 2 and _LOOSE_OPERATOR.fullmatch(node.head):
        left, right = node.operands
        sides = _injected(context, left, env, origins), _expanded(context, right, env, origins)
        return call(node.head, *sides)
    return _noted(Code.of_value(context.evaluate(node, env), env), origins)
