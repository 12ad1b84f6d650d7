"""What variables hold and compiled code passes around: a `Value`, or one bare number.

A bare `float`, `int` or `bool` is a double, an integer or a logical that is not NA and has no
attributes. Only `runtime/` and quick routes see one: `boxed` is the way out, and `bare` the way in.
"""

from collections.abc import Iterable, Sequence
from itertools import chain, combinations
from typing import Any, TypeAlias

import numpy as np

from formula_repl.numerics.arrays import has_nan
from formula_repl.values.core import (
    DTYPES,
    FALSE,
    LARGEST_INTEGER,
    SHAPE_ATTRIBUTES,
    TRUE,
    Kind,
    Scalar,
    Value,
    Vector,
)

# mypy cannot follow a test such as `type(x) in BARE_KINDS`, so it is not told of the union.
Held: TypeAlias = Any

BARE_KINDS: dict[type, Kind] = {float: "double", int: "integer", bool: "logical"}
NUMBER_KINDS = frozenset(BARE_KINDS.values())
# For each mix of bare numbers, the kind that holds them all.
_COMMON_KINDS = {
    frozenset(mix): BARE_KINDS[mix[0]] for n in (1, 2, 3) for mix in combinations(BARE_KINDS, n)
}
# So many elements become Python numbers at a time.
_BATCH = 4096


def boxed(held: Held) -> Value:
    if type(held) is float:
        return Scalar("double", held)
    if type(held) is int:
        return Scalar("integer", held)
    if type(held) is bool:
        return TRUE if held else FALSE
    value: Value = held
    return value


def bare(value: Value) -> Held:
    if type(value) is Scalar:
        item = value.item
    elif type(value) is Vector and len(value.data) == 1 and not value.attrs and value.na is None:
        item = value.data.item()
    else:
        return value
    return item if BARE_KINDS.get(type(item)) == value.kind else value


def single_text(held: Held) -> str | None:
    """The string, if this is one that is not NA and has no attributes."""
    if type(held) is Scalar:
        return held.item if held.kind == "character" else None
    is_text = type(held) is Vector and held.kind == "character" and len(held.data) == 1
    return held.data[0] if is_text and held.na is None and not held.attrs else None


def unnamed(held: Held) -> Held:
    """One number, such as `coef(fit)[2]`, bare of its name. Anything else is left as it is."""
    is_one = type(held) is Vector and len(held.data) == 1 and held.kind in NUMBER_KINDS
    return held.data.item() if is_one and is_plain(held) else held


def plain_numbers(x: Held) -> Held | None:
    """A bare number, or the data of a vector of numbers that has no NA and no class."""
    if type(x) is Vector:
        is_plain = x.na is None and x.kind in ("double", "integer") and "class" not in x.attrs
        return x.data if is_plain else None
    return x if type(x) is float or type(x) is int else None


def complete_numbers(x: Held, na_rm: Held) -> Vector | None:
    """Numbers or truth values with no class, and with no NA left among them."""
    if type(x) is not Vector or "class" in x.attrs or x.kind not in NUMBER_KINDS:
        return None
    if na_rm is True and (x.na is not None or (x.kind == "double" and has_nan(x.data))):
        return x.take(~x.missing())
    return x if x.na is None and type(na_rm) is bool else None


def is_object(x: Held) -> bool:
    return type(x) not in BARE_KINDS and "class" in x.attrs


def is_plain(x: Held) -> bool:
    """Is this a vector with no NA, and no attributes but its names or its shape?"""
    return (
        type(x) is Vector and x.na is None and (not x.attrs or x.attrs.keys() <= SHAPE_ATTRIBUTES)
    )


def is_doubles(x: Held) -> bool:
    return is_plain(x) and x.kind == "double"


def is_numbers(x: Held) -> bool:
    return is_plain(x) and (x.kind == "double" or x.kind == "integer")


def is_flags(x: Held) -> bool:
    return is_plain(x) and x.kind == "logical"


def is_whole(x: Held) -> bool:
    """Is this one bare number that could be an integer?"""
    return type(x) is int or (type(x) is float and x.is_integer() and abs(x) <= LARGEST_INTEGER)


def gathered(helds: Sequence[Held]) -> Vector | None:
    """Bare numbers as one vector in their common kind, if that is what they all are."""
    if (kind := _COMMON_KINDS.get(frozenset(map(type, helds)))) is None:
        return None
    return Vector(kind, np.array(helds, DTYPES[kind]))


def each_held(vector: Vector) -> Iterable[Held]:
    """The elements one by one, with no attributes."""
    if vector.run is not None:
        return vector.run
    if type(vector) is Vector and vector.kind == "list":
        return map(bare, vector.data.tolist())
    if vector.kind not in NUMBER_KINDS or vector.na is not None:
        return map(bare, map(vector.element, range(len(vector))))
    data = vector.data
    if len(data) <= _BATCH:
        return list(data.tolist())
    batches = (data[start : start + _BATCH].tolist() for start in range(0, len(data), _BATCH))
    return chain.from_iterable(batches)
