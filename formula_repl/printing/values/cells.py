"""The text of each element of a vector, in the format that they share."""

from formula_repl.printing.style import Style
from formula_repl.syntax.literals import escape, quote
from formula_repl.values.coerce import text_items
from formula_repl.values.core import NULL, Value, Vector
from formula_repl.values.language import Language

_SHORT_KINDS = {"double": "numeric"}


def cell_texts(vector: Vector, style: Style) -> list[str]:
    """Each element as `print` shows it, not padded."""
    if vector.kind == "list":
        return [_list_cell(item, style) for item in vector.data]
    na = style.na_print
    if vector.kind == "character":
        na = ("NA" if style.quote else "<NA>") if na is None else na
        write = quote if style.quote else escape
        return [na if item is None else write(item) for item in vector.items()]
    texts = style.numbers(vector.items()) if vector.kind == "double" else text_items(vector.bare())
    return texts if na is None else [na if text == "NA" else text for text in texts]


def label_texts(labels: Vector) -> list[str]:
    """Names and dimnames as they are printed."""
    return [escape(text) for text in text_items(labels, na="<NA>")]


def _list_cell(item: Value, style: Style) -> str:
    if item is NULL:
        return "NULL"
    if isinstance(item, Language):
        return "expression"
    if not isinstance(item, Vector):
        return "?"
    if item.inherits("factor") or item.inherits("data.frame"):
        return f"{item.classes[-1]},{len(item)}"
    if len(item) == 1 and item.kind != "list":
        return cell_texts(item, style)[0]
    return f"{_SHORT_KINDS.get(item.kind, item.kind)},{len(item)}"
