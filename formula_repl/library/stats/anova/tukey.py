"""Tukey's comparisons of means after an analysis of variance."""

import numpy as np

from formula_repl.errors import RxError, listing, suggestion, warn
from formula_repl.library.arguments.confidence import Level
from formula_repl.library.base.text.printing import show, style_with
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.models.families.linear.tukey import cell_means, factor_terms, honest_differences
from formula_repl.numerics.rounding import round_to
from formula_repl.printing.style import Style
from formula_repl.runtime.builtins.converters import Dots, Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse_lines
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import NULL, TRUE, Vector, list_of, scalar
from formula_repl.values.extract import member
from formula_repl.values.matrix import Matrix, matrix
from formula_repl.values.record import Wrappable

_HEADERS = ("diff", "lwr", "upr", "p adj")


@builtin("TukeyHSD", generic=True)
def tukey_hsd(
    context: Context,
    x: LinearFit,
    which: Strings | None = None,
    ordered: bool = False,
    conf_level: Level = 0.95,
) -> Vector:
    """Intervals for every difference between a factor's means, which hold all at once.

    > round(TukeyHSD(aov(weight ~ group, PlantGrowth))$group[, "p adj"], 3)
    trt1-ctrl trt2-ctrl trt2-trt1
        0.391     0.198     0.012
    """
    if x.prior_weights is not None:
        raise RxError("TukeyHSD() cannot compare the means of a weighted fit")
    tables = {}
    for place in _compared_terms(x, which):
        labels, table = honest_differences(x, cell_means(x, place), conf_level, ordered)
        tables[x.terms.labels[place]] = matrix(table, labels, _HEADERS)
    result = list_of(tables.values(), tables).with_class("TukeyHSD", "multicomp")
    result = result.with_attr("orig.call", member(context.value_of("x"), "call"))
    return result.with_attr("conf.level", scalar(conf_level)).with_attr("ordered", scalar(ordered))


def _compared_terms(fit: LinearFit, which: list[str] | None) -> list[int]:
    labels, factors = fit.terms.labels, factor_terms(fit)
    if not factors:
        hint = "If the groups are numbered, write factor() around the variable."
        raise RxError("no factors in the fitted model", hint=hint)
    if which is None:
        return factors
    names = [labels[place] for place in factors]
    if not (known := [labels.index(name) for name in which if name in names]):
        hint = suggestion("".join(which[:1]), names) or f"The factors are {listing(names)}."
        raise RxError("'which' specified no factors", hint=hint)
    if len(known) < len(which):
        warn("'which' specified some non-factors which will be dropped")
    return known


@builtin("print.TukeyHSD")
def print_tukey_hsd(context: Context, x: Vector, digits: int | None = None) -> Invisible:
    """Show Tukey's intervals, a table for each term."""
    style = style_with(context, digits)
    first, *rest = deparse_lines(x.attrs.get("orig.call", NULL).to_syntax(), 500)
    lines = [
        "  Tukey multiple comparisons of means",
        f"    {_percent(x, style)}% family-wise confidence level",
        *(["    factor levels have been ordered"] if x.attrs.get("ordered") is TRUE else []),
    ]
    context.write_lines([*lines, "", f"Fit: {first}", *rest, ""])
    tables = []
    for place in range(len(x)):
        table = _table_at(x, place)
        numbers = np.hstack([table.numbers[:, :-1], round_to(table.numbers[:, -1:], style.digits)])
        tables.append(table._replace(numbers=numbers).to_value())
    show(context, list_of(tables, x.names), style)
    return Invisible(x)


@builtin("plot.TukeyHSD")
def plot_tukey_hsd(context: Context, x: Vector, dots: Dots) -> None:
    """Draw each term's intervals, and a dashed line at no difference."""
    title = f"{_percent(x, context.style)}% family-wise confidence level"
    for place, term in enumerate(x.names or ()):
        numbers, labels, _ = _table_at(x, place)
        heights = np.arange(len(numbers), 0.0, -1)
        middles, lower, upper = numbers[:, :3].T
        frame: dict[str, Wrappable] = {
            "type": "n",
            "yaxt": "n",
            "ylim": np.array([0.5, len(heights) + 0.5]),
            "main": title,
            "xlab": f"Differences in mean levels of {term}",
            "ylab": "",
        }
        context.call("plot", np.append(lower, upper), np.tile(heights, 2), **frame | dots.named)
        las = {name: value for name, value in dots.named.items() if name in ("las", "cex.axis")}
        pen = {name: value for name, value in dots.named.items() if name in ("col", "lwd", "lty")}
        context.call("axis", 2, at=heights, labels=labels, **las)
        context.call("abline", h=heights, col="lightgray")
        context.call("abline", v=0, lty=2)
        context.call("segments", lower, heights, upper, heights, **pen)
        marks, at = np.concatenate([lower, middles, upper]), np.tile(heights, 3)
        context.call("segments", marks, at - 0.1, marks, at + 0.1, **pen)


def _table_at(intervals: Vector, place: int) -> Matrix:
    table = Matrix.from_value(intervals.element(place))
    if table.numbers.shape[1] != len(_HEADERS):
        raise RxError("'x' must be the result of TukeyHSD()")
    return table


def _percent(intervals: Vector, style: Style) -> str:
    level = as_floats(as_vector(intervals.attrs.get("conf.level", NULL)))
    return "".join(style.with_digits(2).numbers((100 * level).tolist()))
