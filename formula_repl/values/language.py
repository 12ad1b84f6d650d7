"""Code as a value: quoted names and calls, and formulas."""

from typing import NamedTuple

from formula_repl.errors import MustBeError, RxError
from formula_repl.syntax.nodes import (
    Arg,
    Call,
    Constant,
    Embedded,
    Name,
    Node,
    Special,
    call,
    head_of,
)
from formula_repl.values.core import (
    NULL,
    Kind,
    Scalar,
    Value,
    Vector,
    list_of,
    na_vector,
    scalar,
    strings,
)
from formula_repl.values.environment import Environment

_NA_KINDS: dict[Special, Kind] = {
    Special.NA: "logical",
    Special.NA_INTEGER: "integer",
    Special.NA_REAL: "double",
    Special.NA_CHARACTER: "character",
}
_FORMULA = strings(["formula"])


class Language(Value):
    """A quoted name or call."""

    def __init__(self, node: Node) -> None:
        self.node = node

    def __len__(self) -> int:
        return len(self.node.args) + 1 if isinstance(self.node, Call) else 1

    @property
    def type_name(self) -> str:  # type: ignore[override]
        return "symbol" if isinstance(self.node, Name) else "language"

    def to_syntax(self) -> Node:
        return self.node

    def parts(self) -> Vector:
        """A call as a list: the function, then its arguments."""
        if not isinstance(self.node, Call):
            return list_of([self])
        names = ["", *(name or "" for name, _ in self.node.args)]
        nodes = [self.node.function, *self.node.operands]
        return list_of(map(quoted, nodes), names if any(names) else None)

    def with_parts(self, parts: Vector) -> "Language":
        """The call that a list spells, with this one's attributes."""
        return call_from_parts(parts).with_attrs(self.attrs)


def call_from_parts(parts: Vector) -> Language:
    if not len(parts):
        raise RxError("a call needs at least a function")
    names = parts.names or [""] * len(parts)
    args = [Arg(name or None, as_node(parts.element(i))) for i, name in enumerate(names)]
    return Language(Call(args[0].value, tuple(args[1:])))


def constant_value(node: Constant) -> Value:
    if isinstance(node.value, Special):
        return NULL if node.value is Special.NULL else na_vector(_NA_KINDS[node.value])
    return scalar(node.value)


def quoted(node: Node) -> Value:
    """What `quote` gives: constants stand for themselves."""
    if isinstance(node, Constant):
        return constant_value(node)
    if isinstance(node, Embedded) and isinstance(node.value, Value):
        return node.value
    return Language(node)


def as_node(value: Value) -> Node:
    """A value as a piece of code: the reverse of `quoted`."""
    if isinstance(value, Language) and not value.attrs:
        return value.node
    return Constant(value.item) if isinstance(value, Scalar) else Embedded(value)


class Formula(NamedTuple):
    """A view of a formula: its two sides, and where it was written."""

    response: Node | None
    right: Node
    env: Environment

    @classmethod
    def from_call(cls, node: Node, env: Environment) -> "Formula":
        if not isinstance(node, Call) or node.head != "~" or len(node.args) not in (1, 2):
            raise RxError("a formula needs a ~, as in y ~ x")
        *left, right = node.operands
        return cls(left[0] if left else None, right, env)

    @classmethod
    def from_value(cls, value: Value) -> "Formula":
        env = value.attrs.get(".Environment")
        if not (isinstance(value, Language) and isinstance(env, Environment)):
            raise MustBeError("a formula, such as y ~ x")
        return cls.from_call(value.node, env)

    @property
    def node(self) -> Call:
        sides = [self.right] if self.response is None else [self.response, self.right]
        return call("~", *sides)

    def to_value(self) -> Language:
        return formula_value(self.node, self.env)


def formula_value(node: Call, env: Environment) -> Language:
    formula = Language(node)
    formula.attrs = {"class": _FORMULA, ".Environment": env}
    return formula


def is_formula(value: Value) -> bool:
    return isinstance(value, Language) and head_of(value.node) == "~" and value.inherits("formula")
