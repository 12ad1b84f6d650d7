"""The value model: `Value`, `NULL` and the one `Vector`.

Factors, matrices and data frames are attributes on a `Vector`. Treat every value
as immutable; only `runtime/compiler/in_place.py` writes into one, and only one it owns.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import repeat
from operator import is_
from types import MappingProxyType
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from formula_repl.numerics.arrays import Floats as Floats
from formula_repl.numerics.arrays import Ints as Ints
from formula_repl.numerics.arrays import Mask as Mask
from formula_repl.numerics.arrays import has_nan
from formula_repl.syntax.nodes import Arg, Attributed, Call, Constant, Embedded, Name, Node, Special
from formula_repl.values.spelling import contents_syntax, is_run

Kind: TypeAlias = Literal["logical", "integer", "double", "character", "list"]
Array: TypeAlias = NDArray[Any]
Attributes: TypeAlias = Mapping[str, "Value"]

NO_ATTRIBUTES: Attributes = MappingProxyType({})
SHAPE_ATTRIBUTES = frozenset(("names", "dim", "dimnames"))
LARGEST_INTEGER = 2**31 - 1
# In the order of coercion: mixing two kinds gives the later one.
DTYPES: dict[Kind, type] = {
    "logical": np.bool_,
    "integer": np.int64,
    "double": np.float64,
    "character": object,
    "list": object,
}
_OBJECTS = np.dtype(object)
_ITEM_TYPES = {"logical": bool, "integer": int, "double": float, "character": str}


class Value:
    """Anything that R code can hold."""

    type_name = "any"
    attrs = NO_ATTRIBUTES
    # The one environment or list that may write into this value, if there is one.
    owner: object = None

    def __len__(self) -> int:
        return 1

    def __bool__(self) -> bool:
        """Always true, so that `value or default` does not drop an empty vector."""
        return True

    def attr(self, name: str) -> "Vector | None":
        """The attribute of that name, if it is a vector."""
        found = self.attrs.get(name)
        return found if isinstance(found, Vector) else None

    def with_attrs(self, attrs: Attributes) -> Self:
        """The same contents with exactly these attributes."""
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__, attrs=attrs, owner=None, places=None)
        return twin

    def with_attr(self, name: str, value: "Value | None") -> Self:
        """The same value with one attribute set, or removed by None or NULL."""
        if value is None or value is NULL:
            return self.without(name)
        return self.with_attrs({**self.attrs, name: value})

    def without(self, *names: str) -> Self:
        if self.attrs.keys().isdisjoint(names):
            return self
        return self.with_attrs({k: v for k, v in self.attrs.items() if k not in names})

    def only(self, *names: str) -> dict[str, "Value"]:
        """Those of this value's attributes that are listed."""
        return {k: v for k, v in self.attrs.items() if k in names}

    def with_class(self, *classes: str) -> Self:
        return self.with_attr("class", strings(classes) if classes else None)

    @property
    def classes(self) -> list[str]:
        """The class attribute; see `class_of` for what `class()` reports."""
        if "class" not in self.attrs:
            return []
        found = self.attrs["class"]
        if type(found) is Scalar:
            return [found.item]
        if type(found) is Vector and found.na is None:
            names: list[str] = found.data.tolist()
            return names
        return found.items() if isinstance(found, Vector) else []

    def inherits(self, name: str) -> bool:
        return "class" in self.attrs and name in self.classes

    @property
    def dim(self) -> tuple[int, ...] | None:
        if "dim" not in self.attrs:
            return None
        found = self.attrs["dim"]
        return found.sizes or tuple(found.data.tolist()) if isinstance(found, Vector) else None

    def to_syntax(self) -> Node:
        """Code that would build this value."""
        return Name(f"<{self.type_name}>")


class Null(Value):
    type_name = "NULL"

    def __len__(self) -> int:
        return 0

    def with_attrs(self, attrs: Attributes) -> Self:
        return self

    def to_syntax(self) -> Node:
        return Constant(Special.NULL)


NULL = Null()

# What `data` holds wherever `na` is set. A list has no mask: its gaps are NULL.
FILLERS: dict[Kind, Any] = {
    "logical": False,
    "integer": 0,
    "double": np.nan,
    "character": "",
    "list": NULL,
}


class Vector(Value):
    """A kind, flat data (by columns, for a matrix), an NA mask and attributes.

    `na` is None when nothing is NA. A double that is NaN but not masked is NaN.
    """

    kind: Kind
    data: Array
    na: Mask | None = None
    # On row names that came from pandas: the index they stand for, to hand back with results.
    origin: Any = None
    # On a vector being filled by name: where each name first comes.
    places: dict[str, int] | None = None
    # On whole numbers in a row, as `1:n` gives them: the same numbers.
    run: range | None = None
    # On a `dim` attribute that `extents` made: the same numbers.
    sizes: tuple[int, ...] = ()

    def __init__(
        self, kind: Kind, data: Array, na: Mask | None = None, attrs: Attributes = NO_ATTRIBUTES
    ) -> None:
        self.kind = kind
        self.data = data
        self.na = na if na is not None and np.count_nonzero(na) else None
        self.attrs = attrs
        self.owner = None

    def __len__(self) -> int:
        return len(self.data)

    def __repr__(self) -> str:
        return f"<{self.kind}[{len(self)}] {self.items()[:6]} {list(self.attrs)}>"

    @property
    def type_name(self) -> str:  # type: ignore[override]
        return self.kind

    @property
    def is_numeric(self) -> bool:
        """Is arithmetic meaningful? Logicals count; factors do not."""
        if self.kind not in ("double", "integer", "logical"):
            return False
        return "class" not in self.attrs or "factor" not in self.classes

    @property
    def name_vector(self) -> "Vector | None":
        """The names, which a one-way table keeps in its dimnames."""
        if "dimnames" in self.attrs and len(self.dim or ()) == 1:
            return self.dimnames[0]
        return self.attr("names") if "names" in self.attrs else None

    @property
    def names(self) -> list[str] | None:
        found = self.name_vector
        return None if found is None else found.data.tolist()

    @property
    def dimnames(self) -> "list[Vector | None]":
        """One entry for each dimension."""
        found = self.attr("dimnames")
        if found is None:
            return [None] * len(self.dim or ())
        return [labels if isinstance(labels, Vector) else None for labels in found.data]

    def with_attrs(self, attrs: Attributes) -> Self:
        if type(self) is not Vector or self.origin is not None:
            return super().with_attrs(attrs)
        twin = type(self)(self.kind, self.data, None, attrs)
        twin.na = self.na
        return twin

    def with_names(self, names: "Vector | Iterable[str] | None") -> Self:
        if names is None:
            return self.without("names")
        labels = names if isinstance(names, Vector) else vector_of("character", names)
        return self.with_attrs({**self.attrs, "names": labels})

    def bare(self) -> Self:
        return self.with_attrs(NO_ATTRIBUTES) if self.attrs else self

    def missing(self) -> Mask:
        """What `is.na` gives: true at NA and at NaN."""
        if self.kind == "double":
            return np.isnan(self.data)
        if self.kind == "list":
            return np.array([_is_single_na(item) for item in self.data], dtype=bool)
        return np.zeros(len(self), dtype=bool) if self.na is None else self.na

    def items(self) -> list[Any]:
        """The elements as Python objects, with None for NA."""
        items: list[Any] = self.data.tolist()
        if self.na is not None:
            for position in np.flatnonzero(self.na).tolist():
                items[position] = None
        return items

    def element(self, position: int) -> Value:
        """What `[[` gives for a position counted from 0, before any class is restored."""
        if self.kind == "list":
            item: Value = self.data[position]
            return item
        if self.na is not None and self.na[position]:
            return na_vector(self.kind)
        return Scalar(self.kind, self.data.item(position))

    def get(self, name: str) -> Value | None:
        """The element with exactly this name."""
        names = self.names or []
        return self.element(names.index(name)) if name in names else None

    def take(self, positions: Array | slice) -> "Vector":
        """Elements by position from 0, by mask or by slice, with no attributes."""
        na = None if self.na is None else self.na[positions]
        return Vector(self.kind, self.data[positions], na)

    def take_or_na(self, positions: Ints) -> "Vector":
        """Like `take`, with NA for each position that is negative or past the end."""
        # Read without their sign, negative positions are past the end too.
        unsigned = positions.astype(np.int64, copy=False).view(np.uint64)
        if not len(unsigned) or unsigned.item(unsigned.argmax()) < len(self):
            return self.take(positions)
        outside = unsigned >= len(self)
        result, inside = na_vector(self.kind, len(positions)), self.take(positions[~outside])
        result.data[~outside] = inside.data
        if result.na is not None:
            result.na[~outside] = False if inside.na is None else inside.na
        return result

    def to_syntax(self) -> Node:
        names = self.attr("names")
        if self.classes == ["expression"]:
            parts = contents_syntax(self.kind, self.items(), self.names)
            return Call(Name("expression"), parts.args if isinstance(parts, Call) else ())
        items = self.items()
        # Names go beside the elements, if both can be written out there.
        are_beside = names is not None and names.na is None and any(names.data)
        labels = self.names if are_beside and not is_run(self.kind, items) else None
        args = [
            Arg(name, Embedded(value))
            for name, value in self.attrs.items()
            if name != "names" or not labels
        ]
        contents = contents_syntax(self.kind, items, labels)
        return Attributed(Name("structure"), (Arg(None, contents), *args)) if args else contents


class Scalar(Vector):
    """One element that is not NA and has no attributes, kept unboxed for quick loops."""

    def __init__(self, kind: Kind, item: Any) -> None:
        self.kind = kind
        self.item = item

    def __len__(self) -> int:
        return 1

    @property
    def data(self) -> Array:  # type: ignore[override]
        return np.array((self.item,), DTYPES[self.kind])

    def items(self) -> list[Any]:
        return [self.item] if type(self.item) is _ITEM_TYPES.get(self.kind) else super().items()

    def with_attrs(self, attrs: Attributes) -> Vector:  # type: ignore[override]
        return Vector(self.kind, self.data, None, attrs) if attrs else self


class NumberLabels(Vector):
    """Row numbers as text. A million of them are spelt out only if someone looks."""

    kind = "character"

    def __init__(self, numbers: Vector) -> None:
        self.numbers = numbers
        self.origin = numbers.origin

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def data(self) -> Array:  # type: ignore[override]
        numbers = self.numbers.data
        if len(numbers) and (span := int(np.ptp(numbers))) < len(numbers) // 2:
            lowest = int(numbers.min())
            texts = object_array(list(map(str, range(lowest, lowest + span + 1))))
            return np.take(texts, numbers - lowest)
        return object_array(list(map(str, numbers.tolist())))

    def take(self, positions: Array | slice) -> Vector:
        return NumberLabels(self.numbers.take(positions))


TRUE = Scalar("logical", True)
FALSE = Scalar("logical", False)


def object_array(items: Sequence[object]) -> Array:
    return np.fromiter(items, _OBJECTS, len(items))


def na_vector(kind: Kind, length: int = 1) -> Vector:
    data: Array = np.empty(length, dtype=DTYPES[kind])
    data.fill(FILLERS[kind])
    return Vector(kind, data, None if kind == "list" else np.ones(length, dtype=bool))


def masked(kind: Kind, data: Array, na: Mask | None, attrs: Attributes = NO_ATTRIBUTES) -> Vector:
    """A vector from data that may hold anything under its NA mask."""
    if na is not None and np.count_nonzero(na):
        data = data.copy()
        data[na] = FILLERS[kind]
    return Vector(kind, data, na, attrs)


Names: TypeAlias = Vector | Iterable[str] | None


def vector_of(kind: Kind, items: Iterable[Any], names: Names = None) -> Vector:
    """A vector from an array, or from Python items with None for NA."""
    na = None
    data: Array
    if isinstance(items, np.ndarray) and items.dtype != object:
        data = items if items.dtype.type is DTYPES[kind] else items.astype(DTYPES[kind])
    else:
        items = list(items)
        if kind != "list" and None in items:
            na = np.fromiter(map(is_, items, repeat(None)), dtype=bool, count=len(items))
            filler = FILLERS[kind]
            items = [filler if item is None else item for item in items]
        data = np.fromiter(items, DTYPES[kind], len(items))
    if names is None:
        return Vector(kind, data, na)
    return Vector(kind, data, na, {"names": names if isinstance(names, Vector) else strings(names)})


def logicals(items: Iterable[Any], names: Names = None) -> Vector:
    return vector_of("logical", items, names)


def integers(items: Iterable[Any], names: Names = None) -> Vector:
    return vector_of("integer", items, names)


def doubles(items: Iterable[Any], names: Names = None) -> Vector:
    """Doubles in which NaN stays NaN; see also `doubles_or_na`."""
    return vector_of("double", items, names)


def doubles_or_na(numbers: Floats, names: Names = None) -> Vector:
    """Doubles in which NaN stands for NA, as it does in results computed from plain arrays."""
    na = np.isnan(numbers) if has_nan(numbers) else None
    if names is None:
        return Vector("double", numbers, na)
    labels = names if isinstance(names, Vector) else strings(names)
    return Vector("double", numbers, na, {"names": labels})


def strings(items: Iterable[str | None], names: Names = None) -> Vector:
    return vector_of("character", items, names)


def list_of(items: Iterable[Value], names: Names = None) -> Vector:
    return vector_of("list", items, names)


def scalar(item: bool | int | float | str) -> Vector:
    if isinstance(item, bool):
        return TRUE if item else FALSE
    if isinstance(item, float):
        return Scalar("double", float(item))
    return Scalar("character", str(item)) if isinstance(item, str) else Scalar("integer", item)


def is_list(value: Value) -> bool:
    return isinstance(value, Vector) and value.kind == "list"


def _is_single_na(item: Value) -> bool:
    return isinstance(item, Vector) and len(item) == 1 and bool(item.missing()[0])
