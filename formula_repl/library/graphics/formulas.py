"""Drawing from a formula, whose variables and other arguments are looked for in `data`."""

from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.frame import RowOptions
from formula_repl.library.graphics.coordinates import call_titled
from formula_repl.library.stats.models.model_setup import frame_of, terms_of
from formula_repl.runtime.builtins.converters import Dot, Dots
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.mask import data_mask
from formula_repl.syntax.nodes import Embedded
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import Value, Vector, list_of
from formula_repl.values.environment import LazyDots, Promise
from formula_repl.values.extract import member
from formula_repl.values.factor import Factor, text_as_factor
from formula_repl.values.frame import Frame
from formula_repl.values.matrix import row_count

# These are code to run once the plot's coordinates are set.
_DEFERRED = ("panel.first", "panel.last")


class Variables(NamedTuple):
    """A formula's columns, the response first if there is one, and the other arguments."""

    frame: Frame
    has_response: bool
    dots: Dots


def variables(
    context: Context, formula: Value, data: Value | None, subset: Promise | None, dots: LazyDots
) -> Variables:
    terms = terms_of(context, formula, data)
    rows = context.evaluate(subset.node, data_mask(data, terms.formula.env)) if subset else None
    chosen = None if rows is None else Embedded(rows)
    options = RowOptions(chosen, na_action="na.pass", drop_unused_levels=False)
    frame = frame_of(context, terms, data, options)
    if not frame.columns:
        raise RxError("this formula has no variables to draw")
    height, given = len(frame.source.row_names), []
    for name, promise in dots:
        if name in _DEFERRED:
            given.append(Dot(name, promise))
            continue
        value = context.evaluate(promise.node, data_mask(data, promise.env))
        if rows and isinstance(value, Vector) and len(value) == height:
            value = context.call("[", value, rows)
        given.append(Dot(name, value))
    return Variables(Frame.of(frame.columns), terms.has_response, Dots(given))


@builtin("plot.formula")
def plot_formula(
    context: Context,
    formula: Value,
    data: Value | None = None,
    *,
    dots: LazyDots,
    subset: Promise | None = None,
) -> None:
    """The response against each variable on the right in turn."""
    frame, has_response, rest = variables(context, formula, data, subset, dots)
    (ylab, y), *predictors = ((name, text_as_factor(c)) for name, c in frame.items())
    if not predictors:
        call_titled(context, "plot", [y], rest, {"ylab": ylab} if y.is_numeric else {"xlab": ylab})
    elif not has_response:
        call_titled(context, "plot", [frame], rest, {})
    for xlab, x in predictors if has_response else ():
        if y.inherits("factor") and x.is_numeric:
            x = _in_bins(context, x)
        sideways = y.is_numeric and x.inherits("factor") and _is_true(rest, "horizontal")
        call_titled(context, "plot", [x, y], rest, _titles(xlab, ylab, sideways))


@builtin("points.formula", "lines.formula", "text.formula")
def add_formula(
    context: Context,
    formula: Value,
    data: Value | None = None,
    *,
    dots: LazyDots,
    subset: Promise | None = None,
) -> None:
    """Add the response against the one variable on the right."""
    frame, has_response, rest = variables(context, formula, data, subset, dots)
    if not has_response or len(frame.columns) > 2:
        raise RxError("the formula must have one variable on each side, as in y ~ x")
    subjects = [text_as_factor(column) for column in reversed(frame.columns)]
    call_titled(context, context.name.removesuffix(".formula"), [*subjects], rest, {})


@builtin("pairs.formula")
def pairs_formula(
    context: Context,
    formula: Value,
    data: Value | None = None,
    *,
    dots: LazyDots,
    subset: Promise | None = None,
) -> None:
    """Each variable of the formula against each other."""
    frame, _, rest = variables(context, formula, data, subset, dots)
    call_titled(context, "pairs", [frame], rest, {})


@builtin("boxplot.formula", "stripchart.formula", keeps_visibility=True)
def by_groups(
    context: Context,
    formula: Value,
    data: Value | None = None,
    *,
    dots: LazyDots,
    subset: Promise | None = None,
    drop: bool = False,
    sep: str = ".",
    lex_order: bool = False,
) -> Value:
    """The response within each combination of the variables on the right."""
    frame, has_response, rest = variables(context, formula, data, subset, dots)
    if not has_response or len(frame.columns) < 2:
        raise RxError("the formula must have a response and groups, as in y ~ group")
    response, *factors = frame.columns
    options: dict[str, bool | str] = {"drop": drop, "sep": sep, "lex.order": lex_order}
    groups = context.call("split", response.without("names"), list_of(factors), **options)
    function = context.name.removesuffix(".formula")
    if function == "boxplot":
        titles = _titles(" : ".join(frame.names[1:]), frame.names[0], _is_true(rest, "horizontal"))
    else:
        titles = {"ylab" if _is_true(rest, "vertical") else "xlab": frame.names[0]}
    return call_titled(context, function, [groups], rest, titles)


@builtin("barplot.formula")
def barplot_formula(
    context: Context,
    formula: Value,
    data: Value | None = None,
    *,
    dots: LazyDots,
    subset: Promise | None = None,
) -> Invisible:
    """A bar of the response's height for each level of one factor, or each pair from two."""
    frame, has_response, rest = variables(context, formula, data, subset, dots)
    if not has_response or len(frame.columns) not in (2, 3):
        raise RxError("the formula must have a response and one or two factors")
    response, *factors = frame.columns
    codes = np.array([Factor.from_value(factor).codes for factor in factors])
    if np.unique(codes, axis=1).shape[1] < row_count(response):
        hint = "Give one row for each bar, as aggregate() makes."
        raise RxError("duplicated categorical values in formula", hint=hint)
    heights = context.call("tapply", response, list_of(factors), "sum")
    titles = _titles(frame.names[-1], frame.names[0], _is_true(rest, "horiz"))
    return Invisible(call_titled(context, "barplot", [heights], rest, titles))


def _titles(groups: str, values: str, sideways: bool) -> dict[str, str]:
    return {"xlab": values, "ylab": groups} if sideways else {"xlab": groups, "ylab": values}


def _in_bins(context: Context, x: Vector) -> Vector:
    """Numbers as a factor of their histogram's bins."""
    breaks = member(context.call("hist", x, plot=False), "breaks")
    return as_vector(context.call("cut", x, breaks, **{"include.lowest": True}))


def _is_true(dots: Dots, parameter: str) -> bool:
    """Is this flag, or an abbreviation of it, set?"""
    given = (value for name, value in dots.named.items() if parameter.startswith(name))
    return any(isinstance(value, Vector) and value.items() == [True] for value in given)
