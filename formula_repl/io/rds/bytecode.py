"""The source of a function that R has byte-compiled.

Compiled code is its instructions and then its constants, the first of which is the source.
Calls among the constants are laid out cell by cell, and may share cells.
"""

from collections.abc import Callable

from formula_repl.io.rds.code import SOURCE_ATTRIBUTES, Pairs, call_of, list_of_pairs, pairs_in
from formula_repl.io.rds.codes import Type
from formula_repl.io.rds.streams import Stream
from formula_repl.syntax.nodes import Name
from formula_repl.values.core import Value
from formula_repl.values.language import Language

_CALLS = (Type.CALL, Type.CALL_WITH_ATTRIBUTES)
_WITH_ATTRIBUTES = (Type.CALL_WITH_ATTRIBUTES, Type.PAIR_WITH_ATTRIBUTES)
_CELLS = {*_CALLS, *_WITH_ATTRIBUTES, Type.PAIR, Type.SHARED_CODE, Type.SHARED_CODE_AGAIN}


class BytecodeReader:
    def __init__(self, stream: Stream, item: Callable[[], Value]) -> None:
        self._stream = stream
        self._item = item
        self._shared: dict[int, Value] = {}
        stream.integer()  # How many cells are shared.

    def source(self) -> Value:
        self._item()  # The instructions.
        constants = []
        for _ in range(self._stream.length()):
            kind = self._stream.integer()
            constants.append(self.source() if kind == Type.BYTECODE else self._constant(kind))
        return constants[0]

    def _constant(self, kind: int) -> Value:
        if kind not in _CELLS:
            return self._item()
        if kind == Type.SHARED_CODE_AGAIN:
            return self._shared[self._stream.integer()]
        if kind == Type.SHARED_CODE:
            place = self._stream.integer()
            self._shared[place] = self._cell(self._stream.integer())
            return self._shared[place]
        return self._cell(kind)

    def _cell(self, kind: int) -> Value:
        attributes = pairs_in(self._item()) if kind in _WITH_ATTRIBUTES else []
        tag = self._item()
        name = tag.node.name if isinstance(tag, Language) and isinstance(tag.node, Name) else None
        first = self._constant(self._stream.integer())
        rest = self._constant(self._stream.integer())
        pairs: Pairs = [(name, first), *pairs_in(_as_list(rest))]
        if kind not in _CALLS:
            return list_of_pairs(pairs)
        kept = {key: value for key, value in attributes if key and key not in SOURCE_ATTRIBUTES}
        return call_of(pairs).with_attrs(kept)


def _as_list(rest: Value) -> Value:
    """R lets the arguments of a call be a call themselves."""
    return rest.parts() if isinstance(rest, Language) else rest
