"""Whether two values are the same, and in words, how they differ."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from formula_repl.digits import format_number
from formula_repl.numerics.arrays import has_nan
from formula_repl.syntax.deparse import deparse
from formula_repl.values.coerce import as_floats, as_kind, as_text, as_vector, class_of
from formula_repl.values.core import NULL, Floats, Scalar, Value, Vector, is_list, list_of
from formula_repl.values.environment import Closure
from formula_repl.values.language import Language

_MODES = {
    "integer": "numeric",
    "double": "numeric",
    "closure": "function",
    "builtin": "function",
    "symbol": "name",
    "language": "call",
}


def mode_of(x: Value) -> str:
    """What `mode` gives: the type, with its finer distinctions dropped."""
    return "expression" if x.inherits("expression") else _MODES.get(x.type_name, x.type_name)


def are_identical(x: Value, y: Value) -> bool:
    """Do type, contents and attributes all agree? The attributes may be in any order."""
    if x is y:
        return True
    if type(x) is Scalar and type(y) is Scalar:
        return x.kind == y.kind and (x.item == y.item or (x.item != x.item and y.item != y.item))
    if x.type_name != y.type_name or len(x) != len(y) or x.attrs.keys() != y.attrs.keys():
        return False
    if not all(are_identical(value, y.attrs[name]) for name, value in x.attrs.items()):
        return False
    if isinstance(x, Vector) and isinstance(y, Vector):
        return _have_same_elements(x, y)
    if isinstance(x, Closure) and isinstance(y, Closure):
        return x.env is y.env and _code(x) == _code(y)
    return isinstance(x, Language) and _code(x) == _code(y)


class Comparison(NamedTuple):
    """The rules of `all.equal`. Its methods list the differences that they find."""

    tolerance: float
    scale: float | None = None
    checks_attributes: bool = True
    checks_names: bool = True

    def differences(self, target: Value, current: Value) -> list[str]:
        if target is NULL:
            return [] if current is NULL else [_class_mismatch(target, current)]
        if not isinstance(target, Vector):
            return _code_differences(target, current)
        if target.inherits("factor") and not current.inherits("factor"):
            return ["'current' is not a factor"]
        found = self._of_attributes(target, current) if self.checks_attributes else []
        if is_list(target):
            return self._of_lists(target, current, found)
        if target.inherits("factor"):
            return found + self._of_elements(as_text(target), as_text(current))
        if _data_class(target) != _data_class(current) or mode_of(target) != mode_of(current):
            return [*found, _class_mismatch(target, current)]
        if len(target) != len(current):
            found = _without_lengths(found)
        return found + self._of_elements(target, as_vector(current))

    def _of_attributes(self, target: Value, current: Value) -> list[str]:
        found = []
        if mode_of(target) != mode_of(current):
            found.append(f"Modes: {mode_of(target)}, {mode_of(current)}")
        if len(target) != len(current):
            found.append(f"Lengths: {len(target)}, {len(current)}")
        if self.checks_names:
            found += self._of_names(target.attr("names"), current.attr("names"))
        others = self.differences(_other_attributes(target), _other_attributes(current))
        return found + [f"Attributes: < {difference} >" for difference in others]

    def _of_names(self, target: Vector | None, current: Vector | None) -> list[str]:
        if target and current:
            return _prefixed("Names", self._of_elements(target, current))
        if target or current:
            has, lacks = ("target", "current") if target else ("current", "target")
            return [f"names for {has} but not for {lacks}"]
        return []

    def _of_lists(self, target: Vector, current: Value, found: list[str]) -> list[str]:
        if not isinstance(current, Vector):
            return [*found, "current is not list-like"]
        shared = min(len(target), len(current))
        if len(target) != len(current):
            mismatch = f"Length mismatch: comparison on first {shared} components"
            found = [*_without_lengths(found), mismatch]
        names = target.names or [""] * shared
        pairs = zip(names, target.data, as_kind(current, "list").data, strict=False)
        for place, (name, left, right) in enumerate(pairs, 1):
            title = f"Component “{name}”" if name else f"Component {place}"
            found += _prefixed(title, self.differences(left, right))
        return found

    def _of_elements(self, target: Vector, current: Vector) -> list[str]:
        found, is_text = [], target.kind == "character"
        if len(target) != len(current):
            lengths = f"({len(target)}, {len(current)}) differ"
            if mode_of(target) == "numeric":
                return [f"Numeric: lengths {lengths}"]
            shared = min(len(target), len(current))
            how = "string compare on first" if is_text else "comparison on first"
            found.append(f"Lengths {lengths} ({how} {shared}{'' if is_text else ' components'})")
            target, current = target.take(slice(shared)), current.take(slice(shared))
        if ((gaps := target.missing()) != current.missing()).any():
            counts = f"{current.missing().sum()} in current {gaps.sum()} in target"
            return [*found, f"'is.NA' value mismatch: {counts}"]
        if mode_of(target) == "numeric":
            return self._of_numbers(as_floats(target)[~gaps], as_floats(current)[~gaps])
        if count := int((target.data != current.data).sum()):
            noun = "mismatch" if count == 1 else "mismatches"
            found.append(f"{count} {'string' if is_text else 'element'} {noun}")
        return found

    def _of_numbers(self, target: Floats, current: Floats) -> list[str]:
        if not (differs := target != current).any():
            return []
        gap = np.abs(target - current)[differs].mean()
        size = np.abs(target[differs]).mean()
        if self.scale is not None:
            gap, kind = gap / self.scale, "absolute" if self.scale == 1 else "scaled"
        elif self.tolerance < size < np.inf:
            gap, kind = gap / size, "relative"
        else:
            kind = "absolute"
        return [] if gap <= self.tolerance else [f"Mean {kind} difference: {format_number(gap)}"]


def _have_same_elements(x: Vector, y: Vector) -> bool:
    if x.kind == "list":
        return all(map(are_identical, x.data, y.data))
    if x.na is not y.na and (x.na is None or y.na is None or (x.na != y.na).any()):
        return False
    differ = x.data != y.data
    if x.kind == "double" and has_nan(x.data):
        differ &= ~(np.isnan(x.data) & np.isnan(y.data))
    return not np.count_nonzero(differ)


def _code(x: Value) -> str:
    return deparse(x.to_syntax())


def _code_differences(target: Value, current: Value) -> list[str]:
    if mode_of(target) != mode_of(current):
        return [f"Modes of target, current: {mode_of(target)}, {mode_of(current)}"]
    if target is current or (target.type_name != "environment" and _code(target) == _code(current)):
        return []
    if target.inherits("formula"):
        return ["formulas differ in contents"]
    return ["target, current do not match when deparsed"]


def _data_class(x: Value) -> str:
    return class_of(x)[0] if x.classes or x.dim else mode_of(x)


def _class_mismatch(target: Value, current: Value) -> str:
    return f"target is {_data_class(target)}, current is {_data_class(current)}"


def _other_attributes(x: Value) -> Value:
    names = sorted(x.attrs.keys() - {"names"})
    return list_of((x.attrs[name] for name in names), names) if names else NULL


def _without_lengths(differences: Iterable[str]) -> list[str]:
    """A more exact message about the lengths is about to take the place of these."""
    return [difference for difference in differences if "Lengths" not in difference]


def _prefixed(title: str, differences: Iterable[str]) -> list[str]:
    return [f"{title}: {difference}" for difference in differences]
