"""Arithmetic, comparison and logic on whole vectors: recycling, NA and attributes."""

from collections.abc import Callable

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.numerics.arrays import greatest, has_nan, least
from formula_repl.syntax.deparse import label
from formula_repl.values.coerce import as_floats, as_kind, as_vector, describe
from formula_repl.values.collation import sorted_codes
from formula_repl.values.combine import concatenate, recycle
from formula_repl.values.core import (
    LARGEST_INTEGER,
    NULL,
    SHAPE_ATTRIBUTES,
    Array,
    Attributes,
    Ints,
    Mask,
    Scalar,
    Value,
    Vector,
    masked,
    scalar,
)
from formula_repl.values.language import Language


def power(base: Array | float, exponent: Array | float) -> Array:
    """A square is a product. The rest is the C library's, as in R and in `math.pow`.

    But a negative number has only whole powers, which C forgets where either is infinite.
    """
    if isinstance(exponent, np.ndarray) and (exponent.size != 1 or np.size(base) == 1):
        found = np.where(
            exponent == 2, np.square(base, dtype=float), np.float_power(base, exponent)
        )
    elif exponent == 2:
        return np.square(base, dtype=float)
    elif exponent % 1 == 0:
        return np.float_power(base, exponent)
    else:
        found = np.float_power(base, exponent)
    if np.count_nonzero(is_negative := np.less(base, 0)):
        return np.where(is_negative & (np.mod(exponent, 1.0) != 0), np.nan, found)
    return found


ARITHMETIC: dict[str, Callable[[Array, Array], Array]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": power,
    "%%": np.mod,
    "%/%": lambda x, y: np.where(np.isinf(x), x / y, np.floor_divide(x, y)),
}
COMPARISONS: dict[str, Callable[[Array, Array], Array]] = {
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    ">": np.greater,
    "<=": np.less_equal,
    ">=": np.greater_equal,
}


def binary(operator: str, left: Value, right: Value) -> Vector:
    """Apply any elementwise operator, without S3 dispatch."""
    if operator in ARITHMETIC:
        return arithmetic(operator, left, right)
    return (compare if operator in COMPARISONS else logic)(operator, left, right)


def arithmetic(operator: str, left: Value, right: Value) -> Vector:
    x, y, attrs = _align(_operand(left), _operand(right))
    na = _either(x.na, y.na, len(x), len(y))
    if "double" in (x.kind, y.kind) or operator in ("/", "^"):
        numbers = ARITHMETIC[operator](as_floats(x), as_floats(y))
        # NA^0 and 1^NA are 1.
        return Vector("double", numbers, None if na is None else na & np.isnan(numbers), attrs)
    first, second = x.data.astype(np.int64, copy=False), y.data.astype(np.int64, copy=False)
    whole = (np.floor_divide if operator == "%/%" else ARITHMETIC[operator])(first, second)
    if operator in ("%%", "%/%") and np.count_nonzero(second) < len(second):
        na = _either(na, second == 0, len(x), len(y))
    elif not are_integers(whole):
        warn("NAs produced by integer overflow")
        na = _either(na, np.abs(whole) > LARGEST_INTEGER, len(whole))
    return masked("integer", whole, na, attrs)


def are_integers(whole: Ints) -> bool:
    """Are these all in the range of R's integers?"""
    return not len(whole) or -LARGEST_INTEGER <= least(whole) <= greatest(whole) <= LARGEST_INTEGER


def negate(value: Value) -> Vector:
    x = _operand(value, "invalid argument to unary operator")
    x = as_kind(x, "integer") if x.kind == "logical" else x
    return Vector(x.kind, -x.data, x.na, x.attrs)


def compare(operator: str, left: Value, right: Value) -> Vector:
    x, y, attrs = _align(_comparable(left, right), _comparable(right, left))
    if "character" in (x.kind, y.kind):
        x, y = as_kind(x, "character"), as_kind(y, "character")
    first, second = x.data, y.data
    if x.kind == "character" and operator not in ("==", "!="):
        codes = sorted_codes(concatenate([x, y]))[1]
        first, second = codes[: len(x)], codes[len(x) :]
    result = COMPARISONS[operator](first, second)
    na = _either(_unknown(x), _unknown(y), len(result))
    return masked("logical", result, na, _shape_only(attrs))


def logic(operator: str, left: Value, right: Value) -> Vector:
    """`&` and `|`, where one side can settle the answer though the other is NA."""
    problem = "operations are possible only for numeric or logical types"
    x, y, attrs = _align(*(as_kind(_operand(v, problem), "logical") for v in (left, right)))
    result = x.data & y.data if operator == "&" else x.data | y.data
    if (na := _either(x.na, y.na, len(x), len(y))) is not None:
        could_be_true = (x.data | x.missing()) & (y.data | y.missing())
        na = na & (could_be_true if operator == "&" else ~result)
    return Vector("logical", result, na, _shape_only(attrs))


def logical_not(value: Value) -> Vector:
    x = as_kind(_operand(value, "invalid argument type"), "logical")
    return masked("logical", ~x.data, x.na, _shape_only(x.attrs))


def map_numbers(function: Callable[[Array], Array], x: Vector) -> Vector:
    """Apply a mathematical function elementwise, keeping NA and attributes."""
    if type(x) is Scalar and x.kind == "double" and (y := function(x.data).item()) == y:
        return Scalar("double", y)
    numbers = as_floats(_operand(x, "non-numeric argument to mathematical function"))
    result = function(numbers)
    if has_nan(result) and (np.isnan(result) & ~np.isnan(numbers)).any():
        warn("NaNs produced")
    return masked("double", result, x.na, x.attrs)


def _operand(value: Value, problem: str = "non-numeric argument to binary operator") -> Vector:
    if isinstance(value, Vector) and value.is_numeric:
        return value
    if value is NULL:
        return as_vector(value)
    raise RxError(problem, hint=f"It is {describe(value)}.")


def _unknown(x: Vector) -> Mask | None:
    """Where a comparison has no answer: at NA, and at NaN."""
    return np.isnan(x.data) if x.kind == "double" and has_nan(x.data) else x.na


def _comparable(value: Value, other: Value) -> Vector:
    """The elements of a list are read as text beside text, and as numbers beside numbers."""
    if isinstance(value, Language):
        return scalar(label(value.node))
    vector = as_vector(value)
    if vector.kind != "list":
        return vector
    if any(len(item) != 1 for item in vector.data):
        raise RxError("a list can be compared only if each element is a single value")
    items = [_comparable(item, other) for item in vector.data]
    if isinstance(other, Vector) and other.kind != "list":
        # R would also cut 1.5 down to 1 beside an integer.
        kind = "double" if other.kind == "integer" else other.kind
        items = [as_kind(item, kind) for item in items]
    return concatenate(items).with_attrs(_shape_only(vector.attrs))


def _align(x: Vector, y: Vector) -> tuple[Vector, Vector, Attributes]:
    """Recycle to lengths that numpy can broadcast, and find the result's attributes."""
    sizes = len(x), len(y)
    length = max(sizes) if min(sizes) else 0
    attrs = _merged_attributes(x, y, length) if x.attrs or y.attrs else x.attrs
    if sizes[0] != sizes[1] and 1 not in sizes:
        if length and length % min(sizes):
            warn("longer object length is not a multiple of shorter object length")
        x, y = recycle(x, length), recycle(y, length)
    return x, y, attrs


def _merged_attributes(x: Vector, y: Vector, length: int) -> Attributes:
    if "dim" in x.attrs and "dim" in y.attrs and x.dim != y.dim:
        raise RxError("non-conformable arrays", hint=f"Their shapes are {x.dim} and {y.dim}.")
    attrs: dict[str, Value] = {}
    for operand in (x, y):
        if len(operand) == length:
            for name, attribute in operand.attrs.items():
                attrs.setdefault(name, attribute)
        elif operand.dim and len(operand) > 1 and length:
            raise RxError(f"an array of {len(operand)} cells cannot meet a vector of {length}")
    if "dim" in attrs:
        attrs.pop("names", None)
    return attrs


def _shape_only(attrs: Attributes) -> Attributes:
    return attrs and {name: value for name, value in attrs.items() if name in SHAPE_ATTRIBUTES}


def _either(first: Mask | None, second: Mask | None, *sizes: int) -> Mask | None:
    if first is None and second is None:
        return None
    na = np.zeros(max(sizes) if min(sizes) else 0, dtype=bool)
    for mask in (first, second):
        if mask is not None:
            na |= mask
    return na
