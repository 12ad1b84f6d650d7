"""How much memory R would use for a value."""

import math
from typing import Literal

from formula_repl.errors import RxError
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import describe
from formula_repl.values.core import NULL, Value, Vector, doubles
from formula_repl.values.frame import RowNumbers

Units = Literal["b", "B", "auto", "Kb", "KB", "Mb", "MB", "Gb", "GB"]

_HEADER = 48
_ATTRIBUTE = 112
# Short vectors are given the smallest of these blocks that holds them.
_BLOCKS = (0, 8, 16, 32, 48, 64, 128)
_UNITS = ("bytes", "Kb", "Mb", "Gb")


@builtin("object.size")
def object_size(x: Value) -> Vector:
    """The bytes that 64-bit R would take to hold a vector, list or data frame.

    > object.size(numeric(1000))
    8048 bytes
    """
    return doubles([_size(x)]).with_class("object_size")


@builtin("format.object_size")
def format_size(context: Context, x: float, units: Units = "b", digits: int = 1) -> str:
    """A size with its unit."""
    if units == "auto":
        power = sum(x >= 1024**step for step in range(1, len(_UNITS)))
    else:
        power = "bkmg".index(units[0].lower())
    return f"{context.style.with_digits(15).number(round(x / 1024**power, digits))} {_UNITS[power]}"


@builtin("print.object_size")
def print_size(context: Context, x: float, units: Units = "b", digits: int = 1) -> Invisible:
    """Show a size with its unit."""
    context.write_lines([format_size(context, x, units, digits)])
    return Invisible(context.value_of("x"))


def _size(x: Value) -> int:
    if x is NULL:
        return 0
    if not isinstance(x, Vector):
        raise RxError(f"object.size() measures only data, not {describe(x)}")
    # Automatic row names are stored as two integers.
    length = 2 if isinstance(x, RowNumbers) else len(x)
    size = _allocated(length * (4 if x.kind in ("logical", "integer") else 8))
    if x.kind == "character":
        size += sum(_allocated(len(text.encode()) + 1) for text in set(x.items()) - {None})
    elif x.kind == "list":
        size += sum(map(_size, x.data))
    return size + sum(_ATTRIBUTE + _size(value) for value in x.attrs.values())


def _allocated(size: int) -> int:
    return _HEADER + next((block for block in _BLOCKS if block >= size), 8 * math.ceil(size / 8))
