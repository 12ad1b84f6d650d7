"""Tibbles, and the groups that a data frame can carry."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError, advise
from formula_repl.values.coerce import describe, text_items
from formula_repl.values.core import NULL, Ints, Mask, Value, Vector, is_list, scalar, strings
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame, RowNumbers, annotated_rows_at, rows_at
from formula_repl.values.grouping import Groups, distinct_rows, row_groups
from formula_repl.values.matrix import row_count

_CLASSES = ("tbl_df", "tbl", "data.frame")


def as_tibble(frame: Frame) -> Frame:
    """The same columns as a tibble, with no row names and no groups."""
    return Frame(frame.names, frame.columns, RowNumbers(frame.nrow), {"class": strings(_CLASSES)})


def has_class(frame: Frame, name: str) -> bool:
    return name in text_items(frame.attrs["class"])


def group_names(frame: Frame) -> list[str]:
    """The grouping columns. Only their names are stored, so the groups cannot go stale."""
    stored = frame.attrs.get("groups", NULL) if has_class(frame, "tbl_df") else NULL
    if lost := [name for name in text_items(stored) if name not in frame.names]:
        advise(f"the grouping column '{lost[0]}' is gone, so it no longer makes groups")
    return [name for name in text_items(stored) if name not in lost]


def grouped_by(frame: Frame, names: Sequence[str], *, drop: bool = True) -> Frame:
    """A tibble grouped by these columns. Without `drop`, unused factor levels are groups too."""
    result = as_tibble(frame)
    if names:
        stored = strings(names).with_attr(".drop", None if drop else scalar(False))
        result.attrs = {"class": strings(["grouped_df", *_CLASSES]), "groups": stored}
    return result


def drops_empty_groups(frame: Frame) -> bool:
    return ".drop" not in frame.attrs.get("groups", NULL).attrs


def regrouped(frame: Frame) -> Frame:
    """The frame grouped by those of its grouping columns that it still has."""
    if not has_class(frame, "grouped_df"):
        return frame
    kept = [name for name in text_items(frame.attrs.get("groups", NULL)) if name in frame.names]
    return grouped_by(frame, kept, drop=drops_empty_groups(frame))


def extended(frame: Frame, added: Sequence[tuple[str, Vector]]) -> Frame:
    names = [*frame.names, *(name for name, _ in added)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise RxError(f"the column name '{repeated[0]}' is used twice")
    return frame.with_columns(names, [*frame.columns, *(column for _, column in added)])


def grouped_like(result: Frame, source: Frame) -> Frame:
    """A tibble grouped by those of the source's grouping columns that it has."""
    return grouped_by(result, [name for name in group_names(source) if name in result.names])


def by_rows(frame: Frame, names: Sequence[str]) -> Frame:
    """A tibble in which each row is a group."""
    result = as_tibble(frame)
    result.attrs = {"class": strings(["rowwise_df", *_CLASSES]), "groups": strings(names)}
    return result


def rows_of(frame: Frame, positions: Ints) -> Frame:
    """Some rows, numbered afresh unless they have real names."""
    result = frame.take_rows(positions, renumber=True)
    if frame.row_names.kind == "character":
        result.row_names = strings(repaired(text_items(frame.row_names.take(positions))))
    return result


def repaired(names: list[str]) -> list[str]:
    """Blank and repeated names, told apart by their position: x...1, x...2."""
    counts = Counter(names)
    return [n if n and counts[n] == 1 else f"{n}...{place}" for place, n in enumerate(names, 1)]


def sized(value: Value, size: int, name: str) -> Vector:
    """A column of so many rows. Only a single value is repeated."""
    if not isinstance(value, Vector):
        raise RxError(f"`{name}` must be a vector, not {describe(value)}")
    if (height := row_count(value)) == size:
        return value
    if height != 1:
        raise RxError(f"`{name}` must have {size} value{'s' * (size != 1)} or one, not {height}")
    return rows_at(value, np.zeros(size, dtype=np.int64))


def common_size(values: Sequence[Value]) -> int:
    """The length to which single values are repeated."""
    return next((size for size in map(row_count, values) if size != 1), min(len(values), 1))


class Grouping(NamedTuple):
    """The groups of a frame's rows, and a frame of keys with a row for each group."""

    groups: Groups
    keys: Frame

    @classmethod
    def of(cls, frame: Frame) -> "Grouping":
        """The groups that a frame carries, in order of their keys."""
        names = group_names(frame)
        columns = [frame.column(name) for name in names]
        if has_class(frame, "rowwise_df"):
            return cls._keyed(Groups(np.arange(frame.nrow), frame.nrow), names, columns)
        if not drops_empty_groups(frame) and any(c.inherits("factor") for c in columns):
            return cls._with_empty_groups(names, columns)
        groups = row_groups(columns, frame.nrow) if names else Groups.whole(frame.nrow)
        return cls._keyed(groups, names, columns)

    @classmethod
    def by_appearance(cls, frame: Frame, names: Sequence[str]) -> "Grouping":
        """Groups by these columns, in the order that the rows first meet them."""
        columns = [frame.column(name) for name in names]
        if not names:
            return cls._keyed(Groups.whole(frame.nrow), names, columns)
        firsts, codes = distinct_rows(columns, frame.nrow)
        keys = [annotated_rows_at(column, firsts) for column in columns]
        return cls(Groups(codes, len(firsts)), Frame(names, keys, RowNumbers(len(firsts))))

    @classmethod
    def _keyed(cls, groups: Groups, names: Sequence[str], columns: list[Vector]) -> "Grouping":
        first = groups.first_rows() if columns else groups.codes[:0]
        keys = [annotated_rows_at(column, first) for column in columns]
        return cls(groups, Frame(names, keys, RowNumbers(groups.size)))

    @classmethod
    def _with_empty_groups(cls, names: list[str], columns: list[Vector]) -> "Grouping":
        """Each group in turn splits by every level of a factor, or by the values that it has."""
        groups, keys = Groups.whole(row_count(columns[0])), list[Vector]()
        for column in columns:
            values, codes, is_level = _key_values(column)
            width = row_count(values)
            if is_level:
                added = np.arange(groups.size)[:, None] * width + np.arange(width - 1)
            else:
                added = np.flatnonzero(groups.counts() == 0) * width + width - 1
            codes = groups.codes * width + codes
            cells = np.union1d(codes, added)
            keys = [*(rows_at(key, cells // width) for key in keys), rows_at(values, cells % width)]
            groups = Groups(np.searchsorted(cells, codes), len(cells))
        return cls(groups, Frame(names, keys))


def _key_values(column: Vector) -> tuple[Vector, Ints, bool]:
    """A key's values in order and then NA, each row's place there, and whether they are levels."""
    if column.inherits("factor"):
        factor = Factor.from_value(column)
        count = len(factor.levels)
        values = factor._replace(codes=np.append(np.arange(count), -1)).to_value()
        return values, np.where(factor.codes < 0, count, factor.codes), True
    groups = row_groups([column], row_count(column))
    return rows_at(column, np.append(groups.first_rows(), -1)), groups.codes, False


def gaps_in(x: Vector) -> Mask:
    """What the tidyverse counts as missing: in a list, NULL rather than NA."""
    return np.array([item is NULL for item in x.data], bool) if is_list(x) else x.missing()
