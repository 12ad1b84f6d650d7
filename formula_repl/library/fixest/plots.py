"""Estimates with their intervals: `coefplot`, and `iplot` for an event study."""

from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError, listing, warn
from formula_repl.library.arguments.confidence import Level
from formula_repl.library.arguments.fits import fit_from
from formula_repl.library.fixest.results import matching
from formula_repl.library.fixest.vcov_requests import under
from formula_repl.models.families.panel.packages.fixest import FixestFit
from formula_repl.models.protocol import Model
from formula_repl.runtime.builtins.converters import Dots, Doubles, Strings, converter_for
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_vector, parse_number, text_items
from formula_repl.values.core import (
    Floats,
    Value,
    Vector,
    doubles,
    integers,
    is_list,
    logicals,
    scalar,
    strings,
)
from formula_repl.values.frame import Frame
from formula_repl.values.record import Wrappable, wrap

_SYMBOLS = (20, 17, 15, 21, 24, 22)
_FOR_THE_FRAME = ("sub", "xlim", "ylim", "las", "cex.axis", "cex.lab", "cex.main")
_FOR_POINTS = {
    "pch": "pch",
    "pt.pch": "pch",
    "col": "col",
    "pt.col": "col",
    "cex": "cex",
    "pt.cex": "cex",
}
_FOR_INTERVALS = {
    "col": "col",
    "ci.col": "col",
    "lwd": "lwd",
    "ci.lwd": "lwd",
    "lty": "lty",
    "ci.lty": "lty",
}


class _Mark(NamedTuple):
    model: int
    label: str
    estimate: float
    low: float
    high: float
    is_reference: bool


@builtin("iplot", keeps_visibility=True)
def iplot(context: Context, *, dots: Dots, i_select: int = 1) -> Value:
    """Draw the estimates of an `i()` with its reference, as for an event study. See `coefplot`.

    > iplot(feols(weight ~ i(Time, ref = 0) | Chick, ChickWeight))
    """
    return context.call_with("coefplot", [*dots, ("i.select", i_select)])


@builtin("coefplot")
def coefficient_plot(
    context: Context,
    *,
    dots: Dots,
    i_select: int | None = None,
    vcov: Value | None = None,
    cluster: Value | None = None,
    keep: Strings | None = None,
    drop: Strings | None = None,
    dict: Vector | None = None,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
    sep: float | None = None,
    x_shift: float = 0,
    ref_line: Doubles | None = None,
    pt_join: bool = False,
    zero: bool = True,
    grid: bool = True,
    add: bool = False,
    only_params: bool = False,
) -> Value | Invisible:
    """Draw the estimates of one or more fits, with their confidence intervals.

    Also takes ci_level, xlim, ylim, sub, and pch, col, cex, lwd and lty with a value for each fit.

    > coefplot(feols(mpg ~ wt + qsec | cyl, mtcars))
    """
    fits = [fit for value in dots.unnamed for fit in _fits(context, value, vcov, cluster)]
    if not fits:
        raise RxError("there is no fit to draw")
    ci_level = converter_for(Level)(dots.named.get("ci_level", scalar(0.95)), context.env)
    marks: list[_Mark] = []
    for place, fit in enumerate(fits):
        title, own = _marks(fit, place, ci_level, i_select)
        marks += [own[at] for at in matching([mark.label for mark in own], keep, drop)]
    if not marks:
        raise RxError("no coefficient is left to draw")
    labels = list({mark.label: None for mark in marks})
    numbers = [parse_number(label) for label in labels] if i_select else [None]
    at = np.arange(len(labels)) + 1.0 if None in numbers else np.array(numbers, dtype=np.float64)
    gap = np.diff(np.unique(at)).min(initial=np.ptp(at) or 1)
    shifts = (
        (np.arange(len(fits)) - (len(fits) - 1) / 2)
        * gap
        * (0.4 / len(fits) if sep is None else sep)
    )
    x = np.array([at[labels.index(mark.label)] + shifts[mark.model] + x_shift for mark in marks])
    drawn = wrap({"prms": _table(marks, x), "at": at, "labels": labels})
    if only_params:
        return drawn
    renamed = (
        {n: t for n, t in zip(dict.names or (), text_items(dict), strict=False)} if dict else {}
    )
    if not add:
        response = renamed.get(fits[0].response_label, fits[0].response_label)
        frame: list[tuple[str | None, Wrappable]] = [
            (None, np.array([at.min() - gap / 2, at.max() + gap / 2])),
            (
                None,
                np.array(
                    [
                        np.nanmin([m.low for m in marks] + [0] * zero),
                        np.nanmax([m.high for m in marks] + [0] * zero),
                    ]
                ),
            ),
            ("main", f"Effect on {response}" if main is None else main),
            ("xlab", renamed.get(title, title) if xlab is None else xlab),
            ("ylab", f"Estimate and {100 * ci_level:g}% Conf. Int." if ylab is None else ylab),
            *((name, value) for name, value in dots.named.items() if name in _FOR_THE_FRAME),
        ]
        context.call_with("plot", [*frame, ("type", "n"), ("xaxt", "n")])
        context.call("axis", 1, at=at, labels=[renamed.get(label, label) for label in labels])
        if grid:
            context.call("abline", h=context.call("axTicks", 2), lty=3, col="gray")
        if zero:
            context.call("abline", h=0)
        references = {at[labels.index(mark.label)] for mark in marks if mark.is_reference}
        if len(
            lines := np.array([*references][: len(references) == 1])
            if ref_line is None
            else ref_line
        ):
            context.call("abline", v=lines, lty=2)
    for place in range(len(fits)):
        rows = [row for row, mark in enumerate(marks) if mark.model == place]
        _draw(context, [marks[row] for row in rows], x[rows], gap, place, dots, pt_join)
    if unknown := dots.named.keys() - {*_FOR_THE_FRAME, *_FOR_POINTS, *_FOR_INTERVALS, "ci_level"}:
        warn(f"the plot is drawn without {listing(sorted(unknown))}")
    return Invisible(drawn)


def _fits(context: Context, value: Value, vcov: Value | None, cluster: Value | None) -> list[Model]:
    if Model.behind(value) is None and is_list(value):
        return [
            fit for each in as_vector(value).data for fit in _fits(context, each, vcov, cluster)
        ]
    if vcov is None and cluster is None:
        return [fit_from(context, value, Model)]
    return [under(context, fit_from(context, value, FixestFit), vcov, cluster, None)]


def _marks(fit: Model, model: int, level: float, series: int | None) -> tuple[str, list[_Mark]]:
    table = fit.table
    found = {
        name: numbers
        for name, *numbers in zip(table.names, table.estimates, *table.limits(level), strict=True)
    }
    if series is None:
        return "", [_Mark(model, name, a, b, c, False) for name, (a, b, c) in found.items()]
    own = FixestFit.behind(fit.to_value())
    if own is None or not 1 <= series <= len(own.series):
        raise RxError("iplot() needs a fit with such an i() term", hint="coefplot() draws any fit.")
    title, levels, columns = own.series[series - 1]
    marks = []
    for label, name in zip(levels, columns, strict=True):
        if name is None or name in found:
            estimate, low, high = (0.0, 0.0, 0.0) if name is None else found[name]
            marks.append(_Mark(model, label, estimate, low, high, name is None))
    return title, marks


def _draw(
    context: Context, marks: list[_Mark], x: Floats, gap: float, model: int, dots: Dots, joins: bool
) -> None:
    def look(names: dict[str, str], **defaults: Wrappable) -> dict[str, Wrappable]:
        given = {new: as_vector(dots.named[old]) for old, new in names.items() if old in dots.named}
        return defaults | {
            n: v.take(np.array([model % len(v)])) for n, v in given.items() if len(v)
        }

    if not marks:
        return
    y, low, high = np.array([mark[2:5] for mark in marks]).T
    lines, cap = look(_FOR_INTERVALS, col=model % 8 + 1), np.where(high > low, gap / 15, 0)
    context.call("segments", x, low, x, high, **lines)
    for end in (low, high):
        context.call("segments", x - cap, end, x + cap, end, **lines)
    if joins:
        context.call("lines", x, y, **lines)
    context.call("points", x, y, **look(_FOR_POINTS, col=model % 8 + 1, pch=_SYMBOLS[model % 6]))


def _table(marks: list[_Mark], x: Floats) -> Frame:
    models, labels, estimates, lows, highs, references = zip(*marks, strict=True)
    columns = {"estimate": doubles(estimates), "ci_low": doubles(lows), "ci_high": doubles(highs)}
    columns |= {"estimate_names": strings(labels), "is_ref": logicals(references), "x": doubles(x)}
    columns |= {"id": integers(model + 1 for model in models), "y": doubles(estimates)}
    return Frame.of(columns, strings(labels) if len(set(labels)) == len(labels) else None)
