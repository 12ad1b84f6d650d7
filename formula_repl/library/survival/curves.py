"""Reading survival curves: their prints, summaries, quantiles and parts."""

from dataclasses import replace
from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.survival.checks import classed
from formula_repl.models.families.survival.curves import Curves
from formula_repl.models.families.survival.summaries import curve_table
from formula_repl.printing.models.curves import curves_lines, life_table_lines, log_rank_lines
from formula_repl.runtime.builtins.converters import Doubles
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_text, as_vector
from formula_repl.values.core import NULL, Floats, Vector, doubles, doubles_or_na, strings
from formula_repl.values.matrix import matrix
from formula_repl.values.record import Wrappable
from formula_repl.values.subscripts import select_within

MeanLimit = Literal["none", "common", "individual"] | float


def mean_limits(curves: Curves, rmean: MeanLimit) -> Floats | None:
    """The time up to which each stratum's mean is taken."""
    ends = np.array([curve.time[-1] for curve in curves.strata])
    if isinstance(rmean, float):
        return np.full(len(ends), rmean)
    return {"none": None, "individual": ends, "common": np.full(len(ends), ends.max())}[rmean]


@builtin("print.survfit")
def print_survfit(
    context: Context,
    x: Curves,
    scale: float = 1,
    digits: int | None = None,
    print_rmean: bool = False,
    rmean: MeanLimit | None = None,
) -> Invisible:
    """Show each curve's events and median, with times in units of `scale`."""
    curves, limit = x.in_units(scale), rmean or ("common" if print_rmean else "none")
    ends = mean_limits(curves, limit / scale if isinstance(limit, float) else limit)
    style = context.style.with_digits(digits or max(context.style.digits - 4, 3))
    context.write_lines(curves_lines(curves, ends, style))
    return Invisible(context.value_of("x"))


@builtin("summary.survfit")
def summary_survfit(
    object: Curves,
    times: Doubles | None = None,
    censored: bool = False,
    scale: float = 1,
    extend: bool = False,
    rmean: MeanLimit = "common",
    *,
    data_frame: bool = False,
) -> Wrappable:
    """The curves at each event, or at `times`. `extend` keeps those beyond a curve's end."""
    strata = object.strata
    if times is not None:
        if not len(times) or not np.isfinite(times).all():
            raise RxError("'times' must be one or more finite numbers")
        wanted = np.sort(times)
        strata = [c.at(wanted if extend else wanted[wanted <= c.time[-1]]) for c in strata]
    elif not censored:
        strata = [curve.at_events() for curve in strata]
    if as_vector(object.others.get("logse", NULL)).items() == [True]:
        strata = [curve.with_plain_errors() for curve in strata]
    shown = replace(object, strata=strata).in_units(scale)
    parts = shown.stacked()
    if object.has_strata:
        parts["strata"] = shown.stratum_of_each_time().to_value()
    if data_frame:
        return shown.to_frame()
    scaled = object.in_units(scale)
    ends = mean_limits(scaled, rmean / scale if isinstance(rmean, float) else rmean)
    table, labels = curve_table(scaled, ends), [label for label, _, _ in object.each()]
    numbers = np.column_stack([*table.values()])
    parts["table"] = (
        matrix(numbers, labels, list(table))
        if any(labels)
        else doubles_or_na(numbers[0], list(table))
    )
    return classed({**parts, **object.others, "rmean.endtime": ends}, "summary.survfit")


@builtin("print.summary.survfit")
def print_summary_survfit(context: Context, x: Vector, digits: int | None = None) -> Invisible:
    """Show a life table."""
    style = context.style.with_digits(digits or max(context.style.digits - 4, 3))
    context.write_lines(life_table_lines(x, style))
    return Invisible(x)


@builtin("print.survdiff")
def print_survdiff(context: Context, x: Vector, digits: int | None = None) -> Invisible:
    """Show each group's events, those expected, and the log-rank test."""
    style = context.style.with_digits(digits or max(context.style.digits - 4, 3))
    context.write_lines(log_rank_lines(x, style))
    return Invisible(x)


@builtin("quantile.survfit")
def quantile_survfit(
    x: Curves, probs: Doubles | None = None, conf_int: bool = True, scale: float = 1
) -> Wrappable:
    """The times by which these shares have had an event, with their limits."""
    shares = np.array([0.25, 0.5, 0.75]) if probs is None else probs
    if not ((shares >= 0) & (shares <= 1)).all():
        raise RxError("'probs' must be between 0 and 1")
    labels, names = [label for label, _, _ in x.each()], as_text(doubles(100 * shares))

    def of(part: str) -> Vector:
        rows = [
            [curve.quantile(part, column, p, to_the_end=True) if p else x.start for p in shares]
            for _, curve, column in x.each()
        ]
        times = np.array(rows).reshape(len(labels), -1) / scale
        return matrix(times, labels, names) if any(labels) else doubles_or_na(times[0], names)

    if not conf_int or "lower" not in x.strata[0].estimates:
        return of("surv")
    return {"quantile": of("surv"), "lower": of("lower"), "upper": of("upper")}


@builtin("median.survfit")
def median_survfit(x: Curves) -> Wrappable:
    """The time by which half have had an event."""
    return quantile_survfit(x, np.array([0.5]), conf_int=False)


@builtin("[.survfit")
def subset_survfit(x: Curves, i: Vector | None = None, j: Vector | None = None) -> Curves:
    """Some of the curves: by stratum, and then by row of the new data."""
    if not x.has_strata and x.column_names and j is None:
        i, j = None, i
    places = select_within(i, len(x.strata), strings(curve.label for curve in x.strata))
    names = x.column_names or [""]
    columns = select_within(j, len(names), strings(names))
    if not len(places) or not len(columns):
        raise RxError("no curve is chosen")
    strata = [x.strata[place].columns(columns) for place in places]
    strata = strata if len(strata) > 1 else [replace(strata[0], label="")]
    return Curves(strata, [names[n] for n in columns] if len(columns) > 1 else None, x.others)
