"""Fitting with lmer and glmer, and fitting again."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from typing import TypeVar

from formula_repl.errors import RxError, advise, listing, warn
from formula_repl.formula.checks import check_frame
from formula_repl.formula.frame import RowOptions
from formula_repl.formula.parts import shared_terms
from formula_repl.formula.recipe import build_recipe
from formula_repl.io.progress import Progress
from formula_repl.library.arguments.drawn_data import draws_data
from formula_repl.library.arguments.fits import on_fitted_rows
from formula_repl.library.lme4.control import Control
from formula_repl.library.stats.models.families import family_of
from formula_repl.library.stats.models.model_setup import (
    columns_of,
    contrast_choice,
    formula_of,
    frame_of,
    row_options,
)
from formula_repl.models.families.mixed import diagnosis
from formula_repl.models.families.mixed.bars import MixedFormula
from formula_repl.models.families.mixed.design import MixedDesign
from formula_repl.models.families.mixed.lme4.fit import Lme4Fit, random_parts
from formula_repl.models.families.mixed.lme4.glmer import GlmerFit, fit_glmer
from formula_repl.models.families.mixed.lme4.lmer import LmerFit, fit_lmer
from formula_repl.numerics.mixed.optimiser import on_step
from formula_repl.numerics.solver.families import GAUSSIAN, POISSON
from formula_repl.runtime.builtins.converters import NoEffect
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import Call, variable_names
from formula_repl.values.core import Value, Vector
from formula_repl.values.environment import Promise
from formula_repl.values.frame import Frame, is_frame

Fitted = TypeVar("Fitted", bound=Lme4Fit)


@contextmanager
def showing_progress(purpose: str) -> Iterator[None]:
    with Progress(purpose, None, "steps") as progress:
        steps = count(1)
        token = on_step.set(lambda: progress.reach(next(steps)))
        try:
            yield
        finally:
            on_step.reset(token)


@builtin("lmer")
@draws_data(times=4, uses=2)
def lmer(
    context: Context,
    formula: Value,
    data: Value | None = None,
    REML: bool = True,
    control: Vector | None = None,
    start: NoEffect[Value | None] = None,
    verbose: NoEffect[float] = 0,
    subset: Promise | None = None,
    weights: Promise | None = None,
    na_action: Value | None = None,
    offset: Promise | None = None,
    contrasts: Vector | None = None,
) -> LmerFit:
    """Fit a linear mixed model. A term such as `(x | g)` lets the effect of x vary among groups.

    > fixef(lmer(weight ~ Time + (1 | Chick), ChickWeight))
    (Intercept)        Time
      27.845104    8.726062
    """
    settings = Control.of(control, "nloptwrap")
    options = row_options(context, subset, weights, offset, na_action)
    design = _design(context, formula, data, options, contrasts, settings, has_scale=True)
    with showing_progress("Fitting:"):
        fit = fit_lmer(context.matched_call(), design, REML, settings.optimizer)
    return reported(context, fit, settings)


@builtin("glmer")
@draws_data(times=4, uses=2)
def glmer(
    context: Context,
    formula: Value,
    data: Value | None = None,
    family: Value | None = None,
    control: Vector | None = None,
    start: NoEffect[Value | None] = None,
    verbose: NoEffect[float] = 0,
    nAGQ: int = 1,
    subset: Promise | None = None,
    weights: Promise | None = None,
    na_action: Value | None = None,
    offset: Promise | None = None,
    contrasts: Vector | None = None,
) -> Lme4Fit:
    """Fit a generalised linear mixed model, by Laplace's approximation or with `nAGQ` nodes.

    > round(fixef(glmer(breaks ~ wool + (1 | tension), warpbreaks, poisson)), 2)
    (Intercept)       woolB
           3.41       -0.21
    """
    chosen, settings = family_of(context, family), Control.of(control, "Nelder_Mead")
    options = row_options(context, subset, weights, offset, na_action)
    design = _design(
        context, formula, data, options, contrasts, settings, chosen.dispersion is None
    )
    call = context.matched_call()
    fit: Lme4Fit
    with showing_progress("Fitting:"):
        if chosen == GAUSSIAN:
            warn(
                "calling glmer() with family=gaussian (identity link) as a shortcut to lmer() is"
                " deprecated; please call lmer() directly"
            )
            fit = fit_lmer(call, design, True, settings.optimizer)
        else:
            fit = fit_glmer(call, design, chosen, nAGQ, settings.optimizer, estimates_shape=False)
    return reported(context, fit, settings)


@builtin("glmer.nb")
def glmer_nb(
    context: Context,
    formula: Value,
    data: Value | None = None,
    *,
    control: Vector | None = None,
    verbose: NoEffect[float] = 0,
    nAGQ: int = 1,
    subset: Promise | None = None,
    weights: Promise | None = None,
    na_action: Value | None = None,
    offset: Promise | None = None,
    contrasts: Vector | None = None,
    nb_control: NoEffect[Vector | None] = None,
) -> GlmerFit:
    """Fit a negative binomial mixed model for counts, and estimate its theta.

    > round(getME(glmer.nb(breaks ~ wool + (1 | tension), warpbreaks), "glmer.nb.theta"))
    [1] 9
    """
    settings = Control.of(control, "Nelder_Mead")
    options = row_options(context, subset, weights, offset, na_action)
    design = _design(context, formula, data, options, contrasts, settings, has_scale=False)
    with showing_progress("Fitting:"):
        call = context.matched_call()
        fit = fit_glmer(call, design, POISSON, nAGQ, settings.optimizer, estimates_shape=True)
    return reported(context, fit, settings)


def _design(
    context: Context,
    formula: Value,
    data: Value | None,
    options: RowOptions,
    contrasts: Vector | None,
    settings: Control,
    has_scale: bool,
) -> MixedDesign:
    if is_frame(formula):
        hint = "In a pipe, say where the data goes: lmer(y ~ x + (1 | g), data = .)."
        raise RxError("the first argument must be the formula, not the data", hint=hint)
    parts = MixedFormula.of(formula_of(formula, context.env))
    if not parts.bars:
        hint = "Add a term such as (1 | group), or use lm() or glm()."
        raise RxError("No random effects terms specified in formula", hint=hint)
    if parts.whole.response is None:
        raise RxError("the formula needs a response, as in y ~ x + (1 | g)")
    right = parts.whole.right
    if isinstance(right, Call) and right.head in ("|", "||") and variable_names(right.operands[0]):
        advise(
            f"with no brackets, all of {deparse(right)} is random, and only the intercept is"
            " fixed; for fixed terms, write y ~ x + (1 | g)"
        )
    terms = shared_terms(parts.whole, parts.fixed, parts.other_parts, columns_of(data))
    frame = frame_of(context, terms, data, options)
    check_frame(frame)
    choice = contrast_choice(context, frame, contrasts)
    design = MixedDesign.of(
        frame, build_recipe(frame, choice), random_parts(frame, parts.bars, choice)
    )
    diagnosis.check_groups(design, has_scale=has_scale, ignored=settings.ignored)
    diagnosis.advise_on_groups(design)
    action = settings.actions.get("check.rankX", "message")
    cause = f"The other columns determine {listing(design.dropped_names)}."
    if len(design.dropped) and action.startswith("stop"):
        raise RxError("the fixed-effects model matrix is column rank deficient", hint=cause)
    if len(design.dropped) and not action.startswith(("silent", "ignore")):
        context.call("message", f"{diagnosis.dropped_message(design)}\n{cause}")
    return design


def reported(context: Context, fit: Fitted, settings: Control) -> Fitted:
    action = settings.actions.get("check.conv.singular", "message")
    if action != "ignore" and fit.is_singular():
        tell = {"stop": "stop", "warning": "warning"}.get(action, "message")
        context.call(tell, "\n".join([diagnosis.SINGULAR_MESSAGE, *fit.singular_terms]))
    return fit


@builtin("refit", generic=True)
def refit(object: Lme4Fit, newresp: Vector | None = None) -> Lme4Fit:
    """Fit the same model to another response, such as a column from `simulate`.

    > m <- lmer(weight ~ Time + (1 | Chick), ChickWeight)
    > fixef(refit(m, ChickWeight$weight / 10))[["Time"]]
    [1] 0.8726062
    """
    if newresp is None:
        return object
    if is_frame(newresp):
        if len(newresp) != 1:
            raise RxError("'newresp' must be one response, not a data frame of several")
        newresp = Frame.from_value(newresp).columns[0]
    name = next(iter(object.frame.columns))
    frame = replace(
        object.frame,
        columns=object.frame.columns | {name: on_fitted_rows(object, newresp, "newresp")},
    )
    check_frame(frame)
    return object.on_frame(frame)


@builtin("refitML")
def refit_ml(x: Lme4Fit) -> Lme4Fit:
    """Fit by maximum likelihood a model that was fitted by REML.

    > isREML(refitML(lmer(weight ~ Time + (1 | Chick), ChickWeight)))
    [1] FALSE
    """
    return x.by_maximum_likelihood
