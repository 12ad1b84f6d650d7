"""Every combination of some values."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.dplyr.mask import GroupMask
from formula_repl.library.rlang.quoting import codes_of
from formula_repl.library.tidyr.missing import replace_na
from formula_repl.runtime.builtins.converters import Dot, Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import Value, Vector
from formula_repl.values.environment import LazyDots
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame, RowNumbers, is_frame, rows_at
from formula_repl.values.grouping import grid_places
from formula_repl.values.matrix import row_count
from formula_repl.values.tibble import (
    Grouping,
    as_tibble,
    extended,
    group_names,
    grouped_by,
)


@builtin("expand_grid")
def expand_grid(dots: Dots) -> Frame:
    """A tibble with a row for every combination of the values. The last column varies fastest.

    > expand_grid(dose = 1:2, sex = c("F", "M"))$dose
    [1] 1 1 2 2
    """
    vectors = list(map(as_vector, dots.values))
    places = grid_places([row_count(vector) for vector in reversed(vectors)])
    columns: list[tuple[str, Vector]] = []
    for (name, _), column in zip(dots, map(rows_at, vectors, reversed(places)), strict=True):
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
def complete(context: Context, data: Frame, dots: LazyDots, fill: Vector | None = None) -> Value:
    """Add a row for each combination of some columns' values that has none.

    > complete(tibble(a = 1:2, b = 1:2, n = 5), a, b, fill = list(n = 0))$n
    [1] 5 0 0 5
    """
    if group_names(data):
        raise RxError("complete() does not work within groups", hint="ungroup() first.")
    mask = GroupMask.of(context, data)
    keys = Dots([Dot(code.title, mask.evaluate(code)[0]) for code in codes_of(context, dots)])
    joined = context.call("full_join", crossing(context, keys), data, by=keys.names)
    return joined if fill is None else replace_na(as_vector(joined), fill)


def _distinct(context: Context, x: Vector) -> Value:
    """A factor gives all its levels, even those that it does not use."""
    if x.inherits("factor"):
        factor = Factor.from_value(x)
        codes = [*range(len(factor.levels)), *[-1] * bool(x.missing().any())]
        return factor._replace(codes=np.array(codes, dtype=np.int64)).to_value()
    if is_frame(x):
        return Grouping.of(grouped_by(Frame.from_value(x), x.names or [])).keys.to_value()
    return context.call("sort", context.call("unique", x), **{"na.last": True})
