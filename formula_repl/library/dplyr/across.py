"""Working on several columns at once, and asking about the current group."""

import re
from functools import partial, reduce

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.dplyr.mask import Expansion, GroupMask
from formula_repl.library.rlang.quoting import Code, as_function, code_of, codes_of
from formula_repl.library.tibble.building import tibble_of
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Arg, Call, Embedded, Name, call
from formula_repl.values.arithmetic import binary
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import NULL, Ints, Value, Vector, is_list, scalar
from formula_repl.values.environment import Argument, Function, LazyDots, Promise
from formula_repl.values.frame import Frame
from formula_repl.values.stacking import stack_alike
from formula_repl.values.tibble import as_tibble

# For each new column, the column that it comes from and the function that makes it.
Pairings = dict[str, tuple[str, Function | None]]


@builtin("n")
def group_size(context: Context) -> int:
    """Inside a verb, the number of rows in the current group.

    > summarise(cars, rows = n())$rows
    [1] 50
    """
    return GroupMask.current(context).size


@builtin("cur_group_id")
def group_number(context: Context) -> int:
    """Inside a verb, the number of the current group.

    > summarise(group_by(mtcars, cyl), id = cur_group_id())$id
    [1] 1 2 3
    """
    return GroupMask.current(context).group + 1


@builtin("cur_group_rows")
def group_places(context: Context) -> Ints:
    """Inside a verb, the numbers of the current group's rows in the whole table.

    > summarise(group_by(mtcars, am), first = cur_group_rows()[1])$first
    [1] 4 1
    """
    mask = GroupMask.current(context)
    return mask.order[mask.segments.starts[mask.group] :][: mask.size] + 1


@builtin("cur_group")
def group_key(context: Context) -> Frame:
    """Inside a verb, the current group's keys, as a tibble of one row.

    > summarise(group_by(mtcars, am), key = cur_group()$am)$key
    [1] 0 1
    """
    mask = GroupMask.current(context)
    return as_tibble(mask.grouping.keys).take_rows(np.array([mask.group]))


@builtin("cur_data")
def group_data(context: Context) -> Frame:
    """Inside a verb, the current group's other columns. It is `pick(everything())`.

    > summarise(group_by(mtcars, am), width = ncol(cur_data()))$width
    [1] 10 10
    """
    everything = Promise(call("everything"), context.env, context.evaluate)
    return pick(context, LazyDots([Argument(None, everything)]))


@builtin("cur_column")
def column_name(context: Context) -> str:
    """Inside `across`, the name of the current column.

    > summarise(cars, across(dist, ~ cur_column()))$dist
    [1] "dist"
    """
    if (name := GroupMask.current(context).across_column) is None:
        raise RxError("cur_column() works only inside across()")
    return name


def named_functions(functions: Value) -> dict[str, Value]:
    if not is_list(functions):
        return {"1": functions}
    listed = as_vector(functions)
    names = listed.names or [""] * len(listed)
    return {name or str(place + 1): listed.element(place) for place, name in enumerate(names)}


def filled_in(pattern: str, column: str, function: str) -> str:
    def field(match: re.Match[str]) -> str:
        if match[1].lstrip(".") not in ("col", "fn"):
            raise RxError(f"`.names` may use {{.col}} and {{.fn}}, but not {match[0]}")
        return column if match[1].endswith("col") else function

    return re.sub(r"\{(.*?)\}", field, pattern)


@builtin("across", snake_case=True)
def across(
    context: Context,
    _cols: Promise | None = None,
    _fns: Value | None = None,
    dots: LazyDots = LazyDots([]),  # noqa: B008
    _names: str | None = None,
) -> Frame | Expansion:
    """Inside a verb, apply a function, or a named list of them, to each of several columns.

    > summarise(cars, across(everything(), max))
      speed dist
    1    25  120
    """
    if GroupMask.current(context).expanding is not context.node:
        return _results(context, _pairings(context, _cols, _fns, _names), dots)
    extras = [
        Arg(name, given.node if given.env is context.env else Embedded(given.force()))
        for name, given in dots
    ]
    return Expansion(
        {
            title: Call(Embedded(function), (Arg(None, Name(name)), *extras))
            if function
            else Name(name)
            for title, (name, function) in _pairings(context, _cols, _fns, _names).items()
        }
    )


def _pairings(
    context: Context, columns: Promise | None, functions: Value | None, pattern: str | None = None
) -> Pairings:
    pattern = pattern or ("{.col}_{.fn}" if is_list(functions or NULL) else "{.col}")
    selection = (
        code_of(context, columns) if columns else Code(None, call("everything"), context.env)
    )
    named = {
        suffix: None if function is NULL else as_function(context, function)
        for suffix, function in named_functions(functions or NULL).items()
    }
    pairings: Pairings = {}
    for name, title in GroupMask.current(context).choose(context.node, [selection]).items():
        for suffix, function in named.items():
            if (new_name := filled_in(pattern, title, suffix)) in pairings:
                raise RxError(f"the column name '{new_name}' is used twice")
            pairings[new_name] = name, function
    return pairings


def _results(context: Context, pairings: Pairings, dots: LazyDots) -> Frame:
    mask, results = GroupMask.current(context), {}
    for title, (name, function) in pairings.items():
        mask.across_column, column = name, mask.column(name, mask.group)
        results[title] = (
            context.call_with(function, [(None, column), *dots]) if function else column
        )
    mask.across_column = None
    return tibble_of(results)


def _picked(context: Context, dots: LazyDots) -> dict[str, Value]:
    mask = GroupMask.current(context)
    chosen = mask.choose(context.node, codes_of(context, dots))
    return {title: mask.column(name, mask.group) for name, title in chosen.items()}


@builtin("pick")
def pick(context: Context, dots: LazyDots) -> Frame:
    """Inside a verb, some of the current group's columns as a tibble.

    > summarise(cars, columns = ncol(pick(speed, dist)))$columns
    [1] 2
    """
    return tibble_of(_picked(context, dots))


@builtin("c_across")
def c_across(context: Context, dots: LazyDots) -> Vector | Expansion:
    """After `rowwise`, the current row's values in some columns.

    > mutate(rowwise(head(cars, 2)), total = sum(c_across(speed:dist)))$total
    [1]  6 14
    """
    if (mask := GroupMask.current(context)).expanding is context.node:
        chosen = mask.choose(context.node, codes_of(context, dots))
        return Expansion({name: Name(name) for name in chosen})
    return stack_alike([as_vector(piece) for piece in _picked(context, dots).values()])


@builtin("if_any", "if_all", snake_case=True)
def if_any(context: Context, _cols: Promise, _fns: Value | None = None) -> Vector:
    """Inside a verb, does a test hold for any, or for all, of some columns?

    > nrow(filter(airquality, if_any(everything(), is.na)))
    [1] 42
    """
    operator, start = ("|", False) if context.name == "if_any" else ("&", True)
    tests = _results(context, _pairings(context, _cols, _fns), LazyDots([]))
    return reduce(partial(binary, operator), tests.columns, scalar(start))
