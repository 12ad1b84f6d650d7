"""R values as JSON."""

import json
import math
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.base.system.text_files import write_text
from formula_repl.library.utils.write import spelt_out
from formula_repl.runtime.builtins.converters import Dots, Numbers
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, describe, text_items
from formula_repl.values.core import NULL, Array, Value, Vector, scalar
from formula_repl.values.frame import Frame, is_frame

_SMALL = 1e-5
_FOUR = scalar(4.0)


class _Cells(list[str]):
    """An array of single values, which stays on one line."""


# A string is finished JSON.
_Tree: TypeAlias = "str | _Cells | list[_Tree] | dict[str, _Tree]"


class _Encoder(NamedTuple):
    context: Context
    by_rows: bool
    na: str | None
    null: str
    unboxes: bool
    decimals: int | None
    significant: int

    def tree(self, x: Value) -> _Tree:
        if x is NULL:
            return self.null
        if not isinstance(x, Vector):
            raise RxError(f"{describe(x)} cannot be written as JSON")
        if is_frame(x):
            return self._table(Frame.from_value(x))
        if x.kind == "list":
            parts = list(map(self.tree, x.data))
            keys = (name or str(place) for place, name in enumerate(x.names or (), 1))
            return parts if x.names is None else dict(zip(keys, parts, strict=True))
        cells = self._cells(x)
        if len(x.dim or ()) > 1:
            return _nested(np.array(cells, dtype=object).reshape(x.dim or (), order="F"))
        is_single = x.inherits("scalar") or (self.unboxes and not x.inherits("AsIs"))
        return cells[0] if is_single and len(x) == 1 else _Cells(cells)

    def _table(self, frame: Frame) -> _Tree:
        columns = dict(frame.items())
        if frame.row_names.kind == "character":
            columns["_row"] = frame.row_names
        if not self.by_rows:
            return {name: self._replace(unboxes=False).tree(c) for name, c in columns.items()}
        records: list[dict[str, _Tree]] = [{} for _ in range(frame.nrow)]
        for name, column in columns.items():
            is_plain = column.kind != "list" and not column.dim
            cells = self._cells(column) if is_plain else self.tree(column.without("names"))
            is_left_out = column.missing() if is_plain and self.na is None else [False] * len(cells)
            for record, cell, skips in zip(records, cells, is_left_out, strict=True):
                if not skips:
                    record[name] = cell
        return list(records)

    def _cells(self, x: Vector) -> list[str]:
        is_spelt = x.inherits("factor") or x.inherits("Date") or x.inherits("POSIXt")
        x = spelt_out(self.context, x) if is_spelt else x
        if x.kind in ("double", "integer"):
            return list(map(self._number, x.items()))
        gap = '"NA"' if self.na == "string" else "null"
        return [gap if item is None else json.dumps(item, ensure_ascii=False) for item in x.items()]

    def _number(self, number: float | None) -> str:
        if number is None or not math.isfinite(number):
            word = "NA" if number is None else text_items(scalar(number))[0]
            return "null" if self.na == "null" else f'"{word}"'
        # A very small number, such as a p value, keeps its leading digits.
        if self.decimals is not None:
            if abs(number) <= _SMALL:
                return f"{number:.{min(self.decimals + 1, 17)}g}"
            number = round(number, self.decimals)
        return f"{number:.{self.significant}g}"


def _nested(cells: Array) -> _Tree:
    return _Cells(cells) if cells.ndim == 1 else list(map(_nested, cells))


def _text(tree: _Tree, indent: str | None) -> str:
    """`indent` is that of the current line, or None for no white space at all."""
    if isinstance(tree, str):
        return tree
    space, inner = ("", None) if indent is None else (" ", indent + "  ")
    if isinstance(tree, _Cells):
        return f"[{f',{space}'.join(tree)}]"
    if isinstance(tree, dict):
        left, right = "{}"
        parts = [
            f"{json.dumps(k, ensure_ascii=False)}:{space}{_text(v, inner)}" for k, v in tree.items()
        ]
    else:
        left, right, parts = "[", "]", [_text(part, inner) for part in tree]
    if indent is None or not parts:
        return left + ",".join(parts) + right
    return f"{left}\n{inner}" + f",\n{inner}".join(parts) + f"\n{indent}{right}"


@builtin("toJSON", snake_case=True)
def to_json(
    context: Context,
    x: Value,
    dataframe: Literal["rows", "columns"] = "rows",
    *,
    null: Literal["list", "null"] = "list",
    na: Literal["null", "string"] | None = None,
    auto_unbox: bool = False,
    digits: Numbers | None = _FOUR,
    pretty: bool = False,
) -> Vector:
    """A value as JSON. `digits` counts decimals: I(n) counts significant digits, and NA keeps 15.

    > toJSON(list(n = 3, b = c(pi, 1)), auto_unbox = TRUE)
    {"n":3,"b":[3.1416,1]}
    """
    decimals, significant = None, 15
    if digits is not None and len(digits) and np.isfinite(count := as_floats(digits)[0]):
        if digits.inherits("AsIs"):
            significant = min(max(int(count), 1), 17)
        else:
            decimals = min(max(int(count), 0), 300)
    empty = "{}" if null == "list" else "null"
    encoder = _Encoder(context, dataframe == "rows", na, empty, auto_unbox, decimals, significant)
    return scalar(_text(encoder.tree(x), "" if pretty else None)).with_class("json")


@builtin("write_json")
def write_json(context: Context, x: Value, path: Vector, dots: Dots) -> None:
    """Write a value to a file, with the arguments of toJSON.

    > write_json(1:2, "n.json"); readLines("n.json")
    [1] "[1,2]"
    """
    text = text_items(context.call_with("toJSON", [(None, x), *dots]))[0]
    write_text(context, text + "\n", path)


@builtin("unbox")
def unbox(x: Vector) -> Vector:
    """Mark one value to be written without the brackets of an array.

    > toJSON(list(n = unbox(3)))
    {"n":3}
    """
    if len(x) != 1 or x.kind == "list":
        raise RxError("only a single value can be unboxed")
    return x.with_class("scalar", *x.classes)


@builtin("print.json")
def print_json(context: Context, x: Vector) -> Invisible:
    """Show the text, with no quotes."""
    context.write_lines(f"{text} " for text in text_items(x))
    return Invisible(x)
