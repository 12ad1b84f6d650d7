"""What the string functions share: text from any argument, and NA in giving NA out."""

from collections.abc import Callable

from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_text
from formula_repl.values.combine import recycle
from formula_repl.values.core import Kind, Value, Vector, strings, vector_of

_TEXT_DIGITS = 15


def plain_text(context: Context, value: Value) -> Vector:
    """A value as bare text, whatever its class. Numbers obey `options(scipen)`."""
    if not (isinstance(value, Vector) and value.kind == "double" and context.style.scipen):
        return as_text(value)
    write = context.style.with_digits(_TEXT_DIGITS).number
    return strings(None if number is None else write(number) for number in value.items())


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
    lengths = [len(vector) for vector in vectors]
    count = max(lengths) if min(lengths) else 0
    columns = [recycle(vector.bare(), count).items() if count else [] for vector in vectors]
    if all(vector.na is None for vector in vectors):
        results = list(map(function, *columns))
    else:
        results = [None if None in row else function(*row) for row in zip(*columns, strict=True)]
    return vector_of(kind, results).with_attrs(vectors[0].attrs if lengths[0] == count else {})
