"""Every combination of some values."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.dplyr.groups import under_keys
from formula_repl.library.dplyr.mask import GroupMask
from formula_repl.library.rlang.quoting import Code, code_of, codes_of
from formula_repl.library.tibble.building import tibble
from formula_repl.library.tidyr.missing import replace_na
from formula_repl.numerics.segments import Segments
from formula_repl.runtime.builtins.converters import Dot, Dots, Numbers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import Value, Vector, integers
from formula_repl.values.environment import LazyDots, Promise
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame, RowNumbers, is_frame, rows_at
from formula_repl.values.frame_index import without_columns
from formula_repl.values.grouping import grid_places
from formula_repl.values.limits import require_memory
from formula_repl.values.matrix import row_count
from formula_repl.values.tibble import (
    Grouping,
    as_tibble,
    extended,
    group_names,
    grouped_by,
    regrouped,
)


@builtin("expand_grid", snake_case=True)
def expand_grid(dots: Dots, _vary: Literal["slowest", "fastest"] = "slowest") -> Frame:
    """A tibble with a row for every combination of the values. The last column varies fastest.

    > expand_grid(dose = 1:2, sex = c("F", "M"))$dose
    [1] 1 1 2 2
    """
    vectors = list(map(as_vector, dots.values))
    order = slice(None, None, -1 if _vary == "slowest" else 1)
    places = grid_places([row_count(vector) for vector in vectors[order]])
    columns: list[tuple[str, Vector]] = []
    for (name, _), column in zip(dots, map(rows_at, vectors, places[order]), strict=True):
        if not name and not is_frame(column):
            raise RxError("each vector needs a name, as in dose = 1:2")
        columns += [(name, column)] if name else Frame.from_value(column).items()
    return as_tibble(extended(Frame([], [], RowNumbers(len(places[0]) if places else 1)), columns))


@builtin("crossing")
def crossing(context: Context, dots: Dots) -> Frame:
    """Like `expand_grid`, with each vector's values sorted and not repeated.

    > crossing(dose = c(2, 1, 2), sex = "F")$dose
    [1] 1 2
    """
    return expand_grid(Dots([Dot(name, _distinct(context, as_vector(x))) for name, x in dots]))


@builtin("complete", generic=True)
def complete(
    context: Context, data: Frame, dots: LazyDots, fill: Vector | None = None, explicit: bool = True
) -> Value:
    """Add a row for each combination of some columns' values that has none.

    > complete(tibble(a = 1:2, b = 1:2, n = 5), a, b, fill = list(n = 0))$n
    [1] 5 0 0 5
    """
    grid = expand(context, data, dots)
    if fill is not None and not explicit:
        absent = context.call("anti_join", grid, data, by=grid.names)
        added = context.call("left_join", absent, data, by=grid.names)
        data = Frame.from_value(context.call("bind_rows", data, replace_na(as_vector(added), fill)))
        fill = None
    joined = context.call("full_join", grid, data, by=grid.names)
    if group_names(data):
        # The rows that are not in the grid come last in their own group.
        joined = context.call("arrange", joined, **{".by_group": True})
    return joined if fill is None else replace_na(as_vector(joined), fill)


@builtin("expand", generic=True)
def expand(context: Context, data: Frame, dots: LazyDots) -> Frame:
    """Every combination of some columns' values, within each group.

    > nrow(expand(mtcars, cyl, gear))
    [1] 9
    """
    mask, codes = GroupMask.of(context, data), codes_of(context, dots)
    values = [mask.evaluate(code) for code in codes]
    grids = [
        crossing(
            context,
            Dots([_titled(code, own[group]) for code, own in zip(codes, values, strict=True)]),
        )
        for group in range(mask.count)
    ]
    return under_keys(mask.grouping, [grid.to_value() for grid in grids])


def _titled(code: Code, value: Value) -> Dot:
    return Dot(code.name if is_frame(value) else code.title, value)


@builtin("nesting")
def nesting(context: Context, dots: LazyDots) -> Value:
    """Only those combinations of the vectors' values that occur, in order.

    > nrow(expand(mtcars, nesting(cyl, gear)))
    [1] 8
    """
    return _distinct(context, tibble(context, dots).to_value())


@builtin("full_seq")
def full_sequence(context: Context, x: Numbers, period: float, tol: float = 1e-6) -> Value:
    """Every step from the smallest value to the largest.

    > full_seq(c(1, 4), 1)
    [1] 1 2 3 4
    """
    numbers = as_floats(x)
    if not len(x) or not np.isfinite(numbers).all() or period <= 0:
        raise RxError("full_seq() needs finite numbers, and a positive `period`")
    steps = (numbers - numbers.min()) / period
    if (np.abs(steps - np.rint(steps)) * period > tol).any():
        raise RxError("`x` is not a regular sequence")
    return context.call(
        "seq", context.call("min", x), by=period, **{"length.out": float(np.rint(steps.max())) + 1}
    )


@builtin("uncount", snake_case=True)
def uncount(
    context: Context, data: Frame, weights: Promise, *, _remove: bool = True, _id: str | None = None
) -> Frame:
    """Repeat each row as often as a column says.

    > uncount(tibble(x = c("a", "b"), n = 2:1), n)$x
    [1] "a" "a" "b"
    """
    code = code_of(context, weights)
    counts = as_floats(GroupMask.of(context, as_tibble(data)).one_column(code, "weights"))
    if len(counts) != data.nrow or not ((counts >= 0) & (counts % 1 == 0)).all():
        raise RxError("`weights` must be whole numbers that are not negative")
    require_memory(counts.sum() * len(data.names), "a data frame")
    copies = Segments(counts.astype(np.int64))
    result = data.take_rows(copies.spread(np.arange(data.nrow)), renumber=True)
    result = without_columns(result, [code.title] if _remove else [])
    return regrouped(
        result if _id is None else result.with_column(_id, integers(copies.places + 1))
    )


def _distinct(context: Context, x: Vector) -> Value:
    """A factor gives all its levels, even those that it does not use."""
    if x.inherits("factor"):
        factor = Factor.from_value(x)
        codes = [*range(len(factor.levels)), *[-1] * bool(x.missing().any())]
        return factor._replace(codes=np.array(codes, dtype=np.int64)).to_value()
    if is_frame(x):
        return Grouping.of(grouped_by(Frame.from_value(x), x.names or [])).keys.to_value()
    return context.call("sort", context.call("unique", x), **{"na.last": True})
