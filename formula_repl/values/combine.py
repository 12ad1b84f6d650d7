"""Joining, repeating and matching vectors."""

import operator
from collections.abc import Iterable, Sequence
from types import NoneType
from typing import cast

import numpy as np

from formula_repl.errors import RxError
from formula_repl.values.coerce import as_kind, as_text, common_kind
from formula_repl.values.core import (
    DTYPES,
    NULL,
    Array,
    Ints,
    Mask,
    Scalar,
    Value,
    Vector,
    is_list,
    list_of,
    logicals,
    vector_of,
)
from formula_repl.values.distinct import Distinct, often_repeats

# Up to this many elements, a dictionary finds them more quickly than arrays do.
_FEW = 400
_KIND, _ITEM, _DATA, _NA, _ATTRIBUTES = map(operator.attrgetter, "kind item data na attrs".split())


def concatenate(vectors: Sequence[Vector]) -> Vector:
    """Vectors end to end in their common kind, with no attributes."""
    if not vectors:
        return logicals(())
    if len(vectors) == 2:
        first, second = vectors
        if first.kind == second.kind and first.na is None and second.na is None:
            return Vector(first.kind, np.concatenate((first.data, second.data)))
    kinds = set(map(_KIND, vectors))
    kind = vectors[0].kind if len(kinds) == 1 else common_kind(kinds)
    if set(map(type, vectors)) == {Scalar} and (len(kinds) == 1 or kind in ("integer", "double")):
        return Vector(kind, np.fromiter(map(_ITEM, vectors), DTYPES[kind], len(vectors)))
    parts = vectors if len(kinds) == 1 else [as_kind(vector, kind) for vector in vectors]
    na = None
    if set(map(type, map(_NA, parts))) != {NoneType}:
        na = np.concatenate([np.zeros(len(p), bool) if p.na is None else p.na for p in parts])
    return Vector(kind, np.concatenate(list(map(_DATA, parts))), na)


class _NaName(str):
    """Told from the text "NA" by its identity."""


_NA_NAME = _NaName("NA")


def combine(
    values: Iterable[Value],
    names: Iterable[str | None] | None = None,
    *,
    recursive: bool = False,
    keeps_names: bool = True,
) -> Value:
    """What `c` gives, or with `recursive`, what `unlist` gives."""
    values = list(values)
    if names is None and values and (types := set(map(type, values))) <= {Scalar, Vector}:
        vectors = cast(list[Vector], values)
        is_flat = not recursive or types == {Scalar} or "list" not in map(_KIND, vectors)
        if is_flat and not (keeps_names and any(map(_ATTRIBUTES, vectors))):
            return concatenate(vectors)
    tags = [""] * len(values) if names is None else [name or "" for name in names]
    pieces: list[tuple[str, Vector]] = []
    for tag, value in zip(tags, values, strict=True):
        if recursive and isinstance(value, Vector) and is_list(value):
            value = combine(
                value.data, names_to_combine(value), recursive=True, keeps_names=keeps_names
            )
        if value is not NULL:
            pieces.append((tag, value if isinstance(value, Vector) else list_of([value])))
    if not pieces:
        return NULL
    result = concatenate([piece for _, piece in pieces])
    if keeps_names and len(result) and any(tag or piece.name_vector for tag, piece in pieces):
        labels = (None if n is _NA_NAME else n for piece in pieces for n in _tagged_names(*piece))
        return result.with_names(vector_of("character", labels))
    return result


def names_to_combine(x: Vector) -> list[str] | None:
    """A name that is NA stays so in `combine`, and reads "NA" as part of a longer name."""
    if (names := x.name_vector) is None or names.na is None:
        return x.names
    return [_NA_NAME if is_na else name for name, is_na in zip(names.data, names.na, strict=True)]


def _tagged_names(tag: str, piece: Vector) -> list[str]:
    own = names_to_combine(piece) or [""] * len(piece)
    if not tag:
        return own
    if own == [""]:
        return [tag]
    return [f"{tag}.{name}" if name else f"{tag}{place}" for place, name in enumerate(own, 1)]


def recycle(vector: Vector, length: int) -> Vector:
    """The elements repeated or cut to `length`. Attributes survive only if it fits already."""
    if (size := len(vector)) == length:
        return vector
    if not size:
        raise RxError(f"cannot stretch an empty vector to length {length}")
    if size > length:
        return vector.take(np.arange(length))
    na = None if vector.na is None else _tiled(vector.na, length)
    return Vector(vector.kind, _tiled(vector.data, length), na)


def _tiled(data: Array, length: int) -> Array:
    if len(data) == 1:
        return data.repeat(length)
    return data[None].repeat(-(-length // len(data)), 0).ravel()[:length]


def chosen(flags: Mask, yes: Vector, no: Vector) -> Vector:
    """For each flag, an element of `yes` or of `no`, which are recycled, in their common kind."""
    kind, length = yes.kind if yes.kind == no.kind else common_kind((yes.kind, no.kind)), len(flags)
    yes = as_kind(yes if len(yes) == 1 else recycle(yes, length), kind)
    no = as_kind(no if len(no) == 1 else recycle(no, length), kind)
    data = np.where(flags, yes.data, no.data)
    if yes.na is None and no.na is None:
        return Vector(kind, data)
    yes_gaps, no_gaps = (False if side.na is None else side.na for side in (yes, no))
    return Vector(kind, data, np.where(flags, yes_gaps, no_gaps))


def match_positions(wanted: Vector, table: Vector) -> Ints:
    """Where each wanted element first occurs in `table`, from 0, or -1. NA matches NA."""
    if wanted.kind == table.kind == "character" and len(wanted) == 1 and wanted.data[0]:
        return np.array([_first_place(wanted.data[0], table.data)])
    if len(wanted) > _FEW and len(wanted) > len(table) and not is_list(wanted):
        # Each level, or each distinct string, is looked up once.
        if wanted.inherits("factor") and "levels" in wanted.attrs:
            levels = as_text(wanted.attrs["levels"])
            labels = levels.take_or_na(np.arange(-1, len(levels)))
            return _looked_up(labels, table)[wanted.data]
        if wanted.kind == "character" and often_repeats(wanted):
            firsts, codes = Distinct.of(wanted)
            return _looked_up(wanted.take(firsts), table)[codes]
    return _looked_up(wanted, table)


def _looked_up(wanted: Vector, table: Vector) -> Ints:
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
