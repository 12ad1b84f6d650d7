"""`summary` of a table of counts: its size, and a test of independence."""

from functools import reduce

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.base.text.printing import style_with
from formula_repl.printing.models.coefficients import p_value_texts
from formula_repl.runtime.builtins.converters import Numbers
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import NULL, Value, Vector
from formula_repl.values.record import Wrappable, wrap

_LEAST_EXPECTED = 5


@builtin("summary.table")
def summary_of_counts(context: Context, object: Numbers) -> Value:
    """Count a table's cases and factors, and test whether the factors are independent."""
    counts = as_floats(object).reshape(object.dim or -1, order="F")
    parts: dict[str, Wrappable] = {"n.vars": counts.ndim, "n.cases": counts.sum()}
    if counts.ndim > 1:
        axes = set(range(counts.ndim))
        with np.errstate(all="ignore"):
            shares = [counts.sum(tuple(axes - {axis})) / counts.sum() for axis in sorted(axes)]
            expected = reduce(np.multiply.outer, shares) * counts.sum()
            statistic = float(((counts - expected) ** 2 / expected).sum())
        df = float(counts.size - 1 - sum(counts.shape) + counts.ndim)
        parts |= {
            "statistic": statistic,
            "parameter": df,
            "approx.ok": bool((expected >= _LEAST_EXPECTED).all()),
            "p.value": context.call("pchisq", statistic, df, **{"lower.tail": False}),
            "call": object.attrs.get("call"),
        }
    return wrap(parts).with_class("summary.table")


@builtin("print.summary.table")
def print_summary_of_counts(context: Context, x: Vector, digits: int | None = None) -> Invisible:
    """Show a table's size and its test of independence."""

    def number(name: str) -> float:
        if len(part := as_vector(x.get(name) or NULL)) != 1:
            raise RxError(f"this summary of a table has no '{name}'")
        return float(as_floats(part)[0])

    style, plain = style_with(context, digits, for_statistics=True), context.style.number
    if (call := x.get("call") or NULL) is not NULL:
        context.write(f"Call: {deparse(call.to_syntax())}\n")
    context.write(f"Number of cases in table: {plain(number('n.cases'))} \n")
    context.write(f"Number of factors: {plain(number('n.vars'))} \n")
    if number("n.vars") > 1:
        statistic, df = style.number(number("statistic")), plain(number("parameter"))
        (p_value,) = p_value_texts([number("p.value")], style, eps=0)
        context.write("Test for independence of all factors:\n")
        context.write(f"\tChisq = {statistic}, df = {df}, p-value = {p_value}\n")
        context.write(
            "" if number("approx.ok") else "\tChi-squared approximation may be incorrect\n"
        )
    return Invisible(x)
