"""Joining, repeating and matching vectors."""

import operator
from collections.abc import Iterable, Sequence

import numpy as np

from formula_repl.errors import RxError
from formula_repl.values.coerce import as_kind, as_text, common_kind
from formula_repl.values.core import (
    DTYPES,
    NULL,
    Array,
    Ints,
    Scalar,
    Value,
    Vector,
    is_list,
    list_of,
    logicals,
)
from formula_repl.values.distinct import Distinct

# Up to this many elements, a dictionary finds them more quickly than arrays do.
_FEW = 400


def concatenate(vectors: Sequence[Vector]) -> Vector:
    """Vectors end to end in their common kind, with no attributes."""
    if not vectors:
        return logicals(())
    kinds = {vector.kind for vector in vectors}
    kind = common_kind(kinds)
    items = [vector.item for vector in vectors if type(vector) is Scalar]
    if len(items) == len(vectors) and (len(kinds) == 1 or kind in ("integer", "double")):
        return Vector(kind, np.fromiter(items, DTYPES[kind], len(items)))
    parts = [as_kind(vector, kind) for vector in vectors]
    na = None
    if any(part.na is not None for part in parts):
        na = np.concatenate([np.zeros(len(p), bool) if p.na is None else p.na for p in parts])
    return Vector(kind, np.concatenate([part.data for part in parts]), na)


def combine(
    values: Iterable[Value], names: Iterable[str | None] | None = None, *, recursive: bool = False
) -> Value:
    """What `c` gives, or with `recursive`, what `unlist` gives."""
    values = list(values)
    scalars = [value for value in values if type(value) is Scalar]
    if names is None and scalars and len(scalars) == len(values):
        return concatenate(scalars)
    tags = [""] * len(values) if names is None else [name or "" for name in names]
    pieces: list[tuple[str, Vector]] = []
    for tag, value in zip(tags, values, strict=True):
        if recursive and isinstance(value, Vector) and is_list(value):
            value = combine(value.data, value.names, recursive=True)
        if value is not NULL:
            pieces.append((tag, value if isinstance(value, Vector) else list_of([value])))
    if not pieces:
        return NULL
    result = concatenate([piece for _, piece in pieces])
    if len(result) and any(tag or piece.name_vector for tag, piece in pieces):
        return result.with_names(name for piece in pieces for name in _tagged_names(*piece))
    return result


def _tagged_names(tag: str, piece: Vector) -> list[str]:
    own = piece.names or [""] * len(piece)
    if not tag:
        return own
    if own == [""]:
        return [tag]
    return [f"{tag}.{name}" if name else f"{tag}{place}" for place, name in enumerate(own, 1)]


def recycle(vector: Vector, length: int) -> Vector:
    """The elements repeated or cut to `length`. Attributes survive only if it fits already."""
    if len(vector) == length:
        return vector
    if not len(vector):
        raise RxError(f"cannot stretch an empty vector to length {length}")
    return vector.take(np.arange(length) % len(vector))


def match_positions(wanted: Vector, table: Vector) -> Ints:
    """Where each wanted element first occurs in `table`, from 0, or -1. NA matches NA."""
    if wanted.kind == table.kind == "character" and len(wanted) == 1 and wanted.data[0]:
        return np.array([_first_place(wanted.data[0], table.data)])
    pair = [as_text(v) if v.inherits("factor") or is_list(v) else v for v in (wanted, table)]
    kind = common_kind(vector.kind for vector in pair)
    wanted, table = (as_kind(vector, kind) for vector in pair)
    if len(wanted) + len(table) > _FEW:
        firsts, codes = Distinct.of(concatenate([table, wanted]))
        return np.where(firsts < len(table), firsts, -1)[codes[len(table) :]]
    wanted_keys, table_keys = _keys(wanted), _keys(table)
    first = dict(zip(reversed(table_keys), range(len(table) - 1, -1, -1), strict=True))
    return np.array([first.get(key, -1) for key in wanted_keys], dtype=np.int64)


def _first_place(text: str, texts: Array) -> int:
    """Looking up one name needs no table of them all."""
    try:
        return operator.indexOf(texts, text)
    except ValueError:
        return -1


def _keys(vector: Vector) -> list[object]:
    keys = vector.items()
    if vector.kind == "double" and vector.missing().any():
        return ["NaN" if key != key else key for key in keys]
    return keys


def make_unique(names: Sequence[str], separator: str = ".") -> list[str]:
    """Number each repeat of a name: a, a.1, a.2."""
    taken = set(names)
    if len(taken) == len(names):
        return list(names)
    counts: dict[str, int] = {}
    unique = []
    for name in names:
        if name not in counts:
            counts[name] = 0
            unique.append(name)
            continue
        candidate = name
        while candidate in taken:
            counts[name] += 1
            candidate = f"{name}{separator}{counts[name]}"
        taken.add(candidate)
        unique.append(candidate)
    return unique
