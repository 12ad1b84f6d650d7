"""What variables hold and compiled code passes around: a `Value`, or one bare number.

A bare `float`, `int` or `bool` is a double, an integer or a logical that is not NA and has no
attributes. Only `runtime/` and quick routes see one: `boxed` is the way out, and `bare` the way in.
"""

from typing import Any, TypeAlias

from formula_repl.values.core import FALSE, TRUE, Kind, Scalar, Value, Vector

# mypy cannot follow a test such as `type(x) in BARE_KINDS`, so it is not told of the union.
Held: TypeAlias = Any

BARE_KINDS: dict[type, Kind] = {float: "double", int: "integer", bool: "logical"}
NUMBER_KINDS = frozenset(BARE_KINDS.values())


def boxed(held: Held) -> Value:
    if (kind := BARE_KINDS.get(type(held))) is None:
        value: Value = held
        return value
    if kind == "logical":
        return TRUE if held else FALSE
    return Scalar(kind, held)


def bare(value: Value) -> Held:
    if type(value) is Scalar:
        item = value.item
    elif type(value) is Vector and len(value.data) == 1 and not value.attrs and value.na is None:
        item = value.data.item()
    else:
        return value
    return item if BARE_KINDS.get(type(item)) == value.kind else value
