"""The columns of a `pdata.frame`, which know their units and times."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.models.families.panel.lags import Timeline
from formula_repl.runtime.builtins.converters import Dots, Integers
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, class_of
from formula_repl.values.core import (
    Floats,
    Ints,
    Value,
    Vector,
    doubles_or_na,
    strings,
)
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.matrix import shaped

By = Literal["individual", "time"]


@builtin("print.pseries")
def print_series(context: Context, x: Vector, *, dots: Dots) -> Invisible:
    """Show a series under the names of its units and times."""
    context.call_with("print", [(None, plain_column(x).with_names(x.name_vector)), *dots])
    return Invisible(x)


@builtin("lag", generic=True)
def lag(context: Context, x: Value, *, dots: Dots) -> Value:
    """In a column of a `pdata.frame`, each unit's earlier value. Otherwise it is `stats::lag`.

    > plm::lag(pdata.frame(data.frame(id = 1, t = 1:3, x = 4:6))$x)
    1-1 1-2 1-3
     NA   4   5
    """
    return context.call_with("stats::lag", [(None, x), *dots])


@builtin("lag.pseries")
def lag_series(x: Vector, k: Integers | None = None) -> Vector:
    """Each unit's value `k` periods earlier, or NA if it has none.

    > p <- pdata.frame(Orange, c("Tree", "age"))
    > stats::lag(p$circumference, 366)[[2]]
    [1] 30
    """
    return _shifted_series(x, k, 1, is_change=False)


@builtin("diff.pseries")
def diff_series(x: Vector, lag: Integers | None = None) -> Vector:
    """Each unit's change over `lag` periods."""
    return _shifted_series(x, lag, 1, is_change=True)


@builtin("lead")
def lead_series(x: Vector, k: Integers | None = None) -> Vector:
    """Each unit's value `k` periods later, in a column of a `pdata.frame`.

    > p <- pdata.frame(Orange, c("Tree", "age"))
    > plm::lead(p$circumference, 366)[[1]]
    [1] 51
    """
    return _shifted_series(x, k, -1, is_change=False)


@builtin("between")
def means(x: Vector, effect: By = "individual", *, na_rm: bool = False) -> Value:
    """The mean of a panel's series in each unit or each period.

    > plm::between(pdata.frame(data.frame(id = 1, t = 1:3, x = 4:6))$x)
    1
    5
    """
    groups, totals, counts = _totals(x, effect, na_rm)
    return doubles_or_na(totals / counts, groups.levels)


@builtin("Between")
def spread_means(x: Vector, effect: By = "individual", *, na_rm: bool = False) -> Vector:
    """For each row of a panel's series, the mean of its unit or its period.

    > p <- pdata.frame(Orange, c("Tree", "age"))
    > Between(p$circumference)[[1]]
    [1] 94
    """
    groups, totals, counts = _totals(x, effect, na_rm)
    return _for_each_row(x, groups, totals / counts)


@builtin("Sum")
def spread_totals(x: Vector, effect: By = "individual", *, na_rm: bool = False) -> Vector:
    """For each row of a panel's series, the total of its unit or its period.

    > Sum(pdata.frame(data.frame(id = 1, t = 1:3, x = 4:6))$x)[[1]]
    [1] 15
    """
    groups, totals, _ = _totals(x, effect, na_rm)
    return _for_each_row(x, groups, totals)


@builtin("Within")
def deviations(x: Vector, effect: By = "individual", *, na_rm: bool = False) -> Vector:
    """A panel's series less the means of its units or its periods.

    > p <- pdata.frame(Orange, c("Tree", "age"))
    > Within(p$circumference)[[1]]
    [1] -64
    """
    return _like(x, doubles_or_na(as_floats(x) - as_floats(spread_means(x, effect, na_rm=na_rm))))


@builtin("as.matrix.pseries")
def series_as_matrix(x: Vector, idbyrow: bool = True) -> Vector:
    """A row for each unit, and a column for each period."""
    sides = [Factor.from_value(own).drop_unused() for own in series_index(x).columns[:2]]
    down, across = sides if idbyrow else sides[::-1]
    places = np.full((len(down.levels), len(across.levels)), -1)
    places[down.codes, across.codes] = np.arange(len(x))
    return shaped(x.take_or_na(places.ravel("F")), places.shape, down.levels, across.levels)


def _totals(x: Vector, effect: By, na_rm: bool) -> tuple[Factor, Floats, Floats]:
    groups = Factor.from_value(series_index(x).columns[effect == "time"]).drop_unused()
    used = ~x.missing() if na_rm else np.ones(len(x), bool)
    totals, counts = (
        np.bincount(groups.codes, own).astype(float)
        for own in (np.where(used, as_floats(x), 0), used)
    )
    return groups, totals, counts


def _for_each_row(x: Vector, groups: Factor, numbers: Floats) -> Vector:
    spread = doubles_or_na(np.where(x.missing(), np.nan, numbers[groups.codes]))
    return _like(x, spread).with_names(strings(groups.levels).take(groups.codes))


def plain_column(column: Vector) -> Vector:
    if not column.inherits("pseries"):
        return column
    classes = [name for name in column.classes if name not in ("pseries", *class_of(column.bare()))]
    bare = column.without("class", "index", "names")
    return bare.with_class(*classes) if classes else bare


def as_series(column: Vector, index: Value) -> Vector:
    return column.with_attr("index", index).with_class("pseries", *class_of(column))


def _like(series: Vector, values: Vector) -> Vector:
    return as_series(values.without("names").with_names(series.name_vector), series.attrs["index"])


def series_index(series: Value) -> Frame:
    index = series.attrs.get("index")
    if index is None or not is_frame(index) or Frame.from_value(index).nrow != len(series):
        raise RxError("'x' must be a whole column of a pdata.frame")
    return Frame.from_value(index)


def _shifted_series(x: Vector, steps: Ints | None, sign: int, is_change: bool) -> Vector:
    steps = np.ones(1, dtype=np.int64) if steps is None else steps
    found = Timeline.of(*series_index(x).columns).shifted(plain_column(x), sign * steps, is_change)
    return (
        shaped(found, found.dim, x.name_vector, found.dimnames[1]) if found.dim else _like(x, found)
    )
