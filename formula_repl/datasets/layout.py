"""Building a value from its layout: the types and attributes that R gives it, as JSON.

A layout has a `kind`, perhaps `attrs`, and either its `data` or a recipe for reading the data
from a table. A data frame with no `row.names` has automatic ones.
"""

import zlib
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from formula_repl.syntax.parser import parse
from formula_repl.values.core import NULL, Value, Vector, list_of, vector_of
from formula_repl.values.environment import Environment
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.language import Formula

Layout: TypeAlias = dict[str, Any]
Reader: TypeAlias = Callable[[Layout], Vector]


def written_out(layout: Layout) -> Vector:
    return vector_of(layout["kind"], layout["data"])


def build(layout: Layout | None, read: Reader = written_out) -> Value:
    if layout is None:
        return NULL
    if layout["kind"] == "formula":
        return Formula.from_call(parse(layout["text"])[0], Environment(None)).to_value()
    if layout["kind"] == "list":
        vector = list_of(build(item, read) for item in layout["data"])
    else:
        vector = written_out(layout) if "data" in layout else read(layout)
    attrs = {name: build(value, read) for name, value in layout.get("attrs", {}).items()}
    value = vector.with_attrs(attrs)
    return Frame.from_value(value).to_value() if is_frame(value) else value


def fingerprint(vector: Vector) -> int:
    """A checksum of the elements, the same on every machine."""
    if vector.kind == "character":
        return zlib.crc32("\0".join("\1" if s is None else s for s in vector.items()).encode())
    return zlib.crc32(np.where(vector.missing(), -0.1, vector.data).astype("<f8").tobytes())
