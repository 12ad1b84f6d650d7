"""Values as items of R's format, in its version 2, which every R since 2006 reads."""

import struct
from collections.abc import Iterable, Mapping
from typing import cast

from formula_repl.io.rds.codes import (
    BUILTIN_ATTRIBUTE,
    HAS_ATTRIBUTES,
    HAS_TAG,
    IS_OBJECT,
    NA_DOUBLE,
    NA_INTEGER,
    NAMESPACE_PREFIX,
    Type,
)
from formula_repl.io.rds.host import Host, UnsavableError, Unusable, is_package
from formula_repl.io.rds.layouts import for_r
from formula_repl.io.rds.records import stored_form
from formula_repl.io.rds.texts import column_bytes, text_bytes
from formula_repl.io.rds.trimming import TrimmedScope, Trimmer
from formula_repl.syntax.nodes import (
    EMPTY,
    Arg,
    Call,
    Constant,
    Embedded,
    Lambda,
    Name,
    Node,
    call,
)
from formula_repl.values.coerce import describe
from formula_repl.values.core import (
    NO_ATTRIBUTES,
    NULL,
    Attributes,
    Scalar,
    Value,
    Vector,
    integers,
    scalar,
)
from formula_repl.values.environment import Closure, Environment, Function, LazyDots, Promise
from formula_repl.values.frame import RowNumbers
from formula_repl.values.language import Language, constant_value
from formula_repl.values.record import Record

# Deeper than any formula that can be parsed, and shallow enough to be read back.
MAX_DEPTH = 15_000

_TYPES = {
    "logical": Type.LOGICAL,
    "integer": Type.INTEGER,
    "double": Type.DOUBLE,
    "character": Type.CHARACTER,
    "list": Type.LIST,
}
_PACKERS = [struct.Struct(f">{count}i").pack for count in range(4)]
Entries = Iterable[tuple[str | None, Value | Node]]


class Writer:
    """Gathers `pieces` of bytes. It recurses in plain calls, which use none of C's stack."""

    def __init__(self, host: Host) -> None:
        self.pieces: list[bytes] = []
        self._host = host
        # Names and environments are stored once, and then referred to by number.
        self._numbers: dict[str | Environment, int] = {}
        self._spelt: dict[tuple[int | str, ...], bytes] = {}
        self._depth = 0
        self._trimmer = Trimmer(host)
        self._is_in_record = False
        # A record that its own scope holds must give the same scope again, or there is no end.
        self._stored: dict[Record, Vector] = {}

    def variables(self, variables: Mapping[str, Value]) -> dict[str, UnsavableError]:
        """Write a workspace, less the variables that cannot be saved, which are returned."""
        refused = {}
        for name, value in variables.items():
            pieces, numbers = len(self.pieces), len(self._numbers)
            try:
                self._cell(Type.PAIR, name, value)
            except UnsavableError as error:
                refused[name] = error
                self._depth, self._is_in_record = 0, False
                del self.pieces[pieces:]
                while len(self._numbers) > numbers:
                    self._numbers.popitem()
        self._words(Type.NULL)
        return refused

    def item(self, thing: Value | Node) -> None:
        if type(thing) is Scalar and type(thing.item) in (str, float, int, bool):
            self.pieces.append(_single(thing))
            return
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise UnsavableError(f"anything nested more than {MAX_DEPTH:,} deep")
        if isinstance(thing, Node):
            self._code(thing)
        else:
            self._value(self._trimmer.trimmed(thing) if self._is_in_record else thing)
        self._depth -= 1

    def _value(self, value: Value) -> None:
        if type(value) is Vector and "class" not in value.attrs:
            self._vector(value)
        elif value is NULL:
            self._words(Type.NULL)
        elif isinstance(value, Record) and value.classes and value.names is not None:
            self._record(value)
        elif isinstance(value, Vector):
            self._vector(for_r(value) if "class" in value.attrs else value)
        elif isinstance(value, Language):
            self._code(value.node, value.attrs)
        elif isinstance(value, Closure):
            self._closure(value.definition, value.env, value.attrs)
        elif isinstance(value, Function):
            self._builtin(value)
        elif isinstance(value, Environment):
            self._environment(value)
        elif isinstance(value, Promise):
            self._promise(value)
        elif isinstance(value, LazyDots):
            self._dots(value)
        elif isinstance(value, Unusable) and value.stored is not None:
            self._value(value.stored)
        else:
            raise UnsavableError(value.what if isinstance(value, Unusable) else describe(value))

    def _record(self, record: Record) -> None:
        if record not in self._stored:
            self._stored[record] = stored_form(record, self._host, self._trimmer)
        outer, self._is_in_record = self._is_in_record, True
        self._vector(self._stored[record])
        self._is_in_record = outer

    def _vector(self, vector: Vector) -> None:
        kind, attrs = _TYPES[vector.kind], vector.attrs
        if kind == Type.LIST and vector.classes == ["expression"]:
            kind, attrs = Type.EXPRESSION, vector.without("class").attrs
        # Automatic row names are stored as NA and their count.
        if isinstance(rows := attrs.get("row.names"), RowNumbers):
            attrs = {**attrs, "row.names": integers([None, -len(rows)] if len(rows) else ())}
        self._words(kind | _flags(attrs), len(vector))
        if vector.kind == "list":
            for part in vector.data.tolist():
                self.item(part)
        else:
            self.pieces.append(_contents(vector))
        if attrs:
            self._attributes(attrs)

    def _attributes(self, attrs: Attributes) -> None:
        """Names, classes and levels come again with each record, and are spelt only once."""
        for name, value in attrs.items():
            is_text = type(value) is Vector and value.kind == "character" and value.na is None
            if not is_text or value.attrs or name not in self._numbers:
                self._cell(Type.PAIR, name, value)
            elif (key := (self._numbers[name], *cast(Vector, value).data.tolist())) in self._spelt:
                self.pieces.append(self._spelt[key])
            else:
                start = len(self.pieces)
                self._cell(Type.PAIR, name, value)
                self._spelt[key] = b"".join(self.pieces[start:])
        self._words(Type.NULL)

    def _code(self, node: Node, attrs: Attributes = NO_ATTRIBUTES) -> None:
        if isinstance(node, Name):
            self._symbol(node.name)
        elif isinstance(node, Constant):
            self._value(constant_value(node))
        elif isinstance(node, Embedded):
            self.item(node.value if isinstance(node.value, Value) else node.value.to_syntax())
        elif isinstance(node, Call):
            self._cell(Type.CALL, None, node.function, attrs)
            self._chain(node.args)
        elif isinstance(node, Lambda):
            self._cell(Type.CALL, None, Name("function"), attrs)
            self._words(Type.PAIR)
            self._chain(node.parameters)
            self._chain([(None, node.body), (None, NULL)])

    def _symbol(self, name: str) -> None:
        if not name:
            self._words(Type.MISSING_ARGUMENT)
        elif self._is_new(name):
            self._words(Type.SYMBOL)
            self.pieces.append(text_bytes(name))

    def _closure(self, definition: Lambda, env: Environment, attrs: Attributes) -> None:
        self._words(Type.CLOSURE | HAS_TAG | _flags(attrs))
        if attrs:
            self._chain(attrs.items())
        self.item(env)
        self._chain(definition.parameters)
        self.item(definition.body)

    def _builtin(self, function: Function) -> None:
        """R is given a function that calls its own of that name."""
        if self._host.class_name(type(function)):
            # One that a builtin made from plain data, as `ecdf` does.
            record = Record(function, {}, ()).with_attrs(function.attrs)
            self._vector(stored_form(record, self._host, self._trimmer))
            return
        if (name := self._host.builtin_name(function)) is None:
            raise UnsavableError("a function that a builtin made, or one from Python")
        package, _, bare = name.partition("::")
        body = Call(call("::", Name(package), Name(bare)), (Arg(None, Name("...")),))
        attrs = {**function.attrs, BUILTIN_ATTRIBUTE: scalar(name)}
        self._closure(Lambda((Arg("...", EMPTY),), body), self._host.workspace, attrs)

    def _environment(self, env: Environment) -> None:
        if env is self._host.workspace:
            self._words(Type.WORKSPACE)
        elif env is self._host.library or is_package(env):
            self._words(Type.BASE_ENVIRONMENT)
        elif env.label == "R_EmptyEnv":
            self._words(Type.EMPTY_ENVIRONMENT)
        elif env.label.startswith(NAMESPACE_PREFIX):
            if self._is_new(env):
                self._words(Type.NAMESPACE, 0, 1)
                self.pieces.append(text_bytes(env.label.removeprefix(NAMESPACE_PREFIX)))
        elif self._is_new(env):
            outer, self._is_in_record = self._is_in_record, isinstance(env, TrimmedScope)
            self._words(Type.ENVIRONMENT, 0)  # Not locked.
            if env.parent is None:
                self._words(Type.EMPTY_ENVIRONMENT)
            else:
                self.item(env.parent)
            self._chain([(name, env.binding(name) or NULL) for name in env.names()])
            self._words(Type.NULL)  # Not hashed.
            self._chain(env.attrs.items())
            self._is_in_record = outer

    def _promise(self, promise: Promise) -> None:
        """An argument is saved as it stands: saving does not evaluate it."""
        if promise.node is EMPTY:
            self._words(Type.MISSING_ARGUMENT)
        elif promise.value is None:
            self._words(Type.PROMISE | HAS_TAG)
            self.item(promise.env)
            self._words(Type.UNBOUND)
            self.item(promise.node)
        elif isinstance(promise.node, Embedded):
            self.item(promise.value)
        else:
            self._words(Type.PROMISE)
            self.item(promise.value)
            self.item(promise.node)

    def _dots(self, dots: LazyDots) -> None:
        if not dots.arguments:
            self._words(Type.MISSING_ARGUMENT)
            return
        first, *rest = dots.arguments
        self._cell(Type.DOTS, first.name, first.promise)
        self._chain(rest)

    def _chain(self, entries: Entries) -> None:
        for name, thing in entries:
            self._cell(Type.PAIR, name, thing)
        self._words(Type.NULL)

    def _cell(
        self, kind: int, name: str | None, thing: Value | Node, attrs: Attributes = NO_ATTRIBUTES
    ) -> None:
        self._words(kind | _flags(attrs) | (HAS_TAG if name else 0))
        if attrs:
            self._chain(attrs.items())
        if name:
            self._symbol(name)
        self.item(thing)

    def _is_new(self, key: str | Environment) -> bool:
        """Number something for later, or else write a reference to it."""
        if key in self._numbers:
            self._words(Type.REFERENCE, self._numbers[key])
            return False
        self._numbers[key] = len(self._numbers) + 1
        return True

    def _words(self, *numbers: int) -> None:
        self.pieces.append(_PACKERS[len(numbers)](*numbers))


def _flags(attrs: Attributes) -> int:
    return (HAS_ATTRIBUTES if attrs else 0) | (IS_OBJECT if "class" in attrs else 0)


def _single(value: Scalar) -> bytes:
    if value.kind == "character":
        return struct.pack(">2i", Type.CHARACTER, 1) + text_bytes(value.item)
    layout = ">2id" if value.kind == "double" else ">3i"
    return struct.pack(layout, _TYPES[value.kind], 1, value.item)


def _contents(vector: Vector) -> bytes:
    if vector.kind == "character":
        return column_bytes(vector)
    is_double = vector.kind == "double"
    stored = vector.data.astype(">f8").view(">u8") if is_double else vector.data.astype(">i4")
    if vector.na is not None:
        stored[vector.na] = NA_DOUBLE if is_double else NA_INTEGER
    return stored.tobytes()
