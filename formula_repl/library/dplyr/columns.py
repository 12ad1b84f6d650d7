"""Verbs that make, choose and arrange columns."""

from collections.abc import Iterable
from typing import Literal

from formula_repl.errors import RxError, note
from formula_repl.library.dplyr.mask import GroupMask
from formula_repl.library.rlang.quoting import Code, as_function, code_of, codes_of
from formula_repl.library.tidyselect.selection import Chosen, choose_columns, chosen_names
from formula_repl.runtime.builtins.converters import Dots, Strings, converter_for
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.mask import data_mask
from formula_repl.values.coerce import as_text, as_vector, text_items
from formula_repl.values.core import Value, Vector, integers, is_list, list_of, strings
from formula_repl.values.environment import LazyDots, Promise
from formula_repl.values.frame import Frame
from formula_repl.values.frame_index import columns_at, columns_named
from formula_repl.values.tibble import group_names


def mutated(mask: GroupMask, frame: Frame, codes: Iterable[Code]) -> tuple[Frame, list[str]]:
    """The frame with the columns that the code makes, and their names."""
    made: dict[str, None] = {}
    for code in codes:
        for name, column in mask.new_columns(code).items():
            if column is None:
                mask.columns.pop(name, None)
            else:
                mask.define(name, column)
                made[name] = None
    result = frame.with_columns(mask.columns, mask.columns.values())
    return result, [name for name in made if name in mask.columns]


@builtin("mutate", generic=True, snake_case=True)
def mutate(
    context: Context,
    _data: Frame,
    dots: LazyDots,
    _by: Promise | None = None,
    _keep: Literal["all", "used", "unused", "none"] = "all",
    _before: Promise | None = None,
    _after: Promise | None = None,
) -> Frame:
    """Add or change columns, within each group. Each may use those before it.

    > mutate(head(cars, 2), ratio = dist / speed)
      speed dist ratio
    1     4    2   0.5
    2     4   10   2.5
    """
    mask, codes = GroupMask.of(context, _data, _by), codes_of(context, dots)
    result, made = mutated(mask, _data, codes)
    if _before or _after:
        new = {i: name for i, name in enumerate(result.names) if name not in _data.places}
        result = _moved(context, result, new, _before, _after)
    if _keep == "all":
        return result
    used = {name for name in _data.names if name in mask.read}
    wanted = {"used": used, "unused": set(_data.names) - used, "none": set()}[_keep]
    wanted = wanted.union(made, mask.grouping.keys.names)
    return columns_named(result, [name for name in result.names if name in wanted])


@builtin("transmute", generic=True, snake_case=True)
def transmute(context: Context, _data: Frame, dots: LazyDots) -> Frame:
    """Make columns as `mutate` does, and keep only those and the grouping columns.

    > names(transmute(cars, ratio = dist / speed))
    [1] "ratio"
    """
    result, made = mutated(GroupMask.of(context, _data), _data, codes_of(context, dots))
    return columns_named(result, [*(n for n in group_names(_data) if n not in made), *made])


def renamed(frame: Frame, chosen: Chosen) -> Frame:
    """The chosen columns under their new names, which the groups follow."""
    names = list(chosen.values())
    if len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise RxError(f"the column name '{repeated}' is used twice")
    result = frame.with_columns(names, columns_at(frame, list(chosen)).columns)
    if keys := group_names(frame):
        groups = strings(chosen[frame.names.index(key)] for key in keys)
        result.attrs = {**frame.attrs, "groups": groups.with_attrs(frame.attrs["groups"].attrs)}
    return result


def selected(frame: Frame, chosen: Chosen) -> Frame:
    """The chosen columns, after any grouping columns that were left out."""
    keys = {frame.names.index(key): key for key in group_names(frame)}
    missing = {place: key for place, key in keys.items() if place not in chosen}
    if missing:
        note(f"The grouping columns are kept too: {', '.join(missing.values())}")
    return renamed(frame, missing | chosen)


@builtin("select", generic=True, snake_case=True)
def select(context: Context, _data: Frame, dots: LazyDots) -> Frame:
    """Keep some columns, by name, range or helper. A minus leaves one out.

    > names(select(mtcars, y = mpg, hp:wt, -drat))
    [1] "y"  "hp" "wt"
    """
    return selected(_data, choose_columns(context, _data, codes_of(context, dots)))


@builtin("rename", generic=True, snake_case=True)
def rename(context: Context, _data: Frame, dots: LazyDots) -> Frame:
    """Rename columns, as new = old.

    > names(rename(cars, feet = dist))
    [1] "speed" "feet"
    """
    chosen = choose_columns(context, _data, codes_of(context, dots))
    return renamed(_data, dict(enumerate(_data.names)) | chosen)


@builtin("names<-.grouped_df")
def set_names(x: Frame, value: Strings) -> Frame:
    """The groups follow their columns' new names."""
    if len(value) != len(x.names):
        raise RxError(f"there are {len(value)} names for {len(x.names)} columns")
    return renamed(x, dict(enumerate(value)))


@builtin("rename_with", "rename_all", snake_case=True)
def rename_with(
    context: Context,
    _data: Frame,
    _fn: Value,
    _cols: Promise | None = None,
    dots: Dots = Dots([]),  # noqa: B008
) -> Frame:
    """Rename columns by a function of their names.

    > names(rename_with(cars, toupper))
    [1] "SPEED" "DIST"
    """
    old = chosen_names(context, _data, _cols) if _cols else _data.names
    _fn = as_vector(_fn).element(0) if is_list(_fn) and len(_fn) == 1 else _fn
    new = text_items(context.call_with(as_function(context, _fn), [(None, strings(old)), *dots]))
    if len(new) != len(old):
        raise RxError(f"`.fn` must give {len(old)} names, not {len(new)}")
    changes = dict(zip(map(_data.names.index, old), new, strict=True))
    return renamed(_data, dict(enumerate(_data.names)) | changes)


@builtin("relocate", generic=True, snake_case=True)
def relocate(
    context: Context,
    _data: Frame,
    dots: LazyDots,
    _before: Promise | None = None,
    _after: Promise | None = None,
) -> Frame:
    """Move columns to the front, or beside another.

    > names(relocate(cars, dist))
    [1] "dist"  "speed"
    """
    chosen = choose_columns(context, _data, codes_of(context, dots))
    return _moved(context, _data, chosen, _before, _after)


def _moved(
    context: Context, frame: Frame, chosen: Chosen, before: Promise | None, after: Promise | None
) -> Frame:
    if before and after:
        raise RxError("give `.before` or `.after`, but not both")
    marks = [frame.names.index(name) for name in chosen_names(context, frame, before or after)]
    split = max(marks, default=-1) + 1 if after else min(marks, default=0)
    rest = {place: name for place, name in enumerate(frame.names) if place not in chosen}
    return renamed(frame, {at: name for at, name in rest.items() if at < split} | chosen | rest)


@builtin("pull", generic=True, snake_case=True)
def pull(
    context: Context, _data: Frame, var: Promise | None = None, name: Promise | None = None
) -> Vector:
    """One column as a vector: by default the last. A negative position counts from the right.

    > pull(head(cars, 3), dist)
    [1]  2 10  4
    """
    column = _one_column(context, _data, var)
    return column.with_names(as_text(_one_column(context, _data, name))) if name else column


def _one_column(context: Context, frame: Frame, which: Promise | None) -> Vector:
    choice: Value = integers([-1])
    if which is not None:
        places = list_of((integers([i + 1]) for i in range(len(frame.names))), frame.names)
        choice = context.evaluate(code_of(context, which).node, data_mask(places, which.env))
    place = converter_for(str | int)(choice, context.env)
    if isinstance(place, str):
        return frame.column(place)
    if not 0 < abs(place) <= len(frame.columns):
        raise RxError(f"there is no column {place} among {len(frame.columns)}")
    column: Vector = frame.columns[place - 1 if place > 0 else place]
    return column
