"""Turning columns into rows, and rows into columns."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.library.base.frames.for_all import for_all_groups
from formula_repl.library.base.frames.group_parts import PerGroup
from formula_repl.library.base.vectors.factors import factor_of
from formula_repl.library.rlang.quoting import as_function, code_of, codes_of
from formula_repl.library.tidyr.missing import replace_na
from formula_repl.library.tidyselect.selection import choose_columns, chosen_names
from formula_repl.runtime.assignment import name_in
from formula_repl.runtime.builtins.converters import Dots, Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_kind, as_vector, text_items
from formula_repl.values.core import NULL, Value, Vector, is_list, na_vector, strings
from formula_repl.values.environment import Function, LazyDots, Promise
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame, incomplete_rows, rows_at
from formula_repl.values.frame_index import columns_named, without_columns
from formula_repl.values.grouping import Groups, combinations
from formula_repl.values.limits import require_memory
from formula_repl.values.matrix import row_count
from formula_repl.values.pieces import column_pieces
from formula_repl.values.stacking import stack_alike, stack_vectors, with_filler
from formula_repl.values.tibble import (
    Grouping,
    extended,
    grouped_by,
    grouped_like,
    has_class,
    regrouped,
    sized,
)

# In `names_to`, the part of a name that says which column its values go to.
_VALUE = ".value"


def _name_parts(
    context: Context, names: Vector, count: int, sep: str | None, pattern: str | None
) -> list[Vector]:
    """The column names cut into so many parts."""
    if pattern is not None:
        whole = f"^.*?(?:{pattern}).*$"
        parts = (context.call("sub", whole, f"\\{i + 1}", names, perl=True) for i in range(count))
        return list(map(as_vector, parts))
    if count == 1:
        return [names]
    if sep is None:
        raise RxError("several `names_to` need `names_sep` or `names_pattern`")
    pieces = [p.items() for p in as_vector(context.call("strsplit", names, sep)).data]
    if any(len(own) != count and own != [None] for own in pieces):
        warn(f"not every text has {count} pieces: extra ones are dropped, and absent ones are NA")
    return [strings(own[i] if i < len(own) else None for own in pieces) for i in range(count)]


def _changed(context: Context, column: Vector, name: str, functions: Value) -> Vector:
    """One function changes every column, and a list those that it names."""
    function = as_vector(functions).get(name) if is_list(functions) else functions
    if function is None or function is NULL:
        return column
    return sized(context.call(as_function(context, function), column), row_count(column), name)


@builtin("pivot_longer", generic=True, snake_case=True)
def pivot_longer(
    context: Context,
    data: Frame,
    cols: Promise,
    *,
    cols_vary: Literal["fastest", "slowest"] = "fastest",
    names_to: Strings | None = None,
    names_prefix: str | None = None,
    names_sep: str | None = None,
    names_pattern: str | None = None,
    names_transform: Value = NULL,
    values_to: str = "value",
    values_drop_na: bool = False,
    values_transform: Value = NULL,
) -> Frame:
    """Turn some columns into rows: their names go in one column, and their values in another.

    > pivot_longer(head(cars, 1), everything())$name
    [1] "speed" "dist"
    """
    chosen, titles = chosen_names(context, data, cols), names_to or ["name"]
    if not chosen:
        raise RxError("`cols` must choose at least one column")
    names = strings(chosen)
    if names_prefix is not None:
        names = as_vector(context.call("sub", f"^{names_prefix}", "", names))
    pieces = zip(
        _name_parts(context, names, len(titles), names_sep, names_pattern), titles, strict=True
    )
    parts = Frame(titles, [_changed(context, *piece, names_transform) for piece in pieces])
    targets = text_items(parts.column(_VALUE)) if _VALUE in titles else [values_to] * len(chosen)
    turns, keys = Grouping.by_appearance(parts, [title for title in titles if title != _VALUE])
    sources = dict(zip(zip(targets, turns.codes.tolist(), strict=True), chosen, strict=True))
    if len(sources) < len(chosen):
        raise RxError("two of the chosen columns would get the same name")
    order: Literal["C", "F"] = "C" if cols_vary == "fastest" else "F"
    rows, turn = (places.ravel(order) for places in np.indices((data.nrow, turns.size)))
    blank, values = na_vector("logical", data.nrow), []
    cells = {
        key: _changed(context, data.column(name), key[0], values_transform)
        for key, name in sources.items()
    }
    for target in dict.fromkeys(targets):
        stacked = stack_alike([cells.get((target, place), blank) for place in range(turns.size)])
        values.append((target, rows_at(stacked, turn * data.nrow + rows)))
    result = without_columns(data, chosen).take_rows(rows, renumber=True)
    result = extended(result, [*keys.take_rows(turn, renumber=True).items(), *values])
    if values_drop_na:
        is_empty = np.all([incomplete_rows(column) for _, column in values], axis=0)
        result = result.take_rows(np.flatnonzero(~is_empty), renumber=True)
    return grouped_like(result, data)


def bare_name(context: Context, given: Promise | None, default: str) -> str:
    if given is None:
        return default
    return name_in(code_of(context, given).node) or "".join(text_items(given.force()))


@builtin("gather", generic=True, snake_case=True)
def gather(
    context: Context,
    data: Frame,
    key: Promise | None = None,
    value: Promise | None = None,
    dots: LazyDots = LazyDots([]),  # noqa: B008
    factor_key: bool = False,
) -> Frame:
    """The older `pivot_longer`, which takes the columns one after another.

    > gather(head(cars, 1), measure, amount)
      measure amount
    1   speed      4
    2    dist      2
    """
    codes = codes_of(context, dots)
    drops_na = [
        text_items(context.evaluate(c.node, c.env)) == ["TRUE"] for c in codes if c.name == "na.rm"
    ]
    codes = [code for code in codes if code.name != "na.rm"]
    chosen = list(choose_columns(context, data, codes).values()) if codes else data.names
    if not chosen:
        return data
    turn, rows = np.divmod(np.arange(data.nrow * len(chosen)), max(data.nrow, 1))
    labels = Factor(turn, chosen).to_value() if factor_key else strings(chosen).take(turn)
    values = stack_vectors(columns_named(data, chosen).columns)
    added = [
        (bare_name(context, key, "key"), labels),
        (bare_name(context, value, "value"), values),
    ]
    result = extended(without_columns(data, chosen).take_rows(rows, renumber=True), added)
    if any(drops_na):
        result = result.take_rows(
            np.flatnonzero(~incomplete_rows(values)), renumber=has_class(data, "tbl_df")
        )
    return regrouped(result)


def _summaries(context: Context, function: Function, values: Vector, cells: Groups) -> Vector:
    if isinstance(found := for_all_groups(context, function, values, cells, Dots([])), PerGroup):
        return found.vector
    pieces = column_pieces(values, cells.order(), cells.segments().slices())
    results = map(context.calling(function, ()), pieces)
    return stack_alike([sized(result, 1, "values_fn") for result in results])


def _spread_columns(
    context: Context,
    values: Vector,
    rows: Groups,
    turns: Groups,
    fill: Vector | None,
    summary: Value | None,
) -> list[Vector]:
    """A column for each turn, with a cell for each group of rows."""
    require_memory(rows.size * turns.size, "a wide table")
    cells = turns.subdivided(rows)
    places = cells.first_rows()
    if summary is not None:
        values = _summaries(context, as_function(context, summary), values, cells.occupied())
        places = np.where(places < 0, -1, np.cumsum(places >= 0) - 1)
    elif np.count_nonzero(places >= 0) < np.count_nonzero(cells.codes >= 0):
        hint = "Add a column that tells them apart, or summarise them with `values_fn`."
        raise RxError("several rows would share one cell of the wide table", hint=hint)
    if fill is not None:
        places = np.where(places < 0, row_count(values), places)
        values = with_filler(values, fill)
    return [rows_at(values, own) for own in places.reshape(turns.size, rows.size)]


@builtin("pivot_wider", generic=True, snake_case=True)
def pivot_wider(
    context: Context,
    data: Frame,
    *,
    id_cols: Promise | None = None,
    names_from: Promise | None = None,
    names_prefix: str = "",
    names_sep: str = "_",
    names_glue: str | None = None,
    names_sort: bool = False,
    names_vary: Literal["fastest", "slowest"] = "fastest",
    values_from: Promise | None = None,
    values_fill: Vector | None = None,
    values_fn: Value | None = None,
) -> Frame:
    """Turn rows into columns, named by the values of one column and filled from another.

    > names(pivot_wider(tibble(name = c("a", "b"), value = 1:2)))
    [1] "a" "b"
    """
    namers = chosen_names(context, data, names_from) if names_from else ["name"]
    sources = chosen_names(context, data, values_from) if values_from else ["value"]
    rest = without_columns(data, namers + sources)
    rows, result = Grouping.by_appearance(
        data, chosen_names(context, rest, id_cols) if id_cols else rest.names
    )
    turns, keys = (
        Grouping.of(grouped_by(columns_named(data, namers), namers))
        if names_sort
        else Grouping.by_appearance(data, namers)
    )
    labels = [
        names_prefix + names_sep.join(parts)
        for parts in zip(*map(text_items, keys.columns), strict=True)
    ]
    spread = []
    for source in sources:
        fill = (
            as_vector(values_fill.get(source) or NULL)
            if values_fill and is_list(values_fill)
            else values_fill
        )
        columns = _spread_columns(
            context,
            data.column(source),
            rows,
            turns,
            fill if fill and len(fill) else None,
            values_fn,
        )
        names = [source + names_sep + label for label in labels] if sources[1:] else labels
        if names_glue is not None:
            parts = keys.with_column(".value", strings([source] * keys.nrow))
            names = text_items(context.call("glue_data", parts, names_glue))
        spread.append(list(zip(names, columns, strict=False)))
    runs = spread if names_vary == "fastest" else zip(*spread, strict=True)
    return grouped_like(extended(result, [pair for run in runs for pair in run]), data)


@builtin("spread", generic=True)
def spread(
    context: Context, data: Frame, key: Promise, value: Promise, fill: Vector | None = None
) -> Frame:
    """The older `pivot_wider`, which sorts the rows and the new columns.

    > spread(data.frame(k = c("b", "a"), v = 1:2), k, v)
      a b
    1 2 1
    """
    names = chosen_names(context, data, key) + chosen_names(context, data, value)
    if len(names) != 2:
        raise RxError("`key` and `value` must each be one column")
    rest = without_columns(data, names)
    factors = [
        factor_of(context, c).with_na_level() for c in (data.column(names[0]), *rest.columns)
    ]
    turns = factors[0].drop_unused()
    rows = combinations([Groups.of_factor(factor) for factor in factors[1:]], data.nrow)
    columns = _spread_columns(
        context, data.column(names[1]), rows, Groups.of_factor(turns), None, None
    )
    if fill is not None:
        # Unlike pivot_wider, this lets the filler's type change that of the counts.
        is_double = fill.kind == "double" and columns and columns[0].is_numeric
        columns = [replace_na(as_kind(c, "double") if is_double else c, fill) for c in columns]
    labels = text_items(turns.labels, "<NA>")
    result = rest.take_rows(rows.first_rows(), renumber=True)
    return regrouped(extended(result, list(zip(labels, columns, strict=True))))
