"""Conversion between kinds of vector, and the names of types and classes."""

import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.numerics.arrays import greatest, least
from formula_repl.syntax.deparse import deparse, label
from formula_repl.syntax.nodes import Name, head_of
from formula_repl.values.clock import DAY, moment_texts
from formula_repl.values.core import (
    DTYPES,
    LARGEST_INTEGER,
    NULL,
    Floats,
    Kind,
    NumberLabels,
    Scalar,
    Value,
    Vector,
    list_of,
    logicals,
    masked,
    object_array,
    strings,
    vector_of,
)
from formula_repl.values.distinct import for_distinct
from formula_repl.values.environment import Function
from formula_repl.values.language import Language
from formula_repl.values.packed import compute, from_arrow, to_numpy, worth_packing
from formula_repl.values.spelling import is_run
from formula_repl.values.texts import double_texts

KIND_RANK = {kind: rank for rank, kind in enumerate(DTYPES)}
TRUTHS = {
    **dict.fromkeys(("TRUE", "true", "True", "T"), True),
    **dict.fromkeys(("FALSE", "false", "False", "F"), False),
}
_SYNTAX_CLASSES = {"if", "for", "while", "(", "{", "<-", "="}


def common_kind(kinds: Iterable[Kind]) -> Kind:
    return max(kinds, key=KIND_RANK.__getitem__, default="logical")


def as_vector(value: Value) -> Vector:
    """A value that must be a vector or list. NULL is an empty one."""
    if isinstance(value, Vector):
        return value
    if value is NULL:
        return logicals(())
    raise RxError(f"expected a vector, not {describe(value)}")


def as_kind(vector: Vector, kind: Kind) -> Vector:
    """The vector in another kind, with its attributes. A factor gives its codes."""
    if vector.kind == kind:
        return vector
    if kind == "list":
        result = list_of(map(vector.element, range(len(vector))))
    elif vector.kind == "list":
        result = _from_list(vector, kind)
    elif kind == "character":
        result = _to_text(vector)
    elif vector.kind == "character":
        result = _from_text(vector, kind)
    else:
        result = _between_numbers(vector, kind)
    return result.with_attrs(vector.attrs) if vector.attrs else result


def as_floats(vector: Vector) -> Floats:
    """The numbers as a plain array, with NaN for NA. Do not write into it."""
    return (vector if vector.kind == "double" else as_kind(vector, "double")).data


def as_text(value: Value) -> Vector:
    """What `as.character` gives: a factor's labels, dates as they are written, no attributes."""
    if not value.attrs and isinstance(value, Vector):
        return as_kind(value, "character")
    if isinstance(value, Language):
        return strings(label(part.to_syntax()) for part in value.parts().data)
    vector = as_vector(value)
    if (levels := vector.attr("levels")) is not None and vector.inherits("factor"):
        return levels.take_or_na(vector.data - 1)
    if "class" in vector.attrs and vector.kind in ("double", "integer"):
        if vector.inherits("Date"):
            return moment_texts(np.floor(as_floats(vector)) * DAY, "UTC")
        if vector.inherits("POSIXt"):
            zones = text_items(vector.attrs.get("tzone", NULL))
            return moment_texts(as_floats(vector), zones[0] if zones else "")
    return as_kind(vector.bare(), "character")


def text_items(value: Value, na: str = "NA") -> list[str]:
    """`as_text` as Python strings, with NA spelt out."""
    if type(value) is Scalar and value.kind == "character":
        return [value.item]
    texts = as_text(value)
    items = texts.items()
    return items if texts.na is None else [na if item is None else item for item in items]


def parse_number(text: str) -> float | None:
    """The number that some text spells for R, or None."""
    try:
        # Python also reads 1_000 and the digits of other scripts.
        return float(text) if text.isascii() and "_" not in text else None
    except ValueError:
        is_hexadecimal = re.fullmatch(r"\s*[-+]?0[xX][0-9a-fA-F]{1,200}\s*", text)
        return float.fromhex(text) if is_hexadecimal else None


def class_of(value: Value) -> list[str]:
    """What `class()` reports."""
    if classes := value.classes:
        return classes
    if (dim := value.dim) is not None:
        return ["matrix", "array"] if len(dim) == 2 else ["array"]
    if isinstance(value, Language):
        if isinstance(value.node, Name):
            return ["name"]
        return [head if (head := head_of(value.node)) in _SYNTAX_CLASSES else "call"]
    if isinstance(value, Function):
        return ["function"]
    return ["numeric" if value.type_name == "double" else value.type_name]


def dispatch_classes(value: Value) -> list[str]:
    """The classes that S3 tries, in order."""
    if "class" in value.attrs or not isinstance(value, Vector):
        return class_of(value)
    kinds: list[str] = [value.kind]
    if value.kind in ("integer", "double"):
        kinds.append("numeric")
    return class_of(value) + kinds if "dim" in value.attrs else kinds


def describe(value: Value) -> str:
    """A few words for a value in an error message."""
    if value is NULL:
        return "NULL"
    if isinstance(value, Vector) and not value.attrs and value.kind != "list":
        if len(value) == 1:
            return deparse(value.to_syntax())[:40]
        noun = {"character": "strings", "logical": "logical values"}.get(value.kind, "numbers")
        return f"{len(value)} {noun}"
    if description := getattr(getattr(value, "payload", None), "description", None):
        return str(description)
    name = class_of(value)[0]
    nouns = {"data.frame": "data frame", "numeric": "numeric vector", "lm": "fit from lm"}
    name = nouns.get(name, f"{name} vector" if name in KIND_RANK and name != "list" else name)
    return f"{'an' if name[:1] in 'aeiou' else 'a'} {name}"


def _between_numbers(vector: Vector, kind: Kind) -> Vector:
    data, na = vector.data, vector.na
    if vector.kind == "double" and not (len(data) and _are_modest(data)):
        na = np.isnan(data)
        if kind == "integer" and np.count_nonzero(too_big := np.abs(data) >= LARGEST_INTEGER + 1):
            warn("NAs introduced by coercion to integer range")
            na |= too_big
        data = np.where(na, 0, data)
    return masked(kind, data.astype(DTYPES[kind]), na)


def _are_modest(numbers: Floats) -> bool:
    return least(numbers) >= -LARGEST_INTEGER and greatest(numbers) <= LARGEST_INTEGER


def _to_text(vector: Vector) -> Vector:
    if vector.kind == "double":
        return double_texts(vector)
    if vector.kind == "integer" and vector.na is None and len(vector) > 100:
        return NumberLabels(vector.bare())
    return for_distinct(_spelt, vector)


def _spelt(vector: Vector) -> Vector:
    spell = str if vector.kind == "integer" else ("FALSE", "TRUE").__getitem__
    return masked("character", object_array(list(map(spell, vector.data.tolist()))), vector.na)


def _from_text(vector: Vector, kind: Kind) -> Vector:
    if kind == "logical":
        return logicals(map(TRUTHS.get, vector.data.tolist()))
    return as_kind(for_distinct(lambda own: _parsed_in_bulk(own) or _parsed(own), vector), kind)


def _parsed_in_bulk(texts: Vector) -> Vector | None:
    """Arrow reads the plain numbers, and leaves only the rest for a closer look."""
    if (array := worth_packing(texts)) is None:
        return None
    with suppress(ValueError):
        if np.isfinite(numbers := to_numpy(array.cast("double"), float)).all():
            return Vector("double", numbers)
    plain = compute("match_substring_regex", array, r"^-?\d+(\.\d*)?([eE][-+]?\d\d?)?$")
    is_plain, numbers, na = to_numpy(plain, bool), np.empty(len(texts)), np.zeros(len(texts), bool)
    numbers[is_plain] = to_numpy(array.filter(plain).cast("double"), float)
    rest = for_distinct(_parsed, from_arrow(array.filter(compute("invert", plain))))
    numbers[~is_plain], na[~is_plain] = rest.data, False if rest.na is None else rest.na
    return Vector("double", numbers, na)


def _parsed(vector: Vector) -> Vector:
    texts = vector.data.tolist()
    if (joined := "".join(texts)).isascii() and "_" not in joined:
        known = texts if vector.na is None else np.where(vector.na, "nan", vector.data).tolist()
        with suppress(ValueError):
            return Vector("double", np.fromiter(map(float, known), float), vector.na)
    parsed = list(map(parse_number, texts))
    if any(n is None and t.strip() not in ("", "NA") for n, t in zip(parsed, texts, strict=True)):
        warn("NAs introduced by coercion")
    return vector_of("double", parsed)


def _from_list(vector: Vector, kind: Kind) -> Vector:
    items = []
    for item in vector.data:
        if isinstance(item, Vector) and item.kind != "list" and len(item) == 1:
            items.append(as_kind(item, kind).items()[0])
        elif kind == "character":
            items.append(label(_simplified(item).to_syntax()))
        else:
            raise RxError(f"'list' object cannot be coerced to type '{kind}'")
    return vector_of(kind, items)


def _simplified(x: Value) -> Value:
    """A part of a list as it is written in text: with no attributes but names, and no `L`."""
    if not isinstance(x, Vector) or not len(x):
        return x
    if is_run(x.kind, x.items()):
        return x.bare()
    if x.kind == "list":
        return vector_of("list", map(_simplified, x.data), x.attr("names"))
    return (as_kind(x, "double") if x.kind == "integer" else x).with_attrs(x.only("names"))
