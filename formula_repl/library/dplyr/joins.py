"""Joining tables by their keys, and binding them together."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Literal

import numpy as np

from formula_repl.errors import RxError, note, warn
from formula_repl.library.dplyr.join_conditions import compared, comparisons_of
from formula_repl.library.tibble.building import (
    NameRepair,
    repaired_as,
    tibble_of,
    with_first_column,
)
from formula_repl.runtime.builtins.converters import Dots, Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_vector, describe, text_items
from formula_repl.values.core import NULL, Ints, Value, Vector, is_list, strings
from formula_repl.values.frame import Frame, RowNumbers, annotated_rows_at, is_frame
from formula_repl.values.frame_index import without_columns
from formula_repl.values.grouping import Groups
from formula_repl.values.join import has_partner, paired_rows, shared_keys, unpaired
from formula_repl.values.stacking import stack_alike, stack_frames
from formula_repl.values.tibble import common_size, has_class, repaired, rows_of, sized

NaMatches = Literal["na", "never"]
Relationship = Literal["one-to-one", "one-to-many", "many-to-one", "many-to-many"]


class _Keys:
    """The key columns of two tables, and each row's key."""

    def __init__(self, x: Frame, y: Frame, by: Vector | None, na_matches: NaMatches) -> None:
        if by is None:
            by = strings(name for name in x.names if name in y.places)
            note(f"Joining by {', '.join(text_items(by))}")
        self.right_names = text_items(by)
        given = zip(by.names or self.right_names, self.right_names, strict=True)
        self.left_names = [left or right for left, right in given]
        self.comparisons, self._tables = comparisons_of(by), (x, y)
        if self.comparisons and not self.left_names:
            self.columns: list[Vector] = []
            self.left, self.right = Groups.whole(x.nrow), Groups.whole(y.nrow)
            return
        if not self.left_names:
            raise RxError("the tables have no column in common", hint="Name the keys in `by`.")
        sides = [x.column(n) for n in self.left_names], [y.column(n) for n in self.right_names]
        self.columns, (codes, size) = shared_keys(*sides, stack_alike)
        self.columns = list(map(_coded_as, self.columns, *sides))
        if na_matches == "never":
            codes = np.where(np.any([key.missing() for key in self.columns], axis=0), -1, codes)
        self.left, self.right = Groups(codes[: x.nrow], size), Groups(codes[x.nrow :], size)

    def pairs(self, *, keep_unmatched: bool) -> tuple[Ints, Ints]:
        if not self.comparisons:
            return paired_rows(self.left.codes, self.right, keep_unmatched=keep_unmatched)
        left, right = compared(*self._tables, self.left, self.right, self.comparisons)
        alone = unpaired(left, len(self.left.codes)) if keep_unmatched else left[:0]
        places = np.searchsorted(left, alone)
        return np.insert(left, places, alone), np.insert(right, places, -1)

    def check(self, relationship: Relationship | None) -> None:
        if self.comparisons:
            pairs = self.pairs(keep_unmatched=False) if relationship else ()
            for rows, allowed in zip(
                pairs, reversed((relationship or "").split("-to-")), strict=False
            ):
                if allowed == "one" and len(np.unique(rows)) < len(rows):
                    raise RxError(f"a row has several partners, so the join is not {relationship}")
            return
        right = self.right.counts()
        if relationship is None and right.max(initial=0) <= 1:
            return
        left = self.left.counts()
        if relationship is None:
            if (left[right > 0] > 1).any() and (right[left > 0] > 1).any():
                warn("rows of both tables have several partners: a many-to-many relationship")
            return
        for own, other, allowed in (
            (left, right, relationship[:3]),
            (right, left, relationship[-3:]),
        ):
            if allowed == "one" and (own[other > 0] > 1).any():
                raise RxError(f"a row has several partners, so the join is not {relationship}")


def _coded_as(key: Vector, left: Vector, right: Vector) -> Vector:
    """A factor keeps the contrasts that it has in both tables."""
    ours, theirs = left.attr("contrasts"), right.attr("contrasts")
    if ours is None or theirs is None or ours.items() != theirs.items():
        return key
    is_alike = text_items(left.attrs["levels"]) == text_items(right.attrs["levels"])
    return key.with_attr("contrasts", ours) if is_alike else key


@builtin("left_join", "inner_join", "right_join", "full_join", snake_case=True)
def join(
    context: Context,
    x: Frame,
    y: Frame,
    by: Vector | None = None,
    *,
    suffix: Strings | None = None,
    keep: bool | None = None,
    na_matches: NaMatches = "na",
    multiple: Literal["all", "any", "first", "last"] = "all",
    relationship: Relationship | None = None,
) -> Frame:
    """Add the columns of y to the rows of x that share their keys.

    Rows with no partner are kept from the left table, the right, both (full) or neither (inner).

    > left_join(data.frame(id = 1:2), data.frame(id = 2, dose = 5), by = "id")
      id dose
    1  1   NA
    2  2    5
    """
    keys = _Keys(x, y, by, na_matches)
    if multiple == "all" or relationship:
        keys.check(relationship)
    keeps_left = context.name in ("left_join", "full_join")
    left_rows, right_rows = keys.pairs(keep_unmatched=keeps_left)
    if multiple != "all":
        ends = np.diff(left_rows, prepend=-1, append=-1) != 0
        chosen = ends[1:] if multiple == "last" else ends[:-1]
        left_rows, right_rows = left_rows[chosen], right_rows[chosen]
    if context.name in ("right_join", "full_join"):
        alone = unpaired(right_rows, y.nrow)
        left_rows = np.append(left_rows, np.full(len(alone), -1))
        right_rows = np.append(right_rows, alone)
    if is_whole := np.array_equal(left_rows, np.arange(x.nrow)):
        left = Frame(x.names, x.columns, RowNumbers(x.nrow), x.attrs)
    else:
        left = x.take_rows(left_rows, renumber=True)
    if keep:
        return _side_by_side(left, y.take_rows(right_rows, renumber=True), [], suffix)
    sources = left_rows if is_whole else np.where(left_rows < 0, right_rows + x.nrow, left_rows)
    for name, column in zip(keys.left_names, keys.columns, strict=True):
        own = x.column(name)
        if not (is_whole and own.kind == column.kind and not own.attrs and not column.attrs):
            left = left.with_column(name, annotated_rows_at(column, sources))
    right = without_columns(y, keys.right_names).take_rows(right_rows, renumber=True)
    return _side_by_side(left, right, keys.left_names, suffix)


def _side_by_side(left: Frame, right: Frame, keys: list[str], suffix: list[str] | None) -> Frame:
    if suffix is not None and len(suffix) != 2:
        raise RxError("`suffix` must be two strings")
    first, second = suffix or (".x", ".y")
    taken = {*left.names, *right.names}

    def marked(name: str, mark: str) -> str:
        while mark and name in taken:
            name += mark
        return name

    names = [marked(n, first) if n in right.places and n not in keys else n for n in left.names]
    names += [marked(name, second) if name in left.places else name for name in right.names]
    return left.with_columns(names, left.columns + right.columns)


@builtin("cross_join", snake_case=True)
def cross_join(x: Frame, y: Frame, *, suffix: Strings | None = None) -> Frame:
    """Every row of x beside every row of y.

    > nrow(cross_join(cars, women))
    [1] 750
    """
    left_rows, right_rows = paired_rows(Groups.whole(x.nrow).codes, Groups.whole(y.nrow))
    left, right = x.take_rows(left_rows, renumber=True), y.take_rows(right_rows, renumber=True)
    return _side_by_side(left, right, [], suffix)


@builtin("semi_join", "anti_join", snake_case=True)
def filtering_join(
    context: Context, x: Frame, y: Frame, by: Vector | None = None, *, na_matches: NaMatches = "na"
) -> Frame:
    """The rows of x that have a partner in y, or for `anti_join`, those that have none.

    > nrow(anti_join(cars, data.frame(speed = 4), by = "speed"))
    [1] 48
    """
    keys = _Keys(x, y, by, na_matches)
    if keys.comparisons:
        is_matched = np.isin(np.arange(x.nrow), keys.pairs(keep_unmatched=False)[0])
    else:
        is_matched = has_partner(keys.left.codes, keys.right)
    return rows_of(x, np.flatnonzero(is_matched == (context.name == "semi_join")))


def _tables(named: Iterable[tuple[str | None, Value]]) -> Iterator[tuple[str | None, Value]]:
    """The arguments, with any list of tables spread out."""
    for name, value in named:
        if _holds_tables(parts := as_vector(value)):
            yield from _tables(zip(parts.names or [""] * len(parts), parts.data, strict=True))
        elif value is not NULL:
            yield name, value


def _holds_tables(x: Vector) -> bool:
    """A named list of vectors is itself a table, unless each has names and so is a row."""
    if not is_list(x) or is_frame(x):
        return False
    return not x.names or any(map(is_list, x.data)) or all(item.attr("names") for item in x.data)


def _as_table(value: Value) -> Frame:
    if is_frame(value):
        return Frame.from_value(value)
    vector = as_vector(value)
    if not vector.names or not all(vector.names):
        raise RxError(f"expected a data frame or a named vector, not {describe(value)}")
    return tibble_of({name: vector.element(place) for place, name in enumerate(vector.names)})


@builtin("bind_rows", snake_case=True)
def bind_rows(dots: Dots, _id: str | None = None) -> Frame:
    """Put tables one under another, matching columns by name. `.id` records each row's source.

    > bind_rows(data.frame(a = 1), data.frame(b = 2))
       a  b
    1  1 NA
    2 NA  2
    """
    given = list(_tables(dots))
    frames = [_as_table(value) for _, value in given]
    result = stack_frames(frames, stack_alike) if frames else tibble_of({})
    if _id is not None:
        is_named = all(name for name, _ in given)
        labels = strings(n if is_named else str(i) for i, (n, _) in enumerate(given, 1))
        sources = np.repeat(np.arange(len(frames)), [frame.nrow for frame in frames]).astype(int)
        result = with_first_column(result, _id, labels.take(sources))
    if has_class(result, "tbl_df") or all(f.row_names.kind != "character" for f in frames):
        return result
    own = (
        f.row_names.items() if f.row_names.kind == "character" else [""] * f.nrow for f in frames
    )
    result.row_names = strings(repaired(list(chain.from_iterable(own))))
    return result


@builtin("bind_cols", snake_case=True)
def bind_cols(dots: Dots, _name_repair: NameRepair = "unique") -> Frame:
    """Put tables and vectors side by side.

    > names(bind_cols(cars, id = 1:50))
    [1] "speed" "dist"  "id"
    """
    frames = [
        _as_table(value) if is_list(value) else tibble_of({name or "": value})
        for name, value in _tables(dots)
    ] or [tibble_of({})]
    size = common_size([frame.to_value() for frame in frames])
    names = repaired_as([name for frame in frames for name in frame.names], _name_repair)
    columns = [sized(column, size, name) for frame in frames for name, column in frame.items()]
    result = Frame(names, columns, RowNumbers(size), frames[0].attrs)
    labelled = (f.row_names for f in frames if f.row_names.kind == "character" and f.nrow == size)
    if not has_class(result, "tbl_df"):
        result.row_names = next(labelled, result.row_names)
    return result
