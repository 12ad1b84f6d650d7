"""Items of R's format as values. Nothing that is read is run.

Bytes that make no sense raise one of Python's own errors, which `files.py` words for the user.
"""

from collections.abc import Callable
from math import isnan, prod

import numpy as np

from formula_repl.io.rds.bytecode import BytecodeReader
from formula_repl.io.rds.code import (
    SOURCE_ATTRIBUTES,
    Pairs,
    arguments_of,
    call_of,
    list_of_pairs,
    node_of,
    pairs_in,
)
from formula_repl.io.rds.codes import (
    BUILTIN_ATTRIBUTE,
    HAS_ATTRIBUTES,
    HAS_TAG,
    IS_ACTIVE,
    NA_INTEGER,
    NA_PAYLOAD,
    NAMESPACE_PREFIX,
    Type,
)
from formula_repl.io.rds.compact import expanded
from formula_repl.io.rds.host import Host, Unusable
from formula_repl.io.rds.layouts import from_r
from formula_repl.io.rds.records import STORED_CLASS, restored
from formula_repl.io.rds.streams import Stream
from formula_repl.numerics.arrays import has_nan
from formula_repl.syntax.nodes import EMPTY, Lambda, Name
from formula_repl.values.coerce import text_items
from formula_repl.values.core import (
    NULL,
    Kind,
    Scalar,
    Value,
    Vector,
    masked,
    na_vector,
    object_array,
    scalar,
)
from formula_repl.values.environment import Argument, Closure, Environment, LazyDots, Promise
from formula_repl.values.frame import RowNumbers
from formula_repl.values.language import Language

_POINTER = "a pointer into R's memory"
_OPENING = 32


class Reader:
    def __init__(self, stream: Stream, host: Host) -> None:
        self._stream = stream
        self._host = host
        # Names, environments and pointers are stored once, and then referred to by number.
        self._seen: list[Value] = []
        # By their opening, the bytes of the attributes of text so far, and what they were read as.
        self._met: dict[bytes, tuple[bytes, tuple[str | None, Value]]] = {}

    def item(self) -> Value:
        flags = self._stream.integer()
        return _READERS[flags & 0xFF](self, flags)

    def _binding(self) -> Value:
        """What a variable holds, which alone may be an argument waiting to be evaluated."""
        flags = self._stream.integer()
        if flags & 0xFF == Type.PROMISE:
            return self._promise(flags)
        if flags & 0xFF == Type.DOTS:
            pairs, _ = self._cells(flags, self._binding)
            return LazyDots([Argument(name, self._as_promise(value)) for name, value in pairs])
        value = _READERS[flags & 0xFF](self, flags)
        return self._as_promise(value) if flags & 0xFF == Type.MISSING_ARGUMENT else value

    def _as_promise(self, value: Value) -> Promise:
        if isinstance(value, Language) and value.node is EMPTY:
            return self._host.promise(EMPTY, self._host.workspace)
        return value if isinstance(value, Promise) else Promise.of(value, self._host.workspace)

    def _promise(self, flags: int) -> Promise:
        self._attributes(flags)
        env = self._scope() if flags & HAS_TAG else self._host.workspace
        value, code = self.item(), node_of(self.item())
        return self._host.promise(code, env) if value is _UNBOUND else Promise.of(value, env, code)

    def _cells(self, flags: int, element: Callable[[], Value]) -> tuple[Pairs, dict[str, Value]]:
        """A chain of cells, each with an optional name, and the attributes of the first."""
        pairs: Pairs = []
        attributes = self._attributes(flags)
        while True:
            name = self._name() if flags & HAS_TAG else None
            value = element()
            pairs.append((name, Unusable("an active binding") if flags & IS_ACTIVE else value))
            flags = self._stream.integer()
            if flags & 0xFF not in (Type.PAIR, Type.CALL, Type.DOTS):
                break
            self._attributes(flags)
        if flags & 0xFF != Type.NULL:
            pairs.append((None, _READERS[flags & 0xFF](self, flags)))
        return pairs, attributes

    def pairs(self, element: Callable[[], Value]) -> Pairs:
        flags = self._stream.integer()
        if flags & 0xFF not in (Type.PAIR, Type.NULL):
            raise ValueError("names and values were expected")
        return [] if flags & 0xFF == Type.NULL else self._cells(flags, element)[0]

    def _attributes(self, flags: int = HAS_ATTRIBUTES) -> dict[str, Value]:
        if not flags & HAS_ATTRIBUTES:
            return {}
        attributes = {}
        while cell := self._attribute():
            name, value = cell
            # data.table and readr leave pointers, which mean nothing in another process.
            is_pointer = isinstance(value, Unusable) and value.what == _POINTER
            if name and name not in SOURCE_ATTRIBUTES and value is not NULL and not is_pointer:
                attributes[name] = value
        return attributes

    def _attribute(self) -> tuple[str | None, Value] | None:
        """The next, if any. Names, classes and levels come again with each record: see `_met`."""
        stream, seen = self._stream, len(self._seen)
        start = stream.position
        if (flags := stream.integer()) & 0xFF == Type.NULL:
            return None
        if flags & 0xFF != Type.PAIR:
            raise ValueError("names and values were expected")
        opening = stream.raw[start : start + _OPENING]
        if (met := self._met.get(opening)) and stream.raw.startswith(met[0], start):
            stream.position = start + len(met[0])
            return met[1]
        self._attributes(flags)
        cell = self._name() if flags & HAS_TAG else None, self.item()
        if cell[1].type_name == "character" and len(self._seen) == seen:
            self._met[opening] = stream.raw[start : stream.position], cell
        return cell

    def _name(self) -> str:
        symbol = self.item()
        if not (isinstance(symbol, Language) and isinstance(symbol.node, Name)):
            raise ValueError("a name was expected")
        return symbol.node.name

    def _scope(self) -> Environment:
        env = self.item()
        if env is not NULL and not isinstance(env, Environment):
            raise ValueError("an environment was expected")
        return env if isinstance(env, Environment) else self._host.library

    def _remembered(self, value: Value) -> Value:
        self._seen.append(value)
        return value

    def _reference(self, flags: int) -> Value:
        return self._seen[(flags >> 8 & 0xFFFFFF or self._stream.integer()) - 1]

    def _symbol(self, _flags: int) -> Value:
        name = self._stream.next_text()
        return self._remembered(Language(EMPTY if name == "" else Name(name or "NA")))

    def _pairlist(self, flags: int) -> Value:
        pairs, attributes = self._cells(flags, self.item)
        items = list_of_pairs(pairs)
        return _dressed(items, {**items.attrs, **attributes})

    def _call(self, flags: int) -> Value:
        pairs, attributes = self._cells(flags, self.item)
        return _dressed(call_of(pairs), attributes)

    def _closure(self, flags: int) -> Value:
        attributes = self._attributes(flags)
        env = self._scope() if flags & HAS_TAG else self._host.library
        definition = Lambda(arguments_of(pairs_in(self.item())), node_of(self.item()))
        closure: Value = Closure(definition, env)
        if name := attributes.pop(BUILTIN_ATTRIBUTE, None):
            closure = self._host.builtin_named(text_items(name)[0]) or closure
        return _dressed(closure, attributes)

    def _builtin(self, flags: int) -> Value:
        name = self._stream.characters(self._stream.length()).decode()
        found = self._host.builtin_named(name) or Unusable(f"R's function {name}()")
        return _dressed(found, self._attributes(flags))

    def _bytecode(self, flags: int) -> Value:
        source = BytecodeReader(self._stream, self.item).source()
        self._attributes(flags)
        return source

    def _environment(self, _flags: int) -> Value:
        self._stream.integer()  # Whether it is locked.
        env = Environment(None)
        self._seen.append(env)
        parent = self._scope()
        if any(scope is env for scope in parent.chain()):
            raise ValueError("an environment encloses itself")
        env.parent = parent
        variables = self.pairs(self._binding)
        # A hashed environment keeps its variables in a list of chains.
        if self._stream.integer() & 0xFF != Type.NULL:
            for _ in range(self._stream.length()):
                variables += self.pairs(self._binding)
        for name, value in variables:
            if name and value is not _UNBOUND:
                env.set(name, value)
        return _dressed(env, self._attributes())

    def _package(self, _flags: int) -> Value:
        """Every package's functions are in the one library."""
        self._stream.integer()
        self._stream.texts(self._stream.length())
        return self._remembered(self._host.library)

    def _namespace(self, _flags: int) -> Value:
        """Its name is kept, for R's sake, should the function be saved again."""
        self._stream.integer()
        env = Environment(self._host.library)
        env.label = NAMESPACE_PREFIX + text_items(self._stream.texts(self._stream.length()))[0]
        return self._remembered(env)

    def _pointer(self, flags: int) -> Value:
        pointer = self._remembered(Unusable(_POINTER))
        if flags & 0xFF == Type.POINTER:
            self.item(), self.item()
        self._attributes(flags)
        return pointer

    def _s4(self, flags: int) -> Value:
        classes = text_items(self._attributes(flags).get("class", NULL))
        return Unusable(f"an object of R's class {classes[0]}" if classes else "an S4 object")

    def _raw(self, flags: int) -> Value:
        self._stream.skip_bytes(self._stream.length())
        self._attributes(flags)
        return Unusable("a raw vector")

    def _complex(self, flags: int) -> Value:
        self._stream.doubles(2 * self._stream.length())
        self._attributes(flags)
        return Unusable("a vector of complex numbers")

    def _compact(self, _flags: int) -> Value:
        kind = self.pairs(self.item)[0][1]
        if not (isinstance(kind, Language) and isinstance(kind.node, Name)):
            raise ValueError("a name was expected")
        return _dressed(expanded(kind.node.name, self.item()).with_attrs({}), self._attributes())

    def _whole_numbers(self, flags: int) -> Value:
        kind: Kind = "logical" if flags & 0xFF == Type.LOGICAL else "integer"
        if (count := self._stream.length()) == 1 and not flags & HAS_ATTRIBUTES:
            if (number := self._stream.integer()) == NA_INTEGER:
                return na_vector(kind)
            return Scalar(kind, number != 0 if kind == "logical" else number)
        numbers = self._stream.integers(count)
        vector = masked(kind, numbers != 0 if kind == "logical" else numbers, numbers == NA_INTEGER)
        return _dressed(vector, self._attributes(flags))

    def _doubles(self, flags: int) -> Value:
        count, start = self._stream.length(), self._stream.position
        if count == 1 and not flags & HAS_ATTRIBUTES:
            if not isnan(number := self._stream.double()):
                return Scalar("double", number)
            self._stream.position = start
        numbers = self._stream.doubles(count)
        attributes = self._attributes(flags)
        if not has_nan(numbers) or "integer64" in text_items(attributes.get("class", NULL)):
            return _dressed(Vector("double", numbers), attributes)
        is_na = np.isnan(numbers) & (numbers.view(np.uint64).astype(np.uint32) == NA_PAYLOAD)
        return _dressed(masked("double", numbers, is_na), attributes)

    def _texts(self, flags: int) -> Value:
        if (count := self._stream.length()) == 1 and not flags & HAS_ATTRIBUTES:
            text = self._stream.next_text()
            return na_vector("character") if text is None else Scalar("character", text)
        return _dressed(self._stream.texts(count), self._attributes(flags))

    def _list(self, flags: int) -> Value:
        items = Vector("list", object_array([self.item() for _ in range(self._stream.length())]))
        attributes = self._attributes(flags)
        if flags & 0xFF == Type.EXPRESSION:
            attributes.setdefault("class", scalar("expression"))
        value = _dressed(items, attributes)
        is_ours = isinstance(value, Vector) and value.inherits(STORED_CLASS)
        return restored(items.with_attrs(attributes), self._host) if is_ours else value


def _empty_environment() -> Environment:
    env = Environment(None)
    env.label = "R_EmptyEnv"
    return env


def _dressed(value: Value, attributes: dict[str, Value]) -> Value:
    """A value with its attributes, which must fit it."""
    if not attributes or isinstance(value, Unusable):
        return value
    for name, kind in (("class", "character"), ("names", "character"), ("dim", "integer")):
        given = attributes.get(name)
        if given is not None and not (isinstance(given, Vector) and given.kind == kind):
            raise ValueError(f"the attribute {name} is of the wrong type")
    rows = attributes.get("row.names")
    # Automatic row names are stored as NA and their count.
    if isinstance(rows, Vector) and rows.kind == "integer" and rows.items()[:-1] == [None]:
        attributes["row.names"] = RowNumbers(abs(int(rows.data[1])))
    value = value.with_attrs(attributes)
    if not isinstance(value, Vector):
        return value
    if {len(attributes.get("names", value)), prod(value.dim or [len(value)])} != {len(value)}:
        raise ValueError("the attributes do not fit the vector")
    return from_r(value) if "class" in attributes else value


_UNBOUND = Unusable("a variable with no value")
_READERS: dict[int, Callable[[Reader, int], Value]] = {
    Type.NULL: lambda _reader, _flags: NULL,
    Type.UNBOUND: lambda _reader, _flags: _UNBOUND,
    Type.MISSING_ARGUMENT: lambda _reader, _flags: Language(EMPTY),
    Type.EMPTY_ENVIRONMENT: lambda _reader, _flags: _empty_environment(),
    Type.WORKSPACE: lambda reader, _flags: reader._host.workspace,
    Type.BASE_ENVIRONMENT: lambda reader, _flags: reader._host.library,
    Type.BASE_NAMESPACE: lambda reader, _flags: reader._host.library,
    Type.PACKAGE: Reader._package,
    Type.NAMESPACE: Reader._namespace,
    Type.REFERENCE: Reader._reference,
    Type.SYMBOL: Reader._symbol,
    Type.PAIR: Reader._pairlist,
    Type.CALL: Reader._call,
    Type.CLOSURE: Reader._closure,
    Type.SPECIAL: Reader._builtin,
    Type.BUILTIN: Reader._builtin,
    Type.BYTECODE: Reader._bytecode,
    Type.ENVIRONMENT: Reader._environment,
    Type.POINTER: Reader._pointer,
    Type.WEAK_REFERENCE: Reader._pointer,
    Type.S4: Reader._s4,
    Type.RAW: Reader._raw,
    Type.COMPLEX: Reader._complex,
    Type.COMPACT: Reader._compact,
    Type.LOGICAL: Reader._whole_numbers,
    Type.INTEGER: Reader._whole_numbers,
    Type.DOUBLE: Reader._doubles,
    Type.CHARACTER: Reader._texts,
    Type.LIST: Reader._list,
    Type.EXPRESSION: Reader._list,
}
