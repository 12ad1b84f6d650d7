"""A Cox fit and its summary as lines."""

from collections.abc import Iterator

import numpy as np

from formula_repl.models.families.survival.cox import CoxFit
from formula_repl.numerics.rounding import round_to
from formula_repl.printing.models.coefficients import Roles, coefficient_lines, p_value_texts
from formula_repl.printing.models.linear import missingness_text
from formula_repl.printing.style import Style
from formula_repl.printing.values.vectors import matrix_lines
from formula_repl.syntax.deparse import deparse_lines
from formula_repl.syntax.nodes import Node
from formula_repl.values.core import Vector

_TEST_NAMES = {
    "log": "Likelihood ratio test",
    "wald": "Wald test            ",
    "sc": "Score (logrank) test ",
}


def titled_call(title: str, call: Node) -> list[str]:
    first, *rest = deparse_lines(call)
    return [title + first, *rest]


def p_value_text(p_value: float, style: Style) -> str:
    return p_value_texts([p_value], style)[0]


def rounded(number: float, decimals: int, style: Style) -> str:
    return style.number(float(round_to(np.array([number]), decimals)[0]))


def null_lines(fit: CoxFit, call: Node, style: Style) -> Iterator[str]:
    yield from (*titled_call("Call:  ", call), "", "Null model")
    yield f"  log likelihood= {style.number(fit.log_likelihood.value)} "
    if omitted := len(fit.frame.omitted):
        yield f"  n={fit.frame.nrow} ({missingness_text(omitted)})"
    else:
        yield f"  n= {fit.frame.nrow} "


def cox_lines(fit: CoxFit, call: Node, table: Vector, style: Style) -> Iterator[str]:
    yield from ("Call:", *deparse_lines(call), "", *_table_lines(table, style), "")
    statistic, df, p_value = fit.tests["log"].tolist()
    yield (
        f"Likelihood ratio test={rounded(statistic, 2, style)}  on {df:.0f} df,"
        f" p={p_value_text(p_value, style)}"
    )
    yield from _count_lines(fit, "")


def cox_summary_lines(
    fit: CoxFit, call: Node, table: Vector, ratios: Vector | None, style: Style
) -> Iterator[str]:
    yield from ("Call:", *deparse_lines(call), "", *_count_lines(fit, "  "), "")
    yield from (*_table_lines(table, style), "")
    if ratios is not None:
        yield from (*matrix_lines(ratios, style), "")
    value, variance, _ = fit.concordance
    yield f"Concordance= {rounded(value, 3, style)}  (se = {rounded(variance**0.5, 3, style)} )"
    brief = style.with_digits(max(1, style.digits - 4))
    for name, title in _TEST_NAMES.items():
        statistic, df, p_value = fit.tests[name].tolist()
        line = f"{title}= {rounded(statistic, 2, style)}  on {df:.0f} df,"
        line += f"   p={p_value_text(p_value, brief)}"
        if name == "sc" and fit.settings.is_robust:
            statistic, _, p_value = fit.tests["robust"].tolist()
            line += f",   Robust = {rounded(statistic, 2, style)}  p={p_value_text(p_value, brief)}"
        yield line
    yield ""
    if fit.settings.is_robust:
        yield "  (Note: the likelihood ratio and score tests assume independence of"
        yield "     observations within a cluster, the Wald and robust score tests do not)."


def _table_lines(table: Vector, style: Style) -> Iterator[str]:
    statistic = (table.dim or (0, 0))[1] - 2
    return coefficient_lines(table, style, Roles(range(statistic), (statistic,)))


def _count_lines(fit: CoxFit, indent: str) -> Iterator[str]:
    clusters = fit.sample.clusters if fit.settings.has_id and not indent else None
    subjects = "" if clusters is None else f", unique id= {clusters.max() + 1}"
    yield f"{indent}n= {fit.frame.nrow}{subjects}, number of events= {fit.nobs} "
    if omitted := len(fit.frame.omitted):
        yield f"   ({missingness_text(omitted)})"
