"""Fitting a generalized linear model, summarising it and printing both."""

from dataclasses import replace
from typing import Literal

from formula_repl.errors import RxError
from formula_repl.formula.checks import refuse_random_effects
from formula_repl.formula.frame import ModelFrame
from formula_repl.library.arguments.drawn_data import draws_data
from formula_repl.library.base.text.printing import style_with
from formula_repl.library.stats.models.families import family_of
from formula_repl.library.stats.models.lm import statistics_style, summary_parts
from formula_repl.library.stats.models.model_setup import (
    contrast_choice,
    formula_of,
    frame_of,
    row_options,
    terms_of,
)
from formula_repl.models.families.glm.fit import GlmFit, Start, fit_glm
from formula_repl.models.families.glm.separation import advise_on_separation
from formula_repl.models.families.glm.summary import GlmSummary, summarise_glm
from formula_repl.numerics.solver.irls import Control
from formula_repl.printing.models.glm import glm_lines, glm_summary_lines
from formula_repl.runtime.builtins.converters import Doubles, NoEffect
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.mask import data_mask
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import NULL, Floats, Value, Vector
from formula_repl.values.dataset import Dataset
from formula_repl.values.environment import Promise
from formula_repl.values.extract import member
from formula_repl.values.frame import is_frame
from formula_repl.values.record import Record

_DEFAULT = Control()


@builtin("glm")
@draws_data(times=2, uses=1)
def glm(
    context: Context,
    formula: Value,
    family: Value | None = None,
    data: Value | None = None,
    weights: Promise | None = None,
    subset: Promise | None = None,
    na_action: Value | None = None,
    start: Doubles | None = None,
    etastart: Promise | None = None,
    mustart: Promise | None = None,
    offset: Promise | None = None,
    control: Vector | None = None,
    *,
    model: NoEffect[bool] = True,
    method: Literal["glm.fit"] = "glm.fit",
    x: bool = False,
    y: NoEffect[bool] = True,
    singular_ok: bool = True,
    contrasts: Vector | None = None,
    epsilon: float | None = None,
    maxit: int | None = None,
    trace: bool | None = None,
) -> Record:
    """Fit a generalized linear model, such as a logistic or Poisson regression.

    > coef(glm(am ~ wt, family = binomial, data = mtcars))
    (Intercept)          wt
       12.04037    -4.02397
    """
    if family is not None and is_frame(family):
        raise RxError("the second argument of glm() is the family", hint="Write data = before it.")
    chosen_family = family_of(context, family)
    stopping, is_traced = stopping_rule(context, control, epsilon=epsilon, maxit=maxit, trace=trace)
    terms = terms_of(context, formula, data)
    refuse_random_effects(terms)
    options, call = row_options(context, subset, weights, offset, na_action), context.matched_call()
    if isinstance(data, Dataset):
        # Imported here to keep the start of a small script quick.
        from formula_repl.library.stats.models.streaming import surveyed
        from formula_repl.models.streaming.streamed_glm import fit_streamed_glm

        if etastart or mustart:
            raise RxError("a fit to a dataset can start only from coefficients, in 'start'")
        rows = surveyed(context, terms, data, options, chosen_family, contrasts)
        fit: GlmFit = fit_streamed_glm(call, *rows, chosen_family, stopping, start)
    else:
        frame = frame_of(context, terms, data, options)
        eta = starting_values(context, etastart, frame, data)
        means = starting_values(context, mustart, frame, data)
        coding = contrast_choice(context, frame, contrasts)
        given = {
            "formula": formula_of(formula, context.env).to_value(),
            "data": data or terms.formula.env,
        }
        fit = fit_glm(call, frame, coding, chosen_family, stopping, Start(eta, start, means), given)
        advise_on_separation(fit)
    for count, deviance in enumerate(fit.iterated.deviances if is_traced else (), 1):
        context.write(f"Deviance = {context.style.number(deviance)} Iterations - {count}\n")
    if not singular_ok and fit.aliased.any():
        raise RxError("singular fit encountered")
    fit.advise_on_aliases()
    record = fit.to_value()
    return record.with_part("x", fit.design.to_matrix(fit.frame.row_labels)) if x else record


@builtin("glm.control")
def glm_control(
    epsilon: float = _DEFAULT.epsilon, maxit: int = _DEFAULT.maxit, trace: bool = False
) -> dict[str, float | bool]:
    """When `glm` stops: at a relative change in deviance below `epsilon`, or after `maxit` steps.

    > glm.control(maxit = 50)$maxit
    [1] 50
    """
    if epsilon <= 0:
        raise RxError("value of 'epsilon' must be > 0")
    if maxit <= 0:
        raise RxError("maximum number of iterations must be > 0")
    return {"epsilon": epsilon, "maxit": float(maxit), "trace": trace}


def stopping_rule(
    context: Context, control: Vector | None, **direct: float | bool | None
) -> tuple[Control, bool]:
    """The stopping rule, from a `control` list or from its parts given directly, and `trace`."""
    stated = [(name, value) for name, value in direct.items() if value is not None]
    if control is None and not stated:
        return _DEFAULT, False
    listed = as_vector(control or NULL)
    names = listed.names or [""] * len(listed)
    given = [(name or None, listed.element(place)) for place, name in enumerate(names)]
    checked = as_vector(context.call_with("glm.control", [*given, *stated]))
    epsilon, maxit, trace = as_floats(checked).tolist()
    return Control(epsilon, int(maxit)), bool(trace)


def starting_values(
    context: Context, code: Promise | None, frame: ModelFrame, data: Value | None
) -> Floats | None:
    if code is None:
        return None
    values = context.evaluate(code.node, data_mask(data, frame.terms.formula.env))
    if values is not NULL and len(values) != frame.nrow:
        raise RxError(f"starting values are needed for each of the {frame.nrow} rows that are used")
    return None if values is NULL else as_floats(as_vector(values))


@builtin("print.glm")
def print_glm(context: Context, x: GlmFit, digits: int | None = None) -> Invisible:
    """Show a generalized linear fit's call, coefficients and deviances."""
    style, record = style_with(context, digits, for_statistics=True), context.value_of("x")
    context.write_lines(glm_lines(x, member(record, "call").to_syntax(), style))
    return Invisible(record)


@builtin("summary.glm")
def summary_glm(
    context: Context, object: GlmFit, dispersion: float | None = None, correlation: bool = False
) -> Record:
    """Test each coefficient: by z if the dispersion is known or given, and otherwise by t.

    > summary(glm(breaks ~ wool, quasipoisson, warpbreaks))$dispersion
    [1] 5.760341
    """
    summary, record = summarise_glm(object, dispersion, correlation), context.value_of("object")
    return summary.to_value().with_part("call", member(record, "call"))


@builtin("print.summary.glm")
def print_summary_glm(
    context: Context,
    x: Record,
    digits: int | None = None,
    *,
    signif_stars: bool | None = None,
    show_residuals: bool = False,
    correlation: bool = True,
) -> Invisible:
    """Show the summary of a generalized linear fit."""
    summary, call, table = summary_parts(x, GlmSummary)
    style = statistics_style(context, digits, signif_stars)
    summary = summary if correlation else replace(summary, correlation=None)
    context.write_lines(
        glm_summary_lines(
            summary, call, table, style, full_digits=context.style.digits, residuals=show_residuals
        )
    )
    return Invisible(x)


@builtin("vcov.summary.glm")
def vcov_summary_glm(object: GlmSummary, complete: bool = True) -> Vector:
    """The covariances of the coefficients, under the summary's dispersion."""
    fit = object.fit
    estimates = fit.estimates._replace(covariance=fit.with_aliased(object.covariance))
    return (estimates if complete else estimates.without_aliased()).covariance_value()
