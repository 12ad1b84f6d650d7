"""What the string functions share: text from any argument, and NA in giving NA out."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import repeat
from operator import itemgetter

import numpy as np

from formula_repl.numerics.keys import inverse
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_text
from formula_repl.values.combine import concatenate, recycle
from formula_repl.values.core import Kind, Value, Vector, na_vector, scalar, vector_of
from formula_repl.values.distinct import for_distinct
from formula_repl.values.grouping import Groups, distinct_rows
from formula_repl.values.packed import as_one_text, in_bulk
from formula_repl.values.texts import double_texts

_TRIMS = {
    "both": (str.strip, "utf8_trim"),
    "left": (str.lstrip, "utf8_ltrim"),
    "right": (str.rstrip, "utf8_rtrim"),
}


def plain_text(context: Context, value: Value) -> Vector:
    """A value as bare text, whatever its class. Numbers obey `options(scipen)`."""
    if not (isinstance(value, Vector) and value.kind == "double" and context.style.scipen):
        return as_text(value)
    return double_texts(value, context.style.scipen)


def text_of(context: Context, value: Value) -> Vector:
    """A value as bare text, by its class's own `as.character` if it has one."""
    has_own_text = value.classes and not value.inherits("factor") and isinstance(value, Vector)
    return plain_text(context, context.call("as.character", value) if has_own_text else value)


def shaped_text(context: Context, value: Value) -> Vector:
    """`text_of`, keeping the names and shape of what was text already."""
    text = text_of(context, value)
    if value.type_name != "character":
        return text
    return text.with_attrs(value.only("names", "dim", "dimnames"))


def map_text(function: Callable[..., object], *vectors: Vector, kind: Kind = "character") -> Vector:
    """Apply a function along recycled vectors. The result has the first one's attributes."""
    first, *others = vectors
    if all(len(other) == 1 for other in others):
        result = for_distinct(lambda texts: _mapped(function, [texts, *others], kind), first)
    else:
        result = _mapped(function, vectors, kind)
    return result.with_attrs(first.attrs if len(first) == len(result) else {})


def _mapped(function: Callable[..., object], vectors: Sequence[Vector], kind: Kind) -> Vector:
    count = max(map(len, vectors)) if all(map(len, vectors)) else 0
    if not count:
        return na_vector(kind, 0)
    if any(vector.na is not None for vector in vectors):
        whole = [recycle(vector, count) for vector in vectors]
        known = np.logical_and.reduce([~vector.missing() for vector in whole])
        found = _mapped(function, [vector.take(known) for vector in whole], kind)
        return found.take_or_na(np.where(known, np.cumsum(known) - 1, -1))
    columns = (
        repeat(vector.data.item(0), count)
        if len(vector) == 1
        else recycle(vector, count).data.tolist()
        for vector in vectors
    )
    return vector_of(kind, map(function, *columns))


def for_each_setting(
    function: Callable[..., Vector], settings: Sequence[Vector], count: int
) -> Vector:
    """Call a function once for each distinct row of some recycled arguments, such as formats.

    It is given the positions that have that row, and then the row, with None for NA.
    """
    if not count:
        return na_vector("character", 0)
    whole = [recycle(setting.bare(), count) for setting in settings]
    firsts, codes = distinct_rows(whole, count)
    groups, columns = Groups(codes, len(firsts)), (own.take(firsts).items() for own in whole)
    return concatenate(list(map(function, groups.rows(), *columns))).take(inverse(groups.order()))


def changed_whole(change: Callable[[str], str], texts: Vector) -> Vector:
    """As `map_text`, in one call, for a change that goes letter by letter or word by word."""
    return for_distinct(partial(as_one_text, change), texts).with_attrs(texts.attrs)


def sliced(texts: Vector, start: int, end: int | None) -> Vector:
    """The same part of each string, as Python slices it."""
    # Arrow miscounts where the bounds run from opposite ends.
    is_plain = end is None or (start < 0) == (end < 0)
    found = in_bulk(texts, "utf8_slice_codeunits", start, end) if is_plain else None
    return found or map_text(itemgetter(slice(start, end)), texts)


def trimmed(texts: Vector, side: str, characters: str) -> Vector:
    strip, in_arrow = _TRIMS[side]
    found = in_bulk(texts, in_arrow, characters)
    return found or map_text(strip, texts, scalar(characters))
