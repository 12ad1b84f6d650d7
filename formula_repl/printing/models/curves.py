"""Survival curves, their life tables and the log-rank test as lines."""

from collections.abc import Iterator

import numpy as np

from formula_repl.models.families.survival.curves import Curves
from formula_repl.models.families.survival.summaries import curve_table, log_rank_table
from formula_repl.printing.models.cox import p_value_text, rounded, titled_call
from formula_repl.printing.models.linear import missingness_text
from formula_repl.printing.style import Style
from formula_repl.printing.values.vectors import matrix_lines
from formula_repl.syntax.deparse import deparse_lines
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import NULL, Floats, Value, Vector, masked
from formula_repl.values.extract import member
from formula_repl.values.factor import Factor
from formula_repl.values.matrix import Matrix, matrix, shaped


def curves_lines(curves: Curves, ends: Floats | None, style: Style) -> Iterator[str]:
    yield from (*titled_call("Call: ", curves.others.get("call", NULL).to_syntax()), "")
    if omitted := len(curves.others.get("na.action", NULL)):
        yield f"   {missingness_text(omitted)} "
    table, labels = curve_table(curves, ends), [label for label, _, _ in curves.each()]
    renamed = {"rmean": "rmean*"}
    if np.array_equal(table["n.max"], table["n.start"]):
        del table["n.start"]
        renamed["n.max"] = "n"
        if np.array_equal(table["records"], table["n.max"]):
            del table["records"]
    headers = [renamed.get(name, name) for name in table]
    numbers = np.column_stack([*table.values()])
    yield from matrix_lines(matrix(numbers, labels if any(labels) else None, headers), style)
    if ends is not None and np.ptp(ends):
        yield "   * restricted mean with variable upper limit"
    elif ends is not None:
        yield f"    * restricted mean with upper limit =  {style.number(ends[0])} "


def life_table_lines(summary: Vector, style: Style) -> Iterator[str]:
    yield from (*titled_call("Call: ", member(summary, "call").to_syntax()), "")
    if omitted := len(member(summary, "na.action")):
        yield f"{missingness_text(omitted)} "
    columns = {name: _numbers(summary, name) for name in ("time", "n.risk", "n.event")}
    surv = Matrix.from_value(member(summary, "surv")).numbers
    if surv.shape[1] > 1:
        columns |= {f"survival{number}": own for number, own in enumerate(surv.T, 1)}
    else:
        level = "".join(f"{100 * share:.7g}% CI" for share in _numbers(summary, "conf.int"))
        titles = {"surv": "survival", "std.err": "std.err"}
        titles |= {side: f"{side} {level}" for side in ("lower", "upper")}
        columns |= {
            t: _numbers(summary, n) for n, t in titles.items() if n in (summary.names or ())
        }
    numbers = np.column_stack([*columns.values()])

    def lines(rows: Floats) -> Iterator[str]:
        # Where a curve reaches zero its error is undefined, and its limits are missing.
        is_missing = np.isnan(rows) & [name != "std.err" for name in columns]
        cells = masked("double", rows.ravel(order="F"), is_missing.ravel(order="F"))
        return matrix_lines(shaped(cells, rows.shape, [""] * len(rows), list(columns)), style)

    if (strata := member(summary, "strata")) is NULL:
        yield from lines(numbers)
        return
    codes, levels, _ = Factor.from_value(strata)
    for code, level in enumerate(levels):
        yield from (f"                {level} ", *lines(numbers[codes == code]), "")


def log_rank_lines(test: Vector, style: Style) -> Iterator[str]:
    yield from ("Call:", *deparse_lines(member(test, "call").to_syntax()), "")
    labels, sizes, observed, expected = log_rank_table(test)
    if omitted := len(member(test, "na.action")):
        yield from (f"n={sizes.sum():.0f}, {missingness_text(omitted)}.", "")
    squares, variances = (observed - expected) ** 2, Matrix.from_value(member(test, "var")).numbers
    shares = squares / expected, squares / variances.diagonal()
    numbers = np.column_stack([sizes, observed, expected, *shares])
    headers = ["N", "Observed", "Expected", "(O-E)^2/E", "(O-E)^2/V"]
    yield from (*matrix_lines(matrix(numbers, labels, headers, nan_is_na=False), style), "")
    statistic, df = (
        rounded(_numbers(test, "chisq")[0], 1, style),
        (expected > 0).sum() - 1,
    )
    p_value = p_value_text(_numbers(test, "pvalue")[0], style.with_digits(max(1, style.digits - 4)))
    yield f" Chisq= {statistic}  on {df} degrees of freedom, p= {p_value} "


def _numbers(parts: Value, name: str) -> Floats:
    return as_floats(as_vector(member(parts, name)))
