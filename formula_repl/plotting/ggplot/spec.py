"""A ggplot as R code describes it. Nothing here is computed, and plotnine is not loaded."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple, Protocol

from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import Call, Constant, Name, Node, Special, head_of, walk
from formula_repl.values.core import Value
from formula_repl.values.environment import Environment, Function
from formula_repl.values.frame import Frame
from formula_repl.values.language import Language
from formula_repl.values.record import Record, Wrappable

_SYNONYMS = {
    "col": "color",
    "fg": "color",
    "bg": "fill",
    "pch": "shape",
    "cex": "size",
    "lty": "linetype",
    "lwd": "linewidth",
    "srt": "angle",
    "adj": "hjust",
}
_STAGES = ("after_stat", "stat")


def standard_name(name: str) -> str:
    """One spelling for each aesthetic and argument, which is plotnine's where it has one."""
    return _SYNONYMS.get(name) or name.replace(".", "_").replace("colour", "color")


class Expression(NamedTuple):
    """Code to be run among a layer's columns, and the place where it was written."""

    node: Node
    env: Environment

    @property
    def is_null(self) -> bool:
        return isinstance(self.node, Constant) and self.node.value is Special.NULL

    @property
    def is_computed(self) -> bool:
        """Does it read what a stat computes, as `after_stat(count)` and `..count..` do?"""
        return any(head_of(node) in _STAGES or _dotted(node) for node in walk(self.node))

    @property
    def title(self) -> str:
        plain = _plain(self.node)
        return plain.name if isinstance(plain, Name) else deparse(plain)


def _dotted(node: Node) -> bool:
    return isinstance(node, Name) and node.name.startswith("..") and node.name.endswith("..")


def _plain(node: Node) -> Node:
    """Code without the marks that say when to run it, or where."""
    if not isinstance(node, Call):
        return Name(node.name.strip(".")) if isinstance(node, Name) and _dotted(node) else node
    match node.head, node.operands:
        case ("after_stat" | "stat", [inner]) | ("$", [Name(name=".data"), inner]):
            return _plain(inner)
    return Call(node.function, tuple(arg._replace(value=_plain(arg.value)) for arg in node.args))


@dataclass(frozen=True)
class Aesthetics:
    """What `aes` and `vars` give: code, by name."""

    description: ClassVar[str] = "made by aes()"
    code: Mapping[str, Expression] = field(default_factory=dict)

    def to_value(self) -> Record:
        parts = {name: Language(expression.node) for name, expression in self.code.items()}
        return Record(self, parts, ["uneval", "gg"])


@dataclass(frozen=True)
class Component:
    """A call such as `geom_point(size = 2)` or `element_blank()`, with its arguments evaluated."""

    name: str
    arguments: Mapping[str, Value]
    mapping: Aesthetics = Aesthetics()
    # A layer's own rows, or a function that makes them from the plot's.
    data: Frame | Function | None = None

    @property
    def family(self) -> str:
        """Such as "geom", "scale" or "theme"."""
        return self.name.partition("_")[0]

    @property
    def variant(self) -> str:
        return self.name.partition("_")[2]

    def to_value(self) -> Record:
        return Record(self, self.arguments, ["ggproto", "gg"])


def component_in(value: Value | None) -> Component | None:
    payload = value.payload if isinstance(value, Record) else None
    return payload if isinstance(payload, Component) else None


@dataclass(frozen=True)
class Plot:
    description: ClassVar[str] = "a ggplot"
    data: Frame | None
    mapping: Aesthetics
    components: tuple[Component, ...] = ()

    def plus(self, addition: Component | Aesthetics) -> "Plot":
        if isinstance(addition, Aesthetics):
            return replace(self, mapping=Aesthetics({**self.mapping.code, **addition.code}))
        return replace(self, components=(*self.components, addition))

    def all_of(self, *families: str) -> list[Component]:
        return [component for component in self.components if component.family in families]

    def last_of(self, family: str) -> Component | None:
        return next(reversed(self.all_of(family)), None)

    def arguments_of(self, family: str) -> dict[str, Value]:
        """The arguments of every `labs` or `guides`, of which later ones win."""
        return {name: v for part in self.all_of(family) for name, v in part.arguments.items()}

    def to_value(self) -> Record:
        parts: dict[str, Wrappable] = {
            "data": self.data,
            "layers": self.all_of("geom", "stat"),
            "mapping": self.mapping,
            "labels": self.arguments_of("labs"),
        }
        return Record(self, parts, ["ggplot", "gg"])


class Host(Protocol):
    """The interpreter, which runs all the R code in a plot. None of it reaches plotnine."""

    def call(self, function: Function | str, /, *args: Wrappable, **named: Wrappable) -> Value: ...

    def call_with(
        self, function: Function | str, args: Iterable[tuple[str | None, Wrappable]]
    ) -> Value: ...

    def evaluate_among(self, expression: Expression, columns: Value | None) -> Value: ...

    def function_from(self, value: Value) -> Function:
        """A function, the one that a string names, or the one that `~ .x + 1` stands for."""

    def expression(self, node: Node) -> Expression:
        """Code of our own, out of reach of the user's variables."""
