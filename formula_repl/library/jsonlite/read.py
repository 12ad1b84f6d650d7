"""JSON as R values."""

import json
import re
from typing import Any, NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.io.connections import text_stream
from formula_repl.library.arguments.sources import opened
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_kind, text_items
from formula_repl.values.combine import concatenate
from formula_repl.values.core import (
    LARGEST_INTEGER,
    NULL,
    Value,
    Vector,
    doubles,
    integers,
    list_of,
    logicals,
    strings,
)
from formula_repl.values.frame import Frame, RowNumbers, is_frame

_STARTS_AS_JSON = re.compile(r'\s*([\[{"]|(-?[\d.]+([eE][-+]?\d+)?|true|false|null)\s*$)')
_SPECIAL_NUMBERS = {"NA": None, "NaN": np.nan, "Inf": np.inf, "-Inf": -np.inf}


class _Simplifier(NamedTuple):
    vectors: bool
    frames: bool
    matrices: bool

    def value(self, item: Any) -> Value:
        if isinstance(item, dict):
            return list_of(map(self.value, item.values()), item.keys())
        if isinstance(item, list):
            return self._array(item)
        return NULL if item is None else _vector([item])

    def _array(self, items: list[Any], *, is_column: bool = False) -> Vector:
        kinds = {type(item) for item in items if item is not None}
        if items and (self.vectors or is_column) and not kinds & {dict, list}:
            return _vector(items)
        if self.frames and kinds == {dict}:
            return self._frame([item or {} for item in items]).to_value()
        rows = list(map(self.value, items))
        vectors = [
            row for row in rows if isinstance(row, Vector) and row.kind != "list" and not row.dim
        ]
        is_even = len(vectors) == len(rows) and len(set(map(len, rows))) == 1
        if self.matrices and kinds == {list} and is_even and not is_column:
            cells = concatenate(vectors)
            order = np.arange(len(cells)).reshape(len(rows), -1).ravel(order="F")
            return cells.take(order).with_attr("dim", integers([len(rows), len(rows[0])]))
        return list_of(rows)

    def _frame(self, records: list[dict[str, Any]]) -> Frame:
        names = dict.fromkeys(name for record in records for name in record)
        columns = {n: self._array([r.get(n) for r in records], is_column=True) for n in names}
        row_names = columns.pop("_row", RowNumbers(len(records)))
        return Frame.of(columns, row_names)


def _vector(items: list[Any]) -> Vector:
    kinds = {type(item) for item in items if item is not None}
    words = {item for item in items if isinstance(item, str)}
    if kinds <= {bool}:
        return logicals(items)
    if kinds == {str} or not words <= _SPECIAL_NUMBERS.keys():
        return strings(
            x if x is None or isinstance(x, str) else text_items(_vector([x]))[0] for x in items
        )
    numbers = doubles(_SPECIAL_NUMBERS[item] if isinstance(item, str) else item for item in items)
    is_whole = float not in kinds and words <= {"NA"}
    fits = is_whole and not (np.abs(numbers.data) > LARGEST_INTEGER).any()
    return as_kind(numbers, "integer") if fits else numbers


def _flattened(frame: Frame) -> Frame:
    """Each column that is a data frame gives its own columns, after the others."""
    columns = {name: column for name, column in frame.items() if not is_frame(column)}
    for name, column in frame.items():
        if is_frame(column):
            columns |= {f"{name}.{n}": c for n, c in _flattened(Frame.from_value(column)).items()}
    return frame.with_columns(columns, columns.values())


@builtin("fromJSON")
def from_json(
    context: Context,
    txt: Vector,
    simplifyVector: bool = True,
    simplifyDataFrame: bool | None = None,
    simplifyMatrix: bool | None = None,
    flatten: bool = False,
) -> Value:
    """Read JSON from text, a file or a URL. An array of records becomes a data frame.

    > fromJSON('[{"x": 1, "g": "a"}, {"x": 2.5}]')
        x    g
    1 1.0    a
    2 2.5 <NA>
    """
    text, name = "\n".join(text_items(txt)), "text"
    if txt.inherits("connection") or not _STARTS_AS_JSON.match(text):
        raw, report = opened(context, txt)
        text, name = text_stream(raw, report.name).read().decode(), report.name
    try:
        item = json.loads(text)
    except json.JSONDecodeError as error:
        raise RxError(f"'{name}', line {error.lineno}: not JSON ({error.msg})") from None
    simplifier = _Simplifier(
        simplifyVector,
        simplifyVector if simplifyDataFrame is None else simplifyDataFrame,
        simplifyVector if simplifyMatrix is None else simplifyMatrix,
    )
    value = simplifier.value(item)
    return _flattened(Frame.from_value(value)).to_value() if flatten and is_frame(value) else value


@builtin("read_json")
def read_json(context: Context, path: Vector, simplifyVector: bool = False) -> Value:
    """Read a JSON file, as nested lists unless `simplifyVector` is TRUE.

    > write_json(list(n = 3), "n.json", auto_unbox = TRUE); read_json("n.json")$n
    [1] 3
    """
    return from_json(context, path, simplifyVector)
