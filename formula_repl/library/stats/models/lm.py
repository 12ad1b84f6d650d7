"""Fitting a linear model, summarising it and printing both."""

from dataclasses import replace
from typing import Literal, TypeVar

from formula_repl.errors import RxError
from formula_repl.formula.checks import refuse_random_effects
from formula_repl.library.base.text.printing import style_with
from formula_repl.library.stats.models.extractors import vcov
from formula_repl.library.stats.models.model_setup import (
    contrast_choice,
    frame_of,
    from_model_frame,
    row_options,
    terms_of,
)
from formula_repl.models.families.linear.fit import LinearFit, fit_linear, has_several_responses
from formula_repl.models.families.linear.summary import LinearSummary, summarise
from formula_repl.numerics.solver.families import GAUSSIAN
from formula_repl.numerics.solver.least_squares import DEFAULT_TOL
from formula_repl.printing.models.linear import fit_lines, summary_lines
from formula_repl.printing.style import Style
from formula_repl.runtime.builtins.converters import NoEffect
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Node
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import Value, Vector
from formula_repl.values.dataset import Dataset
from formula_repl.values.environment import Promise
from formula_repl.values.extract import member
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.record import Record

Summary = TypeVar("Summary")


def statistics_style(context: Context, digits: int | None, signif_stars: bool | None) -> Style:
    """The style of a table of tests, with a print method's two arguments applied."""
    style = style_with(context, digits, for_statistics=True)
    return style if signif_stars is None else style._replace(signif_stars=signif_stars)


def summary_parts(x: Record, kind: type[Summary]) -> tuple[Summary, Node, Vector]:
    """A summary with its call and its table, which are the two parts that a script may replace."""
    if not isinstance(x.payload, kind):
        raise RxError(f"'x' must be {getattr(kind, 'description', 'a summary')}")
    x.require_unaltered("call", "coefficients")
    return x.payload, member(x, "call").to_syntax(), as_vector(member(x, "coefficients"))


@builtin("lm")
def lm(
    context: Context,
    formula: Value,
    data: Value | None = None,
    subset: Promise | None = None,
    weights: Promise | None = None,
    na_action: Value | None = None,
    *,
    method: Literal["qr"] = "qr",
    model: NoEffect[bool] = True,
    x: bool = False,
    y: bool = False,
    qr: NoEffect[bool] = True,
    singular_ok: bool = True,
    contrasts: Vector | None = None,
    offset: Promise | None = None,
    tol: float = DEFAULT_TOL,
) -> Record:
    """Fit a linear model by least squares. `x` and `y` also keep the design and the response.

    > coef(lm(HighTemp ~ LowTemp, data = weather))
    (Intercept)     LowTemp
     24.5881726   0.2637187
    """
    if not 0 <= tol < 1:
        raise RxError("'tol' must be at least 0 and less than 1")
    data = formula if data is None and is_frame(formula) else data
    terms = terms_of(context, formula, data)
    refuse_random_effects(terms)
    options = row_options(context, subset, weights, offset, na_action)
    if data is formula and "terms" in formula.attrs:
        terms, options = from_model_frame(terms, Frame.from_value(formula), options)
    if isinstance(data, Dataset):
        # Imported here to keep the start of a small script quick.
        from formula_repl.library.stats.models.streaming import surveyed
        from formula_repl.models.streaming.streamed import fit_streamed

        rows = surveyed(context, terms, data, options, GAUSSIAN, contrasts)
        fit: LinearFit = fit_streamed(context.matched_call(), *rows, tol)
    else:
        frame = frame_of(context, terms, data, options)
        coding = contrast_choice(context, frame, contrasts)
        if has_several_responses(frame):
            from formula_repl.models.families.linear.several_responses import fit_each

            if x or y or not singular_ok:
                raise RxError("'x', 'y' and 'singular.ok' need a response of one column")
            return fit_each(context.matched_call(), frame, coding, tol).to_value()
        fit = fit_linear(context.matched_call(), frame, coding, tol)
    if not singular_ok and fit.aliased.any():
        raise RxError("singular fit encountered")
    fit.advise_on_aliases()
    record = fit.to_value()
    record = record.with_part("x", fit.design.to_matrix(fit.frame.row_labels)) if x else record
    return record.with_part("y", fit.by_row(fit.response)) if y else record


@builtin("print.lm")
def print_lm(context: Context, x: Vector, digits: int | None = None) -> Invisible:
    """Show a fit's call and coefficients."""
    style = style_with(context, digits, for_statistics=True)
    coefficients = as_vector(member(x, "coefficients"))
    context.write_lines(fit_lines(member(x, "call").to_syntax(), coefficients, style))
    return Invisible(x)


@builtin("summary.lm")
def summary_lm(context: Context, object: LinearFit, correlation: bool = False) -> Record:
    """Test each coefficient, and give the residual standard error, R-squared and F test.

    > summary(lm(HighTemp ~ LowTemp, data = weather))$r.squared
    [1] 0.1629722
    """
    call = member(context.value_of("object"), "call")
    return summarise(object, correlation=correlation).to_value().with_part("call", call)


@builtin("print.summary.lm")
def print_summary_lm(
    context: Context,
    x: Record,
    digits: int | None = None,
    *,
    signif_stars: bool | None = None,
    correlation: bool = True,
) -> Invisible:
    """Show the summary of a linear fit."""
    summary, call, table = summary_parts(x, LinearSummary)
    style = statistics_style(context, digits, signif_stars)
    summary = summary if correlation else replace(summary, correlation=None)
    context.write_lines(summary_lines(summary, call, table, style))
    return Invisible(x)


@builtin("vcov.summary.lm")
def vcov_summary_lm(object: LinearSummary, complete: bool = True) -> Vector:
    """The covariances of the coefficients that were summarised."""
    return vcov(object.fit, complete)
