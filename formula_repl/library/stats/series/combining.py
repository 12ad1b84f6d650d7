"""Series meet at equal times, not at equal positions."""

from formula_repl.errors import RxError
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import label
from formula_repl.values.arithmetic import binary, logical_not, negate
from formula_repl.values.coerce import as_vector, text_items
from formula_repl.values.core import NULL, Value, Vector
from formula_repl.values.environment import LazyDots
from formula_repl.values.matrix import row_count, shaped
from formula_repl.values.series import Series, aligned


@builtin("Ops.ts")
def series_operator(context: Context, e1: Value, e2: Value | None = None) -> Value:
    """Two series are combined over the times that they share."""
    operator = context.generic
    if context.code_of("e2") is None:
        if operator == "!":
            return logical_not(e1).with_attrs(e1.attrs)
        return negate(e1) if operator == "-" else e1
    if e2 is None or not (e1.inherits("ts") and e2.inherits("ts")):
        series = Series.from_value(as_vector(e1 if e2 is None or e1.inherits("ts") else e2))
        result = binary(operator, e1, e2 or NULL)
        if len(result) and row_count(result) != series.nrow:
            raise RxError("time-series/vector length mismatch")
        return series._replace(values=result).to_value() if len(result) else result.bare()
    left, right = aligned([Series.from_value(as_vector(e)) for e in (e1, e2)], union=False)
    return left._replace(values=binary(operator, left.values, right.values)).to_value()


@builtin("diff.ts")
def diff_of_series(context: Context, x: Vector, lag: int = 1, differences: int = 1) -> Value:
    """The changes in a series, each dated at its later time."""
    series = Series.from_value(x)
    changes = as_vector(context.call("diff", series.values, lag, differences))
    start = series.start + lag * differences / series.frequency
    return Series(changes, start, series.frequency).to_value() if len(changes) else changes


@builtin("ts.union", "cbind.ts")
def ts_union(context: Context, dots: LazyDots, *, dframe: bool = False) -> Value:
    """Series side by side, over the times of any of them. `cbind` does the same.

    > dim(ts.union(Nile, stats::lag(Nile, -1)))
    [1] 101   2
    """
    return _side_by_side(context, dots, union=True, as_frame=dframe)


@builtin("ts.intersect")
def ts_intersect(context: Context, dots: LazyDots, *, dframe: bool = False) -> Value:
    """Series side by side, over the times that they share.

    > dim(ts.intersect(Nile, stats::lag(Nile, -1)))
    [1] 99  2
    """
    return _side_by_side(context, dots, union=False, as_frame=dframe)


def _side_by_side(context: Context, dots: LazyDots, *, union: bool, as_frame: bool) -> Value:
    given = [(n or label(p.node), as_vector(p.force())) for n, p in dots if p.force() is not NULL]
    timed = [Series.from_value(x) for _, x in given if "tsp" in x.attrs]
    if not timed:
        raise RxError("no time series supplied")
    if len(given) == 1 and not as_frame:
        return given[0][1]
    stretched = aligned(timed, union=union)
    base, parts, titles = stretched[0], [], []
    for name, x in given:
        parts.append(stretched.pop(0).values if "tsp" in x.attrs else x)
        if row_count(parts[-1]) != base.nrow and len(x) != 1:
            raise RxError(f"'{name}' is not a time series, and is not as long as the series")
        titles += _titles(context, name, x)
    cells = as_vector(context.call("cbind", *parts))
    table = shaped(cells, (base.nrow, len(titles)), None, titles)
    if as_frame:
        return context.call("as.data.frame", table)
    return base._replace(values=table).to_value()


def _titles(context: Context, name: str, x: Vector) -> list[str]:
    width = len(x) // row_count(x)
    if width == 1:
        return [name]
    own = text_items(context.call("colnames", x)) or range(1, width + 1)
    return [f"{name}.{title}" for title in own]
