"""Grouping rows, and reducing each group to a summary."""

from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.base.frames.group_parts import PerRow, stretched
from formula_repl.library.dplyr.columns import mutated
from formula_repl.library.dplyr.mask import GroupMask
from formula_repl.library.rlang.quoting import Code, as_function, codes_of
from formula_repl.library.tidyselect.selection import choose_columns
from formula_repl.numerics.segments import Segments
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import NULL, Value, Vector, integers, list_of, strings
from formula_repl.values.environment import Environment, LazyDots, Promise
from formula_repl.values.frame import Frame, RowNumbers, is_frame
from formula_repl.values.frame_index import without_columns
from formula_repl.values.matrix import row_count
from formula_repl.values.pieces import frame_pieces
from formula_repl.values.stacking import stack_alike, stack_frames
from formula_repl.values.tibble import (
    Grouping,
    as_tibble,
    by_rows,
    common_size,
    drops_empty_groups,
    group_names,
    grouped_by,
    has_class,
    rows_of,
    sized,
)


def with_keys(context: Context, frame: Frame, codes: Iterable[Code]) -> tuple[Frame, list[str]]:
    """The frame with any keys that need computing, which ignore its groups, and their names."""
    return mutated(GroupMask.of(context, as_tibble(frame)), frame, codes)


def ungrouped(frame: Frame) -> Frame:
    return as_tibble(frame) if has_class(frame, "tbl_df") else frame


@builtin("group_by", generic=True, snake_case=True)
def group_by(
    context: Context, _data: Frame, dots: LazyDots, _add: bool = False, _drop: bool | None = None
) -> Frame:
    """Make later verbs work on each group of rows in turn.

    > n_groups(group_by(mtcars, cyl, am))
    [1] 6
    """
    frame, names = with_keys(context, _data, codes_of(context, dots))
    keys = list(dict.fromkeys(group_names(_data) + names)) if _add else names
    return grouped_by(frame, keys, drop=drops_empty_groups(_data) if _drop is None else _drop)


@builtin("ungroup", generic=True)
def ungroup(context: Context, x: Frame, dots: LazyDots) -> Frame:
    """Remove the grouping, or only some of its columns.

    > n_groups(ungroup(group_by(mtcars, cyl)))
    [1] 1
    """
    if not len(dots):
        return ungrouped(x)
    removed = choose_columns(context, x, codes_of(context, dots)).values()
    return grouped_by(x, [name for name in group_names(x) if name not in removed])


@builtin("rowwise", generic=True)
def rowwise(context: Context, data: Frame, dots: LazyDots) -> Frame:
    """Make later verbs work on one row at a time.

    > mutate(rowwise(head(cars, 2)), top = max(speed, dist))$top
    [1]  4 10
    """
    names = choose_columns(context, data, codes_of(context, dots)).values()
    return by_rows(data, list(names) or group_names(data))


@builtin("group_vars", "n_groups", "group_size", "group_keys")
def describe_groups(context: Context, x: Frame) -> Value:
    """The grouping columns' names, or the groups' number, sizes or keys.

    > group_size(group_by(mtcars, am))
    [1] 19 13
    """
    groups, keys = Grouping.of(x)
    answers = {
        "group_vars": strings(keys.names),
        "n_groups": integers([groups.size]),
        "group_size": integers(groups.counts()),
        "group_keys": as_tibble(keys).to_value(),
    }
    return answers[context.name]


@builtin("group_split", snake_case=True)
def group_split(context: Context, _tbl: Frame, dots: LazyDots) -> Vector:
    """A list with a tibble for each group.

    > sapply(group_split(mtcars, am), nrow)
    [1] 19 13
    """
    frame = group_by(context, _tbl, dots, _add=True)
    return list_of(frame_pieces(as_tibble(frame), Grouping.of(frame).groups))


def _summary_frame(mask: GroupMask, codes: Iterable[Code]) -> Frame:
    made: dict[str, Vector] = {}
    for code in codes:
        for name, column in (mask.summaries(code) or _group_by_group(mask, code)).items():
            made[name] = column
            mask.define_summary(name, column)
    return _beside_keys(mask.grouping.keys, made)


def _group_by_group(mask: GroupMask, code: Code) -> dict[str, Vector]:
    return {
        name: stack_alike([_single(piece, name) for piece in pieces])
        for name, pieces in mask.results(code)
        if not all(piece is NULL for piece in pieces)
    }


def _reframed_at_once(mask: GroupMask, codes: Sequence[Code]) -> Frame | None:
    """The result in one pass, if no new column is read by a later one."""
    made: dict[str, PerRow] = {}
    for code in codes:
        if not (found := mask.stretches(code, hidden=made)):
            return None
        made |= found
    counts = np.array([part.segments.counts for part in made.values()])
    sizes = np.where((counts == 0).any(axis=0), 0, counts.max(axis=0))
    segments = Segments(sizes)
    columns = {name: stretched(part, segments) for name, part in made.items()}
    if None in columns.values():
        return None
    keys = mask.grouping.keys.take_rows(segments.spread(np.arange(len(sizes))), renumber=True)
    return Frame.of(
        dict(keys.items()) | {n: c.without("names") for n, c in columns.items() if c},
        RowNumbers(keys.nrow),
    )


def _reframed(mask: GroupMask, codes: Iterable[Code]) -> Frame:
    made: dict[str, list[Vector]] = {}
    for code in codes:
        for name, pieces in mask.results(code):
            if not all(piece is NULL for piece in pieces):
                made[name] = list(map(as_vector, pieces))
                mask.define_summary(name, stack_alike(made[name]), made[name])
    keys = mask.grouping.keys
    sizes = [common_size(pieces) for pieces in zip(*made.values(), strict=True)]
    if made:
        keys = keys.take_rows(np.repeat(np.arange(keys.nrow), sizes[: keys.nrow]), renumber=True)
    columns = {
        name: stack_alike([sized(*pair, name) for pair in zip(pieces, sizes, strict=True)])
        for name, pieces in made.items()
    }
    return _beside_keys(keys, columns)


def _beside_keys(keys: Frame, columns: dict[str, Vector]) -> Frame:
    frame = Frame.of(dict(keys.items()) | columns, RowNumbers(keys.nrow))
    return frame if keys.nrow else frame.take_rows(np.arange(0), renumber=True)


def _single(piece: Value, name: str) -> Vector:
    if isinstance(piece, Vector) and (size := row_count(piece)) != 1:
        hint = "reframe() allows any number of rows for a group."
        raise RxError(f"`{name}` must be one value for each group, not {size}", hint=hint)
    return sized(piece, 1, name)


def like_source(result: Frame, source: Frame, keys: Sequence[str] = ()) -> Frame:
    """A tibble begets a tibble, grouped by these keys, and a plain data frame a plain one."""
    is_tibble = has_class(source, "tbl_df")
    return grouped_by(result, keys, drop=drops_empty_groups(source)) if is_tibble else result


def summarised(mask: GroupMask, frame: Frame, codes: Iterable[Code], groups: str | None) -> Frame:
    result, keys = _summary_frame(mask, codes), group_names(frame)
    if groups == "rowwise":
        return by_rows(result, keys)
    groups = groups or ("keep" if mask.is_rowwise else "drop_last")
    kept = {"drop_last": keys[:-1], "keep": keys, "drop": []}[groups]
    return like_source(result, frame, kept)


@builtin("summarise", "summarize", generic=True, snake_case=True)
def summarise(
    context: Context,
    _data: Frame,
    dots: LazyDots,
    _by: Promise | None = None,
    _groups: Literal["drop_last", "drop", "keep", "rowwise"] | None = None,
) -> Frame:
    """One row for each group. The last grouping column is then no longer a group.

    > summarise(mtcars, best = max(mpg), .by = am)
      am best
    1  1 33.9
    2  0 24.4
    """
    return summarised(GroupMask.of(context, _data, _by), _data, codes_of(context, dots), _groups)


@builtin("reframe", generic=True, snake_case=True)
def reframe(context: Context, _data: Frame, dots: LazyDots, _by: Promise | None = None) -> Frame:
    """Like `summarise`, with any number of rows for each group.

    > reframe(cars, ends = range(dist))
      ends
    1    2
    2  120
    """
    mask = GroupMask.of(context, _data, _by)
    codes = codes_of(context, dots)
    found = _reframed_at_once(mask, codes) if codes else None
    return like_source(found or _reframed(mask, codes), _data)


@builtin("do", snake_case=True)
def do(context: Context, _data: Frame, dots: LazyDots) -> Frame:
    """Run code with `.` as each group's rows. Unnamed code must give a data frame.

    > do(group_by(mtcars, am), head(., 1))$mpg
    [1] 21.4 21.0
    """
    grouping, codes = Grouping.of(_data), codes_of(context, dots)
    parts = [rows_of(ungrouped(_data), rows).to_value() for rows in grouping.groups.rows()]
    results = {
        code.name or "": [
            context.evaluate(code.node, Environment(code.env, {".": p})) for p in parts
        ]
        for code in codes
    }
    if "" not in results:
        lists = {name: list_of(values) for name, values in results.items()}
        return by_rows(Frame.of(dict(grouping.keys.items()) | lists), [])
    if len(codes) > 1 or not all(map(is_frame, results[""])):
        raise RxError("do() needs named arguments, or one that gives a data frame")
    return under_keys(grouping, results[""])


@builtin("group_map", "group_modify", snake_case=True)
def group_map(
    context: Context, _data: Frame, _f: Value, dots: Dots, _keep: bool = False
) -> Frame | Vector:
    """Call a function with each group's rows and key. `group_modify` binds the resulting tables.

    > group_modify(group_by(mtcars, am), ~ head(.x, 1))$mpg
    [1] 21.4 21.0
    """
    grouping, function, results = Grouping.of(_data), as_function(context, _f), []
    rest = ungrouped(_data if _keep else without_columns(_data, grouping.keys.names))
    for group, rows in enumerate(grouping.groups.rows()):
        pair = rows_of(rest, rows), as_tibble(grouping.keys).take_rows(np.array([group]))
        results.append(context.call_with(function, [*((None, part) for part in pair), *dots]))
    if context.name != "group_modify":
        return list_of(results)
    if not all(map(is_frame, results)):
        raise RxError("the result of `.f` must be a data frame")
    return under_keys(grouping, results)


@builtin("group_walk", snake_case=True)
def group_walk(
    context: Context, _data: Frame, _f: Value, dots: Dots, _keep: bool = False
) -> Invisible:
    """Call a function with each group's rows and key, for what it prints or draws.

    > group_walk(group_by(mtcars, am), ~ print(nrow(.x)))
    [1] 19
    [1] 13
    """
    group_map(context, _data, _f, dots, _keep)
    return Invisible(_data)


@builtin("nest_by", snake_case=True)
def nest_by(
    context: Context, _data: Frame, dots: LazyDots, _key: str = "data", _keep: bool = False
) -> Frame:
    """A row for each group, with its rows as a tibble, for later verbs to take one at a time.

    > summarise(nest_by(mtcars, am), rows = nrow(data))$rows
    [1] 19 13
    """
    frame = group_by(context, _data, dots, _add=True)
    groups, keys = Grouping.of(frame)
    inner = as_tibble(frame if _keep else without_columns(frame, keys.names))
    tables = list_of(frame_pieces(inner, groups))
    return by_rows(keys.with_column(_key, tables), keys.names)


def under_keys(grouping: Grouping, tables: list[Value]) -> Frame:
    """A table for each group, bound together after the group's key."""
    frames = [Frame.from_value(table) for table in tables]
    joined = stack_frames(frames, stack_alike)
    keys = grouping.keys.take_rows(np.repeat(np.arange(len(frames)), [f.nrow for f in frames]))
    result = Frame.of(dict(without_columns(keys, joined.names).items()) | dict(joined.items()))
    return grouped_by(result, keys.names) if keys.names else joined


@builtin("group_indices")
def group_numbers(x: Frame) -> Vector:
    """The number of each row's group.

    > group_indices(group_by(head(mtcars, 4), cyl))
    [1] 2 2 1 2
    """
    return integers(Grouping.of(x).groups.codes + 1)
