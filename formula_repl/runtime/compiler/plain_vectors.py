"""The quick route of operators, for vectors with no NA and no class that need no recycling."""

from collections.abc import Callable
from operator import eq, ge, gt, le, lt, ne

import numpy as np

from formula_repl.numerics.arrays import has_nan
from formula_repl.values.arithmetic import ARITHMETIC, COMPARISONS, are_integers
from formula_repl.values.collation import text_key
from formula_repl.values.core import SHAPE_ATTRIBUTES, Attributes, Scalar, Vector
from formula_repl.values.held import BARE_KINDS, NUMBER_KINDS, Held

_MATRIX = {"dim", "dimnames"}
COMPARISONS_OF_ONE: dict[str, Callable[[Held, Held], bool]] = {
    "==": eq, "!=": ne, "<": lt, ">": gt, "<=": le, ">=": ge,
}  # fmt: skip
_LOGIC = {"&": np.logical_and, "|": np.logical_or}


def calculated(operator: str, x: Held, y: Held) -> Held | None:
    if (found := _aligned(x, y)) is None:
        return None
    left, left_kind, right, right_kind, attrs = found
    if left_kind not in NUMBER_KINDS or right_kind not in NUMBER_KINDS:
        return None
    if left_kind == "double" or right_kind == "double" or operator == "/":
        return Vector("double", ARITHMETIC[operator](left, right), None, attrs)
    if left_kind != right_kind or left_kind == "logical" or operator in ("^", "%/%"):
        return None
    if operator == "%%" and np.count_nonzero(right) < np.size(right):
        return None
    whole = ARITHMETIC[operator](left, right)
    is_in_range = operator == "%%" or are_integers(whole)
    return Vector("integer", whole, None, attrs) if is_in_range else None


def tested(operator: str, x: Held, y: Held) -> Held | None:
    is_equality = operator == "==" or operator == "!="
    if type(x) is Scalar and type(y) is Scalar:
        if not x.kind == y.kind == "character" or operator in _LOGIC:
            return None
        if is_equality or x.item == y.item:
            return COMPARISONS_OF_ONE[operator](x.item, y.item)
        keys = text_key(x.item), text_key(y.item)
        return COMPARISONS_OF_ONE[operator](*keys) if keys[0] != keys[1] else None
    if (found := _aligned(x, y)) is None:
        return None
    left, left_kind, right, right_kind, attrs = found
    if attrs and not attrs.keys() <= SHAPE_ATTRIBUTES:
        return None
    if left_kind in NUMBER_KINDS and right_kind in NUMBER_KINDS:
        if left_kind == "double" and (has_nan(left) if left is not x else x != x):
            return None
        if right_kind == "double" and (has_nan(right) if right is not y else y != y):
            return None
    elif not (is_equality and left_kind == right_kind == "character"):
        return None
    test = COMPARISONS.get(operator) or _LOGIC[operator]
    return Vector("logical", test(left, right), None, attrs)


def _aligned(x: Held, y: Held) -> tuple[Held, str, Held, str, Attributes] | None:
    """What numpy takes for each side, with its kind, and the attributes of the result."""
    if type(x) is Vector:
        left, attrs = x.data, x.attrs
        if x.na is not None or (attrs and "class" in attrs) or (len(left) == 1 and not attrs):
            return None
        if type(y) in BARE_KINDS:
            return left, x.kind, y, BARE_KINDS[type(y)], attrs
        if type(y) is Scalar:
            return left, x.kind, y.data, y.kind, attrs
        if type(y) is not Vector or y.na is not None:
            return None
        if len(y.data) != len(left):
            if _is_one_number(y) and len(left) > 1:
                return left, x.kind, y.data, y.kind, attrs
            if _is_one_number(x) and len(y.data) > 1 and "class" not in y.attrs:
                return left, x.kind, y.data, y.kind, y.attrs
            return None
        if y.attrs and ("class" in y.attrs or (attrs and not _are_alike(x, y))):
            return None
        return left, x.kind, y.data, y.kind, attrs or y.attrs
    if type(x) in BARE_KINDS and type(y) is Vector and y.na is None:
        right, attrs = y.data, y.attrs
        if "class" not in attrs if attrs else len(right) != 1:
            return x, BARE_KINDS[type(x)], right, y.kind, attrs
    return None


def _is_one_number(x: Vector) -> bool:
    """Such as `coef(fit)[2]`, whose name is lost beside a longer vector."""
    return len(x.data) == 1 and x.attrs.keys() == {"names"}


def _are_alike(x: Vector, y: Vector) -> bool:
    """Are both matrices of one shape, or both named, with nothing else to be merged?"""
    layout = x.attrs.keys()
    if layout != y.attrs.keys():
        return False
    if "dim" not in layout:
        return layout == {"names"}
    return layout <= _MATRIX and (x.attrs["dim"] is y.attrs["dim"] or x.dim == y.dim)
