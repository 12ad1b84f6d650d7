"""Making vectors and lists, and the named constants."""

import math
import sys
from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin, constant
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_text, as_vector
from formula_repl.values.combine import combine, concatenate, names_to_combine
from formula_repl.values.core import (
    DTYPES,
    LARGEST_INTEGER,
    NULL,
    SHAPE_ATTRIBUTES,
    Attributes,
    Kind,
    Scalar,
    Value,
    Vector,
    is_list,
    list_of,
    na_vector,
    object_array,
    strings,
)
from formula_repl.values.extract import element_attributes, fields_of
from formula_repl.values.factor import Factor
from formula_repl.values.held import Held, bare, boxed, gathered, is_whole
from formula_repl.values.limits import ALWAYS_FITS, require_memory
from formula_repl.values.ragged import is_ragged
from formula_repl.values.stacking import stack_vectors
from formula_repl.values.times import in_one_unit, is_moment, zone_name


def _quick_c(names: Attributes, *given: Held) -> Held | None:
    """For bare numbers, perhaps named; and for vectors and matrices with no class."""
    if (numbers := gathered(given)) is not None:
        numbers.attrs = names
        return bare(numbers)
    parts, labels = [], []
    for part in map(boxed, given):
        if type(part) is Scalar or (type(part) is Vector and part.attrs.keys() <= SHAPE_ATTRIBUTES):
            parts.append(part)
            labels.append(part.name_vector if part.attrs else None)
        elif part is not NULL:
            return None
    if names or not parts:
        return None
    if labels.count(None) == len(labels) or not len(whole := concatenate(parts)):
        return bare(concatenate(parts))
    filled = [own or strings([""] * len(part)) for own, part in zip(labels, parts, strict=True)]
    whole.attrs = {"names": concatenate(filled)}
    return whole


@builtin("c", generic=True, quick=_quick_c)
def c(dots: Dots, recursive: bool = False, use_names: bool = True) -> Value:
    """Join values into one vector, converting them to a common type.

    > c(1, TRUE, NA)
    [1]  1  1 NA
    """
    values = [value for value in dots.values if value is not NULL]
    parts = dots.values
    if values and values[0].attrs and (is_moment(values[0]) or values[0].inherits("difftime")):
        parts = _in_step([as_vector(part) for part in parts], as_vector(values[0]))
        values = [part for part in parts if len(part) or part.attrs]
    result = combine(parts, dots.names, recursive=recursive)
    if values and isinstance(result, Vector) and "class" in values[0].attrs:
        result = _with_shared_class(result, values)
    return result if use_names else result.without("names")


@builtin("unlist")
def unlist(x: Value, recursive: bool = True, use_names: bool = True) -> Value:
    """Flatten a list into one vector.

    > unlist(list(a = 1, b = list(2, 3)))
     a b1 b2
     1  2  3
    """
    if not is_list(x):
        return x
    if is_ragged(x) and len(x) and not (use_names and x.name_vector):
        return x.flat
    parts = as_vector(x).data.tolist()
    names = names_to_combine(as_vector(x)) if use_names else None
    result = combine(parts, names, recursive=recursive, keeps_names=use_names)
    if parts and isinstance(result, Vector) and parts[0].inherits("factor"):
        result = _with_shared_class(result, parts)
    return result


def _quick_list(names: Attributes, *given: Held) -> Held:
    return Vector("list", object_array(list(map(boxed, given))), None, names)


@builtin("list", quick=_quick_list)
def list_(dots: Dots) -> Vector:
    """Gather values of any kinds.

    > list(n = 3)
    $n
    [1] 3
    """
    return list_of(dots.values, dots.names)


@builtin("vector")
def vector(
    mode: Literal["logical", "integer", "numeric", "double", "character", "list"] = "logical",
    length: int = 0,
) -> Vector:
    """A vector of FALSE, zeros, empty strings or NULLs.

    > vector("numeric", 2)
    [1] 0 0
    """
    return _blank("double" if mode == "numeric" else mode, length)


def _quick_zeros(length: Held) -> Held | None:
    is_modest = is_whole(length) and 0 <= length <= ALWAYS_FITS
    return bare(Vector("double", np.zeros(int(length)))) if is_modest else None


@builtin("numeric", "double", "integer", "logical", "character", quick={"numeric": _quick_zeros})
def typed_vector(context: Context, length: int = 0) -> Vector:
    """A vector of this type, to fill in later.

    > numeric(3)
    [1] 0 0 0
    """
    return _blank(next((kind for kind in DTYPES if kind == context.name), "double"), length)


@constant("T")
def true() -> bool:
    """Short for TRUE."""
    return True


@constant("F")
def false() -> bool:
    """Short for FALSE."""
    return False


@constant("pi")
def pi() -> float:
    """The ratio of a circle's circumference to its diameter."""
    return math.pi


@constant(".Machine")
def machine() -> dict[str, float | int]:
    """The limits of numbers: `.Machine$double.eps` is the gap between 1 and the next double."""
    limits = sys.float_info
    return {
        "double.eps": limits.epsilon,
        "double.neg.eps": limits.epsilon / 2,
        "double.xmin": limits.min,
        "double.xmax": limits.max,
        "double.base": limits.radix,
        "double.digits": limits.mant_dig,
        "double.min.exp": limits.min_exp - 1,
        "double.max.exp": limits.max_exp,
        "integer.max": LARGEST_INTEGER,
    }


def _blank(kind: Kind, length: int) -> Vector:
    if length < 0:
        raise RxError("a length cannot be negative")
    require_memory(length)
    if kind in ("character", "list"):
        return Vector(kind, na_vector(kind, length).data)
    return Vector(kind, np.zeros(length, DTYPES[kind]))


def _in_step(parts: list[Vector], first: Vector) -> list[Value]:
    """Dates, times or lengths of time in one unit. Times from several zones keep none."""
    if is_moment(first):
        from formula_repl.library.base.dates.dates import like_moment

        parts = [like_moment(p, first) if p.kind == "character" else p for p in parts]
    if len({zone_name(part) for part in parts if part.inherits("POSIXct")}) > 1:
        parts = [part.without("tzone") for part in parts]
    return list(in_one_unit(parts))


def _with_shared_class(joined: Vector, values: list[Value]) -> Vector:
    """Factors join by label, and dates stay dates."""
    if all(value.inherits("factor") for value in values):
        factors = [Factor.from_value(value) for value in values]
        levels = list(dict.fromkeys(level for factor in factors for level in factor.levels))
        ordered = all(factor.ordered and factor.levels == levels for factor in factors)
        labels = Factor.from_value(concatenate([as_text(value) for value in values]))
        merged = labels.with_levels(levels)._replace(ordered=ordered)
        return merged.to_value().with_names(joined.name_vector)
    first = values[0]
    if fields_of(first):
        return stack_vectors(list(map(as_vector, values))).with_names(joined.name_vector)
    if first.inherits("factor") or first.inherits("AsIs") or not element_attributes(first):
        return joined
    if joined.type_name == "character" != first.type_name:
        raise RxError(f"a {first.classes[0]} cannot be joined with text; convert the text first")
    return joined.with_attrs({**joined.attrs, **element_attributes(first)})
