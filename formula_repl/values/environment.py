"""Environments, and the lazy arguments and functions that live in them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from itertools import repeat
from types import MappingProxyType
from typing import NamedTuple, Self

from formula_repl.syntax.nodes import EMPTY, Arg, Embedded, Lambda, Name, Node
from formula_repl.values.core import Attributes, Value
from formula_repl.values.held import BARE_KINDS, Held, bare, boxed

# Compiled code runs these itself, without looking them up, until a session binds one's name
# or its method for data frames.
OPERATORS = frozenset("+ - * / ^ %% %/% == != < > <= >= & | ! [ [[ $ [<- [[<- $<- switch".split())
# A generic skips the search for a method of a value with no class, until one such is bound.
_PLAIN_METHODS = tuple(
    f".{name}" for name in "logical integer double numeric character list matrix array".split()
)
# The interpreter that is running sets this for the length of its run.
rebound_names: ContextVar[set[str]] = ContextVar("rebound", default=set())  # noqa: B039


def notice_bindings(names: Iterable[str]) -> None:
    """Every name that is bound passes through here, when it is set or when it is compiled."""
    for name in names:
        if (operator := name.removesuffix(".data.frame")) in OPERATORS:
            rebound_names.get().add(operator)
        elif "." in name and name.endswith(_PLAIN_METHODS):
            rebound_names.get().add(name.rpartition(".")[0])


class Environment(Value):
    """Variables by name, with a parent to ask for the rest.

    Read them through the methods, since `variables` holds bare numbers as well as values.
    """

    type_name = "environment"
    label = ""

    def __init__(
        self, parent: "Environment | None", variables: dict[str, Value] | None = None
    ) -> None:
        self.parent = parent
        self.variables: dict[str, Held] = {} if variables is None else variables
        if variables:
            notice_bindings(variables)

    def __len__(self) -> int:
        return len(self.variables)

    def with_attrs(self, attrs: Attributes) -> Self:
        """An environment is shared, never copied, so its attributes change in place."""
        self.attrs = attrs
        return self

    def binding(self, name: str) -> Value | None:
        """What this environment itself holds for a name: perhaps a promise."""
        held = self.variables.get(name)
        return None if held is None else boxed(held)

    def names(self) -> Iterable[str]:
        return self.variables

    def hint_for(self, name: str) -> str:
        """What to tell a user who asked for a name that no environment has."""
        return ""

    def hint_for_function(self, name: str) -> str:
        """The same, for a name that was called."""
        return ""

    def chain(self) -> Iterator["Environment"]:
        environment: Environment | None = self
        while environment is not None:
            yield environment
            environment = environment.parent

    def held(self, name: str) -> Held | None:
        """Like `peek`, but a number may be bare."""
        environment = self
        while (found := environment.variables.get(name)) is None:
            if environment.parent is None:
                return environment.binding(name)
            environment = environment.parent
        return found

    def peek(self, name: str) -> Value | None:
        """The nearest binding of a name, untouched. The caller must not keep it."""
        found = self.held(name)
        return None if found is None else boxed(found)

    def find(self, name: str) -> Value | None:
        """The value of the nearest variable of that name."""
        found = self.peek(name)
        return None if found is None else share(found)

    def get(self, name: str) -> Value | None:
        """The value of a variable in this environment alone."""
        found = self.binding(name)
        return None if found is None else share(found)

    def find_function(self, name: str) -> "Function | None":
        """The nearest function of that name, passing over other variables."""
        environment: Environment | None = self
        while environment is not None:
            found = environment.variables.get(name)
            if found is None and environment.parent is None:
                found = environment.binding(name)
            if found is not None:
                if isinstance(found, Promise) and found.node is not EMPTY:
                    found = found.force()
                if isinstance(found, Function):
                    return found
            environment = environment.parent
        return None

    def set(self, name: str, value: Value) -> None:
        notice_bindings((name,))
        self.variables[name] = value


def share(binding: Value) -> Value:
    """The value of a binding, which others may now hold, so nobody may write into it."""
    if isinstance(binding, Promise):
        return binding.force()
    if binding.owner is not None:
        binding.owner = None
    return binding


Evaluate = Callable[[Node, Environment], Value]
# What a piece of a syntax tree is compiled to.
Code = Callable[[Environment], Held]


class Promise(Value):
    """An argument: its code and where to run it, evaluated once and only when needed."""

    type_name = "promise"
    is_default = False

    def __init__(self, node: Node, env: Environment, evaluate: Evaluate) -> None:
        self.node = node
        self.env = env
        self.code: Code = lambda env: evaluate(node, env)
        self.held: Held | None = None

    @staticmethod
    def of(value: Value, env: Environment, node: Node | None = None) -> "Promise":
        """An argument whose value is known already."""
        return CompiledPromise(node or Embedded(value), env, never_run, bare(value))

    @property
    def value(self) -> Value | None:
        """None until it is forced."""
        return None if self.held is None else boxed(self.held)

    def force(self) -> Value:
        if (held := self.held) is None:
            held = self.held = self.code(self.env)
        return boxed(held) if type(held) in BARE_KINDS else held

    @property
    def is_empty(self) -> bool:
        """Is this a gap, as in `x[1, ]`, or an argument that was itself never supplied?"""
        if self.node is EMPTY:
            return True
        if self.held is not None or not isinstance(self.node, Name):
            return False
        passed_on = self.env.variables.get(self.node.name)
        return isinstance(passed_on, Promise) and not passed_on.is_default and passed_on.is_empty


class CompiledPromise(Promise):
    """A promise whose code is compiled already, or whose value is known."""

    def __init__(self, node: Node, env: Environment, code: Code, held: Held | None = None) -> None:
        self.node = node
        self.env = env
        self.code = code
        self.held = held


def never_run(_env: Environment) -> Held:
    """The code of a promise that is made with its value."""
    raise AssertionError


class Argument(NamedTuple):
    name: str | None
    promise: Promise


def paired(labels: Iterable[str | None], promises: Iterable[Promise]) -> list[Argument]:
    """Arguments by the quickest way that Python has to make named tuples."""
    return list(map(tuple.__new__, repeat(Argument), zip(labels, promises, strict=False)))


class LazyDots(Value):
    """The arguments that `...` collected, not yet evaluated."""

    type_name = "..."

    def __init__(self, arguments: list[Argument]) -> None:
        self.arguments = arguments

    def __len__(self) -> int:
        return len(self.arguments)

    def __iter__(self) -> Iterator[Argument]:
        return iter(self.arguments)


class Function(Value):
    """A closure or a builtin."""

    type_name = "closure"
    # For a transform that learns constants, such as `poly`: see `builtin`.
    remembers: Mapping[str, str] = MappingProxyType({})


class HostFunction(Function):
    """A Python function of R values, such as a family's `linkinv`. It needs every argument."""

    def __init__(self, parameters: Sequence[str], compute: Callable[..., Value]) -> None:
        self.parameters = parameters
        self.compute = compute

    def to_syntax(self) -> Node:
        return Lambda(tuple(Arg(name, EMPTY) for name in self.parameters), Name("<built in>"))


class Closure(Function):
    def __init__(self, definition: Lambda, env: Environment) -> None:
        self.definition = definition
        self.env = env

    def to_syntax(self) -> Node:
        return self.definition
