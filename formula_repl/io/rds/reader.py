"""R's own files, .rds and .RData, as far as they hold data. The rdata package parses them."""

import warnings
from collections.abc import Iterator

import numpy as np
from rdata.parser import CharFlags, RObject, RObjectType, parse_data

from formula_repl.errors import RxError
from formula_repl.io.rds.writer import NA_PAYLOAD
from formula_repl.values.core import NULL, Kind, Value, Vector, list_of, masked, strings
from formula_repl.values.frame import RowNumbers

_KINDS: dict[RObjectType, Kind] = {RObjectType.LGL: "logical", RObjectType.INT: "integer"}
# data.table's pointer to itself means nothing in another process.
_POINTER = ".internal.selfref"


def read_object(raw: bytes, name: str) -> Value:
    """The one object in an .rds file."""
    root = _parsed(raw, name, ".rds")
    if root.info.type is RObjectType.LIST:
        raise RxError(f"'{name}' holds a workspace, not one object", hint="Use load().")
    return _value(root, name)


def read_workspace(raw: bytes, name: str) -> dict[str, Value]:
    """The named objects in an .RData file."""
    root = _parsed(raw, name, ".rda")
    if root.info.type not in (RObjectType.LIST, RObjectType.NILVALUE):
        raise RxError(f"'{name}' holds one object, with no name", hint="Use readRDS().")
    return {key: _value(part, name) for key, part in _pairs(root)}


def _parsed(raw: bytes, name: str, extension: str) -> RObject:
    try:
        with warnings.catch_warnings(action="ignore"):
            return parse_data(raw, extension=extension).object
    except Exception:  # A damaged file can fail in any way.
        raise RxError(f"'{name}' is not a file of data saved by R, or is damaged") from None


def _value(node: RObject, name: str) -> Value:
    node = node.referenced_object or node
    if node.info.type is RObjectType.NILVALUE:
        return NULL
    pairs = _pairs(node.attributes)
    attrs = {key: _value(part, name) for key, part in pairs if key != _POINTER}
    rows = attrs.get("row.names")
    # Automatic row names are stored as NA and their count.
    if isinstance(rows, Vector) and rows.kind == "integer" and rows.na is not None:
        attrs["row.names"] = RowNumbers(abs(int(rows.data[-1])))
    return _contents(node, name).with_attrs(attrs)


def _contents(node: RObject, name: str) -> Vector:
    kind = node.info.type
    if kind is RObjectType.VEC:
        return list_of(_value(part, name) for part in node.value)
    if kind is RObjectType.STR:
        return strings(map(_text, node.value))
    if kind is RObjectType.REAL:
        numbers = np.array(node.value, dtype=np.float64)
        is_na = np.isnan(numbers) & (numbers.view(np.uint64).astype(np.uint32) == NA_PAYLOAD)
        return masked("double", numbers, is_na)
    if kind in _KINDS:
        data = np.asarray(node.value).astype(bool if kind is RObjectType.LGL else np.int64)
        return masked(_KINDS[kind], data, np.ma.getmaskarray(node.value))
    raise RxError(
        f"'{name}' holds something other than data, such as a function or a fitted model",
        hint="Only vectors, lists and data frames can be read. Save the data frame on its own.",
    )


def _pairs(node: RObject | None) -> Iterator[tuple[str, RObject]]:
    while node is not None and node.info.type is RObjectType.LIST and node.tag is not None:
        symbol = node.tag.referenced_object or node.tag
        first, node = node.value
        yield _text(symbol.value) or "", first


def _text(node: RObject) -> str | None:
    raw: bytes | None = node.value
    encoding = "latin1" if node.info.gp & CharFlags.LATIN1 else "utf-8"
    return None if raw is None else raw.decode(encoding, errors="replace")
