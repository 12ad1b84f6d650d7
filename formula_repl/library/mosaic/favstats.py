"""A sample's usual summaries in one row."""

import math

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.stats.tests.htest import (
    formula_columns,
    numeric_sample,
    split_by,
    without_missing,
)
from formula_repl.numerics.descriptive.order_statistics import quantiles_of_type
from formula_repl.numerics.sums import mean, variance
from formula_repl.runtime.builtins.converters import Doubles
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Call, call
from formula_repl.values.core import (
    Floats,
    Value,
    Vector,
    doubles,
    doubles_or_na,
    integers,
    scalar,
    strings,
)
from formula_repl.values.environment import Promise
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame
from formula_repl.values.language import Formula

_MEASURES = ("min", "Q1", "median", "Q3", "max", "mean", "sd")


@builtin("favstats", "fav_stats")
def favstats(
    context: Context,
    x: Doubles | Formula,
    data: Value | None = None,
    *,
    na_rm: bool = True,
    type: int = 7,
    groups: Promise | None = None,
) -> Frame:
    """The five-number summary, mean, standard deviation, size and number missing.

    With a formula, `~ x` summarises one variable, and `x ~ group` or `~ x | group` each group.

    > favstats(c(2, 4, 9, NA))
     min Q1 median  Q3 max mean       sd n missing
       2  3      4 6.5   9    5 3.605551 3       1
    """
    if not 1 <= type <= 9:
        raise RxError("'type' must be a whole number from 1 to 9")
    if not isinstance(x, Formula):
        if groups is not None:
            raise RxError("'groups' needs a formula, as in favstats(~ x, groups = g)")
        return Frame.of(_summaries([x], na_rm, type), strings([""]))
    heading, samples = grouped_samples(context, x, data, groups)
    summaries = _summaries(list(samples.values()), na_rm, type)
    if not heading:
        return Frame.of(summaries, strings([""]))
    return Frame.of({heading: strings(samples)} | summaries)


def all_rows(context: Context, formula: Formula, data: Value | None) -> dict[str, Vector]:
    """The variables of a formula, which may have a bar, with their missing values."""
    columns = formula_columns(context, _bar_as_plus(formula), data, na_action=scalar("na.pass"))
    if not columns:
        raise RxError("the formula names no variable to summarise")
    return columns


def grouped_samples(
    context: Context, formula: Formula, data: Value | None, by: Promise | None
) -> tuple[str, dict[str, Floats]]:
    """A heading for the groups, which is empty if there are none, and the numbers in each."""
    if by is not None:
        formula = _bar_as_plus(formula)
        formula = formula._replace(right=call("+", formula.right, by.node))
    (name, response), *groups = all_rows(context, formula, data).items()
    numbers = numeric_sample(response, f"'{name}'")
    if not groups:
        return "", {"": numbers}
    names, variables = zip(*groups, strict=True)
    cells = Factor.from_value(context.call("interaction", *variables))
    return ".".join(names), split_by(numbers, cells)


def _bar_as_plus(formula: Formula) -> Formula:
    if isinstance(formula.right, Call) and formula.right.head == "|":
        return formula._replace(right=call("+", *formula.right.operands))
    return formula


def _summaries(samples: list[Floats], na_rm: bool, kind: int) -> dict[str, Vector]:
    known = list(map(without_missing, samples))
    gaps = [len(whole) - len(part) for whole, part in zip(samples, known, strict=True)]
    if any(gaps) and not na_rm:
        raise RxError("missing values and NaN's not allowed if 'na.rm' is FALSE")
    table = np.full((len(known), len(_MEASURES)), np.nan)
    for row, x in zip(table, known, strict=True):
        if len(x):
            row[:5] = quantiles_of_type(x, np.linspace(0, 1, 5), kind)
            row[5:] = mean(x), math.sqrt(variance(x))
    columns = {name: doubles_or_na(table[:, place]) for place, name in enumerate(_MEASURES)}
    # The mean of nothing is NaN, not NA.
    columns["mean"] = doubles(columns["mean"].data)
    return columns | {"n": integers(map(len, known)), "missing": integers(gaps)}
