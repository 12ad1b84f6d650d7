"""A typed view of a data frame, and its row names."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import repeat

import numpy as np

from formula_repl.errors import MustBeError, RxError, listing, suggestion
from formula_repl.lazy import cached_property
from formula_repl.numerics.arrays import greatest, least
from formula_repl.syntax.nodes import Node
from formula_repl.values.coerce import as_vector, text_items
from formula_repl.values.combine import make_unique
from formula_repl.values.core import (
    Array,
    Attributes,
    Ints,
    Mask,
    NumberLabels,
    Value,
    Vector,
    object_array,
    strings,
)
from formula_repl.values.extract import elements_at, extract
from formula_repl.values.matrix import flagged_rows, row_count

# Below this many, Python finds a repeat sooner than numpy does.
_FEW_ROWS = 80


class RowNumbers(Vector):
    """Automatic row names, 1 to n, which take no memory until they are read."""

    kind = "integer"

    def __init__(self, count: int) -> None:
        self.count = count

    def __len__(self) -> int:
        return self.count

    @cached_property
    def data(self) -> Array:  # type: ignore[override]
        return np.arange(1, self.count + 1)

    def to_syntax(self) -> Node:
        return Vector("integer", np.array([0, -self.count]), np.array([True, False])).to_syntax()


class Frame:
    """Named columns of equal height. `attrs` holds the class and anything else it carries."""

    def __init__(
        self,
        names: Iterable[str],
        columns: Iterable[Vector],
        row_names: Vector | None = None,
        attrs: Attributes | None = None,
    ) -> None:
        self.names = list(names)
        self.columns = list(columns)
        self.row_names = row_names or RowNumbers(row_count(self.columns[0]) if self.columns else 0)
        self.attrs = attrs or {"class": strings(["data.frame"])}

    @classmethod
    def of(cls, columns: Mapping[str, Vector], row_names: Vector | None = None) -> "Frame":
        return cls(columns, columns.values(), row_names)

    @classmethod
    def from_value(cls, value: Value) -> "Frame":
        if not (isinstance(value, Vector) and is_frame(value)):
            raise MustBeError("a data frame")
        columns = value.data.tolist()
        if not all(map(isinstance, columns, repeat(Vector))):
            raise MustBeError("a data frame with a vector in each column")
        attrs = dict(value.attrs)
        attrs.pop("names", None)
        attrs.pop("row.names", None)
        return cls(value.names or [""] * len(columns), columns, value.attr("row.names"), attrs)

    def to_value(self) -> Vector:
        names = Vector("character", object_array(self.names))
        attrs = {"names": names, **self.attrs, "row.names": self.row_names}
        return Vector("list", object_array(self.columns), None, attrs)

    @property
    def nrow(self) -> int:
        return len(self.row_names)

    @property
    def has_row_names(self) -> bool:
        return not isinstance(self.row_names, RowNumbers)

    @property
    def row_labels(self) -> Vector:
        return as_row_labels(self.row_names)

    def items(self) -> Iterator[tuple[str, Vector]]:
        return zip(self.names, self.columns, strict=True)

    @cached_property
    def places(self) -> dict[str, int]:
        """The first column of each name, from 0. Searching `names` is too slow for a wide table."""
        return dict(zip(reversed(self.names), reversed(range(len(self.names))), strict=True))

    def column(self, name: str) -> Vector:
        if name not in self.places:
            hint = suggestion(name, self.names) or f"The columns are {listing(self.names)}."
            raise RxError(f"there is no column named '{name}'", hint=hint)
        return self.columns[self.places[name]]

    def with_columns(self, names: Iterable[str], columns: Iterable[Vector]) -> "Frame":
        return Frame(names, columns, self.row_names, self.attrs)

    def with_column(self, name: str, column: Vector) -> "Frame":
        """Replace the column of that name, or add it at the end."""
        if name not in self.names:
            return self.with_columns([*self.names, name], [*self.columns, column])
        columns = list(self.columns)
        columns[self.names.index(name)] = column
        return self.with_columns(self.names, columns)

    @property
    def _is_tibble(self) -> bool:
        return "tbl_df" in as_vector(self.attrs["class"]).data.tolist()

    def rows_of(self, column: Vector, positions: Ints) -> Vector:
        """One column of what `take_rows` gives."""
        return (annotated_rows_at if self._is_tibble else rows_at)(column, positions)

    def take_rows(self, positions: Ints, *, renumber: bool = False) -> "Frame":
        """Rows by position from 0; -1 gives a row of NA. A tibble's are always renumbered.

        Renumbering is the tidyverse's way, which also keeps each column's label.
        """
        renumber = renumber or self._is_tibble
        take = annotated_rows_at if renumber else rows_at
        exist = _are_within(positions, self.nrow)
        columns = [
            column.take(positions) if exist and not column.attrs else take(column, positions)
            for column in self.columns
        ]
        names = RowNumbers(len(positions)) if renumber else row_names_at(self.row_names, positions)
        return Frame(self.names, columns, names, self.attrs)


def is_frame(value: Value) -> bool:
    return "class" in value.attrs and "data.frame" in value.classes and value.type_name == "list"


def incomplete_rows(x: Vector) -> Mask:
    if not is_frame(x):
        return flagged_rows(x.missing(), row_count(x))
    incomplete = np.zeros(row_count(x), dtype=bool)
    for column in x.data:
        incomplete |= incomplete_rows(column)
    return incomplete


def as_row_labels(row_names: Vector) -> Vector:
    """Row names as text, to name a vector of results with."""
    return row_names if row_names.kind == "character" else NumberLabels(row_names)


def rows_at(column: Vector, positions: Ints) -> Vector:
    """Some rows of a column, which may be a matrix or a data frame itself."""
    if "dim" not in column.attrs and "row.names" not in column.attrs:
        return elements_at(column, positions)
    if is_frame(column):
        return Frame.from_value(column).take_rows(positions).to_value()
    if len(column.dim or ()) != 2:
        return elements_at(column, positions)
    outside = (positions < 0) | (positions >= row_count(column))
    rows = Vector("integer", np.where(outside, 0, positions + 1), outside)
    taken = extract(column, [rows, None], drop=False)
    # Each row of survival times is one value.
    is_whole = column.inherits("Surv")
    return taken.with_attrs({**column.only("type", "class"), **taken.attrs}) if is_whole else taken


def annotated_rows_at(column: Vector, positions: Ints) -> Vector:
    """As `rows_at`, keeping what is noted of the column as a whole, such as its label."""
    rows = rows_at(column, positions)
    if not column.attrs or "dim" in column.attrs or "tsp" in column.attrs or column.kind == "list":
        return rows
    return rows.with_attrs({**column.attrs, **rows.attrs})


def row_names_at(row_names: Vector, positions: Ints) -> Vector:
    """The names of some rows, made unique as R does where a row repeats or does not exist."""
    exist = _are_within(positions, len(row_names))
    if isinstance(row_names, RowNumbers):
        outside = None if exist else (positions < 0) | (positions >= len(row_names))
        names = Vector("integer", positions + 1, outside)
    else:
        names = row_names.take(positions) if exist else row_names.take_or_na(positions)
    if names.na is not None:
        return _RepeatedRowNames(names)
    if _has_repeats(positions):
        names = _RepeatedRowNames(names)
    if row_names.origin is not None:
        names.origin = row_names.origin.take(positions)
    return names


def _has_repeats(positions: Ints) -> bool:
    if len(positions) < _FEW_ROWS:
        return len(set(positions.tolist())) < len(positions)
    in_order = not np.count_nonzero(positions[1:] <= positions[:-1])
    return not in_order and greatest(np.bincount(positions)) > 1


def _are_within(positions: Ints, count: int) -> bool:
    return positions.size > 0 and least(positions) >= 0 and greatest(positions) < count


class _RepeatedRowNames(Vector):
    """Resampling repeats rows, and seldom looks at their names."""

    kind = "character"

    def __init__(self, names: Vector) -> None:
        self.repeated = names

    def __len__(self) -> int:
        return len(self.repeated)

    @cached_property
    def data(self) -> Array:  # type: ignore[override]
        return strings(make_unique(text_items(self.repeated))).data
