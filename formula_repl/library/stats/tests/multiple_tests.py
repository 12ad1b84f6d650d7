"""Tests of every pair of groups, and the adjustment of p-values for their number."""

from collections.abc import Callable
from typing import get_args

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.base.text.printing import style_with
from formula_repl.library.stats.tests.htest import data_name, run_test, split_by, without_missing
from formula_repl.models.classical.htest import Alternative, Question, htest
from formula_repl.models.classical.normal_tests import pooled_variance
from formula_repl.numerics.distributions.laws import STUDENT
from formula_repl.numerics.multiplicity import Adjustment, adjusted
from formula_repl.numerics.sums import mean
from formula_repl.printing.models.htest import pairwise_lines
from formula_repl.runtime.builtins.converters import Dots, Doubles, Numbers
from formula_repl.runtime.builtins.declaration import Invisible, builtin, constant
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import Floats, Value, Vector, masked
from formula_repl.values.extract import member
from formula_repl.values.factor import Factor
from formula_repl.values.limits import require_memory
from formula_repl.values.matrix import matrix
from formula_repl.values.record import Wrappable


@constant("p.adjust.methods")
def p_adjust_methods() -> list[str]:
    """The adjustments that p.adjust() knows."""
    return list(get_args(Adjustment))


@builtin("p.adjust")
def p_adjust(p: Numbers, method: Adjustment = "holm", n: int | None = None) -> Vector:
    """Enlarge p-values to allow for the n tests that were made.

    > p.adjust(c(0.01, 0.02, 0.04))
    [1] 0.03 0.04 0.04
    """
    if n is not None:
        if n < np.count_nonzero(~p.missing()):
            raise RxError("'n' must be at least the number of p-values")
        require_memory(n)
    return masked("double", adjusted(as_floats(p), method, n), p.na).with_names(p.name_vector)


@builtin("pairwise.t.test", runs_first=("g",))
def pairwise_t_test(
    context: Context,
    x: Doubles,
    g: Factor,
    p_adjust_method: Adjustment = "holm",
    pool_sd: bool | None = None,
    paired: bool = False,
    alternative: Alternative = "two.sided",
    *,
    dots: Dots,
) -> Vector:
    """Compare each pair of group means, by default with one standard deviation pooled from all.

    > pairwise.t.test(PlantGrowth$weight, PlantGrowth$group)$p.value["trt2", "trt1"]
    [1] 0.01337771
    """
    if paired and pool_sd:
        raise RxError("pooling of SD is incompatible with paired tests")
    groups = _groups(x, g)
    if paired or pool_sd is False:

        def compare(a: Floats, b: Floats) -> float:
            options: list[tuple[str | None, Wrappable]] = [
                ("paired", paired),
                ("alternative", alternative),
                *dots,
            ]
            return _p_value(run_test(context, "t.test", [a, b], options))

        method = "paired t tests" if paired else "t tests with non-pooled SD"
        return _pairwise(context, groups, compare, method, p_adjust_method)
    if len(dots):
        raise RxError("further arguments go to t.test(), which needs pool.sd = FALSE")
    groups = {level: without_missing(group) for level, group in groups.items()}
    spread = pooled_variance(list(groups.values()))
    df = sum(len(group) - 1 for group in groups.values())

    def compare_pooled(a: Floats, b: Floats) -> float:
        t = (mean(a) - mean(b)) / np.sqrt(spread * np.divide(1, [len(a), len(b)]).sum())
        return Question("", alternative).p_value_under(STUDENT, t, df)

    return _pairwise(context, groups, compare_pooled, "t tests with pooled SD", p_adjust_method)


@builtin("pairwise.wilcox.test", runs_first=("g",))
def pairwise_wilcox_test(
    context: Context,
    x: Doubles,
    g: Factor,
    p_adjust_method: Adjustment = "holm",
    paired: bool = False,
    *,
    dots: Dots,
) -> Vector:
    """Compare each pair of groups by ranks.

    > pairwise.wilcox.test(1:9, rep(1:3, each = 3))$p.value[1, 1]
    [1] 0.3
    """
    groups = _groups(x, g)

    def test(a: Floats, b: Floats) -> Value:
        return run_test(context, "wilcox.test", [a, b], [("paired", paired), *dots])

    first, second, *_ = groups.values()
    method = "".join(text_items(member(test(second, first), "method")))
    return _pairwise(context, groups, lambda a, b: _p_value(test(a, b)), method, p_adjust_method)


@builtin("print.pairwise.htest")
def print_pairwise(context: Context, x: Vector, digits: int | None = None) -> Invisible:
    """Show the p-value of each comparison."""
    digits = max(1, context.style.digits - 5) if digits is None else digits
    context.write_lines(pairwise_lines(x, style_with(context, digits)))
    return Invisible(x)


def _groups(x: Floats, g: Factor) -> dict[str, Floats]:
    if len(groups := split_by(x, g.drop_unused())) < 2:
        raise RxError("there must be at least two groups to compare")
    require_memory(len(groups) ** 2, "a table")
    return groups


def _p_value(test: Value) -> float:
    return float(as_floats(as_vector(member(test, "p.value")))[0])


def _pairwise(
    context: Context,
    groups: dict[str, Floats],
    compare: Callable[[Floats, Floats], float],
    method: str,
    adjustment: Adjustment,
) -> Vector:
    levels, samples = list(groups), list(groups.values())
    table = np.full((len(levels) - 1, len(levels) - 1), np.nan)
    for row, column in zip(*np.tril_indices_from(table), strict=True):
        table[row, column] = compare(samples[row + 1], samples[column])
    table = adjusted(table.ravel(), adjustment).reshape(table.shape)
    return htest(
        method=method,
        data_name=data_name(context, "x", "g"),
        p_value=matrix(table, levels[1:], levels[:-1]),
        p_adjust_method=adjustment,
    ).with_class("pairwise.htest")
