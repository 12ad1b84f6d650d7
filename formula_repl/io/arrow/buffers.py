"""Arrow's numbers as numpy arrays. `to_numpy` would import pandas, which is slow."""

from typing import Any

import numpy as np
import pyarrow as pa

from formula_repl.values.core import Array, Mask


def numbers_in(column: Any) -> Array:
    """A copy of the values of a column of signed integers or doubles, with anything at a null."""
    kind = f"{'i' if pa.types.is_integer(column.type) else 'f'}{column.type.byte_width}"
    parts = [
        np.frombuffer(chunk.buffers()[1], kind, chunk.offset + len(chunk))[chunk.offset :]
        for chunk in _chunks(column)
    ]
    return np.concatenate([np.empty(0, kind), *parts])


def null_mask(column: Any) -> Mask | None:
    return np.concatenate(list(map(_nulls, _chunks(column)))) if column.null_count else None


def _nulls(chunk: Any) -> Mask:
    if not chunk.null_count:
        return np.zeros(len(chunk), dtype=bool)
    bits = np.unpackbits(np.frombuffer(chunk.buffers()[0], np.uint8), bitorder="little")
    return np.logical_not(bits[chunk.offset : chunk.offset + len(chunk)])


def _chunks(column: Any) -> list[Any]:
    chunks = column.chunks if isinstance(column, pa.ChunkedArray) else [column]
    return [chunk for chunk in chunks if len(chunk)]
