"""Joining, repeating and matching vectors."""

import operator
from collections.abc import Collection, Iterable, Sequence
from itertools import repeat
from types import NoneType
from typing import cast

import numpy as np

from formula_repl.errors import RxError
from formula_repl.numerics.keys import inverse, stable_order
from formula_repl.values.coerce import as_kind, as_text, common_kind
from formula_repl.values.core import (
    DTYPES,
    NULL,
    Array,
    Ints,
    Kind,
    Mask,
    Scalar,
    Value,
    Vector,
    is_list,
    list_of,
    logicals,
    strings,
)
from formula_repl.values.distinct import Distinct, often_repeats

# Up to this many elements, a dictionary finds them more quickly than arrays do.
_FEW = 400
# Vectors are converted one by one, unless there are more than this and they are shorter than this.
_SEVERAL = 20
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
    if len(kinds) > 1 and _SEVERAL < len(vectors) > sum(map(len, vectors)) / _SEVERAL:
        return _converted_by_kind(vectors, kinds)
    parts = vectors if len(kinds) == 1 else [as_kind(vector, kind) for vector in vectors]
    na = None
    if set(map(type, map(_NA, parts))) != {NoneType}:
        na = np.concatenate([np.zeros(len(p), bool) if p.na is None else p.na for p in parts])
    return Vector(kind, np.concatenate(list(map(_DATA, parts))), na)


def _converted_by_kind(vectors: Sequence[Vector], kinds: Collection[Kind]) -> Vector:
    """As `concatenate`, converting all the vectors of one kind in one call."""
    joined = [concatenate([vector for vector in vectors if vector.kind == kind]) for kind in kinds]
    turns = list(map({kind: turn for turn, kind in enumerate(kinds)}.get, map(_KIND, vectors)))
    order = stable_order(np.repeat(np.array(turns), list(map(len, vectors))))
    return concatenate(joined).take(inverse(order))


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
    pieces: list[Vector] = []
    labels = _gathered(values, names, pieces, recursive, keeps_names)
    if not pieces:
        return NULL
    result = concatenate(pieces)
    if labels is not None and len(result):
        return result.with_names(strings([None if n is _NA_NAME else n for n in labels]))
    return result


def _gathered(
    values: Sequence[Value],
    tags: Iterable[str | None] | None,
    pieces: list[Vector],
    recursive: bool,
    keeps_names: bool,
) -> list[str] | None:
    """Add the values to `pieces`, and give their elements' names, if they have any."""
    labels: list[str] | None = None
    first = len(pieces)
    for tag, value in zip(tags or repeat(""), values, strict=False):
        if value is NULL:
            continue
        start = len(pieces)
        vector = value if isinstance(value, Vector) else list_of([value])
        if recursive and vector is value and vector.kind == "list":
            inner = names_to_combine(vector) if keeps_names else None
            own = _gathered(vector.data.tolist(), inner, pieces, recursive, keeps_names)
        else:
            pieces.append(vector)
            own = names_to_combine(vector) if vector.attrs else None
        if labels is None and keeps_names and len(pieces) > start and (tag or own is not None):
            labels = [""] * sum(map(len, pieces[first:start]))
        if labels is not None:
            labels += _tagged(tag, own or [""] * sum(map(len, pieces[start:])))
    return labels


def names_to_combine(x: Vector) -> list[str] | None:
    """A name that is NA stays so in `combine`, and reads "NA" as part of a longer name."""
    if (names := x.name_vector) is None or names.na is None:
        return x.names
    return [_NA_NAME if is_na else name for name, is_na in zip(names.data, names.na, strict=True)]


def _tagged(tag: str | None, own: list[str]) -> list[str]:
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
