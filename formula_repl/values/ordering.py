"""Putting elements in order."""

from collections.abc import Sequence

import numpy as np

from formula_repl.errors import RxError
from formula_repl.numerics.keys import order_by_keys, stable_order
from formula_repl.values.collation import sorted_codes
from formula_repl.values.core import Array, Ints, Vector


def sort_key(vector: Vector) -> Array:
    """Numbers that sort as the elements do. Those for missing elements mean nothing."""
    if vector.kind in ("character", "list"):
        return sorted_codes(vector)[1]
    if vector.kind == "double":
        return np.where(np.isnan(vector.data), 0.0, vector.data)
    return vector.data.astype(np.int64, copy=False)


def order_positions(
    keys: Sequence[Vector], decreasing: Sequence[bool], na_last: bool | None = True
) -> Ints:
    """The stable order by each key in turn, from 0. `na_last=None` leaves out missing rows."""
    if any(len(key) != len(keys[0]) for key in keys):
        raise RxError("argument lengths differ")
    if len(keys) == 1 and keys[0].kind == "double" and na_last is not False:
        # NaN sorts last of its own accord.
        numbers = -keys[0].data if decreasing[0] else keys[0].data
        gaps = 0 if na_last else np.count_nonzero(np.isnan(numbers))
        return stable_order(numbers)[: len(numbers) - gaps]
    passes: list[Array] = []
    dropped = np.zeros(len(keys[0]), dtype=bool)
    for key, is_down in zip(keys, decreasing, strict=True):
        numbers = sort_key(key)
        if (missing := key.missing()).any():
            passes.append(missing if na_last else ~missing)
            dropped |= missing
        passes.append(-numbers if is_down else numbers)
    positions = order_by_keys(passes)
    return positions[~dropped[positions]] if na_last is None else positions
