"""Integers as 32 bits. The pattern with only the highest bit set is NA."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.runtime.builtins.converters import Numbers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_kind
from formula_repl.values.core import LARGEST_INTEGER, Vector, integers, masked

_BITS = 32
_OPERATIONS = {"bitwAnd": np.bitwise_and, "bitwOr": np.bitwise_or, "bitwXor": np.bitwise_xor}


def _combined(operation: np.ufunc, a: Vector, b: Vector) -> Vector:
    if a.kind == "logical":
        raise RxError("unsupported operand types")
    places = np.arange(max(len(a), len(b)) if len(a) and len(b) else 0)
    a, b = (as_kind(v.bare(), "integer").take(places % max(len(v), 1)) for v in (a, b))
    found = operation(a.data.astype(np.uint32), b.data.astype(np.uint32)).view(np.int32)
    unknown = a.missing() | b.missing() | (found < -LARGEST_INTEGER)
    if operation in (np.left_shift, np.right_shift):
        unknown |= (b.data < 0) | (b.data >= _BITS)
    return masked("integer", found.astype(np.int64), unknown)


@builtin("bitwAnd", "bitwOr", "bitwXor")
def bitwise(context: Context, a: Numbers, b: Numbers) -> Vector:
    """The bits that are set in both integers, in either, or in just one.

    > c(bitwAnd(12, 5), bitwOr(12, 5), bitwXor(12, 5))
    [1]  4 13  9
    """
    return _combined(_OPERATIONS[context.name], a, b)


@builtin("bitwNot")
def bitwise_not(a: Numbers) -> Vector:
    """Turn over every bit.

    > bitwNot(12)
    [1] -13
    """
    return _combined(np.bitwise_xor, a, integers([-1]))


@builtin("bitwShiftL", "bitwShiftR")
def bitwise_shift(context: Context, a: Numbers, n: Numbers) -> Vector:
    """Move the bits n places to the left or to the right.

    > c(bitwShiftL(3, 2), bitwShiftR(12, 1))
    [1] 12  6
    """
    return _combined(np.left_shift if context.name == "bitwShiftL" else np.right_shift, a, n)
