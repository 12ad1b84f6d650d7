"""Linear filters, and the stretch of a series that has no gap."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.numerics.descriptive.autocorrelation import moving_sums, recursive_filter
from formula_repl.runtime.builtins.converters import Doubles, Numbers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import Value, Vector, doubles_or_na, integers
from formula_repl.values.environment import LazyDots
from formula_repl.values.matrix import Matrix, flagged_rows
from formula_repl.values.series import Series


@builtin("filter")
def linear_filter(
    x: Numbers,
    filter: Doubles,
    method: Literal["convolution", "recursive"] = "convolution",
    sides: int = 2,
    circular: bool = False,
    init: Doubles | None = None,
) -> Vector:
    """A moving weighted sum, or with "recursive" an autoregression, of each column.

    > c(stats::filter(1:4, c(0.5, 0.5), sides = 1))
    [1]  NA 1.5 2.5 3.5
    """
    series, count = Series.from_value(x), len(filter)
    if not count or np.isnan(filter).any() or sides not in (1, 2):
        raise RxError("'filter' must be numbers with no NA, and 'sides' 1 or 2")
    columns = Matrix.from_value(x).numbers
    if method == "recursive":
        before = np.zeros(count) if init is None else init
        if len(before) not in (count, count * columns.shape[1]):
            raise RxError("length of 'init' must equal length of 'filter'")
        result = recursive_filter(columns, filter, np.resize(before, (columns.shape[1], count)).T)
    elif count > len(columns):
        raise RxError("'filter' is longer than time series")
    else:
        result = moving_sums(columns, filter, count // 2 if sides == 2 else 0, circular=circular)
    return series._replace(
        values=doubles_or_na(result.ravel("F")).with_attrs(x.only("dim"))
    ).to_value()


@builtin("na.contiguous")
def na_contiguous(object: Numbers) -> Vector:
    """The longest stretch of a series with no missing value: the first, if several tie.

    > start(na.contiguous(presidents))
    [1] 1952    4
    """
    series = Series.from_value(object)
    is_whole = ~flagged_rows(series.values.missing(), series.nrow)
    edges = np.flatnonzero(np.diff(is_whole, prepend=False, append=False)).reshape(-1, 2)
    if not len(edges):
        raise RxError("all times contain an NA")
    first, stop = edges[np.argmax(edges[:, 1] - edges[:, 0])].tolist()
    if stop - first == series.nrow:
        return object
    omitted = integers(np.delete(np.arange(series.nrow), slice(first, stop)) + 1)
    kept = series.rows(first, stop).to_value().with_attr("na.action", omitted.with_class("omit"))
    return kept if object.inherits("ts") else kept.without("class")


@builtin("dplyr::filter.ts", "dplyr::filter.numeric")
def filter_of_numbers(context: Context, dots: LazyDots) -> Value:
    """dplyr's filter() takes only tables, so numbers go to `stats::filter`."""
    return context.call_with("stats::filter", dots)
