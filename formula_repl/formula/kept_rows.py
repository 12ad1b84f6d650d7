"""Some rows of a tall column, left where they are, so that dropping rows copies no data."""

from formula_repl.lazy import cached_property
from formula_repl.values.core import Array, Ints, Mask, Vector


class KeptRows(Vector):
    """The numbers of `whole` at `positions`. They are copied only if `data` is read."""

    def __init__(self, whole: Vector, positions: Ints) -> None:
        self.kind, self.whole, self.positions = whole.kind, whole, positions

    def __len__(self) -> int:
        return len(self.positions)

    @cached_property
    def data(self) -> Array:  # type: ignore[override]
        return numbers_at(self, slice(None))

    @cached_property
    def na(self) -> Mask | None:  # type: ignore[override]
        na = None if self.whole.na is None else self.whole.na[self.positions]
        return na if na is not None and na.any() else None

    def missing(self) -> Mask:
        return self.whole.missing()[self.positions]


def numbers_at(column: Vector, rows: slice | Ints) -> Array:
    """Part of a column's data, with no lasting copy."""
    if isinstance(column, KeptRows):
        return numbers_at(column.whole, column.positions[rows])
    return column.data[rows]
