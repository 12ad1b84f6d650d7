"""What is printed of a loess fit, and the comparison of several."""

import numpy as np

from formula_repl.digits import format_number
from formula_repl.errors import RxError
from formula_repl.library.stats.smoothing.loess import Loess, column_names, flags_for
from formula_repl.models.inference.anova_table import AnovaTable
from formula_repl.numerics.smoothing.loess.fit import compare_fits
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse, deparse_lines
from formula_repl.values.core import (
    Mask,
    Value,
)
from formula_repl.values.record import Record


@builtin("print.loess")
def print_loess(context: Context, x: Loess) -> Invisible:
    """Show the call, and how flexible and how close the curve is."""
    digits = max(3, context.style.digits - 3)
    parameters = round(x.fit.equivalent_parameters, 2)
    spread = "Standard Error" if x.fit.options.family == "gaussian" else "Scale Estimate"
    context.write_lines(
        [
            "Call:",
            *deparse_lines(x.call),
            "",
            f"Number of Observations: {x.frame.nrow} ",
            f"Equivalent Number of Parameters: {format_number(parameters, 7)} ",
            f"Residual {spread}: {format_number(x.fit.scale, digits)} ",
        ]
    )
    return Invisible(context.value_of("x"))


@builtin("summary.loess")
def summary_loess(context: Context, object: Loess) -> Value:
    """The fit, which then prints with its settings."""
    return context.value_of("object").with_class("summary.loess")


@builtin("print.summary.loess")
def print_summary_loess(context: Context, x: Loess) -> Invisible:
    """Show the fit and its settings."""
    options, names = x.fit.options, column_names(x.frame)
    robust = f"\t    iterations = {options.iterations}" if options.family == "symmetric" else ""
    cell = f"\t  cell = {format_number(options.cell, 7)}" if options.surface != "direct" else ""
    trace = format_number(round(x.fit.freedom.trace, 2), 7)
    result = print_loess(context, x)
    context.write_lines(
        [
            f"Trace of smoother matrix: {trace}  ({options.trace_hat})",
            "",
            "Control settings:",
            f"  span     :  {format_number(options.span, 7)} ",
            f"  degree   :  {options.degree} ",
            f"  family   :  {options.family}{robust}",
            f"  surface  :  {options.surface}{cell}",
            f"  normalize:  {'TRUE' if options.normalize else 'FALSE'}",
            f" parametric:  {_words(flags_for(options.parametric, names))}",
            f"drop.square:  {_words(flags_for(options.drop_square, names))} ",
        ]
    )
    return result


@builtin("anova.loess")
def anova_loess(object: Loess, dots: Dots) -> AnovaTable:
    """Approximate F tests of each fit against the one before it."""
    others = [v.payload if isinstance(v, Record) else None for v in dots.values]
    models = [object, *(other for other in others if isinstance(other, Loess))]
    if not others or len(models) <= len(others):
        raise RxError("anova() of a loess fit needs other loess fits to compare it with")
    if not all(np.array_equal(model.fit.y, object.fit.y) for model in models):
        raise RxError("the fits must be of the same response, in the same rows")
    found = compare_fits([model.fit for model in models])
    calls = "\n".join(f"Model {n}: {deparse(model.call)}" for n, model in enumerate(models, 1))
    df = format_number(round(found.df, 2), 7)
    columns = {"ENP": np.round([model.fit.equivalent_parameters for model in models], 2)}
    columns |= {"RSS": found.squares, "F-value": found.f, "Pr(>F)": found.p}
    heading = [calls, f"\nAnalysis of Variance:   denominator df {df}\n"]
    return AnovaTable(heading, [f"[{n + 1},]" for n in range(len(models))], columns)


def _words(flags: Mask) -> str:
    return " ".join("TRUE" if flag else "FALSE" for flag in flags)
