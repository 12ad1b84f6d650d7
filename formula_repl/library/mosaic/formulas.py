"""Summaries that take a formula: `mean(y ~ group, data = d)`, `cor(y ~ x)` and `tally`."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.mosaic.favstats import all_rows, grouped_samples
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import Call
from formula_repl.values.coerce import as_vector
from formula_repl.values.combine import combine
from formula_repl.values.core import Value, Vector, doubles_or_na, list_of, scalar, strings
from formula_repl.values.environment import Promise
from formula_repl.values.factor import Factor
from formula_repl.values.language import Formula


@builtin(
    "mean.formula", "median.formula", "sd.formula", "var.formula", "IQR.formula", "sum.formula",
    "min.formula", "max.formula", "range.formula", "quantile.formula",
)  # fmt: skip
def by_group(
    context: Context,
    x: Formula,
    data: Value | None = None,
    *,
    groups: Promise | None = None,
    dots: Dots,
) -> Value:
    """Summarise one variable, `~ y`, or each group of it, `y ~ group` or `~ y | group`."""
    function = context.name.removesuffix(".formula")
    heading, samples = grouped_samples(context, x, data, groups)
    found = [
        context.call_with(function, [(None, doubles_or_na(s)), *dots]) for s in samples.values()
    ]
    if not heading:
        return found[0]
    if any(len(result) != 1 for result in found):
        raise RxError(f"{function}() gives several numbers for each group", hint="Use favstats().")
    return as_vector(combine(found)).with_names(samples)


@builtin("cor.formula")
def between(context: Context, x: Formula, data: Value | None = None, *, dots: Dots) -> Value:
    """The correlation or covariance of the two sides of `y ~ x`."""
    columns = all_rows(context, x, data)
    if len(columns) != 2 or (function := _called_as(context)) not in ("cor", "cov"):
        raise RxError("cor() and cov() take a formula of two variables, such as y ~ x")
    return context.call_with(function, [*((None, column) for column in columns.values()), *dots])


@builtin("count.formula")
def tally(
    context: Context,
    x: Formula,
    data: Value | None = None,
    format: Literal["count", "proportion", "percent"] = "count",
    *,
    margins: bool = False,
    useNA: Literal["ifany", "no", "always"] = "ifany",
) -> Value:
    """`tally`: a table of `~ a + b`. With `a ~ b` or `~ a | b`, shares are within each b."""
    if _called_as(context) != "tally":
        raise RxError("count() needs a data frame", hint="For a formula, use tally().")
    columns = {name: _true_first(column) for name, column in all_rows(context, x, data).items()}
    table = as_vector(context.call_with("table", [*columns.items(), ("useNA", useNA)]))
    is_conditional = x.response is not None or (isinstance(x.right, Call) and x.right.head == "|")
    within = np.arange(2, len(columns) + 1) if is_conditional else None
    if format != "count":
        shares = context.call("prop.table", table, within)
        table = as_vector(context.call("*", shares, 100.0 if format == "percent" else 1.0))
    if margins:
        sides = range(1 if is_conditional else len(columns))
        table = _with_totals(context, table, list(sides))
    return table


def _with_totals(context: Context, table: Vector, sides: list[int]) -> Vector:
    table = as_vector(context.call("addmargins", table, np.array(sides) + 1))
    labels = [(names or strings(())).items() for names in table.dimnames]
    for side in sides:
        labels[side][-1] = "Total"
    titles = (table.attr("dimnames") or scalar("")).names
    return table.with_attr("dimnames", list_of(map(strings, labels), titles))


def _true_first(column: Vector) -> Vector:
    if column.kind != "logical":
        return column
    return Factor.from_value(column).with_levels(["TRUE", "FALSE"]).to_value()


def _called_as(context: Context) -> str:
    """Functions that share one generic, as cor and cov do, share its methods too."""
    return deparse(context.node.function).rpartition(":")[2]
